"""The end rules of the tasks with one prop: the weight, the can, the pencil, the clip and the basket."""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np

from appliance.motion.skeleton import Floats, Joint
from appliance.motion.table import Landmark, Patch, rays_of
from appliance.protocol.mat import FAR_LINE_M, NEAR_LINE_M, Colour, outward_sign
from appliance.protocol.tasks import Direction
from appliance.scoring.completion.moment import Moment, gap, joined, overhang, shift
from appliance.scoring.completion.reaching import LINE_DOUBT_M
from appliance.scoring.completion.rule import AT_REST_M, SPECK_SHARE, Crossing, Hold, RestTimer, Rule, Setting
from appliance.scoring.completion.verdict import TableVerdict, done, not_done, unseen, unsure, untimed

IN_HAND_M = 0.13  # from the skeleton's hand, across the picture
_LARGEST_SHARE = 4.0  # of its area at the start; a prop grows as it turns and comes nearer
_PIECE_AREA = 1e-4  # what shows of a can between two fingers
_SOLID_M = 0.03  # a thinner prop takes on the depth of whatever is behind it
_DEPTH_ERROR_M = 0.06
_FASTEST_M_S = 2.5
_HIDDEN_S = 0.5
_LEFT_LYING_S = 0.4
_CLOTHED = [Joint.SpineBase, Joint.SpineMid, Joint.SpineShoulder, Joint.ShoulderLeft, Joint.ShoulderRight]


class OneProp(Rule):
    """Follows the task's only prop, and knows the ways in which moving any prop can fail."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._home = setting.places[0]
        self._last = self._home
        self._seen_s = setting.start.time_s
        self._left_home = False
        self._lost_sight = False  # it was hidden for long enough to have been anywhere
        self._solid = setting.has_depth and min(setting.props[0].size_m) > _SOLID_M
        self._scenery = [
            patch for patch in setting.start.of_colour(Colour.GREEN) if overhang(patch, [self._home]) > 1e-3
        ]

    def read(self, moment: Moment) -> TableVerdict:
        patch = self._find(moment)
        if patch:
            moved = overhang(patch, [self._last]) * self.range_m > 3 * AT_REST_M
            self._lost_sight |= moved and moment.time_s - self._seen_s > _HIDDEN_S
            self._left_home |= overhang(patch, [self._home]) * self.range_m > 3 * AT_REST_M
            self._last = patch
            self._seen_s = moment.time_s
        verdict = self._judge(moment, patch)
        if verdict:
            return verdict
        name = self.setting.name
        if self._lost_sight or moment.time_s - self._seen_s > _HIDDEN_S:
            return self._hidden()
        return self._short() if self._left_home else not_done(f"the {name} stayed on its outline")

    @abstractmethod
    def _judge(self, moment: Moment, patch: Patch | None) -> TableVerdict | None:
        """Return the verdict if the end, or a way of failing, has been seen."""

    @abstractmethod
    def _short(self) -> TableVerdict:
        """Return the verdict on a prop that moved, and was in view throughout, but met no end."""

    def _hidden(self) -> TableVerdict:
        return unseen(f"the {self.setting.name} was hidden")

    def _find(self, moment: Moment) -> Patch | None:
        """Return the prop's patch: the green nearest to where it last was, with any other part of it."""
        length_m = max(self.setting.props[0].size_m)
        reach_m = length_m + _FASTEST_M_S * (moment.time_s - self._seen_s)
        least = min(SPECK_SHARE / 2 * self._home.area, _PIECE_AREA)
        green = [
            patch
            for patch in moment.of_colour(Colour.GREEN)
            if least < patch.area < _LARGEST_SHARE * self._home.area
            and self._apart_m(patch, self._last) < reach_m
            and self._may_be_prop(moment, patch)
        ]
        if not green:
            return None
        nearest = min(green, key=lambda patch: self._apart_m(patch, self._last))
        return joined([patch for patch in green if self._apart_m(patch, nearest) < length_m])

    def _apart_m(self, one: Patch, other: Patch) -> float:
        deeper_m = abs(one.depth_m - other.depth_m) - _DEPTH_ERROR_M
        across_m = math.dist(one.centre, other.centre) * self.range_m
        return math.hypot(across_m, deeper_m if self._solid and deeper_m > 0 else 0)

    def _may_be_prop(self, moment: Moment, patch: Patch) -> bool:
        """False for green that was already there at the start, such as a plant's."""
        return not any(
            math.dist(patch.centre, old.centre) * self.range_m < AT_REST_M
            and 0.7 < patch.area / old.area < 1.4
            for old in self._scenery
        )

    def _holder_m(self, moment: Moment, patch: Patch) -> Floats | None:
        """Return the place of the hand that is at the prop, in camera space; the tested one if both are."""
        arm = self.setting.arm
        for grip_m in (moment.grip_m(arm), moment.grip_m(arm.other)):
            if gap(rays_of(grip_m), patch) * self.range_m < IN_HAND_M:
                return grip_m
        return None


