"""Tables of joints as loggers write them: a row for each frame, or for each joint of each frame."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from appliance.errors import UserError
from appliance.motion.formats.capture import NOBODY, Capture
from appliance.motion.formats.clock import choose_clock, is_frame_name, reading, time_of_day
from appliance.motion.formats.header import Marker, confidence_in, find_markers, unit_named
from appliance.motion.formats.headerless import guess_columns
from appliance.motion.formats.names import JointMap, key
from appliance.motion.formats.text import (
    SEPARATORS,
    Columns,
    Converter,
    TextFile,
    is_number,
    split,
    without_trailing_blanks,
)
from appliance.motion.formats.vectors import with_vectors_spread
from appliance.motion.hints import parse_sensor
from appliance.motion.skeleton import Floats
from appliance.tables import HEADER_WITHIN_ROWS

NO_DEPTH = "has no depth, without which a reach towards the camera cannot be seen; score the video itself"
_BODY_NAME = re.compile(r"(body|tracking|person|user|skeleton|pose|player)(id|index|idx)|body|person")
_JOINT_NAME = re.compile(r"(landmark|joint|keypoint|marker|lm|point|bodypart)(name|type|id|index|idx)?|name")
_RATE_IN_TITLE = re.compile(r"\b(?:rate|fps|frequency)\b[\s:=,;]*(\d+(?:\.\d+)?)", re.IGNORECASE)
_SAMPLE_ROWS = 40  # of a table with a row for each frame


class _Labels:
    """Numbers the different texts in a column. It is a converter, since ids are too long for a float."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __call__(self, cell: str) -> float:
        cell = cell.strip()
        return NOBODY if cell in ("", "nan") else self.numbers.setdefault(cell, len(self.numbers))


def read_log(text: TextFile, markers_file: Path | None) -> Capture:
    """Read a table of joints, with a header or in a layout that is known without one."""
    if text.head and text.head[0].strip(f"{SEPARATORS}\n") == "Devices":
        raise UserError("begins with Vicon's Devices section; export only the Trajectories, or a C3D file")
    text = with_vectors_spread(text)
    columns = _find_header(text)
    if columns:
        return _Log(text, columns, "a table").read(markers_file)
    columns, words = guess_columns(text)
    capture = _Log(text, columns, "a table with no header").read(markers_file)
    capture.assumed.insert(0, words)
    return capture


def _find_header(text: TextFile) -> Columns | None:
    """Return the layout under the first line that names a marker's axes, or None if no line does."""
    filled = [(place, line) for place, line in enumerate(text.head) if line.strip()][: HEADER_WITHIN_ROWS + 1]
    for place, line in filled:
        if "x" in line.casefold():
            names = line.lstrip("#% ")  # as NumPy and MATLAB mark a header
            splits = {separator: without_trailing_blanks(split(names, separator)) for separator in SEPARATORS}
            counts = {separator: len(find_markers(cells)) for separator, cells in splits.items()}
            separator = max(SEPARATORS, key=counts.__getitem__)
            if counts[separator]:
                columns = _under_marker_names(text, Columns(separator, splits[separator], place + 1))
                return _with_row_names(text, _past_units(text, columns))
    return None


def _past_units(text: TextFile, columns: Columns) -> Columns:
    """Pass over a row of units below the header. The body and the clock's steps show the units anyway."""
    below = "".join(text.head[columns.first_line : columns.first_line + 1])
    is_units = bool(below) and not any(map(str.isdigit, below))
    return replace(columns, first_line=columns.first_line + is_units)


def _with_row_names(text: TextFile, columns: Columns) -> Columns:
    """Add the first column's name where R has left it out: that column numbers the rows from 1."""
    rows = [without_trailing_blanks(row) for row in columns.sample(text, 3)]
    is_unnamed = [(row[0], len(row)) for row in rows] == [(each, len(columns.names) + 1) for each in "123"]
    return replace(columns, names=["row", *columns.names]) if is_unnamed else columns


