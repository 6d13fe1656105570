"""`wmft mat`: print the table's mat, confirm its size, and find it in a photograph."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, Json, data_folder
from appliance.errors import UserError

app = typer.Typer(
    name="mat", help="Print the table's mat, and find it in a photograph.", no_args_is_help=True
)

_FOCAL_RANGE_PX = (100, 100_000)


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"
    POSTER = "poster"


@app.command("print")
def print_mat(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The PDF to write.")],
    paper: Annotated[
        Paper, typer.Option(case_sensitive=False, help="Ten tiles, or one 80 × 52 cm page for a print shop.")
    ] = Paper.A4,
) -> None:
    """Write a PDF of the mat at true scale. It has the shopping list, labels and floor plan too."""
    from appliance.reports.mat.pdf import render_mat

    out.write_bytes(render_mat("Letter" if paper is Paper.LETTER else "A4", whole=paper is Paper.POSTER))
    print(f'Wrote {out}. Print it one-sided at 100% ("actual size"), and measure its ruler.')


@app.command()
def locate(
    picture: Annotated[Path, typer.Argument(help="A photograph of the mat, not cropped.")],
    focal_px: Annotated[
        float,
        typer.Option(
            metavar="F",
            help="The focal length in pixels: 1081 for a Kinect; for a phone, the longer side × its "
            "35 mm focal length ÷ 35.",
        ),
    ],
    as_json: Json = False,
) -> None:
    """Find the mat in a photograph, and say where the camera was."""
    from appliance.sensors.table.photograph import locate_in_photograph

    if not _FOCAL_RANGE_PX[0] <= focal_px <= _FOCAL_RANGE_PX[1]:
        raise UserError(f"--focal-px is {focal_px:g}; give it in pixels, such as 1081, not in millimetres")
    place = locate_in_photograph(picture, focal_px)
    if as_json:
        figures = asdict(place).items()
        print(json.dumps({key: round(each, 4) if isinstance(each, float) else each for key, each in figures}))
        return
    print(f"The camera is {place.height_m:.3f} m above the table, and looks {place.tilt_deg:.1f}° down.")
    print(
        f"For the seated person it is {abs(place.x_m):.2f} m to the {'right' if place.x_m > 0 else 'left'}, "
        f"and {abs(place.y_m):.2f} m {'beyond' if place.y_m > 0 else 'short of'} the mat's front edge."
    )
    print(f"{place.markers} markers were seen.")
    for note in place.notes:
        print(f"Note: {note}.")


@app.command()
def ruler(
    cm: Annotated[float, typer.Argument(help="The printed ruler's length, by a real ruler, such as 15.0.")],
    data: Data = None,
) -> None:
    """Confirm the mat's size. With a webcam, the mat counts only after this."""
    from appliance.sensors.table.ruler import RULER_CM, record_ruler

    if not RULER_CM / 2 < cm < 2 * RULER_CM:
        raise UserError(f"{cm:g} cannot be the ruler's length in centimetres, which should be {RULER_CM}.0")
    if not record_ruler(data_folder(data), 10 * cm):
        raise UserError(f'the mat was printed at {cm / RULER_CM:.0%}; print it again at 100% ("actual size")')
    print("The mat is its true size. It counts from the kiosk's next start.")
