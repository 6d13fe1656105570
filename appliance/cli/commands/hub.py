"""`wmft hub`: serve the hub, import sticks, and manage its kiosks and accounts."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from appliance.cli.options import ACTOR, Data, Json, data_folder
from appliance.errors import UserError

if TYPE_CHECKING:
    from appliance.hub.centres import Centres
    from appliance.records.store import Store

app = typer.Typer(name="hub", help="The hub: where kiosks sync and therapists review.", no_args_is_help=True)
account = typer.Typer(name="account", help="Who may sign in.", no_args_is_help=True)
app.add_typer(account)

Name = Annotated[str, typer.Argument(help="The account's name.")]
Fingerprint = Annotated[str, typer.Argument(help="As the kiosk's own screen shows it.")]
Centre = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A centre whose people they see; may be repeated.")
]
AllCentres = Annotated[bool, typer.Option("--all-centres", help="Every centre, and any that join.")]
FromInput = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback is served with TLS.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8080, or 8443 with TLS.")] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Use TLS on loopback too.")] = False,
    certificate: Annotated[
        Path | None, typer.Option(metavar="PEM", help="In place of the hub's own.")
    ] = None,
    key: Annotated[Path | None, typer.Option(metavar="PEM", help="That certificate's key.")] = None,
    data: Data = None,
) -> None:
    """Serve the pages and network sync until stopped."""
    from contextlib import suppress

    from appliance.hub.accounts import all_accounts
    from appliance.hub.server import listen
    from appliance.maintenance.logs import log_to_file
    from appliance.maintenance.watchdog import report_alive
    from appliance.sync.hub.hub_side import HubSide

    with _open_store(data, may_create=True) as store:
        listening = listen(store.folder, host, port, tls, certificate, key)
        print(f"The hub is at {listening.url}\nIts fingerprint is {HubSide(store).fingerprint}", flush=True)
        if not all_accounts(store):
            print("Nobody can sign in yet. Run: wmft hub account add NAME --role admin", file=sys.stderr)
    gc.freeze()  # or a page now and then waits while every imported module is searched for garbage
    with log_to_file(store.folder, "hub"), suppress(KeyboardInterrupt):
        report_alive()
        listening.run()


@app.command("import")
def import_stick(
    stick: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The stick's top folder. Found if it is left out.")
    ] = None,
    certificate: Annotated[Path | None, typer.Option(metavar="PEM", help="As given to serve.")] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Import a stick, and write the replies on it. They hold receipts, ratings and models."""
    from dataclasses import asdict

    from appliance.cli.progress import show_progress
    from appliance.hub.index import catch_up
    from appliance.records.audit import Event, log
    from appliance.sync.hub.hub_side import HubSide
    from appliance.sync.transport.stick import Stick, choose_stick

    stick = stick or choose_stick()
    with _open_store(data, may_create=not Stick(stick).hubs()) as store:
        side = HubSide(store, certificate)
        with show_progress() as report:
            outcome = side.import_stick(stick, lambda stage, done, total: report(stage.title(), done, total))
        log(store, Event.IMPORTED, ACTOR, detail=f"stick: {outcome.arrivals}")
        catch_up(store)
    lines = [*outcome.lines(), f"The hub's fingerprint is {side.fingerprint}."]
    print(json.dumps(asdict(outcome) | {"fingerprint": side.fingerprint}) if as_json else "\n".join(lines))
    if outcome.problems:
        raise UserError("; ".join(outcome.problems))


@app.command()
def kiosks(data: Data = None, as_json: Json = False) -> None:
    """List each kiosk's last sync, version and faults. It also gives the hub's fingerprint."""
    from appliance.sync.hub.hub_side import HubSide

    with _open_store(data) as store:
        side = HubSide(store)
        rows = [
            {
                "name": kiosk.name,
                "standing": kiosk.standing,
                # The admin must read a new kiosk's fingerprint off its own screen.
                "fingerprint": None if kiosk.standing == "pending" else kiosk.id,
                "last_sync": kiosk.last_sync and kiosk.last_sync.isoformat(timespec="seconds"),
                "cloned": kiosk.cloned,
                **kiosk.report.model_dump(include={"version", "model", "faults"}),
            }
            for kiosk in side.kiosks()
        ]
    if as_json:
        print(json.dumps({"fingerprint": side.fingerprint, "kiosks": rows}))
        return
    print(
        f"The hub's fingerprint is {side.fingerprint}."
        + ("" if rows else " No kiosk has asked to be paired.")
    )
    for row in rows:
        print(f"\n{row.pop('name')}")
        for name, value in row.items():
            if value:
                shown = "; ".join(value) if isinstance(value, list) else value
                print(f"  {name.replace('_', ' ')}: {shown}")


@app.command()
def approve(fingerprint: Fingerprint, data: Data = None) -> None:
    """Pair a kiosk that has asked to be."""
    from appliance.sync.hub.hub_side import HubSide

    with _open_store(data) as store:
        kiosk = HubSide(store).approve(fingerprint, actor=ACTOR)
    print(f"Paired {kiosk.name}. If it came by stick, import the stick again.")


