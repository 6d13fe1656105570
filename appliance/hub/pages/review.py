"""The therapist's pages: the queue, and a visit task by task."""

from typing import Annotated, Literal

from fastapi import Form, HTTPException, Query, Response
from fastapi.responses import FileResponse, RedirectResponse

from appliance.errors import UserError
from appliance.hub import blinding, queue, rating, review
from appliance.hub.accounts import Role
from appliance.hub.site import PAGE_ROWS, SignedIn, User, guarded_router, index_is_current
from appliance.hub.templating import sentence
from appliance.hub.wording import describe, needs_words, sensor_caution, visit_warnings
from appliance.norms.norm import ONE_SIDED_CUTOFF
from appliance.protocol.tasks import Arm
from appliance.records import alarms, kinds, people, visits
from appliance.records.audit import Event
from appliance.records.kinds import LONGEST_NOTE, Trial
from appliance.records.visits import VisitGone
from appliance.results.eligibility import Use, may_use
from appliance.results.history import History, load_history
from appliance.results.references import References
from appliance.results.visit import VisitResult

router = guarded_router(Role.THERAPIST)
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
_GONE = "There is no such visit here. Its person may have been erased."


@router.get("/queue")
def show_queue(user: SignedIn, page: PageNumber = 1) -> Response:
    """Show one page of the visits that wait for review, the most urgent first, under any unread alarms."""
    current = index_is_current(user)
    return user.show(
        "queue.html",
        alarms=queue.unread_alarms(user.store, user.centres),
        listed=queue.waiting(user.store, user.centres, PAGE_ROWS, (page - 1) * PAGE_ROWS),
        total=queue.count_waiting(user.store, user.centres),
        reviewers=user.hub.sessions.other_reviewers(user.name),
        page=page,
        page_rows=PAGE_ROWS,
        current=current,
    )


@router.get("/queue/next")
def open_next_visit(user: SignedIn) -> Response:
    """Go to the most urgent visit that no other therapist has open.

    Each visit is checked for a task to rate, since an index that lags still lists rated ones.
    """
    current = index_is_current(user)
    taken = user.hub.sessions.other_reviewers(user.name)
    for listed in queue.waiting(user.store, user.centres, len(taken) + (1 if current else PAGE_ROWS)):
        stored = None if listed.id in taken else visits.load_visit(user.store, listed.id)
        if not stored:
            continue
        tab = review.first_to_rate(review.task_tabs(VisitResult.of(stored), user.name))
        if tab:
            return RedirectResponse(tab.url, 303)
    return user.redirect("/queue", "No other visit is waiting." if current else "")


@router.post("/visits/{id}/alarms")
def mark_alarm_read(user: SignedIn, id: str, alarm: Annotated[str, Form()] = "") -> Response:
    """Take one of a visit's alarms off the queue. That lifts no hold at the kiosk."""
    _, visit = _load(user, id)
    for each in alarms.alarms_in(visit):
        if each.id == alarm and each.reviewer is None:
            alarms.follow_up(user.store, each, kinds.Response.REVIEWED, user.name)
    return user.redirect("/queue")


@router.get("/visits/{id}/start")
def start_review(user: SignedIn, id: str, second: bool = False) -> Response:
    """Go to a visit's first task to rate. With `second`, the first that this therapist has not rated."""
    _, visit = _load(user, id)
    tab = review.first_to_rate(review.task_tabs(visit, user.name), second_rating=second)
    return RedirectResponse(tab.url if tab else f"/visits/{id}", 303)


@router.get("/visits/{id}")
def show_visit(user: SignedIn, id: str) -> Response:
    """Show a visit's summary, arm by arm."""
    history, visit = _open(user, id)
    arms = review.summarise(history, visit, user.name)
    if any(row.tab.by_colleague and not row.tab.own for arm in arms for row in arm.rows):
        user.log(Event.VIEWED, visit.person, blinding.summary_detail(id))
    return user.show("visit.html", arms=arms, **_heading(user, history, visit))


