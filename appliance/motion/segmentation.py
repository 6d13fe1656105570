"""Finding the outward movement. The method is ours.

A speed threshold fails on a Kinect, whose resting wrist flickers faster than a patient moves. This works on
displacement instead. It takes the posture at the start and the one held furthest from it, and asks when the
arm left the first and reached the second. Nothing between the two, such as a pause, can end the movement.
"""

from dataclasses import dataclass

import numpy as np

from appliance.motion.recording import FRAME_RATE_HZ
from appliance.motion.series import blur, length, median, windows
from appliance.motion.skeleton import Floats
from appliance.motion.track import ARM, Part, Track
from appliance.protocol.tasks import Shape

HOME_FRAMES = 9
SHORTEST_FRAMES = 6
HOLD_FRAMES = 5  # on either side of a posture that counts as held
BUSY_WEIGHT = 1.5
# Leaning is often how an attempt begins, and the trunk is tracked far better than the arm.
ONSET_TRUNK_WEIGHT = 2.2
END_TRUNK_WEIGHT = 1.0
# An edge is followed through this share of the excursion. Creep of TAIL_SHARE of it is worth a factor of e
# in time: less is taken for the tracker's drift in a quick movement, and for part of a slow one.
EDGE_SHARE = 0.65
TAIL_SHARE = 0.15
_SOFTNESS = 0.1
_NOISE_FLOOR_M = 0.01
_LEVELS = np.geomspace(0.06, 1, 16)
_PHASE = np.linspace(0, 1, 200)
_MINIMUM_JERK = _PHASE**3 * (10 - 15 * _PHASE + 6 * _PHASE**2)


@dataclass(frozen=True)
class _Rule:
    first_step_m: float  # the size of the first and the last part of the movement, at most
    last_step_m: float
    goal_share: float  # the goal is the last posture that is held this far out, as a share of the furthest
    height_weight: float  # how much height counts on top of distance


_RULES = {
    Shape.REACH: _Rule(0.1, 0.3, 0.9, 0.0),
    Shape.LIFT: _Rule(0.2, 0.1, 0.9, 1.0),
    Shape.HANDLE: _Rule(0.2, 0.06, 0.4, 0.0),
}


@dataclass(frozen=True)
class Span:
    """Places in a track, in frames; the first two fall between frames."""

    onset: float
    end: float
    leaving: int  # where the way back begins, or the last frame

    @property
    def duration_s(self) -> float:
        return (self.end - self.onset) / FRAME_RATE_HZ

    @property
    def frames(self) -> slice:
        return slice(max(round(self.onset), 0), max(round(self.end), 0) + 1)


def home_of(paths_m: Floats) -> Floats:
    """The posture at the start."""
    return median(paths_m[:HOME_FRAMES])


def arm_distance(shifts_m: Floats, trunk_weight: float = 0.0) -> Floats:
    """How far a posture is from another: the middle one of wrist, hand and elbow, so one may be wrong."""
    lengths = length(shifts_m[..., : Part.CHEST + 1, :])
    wrist, hand, elbow = lengths[..., Part.WRIST], lengths[..., Part.HAND], 1.2 * lengths[..., Part.ELBOW]
    arm = np.maximum(np.minimum(wrist, hand), np.minimum(np.maximum(wrist, hand), elbow))
    return np.maximum(arm, trunk_weight * lengths[..., Part.CHEST])


def find_outward(track: Track, shape: Shape) -> Span:
    rule = _RULES[shape]
    places = blur(track.places_m[:, : Part.CHEST + 1], 0.4)
    home = home_of(places)
    shifts = blur(places, 2) - home
    goal = _find_goal(shifts, rule)
    last = min(goal + HOLD_FRAMES - 1, len(track) - 1)
    held = median(places[max(goal - 3, 0) : last + 1])
    onsets, onset_costs = _edges(
        places[: last + 1] - home, track.noise_m, ONSET_TRUNK_WEIGHT, rule.first_step_m
    )
    ends, end_costs = _edges(
        places[last::-1] - held, track.noise_m[last::-1], END_TRUNK_WEIGHT, rule.last_step_m
    )
    onsets, ends = np.maximum(onsets, 0), np.minimum(last - ends, len(track) - 1)
    # Weighing every pair of edges, not picking the best, keeps the time steady under small changes.
    costs = onset_costs[:, None] + end_costs + np.log(np.maximum(ends - onsets[:, None], SHORTEST_FRAMES))
    weights = np.exp((costs.min() - costs) / _SOFTNESS)
    weights /= weights.sum()
    onset = min(float(weights.sum(axis=1) @ onsets), len(track) - 1 - SHORTEST_FRAMES)
    end = float(weights.sum(axis=0) @ ends)
    end = max(end, onset + SHORTEST_FRAMES)
    return Span(onset, end, max(_find_way_back(shifts), last, round(end)))


