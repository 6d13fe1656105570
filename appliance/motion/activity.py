"""Features beyond the paper's: compensation, and effort measured without an exact onset. All are ours."""

import numpy as np

from appliance.motion.angles import arm_angles
from appliance.motion.recording import FRAME_RATE_HZ
from appliance.motion.segmentation import Span, home_of
from appliance.motion.series import blur, length
from appliance.motion.track import Part, Track, trunk_axes


def activity_features(track: Track, span: Span) -> dict[str, float]:
    smooth = track.smooth_m[: span.frames.stop]
    hike = np.einsum("tk,tk->t", smooth[:, Part.SHOULDER] - smooth[:, Part.CHEST], trunk_axes(smooth)[:, 1])
    elbow = arm_angles(smooth[span.frames]).elbow
    speed = length(np.diff(blur(track.travel_m[: span.goal + 2], 3), axis=0)) * FRAME_RATE_HZ
    return {
        "shoulder_hike_m": float(hike.max() - home_of(hike)),
        "elbow_widest_deg": float(elbow.max()),
        "trunk_path_m": float(np.maximum(speed[:, Part.CHEST] - 0.01, 0).sum() / FRAME_RATE_HZ),
    }
