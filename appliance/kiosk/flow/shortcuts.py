"""The rules that shorten a test: which tasks are left out, and when a task has had enough trials."""

from collections.abc import Sequence

from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import Direction, Seat, Task
from appliance.records.kinds import Plan, Skip

# Of their mean time; ours. A third trial could move the median by no more, and could not move the FAS.
AGREE_WITHIN = 0.2
# Of real patients who fail both the can and the pencil, 83-90% fail each of T10-T14 (Kim et al. 2026).
FIRST_HAND_TASKS = (8, 9)
LATER_HAND_TASKS = (10, 11, 12, 13, 14, 15)


def why_left_out(task: Task, plan: Plan) -> Skip | None:
    """Return why a plan does not allow a task, or None if it does."""
    if task.number in plan.needs.left_out:
        return Skip.PROFILE
    if task.seat is Seat.STANDING and (plan.needs.wheelchair or not plan.standing_cleared):
        return Skip.NOT_CLEARED
    return None


def lands_head_on(task: Task) -> bool:
    """True if the hand comes straight at the camera and lands. See `motion.head_on` for why that matters."""
    return task.lands and task.end.direction is not Direction.OUT


def agree(outcomes: Sequence[TrialOutcome]) -> bool:
    """True for two trials that were done with the same FAS in much the same time.

    Two failures do not end a task, since a third try sometimes succeeds. The person may decline it.
    """
    if len(outcomes) != 2:
        return False
    first, second = outcomes
    if first.status is not Status.DONE or second.status is not Status.DONE:
        return False
    if first.fas != second.fas or not (first.time_s and second.time_s):
        return False
    mean_s = (first.time_s + second.time_s) / 2
    return abs(first.time_s - mean_s) <= AGREE_WITHIN * mean_s
