"""A backup's passphrase, which is never an argument: other users can read those."""

import os

import typer

VARIABLE = "WMFT_BACKUP_PASSPHRASE"


def ask_passphrase(twice: bool = False) -> str:
    return os.environ.get(VARIABLE) or str(
        typer.prompt("The backup's passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    )
