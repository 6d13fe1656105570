"""`wmft update`: making, offering and installing signed updates."""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from appliance.cli.options import Data, data_folder
from appliance.errors import UserError

if TYPE_CHECKING:
    from appliance.maintenance.installation import Installation
    from appliance.maintenance.updating import Updater

app = typer.Typer(name="update", help="Make, offer and install signed updates.", no_args_is_help=True)


@app.command()
def keygen(key: Annotated[Path, typer.Argument(help="A new file for the private key.")]) -> None:
    """Make the key that signs your updates. Keep it away from the kiosks and the hub."""
    from appliance.maintenance.package import make_keys

    print(f"Give {make_keys(key)} to the installer. Whoever holds {key} can run anything on your kiosks.")


@app.command()
def pack(
    wheels: Annotated[Path, typer.Argument(metavar="DIR", help="What provisioning/wheels.py gathered.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="The private key.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write it, such as a stick.")] = Path(),
) -> None:
    """Sign a release. It suits machines with the same system and Python as this one."""
    from appliance.maintenance import package

    print(package.pack(wheels, key, out))


@app.command()
def offer(update: Annotated[Path, typer.Argument(metavar="FILE")], data: Data = None) -> None:
    """Give an update to every kiosk that syncs by network. Run it at the hub."""
    from appliance.maintenance import sources

    manifest = sources.offer(data_folder(data), update, _installation().key)
    print(f"Kiosks on {manifest.platform} will fetch {manifest.version}.")


@app.command()
def apply(
    update: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="If left out: a newer one on a stick or the hub.")
    ] = None,
    data: Data = None,
) -> None:
    """Install an update, check its health, and go back if that fails. A visit is never interrupted."""
    from appliance.maintenance.service import service_of
    from appliance.maintenance.updating import UpdatePostponed, Updater

    if sys.platform != "win32":  # the kiosk takes the screen, and so hangs up the terminal that this runs in
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    installation = _installation()
    folder = data_folder(data)
    updater = Updater(installation, folder, service_of(installation, folder))
    try:
        with updater.turn():
            _apply_first(updater, update)
    except UpdatePostponed as reason:
        print(f"Not updated: {reason}.")


@app.command()
def status() -> None:
    """Show the release in force, and what became of each update."""
    installation = _installation()
    print(f"Release {installation.read('current')}", *installation.history(), sep="\n")


@app.command(hidden=True)
def check(records: Annotated[int, typer.Option()] = 0, data: Data = None) -> None:
    """The health check. Earlier releases call it in just this way."""
    from appliance.maintenance.health import check_health

    check_health(data_folder(data), records)


@app.command(hidden=True)
def supervise(data: Data = None) -> None:
    """Keep the kiosk running, where there is no systemd."""
    from appliance.maintenance import supervisor

    supervisor.supervise(_installation(), data_folder(data))


def _installation() -> "Installation":
    from appliance.maintenance.installation import HOME_VARIABLE, Installation

    home = os.environ.get(HOME_VARIABLE)
    if not home:
        raise UserError("this copy was not set up by an installer; see docs/admin.md")
    return Installation(Path(home))


def _apply_first(updater: "Updater", named: Path | None) -> None:
    """Install the named update, or else the first good one on a stick or at the hub.

    A bad file does not stop a later one from being tried, but is reported with `UserError` at the end.
    """
    import shutil
    from itertools import chain

    from appliance.maintenance.sources import updates_from_hub, updates_on_sticks

    download = updater.installation.home / "download"
    refusals = []
    key = updater.installation.key
    is_wanted = updater.is_wanted
    candidates: Iterable[Path]
    if named:
        candidates = [named]
    else:
        candidates = chain(
            updates_on_sticks(key, is_wanted), updates_from_hub(updater.folder, download, is_wanted)
        )
    for update in candidates:
        try:
            version = updater.apply(update)
        except (UserError, OSError) as error:
            refusals.append(
                str(error) if isinstance(error, UserError) else f"{update.name}: {error.strerror}"
            )
            updater.tell(refusals[-1])
        else:
            with suppress(OSError):  # the terminal may have been hung up
                print(f"Updated to {version}.", flush=True)
            break
    else:
        if not refusals:
            print("There is no newer update.")
    if refusals:
        raise UserError("; ".join(refusals))
    shutil.rmtree(download, ignore_errors=True)
