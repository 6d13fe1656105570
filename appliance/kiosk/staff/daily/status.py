"""The status page: what needs doing, in words, and the facts behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from appliance.doctor.encryption import Encryption, encryption_of, needs_attention
from appliance.kiosk import mistyped_settings
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.context import Context
from appliance.kiosk.staff.daily.alarms import FOLLOW_UP, Listed, alarm_line, current_alarms, follow_up_one_of
from appliance.kiosk.staff.daily.date_check import check_clock
from appliance.kiosk.staff.daily.mat import MAT, NO_MAT, mat_state, mat_to_mend
from appliance.kiosk.staff.ui.button_screens import (
    ButtonPrompt,
    Job,
    StaffPage,
    ask,
    message_pages,
    run_menu,
    show_messages,
)
from appliance.kiosk.staff.ui.context import StaffContext
from appliance.kiosk.staff.ui.errors import DAMAGED, cause_lines
from appliance.kiosk.staff.ui.words import DETAILS, _, joined, localised
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, ListView, Tone, View
from appliance.language import format_number
from appliance.records.status import StoreStatus, store_status
from appliance.reports.slip_words import DOMAIN
from appliance.scoring.outdated import outdated_notices
from appliance.sensors.filming import video_notice
from appliance.sensors.interface import Health
from appliance.settings import Centre
from appliance.sync.erasures import Holder, holders
from appliance.sync.kiosk.kiosk_side import KioskSide, SyncStatus

SYNC_LATE_DAYS = 35  # the admin comes monthly
STATUS = _("What needs doing")
CAMERA_VIEW = Choice(_("See the camera"), Icon.CAMERA)
_HEALTH = {
    Health.STARTING: _("The camera is starting."),
    Health.RUNNING: _("The camera works."),
    Health.RECOVERING: _("The camera has stopped, and is being restarted."),
    Health.MISSING: _("The camera is not found. Check its power and its cable."),
}
_FAULTS = {
    "sensor": _("The camera stopped. Check its power and its cable."),
    "sound": _("There was no sound. Check the speakers."),
    "printer": _("Something did not print. Check the printer and its paper."),
    "video": _("A video was not kept. Tell the admin."),
    "backup": _("A backup failed. Tell the admin."),
    "update": _("An update was not installed. Tell the admin."),
}
_OTHER_FAULT = _("There was a fault that only the admin can mend.")


@dataclass(frozen=True)
class StatusFacts:
    """The status facts that are slow to gather. The camera and printer are read for each frame instead."""

    alarms: list[Listed]
    store: StoreStatus
    sync: SyncStatus
    video_stopped: bool
    holders: list[Holder]  # the sticks and machines that still hold erased people
    outdated: bool  # the centre's own model or reference was made for other features
    encryption: Encryption
    mistyped: list[str]  # a message for each mistyped setting
    emergency_number: str


def gather_status(staff: StaffContext) -> StatusFacts:
    """Gather the slow status facts, and ask the printer for its state. Call it on a worker thread."""
    if not staff.print_queues.exception():
        staff.print_queues.result()[0].refresh()
    return StatusFacts(
        current_alarms(staff.store),
        store_status(staff.store),
        KioskSide(staff.store).status(),
        bool(video_notice(staff.folder)),
        holders(staff.store),
        bool(outdated_notices(staff.folder, [staff.context.feed.kind])),
        encryption_of(staff.folder),
        mistyped_settings.all_faults(staff.folder),
        Centre.load_what_is_valid(staff.folder).emergency_number,
    )


def to_do_lines(staff: StaffContext, facts: StatusFacts) -> list[Text]:
    """Return a line for each thing that needs doing: alarms, what stops a test, the printer, the rest."""
    remedy = _("A setting is mistyped. Call the admin.")
    lines = [joined((code, alarm_line(alarm))) for code, alarm in facts.alarms]
    lines += [joined((remedy, *cause_lines(fault)), " ") for fault in facts.mistyped]
    lines += _blocking_problems(staff.context, facts.store)
    printer_trouble = _printer_trouble(staff)
    if printer_trouble:
        lines.append(printer_trouble)
    lines += filter(None, [mat_to_mend(staff.context)])
    lines += _other_problems(facts)
    return lines


def _blocking_problems(context: Context, store: StoreStatus) -> Iterator[Text]:
    """Yield a line for each problem that stops a test."""
    if store.damaged:
        yield DAMAGED
    if store.disk_full:
        yield _("The disk is full, so no test can start. Call the admin.")
    if store.clock_doubt:
        yield _("The date may be wrong, so no test can start. Check the clock.")
    if isinstance(context.feed, mistyped_settings.StoppedFeed):
        yield _("No test can start until the settings are mended and the kiosk is restarted.")
    elif context.feed.health in (Health.MISSING, Health.RECOVERING):
        yield _HEALTH[context.feed.health]
    if context.services.problem and not (store.damaged or store.disk_full or store.clock_doubt):
        remedy = _("A test could not start or be saved. Call the admin.")
        yield joined((remedy, *cause_lines(context.services.problem)), " ")


def _other_problems(facts: StatusFacts) -> Iterator[Text]:
    """Yield a line for each problem that the admin should hear of, but that stops no test."""
    store = facts.store
    sync = facts.sync
    if not facts.emergency_number:
        yield _("No emergency number is set, so an alarm cannot give it. Tell the admin.")
    if store.disk_low and not store.disk_full:
        yield _("The disk is nearly full. Tell the admin.")
    if facts.video_stopped:
        yield _("There is no room for more video. Tests go on without it. Tell the admin.")
    if store.erasure_pending:
        yield _("An erasure is not finished. Ask the admin to free some space and restart the kiosk.")
    yield from pending_erasure_lines(facts.holders)
    if store.backup_late:
        yield _("The daily backup is late (last: {when}). Tell the admin.").fill(
            when=_days_ago(store.days_since_backup)
        )
    if store.stick_backup_late:
        yield _("Ask the admin for a backup on a stick (last: {when}).").fill(
            when=_days_ago(store.days_since_stick_backup)
        )
    if needs_attention(facts.encryption):
        yield _("The records are not protected by encryption. Tell the admin.")
    if facts.outdated:
        yield _(
            "Since the update, the standard scoring is used in place of the centre's own. Tell the admin."
        )
    if sync.hub is None:
        yield _("This kiosk is not paired with a hub, so no therapist sees its visits. Tell the admin.")
        return
    if sync.waiting.visits and (sync.days_since_sync is None or sync.days_since_sync > SYNC_LATE_DAYS):
        yield _("Ask the admin to sync (last: {when}).").fill(when=_days_ago(sync.days_since_sync))
    if sync.warnings:
        yield _("Sync needs attention. Ask the admin to look at its page.")


def pending_erasure_lines(remaining: list[Holder]) -> list[Text]:
    """Return a line for the hub, and one for the sticks, if they still hold an erased person."""
    lines = []
    if any(holder.kind == "hub" for holder in remaining):
        lines.append(_("The hub has not confirmed an erasure. The admin must sync."))
    sticks = [holder.id for holder in remaining if holder.kind == "stick"]
    if sticks:
        words = _("An erased person is still on these sticks: {ids}. The admin must back up to them again.")
        lines.append(words.fill(ids=", ".join(sticks)))
    return lines


def _printer_trouble(staff: StaffContext) -> Text | None:
    if not staff.print_queues.done():
        return None
    error = staff.print_queues.exception()
    if error:
        remedy = _("The printer must be set up again. Call the admin.")
        return joined((remedy, *cause_lines(str(error))), " ")
    trouble = staff.print_queues.result()[0].trouble
    return Text(trouble.value, DOMAIN) if trouble else None


def _days_ago(days: int | None) -> Text:
    words = {None: _("never"), 0: _("today"), 1: _("yesterday")}
    return words.get(days) or _("{days} days ago").fill(days=days or 0)


def sync_rows(sync: SyncStatus) -> tuple[tuple[Text, Text], ...]:
    """Return table rows for the last sync, and for what the hub has not confirmed."""
    waiting = _("visits: {visits}, records: {records}").fill(
        visits=sync.waiting.visits, records=sync.waiting.records
    )
    return (_("Last sync"), _days_ago(sync.days_since_sync)), (_("Not yet confirmed by the hub"), waiting)


def backup_rows(store: StoreStatus) -> tuple[tuple[Text, Text], ...]:
    """Return table rows for the last backup, and the last one on a stick."""
    return (
        (_("Last backup"), _days_ago(store.days_since_backup)),
        (_("Last backup on a stick"), _days_ago(store.days_since_stick_backup)),
    )


async def status_page(staff: StaffContext) -> None:
    """Show what needs doing, with buttons for the details, the clock and this week's faults."""

    async def page() -> Job:
        facts = await staff.run(gather_status, staff)
        jobs: dict[Choice, Job] = {}
        if facts.alarms:
            jobs[FOLLOW_UP] = partial(follow_up_one_of, staff, facts.alarms)
        if facts.store.clock_doubt:
            jobs[Choice(_("Check the clock"), Icon.CLOCK)] = partial(check_clock, staff)
        jobs[DETAILS] = partial(_details, staff, facts)
        if facts.store.faults:
            jobs[Choice(_("This week's faults"), Icon.WARNING)] = partial(_faults, facts.store)

        def pages() -> list[StaffPage[Job]]:
            lines = to_do_lines(staff, facts)
            advice = (NO_MAT,) if mat_state(staff.context) is NO_MAT else ()
            if lines:
                return message_pages(View("status", STATUS, tone=Tone.WARNING), [*lines, *advice], jobs)
            return [
                StaffPage(View("status", _("Nothing needs doing"), advice, Icon.YES, tone=Tone.GOOD), jobs)
            ]

        return await ButtonPrompt(pages)

    await run_menu(page)


