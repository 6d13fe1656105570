"""Rendered reaches at a webcam, through the real pose model and with no mat, get their true time or none."""

from dataclasses import replace
from importlib.util import find_spec

import pytest

from appliance.motion.analysis import analyse
from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import TASKS
from appliance.scoring.fas import score_recording
from appliance.scoring.package import shipped_model
from provisioning.videos.makehuman import INSTALL
from tests.conftest import need

pytestmark = pytest.mark.slow
MODEL = shipped_model(SensorKind.CAMERA)


@pytest.fixture
def webcam_trial():
    need(find_spec("anny") and find_spec("moderngl"), f"the renderer's packages ({INSTALL})")
    from tests.sensors.rendered import webcam_trial

    return webcam_trial


@pytest.mark.parametrize(("task", "seed"), [(5, 81), (6, 85)])
def test_the_pose_model_gives_a_landing_no_time_where_its_own_is_far_too_short(
    webcam_trial, models, task, seed
):
    recording, arm, true_s = webcam_trial(TASKS[task], seed, models)
    with_trusted_depth = replace(recording, sensor=SensorKind.KINECT2_POSE)
    assert analyse(with_trusted_depth, TASKS[task], arm).span.duration_s < 0.6 * true_s
    assert all(score.fas is None for score in score_recording(MODEL, recording, TASKS[task], arm))


def test_a_lift_is_timed_from_the_reach_for_the_can(webcam_trial, models):
    recording, arm, true_s = webcam_trial(TASKS[8], 81, models)
    [score] = score_recording(MODEL, recording, TASKS[8], arm)
    assert score.movement_time_s == pytest.approx(true_s, rel=0.15)
