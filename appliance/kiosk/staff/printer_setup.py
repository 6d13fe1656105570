"""Choosing the printer, and proving it with a test slip."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from appliance.kiosk.staff.asking import ask, pick, yes_or_no
from appliance.kiosk.staff.desk import Desk
from appliance.kiosk.staff.dialogue import GoBack
from appliance.kiosk.staff.entering import Keyboard
from appliance.kiosk.staff.printing import print_out
from appliance.kiosk.staff.words import _
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, View
from appliance.records.audit import Event
from appliance.reports.printing import setup
from appliance.reports.printing.setup import PrinterSettings

_NETWORK = PrinterSettings(connection="network", address="printer", paper="80mm")
_KINDS = {
    "usb": _("USB: {name}"),
    "serial": _("Serial: {name}"),
    "system": Text("{name}"),
    "network": _("Network receipt printer"),
    "none": _("No printer"),
}
_PAPERS = {"58mm": _("58 mm roll"), "80mm": _("80 mm roll"), "A4": Text.verbatim("A4"), "Letter": _("Letter")}
_BAUDS = (9600, 19200, 38400, 115200)


async def choose_printer(desk: Desk) -> None:
    while True:
        found = [*await desk.work(setup.find_printers), _NETWORK, PrinterSettings()]
        lines = (
            _("If yours is missing, switch it on and look again."),
            _("With no printer, slips go to a USB stick as PDFs."),
        )
        view = View("printer", _("Which printer?"), lines, Icon.PRINTER)
        labels: dict[PrinterSettings | None, Text] = {
            each: _KINDS[each.connection].fill(name=_name(each)) for each in found
        }
        if chosen := await pick(view, labels | {None: _("Look again")}):
            with suppress(GoBack):
                if await _try_out(desk, await _complete(chosen)):
                    return


def _name(printer: PrinterSettings) -> str:
    return printer.address.rpartition("/")[2].replace("_", " ")


async def _complete(printer: PrinterSettings) -> PrinterSettings:
    if printer.connection == "network":
        view = View("printer_address", _("The printer's address"), (_("For example: 192.168.1.50"),))
        address = await Keyboard(view, 200, check=_address_problem)
        printer = printer.model_copy(update={"address": address.strip()})
    if printer.connection == "serial":
        view = View(
            "baud", _("The printer's speed"), (_("Its self-test page gives it, in baud."),), Icon.PRINTER
        )
        baud = await pick(view, {baud: Text.verbatim(str(baud)) for baud in _BAUDS})
        printer = printer.model_copy(update={"baud": baud})
    papers = {each: _PAPERS[each.paper] for paper in _PAPERS for each in _if_valid(printer, paper=paper)}
    if printer.connection == "none":
        papers = {each: label for each, label in papers.items() if each.paper == each.sheet}
    return await pick(View("paper", _("Which paper?"), picture=Icon.PRINTER), papers)


def _if_valid(printer: PrinterSettings, **changes: str) -> Iterator[PrinterSettings]:
    with suppress(ValidationError):
        yield PrinterSettings.model_validate(printer.model_dump() | changes)


def _address_problem(address: str) -> Text | None:
    if list(_if_valid(_NETWORK, address=address.strip())):
        return None
    return _("That is not an address. For example: 192.168.1.50")


async def _try_out(desk: Desk, printer: PrinterSettings) -> bool:
    """Put a printer to use, and say whether the admin is content with it."""
    await desk.work(printer.save, desk.folder)
    desk.reopen_printer()
    await desk.audit(Event.SETTINGS_CHANGED, detail="printer")
    if printer.connection == "none":
        return True
    if await print_out(desk, lambda queue: queue.print_sample(actor=desk.actor)):
        view = View("test_slip", _("Did the test slip come out well?"), picture=Icon.PRINTER)
        return await yes_or_no(view)
    view = View("no_test_slip", _("The test slip did not print"), picture=Icon.PRINTER)
    return await ask(view, {Choice(_("Choose again")): False, Choice(_("Keep this printer")): True})
