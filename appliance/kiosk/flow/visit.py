"""Tracks the progress of the visit that is under way."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from appliance.kiosk.flow.room_state import RoomState
from appliance.kiosk.flow.shortcuts import FIRST_HAND_TASKS, LATER_HAND_TASKS, agree, why_left_out
from appliance.kiosk.services import RecordedAttempt
from appliance.kiosk.views import Progress
from appliance.kiosk.watch.fall import FallWatch
from appliance.kiosk.watch.start import LastReach
from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import FORMS, TASKS, Arm, Furniture, Task
from appliance.records.kinds import CameraPlace, Plan, Skip, Trial
from appliance.records.people import Profile
from appliance.records.stored_visit import StoredTrial

MAX_UNTRACKED_ATTEMPTS = 3  # how often a trial is offered if the sensor does not see it


@dataclass(frozen=True)
class Step:
    """One task for one arm."""

    task: Task
    arm: Arm
    trials: int
    clips: tuple[int, ...] = ()  # in a replay, each trial's recording
    all_trials: bool = True  # False stops at two that agree


def plan_steps(plan: Plan, weak_arm: Arm | None) -> list[Step]:
    """Return a plan's tasks for each of its arms, in order. The less affected arm goes first."""
    arms = sorted(plan.arms, key=lambda arm: arm is weak_arm)
    return [
        Step(TASKS[number], arm, plan.trials, all_trials=plan.all_trials)
        for arm in arms
        for number in FORMS[plan.form]
    ]


@dataclass
class ActiveVisit:
    """The visit under way: its steps, the trials saved so far, and how the room is set up."""

    id: str
    profile: Profile
    planned: Sequence[Step]
    furniture: Furniture
    saved: list[tuple[Trial, TrialOutcome]] = field(default_factory=list)  # only what the store has committed
    progress: Progress | None = None  # from the first task until the results
    set_up: Step | None = None  # what the room was last arranged for
    room: RoomState = field(default_factory=RoomState)
    placement: CameraPlace | None = None
    last_reach: LastReach | None = None
    false_starts: int = 0  # in the current trial
    unanswered: RecordedAttempt | None = None  # a finished attempt that awaits the person's answer
    rested_s: float = 0.0
    came_with_pain: bool = False
    waived_videos: frozenset[int] = frozenset()  # the tasks that a returning person needs no video of
    told_how_to_end: bool = False
    accepted: Step | None = None  # the last task that the person chose to try, though it may be too hard
    unmeasurable: list[Step] = field(default_factory=list)  # a further try could get no score either
    standing: bool = False  # from being asked to stand until being asked to sit
    staff_gave_pin: bool = False  # to say that they are beside the person, who then stood up
    over: bool = False  # its ending is stored
    falls: FallWatch = field(default_factory=FallWatch)
    steps: list[Step] = field(init=False)  # the planned ones that the person's profile allows
    remaining: list[Step] = field(init=False)
    trial: int = field(init=False)  # the number of the current trial

    def __post_init__(self) -> None:
        self.steps = [step for step in self.planned if not why_left_out(step.task, self.profile.plan)]
        self._update_remaining()

    def unrecorded_gap(self) -> tuple[Step, Skip] | None:
        """Return a step that the profile leaves out and the store does not yet say so of, with the reason."""
        for step in self.planned:
            why = why_left_out(step.task, self.profile.plan)
            if why and not self._saved_of(step.task.number, step.arm):
                return step, why
        return None

    def seems_too_hard(self, step: Step) -> bool:
        """True for a hand task not yet done, by an arm that has failed both the can and the pencil."""
        if step.clips or step.task.number not in LATER_HAND_TASKS or self._done(step.task.number, step.arm):
            return False
        return all(self._failed(task, step.arm) for task in FIRST_HAND_TASKS)

    def _saved_of(self, task: int, arm: Arm) -> list[tuple[Trial, TrialOutcome]]:
        return [(trial, outcome) for trial, outcome in self.saved if (trial.task, trial.arm) == (task, arm)]

    def _done(self, task: int, arm: Arm) -> bool:
        return any(outcome.status is Status.DONE for _, outcome in self._saved_of(task, arm))

    def _failed(self, task: int, arm: Arm) -> bool:
        return not self._done(task, arm) and any(
            outcome.status is Status.UNABLE or trial.skipped == Skip.TOO_HARD
            for trial, outcome in self._saved_of(task, arm)
        )

    def next_trial(self, step: Step) -> int | None:
        """Return the number of the step's next trial, or None if the step is over."""
        saved = self._saved_of(step.task.number, step.arm)
        own = [(trial.number, outcome.status) for trial, outcome in saved]
        if step in self.unmeasurable or any(status is Status.SKIPPED for _, status in own):
            return None
        scored = [outcome for _, outcome in saved if outcome.status is not Status.NOT_TRACKED]
        if (scored and self.seems_too_hard(step)) or (not step.all_trials and agree(scored)):
            return None
        for number in range(1, step.trials + 1):
            statuses = [status for trial, status in own if trial == number]
            if set(statuses) <= {Status.NOT_TRACKED} and len(statuses) < (
                1 if step.clips else MAX_UNTRACKED_ATTEMPTS
            ):
                return number
        return None

    @property
    def looked_short_before(self) -> bool:
        """True if the person has already said that this step was done after a movement that looked short."""
        step = self.step
        return any(
            trial.attempt.looked_short and (trial.task, trial.arm) == (step.task.number, step.arm)
            for trial, _ in self.saved
        )

    def trial_of(self, recorded: RecordedAttempt) -> Trial:
        """Return the trial record for an attempt at the current step."""
        step = self.step
        return Trial(
            step.task.number, step.arm, self.trial, recorded.attempt, recorded.completion, self.placement
        )

    def note(self, trial: Trial, outcome: TrialOutcome) -> None:
        """Add a trial that has been stored, and move on to the next trial or step."""
        self.saved.append((trial, outcome))
        self.false_starts = 0
        self._update_remaining()

    def restore(self, trials: Sequence[StoredTrial]) -> None:
        """Take the trials so far from the store: on resuming, or after a therapist has changed a ruling."""
        self.saved = [(each.trial, each.ruled_outcome) for each in trials if not each.left_out]
        self._update_remaining()

    def _update_remaining(self) -> None:
        self.remaining = [step for step in self.steps if self.next_trial(step)]
        self.trial = (self.next_trial(self.step) if self.remaining else None) or 0

    @property
    def step(self) -> Step:
        """The current step."""
        return self.remaining[0]

    @property
    def clip(self) -> int | None:
        """In a replay, the index of the current trial's recording; otherwise None."""
        return self.step.clips[self.trial - 1] if self.step.clips else None

    def show_progress(self, *, with_trial: bool) -> None:
        """Set `progress` to the current task and, if `with_trial`, the current trial."""
        trials = self.trial if self.seems_too_hard(self.step) else self.step.trials
        trial = (self.trial, trials) if with_trial else ()
        self.progress = Progress(self.steps.index(self.step) + 1, len(self.steps), *trial)
