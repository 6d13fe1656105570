"""`wmft norms volunteers`, `wmft norms trend` and `wmft cohort` on a store."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import FORMS, TASKS, Arm
from appliance.records import people, visits
from appliance.records.codes import format_code
from appliance.records.kinds import Consent, Handedness, Origin, PersonDetails, Plan, Sex, Trial
from appliance.records.store import Store
from appliance.scoring.fas import score_trial
from appliance.scoring.healthy.registry import shipped_reference
from appliance.scoring.package import load_model
from appliance.scoring.score import Attempt
from appliance.simulation.people import draw_person
from appliance.simulation.trials import simulate_trial
from tests.results.making import scaled, timed_visit
from tests.scoring.healthy.making import healthy_visits

STROKE = datetime(2028, 1, 15, 10, tzinfo=UTC)
PATIENT = PersonDetails(1955, Sex.MALE, Handedness.RIGHT, Arm.LEFT, "2028-01")


class Centre:
    """A store whose clock the test moves."""

    def __init__(self, folder):
        self.time = STROKE
        self.store = Store.open(folder, now=lambda: self.time)

    def visit(self, person, trials, origin=Origin.LIVE, form="full"):
        """`trials` are (score, recording, attempt)."""
        with self.store.transaction():
            visit = visits.begin_visit(
                self.store,
                person.id,
                Plan(form),
                SensorKind.KINECT2,
                origin=origin,
                volunteer=person.volunteer,
            )
            for score, recording, attempt in trials:
                visits.save_trial(
                    self.store, visit, Trial(score.task, score.arm, attempt=attempt), recording, score
                )

    def volunteers(self, count, origin=Origin.LIVE, **how):
        enrolled = {}
        for visit in healthy_visits(0, count, **how):
            if visit.person not in enrolled:
                details = PersonDetails(2027 - int(visit.who.age_years), Sex(visit.who.sex), Handedness.RIGHT)
                consent = Consent(test=True, volunteer=True)
                enrolled[visit.person] = people.enrol(self.store, details, consent, origin=origin)
            self.visit(enrolled[visit.person], [(score, None, Attempt()) for score in visit.scores], origin)
        return list(enrolled.values())

    def recovering_patients(self, count):
        """Simulated skeletons, whose weak arm goes from moderate to nearly healthy."""
        model = load_model()
        patients = [
            people.enrol(self.store, PATIENT, Consent(test=True), origin=Origin.SIMULATED)
            for _ in range(count)
        ]
        for days, level in [(14, 2.8), (92, 1.5), (183, 0.3)]:
            self.time = STROKE + timedelta(days)
            for seed, patient in enumerate(patients):
                weak = draw_person(seed, level)
                trials = []
                for arm, body in [(Arm.LEFT, weak), (Arm.RIGHT, weak.unimpaired())]:
                    for task in map(TASKS.get, FORMS["short"]):
                        made = simulate_trial(body, task, arm, 100 * days + seed)
                        attempt = Attempt(made.truth.go_s, made.truth.completed)
                        score = score_trial(model, made.recording, task, arm, attempt)
                        trials.append((score, made.recording, attempt))
                self.visit(patient, trials, Origin.SIMULATED, "short")
        return patients


@pytest.fixture
def centre(tmp_path):
    made = Centre(tmp_path / "default-data")
    yield made
    made.store.close()


def in_force(wmft):
    return json.loads(wmft("norms", "show", "--json").out)


def test_too_few_volunteers_still_show_which_ages_are_thin(wmft, centre):
    centre.volunteers(4, ages=(62, 68))
    ran = wmft("norms", "volunteers")
    assert "thin: 11 more wanted" in next(line for line in ran.out.splitlines() if line.startswith("60-69"))
    assert "too few healthy people: 4" in ran.err
    assert in_force(wmft)["people"] == shipped_reference().people


def test_volunteers_give_a_reference_and_a_threshold_but_no_verdict_yet(wmft, centre):
    first, *_ = centre.volunteers(14, visits=2, tasks=FORMS["full"])
    people.set_consent(centre.store, first.id, Consent(test=True, volunteer=False))
    assert "now in force" in wmft("norms", "volunteers").out
    facts = in_force(wmft)
    assert (facts["people"], facts["repeating"], facts["covariates"], facts["verdict_ages_years"]) == (
        13,
        13,
        [],
        [],
    )
    assert "reaction_time_s" in facts["measures"]
    assert facts["threshold_z"] > 0


def test_many_volunteers_add_covariates_and_the_verdict_at_their_own_ages(wmft, centre, tmp_path):
    centre.volunteers(130, ages=(50, 78), tasks=[5])
    found = json.loads(wmft("norms", "volunteers", "--json", "--out", tmp_path / "own.json").out)
    assert found["reference"]["covariates"] == ["age", "sex"]
    assert found["reference"]["verdict_ages_years"] == [[50, 59], [60, 69], [70, 79]]
    assert not found["in_force"]  # the other fourteen tasks would have no Z-scores
    assert (tmp_path / "own.json").exists()
    wmft("norms", "volunteers", "--use")
    assert in_force(wmft)["people"] == 130


def test_simulated_volunteers_count_only_by_name_and_say_what_they_are(wmft, centre):
    centre.volunteers(12, Origin.SIMULATED, tasks=FORMS["full"])
    assert "Volunteers: 0" in wmft("norms", "volunteers").out
    named = wmft("norms", "volunteers", "--origin", "simulated").out
    assert "compared with 12 simulated healthy adults" in named
    assert in_force(wmft)["people"] == shipped_reference().people


@pytest.mark.slow
def test_a_stored_cohort_recovers_and_is_not_called_impaired_by_the_shipped_reference(wmft, centre, tmp_path):
    patients = centre.recovering_patients(7)
    people.set_consent(centre.store, patients[-1].id, Consent())
    assert "no patient has a live visit" in wmft("cohort").err
    options = ["--origin", "simulated", "--out", tmp_path / "figures", "--person", patients[0].code]
    report = json.loads(wmft("cohort", *options, "--json").out)
    first, _, last, other, *_ = report["points"]
    assert [first["months"], last["months"], first["people"], other["arm"]] == [0.5, 6, 6, "less_affected"]
    assert first["mean"]["value"] > other["mean"]["value"] + 2
    assert last["recovery"]["value"] > 0.4
    assert report["left_out"] == {"consent withdrawn": 1}
    assert (tmp_path / "figures" / "hand-paths.png").exists()
    text = wmft("cohort", "--origin", "simulated", "--task", 5).out
    assert shipped_reference().label in text
    assert "impaired" not in text


def test_volunteers_repeat_visits_replace_the_assumed_spread_in_a_trend(wmft, centre, tmp_path):
    (patient,) = centre.recovering_patients(1)
    command = ["norms", "trend", patient.code, "--origin", "simulated"]
    before = wmft(*command).out
    assert "SD of 0.10 in log time (assumed)" in before and "4.36 s" in before
    assert "%" not in before.replace("95% interval", "")
    visits.confirm_clock(centre.store)
    centre.volunteers(20, visits=2)
    wmft("norms", "volunteers", "--use")
    after = json.loads(wmft(*command, "--json", "--plot", tmp_path / "trend.svg").out)["arms"]["left"]
    assert after[-1]["since_first"]["verdict"] == "better"
    # Their days vary by 0.04 and their trials by 0.1, so a mean of four tasks changes with an SD near 0.09.
    assert after[-1]["since_first"]["day_to_day_sd"] == in_force(wmft)["day_to_day_sd"] != 0.1
    assert in_force(wmft)["day_to_day_sd"] == pytest.approx(0.09, abs=0.03)
    assert "healthy range" in (tmp_path / "trend.svg").read_text()


def test_everybody_is_in_the_cohort_or_left_out_with_a_reason(wmft, centre):
    def patient(**how):
        person = people.enrol(centre.store, PATIENT, Consent(test=True))
        timed_visit(centre.store, person, "2028-04-15", scaled(1), **how)

    patient()
    patient()
    patient(sensor=SensorKind.CAMERA)
    patient(feature_version=0)
    report = json.loads(wmft("cohort", "--json").out)
    assert [point["people"] for point in report["points"]] == [2]
    assert report["left_out"] == {
        "seen only with another kind of sensor": 1,
        "not yet measured again since an upgrade": 1,
    }


def test_a_folder_without_records_is_named_and_left_alone(wmft, tmp_path):
    assert "no records here" in wmft("cohort", "--data", tmp_path / "typo").err
    assert not (tmp_path / "typo").exists()


def test_a_short_visit_after_a_full_one_is_no_recovery_in_an_export(wmft, centre, tmp_path):
    for _ in range(6):
        person = people.enrol(centre.store, PATIENT, Consent(test=True))
        timed_visit(centre.store, person, "2028-01-30", scaled(4))
        timed_visit(centre.store, person, "2028-04-15", scaled(4, FORMS["short"]), "short")
    wmft("export", "csv", "--out", out := tmp_path / "export")
    first, second = json.loads(wmft("cohort", out, "--json").out)["points"]
    assert first["mean"]["value"] == pytest.approx(second["mean"]["value"], rel=1e-3)


def test_the_csv_export_gives_the_stores_cohort_and_verdicts(wmft, centre, tmp_path):
    for place in range(6):
        person = people.enrol(centre.store, PATIENT, Consent(test=True))
        for day, factor in (("2028-01-30", 4 + place), ("2028-04-15", (2, 9)[place == 0])):
            timed_visit(centre.store, person, day, scaled(factor))
    timed_visit(centre.store, people.enrol(centre.store, PersonDetails(), Consent(test=True)), day, scaled(1))
    wmft("export", "csv", "--out", out := tmp_path / "export", "--decimal-comma")
    stored, exported = (wmft("cohort", *source, "--json") for source in ([], [out]))
    means = [
        [point["mean"]["value"] for point in json.loads(ran.out)["points"]] for ran in (stored, exported)
    ]
    assert len(means[0]) == 2 and means[1] == pytest.approx(means[0], rel=1e-4)
    assert "no weak arm" in exported.err and wmft("cohort", out / "totals.csv", "--json") == exported
    assert not json.loads(exported.out)["verdict"]
    changes = [json.loads(line) for line in wmft("change", out, "--json").out.splitlines()]
    assert sorted(each["verdict"] for each in changes) == [*["better"] * 5, "unclear", "worse"]
    assert format_code(person.code).strip() in [each["person"] for each in changes]
