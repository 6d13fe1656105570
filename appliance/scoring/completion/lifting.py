"""The end rules of the tasks in which a prop is picked up: the can, the pencil and the clip."""

import math
from dataclasses import replace

import numpy as np

from appliance.motion.skeleton import Joint
from appliance.motion.table import Landmark, Patch, rays_of
from appliance.scoring.completion.carrying import IN_HAND_M, OneProp
from appliance.scoring.completion.moment import Moment, gap, overhang
from appliance.scoring.completion.rule import AT_REST_M, Hold, RestTimer, Setting
from appliance.scoring.completion.verdict import TableVerdict, done, not_done, unsure

_LEFT_LYING_S = 0.4
_CLOTHED = [Joint.SpineBase, Joint.SpineMid, Joint.SpineShoulder, Joint.ShoulderLeft, Joint.ShoulderRight]


class Lifted(OneProp):
    """A prop that must be picked up where it lies. Dropping it, or sliding it to the edge, is not that."""

    _LOW_M = 0.05  # lower than this, a prop may be on the table
    _SKELETON_LOW_M = 0.08  # the same, where only a skeleton gives its depth
    _AT_EDGE_M = 0.025
    _FINGERS_AHEAD_M = 0.04  # of the skeleton's hand, towards the camera
    _PINCHED_M = 0.04
    _FLESH_M = 0.15  # around the trunk's joints
    _CHEST_M = 0.12  # in front of the spine

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._lying = self._home
        self._lying_s = setting.start.time_s  # when it was last seen lying on the table
        self._rest = RestTimer(self.range_m)
        self._free = Hold(_LEFT_LYING_S)
        self._at_edge = Hold(0.06)
        self._airborne = Hold(0.06)
        self._was_airborne = self._surely_rose = False
        self._slid = False
        self._dropped = False
        trunk = rays_of(setting.start.joints_m[_CLOTHED])
        clothes = [
            p for p in self._scenery if any(gap(ray, p) * self.range_m < self._FLESH_M for ray in trunk)
        ]
        self._green_clothes = sum(patch.area for patch in clothes) > self._home.area / 2

    def _may_be_prop(self, moment: Moment, patch: Patch) -> bool:
        """A lifted prop is seen against the person. Only depth can tell it from green clothes."""
        if not super()._may_be_prop(moment, patch) or (self._green_clothes and moment.is_sleeve(patch)):
            return False
        if moment.mat.at_height(patch.centre)[1] > 0:
            return True
        if self._green_clothes:
            return self._solid and self._is_held(moment, patch)
        return self._holder_m(moment, patch) is not None

    def _is_held(self, moment: Moment, patch: Patch) -> bool:
        """True if depth puts a patch at the tested hand, and well in front of the chest."""
        fingers_m = moment.fingers_m
        hand_m = moment.grip_m(self.setting.arm) if fingers_m is None else fingers_m[Landmark.MIDDLE_KNUCKLE]
        place_m = patch.place_m
        ahead_m = (moment.mat.to_mat(place_m) - moment.mat.to_mat(moment.joints_m[Joint.SpineShoulder]))[1]
        return math.dist(place_m, hand_m) < IN_HAND_M and bool(ahead_m > self._CHEST_M)

    @property
    def _mishap(self) -> TableVerdict | None:
        if self._slid:
            return not_done(f"the {self.setting.name} was slid to the table's edge")
        lying = self._dropped and self._lying_s == self._seen_s
        return not_done(f"the {self.setting.name} was dropped") if lying else None

    def _follow(self, moment: Moment, patch: Patch) -> float:
        """Note where the prop lies and any mishap, and return its height; NaN if that is not known."""
        time_s = moment.time_s
        self._rest.add(time_s, [patch])
        y_m = moment.mat.at_height(patch.centre, self.setting.props[0].size_m[2] / 2)[1]
        height_m = self._height_m(moment, patch)
        free = self._free.update(time_s, y_m > 0 and math.isnan(height_m) and self._is_let_go(moment, patch))
        if overhang(patch, [self._lying]) * self.range_m > AT_REST_M:
            if not (free and time_s - self._rest.since_s() >= _LEFT_LYING_S):
                self._note_height(
                    moment, y_m, height_m if moment.pinch_m is None else np.nan_to_num(height_m)
                )
                return height_m
            self._lying = patch
            self._dropped = self._was_airborne
            self._slid = self._slid and y_m < self._AT_EDGE_M
        self._lying_s = time_s
        self._was_airborne = self._surely_rose = False
        return 0.0

    def _is_let_go(self, moment: Moment, patch: Patch) -> bool:
        return moment.pinch_m is not None or self._holder_m(moment, patch) is None

    def _note_height(self, moment: Moment, y_m: float, height_m: float) -> None:
        if self._airborne.update(moment.time_s, height_m > self._LOW_M):
            self._was_airborne = True
            self._surely_rose |= moment.pinch_m is not None or height_m > self._SKELETON_LOW_M
        low_at_edge = y_m < self._AT_EDGE_M and height_m < self._LOW_M
        rose = self._was_airborne if moment.pinch_m is None else self._surely_rose
        self._slid |= self._at_edge.update(moment.time_s, low_at_edge) and not rose

    def _height_m(self, moment: Moment, patch: Patch) -> float:
        """Return how far the prop has risen, if it is at the depth of the hand that holds it; else NaN."""
        holder_m = self._holder_m(moment, patch)
        pinch_m = moment.pinch_m
        if pinch_m is not None and gap(rays_of(pinch_m), patch) * self.range_m < self._PINCHED_M:
            depth_m = pinch_m[2]
        elif pinch_m is None and holder_m is not None and self.setting.has_depth:
            depth_m = holder_m[2] - self._FINGERS_AHEAD_M
        else:
            return math.nan
        return float(moment.mat.at_depth(patch.centre, depth_m)[2] - self.setting.props[0].size_m[2] / 2)


