"""A therapist runs a visit at the real kiosk, beside a simulated patient."""

import os
from dataclasses import replace

import pygame
import pytest

from appliance.kiosk.events import Chosen, Typed
from appliance.kiosk.flow.context import reading_time_s
from appliance.kiosk.flow.examiner import STOP_WATCH
from appliance.kiosk.staff.therapist.examining import IDLE_S
from appliance.kiosk.stand_in import StandIn
from appliance.kiosk.views import Tone
from appliance.language import LANGUAGES
from appliance.protocol.summary import Status
from appliance.records import alarms, people, visits
from appliance.records.kinds import Audit, Cause, Consent, Ending, Needs, PersonDetails, Plan
from appliance.reports.slip import visit_slip
from appliance.results.eligibility import blind_fas
from appliance.results.history import load_result
from appliance.results.task import FasBasis, kiosk_result
from tests.records import making
from tests.screens.looking import flaws, painted

pytestmark = pytest.mark.slow
NAME, PIN = "Therapist A", "4826"


def enrol(counter, plan, language="en"):
    details = PersonDetails(1950, weak_arm=counter.subject.weak_arm, language=language)
    return people.enrol(counter.store, details, Consent(test=True), plan)


def sign_in(counter, person):
    counter.tap("Staff", "Therapist", NAME)
    counter.key_in(PIN)
    counter.type(person.code)


class Beside:
    """Lets the patient's stand-in go on until a screen is the therapist's."""

    def __init__(self, counter, person):
        self.counter = counter
        self.stand_in = StandIn(person.code, counter.subject, reading_time_s)
        self.seen = {}
        counter.wait_for("identity")
        counter.feed.runs = True

    def until(self, name, stop_after_s=None):
        counter, go_s = self.counter, None
        end_s = counter.feed.now_s + 400
        while counter.view.name != name:
            view, now_s = counter.view, counter.feed.now_s
            assert now_s < end_s and not view.name.startswith("therapist"), counter.words
            self.seen.setdefault((view.name, STOP_WATCH in view.tools), view)
            go_s = go_s or (now_s if view.tone is Tone.GO else None)
            stops = go_s and stop_after_s and abs(now_s + 0.1 - go_s - stop_after_s) < 0.05
            counter.tick(*[Typed("s")] * bool(stops), *self.stand_in.events(view, now_s), seconds=0.1)
            counter.station.kiosk.context.services._worker.submit(int).result()
        counter.step()


def keep_pictures(views):
    folder = os.environ.get("WMFT_PICTURES")
    for number, view in enumerate(views if folder else ()):
        for language in LANGUAGES:
            surface = painted(replace(view, language=language)).canvas.surface
            pygame.image.save(surface, f"{folder}/{language}-{number:02}-{view.name}.png")


