"""Why a score was given, in a therapist's words and units."""

import math
from collections.abc import Mapping
from typing import NamedTuple

MOST_REASONS = 3


class Measure(NamedTuple):
    words: str  # of the trial's value and the healthy median
    factor: float  # from the feature's unit to the words'
    least_excess: float  # a smaller difference is within what the sensor resolves


MEASURES = {
    "movement_time_s": Measure("movement took {:.1f} s; healthy people, {:.1f} s", 1, 0.2),
    "trunk_max_m": Measure("trunk moved {:.0f} cm; healthy people, {:.0f} cm", 100, 0.02),
    "shoulder_hike_m": Measure("shoulder rose {:.0f} cm; healthy people, {:.0f} cm", 100, 0.015),
    "trunk_path_m": Measure("trunk swayed {:.0f} cm in all; healthy people, {:.0f} cm", 100, 0.12),
}
# Said when nothing stands out: the score then rests on these being ordinary.
_ALWAYS = ("movement_time_s", "trunk_max_m")
# What a model package keeps of its trials rated 5.
HEALTHY_MEASURES = (*MEASURES, "hand_range_m")


def too_small(features: Mapping[str, float], healthy: Mapping[str, list[float]]) -> bool:
    """Under two fifths of healthy people's reach: the wrong arm, a twitch or half an attempt."""
    return "hand_range_m" in healthy and features["hand_range_m"] < 0.4 * healthy["hand_range_m"][0]


def too_slow(features: Mapping[str, float], healthy: Mapping[str, list[float]]) -> bool:
    return "movement_time_s" in healthy and features["movement_time_s"] > 3 * healthy["movement_time_s"][0]


def explain(features: Mapping[str, float], healthy: Mapping[str, list[float]]) -> tuple[str, ...]:
    """The measures that are furthest beyond nine in ten healthy people, the furthest first."""
    excess = {}
    for name, (median, high) in healthy.items():
        if name in MEASURES and not math.isnan(features[name]):
            excess[name] = (features[name] - median) / max(high - median, MEASURES[name].least_excess)
    beyond = sorted((name for name in excess if excess[name] > 1), key=lambda name: -excess[name])
    return tuple(
        MEASURES[name].words.format(
            *(MEASURES[name].factor * value for value in (features[name], healthy[name][0]))
        )
        for name in beyond[:MOST_REASONS] or [name for name in _ALWAYS if name in excess]
    )
