"""`wmft sync`: the kiosk's side of pairing, and of syncing by stick or by network."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from appliance.cli.options import ACTOR, Data, Json, data_folder
from appliance.cli.progress import show_progress
from appliance.errors import UserError

if TYPE_CHECKING:
    from appliance.sync.exchange.sync_result import SyncResult
    from appliance.sync.kiosk.kiosk_side import KioskSide, SyncStatus

app = typer.Typer(
    name="sync", help="Send visits to the hub; take receipts, ratings and models.", no_args_is_help=True
)


@app.command()
def pair(
    hub: Annotated[
        str | None,
        typer.Argument(metavar="[DIR|ADDRESS]", help="https://HOST:PORT, or a stick; found if left out."),
    ] = None,
    fingerprint: Annotated[
        str | None, typer.Option(help="The hub's, as the hub shows it. Asked for if it is left out.")
    ] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Trust a hub, and ask it to accept this kiosk."""
    from appliance.sync.kiosk import pairing
    from appliance.sync.transport.stick import choose_stick

    hub = hub or str(choose_stick())
    is_address = re.search(r"://|:[0-9]+/?$", hub)
    offer = pairing.offer_at(hub) if is_address else pairing.offer_on(Path(hub))
    if fingerprint is None:
        if not sys.stdin.isatty():
            raise UserError("give the fingerprint that the hub shows, with --fingerprint")
        fingerprint = typer.prompt("Type the fingerprint that the hub shows", err=True)
    with _open_kiosk_side(data, may_create=True) as side:
        accepted = pairing.accept(side, offer, fingerprint, actor=ACTOR)
        if as_json:
            print(json.dumps({"fingerprint": side.fingerprint, "accepted": accepted}))
        elif accepted:
            print(f"Paired. The hub has already approved this kiosk, {side.fingerprint}.")
        else:
            print(f"This kiosk trusts the hub. Its own fingerprint is\n\n    {side.fingerprint}\n")
            print("Write it down. The hub takes nothing from this kiosk until you approve it there.")


@app.command()
def usb(
    stick: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The stick's top folder. Found if it is left out.")
    ] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Sync by stick. It takes the hub's replies, and writes what the hub has not confirmed."""
    from appliance.sync.transport.stick import MAY_BE_PULLED, choose_stick

    with _open_kiosk_side(data) as side:
        side.paired_hub()
        with show_progress() as progress:
            outcome = side.sync_stick(stick or choose_stick(), progress, actor=ACTOR)
        outcome.notes.append(MAY_BE_PULLED)
        _print_result(side, outcome, as_json)


@app.command()
def network(
    timer: Annotated[
        bool,
        typer.Option(
            "--timer", help="For a timer: yield to visits, back off after failures, be quiet offline."
        ),
    ] = False,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Sync with the paired hub over HTTPS."""
    from appliance.sync.transport.network import sync_by_timer, sync_network

    if timer and hasattr(os, "nice"):
        os.nice(10)
    with _open_kiosk_side(data, may_create=timer) as side:
        with show_progress() as progress:
            outcome = sync_by_timer(side) if timer else sync_network(side, progress, actor=ACTOR)
        if isinstance(outcome, str):
            print(json.dumps({"skipped": outcome}) if as_json else f"Not synced: {outcome}.")
        else:
            _print_result(side, outcome, as_json)


@app.command()
def status(data: Data = None, as_json: Json = False) -> None:
    """Show the pairing, what still waits, and what needs doing."""
    from appliance.reports.text_table import format_table

    with _open_kiosk_side(data, may_create=True) as side:
        state = side.status()
    if as_json:
        print(json.dumps(asdict(state), default=_iso))
        return
    rows = [
        ("This kiosk:", state.fingerprint),
        ("Its hub:", f"{state.hub} ({state.standing})" if state.hub else "none"),
    ]
    for label, moment in (("Last sync:", state.last_sync), ("Last receipt:", state.last_receipt)):
        rows.append((label, f"{moment:%Y-%m-%d %H:%M}" if moment else "never"))
    print(format_table(rows, [("left", 0), ("left", 0)]))
    _print_waiting(state)


@app.command()
def resend(data: Data = None) -> None:
    """Have the next sync send everything again. The hub skips what it has."""
    with _open_kiosk_side(data) as side:
        side.link().start_over()
        print(side.status().waiting)


@app.command()
def renew(data: Data = None) -> None:
    """Give this kiosk a new identity and keys, as a clone needs. Every record stays."""
    from appliance.sync.kiosk.cloned_disk import renew_identity

    with _open_kiosk_side(data) as side:
        renew_identity(side.store)
        print(f"This kiosk is now {side.fingerprint}. Sync, and approve that fingerprint at the hub.")


@contextmanager
def _open_kiosk_side(data: Path | None, may_create: bool = False) -> Iterator["KioskSide"]:
    """Open the kiosk's side of sync. If there is no store, make one and say so if `may_create`, or refuse."""
    from appliance.records.storage.database import has_store
    from appliance.records.store import Store
    from appliance.sync.kiosk.kiosk_side import KioskSide

    folder = data_folder(data)
    is_new = not has_store(folder)
    if is_new and not may_create:
        raise UserError(
            f"{folder}: there is no kiosk here; name its folder with --data, "
            "or pair a new kiosk with `wmft sync pair`"
        )
    with Store.open(folder) as store:
        if is_new:
            print(f"Made a new kiosk in {folder}.", file=sys.stderr)
        yield KioskSide(store)


def _print_result(side: "KioskSide", outcome: "SyncResult", as_json: bool) -> None:
    """Print a sync's result and what still waits. Raise `UserError` if it had problems."""
    state = side.status()
    if as_json:
        print(json.dumps(asdict(outcome) | {"waiting": asdict(state.waiting), "warnings": state.warnings}))
    else:
        print(*outcome.lines(), sep="\n")
        _print_waiting(state, leave_out=outcome.problems)
    for problem in outcome.problems[:-1]:
        print(f"wmft: {problem}", file=sys.stderr)
    if outcome.problems:
        raise UserError(outcome.problems[-1])


def _print_waiting(state: "SyncStatus", leave_out: list[str] | None = None) -> None:
    print(state.waiting)
    for warning in state.warnings:
        if warning not in (leave_out or []):
            print(f"Note: {warning}.")


def _iso(moment: object) -> str:
    return str(moment).replace(" ", "T")
