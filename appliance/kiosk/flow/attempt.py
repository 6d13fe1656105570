"""From "go" until it is known what the attempt came to."""

import math
from dataclasses import replace
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import PatientStage, Question, saying, yes_or_no
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.setup import ARM_ICONS
from appliance.kiosk.flow.stage import Stage, Then
from appliance.kiosk.flow.trial import FALSE_STARTS, Exits
from appliance.kiosk.flow.visit import Step, Visit
from appliance.kiosk.services import Take
from appliance.kiosk.views import Choice, Icon, TaskStill, Tone, View
from appliance.kiosk.watch.attempt import AttemptWatch, Verdict
from appliance.kiosk.watch.goal import Goal
from appliance.kiosk.watch.start import Rest, Way
from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import TIME_LIMIT_S, Arm
from appliance.records.kinds import Completion
from appliance.scoring.score import Attempt
from appliance.sensors.cues import Go
from appliance.sensors.recorder import recording_of
from appliance.sensors.replay import ClipFrame

LEAD_IN_S, UNCUED_LEAD_IN_S = 0.8, 2.0
ENCOURAGE_AFTER_S = 20.0
# A clip that stops coming for this long was lost in a restart of capture, and is played again.
CLIP_STALLED_S = 3.0


def _going(context: Context, step: Step) -> View:
    lines = (prompts.INSTRUCTIONS[step.task.number], *([] if step.task.seen else [prompts.THEN_BACK]))
    skeleton = context.skeleton(step.arm)
    return View("go", prompts.GO, lines, skeleton, Icon.GO, speech=(prompts.GO,), tone=Tone.GO)


