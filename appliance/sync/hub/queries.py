"""The hub's queries of sync's tables: its kiosks, their people, the hubs that it replaces, and its keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from appliance.records.kinds import KINDS, Alarm, Consent, FollowUp, Merge, Rating, Tombstone
from appliance.records.store import Store, placeholders
from appliance.sync.exchange.queries import RecordFilter
from appliance.sync.wire.messages import KioskReport, PairingState


@dataclass(frozen=True)
class KioskEntry:
    """What the hub knows about one kiosk."""

    id: str  # its fingerprint
    standing: PairingState
    cloned: bool  # two machines have made records under its identity
    last_sync: datetime | None  # when the hub last had fresh word from it
    report: KioskReport

    @property
    def name(self) -> str:
        return self.report.name or "unnamed kiosk"

    @property
    def origin(self) -> str:
        """The `kiosk` of the records that it makes."""
        return self.report.origin


def find_kiosks(store: Store, where: str, parameters: Sequence[object] = ()) -> list[KioskEntry]:
    """Return the kiosks that meet an SQL condition, in the order in which they first asked to be paired."""
    rows = store.query(
        "SELECT id, standing, cloned, heard_at, report FROM sync_kiosks LEFT JOIN sync_links ON peer = id "
        f"WHERE {where} ORDER BY sync_kiosks.rowid",
        parameters,
    )
    return [
        KioskEntry(
            id,
            PairingState(standing),
            bool(cloned),
            at and datetime.fromisoformat(at),
            KioskReport.model_validate_json(report),
        )
        for id, standing, cloned, at, report in rows
    ]


def all_kiosks(store: Store) -> list[KioskEntry]:
    """Return every kiosk, in the order in which they first asked to be paired."""
    return find_kiosks(store, "1")


def find_kiosk(store: Store, fingerprint: str) -> KioskEntry | None:
    """Return the kiosk with this fingerprint, or None if it has not asked to be paired."""
    return next(iter(find_kiosks(store, "id = ?", [fingerprint])), None)


def paired_or_revoked_kiosks(store: Store) -> list[KioskEntry]:
    """Return every kiosk but those that still wait for approval."""
    return find_kiosks(store, "standing != ?", [PairingState.PENDING])


def add_pairing_request(store: Store, fingerprint: str, report: KioskReport, max_pending: int) -> None:
    """Add an unknown kiosk as pending, and delete all but the newest `max_pending` requests."""
    values = [fingerprint, PairingState.PENDING, report.model_dump_json()]
    store.query("INSERT OR IGNORE INTO sync_kiosks (id, standing, report) VALUES (?, ?, ?)", values)
    pending = "SELECT rowid FROM sync_kiosks WHERE standing = 'pending' ORDER BY rowid DESC"
    store.query(f"DELETE FROM sync_kiosks WHERE rowid IN ({pending} LIMIT -1 OFFSET ?)", [max_pending])


def save_pairing_state(store: Store, fingerprint: str, state: PairingState) -> None:
    store.query("UPDATE sync_kiosks SET standing = ? WHERE id = ?", [state, fingerprint])


def save_report(store: Store, fingerprint: str, report: KioskReport) -> None:
    """Replace what the hub holds of a kiosk's report about itself."""
    store.query("UPDATE sync_kiosks SET report = ? WHERE id = ?", [report.model_dump_json(), fingerprint])


def flag_if_cloned(store: Store, origin: str) -> None:
    """Flag a kiosk as cloned if it has used a sequence number twice since its flag was last cleared."""
    store.query(
        "UPDATE sync_kiosks SET cloned = 1 "
        "WHERE NOT cloned AND json_extract(report, '$.origin') = ?1 "
        "AND EXISTS (SELECT 1 FROM records WHERE kiosk = ?1 AND sequence > cleared_sequence "
        "GROUP BY sequence HAVING count(*) > 1)",
        [origin],
    )


