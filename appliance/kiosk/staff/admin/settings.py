"""The kiosk's settings: asked in turn at the first start, and one by one from the admin's menu."""

from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from appliance.kiosk import mistyped_settings
from appliance.kiosk.staff.access.pins import PinRole
from appliance.kiosk.staff.access.sign_in import PIN_NAMES, choose_both_pins, choose_pin
from appliance.kiosk.staff.admin.printer_setup import choose_printer
from appliance.kiosk.staff.admin.time_zones import city_of, find_zones
from appliance.kiosk.staff.daily.date_check import check_clock
from appliance.kiosk.staff.daily.mat import MAT
from appliance.kiosk.staff.daily.person_form import LANGUAGE, LANGUAGE_NAMES
from appliance.kiosk.staff.daily.status import camera_view
from appliance.kiosk.staff.ui.button_screens import (
    Job,
    ask,
    pick,
    run_menu,
    run_steps,
    show_notice,
    show_success,
    show_warning,
    yes_or_no,
)
from appliance.kiosk.staff.ui.context import Request, StaffContext
from appliance.kiosk.staff.ui.dialogue import GoBack
from appliance.kiosk.staff.ui.errors import cause_lines
from appliance.kiosk.staff.ui.input_screens import Keyboard, Keypad, not_blank, number_between
from appliance.kiosk.staff.ui.words import _, localised
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.language import decimal_mark
from appliance.records.audit import Event
from appliance.sensors import configured
from appliance.sensors.interface import SensorError
from appliance.sensors.settings import Device, SensorSettings
from appliance.sensors.table.ruler import record_ruler
from appliance.settings import Centre

SETTINGS = _("Settings")
_NAME = _("The centre's name")
_EMERGENCY_NUMBER = _("Emergency number")
_TIME_ZONE = _("Time zone")
_CAMERA = _("Camera")
_CHOOSE_LANGUAGE = _("Choose the centre's language.")
_DEVICES = {
    Device.KINECT: Text.verbatim("Kinect v2"),
    Device.REALSENSE: Text.verbatim("RealSense"),
    Device.CAMERA: _("Webcam"),
}
_HEIGHTS = {
    "table_height_cm": (_("Height of the table"), _("From the floor to its top, in cm. Now: {now}.")),
    "box_height_cm": (_("Height of the box"), _("As it stands on the table, in cm. Now: {now}.")),
}


async def setup_wizard(staff: StaffContext) -> None:
    """Ask for every setting in order at the first start, then request a restart.

    The PINs come last: until they are saved, the kiosk counts as new, and a restart leads here again.
    """
    await _mend_mistyped(staff)
    await run_steps(
        partial(_ask_first_language, staff),
        partial(_ask_new_or_restored, staff),
        partial(_ask_name, staff),
        partial(_ask_emergency_number, staff),
        partial(_ask_time_zone, staff),
        partial(check_clock, staff),
        partial(_ask_sensor, staff),
        *(partial(_ask_height, staff, key) for key in _HEIGHTS),
        partial(choose_printer, staff),
        partial(_set_both_pins, staff),
    )
    await show_success(
        "set_up", _("The kiosk is ready"), _("To enrol someone, choose Staff on the first screen.")
    )
    staff.request = Request.RESTART


async def settings_menu(staff: StaffContext) -> None:
    """Show the menu from which the admin changes one setting at a time."""
    await _mend_mistyped(staff)
    jobs: dict[Choice, Job] = {
        Choice(_NAME, Icon.EDIT): partial(_ask_name, staff),
        Choice(_EMERGENCY_NUMBER, Icon.EMERGENCY): partial(_ask_emergency_number, staff),
        Choice(LANGUAGE, Icon.LANGUAGE): partial(_ask_language, staff),
        Choice(_("Time zone and clock"), Icon.CLOCK): partial(
            run_steps, partial(_ask_time_zone, staff), partial(check_clock, staff)
        ),
        Choice(_CAMERA, Icon.CAMERA): partial(_ask_sensor, staff),
        Choice(_("Table and box"), Icon.RULER): partial(
            run_steps, *(partial(_ask_height, staff, key) for key in _HEIGHTS)
        ),
        Choice(MAT, Icon.RULER): partial(_ask_ruler, staff),
        Choice(_("Printer"), Icon.PRINTER): partial(choose_printer, staff),
        **{Choice(name, Icon.LOCK): partial(_change_pin, staff, role) for role, name in PIN_NAMES.items()},
    }
    await run_menu(lambda: ask(View("settings", SETTINGS), jobs))


