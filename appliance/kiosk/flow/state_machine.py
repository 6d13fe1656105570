"""The kiosk as its main loop sees it: time, frames and input go in, and a view comes out.

`entrance.py` and `task_sequence.py` say which stage follows which. This file holds what is the same on
every screen: the focus, gestures, the tools, and noticing a fall or an empty seat.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.events import Chosen, Event, Key, Typed
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.alarm import raise_alarm
from appliance.kiosk.flow.arrival import Home, Scanner, SignIn
from appliance.kiosk.flow.basic import PatientStage, Waiting
from appliance.kiosk.flow.breaks import PresenceCheck
from appliance.kiosk.flow.calls import StaffCall, call_staff
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.entrance import Entrance
from appliance.kiosk.flow.examiner import STOP_WATCH
from appliance.kiosk.flow.stage import NextStage, StaffArea, Stage
from appliance.kiosk.views import Bell, Choice, Hold, Icon, Tone, View
from appliance.kiosk.watch.fall import FallWatch
from appliance.kiosk.watch.gesture import Gesture, GestureWatch
from appliance.protocol.tasks import Arm
from appliance.records.kinds import Needs, Origin
from appliance.sensors.interface import Frame, Health

# An unsteady hand presses twice, and a scanner ends with Enter. Neither may answer the next question.
SETTLE_S = 0.3
AWAY_S = 5.0
# With no input, while a helper is being called or a therapist is there. It must end, since something that
# the sensor takes for a person may sit there all day.
ATTENDED_SILENCE_S = 600.0
LEAVING_S = 30.0  # falls are watched for this long after a visit, while the person gets up
APHASIA_PAUSE_S = 2.0  # to take in what was said, before the kiosk moves on

_BANNERS = {Origin.LIVE: None, Origin.SIMULATED: prompts.SIMULATED, Origin.REPLAYED: prompts.REPLAYED}
_GESTURES = {Gesture.HAND_UP: (Key.SELECT, Icon.HAND_UP), Gesture.ARM_OUT: (Key.NEXT, Icon.ARM_OUT)}


def _interrupt(stage: Stage) -> NextStage:
    """Take the screen from a stage, and return the way back to it."""
    return stage.interrupt() if isinstance(stage, PatientStage) else lambda: stage


class Kiosk:
    """The state machine that passes input to the current stage and returns the view to show."""

    def __init__(self, context: Context, staff_area: StaffArea | None = None) -> None:
        self.context = context
        self._entrance = Entrance(context, staff_area)
        self._gestures = GestureWatch()
        self._scanner = Scanner()
        self._health = context.feed.health
        self._falls = FallWatch()  # of the latest visit
        self._visit_seen_s = -math.inf
        self._showing = 0
        self._shown_s = -math.inf
        self._active_s: float | None = None  # the last input or change of stage
        context.alarms = context.services.unanswered_alarms()
        self._stage = self._entrance.home()
        self._view = self._stage.view()
        self._focus: Choice | None = self._first_focus()

    def step(self, now_s: float, frames: list[Frame], events: Iterable[Event] = ()) -> View:
        """Process new frames and input, and return the view to show.

        It never blocks. `now_s` is on the same clock as the frames.
        """
        context = self.context
        context.now_s = now_s
        self._update_scene(frames)
        for event in (*events, *self._gesture_events()):
            self._active_s = now_s
            self._enter(self._handle(event))
        self._enter(self._stage.advance(now_s))
        stage = self._check_for_fall() or self._check_presence()
        if stage is not self._stage:
            self._enter(stage)
        return self._complete_view()

    def report_fault(self, words: str, part: str = "screen") -> None:
        """Record for staff something that did not stop the test, such as a missing video."""
        self.context.services.report_fault(part, words)

    def close(self) -> None:
        """Leave any visit, which can be resumed later, and wait for pending saves. The feed stays open."""
        self._go_home()
        self.context.services.close()

    def _go_home(self) -> Stage:
        if isinstance(self._stage, PatientStage):
            self._stage.interrupt()
        return self._entrance.home()

    # Input

    def _gesture_events(self) -> list[Event]:
        context = self.context
        arms = [context.good_arm] if context.good_arm else list(Arm)
        if not isinstance(self._stage, PatientStage):
            return []
        held = [self._gestures.update(pose, arms, self._stage.working_arm) for pose in context.scene.fresh]
        return [_GESTURES[gesture][0] for gesture in held if gesture]

    def _handle(self, event: Event) -> Stage:
        stage = self._stage
        if self.context.stopwatch.takes(event, self.context.now_s):
            return stage
        match event:
            case Typed(text):
                return self._type(text)
            case Chosen(choice):
                return self._choose(choice)
            case Key.ERASE:
                return stage.erase()
            case Key.PAUSE:
                return self._choose(buttons.PAUSE, at_once=True)
            case Key.NEXT | Key.PREVIOUS:
                self._move_focus(1 if event is Key.NEXT else -1)
                return stage
            case Key.ENTER:
                return self._press_enter()
            case _:
                return self._choose_focused()

    def _press_enter(self) -> Stage:
        """Submit what was typed, or else choose the focused button. The Enter that ends a scan is ignored."""
        stage = self._stage
        submitted = stage.submit()
        if submitted:
            return submitted
        if isinstance(stage, PatientStage) and self._scanner.busy(self.context.now_s):
            return stage
        return self._choose_focused()

    def _choose_focused(self) -> Stage:
        return self._choose(self._focus) if self._focus else self._stage

    def _type(self, text: str) -> Stage:
        """Handle typed text. Another card, scanned at a patient's screen, starts a new sign-in."""
        stage = self._stage
        visit = self.context.visit
        if not isinstance(stage, PatientStage) or isinstance(stage, Home | SignIn | Waiting | StaffCall):
            return stage.type(text)
        code = self._scanner.read(text, self.context.now_s)
        if code is None or (visit and code == visit.profile.code):
            return stage
        return self._go_home().type(code)

    def _move_focus(self, by: int) -> None:
        order = self._view.buttons
        if order:
            at = order.index(self._focus) if self._focus in order else min(-by, 0)
            self._focus = order[(at + by) % len(order)]

    def _choose(self, choice: Choice, *, at_once: bool = False) -> Stage:
        stage = self._stage
        settled = at_once or self.context.now_s - self._shown_s >= SETTLE_S
        too_soon = isinstance(stage, PatientStage) and not settled
        if choice not in self._view.buttons or too_soon:
            return stage
        if choice == buttons.HEAR_AGAIN:
            self._restart_speech()
            return stage
        if choice == buttons.PAUSE and isinstance(stage, PatientStage) and stage.pausable:
            return self._entrance.pause(stage.interrupt())
        if choice == buttons.CALL_STAFF:
            return call_staff(_interrupt(stage))
        return stage.choose(choice)

    # The room

    @property
    def _shows_results(self) -> bool:
        return self.context.visit is not None and not self._entrance.can_pause

    def _update_scene(self, frames: list[Frame]) -> None:
        """Update the scene, note whether the person has been away, and report a sensor failure."""
        context = self.context
        feed = self.context.feed
        context.scene.take(frames)
        seen_s = context.scene.seen_s
        reads_out_of_view = self._shows_results and seen_s <= context.identified_s - 1
        if context.now_s - max(seen_s, context.identified_s) > AWAY_S and not reads_out_of_view:
            context.was_away = True
        if feed.health is not self._health and feed.health in (Health.RECOVERING, Health.MISSING):
            self.report_fault(feed.problem, "sensor")
        self._health = feed.health

    def _check_for_fall(self) -> Stage | None:
        """Return the alarm if the patient seems to have fallen, or else None."""
        context = self.context
        visit = context.visit
        stage = self._stage
        if visit:
            self._falls = visit.falls
            self._visit_seen_s = context.now_s
        if context.now_s - self._visit_seen_s > LEAVING_S or context.services.origin is Origin.REPLAYED:
            return None
        watch = partial(self._falls.update, context.scene, context.now_s)
        cause = watch(sensor_runs=context.sensor_runs, standing=bool(visit and visit.standing))
        if cause is None or not stage.watches_falls:
            return None
        if visit is None:  # nobody is signed in, so there is no record to add to
            return call_staff(_interrupt(stage), prompts.COME_AT_ONCE, prompts.SIGNS[cause])
        return raise_alarm(context, cause, go_on=_interrupt(stage), home=self._entrance.home)

    def _check_presence(self) -> Stage:
        """Return the current stage, or "Are you still there?" if the person seems to have left."""
        context = self.context
        stage = self._stage
        if self._active_s is None:
            self._active_s = context.now_s
        if not isinstance(stage, PatientStage) or isinstance(stage, PresenceCheck | Waiting | StaffCall):
            return stage
        if context.was_away and context.visit and self._shows_results:
            return self._entrance.cover_results(context.visit.profile, stage)
        idle_s = context.now_s - self._active_s
        absent_s = min(idle_s, context.now_s - context.scene.seen_s) if context.sensor_runs else 0.0
        attended = self._view.bell or (
            context.examiner and context.visit and context.examiner.is_with(context.visit)
        )
        silence_s = max(stage.silence_s, ATTENDED_SILENCE_S if attended else 0.0)
        if absent_s < stage.absence_s and idle_s < silence_s:
            return stage
        if isinstance(stage, Home):
            context.language = context.home_language
            return stage
        return PresenceCheck(context, here=stage.interrupt(), gone=self._end_unanswered)

    def _end_unanswered(self) -> Stage:
        """Go home, and call staff unless the person has only walked away from their results."""
        still_seated = self._shows_results and self.context.sees_patient
        return self._entrance.home(calling=self._entrance.can_pause or still_seated)

    # The view

    def _enter(self, stage: Stage) -> None:
        """Make `stage` current and refresh the view. The same stage with new speech is a new screen."""
        changed = stage is not self._stage
        self._stage = stage
        before = self._view
        self._view = self._with_tools(stage.view())
        if isinstance(stage, Waiting) and stage.quick:
            self._view = before
        elif changed or self._view.speech != before.speech:
            if changed or self._view.buttons != before.buttons:
                self._focus = self._first_focus()
                self._shown_s = self.context.now_s
                self._gestures.restart()
            self._restart_speech()
        if changed:
            self._active_s = self.context.now_s
        if self._focus and self._focus not in self._view.buttons:
            self._focus = self._first_focus()

    def _first_focus(self) -> Choice | None:
        answers = (button for button in self._view.buttons if button not in self._view.tools)
        return next(answers, None) if self._stage.preselected else None

    def _restart_speech(self) -> None:
        context = self.context
        self._showing += 1
        context.speech_ends_s = context.now_s + context.pacing(replace(self._view, language=context.language))
        if context.needs.aphasia and self._view.speech:
            context.speech_ends_s += APHASIA_PAUSE_S

    def _with_tools(self, view: View) -> View:
        stage = self._stage
        tools = view.tools
        if self.context.stopwatch.running and isinstance(stage, PatientStage):
            tools = (STOP_WATCH, *tools)
        if view.speech and view.tone not in (Tone.READY, Tone.GO):
            tools += (buttons.HEAR_AGAIN,)
        if self._entrance.can_pause and isinstance(stage, PatientStage) and stage.pausable:
            tools += (buttons.PAUSE,)
        if stage.may_call_staff if isinstance(stage, PatientStage) else stage.watches_falls:
            tools += (buttons.CALL_STAFF,)
        return replace(view, tools=tools)

    def _complete_view(self) -> View:
        """Return the stage's view with the focus, progress, held gesture, language and banner filled in."""
        context = self.context
        gestures = self._gestures
        visit = context.visit
        held = gestures.held if context.sees_patient else None
        needs = context.needs if isinstance(self._stage, PatientStage) else Needs()
        return replace(
            self._view,
            bell=Bell.ALARM if context.alarms else self._view.bell,
            focus=self._focus,
            progress=visit.progress if visit and not context.alarms else None,
            hold=Hold(_GESTURES[held][1], gestures.share) if held and gestures.share > 0.2 else None,
            good_side=context.good_arm,
            unseen_side=needs.neglect,
            poor_sight=needs.poor_sight,
            language=context.language,
            banner=_BANNERS[context.services.origin],
            showing=self._showing,
        )
