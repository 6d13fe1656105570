"""The instruction videos' figure, whose joints are known, through the pose pipeline."""

import numpy as np

from appliance.motion.analysis import analyse
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import Joint
from appliance.protocol.tasks import Arm
from appliance.sensors.pictures import Lens, Picture
from appliance.sensors.pose.tracker import PoseTracker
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
        pixels[..., :3] = np.minimum(view.colour, 250) + grain[(row := rng.integers(64)) : row + 1080]
        depth_mm = spoil_depth(view.colour_depth_mm, rng) if with_depth else None
        yield Picture(view.time_s, pixels, "rgba", True, LENS, depth_mm)


def track(views, models, with_depth=True):
    """The tracked recording, the true one, and the tracker's frames."""
    tracker, kind = PoseTracker(models), SensorKind.KINECT2_POSE if with_depth else SensorKind.CAMERA
    frames = [tracker.track(picture) for picture in pictures_of(views, with_depth)]
    times_s = [view.time_s for view in views]
    tracked = recording_of(times_s, [next(iter(frame.bodies), None) for frame in frames], kind)
    return tracked, Recording.of(times_s, [view.joints_m for view in views]), frames


def wrist_errors_m(tracked, truth):
    """A frame with no wrist counts as wrong by any distance."""
    errors_m = np.linalg.norm((tracked.positions_m - truth.positions_m)[:, Joint.WristRight], axis=1)
    return np.nan_to_num(errors_m, nan=np.inf)


def movement_time_s(recording, task):
    return analyse(recording, task, Arm.RIGHT).features.get("movement_time_s", np.nan)
