"""The end rules of the tasks in which the thumb or the weight passes a line."""

import math
import statistics

from appliance.motion.table import Landmark, Patch, rays_of
from appliance.protocol.mat import FAR_LINE_M, NEAR_LINE_M
from appliance.protocol.tasks import Direction
from appliance.scoring.completion.carrying import HIDDEN_S, OneProp
from appliance.scoring.completion.landing import ABOVE_M, KNUCKLE_HEIGHT_M
from appliance.scoring.completion.moment import Moment
from appliance.scoring.completion.rule import Crossing, Hold, Rule, Setting
from appliance.scoring.completion.verdict import TableVerdict, done, not_done, unseen, unsure, untimed

_THUMB_HEIGHT_M = 0.03
# A thumb or a weight that is seen this far short of the line may yet have passed it.
_LINE_DOUBT_M = 0.03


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
        raised = self.setting.has_depth and moment.mat.to_mat(grip_m)[2] > KNUCKLE_HEIGHT_M + ABOVE_M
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
        if (self._SKELETON_DOUBT_M if self._lost_sight else _LINE_DOUBT_M) < short_m < math.inf:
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
            y_m = float(moment.mat.at_height(moment.hand.rays[Landmark.THUMB_TIP], _THUMB_HEIGHT_M)[1])
        else:
            y_m = float(moment.mat.to_mat(moment.fingers_m[Landmark.THUMB_TIP])[1])
        if moment.fingertips_m >= y_m:
            self._behind_tips_m = [*self._behind_tips_m[-4:], moment.fingertips_m - y_m]
        return y_m, y_m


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
        return untimed(verdict) if self._crossing.unread_s > HIDDEN_S else verdict

    def _is_raised(self, moment: Moment, patch: Patch) -> bool:
        """True if depth shows the weight in the air, where it looks further on than it is."""
        raised = bool(moment.mat.at_depth(patch.centre, patch.depth_m)[2] > self._RAISED_M)
        self._was_raised |= self._raised.update(moment.time_s, raised)
        return raised

    def _short(self) -> TableVerdict:
        if self._was_raised:
            return unsure(None, "the weight left the table")
        if self._crossing.best > -_LINE_DOUBT_M:
            return unsure(None, "the weight came too near the line to tell")
        return not_done(f"the weight stopped {-100 * self._crossing.best:.0f} cm short of the line")
