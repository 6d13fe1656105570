"""The hub's named queries on the records, the sync tables and the index.

The rest of its SQL is in account_table.py, index.py, queue.py and schema.py.
"""

from collections.abc import Collection
from typing import Any

from appliance.records.kinds import ModelDecision, Origin
from appliance.records.storage.envelope import Record
from appliance.records.store import Store, placeholders

# A condition on a table of the index. Its one parameter, the first, is `centres_to_json(centres)`.
AT_CENTRES = "(?1 IS NULL OR centre IN (SELECT value FROM json_each(?1)))"


def person_of_record(store: Store, id: str) -> str | None:
    """Return the id of the person whom a record is about, or None if there is no such record or person."""
    rows = store.query("SELECT person FROM records WHERE id = ? AND person NOT NULL", [id])
    return rows[0][0] if rows else None


def own_decisions(store: Store, most: int) -> list[Record[ModelDecision]]:
    """Return the hub's own decisions about models, newest first, without the kiosks' installations."""
    return store.select(
        "kind = 'model_decision' AND +kiosk = ?", [store.kiosk], f"position DESC LIMIT {most:d}"
    )


def released_names(store: Store, kind: str) -> list[str]:
    """Return the name of the latest released "model" or "reference" for each kind of sensor, newest first.

    The list is empty while the kiosks have what they were installed with.
    """
    rows = store.query("SELECT name FROM sync_releases WHERE kind = ? ORDER BY number DESC", [kind])
    return [name for (name,) in rows]


def indexed_centres(store: Store) -> list[str]:
    """Return the names of the centres at which the indexed visits were made."""
    return [name for (name,) in store.query("SELECT DISTINCT centre FROM hub_queue")]


def pair_counts(store: Store, centres_json: str | None, origin: Origin) -> list[Any]:
    """Return how often each blind rating met each estimate: rows of model, task, rating, estimate, count."""
    sql = f"""SELECT model, task, rating, estimate, count FROM hub_pair_counts
        WHERE {AT_CENTRES} AND origin = ?2 AND count ORDER BY task"""
    return store.query(sql, [centres_json, origin.value])


def opened_since(store: Store, position: int, account: str, person: str, details: Collection[str]) -> bool:
    """True if, after a position, the hub audited one of these details of a person under an account.

    An event keeps the id that the person had then, so those of merged duplicates count too.
    """
    ids = store.same_person(person)
    where = f"""kind = 'audit' AND position > ? AND +kiosk = ? AND json_extract(body, '$.actor') = ?
        AND json_extract(body, '$.subject') IN ({placeholders(ids)})
        AND json_extract(body, '$.detail') IN ({placeholders(details)})"""
    return bool(store.select(where, [position, store.kiosk, account, *ids, *details], "position LIMIT 1"))