class OffTheTable(Lifted):
    """The pencil or the clip leaves the table, and is then held up.

    Fingers or green clothes often hide it once it is up. It is taken to be still in the fingers if it was
    seen to rise in them, they stay high, and it is not back on the table.
    """

    times_hidden_props = True
    _HIGH_M = 0.09
    _HELD_S = 0.5
    _HELD_LOW_M = 0.035
    _FIRST_RISE_SHARE = 1.5  # the start of a lift takes at most this share of the time that the rest takes

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._held = Hold(self._HELD_S)
        self._lifted_s: float | None = None
        self._held_low = Hold(2 * self._HELD_S)
        self._was_held_low = False
        self._seen_away = False  # from where it lay, when last in view
        self._carried_off = False  # the hand has been high since then
        self._last_height_m = 0.0
        self._low_s = setting.start.time_s  # when it was last at about the table's level

    def _judge(self, moment: Moment, patch: Patch | None) -> TableVerdict | None:
        if self._lifted_s is None and self._held.update(moment.time_s, self._is_up(moment, patch)):
            self._lifted_s = None if self._slid else self._lift_off_s(self._held.since_s)
        if self._lifted_s is None:
            if self._was_held_low and not self._slid:
                return unsure(None, f"the {self.setting.name} was held, but too low to tell")
            return self._mishap
        if self.setting.has_depth:
            return done(self._lifted_s)
        return unsure(self._lifted_s, "without depth, a lift looks like a slide to the edge")

    def _lift_off_s(self, up_s: float) -> float:
        """Return when a lift that was seen at `up_s` began. Fingers nudge or hide a prop long before that."""
        rise_s = max(up_s - self._low_s, 0)  # it may have been hidden while still low
        return max(self._lying_s, self._low_s - self._FIRST_RISE_SHARE * rise_s)

    def _note_low(self, time_s: float, low: bool) -> None:
        if low and math.isinf(self._held.since_s):
            self._low_s = time_s

    def _is_up(self, moment: Moment, patch: Patch | None) -> bool:
        if patch:
            self._carried_off = False
            self._last_height_m = self._follow(moment, patch)
            away_m = overhang(patch, [self._lying]) * self.range_m
            away = away_m > self._HIGH_M / 2
            self._seen_away = away_m > self._LOW_M / 2
            if self.setting.has_depth:
                in_fingers = moment.pinch_m is not None and self._last_height_m > self._HELD_LOW_M
                self._was_held_low |= self._held_low.update(moment.time_s, self._seen_away and in_fingers)
                self._note_low(moment.time_s, self._last_height_m < self._LOW_M / 2)
                return away and self._last_height_m > self._HIGH_M
            self._note_low(moment.time_s, not self._seen_away)
            return away and self._holder_m(moment, patch) is not None
        if not self.setting.has_depth:
            self._note_low(moment.time_s, not self._seen_away)
            return False
        pinch_m = moment.pinch_m
        _, y_m, z_m = moment.mat.to_mat(moment.grip_m(self.setting.arm) if pinch_m is None else pinch_m)
        rose = self._was_airborne and self._last_height_m > self._LOW_M
        self._carried_off |= self._seen_away and z_m > self._HIGH_M
        self._note_low(moment.time_s, not (rose or self._carried_off) and z_m < self._LOW_M)
        if pinch_m is not None and not rose:
            self._note_height(moment, y_m, z_m)
        return rose and z_m > self._HIGH_M

    def _hidden(self) -> TableVerdict:
        """If the prop was seen to leave its place, that times a lift that the person confirms."""
        return replace(super()._hidden(), end_s=self._lift_off_s(self._seen_s) if self._seen_away else None)

    def _short(self) -> TableVerdict:
        if self._was_airborne or not self.setting.has_depth:
            return unsure(None, f"the {self.setting.name} moved too little to tell whether it left the table")
        return not_done(f"the {self.setting.name} was moved, but not lifted")


