"""The entry point. Only the command that was asked for is imported."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from appliance.cli import commands
from appliance.cli.options import BAD_INPUT, DATA_VARIABLE
from appliance.errors import UserError

_EXTRA_OF_MODULE = {"sklearn": "train", "joblib": "train", "threadpoolctl": "train"} | dict.fromkeys(
    ["fastapi", "starlette", "uvicorn", "jinja2", "python_multipart"], "hub"
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("wmft-kiosk"))
        raise typer.Exit


def _root(
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Give, score and review the Wolf Motor Function Test. Research software, not a medical device."""
    if data is not None:
        os.environ[DATA_VARIABLE] = str(data)


def build_app(arguments: list[str]) -> typer.Typer:
    """Return the Typer application, with only the command that the arguments name, or else with all."""
    app = typer.Typer(
        callback=_root,
        rich_markup_mode=None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if arguments[:1] == ["--data"]:
        arguments = arguments[2:]
    if arguments and arguments[0] in names:
        names = [arguments[0]]
    for name in names:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `wmft` command. An expected error is printed on one line, and the exit status is then 2."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # The matrices are small: further threads only spin, on a core that the screen or the sensor needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # skips the garbage collection at exit, a tenth of a short command's time
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot carry every file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        build_app(arguments)(arguments, prog_name="wmft")
    except UserError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        problem = "there is not enough memory for this; close other programs, or use a smaller file"
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extra = _EXTRA_OF_MODULE.get(package)
        if extra is None:
            raise
        problem = f'this needs the {extra} extra; in the project\'s folder, run: pip install ".[{extra}]"'
    print(f"wmft: {problem}", file=sys.stderr)
    sys.exit(BAD_INPUT)
