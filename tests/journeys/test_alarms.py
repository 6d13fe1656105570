"""Alarms for a sign of stroke or a fall, the hold that follows, calls for staff, and pain."""

from dataclasses import replace
from unittest.mock import Mock, patch

import pytest

from appliance.kiosk import prompts
from appliance.kiosk.alarm_keeper import RaisedAlarm
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.alarm import Sounding
from appliance.kiosk.flow.safety import STROKE_SIGNS
from appliance.kiosk.views import Bell, Icon
from appliance.records import alarms
from appliance.records.kinds import Cause, Ending, Plan, Response
from appliance.records.storage.database import StoreError
from appliance.sensors.interface import Health
from tests.journeys.room import lowered, nobody


def say_yes_to(room, sign=Cause.FACE):
    room.until(f"safety_{sign}")
    room.press(buttons.YES)


def causes(room):
    return [alarm.cause for alarm in alarms.alarms_of(room.store, room.profile.id)]


def is_admitted(room):
    """Sign in, and return True if the kiosk goes on towards a test."""
    room.scan(room.profile.code)
    room.press(buttons.YES)
    if room.view.title == prompts.NO_TEST_TODAY:
        room.press(buttons.HELP_IS_HERE)
        return False
    return room.view.name in ("how_to_choose", "resume")


def sink(room, metres, *, then=None):
    for step in range(1, 11):
        room.feed.see = lambda frame, share=step / 10: lowered(frame, metres * share)
        room.wait(0.1)
    room.feed.see = then or room.feed.see
    room.wait(4)


@pytest.mark.parametrize("sign", STROKE_SIGNS)
def test_a_sign_of_stroke_is_named_with_its_time_and_the_number_to_call(room, sign):
    (room.store.folder / "settings.toml").write_text("[centre]\nemergency_number = 112\n")
    say_yes_to(room, sign)
    (alarm,) = alarms.alarms_of(room.store, room.profile.id)
    shown = " ".join(line.render("en") for line in room.view.lines)
    assert (alarm.cause, room.view.bell, room.visit.ending) == (sign, Bell.ALARM, Ending.SAFETY)
    assert {prompts.EMERGENCY, prompts.SIGNS[sign], *prompts.EMERGENCY_LINES} <= set(room.view.speech)
    assert f"{alarm.at:%H:%M}" in shown
    assert "112" in shown


@pytest.mark.parametrize(
    ("number", "clock", "dialled", "time"),
    [("9-911", (9, 5), "9 9 1 1", "9 0 5"), ("112 or 999", (23, 59), "", "23 59"), ("", (0, 10), "", "0 10")],
)
def test_the_alarm_says_the_number_and_the_time(room, number, clock, dialled, time):
    (room.store.folder / "settings.toml").write_text(f'[centre]\nemergency_number = "{number}"\n')
    now = room.store.now().replace(hour=clock[0], minute=clock[1])
    room.until("safety_pain")
    room.kiosk.context.alarms.append(RaisedAlarm("id", "visit", Cause.FACE, now))
    speech = Sounding(room.kiosk.context, None).view().speech
    said = " ".join(text.render("en") for text in speech)
    assert said.endswith(f"The alarm began at: {time}")
    assert (f"to call is: {dialled} This may" in said) if dialled else (prompts.DIAL not in speech)
    assert set(speech) <= set(prompts.spoken())


def test_the_alarm_outlasts_time_cards_and_a_restart(room):
    say_yes_to(room)
    room.skip_time(3600)
    room.scan(room.enrol().code)
    assert (room.view.bell, room.view.buttons) == (Bell.ALARM, (buttons.STAFF, buttons.HEAR_AGAIN))
    room.start_kiosk()
    assert (room.view.title, room.view.bell) == (prompts.EMERGENCY, Bell.ALARM)
    room.press(buttons.STAFF)
    assert (room.view.name, room.view.bell) == ("welcome", None)
    room.start_kiosk()
    assert room.view.name == "welcome"


