"""The screens for signing in with a PIN, and for choosing a new one."""

import math

from appliance.kiosk.flow import buttons
from appliance.kiosk.staff.access.pins import LONGEST_PIN, SHORTEST_PIN, PinRole, pin_problem
from appliance.kiosk.staff.ui.button_screens import show_warning
from appliance.kiosk.staff.ui.context import StaffContext
from appliance.kiosk.staff.ui.dialogue import GoBack, Prompt
from appliance.kiosk.staff.ui.errors import with_remedy
from appliance.kiosk.staff.ui.input_screens import Keypad, masked
from appliance.kiosk.staff.ui.words import ADMIN, _
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.records.audit import Event

PIN_NAMES = {PinRole.STAFF: _("Staff PIN"), PinRole.ADMIN: _("Admin PIN")}
_NEW_PIN = {PinRole.STAFF: _("Choose the staff PIN"), PinRole.ADMIN: _("Choose the admin PIN")}
THERAPIST = Choice(_("Therapist"), Icon.CLOCK)
_AS_ADMIN = "admin"  # what the Admin button stands for; no PIN has letters
_AS_THERAPIST = "therapist"


class Countdown(Prompt[str]):
    """A screen that counts down to the next try, and then gives an empty entry."""

    def __init__(self, now_s: float, wait_s: float, others: dict[Choice, str]) -> None:
        super().__init__()
        self._until_s = now_s + wait_s
        self._left_s = wait_s
        self._others = others

    def view(self) -> View:
        minutes, seconds = divmod(math.ceil(self._left_s), 60)
        line = _("Try again in {time}.").fill(time=f"{minutes}:{seconds:02}")
        tools = (*self._others, buttons.BACK)
        return View("pin_delay", _("Too many wrong PINs"), (line,), Icon.LOCK, tools=tools, tone=Tone.WARNING)

    def choose(self, choice: Choice) -> None:
        if choice in self._others:
            self.outcome.set_result(self._others[choice])
        else:
            super().choose(choice)

    def advance(self, now_s: float) -> None:
        self._left_s = max(0.0, self._until_s - now_s)
        if not self._left_s:
            self.outcome.set_result("")


async def sign_in(staff: StaffContext, role: PinRole, *lines: Text, offer_therapist: bool = False) -> bool:
    """Ask for a role's PIN until it is right, then sign that role in. Back raises `GoBack`.

    `lines` say what the PIN is for.
    The staff's PIN screen has a button that switches to the admin's. With `offer_therapist` it has one
    for therapists too, which signs nobody in and returns False.
    """
    remedy = _("The computer's administrator must run: wmft pin reset")
    with with_remedy(remedy):
        has_pin = await staff.run(staff.pins.is_set, PinRole.ADMIN)
    if not has_pin:
        await show_warning("no_pin", _("This kiosk has records, but no PIN"), remedy)
        raise GoBack
    if not await staff.run(staff.pins.is_set, role):
        role = PinRole.ADMIN
    wrong = False
    while True:
        pin = await _ask_pin(staff, role, lines, wrong=wrong, offer_therapist=offer_therapist)
        if pin == _AS_THERAPIST:
            return False
        if pin == _AS_ADMIN:
            role = PinRole.ADMIN
            wrong = False
        elif not pin:
            wrong = False
        elif await staff.run(staff.pins.verify, role, pin):
            break
        else:
            wrong = True
            await staff.audit(Event.SIGN_IN_REFUSED, actor=role)
    await staff.run(staff.visit_lock.acquire)
    staff.role = role
    await staff.audit(Event.SIGNED_IN)
    return True


async def _ask_pin(
    staff: StaffContext, role: PinRole, lines: tuple[Text, ...], *, wrong: bool, offer_therapist: bool
) -> str:
    """Return the PIN that was typed, what another button stands for, or "" after waiting out a delay."""
    others = {ADMIN: _AS_ADMIN} if role is PinRole.STAFF else {}
    if offer_therapist and role is PinRole.STAFF:
        others = {THERAPIST: _AS_THERAPIST, **others}
    wait_s = await staff.run(staff.pins.wait_s, role)
    if wait_s:
        return await Countdown(staff.context.now_s, wait_s, others)
    shown = (_("That PIN is wrong. Try again."),) if wrong else lines
    view = View("pin", PIN_NAMES[role], shown, tone=Tone.WARNING if wrong else Tone.CALM)
    return await Keypad(view, LONGEST_PIN, show=masked, others=others)


async def choose_both_pins() -> dict[PinRole, str]:
    """Ask for a new admin PIN and a different staff PIN, and return them without saving."""
    admin = await choose_pin(PinRole.ADMIN)
    return {PinRole.ADMIN: admin, PinRole.STAFF: await choose_pin(PinRole.STAFF, admin)}


async def choose_pin(role: PinRole, taken: str = "", title: Text | None = None) -> str:
    """Ask for a new PIN twice, and return it. It must differ from `taken`, the other role's PIN."""

    def check(pin: str) -> Text | None:
        return pin_problem(role, pin) or (_("The two PINs must differ.") if pin == taken else None)

    line = _("{least} digits or more. Keep it where patients cannot see it.").fill(least=SHORTEST_PIN[role])
    while True:
        pin = await Keypad(
            View("new_pin", title or _NEW_PIN[role], (line,)), LONGEST_PIN, check=check, show=masked
        )
        again = View("new_pin_again", title or PIN_NAMES[role], (_("Type it once more."),))
        if await Keypad(again, LONGEST_PIN, show=masked) == pin:
            return pin
        line = _("The two were not the same. Start again.")
