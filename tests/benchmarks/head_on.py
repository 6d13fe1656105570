"""A webcam in front of the person, with no mat: python -m tests.benchmarks.head_on [FIRST_SEED COUNT]

Rendered attempts go through the pose model and are scored as files. The true time is the true skeleton's.
"""

import sys

import numpy as np

from appliance.motion.recording import SensorKind
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS
from appliance.scoring.fas import score_recording
from appliance.scoring.package import shipped_model
from tests.sensors.rendered import webcam_trial
from tests.sensors.rigs import MODELS


def measure(task, seeds):
    """Return the scored and the true time of each attempt that was scored."""
    times_s = []
    for seed in seeds:
        recording, arm, true_s = webcam_trial(task, seed, MODELS)
        scores = score_recording(shipped_model(SensorKind.CAMERA), recording, task, arm)
        times_s += [(each.movement_time_s, true_s) for each in scores if each.status is Status.DONE]
    return np.reshape(times_s, (-1, 2)).T


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (200, 8))
    for number in (1, 5, 6, 7, 8, 9):
        scored_s, true_s = measure(TASKS[number], range(first, first + count))
        near = np.abs(scored_s - true_s) <= np.maximum(0.35, 0.15 * true_s)
        print(
            f"T{number}: {len(near)} of {count} scored, {near.sum()} within 0.35 s or 15%; "
            f"shares of the true time: {np.sort(scored_s / true_s).round(2)}",
            flush=True,
        )
