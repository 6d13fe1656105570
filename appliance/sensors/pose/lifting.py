"""Joints in metres, from registered depth. The method is ours.

Depth shows the nearest surface, which at a joint's pixel may be the joint, a hole, the wall behind it or a
prop in front. So the body is built outwards from the shoulders, and each joint takes the surface near
its pixel that its bone can reach. If there is none, the joint is inferred from the bone's length.
"""

import math
import statistics
from collections import deque

import numpy as np
from numpy.typing import NDArray

from appliance.motion.skeleton import Floats, Joint, Tracking
from appliance.sensors.interface import Body
from appliance.sensors.pictures import Picture, depth_in_metres
from appliance.sensors.pose.flat import guess_distance_m
from appliance.sensors.pose.joints import Sighting

# Joint, the joint that it hangs from, a usual adult's distance between them, and its depth under the skin.
_LIMBS = (
    ("Elbow{0}", "Shoulder{0}", 0.28, 0.035),
    ("Wrist{0}", "Elbow{0}", 0.25, 0.025),
    ("Hand{0}", "Wrist{0}", 0.07, 0.02),
    ("HandTip{0}", "Hand{0}", 0.06, 0.01),
    ("Thumb{0}", "Wrist{0}", 0.07, 0.01),
    ("Knee{0}", "Hip{0}", 0.42, 0.05),
    ("Ankle{0}", "Knee{0}", 0.40, 0.04),
    ("Foot{0}", "Ankle{0}", 0.14, 0.02),
)
_BONES = [
    (Joint[joint.format(side)], Joint[parent.format(side)], length_m, under_m)
    for joint, parent, length_m, under_m in _LIMBS
    for side in ("Left", "Right")
]
_SHOULDERS = [Joint.ShoulderLeft, Joint.ShoulderRight]
_HIPS = [Joint.SpineBase, Joint.HipLeft, Joint.HipRight]
_SHOULDER_UNDER_M, _CHEST_UNDER_M, _HEAD_UNDER_M = 0.05, 0.11, 0.09
_WINDOW_M = 0.025  # how far from a joint's pixel its surface is looked for
_WINDOW = np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10]) / 3
_LAYER_M = 0.04  # depths that are further apart than this belong to different surfaces
_FEWEST_SAMPLES = 4
_LENGTH_SLACK_M = 0.06
_LENGTH_MEMORY_FRAMES = 150
_BLIND_S = 0.5  # how long the trunk is carried on while no depth shows it


