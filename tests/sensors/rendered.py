"""The instruction videos' figure, whose joints are known, through the pose pipeline."""

from contextlib import closing
from itertools import count
from types import SimpleNamespace

import numpy as np

from appliance.motion.analysis import analyse
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import Joint
from appliance.protocol.tasks import Arm
from appliance.sensors.pictures import Lens, Picture
from appliance.sensors.pose.sensor import PoseSensor
from appliance.sensors.pose.tracker import PoseTracker
from appliance.sensors.realsense import RealSense
from appliance.sensors.recorder import recording_of

LENS = Lens(1081.37, (960, 540))
_SPACING_PX = 3  # colour pixels to a depth pixel


def spoil_depth(depth_mm, rng):
    """As a Kinect gives it: a third of the resolution, 2 mm of noise, and holes at edges and at random."""
    coarse_mm = depth_mm[1::_SPACING_PX, 1::_SPACING_PX].astype(np.float32)
    edges = (np.abs(np.gradient(coarse_mm)).max(axis=0) > 50) & (rng.random(coarse_mm.shape) < 0.5)
    coarse_mm += rng.normal(0, 2, coarse_mm.shape)
    coarse_mm[edges | (rng.random(coarse_mm.shape) < 0.05)] = np.inf
    return coarse_mm.repeat(_SPACING_PX, axis=0).repeat(_SPACING_PX, axis=1)


def pictures_of(views, with_depth=True):
    rng = np.random.default_rng(0)
    grain = rng.integers(0, 6, (1080 + 64, 1920, 3), dtype=np.uint8)
    for view in views:
        pixels = np.zeros((1080, 1920, 4), np.uint8)
        row = rng.integers(64)
        pixels[..., :3] = np.minimum(view.colour, 250) + grain[row : row + 1080]
        depth_mm = spoil_depth(view.colour_depth_mm, rng) if with_depth else None
        yield Picture(view.time_s, pixels, "rgba", True, LENS, depth_mm)


def track(views, models, with_depth=True):
    """The tracked recording, the true one, and the tracker's frames."""
    tracker = PoseTracker(models)
    kind = SensorKind.KINECT2_POSE if with_depth else SensorKind.CAMERA
    frames = [tracker.track(picture) for picture in pictures_of(views, with_depth)]
    return _beside_the_truth(views, frames, kind)


def webcam_trial(task, seed, models):
    """Film a completed attempt by a webcam, blind to the mat. Return its recording, arm and true time."""
    from tests.rendered.stage import WEBCAM
    from tests.rendered.trials import rendered_trial
    from tests.rendered.variations import draw_variation

    arm = list(Arm)[(seed + task.number) % 2]
    level = (2.0, 2.6, 1.0, 0.5)[(seed + 3) % 4]  # 0 is healthy, and 3 severe
    for own_seed in count(100 * seed + task.number, 100_000):
        variation = draw_variation(own_seed)
        trial = rendered_trial(own_seed, task, arm, level, None, variation, WEBCAM, longest_s=5, hold_s=0.8)
        if trial.end_s is not None:
            break
    tracker = PoseTracker(models)
    seen = [(tracker.track(each.picture), each.joints_m) for each in trial.frames(15, -0.4)]
    frames = [frame for frame, _ in seen]
    views = [SimpleNamespace(time_s=frame.time_s, joints_m=joints_m) for frame, joints_m in seen]
    tracked, truth, _ = _beside_the_truth(views, frames, SensorKind.CAMERA)
    return tracked, arm, analyse(truth, task, arm).span.duration_s


def _beside_the_truth(views, frames, kind):
    times_s = [view.time_s for view in views]
    tracked = recording_of(times_s, [next(iter(frame.bodies), None) for frame in frames], kind)
    return tracked, Recording.of(times_s, [view.joints_m for view in views]), frames


def wrist_errors_m(tracked, truth):
    """A frame with no wrist counts as wrong by any distance."""
    errors_m = np.linalg.norm((tracked.positions_m - truth.positions_m)[:, Joint.WristRight], axis=1)
    return np.nan_to_num(errors_m, nan=np.inf)


def error_sizes(paths_m):
    """On each axis: the SD of one joint's slow error, the SD of its jitter, and the gain on its movement.

    `paths_m` holds a tracked and a true path for each trial. A trial's constant offset is no error of
    movement, so each path is centred. One gain is fitted to all trials; it is NaN where nothing moved.
    Jitter is the residual's second difference over √6, and the slow error is the rest of its variance.
    """
    seen_m = []
    true_m = []
    gap = np.full((1, 3), np.nan)  # so that no difference spans two trials
    for tracked, truth in paths_m:
        truth = np.where(np.isnan(tracked), np.nan, truth)
        seen_m += [tracked - np.nanmean(tracked, axis=0), gap]
        true_m += [truth - np.nanmean(truth, axis=0), gap]
    seen_m = np.concatenate(seen_m)
    true_m = np.concatenate(true_m)
    movement_m2 = np.nanmean(true_m**2, axis=0)
    gains = np.nanmean(seen_m * true_m, axis=0) / np.where(movement_m2 > 0.001**2, movement_m2, np.nan)
    residual_m = seen_m - np.nan_to_num(gains) * true_m
    jitter_m = np.nanstd(np.diff(residual_m, 2, axis=0), axis=0) / np.sqrt(6)
    slow_m = np.sqrt(np.maximum(np.nanvar(residual_m, axis=0) - jitter_m**2, 0))
    return slow_m, jitter_m, gains


def movement_time_s(recording, task):
    return analyse(recording, task, Arm.RIGHT).features.get("movement_time_s", np.nan)


def with_stereo_noise(depth_mm, rng):
    """A D435's: 0.08 pixels of disparity over 50 mm, which is 8 mm at 1.5 m, in blotches; 5% of holes."""
    blotches = rng.normal(0, 0.08, (1080 // 12, 1920 // 12)).repeat(12, axis=0).repeat(12, axis=1)
    noisy_mm = depth_mm + blotches * depth_mm**2 / (425 * 50)
    return np.where((rng.random(depth_mm.shape) < 0.05) | (depth_mm > 8000), 0, noisy_mm)


def track_through_realsense(views, models, stand_in):
    """As `track`, with each view unmirrored and sent through the real librealsense."""
    from tests.sensors.rigs.realsense import as_realsense_sees

    rng = np.random.default_rng(0)
    frames = []
    with closing(PoseSensor(RealSense(stand_in.device), SensorKind.REALSENSE_POSE, models)) as sensor:
        sensor.open()
        for view in views:
            depth_mm = with_stereo_noise(view.colour_depth_mm[:, ::-1], rng)
            stand_in.send(*as_realsense_sees(view.colour[:, ::-1], depth_mm), 1000 + view.time_s)
            frames.append(sensor.read(2))
    # The library drops the first frames while it learns which streams belong together.
    views, frames = zip(
        *((view, frame) for view, frame in zip(views, frames, strict=True) if frame), strict=True
    )
    return _beside_the_truth(views, frames, sensor.kind)
