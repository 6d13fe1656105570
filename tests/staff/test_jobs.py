"""A day at the centre, through the screens."""

from pathlib import Path
from unittest.mock import Mock

import pytest
from pypdf import PdfReader

from appliance.doctor.encryption import Encryption
from appliance.kiosk.events import Key
from appliance.kiosk.staff.ui.dialogue import IDLE_S
from appliance.protocol.tasks import Arm
from appliance.records import people, visits
from appliance.records.audit import report_fault
from appliance.records.codes import check_digit, format_code
from appliance.records.kinds import Audit, Consent, Handedness, Origin, PersonDetails, Plan, Rating, Sex
from appliance.records.storage import disk_space
from appliance.records.storage.database import StoreDamaged, StoreFull, local_backups
from appliance.reports.printing.setup import PrinterSettings
from appliance.sensors.interface import Health
from tests.records import making
from tests.reports.printing.stand_in import until


@pytest.fixture
def person(counter):
    return making.enrol(counter.store, PersonDetails(1950, Sex.MALE, Handedness.RIGHT, Arm.LEFT, "2025-09"))


@pytest.fixture
def at_person(counter, person):
    """Signed in, with the person's card scanned. Returns how they now stand."""
    counter.sign_in()
    counter.type(person.code)
    assert counter.view.name == "person"
    return lambda: people.require_profile(counter.store, person.id)


def trail(counter):
    return [(record.content.event, record.content.actor) for record in counter.store.find(Audit)]


@pytest.mark.slow
def test_a_healthy_volunteer_is_asked_for_no_stroke_and_for_their_own_consent(counter):
    counter.sign_in()
    counter.tap("Enrol a person", "Healthy volunteer")
    counter.key_in("1066")
    assert "from 1900" in counter.words
    counter.key_in("1980")
    counter.tap("Female", "Back", "Male", "Left hand", "Español", "Yes", "Yes", "Yes")
    assert people.everyone(counter.store) == []
    counter.tap("Save")
    profile = people.require_profile(counter.store, *people.everyone(counter.store))
    assert profile.details == PersonDetails(1980, Sex.MALE, Handedness.LEFT, None, None, "es", profile.code)
    assert profile.volunteer
    assert profile.consent == Consent(test=True, video=True, volunteer=True)


def test_the_two_button_pad_reaches_a_whole_enrolment(counter):
    counter.sign_in()
    answers = ["Enrol a person", "Had a stroke", *["Not known"] * 3, "Right arm", "Not known", "English"]
    for label in [*answers, "No", "No", "Not at all", "Save"]:
        while counter.view.focus != counter.labels[label]:
            counter.step(Key.NEXT)
        counter.step(Key.SELECT)
    profile = people.require_profile(counter.store, *people.everyone(counter.store))
    assert (profile.details, profile.consent) == (
        PersonDetails(weak_arm=Arm.RIGHT, code=profile.code),
        Consent(),
    )


def enrol_up_to_the_code(counter):
    counter.sign_in()
    counter.tap("Enrol a person", "Healthy volunteer")
    counter.key_in("1980")
    counter.tap("Female", "Left hand", "English", "Yes", "No", "No", "Save")
    return format_code(people.require_profile(counter.store, people.everyone(counter.store)[-1]).code)


def test_a_code_that_was_on_the_screen_when_it_locked_is_shown_at_the_next_sign_in(counter):
    code = enrol_up_to_the_code(counter)
    counter.step(seconds=IDLE_S + 1)
    assert counter.view.name == "welcome"
    counter.sign_in()
    assert f"Their code is {code} | 1980 · Female" in counter.words
    counter.tap("No card", "Lock")
    counter.sign_in()
    assert counter.view.name == "staff_menu"


def test_a_code_that_a_power_cut_hid_is_among_the_newest_people(counter):
    for _ in range(6):
        people.correct(counter.store, making.enrol(counter.store).id, PersonDetails(1940))
    code = enrol_up_to_the_code(counter)
    counter.restart()
    counter.sign_in()
    counter.tap("Find a person", "Newest people")
    assert next(iter(counter.labels)) == code
    assert "Page 1 of 2" in counter.words
    counter.tap(code)
    assert (counter.view.name, counter.view.title.render("en")) == ("person", code)


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (StoreFull("disk I/O error"), "El disco está lleno"),
        (StoreDamaged(Path("data"), "malformed"), "Los registros están dañados"),
        (PermissionError("denied"), "Inténtelo otra vez"),
    ],
)
def test_a_failure_has_its_remedy_in_the_centres_language_and_then_its_cause(
    counter, at_person, monkeypatch, error, remedy
):
    monkeypatch.setattr(people, "set_consent", Mock(side_effect=error))
    counter.tap("Consent", "Video", "Yes")
    (line,) = counter.view.lines
    assert line.render("es").startswith(remedy)
    counter.tap("Details")
    assert counter.view.lines[0].render("es") == f"Para el administrador, en inglés: {error}."


