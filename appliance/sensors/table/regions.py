"""The connected regions of a mask, and the parting of one that holds things at different depths."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.sensors.pictures import DEPTH_RANGE_MM

Contour = NDArray[np.int32]  # (points, 2)

_STEP_MM = 45.0  # between neighbouring pixels; even a table top, seen at a slant, falls away more gently
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LEAST_CORE_PX = 10


def contours_in(mask: cv2.typing.MatLike, origin_px: tuple[int, int] = (0, 0)) -> list[Contour]:
    """Return the outer contour of each region that is more than one pixel."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=origin_px)
    return [np.asarray(contour[:, 0], np.int32) for contour in contours if len(contour) > 1]


def area_px(contour: Contour) -> float:
    """Return the number of pixels in a contour, which runs through the middle of the outermost ones."""
    return cv2.contourArea(contour) + cv2.arcLength(contour, closed=True) / 2 + 1


def parted_by_depth(
    contour: Contour, mask: cv2.typing.MatLike, depth_mm: NDArray[np.float32], furthest_mm: float
) -> list[Contour] | None:
    """Return the parts of a region between which depth steps, such as a green prop and the shirt behind it.

    Parts beyond `furthest_mm` are left out, and a region with no step gives None. Depth has holes along its
    steps, so each pixel joins the nearest smooth surface.
    """
    left, top, width, height = cv2.boundingRect(contour)
    box = np.s_[top : top + height, left : left + width]
    region = np.zeros((height, width), np.uint8)
    cv2.drawContours(region, [contour], 0, (255,), cv2.FILLED, offset=(-left, -top))
    region &= np.asarray(mask[box], np.uint8)
    depth_mm = np.ascontiguousarray(depth_mm[box])
    _, surfaces, stats, _ = cv2.connectedComponentsWithStats(region & _smooth(depth_mm))
    is_core = stats[:, cv2.CC_STAT_AREA] >= _LEAST_CORE_PX
    is_core[0] = False
    if is_core.sum() < 2:
        return None
    cores = is_core.take(np.asarray(surfaces, np.int32))
    _, nearest = cv2.distanceTransformWithLabels((~cores).view(np.uint8), cv2.DIST_L2, 3)
    nearest[region == 0] = 0
    labels = np.flatnonzero(np.bincount(nearest[cores & (depth_mm < furthest_mm)]))
    return [part for label in labels for part in contours_in((nearest == label).view(np.uint8), (left, top))]


def _smooth(depth_mm: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Return a mask of the pixels that have a depth, and about the same one as their neighbours."""
    measured = cv2.inRange(depth_mm, *DEPTH_RANGE_MM)
    steps_mm = cv2.morphologyEx(cv2.copyTo(depth_mm, measured), cv2.MORPH_GRADIENT, _NEIGHBOURS)
    return np.asarray(cv2.bitwise_and(cv2.inRange(steps_mm, 0, _STEP_MM), measured), np.uint8)
