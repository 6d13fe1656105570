"""The end rule of the tasks in which the hand comes to rest on the table or on the box."""

import math

import numpy as np

from appliance.motion.skeleton import ARMS, Floats
from appliance.motion.table import Landmark, rays_of
from appliance.protocol.mat import MAT_WIDTH_M
from appliance.protocol.tasks import Arm, Seat
from appliance.scoring.completion.moment import Moment
from appliance.scoring.completion.rule import Hold, Rule, Setting
from appliance.scoring.completion.setup import ON_OUTLINE_M
from appliance.scoring.completion.verdict import Seen, TableVerdict, not_done, unsure

KNUCKLE_HEIGHT_M = 0.04  # of a hand that lies on a surface
# A hand is taken to be on a surface within these bounds, which allow for a skeleton's errors.
# Half as much is allowed where the fingers' depth is measured.
_BELOW_M = 0.06
ABOVE_M = 0.09
_ON_SURFACE_S = 0.2
_LANDED_WITHIN_M = 0.008
_GONE_ON_M = 0.04
_STILL_S = 0.5
# How far the knuckles are past the edge. From the side, the hand lies along it; from the front, across it.
_WELL_ON_M = {Seat.SIDE: 0.025, Seat.FRONT: 0.045}
_RESTING_M = 0.03  # above where the knuckles of a flat hand are
# Slow people pause for longer: a landing is final after this share of the time that it took.
_SETTLE_SHARE = 0.6
_SETTLE_S = (0.7, 2.5)
_PALM = [Landmark.WRIST, Landmark.INDEX_KNUCKLE, Landmark.MIDDLE_KNUCKLE, Landmark.LITTLE_KNUCKLE]


class _Forearm:
    """Tells whether the elbow is level with a surface, or hangs below a hand that lies on it."""

    _LEVEL_M = (-0.04, 0.16)  # above the surface; a resting elbow's joint is 4 cm up
    _STEADY_S = 0.4

    def __init__(self, arm: Arm) -> None:
        self._elbow = ARMS[arm].elbow
        self._recent: list[tuple[float, bool]] = []
        self._since_s = math.inf

    def level_since_s(self, moment: Moment, surface_m: float) -> float:
        """Take in the next moment, and return since when the elbow has mostly been level, or infinity."""
        height_m = moment.mat.to_mat(moment.joints_m[self._elbow])[2] - surface_m
        self._recent = [each for each in self._recent if moment.time_s - each[0] < self._STEADY_S]
        self._recent.append((moment.time_s, self._LEVEL_M[0] < height_m < self._LEVEL_M[1]))
        level_s = [time_s for time_s, level in self._recent if level]
        self._since_s = min(self._since_s, level_s[0]) if 2 * len(level_s) > len(self._recent) else math.inf
        return self._since_s


class _LandingTimer:
    """Keeps the time at which the palm reached the last place where it lay still, on its way out."""

    def __init__(self, setting: Setting, surface_m: float) -> None:
        self.landed_s: float | None = None
        self._setting = setting
        self._surface_m = surface_m
        self._range_m = setting.range_m
        self._palms: list[tuple[float, Floats]] = []
        self._landed_at = self._grip_at = np.full(2, np.nan)
        self._gone_on = Hold(_ON_SURFACE_S)

    def read(self, moment: Moment, *, on_surface: bool, rested: bool) -> None:
        """Take in the next moment. `rested` says that depth has shown the hand lying on the surface."""
        grip = rays_of(moment.grip_m(self._setting.arm))
        if moment.hand:
            self._grip_at = grip
            palm = moment.hand.rays[_PALM].mean(axis=0)
            self._palms.append((moment.time_s, palm))
            may_be_over = rested or not self._setting.has_depth
            if on_surface and not (may_be_over and self._is_way_back(moment, self._landed_at, palm)):
                self._follow(moment.time_s, palm)
        # With the fingers lost, only the skeleton shows that the last stop was a pause.
        gone_on = not rested and math.dist(grip, self._grip_at) * self._range_m > _GONE_ON_M
        gone_on = gone_on and not self._is_way_back(moment, self._grip_at, grip)
        if self._gone_on.update(moment.time_s, gone_on):
            self.landed_s, self._landed_at = None, np.full(2, np.nan)

    def _follow(self, time_s: float, palm: Floats) -> None:
        slack = _LANDED_WITHIN_M / self._range_m
        if math.dist(palm, self._landed_at) < 3 * slack:
            return
        since_s = time_s
        for earlier_s, earlier in reversed(self._palms):
            if math.dist(earlier, palm) > slack or since_s - earlier_s > _STILL_S:
                break
            since_s = earlier_s
        self.landed_s = since_s if time_s - since_s >= _STILL_S else None
        self._landed_at = palm if self.landed_s else np.full(2, np.nan)

    def _is_way_back(self, moment: Moment, before: Floats, now: Floats) -> bool:
        """True if the second ray meets the surface nearer to the person than the first."""
        before_m, now_m = moment.mat.at_height(np.array([before, now]), self._surface_m)[:, 1]
        return bool(now_m < before_m)