def test_a_therapist_times_overrules_rates_blind_and_measures_strength(counter):
    counter.sign_in_as_admin()
    counter.tap("Therapists", "Add a therapist")
    counter.type("STAFF")
    assert "taken" in counter.words
    counter.tap("Back", "Add a therapist")
    counter.type(f" {NAME} ")
    counter.key_in(PIN)
    counter.key_in(PIN)
    counter.tap("OK", "Lock")
    person = enrol(counter, Plan("short", trials=1, needs=Needs(left_out=(8,))), "es")
    sign_in(counter, person)
    counter.tap("Start")
    beside = Beside(counter, person)

    beside.until("therapist_trial", stop_after_s=0.8)
    assert counter.view.language == "en"
    counter.tap("Not completed")  # a slip of the hand
    assert counter.view.language == "es"
    beside.until("therapist_rating")
    counter.tap("Change a try", "Back", "Change a try", "Try 1", "Completed")
    assert [outcome.status for _, outcome in counter.station.kiosk.context.visit.saved] == [Status.DONE]
    assert counter.view.picture is None and not any(c.isdigit() for c in counter.words)
    counter.tap("3: synergy, slow or effortful", "Change my rating", "4: nearly normal", "Next")

    beside.until("therapist_timing")
    counter.tap("Not completed")
    beside.until("therapist_rating")
    counter.tap("1: tries, no useful part", "Next")

    beside.until("therapist_timing")
    counter.step(Chosen(STOP_WATCH))
    counter.tap("Completed")
    beside.until("therapist_rating")
    counter.tap("5: looks normal", "Next", "In pounds")
    counter.key_in("44")
    assert "from 0 to 22" in counter.words
    counter.key_in("6")
    counter.key_in("40.5")
    counter.type("47,5")
    counter.tap("Not measured", "Save")
    beside.until("welcome")

    (stored,) = visits.history(counter.store, person.id)
    result, arm = load_result(counter.store, stored.id), counter.subject.weak_arm
    first, overruled, late = (result.tasks(arm)[task] for task in (3, 5, 6))
    assert (result.ending, result.therapists) == (Ending.FINISHED, [NAME])
    assert (first.stopwatch_s, first.ratings.bedside.fas, first.fas) == (0.8, 3, 4)
    assert first.ratings.bedside.estimate == first.estimated_fas and blind_fas(first.ratings) is None
    assert (overruled.status, overruled.fas, overruled.fas_basis) == (Status.UNABLE, 1, FasBasis.CONFIRMED)
    assert kiosk_result(5, arm, overruled.trials).status is Status.DONE
    assert late.stopwatch_s > late.time.seconds
    assert (result.strength(arm).weight_to_box_kg, result.strength(arm).grips_kg) == (2.72, (18.37, 21.55))
    assert "T3 0,80 s" in " ".join(visit_slip(counter.store, result.id).arms[0].remarks)
    assert {r.content.event for r in counter.store.find(Audit) if r.content.actor == NAME} >= {
        "viewed",
        "rated",
    }
    assert "estima" not in " ".join(line.render("es") for line in beside.seen["results", False].lines)
    assert counter.station.kiosk.context.examiner is None
    shared = [view for (name, timing), view in beside.seen.items() if timing or name == "results"]
    assert [
        flaw for view in shared for code in LANGUAGES for flaw in flaws(replace(view, language=code))
    ] == []
    keep_pictures([*{view.name: view for view in counter.shown.values()}.values(), *shared])


def test_if_the_therapist_walks_away_the_patient_goes_on_alone(counter):
    counter.station.staff.therapists.add(NAME, PIN)
    person = enrol(counter, Plan("short", trials=1, needs=Needs(left_out=(6, 8))))
    sign_in(counter, person)
    counter.tap("Start")
    beside = Beside(counter, person)
    beside.until("therapist_timing")
    counter.feed.sensor.due_s += IDLE_S
    counter.step(seconds=IDLE_S + 1)
    beside.until("welcome")
    (stored,) = visits.history(counter.store, person.id)
    assert (stored.ending, stored.therapists) == (Ending.FINISHED, [])


def test_a_therapists_pin_is_their_own_and_lifts_no_hold(counter):
    counter.tap("Staff")
    assert "Therapist" not in counter.labels
    counter.station.staff.therapists.add(NAME, PIN)
    counter.key_in(PIN)
    assert "wrong" in counter.words
    counter.tap("Back")
    person = making.enrol(counter.store)
    alarms.raise_alarm(counter.store, making.begin(counter.store, person), Cause.FACE)
    sign_in(counter, person)
    assert "may not be tested" in counter.words
    counter.tap("OK")
    assert counter.view.name == "welcome" and counter.station.kiosk.context.examiner is None
    counter.tap("Staff", "Therapist", NAME)
    for _ in range(3):
        counter.key_in("2580")
    assert counter.view.name == "pin_delay"
    counter.tap("Back")
    counter.sign_in_as_admin()
    counter.tap("Therapists", "Remove", NAME, "Yes", "Lock", "Staff")
    assert "Therapist" not in counter.labels
