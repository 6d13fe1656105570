"""Judges change from therapists' stopwatch sheets: a table with a row for each person, visit and task."""

import math
import re
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from appliance.errors import UserError
from appliance.norms.study_table import ARM, PERSON, VISIT, Notes, fold_case, unusable_rows
from appliance.protocol.summary import BEST_FAS
from appliance.protocol.tasks import TASKS, TIME_LIMIT_S
from appliance.results import own_export
from appliance.results.change import Change, judge_change
from appliance.results.task import LOWEST_DONE_FAS, Gap
from appliance.results.times import LIMIT, NOT_TRIED, UNTIMED, Time, time_of
from appliance.results.visit_dates import read_dates
from appliance.tables import Table, normalise, read_table

_VISIT = (*VISIT, "visit_date", "date")
_TASK = ("task", "task_no", "task_number", "item", "task_name")
_TIME = ("time_s", "time_sec", "time_seconds", "seconds", "time")
_METHOD = ("origin", "time_basis", "reference")  # exported visits are compared only if these agree
_NOT_COMPLETED = {"120+", ">120", "unable"}
_TASK_NUMBERS = {normalise(task.name): number for number, task in TASKS.items()}
_ARMS = {"l": "left", "r": "right"}
_VISIT_WORDS = {"baseline": 0, "pre": 0, "before": 0, "post": 1, "after": 1, "follow_up": 2}
_NUMBERED_VISIT = re.compile(r"([^\W\d]*)[ _]*(\d{1,9}(?:[.,]\d{1,9})?)")

# What a person's visits are sorted by: how they are named (by number, date or word), and the place.
# An exported visit's id tells apart two on one day.
_Order = tuple[str, float, str]


class _Unordered(UserError):
    """A visit's name does not say where it comes among the person's others."""


@dataclass
class _Sheet:
    """One arm in one visit."""

    name: str
    first_line: int
    lines: dict[int, int] = field(default_factory=dict)  # by task
    times: dict[int, Time] = field(default_factory=dict)
    fas: dict[int, int] = field(default_factory=dict)
    method: dict[str, str] = field(default_factory=dict)
    end_rules: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, task: int, time: Time, fas: int | None) -> dict[int, str]:
        """Add a task's result, and return the lines to leave out. Rows that contradict each other both go."""
        first = self.lines.setdefault(task, line)
        if first == line:
            self.times[task] = time
            if fas is not None:
                self.fas[task] = fas
            return {}
        faults = {line: f"task {task} is already on line {first}, for this person and visit"}
        if task in self.times and (self.times[task], self.fas.get(task)) != (time, fas):
            del self.times[task]
            self.fas.pop(task, None)
            faults[first] = f"task {task} has another result on line {line}"
        return faults

    def is_like(self, other: "_Sheet") -> bool:
        """True unless the two are known to have been measured in different ways."""
        return all(other.method.get(name, text) == text for name, text in self.method.items())


@dataclass(frozen=True)
class SheetChange:
    """The change between one person's last two timed visits, for one arm."""

    person: str
    arm: str | None  # None if the table names no arms
    visits: list[str]  # the names of those that were compared
    change: Change
    mean_fas_change: float | None
    note: str  # why there is no ratio; empty if there is one
    other_end_rule: list[int] = field(default_factory=list)  # tasks that are left out for that


class _Row(NamedTuple):
    line: int
    person: str
    arm: str
    visit: str
    task: str
    time_s: float
    fas: float
    visit_id: str  # of our own export, as is `method`; otherwise empty
    method: tuple[str, ...]
    gap: str  # this and the next are only in an export
    timed_by: str


