"""What happens between the end of an attempt and the answer about it."""

from types import SimpleNamespace
from unittest.mock import Mock

import av
import numpy as np
import pytest

from appliance.kiosk.flow import buttons
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.records import visits
from appliance.records.kinds import Consent
from appliance.records.store import Store
from appliance.records.visits import load_recording
from appliance.results.visit import VisitResult
from appliance.sensors.cues import Go
from appliance.sensors.filming import Filming, video_path
from appliance.sensors.video_writer import VideoWriter
from tests.journeys.room import holding_the_wrist, nobody


def asked_about(room, task):
    room.take_only(task)
    room.until("go")
    room.wait_for("completed")
    room.wait(4)


def walk_away(room):
    room.feed.see = nobody
    room.wait_for("welcome")


def pressing(*choices):
    return lambda room: [room.press(choice) for choice in choices]


WAYS_OUT = {
    "walks away": walk_away,
    "stops": pressing(buttons.PAUSE, buttons.STOP_TEST, buttons.YES),
    "skips": pressing(buttons.PAUSE, buttons.SKIP_TASK, buttons.NO_PROP),
    "another card": lambda room: room.scan(room.enrol().code),
    "the kiosk closes": lambda room: None,
}


@pytest.mark.parametrize("leave", WAYS_OUT.values(), ids=WAYS_OUT)
@pytest.mark.slow
def test_an_attempt_that_is_never_answered_is_kept_with_no_score(open_room, leave):
    film = Mock(notice="")
    room = open_room(consent=Consent(test=True, video=True), film=film)
    asked_about(room, 9)
    leave(room)
    room.kiosk.close()
    with Store.open(room.store.folder) as store:
        (visit,) = visits.history(store, room.profile.id)
        (kept,) = [result for result in visit.trials if result.score]
        assert load_recording(store, kept.id).duration_s > 1
        assert (kept.score.status, kept.score.fas) == (Status.NOT_TRACKED, None)
        assert "did not answer" in kept.score.reasons[0]
        assert VisitResult.of(visit).totals(Arm.LEFT).fas.tasks == 0
        assert visit.ending is not None
    film.keep.assert_called_once_with(kept.id)


@pytest.mark.parametrize("turn_away", ["leaves", "pauses"])
def test_whoever_comes_after_an_unanswered_attempt_is_not_in_its_video(open_room, tmp_path, turn_away):
    writer = VideoWriter()
    film = Filming(SimpleNamespace(send=writer.receive), tmp_path)
    room = open_room(consent=Consent(test=True, video=True), film=film)

    def show(grey):
        writer.add(room.now_s, np.full((48, 64, 4), grey, np.uint8), "bgra", False)

    asked_about(room, 9)
    show(40)
    if turn_away == "leaves":
        room.feed.see = nobody
    else:
        room.press(buttons.PAUSE)
    room.wait(10)
    show(200)
    room.scan(room.enrol().code)
    writer.close()
    with av.open(video_path(tmp_path, room.profile.id, room.visit.trials[0].id)) as video:
        greys = [picture.to_ndarray(format="rgb24").mean() for picture in video.decode(video=0)]
    assert greys == pytest.approx([40], abs=4)


def test_an_unanswered_question_about_help_loses_nothing_and_the_trial_is_offered_again(open_room):
    room = open_room(movement_s=2)
    room.take_only(5)
    room.until("go")
    room.wait(0.8)
    room.feed.see = lambda frame: holding_the_wrist(frame, Arm.LEFT)
    room.until("helped")
    walk_away(room)
    room.feed.see = lambda frame: frame
    room.until("goodbye")
    assert room.statuses == [(5, Status.NOT_TRACKED), (5, Status.DONE)]


def test_an_answer_after_a_pause_stores_the_attempt_once(room):
    asked_about(room, 9)
    pressing(buttons.PAUSE, buttons.GO_ON, buttons.YES)(room)
    room.until("welcome")
    assert room.statuses == [(9, Status.DONE)]


@pytest.mark.parametrize("task", [9, 12])
@pytest.mark.parametrize("put_back", [True, False])
def test_a_second_trip_counts_unless_it_only_put_things_back(room, task, put_back):
    asked_about(room, task)
    first_s = room.subject.attempt(TASKS[task], Arm.LEFT, 1).truth.end_s
    room.feed.sensor.receive(Go(TASKS[task], Arm.LEFT))
    room.wait(15)
    room.press(buttons.YES)
    assert room.view.name == "put_back"
    room.press(buttons.YES if put_back else buttons.NO)
    (result,) = room.visit.trials
    assert result.trial.attempt.tries == (1 if put_back else 2)
    if put_back:
        assert result.score.performance_time_s == pytest.approx(first_s, rel=0.25)
    else:
        assert load_recording(room.store, result.id).duration_s > first_s + 4


@pytest.mark.parametrize(("answer", "status"), [(buttons.YES, Status.NOT_TRACKED), (buttons.NO, Status.DONE)])
def test_cards_that_were_turned_back_in_the_same_trip_get_no_time(room, answer, status):
    asked_about(room, 12)
    room.press(buttons.YES)
    assert room.view.name == "put_back"
    room.press(answer)
    assert room.statuses == [(12, status)]


def test_moving_the_can_back_before_the_answer_is_no_part_of_the_attempt(room):
    room.until("instruction", task=4)
    room.wait_for("completed")
    room.wait(6)
    back_s = room.now_s
    room.feed.sensor.receive(Go(TASKS[8], Arm.LEFT))
    room.wait(8)
    room.press(buttons.YES)
    result = room.visit.trials[-1]
    assert (result.trial.task, result.trial.attempt.tries) == (8, 1)
    assert load_recording(room.store, result.id).times_s[-1] < back_s
