"""Z-scores of a trial, a task and a visit against a healthy reference. Larger is worse throughout.

The ceiling on scores and the Z-score of a visit are not from the paper.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean, median_high

from appliance.norms.demographics import UNKNOWN, Demographics
from appliance.norms.norm import ONE_SIDED_CUTOFF
from appliance.protocol.summary import Status
from appliance.protocol.tasks import Arm
from appliance.scoring.healthy.measures import MOVEMENT_TIME, REACTION_TIME, values_of
from appliance.scoring.healthy.reference import Reference, TaskReference, mahalanobis, root_sum_of_squares
from appliance.scoring.score import Score

# Scores of completed trials bend away from 8 towards 11, which leaves room for `unable` above them all.
BEND_Z = 8.0
COMPLETED_CEILING_Z = 11.0
UNABLE_Z = 12.0


@dataclass(frozen=True)
class TrialZ:
    """One trial's Z-scores. Every field is empty if the trial is missing or has no reference.

    `dataclasses.asdict` gives its JSON.
    """

    z_task: float | None = None
    m_score: float | None = None
    z: dict[str, float] = field(default_factory=dict)  # by measure; empty when unable
    reference: str | None = None  # the reference's id
    reference_label: str | None = None


@dataclass(frozen=True)
class TaskZ:
    """One task's Z-scores: the median of its completed trials (the worse of two, as for the FAS)."""

    z_task: float
    m_score: float | None
    z: dict[str, float]


UNABLE_TASK = TaskZ(UNABLE_Z, UNABLE_Z, {})


class Standing(StrEnum):
    """Where a visit lies in relation to the healthy range."""

    WITHIN = "within"  # the range that holds 95% of the reference's people
    OUTSIDE = "outside"  # beyond it, by a reference that cannot carry a verdict for this person
    IMPAIRED = "impaired"


@dataclass(frozen=True)
class VisitZ:
    """The Z-scores of one arm at one visit. `dataclasses.asdict` gives its JSON."""

    arm: Arm
    z: float  # the mean Z-Task score, in SDs of healthy people's means over as many tasks
    standing: Standing
    tasks: dict[int, TaskZ]  # a missing task is absent
    reference: str
    reference_label: str
    people: int
    simulated: bool  # the reference's people
    converted: bool  # they were recorded with another kind of sensor


def compare_trial(reference: Reference | None, score: Score, who: Demographics = UNKNOWN) -> TrialZ:
    """Return a trial's Z-scores. They are empty if it has no score, or the reference does not suit it."""
    if reference is None or not reference.suits(score.sensor, score.feature_version):
        return TrialZ()
    task = reference.tasks.get(score.task)
    if task is None:
        return TrialZ()
    if score.status is Status.UNABLE:
        return TrialZ(UNABLE_Z, UNABLE_Z, {}, reference.id, reference.label)
    values = values_of(score, (MOVEMENT_TIME, *task.norms))
    if score.status is not Status.DONE or MOVEMENT_TIME not in values:
        return TrialZ()
    z = measure_zs(task, values, who.testing(score.arm))
    return TrialZ(*composite_zs(task, z), z, reference.id, reference.label)


def measure_zs(task: TaskReference, values: Mapping[str, float], who: Demographics) -> dict[str, float]:
    """Return the Z-score of each measure that has both a value and a norm."""
    return {name: norm.z(values[name], who) for name, norm in task.norms.items() if name in values}


def composite_zs(task: TaskReference, z: Mapping[str, float]) -> tuple[float | None, float | None]:
    """Return the Z-Task score and the M-score.

    Reaction time counts if both the trial and the reference have it.
    """
    for composite in task.composites:
        if REACTION_TIME in z or REACTION_TIME not in composite.measures:
            if len(composite.measures) == 1:  # there is nothing to combine, and a second fit only blurs it
                only = _below_unable(z.get(composite.measures[0], 0.0))
                return only, only
            zetas = task.zetas(z, composite.measures)
            z_task = _below_unable(composite.distance.z(root_sum_of_squares(zetas)))
            if composite.mahalanobis is None:
                return z_task, None
            return z_task, _below_unable(composite.mahalanobis.z(mahalanobis(zetas, composite.whitening)))
    return None, None


def _below_unable(z: float) -> float:
    """Compress Z-scores above `BEND_Z`, so that a completed trial never scores as badly as `unable`."""
    room = COMPLETED_CEILING_Z - BEND_Z
    return z if z <= BEND_Z else COMPLETED_CEILING_Z - room / (1 + (z - BEND_Z) / room)


def summarise_trials(trials: Iterable[TrialZ]) -> TaskZ | None:
    """Combine one task's trials, using only the completed ones if there are any. None if it is missing."""
    trials = [trial for trial in trials if trial.z_task is not None]
    if not trials:
        return None
    trials = [trial for trial in trials if trial.z]
    if not trials:
        return UNABLE_TASK
    z_tasks = [trial.z_task for trial in trials if trial.z_task is not None]
    m_scores = [trial.m_score for trial in trials if trial.m_score is not None]
    if len(trials) == 1:
        return TaskZ(z_tasks[0], trials[0].m_score, trials[0].z)
    names = dict.fromkeys(name for trial in trials for name in trial.z)
    z = {name: median_high(trial.z[name] for trial in trials if name in trial.z) for name in names}
    return TaskZ(median_high(z_tasks), median_high(m_scores) if m_scores else None, z)


def summarise_tasks(
    reference: Reference, arm: Arm, tasks: dict[int, TaskZ], who: Demographics
) -> VisitZ | None:
    """Combine one arm's tasks into the visit's Z-score and standing. None if there are no tasks."""
    if not tasks:
        return None
    z = visit_z(reference, tasks, tasks)
    standing = _standing(reference, z, who)
    sample = (reference.people, reference.simulated, reference.converted)
    return VisitZ(arm, z, standing, tasks, reference.id, reference.label, *sample)


def visit_z(reference: Reference, tasks: Mapping[int, TaskZ], numbers: Collection[int]) -> float:
    """Return the mean Z-Task score of these tasks, divided by the SD of such a mean in healthy people."""
    return fmean([tasks[number].z_task for number in numbers]) / reference.spread.sd_of_mean(len(numbers))


def _standing(reference: Reference, z: float, who: Demographics) -> Standing:
    if z <= ONE_SIDED_CUTOFF:
        return Standing.WITHIN
    return Standing.IMPAIRED if reference.gives_verdict(who) else Standing.OUTSIDE