def test_an_alarm_that_the_store_refused_outlasts_a_restart(room):
    room.until("safety_new_face_droop")
    with patch.object(room.store, "commit", side_effect=StoreError("locked")):
        room.press(buttons.YES)
    assert (room.view.bell, causes(room)) == (Bell.ALARM, [])
    room.start_kiosk()
    room.press(buttons.STAFF)
    assert causes(room) == [Cause.FACE]
    assert not is_admitted(room)


@pytest.mark.parametrize(("response", "next_day"), [(None, False), (Response.EMERGENCY_CALLED, True)])
def test_nobody_is_tested_that_day_nor_later_until_staff_say_what_was_done(room, response, next_day):
    say_yes_to(room)
    room.response = response
    room.press(buttons.STAFF)
    assert not is_admitted(room)
    room.pass_days(1)
    assert is_admitted(room) == next_day


def test_after_a_slip_of_the_hand_the_questions_are_asked_again(room):
    say_yes_to(room, Cause.SPEECH)
    room.response = Response.MISTAKE
    room.press(buttons.STAFF)
    assert room.view.name == "safety_new_face_droop"
    room.until("instruction")
    room.kiosk._go_home()
    assert room.visit.ending is Ending.LEFT


@pytest.mark.parametrize(
    ("metres", "then", "expected"),
    [(0.6, None, [Cause.DROPPED]), (0.4, nobody, [Cause.DROPPED]), (0.2, None, []), (0, nobody, [])],
    ids=["to the floor", "behind the table", "a stoop", "walks away"],
)
@pytest.mark.slow
def test_a_drop_towards_the_floor_calls_staff(room, metres, then, expected):
    room.until("instruction")
    sink(room, metres, then=then)
    assert causes(room) == expected
    assert (room.view.bell is Bell.ALARM) == bool(expected)


@pytest.mark.slow
def test_a_drop_is_noticed_where_no_floor_is_seen_and_a_false_alarm_loses_nothing(room):
    room.feed.see = without_floor = lambda frame: replace(frame, floor=None)
    room.until("instruction", task=2)
    for step in range(1, 25):
        room.feed.see = lambda frame, step=step: without_floor(lowered(frame, min(0.06 * step, 0.6)))
        room.wait(0.1)
    assert causes(room) == [Cause.DROPPED]
    room.feed.see = without_floor
    room.response = Response.MISTAKE
    room.press(buttons.STAFF)
    room.until("task_over")
    assert [task for task, _ in room.statuses] == [3, 5]


@pytest.mark.parametrize("sensor_fails", [False, True])
@pytest.mark.slow
def test_vanishing_while_standing_calls_staff_unless_the_sensor_has_stopped(open_room, sensor_fails):
    room = open_room(plan=Plan("full", standing_cleared=True))
    room.take_only(15)
    room.until("ready")
    room.feed.see = nobody
    room.feed.health = Health.RECOVERING if sensor_fails else Health.RUNNING
    room.wait(5)
    assert causes(room) == ([] if sensor_fails else [Cause.VANISHED])


@pytest.mark.parametrize("name", ["welcome", "sign_in", "safety_pain", "instruction"])
def test_a_call_for_staff_chimes_until_they_come_and_then_the_screen_is_back(room, name):
    room.until(name)
    room.press(buttons.CALL_STAFF)
    room.feed.see = nobody
    room.skip_time(3600)
    assert room.view.bell is Bell.CALL
    room.press(buttons.HELP_IS_HERE)
    assert (room.view.name, room.view.bell) == (name, None)


def test_no_symptom_is_answered_with_a_tick_or_a_cross(room):
    room.until("safety_pain")
    room.press(buttons.YES)
    asked = [view for view in room.shown if view.name.startswith("safety")]
    assert len(asked) == 6
    assert {tuple(choice.icon for choice in view.choices) for view in asked} == {(Icon.UNWELL, Icon.WELL)}