def _find_goal(shifts_m: Floats, rule: _Rule) -> int:
    """The last frame at which the arm is both far from home and still, unlike the top of an arc."""
    distance = arm_distance(shifts_m)
    around = windows(shifts_m, HOLD_FRAMES)
    busy = arm_distance(around[..., 0] - shifts_m) + arm_distance(around[..., -1] - shifts_m)
    busy[-HOLD_FRAMES:] = busy[-HOLD_FRAMES - 1]
    height = shifts_m[:, [Part.WRIST, Part.HAND], 1].mean(axis=1)
    merit = distance - BUSY_WEIGHT * busy + rule.height_weight * height
    merit[: np.argmax(distance > 0.45 * distance.max())] = -np.inf
    last = int(np.flatnonzero(merit >= merit.max() - (1 - rule.goal_share) * distance.max())[-1])
    first = max(last - 3 * HOLD_FRAMES, 0)
    return first + int(np.argmax(merit[first : last + 1]))


def _find_way_back(shifts_m: Floats) -> int:
    """The top of the last descent towards home, if the recording ends much nearer home than it has been."""
    distance = arm_distance(shifts_m, END_TRUNK_WEIGHT)
    frame = int(np.flatnonzero(distance >= 0.6 * distance.max())[-1])
    if frame < len(distance) - 1:
        falling = distance[:-HOLD_FRAMES] - distance[HOLD_FRAMES:] > 0.02 * distance.max()
        still = np.flatnonzero(~falling[: max(frame - HOLD_FRAMES, 0)])
        frame = int(still[-1]) + 2 if still.size else 0
    return frame


def _edges(shifts_m: Floats, noise_m: Floats, trunk_weight: float, step_m: float) -> tuple[Floats, Floats]:
    """Frames at which the arm may have left the posture that `shifts_m` start from, and each one's cost.

    Progress is measured along the direction that the arm takes, trusting quiet joints most. Each level of
    progress gives one candidate: the last time that it was crossed, carried back along a minimum-jerk curve
    at the pace of the levels above it. The cost is the progress that the candidate leaves unexplained.
    """
    distance = arm_distance(shifts_m, trunk_weight)
    reach = min(EDGE_SHARE * distance.max(), step_m)
    far = int(np.argmax(distance >= reach))
    if far == 0 or reach <= 0:
        return np.zeros(1), np.zeros(1)
    trust = np.zeros(shifts_m.shape[1])
    trust[ARM] = 1 / (noise_m[max(far - 45, 0) : far + 1, ARM].mean(axis=0) ** 2 + _NOISE_FLOOR_M**2)
    trust[Part.CHEST] = 2 * trunk_weight**2 * trust[ARM].mean()
    progress = np.einsum("tpk,pk->t", shifts_m[: far + 1], shifts_m[far] * trust[:, None])
    progress *= distance[far] / (reach * progress[-1])
    never_below = np.minimum.accumulate(progress[::-1])[::-1]
    after = np.clip(np.searchsorted(never_below, _LEVELS), 1, far)
    rise = np.maximum(progress[after] - progress[after - 1], 1e-9)
    crossings = after - 1 + np.clip((_LEVELS - progress[after - 1]) / rise, 0, 1)
    phases = np.interp(_LEVELS * EDGE_SHARE, _MINIMUM_JERK, _PHASE)
    above = np.minimum(np.arange(len(_LEVELS)) + 3, len(_LEVELS) - 1)
    paces = (crossings[above] - crossings[above - 3]) / (phases[above] - phases[above - 3])
    quickest = np.minimum.accumulate(paces[::-1])[::-1]
    return crossings - phases * quickest, (_LEVELS * EDGE_SHARE / TAIL_SHARE) ** 2
