"""A group's impairment and recovery over time (Scott et al. 2023, Figure 4).

The smallest size of a group, and the widening of intervals in small groups, are not from the paper.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy import special

from appliance.errors import UserError
from appliance.motion.skeleton import Floats
from appliance.norms.norm import ONE_SIDED_CUTOFF
from appliance.results.agreement import share
from appliance.scoring.healthy.reference import Reference

RESAMPLES = 1000
FEWEST_PEOPLE = 5  # fewer are no group, and their interval means nothing
# Scott's four times, then the years in which most people come to a community centre.
USUAL_MONTHS = (0.5, 1.5, 3.0, 6.0, 12.0, 24.0, 48.0)
MOST_TIMES = 12
# Times are compared as ratios, with a week added so that the first days are not far apart.
WEEK_MONTHS = 0.23
_APART_RATIO = 1.4
_CLUSTER_RATIO = 2.0
AFFECTED = "affected"
LESS_AFFECTED = "less_affected"


@dataclass(frozen=True)
class Observation:
    """The Z-score of one person's arm at one time after their stroke."""

    person: str
    arm: str
    months: float  # since the stroke
    z: float
    measures: Mapping[str, float] = field(default_factory=dict)  # other Z-scores, by name
    visit: str = ""


# By arm, then time in months (rising), then person.
Cohort = dict[str, dict[float, dict[str, Observation]]]


@dataclass(frozen=True)
class RecoveryEstimate:
    """A statistic with its 95% interval, which is None if there are too few people."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class PairedTest:
    """Student's paired t-test, two-sided, on the people seen at both times."""

    from_months: float
    people: int
    mean_change: float
    t: float | None  # None if everybody changed by the same amount
    p: float | None


@dataclass(frozen=True)
class TimePoint:
    """The statistics of one arm's group at one time after the stroke."""

    arm: str
    months: float
    people: int
    mean: RecoveryEstimate
    sd: RecoveryEstimate | None
    share_impaired: RecoveryEstimate  # beyond 1.645
    recovery: RecoveryEstimate | None  # a share of the first impairment, in the people of `since_first`
    since_first: PairedTest | None
    since_previous: PairedTest | None


def threshold_z(reference: Reference, tasks: int) -> float | None:
    """Return the change in a visit's Z that 5% of volunteers' repeat visits exceed (Scott's Figure 6).

    `tasks` is the number of tasks in the visit. Returns None if the reference has no repeat visits.
    """
    retest = reference.retest
    if retest is None:
        return None
    return retest.factor * retest.spread.sd_of_mean(tasks) / reference.spread.sd_of_mean(tasks)


def arm_name(arm: str) -> str:
    """Return an arm's label, such as "Less affected arm"."""
    return f"{arm.replace('_', ' ').capitalize()} arm"


def parse_times(text: str) -> list[float]:
    """Parse numbers of months that are separated by commas, and return them sorted."""
    try:
        times = sorted({float(part) for part in text.split(",")})
    except ValueError:
        times = []
    if not (0 < len(times) <= MOST_TIMES and all(0 <= time < math.inf for time in times)):
        raise UserError(
            f"the times are {text!r}; give up to {MOST_TIMES} numbers of months, such as 0.5,1.5,3,6"
        )
    return times


