from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, data_folder

app = typer.Typer()


@app.command()
def backup(
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write it, encrypted, to a stick.")
    ] = None,
    if_due: Annotated[bool, typer.Option("--if-due", help="Do nothing if today's has been taken.")] = False,
    data: Data = None,
) -> None:
    """Back the records up and verify the copy. The kiosk may be running."""
    from appliance.cli.passphrase import ask_passphrase
    from appliance.records.backup import back_up, back_up_if_due
    from appliance.records.stick_backup import back_up_to_stick
    from appliance.records.store import Store

    with Store.open(data_folder(data), create=False) as store:
        if to is not None:
            place = back_up_to_stick(store, to, ask_passphrase(twice=True))
            print(f"Backed up to {place}, and read back. The stick may be pulled.")
        elif made := back_up_if_due(store) if if_due else back_up(store, actor="admin"):
            print(f"Backed up to {made}, and verified.")
        else:
            print("Today's backup has been taken.")
