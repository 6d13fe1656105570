from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, data_folder

app = typer.Typer()


@app.command()
def restore(
    source: Annotated[
        Path | None, typer.Argument(help="A stick or a backup file; by default, the newest sound backup.")
    ] = None,
    data: Data = None,
) -> None:
    """Bring back a damaged or lost store, and say what could not be saved. Stop the kiosk first."""
    from appliance.cli.passphrase import ask_passphrase
    from appliance.records import restore as restoring
    from appliance.records.stick_backup import find_on_stick

    passphrase = ""
    if source is not None and source.is_dir():
        source, passphrase = find_on_stick(source), ask_passphrase()
    print("\n".join(restoring.restore(data_folder(data), source, passphrase).lines()))
