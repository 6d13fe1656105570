"""Whether each of a task's props stands on its outline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from appliance.motion.prop_shapes import green_points_m
from appliance.motion.table import MatPose, Patch, TableSighting
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M, Colour, Prop
from appliance.scoring.completion.moment import joined, overhang

ON_OUTLINE_M = 0.03
# Where a large prop is partly hidden, its middle seems to shift by up to this share of its length.
_SHIFT_SHARE = 0.1
# A patch can be a prop if it has between these shares of the prop's area. A hand may hide most of it.
_AREA_SHARES = (0.25, 2.2)
_PIECE_SHARE = 0.04
_THIN_M = 0.02  # blur and the print's grain make a thinner prop look up to twice as wide again


class Placing(Enum):
    """Where a prop was found."""

    ON_OUTLINE = auto()
    ELSEWHERE = auto()  # on the mat
    UPSIDE_DOWN = auto()  # a card, left turned
    MISSING = auto()


@dataclass(frozen=True, eq=False)
class FoundProp:
    """One prop, and the patch that was taken for it."""

    prop: Prop
    placing: Placing
    patch: Patch | None = None
    place_m: tuple[float, float] | None = None  # where it stands on the mat


def expected_patch(prop: Prop, mat: MatPose) -> Patch:
    """Return the patch that the prop makes when it stands on its outline, with nothing in the way."""
    return Patch.around(mat.to_camera(green_points_m(prop)))


def find_props(props: Sequence[Prop], sighting: TableSighting, slack_m: float = 0.0) -> list[FoundProp]:
    """Say where each prop is. No patch is taken for two props, and without the mat all are missing.

    `slack_m` widens what counts as on the outline.
    """
    candidates = [
        (math.dist(place_m, prop.place_m), index, patch, place_m)
        for index, prop in enumerate(props)
        for patch, place_m in _likely_places(prop, sighting)
    ]
    found: dict[int, FoundProp] = {}
    for off_m, index, patch, place_m in sorted(candidates, key=lambda candidate: candidate[0]):
        if index in found or any(patch is each.patch for each in found.values()):
            continue
        prop = props[index]
        if patch.colour is Colour.PINK:
            placing = Placing.UPSIDE_DOWN
        elif off_m <= slack_m + max(ON_OUTLINE_M, _SHIFT_SHARE * max(prop.size_m)):
            placing = Placing.ON_OUTLINE
        else:
            placing = Placing.ELSEWHERE
        found[index] = FoundProp(prop, placing, patch, place_m)
    return [found.get(index, FoundProp(prop, Placing.MISSING)) for index, prop in enumerate(props)]


def _likely_places(prop: Prop, sighting: TableSighting) -> Iterator[tuple[Patch, tuple[float, float]]]:
    """Yield each patch that could be the prop, and where on the mat the prop would then stand."""
    mat = sighting.mat
    if mat is None:
        return
    expected = expected_patch(prop, mat)
    middle_m = green_points_m(prop).mean(axis=0)
    patches = [patch for patch in sighting.patches if patch.colour is Colour.GREEN or prop.name == "card"]
    # Fingers, glare or a shadow may cut the prop into pieces.
    pieces = [
        patch
        for patch in patches
        if patch.colour is Colour.GREEN
        and patch.area > _PIECE_SHARE * expected.area
        and overhang(patch, [expected]) * expected.depth_m < ON_OUTLINE_M
    ]
    whole = joined(pieces)
    patches = [patch for patch in patches if patch not in pieces] + ([whole] if whole else [])
    most = _AREA_SHARES[1] * (2 if min(prop.size_m[:2]) < _THIN_M else 1)
    for patch in patches:
        if _AREA_SHARES[0] <= patch.area / expected.area <= most:
            x_m, y_m = (mat.at_height(patch.centre, middle_m[2]) - middle_m)[:2] + prop.place_m
            if abs(x_m) < MAT_WIDTH_M / 2 and 0 < y_m < MAT_DEPTH_M:
                yield patch, (float(x_m), float(y_m))
