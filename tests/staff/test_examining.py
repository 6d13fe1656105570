"""A therapist's questions between tasks, without the rest of the kiosk."""

from types import SimpleNamespace

import pytest

from appliance.hub.schema import open_store
from appliance.kiosk.flow.task_sequence import TaskSequence
from appliance.kiosk.staff.therapist.examining import CHANGE_TRY, Examining
from appliance.records import visits
from appliance.records.kinds import Strength, TherapistTiming
from tests.records.making import enrol
from tests.results.making import LEFT, UNABLE, timed_visit

NAME = "Therapist A"


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "data") as store:
        yield store


def examining(store, person):
    async def run(work, *arguments):
        return work(*arguments)

    context = SimpleNamespace(language="en", home_language="en")
    return Examining(SimpleNamespace(store=store, run=run, context=context), NAME, person.id)


def step(task):
    return SimpleNamespace(task=SimpleNamespace(number=task), arm=LEFT)


@pytest.mark.parametrize("kiosk", [2.0, UNABLE])
@pytest.mark.parametrize(("rulings", "offered"), [((False, False), "01"), ((True, False), "2345")])
def test_only_scores_that_match_the_ruling_are_offered(store, kiosk, rulings, offered):
    person = enrol(store)
    visit = timed_visit(store, person, "2026-01-05", {5: [kiosk, kiosk]})
    for trial, completed in zip(visits.load_visit(store, visit).trials, rulings, strict=True):
        visits.add_timing(store, visit, trial.id, TherapistTiming(NAME, completed))
    active = SimpleNamespace(id=visit, restore=lambda trials: None)
    *scale, change = examining(store, person)._rate(active, step(5)).send(None).view().choices
    assert ("".join(choice.label.render("en")[0] for choice in scale), change) == (offered, CHANGE_TRY)


@pytest.mark.parametrize(("weight_kg", "first_screen"), [(None, "strength"), (2.0, "results")])
def test_an_early_stop_asks_for_strength_unless_it_is_measured(store, weight_kg, first_screen):
    person = enrol(store)
    id = timed_visit(store, person, "2026-01-05", {5: 2.0})
    visits.add_strength(store, id, Strength(LEFT, NAME, weight_kg, ()))
    visit = SimpleNamespace(id=id, profile=person, planned=[step(5), step(6)], remaining=[step(6)])
    therapist = examining(store, person)
    assert therapist.between_tasks(visit, None) is None
    tasks = TaskSequence(SimpleNamespace(services=None, now_s=0, examiner=therapist), visit, None)
    tasks._finish = lambda ending: SimpleNamespace(view=lambda: SimpleNamespace(name="results"))
    assert tasks._stop().view().name == first_screen
