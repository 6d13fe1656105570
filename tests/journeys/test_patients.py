"""Each kind of patient, from the home screen to what is stored."""

from concurrent.futures import Future
from dataclasses import replace
from itertools import groupby
from statistics import median

import pytest

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.views import Bell
from appliance.motion.recording import SensorKind
from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import TASKS, Arm
from appliance.records.kinds import Completion, Consent, Ending, Plan
from appliance.records.visits import history, load_recording
from appliance.sensors.cues import Go
from appliance.simulation.people import Person, Severity, draw_person
from appliance.simulation.performance import Outcome
from tests.journeys.room import holding_the_wrist, nobody, with_arm

ALL_DONE = [(task, Status.DONE) for task in (3, 5, 6, 8)]


def test_a_healthy_person_finishes_with_good_scores_and_true_times(open_room):
    room = open_room(plan=Plan("short", all_trials=True))
    room.until("goodbye")
    assert room.statuses == [pair for pair in ALL_DONE for _ in range(3)]
    assert room.visit.ending is Ending.FINISHED
    assert room.visit.totals(Arm.LEFT).fas_mean >= 4.5
    for result in room.visit.trials:
        score = result.score
        trial = result.trial
        assert trial.completion is (Completion.ASKED if trial.task == 8 else Completion.SEEN)
        assert trial.placement.distance_cm == pytest.approx(146, abs=8)
        assert len(load_recording(room.store, result.id)) > 30
        assert score.movement_time_s <= score.performance_time_s
    for task, outcome in room.visit.tasks(Arm.LEFT).items():
        truths = [room.subject.attempt(TASKS[task], Arm.LEFT, number).truth for number in (1, 2, 3)]
        assert outcome.time.seconds == pytest.approx(median(truth.end_s for truth in truths), abs=0.25)


def test_the_results_say_what_is_estimated_and_compare_with_healthy_people(room):
    summary = " ".join(line.render("en") for line in room.until("results").lines)
    assert "4 of 4" in summary
    assert "(measured)" in summary
    assert f"{room.visit.totals(Arm.LEFT).fas.total} of 20 (estimated)" in summary
    assert prompts.NO_DIAGNOSIS in room.until("healthy").lines


def test_a_very_slow_person_is_never_cut_short(open_room):
    room = open_room(person=replace(draw_person(2, Severity.SEVERE), paralysed=False), movement_s=25)
    room.until("goodbye")
    assert room.statuses == ALL_DONE
    for result in room.visit.trials:
        assert load_recording(room.store, result.id).times_s[-1] > result.trial.attempt.go_s + 24
        assert result.score.fas <= 3


def test_someone_who_cannot_move_stops_early_and_scores_nought(open_room):
    room = open_room(plan=Plan("short"), outcome=Outcome.STILL, noise=0.5)
    room.until("goodbye")
    outcomes = room.visit.tasks(Arm.LEFT).values()
    assert [(outcome.status, outcome.fas, outcome.time.seconds) for outcome in outcomes] == [
        (Status.UNABLE, 0, 120)
    ] * 4
    assert room.names.count("go") == 4  # and is not made to fail three times at each


def test_the_time_limit_ends_an_attempt(open_room):
    room = open_room(outcome=Outcome.STILL, noise=0.3)
    room.until("go")
    room.wait(119)
    assert not room.statuses
    room.wait(2)
    room.press(buttons.HERE)
    assert room.statuses == [(3, Status.UNABLE)]
    assert room.visit.trials[0].trial.completion is Completion.TIME_LIMIT


def test_someone_who_neither_moves_nor_answers_gets_staff_and_no_score(open_room):
    room = open_room(outcome=Outcome.STILL, noise=0.3)
    room.until("go")
    room.wait(121)
    room.skip_time(61)
    assert (room.view.name, room.view.bell) == ("welcome", Bell.CALL)
    assert room.statuses == [(3, Status.NOT_TRACKED)]


@pytest.mark.parametrize(("task", "most_tries"), [(5, 1), (3, 3)])
def test_a_task_that_a_webcam_cannot_time_is_offered_only_once(open_room, monkeypatch, task, most_tries):
    room = open_room()
    room.feed.kind = SensorKind.CAMERA
    unseen = Future()
    unseen.set_result(TrialOutcome(Status.NOT_TRACKED))
    monkeypatch.setattr(room.kiosk.context.services, "save_trial", lambda *_: unseen)
    room.take_only(task)
    room.until("task_over")
    assert room.names.count("go") == most_tries


def test_a_quick_half_reach_is_asked_about_and_is_unable(open_room):
    room = open_room(outcome=Outcome.PARTIAL, movement_s=0.5, noise=0.5)
    room.until("instruction", task=3)
    room.wait_for("completed")
    room.press(buttons.NO)
    assert (room.visit.trials[-1].score.status, room.visit.trials[-1].score.fas) == (Status.UNABLE, 1)
    assert Status.DONE not in dict(room.statuses).values()


