"""A quick few of the sequences in sequences.py: those that are known to catch a planted fault."""

import pytest

from appliance.records.backups import owner, stick_backup
from appliance.records.backups.stick_contents import Contents
from appliance.records.storage.erasure import KEPT_KINDS
from appliance.sync.hub import queries as hub_queries
from appliance.sync.kiosk import queries as kiosk_queries
from appliance.sync.kiosk.kiosk_side import LinkToHub
from tests.sync import sequences

pytestmark = pytest.mark.slow
meant_for_kiosk = hub_queries.meant_for_kiosk


def erasure_not_carried(patch):
    def without_erasures(store, fingerprint, records):
        return meant_for_kiosk(
            store, fingerprint, records._replace(where=f"{records.where} AND kind != 'tombstone'")
        )

    patch.setattr(hub_queries, "meant_for_kiosk", without_erasures)


def erasure_not_returned_to_a_restored_hub(patch):
    patch.setattr(LinkToHub, "returns_erasures", False)


def erased_person_left_in_a_backup(patch):
    patch.setattr(stick_backup, "_rewrite_without_erased", lambda store, old, *_: old)


def only_copy_deleted(patch):
    patch.setattr(Contents, "without", lambda self, *_: Contents(self.machines, self.items[:0]))


def hubs_key_restored_onto_a_kiosk(patch):
    patch.setattr(owner, "check_role", lambda *_: None)
    patch.setattr(owner, "check_same_machine", lambda *_: None)


def withdrawal_not_carried(patch):
    patch.setattr(kiosk_queries, "_SENT_WITHOUT_CONSENT", KEPT_KINDS)


SEEDS = {
    erasure_not_carried: 20,
    erasure_not_returned_to_a_restored_hub: 5,
    erased_person_left_in_a_backup: 41,
    only_copy_deleted: 17,
    hubs_key_restored_onto_a_kiosk: 1,
    withdrawal_not_carried: 1,
}


@pytest.mark.parametrize("seed", sorted(set(SEEDS.values())))
def test_no_sequence_loses_a_record_undoes_an_erasure_or_spreads_a_key(seed):
    sequences.run(seed)


@pytest.mark.parametrize("plant", SEEDS)
def test_those_sequences_catch_a_planted_fault(plant, monkeypatch):
    """A change to the steps changes every sequence. Then find each fault's seed again."""
    plant(monkeypatch)
    with pytest.raises(AssertionError):
        sequences.run(SEEDS[plant])
