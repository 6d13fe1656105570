"""How many dots a receipt printer prints across its roll, and the picture that it is sent.

The same paper holds 504 to 640 dots, by model. A printer drops what does not fit, which is the scores.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from PIL import Image, ImageDraw

from appliance.reports.slip_content import Slip
from appliance.reports.slip_raster import render_raster

ROLLS = ("58mm", "80mm")
EDGE_MARK_ROWS = 32
_NARROW_ROLL_DOTS = 384  # at the usual 203 dots an inch
_NARROW_ROLL_DOTS_AT_180_DPI = 360  # from Epson's manual; the profiles give only the wide roll
_WIDE_ROLL_FROM_DOTS = 480


class PrinterModel(NamedTuple):
    """A model of receipt printer, with its printable width on one size of roll."""

    maker: str
    width_dots: int


@cache
def models(paper: str) -> dict[str, PrinterModel]:
    """Return the models that can print pictures on this paper, by the names of python-escpos's profiles."""
    # `escpos.capabilities` takes half a second to read this file, and leaves a temporary folder behind.
    profiles = json.loads((files("escpos") / "capabilities.json").read_bytes())["profiles"]
    found = {}
    for name, profile in profiles.items():
        dots = profile["media"]["width"].get("pixels")
        if not isinstance(dots, int) or not profile["features"]["bitImageRaster"]:
            continue
        if (dots >= _WIDE_ROLL_FROM_DOTS) == (paper == "80mm"):
            found[name] = PrinterModel(profile["vendor"], dots - dots % 8)  # a row is sent in whole bytes
        elif profile["media"].get("dpi") == 180:
            found[name] = PrinterModel(profile["vendor"], _NARROW_ROLL_DOTS_AT_180_DPI)
    return found


def width_dots(paper: str, model: str = "") -> int:
    """Return how many dots a model prints across a roll.

    With no model, a wide roll gets the width that every known model can print.
    """
    if model:
        return models(paper)[model].width_dots
    if paper == "58mm":
        return _NARROW_ROLL_DOTS
    return min(known.width_dots for known in models(paper).values())


def roll_picture(slip: Slip, width: int) -> Image.Image:
    """Return the slip's picture under a line with an arrowhead at each edge.

    If an arrowhead is missing from the printout, the printer has cut off the slip's side.
    """
    body = render_raster(slip, width)
    picture = Image.new("1", (width, EDGE_MARK_ROWS + body.height), "white")
    picture.paste(body, (0, EDGE_MARK_ROWS))
    draw = ImageDraw.Draw(picture)
    middle = 9
    size = 8
    draw.line((0, middle, width - 1, middle), "black")
    for tip, base in ((0, size), (width - 1, width - 1 - size)):
        draw.polygon([(tip, middle), (base, middle - size), (base, middle + size)], "black")
    return picture
