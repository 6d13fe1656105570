"""Splitting a continuous recording into one recording for each repetition."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.errors import UserError
from appliance.motion.quality import unusable
from appliance.motion.recording import Recording
from appliance.motion.segmentation import HOME_FRAMES, arm_distance, home_of
from appliance.motion.series import blur
from appliance.motion.skeleton import Floats
from appliance.motion.track import make_track
from appliance.protocol.tasks import Arm

MOST_REPETITIONS = 100
# A way back is a dip in the distance from the start, by this share of the lower of the peaks around it.
LEAST_DIP = 0.4
CLEAR_DIP = 0.75
LEAST_DIP_M = 0.04


def split_repetitions(recording: Recording, arm: Arm, count: int) -> list[Recording]:
    """Cut where the arm rests. Each piece keeps its way back, which analysis leaves out."""
    if not 1 <= count <= MOST_REPETITIONS:
        raise UserError(f"the number of repetitions is {count}, outside 1-{MOST_REPETITIONS}")
    if count == 1:
        return [recording]
    if problem := unusable(recording, arm):
        raise UserError(f"cannot be split into repetitions: {problem}")
    track = make_track(recording, arm)
    places = blur(track.smooth_m, 3.5)
    distance = arm_distance(places - home_of(places))
    dips = sorted(_dips(distance), reverse=True)
    chosen, others = dips[: count - 1], dips[count - 1 :]
    if len(chosen) < count - 1:
        raise UserError(f"holds {len(chosen) + 1} outward movement(s), not the {count} that were asked for")
    if extra := sum(share >= CLEAR_DIP and depth >= 0.85 * chosen[-1][0] for depth, share, _ in others):
        raise UserError(f"holds {count + extra} outward movements, not the {count} that were asked for")
    cuts = sorted(track.time_at(_rest_at(distance, frame, depth)) for depth, _, frame in chosen)
    return [recording.between(start, end) for start, end in pairwise([-np.inf, *cuts, np.inf])]


def _dips(distance: Floats) -> list[tuple[float, float, int]]:
    """Each deep minimum's prominence, that as a share of its rim, and its frame."""
    inner = distance[1:-1]
    minima = np.flatnonzero((inner < distance[:-2]) & (inner <= distance[2:])) + 1
    left = _rims(distance, minima)
    right = _rims(distance[::-1], len(distance) - 1 - minima[::-1], ties_bound=False)[::-1]
    rims = np.minimum(left, right)
    depths = rims - distance[minima]
    deep = depths >= np.maximum(LEAST_DIP * rims, max(LEAST_DIP_M, 0.25 * distance.max()))
    return list(
        zip(depths[deep].tolist(), (depths[deep] / rims[deep]).tolist(), minima[deep].tolist(), strict=True)
    )


def _rims(distance: Floats, minima: NDArray[np.intp], ties_bound: bool = True) -> Floats:
    """For each minimum, the highest point since the last lower one."""
    rims, since = [], 0
    lower: list[tuple[float, float]] = []
    for frame in minima.tolist():
        low, rim = distance[frame], distance[since:frame].max()
        while lower and (lower[-1][0] > low or (lower[-1][0] == low and not ties_bound)):
            rim = max(rim, lower.pop()[1])
        lower.append((low, rim))
        rims.append(rim)
        since = frame
    return np.array(rims, dtype=np.float64)


def _rest_at(distance: Floats, frame: int, depth: float) -> int:
    """Just before the dip's lowest point, so that the next piece starts at rest, but not on the way back."""
    start = max(frame - HOME_FRAMES // 2 - 1, 0)
    return start + int(np.argmax(distance[start : frame + 1] <= distance[frame] + 0.05 * depth))