@app.command()
def revoke(fingerprint: Fingerprint, data: Data = None) -> None:
    """Take nothing more from a kiosk, and send it nothing. Its visits stay."""
    from appliance.sync.hub.hub_side import HubSide

    with _open_store(data) as store:
        print(f"Revoked {HubSide(store).revoke(fingerprint, actor=ACTOR).name}.")


@app.command()
def inherit(
    fingerprint: Annotated[str, typer.Argument(help="The lost hub's, as its kiosks showed it.")],
    data: Data = None,
) -> None:
    """Have the kiosks hand over a lost hub's ratings. Use it when that hub has no backup."""
    from appliance.sync.hub.hub_side import HubSide

    with _open_store(data) as store:
        lost = HubSide(store).inherit(fingerprint, actor=ACTOR)
    print(f"Each kiosk will send the ratings of {lost}, once it has had this hub's next reply.")


@app.command()
def release(
    what: Annotated[Literal["model", "references"], typer.Argument()] = "model", data: Data = None
) -> None:
    """Send the hub's model or references to every kiosk. They go with its next sync."""
    from appliance.hub.models import release_model, release_references

    with _open_store(data) as store:
        names = [release_model(store, ACTOR)] if what == "model" else release_references(store, ACTOR)
    print(f"Released {', '.join(names)}.")


@account.command()
def add(
    name: Name,
    role: Annotated[Literal["therapist", "admin"], typer.Option()],
    centre: Centre = None,
    all_centres: AllCentres = False,
    from_input: FromInput = False,
    data: Data = None,
) -> None:
    """Add an account. A therapist sees only the people of the centres that they are given."""
    from appliance.hub.accounts import Role, add_account
    from appliance.hub.centres import NO_CENTRE

    with _open_store(data, may_create=True) as store:
        chosen = _chosen_centres(store, centre, all_centres)
        added = add_account(store, name, Role(role), _password(from_input), chosen, actor=ACTOR)
    print(f"Added {added.name} as {added.duties}.")
    if added.centres == NO_CENTRE:
        print(f"They see nobody until you run: wmft hub account centres {added.name} --centre NAME")


@account.command()
def centres(name: Name, centre: Centre = None, all_centres: AllCentres = False, data: Data = None) -> None:
    """Say whose people a therapist sees. This replaces the centres that they had."""
    from appliance.hub.accounts import set_centres

    if not (centre or all_centres):
        raise UserError("give --centre NAME for each of their centres, or --all-centres")
    with _open_store(data) as store:
        changed = set_centres(store, name, _chosen_centres(store, centre, all_centres), actor=ACTOR)
    print(f"{changed.name} is now {changed.duties}.")


@account.command()
def password(name: Name, from_input: FromInput = False, data: Data = None) -> None:
    """Give an account a new password. That signs it out everywhere."""
    from appliance.hub.accounts import require_account, set_password

    with _open_store(data) as store:
        name = require_account(store, name).name
        set_password(store, name, _password(from_input), actor=ACTOR)
    print(f"{name} has the new password.")


@account.command()
def disable(name: Name, data: Data = None) -> None:
    """Keep an account from signing in. Its ratings stay."""
    _set_disabled(name, True, data)


@account.command()
def enable(name: Name, data: Data = None) -> None:
    """Let a disabled account sign in again."""
    _set_disabled(name, False, data)


@account.command("remove-second-factor")
def remove_second_factor(name: Name, data: Data = None) -> None:
    """For a lost phone. The account can then sign in by its password, and set up another."""
    from appliance.hub import accounts

    with _open_store(data) as store:
        accounts.remove_second_factor(store, name, actor=ACTOR)
    print(f"{name} has no second factor now.")


@account.command("list")
def list_accounts(data: Data = None) -> None:
    """Every account, with its role and its centres."""
    from appliance.hub.accounts import all_accounts
    from appliance.hub.centres import format_centres

    with _open_store(data) as store:
        for each in all_accounts(store):
            state = ["disabled"] if each.disabled else []
            given = [format_centres(each.centres)] if each.role == "therapist" else []
            print(each.name, each.role, *state, *given, sep="\t")


def _chosen_centres(store: "Store", names: list[str] | None, all_centres: bool) -> "Centres":
    from appliance.hub.centres import choose_centres
    from appliance.hub.index import catch_up

    if names:
        catch_up(store)
    return choose_centres(store, names or [], all_centres)


def _set_disabled(name: str, disabled: bool, data: Path | None) -> None:
    from appliance.hub.accounts import set_disabled

    with _open_store(data) as store:
        set_disabled(store, name, disabled, actor=ACTOR)
    print(f"{name} is {'disabled' if disabled else 'enabled'}.")


def _password(from_input: bool) -> str:
    if from_input:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


def _open_store(data: Path | None, may_create: bool = False) -> "Store":
    """Open the hub's store. If there is no hub, make one and say so if `may_create`, or else refuse."""
    from appliance.hub.schema import is_hub, open_store

    folder = data_folder(data)
    if is_hub(folder):
        return open_store(folder)
    if not may_create:
        raise UserError(
            f"{folder}: there is no hub here; name its folder with --data, "
            "or make a new hub with `wmft hub account add NAME --role admin`"
        )
    store = open_store(folder)
    print(
        f"Made a new hub in {folder}. If you have one already, name its folder with --data.", file=sys.stderr
    )
    return store
