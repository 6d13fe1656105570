"""The folder that tells the stand-in libfreenect2 what to play and how to fail."""

import numpy as np

from appliance.sensors.pictures import Lens
from tests.sensors.rigs import replace_file

COLOUR_LENS = Lens(1081.37, (960, 540))
_DEPTH_FOCAL_PX = 365


def as_kinect_sees(rgb, depth_mm):
    """Mirrored 1080p BGRX and 512×424 depth, from an onlooker's 1080p colour and aligned depth."""
    bgrx = np.dstack([rgb[:, ::-1, ::-1], np.full(rgb.shape[:2], 255, np.uint8)])
    rows, columns = (
        np.floor((np.arange(size) - (size - 1) / 2) / _DEPTH_FOCAL_PX * COLOUR_LENS.focal_px + centre).astype(
            int
        )
        for size, centre in ((424, 540), (512, 960))
    )
    return bgrx, depth_mm[:, ::-1][np.ix_(rows.clip(0, 1079), columns)].astype(np.float32)


class StandInFreenect:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def add(self, name, rgb, depth_mm):
        (self.folder / name).write_bytes(b"".join(part.tobytes() for part in as_kinect_sees(rgb, depth_mm)))

    def show(self, *names):
        replace_file(self.folder / "showing", " ".join(names).encode())

    def fail(self, fault):
        replace_file(self.folder / "fault", fault.encode())
