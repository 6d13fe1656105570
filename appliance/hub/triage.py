"""Which visits a therapist should see first. The limits are ours: they order a queue and claim nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from appliance.protocol.summary import compare_visits
from appliance.protocol.tasks import Arm
from appliance.records.kinds import Origin
from appliance.records.results import TaskResult, VisitResult

FAS_FALL = 0.37  # in mean FAS: the detectable change with human raters (Lin et al. 2009)
RATE_FALL = 0.25  # as a share of the earlier mean rate


@dataclass(frozen=True)
class Triage:
    tasks: int
    rated: int
    doubtful: int  # tasks
    worsening: bool
    urgency: int  # the largest goes first


def tasks_to_rate(visit: VisitResult) -> list[TaskResult]:
    """Those with a `done` or `unable` trial, in the order of testing."""
    return [task for arm in visit.arms for task in visit.tasks(arm).values() if task.scores]


def triage(visit: VisitResult, earlier: Sequence[VisitResult]) -> Triage:
    tasks = tasks_to_rate(visit)
    doubtful = sum(map(_is_doubtful, tasks))
    worsening = any(_is_worsening(visit, earlier, arm) for arm in visit.arms)
    patient = visit.origin is Origin.LIVE and not visit.visit.volunteer
    rated = sum(bool(task.ratings) for task in tasks)
    urgency = 1000 * patient + 200 * worsening + 100 * doubtful // max(len(tasks), 1)
    return Triage(len(tasks), rated, doubtful, worsening, urgency)


def _is_doubtful(task: TaskResult) -> bool:
    """Scoring asked for a review of half its trials or more, which is enough to move their median."""
    return 2 * sum(bool(score.review) for score in task.scores) >= len(task.scores)


def _is_worsening(visit: VisitResult, earlier: Sequence[VisitResult], arm: Arm) -> bool:
    """Against the last visit that shares a task and the kind of sensor, by the kiosk's own figures."""
    for other in reversed(earlier):
        before, now = compare_visits(*(each.outcomes(arm, confirmed=False) for each in (other, visit)))
        if now.tasks and (other.origin, other.visit.sensor) == (visit.origin, visit.visit.sensor):
            slower = (now.mean_rate_per_min or 0) < (1 - RATE_FALL) * (before.mean_rate_per_min or 0)
            same_model = other.models[-1] == visit.models[-1]
            return slower or (same_model and (before.fas_total - now.fas_total) / now.tasks > FAS_FALL)
    return False