class WeightPastLine(OneProp):
    """The weight's leading edge passes the far line when pushed, or the near line when pulled."""

    _RAISED_M = 0.11  # well above its own top, and the fingers on it

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._raised = Hold(0.1)
        self._was_raised = False
        self._crossing = Crossing()

    def _judge(self, moment: Moment, patch: Patch | None) -> TableVerdict | None:
        if patch and not self._is_raised(moment, patch):
            # The leading edge is the one furthest from the camera, so the outline shows its top.
            ys_m = moment.mat.at_height(patch.outline, self.setting.props[0].size_m[2])[:, 1]
            pulled = self.setting.task.end.direction is Direction.BACK
            past_m = NEAR_LINE_M - ys_m.min() if pulled else ys_m.max() - FAR_LINE_M
            if math.isfinite(past_m):
                self._crossing.update(moment.time_s, past_m)
        crossed_s = self._crossing.time_s
        if crossed_s is None:
            return None
        verdict = unsure(crossed_s, "the weight left the table") if self._was_raised else done(crossed_s)
        if not self.setting.has_depth:
            verdict = unsure(crossed_s, "without depth, a raised weight looks to be past the line")
        return untimed(verdict) if self._crossing.unread_s > _HIDDEN_S else verdict

    def _is_raised(self, moment: Moment, patch: Patch) -> bool:
        """True if depth shows the weight in the air, where it looks further on than it is."""
        raised = bool(moment.mat.at_depth(patch.centre, patch.depth_m)[2] > self._RAISED_M)
        self._was_raised |= self._raised.update(moment.time_s, raised)
        return raised

    def _short(self) -> TableVerdict:
        if self._was_raised:
            return unsure(None, "the weight left the table")
        if self._crossing.best > -LINE_DOUBT_M:
            return unsure(None, "the weight came too near the line to tell")
        return not_done(f"the weight stopped {-100 * self._crossing.best:.0f} cm short of the line")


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
        place_m = np.append(patch.centre, 1.0) * patch.depth_m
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
        self._note_low(moment.time_s, not rose and z_m < self._LOW_M)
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


class BasketSetDown(OneProp):
    """The basket is carried out to the side table, and stands there."""

    _OUT_M = 0.33  # nearer than this, it is not over the side table
    _NOT_OUT_M = 0.25
    _STANDS_S = 0.8
    # Slow people pause for longer: in the hand, it must be still for this share of the time so far.
    _HELD_SHARE = 0.6
    _LONGEST_HELD_S = 2.5
    _LET_GO_M = 0.22  # from the basket's wall, which is all that is green

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._rest = RestTimer(self.range_m, shift)
        self._out = Hold(self._STANDS_S)
        self._furthest_m = 0.0

    def _judge(self, moment: Moment, patch: Patch | None) -> TableVerdict | None:
        if not patch:
            return None
        prop = self.setting.props[0]
        self._rest.add(moment.time_s, [patch])
        x_m, _, z_m = moment.mat.on_plane(patch.centre, 1, prop.place_m[1])
        out_m = outward_sign(self.setting.arm) * x_m
        self._furthest_m = max(self._furthest_m, out_m)
        if not self._out.update(moment.time_s, out_m > self._OUT_M and z_m > 0):
            return None
        since_s = self._rest.since_s()
        held_s = min(self._HELD_SHARE * (since_s - self.setting.start.time_s), self._LONGEST_HELD_S)
        let_go = gap(rays_of(moment.grip_m(self.setting.arm)), patch) * self.range_m > self._LET_GO_M
        return (
            done(since_s) if moment.time_s - since_s >= max(self._STANDS_S, 0 if let_go else held_s) else None
        )

    def _short(self) -> TableVerdict:
        if self._furthest_m < self._NOT_OUT_M:
            return not_done("the basket did not reach the side table")
        return unsure(None, "the basket was not seen to stand on the side table")