def test_a_claim_that_the_sensor_contradicts_gets_no_score(open_room):
    room = open_room(outcome=Outcome.STILL)
    room.until("go")
    room.wait(2)
    room.press(buttons.FINISHED)
    assert room.statuses == [(3, Status.NOT_TRACKED)]
    assert room.view.progress.task == 1


@pytest.mark.slow
def test_the_wrong_arm_gets_a_kind_prompt_and_no_score(room):
    room.until("instruction", task=2)
    room.feed.hear = lambda cue: replace(cue, arm=Arm.RIGHT) if isinstance(cue, Go) else cue
    assert room.until("wrong_arm").title == prompts.USE_ARM[Arm.LEFT]
    assert room.statuses == ALL_DONE[:1]
    room.feed.hear = lambda cue: cue
    room.until("goodbye")
    assert room.statuses == ALL_DONE


@pytest.mark.parametrize(("answer", "stored"), [(buttons.YES, ALL_DONE[:1]), (buttons.NO, [])])
@pytest.mark.slow
def test_when_the_other_arm_moved_more_the_person_says_which_they_used(room, answer, stored):
    room.until("go")
    room.feed.see = lambda frame: with_arm(frame, Arm.RIGHT, (0.7, -0.5))
    assert room.until("which_arm").title == prompts.USED_ARM[Arm.LEFT]
    room.press(answer)
    room.kiosk.context.leave_attempt()
    assert room.statuses == stored


def test_nobody_stands_for_longer_than_the_standing_task_takes(open_room):
    room = open_room(plan=Plan("full", standing_cleared=True))
    room.take_only(15)
    room.until("task_over")
    order = ["call_helper", "table", "camera", "props", "instruction", "staff_beside", "stand"]
    assert [name for name, _ in groupby(room.names) if name in order] == order
    assert prompts.SIT_DOWN in room.view.speech


def test_help_from_the_other_hand_is_asked_about_and_caps_the_score(open_room):
    room = open_room(movement_s=2)
    room.until("go", task=2)
    room.wait(0.8)
    room.feed.see = lambda frame: holding_the_wrist(frame, Arm.LEFT)
    room.until("helped")
    room.press(buttons.YES)
    assert room.visit.trials[-1].trial.attempt.helped
    assert room.visit.trials[-1].score.fas == 2


def start_early(room):
    room.until("ready")
    step = room.kiosk.context.visit.step
    room.feed.sensor.receive(Go(step.task, step.arm))
    room.wait(1.6)


def test_a_false_start_is_taken_again(room):
    start_early(room)
    assert room.view.title == prompts.TOO_EARLY
    assert not room.statuses
    room.until("task_over")
    assert room.statuses == ALL_DONE[:1]


def test_someone_who_always_starts_early_is_timed_from_their_own_start(room):
    for _ in range(3):
        room.feed.hear = lambda cue: None if isinstance(cue, Go) else cue
        start_early(room)
    room.until("task_over")
    (result,) = room.visit.trials
    assert result.score.status is Status.DONE
    assert result.score.performance_time_s is None
    assert result.score.movement_time_s < 1


def test_someone_who_leaves_half_way_is_forgotten_and_resumes_later(room):
    room.until("instruction", task=3)
    room.feed.see = nobody
    room.wait_for("still_there")
    home = room.until("welcome", answering=False)
    assert (home.progress, home.good_side) == (None, None)
    assert room.visit.ending is Ending.LEFT
    room.feed.see = lambda frame: frame
    room.until("resume")
    room.until("goodbye")
    assert len(history(room.store, room.profile.id)) == 1
    assert room.statuses == ALL_DONE
    assert room.said(prompts.NEW_FACE) == 2


def test_whoever_comes_back_after_a_short_absence_says_who_they_are(room):
    room.until("start_position", task=2)
    room.feed.see = nobody
    room.wait(10)
    room.feed.see = lambda frame: frame
    room.wait_for("identity")
    room.press(buttons.NO)
    assert room.view.name == "welcome"
    assert room.statuses == ALL_DONE[:1]


@pytest.mark.slow
def test_both_arms_begin_with_the_less_affected_one(open_room):
    room = open_room(plan=Plan("short", (Arm.LEFT, Arm.RIGHT), 1), person=Person(lean_m=0.1), seed=1)
    room.until("goodbye")
    assert [result.trial.arm for result in room.visit.trials] == [Arm.RIGHT] * 4 + [Arm.LEFT] * 4
    assert room.statuses == ALL_DONE * 2
    assert room.names.count("results") == 2


@pytest.mark.slow
def test_a_volunteer_takes_both_arms_and_the_visit_is_marked(open_room):
    room = open_room(weak_arm=None, consent=Consent(test=True, volunteer=True))
    room.until("goodbye")
    assert room.visit.visit.volunteer
    assert room.statuses == ALL_DONE * 2
