"""The stages from "go" until the outcome of the attempt is known."""

import math
from dataclasses import replace
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import PatientStage, Question, spoken_view, yes_or_no
from appliance.kiosk.flow.breaks import Motionless
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.setup import ARM_ICONS, moves_props
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.flow.trial import MAX_FALSE_STARTS, TrialTransitions
from appliance.kiosk.flow.visit import ActiveVisit, Step
from appliance.kiosk.services import RecordedAttempt
from appliance.kiosk.views import Choice, Icon, TaskStill, Tone, View
from appliance.kiosk.watch.attempt import AttemptState, AttemptWatch
from appliance.kiosk.watch.goal import Goal, Shortfall
from appliance.kiosk.watch.start import LastReach, RestingPose
from appliance.kiosk.watch.table import LiveTable
from appliance.protocol.tasks import TIME_LIMIT_S, Arm, Shape
from appliance.records.kinds import Completion
from appliance.scoring.completion.verdict import Hands, Seen
from appliance.scoring.completion.watch import START_OF_FILE_S, TableWatch
from appliance.scoring.score import Attempt
from appliance.sensors.cues import Go
from appliance.sensors.recorder import recording_of
from appliance.sensors.replay import ClipFrame

LEAD_IN_S = 0.8
UNCUED_LEAD_IN_S = 2.0
ENCOURAGE_AFTER_S = 20.0
# A clip that stops coming for this long was lost in a restart of capture, and is played again.
CLIP_STALLED_S = 3.0

_ADVICE = {Shortfall.SHORT: prompts.ALL_THE_WAY, Shortfall.LEAN: prompts.DO_NOT_LEAN}


def _go_view(context: Context, step: Step) -> View:
    lines = (prompts.INSTRUCTIONS[step.task.number, step.arm],)
    skeleton = context.skeleton(step.arm)
    return View("go", prompts.GO, lines, skeleton, Icon.GO, speech=(prompts.GO,), tone=Tone.GO)


