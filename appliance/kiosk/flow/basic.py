"""The three plain kinds of stage: telling, asking and waiting."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Generic, TypeVar

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import Stage, Then
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Picture, Tone, View
from appliance.protocol.tasks import Arm

T = TypeVar("T")

# A job that is done sooner is never mentioned, so the screen does not flash.
QUICK_JOB_S = 0.6


def saying(name: str, picture: Picture, title: Text, *lines: Text, tone: Tone = Tone.CALM) -> View:
    """A view that speaks all its words."""
    return View(name, title, lines, picture, speech=(title, *lines), tone=tone)


class PatientStage(Stage):
    """A stage that takes gestures, can be paused during the test, and is left when nobody is there."""

    pausable = True
    absence_s = 45.0  # with nobody in view and no input, before the kiosk asks whether anyone is there

    @property
    def working_arm(self) -> Arm | None:
        return None

    def interrupt(self) -> Then:
        """Something else takes the screen. Returns the way to go on afterwards."""
        return lambda: self


class Notice(PatientStage):
    """Goes on by itself once it has been said, or sooner by its button."""

    def __init__(self, context: Context, view: View, then: Then, button: Choice = buttons.NEXT) -> None:
        self._context, self._then = context, then
        self._view = replace(view, choices=(button,))

    def view(self) -> View:
        return self._view

    def choose(self, choice: Choice) -> Stage:
        return self._then()

    def advance(self, now_s: float) -> Stage:
        return self._then() if self._context.told else self


class Question(PatientStage):
    """Waits for an answer for as long as it takes."""

    def __init__(self, view: View, answers: Mapping[Choice, Then]) -> None:
        self._view, self._answers = replace(view, choices=tuple(answers)), answers

    def view(self) -> View:
        return self._view

    def choose(self, choice: Choice) -> Stage:
        return self._answers[choice]()


def yes_or_no(view: View, yes: Then, no: Then) -> Question:
    """Neither answer starts with the focus, so that pressing one button again and again answers nothing."""
    question = Question(view, {buttons.YES: yes, buttons.NO: no})
    question.preselected = False
    return question


def unpausable(question: Question) -> Question:
    question.pausable = False
    return question


class Waiting(PatientStage, Generic[T]):
    """Holds the screen until a job on the worker's thread has ended."""

    pausable = False

    def __init__(
        self, context: Context, job: Future[T], done: Callable[[T], Stage], failed: Callable[[str], Stage]
    ) -> None:
        self._context, self._job, self._done, self._failed = context, job, done, failed
        self._since_s = context.now_s

    @property
    def quick(self) -> bool:
        return self._context.now_s - self._since_s < QUICK_JOB_S

    def view(self) -> View:
        return View("waiting", prompts.ONE_MOMENT, picture=Icon.WAIT)

    def advance(self, now_s: float) -> Stage:
        if not self._job.done():
            return self
        if error := self._job.exception():
            return self._failed(str(error))
        return self._done(self._job.result())


def trouble(title: Text, problem: str) -> View:
    """For the patient, a call for staff; for staff, the cause and its remedy."""
    view = saying("trouble", Icon.STAFF, title, prompts.ASK_STAFF, tone=Tone.WARNING)
    return replace(view, lines=(*view.lines, Text.verbatim(problem)))
