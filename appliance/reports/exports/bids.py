"""Skeletons as a Motion-BIDS dataset: each person is a subject, each visit a session and each trial a run."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from appliance.errors import UserError
from appliance.motion.recording import Recording
from appliance.motion.skeleton import Joint
from appliance.protocol.tasks import TASKS
from appliance.records.store import Store
from appliance.records.stored_visit import StoredTrial
from appliance.records.visits import load_recording
from appliance.reports.exports import trc
from appliance.reports.exports.exported_people import ExportedPeople, ExportedPerson
from appliance.reports.exports.rows import Row, person_row, trial_row, visit_row
from appliance.reports.exports.tidy import ABOUT, COLUMNS
from appliance.results.visit import VisitResult

BIDS_VERSION = "1.10.0"
OLDEST_YEARS = 89  # BIDS caps ages here, for privacy
MISSING = "n/a"
_LABEL_DIGITS = 12  # from the end of a UUID
_FRAME = "sensor"
_CHANNELS = ("name", "component", "type", "tracked_point", "units", "reference_frame", "description")
_PEOPLE = ("person_id", "code", "weak_arm", "stroke_year", "stroke_month")
_SESSIONS = ("visit_id", "origin", "volunteer", "form", "ending")
_SCANS = (
    *("trial_id", "arm", "task", "trial", "status", "left_out", "performance_time_s", "reaction_time_s"),
    *("movement_time_s", "fas_estimated", "model", "z_task", "reference"),
)
_EVENTS = {
    "go": "The go cue.",
    "movement": "The timed movement, from its onset to the end of its outward part.",
}
_README = f"""# Wolf Motor Function Test skeletons

{ABOUT}

Each session is a visit, and each run a trial. The task's label has its number, and `acq` is the tested arm.
Each scans.tsv has the trials' results. In sessions.tsv, `origin` tells live visits from test data.

Positions are unfiltered, and levelled so that Y is vertical. Frames are uneven, so use the latency channel.

This is health data: add your own authors, licence and ethics approval before you share it.
"""


def write_bids(store: Store, people: ExportedPeople, out: Path) -> None:
    """Write a Motion-BIDS dataset into `out`. People and visits with no skeleton are left out."""
    rows = [row for row in people.map(partial(_write_person, out=out)) if row]
    if not rows:
        raise UserError("none of these visits has a skeleton")
    _write_table(out / "participants.tsv", ("participant_id", "age", "sex", "handedness", *_PEOPLE), rows)
    description = {
        "Name": "Wolf Motor Function Test skeletons",
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "wmft-kiosk", "Version": version("wmft-kiosk")}],
    }
    age = {
        "Description": f"At the first visit here, by year of birth; {OLDEST_YEARS} at most.",
        "Units": "year",
    }
    frame = {
        "SpatialAxes": "LSA",
        "Description": "From the sensor: X is to its left, Y is up, and Z is ahead, towards the person.",
    }
    files = {
        "dataset_description": description,
        "participants": {"age": age} | _described(_PEOPLE),
        "sessions": _described(_SESSIONS),
        "scans": _described(_SCANS),
        "events": {"trial_type": {"Description": "What happened.", "Levels": _EVENTS}},
        "channels": {"reference_frame": {"Levels": {_FRAME: frame}}},
    }
    for name, content in files.items():
        _write_json(out / f"{name}.json", content)
    (out / "README.md").write_text(_README, encoding="utf-8")


def _write_person(store: Store, person: ExportedPerson, out: Path) -> Row | None:
    """Write a person's sessions, and return their row of participants.tsv; None if they have no skeleton."""
    subject = _label("sub", person.id)
    sessions = []
    years = []
    for visit in person.visits:
        session = _label("ses", visit.id)
        if _write_session(store, visit, out / subject / session):
            row = visit_row(person.id, visit)
            sessions.append(row | {"session_id": session, "acq_time": row["started_at"]})
            years.append(visit.visit.day.year)
    if not sessions:
        return None
    _write_table(out / subject / f"{subject}_sessions.tsv", ("session_id", "acq_time", *_SESSIONS), sessions)
    details = person.details
    return person_row(person) | {
        "participant_id": subject,
        "age": details.birth_year and min(years[0] - details.birth_year, OLDEST_YEARS),
        "handedness": "ambidextrous" if details.handedness == "both" else details.handedness,
    }


