"""Colours and sizes. Lengths are points of a 1280 x 720 page, which is scaled to the screen."""

from dataclasses import dataclass

from appliance.kiosk.views import Tone

PAGE_SIZE = (1280, 720)

INK = "#1B2A33"
PAPER = "#FAF5EC"
WHITE = "#FFFFFF"
TEAL = "#0B4F57"
SEA = "#2E8C93"
MIST = "#DCEDEA"
SAND = "#F3EADA"
STONE = "#B9C2C4"
AMBER = "#FFD166"
ORANGE = "#F08A24"
GREEN = "#0D5530"
RED = "#8F1616"
SKIN = "#D9A47E"
SKIN_SHADE = "#BE8560"
HAIR = "#8E979C"
TROUSERS = "#3C4F63"


@dataclass(frozen=True)
class Palette:
    """`ink` on `page`, and `on_accent` on `accent`, have a contrast of 7:1 or more."""

    page: str
    ink: str = INK
    accent: str = TEAL  # the focused button and the progress bar
    on_accent: str = WHITE


PALETTES = {
    Tone.CALM: Palette(PAPER),
    Tone.READY: Palette("#FFE7A8"),
    Tone.GO: Palette(GREEN, ink=WHITE, accent=AMBER, on_accent=INK),
    Tone.GOOD: Palette("#EDF6E6"),
    Tone.WARNING: Palette("#FFEBD9"),
    Tone.EMERGENCY: Palette(RED, ink=WHITE, accent=AMBER, on_accent=INK),
}


@dataclass(frozen=True)
class Type:
    """Text is set at `size`, and smaller, down to `least`, only where it would not fit."""

    size: float
    least: float
    bold: bool = False

    def scaled(self, factor: float) -> "Type":
        return Type(self.size * factor, self.least * factor, self.bold)


CUE = Type(76, 44, bold=True)
TITLE = Type(54, 44, bold=True)
LINE = Type(38, 32)
ENTRY = Type(56, 22, bold=True)
KEY = Type(44, 20, bold=True)
ANSWER = Type(38, 22, bold=True)
MENU = Type(30, 20, bold=True)
CELL = Type(32, 18)
LABEL = Type(24, 18, bold=True)
FIGURES = Type(24, 18)
BANNER = Type(20, 18, bold=True)

GAP = 18
CORNER = 20