async def _mend_mistyped(staff: StaffContext) -> None:
    """Offer to reset the mistyped settings, if there are any. No setting can be changed until they are."""
    faults = await staff.run(mistyped_settings.all_faults, staff.folder)
    if not faults:
        return
    lines = (*cause_lines("; ".join(faults)), _("Use the standard values instead? Then check each setting."))
    if not await yes_or_no(View("mistyped", _("A setting is mistyped"), lines, tone=Tone.WARNING)):
        raise GoBack
    await staff.run(mistyped_settings.reset_mistyped, staff.folder)
    await staff.audit(Event.SETTINGS_CHANGED, detail="mistyped settings reset")
    staff.capture_is_stale = True


async def _change_centre(staff: StaffContext, **changes: object) -> None:
    """Save changes to the centre's settings and audit them, if they change anything."""
    centre = await staff.run(Centre.load, staff.folder)
    changed = Centre.model_validate(centre.model_dump() | changes)
    if changed != centre:
        await staff.run(changed.save, staff.folder)
        await staff.audit(Event.SETTINGS_CHANGED, detail=", ".join(changes))


async def _ask_first_language(staff: StaffContext) -> None:
    lines = tuple(Text.verbatim(_CHOOSE_LANGUAGE.render(code)) for code in LANGUAGE_NAMES)
    view = View("first_start", _("Set up this kiosk"), lines, Icon.WELCOME)
    answers = {Choice(name): code for code, name in LANGUAGE_NAMES.items()}
    await _use_language(staff, await ask(view, answers, back=False))


async def _ask_new_or_restored(staff: StaffContext) -> None:
    view = View(
        "new_or_restored",
        _("Is this a new kiosk?"),
        (_("To take the place of a broken one, restore its backup."),),
        Icon.BACKUP,
    )
    if await ask(view, {Choice(_("New kiosk")): False, Choice(_("Restore"), Icon.USB): True}):
        staff.request = Request.RESTORE


async def _ask_language(staff: StaffContext) -> None:
    view = View("centre_language", LANGUAGE, (_CHOOSE_LANGUAGE,), Icon.LANGUAGE)
    await _use_language(staff, await pick(view, LANGUAGE_NAMES, staff.context.home_language))


async def _use_language(staff: StaffContext, language: str) -> None:
    await _change_centre(staff, language=language)
    staff.context.language = staff.context.home_language = language


async def _ask_name(staff: StaffContext) -> None:
    name = (await staff.run(Centre.load, staff.folder)).name
    view = View("centre_name", _NAME, (_("It is printed on each slip."),))
    typed = await Keyboard(view, 80, check=not_blank, text=name)
    await _change_centre(staff, name=typed.strip())


async def _ask_emergency_number(staff: StaffContext) -> None:
    number = (await staff.run(Centre.load, staff.folder)).emergency_number
    view = View(
        "emergency_number", _EMERGENCY_NUMBER, (_("As it is dialled from here. An alarm shows and says it."),)
    )
    await _change_centre(staff, emergency_number=await Keypad(view, 15, check=not_blank, text=number))


async def _ask_time_zone(staff: StaffContext) -> None:
    zone = (await staff.run(Centre.load, staff.folder)).time_zone
    keep = _("Keep {zone}").fill(zone=city_of(zone)) if zone else _("Use this computer's")
    view = View("time_zone", _TIME_ZONE, (_("Visits are dated in it."),), Icon.CLOCK)
    if await ask(view, {Choice(_("Choose by city")): False, Choice(keep): True}):
        return
    view = View("city", _TIME_ZONE, (_("Type your country, or its capital, in English."),))
    while True:
        city = await Keyboard(view, 40, check=not_blank)
        zones = await staff.run(find_zones, city)
        if zones:
            break
        not_listed = _("“{city}” is not listed. Try a larger city, in English.").fill(city=city)
        view = View("city", _TIME_ZONE, (not_listed,))
    labels = await staff.run(_zone_labels, zones)
    chosen = await pick(View("zones", _("Which city has your time?"), picture=Icon.CLOCK), labels)
    await _change_centre(staff, time_zone=chosen)


