"""Tells the props' colours from all others, in the light that falls on the mat's paper.

The thresholds are the project's own.
"""

import itertools

import cv2
import numpy as np

from appliance.motion.skeleton import Floats
from appliance.motion.table import MatPose
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M, Colour
from appliance.sensors.pictures import Picture

# The lowest and highest hue (in OpenCV's half degrees), saturation and value, once the paper looks white.
# Skin of any tone lies between hues 0 and 25, and lips above 170.
_HSV = {Colour.GREEN: ((38, 70, 30), (88, 255, 255)), Colour.PINK: ((140, 80, 45), (168, 255, 255))}
_PAPER_LEVEL = 220.0
_PAPER_GRID_M = np.array(
    list(itertools.product(np.linspace(-0.45, 0.45, 16) * MAT_WIDTH_M, np.linspace(0.05, 0.95, 10), [0.0]))
) * (1, MAT_DEPTH_M, 1)
_GRAIN_STEP_PX = 8  # JPEG gives nearer pixels the same colour
_LEAST_VALUE_IN_GRAIN = 7.0  # in a dim room, grain gives black ink every colour


def paper_colour(samples: Floats, percentile: float = 85) -> Floats:
    """Return the paper's colour among samples (n, 3) of the mat, at least 1 in each channel.

    Print, skin and props are all darker than paper in their darkest channel.
    """
    darkest = samples.min(axis=1)
    paper: Floats = np.median(samples[darkest >= np.percentile(darkest, percentile)], axis=0)
    return np.maximum(paper, 1)


class Palette:
    """One picture's white balance, and the darkest colour that stands out from its grain."""

    def __init__(self, picture: Picture, mat: MatPose) -> None:
        height, width = picture.pixels.shape[:2]
        columns, rows = picture.pixels_of(mat.rays_to(_PAPER_GRID_M)).astype(int).T
        pairs = np.clip([columns, columns + _GRAIN_STEP_PX], 0, width - 1)
        samples, beside = picture.pixels[rows.clip(0, height - 1), pairs, :3].astype(np.float64)
        gains = _PAPER_LEVEL / paper_colour(samples)
        self._to_rgb = np.diag(gains) if picture.layout == "rgba" else np.diag(gains)[::-1].copy()
        grain = np.median(np.ptp((samples - beside) * gains, axis=1))
        self._least_value = _LEAST_VALUE_IN_GRAIN * float(grain)

    def hsv(self, pixels: cv2.typing.MatLike) -> cv2.typing.MatLike:
        """Return the hue, saturation and value of some of the picture's pixels, in white light."""
        three_channels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)  # OpenCV transforms these many times faster
        return cv2.cvtColor(cv2.transform(three_channels, self._to_rgb), cv2.COLOR_RGB2HSV)

    def mask(self, hsv: cv2.typing.MatLike, colour: Colour) -> cv2.typing.MatLike:
        """Return where pixels have this colour."""
        low, high = _HSV[colour]
        return cv2.inRange(hsv, np.maximum(low, (0, 0, self._least_value)), np.array(high, float))
