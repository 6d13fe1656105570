"""What staff do about a person: enrol, find, correct, consent, plan, merge and erase."""

from dataclasses import dataclass, fields, replace
from typing import TypeVar

from appliance.errors import UserError
from appliance.language import LANGUAGES
from appliance.protocol.tasks import FORMS, TASKS, Arm
from appliance.records import codes
from appliance.records.audit import Event, log
from appliance.records.kinds import (
    Consent,
    Ending,
    Merge,
    Needs,
    Origin,
    PersonDetails,
    Plan,
    Tombstone,
    Visit,
    VisitEnd,
)
from appliance.records.storage import erasure
from appliance.records.store import Store, new_id

T = TypeVar("T")

_ID_DIGITS = 4  # of a person's id, to choose among the holders of one code


@dataclass(frozen=True)
class Profile:
    """A person's current details, consent and plan, after corrections and merges."""

    id: str
    details: PersonDetails
    consent: Consent
    plan: Plan  # its `arms` are filled in: the weak arm, or both if there is none
    origin: Origin

    @property
    def code(self) -> str:
        return self.details.code

    @property
    def volunteer(self) -> bool:
        """True if they are healthy and consent to their visits joining the healthy references."""
        return self.consent.volunteer and self.details.weak_arm is None and self.details.stroke_month is None


def enrol(
    store: Store,
    details: PersonDetails,
    consent: Consent | None = None,
    plan: Plan | None = None,
    *,
    origin: Origin = Origin.LIVE,
    actor: str = "staff",
) -> Profile:
    """Store a new person, with a new id and code, and return their profile."""
    _check_details(store, details)
    person = new_id()
    with store.transaction():
        taken = store.query(
            "SELECT json_extract(body, '$.code') FROM records JOIN bodies USING (position) "
            "WHERE kind = 'person' AND readable"
        )
        code = codes.new_code(store.code_prefix, {code for (code,) in taken})
        store.add(replace(details, code=code), person=person, origin=origin, id=person)
        if consent is not None:
            store.add(consent, person=person, origin=origin)
        if plan is not None:
            store.add(_checked_plan(plan), person=person, origin=origin)
        log(store, Event.ENROLLED, actor, person)
    return require_profile(store, person)


def profile(store: Store, person: str) -> Profile | None:
    """Return a person's current profile; None if they are erased or their record has not arrived."""
    group = store.same_person(person)
    records = store.find(PersonDetails, person=person)
    if not records:
        return None
    survivor = min({r.person or "" for r in records}, key=group.index)
    current = [record for record in records if record.person == survivor][-1]
    plan = stored_plan(store, person)
    if not plan.arms:
        weak_arm = current.content.weak_arm
        plan = replace(plan, arms=(Arm.RIGHT, Arm.LEFT))
        if weak_arm and (not plan.stronger_once or _has_finished_with(store, person, weak_arm.other)):
            plan = replace(plan, arms=(weak_arm,))
    return Profile(survivor, current.content, _latest(store, person, Consent()), plan, Origin(current.origin))


def require_profile(store: Store, person: str) -> Profile:
    """Return a person's current profile, or raise `UserError` if there is none."""
    found = profile(store, person)
    if found is None:
        raise UserError("this person is not in the records, or has been erased")
    return found


def find_all_by_code(store: Store, text: str) -> list[Profile]:
    """Return everyone who has this code. Raises `BadCode` if the text is not a code.

    At the hub a code can have two holders, if two kiosks drew the same prefix. A slash and the start of a
    person's id, as in 12345678/a3f9, choose among them.
    """
    code, _, start = text.partition("/")
    # Codes are in no index, since an index would keep stale copies of them after an erasure.
    records = store.select("kind = 'person' AND instr(body, ?)", [f'"{codes.parse_code(code)}"'])
    found = (profile(store, record.person or "") for record in records)
    holders = {person.id: person for person in found if person}
    return [person for id, person in holders.items() if id.startswith(start.strip().lower())]


def last_seen(store: Store, person: Profile) -> str:
    """Describe where and when a person's last visit was, to tell the holders of one code apart."""
    records = store.find(Visit, person=person.id)
    if not records:
        return "with no visit yet"
    last = records[-1].content
    return f"last seen at {last.centre or 'an unnamed centre'} on {last.day}"


def find_by_code(store: Store, text: str) -> Profile | None:
    """Return the person who has this code, or None. A duplicate's code leads to the merged person.

    Raises `BadCode` if the text is not a code, and `UserError` if several people have it.
    """
    found = find_all_by_code(store, text)
    if len(found) > 1:
        choices = (
            f"{person.code}/{person.id[:_ID_DIGITS]} for the one born in "
            f"{person.details.birth_year or 'an unknown year'}, {last_seen(store, person)}"
            for person in found
        )
        raise UserError(f"{len(found)} people have this code; give {'; or '.join(choices)}")
    return found[0] if found else None


def require_by_code(store: Store, text: str) -> Profile:
    """Return the person who has this code, or raise `UserError` if nobody has."""
    found = find_by_code(store, text)
    if found is None:
        raise UserError(f"nobody here has the code {text.strip()}")
    return found


def everyone(store: Store) -> list[str]:
    """Return every person's id in order of arrival. People who were merged count once."""
    rows = store.query("SELECT person FROM records WHERE kind = 'person' ORDER BY position")
    merged = {id for (id,) in store.query("SELECT duplicate FROM merges")}
    return list(dict.fromkeys(store.same_person(id)[0] if id in merged else id for (id,) in rows))


