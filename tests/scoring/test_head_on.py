"""A plain camera in front of a reach gives its true time, or none."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import Joint, Tracking
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.scoring.fas import score_recording, score_trial
from appliance.scoring.package import shipped_model
from appliance.scoring.score import Attempt, TimedBy
from tests.journeys.known_reach import SEATED, following, minimum_jerk, reach
from tests.scoring.tabletop import on_table

MODEL = shipped_model(SensorKind.CAMERA)


def filmed(recording, turn_deg=0):
    """Return the recording as a plain camera's, with the person turned away from it."""
    chest_m = SEATED[Joint.SpineShoulder]
    turn = Rotation.from_euler("y", turn_deg, degrees=True).as_matrix()
    positions_m = (recording.positions_m - chest_m) @ turn.T + chest_m
    return Recording.of(recording.times_s, positions_m, recording.states, SensorKind.CAMERA)


def there_and_back():
    times_s = np.arange(0, 4, 1 / 30)
    return following(times_s, minimum_jerk((times_s - 1) / 0.8) - minimum_jerk((times_s - 2.4) / 0.8))


def test_a_landing_that_looks_like_a_way_back_is_timed_only_from_the_side():
    [front] = score_recording(MODEL, filmed(there_and_back()), TASKS[5], Arm.RIGHT)
    assert (front.status, front.fas, front.movement_time_s) == (Status.NOT_TRACKED, None, None)
    assert "the mat or a side view would time it" in front.reasons[0]
    [side] = score_recording(MODEL, filmed(there_and_back(), 70), TASKS[5], Arm.RIGHT)
    assert side.movement_time_s == pytest.approx(0.8, abs=0.1)


def test_a_hand_that_is_seen_to_go_out_and_stay_is_timed_unless_the_kiosk_cut_the_recording():
    recording = filmed(reach(0.8))
    assert score_trial(MODEL, recording, TASKS[5], Arm.RIGHT).movement_time_s == pytest.approx(0.8, abs=0.1)
    assert score_trial(MODEL, recording, TASKS[5], Arm.RIGHT, Attempt(completed=True)).fas is None


def test_a_hand_that_starts_out_of_sight_is_not_timed():
    recording = filmed(reach(0.8))
    states = recording.states.copy()
    states[recording.times_s < 1.2, Joint.WristRight] = Tracking.INFERRED
    score = score_trial(MODEL, replace(recording, states=states), TASKS[5], Arm.RIGHT)
    assert score.fas is None and "hidden" in score.reasons[0]


@pytest.mark.parametrize("task", [5, 6, 8])
def test_the_mat_still_stops_the_clock(task):
    seen = on_table(task, sensor=SensorKind.CAMERA)
    score = score_trial(MODEL, seen.recording, seen.task, seen.arm, Attempt(0.0, completed=True))
    assert (score.status, score.timed_by) == (Status.DONE, TimedBy.TABLE)
