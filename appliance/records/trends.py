"""Stored visits in the form that the healthy references take."""

from datetime import date

from appliance.protocol.tasks import Arm
from appliance.records.kinds import Person
from appliance.records.results import VisitResult
from appliance.records.store import Store
from appliance.records.visits import load_visit, visit_records
from appliance.scoring.norms.change import VisitScores
from appliance.scoring.norms.demographics import Demographics


def demographics(details: Person, day: date) -> Demographics:
    """The person on a given day. Only the year of birth is kept, so the birthday is taken as mid-year."""
    age_years = None if details.birth_year is None else (day - date(details.birth_year, 7, 1)).days / 365.25
    return Demographics.of(age_years, details.sex, details.handedness)


def visit_scores(result: VisitResult, details: Person, arm: Arm) -> VisitScores:
    scores = [score for task in result.tasks(arm).values() for score in task.scores]
    return VisitScores(scores, demographics(details, result.visit.day))


def comparable_visits(store: Store, result: VisitResult, most: int) -> list[VisitResult]:
    """The last visits up to this one that a trend may join: one origin, one kind of sensor, one model."""
    records = visit_records(store, result.person)
    alike = [
        record.id
        for record in records[: [record.id for record in records].index(result.id)]
        if (record.origin, record.content.sensor) == (result.origin, result.visit.sensor)
    ]
    earlier = filter(None, (load_visit(store, id) for id in alike[max(0, len(alike) - most + 1) :]))
    models = result.models
    return [visit.by_model(models[-1]) for visit in (*earlier, result)] if models else []
