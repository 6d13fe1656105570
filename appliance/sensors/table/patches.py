"""Finds the patches of the props' colours in a picture. The thresholds are the project's own."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from appliance.motion.skeleton import Floats
from appliance.motion.table import MatPose, Patch, outline_of
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M, Colour
from appliance.sensors.pictures import Picture, depth_in_metres
from appliance.sensors.table.colours import Palette
from appliance.sensors.table.regions import Contour, area_px, contours_in, parted_by_depth

# Where a prop can be: over the table, at the mouth, or on the side table.
_REACH_M = np.array([(-0.85, -0.45, -0.1), (0.85, MAT_DEPTH_M + 0.1, 0.75)])
_REACH_CORNERS_M = np.array(list(itertools.product(*_REACH_M.T)))
_LIFTED_CARD_M = 0.15  # beyond the mat's edges, as it seems from the camera
_SEARCH_STEP_PX = 2
_LARGEST_REFINED_PX = 40_000  # a larger patch is measured well enough at every second pixel
_LEAST_AREA = 1.5e-5  # a tenth of what the paper clip shows
_LEAST_PARTED_AREA = 8e-4  # two of the key's beads
# Of too many patches, those are kept that are as large as a checker, and near the middle of the work.
_AMPLE_AREA = 4e-4
_MIDDLE_OF_WORK_M = np.array([0.0, 0.2, 0.05])
_NEAR = 0.15
MOST_PATCHES = 16


class _Region(NamedTuple):
    """A patch as the search finds it, in the picture's pixels."""

    colour: Colour
    contour: Contour
    area: float
    was_parted: bool  # it touches more of its colour, at another depth


def find_patches(picture: Picture, mat: MatPose) -> tuple[Patch, ...]:
    """Return the patches of each colour that may be props, the likeliest first."""
    palette = Palette(picture, mat)
    middle_px = picture.pixels_of(mat.rays_to(_MIDDLE_OF_WORK_M)).tolist()

    def likelihood(region: _Region) -> float:
        away_px = max(0.0, -cv2.pointPolygonTest(region.contour, middle_px, measureDist=True))
        return min(region.area, _AMPLE_AREA) / (_NEAR**2 + (away_px / picture.lens.focal_px) ** 2)

    regions = sorted(_search(picture, mat, palette), key=likelihood, reverse=True)
    patches = (_measure(picture, region, palette) for region in regions[: 2 * MOST_PATCHES])
    return tuple(itertools.islice((patch for patch in patches if _may_be_prop(patch, mat)), MOST_PATCHES))


def _search(picture: Picture, mat: MatPose, palette: Palette) -> Iterator[_Region]:
    """Yield the regions of each colour, looking at every second pixel."""
    left, top, right, bottom = _window_px(picture, mat)
    step = _SEARCH_STEP_PX
    if right - left < step or bottom - top < step:
        return
    window = np.s_[top:bottom, left:right]
    small = cv2.resize(
        picture.pixels[window], None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST
    )
    hsv = palette.hsv(small)
    px_per_area = (picture.lens.focal_px / step) ** 2
    furthest_mm = 1000 * mat.to_camera(_REACH_CORNERS_M)[:, 2].max()
    for colour in Colour:
        mask = palette.mask(hsv, colour)
        for contour in contours_in(mask):
            parts = None
            if picture.depth_mm is not None and area_px(contour) > _LEAST_PARTED_AREA * px_per_area:
                parts = parted_by_depth(contour, mask, picture.depth_mm[window][::step, ::step], furthest_mm)
            for part in [contour] if parts is None else parts:
                area = area_px(part) / px_per_area
                if area >= _LEAST_AREA:
                    contour_px = part * step + np.array([left, top], np.int32)
                    yield _Region(colour, contour_px, area, was_parted=parts is not None)


def _window_px(picture: Picture, mat: MatPose) -> list[int]:
    """Return the left, top, right and bottom of the part of the picture in which a prop can be."""
    corners_m = mat.to_camera(_REACH_CORNERS_M)
    corners_px = picture.pixels_of(corners_m[:, :2] / np.maximum(corners_m[:, 2:], 0.1))
    size_px = picture.pixels.shape[1::-1]
    return [int(edge) for edge in np.clip([corners_px.min(axis=0), corners_px.max(axis=0)], 0, size_px).flat]


def _measure(picture: Picture, region: _Region, palette: Palette) -> Patch:
    """Measure a patch, with every pixel if it is small and stands alone."""
    colour, contour, _, was_parted = region
    left, top = np.maximum(contour.min(axis=0) - _SEARCH_STEP_PX, 0)
    right, bottom = contour.max(axis=0) + _SEARCH_STEP_PX + 1
    if (right - left) * (bottom - top) < _LARGEST_REFINED_PX and not was_parted:
        mask = palette.mask(palette.hsv(picture.pixels[top:bottom, left:right]), colour)
        contour = max(contours_in(mask, (left, top)), key=area_px, default=contour)
    moments = cv2.moments(contour)
    centre_px = np.array([moments["m10"], moments["m01"]]) / moments["m00"] if moments["m00"] else contour[0]
    rays = picture.rays(np.vstack([centre_px, contour]) + 0.5)[:, :2]
    area = area_px(contour) / picture.lens.focal_px**2
    return Patch(colour, outline_of(rays[1:]), rays[0], area, _depth_m(picture, contour, centre_px))


def _depth_m(picture: Picture, contour: Contour, centre_px: Floats) -> float:
    """Return the median depth halfway between a patch's edge and its centre, or NaN if there is none."""
    if picture.depth_mm is None:
        return np.nan
    columns, rows = ((contour[:: len(contour) // 24 + 1] + centre_px) / 2).astype(int).T
    depths_m = depth_in_metres(picture.depth_mm[rows, columns])
    depths_m = np.sort(depths_m[np.isfinite(depths_m)])
    return float(depths_m[len(depths_m) // 2]) if len(depths_m) else np.nan


def _may_be_prop(patch: Patch, mat: MatPose) -> bool:
    """False for pink away from the mat, and for a patch that depth shows to be out of reach.

    A thin prop takes on the depth of whatever is behind it, so a thin patch is kept.
    """
    if patch.colour is Colour.PINK:
        x_m, y_m, _ = mat.at_height(patch.centre)
        return bool(abs(x_m) < MAT_WIDTH_M / 2 + _LIFTED_CARD_M and y_m > -_LIFTED_CARD_M)
    width = patch.area / max(np.ptp(patch.outline, axis=0).max(), 1e-6)
    if width < 0.015 or np.isnan(patch.depth_m):
        return True
    place_m = mat.at_depth(patch.centre, patch.depth_m)
    return bool(((place_m >= _REACH_M[0]) & (place_m <= _REACH_M[1])).all())