def _under_marker_names(text: TextFile, columns: Columns) -> Columns:
    """Join a header of bare axes to the markers' names above it and the unit below, as Vicon exports them.

    Motive has more rows between the two, and columns of rotations and of modelled markers too.
    """
    axes = [name.casefold() for name in columns.names]
    if axes.count("x") < 2 or columns.first_line < 2:
        return columns
    rows = [split(line, columns.separator) + [""] * len(axes) for line in text.head[: columns.first_line - 1]]
    above = next((row for row in rows if "Name" in row[:2]), rows[-1])
    kinds = next((row for row in rows if "Type" in row[:2] and "Marker" in row), None)
    below = next(iter(columns.sample(text, 1)), [""] * len(axes))
    has_units = not all(map(is_number, below))
    names = list(columns.names)
    for place, axis in enumerate(axes):
        if rows[-1][place] == "Rotation" or (kinds and axis in ("x", "y", "z") and kinds[place] != "Marker"):
            names[place] = f"column {place + 1}"
        elif axis in ("x", "y", "z"):
            unit = f" ({below[place]})" if has_units else ""
            names[place] = f"{above[place - 'xyz'.index(axis)]}_{axis}{unit}"
    return replace(columns, names=names, first_line=columns.first_line + has_units, may_be_short=True)


