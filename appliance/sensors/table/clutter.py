"""Finds things on the mat that are neither the task's props nor the person. The rules are the project's own.

It is cautious, since shadows lie on every mat: a thing must be coloured, nearly black, or raised by depth.
"""

from collections.abc import Iterable, Sequence
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.motion.skeleton import ARMS, Floats
from appliance.motion.table import MatPose, Patch, rays_of
from appliance.protocol.mat import MAT_DEPTH_M, Prop
from appliance.sensors.interface import Body
from appliance.sensors.pictures import Picture
from appliance.sensors.table.colours import paper_colour

Mask = NDArray[np.uint8]

# The plain part of the mat, between the markers, is looked at from above in square cells.
_CELL_M = 0.008
_HALF_WIDTH_M = 0.28
_DEPTH_M = MAT_DEPTH_M - 0.11
_X_M, _Y_M = np.meshgrid(
    np.arange(-_HALF_WIDTH_M, _HALF_WIDTH_M, _CELL_M), np.arange(0.01, _DEPTH_M, _CELL_M)
)
_CELLS_M = np.dstack([_X_M, _Y_M, np.zeros_like(_X_M)])

_LEAST_CELLS = 4  # across: 3 cm, which is far wider than the print's lines
_LEAST_SATURATION = 0.4
_DARKEST_SHADOW = 0.25  # of the paper's brightness
_LEAST_HEIGHT_M = 0.04
_PROP_SLACK_M = 0.03
_ARM_CELLS = 9


def find_clutter(
    picture: Picture, mat: MatPose, props: Sequence[Prop], patches: Sequence[Patch], bodies: Sequence[Body]
) -> tuple[tuple[float, float], ...]:
    """Return the place on the mat of each thing that should not be there."""
    things = cv2.morphologyEx(
        _unlike_paper(picture, mat), cv2.MORPH_OPEN, np.ones((_LEAST_CELLS,) * 2, np.uint8)
    )
    explained = np.zeros(things.shape, np.uint8)
    explained[0] = 1  # whatever comes over the front edge is the person
    for rays in (*(patch.outline for patch in patches), *_prop_silhouettes(mat, props)):
        cells = _cells_of(mat, rays)
        if len(cells):
            cv2.fillConvexPoly(explained, cv2.convexHull(cells), (1,))
    arms = [_cells_of(mat, rays) for rays in _arms(bodies)]
    cv2.polylines(explained, [cells for cells in arms if len(cells)], False, (1,), _ARM_CELLS)
    count, labels = cv2.connectedComponents(things)
    places_m = []
    for label in sorted(set(range(1, count)) - set(labels[explained > 0].tolist())):
        cells_m = _CELLS_M[labels == label]
        # A tall thing hides the mat behind it, so it stands at the end that is nearest the camera.
        distances_m = np.linalg.norm(cells_m - mat.camera_m, axis=1)
        x_m, y_m, _ = cells_m[distances_m < distances_m.min() + 0.07].mean(axis=0).tolist()
        places_m.append((x_m, y_m))
    return tuple(places_m)


def _unlike_paper(picture: Picture, mat: MatPose) -> Mask:
    """Return the cells in which something other than paper is seen."""
    rays = mat.rays_to(_CELLS_M)
    pixels = picture.pixels_of(rays)
    colours = picture.rgb_at(pixels)
    seen = colours[np.isfinite(colours[..., 0])]
    if not len(seen):
        return np.zeros(_X_M.shape, np.uint8)
    colours /= paper_colour(seen, percentile=80)
    strongest = colours.max(axis=-1)
    coloured = colours.min(axis=-1) < (1 - _LEAST_SATURATION) * strongest
    raised = mat.at_depth(rays, picture.depth_m_at(pixels))[..., 2] > _LEAST_HEIGHT_M
    return np.asarray(coloured | (strongest < _DARKEST_SHADOW) | raised, np.uint8)


def _prop_silhouettes(mat: MatPose, props: Sequence[Prop]) -> Iterable[Floats]:
    for prop in props:
        x_m, y_m = np.array(prop.size_m[:2]) / 2 + _PROP_SLACK_M
        corners_m = np.array(list(product((-x_m, x_m), (-y_m, y_m), (0, prop.size_m[2]))))
        yield mat.rays_to(corners_m + np.array([*prop.place_m, 0]))


def _arms(bodies: Sequence[Body]) -> Iterable[Floats]:
    for body, arm in product(bodies, ARMS.values()):
        yield rays_of(body.positions_m[[arm.shoulder, arm.elbow, arm.wrist, arm.tip]])


def _cells_of(mat: MatPose, rays: Floats) -> NDArray[np.int32]:
    """Return the column and row of the cell behind each ray, leaving out rays that pass above the table."""
    places_m = mat.at_height(rays)[:, :2]
    cells = (places_m[np.isfinite(places_m[:, 0])] - _CELLS_M[0, 0, :2]) / _CELL_M
    return np.asarray(cells.clip(-2000, 2000).round(), np.int32)
