"""A visit and its tasks as one therapist sees them.

Pages are made from the classes here, which hold no estimate until that therapist has rated the task.
"""

from collections.abc import Callable
from dataclasses import dataclass

from appliance.hub import blinding, wording
from appliance.hub.replay import Replay, make_replay
from appliance.hub.report import change_sentence
from appliance.protocol.summary import Status
from appliance.protocol.tasks import Arm
from appliance.records.kinds import Completion, Ending, Note, Rating, TherapistTiming
from appliance.records.people import Profile
from appliance.records.store import Store
from appliance.records.stored_visit import StoredTrial
from appliance.results.eligibility import Use, may_use
from appliance.results.history import History
from appliance.results.ratings import Ratings
from appliance.results.task import TaskResult, kiosk_result, trial_time
from appliance.results.times import Measured
from appliance.results.visit import VisitResult
from appliance.scoring.healthy.compare import TrialZ
from appliance.scoring.healthy.measures import values_of
from appliance.scoring.score import Score, TimedBy

SCALE = {
    5: "Looks normal",
    4: "Nearly normal",
    3: "Done, with abnormal synergy, slowly or with effort",
    2: "Done, but helped by the other arm, after over two tries, or very slowly",
    1: "The arm tries, but does no useful part",
    0: "The arm makes no attempt",
}
_STATUS_WORDS = {Status.UNABLE: "not completed", Status.SKIPPED: "skipped", Status.NOT_TRACKED: "not tracked"}
_COMPLETION_WORDS = {
    Completion.ASKED: "the person was asked whether it was completed",
    Completion.TIME_LIMIT: "the time ran out",
    Completion.STOPPED: "the person gave up",
}


@dataclass(frozen=True)
class TaskTab:
    """One task's tab in the strip of a visit's tasks, as one therapist sees it."""

    url: str
    arm: Arm
    task: int
    to_rate: bool  # it has a result
    waiting: bool  # for a rating, or for one of those that differ to be confirmed
    own: Rating | None  # this therapist's latest
    by_colleague: bool
    sign: str  # a colleague's rating shows only as a tick until this therapist has given theirs


@dataclass(frozen=True)
class TrialView:
    """What the task page shows of one trial."""

    id: str
    number: int
    counts: bool
    result: str  # its time, or its status
    remarks: list[str]
    measures: dict[str, float]
    hand: dict[str, float]
    tracking_quality: float | None
    z: TrialZ
    replay: Replay | None


@dataclass(frozen=True)
class TaskEstimate:
    """The model's estimate of a task's FAS, with its reasons and doubts."""

    fas: int | None
    model: str
    trials: list[tuple[int, int | None, float | None]]  # number, FAS and confidence
    typical_trial: int  # the one nearest to the task's FAS
    reasons: tuple[str, ...]  # of that trial
    doubts: list[str]


@dataclass(frozen=True)
class TaskReview:
    """What the task page shows. `estimate` is None until this therapist has rated the task."""

    tab: TaskTab
    trials: list[TrialView]
    self_reported: bool
    too_hard: bool
    stopped_at_two: bool  # a third trial was not needed
    ratings: Ratings
    estimate: TaskEstimate | None
    read_colleagues: bool  # in the summary or report, so that a first rating would not be blind


@dataclass(frozen=True)
class SummaryRow:
    """One task's row on the visit page."""

    tab: TaskTab
    time: str
    stopwatch: str
    own_time: str  # the kiosk's, whatever a therapist said
    fas: str
    ratings: Ratings
    estimate: int | None


@dataclass(frozen=True)
class ArmSummary:
    """What the visit page shows of one arm."""

    arm: Arm
    fas: str
    change: str
    rows: list[SummaryRow]
    strength: str
    remarks: list[str]


def task_tabs(visit: VisitResult, rater: str) -> list[TaskTab]:
    """Return a tab for each of a visit's tasks, in the order of testing, as `rater` sees them."""
    return [_tab(visit, task, rater) for arm in visit.arms for task in visit.tasks(arm).values()]


def first_to_rate(tabs: list[TaskTab], *, second_rating: bool = False) -> TaskTab | None:
    """Return the first task that nobody has rated, or else the first on which therapists differ.

    With `second_rating`, return the first that this therapist has not rated.
    """
    if second_rating:
        return _first(tabs, lambda tab: not tab.own)
    return _first(tabs, _unrated) or _first(tabs, lambda tab: tab.waiting)


def next_to_rate(tabs: list[TaskTab], after: TaskTab) -> TaskTab | None:
    """Return the next unrated task, wrapping round to any that were passed over.

    Someone who has just given a second rating goes on to the next task that they have not rated themselves.
    """
    place = tabs.index(after)
    others = tabs[place + 1 :] + tabs[:place]
    if after.own and after.own.blind and after.by_colleague:
        return _first(others, lambda tab: not tab.own)
    return _first(others, _unrated)


def review_task(
    store: Store, visit: VisitResult, task: TaskResult, person: Profile | None, rater: str
) -> TaskReview:
    """Gather a task's trials, replays and ratings for its page, with the estimate once `rater` has rated."""
    with_video = may_use(person, Use.VIDEO)
    trials = [
        _trial_view(trial, visit.trial_z(trial), make_replay(store, trial, with_video))
        for trial in task.trials
    ]
    tab = _tab(visit, task, rater)
    estimate = _estimate(task) if tab.own and task.scores else None
    all_made = [trial.status for trial in task.trials if trial.status is not Status.NOT_TRACKED]
    went_on = task.trials[-1] is not visit.trials[-1] or visit.ending is Ending.FINISHED
    stopped_at_two = (
        visit.visit.plan.trials > 2
        and all_made == [Status.DONE] * 2
        and task.trials[-1].trial.number == 2
        and went_on
    )
    read = not tab.own and blinding.has_read_colleagues(store, visit.person, visit.id, task.ratings, rater)
    return TaskReview(
        tab, trials, task.self_reported, task.too_hard, stopped_at_two, task.ratings, estimate, read
    )


