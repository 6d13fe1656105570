"""A trial as the browser plays it: the upper body in the person's own frame, speed, table and video."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from av.error import FFmpegError

from appliance.hub.table_replay import table_motion
from appliance.motion.angles import arm_angles
from appliance.motion.cleaning import fill_gaps, remove_flicker, resample
from appliance.motion.recording import FRAME_RATE_HZ, Recording
from appliance.motion.series import blur, length
from appliance.motion.skeleton import ARMS, BONES, Floats, Joint, Tracking
from appliance.motion.track import START_S, Part, Track, joints_of, trunk_axes
from appliance.protocol.mat import props_of
from appliance.protocol.tasks import TASKS, Arm
from appliance.records import visits
from appliance.records.store import Store
from appliance.records.stored_visit import StoredTrial
from appliance.scoring.fas import REST_BEFORE_GO_S, analyse_attempt
from appliance.sensors.video_writer import video_start_s

SHORTEST_S = 0.2
LONGEST_S = 180.0
# How much idle time is played. The rest can be reached with the slider.
BEFORE_MOVEMENT_S = 0.4
AFTER_MOVEMENT_S = 0.7
_SHOWN = [j for j in Joint if not j.name.startswith(("Knee", "Ankle", "Foot", "Thumb", "HandTip"))]
_FORWARDS = np.diag([1.0, 1.0, -1.0])  # in camera space, the third axis points to the person's back


@dataclass(frozen=True)
class Replay:
    """One trial's data for the browser's player, and the ranges of its joint angles."""

    motion: dict[str, Any]  # what static/player.js reads
    ranges_deg: dict[str, tuple[float, float]]  # least and most during the movement


def make_replay(store: Store, result: StoredTrial, with_video: bool) -> Replay | None:
    """Build a trial's replay, or return None if it has no usable skeleton.

    The movement is marked where the stored score has it.
    """
    trial = result.trial
    score = result.score
    recording = visits.load_recording(store, result.id)
    if not recording:
        return None
    first_s = recording.times_s[0] if trial.attempt.go_s is None else trial.attempt.go_s - REST_BEFORE_GO_S
    recording = recording.between(first_s, first_s + LONGEST_S)
    if recording.duration_s < SHORTEST_S or np.isnan(recording.positions_m[:, _SHOWN]).all():
        return None
    times_s = (
        recording.times_s[0] + np.arange(math.ceil(recording.duration_s * FRAME_RATE_HZ)) / FRAME_RATE_HZ
    )
    onset_s, end_s = (score.onset_s, score.end_s) if score else (None, None)
    moving = slice(None)
    play_s = [times_s[0], times_s[-1]]
    if onset_s is not None and end_s is not None and onset_s < times_s[-1]:
        start, stop = np.searchsorted(times_s, [onset_s, end_s]).tolist()
        moving = slice(start, stop + 1)
        play_s = [max(onset_s - BEFORE_MOVEMENT_S, times_s[0]), min(end_s + AFTER_MOVEMENT_S, times_s[-1])]
    zero_s = times_s[0] if trial.attempt.go_s is None else trial.attempt.go_s
    moments_s = {"go_s": trial.attempt.go_s, "onset_s": onset_s, "end_s": end_s}
    track = analyse_attempt(recording, TASKS[trial.task], trial.arm, trial.attempt).track
    props = props_of(TASKS[trial.task], trial.arm, trial.attempt.box_height_m)
    motion = _skeleton(recording, trial.arm, times_s, moving) | {
        "id": result.id,
        "times_s": np.round(times_s - zero_s, 3).tolist(),
        "play_s": [float(moment - zero_s) for moment in play_s],
        "speed_m_s": _speed_m_s(track, times_s) if track else [],
        "table": table_motion(recording, props, trial.arm, times_s),
        "video": _video(store, result.id, zero_s) if with_video else None,
        **{name: None if moment is None else moment - zero_s for name, moment in moments_s.items()},
    }
    has_depth = recording.sensor.has_depth
    return Replay(motion, _ranges_deg(track.smooth_m[moving]) if track and has_depth else {})


def _skeleton(recording: Recording, arm: Arm, times_s: Floats, moving: slice) -> dict[str, Any]:
    """Return the joints and bones for the player to draw.

    Positions are millimetres, with x to the person's right, y up their spine at the start, and z forwards.
    """
    shown = [joint for joint in _SHOWN if recording.states[:, joint].any()]
    measured = fill_gaps(recording.times_s, recording.positions_m)
    start = np.median(measured[recording.times_s <= recording.times_s[0] + START_S], axis=0)
    axes = _FORWARDS @ trunk_axes(start[joints_of(Arm.RIGHT)])
    if not np.isfinite(axes).all():
        axes = _FORWARDS
    steady = remove_flicker(recording.times_s, (measured[:, shown] - start[shown].mean(axis=0)) @ axes.T)
    joints = np.rint(1000 * blur(resample(recording.times_s, steady, times_s), 1)).astype(int)
    place = {joint: index for index, joint in enumerate(shown)}
    wrist = place.get(ARMS[arm].wrist)
    states = recording.states[np.searchsorted(recording.times_s, times_s).clip(max=len(recording) - 1)]
    guessed = states[:, shown] != Tracking.TRACKED
    bones = [(near, far) for near, far in BONES if near in place and far in place]
    return {
        "side": 1 if arm is Arm.RIGHT else -1,
        "bones": sorted(((place[a], place[b], a in ARMS[arm]) for a, b in bones), key=lambda bone: bone[2]),
        "head": place.get(Joint.Head),
        "wrist": wrist,
        "joints": joints.tolist(),
        "guessed": [list(compress(range(len(shown)), frame)) for frame in guessed.tolist()],
        "rest": joints[moving][0].tolist(),
        "path": [] if wrist is None else joints[moving, wrist].tolist(),
        "bounds": np.percentile(joints.reshape(-1, 3), [0.5, 99.5], axis=0).round().tolist(),
    }


def _speed_m_s(track: Track, times_s: Floats) -> list[float]:
    speed = length(np.gradient(track.travel_m[:, Part.WRIST], axis=0)) * FRAME_RATE_HZ
    speeds: list[float] = np.round(np.interp(times_s, track.times_s, speed), 3).tolist()
    return speeds


def _ranges_deg(parts_m: Floats) -> dict[str, tuple[float, float]]:
    """Return the least and greatest shoulder and elbow angles.

    As therapists count them, 0 is the arm hanging straight. A Kinect cannot resolve axial rotation.
    """
    angles = arm_angles(parts_m)
    named = {
        "Shoulder flexion": angles.flexion,
        "Shoulder abduction": -angles.adduction,
        "Elbow flexion": 180 - angles.elbow,
    }
    return {name: (float(angle.min()), float(angle.max())) for name, angle in named.items()}


def _video(store: Store, trial: str, zero_s: float) -> dict[str, Any] | None:
    """Return a trial's video address and start time, or None if it has no readable video.

    A damaged video never keeps the skeleton from being reviewed.
    """
    path = visits.video_path(store, trial)
    if path is None:
        return None
    try:
        start_s = video_start_s(path)
    except (FFmpegError, KeyError, ValueError):
        return None
    return {"url": f"/trials/{trial}/video", "start_s": start_s - zero_s} if math.isfinite(start_s) else None
