"""One frame as the end rules read it, and the geometry of patches that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from appliance.motion.assistance import distance_to_forearm_m
from appliance.motion.hand_measures import place_fingers
from appliance.motion.series import length
from appliance.motion.skeleton import ARMS, Floats
from appliance.motion.table import DIRECTIONS, Hand, Landmark, MatPose, Patch, outline_of
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M, Colour
from appliance.protocol.tasks import Arm

_SLEEVE_M = 0.065  # from the skeleton's forearm
_LYING_M = 0.03  # a patch no higher than this above the table lies on it
_FOREARMS = np.transpose([(arm.elbow, arm.wrist, arm.hand) for arm in ARMS.values()])


@dataclass(frozen=True, eq=False)
class Moment:
    """The table and the skeleton at one time."""

    time_s: float
    mat: MatPose
    patches: tuple[Patch, ...]
    hand: Hand | None  # the tested one
    joints_m: Floats  # (25, 3) in camera space
    fingertips_m: float  # as `TableSighting` has it

    def grip_m(self, arm: Arm) -> Floats:
        """Return where the skeleton puts this arm's hand, in camera space; NaN if it is not tracked."""
        hand_m: Floats = self.joints_m[ARMS[arm].hand]
        return hand_m if np.isfinite(hand_m[0]) else self.joints_m[ARMS[arm].wrist]

    @cached_property
    def fingers_m(self) -> Floats | None:
        """The tested hand's landmarks in camera space, if its depth was measured.

        They are several times as exact as a skeleton's hand.
        """
        if self.hand is None:
            return None
        fingers_m = place_fingers(self.hand, self.mat)
        measured = abs(fingers_m[Landmark.MIDDLE_KNUCKLE, 2] - self.hand.depth_m) < 1e-6
        return fingers_m if measured else None

    @property
    def pinch_m(self) -> Floats | None:
        """The point between the tips of the thumb and index finger, if their depth was measured."""
        fingers_m = self.fingers_m
        return None if fingers_m is None else fingers_m[[Landmark.THUMB_TIP, Landmark.INDEX_TIP]].mean(axis=0)

    def of_colour(self, colour: Colour) -> list[Patch]:
        return [patch for patch in self.patches if patch.colour is colour]

    def is_sleeve(self, patch: Patch) -> bool:
        """True if depth puts a patch around a forearm, short of the wrist, and not on the table under it."""
        place_m = patch.place_m
        if not self.mat.to_mat(place_m)[2] > _LYING_M:
            return False
        elbows_m, wrists_m, hands_m = self.joints_m[_FOREARMS]
        from_forearm_m = distance_to_forearm_m(place_m, elbows_m, wrists_m)
        return bool((from_forearm_m < np.minimum(_SLEEVE_M, length(place_m - hands_m))).any())

    def over_mat(self, colour: Colour, least_area: float) -> list[Patch]:
        """Return the patches of one colour that are seen against the mat, but for specks and sleeves."""
        patches = [patch for patch in self.of_colour(colour) if patch.area >= least_area]
        places_m = self.mat.at_height(np.array([patch.centre for patch in patches]).reshape(-1, 2))
        return [
            patch
            for patch, (x_m, y_m, _) in zip(patches, places_m.tolist(), strict=True)
            if abs(x_m) < MAT_WIDTH_M / 2 and 0 < y_m < MAT_DEPTH_M and not self.is_sleeve(patch)
        ]


def joined(patches: Sequence[Patch]) -> Patch | None:
    """Return patches as one, since fingers often cut a prop in two; None if there are none."""
    if len(patches) < 2:
        return patches[0] if patches else None
    areas = np.array([patch.area for patch in patches])
    centre = areas @ np.array([patch.centre for patch in patches]) / areas.sum()
    outline = outline_of(np.vstack([patch.outline for patch in patches]))
    largest = patches[int(areas.argmax())]
    return Patch(largest.colour, outline, centre, float(areas.sum()), largest.depth_m)


def overhang(patch: Patch, places: Sequence[Patch]) -> float:
    """Return how far, in rays, a patch reaches outside all these places of its colour.

    A hand that hides part of a prop shifts its centre, but cannot make it reach outside its place.
    """
    extents = [place.extents for place in places if place.colour is patch.colour]
    if not extents:
        return np.inf
    beyond = (patch.outline @ DIRECTIONS.T)[:, None] - np.array(extents)
    return float(beyond.max(axis=2).min(axis=1).max())


def shift(patch: Patch, places: Sequence[Patch]) -> float:
    """Return how far, in rays, a rigid thing's patch is from the nearest of these places.

    Its opposite sides must have moved alike, so neither a hand before it nor a ragged edge counts.
    """
    beyond = patch.extents - np.array([place.extents for place in places])
    return float(np.minimum(beyond, -np.roll(beyond, len(DIRECTIONS) // 2, axis=1)).max(axis=1).min())


def gap(ray: Floats, patch: Patch) -> float:
    """Return how far a ray is outside a patch; zero or less if it is inside."""
    return float((DIRECTIONS @ ray - patch.extents).max())
