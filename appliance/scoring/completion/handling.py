"""The end rules of the tasks for the fingers: the checkers, the cards, the key and the towel."""

import math
from dataclasses import replace

import numpy as np

from appliance.motion.prop_shapes import bead_from_key_m, green_points_m
from appliance.motion.series import length
from appliance.motion.table import MatPose, Patch, polygon_area, rays_of
from appliance.protocol.mat import Colour
from appliance.protocol.tasks import Arm
from appliance.scoring.completion.moment import Moment, joined
from appliance.scoring.completion.rule import SPECK_SHARE, Crossing, Hold, RestTimer, Rule, Setting
from appliance.scoring.completion.setup import expected_patch
from appliance.scoring.completion.verdict import (
    TableVerdict,
    by_both_hands,
    by_other_hand,
    done,
    not_done,
    unseen,
)

LIES_STILL_S = 0.6
# Fingers hide a prop that they have just put down. One that is hidden for longer may still be in them.
_LETTING_GO_S = 0.4


class EndState(Rule):
    """A task that ends as the props come to rest in a new arrangement."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._rest = RestTimer(self.range_m)
        self._arranged = Hold(LIES_STILL_S)
        self._speck = SPECK_SHARE * setting.places[0].area

    def _settled_s(self, moment: Moment, patches: list[Patch], *, arranged: bool) -> float | None:
        """Return when the props came to rest, once they have lain rightly arranged for long enough."""
        self._rest.add(moment.time_s, patches)
        if not self._arranged.update(moment.time_s, arranged):
            return None
        since_s = max(self._rest.since_s(), self._arranged.since_s - _LETTING_GO_S)
        return since_s if moment.time_s - since_s >= LIES_STILL_S else None


def _spans(patch: Patch) -> tuple[float, float]:
    """Return a patch's width and height in the picture."""
    right, _, up, _, left, _, down, _ = patch.extents.tolist()
    return right + left, up + down


def _area_on_table_m2(patch: Patch, mat: MatPose) -> float:
    """Return a patch's area if it lies flat on the table: the further and more slanted, the larger."""
    up = mat.axes[:, 2]
    descent = abs(up[0] * patch.centre[0] + up[1] * patch.centre[1] + up[2])
    return float(patch.area * (up @ mat.origin_m) ** 2 / descent**3)


class Stacked(EndState):
    """The checkers make one pile, three high, where the middle one lay."""

    _NEAR_MIDDLE_M = 0.03
    _AT_EDGE_M = 0.04
    _WIDEST_SHARE = 1.45  # of one checker's width

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        middle = setting.props[1]
        self._middle = setting.places[1]
        self._width, single = _spans(self._middle)
        double = replace(middle, size_m=(*middle.size_m[:2], 2 * middle.size_m[2]))
        heights = [_spans(expected_patch(pile, setting.start.mat))[1] for pile in (middle, double)]
        self._layer = heights[1] - heights[0]
        self._single = single
        self._at_edge = False

    def read(self, moment: Moment) -> TableVerdict:
        patches = [p for p in moment.over_mat(Colour.GREEN, self._speck) if p.area < 5 * self._middle.area]
        near = self._NEAR_MIDDLE_M / self.range_m
        pile = joined([patch for patch in patches if math.dist(patch.centre, self._middle.centre) < near])
        apart = [p for p in patches if math.dist(p.centre, self._middle.centre) >= near]
        loose = sum(patch.area > 0.5 * self._middle.area for patch in apart)
        self._at_edge |= any(
            moment.mat.at_height(patch.centre)[1] < self._AT_EDGE_M and patch.area > 0.3 * self._middle.area
            for patch in apart
        )
        width, height = _spans(pile) if pile else (0.0, 0.0)
        layers = 1 + (height - self._single) / self._layer
        arranged = not loose and 2.5 < layers < 3.8 and width < self._WIDEST_SHARE * self._width
        end_s = self._settled_s(moment, patches, arranged=arranged)
        if end_s is not None:
            return done(end_s)
        if loose or width > 1.7 * self._width:
            return not_done("a checker was left off the stack")
        if self._at_edge and not arranged:
            return not_done("a checker was slid to the table's edge")
        return unseen("the checkers were hidden")


