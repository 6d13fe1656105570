"""Memory over an hour of 1080p colour and depth, through the real freenect2 binding and the pose model.

python -m tests.benchmarks.capture_memory [MINUTES]

The frames come from the stand-in library as fast as they are taken, and one trial a minute is filmed.
"""

import mmap
import os
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from appliance.motion.recording import SensorKind
from appliance.sensors.filming import EndVideo, StartVideo
from appliance.sensors.kinect_linux import LinuxKinect
from appliance.sensors.pose.sensor import PoseSensor
from tests.conftest import REAL_DATA
from tests.sensors.rigs import FREENECT, MODELS
from tests.sensors.rigs.freenect import StandInFreenect
from tests.sensors.scenes import clip_pictures, in_1080p, until

FRAMES_A_MINUTE = 1800


@contextmanager
def moving_person():
    """A stand-in Kinect that shows a real clip, forwards and backwards for ever."""
    with tempfile.TemporaryDirectory() as scratch:
        stand_in = StandInFreenect(Path(scratch))
        pictures = clip_pictures(REAL_DATA / "arm-videos" / "thanks.mkv")[:24]
        for index, rgb in enumerate(pictures):
            stand_in.add(str(index), *in_1080p(rgb))
        stand_in.show(*map(str, [*range(len(pictures)), *range(len(pictures) - 2, 0, -1)]))
        sys.path.insert(0, str(FREENECT / "site"))
        os.environ["FREENECT_STAND_IN"] = scratch
        yield stand_in


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def main(minutes=60):
    with (
        moving_person() as stand_in,
        closing(PoseSensor(LinuxKinect(), SensorKind.KINECT2_POSE, MODELS)) as sensor,
    ):
        draft, sent = stand_in.folder / "videos" / "person" / "trial.part", 0
        stand_in.fail("0")
        sensor.open()
        for minute in range(1, minutes + 1):
            sensor.receive(StartVideo(draft))
            for index in range(FRAMES_A_MINUTE):
                if index == 90:
                    sensor.receive(EndVideo(draft, draft.with_suffix(".mp4")))
                sent += 1
                stand_in.fail(str(sent + 2))
                until(lambda: sensor.read(1))
            print(f"minute {minute}: {resident_mb():.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