class Attempting(PatientStage):
    """The stage in which the person does the task and, if need be, is asked whether they completed it.

    Watching and recording continue while the question is shown, so being asked never costs an attempt.
    """

    preselected = False  # a stray or habitual press must neither end an attempt nor say that it was done
    silence_s = math.inf  # the task's time limit ends it

    def __init__(
        self,
        context: Context,
        visit: ActiveVisit,
        transitions: TrialTransitions,
        rest: RestingPose,
        *,
        cued: bool,
    ) -> None:
        self._context = context
        self._visit = visit
        self._transitions = transitions
        self._step = visit.step
        self._rest = rest
        self._cued = cued
        self._go_s = context.now_s
        self._from_s = self._go_s - (LEAD_IN_S if cued else UNCUED_LEAD_IN_S)
        in_metres = context.feed.kind.has_depth
        goal = Goal(self._step.task, self._step.arm, rest.pose, visit.furniture, in_metres=in_metres)
        self._watch = AttemptWatch(goal, rest, self._go_s)
        start_s = self._go_s if cued else self._from_s + START_OF_FILE_S
        table = TableWatch(goal.task, goal.arm, visit.furniture.box_height_m, start_s, has_depth=in_metres)
        self._table = LiveTable(table, self._from_s)
        self._asked = False
        context.feed.send(Go(self._step.task, self._step.arm))

    @property
    def working_arm(self) -> Arm | None:
        """The tested arm while it is still doing the task, or else None."""
        return self._step.arm if self._watch.at_work else None

    def view(self) -> View:
        if self._table.lets_ask(self._watch, self._context.now_s):
            choices = (buttons.YES, buttons.NO, buttons.STILL_TRYING)
            return replace(self._question(), inset=self._context.skeleton(self._step.arm), choices=choices)
        view = replace(_go_view(self._context, self._step), choices=(buttons.FINISHED, buttons.CANNOT))
        if self._asked or self._context.now_s - self._go_s > ENCOURAGE_AFTER_S:
            words = (prompts.TAKE_YOUR_TIME,)
            return replace(
                view, name="keep_going", title=view.lines[0], lines=words, speech=words, tone=Tone.CALM
            )
        return view

    def choose(self, choice: Choice) -> Stage:
        if choice == buttons.STILL_TRYING:
            self._asked = True
            self._watch.carry_on()
            return self
        if choice in (buttons.YES, buttons.FINISHED):
            return self._completed(self._possible_cuts(), Completion.ASKED)
        how = Completion.ASKED if choice == buttons.NO else Completion.STOPPED
        return self._unable(self._possible_cuts()[-1], how)

    def advance(self, now_s: float) -> Stage:
        context = self._context
        watch = self._watch
        seen = context.sensor_runs and context.sees_patient and context.scene.unbroken_since_s <= self._go_s
        if not seen or now_s - self._go_s >= TIME_LIMIT_S:
            if watch.awaits_only_the_answer or (seen and self._may_be_done):
                return self._last_question()
            if seen:
                return self._out_of_time(self._cut_at(now_s))
            return self._transitions.save(replace(self._cut_at(now_s), unscored="the sensor lost the person"))
        self._table.update(context.scene)
        if self._table.cut_s is not None:
            return self._ended_on_table(self._cut_at(self._table.cut_s))
        watch.may_conclude = self._table.watch.verdict.defers_to_skeleton
        for pose in context.scene.fresh:
            watch.update(pose)
        if watch.verdict is AttemptState.REACHED:
            return self._completed(self._possible_cuts(), Completion.SEEN)
        return self._wrong_arm(self._possible_cuts()[-1]) if watch.verdict is AttemptState.WRONG_ARM else self

    def interrupt(self) -> NextStage:
        """Return how to go on after a pause: repeat an unfinished attempt, or ask about one that ended."""
        if self._watch.awaits_only_the_answer:
            return self._last_question().interrupt()
        if self._watch.verdict is AttemptState.UNSURE:
            self._context.await_answer(self._visit, self._possible_cuts()[-1])
        return self._transitions.next_trial

    @property
    def _may_be_done(self) -> bool:
        """True unless the table or the skeleton shows that the task is unfinished."""
        on_table = self._table.watch.verdict.seen
        unseen = on_table is Seen.UNSEEN and self._watch.moved and not self._step.task.seen
        return unseen or on_table in (Seen.DONE, Seen.UNSURE) or self._watch.verdict is AttemptState.UNSURE

    def _ended_on_table(self, recorded: RecordedAttempt) -> Stage:
        """Handle an attempt whose end rule the table has met, though perhaps with a doubt."""
        verdict = self._table.watch.verdict
        if verdict.hands is Hands.OTHER:
            return self._wrong_arm(recorded)
        if self._watch.shortfall is Shortfall.LEAN:
            return self._refuse(recorded, Completion.SEEN, Shortfall.LEAN)
        if verdict.seen is Seen.DONE:
            return self._done(recorded, Completion.SEEN)
        yes = partial(self._completed, [recorded], Completion.ASKED)
        no = partial(self._unable, recorded, Completion.ASKED)
        return self._ask(recorded, self._question(), yes=yes, no=no)

    def _possible_cuts(self) -> list[RecordedAttempt]:
        """Return the attempt cut at each time at which it may have ended, the longest last."""
        return [self._cut_at(end_s) for end_s in self._watch.ends_s(self._context.now_s)]

    def _cut_at(self, end_s: float) -> RecordedAttempt:
        context = self._context
        visit = self._visit
        step = self._step
        visit.last_reach = LastReach(
            step.task.start, self._rest.pose.hands_m[step.arm], self._watch.furthest_m
        )
        attempt = Attempt(
            go_s=round(self._go_s, 4) if self._cued else None,
            tries=self._watch.tries(end_s),
            box_height_m=visit.furniture.box_height_m,
        )
        recording = context.scene.recording(self._from_s, end_s, context.feed.kind)
        return RecordedAttempt(recording, attempt, retake_if_early=visit.false_starts < MAX_FALSE_STARTS)

    def _question(self) -> View:
        task = self._step.task
        return spoken_view(
            "completed", TaskStill(task, self._step.arm, done=True), prompts.COMPLETED[task.number]
        )

    def _ask(self, recorded: RecordedAttempt, view: View, *, yes: NextStage, no: NextStage) -> Question:
        self._context.await_answer(self._visit, recorded)
        return yes_or_no(view, yes, no)

    def _last_question(self) -> Question:
        cuts = self._possible_cuts()
        yes = partial(self._completed, cuts, Completion.ASKED)
        return self._ask(
            cuts[-1], self._question(), yes=yes, no=partial(self._unable, cuts[-1], Completion.ASKED)
        )

    def _completed(self, cuts: list[RecordedAttempt], how: Completion) -> Stage:
        """Handle an attempt that was seen or said to be done. If the arm is in doubt, ask first."""
        arm = self._step.arm
        find_end = partial(self._find_end, cuts, how)
        if self._watch.maybe_wrong_arm:
            view = spoken_view("which_arm", ARM_ICONS[arm], prompts.USED_ARM[arm])
            return self._ask(cuts[-1], view, yes=find_end, no=partial(self._wrong_arm, cuts[-1]))
        return find_end()

    def _find_end(self, cuts: list[RecordedAttempt], how: Completion) -> Stage:
        """Refuse a movement that fell short; otherwise choose which cut of the recording to save."""
        shortfall = self._watch.shortfall
        if shortfall:
            return self._refuse(cuts[-1], how, shortfall)
        if self._watch.looks_short:
            cuts = [
                replace(recorded, attempt=replace(recorded.attempt, looked_short=True)) for recorded in cuts
            ]
            # Some people's whole movement is this short. They are believed once they have been urged further.
            if not self._visit.looked_short_before:
                return self._refuse(cuts[-1], how, Shortfall.SHORT)
        first = cuts[0]
        last = cuts[-1]
        if not moves_props(self._step) or (first is last and not self._may_hold_tidying):
            return self._done(last, how)
        view = spoken_view("put_back", TaskStill(self._step.task, self._step.arm), prompts.PUT_BACK_ALREADY)
        tidied: NextStage = partial(self._done, first, Completion.ASKED)
        if first is last:
            why = "the props were put back before the task's end could be timed"
            tidied = partial(
                self._transitions.save, replace(last, completion=how, unscored=why), prompts.THEN_BACK
            )
        return self._ask(last, view, yes=tidied, no=partial(self._done, last, how))

    @property
    def _may_hold_tidying(self) -> bool:
        """True in finger work that the table did not see, where putting things back looks like more work."""
        return self._step.task.shape is Shape.HANDLE and self._table.watch.verdict.seen is Seen.UNSEEN

    def _refuse(self, recorded: RecordedAttempt, how: Completion, shortfall: Shortfall) -> Stage:
        """Save the trial without a score, since either the person or the sensor is wrong."""
        why = f"the task was said to be done, but {shortfall.value}"
        return self._transitions.save(replace(recorded, completion=how, unscored=why), _ADVICE.get(shortfall))

    def _done(self, recorded: RecordedAttempt, how: Completion) -> Stage:
        """Save a completed attempt. If the other hand may have helped, ask about that first."""

        def save(*, helped: bool) -> Stage:
            attempt = replace(recorded.attempt, completed=True, helped=helped)
            advice = prompts.ALL_THE_WAY if attempt.looked_short else None
            return self._transitions.save(replace(recorded, attempt=attempt, completion=how), advice)

        both_hands = self._table.watch.verdict.hands is Hands.BOTH and not self._step.task.two_handed
        if self._watch.maybe_helped or both_hands:
            view = spoken_view("helped", Icon.BOTH_ARMS, prompts.DID_OTHER_HELP)
            return self._ask(recorded, view, yes=partial(save, helped=True), no=partial(save, helped=False))
        return save(helped=False)

    def _unable(self, recorded: RecordedAttempt, how: Completion) -> Stage:
        attempt = replace(recorded.attempt, completed=False)
        return self._transitions.save(replace(recorded, attempt=attempt, completion=how))

    def _out_of_time(self, recorded: RecordedAttempt) -> Stage:
        """Count the attempt as failed. Someone who never moved may be ill, so must respond first."""
        failed = partial(self._unable, recorded, Completion.TIME_LIMIT)
        if self._watch.moved:
            return failed()
        self._context.await_answer(self._visit, recorded)
        return Motionless(failed)

    def _wrong_arm(self, recorded: RecordedAttempt) -> Stage:
        """Ask the person to try again with the tested arm.

        The good arm may only have been on its way to answer "I cannot", so that answer is still offered.
        """
        arm = self._step.arm
        self._visit.unanswered = None
        give_up = partial(self._unable, recorded, Completion.STOPPED)
        view = spoken_view("wrong_arm", ARM_ICONS[arm], prompts.USE_ARM[arm], prompts.ONCE_MORE)
        return Question(view, {buttons.TRY_AGAIN: self._transitions.next_trial, buttons.CANNOT: give_up})


class ReplayingClip(PatientStage):
    """The stage of a replayed trial. It ends with the clip, and has no go cue and no questions."""

    absence_s = math.inf
    silence_s = math.inf

    def __init__(self, context: Context, visit: ActiveVisit, transitions: TrialTransitions) -> None:
        self._context = context
        self._transitions = transitions
        self._step = visit.step
        self._clip = visit.clip
        self._frames: list[ClipFrame] = []
        self._heard_s = context.now_s
        context.feed.send(Go(self._step.task, self._step.arm, self._clip))

    def view(self) -> View:
        return _go_view(self._context, self._step)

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
            return self._transitions.save(RecordedAttempt(recording, Attempt(), Completion.ASSUMED))
        return self._transitions.next_trial() if now_s - self._heard_s > CLIP_STALLED_S else self

    def interrupt(self) -> NextStage:
        return self._transitions.next_trial
