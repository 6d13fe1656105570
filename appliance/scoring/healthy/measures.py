"""The measures that get a Z-score: those that a Kinect resolves."""

import math
from collections.abc import Iterable

from appliance.norms.norm import Worse
from appliance.scoring.score import Score, TimedBy

MOVEMENT_TIME = "movement_time_s"
REACTION_TIME = "reaction_time_s"
# Two of pace and two of the trunk, so that a lean weighs as much in the Z-Task score as slowness does.
MEASURES = {
    MOVEMENT_TIME: Worse.HIGH,
    "mean_speed_m_s": Worse.LOW,
    "trunk_max_m": Worse.HIGH,
    "trunk_mean_m": Worse.HIGH,
    REACTION_TIME: Worse.HIGH,
}
# Added to a value before it is fitted. On a log scale, small differences among the best healthy people would
# look as large as a real impairment, and widen the range until it fell inside.
OFFSETS = {MOVEMENT_TIME: 0.3, "trunk_max_m": 0.02, "trunk_mean_m": 0.01}
COMPOSITE_OFFSET = 5.0


def values_of(score: Score, names: Iterable[str] | None = None) -> dict[str, float]:
    """Return every finite number that was measured in a trial, by name, or only those in `names`.

    The movement time is always the skeleton's, as healthy people's is, with or without the mat.
    """
    values = score.features | {REACTION_TIME: score.reaction_time_s}
    if score.timed_by is TimedBy.SKELETON:
        values[MOVEMENT_TIME] = score.movement_time_s
    if names is not None:
        values = {name: values.get(name) for name in names}
    return {name: value for name, value in values.items() if value is not None and math.isfinite(value)}