class _Log:
    """One table, whose columns are known by their names."""

    def __init__(self, text: TextFile, columns: Columns, format_words: str) -> None:
        self._text = text
        self._columns = columns
        self._format = format_words
        self._markers = find_markers(columns.names)
        self._is_long = len(self._markers) == 1
        self._sample = columns.sample(text) if self._is_long else columns.sample(text, _SAMPLE_ROWS)
        taken = {place for each in self._markers for places in each.axes.values() for place in places}
        taken |= {marker.confidence for marker in self._markers if marker.confidence is not None}
        self._others = {name: place for place, name in enumerate(columns.names) if place not in taken}
        self._converters: dict[int, Converter] = {}
        self._extras: dict[str, int] = {}  # the columns that are read besides the markers', by their use

    def read(self, markers_file: Path | None) -> Capture:
        if not self._sample:
            raise UserError("no frames")
        if not any("z" in marker.axes for marker in self._markers):
            raise UserError(NO_DEPTH)
        sensors = self._label("sensor", re.compile("sensor"))
        self._label("body", _BODY_NAME)
        names = self._joint_names() if self._is_long else [marker.name for marker in self._markers]
        joints = JointMap(names, markers_file)
        used = self._markers if self._is_long else [self._markers[place] for place in joints.used]
        capture = Capture(self._format, joints, has_states=any(marker.is_state for marker in used))
        capture.unit = unit_named(self._columns.names[used[0].places(self._columns.names)[0]])
        self._find_clock(capture)
        rows = self._rows(used)
        for points, extras in self._frames(rows, joints) if self._is_long else rows:
            capture.add(points[..., :3], points[..., 3], extras.get("clock"), extras.get("body", 0))
        kinds = {parse_sensor(name) for name in sensors}
        if len(kinds) > 1:
            raise UserError(f"the sensor column names {' and '.join(sorted(kinds))}; a file holds one kind")
        capture.sensor = next(iter(kinds), None)
        return capture

    def _label(self, use: str, pattern: re.Pattern[str]) -> dict[str, int]:
        """Read the first matching column as labels. Return their numbers, which grow as it is read."""
        labels = _Labels()
        name = next((name for name in self._others if pattern.fullmatch(key(name))), None)
        if name is not None:
            place = self._extras[use] = self._others.pop(name)
            self._converters[place] = labels
            for row in self._sample:
                labels(row[place])
        return labels.numbers

    def _joint_names(self) -> list[str]:
        names = self._label("joint", _JOINT_NAME) or self._label("joint", re.compile("id|index|idx|label"))
        if not names:
            raise UserError("no column names a joint, as WristLeft_x would")
        return list(names)

    def _find_clock(self, capture: Capture) -> None:
        samples = {name: [row[place] for row in self._sample] for name, place in self._others.items()}
        name, capture.clock = choose_clock(samples)
        if name is not None:
            self._extras["clock"] = self._others[name]
            if not all(map(is_number, samples[name])) or any(map(time_of_day, samples[name])):
                self._converters[self._others[name]] = reading
        if not capture.clock.name:
            capture.clock = replace(capture.clock, rate_hz=self._rate_in_title())
        counter = next(filter(is_frame_name, self._others), name)
        if self._is_long and counter is not None:
            self._extras["frame"] = self._others[counter]

    def _rate_in_title(self) -> float | None:
        title = self._text.head[: self._columns.first_line - 1] if self._columns.first_line else []
        stated = _RATE_IN_TITLE.search("".join(title))
        if stated:
            return float(stated[1]) or None
        below = re.match(r"Trajectories\W*\n(\d+(?:\.\d+)?)\b", "".join(title))  # Vicon's
        return float(below[1]) if below else None

    def _rows(self, markers: list[Marker]) -> Iterator[tuple[Floats, dict[str, Floats]]]:
        """Yield blocks of (rows, markers, 4), whose fourth is the confidence, each with its other columns."""
        places = [[*marker.places(self._columns.names), marker.confidence] for marker in markers]
        for *_, place in places:
            if place is not None and not all(is_number(row[place]) for row in self._sample[:5]):
                self._converters[place] = confidence_in
        wanted = sorted(
            {place for four in places for place in four if place is not None} | {*self._extras.values()}
        )
        at = {place: column for column, place in enumerate(wanted)}
        order = [[-1 if place is None else at[place] for place in four] for four in places]
        for block in replace(self._columns, wanted=wanted, converters=self._converters).blocks(self._text):
            values = np.column_stack([block, np.full(len(block), math.inf)])
            yield values[:, order], {use: values[:, at[place]] for use, place in self._extras.items()}

    def _frames(
        self, rows: Iterator[tuple[Floats, dict[str, Floats]]], joints: JointMap
    ) -> Iterator[tuple[Floats, dict[str, Floats]]]:
        """Gather rows of one joint each into frames. A block's last frame may go on in the next."""
        points = np.zeros((0, 4))
        extras = {use: np.zeros(0) for use in self._extras}
        for more_points, more_extras in rows:
            points = np.concatenate([points, more_points[:, 0]])
            extras = {use: np.concatenate([extras[use], more_extras[use]]) for use in extras}
            last = int(np.flatnonzero(_frame_starts(extras))[-1:].sum())
            yield _gather(points[:last], {use: values[:last] for use, values in extras.items()}, joints)
            points = points[last:]
            extras = {use: values[last:] for use, values in extras.items()}
        yield _gather(points, extras, joints)


def _frame_starts(extras: dict[str, Floats]) -> Floats:
    """Return 1 for each row that begins a frame: it has the first joint, or a new frame or body."""
    starts = extras["joint"] == 0
    starts[:1] = True
    for use in extras.keys() & {"frame", "body"}:
        starts[1:] |= np.diff(extras[use]) != 0
    return np.asarray(starts, np.float64)


def _gather(points: Floats, extras: dict[str, Floats], joints: JointMap) -> tuple[Floats, dict[str, Floats]]:
    starts = _frame_starts(extras)
    frame_of_row = np.cumsum(starts).astype(np.intp) - 1
    frames = np.full((int(starts.sum()), len(joints.used), 4), np.nan)
    for column, place in enumerate(joints.used):
        own = extras["joint"] == place
        frames[frame_of_row[own], column] = points[own]
    return frames, {use: values[starts > 0] for use, values in extras.items()}
