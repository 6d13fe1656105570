"""The general-purpose stages: a notice, a question, and waiting for a job."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Generic, TypeVar

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Picture, Tone, View
from appliance.protocol.tasks import Arm

T = TypeVar("T")

# A job that is done sooner is never mentioned, so the screen does not flash.
QUICK_JOB_S = 0.6


def spoken_view(name: str, picture: Picture, title: Text, *lines: Text, tone: Tone = Tone.CALM) -> View:
    """Return a view whose title and lines are all spoken."""
    return View(name, title, lines, picture, speech=(title, *lines), tone=tone)


class PatientStage(Stage):
    """A stage that accepts gestures, can be paused during the test, and times out when nobody is there."""

    pausable = True
    may_call_staff = True
    watches_falls = True
    absence_s = 45.0  # with nobody in view and no input, before the kiosk asks whether anyone is there
    silence_s = 90.0  # the same with someone in view, who may have been taken ill

    @property
    def working_arm(self) -> Arm | None:
        """The arm that is doing a task now, if any. Holding it out to the side is not a gesture."""
        return None

    def interrupt(self) -> NextStage:
        """Give up the screen, as for a pause, and return a function that gives the stage to resume with."""
        return lambda: self


class Notice(PatientStage):
    """A message that moves on once it has been spoken, or sooner if its button is pressed."""

    def __init__(
        self,
        context: Context,
        view: View,
        then: NextStage,
        button: Choice = buttons.NEXT,
        tools: Mapping[Choice, NextStage] | None = None,
    ) -> None:
        self._context = context
        self._then = then
        self._tools = tools or {}
        self._view = replace(view, choices=(button,), tools=(*view.tools, *self._tools))

    def view(self) -> View:
        return self._view

    def choose(self, choice: Choice) -> Stage:
        return self._tools.get(choice, self._then)()

    def advance(self, now_s: float) -> Stage:
        return self._then() if self._context.speech_finished else self


class Question(PatientStage):
    """A screen with a button for each answer, which waits until one is chosen."""

    def __init__(
        self, view: View, answers: Mapping[Choice, NextStage], tools: Mapping[Choice, NextStage] | None = None
    ) -> None:
        tools = tools or {}
        self._view = replace(view, choices=tuple(answers), tools=(*view.tools, *tools))
        self._answers = {**answers, **tools}

    def view(self) -> View:
        return self._view

    def choose(self, choice: Choice) -> Stage:
        return self._answers[choice]()


def yes_or_no(
    view: View, yes: NextStage, no: NextStage, icons: tuple[Icon, Icon] = (Icon.YES, Icon.NO)
) -> Question:
    """Return a yes/no question. Neither answer starts with the focus, so repeated presses answer nothing."""
    question = Question(
        view, {replace(buttons.YES, icon=icons[0]): yes, replace(buttons.NO, icon=icons[1]): no}
    )
    question.preselected = False
    return question


def unpausable(question: Question) -> Question:
    """Remove the Pause button from a question, and return the question."""
    question.pausable = False
    return question


class Waiting(PatientStage, Generic[T]):
    """Waits for a job on the worker thread, then calls `done` with its result or `failed` with its error."""

    pausable = False

    def __init__(
        self, context: Context, job: Future[T], done: Callable[[T], Stage], failed: Callable[[str], Stage]
    ) -> None:
        self._context = context
        self._job = job
        self._done = done
        self._failed = failed
        self._since_s = context.now_s

    @property
    def quick(self) -> bool:
        """True while the wait is too short to be shown."""
        return self._context.now_s - self._since_s < QUICK_JOB_S

    def view(self) -> View:
        return View("waiting", prompts.ONE_MOMENT, picture=Icon.WAIT)

    def advance(self, now_s: float) -> Stage:
        if not self._job.done():
            return self
        error = self._job.exception()
        if error:
            return self._failed(str(error))
        return self._done(self._job.result())


def problem_view(title: Text, problem: str) -> View:
    """Return a view that asks the patient to call staff, and shows staff the problem."""
    view = spoken_view("trouble", Icon.STAFF, title, prompts.ASK_STAFF, tone=Tone.WARNING)
    return replace(view, lines=(*view.lines, Text.verbatim(problem)))
