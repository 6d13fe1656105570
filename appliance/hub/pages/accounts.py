"""The admin's pages for accounts and the audit trail."""

from typing import Annotated

from fastapi import Form, Query, Response

from appliance.errors import UserError
from appliance.hub import accounts
from appliance.hub.accounts import Role
from appliance.hub.site import PAGE_ROWS, SignedIn, guarded
from appliance.records.kinds import Audit
from appliance.sync.hub_link import find_kiosks

router = guarded(Role.ADMIN)
Text = Annotated[str, Form()]
_LAST_POSITION = 2**62


@router.get("/accounts")
def list_accounts(user: SignedIn) -> Response:
    found = accounts.all_accounts(user.store)
    return user.show("accounts.html", accounts=found, roles=Role, shortest=accounts.SHORTEST_PASSWORD)


@router.post("/accounts")
def add_account(user: SignedIn, name: Text, role: Annotated[Role, Form()], password: Text) -> Response:
    account = accounts.add_account(user.store, name, role, password, actor=user.name)
    return user.go("/accounts", f"Added {account.name} as {role}.")


@router.post("/accounts/password")
def reset_password(user: SignedIn, name: Text, password: Text) -> Response:
    accounts.set_password(user.store, _other(user, name), password, actor=user.name)
    return user.go("/accounts", f"{name} has the new password.")


@router.post("/accounts/access")
def set_access(user: SignedIn, name: Text, disabled: Annotated[bool, Form()]) -> Response:
    accounts.set_disabled(user.store, _other(user, name), disabled, actor=user.name)
    return user.go("/accounts", f"{name} is {'disabled' if disabled else 'enabled'}.")


@router.get("/audit")
def audit_trail(
    user: SignedIn, before: Annotated[int, Query(ge=0, le=_LAST_POSITION)] = _LAST_POSITION
) -> Response:
    events = user.store.latest(Audit, PAGE_ROWS + 1, before)
    places = {kiosk.origin: kiosk.name for kiosk in find_kiosks(user.store, "standing != 'pending'")}
    places[user.store.kiosk] = "Hub"
    return user.show("audit.html", events=events[:PAGE_ROWS], more=len(events) > PAGE_ROWS, places=places)


def _other(user: SignedIn, name: str) -> str:
    """An admin cannot lock themselves out, nor change their own password without the old one."""
    if accounts.normal_name(name) == user.name:
        raise UserError("you cannot do this to your own account")
    return name