def choose_times(observations: Iterable[Observation]) -> list[float]:
    """Return the months at which to group visits: a study's own if they cluster, else the usual ones.

    Clusters are split at the widest gaps, as ratios of time, until nobody is in one twice.
    """
    in_order = sorted(observations, key=lambda each: each.months)
    months = np.array([each.months for each in in_order])
    gaps = np.diff(np.log(months + WEEK_MONTHS))
    widest = [int(place) + 1 for place in np.argsort(-gaps, kind="stable") if gaps[place] > 0]
    apart = int(np.count_nonzero(gaps > np.log(_APART_RATIO)))
    for cuts in range(apart, min(MOST_TIMES, len(in_order) // 2, len(widest) + 1)):
        bounds = list(pairwise([0, *sorted(widest[:cuts]), len(in_order)]))
        if any(_has_repeat(in_order[start:end]) for start, end in bounds):
            continue
        spreads = [
            np.log((months[end - 1] + WEEK_MONTHS) / (months[start] + WEEK_MONTHS)) for start, end in bounds
        ]
        if max(spreads) <= np.log(_CLUSTER_RATIO):
            return [float(np.median(months[start:end])) for start, end in bounds]
    return list(USUAL_MONTHS)


def _has_repeat(observations: Sequence[Observation]) -> bool:
    """True if one person's arm is among them twice."""
    return len({(each.person, each.arm) for each in observations}) < len(observations)


def group_by_time(observations: Iterable[Observation], times_months: Sequence[float]) -> Cohort:
    """Group observations by arm and by the nearest of these times.

    A person counts once at each time, with their visit that is nearest to it.
    """
    cohort: Cohort = {}
    for observation in observations:
        months = min(times_months, key=lambda time: abs(time - observation.months))
        group = cohort.setdefault(observation.arm, {}).setdefault(months, {})
        if observation.person not in group or abs(observation.months - months) < abs(
            group[observation.person].months - months
        ):
            group[observation.person] = observation
    return {arm: dict(sorted(times.items())) for arm, times in sorted(cohort.items())}


def first_time(times: Mapping[float, Mapping[str, Observation]]) -> float:
    """Return the time that recovery counts from: the earliest with enough people, or else the earliest."""
    return next((months for months, group in times.items() if len(group) >= FEWEST_PEOPLE), next(iter(times)))


def paired_z_scores(before: Mapping[str, Observation], after: Mapping[str, Observation]) -> Floats:
    """Return the (before, after) Z-scores of the people seen at both times, with shape (people, 2).

    Others are left out, so that dropping out is not taken for change.
    """
    return np.array([(before[one].z, after[one].z) for one in sorted(before) if one in after]).reshape(-1, 2)


def summarise(cohort: Cohort, seed: int = 0) -> list[TimePoint]:
    """Return the statistics of each arm at each time. `seed` fixes the bootstrap."""
    random = np.random.default_rng(seed)
    points = []
    for arm, times in cohort.items():
        first = first_time(times)
        previous: float | None = None
        for months, group in times.items():
            z = np.sort([observation.z for observation in group.values()])
            paired = paired_z_scores(times[first] if months > first else {}, group)
            since_previous = (
                None if previous is None else _paired_test(previous, paired_z_scores(times[previous], group))
            )
            spread = _describe(z, random)
            recovered = recovery(paired, random)
            points.append(
                TimePoint(
                    arm, months, len(z), *spread, recovered, _paired_test(first, paired), since_previous
                )
            )
            previous = months
    return points


def recovery(paired: Floats, random: np.random.Generator) -> RecoveryEstimate | None:
    """Return the share of the first impairment that was recovered, from the rows of `paired_z_scores`.

    It is (mean first Z - mean later Z) / mean first Z, as in the paper's text and not its Figure 4's caption.
    Returns None for too few people, or if the group was not clearly impaired at first, when the ratio is
    noise.
    """
    if len(paired) < FEWEST_PEOPLE:
        return None
    first, later = _resampled_means(paired, random).T
    if np.quantile(first, _tail_probability(len(paired))) <= 0:
        return None
    ratios = 1 - later[first > 0] / first[first > 0]
    return _estimate(1 - paired[:, 1].mean() / paired[:, 0].mean(), ratios, len(paired))


def _describe(
    z: Floats, random: np.random.Generator
) -> tuple[RecoveryEstimate, RecoveryEstimate | None, RecoveryEstimate]:
    """Return estimates of the mean, the SD and the share of people who are impaired."""
    people = len(z)
    centred = z - z.mean()
    means, squares = _resampled_means(np.column_stack([centred, centred**2]), random).T
    sd = None
    if people > 1:
        sds = np.sqrt(np.maximum(squares - means**2, 0) * people / (people - 1))
        sd = _estimate(z.std(ddof=1), sds, people)
    return _estimate(z.mean(), means + z.mean(), people), sd, _share_impaired(z)


def _share_impaired(z: Floats) -> RecoveryEstimate:
    """Return the share beyond the cut-off, with Wilson's interval.

    Resampling would give no width to a group in which everyone is beyond it, or nobody.
    """
    impaired = z > ONE_SIDED_CUTOFF
    value = float(impaired.mean())
    interval = share([(int(each), 1) for each in impaired]) if len(z) >= FEWEST_PEOPLE else None
    if interval is None:
        return RecoveryEstimate(value)
    return RecoveryEstimate(value, interval.low, interval.high)


def _resampled_means(columns: Floats, random: np.random.Generator) -> Floats:
    """Return bootstrap means, with shape (RESAMPLES, columns), drawing people with replacement.

    It draws a block at a time, to bound memory.
    """
    people = len(columns)
    block = max(1, 1_000_000 // people)
    means = []
    for done in range(0, RESAMPLES, block):
        drawn = random.integers(people, size=(min(block, RESAMPLES - done), people))
        means.append(np.column_stack([column[drawn].mean(axis=1) for column in columns.T]))
    return np.concatenate(means)


def _tail_probability(people: int) -> float:
    """Return each tail of a 95% interval, adjusted as Student's t is: 2.5% is too narrow in a small group."""
    return float(special.ndtr(special.stdtrit(people - 1, 0.025) * math.sqrt(people / (people - 1))))


def _estimate(value: float, resampled: Floats, people: int) -> RecoveryEstimate:
    if people < FEWEST_PEOPLE:
        return RecoveryEstimate(float(value))
    low, high = np.quantile(resampled, [_tail_probability(people), 1 - _tail_probability(people)])
    return RecoveryEstimate(float(value), float(low), float(high))


def _paired_test(from_months: float, paired: Floats) -> PairedTest | None:
    people = len(paired)
    if people < FEWEST_PEOPLE:
        return None
    changes = paired[:, 1] - paired[:, 0]
    mean = float(changes.mean())
    error = float(changes.std(ddof=1)) / math.sqrt(people)
    if error < 1e-12:
        return PairedTest(from_months, people, mean, None, None)
    p = 2 * float(special.stdtr(people - 1, -abs(mean / error)))
    return PairedTest(from_months, people, mean, mean / error, p)
