"""What a slip says, in the person's language. Every paper and printer is drawn from this one description."""

from dataclasses import dataclass
from datetime import date

from appliance.errors import UserError
from appliance.language import N_, translations
from appliance.protocol.summary import Status, summarise_visit
from appliance.protocol.tasks import TASKS, Arm
from appliance.records.audit import report_fault
from appliance.records.kinds import Ending, Origin, Person
from appliance.records.people import require_profile
from appliance.records.results import TaskResult, VisitResult
from appliance.records.store import Store
from appliance.records.trends import TREND_VISITS, comparable_visits, visit_scores
from appliance.records.visits import load_visit
from appliance.scoring.norms import words as norms_words
from appliance.scoring.norms.change import trend
from appliance.scoring.norms.compare import compare_visit, visit_z
from appliance.scoring.norms.norm import ONE_SIDED_CUTOFF
from appliance.scoring.norms.reference import Reference
from appliance.scoring.norms.shelf import reference_in_force
from appliance.scoring.score import Score
from appliance.settings import Centre

DOMAIN = "slip"
FEWEST_SHARED_TASKS = 3
APPROXIMATE, CONFIRMED, MOVEMENT_ONLY = "ca. ", "*", "†"

_TITLE = N_("Arm movement test")
_ARMS = {Arm.LEFT: N_("Left arm"), Arm.RIGHT: N_("Right arm")}
_MARKS = {
    Origin.SIMULATED: N_("SIMULATED: not a real person"),
    Origin.REPLAYED: N_("REPLAYED from recordings: not a live test"),
}
_NO_TIME = {
    Status.UNABLE: N_("not completed"),
    Status.SKIPPED: N_("left out"),
    Status.NOT_TRACKED: N_("not seen"),
}
_MONTHS = N_("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")


@dataclass(frozen=True)
class Row:
    task: int
    name: str
    time: str  # a time, or why there is none
    score: str
    fas: int | None


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    small_print: str = ""


@dataclass(frozen=True)
class Chart:
    """Visits in order. Smaller values are better, and are drawn higher."""

    title: str
    values: tuple[float, ...]
    first: str
    last: str
    healthy_up_to: float | None
    healthy_label: str
    small_print: str


@dataclass(frozen=True)
class Statement:
    text: str
    small_print: str = ""


@dataclass(frozen=True)
class ArmPart:
    heading: str
    columns: tuple[Statement, Statement, Statement]  # task, time and score, with how each is known
    rows: tuple[Row, ...]
    totals: tuple[Figure, ...]
    statements: tuple[Statement, ...]
    chart: Chart | None


@dataclass(frozen=True)
class Slip:
    language: str
    centre: str
    title: str
    subtitle: str
    mark: str = ""  # on all but live visits
    code_label: str = ""
    code: str = ""
    arms: tuple[ArmPart, ...] = ()
    paragraphs: tuple[str, ...] = ()
    small_print: tuple[str, ...] = ()


class _Words:
    def __init__(self, language: str) -> None:
        self.language = language
        self._catalogue = translations(DOMAIN, language)

    def gettext(self, message: str, **values: object) -> str:
        return self._catalogue.gettext(message).format(**values)

    def ngettext(self, one: str, many: str, count: int) -> str:
        return self._catalogue.ngettext(one, many, count).format(count=count)

    def number(self, value: float, decimals: int = 1) -> str:
        whole, fraction = f"{value:.{decimals}f}".replace("-", "–").split(".")
        return self.gettext("{whole}.{fraction}", whole=whole, fraction=fraction)

    def seconds(self, time_s: float) -> str:
        return f"{self.number(time_s, 2 if time_s < 10 else 1)} s"

    def day(self, day: date) -> str:
        return f"{day.day} {self.gettext(_MONTHS).split()[day.month - 1]} {day.year}"


def visit_slip(store: Store, visit: str) -> Slip:
    """The slip of a visit as it now stands, with any therapist's ratings."""
    if (result := load_visit(store, visit)) is None:
        raise UserError("this visit is not in the records, or its person has been erased")
    details = require_profile(store, result.person).details
    words = _Words(details.language)
    earlier = comparable_visits(store, result, TREND_VISITS)
    latest = next((trial.score for trial in reversed(result.trials) if trial.score), None)
    reference = _reference(store, latest) if latest else None
    arms = tuple(_arm_part(words, result, arm, details, reference, earlier) for arm in result.arms)
    started = result.visit.started_at
    return Slip(
        language=details.language,
        centre=result.visit.centre or Centre.load(store.folder).name,
        title=words.gettext(_TITLE),
        subtitle=f"{words.day(started)}, {started:%H:%M}",
        mark=_mark(words, result.origin),
        code_label=words.gettext("Your code"),
        code=details.code,
        arms=arms,
        paragraphs=_remarks(words, result),
        small_print=_legend(words, result, arms),
    )


