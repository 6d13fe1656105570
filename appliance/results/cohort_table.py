"""Reads a cohort from a table of Z-scores, with a row for each person, arm and visit."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from appliance.errors import UserError
from appliance.norms.demographics import OLDEST_YEARS
from appliance.norms.norm import ONE_SIDED_CUTOFF
from appliance.norms.study_table import (
    ARM,
    PERSON,
    VISIT,
    Notes,
    code_fault,
    fold_case,
    missing_codes,
    unusable_rows,
)
from appliance.results import own_export
from appliance.results.cohort import AFFECTED, LESS_AFFECTED, Observation
from appliance.results.exported_cohort import zs_on_shared_tasks
from appliance.tables import Table, normalise, read_table

DAYS_PER_MONTH = 365.25 / 12
LARGEST_Z = 98.0
LARGEST_MEDIAN_Z = 25.0  # about that of a visit in which no task was completed
_FEWEST_TO_JUDGE = 10  # values, for a column to be refused by its look
_MONTHS_PER_UNIT = {"months": 1.0, "weeks": 7 / DAYS_PER_MONTH, "days": 1 / DAYS_PER_MONTH}
_SINCE = [f"_{word}_{event}" for word in ("since", "post", "after", "from") for event in ("stroke", "onset")]
_TIME_COLUMNS = {
    name: months
    for unit, months in _MONTHS_PER_UNIT.items()
    for name in (
        *(f"{unit}{ending}" for ending in ("", *_SINCE)),
        *(f"time{ending}_{unit}" for ending in ("", *_SINCE)),
        unit.removesuffix("s"),
    )
}
_MAIN_COLUMNS = ("z_task", "z", "z_visit", "z_score")
_Z_NAME = re.compile(r"(^|\W|_)z(score)?($|\W|_)|^(m|task)_score$")
_ARMS = (
    dict.fromkeys([AFFECTED, "more_affected", "most_affected", "weak", "paretic"], AFFECTED)
    | dict.fromkeys([LESS_AFFECTED, "unaffected", "strong", "non_paretic", "other"], LESS_AFFECTED)
    | {"left": "left", "l": "left", "right": "right", "r": "right"}
)

_Faults = dict[int, str]  # why a row is left out, by its index


@dataclass(frozen=True)
class TableCohort:
    """A table's observations, with a note on each row that was left out."""

    observations: list[Observation]
    notes: Notes
    verdict: bool  # False for our own export, whose reference may not be able to say "impaired"


def read_cohort(path: Path, measure: str | None = None) -> TableCohort:
    """Read a table's observations.

    `measure` names the column of Z-scores to use; by default it is z_task or z. The table may also be the
    totals of a CSV export.
    """
    table = read_table(path, [PERSON, *([measure] if measure else [])], [tuple(_TIME_COLUMNS), _MAIN_COLUMNS])
    z_columns = [name for name in map(normalise, table.header) if name == "z" or name.startswith("z_")]
    measure = normalise(measure or _main_column(table, z_columns))
    zs, z_faults = _z_scores(table, measure)
    _require_z_scores(table, measure, [z for z in zs if not math.isnan(z)])
    others = {name.removeprefix("z_"): _z_scores(table, name)[0] for name in z_columns if name != measure}
    arms, months, faults = _exported(table) if own_export.is_exported(table) else _arms_and_months(table)
    faults = z_faults | faults | unusable_rows(table)
    if own_export.is_exported(table) and measure == "z_visit":
        usable = {index: z for index, z in enumerate(zs) if index not in faults}
        shared = zs_on_shared_tasks(table, usable)
        faults |= dict.fromkeys(usable.keys() - shared, "it lacks tasks that the person's other visits have")
        zs = [shared.get(index, z) for index, z in enumerate(zs)]
    found = {}
    for index, (person, visit) in enumerate(zip(*map(table.texts_if_any, (PERSON, VISIT)), strict=True)):
        if not person:
            faults.setdefault(index, "person is missing")
        if index not in faults:
            measures = {
                name: column[index] for name, column in others.items() if not math.isnan(column[index])
            }
            found[index] = Observation(
                fold_case(person), arms[index], months[index], zs[index], measures, fold_case(visit)
            )
    faults |= _repeats(found, table.lines)
    notes = [(table.lines[index], f"left out: {fault}") for index, fault in sorted(faults.items())]
    observations = [seen for index, seen in found.items() if index not in faults]
    if not observations:
        cause = f"; line {notes[0][0]} is {notes[0][1]}" if notes else ""
        raise UserError(f"{path}: no row can be used{cause}")
    return TableCohort(observations, notes, not own_export.is_exported(table))


def _main_column(table: Table, z_columns: list[str]) -> str:
    """Return the column of Z-scores to use when the user has named none."""
    name = table.find(_MAIN_COLUMNS) or (z_columns[0] if len(z_columns) == 1 else None)
    if name is None:
        raise UserError(f"{table.path}: no column named z_task or z; name the Z-score with --measure")
    return name


