"""The stages that interrupt a test: a pause, a rest, a stopped sensor, or a person who has left."""

from dataclasses import replace

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import (
    PatientStage,
    Question,
    problem_view,
    spoken_view,
    unpausable,
    yes_or_no,
)
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.sensors.interface import Health

STEADY_AGAIN_S = 1.0
PRESENCE_TIMEOUT_S = 60.0
RESTING_S = 300.0  # before someone who chose a break is asked whether they are still there

_STILL_THERE = spoken_view("still_there", Icon.PERSON, prompts.STILL_THERE, tone=Tone.WARNING)


def pause_menu(go_on: NextStage, rest: NextStage | None, skip: NextStage | None, stop: NextStage) -> Stage:
    """Return the pause menu. An action that is None gets no button, and stopping must be confirmed."""

    def confirm() -> Stage:
        view = spoken_view("stop", Icon.STOP, prompts.REALLY_STOP, prompts.CAN_RESUME)
        return unpausable(yes_or_no(view, yes=stop, no=lambda: menu, icons=(Icon.STOP, Icon.NEXT)))

    answers = {buttons.GO_ON: go_on, buttons.REST: rest, buttons.SKIP_TASK: skip, buttons.STOP_TEST: confirm}
    view = spoken_view("paused", Icon.PAUSE, prompts.PAUSED, prompts.NO_HURRY)
    menu = unpausable(Question(view, {choice: then for choice, then in answers.items() if then}))
    menu.silence_s = RESTING_S
    return menu


def rest_screen(go_on: NextStage) -> Stage:
    """Return the rest screen, which waits until the person chooses to go on."""
    rest = Question(spoken_view("rest", Icon.REST, prompts.RESTING, prompts.NO_HURRY), {buttons.GO_ON: go_on})
    rest.silence_s = RESTING_S
    return rest


def offer_rest(rest: NextStage, go_on: NextStage) -> Stage:
    """Return the question whether the person would like a rest."""
    view = spoken_view("offer_rest", Icon.REST, prompts.OFFER_REST)
    return Question(view, {buttons.GO_ON: go_on, buttons.REST: rest})


class WaitingForPatient(PatientStage):
    """Waits until the sensor is running and sees the patient again."""

    def __init__(self, context: Context, found: NextStage, search_again: NextStage) -> None:
        self._context = context
        self._found = found
        self._search_again = search_again

    def view(self) -> View:
        context = self._context
        if context.feed.health is Health.MISSING:
            return problem_view(prompts.SENSOR_STOPPED, context.feed.problem)
        if not context.sensor_runs:
            return spoken_view(
                "sensor_stopped", Icon.CAMERA, prompts.SENSOR_STOPPED, prompts.SENSOR_RESTARTING
            )
        view = spoken_view("unseen", context.skeleton(), prompts.CANNOT_SEE_YOU, prompts.FACE_THE_CAMERA)
        return replace(view, choices=(buttons.HERE,))

    def choose(self, choice: Choice) -> Stage:
        return self._search_again()

    def advance(self, now_s: float) -> Stage:
        context = self._context
        back = context.sensor_runs and context.sees_patient and context.scene.recent(STEADY_AGAIN_S)
        return self._found() if back else self


class Motionless(Question):
    """Follows an attempt with no movement and no answer. `here` is the next stage if the person responds.

    They have been silent for long enough, so the kiosk's check for presence takes over at once.
    """

    silence_s = 0.0

    def __init__(self, here: NextStage) -> None:
        super().__init__(_STILL_THERE, {buttons.HERE: here})
        self._here = here

    def interrupt(self) -> NextStage:
        return self._here


class PresenceCheck(PatientStage):
    """Hides the current screen behind "Are you still there?", and calls `gone` if nobody answers."""

    pausable = False

    def __init__(self, context: Context, here: NextStage, gone: NextStage) -> None:
        self._here = here
        self._gone = gone
        self._until_s = context.now_s + PRESENCE_TIMEOUT_S

    def view(self) -> View:
        return replace(_STILL_THERE, choices=(buttons.HERE,))

    def choose(self, choice: Choice) -> Stage:
        return self._here()

    def advance(self, now_s: float) -> Stage:
        return self._gone() if now_s >= self._until_s else self

    def interrupt(self) -> NextStage:
        return self._here
