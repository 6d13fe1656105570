"""`wmft support`: write a support file, with no personal data."""

from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, data_folder

app = typer.Typer()


@app.command()
def support(
    stick: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to write it. A stick is found if left out.")
    ] = None,
    data: Data = None,
) -> None:
    """Write a support file, with no personal data. It holds versions, the doctor's report and the logs."""
    from rich.console import Console

    from appliance.doctor import WATCH_S
    from appliance.doctor.checkup import run_checks
    from appliance.maintenance.support import write_bundle
    from appliance.sync.transport.stick import MAY_BE_PULLED, choose_stick

    folder = data_folder(data)
    destination = stick or choose_stick()
    findings = run_checks(folder, WATCH_S, Console(stderr=True).print)
    print(write_bundle(folder, destination, findings))
    print(MAY_BE_PULLED)
