"""Whether a plain camera can time a reach that comes straight at it. Not from the papers.

From the front, a hand on the table is at about the same place in the picture as a hand in the lap, and the
pose model guesses about the same depth for both. A landing then looks like a way back, and the top of the
arc like the end. A hand behind the box appears all at once. Either would halve the time. Slides and lifts
move across the picture until they end, and are timed well.
"""

import math

import numpy as np

from appliance.motion.analysis import Analysis
from appliance.motion.posture import arm_distance
from appliance.motion.recording import Recording
from appliance.motion.series import blur, median, unit
from appliance.motion.skeleton import ARMS, Joint, Tracking
from appliance.protocol.tasks import Direction, Task

_HEAD_ON_DEG = 40.0  # between the reach and the line of sight, seen from above
_STRAYED_M = 0.08  # a resting arm's guessed place wanders by up to 5 cm
_LEAST_SEEN_SHARE = 0.9


def why_untimed(whole: Analysis, end_s: float, *, may_be_trimmed: bool) -> str | None:
    """Return why the time of a movement that ends at `end_s` cannot be trusted, or None if it can.

    `whole` is the recording that holds the movement. It `may_be_trimmed` of what looked like the way back.
    """
    recording = whole.recording
    if recording.sensor.has_depth or not (
        whole.task.lands and whole.track and _is_head_on(recording, whole.task)
    ):
        return None
    times_s = whole.track.times_s
    after_m = blur(whole.track.places_m, 2)[times_s >= min(end_s, times_s[-1])]
    if may_be_trimmed or arm_distance(after_m - after_m[0]).max() > _STRAYED_M:
        return "its landing cannot be told from a way back"
    wrist = recording.states[recording.times_s <= end_s, ARMS[whole.arm].wrist]
    if (wrist == Tracking.TRACKED).mean() < _LEAST_SEEN_SHARE:
        return "the hand was hidden for part of it"
    return None


def _is_head_on(recording: Recording, task: Task) -> bool:
    """True if the task's reach runs along the line of sight, as the person's shoulders are turned."""
    shoulders_m = recording.positions_m[:, [Joint.ShoulderLeft, Joint.ShoulderRight], ::2]
    left_m, right_m = median(shoulders_m[np.isfinite(shoulders_m).all(axis=(1, 2))])
    along_sight = min(abs(float(unit(left_m - right_m) @ unit(left_m + right_m))), 1)
    turn_deg = math.degrees(math.asin(along_sight))
    return (90 - turn_deg if task.end.direction is Direction.OUT else turn_deg) < _HEAD_ON_DEG