def test_a_mistyped_and_an_unknown_code_are_told_apart(counter, person):
    counter.sign_in()
    counter.tap("Find a person")
    counter.key_in(person.code[:7] + str(9 - int(person.code[7])))
    assert "not a code" in counter.words
    counter.key_in("0990001" + check_digit("0990001"))
    assert "Nobody here" in counter.words
    counter.key_in(person.code)
    assert "1950 · Male · Right-handed" in counter.words
    assert trail(counter)[-2:] == [("signed_in", "staff"), ("viewed", "staff")]


def test_a_detail_is_corrected_and_an_impossible_one_changes_nothing(counter, at_person):
    counter.tap("Correct a detail", "Weak arm", "Right arm")
    assert at_person().details.weak_arm is Arm.RIGHT
    counter.tap("Correct a detail", "Year of birth")
    counter.key_in("2026")
    assert "from 1900 to 2025" in counter.words  # the year of the stroke
    counter.tap("Back")
    assert (counter.view.name, at_person().details.birth_year) == ("person", 1950)
    assert trail(counter).count(("corrected", "staff")) == 1


def test_consent_is_recorded_and_withdrawn(counter, at_person):
    counter.tap("Consent")
    assert "Healthy volunteer" not in counter.labels
    counter.tap("Video", "Yes")
    assert at_person().consent == Consent(test=True, video=True)
    counter.tap("Consent", "Recording", "No", "Consent", "Video", "No")
    assert at_person().consent == Consent()
    assert "None given" in counter.words


def test_a_plan_is_saved_whole_and_one_for_the_weak_arm_follows_a_correction(counter, at_person):
    counter.tap("Plan a visit", "Short test: 4 tasks", "Both arms", "2 tries")
    assert at_person().plan == Plan(arms=(Arm.LEFT,))
    counter.tap("Yes")
    assert at_person().plan == Plan("short", (Arm.RIGHT, Arm.LEFT), 2, standing_cleared=True)
    counter.tap("Plan a visit", "Full test: 15 tasks", "Left arm", "2 or 3 tries", "No")
    counter.tap("Correct a detail", "Weak arm", "Right arm")
    assert at_person().plan == Plan(arms=(Arm.RIGHT,))


def test_duplicates_are_merged_only_on_a_yes(counter, person, at_person):
    twin = making.enrol(counter.store)
    making.whole_visit(counter.store, twin)
    for answer, visits_shown in (("No", "None yet"), ("Yes", "1, the last")):
        counter.tap("Merge a duplicate")
        counter.type(twin.code)
        counter.tap(answer)
        assert visits_shown in counter.words
    assert people.find_by_code(counter.store, twin.code) == at_person()
    counter.tap("Merge a duplicate")
    counter.type(twin.code)
    assert "already this person" in counter.words


def test_a_history_is_newest_first_and_says_what_is_estimated_confirmed_or_simulated(
    counter, person, at_person
):
    counter.tap("Visits and slips")
    assert "none yet" in counter.words
    for fas in (2, 3, 3, 4):
        making.whole_visit(counter.store, person, fas=fas, origin=Origin.LIVE)
    last = making.whole_visit(counter.store, person, arms=(Arm.RIGHT, Arm.LEFT), fas=5)
    for task in (3, 5, 6, 8):
        visits.add_rating(counter.store, last, Rating(task, Arm.LEFT, 4, "therapist", blind=True))
    counter.tap("Back", "Visits and slips")
    assert (
        "Right arm: 20 of 20, estimated · Left arm: 16 of 20, confirmed | Finished · Simulated"
        in counter.words
    )
    counter.tap("5", "Back", "1")
    assert "8 of 20, estimated" in counter.words


def test_a_trial_that_went_wrong_is_left_out_and_can_be_counted_again(counter, person):
    visit = making.whole_visit(counter.store, person, "full", origin=Origin.LIVE)
    counter.sign_in()
    counter.tap("Today's visits")
    assert format_code(person.code) in counter.words
    counter.tap("1", "A try went wrong", "Hand to table", "Try 1", "Something else")
    counter.type("The {dog} barked; Привет")
    counter.tap("OK")
    assert "56 of 70" in counter.words
    (noted,) = [trial for trial in visits.load_visit(counter.store, visit).trials if trial.left_out]
    assert (noted.trial.task, noted.notes[0].content.text) == (5, "The {dog} barked; Привет")
    counter.tap("A try went wrong", "Hand to table", "Try 1", "Yes", "OK")
    assert "60 of 75" in counter.words