class CardsTurned(EndState):
    """All three cards lie on the table with their pink sides up."""

    # In cards' areas. A hand may hide part of a card, and turned cards may overlap.
    _TURNED = 2.55
    _UNTURNED = 0.15
    _ONE_MISSING = 2.2
    _CLEAR_M = 0.04  # a hand that is seen nearer the edge than this hides no card

    def read(self, moment: Moment) -> TableVerdict:
        width_m, depth_m, _ = self.setting.props[0].size_m
        patches = {colour: moment.over_mat(colour, self._speck / 4) for colour in Colour}
        cards = {
            colour: [_area_on_table_m2(patch, moment.mat) / (width_m * depth_m) for patch in patches[colour]]
            for colour in Colour
        }
        pink, green = (sum(cards[colour]) for colour in (Colour.PINK, Colour.GREEN))
        arranged = self._TURNED < pink < 3.6 and green < self._UNTURNED
        end_s = self._settled_s(moment, patches[Colour.PINK] + patches[Colour.GREEN], arranged=arranged)
        if end_s is not None:
            return done(end_s)
        if green > 0.5 or (pink < self._ONE_MISSING and not self._hand_over_mat(moment)):
            return not_done(f"{min(round(pink), 2)} of the 3 cards were turned")
        return unseen("a card was hidden, or off the mat")

    def _hand_over_mat(self, moment: Moment) -> bool:
        """True if either hand may be hiding a card; so too if one is not tracked."""
        hands_m = np.array([moment.grip_m(arm) for arm in Arm])
        behind = moment.mat.at_height(rays_of(hands_m))[:, 1] < self._CLEAR_M
        below = moment.mat.to_mat(hands_m)[:, 2] < -self._CLEAR_M
        return not (behind | (below & self.setting.has_depth)).all()


class KeyTurned(Rule):
    """The key is turned well to each side, and then upright again."""

    # How far the bead is to the side, as a share of the pointer: the sine of the turn.
    _TURNED = math.sin(math.radians(55))
    _NOT_TURNED = math.sin(math.radians(40))
    _UPRIGHT = math.sin(math.radians(20))
    _STEP = 0.06
    _STAYS_S = 0.5
    _HIDDEN_S = 0.6
    _TURNS = np.arange(-120.0, 121.0)  # degrees
    _OFF_ARC_M = 0.025
    _BEHIND_M = 0.15  # further from the camera than the upright bead
    _AREA_COST_M = 0.02

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._bead = setting.places[0]
        mat = setting.start.mat
        upright_m = green_points_m(setting.props[0]).mean(axis=0)
        arc_m = upright_m - bead_from_key_m() + [bead_from_key_m(turn_deg) for turn_deg in self._TURNS]
        self._arc = self._bead.centre + mat.rays_to(arc_m) - mat.rays_to(upright_m)
        self._sides = (Crossing(), Crossing())
        self._upright = Hold(self._STAYS_S)
        self._turn = 0.0
        self._moved_s = self._seen_s = setting.start.time_s
        self._lost_sight = False

    def read(self, moment: Moment) -> TableVerdict:
        turn = self._find_turn(moment)
        if turn is None:
            self._lost_sight |= moment.time_s - self._seen_s > self._HIDDEN_S
        else:
            self._seen_s = moment.time_s
            for side, sign in zip(self._sides, (1, -1), strict=True):
                side.update(moment.time_s, sign * turn - self._TURNED)
            if abs(turn - self._turn) > self._STEP:
                self._turn = turn
                self._moved_s = moment.time_s
            turned = all(side.time_s is not None for side in self._sides)
            if self._upright.update(moment.time_s, turned and abs(turn) < self._UPRIGHT):
                return done(self._moved_s)
        if self._lost_sight:
            return unseen("the key's pointer was hidden")
        unturned = sum(side.best + self._TURNED < self._NOT_TURNED for side in self._sides)
        if unturned:
            return not_done("the key was turned one way only" if unturned == 1 else "the key was not turned")
        return unseen("the key was not seen to turn fully and come upright")

    def _find_turn(self, moment: Moment) -> float | None:
        """Return the sine of the key's turn, or None if the bead is hidden.

        Green clothes may lie behind the bead's whole arc, so it is told from them by its size and depth too.
        """
        misfits = [
            (
                float(off_m.min()) + self._AREA_COST_M * abs(math.log(share)),
                float(self._TURNS[off_m.argmin()]),
            )
            for patch in moment.of_colour(Colour.GREEN)
            if 0.2 < (share := patch.area / self._bead.area) < 3
            and not patch.depth_m - self._bead.depth_m > self._BEHIND_M
            and (off_m := length(self._arc - patch.centre) * self.range_m).min() < self._OFF_ARC_M
        ]
        return math.sin(math.radians(min(misfits)[1])) if misfits else None


