"""Results as the rows of the tidy tables. dictionary.toml explains every column."""

from collections.abc import Iterable, Iterator
from typing import Any

from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.records.alarms import alarms_in
from appliance.records.codes import format_code
from appliance.records.stored_visit import StoredTrial
from appliance.reports.exports.exported_people import ExportedPerson
from appliance.results.eligibility import blind_fas
from appliance.results.history import ArmProgress
from appliance.results.task import FasBasis, TaskResult
from appliance.results.times import Measured
from appliance.results.visit import VisitResult
from appliance.scoring.healthy.compare import TaskZ, TrialZ
from appliance.scoring.healthy.measures import MOVEMENT_TIME, REACTION_TIME
from appliance.scoring.score import Score

Row = dict[str, Any]  # it may hold more than its table's columns

_NO_SCORE = dict.fromkeys(Score.__dataclass_fields__)
_TIME_BASES = {True: "performance", False: "movement", None: None}  # by whether it runs from the go cue


def summary_rows(person: ExportedPerson) -> Iterator[tuple[str, Row]]:
    """Yield a person's rows of the people, visits, totals and tasks tables, each with its table's name."""
    yield "people", person_row(person)
    for result in person.visits:
        visit = visit_row(person.id, result)
        yield "visits", visit
        for arm in result.arms:
            zs = result.task_zs(arm)
            common = visit | {
                "arm": arm,
                "reference": result.reference.id if result.reference and zs else None,
            }
            tasks = [_task_row(task, zs.get(number)) for number, task in result.tasks(arm).items()]
            change = _change_row(person.progress(result, arm))
            yield "totals", common | _totals_row(result, arm, tasks) | change
            for task in tasks:
                yield "tasks", common | task


def detail_rows(person: ExportedPerson) -> Iterator[tuple[str, Row]]:
    """Yield a person's rows of the trials, ratings and notes tables, each with its table's name."""
    for result in person.visits:
        visit = {"visit_id": result.id, "person_id": person.id, "origin": result.record.origin}
        for arm in result.arms:
            for task in result.tasks(arm).values():
                for trial in task.trials:
                    yield "trials", visit | trial_row(trial, result.trial_z(trial))
                for rating in _rating_rows(task):
                    yield "ratings", visit | rating
        for note in result.notes:
            about = {"note_id": note.id, "about_trial_id": note.about, "left_out": note.content.leave_out}
            yield "notes", visit | vars(note.content) | about | {"written_at": note.created_at}


def feature_rows(person: ExportedPerson) -> list[tuple[str, str, float | None, float | None]]:
    """Return a person's rows of the features table: trial id, measure, value and Z.

    They are tuples, for speed, since there are so many.
    """
    rows = []
    for result in person.visits:
        for trial in result.trials:
            if trial.score is None or trial.left_out:
                continue
            times = {MOVEMENT_TIME: trial.score.movement_time_s, REACTION_TIME: trial.score.reaction_time_s}
            values = trial.score.features | {name: time for name, time in times.items() if time is not None}
            z = result.trial_z(trial).z
            rows += [(trial.id, name, value, z.get(name)) for name, value in values.items()]
    return rows


def person_row(person: ExportedPerson) -> Row:
    """Return a row of the people table."""
    details = person.details
    year, month = map(int, details.stroke_month.split("-")) if details.stroke_month else (None, None)
    code = format_code(details.code).strip()
    return vars(details) | {"person_id": person.id, "code": code, "stroke_year": year, "stroke_month": month}


def visit_row(person_id: str, result: VisitResult) -> Row:
    """Return a row of the visits table."""
    visit = result.visit
    alarm = max(alarms_in(result), key=lambda each: not each.mistaken, default=None)
    return {
        "visit_id": result.id,
        "person_id": person_id,
        "date": visit.day.isoformat(),
        "started_at": visit.started_at.isoformat(timespec="seconds"),
        "centre": visit.centre,
        "kiosk_id": result.record.kiosk,
        "origin": result.origin,
        "volunteer": visit.volunteer,
        "form": visit.plan.form,
        "sensor": visit.sensor,
        "ending": result.ending,
        "therapist": ", ".join(result.therapists),
        "alarm": alarm.cause if alarm else None,
        "alarm_outcome": alarm.outcome.response if alarm and alarm.outcome else None,
        "pain_after": result.pain_after,
    }


