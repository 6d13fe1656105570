"""`wmft restore`: restore the records from a backup, or add a backup's records to them."""

from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import ACTOR, Data, data_folder
from appliance.errors import UserError

app = typer.Typer()


@app.command()
def restore(
    source: Annotated[
        Path | None, typer.Argument(help="A stick or a backup file; by default, the newest sound backup.")
    ] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Only add its records and videos; the kiosk may be running.")
    ] = False,
    another_machine: Annotated[
        bool, typer.Option("--another-machine", help="With --add: accept another kiosk's or hub's people.")
    ] = False,
    data: Data = None,
) -> None:
    """Bring back a damaged or lost store. Stop the kiosk first. It says what could not be saved."""
    from appliance.cli.passphrase import ask_passphrase
    from appliance.maintenance.installation import installed_as_hub
    from appliance.records.backups import restore as restoring
    from appliance.records.backups.merging import add_backup
    from appliance.records.backups.stick_format import find_on_stick
    from appliance.records.store import Store

    if (add and source is None) or (another_machine and not add):
        raise UserError("--add needs a stick or a backup file, and --another-machine goes with --add")
    folder = data_folder(data)
    passphrase = ""
    if source is not None and source.is_dir():
        source = find_on_stick(source)
        passphrase = ask_passphrase()
    if add and source is not None:
        with Store.open(folder, create=False) as store:
            added = add_backup(store, source, passphrase, another_machine=another_machine, actor=ACTOR)
        print(f"Visits added: {added.visits}. Records: {added.records}. Videos: {added.videos}.")
    else:
        report = restoring.restore(folder, source, passphrase, actor=ACTOR, is_hub=installed_as_hub())
        print("\n".join(report.lines()))
