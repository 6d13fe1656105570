"""Finds how far up the mat a hand lies, from its skin against the paper. The rules are the project's own.

The hand model loses a flat hand that is seen edge-on, as it is when the thumb passes the far line.
"""

import math

import cv2
import numpy as np

from appliance.motion.skeleton import Floats
from appliance.motion.table import MatPose, rays_of
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M
from appliance.sensors.pictures import Picture
from appliance.sensors.table.colours import paper_colour

_HAND_HEIGHT_M = 0.04
_TIP_HEIGHT_M = 0.012
# The mat around the skeleton's hand is looked at from above. Across it, a slanting view blurs the cells.
_CELL_M = 0.005
_ALONG_M = np.arange(-0.06, 0.2, _CELL_M)
_ACROSS_M = np.arange(-0.16, 0.16, 2 * _CELL_M)
_AROUND_M = np.dstack([*np.meshgrid(_ACROSS_M, _ALONG_M), np.zeros((len(_ALONG_M), len(_ACROSS_M)))])
_MARGIN_M = 0.03  # a table's wood has the colour of skin
# How much redder than blue the palest skin is, as a share of its red. Paper and its shadows have none.
_LEAST_WARMTH = 0.14
_LEAST_RED = 0.04  # of the paper's; darker cells are ink
_HAND_CELLS = 60
_TIP_WIDTH = np.ones((2, 2), np.uint8)


def find_fingertips_m(picture: Picture, mat: MatPose, hand_m: Floats) -> float:
    """Return the Y on the mat of the far end of the hand that a skeleton has at `hand_m`; NaN if unsure."""
    x_m, y_m, _ = mat.at_height(rays_of(hand_m), _HAND_HEIGHT_M)
    if not (abs(x_m) < MAT_WIDTH_M / 2 and 0 < y_m < MAT_DEPTH_M):
        return math.nan
    cells_m = _AROUND_M + np.array([x_m, y_m, _TIP_HEIGHT_M])
    rays = mat.rays_to(cells_m)
    behind_m = mat.at_height(rays)
    on_mat = (np.abs(behind_m[..., 0]) < MAT_WIDTH_M / 2 - _MARGIN_M) & (
        np.abs(behind_m[..., 1] - MAT_DEPTH_M / 2) < MAT_DEPTH_M / 2 - _CELL_M
    )
    colours = np.nan_to_num(picture.rgb_at(picture.pixels_of(rays)))
    if on_mat.sum() < 4 * _HAND_CELLS:
        return math.nan
    red, _, blue = cv2.split(cv2.blur(colours / paper_colour(colours[on_mat]), (3, 3)))
    skin = (on_mat & (red > _LEAST_RED) & (blue < (1 - _LEAST_WARMTH) * red)).view(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(skin, cv2.MORPH_OPEN, _TIP_WIDTH))
    _, top, _, height, count = max(stats[1:].tolist(), key=lambda each: each[-1], default=[0] * 5)
    # A hand comes from the near side, and ends short of the far one. Sunlight or a stain does not.
    if count < _HAND_CELLS or _ALONG_M[top] > 0 or top + height == len(_ALONG_M):
        return math.nan
    return float(y_m + _ALONG_M[top + height - 1])
