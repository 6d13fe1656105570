"""Lists of visits, read from the index."""

from dataclasses import dataclass

from appliance.records import people
from appliance.records.kinds import Visit
from appliance.records.store import Store

_WAITING = "INDEXED BY hub_waiting WHERE rated < tasks"
_REVIEWED = "INDEXED BY hub_reviewed WHERE rated = tasks"
_MOST_URGENT = f"{_WAITING} ORDER BY urgency DESC, day"


@dataclass(frozen=True)
class Listed:
    id: str
    person: str
    code: str  # empty if the person's record has not arrived
    visit: Visit
    origin: str
    tasks: int
    rated: int
    doubtful: int
    worsening: bool


def count_waiting(store: Store) -> int:
    return int(store.query(f"SELECT count(*) FROM hub_queue {_WAITING}")[0][0])


def waiting(store: Store, count: int, skip: int = 0) -> list[Listed]:
    """The worsening first, then by the share of doubtful tasks, then the oldest."""
    return _list(store, _MOST_URGENT, count, skip)


def reviewed(store: Store, count: int, skip: int = 0) -> list[Listed]:
    """Newest first."""
    return _list(store, f"{_REVIEWED} ORDER BY day DESC", count, skip)


def _list(store: Store, which: str, count: int, skip: int) -> list[Listed]:
    columns = "person, visit, tasks, rated, doubtful, worsening"
    listed = []
    for person, id, *state in store.query(
        f"SELECT {columns} FROM hub_queue {which} LIMIT ? OFFSET ?", [count, skip]
    ):
        if record := store.get(Visit, id):
            profile = people.profile(store, person)
            listed.append(
                Listed(id, person, profile.code if profile else "", record.content, record.origin, *state)
            )
    return listed
