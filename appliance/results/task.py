"""A task's result, from its trials and then from therapists' ratings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import median, median_low
from typing import NamedTuple

from appliance.motion.recording import SensorKind
from appliance.protocol.summary import Status
from appliance.protocol.tasks import Arm
from appliance.records.kinds import Completion, Skip
from appliance.records.stored_visit import StoredTrial
from appliance.results.ratings import UNRATED, Ratings
from appliance.results.times import LIMIT, NOT_TRIED, UNTIMED, Measured, NotTried, Time
from appliance.scoring.score import Score

STOPWATCH = "stopwatch"
LOWEST_DONE_FAS = 2
MOST_TRIES = 2  # a first success that took more is capped at the lowest FAS of a completed task


class FasBasis(StrEnum):
    """Whether a task's FAS is the kiosk's estimate, or a therapist's rating."""

    ESTIMATED = "estimated"
    CONFIRMED = "confirmed"
    DISPUTED = "disputed"  # therapists differ; the first one's rating is shown meanwhile


class Gap(StrEnum):
    """Why a task has no FAS."""

    NOT_TRIED = "not_tried"  # the visit ended before it
    SKIPPED = "skipped"  # by the person's choice
    TOO_HARD = "too_hard"  # not tried; unlike the others, it counts against the totals
    PAIN = "pain"
    TIRED = "tired"
    NO_PROP = "no_prop"
    PROFILE = "profile"  # staff leave it out for this person
    NOT_CLEARED = "not_cleared"  # for safety, such as standing that staff have not cleared
    LEFT_OUT = "left_out"  # staff noted that its trials went wrong
    NOT_TRACKED = "not_tracked"
    NOT_RATEABLE = "not_rateable"  # a therapist could not rate it


_GAP_OF_SKIP: dict[str | None, Gap] = {
    Skip.PAIN: Gap.PAIN,
    Skip.TIRED: Gap.TIRED,
    Skip.NO_PROP: Gap.NO_PROP,
    Skip.PROFILE: Gap.PROFILE,
    Skip.NOT_CLEARED: Gap.NOT_CLEARED,
}


class Method(NamedTuple):
    """How a time was measured. Times are compared only if their methods are the same."""

    sensor: SensorKind
    feature_version: int
    from_go: bool | None  # False: from the onset of movement; None: the task was not completed


@dataclass(frozen=True)
class TaskResult:
    """One task of one arm in one visit. Make it with `task_result`."""

    task: int
    arm: Arm
    trials: Sequence[StoredTrial]
    deciding: Sequence[StoredTrial]  # the `done` trials, or the `unable` ones if none is done
    ratings: Ratings
    estimated_fas: int | None  # the kiosk's, whatever a therapist said
    status: Status
    time: Time
    fas: int | None
    by_stopwatch: bool = False  # `time` is a therapist's, since the kiosk measured none

    @property
    def too_hard(self) -> bool:
        """True if the person did not try it because it was too hard."""
        return isinstance(self.time, NotTried)

    @property
    def stopwatch_s(self) -> float | None:
        """The median of a therapist's stopwatch times; None if they timed no trial."""
        timings = (trial.timing for trial in self.trials if not trial.left_out)
        times_s = [timing.stopwatch_s for timing in timings if timing and timing.stopwatch_s]
        return median(times_s) if times_s else None

    @property
    def end_rules(self) -> set[str]:
        """What stopped the clock in the trials that give its time: a `TimedBy`, or the stopwatch."""
        if self.by_stopwatch:
            return {STOPWATCH}
        return {score.timed_by for score in self.scores} if isinstance(self.time, Measured) else set()

    @property
    def witnessed(self) -> bool:
        """True if a therapist beside the person said of some trial whether it was completed."""
        return any(trial.timing and not trial.left_out for trial in self.trials)

    @property
    def seen_done(self) -> bool:
        """True if a therapist beside the person said that some trial was completed."""
        return any(trial.timing and trial.ruled_status is Status.DONE for trial in self.trials)

    @property
    def scores(self) -> list[Score]:
        """The scores of the deciding trials."""
        return [trial.score for trial in self.deciding if trial.score]

    @property
    def fas_basis(self) -> FasBasis | None:
        """Where the FAS comes from; None if the task has no FAS."""
        if self.fas is None:
            return None
        if not self.ratings.standing:
            return FasBasis.ESTIMATED
        return FasBasis.DISPUTED if self.ratings.disputed else FasBasis.CONFIRMED

    @property
    def rateable(self) -> bool:
        """True if it has a result, from the kiosk or from a therapist."""
        return bool(self.deciding) or self.fas is not None

    @property
    def awaits_rating(self) -> bool:
        """True if the task has a result, and is unrated or its ratings are disputed."""
        return self.rateable and not self.ratings.settled

    @property
    def gap(self) -> Gap | None:
        """Why the task has no FAS; None if it has one."""
        if self.fas is not None:
            return None
        if self.deciding or self.witnessed:
            return Gap.NOT_RATEABLE
        if self.too_hard:
            return Gap.TOO_HARD
        if self.status is Status.NOT_TRACKED:
            return Gap.NOT_TRACKED
        if not self.trials:
            return Gap.NOT_TRIED
        if any(trial.left_out for trial in self.trials):
            return Gap.LEFT_OUT
        return _GAP_OF_SKIP.get(self.trials[-1].trial.skipped, Gap.SKIPPED)

    @property
    def self_reported(self) -> bool:
        """True if only the person's own answer says whether the task was completed."""
        if not self.deciding or self.witnessed or self.status is not self.deciding[0].status:
            return False
        completions = {trial.trial.completion for trial in self.deciding}
        return Completion.ASKED in completions and Completion.SEEN not in completions

    @cached_property
    def methods(self) -> set[Method]:
        """How the deciding trials were measured. There is more than one method if they differ."""
        measured = isinstance(self.time, Measured) and not self.by_stopwatch
        return {
            Method(s.sensor, s.feature_version, s.performance_time_s is not None if measured else None)
            for s in self.scores
        }

    def typical(self, measure: str) -> float | None:
        """Return a measure's median over the completed trials; None if the task has no measured time."""
        if not isinstance(self.time, Measured) or self.by_stopwatch:
            return None
        values = [
            score.reaction_time_s if measure == "reaction_time_s" else score.features.get(measure)
            for score in self.scores
        ]
        known = [value for value in values if value is not None]
        return median(known) if known else None


