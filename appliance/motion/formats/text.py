"""Reads rows of numbers from a large text file, a block at a time."""

import codecs
import csv
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from appliance.errors import UserError
from appliance.motion.skeleton import Floats
from appliance.tables import MISSING, read_bytes

SEPARATORS = ",;\t| "  # a space stands for any run of white space
Converter = Callable[[str], float]
_BLOCK_LETTERS = 400_000
_MOST_BLOCK_ROWS = 2000
_LONGEST_LINE = 100_000
_HEAD_LINES = 400
_WORDS = re.compile(r"[^\W\d]+ [^\W\d]")
# "1,234" between commas: a thousand and more, or one and a bit.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def open_text(path: Path) -> TextIO:
    """Open a text file. Names and numbers are ASCII, so a stray letter in a title does no harm."""
    with path.open("rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(encoding="utf-16" if is_wide else "utf-8-sig", errors="replace")


class TextFile:
    """A text file, of which only the first lines are held."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def lines(self) -> Iterator[str]:
        """Yield every line, with its ending."""
        with open_text(self.path) as file:
            while line := file.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise UserError(
                        f"has a line of over {_LONGEST_LINE:,} letters, so it is no skeleton file"
                    )
                yield line

    @cached_property
    def head(self) -> list[str]:
        """The first lines, which show how the rest is laid out."""
        return list(islice(self.lines(), _HEAD_LINES))


class WorkbookFile(TextFile):
    """The fullest sheet of a workbook, as lines with tabs between the cells."""

    @cached_property
    def _rows(self) -> dict[int, list[str]]:
        from appliance.workbooks import read_sheets

        sheets = [dict(rows) for rows in read_sheets(self.path, read_bytes(self.path)).values()]
        return max(sheets or [{}], key=len)

    def lines(self) -> Iterator[str]:
        for line_number in range(1, max(self._rows, default=0) + 1):
            yield "\t".join(" ".join(cell.split()) for cell in self._rows.get(line_number, [])) + "\n"


def split(line: str, separator: str) -> list[str]:
    """Return a line's cells, trimmed and unquoted."""
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def without_trailing_blanks(cells: list[str]) -> list[str]:
    """Return the cells up to the last one that holds something."""
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]


def number(cell: str) -> float:
    """Return a cell's number, or NaN if it says that it is missing. Raises `ValueError` for other text."""
    cell = cell.strip()
    if cell.casefold() in MISSING or cell.casefold() in ("-nan(ind)", "-∞", "∞"):  # as C++ and .NET write
        return math.nan
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def is_number(cell: str) -> bool:
    """True if the cell holds a number, or says that one is missing."""
    try:
        number(cell)
    except ValueError:
        return False
    return True


@dataclass
class Columns:
    """The layout of a file's rows, and the columns that are wanted from them."""

    separator: str
    names: Sequence[str]  # of every column
    first_line: int  # the index of the line at which the rows begin
    wanted: Sequence[int] = ()
    converters: Mapping[int, Converter] = field(default_factory=dict)  # for columns of words
    may_be_short: bool = False  # a row's last cells are left out if they are empty

    def sample(self, text: TextFile, rows: int = _HEAD_LINES) -> list[list[str]]:
        """Return the cells of the first rows, padded to the header's width."""
        cells = (split(line, self.separator) for line in text.head[self.first_line :])
        return [row + [""] * (len(self.names) - len(row)) for row in islice(filter(any, cells), rows)]

    def blocks(self, text: TextFile) -> Iterator[Floats]:
        """Yield the wanted columns as arrays of (rows, columns). Blank rows are left out."""
        first = self.first_line
        lines = islice(text.lines(), first, None)
        size = min(_BLOCK_LETTERS // max(map(len, text.head)) + 1, _MOST_BLOCK_ROWS)
        while block := list(islice(lines, size)):
            try:
                yield self._parse_at_once(block)
            except ValueError:
                yield self._parse_cell_by_cell(block, first)
            first += len(block)

    def _parse_at_once(self, lines: list[str]) -> Floats:
        """Parse regular rows with NumPy. Raises `ValueError` if any needs a closer look."""
        separator = self.separator
        lines = [line for line in lines if not _is_blank(line, separator)]
        if separator == " ":
            regular = all(len(line.split()) == len(self.names) for line in lines)
        else:
            regular = all(_is_regular(line, separator, len(self.names)) for line in lines)
        if not lines or not regular:
            raise ValueError
        if separator != ",":
            lines = [line.replace(",", ".") for line in lines]
        if separator != " ":
            lines = [_with_gaps_filled(line, separator) for line in lines]
        delimiter = None if separator == " " else separator
        options = {"usecols": self.wanted, "converters": dict(self.converters)}
        values: Floats = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2, **options)  # type: ignore[call-overload]
        return values

    def _parse_cell_by_cell(self, lines: list[str], first: int) -> Floats:
        rows = []
        for line_number, line in enumerate(lines, first + 1):
            cells = split(line, self.separator)
            if any(cells) and not _is_remark(cells):
                cells = self._whole_row(cells, line, line_number)
                rows.append([self._value(cells[place], place, line_number) for place in self.wanted])
        return np.array(rows).reshape(len(rows), len(self.wanted))

    def _whole_row(self, cells: list[str], line: str, line_number: int) -> list[str]:
        width = len(self.names)
        if without_trailing_blanks(cells) == without_trailing_blanks(list(self.names)):
            raise UserError(
                f"line {line_number}: the header comes again; save each recording as its own file"
            )
        if len(cells) < width and not (self.may_be_short and line.endswith("\n")):
            raise UserError(f"line {line_number}: cut off: {len(cells)} of {width} values")
        if any(cells[width:]):
            raise UserError(f"line {line_number}: {len(cells)} values under {width} column names")
        return cells + [""] * (width - len(cells))

    def _value(self, cell: str, place: int, line_number: int) -> float:
        fault = "could be a decimal or thousands; write decimals with a point"
        if self.separator != "," or not _AMBIGUOUS.fullmatch(cell):
            try:
                return self.converters.get(place, number)(cell)
            except ValueError:
                fault = "is not a number"
        raise UserError(f"line {line_number}: {self.names[place]} is {cell[:40]!r}, which {fault}")


def _is_remark(cells: list[str]) -> bool:
    """True of a line such as "Recording stopped" or "# paused"."""
    is_words = len(without_trailing_blanks(cells)) == 1 and _WORDS.match(cells[0]) is not None
    return is_words or cells[0] == "#" or cells[0].startswith("# ")


def _is_blank(line: str, separator: str) -> bool:
    return not line.lstrip(f"{separator} \t\n")


def _is_regular(line: str, separator: str, width: int) -> bool:
    """True if a line has no quotes, and `width` cells with at most blank ones after them."""
    extra = line.count(separator) + 1 - width
    return extra >= 0 and '"' not in line and line.rstrip("\n ").endswith(separator * extra)


def _with_gaps_filled(line: str, separator: str) -> str:
    gap = separator * 2
    line = separator + line.rstrip("\n") + separator
    if gap in line:
        line = line.replace(gap, f"{separator}nan{separator}").replace(gap, f"{separator}nan{separator}")
    return line[1:-1]
