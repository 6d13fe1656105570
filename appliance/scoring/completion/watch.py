"""Follows one attempt on the table, by its task's end rule and by what every task has in common.

The kiosk feeds it live frames, and scoring feeds it the stored ones. The thresholds are the project's own,
and were set on rendered pictures.
"""

from collections.abc import Iterator

import numpy as np

from appliance.motion.recording import Recording
from appliance.motion.skeleton import Floats
from appliance.motion.table import MatTrouble, TableSighting, rays_of
from appliance.protocol.mat import props_of
from appliance.protocol.tasks import Arm, Task
from appliance.scoring.completion import carrying, handling, landing, lifting, sliding
from appliance.scoring.completion.hands import HandsAtProps
from appliance.scoring.completion.hiding import HiddenSpells
from appliance.scoring.completion.moment import Moment
from appliance.scoring.completion.rule import Rule, Setting
from appliance.scoring.completion.setup import Placing, find_props
from appliance.scoring.completion.verdict import (
    Hands,
    Seen,
    TableVerdict,
    by_both_hands,
    by_other_hand,
    unseen,
    untimed,
)
from appliance.scoring.score import Attempt

_RULES: dict[int, type[Rule]] = {
    **dict.fromkeys((1, 2, 5, 6), landing.Landing),
    3: sliding.ThumbPastLine,
    **dict.fromkeys((4, 7), sliding.WeightPastLine),
    8: lifting.CanAtLips,
    **dict.fromkeys((9, 10), lifting.OffTheTable),
    11: handling.Stacked,
    12: handling.CardsTurned,
    13: handling.KeyTurned,
    14: handling.FoldedTwice,
    15: carrying.BasketSetDown,
}
_TROUBLES = {
    MatTrouble.NOT_FOUND: "the mat was not seen",
    MatTrouble.POOR_LIGHT: "the light was too poor to see the table",
    MatTrouble.WRONG_SCALE: "the mat was not printed at its true size",
    MatTrouble.ASKEW: "the mat's tiles were askew",
    MatTrouble.UPSIDE_DOWN: "the mat was upside down",
    MatTrouble.TWO_MATS: "two mats were in view",
    MatTrouble.KNOCKED: "the camera or the mat was knocked",
    MatTrouble.RULER_UNCHECKED: "staff had not confirmed the mat's ruler",
}

START_OF_FILE_S = 0.3  # with no go cue, the props are looked for in this much of a recording
_START_SLACK_M = 0.03  # a prop that is a little off its outline can still be followed
_LONGEST_BLIND_S = 0.3


class TableWatch:
    """Keeps the table's verdict on one attempt, as its frames arrive."""

    def __init__(self, task: Task, arm: Arm, box_height_m: float, go_s: float, *, has_depth: bool) -> None:
        self._task = task
        self._arm = arm
        self._props = props_of(task, arm, box_height_m)
        self._go_s = go_s
        self._has_depth = has_depth
        self._setting: Setting | None = None  # from the last frame before "go" with every prop in place
        self._rule: Rule | None = None
        self._hands: HandsAtProps | None = None
        self._latest = unseen(_TROUBLES[MatTrouble.NOT_FOUND])
        self._blind = ""  # why the rest of the attempt cannot be judged
        self._seen_s = go_s
        self._hidden = HiddenSpells()

    @property
    def verdict(self) -> TableVerdict:
        """The verdict on the attempt so far. Once the end rule is met, later frames change nothing."""
        verdict = self._latest
        if self._blind:
            return unseen(self._blind)
        hands = self._hands.who(verdict.end_s) if self._hands else Hands.TESTED
        if hands is Hands.OTHER:
            return by_other_hand()
        return by_both_hands(verdict.end_s) if self.met and hands is Hands.BOTH else verdict

    @property
    def met(self) -> bool:
        """True once the end rule is met, whatever doubt there is about which hand met it."""
        return self._latest.seen is Seen.DONE

    @property
    def moved_s(self) -> float | None:
        """When a prop first left its place, if one has."""
        return self._hands.moved_s if self._hands else None

    def update(self, time_s: float, joints_m: Floats, sighting: TableSighting) -> None:
        """Take in the next frame. Those up to "go" show where the props began."""
        if self._blind or self.met:
            return
        if sighting.mat is None:
            why = _TROUBLES[sighting.trouble or MatTrouble.NOT_FOUND]
            if time_s <= self._go_s:
                self._setting, self._latest = None, unseen(why)
            elif sighting.trouble is MatTrouble.KNOCKED or time_s - self._seen_s > _LONGEST_BLIND_S:
                self._blind = why
            return
        hand = sighting.hand if sighting.hand and sighting.hand.arm is self._arm else None
        moment = Moment(time_s, sighting.mat, sighting.patches, hand, joints_m, sighting.fingertips_m)
        if time_s <= self._go_s:
            self._note_start(moment, sighting)
        elif self._setting:
            self._follow(moment, self._setting)

    def _note_start(self, moment: Moment, sighting: TableSighting) -> None:
        """Take this moment for the start, if every prop is on its outline."""
        found = find_props(self._props, sighting, _START_SLACK_M)
        astray = next((each for each in found if each.placing is not Placing.ON_OUTLINE), None)
        if astray is None:
            places = tuple(each.patch for each in found if each.patch)
            self._setting = Setting(self._task, self._arm, self._has_depth, moment, self._props, places)
        elif self._setting is None:
            self._latest = unseen(f"the {astray.prop.words} was not seen on its outline")

    def _follow(self, moment: Moment, setting: Setting) -> None:
        if self._rule is None:
            self._rule = _RULES[self._task.number](setting)
            self._hands = HandsAtProps(setting) if self._rule.moves_props else None
        if self._hands:
            self._hands.read(moment)
        verdict = self._rule.read(moment)
        if verdict.seen is Seen.UNSEEN:
            self._hidden.add(moment.time_s, rays_of(moment.grip_m(self._arm)) * self._rule.range_m)
        elif verdict.end_s and not self._rule.times_hidden_props and self._hidden.may_hide(verdict.end_s):
            verdict = untimed(verdict)
        self._latest = verdict
        self._seen_s = moment.time_s


def watch_recording(recording: Recording, task: Task, arm: Arm, attempt: Attempt) -> TableWatch:
    """Return the watch after it has read a whole recording."""
    first_s = float(recording.times_s[0]) if len(recording) else 0.0
    go_s = first_s + START_OF_FILE_S if attempt.go_s is None else attempt.go_s
    watch = TableWatch(task, arm, attempt.box_height_m, go_s, has_depth=recording.sensor.has_depth)
    for frame in frames_of(recording):
        watch.update(*frame)
    return watch


def frames_of(recording: Recording) -> Iterator[tuple[float, Floats, TableSighting]]:
    """Yield the time, the joints and the sighting of each frame in which the table was looked at."""
    table = recording.table
    if table and len(recording):
        rows = np.searchsorted(recording.times_s, table.times_s - 1e-3).clip(max=len(recording) - 1)
        yield from zip(table.times_s.tolist(), recording.positions_m[rows], table.sightings, strict=True)
