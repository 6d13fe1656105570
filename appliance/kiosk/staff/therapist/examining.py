"""A therapist's part in a visit: ruling on each trial, rating each task, and the strength items."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.examiner import STOP_WATCH
from appliance.kiosk.flow.results import seconds
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.flow.visit import ActiveVisit, Step
from appliance.kiosk.staff.therapist.strength import ask_strength
from appliance.kiosk.staff.ui.button_screens import Job, ask, pick_row, try_job
from appliance.kiosk.staff.ui.context import StaffContext
from appliance.kiosk.staff.ui.dialogue import Dialogue, Prompt
from appliance.kiosk.staff.ui.words import ARMS, NOTHING, _, joined
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, ListView, View
from appliance.protocol.summary import Status, TrialOutcome
from appliance.protocol.tasks import TIME_LIMIT_S, Arm
from appliance.records import visits
from appliance.records.kinds import BedsideRating, TherapistTiming
from appliance.results.history import load_result
from appliance.results.task import LOWEST_DONE_FAS, TaskResult, kiosk_result
from appliance.results.times import Limit, Measured, Time

IDLE_S = 600.0  # with no answer, before the therapist is taken to have gone

COMPLETED = Choice(_("Completed"), Icon.YES)
NOT_COMPLETED = Choice(_("Not completed"), Icon.NO)
UNTIMED = Choice(_("Completed, not timed"), Icon.SKIP)
CHANGE_TRY = Choice(_("Change a try"), Icon.EDIT)
CHANGE_RATING = Choice(_("Change my rating"), Icon.EDIT)
_SCALE = {
    Choice(_("0: no attempt")): 0,
    Choice(_("1: tries, no useful part")): 1,
    Choice(_("2: helped, or very slow")): 2,
    Choice(_("3: synergy, slow or effortful")): 3,
    Choice(_("4: nearly normal")): 4,
    Choice(_("5: looks normal")): 5,
}


class Examining:
    """A therapist who is signed in for one person's visit. It is the flow's `Examiner`."""

    def __init__(self, staff: StaffContext, name: str, person: str) -> None:
        self._staff = staff
        self._name = name
        self._person = person
        self._unrated: Step | None = None
        self._times_s: dict[str, float | None] = {}  # the stopwatch's, by trial, whatever the ruling
        self._strength_asked = False
        self._gone = False

    def is_with(self, visit: ActiveVisit) -> bool:
        return visit.profile.id == self._person and not self._gone

    def after_trial(
        self,
        visit: ActiveVisit,
        step: Step,
        trial: str,
        outcome: TrialOutcome,
        then: Callable[[TrialOutcome], Stage],
    ) -> Stage:
        staff = self._staff

        async def rule() -> None:
            nonlocal outcome
            timing = await _TrialPrompt(staff, step, self._name)
            self._times_s[trial] = staff.context.stopwatch.time_s
            await staff.run(visits.add_timing, staff.store, visit.id, trial, timing)
            self._unrated = step
            ruled = Status.DONE if timing.completed else Status.UNABLE
            if ruled is not outcome.status:
                outcome = TrialOutcome(ruled)

        return self._converse([rule], lambda: then(outcome))

    def between_tasks(self, visit: ActiveVisit, then: NextStage, *, stopping: bool = False) -> Stage | None:
        jobs: list[Job] = []
        if self._unrated:
            jobs.append(partial(self._rate, visit, self._unrated))
            self._unrated = None
        if (stopping or not visit.remaining) and not self._strength_asked:
            self._strength_asked = True
            arms = dict.fromkeys(step.arm for step in visit.planned)
            jobs += [partial(self._measure_strength, visit.id, arm) for arm in arms]
        return self._converse(jobs, then) if jobs else None

    def _converse(self, jobs: list[Job], then: NextStage) -> Stage:
        """Return the stage that runs these jobs in the centre's language. One that fails is tried once more.

        If nobody answers, the visit goes on without the therapist, so that no patient rates themselves.
        """
        context = self._staff.context
        patients_language = context.language
        context.language = context.home_language
        self._gone = True

        async def script() -> None:
            for job in jobs:
                if not await try_job(job):
                    await try_job(job)
            self._gone = False

        def leave() -> Stage:
            context.language = patients_language
            return then()

        return Dialogue(script(), leave, lambda: False, IDLE_S, watches_falls=True).resume()

    async def _rate(self, visit: ActiveVisit, step: Step) -> None:
        """Ask for a task's FAS and store it, and only then show the kiosk's own result beside it."""
        staff = self._staff
        number = step.task.number
        while True:
            result = await staff.run(load_result, staff.store, visit.id)
            visit.restore(result.trials)
            task = result.tasks(step.arm)[number]
            fas = await _ask_rating(task, step)
            if fas is None:
                await try_job(partial(self._change_ruling, visit.id, step, task))
                continue
            own = kiosk_result(number, step.arm, task.trials)
            model = own.scores[-1].model if own.scores else None
            blind = task.ratings.bedside is None  # only the first rating comes before the kiosk's is shown
            rating = BedsideRating(number, step.arm, fas, self._name, blind, "", own.estimated_fas, model)
            await staff.run(visits.add_rating, staff.store, visit.id, rating)
            if not await _compare(step, fas, task, own):
                return

    async def _change_ruling(self, visit: str, step: Step, task: TaskResult) -> None:
        """List the task's tries, and ask again about the one that is tapped."""
        ruled = [trial for trial in task.trials if trial.timing and not trial.left_out]
        rows = []
        for number, trial in enumerate(ruled, 1):
            name = _("Try {number}").fill(number=number)
            ruling = COMPLETED if trial.ruled_status is Status.DONE else NOT_COMPLETED
            rows.append((trial.id, name, (name, ruling.label)))
        view = View("therapist_tries", _("Tap the try to change"), (_task_line(step),))
        trial_id = await pick_row(view, (), rows)
        time_s = self._times_s.get(trial_id)
        choice = await ask(_ruling_view(step, time_s), {each: each for each in _rulings(time_s)})
        timing = _timing(self._name, choice, time_s)
        await self._staff.run(visits.add_timing, self._staff.store, visit, trial_id, timing)

    async def _measure_strength(self, visit: str, arm: Arm) -> None:
        """Ask for an arm's strength items, unless they were measured before a break in the visit."""
        staff = self._staff
        before = (await staff.run(load_result, staff.store, visit)).strength(arm)
        if before and (before.weight_to_box_kg is not None or before.grips_kg):
            return
        strength = await ask_strength(arm, self._name)
        await staff.run(visits.add_strength, staff.store, visit, strength)


