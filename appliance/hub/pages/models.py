"""The admin's page of models."""

from fastapi import Response

from appliance.hub import models
from appliance.hub.accounts import Role
from appliance.hub.site import SignedIn, guarded

router = guarded(Role.ADMIN)


@router.post("/models/release")
def release(user: SignedIn) -> Response:
    name = models.release_current(user.store, user.name)
    return user.go("/models", f"Released {name}. Each kiosk takes it at its next sync.")


@router.get("/models")
def show_models(user: SignedIn) -> Response:
    return user.show("models.html")
