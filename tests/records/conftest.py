from datetime import UTC, datetime

import pytest

from appliance.records.store import Store


class Clock:
    def __init__(self):
        self.time = datetime(2026, 6, 1, 10, tzinfo=UTC)

    def __call__(self):
        return self.time


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    with Store.open(tmp_path / "kiosk", clock) as store:
        yield store


@pytest.fixture
def hub(tmp_path, clock):
    with Store.open(tmp_path / "hub", clock) as store:
        yield store
