"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

BAD_INPUT = 2  # the exit status
DATA_VARIABLE = "WMFT_DATA"

Data = Annotated[
    Path | None,
    typer.Option("--data", metavar="DIR", envvar=DATA_VARIABLE, help="The data folder.", show_envvar=False),
]
Json = Annotated[bool, typer.Option("--json", help="Write only JSON to standard output.")]


def data_folder(data: Path | None) -> Path:
    """The folder that `--data` names, or the user's default one."""
    from appliance.folder import default_folder

    return data or default_folder()