class Attempting(PatientStage):
    """The watch and the recording go on while the question stands, so that being asked costs no attempt."""

    preselected = False  # until there is a question: one stray press must not end an attempt

    def __init__(self, context: Context, visit: Visit, exits: Exits, rest: Rest, *, cued: bool) -> None:
        self._context, self._visit, self._exits, self._step = context, visit, exits, visit.step
        self._rest, self._cued, self._go_s = rest, cued, context.now_s
        self._from_s = self._go_s - (LEAD_IN_S if cued else UNCUED_LEAD_IN_S)
        in_metres = context.feed.kind is not SensorKind.CAMERA
        goal = Goal(self._step.task, self._step.arm, rest.pose, visit.furniture, in_metres=in_metres)
        self._watch = AttemptWatch(goal, rest, self._go_s)
        self._asked = False
        context.feed.send(Go(self._step.task, self._step.arm))

    @property
    def working_arm(self) -> Arm | None:
        return self._step.arm if self._watch.at_work else None

    def view(self) -> View:
        if self._watch.verdict is Verdict.UNSURE:
            return replace(self._question(), choices=(buttons.YES, buttons.NO, buttons.STILL_TRYING))
        view = replace(_going(self._context, self._step), choices=(buttons.FINISHED, buttons.CANNOT))
        if self._asked or self._context.now_s - self._go_s > ENCOURAGE_AFTER_S:
            words = (prompts.TAKE_YOUR_TIME,)
            return replace(
                view, name="keep_going", title=view.lines[0], lines=words, speech=words, tone=Tone.CALM
            )
        return view

    def choose(self, choice: Choice) -> Stage:
        if choice == buttons.STILL_TRYING:
            self._asked, self.preselected = True, False
            self._watch.carry_on()
            return self
        if choice in (buttons.YES, buttons.FINISHED):
            return self._completed(self._take(), Completion.ASKED)
        return self._unable(self._take(), Completion.ASKED if choice == buttons.NO else Completion.STOPPED)

    def advance(self, now_s: float) -> Stage:
        context, watch = self._context, self._watch
        seen = context.sensor_runs and context.sees_patient and context.scene.unbroken_since_s <= self._go_s
        if not seen or now_s - self._go_s >= TIME_LIMIT_S:
            if watch.awaits_only_the_answer or (seen and watch.verdict is Verdict.UNSURE):
                return self._last_question()
            take = self._take(now_s)
            return (
                self._unable(take, Completion.TIME_LIMIT)
                if seen
                else self._exits.save(replace(take, tracked=False))
            )
        for pose in context.scene.fresh:
            watch.update(pose)
        self.preselected = watch.verdict is Verdict.UNSURE
        if watch.verdict is Verdict.REACHED:
            return self._completed(self._take(), Completion.SEEN)
        return self._wrong_arm() if watch.verdict is Verdict.WRONG_ARM else self

    def interrupt(self) -> Then:
        """A pause drops an attempt that is under way, but not one that only awaits its answer."""
        if self._watch.awaits_only_the_answer:
            return self._last_question().interrupt()
        return self._exits.next_trial

    def _take(self, end_s: float | None = None) -> Take:
        context, visit, step = self._context, self._visit, self._step
        end_s = end_s or self._watch.end_s(context.now_s)
        visit.way = Way(step.task.start, self._rest.pose.hands_m[step.arm], self._watch.furthest_m)
        attempt = Attempt(go_s=round(self._go_s, 4) if self._cued else None, tries=self._watch.tries(end_s))
        recording = context.scene.recording(self._from_s, end_s, context.feed.kind)
        return Take(recording, attempt, retake_if_early=visit.false_starts < FALSE_STARTS)

    def _question(self) -> View:
        step = self._step
        view = saying("completed", TaskStill(step.task, step.arm), prompts.COMPLETED[step.task.number])
        return replace(view, inset=self._context.skeleton(step.arm))

    def _last_question(self) -> Question:
        take = self._take()
        return yes_or_no(
            replace(self._question(), inset=None),
            yes=partial(self._completed, take, Completion.ASKED),
            no=partial(self._unable, take, Completion.ASKED),
        )

    def _completed(self, take: Take, how: Completion) -> Stage:
        def save(*, helped: bool) -> Stage:
            attempt = replace(take.attempt, completed=True, helped=helped)
            return self._exits.save(replace(take, attempt=attempt, completion=how))

        if self._watch.clearly_short:
            # Either the person or the sensor is wrong, so the trial gets neither a good score nor a poor one.
            return self._exits.save(replace(take, completion=how, tracked=False))
        if self._watch.maybe_helped:
            view = saying("helped", Icon.BOTH_ARMS, prompts.DID_OTHER_HELP)
            return yes_or_no(view, yes=partial(save, helped=True), no=partial(save, helped=False))
        return save(helped=False)

    def _unable(self, take: Take, how: Completion) -> Stage:
        return self._exits.save(replace(take, attempt=replace(take.attempt, completed=False), completion=how))

    def _wrong_arm(self) -> Stage:
        """The good arm may only have been on its way to say "I cannot", so that answer is still open."""
        arm = self._step.arm
        give_up = partial(self._unable, self._take(), Completion.STOPPED)
        view = saying("wrong_arm", ARM_ICONS[arm], prompts.USE_ARM[arm], prompts.ONCE_MORE)
        return Question(view, {buttons.TRY_AGAIN: self._exits.next_trial, buttons.CANNOT: give_up})


class Playing(PatientStage):
    """A replayed trial: the clip decides when it ends, and there is no go cue and nobody to ask."""

    absence_s = math.inf

    def __init__(self, context: Context, visit: Visit, exits: Exits) -> None:
        self._context, self._exits, self._step, self._clip = context, exits, visit.step, visit.clip
        self._frames: list[ClipFrame] = []
        self._heard_s = context.now_s
        context.feed.send(Go(self._step.task, self._step.arm, self._clip))

    def view(self) -> View:
        return _going(self._context, self._step)

    def advance(self, now_s: float) -> Stage:
        frames = self._frames
        for frame in self._context.scene.frames:
            if isinstance(frame, ClipFrame) and (frame.clip, frame.index) == (self._clip, len(frames)):
                frames.append(frame)
                self._heard_s = now_s
        if frames and len(frames) == frames[0].count:
            recording = recording_of(
                [f.clip_time_s for f in frames], [f.bodies[0] for f in frames], frames[0].sensor
            )
            return self._exits.save(Take(recording, Attempt(), Completion.ASSUMED))
        return self._exits.next_trial() if now_s - self._heard_s > CLIP_STALLED_S else self

    def interrupt(self) -> Then:
        return self._exits.next_trial
