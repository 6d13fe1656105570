import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from appliance.hub.replay import make_replay
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import Joint
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.records import people, visits
from appliance.records.codes import format_code
from appliance.records.kinds import Audit, Consent, Note, Origin, Rating, Trial
from appliance.scoring.fas import score_trial
from appliance.scoring.package import load_model
from appliance.scoring.score import Attempt
from appliance.simulation.people import draw_person
from appliance.simulation.trials import Options, simulate_trial
from tests.hub import clinic
from tests.hub.clinic import MARKUP
from tests.records import making


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())


def ratings(store, visit):
    return [(r.content.fas, r.content.rater, r.content.blind) for r in store.find(Rating, visit=visit)]


def motions(page):
    return json.loads(re.search(r'id="motions">(.*?)</script>', page)[1])


@pytest.mark.slow
def test_nothing_that_a_therapist_can_open_depends_on_an_unrated_estimate(store, client):
    """The visit is scored again with every estimate changed, and no byte of any page may move."""
    person = making.enrol(store)
    therapist = client("therapist")
    clinic.rate_all(store, clinic.simulated_visit(store, person, "2026-05-01", trials=1))
    visit = clinic.simulated_visit(store, person, trials=1)
    therapist.submit(f"/visits/{visit}/left/3", fas="4")
    paths = [f"/visits/{visit}", f"/people/{person.id}", "/people", "/agreement"]
    paths += [f"/visits/{visit}/left/{task}" for task in (3, 5, 6, 8)]

    def everything():
        return [
            *map(therapist.page, paths),
            text_of(therapist.get(f"/people/{person.id}/report.pdf").content),
        ]

    before = everything()
    for trial in visits.load_visit(store, visit).trials[1:]:
        assert trial.score.status is Status.DONE
        words = {"reasons": ("a telling reason",), "review": ("a telling doubt",), "model": "another"}
        other = {"fas": 2 if trial.score.fas > 2 else 5, "confidence": 0.37, "probabilities": (1 / 6,) * 6}
        visits.add_score(store, visit, trial.id, replace(trial.score, **words, **other))
    assert everything() == before
    assert "telling" not in therapist.page("/queue")

    therapist.submit(f"/visits/{visit}/left/5", fas="3")
    shown = therapist.page(f"/visits/{visit}/left/5")
    assert all(words in shown for words in ("A telling reason", "A telling doubt", "confidence 37%"))
    assert "telling" not in therapist.page(f"/visits/{visit}/left/6")


def test_declining_to_rate_is_no_way_to_peek_and_then_rate_blind(store, client):
    visit = clinic.summary_visit(store, making.enrol(store))
    therapist = client("therapist")
    for fas in ("none", "4"):
        therapist.submit(f"/visits/{visit}/left/5", fas=fas)
    assert ratings(store, visit) == [(None, "therapist", True), (4, "therapist", False)]
    assert "No live visit has a blind rating" in therapist.page("/agreement")


def test_a_bad_rating_is_refused_in_words_and_stores_nothing(store, client):
    visit = clinic.summary_visit(store, making.enrol(store))
    therapist = client("therapist")
    visits.save_trial(store, visit, Trial(9, Arm.LEFT, skipped="choice"))
    for path, fields, words in [
        ("left/5", {"fas": "6"}, "Fas: Input should be"),
        ("left/5", {}, "Choose a score first"),
        ("left/5", {"fas": "3", "note": "x" * 4001}, "at most 4000"),
        ("left/9", {"fas": "3"}, "no result to rate"),
        ("right/5", {"fas": "3"}, "no result to rate"),
    ]:
        answer = therapist.submit(f"/visits/{visit}/{path}", **fields)
        assert answer.status_code == 400 and words in answer.text
    assert ratings(store, visit) == []
    assert "never as a low score" in therapist.page(f"/visits/{visit}/left/9")
    for path in (f"/visits/{visit}/left/{10**30}", "/visits/x", "/people/x", "/trials/x/video"):
        assert therapist.get(path).status_code == 404


