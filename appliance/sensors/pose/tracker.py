"""Tracks one person through a sequence of pictures."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from appliance.motion.skeleton import Joint
from appliance.protocol.tasks import Furniture
from appliance.sensors.interface import Body, Frame
from appliance.sensors.pictures import Picture
from appliance.sensors.pose.files import DETECTOR, LANDMARKS, read_model
from appliance.sensors.pose.flat import FlatLifter
from appliance.sensors.pose.joints import joints_from_landmarks
from appliance.sensors.pose.lifting import DepthLifter
from appliance.sensors.pose.networks import Crop, Detector, Landmarker, Landmarks
from appliance.sensors.pose.planes import find_floor

_SAME_PERSON_S = 0.5  # found again within this time and in the same place, a body keeps its id
_FLOOR_EVERY_S = 0.5
_RECHECK_EVERY_S = 2.0
# The landmarks shake when their crop does, so it stays put until the body has moved by this share of it.
_CROP_SLACK = 0.03
_SAME_BODY_SHIFT = 0.25
_WIDE_CROP = 1.4


class PoseTracker:
    """Finds the person in front, then follows them from their own last landmarks."""

    def __init__(
        self,
        folder: Path,
        table_height_m: float = Furniture.table_height_m,
        *,
        detect: Callable[[Picture], Crop | None] | None = None,
    ) -> None:
        """`detect` says where to look for the person, in place of the detector."""
        self._detect = detect or Detector(read_model(DETECTOR, folder)).find
        self._landmarker = Landmarker(read_model(LANDMARKS, folder))
        self._table_height_m = table_height_m
        self._crop: Crop | None = None
        self._wide_crop: Crop | None = None  # the detector's, while only a wider one than that will do
        self._lifter: DepthLifter | FlatLifter | None = None
        self._body_count = 0
        self._floor: tuple[float, float, float, float] | None = None
        self._seen_s = self._detected_s = self._floor_s = -math.inf

    @property
    def crop(self) -> Crop | None:
        """Where the person was last seen, or None if they are lost."""
        return self._crop

    def forget(self) -> None:
        """Stop following the person. The next picture starts a new search."""
        self._crop = None

    def track(self, picture: Picture) -> Frame:
        """Return the frame for the next picture: the person's body, if found, and the floor."""
        body = self._find_body(picture)
        if picture.depth_mm is not None and picture.time_s - self._floor_s > _FLOOR_EVERY_S:
            self._floor = None
            if body is not None:
                self._floor_s = picture.time_s
                self._floor = find_floor(picture, body.positions_m[Joint.SpineShoulder], self._table_height_m)
        return Frame(picture.time_s, () if body is None else (body,), self._floor)

    def _find_body(self, picture: Picture) -> Body | None:
        if picture.time_s - self._seen_s > _SAME_PERSON_S:
            self._crop = None
        before = self._crop
        landmarks = self._find_landmarks(picture)
        if landmarks is None:
            return None
        if self._lifter is None or before is None or _shift(before, landmarks.next_crop) > _SAME_BODY_SHIFT:
            self._body_count += 1
            self._lifter = (FlatLifter if picture.depth_mm is None else DepthLifter)(self._body_count)
        self._seen_s = picture.time_s
        self._crop = _follow(before, landmarks.next_crop)
        return self._lifter.lift(joints_from_landmarks(landmarks, picture), picture)

    def _find_landmarks(self, picture: Picture) -> Landmarks | None:
        followed = self._follow_person(picture, self._crop) if self._crop else None
        if followed and picture.time_s - self._detected_s < _RECHECK_EVERY_S:
            return followed
        self._detected_s = picture.time_s
        crop = self._detect(picture)
        if crop is None:
            self._wide_crop = None
            return followed
        if followed and not _takes_over(crop, followed.next_crop, picture):
            return followed
        self._wide_crop = None
        # The detector's crop is rough, and a first frame that is out of place would look like a movement.
        rough = self._landmarker.find(picture, crop)
        found = self._landmarker.find(picture, rough.next_crop) if rough else None
        return found or followed or self._find_behind_table(picture, crop)

    def _follow_person(self, picture: Picture, crop: Crop) -> Landmarks | None:
        if self._wide_crop:
            return self._find_behind_table(picture, self._wide_crop)
        return self._landmarker.find(picture, crop)

    def _find_behind_table(self, picture: Picture, detected: Crop) -> Landmarks | None:
        """Look again, with more of the room in view, for a person whose face the detector has found.

        The network often doubts someone whose legs a table hides. With a wider crop it may take the table for
        their chest, so that crop stays where the face put it, and a body of another size is refused.
        """
        found = self._landmarker.find(picture, Crop(detected.centre_px, _WIDE_CROP * detected.axes_px))
        self._wide_crop = detected if found and _shift(detected, found.next_crop) < _SAME_BODY_SHIFT else None
        return found if self._wide_crop else None


def _shift(before: Crop, after: Crop) -> float:
    """How far a crop's middle or edge has moved, as a share of its side."""
    moves_px = [after.centre_px - before.centre_px, (after.axes_px[1] - before.axes_px[1]) / 2]
    return float(np.linalg.norm(moves_px, axis=1).max()) / before.side_px


def _follow(before: Crop | None, wanted: Crop) -> Crop:
    """Drag the crop along by as much as the body has moved beyond the slack."""
    if before is None:
        return wanted
    share = 1 - _CROP_SLACK / max(_shift(before, wanted), _CROP_SLACK)
    return Crop(
        before.centre_px + share * (wanted.centre_px - before.centre_px),
        before.axes_px + share * (wanted.axes_px - before.axes_px),
    )


def _takes_over(found: Crop, followed: Crop, picture: Picture) -> bool:
    """Whether someone else is nearer to the middle, as when a helper was seen before the patient sat down."""
    found_px, followed_px = (abs(crop.centre_px[0] - picture.lens.centre_px[0]) for crop in (found, followed))
    return bool(followed_px - found_px > 0.2 * followed.side_px and found.side_px > 0.6 * followed.side_px)