def clear_cloned_flag(store: Store, kiosk: KioskEntry) -> None:
    """Clear a kiosk's flag, and excuse any later reuse of the sequence numbers that it has used so far."""
    used = "SELECT coalesce(max(sequence), 0) FROM records WHERE kiosk = ?"
    sql = f"UPDATE sync_kiosks SET cloned = 0, cleared_sequence = ({used}) WHERE id = ?"
    store.query(sql, [kiosk.origin, kiosk.id])


def add_person(store: Store, fingerprint: str, person: str) -> bool:
    """Record that a kiosk holds this person. Return True if that was not known before."""
    sql = "INSERT OR IGNORE INTO sync_people VALUES (?, ?) RETURNING 1"
    return bool(store.query(sql, [fingerprint, person]))


def add_duplicates(store: Store, fingerprint: str) -> list[str]:
    """Give a kiosk every id that has been merged with one of its people. Return those that are new to it."""
    rows = store.query(
        """WITH RECURSIVE joined(id) AS (
            SELECT id FROM (SELECT duplicate AS id FROM merges UNION SELECT survivor FROM merges)
            WHERE EXISTS (SELECT 1 FROM sync_people WHERE kiosk = ?1 AND person_id = id)
            UNION SELECT survivor FROM merges, joined WHERE duplicate = id
            UNION SELECT duplicate FROM merges, joined WHERE survivor = id)
        INSERT OR IGNORE INTO sync_people SELECT ?1, id FROM joined RETURNING person_id""",
        [fingerprint],
    )
    return [person for (person,) in rows]


def forget_people_and_sticks(store: Store, fingerprint: str) -> None:
    """Forget which people a kiosk holds, and which of its backup sticks hold erased people."""
    store.query("DELETE FROM sync_people WHERE kiosk = ?", [fingerprint])
    sql = "UPDATE sync_kiosks SET report = json_remove(report, '$.sticks_with_erased') WHERE id = ?"
    store.query(sql, [fingerprint])


def about_people_of(fingerprint: str) -> RecordFilter:
    """Select the records about the people whom a kiosk holds."""
    return RecordFilter("person IN (SELECT person_id FROM sync_people WHERE kiosk = ?)", [fingerprint])


def meant_for_kiosk(store: Store, fingerprint: str, records: RecordFilter) -> RecordFilter:
    """Narrow a selection to the records that a kiosk is sent, which are all about its own people.

    They are those that the hub made, and ratings, consents, merges, erasures, alarms and follow-ups from
    anywhere.
    """
    theirs = "EXISTS (SELECT 1 FROM sync_people p WHERE p.kiosk = ? AND person_id = records.person)"
    from_anyone = [KINDS[kind] for kind in (Rating, Consent, Merge, Tombstone, Alarm, FollowUp)]
    return RecordFilter(
        f"{records.where} AND (+kiosk = ? OR +kind IN ({placeholders(from_anyone)})) AND {theirs}",
        [*records.parameters, store.kiosk, *from_anyone, fingerprint],
    )


def predecessors(store: Store) -> list[str]:
    """Return the fingerprints of the hubs that this one replaces."""
    return [hub for (hub,) in store.query("SELECT hub FROM sync_predecessors ORDER BY hub")]


def add_predecessor(store: Store, fingerprint: str) -> None:
    """Record that this hub replaces the one with this fingerprint."""
    store.query("INSERT OR IGNORE INTO sync_predecessors VALUES (?)", [fingerprint])


def logical_clock(store: Store) -> int:
    """Return the highest tick of any record that this store has made or received."""
    return int(store.query("SELECT tick FROM identity")[0][0])


def saved_keys(store: Store) -> bytes | None:
    """Return the database's copy of the hub's key file, or None if it has none yet."""
    rows = store.query("SELECT content FROM sync_hub_keys")
    return rows[0][0] if rows else None


def save_keys_once(store: Store, content: bytes) -> bytes:
    """Save a copy of the hub's key file unless there is one, and return the copy that is stored."""
    saved = "SELECT content FROM sync_hub_keys"
    store.query(f"INSERT INTO sync_hub_keys SELECT ? WHERE NOT EXISTS ({saved})", [content])
    return bytes(store.query(saved)[0][0])