def card(store: Store, person: str) -> Slip:
    """The card that a person keeps, to sign in with."""
    profile = require_profile(store, person)
    words = _Words(profile.details.language)
    return Slip(
        language=words.language,
        centre=Centre.load(store.folder).name,
        title=words.gettext(_TITLE),
        subtitle=words.gettext("Your card"),
        mark=_mark(words, profile.origin),
        code_label=words.gettext("Your code"),
        code=profile.code,
        paragraphs=(words.gettext("Bring this card to each visit. Scan it or type the code to begin."),),
    )


def sample_slip(centre: Centre) -> Slip:
    """For proving a printer and a scanner. Its code has a prefix that no kiosk draws."""
    words = _Words(centre.language)
    return Slip(
        language=words.language,
        centre=centre.name,
        title=words.gettext(_TITLE),
        subtitle=words.gettext("Test print"),
        code_label=words.gettext("Nobody's code"),
        code="00000000",
        paragraphs=(words.gettext("If you can read all of this, the printer is ready."),),
    )


def _reference(store: Store, score: Score) -> Reference | None:
    """A damaged one costs the slip its comparison, and not the person their results."""
    try:
        return reference_in_force(store.folder, score.sensor, score.feature_version)
    except UserError as error:
        report_fault(store, "reference", str(error))
        return None


def _mark(words: _Words, origin: Origin) -> str:
    return words.gettext(_MARKS[origin]) if origin in _MARKS else ""


def _arm_part(
    words: _Words,
    result: VisitResult,
    arm: Arm,
    details: Person,
    reference: Reference | None,
    visits: list[VisitResult],
) -> ArmPart:
    tasks = result.tasks(arm)
    scored = [task for task in tasks.values() if task.scores]
    from_go = any(
        s.performance_time_s is not None for t in scored for s in t.scores if s.status is Status.DONE
    )
    confirmed = sum(task.confirmed for task in scored)
    mixed = 0 < confirmed < len(scored)
    known = words.gettext("confirmed") if confirmed and not mixed else words.gettext("estimated")
    timed = from_go or not any(task.estimated.status is Status.DONE for task in scored)
    numbers = sorted({*result.planned_tasks, *tasks} & TASKS.keys())
    visits = [visit for visit in visits if visit.totals(arm, confirmed=False).tasks] if scored else []
    return ArmPart(
        heading=words.gettext(_ARMS[arm]),
        columns=(
            Statement(words.gettext("Task")),
            Statement(
                words.gettext("Time") if timed else words.gettext("Movement time"), words.gettext("measured")
            ),
            Statement(words.gettext("Score"), known),
        ),
        rows=tuple(_row(words, number, tasks.get(number), from_go, mixed) for number in numbers),
        totals=_totals(words, result, arm, timed, words.gettext("partly confirmed") if mixed else known),
        statements=_statements(words, result, arm, details, reference, visits),
        chart=_chart(words, arm, details, reference, visits),
    )


def _row(words: _Words, number: int, task: TaskResult | None, from_go: bool, mark_confirmed: bool) -> Row:
    name = words.gettext(TASKS[number].name)
    if task is None:
        return Row(number, name, words.gettext("not tried"), "–", None)
    outcome = task.outcome
    if outcome.status is Status.DONE and outcome.time_s is not None:
        done = [score for score in task.scores if score.status is Status.DONE]
        time = APPROXIMATE * any(score.time_approximate for score in done) + words.seconds(outcome.time_s)
        time += MOVEMENT_ONLY * (from_go and any(score.performance_time_s is None for score in done))
    else:
        time = words.gettext(_NO_TIME[outcome.status])
    score = "–" if outcome.fas is None else CONFIRMED * (mark_confirmed and task.confirmed) + str(outcome.fas)
    return Row(number, name, time, score, outcome.fas)


def _totals(words: _Words, result: VisitResult, arm: Arm, from_go: bool, known: str) -> tuple[Figure, ...]:
    totals = result.totals(arm)
    if totals.fas_mean is None or totals.median_time_s is None or totals.mean_rate_per_min is None:
        return ()
    tasks = words.ngettext("{count} task", "{count} tasks", totals.tasks)
    total = words.gettext("{total} of {possible}", total=totals.fas_total, possible=totals.fas_possible)
    time = words.gettext("Median time") if from_go else words.gettext("Median movement time")
    return (
        Figure(words.gettext("Total score"), total, f"{tasks}, {known}"),
        Figure(words.gettext("Mean score"), words.number(totals.fas_mean)),
        Figure(time, words.seconds(totals.median_time_s)),
        Figure(words.gettext("Mean rate"), f"{words.number(totals.mean_rate_per_min)} / min"),
    )