def task_result(task: int, arm: Arm, trials: Sequence[StoredTrial], ratings: Ratings = UNRATED) -> TaskResult:
    """Work out a task's result: the kiosk's own, then a therapist's word on its trials, then its ratings."""
    result = kiosk_result(task, arm, trials)
    if ratings is not UNRATED:
        result = replace(result, ratings=ratings)
    if any(trial.ruled_status is not trial.status for trial in trials):
        result = _overruled(result)
    rating = ratings.current
    if rating and result.status is not Status.SKIPPED:
        status, time = _after_rating(result.status, result.time, rating.fas)
        result = replace(result, status=status, time=time, fas=rating.fas)
    if result.status is Status.DONE and result.time == UNTIMED and result.stopwatch_s:
        return replace(result, time=Measured(result.stopwatch_s), by_stopwatch=True)
    untried = not (result.rateable or result.witnessed)
    if untried and any(trial.trial.skipped == Skip.TOO_HARD for trial in trials):
        return replace(result, status=Status.SKIPPED, time=NOT_TRIED)
    return result


def kiosk_result(task: int, arm: Arm, trials: Sequence[StoredTrial]) -> TaskResult:
    """Work out the kiosk's own result from a task's trials, in the order in which they were made.

    A task with a `done` trial is done, in the median time of those trials and with their median FAS (the
    lower of two). Failed tries count only towards the cap on the FAS.
    """
    by_status: dict[Status, list[StoredTrial]] = defaultdict(list)
    for trial in trials:
        by_status[trial.status].append(trial)
    deciding = by_status[Status.DONE] or by_status[Status.UNABLE]
    scores = [trial.score for trial in deciding if trial.score]
    estimates = [score.fas or 0 for score in scores]
    time: Time = UNTIMED
    estimate = None
    if by_status[Status.DONE]:
        status = Status.DONE
        time = _measured_time(scores)
        estimate = LOWEST_DONE_FAS if _tries_to_succeed(trials) > MOST_TRIES else median_low(estimates)
    elif by_status[Status.UNABLE]:
        status = Status.UNABLE
        time = LIMIT
        estimate = max(estimates)  # 1 if the arm moved in any try
    elif by_status[Status.NOT_TRACKED]:
        status = Status.NOT_TRACKED  # a rating still stands, if a later release gave the trials no score
    else:
        status = Status.SKIPPED
    return TaskResult(task, arm, trials, deciding, UNRATED, estimate, status, time, estimate)


def _overruled(own: TaskResult) -> TaskResult:
    """Return the kiosk's result as it stands after a therapist has overruled it on some trials.

    An estimate that contradicts them is no longer the task's FAS.
    """
    completed = [trial for trial in own.trials if trial.ruled_status is Status.DONE]
    if not completed:
        return replace(
            own, status=Status.UNABLE, time=LIMIT, fas=None if own.status is Status.DONE else own.fas
        )
    agreed = [trial for trial in completed if trial.status is Status.DONE]
    if not agreed:
        return replace(own, status=Status.DONE, time=UNTIMED, fas=None)
    return replace(
        own, deciding=agreed, time=_measured_time([trial.score for trial in agreed if trial.score])
    )


def trial_time(trial: StoredTrial) -> Time:
    """Return one trial's time: measured if it was done, the limit if unable, and otherwise untimed."""
    if trial.status is Status.DONE and trial.score:
        return _measured_time([trial.score])
    return LIMIT if trial.status is Status.UNABLE else UNTIMED


def _measured_time(scores: Sequence[Score]) -> Time:
    """Return the scores' median time. Each counts from the go cue if it can, else from the onset."""
    candidates_s = [score.performance_time_s or score.movement_time_s for score in scores]
    times_s = [time_s for time_s in candidates_s if time_s]
    if not times_s:
        return UNTIMED
    return Measured(median(times_s), any(score.time_approximate for score in scores))


def _tries_to_succeed(trials: Sequence[StoredTrial]) -> int:
    """Count the tries up to and including the first success. A fault of the sensor is not a try."""
    tries = 0
    for trial in trials:
        if trial.status in (Status.DONE, Status.UNABLE):
            tries += trial.trial.attempt.tries
        if trial.status is Status.DONE:
            break
    return tries


def _after_rating(status: Status, time: Time, fas: int | None) -> tuple[Status, Time]:
    """Return the status and time once a therapist has given this FAS.

    The FAS decides whether the task was done, but cannot supply a time.
    """
    if fas is None:
        # A measured time stands. A failure that a therapist cannot confirm is no result.
        return (status, time) if status is Status.DONE else (Status.NOT_TRACKED, UNTIMED)
    if fas < LOWEST_DONE_FAS:
        return Status.UNABLE, LIMIT
    return Status.DONE, time if status is Status.DONE else UNTIMED
