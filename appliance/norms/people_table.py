"""A table of people with one measure, as `wmft norms fit` and `wmft norms apply` read it."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from appliance.errors import UserError
from appliance.norms.demographics import OLDEST_YEARS, SPELLINGS, Demographics, level_of
from appliance.norms.study_table import PERSON, VAGUE_PERSON, unusable_rows
from appliance.tables import MISSING, Table, normalise, read_table

COVARIATES = {  # each with the names that its column may have
    "age": ("age", "age_years", "age_yrs", "age_y", "age_in_years"),
    "sex": ("sex", "gender"),
    "handedness": ("handedness", "dominant_hand", "hand_dominance", "dominance"),
}
_NOTE = re.compile(
    r"^(biological|patient|participant|subject)_|_?[(\[].*|_at_(birth|test|testing|visit|assessment|exam)\b"
)
LARGEST_VALUE = 1e100
_MISSING_SPELLINGS = MISSING | {"unknown"}
_FEWEST_GROUPS = 3
_FEWEST_ROWS_EACH = 1.5


@dataclass(frozen=True)
class PersonRow:
    """One row of the table, with the reason for each cell that cannot be used."""

    line: int
    value: float
    who: Demographics
    faults: dict[str, str]  # why "value", "age", "sex" or "handedness" is not known


def read_people(path: Path, measure: str, required: Collection[str] = ()) -> tuple[Table, list[PersonRow]]:
    """Read the table, and return it with every row in order.

    It must have the columns of `measure` and of the `required` covariates.
    """
    table = read_table(path, [measure], [PERSON, *COVARIATES.values()])
    columns = {name: _covariate_column(table, name) for name in COVARIATES}
    lacking = [name for name in required if not columns[name]]
    if lacking:
        raise UserError(f"{path}: no column named {', '.join(lacking)}")
    if not table.rows:
        raise UserError(f"{path}: the table has no rows")
    unusable = unusable_rows(table)
    values, unread_values = table.readable_numbers(measure)
    age_column = columns["age"]
    ages, unread_ages = table.readable_numbers(age_column) if age_column else ([math.nan] * len(values), {})
    sexes, hands = (table.texts_if_any(columns[factor] or ()) for factor in SPELLINGS)
    sex_of = {text: level_of("sex", text) for text in set(sexes)}
    hand_of = {text: level_of("handedness", text) for text in set(hands)}
    rows = []
    for index, (value, age, sex, hand) in enumerate(zip(values, ages, sexes, hands, strict=True)):
        who = Demographics(age if 0 <= age <= OLDEST_YEARS else None, sex_of[sex], hand_of[hand])
        faults = {}
        if index in unusable:
            faults["value"] = unusable[index]
        elif not abs(value) <= LARGEST_VALUE:
            faults["value"] = unread_values.get(index) or _fault(measure, f"{value:g}", "a usable number")
        if who.age_years is None:
            faults["age"] = unread_ages.get(index) or _fault("age", f"{age:g}", f"0-{OLDEST_YEARS} years")
        if who.sex is None:
            faults["sex"] = _fault("sex", sex, "female or male")
        if who.handedness is None:
            faults["handedness"] = _fault("handedness", hand, "right, left or mixed")
        rows.append(PersonRow(table.lines[index], value, who, faults))
    return table, rows


def person_column(table: Table, rows: Sequence[PersonRow], measure: str) -> str | None:
    """Return the column that says whose each row is, or None if each row is another person's.

    If no column of a usual name repeats a person, it looks for one that behaves like a person's id.
    """
    named = table.find(PERSON)
    names = [name for name in table.texts_if_any(PERSON) if name]
    repeats = len(set(names)) < len(names)
    has_ages = any(row.who.age_years is not None for row in rows)
    if named and repeats and not (has_ages and normalise(named) in VAGUE_PERSON):
        return named
    known = [measure, *filter(None, (_covariate_column(table, name) for name in COVARIATES))]
    taken = set(map(table.place, known))
    for place, column in enumerate(table.header):
        if column and place not in taken and _names_people(table.texts_at(place), rows):
            return column
    return named if names and not repeats else None


def missing(column: str) -> str:
    """Return the message for an empty cell in this column."""
    return f"{column} is missing"


def _covariate_column(table: Table, covariate: str) -> str | None:
    """Return a covariate's column, whose name may have a note, as "Sex (M/F)" and "Age at test" do."""
    names = COVARIATES[covariate]
    noted = (column for column in table.header if _NOTE.sub("", normalise(column)) in names)
    return table.find(names) or next(noted, None)


def _names_people(names: list[str], rows: Sequence[PersonRow]) -> bool:
    """True if these names repeat, and the rows of each are of one sex and within a year of one age.

    A year of birth is told apart by holding both sexes or, with one sex, by never sharing an age.
    """
    groups: dict[str, list[Demographics]] = {}
    for name, row in zip(names, rows, strict=True):
        if name and row.who.age_years is not None:
            groups.setdefault(name, []).append(row.who)
    filled = sum(map(len, groups.values()))
    if len(groups) < _FEWEST_GROUPS or filled < max(_FEWEST_ROWS_EACH * len(groups), len(rows) / 2):
        return False
    ages = [[who.age_years or 0.0 for who in group] for group in groups.values()]
    if any(max(each) - min(each) > 1 for each in ages):
        return False
    sexes = [{who.sex for who in group} - {None} for group in groups.values()]
    if any(len(each) > 1 for each in sexes):
        return False
    kinds = {(each[0], *sex) for each, sex in zip(ages, sexes, strict=True)}
    return len(kinds) < len(groups) or len(set().union(*sexes)) > 1


def _fault(column: str, text: str, wanted: str) -> str:
    return (
        f"{column} is {text[:40]!r}, not {wanted}"
        if text.casefold() not in _MISSING_SPELLINGS
        else missing(column)
    )
