"""One module for each command, named as the command is and holding a Typer `app`."""