def test_with_no_printer_the_slip_waits_for_a_stick(counter, person, at_person, sticks, tmp_path):
    making.whole_visit(counter.store, person)
    counter.tap("Visits and slips", "1", "Print slip")
    counter.wait_for("Put in a USB stick")
    sticks.append(tmp_path)
    counter.wait_for("print_saved")
    (pdf,) = tmp_path.glob("*.pdf")
    assert format_code(person.code) in PdfReader(pdf).pages[0].extract_text()


@pytest.fixture
def use_printer(counter, printer):
    def use(**more):
        PrinterSettings(connection="network", address=printer.address, paper="80mm", **more).save(
            counter.folder
        )
        counter.station.staff.reopen_printer()

    return use


def test_paper_out_gets_its_remedy_and_the_retry_prints_once(counter, at_person, printer, use_printer):
    use_printer()
    printer.paper_for_bands = 1
    counter.tap("Print card")
    counter.wait_for("print_failed")
    assert "Put paper in" in counter.words and "may still hold this slip" in counter.words
    printer.paper_for_bands = 10**6
    printer.slips.clear()
    counter.tap("Try again")
    counter.wait_for("print_printed")
    assert len(printer.slips) == 1


def test_a_printer_that_does_not_confirm_gets_sent_and_not_printed(counter, at_person, printer, use_printer):
    use_printer(timeout_s=0.3)
    printer.mute = True
    counter.tap("Print card")
    counter.wait_for("print_sent")
    assert "Check that it comes out" in counter.words


def test_a_job_that_waits_too_long_is_cancelled_and_can_go_to_a_stick(
    counter, at_person, printer, use_printer, stick
):
    use_printer(give_up_s=1.5)
    printer.cover_open = True
    counter.tap("Print card")
    counter.wait_for("print_cancelled")
    counter.tap("Save on a stick")
    counter.wait_for("print_saved")
    assert (len(list(stick.glob("*.pdf"))), printer.slips) == (1, [])


def test_the_status_page_says_what_needs_doing(counter, person, printer, use_printer, monkeypatch):
    making.whole_visit(counter.store, person)
    report_fault(counter.store, "sound", "there is no sound")
    printer.paper_for_bands = 0
    use_printer()
    monkeypatch.setattr(disk_space, "free_bytes", lambda folder: 10**6)
    counter.feed.health = Health.MISSING
    counter.feed.problem = "no Kinect is connected; check its cable"
    counter.sign_in()
    counter.wait_for("Things that need doing: 7")
    counter.tap("What needs doing")
    counter.wait_for("Put paper in")
    said = counter.words
    counter.tap("More")
    said += counter.words
    for need in (
        "disk is full",
        "camera is not found",
        "daily backup",
        "on a stick (last: never)",
        "not paired",
        "No emergency number",
    ):
        assert need in said
    counter.tap("Details")
    assert "Last sync | never" in counter.words
    counter.tap("Back", "This week's faults")
    assert "There was no sound. Check the speakers." in counter.words
    counter.tap("OK", "Back", "See the camera")
    assert "For the admin: no Kinect is connected" in counter.words


@pytest.mark.parametrize(
    ("state", "is_a_chore", "detail"),
    [
        (Encryption.FOLDER, False, "are encrypted"),
        (Encryption.NONE, True, "are not protected"),
        (Encryption.DECLINED, False, "are not protected"),
    ],
)
def test_the_status_page_reports_encryption(counter, monkeypatch, tmp_path, state, is_a_chore, detail):
    monkeypatch.setenv("WMFT_HOME", str(tmp_path))
    monkeypatch.setattr("appliance.kiosk.staff.daily.status.encryption_of", lambda folder: state)
    counter.sign_in()
    counter.tap("What needs doing")
    assert ("not protected by encryption" in counter.words) is is_a_chore
    counter.tap("Details")
    assert f"Encryption | The records {detail}" in counter.words


def test_a_running_kiosk_takes_the_days_backup_itself(counter, person):
    counter.step(seconds=61)
    until(lambda: local_backups(counter.folder))
    counter.step(seconds=3600)
    counter.close()
    assert len(local_backups(counter.folder)) == 1
    counter.start()


def test_a_card_scanned_at_anothers_page_opens_its_own_person(counter, at_person):
    other = making.enrol(counter.store)
    counter.type(other.code)
    assert (counter.view.name, counter.view.title.render("en")) == ("person", format_code(other.code))