def read_changes(path: Path) -> tuple[list[SheetChange], Notes]:
    """Read a table of stopwatch times, and return each person's change between their last two visits.

    People come in the order in which they first appear. A person with two arms has an entry for each. The
    notes name each row that was left out. The table may also be the tasks of a CSV export.
    """
    table = read_table(path, [PERSON, _VISIT, _TASK, _TIME])
    rows, faults = _rows(table)
    dates = read_dates(row.visit for row in rows)
    spellings: dict[str, str] = {}
    sheets: dict[tuple[str, str], dict[_Order, _Sheet]] = {}
    unordered: dict[tuple[str, str], int] = {}  # the line of a visit that may be the latest
    for row in rows:
        try:
            number, time, fas = _result(row)
            whose = spellings.setdefault(fold_case(row.person), row.person), row.arm
            own = sheets.setdefault(whose, {})
            sheet = _sheet_of(own, row, dates)
            faults |= sheet.add(row.line, number, time, fas)
            if row.timed_by:
                sheet.end_rules[number] = row.timed_by
        except _Unordered as fault:
            faults[row.line] = str(fault)
            unordered.setdefault(whose, row.line)
        except UserError as fault:
            faults[row.line] = str(fault)
    notes = [(line, f"left out: {fault}") for line, fault in sorted(faults.items())]
    if not any(sheet.times for own in sheets.values() for sheet in own.values()):
        cause = f"no row can be used; line {notes[0][0]} is {notes[0][1]}" if notes else "it has no rows"
        raise UserError(f"{path}: {cause}")
    changes = [
        _no_change(*whose, [], f"the visits cannot be put in order (line {unordered[whose]})")
        if whose in unordered
        else _compare(*whose, own)
        for whose, own in sheets.items()
    ]
    return changes, notes


def _rows(table: Table) -> tuple[list[_Row], dict[int, str]]:
    """Return the rows whose numbers can be read, and by line the fault of each other."""
    count = len(table.rows)
    time_column = table.find(_TIME) or ""
    times, faults = _with_limit_as_number(table, time_column).readable_numbers(time_column)
    fas, fas_faults = table.readable_numbers("fas") if table.has("fas") else ([math.nan] * count, {})
    arms = _arms(table)
    no_arm = {index: "arm is empty" for index, arm in enumerate(arms) if not arm} if any(arms) else {}
    faults = no_arm | fas_faults | faults | unusable_rows(table)
    persons, visits, tasks = map(table.texts_if_any, (PERSON, _VISIT, _TASK))
    ids = [""] * count
    methods: list[tuple[str, ...]] = [()] * count
    if own_export.is_exported(table):
        ids = table.texts("visit_id")
        methods = list(zip(*map(table.texts_if_any, _METHOD), strict=True))
        if table.path.with_name(own_export.PEOPLE).exists():
            details = own_export.read_details(table.path)
            persons = [details[id].code if id in details else id for id in persons]
    extras = map(table.texts_if_any, ("fas_missing_because", "timed_by"))
    cells = zip(table.lines, persons, arms, visits, tasks, times, fas, ids, methods, *extras, strict=True)
    rows = [_Row(*row) for index, row in enumerate(cells) if index not in faults]
    return rows, {table.lines[index]: fault for index, fault in faults.items()}


def _result(row: _Row) -> tuple[int, Time, int | None]:
    """Return a row's task, time and FAS, or raise `UserError`."""
    if not row.person:
        raise UserError("person is empty")
    fas = None if math.isnan(row.fas) else _checked_fas(row.fas)
    return _task_number(row.task), NOT_TRIED if row.gap == Gap.TOO_HARD else _time(row.time_s, fas), fas


def _with_limit_as_number(table: Table, column: str) -> Table:
    """Replace words such as "120+", which sheets use for a task not completed, with the time limit."""
    place = table.place(column)
    rows = [
        [*row[:place], f"{TIME_LIMIT_S:g}", *row[place + 1 :]] if text.casefold() in _NOT_COMPLETED else row
        for row, text in zip(table.rows, table.texts(column), strict=True)
    ]
    return replace(table, rows=rows)


def _arms(table: Table) -> list[str]:
    """Return each row's arm. Any names will do, such as left and right, or affected and less affected."""
    names = [
        "_".join(re.findall(r"\w+", fold_case(text))).removesuffix("_arm") for text in table.texts_if_any(ARM)
    ]
    return [_ARMS.get(name, name) for name in names]


