"""Derives the joints that scoring needs and a file lacks, from those that it has. Not from the papers.

A derived joint keeps a fixed offset from a measured one where it can, so that it adds no movement of its own.
"""

import numpy as np
from numpy.typing import NDArray

from appliance.errors import UserError
from appliance.motion.cleaning import fill_gaps
from appliance.motion.formats.body import HIPS, SHOULDERS, first_seen, usual
from appliance.motion.series import length, unit
from appliance.motion.skeleton import ARMS, ArmJoints, Floats, Joint, Tracking

# About where a Kinect v2 puts each.
_CHEST_ABOVE_SHOULDERS_M = 0.04
_HEAD_ABOVE_CHEST_M = 0.2
_HAND_BEYOND_WRIST_M = 0.08
_HAND_SHARE_OF_TIP = 0.55  # of the way from the wrist; the thumb is as far out as the hand
_SPINE_MID_SHARE = 0.57  # of the way from the pelvis to the chest
_SPINE_MID_BELOW_CHEST_M = 0.2
_ON_SPINE_M = 0.05
_START_FRAMES = 30
_NEARLY_ALL = 0.95
_UP = np.array([0.0, 1.0, 0.0])


def derive_missing(times_s: Floats, positions_m: Floats, states: NDArray[np.uint8]) -> list[str]:
    """Fill in one body's missing joints in place, and return words for each. Y must be up."""
    return _Body(times_s, positions_m, states).derive()


def _at_start(path_m: Floats) -> Floats:
    return usual(path_m[np.isfinite(path_m).all(axis=1)][:_START_FRAMES])


class _Body:
    def __init__(self, times_s: Floats, positions_m: Floats, states: NDArray[np.uint8]) -> None:
        self._times_s = times_s
        self._positions_m = positions_m
        self._states = states
        self._derived: list[str] = []

    def derive(self) -> list[str]:
        if not any(self._has(arm.shoulder, arm.elbow, arm.wrist) for arm in ARMS.values()):
            return []
        if not self._has(Joint.SpineShoulder):
            self._derive_chest()
        if not self._has(Joint.SpineMid):
            self._derive_spine()
        if not self._has(*SHOULDERS):
            self._derive_other_shoulder()
        if not self._has(Joint.Head):
            chest_m = self._path(Joint.SpineShoulder)
            along = unit(chest_m - self._path(Joint.SpineMid))
            self._set(Joint.Head, chest_m + _HEAD_ABOVE_CHEST_M * along, "the spine")
        for arm in ARMS.values():
            if not self._has(arm.hand) and self._has(arm.elbow, arm.wrist):
                self._derive_hand(arm)
        return self._derived

    def _path(self, joint: Joint) -> Floats:
        return self._positions_m[:, joint]

    def _has(self, *joints: Joint) -> bool:
        return all(np.isfinite(self._positions_m[:, joint, 0]).any() for joint in joints)

    def _set(self, joint: Joint, path_m: Floats, origin: str) -> None:
        self._positions_m[:, joint] = path_m
        self._states[:, joint] = Tracking.TRACKED
        self._derived.append(f"{joint.name} from {origin}")

    def _pelvis_m(self) -> Floats:
        """Return the pelvis's path with its gaps bridged: it stays put, and a table often hides it."""
        path_m = first_seen(self._positions_m, [Joint.SpineBase], HIPS)
        return fill_gaps(self._times_s, path_m[:, None])[:, 0]

    def _derive_chest(self) -> None:
        has_neck = self._has(Joint.Neck)
        if not self._has(*SHOULDERS):
            if not has_neck:
                raise UserError(
                    "has one shoulder and no chest; name SpineShoulder's markers with --markers FILE"
                )
            self._set(Joint.SpineShoulder, self._path(Joint.Neck), "the neck")
            return
        middle_m = self._positions_m[:, SHOULDERS].mean(axis=1)
        top_m = self._path(Joint.Neck) if has_neck else middle_m
        base_m = self._path(Joint.SpineMid) if self._has(Joint.SpineMid) else self._pelvis_m()
        spine_m = _at_start(top_m - base_m)
        up = unit(spine_m) if np.isfinite(spine_m).all() else _UP
        offset_m = _at_start(middle_m - top_m) + _CHEST_ABOVE_SHOULDERS_M * up
        rise_m = float(offset_m @ up)
        is_on_spine = length(offset_m - rise_m * up) < _ON_SPINE_M  # as a marker on the skin is not
        if has_neck and is_on_spine and np.isfinite(spine_m).all():
            place_m = top_m + rise_m / max(float(length(spine_m)), 0.1) * (top_m - base_m)
        else:
            place_m = top_m + offset_m
        # The neck is the better guide, since a raised arm carries its shoulder along.
        self._set(Joint.SpineShoulder, place_m, "the neck" if has_neck else "the shoulders")

    def _derive_spine(self) -> None:
        chest_m = self._path(Joint.SpineShoulder)
        pelvis_m = self._pelvis_m()
        if np.isfinite(pelvis_m).any():
            self._set(Joint.SpineMid, pelvis_m + _SPINE_MID_SHARE * (chest_m - pelvis_m), "the hips")
            return
        # A seated trunk turns about the hips, so its middle moves by a share of what the chest does.
        start_m = _at_start(chest_m)
        path_m = start_m - _SPINE_MID_BELOW_CHEST_M * _UP + _SPINE_MID_SHARE * (chest_m - start_m)
        self._set(Joint.SpineMid, path_m, "an upright trunk")

    def _derive_hand(self, arm: ArmJoints) -> None:
        """Place the hand by its fingers if they were seen throughout: it often sets off before the wrist."""
        wrist_m = self._path(arm.wrist)
        fingers = [each for each in (arm.tip, arm.thumb) if self._is_seen_with(each, arm.wrist)]
        if fingers:
            fingers_m = self._positions_m[:, fingers].mean(axis=1)
            share = np.mean([_HAND_SHARE_OF_TIP if each is arm.tip else 1 for each in fingers])
            self._set(arm.hand, wrist_m + share * (fingers_m - wrist_m), "the fingers")
        else:
            along = unit(wrist_m - self._path(arm.elbow))
            self._set(arm.hand, wrist_m + _HAND_BEYOND_WRIST_M * along, "the forearm")
        self._states[:, arm.hand] = self._states[:, arm.wrist]

    def _is_seen_with(self, joint: Joint, other: Joint) -> bool:
        frames, others = np.isfinite(self._positions_m[:, [joint, other], 0]).sum(axis=0)
        return bool(frames >= _NEARLY_ALL * others)

    def _derive_other_shoulder(self) -> None:
        seen, missing = SHOULDERS if self._has(SHOULDERS[0]) else SHOULDERS[::-1]
        chest_m = self._path(Joint.SpineShoulder)
        up = unit(_at_start(chest_m - self._path(Joint.SpineMid)))
        collar_m = _at_start(self._path(seen) - chest_m)
        self._set(missing, chest_m + 2 * (collar_m @ up) * up - collar_m, f"{seen.name} and the chest")
