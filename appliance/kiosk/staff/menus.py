"""The staff's menu and the admin's."""

from functools import partial

from appliance.errors import UserError
from appliance.kiosk.staff import custody, people
from appliance.kiosk.staff.asking import Ask, Job, Page, ask, attempt, menu, yes_or_no
from appliance.kiosk.staff.clock import check_clock
from appliance.kiosk.staff.desk import Desk, Request
from appliance.kiosk.staff.pins import Role
from appliance.kiosk.staff.settings import SETTINGS, settings_menu
from appliance.kiosk.staff.sign_in import sign_in
from appliance.kiosk.staff.status import CAMERA_VIEW, STATUS, camera_view, status_page, survey, to_do
from appliance.kiosk.staff.syncing import SYNC, sync_page
from appliance.kiosk.staff.trail import TRAIL, audit_trail
from appliance.kiosk.staff.visits import today
from appliance.kiosk.staff.words import ADMIN, _
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, View
from appliance.records.visits import clock_doubt


async def staff_menu(desk: Desk) -> None:
    """Only locking leaves it. A card that is scanned here opens its person."""
    jobs: dict[Choice, Job] = {
        Choice(_("Enrol a person"), Icon.ADD_PERSON): partial(people.enrol, desk),
        Choice(people.FIND, Icon.CARD): partial(people.find, desk),
        Choice(_("Today's visits"), Icon.PRINTER): partial(today, desk),
        Choice(STATUS, Icon.LIST): partial(status_page, desk),
        CAMERA_VIEW: partial(camera_view, desk.context),
        ADMIN: partial(_admin_menu, desk),
    }

    def scanned(typed: str) -> Job:
        return partial(people.find, desk, typed)

    async def page() -> Job:
        view = View("staff_menu", _("Staff"), (await _headline(desk),))
        return await Ask(lambda: [Page(view, jobs)], back=False, scanned=scanned)

    await attempt(partial(_check_doubtful_clock, desk))
    await menu(page)


async def _check_doubtful_clock(desk: Desk) -> None:
    if await desk.work(clock_doubt, desk.store):
        await check_clock(desk)


async def _headline(desk: Desk) -> Text:
    """The menu opens even if the store cannot be read, since the way to the restore leads through it."""
    try:
        count = len(to_do(desk, await desk.work(survey, desk)))
    except (UserError, OSError):
        count = 1
    return _("Things that need doing: {count}").fill(count=count) if count else _("Nothing needs doing")


async def _admin_menu(desk: Desk) -> None:
    if desk.role is not Role.ADMIN:
        await sign_in(desk, Role.ADMIN)
    jobs = {
        Choice(SYNC, Icon.SYNC): sync_page,
        Choice(custody.BACKUPS, Icon.BACKUP): custody.backups_page,
        Choice(custody.EXPORT, Icon.USB): custody.export_to_stick,
        Choice(custody.COPY, Icon.PERSON): custody.own_copy,
        Choice(custody.ERASE, Icon.DELETE): custody.erase,
        Choice(TRAIL, Icon.LIST): audit_trail,
        Choice(SETTINGS, Icon.SETTINGS): settings_menu,
        Choice(_("Close the kiosk"), Icon.POWER): _close,
    }
    answers: dict[Choice, Job] = {choice: partial(job, desk) for choice, job in jobs.items()}
    await menu(lambda: ask(View("admin_menu", ADMIN.label), answers))


async def _close(desk: Desk) -> None:
    line = _("Whoever is here can then use the computer itself.")
    if await yes_or_no(View("close", _("Close the kiosk?"), (line,), Icon.POWER)):
        desk.request = Request.CLOSE