def _statements(
    words: _Words,
    result: VisitResult,
    arm: Arm,
    details: Person,
    reference: Reference | None,
    visits: list[VisitResult],
) -> tuple[Statement, ...]:
    statements, language = [], words.language
    today = visit_scores(result, details, arm)
    if figure := compare_visit(reference, today.scores, arm, today.who):
        text = (
            f"{norms_words.reference_words(figure, language)} {norms_words.standing_words(figure, language)}"
        )
        small_print = words.gettext(
            "Z-score {z}, from measured movement. Their range ends at {limit}.",
            z=words.number(figure.z),
            limit=words.number(ONE_SIDED_CUTOFF),
        )
        statements.append(Statement(text, small_print))
    points = trend(reference, [visit_scores(visit, details, arm) for visit in visits[-2:]], arm)
    if points and (change := points[-1].since_previous):
        said = norms_words.change_words(change, language), norms_words.threshold_words(change, language)
        statements.append(Statement(*said))
    return tuple(statements)


def _chart(
    words: _Words, arm: Arm, details: Person, reference: Reference | None, visits: list[VisitResult]
) -> Chart | None:
    """Z-scores, or median times where there is no reference, on the tasks that every visit shown has."""
    shown: list[VisitResult] = []
    shared = set(TASKS)
    for visit in reversed(visits):
        both = shared & {number for number, task in visit.tasks(arm).items() if task.scores}
        if not shown or len(both) >= min(FEWEST_SHARED_TASKS, len(shared)):
            shown, shared = [visit, *shown], both
    if len(shown) < 2:
        return None
    scores = [visit_scores(visit, details, arm) for visit in shown]
    figures = [compare_visit(reference, visit.scores, arm, visit.who) for visit in scores]
    if reference and all(figure and shared <= figure.tasks.keys() for figure in figures):
        values = [visit_z(reference, figure.tasks, shared) for figure in figures if figure]
        limit, title = ONE_SIDED_CUTOFF, words.gettext("Your visits: a rising line is better")
    else:
        totals = [summarise_visit(visit.tasks(arm)[n].estimated for n in shared) for visit in shown]
        values = [total.median_time_s or 0.0 for total in totals]
        limit, title = None, words.gettext("Your visits: a rising line is faster")
    days = words.day(shown[0].visit.day), words.day(shown[-1].visit.day)
    basis = words.ngettext(
        "On the {count} task that these visits share.",
        "On the {count} tasks that these visits share.",
        len(shared),
    )
    return Chart(title, tuple(values), *days, limit, words.gettext("healthy range"), basis)


def _remarks(words: _Words, result: VisitResult) -> tuple[str, ...]:
    remarks = [] if result.ending is Ending.FINISHED else [words.gettext("This visit was not finished.")]
    tasks = {trial.id: trial.trial.task for trial in result.trials}
    for note in result.notes:
        if note.content.text.strip():
            task = tasks.get(note.about or "")
            label = words.gettext("Note on task {task}:", task=task) if task else words.gettext("Note:")
            remarks.append(f"{label} {note.content.text}")
    return tuple(remarks)


def _legend(words: _Words, result: VisitResult, arms: tuple[ArmPart, ...]) -> tuple[str, ...]:
    printed = "".join(row.time + row.score for arm in arms for row in arm.rows)
    signs = {
        CONFIRMED: words.gettext("Confirmed by a therapist."),
        APPROXIMATE: words.gettext("Approximate: the camera cannot see this task end."),
        MOVEMENT_ONLY: words.gettext("Movement time, without the time to react."),
    }
    models = ", ".join(dict.fromkeys(trial.score.model for trial in result.trials if trial.score))
    return (
        *(f"{sign.strip()} {meaning}" for sign, meaning in signs.items() if sign in printed),
        words.gettext(
            "Times are measured. Scores (FAS, from 0 to 5, where 5 looks normal) are estimated by a computer "
            "until a therapist confirms them. A task that was not completed counts as 120 s."
        ),
        words.gettext(
            "Based on the Wolf Motor Function Test. Research software, not a medical device. "
            "This is not a diagnosis."
        ),
        *([words.gettext("Model: {model}", model=models)] if models else []),
    )
