"""The end rules of the tasks with nothing to hold: the hand lands on a surface, or passes a line."""

import math
import statistics

import numpy as np

from appliance.motion.skeleton import ARMS, Floats
from appliance.motion.table import Landmark, rays_of
from appliance.protocol.mat import FAR_LINE_M, MAT_WIDTH_M
from appliance.protocol.tasks import Arm, Seat
from appliance.scoring.completion.moment import Moment
from appliance.scoring.completion.rule import Crossing, Hold, Rule, Setting
from appliance.scoring.completion.setup import ON_OUTLINE_M
from appliance.scoring.completion.verdict import Seen, TableVerdict, done, not_done, unseen, unsure

KNUCKLE_HEIGHT_M = 0.04  # of a hand that lies on a surface
THUMB_HEIGHT_M = 0.03
# A thumb that is seen this far short of the line may yet have passed it.
LINE_DOUBT_M = 0.03
# A hand is taken to be on a surface within these bounds, which allow for a skeleton's errors.
# Half as much is allowed where the fingers' depth is measured.
_BELOW_M = 0.06
_ABOVE_M = 0.09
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
        self._palms: list[tuple[float, Floats]] = []
        self._landed_s: float | None = None
        self._landed_at = self._grip_at = np.full(2, np.nan)
        self._gone_on = Hold(_ON_SURFACE_S)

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
        if moment.hand:
            self._time_landing(moment, moment.hand.rays[_PALM].mean(axis=0), on_surface)
        self._forget_a_pause(moment)
        if not self._arrived:
            return not_done(f"the hand did not reach the {self._surface}")
        if self._forearm_s == math.inf:
            return unsure(None, f"the hand reached the {self._surface}, but the forearm was not seen to")
        landed_s = None if self._landed_s is None else max(self._landed_s, self._forearm_s)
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
        on_surface = y_m > self._edge_m and -slack * _BELOW_M < above_m < slack * _ABOVE_M
        well_on = y_m > self._edge_m + _WELL_ON_M[self.setting.task.seat]
        return bool(on_surface), bool(
            on_surface and well_on and self._ends_m[0] < x_m < self._ends_m[1] and above_m < _RESTING_M
        )

    def _forget_a_pause(self, moment: Moment) -> None:
        """Drop the landing's time if the fingers are lost, and the skeleton's hand has gone on from there."""
        grip = rays_of(moment.grip_m(self.setting.arm))
        if moment.hand:
            self._grip_at = grip
        gone_on = not self._rested and math.dist(grip, self._grip_at) * self.range_m > _GONE_ON_M
        if self._gone_on.update(
            moment.time_s, gone_on and not self._is_way_back(moment, self._grip_at, grip)
        ):
            self._landed_s, self._landed_at = None, np.full(2, np.nan)

    def _is_way_back(self, moment: Moment, before: Floats, now: Floats) -> bool:
        """True if the second ray meets the surface nearer to the person than the first."""
        before_m, now_m = moment.mat.at_height(np.array([before, now]), self._height_m)[:, 1]
        return bool(now_m < before_m)

    def _time_landing(self, moment: Moment, palm: Floats, on_surface: bool) -> None:
        """Keep the time at which the palm reached the last place where it lay still, on its way out."""
        time_s = moment.time_s
        self._palms.append((time_s, palm))
        slack = _LANDED_WITHIN_M / self.range_m
        if not on_surface or math.dist(palm, self._landed_at) < 3 * slack:
            return
        if (self._rested or not self.setting.has_depth) and self._is_way_back(moment, self._landed_at, palm):
            return
        since_s = time_s
        for earlier_s, earlier in reversed(self._palms):
            if math.dist(earlier, palm) > slack or since_s - earlier_s > _STILL_S:
                break
            since_s = earlier_s
        self._landed_s = since_s if time_s - since_s >= _STILL_S else None
        self._landed_at = palm if self._landed_s else np.full(2, np.nan)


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


class ThumbPastLine(Rule):
    """The thumb passes the far line.

    While the hand model loses the fingers, the thumb is placed behind their tips, as the paper shows them.
    Failing that, the skeleton's hand stands in. That can time the crossing or show a clear shortfall, but is
    too rough to prove that the line was passed.
    """

    moves_props = False
    _THUMB_BEHIND_TIPS_M = 0.08  # of an open hand
    _THUMB_BEHIND_HAND_M = 0.025
    _SKELETON_DOUBT_M = 0.07
    _UNSEEN_S = 0.4

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._thumb = Crossing()
        self._either = Crossing()
        self._thumb_s = setting.start.time_s
        self._lost_sight = False
        self._behind_tips_m: list[float] = []  # this hand's own, which may be closed

    def read(self, moment: Moment) -> TableVerdict:
        time_s = moment.time_s
        grip_m = moment.grip_m(self.setting.arm)
        # A hand that is well above the table only looks to be past the line.
        raised = self.setting.has_depth and moment.mat.to_mat(grip_m)[2] > KNUCKLE_HEIGHT_M + _ABOVE_M
        least_m, likely_m = (math.nan, math.nan) if raised else self._find_thumb_m(moment)
        if math.isfinite(likely_m):
            self._thumb.update(time_s, least_m - FAR_LINE_M)
            if moment.hand or self._behind_tips_m or moment.fingertips_m < FAR_LINE_M:
                self._thumb_s = time_s
        elif not raised:
            likely_m = moment.mat.at_height(rays_of(grip_m), KNUCKLE_HEIGHT_M)[1] - self._THUMB_BEHIND_HAND_M
        if math.isfinite(likely_m):
            self._either.update(time_s, likely_m - FAR_LINE_M)
        self._lost_sight |= time_s - self._thumb_s > self._UNSEEN_S
        if self._thumb.time_s is not None:
            passed_s = (self._either.time_s if self._lost_sight else None) or self._thumb.time_s
            if self.setting.has_depth:
                return done(passed_s)
            return unsure(passed_s, "without depth, a raised hand looks to be past the line")
        short_m = -self._either.best
        if (self._SKELETON_DOUBT_M if self._lost_sight else LINE_DOUBT_M) < short_m < math.inf:
            return not_done(f"the thumb stopped about {100 * short_m:.0f} cm short of the line")
        if self._lost_sight or math.isinf(short_m):
            return unseen("the fingers could not be seen", self._either.time_s)
        return unsure(self._either.time_s, "the thumb came too near the line to tell")

    def _find_thumb_m(self, moment: Moment) -> tuple[float, float]:
        """Return the least and the likeliest Y of the thumb on the mat; NaN if the picture does not show it.

        A hand that was closed when the model last saw it may have opened since.
        """
        if moment.hand is None:
            own_m = min(statistics.median(self._behind_tips_m or [math.inf]), self._THUMB_BEHIND_TIPS_M)
            return moment.fingertips_m - self._THUMB_BEHIND_TIPS_M, moment.fingertips_m - own_m
        if moment.fingers_m is None:
            y_m = float(moment.mat.at_height(moment.hand.rays[Landmark.THUMB_TIP], THUMB_HEIGHT_M)[1])
        else:
            y_m = float(moment.mat.to_mat(moment.fingers_m[Landmark.THUMB_TIP])[1])
        if moment.fingertips_m >= y_m:
            self._behind_tips_m = [*self._behind_tips_m[-4:], moment.fingertips_m - y_m]
        return y_m, y_m
