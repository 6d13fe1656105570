"""Tables that have a joint's whole place in one cell, as in "(0.14, -0.02, 2.64)" from Unity or pandas."""

import re
from collections.abc import Iterator
from itertools import pairwise

from appliance.motion.formats.text import TextFile, split
from appliance.tables import HEADER_WITHIN_ROWS

_NUMBER = r"([-+\w.]++)"
_VECTOR = re.compile(rf'"?[(\[<] *+{_NUMBER}[,; ]++{_NUMBER}[,; ]++{_NUMBER} *+[)\]>]"?')
_FEWEST_VECTORS = 4
_MARK = "\0"  # stands for a vector while its line is split


def with_vectors_spread(text: TextFile) -> TextFile:
    """Return the table with three columns for each column of vectors; itself if it has none."""
    for place, (above, line) in enumerate(pairwise(text.head[: HEADER_WITHIN_ROWS + 2])):
        marked, count = _VECTOR.subn(_MARK, line)
        if count >= _FEWEST_VECTORS:
            separator = max(",;\t", key=marked.count)
            cells = [cell.strip() for cell in marked.split(separator)]
            if len(split(above, separator)) != len(cells):
                break
            return _SpreadFile(text, place, separator, [cell == _MARK for cell in cells])
    return text


class _SpreadFile(TextFile):
    """A table whose vectors are spread over three cells, as is the empty cell of a missing one."""

    def __init__(self, text: TextFile, header_at: int, separator: str, are_vectors: list[bool]) -> None:
        super().__init__(text.path)
        self._text = text
        self._header_at = header_at
        self._separator = separator
        self._are_vectors = are_vectors

    def lines(self) -> Iterator[str]:
        for place, line in enumerate(self._text.lines()):
            if place < self._header_at:
                yield line
            else:
                yield self._separator.join(self._cells(line, is_header=place == self._header_at)) + "\n"

    def _cells(self, line: str, *, is_header: bool) -> Iterator[str]:
        cells = split(_VECTOR.sub(r"\1 \2 \3", line), self._separator)
        for cell, is_vector in zip(cells, self._are_vectors, strict=False):
            if not is_vector:
                yield cell
            elif is_header:
                yield from (f"{cell}_{axis}" for axis in "xyz")
            else:
                yield from cell.split() if " " in cell else [cell] * 3