class CanAtLips(Lifted):
    """The can comes to the lips."""

    _MOUTH_FROM_HEAD_M = np.array([0.0, 0.09, -0.08])  # in the mat's frame
    _AT_LIPS_M = 0.08  # across the picture, allowing for where a skeleton puts the head
    _SHORT_M = 0.15
    _IN_FRONT_M = 0.2
    _STEP_M = 0.008
    _PAUSE_SHARE = 0.4  # the can has arrived once it has come no nearer for this share of its journey's time
    _PAUSE_S = (0.5, 4.0)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._near = Hold(0.1)
        self._was_near = False
        self._least_gap_m = math.inf
        self._furthest_m = 0.0
        self._arrived_s = setting.start.time_s

    def _judge(self, moment: Moment, patch: Patch | None) -> TableVerdict | None:
        if patch:
            self._follow(moment, patch)
            self._approach(moment, patch)
        if self._slid or not self._was_near:
            return self._mishap
        pause_s = np.clip(self._PAUSE_SHARE * (self._arrived_s - self._lying_s), *self._PAUSE_S)
        if moment.time_s - self._arrived_s < pause_s:
            return unsure(self._arrived_s, "the can was still moving")
        if not self.setting.has_depth:
            return unsure(self._arrived_s, "without depth, a can that is held out looks to be at the lips")
        return done(self._arrived_s)

    def _approach(self, moment: Moment, patch: Patch) -> None:
        mouth_m = moment.joints_m[Joint.Head] + moment.mat.axes @ self._MOUTH_FROM_HEAD_M
        gap_m = gap(rays_of(mouth_m), patch) * mouth_m[2]
        as_deep = mouth_m[2] - patch.depth_m < self._IN_FRONT_M or not self.setting.has_depth
        self._least_gap_m = min(self._least_gap_m, gap_m)
        near = self._near.update(moment.time_s, gap_m < self._AT_LIPS_M and as_deep)
        if near and not self._was_near:  # the head may have come to the can, long after the can last rose
            self._was_near = True
            self._arrived_s = max(self._arrived_s, self._near.since_s)
        risen_m = (patch.extents[2] - self._home.extents[2]) * self.range_m
        if risen_m > self._furthest_m + self._STEP_M:
            self._furthest_m = risen_m
            self._arrived_s = moment.time_s

    def _short(self) -> TableVerdict:
        if self._SHORT_M < self._least_gap_m < math.inf:
            return not_done(f"the can stopped about {100 * self._least_gap_m:.0f} cm from the lips")
        return unsure(None, "the can came too near the lips to tell")
