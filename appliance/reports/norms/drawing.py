"""What the plots share. They use no window and no global state of pyplot."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from appliance.errors import UserError
from appliance.folder import write_atomically

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#555555"
FORMATS = ("png", "svg", "pdf")


def panels(
    columns: int, rows: int = 1, size_in: tuple[float, float] = (4.6, 3.9)
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(size_in[0] * columns, size_in[1] * rows), dpi=120, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str) -> str:
    """A user's words, such as a column's name, kept from being read as matplotlib's mathematics."""
    return text.replace("$", r"\$")


def save(figure: Figure, path: Path, footnote: str = "") -> None:
    if (ending := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UserError(f"{path}: a plot's name must end in {', '.join(FORMATS)}")
    if footnote:
        figure.supxlabel(plain(footnote), fontsize=8, color=GREY)
    picture = io.BytesIO()
    figure.savefig(picture, format=ending)
    write_atomically(path, picture.getvalue())