def _sheet_of(sheets: dict[_Order, _Sheet], row: _Row, dates: dict[str, date]) -> _Sheet:
    """Return the sheet of a row's visit, adding it to `sheets` if it is new."""
    kind, place = _visit_order(row.visit, dates)
    order = kind, place, row.visit_id
    if order not in sheets:
        other_order, other = next(iter(sheets.items()), (order, None))
        if other and other_order[0] != kind:
            raise _Unordered(
                f"visit {row.visit[:40]!r} cannot be put in order with {other.name[:40]!r} on line "
                f"{other.first_line}; number the visits"
            )
        sheets[order] = _Sheet(row.visit, row.line)
    sheets[order].method.update({name: text for name, text in zip(_METHOD, row.method, strict=False) if text})
    return sheets[order]


def _visit_order(visit: str, dates: dict[str, date]) -> tuple[str, float]:
    """Return the key that sorts a visit, which may be named by a word, a number or a date."""
    if normalise(visit) in _VISIT_WORDS:
        return "word", _VISIT_WORDS[normalise(visit)]
    numbered = _NUMBERED_VISIT.fullmatch(visit)
    if numbered:
        return f"number after {numbered[1].casefold()}", float(numbered[2].replace(",", "."))
    if visit in dates:
        return "date", dates[visit].toordinal()
    raise _Unordered(
        f"visit is {visit[:40]!r}, whose order is unclear; write a number, or a date as 2026-01-31"
    )


def _task_number(task: str) -> int:
    numbered = re.fullmatch(r"(?:t|task)?[ _]*([0-9]{1,2})(?:[.,]0+)?", task.casefold())
    number = int(numbered[1]) if numbered else _TASK_NUMBERS.get(normalise(task))
    if number is None or number not in TASKS:
        raise UserError(f"task is {task[:40]!r}; the timed tasks are numbered 1 to {len(TASKS)}")
    return number


def _checked_fas(fas: float) -> int:
    if fas not in range(BEST_FAS + 1):
        raise UserError(f"fas is {fas:g}; it must be a whole number from 0 to {BEST_FAS}")
    return int(fas)


def _time(time_s: float, fas: int | None) -> Time:
    """Return a row's time. As at the kiosk, a FAS of 0 or 1 means not completed, whatever the time."""
    time = time_of(time_s)
    return LIMIT if fas is not None and fas < LOWEST_DONE_FAS else time


def _no_change(person: str, arm: str, visits: list[str], note: str) -> SheetChange:
    return SheetChange(person, arm or None, visits, judge_change({}, {}), None, note)


def _compare(person: str, arm: str, sheets: dict[_Order, _Sheet]) -> SheetChange:
    in_order = [sheets[order] for order in sorted(sheets, key=lambda order: order[:2])]
    timed = [sheet for sheet in in_order if any(time is not UNTIMED for time in sheet.times.values())]
    timed = [sheet for sheet in timed if sheet.is_like(timed[-1])]
    names = [sheet.name for sheet in timed[-2:]]
    if len(timed) < 2:
        note = f"{'only one' if timed else 'no'} visit has times (line {(timed or in_order)[0].first_line})"
        return _no_change(person, arm, names, note)
    earlier, later = timed[-2:]
    rules = {task: {rule, later.end_rules.get(task, rule)} for task, rule in earlier.end_rules.items()}
    unlike = [task for task, used in rules.items() if len(used) > 1 and "mixed" not in used]
    change = judge_change(
        {task: time for task, time in earlier.times.items() if task not in unlike}, later.times
    )
    fas_changes = [later.fas[task] - fas for task, fas in earlier.fas.items() if task in later.fas]
    note = ""
    if change.ratio is None:
        few = "too few shared tasks that were completed" if change.times else "no task in common"
        note = f"the visits have {few} (lines {earlier.first_line} and {later.first_line})"
    return SheetChange(
        person, arm or None, names, change, fmean(fas_changes) if fas_changes else None, note, unlike
    )
