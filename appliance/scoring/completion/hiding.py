"""Tells when the end that a rule has timed may be only the moment at which a hand uncovered the props."""

from bisect import bisect_left

import numpy as np

from appliance.motion.series import length
from appliance.motion.skeleton import Floats

_IDLE_S = (2.3, 0.3)  # from and until this long before the end
_IDLE_M = 0.04
_IDLE_SHARE = 0.75  # of that time; a skeleton's hand jumps now and then


class HiddenSpells:
    """Where the tested hand was whenever the props were out of sight."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._places_m: list[Floats] = []

    def add(self, time_s: float, place_m: Floats) -> None:
        """Note a moment in which the props were hidden, and the hand's place across the picture."""
        self._times_s.append(time_s)
        self._places_m.append(place_m)

    def may_hide(self, end_s: float) -> bool:
        """True if the hand stayed in one place, with the props hidden, until shortly before this end."""
        first, last = (bisect_left(self._times_s, end_s - before_s) for before_s in _IDLE_S)
        hidden_s = self._times_s[last - 1] - self._times_s[first] if first < last else 0
        if hidden_s < _IDLE_SHARE * (_IDLE_S[0] - _IDLE_S[1]):
            return False
        places_m = np.array(self._places_m[first:last])
        return bool((length(places_m - places_m[len(places_m) // 2]) < _IDLE_M).mean() > _IDLE_SHARE)