def _write_session(store: Store, visit: VisitResult, folder: Path) -> bool:
    """Write a visit's runs and their list. Return False if it has no skeleton."""
    prefix = f"{folder.parent.name}_{folder.name}"
    runs: Counter[str] = Counter()
    scans = []
    for trial in visit.trials:
        recording = load_recording(store, trial.id)
        if not recording:
            continue
        system = recording.sensor.replace("_", "")
        kind = f"{prefix}_task-wmft{trial.trial.task:02}_tracksys-{system}_acq-{trial.trial.arm}"
        runs[kind] += 1
        stem = f"{kind}_run-{runs[kind]}"
        _write_run(folder / "motion", stem, trial, recording)
        scans.append(trial_row(trial, visit.trial_z(trial)) | {"filename": f"motion/{stem}_motion.tsv"})
    if scans:
        _write_table(folder / f"{prefix}_scans.tsv", ("filename", *_SCANS), scans)
    return bool(scans)


def _write_run(folder: Path, stem: str, trial: StoredTrial, recording: Recording) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    levelled_by, tilt_deg = trc.camera_tilt(trial.trial, recording)
    (folder / f"{stem}_motion.tsv").write_bytes(_format_samples(recording, tilt_deg or 0.0))
    (folder / f"{stem}_channels.tsv").write_bytes(_format_channels())
    task = TASKS.get(trial.trial.task)
    duration_s = float(recording.times_s[-1] - recording.times_s[0])
    sidecar: dict[str, Any] = {
        "TaskName": f"wmft{trial.trial.task:02}",
        "TrackingSystemName": recording.sensor,
        "SamplingFrequency": trc.frame_rate_hz(recording),
        "RecordingDuration": round(duration_s, 4),
        "MissingValues": MISSING,
        "TrackedPointsCount": len(Joint),
        "MotionChannelCount": 1 + 4 * len(Joint),
        "LATENCYChannelCount": 1,
        "POSChannelCount": 3 * len(Joint),
        "MiscChannelCount": len(Joint),
        "LevelledBy": levelled_by,
    }
    if duration_s:
        sidecar["SamplingFrequencyEffective"] = round((len(recording) - 1) / duration_s, 3)
    if task:
        sidecar |= {"TaskDescription": task.name, "Instructions": task.instruction}
    _write_json(folder / f"{stem}_motion.json", sidecar)
    go_s, onset_s, end_s = trc.moments_s(trial, recording)
    events: list[Row] = []
    if go_s is not None:
        events.append({"onset": go_s, "duration": 0, "trial_type": "go"})
    if onset_s is not None:
        lasting_s = None if end_s is None else end_s - onset_s
        events.append({"onset": onset_s, "duration": lasting_s, "trial_type": "movement"})
    events.sort(key=lambda event: event["onset"])
    _write_table(folder / f"{stem}_events.tsv", ("onset", "duration", "trial_type"), events)


def _format_samples(recording: Recording, tilt_deg: float) -> bytes:
    """Return a line for each frame, with no header: its latency, every position, and every tracking state."""
    starts = [b"\n%.4f" % time_s for time_s in (recording.times_s - recording.times_s[0]).tolist()]
    states = np.array([b"\t0", b"\t1", b"\t2"])[recording.states].view(np.uint8)
    lines = trc.format_frames(starts, trc.level(recording.positions_m, tilt_deg), states)
    return lines[1:].replace(b"NaN", MISSING.encode()) + b"\n"


@cache
def _format_channels() -> bytes:
    tracked = "0 not tracked, 1 inferred, 2 tracked"
    rows = [
        ("latency", None, "LATENCY", None, "s", None, "from the first frame"),
        *(
            (f"{joint.name}_{axis}", axis, "POS", joint.name, "m", _FRAME, None)
            for joint in Joint
            for axis in "xyz"
        ),
        *((f"{joint.name}_state", None, "MISC", joint.name, None, None, tracked) for joint in Joint),
    ]
    return _format_lines([_CHANNELS, *rows])


def _label(entity: str, id: str) -> str:
    return f"{entity}-{id[-_LABEL_DIGITS:]}"


def _described(columns: Iterable[str]) -> dict[str, dict[str, str]]:
    """Describe columns as the CSV export's dictionary does."""
    described = {}
    for column in columns:
        _, unit, meaning = COLUMNS[column]
        described[column] = {"Description": meaning} | ({"Units": unit} if unit == "s" else {})
    return described


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    path.write_bytes(_format_lines([columns, *([row[column] for column in columns] for row in rows)]))


def _format_lines(rows: Iterable[Sequence[object]]) -> bytes:
    return "".join("\t".join(map(_cell, row)) + "\n" for row in rows).encode()


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:z.4f}" if np.isfinite(value) else MISSING
    return MISSING if value is None else " ".join(str(value).split()) or MISSING


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