def _zone_labels(zones: list[str]) -> dict[str, Text]:
    """Return each zone's city, with the time there now."""
    return {zone: Text.verbatim(f"{city_of(zone)} {datetime.now(ZoneInfo(zone)):%H:%M}") for zone in zones}


async def _ask_sensor(staff: StaffContext) -> None:
    settings = await staff.run(SensorSettings.load, staff.folder)
    view = View(
        "sensor",
        _("Which camera?"),
        (_("A Kinect or a RealSense measures depth, and is more exact."),),
        Icon.CAMERA,
    )
    running = configured.device_of(staff.context.feed.kind)
    while True:
        chosen = settings.model_copy(update={"device": await pick(view, _DEVICES, running)})
        try:
            await staff.run(configured.check_software, staff.folder, chosen)
            break
        except SensorError as error:
            remedy = _("Its software is not installed. Choose another, or ask whoever installed the kiosk.")
            await show_warning(
                "no_driver", _("This camera cannot be used yet"), remedy, *cause_lines(str(error))
            )
    if chosen.device is running:
        await camera_view(staff.context)
    else:
        lines = (
            _("The kiosk starts again when you have finished."),
            _("Then check it: Staff, See the camera."),
        )
        await show_notice(View("sensor_later", _("The camera will change"), lines, Icon.CAMERA))
    if chosen != settings:
        await staff.run(chosen.save, staff.folder)
        staff.capture_is_stale = True
        await staff.audit(Event.SETTINGS_CHANGED, detail="sensor")


def _format_height(height_cm: float, language: str) -> str:
    return f"{height_cm:g}".replace(".", decimal_mark(language))


async def _ask_height(staff: StaffContext, key: str) -> None:
    """Ask for the height of the table or of the box. `key` names the setting."""
    centre = await staff.run(Centre.load, staff.folder)
    now = localised(_format_height, getattr(centre, key))
    title, line = _HEIGHTS[key]
    limits = Centre.model_json_schema()["properties"][key]
    keep = Choice(_("Keep {height}").fill(height=now), Icon.NEXT)
    check = number_between(int(limits["minimum"]), int(limits["maximum"]))
    height = await Keypad(View(key, title, (line.fill(now=now),)), 3, check=check, others={keep: ""})
    if height:
        await _change_centre(staff, **{key: int(height)})
        staff.capture_is_stale = True


async def _ask_ruler(staff: StaffContext) -> None:
    """Ask what the mat's printed ruler measures, without which a webcam does not use the mat."""
    line = _("Measure the ruler on the mat with a real one, from 0 to 15. Type its length in mm.")
    length_mm = await Keypad(
        View("mat_ruler", _("The mat's ruler"), (line,)), 3, check=number_between(100, 200)
    )
    is_true = await staff.run(record_ruler, staff.folder, int(length_mm))
    staff.capture_is_stale = True
    await staff.audit(Event.SETTINGS_CHANGED, detail="mat")
    if is_true:
        await show_success("mat_true", _("The mat is its true size"))
    else:
        remedy = _("Print it again at 100%, not fitted to the page.")
        await show_warning("mat_wrong", _("The mat is the wrong size"), remedy)


async def _set_both_pins(staff: StaffContext) -> None:
    await staff.run(staff.pins.set, await choose_both_pins())
    await staff.audit(Event.PIN_CHANGED, detail="first start")


async def _change_pin(staff: StaffContext, role: PinRole) -> None:
    await staff.run(staff.pins.set, {role: await choose_pin(role)})
    await staff.audit(Event.PIN_CHANGED, detail=role)
    await show_success("pin_changed", _("The PIN is changed"))
