"""From trials to a task's result, and from tasks to a visit's totals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean, median, median_low

from appliance.protocol.tasks import TIME_LIMIT_S

BEST_FAS = 5


class Status(StrEnum):
    DONE = "done"  # completed: a measured time and a FAS of 2-5
    UNABLE = "unable"  # not completed: 120 s, and a FAS of 1 if the arm moved, else 0
    SKIPPED = "skipped"  # left out by choice or for safety: no time and no FAS
    NOT_TRACKED = "not_tracked"  # the sensor did not see well enough: no time and no FAS


@dataclass(frozen=True)
class Outcome:
    """What a trial or a whole task came to."""

    status: Status
    fas: int | None = None
    time_s: float | None = None


@dataclass(frozen=True)
class Totals:
    """One arm's summaries over the tasks that have a result; the others are missing, never zero."""

    tasks: int
    fas_total: int
    fas_possible: int
    fas_mean: float | None
    median_time_s: float | None
    mean_rate_per_min: float | None


def summarise_task(trials: Iterable[Outcome]) -> Outcome:
    """The median FAS (the lower of two) and median time of the `done` and `unable` trials.

    With no such trial the task is missing: `not_tracked` if the sensor was at fault, else `skipped`.
    """
    trials = list(trials)
    rated = [(t.fas, t.time_s) for t in trials if t.fas is not None and t.time_s is not None]
    if not rated:
        faulted = any(trial.status is Status.NOT_TRACKED for trial in trials)
        return Outcome(Status.NOT_TRACKED if faulted else Status.SKIPPED)
    fas = median_low(fas for fas, _ in rated)
    return Outcome(Status.DONE if fas >= 2 else Status.UNABLE, fas, median(time_s for _, time_s in rated))


def summarise_visit(tasks: Iterable[Outcome]) -> Totals:
    """Totals over task results. A task's rate is 60 / seconds, and 0 when unable (Hodics et al. 2012)."""
    rated = [(t.status, t.fas, t.time_s) for t in tasks if t.fas is not None and t.time_s is not None]
    if not rated:
        return Totals(0, 0, 0, None, None, None)
    total = sum(fas for _, fas, _ in rated)
    rates = [
        0.0 if status is Status.UNABLE or time_s >= TIME_LIMIT_S else 60 / time_s
        for status, _, time_s in rated
    ]
    return Totals(
        tasks=len(rated),
        fas_total=total,
        fas_possible=BEST_FAS * len(rated),
        fas_mean=total / len(rated),
        median_time_s=median(time_s for _, _, time_s in rated),
        mean_rate_per_min=fmean(rates),
    )


def compare_visits(first: Mapping[int, Outcome], second: Mapping[int, Outcome]) -> tuple[Totals, Totals]:
    """Both visits' totals over only the tasks that both have. The mappings go from task number to result."""
    shared = [n for n in first if n in second and first[n].fas is not None and second[n].fas is not None]
    return summarise_visit(first[n] for n in shared), summarise_visit(second[n] for n in shared)
