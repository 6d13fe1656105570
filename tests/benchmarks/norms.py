"""The figures of docs/validation.md.

python -m tests.benchmarks.norms [clips] [simulated] [grip] [recovery] [speed]
"""

import sys
import time
import timeit

import numpy as np
from scipy import stats

from appliance.norms.decades import FAIR_SHARES
from appliance.norms.design import Sample
from appliance.norms.fitting import fit_norm
from appliance.norms.norm import ONE_SIDED_CUTOFF, Worse
from appliance.results.cohort import group_by_time, summarise
from tests.conftest import REAL_DATA
from tests.scoring.healthy import making
from tests.scoring.healthy.real_clips import left_out_figures, score_clips

RUNS = 20


def spread(values, style=".1%"):
    return f"{np.mean(values):{style}} ({np.min(values):{style}} to {np.max(values):{style}})"


def clips():
    """Real clips beyond 1.645, each person left out of the reference."""
    z_tasks, visits = left_out_figures(score_clips(REAL_DATA))
    for condition, scores in z_tasks.items():
        beyond = sum(z is not None and z > ONE_SIDED_CUTOFF for z in scores)
        scored = len(scores) - scores.count(None)
        outside = sum(z > ONE_SIDED_CUTOFF for z in visits[condition])
        print(
            f"  {condition}: {beyond} of {scored} scored clips ({beyond / scored:.1%}), "
            f"{scores.count(None)} with no score; {outside} of {len(visits[condition])} visits"
        )


def simulated():
    """New simulated people beyond 1.645 by third of the ages, fitted on 3,000: mean (range) of 20 runs."""
    for shape in ("lognormal", "gamma"):
        shares = np.array([making.shares_beyond_by_third(seed, shape) for seed in range(RUNS)])
        print(f"  {shape}: {', '.join(map(spread, shares.T))}")


def grip():
    """NHANES grip beyond 1.645, fitted on half of those without stroke: mean (range) of 20 splits."""
    splits = [making.grip_split(REAL_DATA, seed) for seed in range(RUNS)]
    healthy, stroke = np.array([[judged[:, 1].mean() for judged in split] for split in splits]).T
    print(f"  other half: {spread(healthy)}")
    print(f"  with stroke: {spread(stroke)}, {spread(stroke / healthy, '.1f')} times")
    ages, beyond = np.concatenate([other for other, _ in splits]).T
    decades = (f"{age}s {beyond[ages // 10 == age // 10].mean():.1%}" for age in range(20, 90, 10))
    print(f"  other half by age: {', '.join(decades)}")
    by_decade = [[other[other[:, 0] // 10 == decade, 1] for decade in range(2, 9)] for other, _ in splits]
    low, high = FAIR_SHARES
    fair = sum(all(low <= each.mean() <= high for each in split) for split in by_decade)
    counts = np.array([list(map(len, split)) for split in by_decade])
    chances = stats.binom.cdf(high * counts, counts, 0.05) - stats.binom.cdf(
        np.ceil(low * counts) - 1, counts, 0.05
    )
    print(f"  every decade within 2.5-9%: {fair} splits; a perfect model, {chances.prod(axis=1).sum():.1f}")


def recovery():
    """How often the 95% interval holds a true recovery of 60%, in 1,000 simulated cohorts."""
    random = np.random.default_rng(0)
    for people in (10, 30, 112):
        cohorts = (group_by_time(making.recovering_cohort(random, people), [0.5, 6.0]) for _ in range(1000))
        estimates = [summarise(cohort)[1].recovery for cohort in cohorts]
        print(f"  {people} people: {np.mean([bool(e and e.low <= 0.6 <= e.high) for e in estimates]):.1%}")


def speed():
    """A whole fit, beside scipy's Box-Cox alone (no regression, outliers or check). CPU time, best of 3."""
    random = np.random.default_rng(0)
    for count in (1_000, 10_000, 100_000):
        people = making.draw_people(random, count)
        values = making.walk_times(random, people)
        jobs = (
            lambda people=people, values=values: fit_norm(values, Sample.of(people), Worse.HIGH),
            lambda values=values: stats.boxcox(values),
        )
        ours, theirs = (min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3)) for job in jobs)
        print(f"  {count:,} people: {ours:.3f} s; scipy.stats.boxcox {theirs:.3f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clips, simulated, grip, recovery, speed)}
    for name in sys.argv[1:] or parts:
        print(parts[name].__doc__)
        parts[name]()
