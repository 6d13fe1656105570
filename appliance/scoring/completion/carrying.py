"""Follows a task's only prop, and has the end rule of the basket."""

import math
from abc import abstractmethod

from appliance.motion.skeleton import Floats
from appliance.motion.table import Patch, rays_of
from appliance.protocol.mat import Colour, outward_sign
from appliance.scoring.completion.moment import Moment, gap, joined, overhang, shift
from appliance.scoring.completion.rule import AT_REST_M, SPECK_SHARE, Hold, RestTimer, Rule, Setting
from appliance.scoring.completion.verdict import TableVerdict, done, not_done, unseen, unsure

IN_HAND_M = 0.13  # from the skeleton's hand, across the picture
_LARGEST_SHARE = 4.0  # of its area at the start; a prop grows as it turns and comes nearer
_PIECE_AREA = 1e-4  # what shows of a can between two fingers
_SOLID_M = 0.03  # a thinner prop takes on the depth of whatever is behind it
_DEPTH_ERROR_M = 0.06
_FASTEST_M_S = 2.5
HIDDEN_S = 0.5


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
            self._lost_sight |= moved and moment.time_s - self._seen_s > HIDDEN_S
            self._left_home |= overhang(patch, [self._home]) * self.range_m > 3 * AT_REST_M
            self._last = patch
            self._seen_s = moment.time_s
        verdict = self._judge(moment, patch)
        if verdict:
            return verdict
        name = self.setting.name
        if self._lost_sight or moment.time_s - self._seen_s > HIDDEN_S:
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
        needed_s = self._STANDS_S if let_go else max(self._STANDS_S, held_s)
        return done(since_s) if moment.time_s - since_s >= needed_s else None

    def _short(self) -> TableVerdict:
        if self._furthest_m < self._NOT_OUT_M:
            return not_done("the basket did not reach the side table")
        return unsure(None, "the basket was not seen to stand on the side table")