class FoldedTwice(EndState):
    """The towel is folded to half its depth, and then, by the tested hand, to half its width."""

    _HALF = (0.35, 0.68)  # of a side's length, when folded
    _WHOLE = 0.8
    _CLEARLY_FURTHER = 1.5
    _SQUARENESS = 0.8  # the least share of its bounding rectangle that a folded towel covers

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._size_m = np.ptp(setting.start.mat.at_height(setting.places[0].outline)[:, :2], axis=0)
        self._once = Hold(0.1)
        self._folded_once = False
        # The least and the most X on the mat since the first fold, of the tested hand and of the other.
        self._least_m = self._most_m = np.full(2, np.nan)
        self._folded: TableVerdict | None = None

    def read(self, moment: Moment) -> TableVerdict:
        if self._folded:
            return self._folded
        patches = moment.over_mat(Colour.GREEN, self._speck / 8)
        towel = joined(patches)
        if not towel:
            return unseen("the towel was hidden")
        corners_m = moment.mat.at_height(towel.outline)[:, :2]
        size_m = np.ptp(corners_m, axis=0)
        width, depth = (size_m / self._size_m).tolist()
        low, high = self._HALF
        self._folded_once |= self._once.update(moment.time_s, width > self._WHOLE and low < depth < high)
        if self._folded_once:
            hands_m = np.array([moment.grip_m(arm) for arm in (self.setting.arm, self.setting.arm.other)])
            across_m = moment.mat.to_mat(hands_m)[:, 0]
            self._least_m, self._most_m = np.fmin(self._least_m, across_m), np.fmax(self._most_m, across_m)
        square = polygon_area(corners_m) > self._SQUARENESS * size_m.prod()
        # The second fold stands proud, and so seems deeper than it is.
        quartered = low < width < high and low < depth < self._WHOLE and square
        end_s = self._settled_s(moment, patches, arranged=quartered and self._folded_once)
        if end_s is not None:
            self._folded = self._by_which_hand(end_s)
            return self._folded
        if width > self._WHOLE:
            return not_done("the towel was folded once only" if depth < high else "the towel was not folded")
        if depth > self._WHOLE or not (square or self._folded_once):
            return not_done("the towel was not folded twice")
        return unseen("the towel's folds could not be made out")

    def _by_which_hand(self, end_s: float) -> TableVerdict:
        """Return the verdict on a folded towel. The hand that made the second fold went furthest across."""
        own_m, other_m = (self._most_m - self._least_m).tolist()
        if other_m > self._CLEARLY_FURTHER * own_m:
            return by_other_hand()
        return done(end_s) if own_m > other_m else by_both_hands(end_s)
