"""The Linux back end through the published freenect2 binding, compiled against a stand-in library."""

import json
import mmap
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from appliance.motion.files import read_recording
from appliance.motion.recording import SensorKind
from appliance.sensors.configured import open_feed
from appliance.sensors.feed import FeedTimeouts
from appliance.sensors.interface import Health
from appliance.sensors.kinect_linux import LinuxKinect
from appliance.sensors.pose.sensor import PoseSensor
from tests.sensors.scenes import until

pytestmark = pytest.mark.slow


@pytest.fixture
def source(freenect):
    with closing(LinuxKinect()) as kinect:
        yield kinect


def next_picture(source):
    return until(lambda: source.read(0.1))


def test_a_point_keeps_its_colour_its_depth_and_the_kinects_signs(freenect, source):
    rgb = np.zeros((1080, 1920, 3), np.uint8)
    depth_mm = np.full((1080, 1920), 3000, np.float32)
    patch = np.s_[300:348, 612:660]  # up, and to an onlooker's left: 0.3 m and 0.2 m off the axis at 1 m
    rgb[patch] = (255, 0, 0)
    depth_mm[patch] = 2000
    freenect.add("patch", rgb, depth_mm)
    freenect.show("patch")
    source.open()
    picture = next_picture(source)
    assert (picture.pixels.shape, picture.depth_mm.shape, picture.layout) == (
        (1080, 1920, 4),
        (1080, 1920),
        "bgra",
    )
    row, column = np.argwhere(picture.pixels[..., 2] == 255).mean(axis=0)
    assert np.argwhere(picture.depth_mm == 2000).mean(axis=0) == pytest.approx((row, column), abs=2)
    assert picture.rays(np.array([column, row]) + 0.5) * 2 == pytest.approx((0.6, 0.4, 2), abs=0.005)


def test_a_pictures_depth_outlasts_the_next_read(freenect, source):
    for step in (1, 2):
        freenect.add(f"step{step}", np.zeros((1080, 1920, 3), np.uint8), np.full((1080, 1920), 1000 * step))
    freenect.show("step1", "step2")
    freenect.fail("3")  # the third only completes the second's depth
    source.open()
    pictures = [next_picture(source), next_picture(source)]
    assert [picture.depth_mm[540, 960] for picture in pictures] == [1000, 2000]


def test_colour_gets_the_depth_of_its_own_moment_despite_the_late_stamp(freenect, source):
    for step in (1, 2, 3):
        freenect.add(
            f"step{step}", np.full((1080, 1920, 3), step, np.uint8), np.full((1080, 1920), 1000 * step)
        )
    freenect.show("step1", "step2", "step3")
    source.open()
    for _ in range(6):
        picture = next_picture(source)
        assert picture.depth_mm[540, 960] == 1000 * int(picture.pixels[540, 960, 0])


@pytest.mark.parametrize(("fault", "step_s"), [("none", 1 / 30), ("dim", 2 / 30)])
def test_times_keep_the_sensors_spacing_across_the_wrap_of_its_counter(freenect, source, fault, step_s):
    freenect.fail(fault)
    source.open()
    times_s = [next_picture(source).time_s]
    while times_s[-1] - times_s[0] < 1.5:
        times_s.append(next_picture(source).time_s)
    steps = np.diff(times_s) / step_s
    assert steps.min() > 0
    assert np.median(np.abs(steps - steps.round())) < 0.02


def test_memory_stays_level(freenect, source):
    def resident_mb(pictures):
        for _ in range(pictures):
            next_picture(source)
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6

    source.open()
    before_mb = resident_mb(10)
    assert resident_mb(40) - before_mb < 150  # the binding's own registration would lose 400


def test_a_frozen_picture_gives_no_frames(freenect, source, models):
    freenect.fail("frozen")
    sensor = PoseSensor(source, SensorKind.KINECT2_POSE, models)
    sensor.open()
    until(lambda: sensor.read(0.1))
    assert [sensor.read(1) for _ in range(5)] == [None] * 5


def test_unplugged_at_the_start_and_again_later_it_is_named_and_found_again(freenect, folder):
    freenect.fail("unplugged")
    with open_feed(folder, timeouts=FeedTimeouts(quiet_s=0.5, restart_s=1, retry_s=0.1)) as feed:
        until(lambda: feed.health is Health.MISSING)
        assert (feed.kind, feed.poll(), "power supply" in feed.problem) == ("kinect2_pose", [], True)
        freenect.fail("none")
        until(feed.poll)
        freenect.fail("unplugged")
        until(lambda: feed.health is Health.RECOVERING)


def test_record_saves_the_kind_of_sensor(freenect, folder, wmft, tmp_path):
    ran = wmft("record", tmp_path / "rest.csv", "--seconds", 0.5, "--data", folder)
    assert "with a body in 100%" in ran.out + ran.err
    assert read_recording(tmp_path / "rest.csv").sensor is SensorKind.KINECT2_POSE


def test_doctor_sees_an_empty_room(freenect, folder, wmft):
    freenect.show("nobody")
    ran = wmft("doctor", "--json", "--seconds", 1, "--data", folder)
    found = {finding["check"]: finding for finding in map(json.loads, ran.out.splitlines())}
    assert (ran.status, found["sensor"]["verdict"], found["jitter"]["verdict"]) == (1, "ok", "skipped")
    assert found["body"]["detail"].startswith("nobody is in view; sit")
