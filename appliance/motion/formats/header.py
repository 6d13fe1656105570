"""Finds the markers in a table's header, however their columns are spelt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from appliance.errors import UserError
from appliance.motion.formats.names import key
from appliance.motion.formats.text import number

STATE_WORDS = ("state", "trackingstate", "status", "confidencelevel")
CONFIDENCE_WORDS = ("visibility", "vis", "v", "confidence", "conf", "c", "score", "likelihood", "tracked")
_STATE_OF_WORD = {"nottracked": 0, "none": 0, "inferred": 1, "low": 1, "tracked": 2, "medium": 2, "high": 2}
_STATE_OF_WORD |= {"false": 0, "true": 2}
_UNIT = re.compile(r"(?:[\s_]+|\s*[(\[]\s*)(mm|cm|m)\s*[)\]]?$", re.IGNORECASE)
_FILLER = re.compile(r"position|pos$|^pos(?!e)|coord(inate)?s?|3d|camera(space)?(point)?")
_AXIS_PREFIX = re.compile(r"(?<=[\s_.])[pt](?=[xyz]$)", re.IGNORECASE)  # position or translation
_NO_PLACE = re.compile(r"orientation|rotation|quaternion|^(rot|quat|q|color|colour|depth)$")
_WORLD = "world"


@dataclass
class Marker:
    """The columns of one marker."""

    name: str
    axes: dict[str, list[int]] = field(default_factory=dict)  # the columns named as each of x, y and z
    confidence: int | None = None
    is_state: bool = False  # its confidence is called a state

    def places(self, header: Sequence[str]) -> list[int]:
        """Return the columns of x, y and z. Raises `UserError` unless there is one of each."""
        for places in self.axes.values():
            if len(places) > 1:
                raise UserError(f"more than one column named {header[places[0]]}")
        for axis in "xyz":
            if axis not in self.axes:
                raise UserError(f"no column named {self.name}_{axis}")
        return [self.axes[axis][0] for axis in "xyz"]


def confidence_in(cell: str) -> float:
    """Return a confidence, or the tracking state that a word such as "Inferred" names."""
    state = _STATE_OF_WORD.get(cell.strip().casefold().replace(" ", "").replace("_", ""))
    return number(cell) if state is None else state


def unit_named(name: str) -> str | None:
    """Return the unit of length that ends a column's name, as in "Wrist X (mm)"."""
    match = _UNIT.search(name)
    return match[1].lower() if match else None


def find_markers(header: Sequence[str]) -> list[Marker]:
    """Return the markers that have columns for at least two axes, such as Wrist_x or x_Wrist.

    A marker with no name is the one of a table that has a row for each joint.
    """
    names = [_AXIS_PREFIX.sub("", _UNIT.sub("", name)) for name in header]
    before, after = (_markers(names, axis_last) for axis_last in (False, True))
    markers = max(after, before, key=len)
    keys = {_FILLER.sub("", key(name)): place for place, name in enumerate(names)}
    for own, marker in markers.items():
        for word in (*STATE_WORDS, *CONFIDENCE_WORDS)[::-1]:
            for stem in (own.replace(_WORLD, ""), own):
                place = keys.get(stem + word, keys.get(word + stem))
                if place is not None:
                    marker.confidence = place
                    marker.is_state = word in STATE_WORDS
    # MediaPipe gives each landmark both in the picture and in the world, where it is in metres.
    in_world = [marker for own, marker in markers.items() if _WORLD in own]
    for marker in in_world:
        marker.name = re.sub(_WORLD, "", marker.name, flags=re.IGNORECASE).strip(" _.")
    return in_world or list(markers.values())


def _markers(names: list[str], axis_last: bool) -> dict[str, Marker]:
    markers: dict[str, Marker] = {}
    for place, name in enumerate(names):
        letters = _FILLER.sub("", key(name))
        if letters.endswith(_WORLD) and axis_last:
            letters = _WORLD + letters.removesuffix(_WORLD)
        axis, own = (letters[-1:], letters[:-1]) if axis_last else (letters[:1], letters[1:])
        if axis in ("x", "y", "z"):
            spelt = (name.rstrip(" )]")[:-1] if axis_last else name[1:]).strip(" _.-:([")
            marker = markers.setdefault(own, Marker(spelt if key(spelt) == own else own))
            marker.axes.setdefault(axis, []).append(place)
    return {
        own: marker for own, marker in markers.items() if len(marker.axes) > 1 and not _NO_PLACE.search(own)
    }