def correct(store: Store, person: str, details: PersonDetails, *, actor: str = "staff") -> Profile:
    """Replace a person's details. The code stays."""
    _check_details(store, details)
    details = replace(details, code=require_profile(store, person).code)
    return _amend(store, person, details, Event.CORRECTED, actor)


def set_consent(store: Store, person: str, consent: Consent, *, actor: str = "staff") -> Profile:
    """Replace a person's consent. It also overrules an earlier one at another kiosk that has yet to sync."""
    return _amend(store, person, consent, Event.CONSENT_CHANGED, actor)


def set_plan(store: Store, person: str, plan: Plan, *, actor: str = "staff") -> Profile:
    return _amend(store, person, _checked_plan(plan), Event.PLANNED, actor)


def stored_plan(store: Store, person: str) -> Plan:
    """Return a person's plan as staff set it. Unlike their profile's, its `arms` are not filled in."""
    return _latest(store, person, Plan())


def merge(store: Store, duplicate: str, into: str, *, actor: str = "staff") -> Profile:
    """Join two enrolments of one person, and return the merged profile.

    `into` keeps its details and its plan, and gains the duplicate's needs. A consent holds only if neither
    enrolment withheld it.
    """
    with store.transaction():
        extra = require_profile(store, duplicate)
        kept = require_profile(store, into)
        if extra.id == kept.id:
            raise UserError("these two codes already belong to the same person")
        if extra.origin != kept.origin:
            raise UserError(f"a {extra.origin} person cannot be merged into a {kept.origin} one")
        given = [p.consent for p in (extra, kept) if store.find(Consent, person=p.id)]
        plans = [found[-1].content for p in (extra, kept) if (found := store.find(Plan, person=p.id))]
        store.add(Merge(kept.id), person=extra.id, origin=kept.origin)
        if given:
            agreed = Consent(*(all(getattr(c, item.name) for c in given) for item in fields(Consent)))
            store.add(agreed, person=kept.id, origin=kept.origin)
        if plans:
            plan = replace(plans[-1], needs=_joined_needs(kept.plan.needs, extra.plan.needs))
            store.add(_checked_plan(plan), person=kept.id, origin=kept.origin)
        log(store, Event.MERGED, actor, kept.id, extra.id)
    return require_profile(store, into)


def erase(store: Store, person: str, *, actor: str = "admin") -> bool:
    """Permanently erase a person and their duplicates from the records, the videos and the backups.

    Returns False if traces remain because a file was in use or the disk was full. The next start or backup
    removes them.
    """
    # Once the ledger has the id, the next start completes the erasure whatever happens here.
    erasure.write_ledger(store.folder, store.same_person(person))

    def write() -> None:
        if not store.is_erased(person):
            store.add(Tombstone(), person=person)
            log(store, Event.ERASED, actor, person)

    store.commit(write)
    return not store.erasure_pending


def _amend(store: Store, person: str, content: object, event: Event, actor: str) -> Profile:
    """Store a new version of a person's details, consent or plan, with its audit event."""

    def write() -> None:
        current = require_profile(store, person)
        if isinstance(content, Consent):
            store.lift_tick_to_clock()
        store.add(content, person=current.id, origin=current.origin)
        log(store, event, actor, current.id)

    store.commit(write)
    return require_profile(store, person)


def _latest(store: Store, person: str, default: T) -> T:
    """Return the content of the person's latest record of the same type as `default`, or `default`."""
    records = store.find(type(default), person=person)
    return records[-1].content if records else default


def _has_finished_with(store: Store, person: str, arm: Arm) -> bool:
    """True if the person has finished a visit that tested this arm."""
    ends = store.find(VisitEnd, person=person)
    finished = {end.visit for end in ends if end.content.ending is Ending.FINISHED}
    return any(r.id in finished and arm in r.content.plan.arms for r in store.find(Visit, person=person))


def _check_details(store: Store, details: PersonDetails) -> None:
    today = store.now()
    if details.birth_year is not None and not 1900 <= details.birth_year <= today.year:
        raise UserError(f"the year of birth must be from 1900 to {today.year}, not {details.birth_year}")
    earliest_month = f"{details.birth_year or 1900}"
    if details.stroke_month and not earliest_month <= details.stroke_month <= f"{today:%Y-%m}":
        raise UserError("the month of the stroke must lie between the year of birth and today")
    if details.language not in LANGUAGES:
        raise UserError(f"the language must be one of {', '.join(LANGUAGES)}, not {details.language!r}")


def _joined_needs(kept: Needs, extra: Needs) -> Needs:
    """Return every need that either enrolment has. Where both give a value, the kept one's holds."""
    return Needs(*(getattr(kept, item.name) or getattr(extra, item.name) for item in fields(Needs)))


def _checked_plan(plan: Plan) -> Plan:
    """Return the plan as it may be stored: nobody in a wheelchair is cleared to stand."""
    if plan.form not in FORMS:
        raise UserError(f"the form must be one of {', '.join(FORMS)}, not {plan.form!r}")
    if len(set(plan.arms)) < len(plan.arms):
        raise UserError("a plan names each arm once")
    if not set(plan.needs.left_out) <= TASKS.keys():
        raise UserError(f"the tasks to leave out are numbered 1 to {len(TASKS)}")
    return replace(plan, standing_cleared=False) if plan.needs.wheelchair else plan
