"""The hub's models: retraining, and what the kiosks are given."""

from appliance.records.audit import Event, log
from appliance.records.kinds import ModelDecision
from appliance.records.store import Store
from appliance.scoring.shelf import ModelShelf
from appliance.sync.hub_side import HubSide


def released_name(store: Store) -> str | None:
    """The model that was released last; None while the kiosks have the one that they came with."""
    sql = "SELECT name FROM sync_releases WHERE kind = 'model' ORDER BY number DESC LIMIT 1"
    return next((name for (name,) in store.query(sql)), None)


def release_current(store: Store, actor: str) -> str:
    """Send the hub's current model to every kiosk, each at its next sync."""
    with store.transaction():
        previous = released_name(store)
        name = HubSide(store).release("model", ModelShelf(store.folder).current_folder()).name
        store.add(ModelDecision("released", name, previous))
        log(store, Event.MODEL_RELEASED, actor, detail=name)
    return name


def decisions(store: Store, most: int) -> list:
    """The hub's own, newest first."""
    return store.select(
        "kind = 'model_decision' AND +kiosk = ?", [store.kiosk], f"position DESC LIMIT {most:d}"
    )