class Landing(Rule):
    """The hand comes to rest on the table or on the box; from the side, the forearm too.

    Only depth tells resting from hovering. Without it, this rule times the landing and refuses a hand that
    never got there, but leaves "done" to the person. Only the fingers are steady enough to time it.
    """

    moves_props = False

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._surface, self._height_m, self._edge_m, self._ends_m = _surface_of(setting)
        from_side = setting.task.seat is Seat.SIDE and setting.has_depth
        self._forearm = _Forearm(setting.arm) if from_side else None
        self._forearm_s = -math.inf  # since when it has been level with the surface
        self._on_surface = Hold(_ON_SURFACE_S)
        self._off_surface = Hold(_ON_SURFACE_S)
        self._resting = Hold(_STILL_S)
        self._arrived = self._rested = False
        self._timer = _LandingTimer(setting, self._height_m)

    def read(self, moment: Moment) -> TableVerdict:
        time_s = moment.time_s
        on_surface, rests = self._place_hand(moment)
        self._arrived = self._on_surface.update(time_s, on_surface) or self._arrived
        has_left = self._off_surface.update(time_s, not on_surface)
        forearm_s = self._forearm.level_since_s(moment, self._height_m) if self._forearm else -math.inf
        if on_surface and not self._rested:
            self._forearm_s = forearm_s
        rests = self._resting.update(time_s, rests and forearm_s < math.inf)
        self._rested |= rests
        self._timer.read(moment, on_surface=on_surface, rested=self._rested)
        if not self._arrived:
            return not_done(f"the hand did not reach the {self._surface}")
        if self._forearm_s == math.inf:
            return unsure(None, f"the hand reached the {self._surface}, but the forearm was not seen to")
        landed_s = self._timer.landed_s and max(self._timer.landed_s, self._forearm_s)
        if (rests and self._has_settled(time_s, landed_s)) or (self._rested and has_left):
            return TableVerdict(Seen.DONE, end_s=landed_s)
        why = "the hand was over the surface, but not seen to rest on it"
        return TableVerdict(Seen.UNSURE, why, landed_s, defers_to_skeleton=True)

    def _has_settled(self, time_s: float, landed_s: float | None) -> bool:
        """True if the hand has rested for too long for that to be a pause."""
        if landed_s is None:
            return time_s - self._resting.since_s >= _SETTLE_S[1]
        settle_s = np.clip(_SETTLE_SHARE * (landed_s - self.setting.start.time_s), *_SETTLE_S)
        return bool(time_s - landed_s >= settle_s)

    def _place_hand(self, moment: Moment) -> tuple[bool, bool]:
        """Return whether the hand may be on the surface, and whether depth shows it lying well on it."""
        grip_m = moment.grip_m(self.setting.arm)
        if not self.setting.has_depth:
            y_m = moment.mat.at_height(rays_of(grip_m), self._height_m + KNUCKLE_HEIGHT_M)[1]
            return bool(y_m > self._edge_m), False
        fingers_m = moment.fingers_m
        x_m, y_m, z_m = moment.mat.to_mat(grip_m if fingers_m is None else fingers_m[Landmark.MIDDLE_KNUCKLE])
        above_m = z_m - self._height_m - KNUCKLE_HEIGHT_M
        slack = 1.0 if fingers_m is None else 0.5
        on_surface = y_m > self._edge_m and -slack * _BELOW_M < above_m < slack * ABOVE_M
        well_on = y_m > self._edge_m + _WELL_ON_M[self.setting.task.seat]
        rests = well_on and self._ends_m[0] < x_m < self._ends_m[1] and above_m < _RESTING_M
        return bool(on_surface), bool(on_surface and rests)


def _surface_of(setting: Setting) -> tuple[str, float, float, tuple[float, float]]:
    """Return the surface's name and height, the Y of its near edge, and the X of its ends."""
    if not setting.props:
        return "table", 0.0, 0.0, (-MAT_WIDTH_M / 2, MAT_WIDTH_M / 2)
    box = setting.props[0]
    width_m, depth_m, height_m = box.size_m
    # It may stand off its outline. Its height is only what staff entered, so the outline bounds the shift.
    seen_m = setting.start.mat.at_height(setting.places[0].centre, height_m)[:2]
    x_m, y_m = box.place_m + np.clip(np.nan_to_num(seen_m - box.place_m), -ON_OUTLINE_M, ON_OUTLINE_M)
    return "box", height_m, y_m - depth_m / 2, (x_m - width_m / 2, x_m + width_m / 2)
