"""Input, after the screens have made one event of each key press, tap or click."""

from dataclasses import dataclass
from enum import Enum, auto

from appliance.kiosk.views import Choice


class Key(Enum):
    """The pad's two buttons are NEXT and SELECT, and they reach everything. The rest are short cuts."""

    NEXT = auto()  # moves the focus
    SELECT = auto()  # chooses what has the focus
    PREVIOUS = auto()
    ENTER = auto()  # ends a typed or scanned entry; as SELECT where nothing was typed
    ERASE = auto()
    PAUSE = auto()


@dataclass(frozen=True)
class Chosen:
    """A tap or click on a button. It is ignored if that button is no longer on the screen."""

    choice: Choice


@dataclass(frozen=True)
class Typed:
    """Characters from a keyboard or a scanner."""

    text: str


Event = Key | Chosen | Typed