def _measurements(table: Table, column: str) -> tuple[list[float], _Faults]:
    """Return a column's numbers, with NaN and a reason wherever it has no measurement."""
    values, faults = table.readable_numbers(column)
    codes = missing_codes(values)
    for index, value in enumerate(values):
        if value in codes:
            faults[index] = code_fault(column, value)
        elif math.isnan(value):
            faults.setdefault(index, f"{column} is missing")
    return [math.nan if index in faults else value for index, value in enumerate(values)], faults


def _z_scores(table: Table, column: str) -> tuple[list[float], _Faults]:
    values, faults = _measurements(table, column)
    faults |= {index: f"{z:g} is no Z-score" for index, z in enumerate(values) if abs(z) > LARGEST_Z}
    return [math.nan if index in faults else z for index, z in enumerate(values)], faults


def _require_z_scores(table: Table, column: str, values: list[float]) -> None:
    """Raise `UserError` if a column holds raw scores, or Z-scores in which smaller is worse."""
    if not values:
        return
    middle = median(values)
    many = len(values) >= _FEWEST_TO_JUDGE
    whole = many and len(set(values)) > 1 and all(value.is_integer() for value in values)
    named = _Z_NAME.search(column) is not None
    if named:
        is_raw = middle > LARGEST_MEDIAN_Z or (whole and min(values) >= 0 and max(values) > 12)
    else:
        is_raw = whole or min(values) >= 0 or middle > LARGEST_MEDIAN_Z
    if is_raw:
        rename = "" if named else f". If they are Z-scores, name the column z_{column}"
        raise UserError(
            f"{table.path}: {column} runs from {min(values):g} to {max(values):g}, "
            f"so these are not Z-scores; make them with `wmft norms fit` and `wmft norms apply`{rename}"
        )
    if many and middle < -ONE_SIDED_CUTOFF:
        raise UserError(
            f"{table.path}: {column} has a median of {middle:g}, far better than healthy; "
            "larger must be worse, so reverse its sign"
        )


def _arms_and_months(table: Table) -> tuple[list[str], list[float], _Faults]:
    """Return each row's arm and its months since the stroke."""
    time = next((name for name in _TIME_COLUMNS if table.has(name)), None)
    if time is None:
        raise UserError(f"{table.path}: no column named months, weeks or days (since the stroke)")
    elapsed, faults = _measurements(table, time)
    months = [value * _TIME_COLUMNS[time] for value in elapsed]
    texts = table.texts_if_any(ARM) if table.find(ARM) else [AFFECTED] * len(months)
    arms = [_ARMS.get(normalise(text).removesuffix("_arm"), "") for text in texts]
    for index, arm in enumerate(arms):
        if not arm:
            faults.setdefault(index, f"the arm is {texts[index][:40]!r}, not affected or less affected")
        if not 0 <= months[index] <= 12 * OLDEST_YEARS:
            faults.setdefault(index, f"{months[index]:g} months is no time since a stroke")
    return arms, months, faults


def _exported(table: Table) -> tuple[list[str], list[float], _Faults]:
    """Return the arms and months of our own export's totals. Origins and references are never pooled."""
    if table.has("task"):
        raise UserError(f"{table.path}: this has a row for each task; give the export's totals.csv")
    details = own_export.read_details(table.path)
    methods = list(zip(table.texts("origin"), table.texts_if_any("reference"), strict=True))
    counts = Counter(method for method in methods if method[1])
    usual = max(counts, key=lambda method: (method[0] == "live", counts[method]), default=None)
    arms = []
    months = []
    faults: _Faults = {}
    cells = zip(*map(table.texts, ("person_id", "arm", "date")), methods, strict=True)
    for index, (id, arm, text, method) in enumerate(cells):
        person = details.get(id)
        day = own_export.read_day(text)
        days = 0
        if not (person and person.weak_arm and person.stroke_day):
            faults[index] = f"{own_export.PEOPLE} has no weak arm and month of stroke for this person"
        elif day is None:
            faults[index] = f"date is {text[:40]!r}, not as in 2026-01-31"
        elif usual and method[1] and method != usual:
            faults[index] = "a {} visit against {}, unlike the {} ones against {}".format(*method, *usual)
        else:
            days = max((day - person.stroke_day).days, 0)
        arms.append(AFFECTED if person and arm == person.weak_arm else LESS_AFFECTED)
        months.append(days / DAYS_PER_MONTH)
    return arms, months, faults


def _repeats(found: dict[int, Observation], lines: list[int]) -> _Faults:
    """Return the rows that share a person, arm and time. Of identical ones, the first stays."""
    sharing = defaultdict(list)
    for index, seen in found.items():
        sharing[seen.person, seen.arm, seen.months].append(index)
    faults: _Faults = {}
    for first, *later in sharing.values():
        faults |= dict.fromkeys(later, f"the same person, arm and time as line {lines[first]}")
        if any(found[index].z != found[first].z for index in later):
            faults[first] = f"the same person, arm and time as line {lines[later[0]]}, which differs"
    return faults
