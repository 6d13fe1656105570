"""Leading the admin through a restore, while the store is closed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from appliance.kiosk.staff.asking import ask, attempt, pick, tell, tell_all, warn
from appliance.kiosk.staff.desk import Desk
from appliance.kiosk.staff.dialogue import GoBack
from appliance.kiosk.staff.entering import Keyboard, masked, not_blank
from appliance.kiosk.staff.pins import Role
from appliance.kiosk.staff.sign_in import sign_in
from appliance.kiosk.staff.sticks import a_stick
from appliance.kiosk.staff.words import ADMIN, _, joined, moment
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.records import stick_backup
from appliance.records.codes import format_code
from appliance.records.restore import Restored, needs_restore, restore

LONGEST_PASSPHRASE = 200
FROM_HERE = Choice(_("This kiosk's own backup"), Icon.BACKUP)
FROM_A_STICK = Choice(_("A backup on a stick"), Icon.USB)
_CODES_A_LINE = 8


async def rescue(desk: Desk) -> None:
    """For damage that was found at the start, or because the admin asked for it."""
    damaged = await desk.work(needs_restore, desk.folder)
    if damaged:
        lines = (_("No test can start. Please call the admin."), _("The damaged file is kept as it is."))
        await tell(
            View("damaged", _("The records are damaged"), lines, Icon.WARNING, tone=Tone.WARNING), ADMIN
        )
    if await attempt(partial(sign_in, desk, Role.ADMIN)):
        await _offer(desk, damaged=damaged)


async def _offer(desk: Desk, *, damaged: bool) -> None:
    lines = (
        _("What can be read of the present file is kept too."),
        _("People who were erased here stay erased."),
    )
    sources = {FROM_HERE: False, FROM_A_STICK: True} if damaged else {FROM_A_STICK: True}
    while True:
        try:
            stick = await ask(View("restore", _("Restore from where?"), lines, Icon.BACKUP), sources)
        except GoBack:
            return
        if await attempt(partial(_restore, desk, from_stick=stick)):
            return


async def _restore(desk: Desk, *, from_stick: bool) -> None:
    source, passphrase = None, ""
    if from_stick:
        source = await _backup_on_a_stick(desk)
        view = View("passphrase", _("The backup's passphrase"))
        passphrase = await Keyboard(view, LONGEST_PASSPHRASE, check=not_blank, show=masked)
    report = await desk.long_work(
        lambda say: restore(desk.folder, source, passphrase),
        _("Restoring"),
        _("Do not switch the kiosk off."),
    )
    if report.complete:
        view = View("restored", _("The records are restored"), tone=Tone.GOOD)
    else:
        view = View("restored", _("Restored, but not all of it"), tone=Tone.WARNING)
    await tell_all(view, list(_account(report)))


async def _backup_on_a_stick(desk: Desk) -> Path:
    stick = await a_stick(desk)
    pattern = f"{stick_backup.FOLDER}/*/{stick_backup.INDEX}"
    places = await desk.work(lambda: sorted(index.parent for index in stick.glob(pattern)))
    if not places:
        await warn("no_backup", _("There is no backup on this stick"))
        raise GoBack
    view = View("which_backup", _("Which backup?"), (_("Each name has its kiosk and its day."),), Icon.USB)
    return await pick(view, {place: Text.verbatim(place.name.replace("_", " ")) for place in places})


def _account(report: Restored) -> Iterator[Text]:
    yield _("People: {people}. Visits: {visits}.").fill(people=report.people, visits=report.visits)
    if report.lost:
        yield _("Records that could not be saved: {count}.").fill(count=report.lost)
    for first in range(0, len(report.lost_codes), _CODES_A_LINE):
        codes = map(format_code, report.lost_codes[first : first + _CODES_A_LINE])
        yield _("They belong to: {codes}.").fill(codes=joined(codes, ", "))
    for start, end in report.gaps:
        yield _("What was recorded from {start} until {end} could not be saved.").fill(
            start=moment(start) if start else _("the beginning"), end=moment(end) if end else _("now")
        )
    if report.complete:
        yield _("No record is known to be lost.")
    else:
        yield _("What had been synced is still at the hub.")
    if report.backup is None:
        yield _("There was no sound backup.")
    elif report.backup_until:
        yield _("The backup reached to {time}.").fill(time=moment(report.backup_until))
