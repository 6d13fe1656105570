"""The end rules on simulated sightings, and what scoring makes of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from appliance.motion.recording import Recording, SensorKind
from appliance.motion.table import MatTrouble, Patch, TableSighting, TableTrack
from appliance.protocol.mat import props_of
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS
from appliance.records.storage import table_codec
from appliance.records.storage.envelope import BadRecord
from appliance.scoring.completion.setup import Placing, find_props
from appliance.scoring.completion.verdict import Seen
from appliance.scoring.fas import score_recording, score_trial
from appliance.scoring.healthy.measures import MOVEMENT_TIME, values_of
from appliance.scoring.model_registry import ModelRegistry
from appliance.scoring.score import Attempt, TimedBy
from appliance.simulation.failures import Failure, failures_of
from tests.scoring.tabletop import on_table

SAID_YES = Attempt(0.0, completed=True)
LANDINGS = (1, 2, 5, 6)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return ModelRegistry(tmp_path_factory.mktemp("data")).current(SensorKind.KINECT2)


@cache
def pencil(failure=None):
    return on_table(9, failure=failure)


def score_of(model, attempt, said=SAID_YES):
    return score_trial(model, attempt.recording, attempt.task, attempt.arm, said)


@pytest.mark.slow
@pytest.mark.parametrize("number", TASKS)
def test_each_task_is_timed_by_its_end_rule(number):
    for seed in (0, 1):
        attempt = on_table(number, seed)
        verdict = attempt.verdict
        assert verdict.seen is Seen.DONE or (number in LANDINGS and verdict.seen is Seen.UNSURE)
        assert verdict.end_s == pytest.approx(attempt.end_s, abs=0.25)


@pytest.mark.slow
@pytest.mark.parametrize("number", TASKS)
def test_no_way_of_failing_is_seen_as_done(number):
    for seed, failure in enumerate(failures_of(TASKS[number])):
        attempt = on_table(number, seed, failure)
        assert attempt.end_s is None
        assert attempt.verdict.seen is not Seen.DONE, failure


def test_the_table_stops_the_clock(model):
    score = score_of(model, pencil())
    assert (score.status, score.timed_by, score.time_approximate) == (Status.DONE, TimedBy.TABLE, False)
    assert score.performance_time_s == pytest.approx(pencil().end_s, abs=0.15)
    assert score.table_doubt == ""


def test_a_movement_that_the_skeleton_ends_early_is_rated_and_explained_whole(model):
    attempt = on_table(5, movement_s=1.0)
    table = attempt.recording.table
    slower = TableTrack(np.where(table.times_s > 0, 1.7, 1) * table.times_s, table.sightings)
    times_s = np.arange(-0.6, slower.times_s[-1], 1 / 30)
    rows = np.arange(len(times_s)).clip(max=len(attempt.recording) - 1)
    longer = replace(Recording.of(times_s, attempt.recording.positions_m[rows]), table=slower)
    score = score_of(model, replace(attempt, recording=longer))
    assert score.end_s == pytest.approx(1.7 * attempt.end_s, abs=0.2)
    assert score.features["movement_time_s"] == pytest.approx(score.movement_time_s, abs=0.01)
    assert any(f"took {score.movement_time_s:.1f} s" in reason for reason in score.reasons)


def test_healthy_people_are_compared_by_the_skeleton_with_or_without_the_mat(model):
    bare = replace(pencil(), recording=replace(pencil().recording, table=None))
    with_mat, without = score_of(model, pencil()), score_of(model, bare)
    assert values_of(with_mat)[MOVEMENT_TIME] == values_of(without)[MOVEMENT_TIME]
    assert (without.timed_by, without.time_approximate) == (TimedBy.SKELETON, True)
    assert without.table_doubt == "the mat was not seen"


@pytest.mark.parametrize(
    ("failure", "why"),
    [
        (Failure.NO_GRASP, "the pencil stayed on its outline"),
        (Failure.LIFTED_AT_EDGE, "the pencil was slid to the table's edge"),
    ],
)
def test_a_yes_that_the_table_contradicts_gets_no_score(model, failure, why):
    attempt = pencil(failure)
    score = score_of(model, attempt)
    assert (score.status, score.reasons) == (Status.NOT_TRACKED, (f"the task was taken for done, but {why}",))
    assert score_of(model, attempt, Attempt(0.0, completed=False)).reasons[0] == why
    [from_file] = score_recording(model, attempt.recording, attempt.task, attempt.arm)
    assert from_file.status is not Status.DONE


@pytest.mark.parametrize("trouble", MatTrouble)
def test_trouble_with_the_mat_leaves_it_to_the_person(model, trouble):
    attempt = pencil().seen(lambda time_s, seen: TableSighting(None, trouble) if time_s > 0.5 else seen)
    assert attempt.verdict.seen is Seen.UNSEEN
    score = score_of(model, attempt)
    assert (score.status, score.timed_by) == (Status.DONE, TimedBy.SKELETON)
    assert score.table_doubt


def test_a_hidden_prop_is_neither_done_nor_not_done():
    attempt = pencil().seen(lambda time_s, seen: replace(seen, patches=()) if time_s > 1 else seen)
    assert (attempt.verdict.seen, attempt.verdict.why) == (Seen.UNSEEN, "the pencil was hidden")


def test_green_clothes_cannot_stand_in_for_the_prop():
    def with_cuff(time_s, seen):
        wrist_m = np.append(seen.hand.rays[0], 1.0) if seen.hand else np.array([0, 0, 1.0])
        return replace(
            seen, patches=(*seen.patches, Patch.around(wrist_m + 0.012 * np.vstack([np.eye(3), -np.eye(3)])))
        )

    assert pencil(Failure.NO_GRASP).seen(with_cuff).verdict.seen is not Seen.DONE


def test_without_depth_a_lift_is_timed_but_asked_about():
    attempt = on_table(9, sensor=SensorKind.CAMERA)
    assert attempt.verdict.seen is Seen.UNSURE
    assert attempt.verdict.end_s == pytest.approx(attempt.end_s, abs=0.15)


def test_a_prop_is_found_on_its_outline_or_elsewhere_or_missing():
    attempt = pencil()
    start = attempt.recording.table.sightings[0]
    [prop] = props_of(attempt.task, attempt.arm)
    assert find_props([prop], start)[0].placing is Placing.ON_OUTLINE
    [moved] = find_props([replace(prop, place_m=(0.1, 0.3))], start)
    assert moved.placing is Placing.ELSEWHERE
    assert moved.place_m == pytest.approx(prop.place_m, abs=0.005)
    assert find_props(props_of(TASKS[14], attempt.arm), start)[0].placing is Placing.MISSING


def test_stored_sightings_are_judged_as_the_live_ones_were():
    attempt = pencil().seen(
        lambda time_s, seen: (
            TableSighting(None, MatTrouble.POOR_LIGHT) if time_s < -0.5 else replace(seen, fingertips_m=0.25)
        )
    )
    track = attempt.recording.table
    stored = table_codec.as_stored(track)
    assert [each.trouble for each in stored.sightings] == [each.trouble for each in track.sightings]
    assert stored.sightings[-1].fingertips_m == 0.25
    assert table_codec.pack(stored) == table_codec.pack(track)
    again = replace(attempt, recording=replace(attempt.recording, table=stored)).verdict
    assert (again.seen, again.end_s) == (Seen.DONE, attempt.verdict.end_s)


@pytest.mark.parametrize("keep", [0, 3, 200, -30])
def test_damaged_sightings_are_refused_by_name(keep):
    with pytest.raises(BadRecord, match="table cannot be read"):
        table_codec.unpack(table_codec.pack(pencil().recording.table)[:keep])


def test_a_checker_that_is_hidden_in_the_fingers_is_not_yet_on_the_stack():
    attempt = on_table(11)
    hidden_s = (attempt.end_s - 1.0, attempt.end_s + 0.3)
    hidden = attempt.seen(
        lambda t, seen: replace(seen, patches=()) if hidden_s[0] < t < hidden_s[1] else seen
    )
    assert hidden.verdict.end_s == pytest.approx(attempt.end_s, abs=0.2)


def test_without_depth_a_can_in_line_with_the_lips_is_asked_about():
    assert on_table(8, sensor=SensorKind.CAMERA).verdict.seen is Seen.UNSURE


def test_a_weight_in_the_air_does_not_pass_the_line():
    def nearer(time_s, seen):
        return replace(seen, patches=tuple(replace(p, depth_m=p.depth_m - 0.25) for p in seen.patches))

    assert on_table(7).seen(nearer).verdict.seen is Seen.UNSURE
