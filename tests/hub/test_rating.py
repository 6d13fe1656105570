"""Two therapists on one task, later comments, and signing a report."""

import re

import pytest

from appliance.hub import index
from appliance.hub.agreement import agreements
from appliance.records import people
from appliance.records.kinds import Origin, Rating, SignedReport
from appliance.reports.slip import visit_slip
from appliance.results.eligibility import blind_fas
from appliance.results.history import load_result
from tests.records.making import enrol
from tests.results.making import LEFT, rate, scaled, timed_visit
from tests.results.shown import page_text, pdf_text

SHORT = (3, 5, 6, 8)


@pytest.fixture
def person(store):
    return enrol(store)


@pytest.fixture
def visit(store, person):
    return timed_visit(store, person, "2026-01-05", scaled(1, SHORT), "short")


def task_three(store, visit):
    return load_result(store, visit).tasks(LEFT)[3]


def test_two_ratings_are_both_blind_and_differ_until_one_is_confirmed(store, client, visit):
    first = client("therapist")
    second = client("second")
    page = f"/visits/{visit}/left/3"
    first.submit(page, fas=2, seen=0)
    second.submit(page, fas=4, seen=0)
    assert [(each.fas, each.rater) for each in task_three(store, visit).ratings.blind] == [
        (2, "therapist"),
        (4, "second"),
    ]
    assert "Therapists differ" in first.page(page) and "Confirm 4, by second" in first.page(page)
    assert visit_slip(store, visit).arms[0].rows[0].score == "?2"
    assert blind_fas(task_three(store, visit).ratings) is None

    first.submit(page, fas=4, seen=2)
    task = task_three(store, visit)
    assert (task.fas, task.fas_basis, len(task.ratings.blind), blind_fas(task.ratings)) == (
        4,
        "confirmed",
        2,
        4,
    )
    index.catch_up(store)
    between = agreements(store, None, Origin.LIVE).between_therapists
    assert (between.ratings, between.exact) == (1, 0)
    assert "No task has two therapists" not in first.page("/agreement")


def test_a_colleagues_rating_is_not_on_a_tasks_page_until_ones_own_is_given(store, client, visit):
    second = client("second")
    page = f"/visits/{visit}/left/3"
    rate(store, visit, 3, 2, note="leans heavily")
    assert not re.search("leans heavily|2, therapist", page_text(second.page(page)))
    second.submit(page, fas=2)
    assert "leans heavily" in second.page(page)


@pytest.mark.parametrize("fas", [2, 4])
@pytest.mark.parametrize("read", ["/visits/{visit}", "/people/{person}", "/people/{person}/report.pdf"])
def test_a_rating_is_blind_only_if_no_colleagues_was_there_to_read(store, client, person, visit, read, fas):
    second = client("second")
    rate(store, visit, 3, 2)
    assert second.get(read.format(visit=visit, person=person.id)).status_code == 200
    rate(store, visit, 5, 2)
    assert "is not blind" in second.page(f"/visits/{visit}/left/3")
    assert "is not blind" not in second.page(f"/visits/{visit}/left/5")
    for task in (3, 5):
        second.submit(f"/visits/{visit}/left/{task}", fas=fas, seen=1)

    own = task_three(store, visit).ratings.current
    assert (own.rater, own.fas, own.blind) == ("second", fas, False)
    index.catch_up(store)
    assert agreements(store, None, Origin.LIVE).between_therapists.ratings == 1


def test_a_change_made_without_seeing_a_colleagues_rating_is_not_saved(store, client, visit):
    first = client("therapist")
    page = f"/visits/{visit}/left/3"
    first.submit(page, fas=2, seen=0)
    rate(store, visit, 3, 4, "second")
    first.submit(page, fas=3, seen=1)
    assert "A colleague has just rated this task" in first.page(page)
    assert task_three(store, visit).ratings.disputed


def test_a_comment_is_added_later_without_a_score_and_each_entry_has_its_date(store, client, visit):
    therapist = client("therapist")
    page = f"/visits/{visit}/left/3"
    therapist.submit(page, fas=2)
    for _ in range(2):
        therapist.submit(page, note="shoulder pain today")
    task = task_three(store, visit)
    assert (task.fas, blind_fas(task.ratings), len(task.ratings.records)) == (2, 2, 2)
    dated = r"\d+ \w{3} \d{4},? \d\d:\d\d"
    text = page_text(therapist.page(page))
    assert re.search(rf"2, therapist, blind, {dated} Comment, therapist, {dated} : shoulder pain today", text)


def test_a_visit_is_no_longer_open_with_someone_who_has_moved_on(client, visit):
    first = client("therapist")
    second = client("second")
    first.page(f"/visits/{visit}/left/3")
    assert "Open with therapist" in page_text(second.page("/queue"))
    first.page("/people")
    assert "Open with" not in second.page("/queue")


def test_saving_for_an_erased_person_leads_to_the_queue_and_says_why(store, client, person, visit):
    therapist = client("therapist")
    people.erase(store, person.id)
    answer = therapist.submit(f"/visits/{visit}/left/3", fas=3)
    assert answer.headers["location"] == "/queue"
    assert "has been erased, so nothing was saved" in therapist.page("/queue")
    assert store.find(Rating) == []


def digest_of(page):
    return re.search(r'name="digest" value="(\w+)"', page)[1]


def test_a_signed_report_names_its_signer_until_a_change_supersedes_it(store, client, person, visit):
    therapist = client("therapist")
    page = f"/people/{person.id}"
    assert "Not signed" in pdf_text(therapist.get(f"{page}/report.pdf").content)
    for _ in range(2):
        therapist.submit(page, digest=digest_of(therapist.page(page)), summary="Reach is <b>steadier</b>.")
    (signed,) = store.find(SignedReport)
    pdf = pdf_text(therapist.get(f"{page}/report.pdf").content)
    assert re.search(r"Reach is <b>steadier</b>\. Signed by therapist on \d+ \w{3} \d{4}", pdf)
    assert "superseded" not in pdf.lower() and "<b>steadier" not in therapist.page(page)

    rate(store, visit, 3, 4)
    assert "Signed report superseded" in therapist.page(page)
    now = pdf_text(therapist.get(f"{page}/report.pdf").content)
    assert "Not signed" in now and "The last signed report is superseded" in now and "4 of 5" in now
    then = pdf_text(therapist.get(f"{page}/report.pdf?signed={signed.id}").content)
    assert "SUPERSEDED" in then and "steadier" in then and "4 of 5" not in then


def test_nobody_signs_a_report_that_changed_while_they_read_it(store, client, person, visit):
    therapist = client("therapist")
    page = f"/people/{person.id}"
    digest = digest_of(therapist.page(page))
    rate(store, visit, 3, 1)
    answer = therapist.submit(page, digest=digest, summary="Keep this draft")
    assert answer.status_code == 409 and "Keep this draft" in answer.text
    assert store.find(SignedReport) == []


def test_the_report_has_change_by_task_both_arms_phases_and_compensation(store, client, person, visit):
    timed_visit(store, person, "2026-02-05", scaled(0.5, SHORT), "short", other_arm=scaled(0.25, SHORT))
    pdf = pdf_text(client("therapist").get(f"/people/{person.id}/report.pdf").content)
    assert re.search(r"0\.85 s \S+ awaiting review 1\.70 s – × 0\.50", pdf)
    assert "The weaker arm took 2.0 times as long" in pdf
    assert "Reacting, s Reaching, s Handling, s Trunk moved, cm Shoulder rose, cm" in pdf
    assert "0.17 0.51 0.17 6.0 (was 6.0) 2.0 (was 2.0)" in pdf
