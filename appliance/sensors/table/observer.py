"""Turns each picture and its skeletons into a `TableSighting`, which is all that is kept of the table."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from appliance.motion.skeleton import ARMS, Joint
from appliance.motion.table import MatPose, MatTrouble, Patch, TableSighting
from appliance.protocol.mat import MAT_DEPTH_M, MAT_WIDTH_M, props_of
from appliance.protocol.room import FieldOfView
from appliance.protocol.tasks import Arm
from appliance.sensors.cues import Go, TakePlace
from appliance.sensors.interface import Body, SensorError
from appliance.sensors.pictures import Picture
from appliance.sensors.pose.hands import HandTracker
from appliance.sensors.table.clutter import find_clutter
from appliance.sensors.table.fingertips import find_fingertips_m
from appliance.sensors.table.locating import Location
from appliance.sensors.table.patches import find_patches
from appliance.sensors.table.tracker import MatTracker

_WRONG_SIDE_S = 0.5  # for this long, so that a helper who walks past the table does not turn it round
_FURTHER_THAN_GUESSED = 1.4  # a plain camera takes a tall person for a near one
_CLUTTER_EVERY_S = 0.5
_SAME_CLUTTER_M = 0.03

log = logging.getLogger(__name__)


class TableObserver:
    """Watches the mat, the props' colours and the tested hand through a sequence of pictures.

    `folder` is the data folder that holds the hand model. Without that model, no hand is reported.
    Without depth, a mat counts only if `ruler_checked` says that it was printed at its true size.
    """

    def __init__(self, folder: Path | None = None, *, ruler_checked: bool = True) -> None:
        cv2.setNumThreads(1)  # its pool would only spin, on a core that the screen needs
        self.mat = MatTracker()
        self._hands = _hand_tracker(folder) if folder else None
        self._ruler_checked = ruler_checked
        self.arm: Arm | None = None  # whose hand is tracked
        self._cue: TakePlace | Go | None = None
        self._right_side_s: float | None = None
        self._clutter_s = -math.inf
        self._last_things_m: tuple[tuple[float, float], ...] = ()
        self._clutter_m: tuple[tuple[float, float], ...] = ()

    def receive(self, message: object) -> None:
        """Learn the task and the arm from the kiosk's cues."""
        if isinstance(message, TakePlace | Go):
            self._cue = message
            self.arm = message.arm
            self.mat.keeps_lens = isinstance(message, Go)
            self._last_things_m = self._clutter_m = ()

    def with_measured_lens(self, picture: Picture) -> Picture:
        """Return a plain camera's picture with the lens that the mat has measured, if it has.

        Skeletons that are found in it then agree with the table's rays.
        """
        if self.mat.lens is None or picture.depth_mm is not None or not self._ruler_checked:
            return picture
        return replace(picture, lens=self.mat.lens)

    def observe(self, picture: Picture, bodies: Sequence[Body] = ()) -> TableSighting:
        """Return what the next picture shows of the table. Its lens must be the source's own."""
        return self.observe_meanwhile(picture, lambda: bodies)

    def observe_meanwhile(
        self, picture: Picture, await_bodies: Callable[[], Sequence[Body]]
    ) -> TableSighting:
        """As `observe`, while another thread finds the bodies. The mat and the props do not wait for them."""
        trouble = self.mat.track(picture)
        location = self.mat.location
        height, width = picture.pixels.shape[:2]
        view = FieldOfView.of(width, height, (self.mat.lens or picture.lens).focal_px)
        if not trouble and picture.depth_mm is None and not self._ruler_checked:
            trouble = MatTrouble.RULER_UNCHECKED
        if trouble or location is None:
            self._right_side_s = None
            return TableSighting(None, trouble, view=view)
        picture = replace(picture, lens=location.lens)
        patches = find_patches(picture, location.pose)
        bodies = await_bodies()
        patient = patient_of(bodies, location.pose)
        if self._is_upside_down(picture, patient, location.pose):
            return TableSighting(None, MatTrouble.UPSIDE_DOWN, view=view)
        return replace(self._look(picture, location, patches, patient, bodies), view=view)

    def _look(
        self,
        picture: Picture,
        location: Location,
        patches: Sequence[Patch],
        patient: Body | None,
        bodies: Sequence[Body],
    ) -> TableSighting:
        """Add the hand and the clutter to the patches, with all depths in the mat's own metres."""
        scale = location.scale if math.isfinite(location.scale) else 1.0
        patches = tuple(replace(p, depth_m=p.depth_m / scale) for p in patches)
        hand = None
        if self._hands and self.arm and patient:
            hand = self._hands.track(picture, patient, self.arm)
            hand = hand and replace(hand, depth_m=hand.depth_m / scale)
        fingertips_m = math.nan
        if self.arm and patient and not (self._cue and props_of(self._cue.task, self.arm)):
            fingertips_m = find_fingertips_m(picture, location.pose, patient.positions_m[ARMS[self.arm].hand])
        self._look_for_clutter(picture, location.pose, patches, bodies)
        return TableSighting(location.pose, None, patches, hand, self._clutter_m, fingertips_m=fingertips_m)

    def _is_upside_down(self, picture: Picture, patient: Body | None, mat: MatPose) -> bool:
        """True once the person has been nearer another edge of the mat than its front one for a while."""
        further = (1.0,) if picture.depth_mm is not None else (1.0, _FURTHER_THAN_GUESSED)
        if self._right_side_s is None or patient is None or _is_at_front(patient, mat, further):
            self._right_side_s = picture.time_s
        return picture.time_s - self._right_side_s >= _WRONG_SIDE_S

    def _look_for_clutter(
        self, picture: Picture, mat: MatPose, patches: Sequence[Patch], bodies: Sequence[Body]
    ) -> None:
        """While a task is being set up, note the things that lie in the same place at two looks running."""
        if not isinstance(self._cue, TakePlace) or abs(picture.time_s - self._clutter_s) < _CLUTTER_EVERY_S:
            return
        self._clutter_s = picture.time_s
        things_m = find_clutter(picture, mat, props_of(self._cue.task, self._cue.arm), patches, bodies)
        self._clutter_m = tuple(
            place_m
            for place_m in things_m
            if any(math.dist(place_m, before_m) < _SAME_CLUTTER_M for before_m in self._last_things_m)
        )
        self._last_things_m = things_m


def _hand_tracker(folder: Path) -> HandTracker | None:
    try:
        return HandTracker(folder)
    except SensorError as error:
        log.info("no hand will be tracked: %s", error)
        return None


def patient_of(bodies: Sequence[Body], mat: MatPose) -> Body | None:
    """Return the body that is nearest both the mat and the picture's middle, where the chair is."""

    def distance_m(body: Body) -> float:
        chest_m = body.positions_m[Joint.SpineShoulder]
        return 2 * abs(float(chest_m[0])) + math.hypot(*mat.to_mat(chest_m)[:2])

    return min((body for body in bodies if np.isfinite(distance_m(body))), key=distance_m, default=None)


def _is_at_front(body: Body, mat: MatPose, further: Sequence[float]) -> bool:
    """True if the front edge is the one nearest the trunk, at any of these multiples of its range."""
    seen_m = body.positions_m[[Joint.SpineBase, Joint.SpineShoulder]]
    trunk_m = mat.to_mat(np.vstack([times * seen_m for times in further]))
    before_front_m = -trunk_m[:, 1]
    beyond_others_m = np.maximum(trunk_m[:, 1] - MAT_DEPTH_M, np.abs(trunk_m[:, 0]) - MAT_WIDTH_M / 2)
    return bool((before_front_m > np.minimum(beyond_others_m, 0)).any())
