"""Following a print job: what the printer said, the remedy, and the ways to try again."""

from collections.abc import Callable
from functools import partial

from appliance.kiosk.flow import buttons
from appliance.kiosk.staff.ui.button_screens import ButtonPrompt, StaffPage
from appliance.kiosk.staff.ui.context import StaffContext, WaitPrompt
from appliance.kiosk.staff.ui.errors import TRY_AGAIN, cause_lines
from appliance.kiosk.staff.ui.words import MAY_BE_PULLED, _
from appliance.kiosk.text import Text
from appliance.kiosk.views import Choice, Icon, Tone, View
from appliance.reports.printing.jobs import PrintJob, PrintQueue, PrintState
from appliance.reports.printing.printer import Trouble
from appliance.reports.slip_words import DOMAIN

CANCEL = Choice(_("Cancel"), Icon.NO)
PRINT_AGAIN = Choice(_("Print again"), Icon.PRINTER)
TO_A_STICK = Choice(_("Save on a stick"), Icon.USB)
_TITLES = {
    PrintState.WAITING: _("Printing"),
    PrintState.PRINTED: _("Printed"),
    PrintState.SENT: _("Sent to the printer"),
    PrintState.SAVED: _("Saved on the stick as a PDF"),
    PrintState.FAILED: _("Not printed"),
    PrintState.CANCELLED: _("Not printed"),
}
_ADVICE = {
    PrintState.SENT: _("Check that it comes out. If it does not, switch the printer off and on."),
    PrintState.SAVED: MAY_BE_PULLED,
    PrintState.CANCELLED: _("It was cancelled, so that it cannot print later for someone else."),
}
# Not every printer obeys the command that clears its memory.
_MAY_HOLD_IT = _("First switch the printer off and on. It may still hold this slip.")


async def run_print_job(staff: StaffContext, start: Callable[[PrintQueue], PrintJob]) -> bool:
    """Start a print job and show its state, with ways to retry, until staff leave. True if it succeeded.

    If the screen locks meanwhile, the job goes on until the queue gives it up.
    """
    printer, stick = await WaitPrompt(staff.print_queues)
    job = await staff.run(start, printer)
    while True:
        queue = await ButtonPrompt(partial(_pages, job, printer, stick), back=False)
        if queue is None:
            job.cancel()
            return job.succeeded
        job = queue.retry(job)


def _pages(job: PrintJob, printer: PrintQueue, stick: PrintQueue) -> list[StaffPage[PrintQueue | None]]:
    """Return the page for a print job's state. Each answer is the queue to try next, or None to leave."""
    state = job.state
    trouble = job.trouble
    has_printer = printer.settings.connection != "none"
    lines = [Text(trouble.value, DOMAIN)] if trouble else []
    if job.problem:
        lines += [TRY_AGAIN, *cause_lines(job.problem)]
    if state in _ADVICE:
        lines.append(_ADVICE[state])
    if state is PrintState.FAILED and trouble and trouble is not Trouble.BAD_STICK:
        lines.append(_MAY_HOLD_IT)
    answers: dict[Choice, PrintQueue | None]
    if state in (PrintState.PRINTED, PrintState.SENT, PrintState.SAVED):
        tone = Tone.CALM if state is PrintState.SENT else Tone.GOOD
        answers = {buttons.OK: None}
        if state is not PrintState.SAVED:
            answers[PRINT_AGAIN] = printer
    elif state is PrintState.WAITING and not trouble:
        answers = {CANCEL: None}
        tone = Tone.CALM
    else:
        answers = {buttons.TRY_AGAIN: printer}
        tone = Tone.WARNING
        if has_printer:
            answers[TO_A_STICK] = stick
        answers[CANCEL] = None
    title = _("Not printed yet") if state is PrintState.WAITING and trouble else _TITLES[state]
    icon = Icon.PRINTER if has_printer and state is not PrintState.SAVED else Icon.USB
    return [StaffPage(View(f"print_{state.name.lower()}", title, tuple(lines), icon, tone=tone), answers)]
