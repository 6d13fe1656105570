"""A person's report as a PDF, for their clinical file."""

from collections.abc import Sequence
from datetime import date

from appliance.hub.chart import GRID, LINE_COLOURS, SOFT
from appliance.hub.history import Entry, Series, describe
from appliance.hub.templating import NO_VALUE, day, number
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, TIME_LIMIT_S
from appliance.records.codes import format_code
from appliance.records.kinds import Origin
from appliance.records.people import Profile
from appliance.records.results import TaskResult
from appliance.reports import lettering
from appliance.reports.layout import MARGIN_MM, SHEETS_MM
from appliance.reports.marks import Box, Column, Style
from appliance.reports.slip_pdf import render_pages

CLAIMS = (
    "Times and Z-scores are measured. Every FAS here was confirmed by a therapist. Research software "
    "based on the Wolf Motor Function Test, not a certified medical device."
)
_STYLE = Style(3.2, 2.7, accent=LINE_COLOURS[0], quiet=SOFT, faint=GRID)
_PAPER = "A4"
_WIDTH_MM, _HEIGHT_MM = SHEETS_MM[_PAPER]
_ROW_MM = 5.2
_CHART_MM = 42
# Each column's name, its place from the left margin in mm, and 1 if it is aligned to the right.
Heading = Sequence[tuple[str, float, int]]
_VISITS = (
    ("Visit", 0, 0),
    ("Tasks", 36, 1),
    ("Median time", 61, 1),
    ("Rate per min", 86, 1),
    ("Z", 100, 1),
    ("Change", 107, 0),
    ("FAS", 140, 0),
)
_TASKS = (("Task", 0, 0), ("Time", 86, 1), ("Z", 100, 1), ("FAS", 107, 0), ("Rated by", 140, 0))


class _Sheets:
    def __init__(self) -> None:
        self.pages: list[Column] = []

    def room_for(self, height_mm: float) -> Column:
        if not self.pages or self.pages[-1].y + height_mm > _HEIGHT_MM - 2 * MARGIN_MM:
            self.pages.append(Column(_STYLE, MARGIN_MM, _WIDTH_MM - 2 * MARGIN_MM, MARGIN_MM))
        return self.pages[-1]

    def title(self, words: str, size_mm: float, keep_mm: float) -> Column:
        page = self.room_for(keep_mm + 3 * size_mm)
        page.y += size_mm
        page.paragraph(words, size_mm, bold=True, colour=_STYLE.accent)
        page.y += 1
        return page

    def table(self, heading: Heading, rows: list[list[str]]) -> None:
        headed = None
        for row in rows:
            if (page := self.room_for(2 * _ROW_MM)) is not headed:
                _row(headed := page, heading, [name for name, _, _ in heading], bold=True)
            _row(page, heading, row)
        self.pages[-1].y += 1.5

    def small_print(self, words: str) -> None:
        for line in lettering.wrap(words, _STYLE.small, self.pages[-1].width):
            self.room_for(_ROW_MM).small_print(line)


def render_report(person: Profile, all_series: list[Series], today: date) -> bytes:
    sheets, code = _Sheets(), format_code(person.code)
    title = f"Arm function report: {code}"
    page = sheets.title(title, 6, 0)
    page.paragraph(describe(person.details, today), _STYLE.body)
    if origins := {entry.visit.origin for series in all_series for entry in series.entries} - {Origin.LIVE}:
        page.paragraph(f"Holds {' and '.join(sorted(origins))} visits, which are test data.", 3.6, bold=True)
    for series in all_series:
        _charts(sheets.title(series.title, 4.6, _CHART_MM + 25), series)
        sheets.table(_VISITS, [_visit_row(entry) for entry in series.entries])
        sheets.small_print(" ".join(series.small_print))
        _last_visit(sheets, series)
    for count, page in enumerate(sheets.pages, 1):
        page.y = _HEIGHT_MM - MARGIN_MM - 10
        page.rule()
        page.small_print(f"{code}, {day(today)}, page {count} of {len(sheets.pages)}. {CLAIMS}")
    return render_pages((page.marks for page in sheets.pages), _PAPER, title, "en")


def _charts(page: Column, series: Series) -> None:
    bottom = page.y
    for place, chart in enumerate(series.charts):
        part = page.part(page.left + place * (page.width / 3 + 1), page.width / 3 - 2)
        part.paragraph(chart.title, _STYLE.body, bold=True)
        part.marks += chart.marks(part.left, part.y, part.width, _CHART_MM)
        part.y += _CHART_MM
        part.small_print(chart.caption)
        bottom = max(bottom, part.y + 3)
    page.y = bottom


def _visit_row(entry: Entry) -> list[str]:
    totals, z = entry.totals, entry.figure.z if entry.figure else None
    measured = [number(totals.median_time_s, 2, " s"), number(totals.mean_rate_per_min), number(z)]
    return [day(entry.day), str(totals.tasks), *measured, entry.change_words, entry.fas_words]


def _last_visit(sheets: _Sheets, series: Series) -> None:
    entry = series.entries[-1]
    tasks = entry.visit.tasks(series.arm).values()
    sheets.title(f"{series.title}, {day(entry.day)}, task by task", 3.6, (len(tasks) + 2) * _ROW_MM)
    sheets.table(_TASKS, [_task_row(entry, task) for task in tasks])
    if any(score.time_approximate for task in tasks for score in task.scores):
        sheets.small_print("“about”: a skeleton cannot see the end of this task.")
    for task in tasks:
        for rating in task.ratings:
            if rating.note:
                sheets.small_print(f"Task {task.task}, {rating.rater}: {rating.note}")


def _task_row(entry: Entry, task: TaskResult) -> list[str]:
    name, outcome = f"{task.task}. {TASKS[task.task].name}", task.outcome
    if not task.scores:
        return [name, outcome.status.replace("_", " "), NO_VALUE, NO_VALUE, ""]
    z = entry.figure.tasks.get(task.task) if entry.figure else None
    fas = (
        str(task.confirmed_fas)
        if task.confirmed
        else "Could not be rated"
        if task.ratings
        else "Awaiting review"
    )
    rater = task.ratings[-1].rater if task.ratings else ""
    return [name, _time_words(task), number(z.z_task if z else None), fas, rater]


def _time_words(task: TaskResult) -> str:
    """A therapist may rate as done a task that the kiosk took for not completed, and so did not time."""
    outcome = task.outcome
    if outcome.status is Status.UNABLE or outcome.time_s == TIME_LIMIT_S:
        why = "unable" if outcome.status is Status.UNABLE else "not timed"
        return f"{why} ({number(outcome.time_s, 0, ' s')})"
    about = "about " if any(score.time_approximate for score in task.scores) else ""
    return about + number(outcome.time_s, 2, " s")


def _row(page: Column, heading: Heading, cells: list[str], bold: bool = False) -> None:
    for (_, x_mm, align), words in zip(heading, cells, strict=True):
        for line in lettering.wrap(words, _STYLE.body, page.width - x_mm)[:1]:
            page.write(line, page.left + x_mm, _STYLE.body, bold, align)
    page.y += _ROW_MM
    page.marks.append(Box(page.left, page.y - 0.5, page.width, 0.2, _STYLE.faint))