class _TrialPrompt(Prompt[TherapistTiming]):
    """Asks whether a trial was completed. If the kiosk ended it first, the stopwatch runs on meanwhile."""

    def __init__(self, staff: StaffContext, step: Step, therapist: str) -> None:
        super().__init__()
        self._stopwatch = staff.context.stopwatch
        self._step = step
        self._therapist = therapist

    def view(self) -> View:
        if self._stopwatch.running:
            title = _("The stopwatch is running")
            choices = (STOP_WATCH, UNTIMED, NOT_COMPLETED)
            return View("therapist_timing", title, (_task_line(self._step),), Icon.CLOCK, choices=choices)
        time_s = self._stopwatch.time_s
        return replace(_ruling_view(self._step, time_s), choices=_rulings(time_s))

    def choose(self, choice: Choice) -> None:
        self.outcome.set_result(_timing(self._therapist, choice, self._stopwatch.time_s))

    def advance(self, now_s: float) -> None:
        started_s = self._stopwatch.started_s
        if started_s is not None and now_s - started_s > TIME_LIMIT_S:
            self._stopwatch.reset()


def _ruling_view(step: Step, time_s: float | None) -> View:
    stopwatch = [_("Stopwatch: {time}").fill(time=_time(Measured(time_s)))] if time_s else []
    return View("therapist_trial", _("Was it completed?"), (_task_line(step), *stopwatch), Icon.CLOCK)


def _rulings(time_s: float | None) -> tuple[Choice, ...]:
    return (COMPLETED, UNTIMED, NOT_COMPLETED) if time_s else (UNTIMED, NOT_COMPLETED)


def _timing(therapist: str, ruling: Choice, time_s: float | None) -> TherapistTiming:
    return TherapistTiming(therapist, ruling != NOT_COMPLETED, time_s if ruling == COMPLETED else None)


def _ask_rating(task: TaskResult, step: Step) -> Prompt[int | None]:
    """Return the prompt for a FAS. It gives None if a ruling must be changed first."""
    # A FAS also says whether the task was done, so any other would reverse the ruling on its trials.
    scale = {choice: fas for choice, fas in _SCALE.items() if (fas >= LOWEST_DONE_FAS) == task.seen_done}
    view = View("therapist_rating", _("Your rating (FAS)"), (_task_line(step),))
    return ask(view, {**scale, CHANGE_TRY: None}, back=False)


def _compare(step: Step, fas: int, task: TaskResult, own: TaskResult) -> Prompt[bool]:
    """Return the table of the therapist's result and the kiosk's `own`. It gives True to rate again."""
    stopwatch = _time(Measured(task.stopwatch_s)) if task.stopwatch_s else NOTHING
    estimate = NOTHING if own.fas is None else Text.verbatim(str(own.fas))
    rows = ((_("Time taken"), stopwatch, _time(own.time)), (_("Score"), Text.verbatim(str(fas)), estimate))
    table = ListView((Text.verbatim(""), _("You"), _("The kiosk")), rows)
    view = View("therapist_compared", _task_line(step), picture=table)
    prompt = ask(view, {buttons.NEXT: False, CHANGE_RATING: True}, back=False)
    prompt.preselected = True
    return prompt


def _task_line(step: Step) -> Text:
    return joined((prompts.TASK_NAMES[step.task.number], ARMS[step.arm]))


def _time(time: Time) -> Text:
    if isinstance(time, Measured):
        return prompts.SECONDS.fill(seconds=seconds(time.seconds))
    return NOT_COMPLETED.label if isinstance(time, Limit) else _("Not seen")
