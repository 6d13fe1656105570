"""The base of the end rules, and the timers that they share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from appliance.motion.table import Patch
from appliance.protocol.mat import MAT_DEPTH_M, Prop
from appliance.protocol.tasks import Arm, Task
from appliance.scoring.completion.moment import Moment, overhang
from appliance.scoring.completion.verdict import TableVerdict

AT_REST_M = 0.006  # a prop that has moved less than this has not left its place
SPECK_SHARE = 0.15  # of a prop's area; noise and the edges of clothes make smaller patches
_FLICKER_S = 0.12  # a condition that fails for no longer than this still holds


@dataclass(frozen=True, eq=False)
class Setting:
    """What is known as an attempt begins."""

    task: Task
    arm: Arm
    has_depth: bool
    start: Moment
    props: tuple[Prop, ...]
    places: tuple[Patch, ...]  # each prop's patch at the start

    @property
    def range_m(self) -> float:
        """The depth of the mat where props lie. It turns a distance between rays into metres."""
        mat = self.start.mat
        return float(mat.to_camera(np.array([0.0, MAT_DEPTH_M / 3, 0.0]))[2])

    @property
    def name(self) -> str:
        """The prop's name in a sentence."""
        return self.props[0].words


class Rule(ABC):
    """One task's end rule. It reads an attempt's moments in order, and has a verdict after each."""

    moves_props = True
    times_hidden_props = False  # by the hand, so that props that were out of sight leave no doubt

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.range_m = setting.range_m

    @abstractmethod
    def read(self, moment: Moment) -> TableVerdict:
        """Take in the next moment, and return the verdict on the attempt so far."""


class Hold:
    """Tells when a condition has held for long enough."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.since_s = math.inf
        self._last_s = -math.inf

    def update(self, time_s: float, holds: bool) -> bool:
        """Take in whether the condition holds now, and return whether it has held for long enough."""
        if holds:
            self.since_s = min(self.since_s, time_s)
            self._last_s = time_s
        elif time_s - self._last_s > _FLICKER_S:
            self.since_s = math.inf
        return holds and time_s - self.since_s >= self._seconds


class Crossing:
    """Times when a measure first passes zero and stays past it for a second reading."""

    def __init__(self) -> None:
        self.time_s: float | None = None
        self.best = -math.inf
        self.unread_s = 0.0  # between the readings on either side of it
        self._first_s: float | None = None
        self._last: tuple[float, float] | None = None

    def update(self, time_s: float, value: float) -> None:
        last_s, last = self._last or (time_s, -math.inf)
        self._last = (time_s, value)
        self.best = max(self.best, min(value, last))
        if value < 0:
            self._first_s = None
        elif self._first_s is None and self.time_s is None:
            self._first_s = time_s - (time_s - last_s) * value / (value - last)
            self.unread_s = time_s - last_s
        elif self.time_s is None:
            self.time_s = self._first_s


class RestTimer:
    """Tells since when the props have been where they are now."""

    _LOOK_BACK_S = 8.0  # bounds the work of one question; no rule waits as long

    def __init__(
        self, range_m: float, distance: Callable[[Patch, Sequence[Patch]], float] = overhang
    ) -> None:
        self._distance = distance
        self._slack = AT_REST_M / range_m
        self._history: list[tuple[float, Sequence[Patch]]] = []

    def add(self, time_s: float, patches: Sequence[Patch]) -> None:
        self._history.append((time_s, patches))

    def since_s(self) -> float:
        """Return the first time after which nothing was seen outside the latest patches."""
        now_s, places = self._history[-1]
        since_s = now_s
        for time_s, patches in reversed(self._history):
            moved = any(self._distance(patch, places) > self._slack for patch in patches)
            if moved or now_s - time_s > self._LOOK_BACK_S:
                break
            since_s = time_s
        return since_s