@router.get("/visits/{id}/{arm}/{task}")
def show_task(user: SignedIn, id: str, arm: Arm, task: int) -> Response:
    """Show one task's replay, measures and rating form."""
    history, visit = _open(user, id)
    if task not in visit.tasks(arm):
        raise HTTPException(404, "This visit has no such task.")
    seen = review.review_task(user.store, visit, visit.tasks(arm)[task], history.profile, user.name)
    following = review.next_to_rate(review.task_tabs(visit, user.name), after=seen.tab)
    fixed = {"scale": review.SCALE, "longest_note": LONGEST_NOTE, "cutoff": ONE_SIDED_CUTOFF}
    return user.show("task.html", seen=seen, following=following, **fixed, **_heading(user, history, visit))


@router.post("/visits/{id}/{arm}/{task}")
def rate_task(
    user: SignedIn,
    id: str,
    arm: Arm,
    task: int,
    fas: Annotated[Literal["0", "1", "2", "3", "4", "5", "none"] | None, Form()] = None,
    note: Annotated[str, Form()] = "",
    seen: Annotated[int | None, Form(ge=0, le=10**6)] = None,
) -> Response:
    """Save a rating of a task or, without a FAS, a comment on it."""
    page = f"/visits/{id}/{arm}/{task}"
    note = clean_form_text(note, "comment")
    try:
        if fas is None:
            rating.comment(user.store, id, arm, task, note, user.name)
        else:
            rating.rate(user.store, id, arm, task, None if fas == "none" else int(fas), note, user.name, seen)
    except VisitGone:
        return user.redirect("/queue", "That visit's person has been erased, so nothing was saved.")
    except rating.RatedMeanwhile as error:
        return user.redirect(page, sentence(str(error)))
    return user.redirect(page)


@router.get("/trials/{id}/video")
def send_video(user: SignedIn, id: str) -> Response:
    """Send a trial's video, if its person's consent allows it."""
    trial = user.store.get(Trial, id)
    path = visits.video_path(user.store, id)
    person = people.profile(user.store, trial.person or "") if trial else None
    if not (path and may_use(person, Use.VIDEO)):
        raise HTTPException(404, "This trial has no video.")
    return FileResponse(path, media_type="video/mp4")


def clean_form_text(text: str, what: str) -> str:
    """Tidy the text of a form's field, and refuse it if it is too long. `what` names it in the error.

    A browser sends each line break as two characters, but counts it as one.
    """
    text = text.replace("\r\n", "\n").strip()
    if len(text) > LONGEST_NOTE:
        raise UserError(f"a {what} may have at most {LONGEST_NOTE} characters")
    return text


def _load(user: User, id: str) -> tuple[History, VisitResult]:
    try:
        return load_history(user.store, id, References(user.folder))
    except VisitGone:
        raise HTTPException(404, _GONE) from None


def _open(user: User, id: str) -> tuple[History, VisitResult]:
    """Load a visit, mark it as open on this therapist's screen, and log the view.

    Going from task to task counts as one view of the visit.
    """
    history, visit = _load(user, id)
    if user.session.visit != id:
        user.log(Event.VIEWED, visit.person, f"visit {id}")
        user.session.visit = id
    user.session.reviewing = id
    return history, visit


def _heading(user: User, history: History, visit: VisitResult) -> dict[str, object]:
    person = history.profile
    return {
        "visit_id": visit.id,
        "visit": visit.visit,
        "origin": visit.origin,
        "ending": visit.ending,
        "person": person,
        "described": describe(person.details, visit.visit.day) if person else "",
        "needs": needs_words(visit.visit.plan),
        "therapists": visit.therapists,
        "warnings": visit_warnings(visit),
        "caution": sensor_caution(visit),
        "notes": review.visit_notes(visit),
        "tabs": review.task_tabs(visit, user.name),
    }
