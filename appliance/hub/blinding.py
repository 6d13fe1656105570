"""Works out whether a therapist has been shown a colleague's rating before giving their own.

A visit's summary and a person's report both show therapists' scores. The audit trail records who opened them.
"""

from appliance.hub import queries
from appliance.records.store import Store
from appliance.results.ratings import Ratings

# The details of the audit events. They are stored.
REPORT_PAGE = "person"
REPORT_PDF = "report"


def summary_detail(visit: str) -> str:
    """Return the detail of the audit event for reading colleagues' ratings in a visit's summary."""
    return f"summary of visit {visit}"


def has_read_colleagues(store: Store, person: str, visit: str, ratings: Ratings, rater: str) -> bool:
    """True if `rater` has opened the visit's summary or the person's report since a colleague's rating."""
    theirs = [record.position for record in ratings.records if record.content.rater != rater]
    pages = (REPORT_PAGE, REPORT_PDF, summary_detail(visit))
    return bool(theirs) and queries.opened_since(store, min(theirs), rater, person, pages)
