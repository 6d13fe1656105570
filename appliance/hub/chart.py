"""Line charts as marks in millimetres, which a page draws as SVG and a report as PDF."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from appliance.hub.templating import number
from appliance.reports import lettering
from appliance.reports.marks import Box, Colour, Dot, Line, Mark, Text

INK, SOFT, GRID, HEALTHY = (23, 36, 43), (77, 93, 102), (214, 222, 226), (227, 243, 232)
LINE_COLOURS = ((11, 92, 107), (178, 88, 0))
_TYPE_MM = 2.8
_LABEL_GAP_MM = 3


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    lines: dict[str, list[Point]]  # one or two, by name; none is empty
    x_labels: dict[float, str]  # they span the points; those that would overlap are left out
    y_includes: tuple[float, ...] = (0,)
    healthy_below: float | None = None

    def marks(self, left: float, top: float, width: float, height: float) -> list[Mark]:
        points = [point for line in self.lines.values() for point in line]
        ticks = round_ticks(
            [*self.y_includes, *(y for p in points for y in (p.y, p.low, p.high) if y is not None)]
        )
        axis, right, floor = left + 8, left + width - 1, top + height - 5.5
        to_y = _scale(ticks[0], ticks[-1], floor, top + (7 if len(self.lines) > 1 else 2))
        to_x = _scale(min(self.x_labels), max(self.x_labels), axis + 4, right - 4)
        marks: list[Mark] = []
        if self.healthy_below is not None:
            limit = to_y(self.healthy_below)
            marks.append(Box(axis, limit, right - axis, floor - limit, HEALTHY))
        decimals = max(0, -math.floor(math.log10(ticks[1] - ticks[0]) + 1e-6))
        for tick in ticks:
            marks.append(Line(axis, to_y(tick), right, to_y(tick), 0.2, GRID))
            words = number(tick, decimals)
            marks.append(_text(words, axis - 1.2 - _width(words), to_y(tick) + 1))
        marks += self._labels(to_x, left, right, floor)
        key = axis
        for place, (name, line) in enumerate(self.lines.items()):
            marks += _line(line, to_x, to_y, place)
            if len(self.lines) > 1:
                marks += [_spot(key + 1, top + 2, place), _text(name, key + 3, top + 3)]
                key += _width(name) + 8
        return marks

    def _labels(self, to_x: Callable[[float], float], left: float, right: float, floor: float) -> list[Mark]:
        marks: list[Mark] = []
        taken: list[tuple[float, float]] = []
        places = sorted(self.x_labels)
        for x in [places[-1], *places[:-1]]:
            words = self.x_labels[x]
            start = max(left, min(to_x(x) - _width(words) / 2, right - _width(words)))
            end = start + _width(words) + _LABEL_GAP_MM
            if all(end <= other_start or other_end <= start for other_start, other_end in taken):
                taken.append((start, end))
                marks.append(Line(to_x(x), floor, to_x(x), floor + 1, 0.2, SOFT))
                marks.append(_text(words, start, floor + 4.3))
        return marks


def round_ticks(values: Sequence[float]) -> list[float]:
    """At most seven round numbers that span the values."""
    low, high = min(values), max(*values, min(values) + 0.1)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= high - low)
    return [count * step for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)


def _line(
    line: Sequence[Point], to_x: Callable[[float], float], to_y: Callable[[float], float], place: int
) -> list[Mark]:
    colour = LINE_COLOURS[place]
    marks: list[Mark] = [
        Line(to_x(a.x), to_y(a.y), to_x(b.x), to_y(b.y), 0.5, colour) for a, b in pairwise(line)
    ]
    for point in line:
        if point.low is not None and point.high is not None:
            marks.append(Line(to_x(point.x), to_y(point.low), to_x(point.x), to_y(point.high), 0.3, colour))
        marks.append(_spot(to_x(point.x), to_y(point.y), place))
    return marks


def _spot(x: float, y: float, place: int) -> Mark:
    """The second line differs in shape as well as in colour."""
    colour: Colour = LINE_COLOURS[place]
    return Box(x - 0.85, y - 0.85, 1.7, 1.7, colour) if place else Dot(x, y, 0.95, colour)


def _text(words: str, x: float, y: float) -> Text:
    return Text(x, y, words, lettering.REGULAR, _TYPE_MM, SOFT)


def _width(words: str) -> float:
    return lettering.width(words, _TYPE_MM)
