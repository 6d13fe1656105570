"""Tells which hand did the work at the props, and when a prop first moved."""

import math
from bisect import bisect_left

from appliance.motion.table import Patch, rays_of
from appliance.protocol.tasks import Arm
from appliance.scoring.completion.moment import Moment, gap, overhang
from appliance.scoring.completion.rule import Setting
from appliance.scoring.completion.verdict import Hands

_PROP_MOVED_M = 0.012
_HAND_OUT_M = 0.1
_AT_PROP_M = 0.1
_HAND_ERROR_M = 0.03
_RAISED_M = 0.2
# The other hand's time at the props, as a share of the tested one's.
_BOTH_HANDS_SHARE = 0.3
_OTHER_HAND_SHARE = 3.0
_LEAST_HANDLING_S = 0.3
_FINISH_S = 3.0  # weighed apart, since the other hand may finish quickly what the tested one long tried


class HandsAtProps:
    """Adds up the time that each hand spends out at the props."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._range_m = setting.range_m
        self._starts_m = {arm: setting.start.grip_m(arm) for arm in Arm}  # or where it is first tracked
        # At each moment, the time so far of the tested hand and of the other.
        self._totals_s = [(setting.start.time_s, 0.0, 0.0)]
        self.moved_s: float | None = None  # when a prop first left its place

    def read(self, moment: Moment) -> None:
        """Take in the next moment."""
        arm = self._setting.arm
        largest = 4 * max(place.area for place in self._setting.places)
        patches = [p for p in moment.patches if p.area < largest and not moment.is_sleeve(p)]
        last_s, own_s, other_s = self._totals_s[-1]
        step_s = moment.time_s - last_s
        own_s += step_s * self._is_at(patches, moment, arm)
        other_s += step_s * self._is_at(patches, moment, arm.other)
        self._totals_s.append((moment.time_s, own_s, other_s))
        if self.moved_s is None and self._any_has_moved(patches):
            self.moved_s = moment.time_s

    def who(self, end_s: float | None) -> Hands:
        """Return which hand has done the work so far, in an attempt that may have ended at `end_s`."""
        if self._setting.task.two_handed:
            return Hands.TESTED
        own_s, other_s = self._spent_since(-math.inf)
        if other_s > max(_LEAST_HANDLING_S, _OTHER_HAND_SHARE * own_s) and self.moved_s is not None:
            return Hands.OTHER
        own_late_s, other_late_s = self._spent_since((end_s or 0) - _FINISH_S)
        finished = other_late_s > max(_LEAST_HANDLING_S, _BOTH_HANDS_SHARE * own_late_s)
        return Hands.BOTH if finished or other_s > _BOTH_HANDS_SHARE * own_s else Hands.TESTED

    def _spent_since(self, time_s: float) -> tuple[float, float]:
        _, own_before_s, other_before_s = self._totals_s[bisect_left(self._totals_s, (time_s,))]
        _, own_s, other_s = self._totals_s[-1]
        return own_s - own_before_s, other_s - other_before_s

    def _is_at(self, patches: list[Patch], moment: Moment, arm: Arm) -> bool:
        """True if this hand has left its rest, and is at one of the patches."""
        grip_m = moment.grip_m(arm)
        if math.isnan(self._starts_m[arm][0]):
            self._starts_m[arm] = grip_m
        start_m = self._starts_m[arm]
        if self._setting.has_depth:  # a hand behind the table is only in line with the props
            _, y_m, z_m = moment.mat.to_mat(grip_m)
            over_table = min(y_m, z_m) > -_HAND_ERROR_M or z_m > _RAISED_M
            out = over_table and math.dist(grip_m, start_m) > _HAND_OUT_M
        else:
            out = math.dist(rays_of(grip_m), rays_of(start_m)) * self._range_m > _HAND_OUT_M
        return bool(out) and any(gap(rays_of(grip_m), p) * self._range_m < _AT_PROP_M for p in patches)

    def _any_has_moved(self, patches: list[Patch]) -> bool:
        places = self._setting.places
        known = [*places, *self._setting.start.patches]
        nearby = _AT_PROP_M / self._range_m
        near = (patch for patch in patches if any(gap(patch.centre, place) < nearby for place in places))
        return any(overhang(patch, known) * self._range_m > _PROP_MOVED_M for patch in near)
