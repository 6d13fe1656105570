"""FHIR R4: a Bundle for each person, with their visits and results.

We found no LOINC or SNOMED code for the test, so the codes are a local system, exported beside them.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from uuid import UUID, uuid5

from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS
from appliance.records.kinds import Ending, Origin
from appliance.records.store import Store
from appliance.reports.exports.references import References
from appliance.reports.exports.rows import Row, rows_of
from appliance.reports.exports.selection import Subject
from appliance.reports.exports.tidy import ABOUT, FORMAT_VERSION

Resource = dict[str, Any]

_NAMESPACE = UUID("6f0e7b1c-52d4-4c57-9a0e-3b8f1d2c7a41")
SYSTEM = _NAMESPACE.urn
PERSON_CODES = uuid5(_NAMESPACE, "person-codes").urn
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_UCUM = "http://unitsofmeasure.org"
_ABSENT = {Status.SKIPPED: "not-performed", Status.NOT_TRACKED: "error"}
CODES = {
    "wmft": "Test based on the Wolf Motor Function Test, taken at a kiosk",
    "fas-total": "FAS total over the tasks that have a result",
    "fas-possible": "Largest possible FAS total",
    "tasks": "Tasks that have a result",
    "median-time": "Median time of the tasks",
    "mean-rate": "Mean rate of the tasks",
    "z": "Z-score against healthy people (larger is worse)",
    "left": "Left arm",
    "right": "Right arm",
    "estimated": "Estimated by a model",
    "confirmed": "Confirmed by a therapist",
    "mixed": "Partly estimated by a model, partly confirmed by a therapist",
    "measured": "Measured by the sensor",
    "simulated": "A simulated person",
    "replayed": "Replayed from recordings",
} | {
    f"t{task.number}-{measure}": f"Task {task.number}, {task.name}: {words}"
    for task in TASKS.values()
    for measure, words in (("fas", "FAS"), ("time", "time"), ("z", "Z-Task score (larger is worse)"))
}
_LIMIT_NOTE = "Taken as not completed in half the trials or more, for which the time limit stands."
_TIME_NOTES = {
    "performance": "Performance time, from the go cue.",
    "movement": "Movement time: there was no go cue.",
    "mixed": "Performance time where there was a go cue, else movement time.",
}


def write_fhir(store: Store, subjects: Iterable[Subject], out: Path) -> None:
    """Ids depend only on the records' ids, so a later export updates a resource and does not repeat it."""
    references = References(store.folder)
    for subject in filter(lambda subject: subject.visits, subjects):
        entries = [
            {"fullUrl": _urn(each["id"]), "resource": each} for each in _resources(subject, references)
        ]
        _save(
            out / f"Bundle-{subject.id}.json",
            {"resourceType": "Bundle", "type": "collection", "entry": entries},
        )
    system = {"resourceType": "CodeSystem", "id": "wmft-kiosk", "url": SYSTEM, "version": FORMAT_VERSION}
    system |= {"name": "WmftKiosk", "status": "active", "content": "complete", "description": ABOUT}
    concepts = [{"code": code, "display": words} for code, words in CODES.items()]
    _save(out / "CodeSystem-wmft-kiosk.json", system | {"caseSensitive": True, "concept": concepts})


def _resources(subject: Subject, references: References) -> Iterator[Resource]:
    origins = {visit.origin for visit in subject.visits}
    for table, row in rows_of(subject, references):
        if table == "people":
            yield _patient(row) | _marks(Origin.LIVE if Origin.LIVE in origins else min(origins))
        elif table == "visits":
            yield _encounter(row)
        elif table == "totals" and row["tasks"]:
            yield from _totals(row)
        elif table == "tasks" and row["task"] in TASKS:
            yield from _task(row)


def _patient(row: Row) -> Resource:
    return {
        "resourceType": "Patient",
        "id": row["person_id"],
        "identifier": row["code"] and [{"system": PERSON_CODES, "value": row["code"].replace(" ", "")}],
        "gender": row["sex"] or "unknown",
        "birthDate": row["birth_year"] and str(row["birth_year"]),
    }


def _encounter(row: Row) -> Resource:
    centre = " ".join(filter(str.isprintable, row["centre"].split()))
    return _marks(row["origin"]) | {
        "resourceType": "Encounter",
        "id": row["visit_id"],
        "status": {None: "unknown", Ending.SAFETY: "cancelled"}.get(row["ending"], "finished"),
        "class": {"system": f"{_HL7}v3-ActCode", "code": "AMB"},
        "type": [_concept("wmft")],
        "subject": {"reference": _urn(row["person_id"])},
        "period": {"start": row["started_at"]},
        "serviceProvider": centre and {"display": centre},
    }


