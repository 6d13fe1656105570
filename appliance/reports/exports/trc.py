"""Skeletons as TRC, the marker format that OpenSim reads."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from appliance.errors import UserError
from appliance.motion.recording import FRAME_RATE_HZ, Recording
from appliance.motion.skeleton import Joint
from appliance.records.kinds import Origin
from appliance.records.results import TrialResult, VisitResult
from appliance.records.store import Store
from appliance.records.visits import load_recording
from appliance.reports.exports.selection import Subject
from appliance.reports.exports.spreadsheet import POINTS, sheet

_IDS = ("trial_id", "visit_id", "person_id")
_INDEX = ("file", *_IDS, "origin", "sensor", "arm", "task", "status", "go_s", "onset_s", "end_s")


def format_trc(recording: Recording, name: str) -> str:
    """The frames as recorded: metres of camera space, their own times from 0, NaN where not tracked."""
    frames = len(recording)
    steps_s = np.diff(recording.times_s)
    rate_hz = f"{round(1 / float(np.median(steps_s)), 1) if frames > 1 else FRAME_RATE_HZ:g}"
    header = {"DataRate": rate_hz, "CameraRate": rate_hz, "NumFrames": frames, "NumMarkers": len(Joint)}
    header |= {"Units": "m", "OrigDataRate": rate_hz, "OrigDataStartFrame": 1, "OrigNumFrames": frames}
    lines = [
        f"PathFileType\t4\t(X/Y/Z)\t{name}",
        "\t".join(header),
        "\t".join(map(str, header.values())),
        "Frame#\tTime\t" + "\t".join(f"{joint.name}\t\t" for joint in Joint),
        "\t\t" + "\t".join(f"{axis}{joint + 1}" for joint in Joint for axis in "XYZ"),
        "",
    ]
    pattern = "%d\t%.4f" + "\t%.3f" * (3 * len(Joint))
    times_s = recording.times_s - recording.times_s[0]
    rows = np.column_stack([np.arange(frames) + 1, times_s, recording.positions_m.reshape(frames, -1)])
    lines += [(pattern % tuple(row)).replace("nan", "NaN") for row in rows.tolist()]
    return "\n".join([*lines, ""])


def write_trc(store: Store, subjects: Iterable[Subject], out: Path) -> None:
    """A folder for each visit, a file for each trial, and `index.csv` with the moments of each."""
    with sheet(out / "index.csv", _INDEX, POINTS) as add:
        for subject in subjects:
            for visit in subject.visits:
                for trial in visit.trials:
                    if recording := load_recording(store, trial.id):
                        file = _file_of(visit, trial)
                        (out / file.parent).mkdir(exist_ok=True)
                        (out / file).write_text(format_trc(recording, file.name), encoding="ascii")
                        whose = (trial.id, visit.id, subject.id, visit.origin, recording.sensor)
                        what = (trial.trial.arm, trial.trial.task, trial.outcome.status)
                        add([file.as_posix(), *whose, *what, *_moments_s(trial, recording)])
    if not any(out.glob("*/*.trc")):
        raise UserError("none of these visits has a skeleton")


def _file_of(visit: VisitResult, result: TrialResult) -> Path:
    trial, mark = result.trial, "" if visit.origin is Origin.LIVE else f"{visit.origin}_"
    name = f"{mark}{trial.arm}_task{trial.task:02}_trial{trial.number}_{result.id[:8]}.trc"
    return Path(f"{visit.visit.day}_{visit.id}", name)


def _moments_s(trial: TrialResult, recording: Recording) -> list[float | None]:
    score = trial.score
    moments_s = (trial.trial.attempt.go_s, score.onset_s if score else None, score.end_s if score else None)
    return [None if moment is None else round(moment - recording.times_s[0], 4) for moment in moments_s]