def summarise(history: History, visit: VisitResult, rater: str) -> list[ArmSummary]:
    """Return each arm's summary for the visit page, as `rater` may see it."""
    summaries = []
    for arm in visit.arms:
        totals = visit.totals(arm)
        rows = [_summary_row(_tab(visit, task, rater), task) for task in visit.tasks(arm).values()]
        change = change_sentence(history.progress(visit, arm))
        remarks = wording.remarks(visit.all_tasks(arm), totals)
        strength = wording.strength_words(visit, arm)
        summaries.append(ArmSummary(arm, wording.fas_total_words(totals), change, rows, strength, remarks))
    return summaries


def visit_notes(visit: VisitResult) -> list[Note]:
    """Return the notes about the visit as a whole, without those about one trial."""
    return [note.content for note in visit.notes if note.about is None]


def _first(tabs: list[TaskTab], wanted: Callable[[TaskTab], bool]) -> TaskTab | None:
    return next((tab for tab in tabs if tab.to_rate and wanted(tab)), None)


def _unrated(tab: TaskTab) -> bool:
    return not tab.own and not tab.by_colleague


def _tab(visit: VisitResult, task: TaskResult, rater: str) -> TaskTab:
    own = task.ratings.latest_by(rater)
    by_colleague = any(record.content.rater != rater for record in task.ratings.records)
    if not task.rateable:
        sign = "–"
    elif task.ratings.disputed:
        sign = "≠"
    elif own:
        sign = "X" if task.fas is None else str(task.fas)
    else:
        sign = "✓" if by_colleague else "·"
    url = f"/visits/{visit.id}/{task.arm}/{task.task}"
    return TaskTab(url, task.arm, task.task, task.rateable, task.awaits_rating, own, by_colleague, sign)


def _summary_row(tab: TaskTab, task: TaskResult) -> SummaryRow:
    estimate = task.estimated_fas if tab.own else None
    own = kiosk_result(task.task, task.arm, task.trials) if task.witnessed else task
    times = (wording.task_time_words(task), wording.stopwatch_words(task), wording.task_time_words(own))
    return SummaryRow(tab, *times, wording.task_fas_words(task), task.ratings, estimate)


def _trial_view(result: StoredTrial, z: TrialZ, replay: Replay | None) -> TrialView:
    score = result.score
    status = "left out" if result.left_out else _STATUS_WORDS.get(result.status)
    return TrialView(
        id=result.id,
        number=result.trial.number,
        counts=result.status in (Status.DONE, Status.UNABLE),
        result=status or wording.time_words(trial_time(result)),
        remarks=_remarks(result),
        measures=values_of(score) if score and result.status is Status.DONE else {},
        hand=score.hand if score else {},
        tracking_quality=score.tracking_quality if score else None,
        z=z,
        replay=replay,
    )


def _remarks(result: StoredTrial) -> list[str]:
    """Return what the kiosk and staff saw of a trial, which its skeleton does not show."""
    trial = result.trial
    remarks = [
        _COMPLETION_WORDS.get(trial.completion) if trial.completion else None,
        "the other arm helped" if trial.attempt.helped else None,
        f"{trial.attempt.tries} tries" if trial.attempt.tries > 1 else None,
        "the camera was out of place" if trial.placement and trial.placement.in_tolerance is False else None,
        _end_rule_words(result.score) if result.score and result.status is not Status.SKIPPED else None,
        _timing_words(result.timing) if result.timing else None,
        f"skipped ({trial.skipped.replace('_', ' ')})" if trial.skipped else None,
        *(result.score.reasons if result.score and result.status is Status.NOT_TRACKED else ()),
        *(f"{note.content.author} noted “{note.content.text}”" for note in result.notes),
    ]
    return list(filter(None, remarks))


def _end_rule_words(score: Score) -> str:
    """Return what stopped a trial's clock, and why the mat did not settle the task if it did not."""
    rule = (
        "timed on the mat, by the test's end rule"
        if score.timed_by is TimedBy.TABLE
        else "timed by the skeleton"
    )
    doubt = score.table_doubt and f"not settled by the table, since {score.table_doubt}"
    return "; ".join(filter(None, (rule if score.status is Status.DONE else "", doubt)))


def _timing_words(timing: TherapistTiming) -> str:
    if not timing.completed:
        return f"{timing.therapist} saw it not completed"
    time = (
        f" in {wording.time_words(Measured(timing.stopwatch_s))} by stopwatch" if timing.stopwatch_s else ""
    )
    return f"{timing.therapist} saw it completed{time}"


def _estimate(task: TaskResult) -> TaskEstimate:
    fas = task.estimated_fas
    scored = [(each.trial.number, each.score) for each in task.deciding if each.score]
    typical, its = min(scored, key=lambda pair: abs((pair[1].fas or 0) - (fas or 0)))
    capped = ("the first success took more than two tries",) if its.fas != fas else ()
    trials = [(number, score.fas, score.confidence) for number, score in scored]
    doubts = list(dict.fromkeys(doubt for _, score in scored for doubt in score.review))
    return TaskEstimate(fas, its.model, trials, typical, (*capped, *its.reasons), doubts)
