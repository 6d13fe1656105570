"""`wmft doctor`: check every part of a kiosk."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from appliance.cli.options import Data, Json, data_folder
from appliance.doctor import WATCH_S

app = typer.Typer()

_COLOURS = {"ok": "green", "failed": "bold red", "skipped": "yellow"}


@app.command()
def doctor(
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch the sensor.")] = WATCH_S,
    props: Annotated[bool, typer.Option("--props", help="Also try each prop on the mat.")] = False,
    as_json: Json = False,
    data: Data = None,
) -> None:
    """Check every part of the kiosk, and give remedies. Stop the kiosk first."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from appliance.doctor.checkup import run_checks
    from appliance.doctor.findings import CheckStatus
    from appliance.reports.text_table import format_table

    console = Console(highlight=False)
    failed = []
    for finding in run_checks(data_folder(data), seconds, Console(stderr=True).print, props):
        if finding.verdict is CheckStatus.FAILED:
            failed.append(finding.check)
        if as_json:
            print(json.dumps(asdict(finding)), flush=True)
        elif console.is_terminal:
            row = Table.grid()
            row.add_column(width=9, style=_COLOURS[finding.verdict])
            row.add_column(width=12, style="bold")
            row.add_column(overflow="fold")
            row.add_row(finding.verdict, finding.check, Text(finding.detail))
            console.print(row)
        else:
            cells = (finding.verdict, finding.check, finding.detail)
            print(format_table([cells], [("left", 7), ("left", 10), ("left", 0)]), flush=True)
    if not as_json:
        print(f"\nTo mend: {', '.join(failed)}." if failed else "\nNothing failed.")
    raise typer.Exit(1 if failed else 0)
