"""Names the columns of a table that has no header, as IntelliRehabDS and KIMORE keep theirs."""

from collections.abc import Iterator, Sequence

import numpy as np

from appliance.errors import UserError
from appliance.motion.formats.body import LARGEST_PROPORTION_ERROR, proportion_error
from appliance.motion.formats.capture import Capture
from appliance.motion.formats.names import ORDERS, JointMap, is_kinect_joint
from appliance.motion.formats.text import (
    SEPARATORS,
    Columns,
    TextFile,
    is_number,
    number,
    split,
    without_trailing_blanks,
)

_FEWEST_VALUES = 3 * min(ORDERS)
_MOST_OTHER_COLUMNS = 4
_FIELDS = ("x", "y", "z", "confidence", "presence")
_WITH_QUATERNION = 7  # values for each joint
_SAMPLE_ROWS = 300


def guess_columns(text: TextFile) -> tuple[Columns, str]:
    """Return the layout in which the first rows hold a body of human proportions, and words for it."""
    long_columns = _row_for_each_joint(text)
    if long_columns:
        return long_columns, "x, y and z follow each joint's name or number"
    first_line, separator, cells = _first_row(text)
    if sum(is_kinect_joint(cell.strip("(")) for cell in cells) > 2:
        return Columns(
            separator, _names_from_labels(cells), first_line
        ), "x, y and z follow each joint's name"
    columns = Columns(separator, cells, first_line)
    rows = columns.sample(text, _SAMPLE_ROWS)[::5]
    values = np.array(
        [[number(cell) if is_number(cell) else np.nan for cell in row[: len(cells)]] for row in rows]
    )
    fits = sorted((_error(values, *layout), layout) for layout in _layouts(len(cells)))
    if not fits or fits[0][0] > LARGEST_PROPORTION_ERROR:
        raise UserError(
            f"has no header, and its {len(cells)} columns are not the positions of a Kinect's or MediaPipe's "
            "joints; add a header with names such as time_s and WristLeft_x"
        )
    count, fields, before = fits[0][1]
    names = [f"column {place + 1}" for place in range(len(cells))]
    parts = _FIELDS[: 3 if fields == _WITH_QUATERNION else fields]
    for place, joint in zip(range(before, len(cells), fields), ORDERS[count], strict=False):
        names[place : place + len(parts)] = [f"{joint}_{part}" for part in parts]
    each = {3: "x, y and z", _WITH_QUATERNION: "x, y, z and a quaternion"}.get(
        fields, "x, y, z and a confidence"
    )
    return Columns(
        separator, names, first_line
    ), f"the columns are {each} for that instrument's {count} joints"


def _row_for_each_joint(text: TextFile) -> Columns | None:
    """Return the layout of rows like "1033,WristLeft,0.14,-0.02,2.64,Tracked", or None if they are others."""
    for separator in sorted(SEPARATORS, key=",".__eq__):
        rows = [without_trailing_blanks(row) for row in Columns(separator, [], 0).sample(text)]
        if not rows or not all(3 < len(row) == len(rows[0]) < _FEWEST_VALUES for row in rows):
            continue
        cells = list(zip(*rows, strict=True))
        joint_at = next((place for place, each in enumerate(cells[:-3]) if _goes_round_joints(each)), None)
        if joint_at is not None:
            names = [f"column {place + 1}" for place in range(len(cells))]
            changing = [place for place in range(joint_at) if len(set(cells[place])) > 1]
            if changing:  # of a count of frames and a clock, the clock takes more digits
                names[max(changing, key=lambda place: len(cells[place][-1]))] = "time"
            parts = ["x", "y", "z"]
            place = 0 if _are_states(cells[joint_at + 1]) else 3
            if joint_at + 4 < len(cells) and _are_states(cells[joint_at + 1 + place]):
                parts.insert(place, "state")
            names[joint_at : joint_at + 1 + len(parts)] = ["joint", *parts]
            return Columns(separator, names, 0)
    return None


def _goes_round_joints(cells: Sequence[str]) -> bool:
    """True if a column gives the same joints' names or numbers again and again."""
    count = len(set(cells))
    are_joints = sum(map(is_kinect_joint, set(cells))) > 2 or (count in ORDERS and "".join(cells).isdecimal())
    return are_joints and cells[:count] == cells[count : 2 * count]


def _are_states(cells: Sequence[str]) -> bool:
    return all(cell in ("0", "1", "2") or not is_number(cell) for cell in cells) and set(cells) != {"0"}


def _first_row(text: TextFile) -> tuple[int, str, list[str]]:
    """Return the index, the separator and the cells of the first line that could hold a frame."""
    for place, line in enumerate(text.head):
        for separator in sorted(SEPARATORS, key=",".__eq__):  # commas may be decimal ones, so they come last
            cells = without_trailing_blanks(split(line, separator))
            is_frame = sum(map(is_number, cells)) >= _FEWEST_VALUES
            only_numbers_columns = cells[-3:] == [
                str(len(cells) - cells.count("") - back) for back in (3, 2, 1)
            ]
            if is_frame and not only_numbers_columns:
                return place, separator, cells
    raise UserError("no column names a joint, as WristLeft_x would")


def _names_from_labels(cells: list[str]) -> list[str]:
    """Name the columns of rows like "...,(SpineBase,Tracked,0.14,-0.02,2.64,278,209),(SpineMid,..."."""
    names = [f"column {place + 1}" for place in range(len(cells))]
    for place, cell in enumerate(cells[:-3]):
        joint = cell.strip("(")
        if is_kinect_joint(joint):
            parts = "xyz" if is_number(cells[place + 1]) else ("state", "x", "y", "z")
            names[place + 1 : place + 1 + len(parts)] = [f"{joint}_{part}" for part in parts]
    return names


def _layouts(width: int) -> Iterator[tuple[int, int, int]]:
    """Yield each number of joints, of values for each, and of columns before them that fits the width."""
    for count in ORDERS:
        for fields in (*range(3, len(_FIELDS) + 1), _WITH_QUATERNION):
            others = width - count * fields
            if 0 <= others <= _MOST_OTHER_COLUMNS:
                yield from ((count, fields, before) for before in range(others + 1))


def _error(values: np.ndarray, count: int, fields: int, before: int) -> float:
    """Return how far from human the proportions are in a layout; infinite if it cannot be right."""
    points = values[:, before : before + count * fields].reshape(len(values), count, fields)
    others = np.delete(values, slice(before, before + count * fields), axis=1)
    # A clock, a count or an id never falls, and a confidence is not negative. A joint's place does both.
    is_smooth = (np.diff(others, axis=0) < 0) & (others[1:] % 1 > 0)
    if is_smooth.any() or (fields != _WITH_QUATERNION and (points[..., 3:] < 0).any()):
        return np.inf
    capture = Capture("", JointMap(ORDERS[count], None))
    capture.add(points[:, capture.joints.used, :3])
    return proportion_error(capture.positions, has_depth=capture.joints.instrument.is_kinect)
