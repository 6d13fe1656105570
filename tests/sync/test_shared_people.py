"""One person at two kiosks, as after one kiosk has added the people of the other's backup."""

import time

import pytest

from appliance.records import alarms, people
from appliance.records.backups.daily_backup import back_up
from appliance.records.backups.merging import add_backup
from appliance.records.kinds import Cause, Consent, Response
from appliance.sync.erasures import holders
from tests.sync.world import held, visit


@pytest.fixture
def north(world):
    return world.kiosk("north")


@pytest.fixture
def south(world):
    return world.kiosk("south")


@pytest.fixture
def shared(world, north, south):
    person, _ = visit(north)
    add_backup(south.store, back_up(north.store), another_machine=True)
    world.round(north, south)
    return person


@pytest.mark.parametrize("merged_first", [True, False])
@pytest.mark.parametrize("shared_survives", [True, False])
def test_an_alarm_under_a_duplicates_id_holds_at_the_other_kiosk(
    world, north, south, shared, merged_first, shared_survives
):
    again, visit_id = visit(north)
    ids = (again.id, shared.id) if shared_survives else (shared.id, again.id)
    if merged_first:
        people.merge(north.store, *ids)
        world.round(north, south)
    alarm = alarms.raise_alarm(north.store, visit_id, Cause.FACE)
    if not merged_first:
        world.round(north, south)
        assert not held(south, "person = ?", [again.id])
        people.merge(north.store, *ids)
    world.round(north, south)
    assert people.require_by_code(south.store, shared.code).id == shared.id
    assert alarms.hold_on(south.store, shared.id).id == alarm.id
    assert alarms.unanswered(south.store) == []

    alarms.follow_up(north.store, alarm, Response.MISTAKE, "staff")
    world.round(north, south)
    assert alarms.hold_on(south.store, shared.id) is None

    people.erase(south.store, shared.id)
    world.round(north, south, times=3)
    for side in (north, south, world.hub):
        assert not held(side, "person NOT NULL AND kind NOT IN ('merge', 'tombstone')")
        assert holders(side.store) == []


def test_a_withdrawal_under_the_surviving_id_holds_at_the_other_kiosk(world, north, south, shared):
    again, _ = visit(north)
    people.merge(north.store, shared.id, again.id)
    people.set_consent(north.store, again.id, Consent())
    world.round(north, south)
    assert people.profile(south.store, shared.id).consent == Consent()


def test_a_withdrawal_overrules_an_earlier_consent_at_a_busier_kiosk(world, north, south, shared):
    visit(north, trials=5)
    people.set_consent(north.store, shared.id, Consent(test=True, video=True))
    time.sleep(0.01)
    people.set_consent(south.store, shared.id, Consent())
    world.round(north, south)
    for side in (north, south, world.hub):
        assert people.profile(side.store, shared.id).consent == Consent()
