"""Keeps hold of the mat through a sequence of pictures. The rules are the project's own.

A search of the whole picture is slow, so it is made only now and then, or as soon as the markers no longer
look as they did. One marker in its old place is enough to keep the pose.
"""

import math
from dataclasses import replace

import numpy as np

from appliance.motion.skeleton import Floats
from appliance.motion.table import MatTrouble
from appliance.sensors.pictures import Lens, Picture
from appliance.sensors.table import markers
from appliance.sensors.table.detection import MARKERS_FOR_LENS, Corners, Detection, detect_markers
from appliance.sensors.table.fitting import KNOWN_LENS
from appliance.sensors.table.locating import (
    FEWEST_MARKERS,
    Light,
    Location,
    locate_mat,
    locate_with_lens,
    measure_light,
    why_not_found,
)
from appliance.sensors.table.stillness import MarkerMemory

_ROUTINE_SEARCH_S = 1.0
_URGENT_SEARCH_S = 0.2
_URGENT_FOR_S = 3.0  # after the mat was last seen; a kiosk with no mat searches only by routine
# A marker's likeness falls below the first when it shifts by about 2 mm, and below the second at about 7 mm.
_SAME_LIKENESS = 0.88
_NEAR_LIKENESS = 0.5
# Shifts in the picture, in focal lengths. A light table sways when it is leant on, and that is just followed.
_STILL_SHIFT = 0.002
_SWAY_SHIFT = 0.008


class MatTracker:
    """Finds the mat, remembers it while it is partly hidden, and lets go of it when it moves."""

    def __init__(self) -> None:
        self.location: Location | None = None
        self.light: Light | None = None  # at the last search that found the mat
        self.lens: Lens | None = None  # as the mat has measured it
        self.keeps_lens = False  # set during a trial, when a new lens would look like a movement
        self._shape: tuple[int, ...] = ()
        self._lens_markers = 0
        self._memory: MarkerMemory | None = None
        self._trouble: MatTrouble | None = MatTrouble.NOT_FOUND
        self._moving: Corners = {}
        self._searched_s = self._seen_s = -math.inf

    def needs(self, time_s: float) -> bool:
        """False if a picture of this time would not be looked at, as most are not where there is no mat."""
        return self.location is not None or self._is_due(time_s, has_changed=True)

    def track(self, picture: Picture) -> MatTrouble | None:
        """Take the next picture. Return None if `location` holds for it, or else why it does not."""
        if picture.pixels.shape != self._shape:  # a video may change its size, and a webcam its mode
            self._shape = picture.pixels.shape
            self._let_go({})
            self.lens = None
            self._searched_s = -math.inf
        likeness = self._likeness(picture)
        has_changed = np.count_nonzero(likeness >= _SAME_LIKENESS) <= len(likeness) // 3
        if self._is_due(picture.time_s, bool(has_changed)):
            self._searched_s = picture.time_s
            self._trouble = self._search(picture)
            likeness = self._likeness(picture)
        if self.location and not (likeness >= _NEAR_LIKENESS).any():
            return why_not_found(picture)
        return self._trouble

    def _is_due(self, time_s: float, has_changed: bool) -> bool:
        is_urgent = has_changed and time_s - self._seen_s < _URGENT_FOR_S
        # A clock that goes back is that of a source that was opened again.
        return not 0 <= time_s - self._searched_s < (_URGENT_SEARCH_S if is_urgent else _ROUTINE_SEARCH_S)

    def _likeness(self, picture: Picture) -> Floats:
        return self._memory.likeness(picture) if self._memory else np.empty(0)

    def _search(self, picture: Picture) -> MatTrouble | None:
        detection = detect_markers(picture)
        corners = detection.corners
        if corners:
            self._seen_s = picture.time_s
        if detection.second_mat:
            self._let_go({})
            return MatTrouble.TWO_MATS
        if self.location and not corners:
            return self._trouble
        if self.location:
            self._follow(picture, detection, self.location)
        elif len(corners) < FEWEST_MARKERS:
            return why_not_found(picture)
        elif self._moving and _shift(picture, self._moving, corners) > _STILL_SHIFT:
            self._moving = corners
        else:
            self.location = self._locate(picture, detection)
        if self.location is None:
            return MatTrouble.KNOCKED
        self._memory = MarkerMemory(picture, self.location)
        self.light = measure_light(picture, self.location, corners)
        return MatTrouble.POOR_LIGHT if self.light.poor else self.location.trouble

    def _follow(self, picture: Picture, detection: Detection, held: Location) -> None:
        """Keep, improve or drop the location, by where the markers are now."""
        corners = detection.corners
        expected = {marker: held.pixels_of(picture, markers.corners_m(marker)) for marker in corners}
        shift = _shift(picture, held.corners if held.corners.keys() & corners else expected, corners)
        can_locate = len(corners) >= FEWEST_MARKERS
        if shift > _SWAY_SHIFT:
            self._let_go(corners)
        elif can_locate and (shift > _STILL_SHIFT or len(corners) > len(held.corners)):
            located = self._locate(picture, detection)
            # Fewer markers are no reason to think differently of the print.
            fewer = len(corners) < len(held.corners)
            self.location = replace(located, scale=held.scale, askew=held.askew) if fewer else located
        elif held.trouble and len(corners) == len(held.corners):
            self.location = self._locate(picture, detection)  # it may have been mended

    def _locate(self, picture: Picture, detection: Detection) -> Location:
        count = len(detection.corners)
        if self.lens and (self.keeps_lens or count < min(self._lens_markers, MARKERS_FOR_LENS)):
            return locate_mat(replace(picture, lens=self.lens), detection, KNOWN_LENS)
        location = locate_with_lens(picture, detection)
        if not location.askew:
            self.lens = location.lens
            self._lens_markers = count
        return location

    def _let_go(self, corners: Corners) -> None:
        self.location = self._memory = None
        self._moving = corners


def _shift(picture: Picture, before: Corners, after: Corners) -> float:
    """Return how far the markers that are in both have moved, in focal lengths; infinite if there are none.

    It leaves out the marker that has moved most, whose outline a sleeve may have spoilt.
    """
    shifts_px = sorted(math.hypot(*(after[m] - before[m]).mean(axis=0)) for m in before.keys() & after)
    return max(shifts_px[:-1] or shifts_px, default=math.inf) / picture.lens.focal_px