def test_notes_with_markup_stay_text(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    visit = clinic.simulated_visit(store, person, trials=1, centre=MARKUP)
    visits.add_note(store, visit, Note(MARKUP))
    visits.add_note(store, visit, Note(MARKUP), visits.load_visit(store, visit).trials[0].id)
    therapist.submit(f"/visits/{visit}/left/3", fas="3", note=MARKUP)
    for path, times in (("/queue", 1), (f"/visits/{visit}", 2), (f"/visits/{visit}/left/3", 3)):
        page = therapist.page(path)
        assert page.count("&lt;script&gt;") == page.count("{{ 7*7 }}") == times and "<img" not in page
    assert "<img" not in therapist.get("/people", params={"code": f'">{MARKUP}'}).text
    assert MARKUP in text_of(therapist.get(f"/people/{person.id}/report.pdf").content)


def test_a_video_is_served_in_ranges_and_only_while_its_person_consents(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    people.set_consent(store, person.id, Consent(test=True, video=True))
    visit = clinic.simulated_visit(store, person, trials=1)
    trial = visits.load_visit(store, visit).trials[0]
    task = f"/visits/{visit}/left/3"
    path = clinic.film(store, person, trial.id, late_s=0.2)
    [motion] = motions(therapist.page(task))
    first_s = visits.load_recording(store, trial.id).times_s[0] - trial.trial.attempt.go_s
    assert motion["video"]["start_s"] == pytest.approx(first_s + 0.2, abs=0.07)
    url = motion["video"]["url"]
    assert therapist.get(url, headers={"range": "bytes=4-11"}).content == path.read_bytes()[4:12]

    people.set_consent(store, person.id, Consent(test=True))
    assert motions(therapist.page(task))[0]["video"] is None and therapist.get(url).status_code == 404
    people.set_consent(store, person.id, Consent(test=True, video=True))
    path.write_bytes(b"damaged")
    assert motions(therapist.page(task))[0]["video"] is None


def replay_of(store, recording, arm=Arm.LEFT, go_s=None):
    visit = clinic.begin(store, making.enrol(store))
    attempt = Attempt(go_s)
    score = score_trial(load_model(), recording, TASKS[6], arm, attempt)
    visits.save_trial(store, visit, Trial(6, arm, attempt=attempt), recording, score)
    return make_replay(store, visits.load_visit(store, visit).trials[0], with_video=False)


@pytest.mark.parametrize("arm", Arm)
def test_the_replay_shows_the_true_movement_on_the_true_side(store, arm):
    made = simulate_trial(draw_person(1, 1.0), TASKS[6], arm, 1, Options(noise=0, movement_s=1.2))
    replay = replay_of(store, made.recording, arm, made.truth.go_s)
    motion = replay.motion
    path = np.array(replay.motion["path"])
    wrist = made.recording.positions_m[:, Joint[f"Wrist{arm.title()}"]]
    assert np.linalg.norm(path[-1] - path[0]) == pytest.approx(
        1000 * np.linalg.norm(wrist[-1] - wrist[0]), rel=0.1
    )
    assert (path[-1] - path[0])[1:].min() > 50  # up and forwards, on to the box
    assert np.sign(path[0, 0] - motion["rest"][motion["head"]][0]) == (1 if arm is Arm.RIGHT else -1)
    assert motion["go_s"] == 0 and motion["onset_s"] == pytest.approx(made.truth.reaction_s, abs=0.2)
    assert motion["onset_s"] < motion["times_s"][np.argmax(motion["speed_m_s"])] < motion["end_s"]
    low, high = replay.ranges_deg["Shoulder flexion"]
    assert low + 20 < high and 40 < high < 100


def test_a_poorly_tracked_trial_still_replays_what_was_seen(store):
    whole = simulate_trial(draw_person(1), TASKS[6], Arm.LEFT, 1).recording
    positions = whole.positions_m.copy()
    positions[:, [Joint.WristLeft, Joint.SpineMid]] = np.nan
    motion = replay_of(store, Recording.of(whole.times_s, positions)).motion
    assert motion["wrist"] is None and motion["speed_m_s"] == [] and len(motion["joints"]) > 30
    json.dumps(motion, allow_nan=False)
    assert replay_of(store, Recording.of(whole.times_s, positions * np.nan)) is None


def test_a_visit_from_a_sensor_with_no_reference_is_shown_without_z_scores(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    visit = clinic.begin(store, person)
    score = replace(making.made_up_score(5), sensor=SensorKind.CAMERA)
    visits.save_trial(store, visit, Trial(5, Arm.LEFT), None, score)
    assert "No healthy reference suits this sensor" in therapist.page(f"/visits/{visit}/left/5")
    assert "1.50 s" in therapist.page(f"/people/{person.id}")


@pytest.mark.parametrize("sensor", [SensorKind.CAMERA, SensorKind.KINECT2])
def test_a_camera_is_named_wherever_its_times_are_shown(store, client, sensor):
    person = making.enrol(store)
    therapist = client("therapist")
    visit = clinic.begin(store, person, sensor=sensor)
    visits.save_trial(store, visit, Trial(5, Arm.LEFT), None, replace(making.made_up_score(), sensor=sensor))
    pages = [f"/visits/{visit}/left/5", f"/visits/{visit}", f"/people/{person.id}"]
    for shown in (*map(therapist.page, pages), text_of(therapist.get(f"{pages[-1]}/report.pdf").content)):
        assert ("times are approximate" in shown) == (sensor is SensorKind.CAMERA)


def test_a_person_is_found_by_code_and_looking_is_audited(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    visit = clinic.summary_visit(store, person)
    assert (
        therapist.get("/people", params={"code": format_code(person.code)})
        .headers["location"]
        .endswith(person.id)
    )
    assert "one of its digits is wrong" in therapist.page("/people?code=10000001")
    for path in (f"/visits/{visit}/left/3", f"/visits/{visit}/left/5", f"/people/{person.id}"):
        therapist.page(path)
    seen = [each.content for each in store.find(Audit) if each.content.event == "viewed"]
    assert [(each.actor, each.subject) for each in seen] == [("therapist", person.id)] * 2


def test_the_trend_and_the_report_hold_confirmed_scores_and_keep_test_data_apart(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    clinic.rate_all(store, clinic.summary_visit(store, person, "2026-01-05", time_s=3.0), fas=2)
    clinic.rate_all(
        store, clinic.summary_visit(store, person, "2026-02-05", tasks=(3, 5, 6), time_s=2.0), fas=3
    )
    clinic.summary_visit(store, person, "2026-03-05", time_s=1.25)
    clinic.summary_visit(store, person, "2026-04-05", origin=Origin.SIMULATED)
    report = text_of(therapist.get(f"/people/{person.id}/report.pdf").content)
    for shown in (therapist.page(f"/people/{person.id}"), report):
        for words in (
            "8 of 20, 4 tasks",
            "Partial: 9 of 15, 3 of 4 tasks",
            "Awaiting review",
            "1.25 s",
            "3 shared",
        ):
            assert words in shown
        assert "Left arm (weaker, simulated)" in shown and "not a certified medical device" in shown.lower()
    assert "%" not in report.replace("95% interval", "")


def test_a_long_report_runs_on_to_further_pages(store, client):
    person = making.enrol(store)
    therapist = client("therapist")
    for number in range(50):
        clinic.summary_visit(store, person, f"2026-{1 + number // 25:02}-{1 + number % 25:02}", tasks=[5])
    pdf = therapist.get(f"/people/{person.id}/report.pdf?whole=true").content
    assert text_of(pdf).count("Awaiting review") == 50 and "page 2 of 2" in text_of(pdf)
    assert PdfReader(io.BytesIO(pdf)).root_object["/Lang"] == "en"
    assert "38 earlier visits" in therapist.page(f"/people/{person.id}")
    assert therapist.page(f"/people/{person.id}?whole=true").count("Awaiting review") == 50


def test_the_summary_says_which_times_are_approximate_and_why_a_trial_was_not_tracked(store, client):
    visit = clinic.summary_visit(store, making.enrol(store), tasks=[8], time_approximate=True)
    unseen = replace(
        making.made_up_score(5), status=Status.NOT_TRACKED, fas=None, reasons=("no answer came",)
    )
    visits.save_trial(store, visit, Trial(5, Arm.LEFT), None, unseen)
    therapist = client("therapist")
    assert ">about " in therapist.page(f"/visits/{visit}")
    assert "no answer came" in therapist.page(f"/visits/{visit}/left/5")
