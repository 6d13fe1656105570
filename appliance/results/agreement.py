"""The statistics of agreement between two measurements of the same people, each with its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from appliance.results.change import Z_95

FEWEST_PEOPLE = 3  # for any figure
# The study aims at an ICC whose interval is this wide, and assumes this ICC until it has enough people.
WANTED_WIDTH = 0.2
ASSUMED_ICC = 0.8
FEWEST_TO_PLAN = 10
SMALLEST_STUDY = 30  # Koo and Li 2016


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def exp(self) -> Self:
        """Turn a difference of logarithms into a ratio."""
        return type(self)(math.exp(self.value), math.exp(self.low), math.exp(self.high))


@dataclass(frozen=True)
class Comparison:
    """How a second measurement differs from a first, with one pair for each person."""

    people: int
    bias: Estimate  # the second minus the first
    lower_limit: Estimate
    upper_limit: Estimate
    icc: Estimate | None  # None if nothing varies

    def exp(self) -> Self:
        """Turn a comparison of logarithms into one of ratios."""
        limits = (self.lower_limit.exp(), self.upper_limit.exp())
        return type(self)(self.people, self.bias.exp(), *limits, self.icc)


def compare(pairs: Sequence[tuple[float, float]]) -> Comparison | None:
    """Return the bias, limits of agreement (Bland and Altman 1986) and ICC; None for too few people.

    The limits are the bias ± 1.96 SD, and each has the standard error sqrt(3 SD² / n).
    """
    people = len(pairs)
    if people < FEWEST_PEOPLE:
        return None
    differences = np.diff(pairs)[:, 0]
    bias = float(differences.mean())
    sd = float(differences.std(ddof=1))
    margin = _t_95(people) * sd / math.sqrt(people)
    limits = (_around(bias + side * Z_95 * sd, math.sqrt(3) * margin) for side in (-1, 1))
    return Comparison(people, _around(bias, margin), next(limits), next(limits), icc(pairs))


def icc(table: ArrayLike) -> Estimate | None:
    """Return ICC(2,1), for absolute agreement, of a table with a row for each person and a column a rater.

    The estimate and its interval are those of Shrout and Fleiss (1979). None if the people do not differ.
    """
    scores = np.asarray(table, float)
    n, k = scores.shape
    centred = scores - scores.mean()
    of_people = centred.mean(axis=1, keepdims=True)
    of_raters = centred.mean(axis=0, keepdims=True)
    # The mean squares of a two-way analysis of variance.
    people = k * float(np.square(of_people).sum()) / (n - 1)
    raters = n * float(np.square(of_raters).sum()) / (k - 1)
    error = float(np.square(centred - of_people - of_raters).sum()) / ((n - 1) * (k - 1))
    if people < 1e-12:
        return None
    if raters + error < 1e-12 * people:
        return Estimate(1.0, 1.0, 1.0)
    value = (people - error) / (people + (k - 1) * error + k * (raters - error) / n)

    from_raters = k * value * raters
    from_error = (n * (1 + (k - 1) * value) - k * value) * error
    freedom = (from_raters + from_error) ** 2 / (
        from_raters**2 / (k - 1) + from_error**2 / ((n - 1) * (k - 1))
    )
    spread = k * raters + (k * n - k - n) * error
    f_low = float(special.fdtri(n - 1, freedom, 0.975))
    f_high = float(special.fdtri(freedom, n - 1, 0.975))
    low = n * (people / f_low - error) / (spread + n * people / f_low)
    high = n * (f_high * people - error) / (spread + n * f_high * people)
    return Estimate(value, low, high)


def share(counts: Sequence[tuple[int, int]]) -> Estimate | None:
    """Return the share of tasks that something is true of, from each person's (true, all) counts.

    The interval is Wilson's. One person's tasks are alike, so it uses the number of independent tasks that
    would give the variance seen between people. That is never under the number of people, and is that number
    if the share is 0 or 1. None for too few people.
    """
    hits, totals = np.array([count for count in counts if count[1]], float).reshape(-1, 2).T
    people = len(totals)
    if people < FEWEST_PEOPLE:
        return None
    tasks = float(totals.sum())
    value = float(hits.sum()) / tasks
    variance = people / (people - 1) * float(np.square(hits - value * totals).sum()) / tasks**2
    independent: float = people
    if 0 < value < 1:
        independent = max(people, value * (1 - value) / max(variance, value * (1 - value) / tasks))
    weight = Z_95**2 / independent
    centre = (value + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
    return Estimate(value, centre - margin if value > 0 else 0.0, centre + margin if value < 1 else 1.0)


def people_for_icc(expected: float, raters: int = 2, width: float = WANTED_WIDTH) -> int:
    """Return how many people give an ICC an interval of this width (Bonett 2002, with his correction)."""
    spread = (1 - expected) * (1 + (raters - 1) * expected)
    people = 8 * Z_95**2 * spread**2 / (raters * (raters - 1) * width**2) + 1
    return math.ceil(people + (5 * expected if raters == 2 and expected >= 0.7 else 0))


def more_people_needed(people: int, found: Estimate | None) -> int:
    """Return how many more people an ICC needs for the wanted width, given what has been found so far."""
    expected = max(found.value, 0.0) if found and people >= FEWEST_TO_PLAN else ASSUMED_ICC
    return max(0, max(SMALLEST_STUDY, people_for_icc(expected)) - people)


def _t_95(people: int) -> float:
    return float(special.stdtrit(people - 1, 0.975))


def _around(value: float, margin: float) -> Estimate:
    return Estimate(value, value - margin, value + margin)