def _details(staff: StaffContext, facts: StatusFacts) -> ButtonPrompt[None]:
    printer = _printer_trouble(staff)
    if printer is None:
        has_one = staff.print_queues.result()[0].settings.connection != "none"
        printer = _("It reports no trouble.") if has_one else _("None. Slips go to a USB stick.")
    free_gb = facts.store.free_bytes // 10**6 / 1000
    rows = (
        (_("Camera"), _HEALTH[staff.context.feed.health]),
        (MAT, mat_state(staff.context)),
        (_("Printer"), printer),
        (_("Free disk"), joined((localised(format_number, free_gb, 1), "GB"), " ")),
        (_("Encryption"), _encryption_words(facts.encryption)),
        *backup_rows(facts.store),
        *sync_rows(facts.sync),
    )
    return ask(View("status_details", DETAILS.label, picture=ListView((), rows)), {})


def _encryption_words(state: Encryption) -> Text:
    if state.protects:
        return _("The records are encrypted.")
    if state is Encryption.UNKNOWN:
        return _("It could not be checked.")
    return _("The records are not protected.")


def _faults(store: StoreStatus) -> ButtonPrompt[None]:
    """Return a prompt that lists this week's faults by day. The admin sees their causes, under Repairs."""
    days = (
        (str(fault.created.date()), _FAULTS.get(fault.content.part, _OTHER_FAULT)) for fault in store.faults
    )
    return show_messages(
        View("faults", _("This week's faults")),
        [joined(day, ": ") for day in dict.fromkeys(days)],
        skippable=True,
    )


def camera_view(context: Context) -> ButtonPrompt[None]:
    """Return a prompt that shows the live skeleton, or why the camera is not running."""

    def pages() -> list[StaffPage[None]]:
        feed = context.feed
        if not context.sensor_runs:
            lines = cause_lines(feed.problem)
            view = View("camera", _HEALTH[feed.health], lines, Icon.CAMERA, tone=Tone.WARNING)
        else:
            line = (
                _("It sees a person.")
                if context.sees_patient
                else _("It sees nobody. Sit at the table to try it.")
            )
            view = View("camera", _HEALTH[feed.health], (line,), context.skeleton())
        return [StaffPage(view, {buttons.OK: None})]

    return ButtonPrompt(pages)
