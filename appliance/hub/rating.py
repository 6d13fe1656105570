"""Storing a therapist's rating of a task, or a later comment on it."""

from appliance.errors import UserError
from appliance.hub import blinding, journal, queries
from appliance.protocol.tasks import Arm
from appliance.records import visits
from appliance.records.kinds import Rating
from appliance.records.store import Store
from appliance.results.history import load_result
from appliance.results.task import TaskResult


class RatedMeanwhile(UserError):
    """A colleague rated the task after the page was loaded."""


def rate(
    store: Store,
    visit: str,
    arm: Arm,
    number: int,
    fas: int | None,
    note: str,
    rater: str,
    seen: int | None = None,
) -> None:
    """Store a therapist's rating of a task.

    Their first rating of it is blind, unless they have read a colleague's. Any other confirms or corrects
    the task's FAS.

    `seen` is how many ratings and comments the task had when the therapist's page was made.
    """
    with store.transaction():
        task = _task(store, visit, arm, number)
        if _is_duplicate(task, fas, note, rater, seen):
            return
        ratings = task.ratings
        first = ratings.latest_by(rater) is None
        person = queries.person_of_record(store, visit) or ""
        blind = first and not blinding.has_read_colleagues(store, person, visit, ratings, rater)
        if not first and ratings.settled and fas == task.fas:
            if note:
                _save(store, visit, Rating(number, arm, fas, rater, False, note, comment_only=True))
            return
        unseen = [] if seen is None else [record.content for record in ratings.records[seen:]]
        if not blind and any(other.rater != rater and not other.comment_only for other in unseen):
            raise RatedMeanwhile("a colleague has just rated this task, so your change is not saved yet")
        model = task.scores[-1].model if task.scores else None
        _save(store, visit, Rating(number, arm, fas, rater, blind, note, task.estimated_fas, model))


def comment(store: Store, visit: str, arm: Arm, number: int, note: str, rater: str) -> None:
    """Add a comment to a task that this therapist has rated. It changes no FAS and settles no dispute."""
    with store.transaction():
        task = _task(store, visit, arm, number)
        own = task.ratings.latest_by(rater)
        if own is None or not note:
            raise UserError("choose a score first" if own is None else "choose a score or write a comment")
        own_stands = any(record.content.fas == own.fas for record in task.ratings.standing)
        fas = own.fas if own_stands else task.fas
        if not _is_duplicate(task, fas, note, rater, None):
            _save(store, visit, Rating(number, arm, fas, rater, False, note, comment_only=True))


def _task(store: Store, visit: str, arm: Arm, number: int) -> TaskResult:
    task = load_result(store, visit).tasks(arm).get(number)
    if task is None or not task.rateable:
        raise UserError("this task has no result to rate")
    return task


def _is_duplicate(task: TaskResult, fas: int | None, note: str, rater: str, seen: int | None) -> bool:
    """True if this is the same form, sent twice."""
    own = [record.content for record in task.ratings.records[seen:] if record.content.rater == rater]
    return bool(own) and (own[-1].fas, own[-1].note) == (fas, note)


def _save(store: Store, visit: str, rating: Rating) -> None:
    before = store.position
    visits.add_rating(store, visit, rating)
    journal.keep(store, before)
