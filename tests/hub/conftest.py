import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from argon2 import PasswordHasher

from appliance.hub import accounts
from appliance.hub.schema import open_store
from tests.conftest import ROOT, need, need_program
from tests.hub import clinic

AXE = Path(os.environ.get("WMFT_AXE", ROOT / "node_modules" / "axe-core" / "axe.min.js"))


@pytest.fixture
def quick_hashes(monkeypatch):
    """Still argon2, at a fraction of its cost."""
    monkeypatch.setattr(accounts, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


@pytest.fixture
def store(tmp_path, quick_hashes):
    with open_store(tmp_path / "hub") as store:
        clinic.add_accounts(store)
        yield store


@pytest.fixture
def hub(store):
    with clinic.serving(store.folder) as listening:
        yield listening


@pytest.fixture
def client(hub):
    """Gives a client that is signed in under a name, or a stranger."""
    with ExitStack() as clients:

        def make(name=None):
            made = clients.enter_context(clinic.Client(hub.url))
            assert name is None or made.sign_in(name).status_code == 303
            return made

        yield make


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_program("chromium"), args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def axe():
    need(AXE.is_file(), "axe-core: npm install --no-save axe-core")
    return AXE.read_text(encoding="utf-8")
