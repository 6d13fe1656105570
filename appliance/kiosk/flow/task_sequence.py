"""Leads a visit through its tasks and trials to the results."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from appliance.kiosk import prompts
from appliance.kiosk.flow import breaks, buttons, setup, skipping
from appliance.kiosk.flow.arrival import identity_view
from appliance.kiosk.flow.attempt import Attempting, ReplayingClip
from appliance.kiosk.flow.basic import (
    Notice,
    Question,
    Waiting,
    problem_view,
    spoken_view,
    unpausable,
    yes_or_no,
)
from appliance.kiosk.flow.calls import call_helper
from appliance.kiosk.flow.camera import measure_place
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.examiner import Examiner
from appliance.kiosk.flow.instruction import instruct, instruction
from appliance.kiosk.flow.props import put_back_words
from appliance.kiosk.flow.results import show_results
from appliance.kiosk.flow.safety import ask_about_pain_again
from appliance.kiosk.flow.shortcuts import lands_head_on
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.flow.trial import WaitingForGo, WaitingForStartPosition
from appliance.kiosk.flow.visit import ActiveVisit, Step
from appliance.kiosk.services import RecordedAttempt, Results
from appliance.kiosk.text import Text
from appliance.kiosk.views import Icon, Tone
from appliance.kiosk.watch.start import RestingPose
from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import Seat, Start
from appliance.records.kinds import Ending, Skip, Trial
from appliance.records.store import new_id
from appliance.sensors.cues import TakePlace

T = TypeVar("T")

REST_EVERY_S = 300.0


class TaskSequence:
    """Decides which stage follows which, from the first task to the results."""

    def __init__(self, context: Context, visit: ActiveVisit, home: NextStage) -> None:
        self._context = context
        self._services = context.services
        self._visit = visit
        self._home = home
        visit.rested_s = context.now_s

    @property
    def _examiner(self) -> Examiner | None:
        examiner = self._context.examiner
        return examiner if examiner and examiner.is_with(self._visit) else None

    # From task to task

    def next_task(self) -> Stage:
        """Return the first stage of the next task, or the results if none remains. A rest may be offered."""
        context = self._context
        visit = self._visit
        visit.standing = False
        questions = self._examiner and self._examiner.between_tasks(visit, self.next_task)
        if questions:
            return questions
        if not visit.remaining:
            gap = visit.unrecorded_gap()
            return self._save_skip(*gap, self.next_task) if gap else self._finish(Ending.FINISHED)
        step = visit.step
        before = visit.set_up
        visit.show_progress(with_trial=False)
        if visit.seems_too_hard(step) and visit.accepted is not step:
            return skipping.offer_task(step, accept=self._accept, decline=partial(self._skip, Skip.TOO_HARD))
        if before and (before.arm is not step.arm or context.now_s - visit.rested_s > REST_EVERY_S):
            visit.rested_s = context.now_s
            return breaks.offer_rest(partial(self._rest, self._arrange), self._arrange)
        return self._arrange()

    def _accept(self) -> Stage:
        self._visit.accepted = self._visit.step
        return self.next_task()

    def _arrange(self) -> Stage:
        needs_brakes = self._context.needs.wheelchair and self._visit.set_up is None
        then = self._check_brakes if needs_brakes else self._instruct
        return setup.prepare(self._context, self._visit, then, partial(self._skip, Skip.NO_PROP))

    def _check_brakes(self) -> Stage:
        call = spoken_view("help_with_brakes", Icon.WHEELCHAIR, prompts.HELP_WITH_BRAKES)
        view = spoken_view("brakes", Icon.WHEELCHAIR, prompts.BRAKES_ON)
        return yes_or_no(view, yes=self._instruct, no=partial(call_helper, call, self._check_brakes))

    def _instruct(self) -> Stage:
        context = self._context
        visit = self._visit
        visit.set_up = visit.step
        if visit.step.task.seat is Seat.STANDING:
            return instruct(context, visit, partial(setup.stand_up, context, visit, self._first_trial))
        context.feed.send(TakePlace(visit.step.task, visit.step.arm, visit.clip))
        return instruct(context, visit, self._first_trial)

    # One trial

    def _first_trial(self) -> Stage:
        """Begin a task's trials. Its start position is spoken, unless that is where hands rest anyway."""
        start = self._visit.step.task.start
        rests_there = start is Start.LAP and not self._context.needs.poor_sight
        return self.next_trial() if rests_there else self.next_trial(prompts.START_POSITIONS[start])

    def next_trial(self, *words: Text) -> Stage:
        """Return the stage that waits for the start position. `words` are spoken first."""
        self._context.leave_attempt()
        stands = self._visit.step.task.seat is Seat.STANDING
        if stands and not (self._visit.staff_gave_pin or self._examiner):  # the therapist has gone
            return self._seated(partial(setup.stand_up, self._context, self._visit, self._first_trial))
        self._visit.standing = stands
        self._visit.show_progress(with_trial=True)
        missing = partial(self._skip, Skip.NO_PROP)
        return setup.before_trial(self._context, self._visit, words, self._wait_for_start, missing)

    def _wait_for_start(self, *words: Text) -> Stage:
        return WaitingForStartPosition(self._context, self._visit, self, words)

    def watch_again(self) -> Stage:
        """Show the task's instruction again, then go on with the trial."""
        return instruction(self._context, self._visit, self.next_trial)

    def ready(self, rest: RestingPose | None) -> Stage:
        """Note the camera's placement, start the video, and return the stage that waits for "go"."""
        context = self._context
        visit = self._visit
        if rest:
            context.scene.follower.keep()
            visit.falls.assume_floor(rest.pose, standing=visit.standing)
        visit.placement = measure_place(context, visit)
        context.start_film(visit)
        return WaitingForGo(context, visit, self, rest)

    def false_start(self) -> Stage:
        """Count a false start, and begin the trial again."""
        self._visit.false_starts += 1
        return self.next_trial(prompts.TOO_EARLY)

    def go(self, rest: RestingPose | None, *, cued: bool = True) -> Stage:
        """Return the stage of the attempt itself. `rest` is None in a replay."""
        if rest is None:
            return ReplayingClip(self._context, self._visit, self)
        if self._examiner:
            self._context.stopwatch.start(self._context.now_s)
        return Attempting(self._context, self._visit, self, rest, cued=cued)

    def save(self, recorded: RecordedAttempt, advice: Text | None = None) -> Stage:
        """Score and store an attempt, then move on. `advice` is spoken if the trial gets no score."""
        context = self._context
        visit = self._visit
        step = self._visit.step
        id = new_id()
        trial = visit.trial_of(recorded)
        visit.unanswered = None

        def saved(outcome: TrialOutcome | None) -> Stage:
            if outcome is None:
                return self.false_start()
            context.stop_film(keep_as=id)
            return (
                self._examiner.after_trial(visit, step, id, outcome, ruled)
                if self._examiner
                else ruled(outcome)
            )

        def ruled(outcome: TrialOutcome) -> Stage:
            context.stopwatch.reset()
            if outcome.status is Status.NOT_TRACKED and self._cannot_time(step):
                visit.unmeasurable.append(step)
            visit.note(trial, outcome)
            return self._after_trial(step, outcome.status, advice)

        return self._commit(partial(self._services.save_trial, visit.id, id, trial, recorded), saved)

    def _cannot_time(self, step: Step) -> bool:
        """True for a task that needs depth or the mat, at a kiosk that has neither."""
        context = self._context
        measured = context.feed.kind.has_depth or self._visit.room.uses_mat(context.scene.table)
        return lands_head_on(step.task) and not (measured or step.clips)

    def _after_trial(self, step: Step, status: Status, advice: Text | None) -> Stage:
        more = bool(self._visit.remaining) and self._visit.step is step
        words, icon, tone = {
            Status.DONE: ((prompts.WELL_DONE,), Icon.WELL_DONE, Tone.GOOD),
            Status.UNABLE: ((prompts.THANKS_FOR_TRYING,), Icon.THANKS, Tone.CALM),
            Status.NOT_TRACKED: ((prompts.NOT_SEEN, prompts.NOT_YOUR_FAULT), Icon.CAMERA, Tone.CALM),
        }[status]
        if advice and status is Status.NOT_TRACKED:
            words = (prompts.NOT_SEEN_WHOLE, advice if more else prompts.THANKS_FOR_TRYING)
        if not more:
            sit = (prompts.SIT_DOWN,) if step.task.seat is Seat.STANDING else ()
            return Notice(
                self._context, spoken_view("task_over", icon, *words, *sit, tone=tone), self.next_task
            )
        put_back = put_back_words(self._visit)
        if status is Status.UNABLE and not step.clips:
            view = spoken_view("try_again", icon, *words, prompts.TRY_THIS_AGAIN)
            again = partial(self.next_trial, *put_back)
            return yes_or_no(view, again, partial(self._skip, Skip.CHOICE), icons=(Icon.REPEAT, Icon.SKIP))
        return self.next_trial(*words, *put_back)

    def _skip(self, why: Skip) -> Stage:
        """Leave out the rest of the task. Pain is followed by an offer to stop, and tiredness by a rest."""
        step = self._visit.step

        def then() -> Stage:
            if why is Skip.PAIN and self._visit.remaining:
                return skipping.after_pain(go_on=self.next_task, stop=self._stop)
            return (
                self._rest(self.next_task)
                if why is Skip.TIRED and self._visit.remaining
                else self.next_task()
            )

        return self._save_skip(step, why, partial(self._seated, then))

    def _save_skip(self, step: Step, why: Skip, then: NextStage) -> Stage:
        visit = self._visit
        trial = Trial(step.task.number, step.arm, visit.next_trial(step) or 1, skipped=why.value)

        def saved(_: object) -> Stage:
            visit.note(trial, TrialOutcome(Status.SKIPPED))
            return then()

        self._context.leave_attempt()
        return self._commit(partial(self._services.save_trial, visit.id, new_id(), trial, None), saved)

    def _commit(self, start: Callable[[], Future[T]], then: Callable[[T], Stage]) -> Stage:
        """Start a job that saves something, and move on only when it succeeds. If it fails, offer a retry."""

        def failed(problem: str) -> Stage:
            retry: NextStage = partial(self._commit, start, then)
            answers = {buttons.TRY_AGAIN: retry, buttons.STOP_TEST: self._home}
            return unpausable(Question(problem_view(prompts.NOT_SAVED, problem), answers))

        return Waiting(self._context, start(), then, failed)

    # Breaks

    def pause(self, go_on: NextStage) -> Stage:
        """Return the pause menu, with the choices to rest, skip the task or stop."""
        visit = self._visit
        why = (
            partial(skipping.ask_why, visit.step, self._skip, partial(self.pause, go_on))
            if visit.remaining
            else None
        )
        after_rest = partial(setup.stand_up, self._context, visit, go_on) if visit.standing else go_on
        stop = partial(self._seated, self._stop)
        return breaks.pause_menu(go_on, partial(self._rest, after_rest), why, stop)

    def _stop(self) -> Stage:
        questions = self._examiner and self._examiner.between_tasks(self._visit, self._stop, stopping=True)
        if questions:
            return questions
        return self._finish(Ending.STOPPED) if self._visit.remaining else self.next_task()

    def _rest(self, then: NextStage) -> Stage:
        def rested() -> Stage:
            self._visit.rested_s = self._context.now_s
            return then()

        return self._seated(partial(breaks.rest_screen, rested))

    def _seated(self, then: NextStage) -> Stage:
        """Ask someone who stands to sit down first."""
        if not self._visit.standing:
            return then()
        self._visit.standing = False
        return Notice(self._context, spoken_view("sit_down", Icon.LAP, prompts.SIT_DOWN), then)

    def lost(self) -> Stage:
        """Return the stage for when the sensor has stopped or the person is out of view.

        Someone who comes back after a while must confirm who they are.
        """
        context = self._context
        visit = self._visit

        def confirmed() -> Stage:
            context.identify()
            visit.last_reach = None
            return self.next_trial()

        def found() -> Stage:
            if context.was_away:
                return yes_or_no(identity_view(visit.profile), yes=confirmed, no=self._home)
            return self.next_trial()

        def search_again() -> Stage:
            context.scene.forget()
            context.was_away = True
            return self.lost()

        if context.was_away and context.sensor_runs and context.sees_patient:
            return found()
        return breaks.WaitingForPatient(context, found, search_again)

    def _finish(self, ending: Ending) -> Stage:
        context = self._context
        visit = self._visit

        def show(results: Results) -> Stage:
            visit.progress = None
            pages = partial(show_results, results, context, self._home, finished=not visit.remaining)
            return ask_about_pain_again(context, visit, pages)

        visit.standing = False
        visit.over = True
        context.leave_attempt()
        return self._commit(partial(self._services.finish, visit.id, ending), show)
