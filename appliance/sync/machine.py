"""A copied disk takes an identity of its own before it makes a record."""

from appliance.records.audit import report_fault
from appliance.records.store import Store
from appliance.sync import hardware, schema
from appliance.sync.keys import key_path
from appliance.sync.ledger import Ledger


def ensure_own_identity(store: Store, marks: hardware.Marks | None = None) -> bool:
    """Renew the identity if the store was last used on another computer, and say whether it was.

    One mark in common is enough for a kind to agree, so a replaced network card changes nothing.
    """
    store.migrate(schema.migrations)
    marks = hardware.machine_marks() if marks is None else marks
    present = {(kind, mark) for kind, found in marks.items() for mark in found}
    with store.transaction():
        known = set(store.query("SELECT kind, mark FROM sync_machine"))
        comparable = {kind for kind, _ in known} & set(marks)
        copied = bool(comparable - {kind for kind, _ in known & present})
        if copied:
            renew_identity(store)
            report_fault(
                store, "sync", "this disk came from another computer, so the kiosk took a new identity"
            )
            store.query("DELETE FROM sync_machine")
        if copied or present - known:
            store.db.conn.executemany("INSERT OR IGNORE INTO sync_machine VALUES (?, ?)", present)
    return copied


def renew_identity(store: Store) -> None:
    """A new id, code prefix and keys. Every record stays, and the hub is asked to pair the newcomer."""
    store.migrate(schema.migrations)
    with store.transaction():
        key_path(store.folder, "kiosk").unlink(missing_ok=True)
        store.renew_identity()
        for hub in hubs_linked(store):
            Ledger(store, hub).close()


def hubs_linked(store: Store) -> list[str]:
    """The hubs that this store keeps an account with, as opposed to the kiosks, if it is a hub's too."""
    sql = "SELECT peer FROM sync_links WHERE peer NOT IN (SELECT id FROM sync_kiosks)"
    return [hub for (hub,) in store.query(sql)]
