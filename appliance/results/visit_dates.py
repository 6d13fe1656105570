"""Reads the dates that name visits in a stopwatch sheet, which a spreadsheet saves in its own style."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

_YEAR_LAST = re.compile(r"([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4})")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MONTHS = 12


def read_dates(texts: Iterable[str]) -> dict[str, date]:
    """Return the date of each text that is clearly one.

    01/02/2026 is clear only if another of the texts, such as 13/02/2026, shows where the day stands, and none
    shows otherwise.
    """
    distinct = set(texts)
    found = [match for match in map(_YEAR_LAST.fullmatch, distinct) if match]
    day_places = {place for match in found for place in (1, 2) if int(match[place]) > _MONTHS}
    dates = {text: day for text in distinct if (day := _unambiguous_date(text))}
    if len(day_places) == 1:
        (place,) = day_places
        for match in found:
            with suppress(ValueError):
                dates[match[0]] = date(int(match[3]), int(match[3 - place]), int(match[place]))
    return dates


def _unambiguous_date(text: str) -> date | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace("/", "-")).date()
    words = re.sub(r"[\s,-]+", " ", text)
    for form in _WITH_MONTH_NAME:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None
