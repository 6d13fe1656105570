"""Tidy CSV tables, with a dictionary for people and a Frictionless Data Package for programs."""

import json
import tomllib
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from appliance.records.store import Store
from appliance.reports.exports.references import References
from appliance.reports.exports.rows import rows_of
from appliance.reports.exports.selection import Subject
from appliance.reports.exports.spreadsheet import DECIMAL_COMMAS, POINTS, Dialect, sheet

FORMAT_VERSION = "1.0.0"
ABOUT = (
    "Results of a test based on the Wolf Motor Function Test, from research software that is not a certified "
    "medical device. Times and kinematics are measured. The FAS is estimated until a therapist confirms it."
)
_DICTIONARY = tomllib.loads(Path(__file__).with_name("dictionary.toml").read_text(encoding="utf-8"))
TABLES: dict[str, dict[str, Any]] = _DICTIONARY["tables"]
COLUMNS: dict[str, list[str]] = _DICTIONARY["columns"]
_TABLE_OF_ID = {table["key"][0]: name for name, table in TABLES.items() if len(table["key"]) == 1}


def write_csv(store: Store, subjects: Iterable[Subject], out: Path, dialect: Dialect = POINTS) -> None:
    references = References(store.folder)
    with ExitStack() as files:
        adders = {
            name: files.enter_context(sheet(out / f"{name}.csv", table["columns"], dialect))
            for name, table in TABLES.items()
        }
        for subject in subjects:
            for name, row in rows_of(subject, references):
                adders[name](row[column] for column in TABLES[name]["columns"])
    with sheet(
        out / "dictionary.csv", ["file", "each_row_is", "column", "type", "unit", "meaning"], dialect
    ) as add:
        for name, table in TABLES.items():
            for column in table["columns"]:
                add([f"{name}.csv", table["row"], column, *COLUMNS[column]])
    resources = [_resource(name, table, dialect) for name, table in TABLES.items()]
    package = {"name": "wmft-export", "version": FORMAT_VERSION, "description": ABOUT, "resources": resources}
    (out / "datapackage.json").write_text(json.dumps(package, indent=1), encoding="utf-8")


def write_csv_with_decimal_commas(store: Store, subjects: Iterable[Subject], out: Path) -> None:
    write_csv(store, subjects, out, DECIMAL_COMMAS)


def _resource(name: str, table: dict[str, Any], dialect: Dialect) -> dict[str, Any]:
    links = [
        {"fields": [column], "reference": {"resource": _TABLE_OF_ID[column], "fields": [column]}}
        for column in table["columns"]
        if _TABLE_OF_ID.get(column, name) != name
    ]
    fields = [_field(column, dialect) for column in table["columns"]]
    return {
        "name": name,
        "path": f"{name}.csv",
        "description": f"Each row is {table['row']}.",
        "encoding": "utf-8-sig",
        "dialect": {"delimiter": dialect.separator},
        "schema": {"fields": fields, "primaryKey": table["key"]} | ({"foreignKeys": links} if links else {}),
    }


def _field(column: str, dialect: Dialect) -> dict[str, str]:
    kind, unit, meaning = COLUMNS[column]
    field = {"name": column, "type": kind, "description": meaning + (f" Unit: {unit}." if unit else "")}
    return field | ({"decimalChar": dialect.decimal_mark} if kind == "number" else {})