def _totals_row(result: VisitResult, arm: Arm, tasks: list[Row]) -> Row:
    totals = result.totals(arm)
    healthy = result.healthy(arm)
    strength = result.strength(arm)
    return {
        "tasks": totals.fas.tasks,
        "tasks_planned": totals.planned,
        "tasks_offered": totals.offered,
        "tasks_done": totals.done,
        "tasks_too_hard": totals.fas.too_hard,
        "weight_to_box_kg": strength.weight_to_box_kg if strength else None,
        "grip_kg": strength.grip_kg if strength else None,
        "tasks_confirmed": totals.confirmed.tasks,
        "fas_total": totals.fas.total if totals.fas.tasks else None,
        "fas_possible": totals.fas.possible,
        "fas_mean": totals.fas_mean,
        "fas_basis": _common(task["fas_basis"] for task in tasks),
        "median_time_s": totals.median_time.seconds,
        "time_is": totals.median_time.kind,
        "mean_rate_per_min": totals.mean_rate_per_min,
        "time_basis": _common(task["time_basis"] for task in tasks),
        "z_visit": healthy.z if healthy else None,
    }


def _change_row(progress: ArmProgress) -> Row:
    change = progress.change
    ratio = change.ratio if change else None
    return {
        "earlier_visit_id": progress.earlier.id if progress.earlier else None,
        "verdict": change.verdict if change else None,
        "time_ratio": ratio.value if ratio else None,
        "time_ratio_low": ratio.low if ratio else None,
        "time_ratio_high": ratio.high if ratio else None,
        "tasks_compared": len(change.times) if change else None,
        "tasks_gained": len(change.gained) if change else None,
        "tasks_lost": len(change.lost) if change else None,
    }


def _task_row(task: TaskResult, z: TaskZ | None) -> Row:
    scores = task.scores
    basis = task.fas_basis
    return {
        "task": task.task,
        "task_name": TASKS[task.task].name if task.task in TASKS else None,
        "status": task.status,
        "time_s": task.time.seconds,
        "time_is": task.time.kind,
        "time_basis": _common(_TIME_BASES[method.from_go] for method in task.methods),
        "time_approximate": task.time.approximate if isinstance(task.time, Measured) else None,
        "timed_by": _common(task.end_rules),
        "stopwatch_s": task.stopwatch_s,
        "self_reported": task.self_reported if scores else None,
        "fas": task.fas,
        "fas_basis": basis,
        "fas_estimated": task.estimated_fas,
        "fas_confirmed": task.fas if basis is FasBasis.CONFIRMED else None,
        "fas_blind": blind_fas(task.ratings),
        "fas_missing_because": task.gap,
        "model": scores[-1].model if scores else None,
        "z_task": z.z_task if z else None,
        "m_score": z.m_score if z else None,
    }


def trial_row(stored: StoredTrial, z: TrialZ) -> Row:
    """Return a row of the trials table, without the columns of its visit."""
    trial = stored.trial
    left_out = stored.left_out
    score = vars(stored.score) if stored.score and not left_out else _NO_SCORE
    return {
        **score,
        **vars(z),
        "trial_id": stored.id,
        "arm": trial.arm,
        "task": trial.task,
        "trial": trial.number,
        "status": stored.status,
        "completion": trial.completion,
        "skipped_because": trial.skipped,
        "left_out": left_out,
        "timed_by": score["timed_by"] if stored.status is Status.DONE else None,
        "stopwatch_s": stored.timing.stopwatch_s if stored.timing else None,
        "therapist_done": stored.timing.completed if stored.timing else None,
        "fas_estimated": score["fas"],
        "camera_in_place": trial.placement.in_tolerance if trial.placement else None,
    }


def _rating_rows(task: TaskResult) -> Iterator[Row]:
    for record in task.ratings.records:
        rating = record.content
        yield {
            "rating_id": record.id,
            "arm": rating.arm,
            "task": rating.task,
            "fas_rated": None if rating.comment_only else rating.fas,
            "blind": rating.blind,
            "author": rating.rater,
            "written_at": record.created_at,
            "text": rating.note,
            "comment_only": rating.comment_only,
            "overruled": task.ratings.overruled(record),
        }


def _common(words: Iterable[str | None]) -> str | None:
    """Return the one word that all share, "mixed" if they differ, or None if there is none."""
    different = set(filter(None, words))
    return "mixed" if len(different) > 1 else next(iter(different), None)
