"""The therapist's pages for finding a person, and for reading and signing their report."""

from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import Form, HTTPException, Response
from fastapi.responses import RedirectResponse

from appliance.hub import blinding, queue, signing
from appliance.hub.accounts import Role
from appliance.hub.centres import may_see_person
from appliance.hub.pages.review import PageNumber, clean_form_text
from appliance.hub.report import RECENT_VISITS, make_report
from appliance.hub.report_pdf import render_report
from appliance.hub.site import PAGE_ROWS, SignedIn, User, attachment, guarded_router, index_is_current
from appliance.hub.wording import describe
from appliance.records import people
from appliance.records.audit import Event
from appliance.records.codes import BadCode
from appliance.records.kinds import LONGEST_NOTE
from appliance.records.people import Profile
from appliance.results.history import History
from appliance.results.references import References

router = guarded_router(Role.THERAPIST)
_CHANGED = "The results changed while you were reading, so nothing was signed. Read them again, then sign."


@router.get("/people")
def find_people(user: SignedIn, code: str = "", page: PageNumber = 1) -> Response:
    """Go to the person who has a code, or show the search page with the reviewed visits."""
    found = []
    problem = ""
    try:
        if code:
            found = _people_with_code(user, code)
        if code and not found:
            problem = "nobody at your centres has this code; their kiosk may not have synced yet"
    except BadCode as error:
        problem = str(error)
    if len(found) == 1:
        return RedirectResponse(f"/people/{found[0].id}", 303)
    index_is_current(user)
    listed = queue.reviewed(user.store, user.centres, PAGE_ROWS + 1, (page - 1) * PAGE_ROWS)
    holders = [
        (person, describe(person.details, date.today()), people.last_seen(user.store, person))
        for person in found
    ]
    paging = {"listed": listed[:PAGE_ROWS], "page": page, "more": len(listed) > PAGE_ROWS}
    return user.show("people.html", typed=code, problem=problem, holders=holders, **paging)


@router.get("/people/{id}")
def show_person(user: SignedIn, id: str, whole: bool = False) -> Response:
    """Show a person's report: of their recent visits or, with `whole`, of all of them."""
    return _person_page(user, id, whole=whole)


@router.post("/people/{id}")
def sign_report(
    user: SignedIn, id: str, digest: Annotated[str, Form()], summary: Annotated[str, Form()] = ""
) -> Response:
    """Sign a person's report, unless it has changed since the page was shown.

    `digest` identifies the report that was on the page, so that nobody signs what they have not seen.
    """
    history, person = _load(user, id)
    report = make_report(history, person)
    summary = clean_form_text(summary, "summary")
    if digest != report.digest:
        return _person_page(user, id, draft=summary, problem=_CHANGED)
    signing.sign(user.store, person, report, summary, user.name)
    return user.redirect(f"/people/{person.id}", "The report is signed.")


@router.get("/people/{id}/report.pdf")
def send_report(user: SignedIn, id: str, signed: str = "", whole: bool = False) -> Response:
    """Send a person's report as a PDF.

    By default it is the current report. `signed` is the id of a signed one, and `whole` asks for an unsigned
    one of all visits.
    """
    history, person = _load(user, id)
    report = make_report(history, person)
    signatures = signing.signatures(user.store, person, report)
    latest = signatures[0] if signatures else None
    if signed:
        chosen = next((each for each in signatures if each.id == signed), None)
        if chosen is None:
            raise HTTPException(404, "This person has no such signed report.")
        content = render_report(chosen.report, date.today(), chosen)
    elif whole:
        content = render_report(make_report(history, person, None), date.today())
    elif latest and not latest.superseded:
        content = render_report(report, date.today(), latest)
    else:
        content = render_report(report, date.today(), earlier=latest)
    user.log(Event.PRINTED, person.id, blinding.REPORT_PDF)
    name = f"wmft-report-{quote(person.code)}-{date.today()}.pdf"
    return Response(content, media_type="application/pdf", headers=attachment(name))


def _people_with_code(user: User, code: str) -> list[Profile]:
    """Return the people who have this code and whom the user may see."""
    found = people.find_all_by_code(user.store, code)
    return [person for person in found if may_see_person(user.store, user.centres, person.id)]


def _person_page(user: User, id: str, *, whole: bool = False, draft: str = "", problem: str = "") -> Response:
    history, person = _load(user, id)
    user.log(Event.VIEWED, person.id, blinding.REPORT_PAGE)
    report = make_report(history, person)
    return user.show(
        "person.html",
        status=409 if problem else 200,
        person=person,
        report=make_report(history, person, None) if whole else report,
        digest=report.digest,
        signatures=signing.signatures(user.store, person, report),
        whole=whole,
        hidden=max(len(history.records) - RECENT_VISITS, 0),
        draft=draft,
        problem=problem,
        longest_note=LONGEST_NOTE,
    )


def _load(user: User, id: str) -> tuple[History, Profile]:
    history = History(user.store, id, References(user.folder))
    if history.profile is None:
        raise HTTPException(404, "There is no such person here. They may have been erased.")
    return history, history.profile