@pytest.mark.parametrize("answer", [buttons.YES, buttons.NO])
@pytest.mark.slow
def test_pain_is_asked_about_at_the_end(room, answer):
    room.take_only(5)
    room.until("pain_after")
    room.press(answer)
    pain = answer == buttons.YES
    assert (room.visit.pain_after, room.view.bell is Bell.CALL) == (pain, pain)
    room.until("goodbye")
    assert room.visit.ending is Ending.FINISHED


@pytest.mark.slow
def test_someone_standing_sits_for_a_rest_and_stands_again_only_beside_staff(open_room):
    room = open_room(plan=Plan("full", standing_cleared=True))
    room.take_only(15)
    room.until("ready")
    room.press(buttons.PAUSE)
    room.press(buttons.REST)
    assert room.view.title == prompts.SIT_DOWN
    room.until("rest")
    room.press(buttons.GO_ON)
    assert room.view.title == prompts.STAFF_BESIDE_YOU


def with_pin(room):
    """Make the room ask for the staff's PIN, which is given only while `given` is true."""
    area = Mock(given=False)
    area.side_effect = lambda passed, back: passed() if area.given else back()
    room.kiosk.context.pin_area = area
    return area


@pytest.mark.parametrize(
    ("screen", "press", "waits_s"),
    [("safety_pain", None, 90), ("safety_pain", buttons.PAUSE, 300), ("call_helper", None, 600)],
)
def test_someone_who_stops_answering_brings_staff(room, screen, press, waits_s):
    room.until(screen)
    if press:
        room.press(press)
    room.feed.sensor.due_s += waits_s - 3
    room.step(seconds=waits_s - 2)  # the last second has frames, in which the person is seen
    assert room.view.name != "still_there"
    room.wait(3)
    assert room.view.name == "still_there"
    room.skip_time(61)
    assert (room.view.name, room.view.bell) == ("welcome", Bell.CALL)
    room.press(buttons.HELP_IS_HERE)
    assert room.view.bell is None


@pytest.mark.parametrize("why", ["pain", "no sound"])
def test_after_pain_or_with_no_sound_a_test_needs_the_pin(room, why):
    pin = with_pin(room)
    button = buttons.HELP_IS_HERE if why == "pain" else buttons.STAFF
    if why == "pain":
        room.until("safety_pain")
        for choice in (buttons.YES, buttons.YES, buttons.HELP_IS_HERE):
            room.press(choice)
    room.kiosk.context.has_sound = why == "pain"
    for pin.given, screen in ((False, "welcome"), (True, "how_to_choose")):
        room.scan(room.profile.code)
        room.press(buttons.YES)
        room.press(button)
        assert room.view.name == screen


@pytest.mark.slow
def test_nobody_stands_on_their_own_word_nor_once_the_therapist_has_gone(open_room):
    room = open_room(plan=Plan("full", standing_cleared=True))
    pin = with_pin(room)
    room.take_only(15, trials=2)
    room.until("staff_beside")
    room.press(buttons.YES)
    assert room.view.name == "staff_beside"
    room.kiosk.context.examiner = Mock(**{"between_tasks.return_value": None})
    room.until("ready")
    room.kiosk.context.examiner = None
    room.until("sit_down")
    pin.given = True
    room.until("task_over")
    assert room.names.count("stand") == 2


@pytest.mark.parametrize("signed_out", [False, True])
def test_a_fall_is_noticed_from_a_low_seat_and_just_after_the_visit(room, signed_out):
    room.feed.see = lambda frame: lowered(frame, 0.25)
    room.wait(1)
    room.until("safety_new_face_droop")
    assert room.kiosk.context.visit.falls._highest_m < 0.85
    if signed_out:
        for button in (buttons.PAUSE, buttons.STOP_TEST, buttons.YES):
            room.press(button)
    for step in range(1, 20):
        room.feed.see = lambda frame, step=step: lowered(frame, min(0.25 + 0.06 * step, 0.6))
        room.wait(0.1)
    assert room.view.bell is (Bell.CALL if signed_out else Bell.ALARM)
