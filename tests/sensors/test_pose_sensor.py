"""The sensor works on two pictures at once when it is behind."""

from collections import deque
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from appliance.motion.recording import SensorKind
from appliance.sensors.pose.sensor import PoseSensor
from tests.sensors.mat_pictures import Scene, pose_at

pytestmark = pytest.mark.slow


class Backlog:
    """A source whose pictures of the mat are all waiting."""

    def __init__(self, count):
        picture = Scene(pose_at(), (1280, 720), 720.0, depth=True).picture()
        self.waiting = deque(
            replace(picture, time_s=at / 30, pixels=picture.pixels ^ np.uint8(at % 2)) for at in range(count)
        )

    def read(self, timeout_s):
        return self.waiting.popleft() if self.waiting else None

    def close(self):
        pass


def test_a_backlog_is_read_one_picture_ahead_and_every_second_table_is_skipped(models):
    source = Backlog(5)
    with closing(PoseSensor(source, SensorKind.KINECT2_POSE, models)) as sensor:
        first = sensor.read(0)
        assert len(source.waiting) == 3
        frames = [first, *iter(lambda: sensor.read(0), None)]
    assert [frame.time_s for frame in frames] == [at / 30 for at in range(5)]
    assert all(frame.table.mat for frame in frames[::2])
    assert not any(frame.table for frame in frames[1::2])
