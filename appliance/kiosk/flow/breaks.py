"""What breaks into a test: a pause, a rest, a sensor that stops, a person who leaves."""

from dataclasses import replace

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import PatientStage, Question, saying, trouble, unpausable, yes_or_no
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import Stage, Then
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.sensors.interface import Health

STEADY_AGAIN_S = 1.0
LAST_CALL_S = 60.0


def paused(go_on: Then, rest: Then | None, skip: Then | None, stop: Then) -> Stage:
    def confirm() -> Stage:
        view = saying("stop", Icon.STOP, prompts.REALLY_STOP, prompts.CAN_RESUME)
        return unpausable(yes_or_no(view, yes=stop, no=lambda: menu))

    answers = {buttons.GO_ON: go_on, buttons.REST: rest, buttons.SKIP_TASK: skip, buttons.STOP_TEST: confirm}
    view = saying("paused", Icon.PAUSE, prompts.PAUSED, prompts.NO_HURRY)
    menu = unpausable(Question(view, {choice: then for choice, then in answers.items() if then}))
    return menu


def resting(go_on: Then) -> Stage:
    return Question(saying("rest", Icon.REST, prompts.RESTING, prompts.NO_HURRY), {buttons.GO_ON: go_on})


def offer_rest(rest: Then, go_on: Then) -> Stage:
    view = saying("offer_rest", Icon.REST, prompts.OFFER_REST)
    return Question(view, {buttons.GO_ON: go_on, buttons.REST: rest})


class Unseen(PatientStage):
    """The sensor has stopped, or does not see the patient. It goes on by itself when both are well again."""

    def __init__(self, context: Context, found: Then, look_afresh: Then) -> None:
        self._context, self._found, self._look_afresh = context, found, look_afresh

    def view(self) -> View:
        context = self._context
        if context.feed.health is Health.MISSING:
            return trouble(prompts.SENSOR_STOPPED, context.feed.problem)
        if not context.sensor_runs:
            return saying("sensor_stopped", Icon.CAMERA, prompts.SENSOR_STOPPED, prompts.SENSOR_RESTARTING)
        view = saying("unseen", context.skeleton(), prompts.CANNOT_SEE_YOU, prompts.FACE_THE_CAMERA)
        return replace(view, choices=(buttons.HERE,))

    def choose(self, choice: Choice) -> Stage:
        return self._look_afresh()

    def advance(self, now_s: float) -> Stage:
        context = self._context
        back = context.sensor_runs and context.sees_patient and context.scene.recent(STEADY_AGAIN_S)
        return self._found() if back else self


class LastCall(PatientStage):
    """Covers the person's screen, and goes home if nobody answers."""

    pausable = False

    def __init__(self, context: Context, here: Then, gone: Then) -> None:
        self._here, self._gone = here, gone
        self._until_s = context.now_s + LAST_CALL_S

    def view(self) -> View:
        view = saying("still_there", Icon.PERSON, prompts.STILL_THERE, tone=Tone.WARNING)
        return replace(view, choices=(buttons.HERE,))

    def choose(self, choice: Choice) -> Stage:
        return self._here()

    def advance(self, now_s: float) -> Stage:
        return self._gone() if now_s >= self._until_s else self
