"""A real kiosk as the main loop runs it: the patient's flow, with the staff's screens behind a PIN."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from appliance.errors import UserError
from appliance.kiosk.alarm_keeper import RaisedAlarm
from appliance.kiosk.assembly import open_kiosk
from appliance.kiosk.events import Chosen, Event
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.context import Context, Pacing, reading_time_s
from appliance.kiosk.flow.stage import NextStage, Stage
from appliance.kiosk.flow.state_machine import Kiosk
from appliance.kiosk.remeasuring import Remeasuring
from appliance.kiosk.services import Services
from appliance.kiosk.staff.access.pins import PinRole
from appliance.kiosk.staff.access.sign_in import sign_in
from appliance.kiosk.staff.admin.restoring import restore_records
from appliance.kiosk.staff.daily.alarms import follow_up
from appliance.kiosk.staff.ui.button_screens import try_job
from appliance.kiosk.staff.ui.context import Request, StaffContext, WaitPrompt
from appliance.kiosk.staff.ui.dialogue import IDLE_S, Dialogue, Script
from appliance.kiosk.staff.ui.words import _
from appliance.kiosk.views import View
from appliance.records.backups.daily_backup import back_up_if_due
from appliance.records.backups.restore import needs_restore
from appliance.records.kinds import Origin, PersonDetails
from appliance.records.storage.database import StoreDamaged, StoreError
from appliance.records.store import Store
from appliance.sensors.interface import Feed, Frame
from appliance.settings import Centre

ALARM_PIN_S = 15.0  # with no key pressed, before the advice about an alarm is shown again
FIRST_BACKUP_AFTER_S = 60.0
BACKUP_CHECK_EVERY_S = 1800.0


class _ClosedStore(Store):
    """A store that refuses all access. It is used during a restore, so that nothing opens the database."""

    @property
    def db(self) -> NoReturn:
        raise StoreError("the records are closed until they are restored")


class Station:
    """The whole kiosk: the patient's flow, the staff's screens, the daily backup and remeasuring.

    A damaged store, or `restore`, opens the restore screens. Any other fault in the store raises
    `UserError`.
    """

    def __init__(
        self, folder: Path, feed: Feed, pacing: Pacing = reading_time_s, *, restore: bool = False
    ) -> None:
        kiosk = None
        if not restore:
            with suppress(StoreDamaged):
                kiosk = open_kiosk(folder, feed, pacing=pacing, staff_area=self._staff_area)
        self._restoring = kiosk is None
        if kiosk is None:
            services = Services(_ClosedStore(folder), Origin.LIVE, ThreadPoolExecutor(1))
            context = Context(feed, services, home_language=Centre.load_what_is_valid(folder).language)
            kiosk = Kiosk(context, self._staff_area)
        self.kiosk = kiosk
        self.staff = StaffContext(kiosk.context)
        kiosk.context.alarm_area = self._alarm_area
        kiosk.context.pin_area = self._pin_area
        # A kiosk with records but no PIN is not new: a passer-by could otherwise choose the PINs.
        self._is_new = not (
            self._restoring or self.staff.pins.exist or self.staff.store.latest(PersonDetails)
        )
        self._first_events: list[Event] = [Chosen(buttons.STAFF)] if self._is_new or self._restoring else []
        self._backup_due_s: float | None = None
        self.remeasuring = None if self._restoring else Remeasuring(self.staff.store, self._is_in_use)

    @property
    def request(self) -> Request | None:
        """What the staff's screens have asked the program to do, if anything."""
        return self.staff.request

    def may_quit(self) -> bool:
        """True if the keyboard may end the program: the admin is signed in, or there are no PINs yet.

        Ending the program uncovers the desktop.
        """
        return self.staff.role is PinRole.ADMIN or not self.staff.pins.exist

    def step(self, now_s: float, frames: list[Frame], events: Iterable[Event] = ()) -> View:
        """Advance the kiosk by one frame and return the view to draw. It never blocks."""
        first_events = self._first_events
        self._first_events = []
        self._back_up_between_visits(now_s)
        return self.kiosk.step(now_s, frames, [*first_events, *events])

    def close(self) -> None:
        if self.remeasuring:
            self.remeasuring.close()
        self.staff.close()
        self.kiosk.close()

    def _is_in_use(self) -> bool:
        return bool(self.kiosk.context.visit or self.staff.role)

    def _staff_area(self, go_home: NextStage) -> Stage:
        """Return the first stage of the restore, the first-start wizard or the sign-in, whichever applies."""
        staff = self.staff

        def leave() -> Stage:
            staff.sign_out()
            staff.visit_lock.release()
            if staff.capture_is_stale or (self._restoring and not needs_restore(staff.folder)):
                staff.request = staff.request or Request.RESTART
            stays = (self._is_new or self._restoring) and staff.request is None
            return self._staff_area(go_home) if stays else self._begin_any_visit(go_home())

        if self._restoring:
            script = restore_records(staff)
        elif self._is_new:
            script = _run_first_start(staff)
        else:
            script = _sign_in_and_show_menu(staff)
        first_start = self._is_new or (self._restoring and not staff.pins.exist)
        idle_s = math.inf if first_start else IDLE_S
        return Dialogue(script, leave, lambda: bool(staff.role), idle_s).resume()

    def _begin_any_visit(self, home: Stage) -> Stage:
        """Return the home screen, or the start of the visit that a therapist has just signed in to run."""
        if self.staff.next_visit is None:
            return home
        self.kiosk.context.examiner, code = self.staff.next_visit
        self.staff.next_visit = None
        return home.type(code)

    def _alarm_area(self, alarm: RaisedAlarm, silence: Callable[[], None], back: NextStage) -> Stage:
        """Return the first stage of answering an alarm: the PIN, which silences it, then the follow-up."""
        staff = self.staff

        async def answer() -> None:
            await sign_in(staff, PinRole.STAFF, _("Your PIN silences the alarm."))
            silence()
            dialogue.idle_s = IDLE_S
            stored = await WaitPrompt(staff.context.services.answer_alarm(alarm, staff.actor))
            await follow_up(staff, stored)

        async def script() -> None:
            await try_job(answer)

        def leave() -> Stage:
            staff.sign_out()
            staff.visit_lock.release()
            return back()

        dialogue = Dialogue(script(), leave, lambda: bool(staff.role), ALARM_PIN_S)
        return dialogue.resume()

    def _pin_area(self, passed: NextStage, back: NextStage) -> Stage:
        """Return the stage that asks for the staff's PIN during a visit. It opens no staff screen."""
        staff = self.staff

        async def script() -> None:
            await try_job(
                partial(sign_in, staff, PinRole.STAFF, _("Staff: type it if the test can safely go on."))
            )

        def leave() -> Stage:
            then = passed if staff.role else back
            staff.sign_out()
            staff.visit_lock.release()
            return then()

        return Dialogue(script(), leave, lambda: False, ALARM_PIN_S, watches_falls=True).resume()

    def _back_up_between_visits(self, now_s: float) -> None:
        """Check on a thread, every half hour and never during a visit, whether a backup is due."""
        if self._backup_due_s is None:
            self._backup_due_s = now_s + FIRST_BACKUP_AFTER_S
        if now_s >= self._backup_due_s and not (self.kiosk.context.visit or self._is_new or self._restoring):
            self._backup_due_s = now_s + BACKUP_CHECK_EVERY_S
            self.staff.threads.submit(self._back_up)

    def _back_up(self) -> None:
        try:
            back_up_if_due(self.staff.store)
        except (UserError, OSError) as error:
            self.kiosk.report_fault(str(error), "backup")


async def _run_first_start(staff: StaffContext) -> None:
    async def set_up() -> None:
        run_wizard = await staff.run(_import_wizard)
        await run_wizard(staff)

    await try_job(set_up)


async def _sign_in_and_show_menu(staff: StaffContext) -> None:
    async def enter() -> None:
        line = _("To take the test, choose Back.")
        as_staff = await sign_in(staff, PinRole.STAFF, line, offer_therapist=staff.therapists.exist)
        show = await staff.run(_import_menu if as_staff else _import_therapist)
        await show(staff)

    await try_job(enter)


# These bring in printing, sync and the exports, which are too slow to import on the screen's thread.


def _import_wizard() -> Callable[[StaffContext], Script]:
    from appliance.kiosk.staff.admin.settings import setup_wizard

    return setup_wizard


def _import_menu() -> Callable[[StaffContext], Script]:
    from appliance.kiosk.staff.menus import staff_menu

    return staff_menu


def _import_therapist() -> Callable[[StaffContext], Script]:
    from appliance.kiosk.staff.therapist.sign_in import start_visit

    return start_visit
