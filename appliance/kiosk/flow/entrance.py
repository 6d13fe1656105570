"""Leads from the home screen to the first task: code, identity, consent, resuming and safety questions."""

import math
from dataclasses import replace
from functools import partial

from appliance.kiosk import captions, prompts
from appliance.kiosk.flow import breaks, buttons
from appliance.kiosk.flow.alarm import Sounding, turn_away
from appliance.kiosk.flow.arrival import Home, SignIn, identity_view
from appliance.kiosk.flow.basic import Notice, Question, Waiting, problem_view, spoken_view, yes_or_no
from appliance.kiosk.flow.calls import call_helper, call_staff
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.safety import Answers, SafetyQuestions
from appliance.kiosk.flow.stage import NextStage, StaffArea, Stage
from appliance.kiosk.flow.task_sequence import TaskSequence
from appliance.kiosk.flow.visit import ActiveVisit, plan_steps
from appliance.kiosk.services import Arrival
from appliance.kiosk.views import Icon, Tone, View
from appliance.language import LANGUAGES
from appliance.records.people import Profile
from appliance.records.stored_visit import StoredVisit


class Entrance:
    """Decides which stage follows which, from the home screen until the test begins."""

    def __init__(self, context: Context, staff_area: StaffArea | None) -> None:
        self._sequence: TaskSequence | None = None  # the test, while one is under way
        self._context = context
        self._services = context.services
        self._staff_area = staff_area

    def home(self, *, calling: bool = False) -> Stage:
        """Close any visit, forget the person and return the home screen.

        Every way out leads through here, so nothing of a person outlasts their visit. An unanswered alarm
        takes the home screen's place. With `calling`, it chimes for staff.
        """
        context = self._context
        context.leave_attempt()
        if context.visit:
            self._services.leave(context.visit.id)
        context.forget_person()
        self._sequence = None
        if context.alarms:
            return Sounding(context, self.home)
        staff = self._staff_area and partial(self._staff_area, self._back_from_staff)
        return Home(context, self._sign_in, staff, calling=calling)

    @property
    def can_pause(self) -> bool:
        """True from the start of a visit until its results are shown."""
        visit = self._context.visit
        return visit is not None and (self._sequence is None or visit.progress is not None)

    def pause(self, go_on: NextStage) -> Stage:
        """Return the pause menu. Before the first task, it offers only to go on or to stop."""
        return (
            self._sequence.pause(go_on) if self._sequence else breaks.pause_menu(go_on, None, None, self.home)
        )

    def cover_results(self, profile: Profile, results: Stage) -> Stage:
        """Hide the results until the person confirms who they are, since someone else may be here now."""
        context = self._context
        context.identified_s = math.inf
        context.was_away = False

        def confirmed() -> Stage:
            context.identify()
            return results

        ask = partial(yes_or_no, identity_view(profile), yes=confirmed, no=self.home)
        return breaks.PresenceCheck(context, here=ask, gone=self.home)

    def _back_from_staff(self) -> Stage:
        self._services.try_again()
        self._context.home_language = self._services.centre().language
        return self.home()

    def _sign_in(self, *, again: bool = False) -> SignIn:
        return SignIn(self._look_up, self.home, again=again)

    def _look_up(self, code: str) -> Stage:
        return Waiting(self._context, self._services.find(code), self._check_identity, self._cannot_start)

    def _cannot_start(self, problem: str) -> Stage:
        return Question(problem_view(prompts.CANNOT_START, problem), {buttons.OK: self.home})

    def _check_identity(self, arrival: Arrival | None) -> Stage:
        if arrival is None:
            return self._sign_in(again=True)
        context = self._context
        details = arrival.profile.details
        context.good_arm = details.weak_arm and details.weak_arm.other
        context.needs = arrival.profile.plan.needs
        if context.language == context.home_language and details.language in LANGUAGES:
            context.language = details.language  # unless another was just chosen on the home screen
        wrong_card = spoken_view("wrong_card", Icon.STAFF, prompts.NOT_YOUR_CARD, prompts.ASK_STAFF)
        return yes_or_no(
            identity_view(arrival.profile),
            yes=lambda: self._admit(arrival),
            no=lambda: Notice(context, wrong_card, self.home, buttons.OK),
        )

    def _admit(self, arrival: Arrival) -> Stage:
        """Go on to consent, unless staff must come first: after pain today, or if no call could be heard."""
        self._context.identify()
        if arrival.on_hold:
            return turn_away(self.home)
        go_on = partial(self._call_for_questions, arrival)
        with_pin = partial(self._context.ask_for_pin, go_on, self.home)
        if arrival.sent_away:
            return call_staff(with_pin, prompts.STAFF_WILL_TALK, prompts.TELL_STAFF_OF_PAIN)
        if not self._context.has_sound:
            view = View("no_sound", prompts.ASK_STAFF, (captions.NO_SOUND,), Icon.STAFF, tone=Tone.WARNING)
            return Question(view, {buttons.STAFF: with_pin, buttons.BACK: self.home})
        return go_on()

    def _call_for_questions(self, arrival: Arrival) -> Stage:
        """With aphasia a "yes" may mean "no", so a helper comes for consent and the safety questions."""
        if self._context.needs.aphasia:
            view = spoken_view("help_with_questions", Icon.STAFF, prompts.HELP_WITH_QUESTIONS)
            return call_helper(view, partial(self._ask_consent, arrival))
        return self._ask_consent(arrival)

    def _ask_consent(self, arrival: Arrival) -> Stage:
        if arrival.profile.consent.test:
            return self._offer_to_resume(arrival)

        def agreed() -> Stage:
            job = self._services.consent(arrival.profile)
            return Waiting(self._context, job, self._offer_to_resume, self._cannot_start)

        declined = spoken_view("no_consent", Icon.WELCOME, prompts.NO_CONSENT)
        return yes_or_no(
            spoken_view("consent", Icon.CONSENT, prompts.CONSENT, *prompts.CONSENT_LINES),
            yes=agreed,
            no=lambda: Notice(self._context, declined, self.home, buttons.OK),
        )

    def _offer_to_resume(self, arrival: Arrival) -> Stage:
        afresh = partial(self._begin, replace(arrival, unfinished=None))
        if arrival.unfinished is None:
            return afresh()
        return yes_or_no(
            spoken_view("resume", Icon.NEXT, prompts.RESUME), yes=partial(self._begin, arrival), no=afresh
        )

    def _begin(self, arrival: Arrival) -> Stage:
        job = self._services.begin(arrival, self._context.feed.kind)
        return Waiting(self._context, job, partial(self._start_screening, arrival), self._cannot_start)

    def _start_screening(self, arrival: Arrival, stored: StoredVisit) -> Stage:
        """Start the safety questions, after teaching the gestures to someone who is new to the kiosk.

        They are asked on resuming too: what sent the person away may be the very thing that they ask about.
        """
        context = self._context
        profile = arrival.profile
        steps = context.replayed_steps or plan_steps(stored.visit.plan, profile.details.weak_arm)
        context.visit = visit = ActiveVisit(stored.id, profile, steps, stored.visit.furniture)
        visit.restore(stored.trials)
        visit.room.remember(arrival.recent, stored.visit.sensor)

        def passed(answers: Answers) -> Stage:
            job = self._services.save_screening(visit.id, answers)
            return Waiting(context, job, lambda _: self._offer_videos(visit, arrival), self._cannot_start)

        screening = partial(SafetyQuestions(context, visit, passed, self.home).ask, {})
        if visit.saved or arrival.known_tasks:
            return screening()
        moving = spoken_view("how_to_move", Icon.ARM_OUT, prompts.HOW_TO_MOVE)
        choosing = spoken_view("how_to_choose", Icon.HAND_UP, prompts.HOW_TO_ANSWER, prompts.HOW_TO_CHOOSE)
        # Each waits, so that the gesture can be tried.
        return Question(choosing, {buttons.NEXT: lambda: Question(moving, {buttons.NEXT: screening})})

    def _offer_videos(self, visit: ActiveVisit, arrival: Arrival) -> Stage:
        """Let a returning person waive the videos of the tasks that they know. Aphasia needs them all."""
        known = arrival.known_tasks & {step.task.number for step in visit.remaining}
        if not known or self._context.needs.aphasia:
            return self._start_test(visit)

        def waive() -> Stage:
            visit.waived_videos = known
            return self._start_test(visit)

        view = spoken_view("want_videos", Icon.WATCH, prompts.WANT_VIDEOS)
        return yes_or_no(view, partial(self._start_test, visit), waive, icons=(Icon.WATCH, Icon.SKIP))

    def _start_test(self, visit: ActiveVisit) -> Stage:
        self._sequence = TaskSequence(self._context, visit, self.home)
        return self._sequence.next_task()
