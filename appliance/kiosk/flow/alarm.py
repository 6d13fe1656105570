"""The alarm for a sign of stroke or a fall, and the hold that follows it. Only staff can end either."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.alarm_keeper import RaisedAlarm
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import Waiting
from appliance.kiosk.flow.calls import call_staff
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.records.kinds import Cause, Ending
from appliance.records.store import new_id


class Sounding(Stage):
    """Says what to do about the first unanswered alarm. It never times out, and takes no card."""

    preselected = False

    def __init__(self, context: Context, answered: NextStage) -> None:
        self._context = context
        self._answered = answered
        self._alarm = context.alarms[0]
        self._language = context.language
        self._view = _alarm_view(self._alarm, context.services.centre().emergency_number)

    def view(self) -> View:
        return replace(self._view, tools=(buttons.STAFF,)) if self._context.alarm_area else self._view

    def choose(self, choice: Choice) -> Stage:
        context = self._context
        assert context.alarm_area
        context.language = context.home_language
        return context.alarm_area(self._alarm, partial(context.alarms.remove, self._alarm), self._after_staff)

    def _after_staff(self) -> Stage:
        context = self._context
        context.language = self._language
        return Sounding(context, self._answered) if context.alarms else self._answered()


def raise_alarm(context: Context, cause: Cause, *, go_on: NextStage, home: NextStage) -> Stage:
    """Sound the alarm at once, without waiting for the store.

    The visit goes on only if staff record that the alarm was a mistake.
    """
    visit = context.visit
    assert visit
    services = context.services
    alarm = RaisedAlarm(new_id(), visit.id, cause, services.store.now())
    context.alarms.append(alarm)
    services.save_alarm(alarm)
    cuts_short = not visit.over
    if cuts_short:
        services.end(visit.id, Ending.SAFETY)

    def decide(on_hold: bool) -> Stage:
        if on_hold:
            return home()
        if cuts_short:
            services.reopen(visit.id)
        return go_on()

    return Sounding(
        context, lambda: Waiting(context, services.on_hold(visit.profile), decide, lambda _: home())
    )


def turn_away(home: NextStage) -> Stage:
    """Return the screen for someone who signs in while an alarm still holds."""
    return call_staff(home, prompts.NO_TEST_TODAY, prompts.STAFF_WILL_TALK, prompts.IF_UNWELL)


def _alarm_view(alarm: RaisedAlarm, emergency_number: str) -> View:
    sign = prompts.SIGNS[alarm.cause]
    if alarm.cause.is_stroke_sign:
        title = prompts.EMERGENCY
        advice = prompts.EMERGENCY_LINES
    else:
        title = prompts.COME_AT_ONCE
        advice = prompts.FALL_LINES
    time = prompts.ALARM_TIME.fill(time=f"{alarm.at:%H:%M}")
    number = [prompts.EMERGENCY_NUMBER.fill(number=emergency_number)] if emergency_number else []
    speech = (title, *_spoken_number(emergency_number), *advice, sign, *_spoken_time(alarm.at))
    lines = (*number, *advice, sign, time)
    return View("emergency", title, lines, Icon.EMERGENCY, speech=speech, tone=Tone.EMERGENCY)


def _spoken_number(number: str) -> list[Text]:
    """Return a telephone number digit by digit. One with words in it, such as "112 or 999", is only shown."""
    digits = number.replace(" ", "").replace("-", "")
    return [prompts.DIAL, *(prompts.NUMBERS[int(digit)] for digit in digits)] if digits.isdecimal() else []


def _spoken_time(at: datetime) -> list[Text]:
    """Return a time as a digital clock is read: 9:05 is "nine, zero, five"."""
    minutes = (0, at.minute) if at.minute < 10 else (at.minute,)
    return [prompts.GIVE_TIME, *(prompts.NUMBERS[number] for number in (at.hour, *minutes))]