class DepthLifter:
    """Follows one person, learning the lengths of their bones."""

    def __init__(self, body_id: int) -> None:
        self._id = body_id
        self._lengths_m = {joint: deque[float](maxlen=_LENGTH_MEMORY_FRAMES) for joint, *_ in _BONES}
        self._last_m: Floats | None = None
        self._trunk_seen_s = -math.inf

    def lift(self, sighting: Sighting, picture: Picture) -> Body | None:
        """None if depth shows no trunk where colour does."""
        if picture.time_s - self._trunk_seen_s > _BLIND_S:
            self._last_m = None
        last_m = self._last_m
        distance_m = guess_distance_m(sighting) if last_m is None else last_m[Joint.SpineShoulder, 2]
        samples_m = _sample(picture, sighting.points_px, _WINDOW_M * picture.lens.focal_px / distance_m)
        surfaces_m = [_surfaces(row) for row in samples_m.tolist()]
        depths_m, seen = np.zeros(len(Joint)), np.zeros(len(Joint), dtype=bool)
        if (chest_m := _chest_depth(picture, sighting)) is not None:
            self._trunk_seen_s = picture.time_s
        elif last_m is None:
            return None
        self._place_trunk(chest_m or distance_m, surfaces_m, depths_m, seen)
        for joint, parent, usual_m, under_m in _BONES:
            candidates_m = [surface_m + under_m for surface_m in surfaces_m[joint]]
            depths_m[joint], seen[joint] = self._place_limb(
                joint, parent, usual_m, candidates_m, sighting, depths_m[parent], bool(seen[parent])
            )
        self._last_m = sighting.rays * depths_m[:, None]
        states = np.where(seen, Tracking.TRACKED, Tracking.INFERRED).astype(np.uint8)
        return Body(self._id, self._last_m, states)

    def _place_trunk(
        self, chest_m: float, surfaces_m: list[list[float]], depths_m: Floats, seen: NDArray[np.bool_]
    ) -> None:
        def place(joint: Joint, under_m: float, near_m: float, slack_m: float) -> None:
            options = [surface_m + under_m for surface_m in surfaces_m[joint]]
            best_m = min(options, key=lambda option: abs(option - near_m), default=math.inf)
            seen[joint] = abs(best_m - near_m) < slack_m
            depths_m[joint] = best_m if seen[joint] else near_m

        for shoulder in _SHOULDERS:
            place(shoulder, _SHOULDER_UNDER_M, chest_m, 0.14)
        top_m = depths_m[[Joint.SpineShoulder, Joint.Neck]] = depths_m[_SHOULDERS].mean()
        seen[[Joint.SpineShoulder, Joint.Neck]] = seen[_SHOULDERS].any()
        place(Joint.Head, _HEAD_UNDER_M, top_m, 0.25)
        place(Joint.SpineMid, _CHEST_UNDER_M, chest_m, 0.14)
        # A seated person's hips are behind the thighs, the hands or the table.
        depths_m[_HIPS] = top_m + (depths_m[Joint.SpineMid] - top_m) * 2.5

    def _place_limb(
        self,
        joint: Joint,
        parent: Joint,
        usual_m: float,
        candidates_m: list[float],
        sighting: Sighting,
        parent_depth_m: float,
        parent_seen: bool,
    ) -> tuple[float, bool]:
        """The joint's depth, and whether it was measured."""
        ray, parent_m = sighting.rays[joint].tolist(), (sighting.rays[parent] * parent_depth_m).tolist()
        known_m = self._lengths_m[joint]
        length_m = statistics.median([usual_m] * 5 + list(known_m))
        guess_m = parent_depth_m + sighting.model_m[joint, 2] - sighting.model_m[parent, 2]

        def reach_m(depth_m: float) -> float:
            return math.dist([slope * depth_m for slope in ray], parent_m)

        slack_m = _LENGTH_SLACK_M * (1 if parent_seen else 2)
        fitting_m = [depth_m for depth_m in candidates_m if abs(reach_m(depth_m) - length_m) < slack_m]
        if fitting_m:
            depth_m = fitting_m[0]
            if parent_seen:
                known_m.append(reach_m(depth_m))
            return depth_m, True
        if self._last_m is not None:
            guess_m = (guess_m + parent_depth_m + self._last_m[joint, 2] - self._last_m[parent, 2]) / 2
        return _on_sphere(ray, parent_m, length_m, guess_m), False


def _sample(picture: Picture, points_px: Floats, radius_px: float) -> Floats:
    """Sorted depths (points, samples) around each point; NaN, at the end, for holes and beyond the edge."""
    assert picture.depth_mm is not None
    places = np.floor(points_px[:, None] + _WINDOW * radius_px).astype(int)
    within = places.clip(0, np.array(picture.depth_mm.shape[::-1]) - 1)
    depths_m = depth_in_metres(picture.depth_mm[within[..., 1], within[..., 0]])
    depths_m[(places != within).any(axis=2)] = np.nan
    return np.sort(depths_m, axis=1)


def _surfaces(depths_m: list[float]) -> list[float]:
    """The middle depth of each surface among sorted samples, nearest first."""
    layers: list[list[float]] = []
    for depth_m in depths_m:
        if math.isnan(depth_m):
            break
        if not layers or depth_m - layers[-1][-1] > _LAYER_M / 2 or depth_m - layers[-1][0] > 2 * _LAYER_M:
            layers.append([])
        layers[-1].append(depth_m)
    return [layer[len(layer) // 2] for layer in layers if len(layer) >= _FEWEST_SAMPLES]


def _chest_depth(picture: Picture, sighting: Sighting) -> float | None:
    """The spine's depth behind the upper chest. A hand or a prop in front covers less than most of it."""
    left_px, right_px = sighting.points_px[_SHOULDERS]
    centre_px = sighting.points_px[[Joint.SpineShoulder, Joint.SpineMid]].mean(axis=0)
    (depths_m,) = _sample(picture, centre_px[None], 0.3 * math.dist(left_px, right_px))
    depths_m = depths_m[np.isfinite(depths_m)]
    if len(depths_m) < 2 * _FEWEST_SAMPLES:
        return None
    return float(depths_m[len(depths_m) * 2 // 3]) + _CHEST_UNDER_M - 0.02


def _on_sphere(ray: list[float], centre_m: list[float], radius_m: float, guess_m: float) -> float:
    """The depth at which a ray is a bone's length from a joint, on the guess's side; else its closest."""
    squared = sum(slope * slope for slope in ray)
    closest_m = sum(slope * part for slope, part in zip(ray, centre_m, strict=True)) / squared
    miss_m = math.dist([slope * closest_m for slope in ray], centre_m)
    return closest_m + math.copysign(
        math.sqrt(max(radius_m**2 - miss_m**2, 0) / squared), guess_m - closest_m
    )
