"""CSV that a spreadsheet opens rightly, and in which text never becomes a formula."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# A spreadsheet that expects the other separator ignores our quotes, and starts a cell after any of these.
_FORMULA_START = re.compile(r"""(?:^|(?<=[,;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])""")
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    decimal_mark: str = "."


POINTS = Dialect()
DECIMAL_COMMAS = Dialect(";", ",")


def as_text(text: str) -> str:
    """An apostrophe goes before whatever a spreadsheet could take for a formula."""
    return _FORMULA_START.sub("'", _CONTROL_CODES.sub(" ", text))


def cell(value: object, dialect: Dialect = POINTS) -> str:
    """A missing value is an empty cell. Numbers have six significant digits."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int():
            return str(value)
        case float():
            return f"{value:z.6g}".replace(".", dialect.decimal_mark) if math.isfinite(value) else ""
    return as_text(str(value))


@contextmanager
def sheet(
    path: Path, header: Iterable[str], dialect: Dialect
) -> Iterator[Callable[[Iterable[object]], None]]:
    """Give a function that adds a row. Excel needs the byte order mark to read the file as UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=dialect.separator)

        def add(row: Iterable[object]) -> None:
            writer.writerow([cell(value, dialect) for value in row])

        add(header)
        yield add