def _totals(row: Row) -> Iterator[Resource]:
    def part(code: str, column: str) -> Resource:
        return {"code": _concept(code), "valueInteger": row[column]}

    tasks = {"component": [part("tasks", "tasks")]}
    out_of = {"component": [part("tasks", "tasks"), part("fas-possible", "fas_possible")]}
    timed = _notes(_TIME_NOTES.get(row["time_basis"]))
    yield _observation(row, "fas-total", row["fas_basis"]) | {"valueInteger": row["fas_total"]} | out_of
    yield _observation(row, "median-time") | _quantity(row["median_time_s"], "s") | tasks | timed
    yield _observation(row, "mean-rate") | _quantity(row["mean_rate_per_min"], "/min") | tasks | timed
    if row["z_visit"] is not None:
        yield _z(row, "z", row["z_visit"]) | tasks


def _task(row: Row) -> Iterator[Resource]:
    code = f"t{row['task']}"
    if absent := _ABSENT.get(row["status"]):
        reason = {"coding": [{"system": f"{_HL7}data-absent-reason", "code": absent}], "text": row["status"]}
        for measure in ("fas", "time"):
            missing = {"status": "cancelled", "method": None, "device": None, "dataAbsentReason": reason}
            yield _observation(row, f"{code}-{measure}") | missing
        return
    model = {"device": {"display": f"Model {row['model']}"}} if row["fas_basis"] == "estimated" else {}
    yield _observation(row, f"{code}-fas", row["fas_basis"]) | {"valueInteger": row["fas"]} | model
    yield (
        _observation(row, f"{code}-time")
        | _quantity(row["time_s"], "s")
        | _notes(
            _LIMIT_NOTE if row["time_from_limit"] else None,
            _TIME_NOTES.get(row["time_basis"]),
            "Approximate: a skeleton cannot see the end of this task." if row["time_approximate"] else None,
        )
    )
    if row["z_task"] is not None:
        yield _z(row, f"{code}-z", row["z_task"])


def _z(row: Row, code: str, z: float) -> Resource:
    return _observation(row, code) | _quantity(z, "1") | _notes(f"Reference: {row['reference']}.")


def _observation(row: Row, code: str, basis: str = "measured") -> Resource:
    return _marks(row["origin"]) | {
        "resourceType": "Observation",
        "id": str(uuid5(_NAMESPACE, f"{row['visit_id']} {row['arm']} {code}")),
        "status": "final" if basis in ("measured", "confirmed") else "preliminary",
        "category": [{"coding": [{"system": f"{_HL7}observation-category", "code": "exam"}]}],
        "code": _concept(code),
        "subject": {"reference": _urn(row["person_id"])},
        "encounter": {"reference": _urn(row["visit_id"])},
        "effectiveDateTime": row["started_at"],
        "bodySite": _concept(row["arm"]),
        "method": _concept(basis),
        "device": {"display": f"Sensor {row['sensor']}"} if basis == "measured" else None,
    }


def _marks(origin: Origin) -> Resource:
    """HTEST is HL7's label for test data."""
    if origin is Origin.LIVE:
        return {}
    return {
        "meta": {
            "security": [{"system": f"{_HL7}v3-ActReason", "code": "HTEST"}],
            "tag": _concept(origin)["coding"],
        }
    }


def _concept(code: str) -> Resource:
    return {"coding": [{"system": SYSTEM, "code": code, "display": CODES[code]}]}


def _quantity(value: float, unit: str) -> Resource:
    return {"valueQuantity": {"value": round(value, 3), "unit": unit, "system": _UCUM, "code": unit}}


def _notes(*texts: str | None) -> Resource:
    return {"note": [{"text": text} for text in texts if text]}


def _urn(id: str) -> str:
    return f"urn:uuid:{id}"


def _save(path: Path, resource: Resource) -> None:
    path.write_text(json.dumps(_filled(resource), ensure_ascii=False), encoding="utf-8")


def _filled(value: Any) -> Any:
    """FHIR forbids null, and empty text and lists."""
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items() if item not in (None, "", [])}
    return [_filled(item) for item in value] if isinstance(value, list) else value
