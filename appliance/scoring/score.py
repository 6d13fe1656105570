"""What is known about a trial before it is scored, and what scoring says of it."""

from dataclasses import dataclass, field
from enum import StrEnum

from appliance.motion.recording import SensorKind
from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import TIME_LIMIT_S, Arm, Furniture


class TimedBy(StrEnum):
    """What stopped a trial's clock. Times that were taken in different ways are not alike."""

    SKELETON = "skeleton"  # the end of the arm's movement
    TABLE = "table"  # the test's own end rule, seen on the mat


@dataclass(frozen=True)
class Attempt:
    """What the kiosk knows beyond the skeleton. A file has none of it."""

    go_s: float | None = None  # the go cue, on the recording's clock
    completed: bool | None = None  # seen by the kiosk or told by the person; None if nobody could say
    tries: int = 1
    helped: bool = False  # by the other arm
    looked_short: bool = False  # the person said that it was done, but the hand seemed to stop short
    box_height_m: float = Furniture.box_height_m

    @property
    def capped(self) -> bool:
        """True if the FAS is capped at 2, because the other arm helped or it took more than two tries."""
        return self.helped or self.tries > 2


@dataclass(frozen=True)
class Score:
    """One trial's result. Times and features are measured; the FAS is estimated."""

    task: int
    arm: Arm
    status: Status
    sensor: SensorKind
    model: str
    feature_version: int
    fas: int | None = None
    probabilities: tuple[float, ...] | None = None  # of FAS 0 to 5
    confidence: float | None = None  # the calibrated probability of `fas`
    tracking_quality: float | None = None  # 0 to 1
    onset_s: float | None = None  # the outward movement, on the recording's clock
    end_s: float | None = None
    movement_time_s: float | None = None  # 120 when unable
    reaction_time_s: float | None = None  # only with a go cue
    performance_time_s: float | None = None  # only with a go cue; 120 when unable
    time_approximate: bool = False  # this task's end was not seen
    timed_by: TimedBy = TimedBy.SKELETON
    table_doubt: str = ""  # why the table did not settle whether or when the task was done; empty if it did
    features: dict[str, float | None] = field(default_factory=dict)
    hand: dict[str, float] = field(default_factory=dict)  # those of `measure_hand` that were seen
    reasons: tuple[str, ...] = ()  # up to three, for a therapist
    review: tuple[str, ...] = ()  # why a therapist should look at this one; empty if nothing is odd

    @property
    def outcome(self) -> TrialOutcome:
        """The status, FAS and time for summaries. The time is the movement time if there was no go cue."""
        if self.status is Status.UNABLE:
            return TrialOutcome(self.status, self.fas, TIME_LIMIT_S)
        return TrialOutcome(self.status, self.fas, self.performance_time_s or self.movement_time_s)
