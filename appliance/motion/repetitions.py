"""Finding where the arm comes back towards its start, and cutting a recording there."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.errors import UserError
from appliance.motion.posture import START_FRAMES, arm_distance, start_posture
from appliance.motion.quality import why_unusable
from appliance.motion.recording import Recording
from appliance.motion.series import blur
from appliance.motion.skeleton import Floats
from appliance.motion.track import Track, make_track
from appliance.protocol.tasks import Arm

MOST_REPETITIONS = 100
# A return is a dip in the distance from the start, by this share of its rim: the lower peak beside it.
LEAST_DIP = 0.4
CLEAR_DIP = 0.75
LEAST_DIP_M = 0.04


class Return(NamedTuple):
    """A dip in the arm's distance from its start, between two movements."""

    depth_m: float  # below the lower of the peaks around it
    share: float  # of that peak
    frame: int  # where the next movement's recording should begin


def distance_from_start_m(track: Track) -> Floats:
    """Return the arm's smoothed distance from its starting posture in each frame."""
    places = blur(track.smooth_m, 3.5)
    return arm_distance(places - start_posture(places))


def find_returns(distance_m: Floats) -> list[Return]:
    """Find where the arm came back towards its start between two movements, the deepest dip first."""
    inner = distance_m[1:-1]
    minima = np.flatnonzero((inner < distance_m[:-2]) & (inner <= distance_m[2:])) + 1
    least_depth_m = max(LEAST_DIP_M, 0.2 * distance_m.max())

    def are_deep(frames: NDArray[np.intp], rims_m: Floats) -> NDArray[np.bool_]:
        return rims_m - distance_m[frames] >= np.maximum(LEAST_DIP * rims_m, least_depth_m)

    # No rim is above the running maximum from either end. That quickly rules out every dip of a single reach.
    highest_before_m = np.maximum.accumulate(distance_m)
    highest_after_m = np.maximum.accumulate(distance_m[::-1])[::-1]
    minima = minima[are_deep(minima, np.minimum(highest_before_m, highest_after_m)[minima])]

    rims = np.array([_rim_height_m(distance_m, minimum) for minimum in minima.tolist()])
    depths = rims - distance_m[minima]
    deep = are_deep(minima, rims)
    returns = [
        Return(depth, depth / rim, _cut_frame(distance_m, frame, depth))
        for depth, rim, frame in zip(*(each[deep].tolist() for each in (depths, rims, minima)), strict=True)
    ]
    return sorted(returns, reverse=True)


def cut_at(recording: Recording, track: Track, returns: list[Return]) -> list[Recording]:
    """Split a recording at the returns. Each part keeps its way back, which analysis leaves out."""
    cuts_s = sorted(track.time_at(each.frame) for each in returns)
    return [recording.between(start, end) for start, end in pairwise([-np.inf, *cuts_s, np.inf])]


def split_repetitions(recording: Recording, arm: Arm, count: int) -> list[Recording]:
    """Split a recording into `count` repetitions, at the deepest returns towards the start.

    Raises `UserError` if it clearly holds another number.
    """
    if not 1 <= count <= MOST_REPETITIONS:
        raise UserError(f"the number of repetitions is {count}, outside 1-{MOST_REPETITIONS}")
    if count == 1:
        return [recording]
    problem = why_unusable(recording, arm)
    if problem:
        raise UserError(f"cannot be split into repetitions: {problem}")
    track = make_track(recording, arm)
    returns = find_returns(distance_from_start_m(track))
    chosen = returns[: count - 1]
    others = returns[count - 1 :]
    if len(chosen) < count - 1:
        raise UserError(f"holds {len(chosen) + 1} outward movement(s), not the {count} that were asked for")
    extra = sum(each.share >= CLEAR_DIP and each.depth_m >= 0.85 * chosen[-1].depth_m for each in others)
    if extra:
        raise UserError(f"holds {count + extra} outward movements, not the {count} that were asked for")
    return cut_at(recording, track, chosen)


def _rim_height_m(distance_m: Floats, minimum: int) -> float:
    """Return the lower of the two peaks that separate a minimum from any deeper point.

    SciPy's `peak_prominences` gives the same, but importing it costs the kiosk a second and 90 MB.
    """
    before_m = distance_m[minimum - 1 :: -1]
    after_m = distance_m[minimum + 1 :]
    # Of two equally low minima in one dip, only the first gets the dip's full depth.
    before_m = before_m[np.logical_and.accumulate(before_m > distance_m[minimum])]
    after_m = after_m[np.logical_and.accumulate(after_m >= distance_m[minimum])]
    return float(min(before_m.max(), after_m.max()))


def _cut_frame(distance: Floats, frame: int, depth: float) -> int:
    """Return the frame at which to cut: just before the dip's lowest point, but not on the way back.

    The next part then starts at rest.
    """
    start = max(frame - START_FRAMES // 2 - 1, 0)
    return start + int(np.argmax(distance[start : frame + 1] <= distance[frame] + 0.05 * depth))
