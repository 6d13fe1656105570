"""Fits the simulator's curves of patients' times: python -m tests.benchmarks.stroke_curves [TABLE]"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr

from appliance.protocol.tasks import TASKS, TIME_LIMIT_S
from appliance.simulation.times import SCATTER, Curve
from tests.conftest import REAL_DATA
from tests.simulation.likeness import GROUPS, PERCENTILES, read_stroke_times

SHARES = np.array(PERCENTILES) / 100
GROUP_SD = np.sqrt(SCATTER @ SCATTER + 1 / 12)  # a group's levels are spread evenly over a width of 1


def share_within(curve, times_s, level):
    difficulty = 1 + (1 - (times_s / curve.mild_s) ** -curve.power) / (curve.power * curve.slope)
    return ndtr((np.minimum(difficulty, curve.unable_beyond) - level) / GROUP_SD)


def misses(values, rows):
    """Of each percentile and each share unable, in standard errors of a share."""
    curve, errors = Curve(*values), []
    for row in rows:
        level, people, unable = GROUPS[row["group"]].level, int(row["people"]), float(row["share_unable"])
        times_s = np.array([float(row[f"p{percent:02}_s"]) for percent in PERCENTILES])
        within = (share_within(curve, times_s, level) - SHARES) / np.sqrt(SHARES * (1 - SHARES) / people)
        beyond = 1 - share_within(curve, TIME_LIMIT_S, level) - unable
        errors += [*within[times_s < TIME_LIMIT_S], beyond / np.sqrt((unable * (1 - unable) + 0.01) / people)]
    return errors


def fit_curve(rows, number):
    own = [row for row in rows if int(row["task"]) == number]
    fits = (
        least_squares(misses, guess, bounds=((0.3, 0.1, 0.02, 1.5), (30, 3, 2, 6)), args=(own,))
        for guess in product((1, 5), (0.7,), (0.2, 0.6), (2.6, 3.8))
    )
    return Curve(*min(fits, key=lambda fit: fit.cost).x)


if __name__ == "__main__":
    table = read_stroke_times(Path(sys.argv[1]) if len(sys.argv) > 1 else REAL_DATA / "stroke-task-times.csv")
    for task in TASKS:
        print("{}: Curve({:.2f}, {:.3f}, {:.3f}, {:.2f}),".format(task, *fit_curve(table, task)))
