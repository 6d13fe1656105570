"""A slip as a picture of black and white dots, for a roll of paper."""

from PIL import Image, ImageDraw

from appliance.reports.layout import Box, Dot, Line, Mark, Text, lay_out_roll
from appliance.reports.lettering import face
from appliance.reports.slip import Slip

DOTS_PER_MM = 8  # 203 dots an inch
ROLL_DOTS = {"58mm": 384, "80mm": 576}
_INK_BELOW = 150  # a little over half grey, since thin strokes print faintly


def render_raster(slip: Slip, width_dots: int) -> Image.Image:
    paper = lay_out_roll(slip, width_dots / DOTS_PER_MM)
    picture = Image.new("L", (width_dots, _dots(paper.y + 1)), 255)
    draw = ImageDraw.Draw(picture)
    for mark in paper.marks:
        _draw(draw, mark)
    return picture.point([255 * (grey >= _INK_BELOW) for grey in range(256)], "1")


def _draw(draw: ImageDraw.ImageDraw, mark: Mark) -> None:
    x, y, grey = _dots(mark.x), _dots(mark.y), mark.colour[0]
    match mark:
        case Text():
            draw.text((x, y), mark.text, grey, face(mark.font, _dots(mark.size)), anchor="ls")
        case Box():
            draw.rectangle((x, y, x + _dots(mark.width) - 1, y + _dots(mark.height) - 1), grey)
        case Line():
            draw.line((x, y, _dots(mark.to_x), _dots(mark.to_y)), grey, _dots(mark.weight))
        case Dot():
            draw.circle((x, y), _dots(mark.radius), grey)


def _dots(millimetres: float) -> int:
    return round(millimetres * DOTS_PER_MM)
