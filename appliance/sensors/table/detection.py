"""Finds the mat's markers in a picture, and sorts out those that belong to one mat."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.motion.skeleton import Floats
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M
from appliance.sensors.pictures import Picture
from appliance.sensors.table import markers

Corners = dict[int, Floats]  # the pixels (4, 2) of each marker's corners, by its id

MARKERS_FOR_LENS = 6  # fewer measure it only roughly
_SAME_MAT_M = 0.04  # a marker further than this from its place is not part of the same sheet
_SMALLEST_PERIMETER_PX = 50
_SUNLIT = 235  # of 255
_SUNLIT_SHARE = 0.01
_SHADED = 145


@dataclass(frozen=True)
class Detection:
    """The markers in one picture."""

    corners: Corners  # of the mat that shows the most markers
    second_mat: bool = False
    misplaced: bool = False  # a marker lies on the mat, far from its own place


def detect_markers(picture: Picture) -> Detection:
    """Search a whole picture for the mat's markers."""
    found = _read_markers(picture)
    if len(found) < 2:
        return Detection(dict(found))
    ids = np.array([marker for marker, _ in found])
    rays = picture.rays(np.array([corners for _, corners in found]))[..., :2].reshape(-1, 2)
    places_m = np.array([markers.corners_m(marker)[:, :2] for marker in ids])
    to_mat, _ = cv2.findHomography(rays, places_m.reshape(-1, 2), cv2.RANSAC, _SAME_MAT_M)
    if to_mat is None:
        return Detection({})
    seen_m = cv2.perspectiveTransform(rays[None], to_mat).reshape(-1, 4, 2)
    belongs = np.linalg.norm(seen_m - places_m, axis=-1).max(axis=1) < _SAME_MAT_M
    strays_m = seen_m[~belongs].mean(axis=1)
    on_mat = (np.abs(strays_m - (0, MAT_DEPTH_M / 2)) < (MAT_WIDTH_M / 2, MAT_DEPTH_M / 2)).all(axis=1)
    repeats = len(ids) - len(set(ids))
    # One stray marker off the mat may be a chance pattern in the room.
    second_mat = bool(repeats >= 2 or (~on_mat).sum() >= 2)
    corners = dict(marker for marker, kept in zip(found, belongs, strict=True) if kept)
    return Detection(corners, second_mat, bool(on_mat.any()))


def _read_markers(picture: Picture) -> list[tuple[int, Floats]]:
    """Return the id and corners of everything that reads as one of the mat's markers."""
    grey = cv2.extractChannel(picture.pixels, 1)
    found = _read_grey(grey, mirrored=picture.mirrored)
    if len(found) < MARKERS_FOR_LENS and (grey[::8, ::8] > _SUNLIT).mean() > _SUNLIT_SHARE:
        # Beside sunlit paper, a shadow is as dark as ink and spoils a marker's outline.
        return max(found, _read_grey(np.minimum(grey, _SHADED), mirrored=picture.mirrored), key=len)
    return found


def _read_grey(grey: cv2.typing.MatLike, *, mirrored: bool) -> list[tuple[int, Floats]]:
    width = grey.shape[1]
    quads, ids, _ = _detector(max(grey.shape)).detectMarkers(cv2.flip(grey, 1) if mirrored else grey)
    found = []
    for quad, marker in zip(quads, () if ids is None else np.ravel(ids).tolist(), strict=True):
        corners = np.array(quad, np.float64).reshape(4, 2) + 0.5  # OpenCV counts from a pixel's middle
        if mirrored:
            corners[:, 0] = width - corners[:, 0]
        if marker in markers.CENTRES_M:
            found.append((int(marker), corners))
    return found


def _detector(longer_side_px: int) -> cv2.aruco.ArucoDetector:
    """Return a detector for markers that are seen at a slant, as low and wide as 12 by 40 pixels."""
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = max(longer_side_px // 100 | 1, 7)
    settings.minMarkerPerimeterRate = _SMALLEST_PERIMETER_PX / longer_side_px
    settings.minMarkerDistanceRate = 0.05
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_CONTOUR  # the steadiest on small markers
    settings.perspectiveRemovePixelPerCell = 8
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    return cv2.aruco.ArucoDetector(markers.DICTIONARY, settings)
