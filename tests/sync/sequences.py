"""Two kiosks, a hub and five sticks, through seeded sequences: python -m tests.sync.sequences COUNT [FIRST]

Four rules are checked:

1. No step but the loss of a disk removes the last copy of a record or a video, unless its person is erased.
   Once every backup is brought in and all have synced, the hub has all records of everyone who consents.
2. An erasure that any surviving machine knows of then holds on every machine and every backup stick. A backup
   also takes erased people out of its machine's earlier ones there, if they have the same passphrase.
3. No secret key is on a machine that it does not belong to.
4. The hub then knows of each withdrawal of consent.

What a backup holds is learnt by decrypting it, and not from its list of contents. Sticks are folders,
passphrases are not stretched, and a sync by network hands its requests straight to the hub. Sequences
start from a copy of a paired clinic, and read the shipped model only once.
"""

import random
import shutil
import sqlite3
import sys
import tempfile
import traceback
from contextlib import closing, nullcontext
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

import pytest

from appliance.errors import UserError
from appliance.hub.schema import open_store
from appliance.records import people
from appliance.records.backups import stick_format
from appliance.records.backups.merging import add_backup
from appliance.records.backups.restore import restore
from appliance.records.backups.stick_backup import back_up_to_stick
from appliance.records.kinds import Consent, Visit
from appliance.records.storage.database import DATABASE
from appliance.records.store import Store
from appliance.results.eligibility import Use, may_use
from appliance.scoring import model_registry, package
from appliance.sync.hub.hub_side import AwaitsApproval, HubSide
from appliance.sync.kiosk import cloned_disk, kiosk_side
from appliance.sync.kiosk.kiosk_side import KioskSide
from appliance.sync.transport import network
from appliance.sync.unconfirmed_videos import videos_to_back_up
from appliance.sync.wire.messages import PairingState
from tests.conftest import cheapen_passphrases
from tests.sync.world import World, filmed_trial, rate, visit

KIOSKS, HUB = ("north", "south"), "hub"
PASSPHRASES = ("four plain words here", "some other plain words")
STEPS = 30
BATCH = 25
load_model_once, read_version_once = cache(package.load_model), cache(metadata.version)
BUSIEST_SHARE = 0.7  # most faults need a long run of steps at one machine
WEIGHTS = {
    "visit": 5,
    "rate": 2,
    "change_consent": 2,
    "erase": 3,
    "back_up": 9,
    "lose_disk": 4,
    "restore_any": 2,
    "adopt": 1,
    "renew": 1,
    "sync": 4,
    "sync_by_network": 3,
    "round": 2,
}


def items_in(folder):
    """Each record and video of a data folder or an unpacked backup, as (id, kind, person)."""
    with closing(sqlite3.connect(folder / DATABASE)) as connection:
        records = set(connection.execute("SELECT id, kind, person FROM records"))
    return records | {(path.stem, "video", path.parent.name) for path in stick_format.videos_in(folder)}


class Clinic:
    def __init__(self, world, seed):
        self.world, self.chance, self.log = world, random.Random(seed), []
        self.sides = {HUB: world.hub} | {name: KioskSide(world.open(name)) for name in KIOSKS}
        self.sync_sticks = [world.stick, world.new_stick("second")]
        self.backup_sticks = [world.new_stick(f"backups-{number}") for number in range(3)]
        self.backups = {}  # by their index: whose each is, its passphrase and its items
        self.secrets = {}  # whose each key is
        self.ever_erased = set()
        self.busiest = self.chance.choice([*KIOSKS, HUB])

    def run(self):
        before = self.everything()
        weights = [weight * self.chance.choice((0.5, 1, 2)) for weight in WEIGHTS.values()]
        for step in self.chance.choices(list(WEIGHTS), weights, k=STEPS):
            self.log.append([step])
            getattr(self, step)()
            now = self.everything()
            assert step == "lose_disk" or not self.living(before - now)
            before = now
            self.check_secrets()
        self.settle()
        assert not self.living(before - self.everything())
        self.check_secrets()

    # Steps

    def visit(self):
        kiosk = self.sides[self.machine(KIOSKS)]
        known = self.pick([None, *people.everyone(kiosk.store)])
        if known:
            visit(kiosk, people.profile(kiosk.store, known))
        else:
            filmed_trial(kiosk, b"a face")

    def rate(self):
        if found := self.sides[HUB].store.find(Visit):
            rate(self.sides[HUB], self.chance.choice(found).id)

    def change_consent(self):
        store = self.sides[self.machine(KIOSKS)].store
        if person := self.pick(people.everyone(store)):
            agrees = not people.profile(store, person).consent.test
            people.set_consent(store, person, Consent(test=agrees, video=agrees))

    def erase(self):
        store = self.sides[self.machine()].store
        if person := self.pick(people.everyone(store)):
            people.erase(store, person)
            self.ever_erased.add(person)

    def back_up(self):
        words = self.pick([*PASSPHRASES, PASSPHRASES[0]])
        name, stick = self.machine(), self.pick(self.backup_sticks)
        self.back_up_to(name, stick, words)
        for place in self.places(name):
            if stick in place.parents and self.about(place)[1] == words:
                self.check_erasures(place)

    def lose_disk(self):
        """It comes back from any one of its backups. A kiosk with none starts afresh."""
        name = self.machine()
        place = self.pick(self.places(name))
        if place is None and name == HUB:
            return
        folder = self.sides[name].store.folder
        self.sides[name].store.close()
        shutil.rmtree(folder)
        if place:
            restore(folder, place, self.about(place)[1])
        self.reopen(name)

    def restore_any(self):
        """Over a working machine, from whoever's backup."""
        name, place = self.machine(), self.pick(self.places())
        if place is None:
            return
        whose, words, _ = self.about(place)
        store = self.sides[name].store
        has_people = bool(store.select("person NOT NULL"))
        if whose != name and HUB not in (whose, name) and not has_people:
            return  # it would rightly become a copy of the other kiosk
        store.close()
        try:
            restore(store.folder, place, words)
        except UserError as refusal:
            assert "backup" in str(refusal) and "nothing changed" in str(refusal)
        else:
            assert whose == name
        self.reopen(name)

    def adopt(self):
        """A kiosk adds the people of the other's backup."""
        name = self.machine(KIOSKS)
        (other,) = set(KIOSKS) - {name}
        if place := self.pick(self.places(other)):
            add_backup(self.sides[name].store, place, self.about(place)[1], another_machine=True)

    def renew(self):
        cloned_disk.renew_identity(self.sides[self.machine(KIOSKS)].store)

    def sync(self):
        name, stick = self.machine(), self.pick(self.sync_sticks)
        if name == HUB:
            self.at_hub(stick)
        else:
            self.sides[name].sync_stick(stick)

    def sync_by_network(self):
        kiosk, hub = self.sides[self.machine(KIOSKS)], self.sides[HUB]
        network.SyncSettings(hub_address="https://127.0.0.1:1").save(kiosk.store.folder)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(network, "_client", lambda *_: nullcontext())
            patch.setattr(
                network, "_request", lambda client, method, path, packet, limit: hub.exchange(packet)
            )
            try:
                network.sync_network(kiosk)
            except AwaitsApproval:
                hub.approve(kiosk.fingerprint)
                network.sync_network(kiosk)

    def round(self, stick=None):
        stick = stick or self.pick(self.sync_sticks)
        for name in KIOSKS:
            self.sides[name].sync_stick(stick)
        self.at_hub(stick)
        for name in KIOSKS:
            self.sides[name].sync_stick(stick)

    # The end

    def settle(self):
        self.log.append(["settle"])
        for name, side in self.sides.items():
            for place in self.places(name):
                add_backup(side.store, place, self.about(place)[1], another_machine=True)
        erased = {person for side in self.sides.values() for person in side.store.erased_people()}
        for _ in range(4):
            self.round(self.sync_sticks[0])
        held = {name: items_in(side.store.folder) for name, side in self.sides.items()}
        for name, items in held.items():
            assert not [item for item in items if item[2] in erased and item[1] != "tombstone"], name
        for name in KIOSKS:
            store = self.sides[name].store
            consenting = {id for id in people.everyone(store) if people.profile(store, id).consent.test}
            due = {item for item in held[name] if item[2] in consenting and item[1] != "video"}
            assert due <= held[HUB], (name, due - held[HUB])
            for person in set(people.everyone(store)) - consenting:
                assert not may_use(people.profile(self.sides[HUB].store, person), Use.EXPORT), name
        for name in self.sides:
            for stick in {place.parents[1] for place in self.places(name)}:
                self.back_up_to(name, stick, PASSPHRASES[0])
        for place in self.places():
            self.check_erasures(place)

    def check_erasures(self, place):
        whose, _, items = self.about(place)
        known = self.sides[whose].store.erased_people()
        assert not [item for item in items if item[2] in known and item[1] != "tombstone"], place

    def check_secrets(self):
        for name, side in self.sides.items():
            self.secrets.setdefault(side.keys.signing.private_bytes_raw().hex().encode(), name)
        if self.log[-1][0] in ("lose_disk", "restore_any", "settle"):
            for name, side in self.sides.items():
                files = [path for path in side.store.folder.rglob("*") if path.is_file()]
                content = b"".join(path.read_bytes() for path in files)
                assert not [whose for key, whose in self.secrets.items() if whose != name and key in content]

    # Bookkeeping

    def pick(self, choices):
        at = self.chance.randrange(len(choices)) if choices else None
        self.log[-1].append(None if at is None else str(choices[at])[-24:])
        return None if at is None else choices[at]

    def machine(self, names=(*KIOSKS, HUB)):
        favoured = self.busiest in names and self.chance.random() < BUSIEST_SHARE
        return self.pick([self.busiest] if favoured else names)

    def at_hub(self, stick):
        hub = self.sides[HUB]
        hub.import_stick(stick)
        if asking := [kiosk.id for kiosk in hub.kiosks() if kiosk.standing == PairingState.PENDING]:
            for fingerprint in asking:
                hub.approve(fingerprint)
            hub.import_stick(stick)

    def reopen(self, name):
        folder = self.sides[name].store.folder
        if name == HUB:
            self.sides[name] = HubSide(self.world.enter_context(open_store(folder)))
            return
        side = self.sides[name] = KioskSide(self.world.enter_context(Store.open(folder)))
        if side.hub() is None:
            side.pair(self.sides[HUB].card())

    def back_up_to(self, name, stick, words):
        store = self.sides[name].store
        makers = {place.name.rstrip("+"): self.about(place)[0] for place in stick_format.backups_in(stick)}
        back_up_to_stick(store, stick, words, videos=videos_to_back_up(store))
        for place in stick_format.backups_in(stick):
            if (index := (place / stick_format.INDEX).read_bytes()) not in self.backups:
                with tempfile.TemporaryDirectory(dir=self.world.root) as opened:
                    stick_format.unpack(place, words, Path(opened))
                    whose = makers.get(place.name.rstrip("+"), name)  # a "+" marks a rewritten one
                    self.backups[index] = (whose, words, items_in(Path(opened)))

    def about(self, place):
        return self.backups[(place / stick_format.INDEX).read_bytes()]

    def places(self, name=None):
        found = [place for stick in self.backup_sticks for place in stick_format.backups_in(stick)]
        made = sorted(found, key=lambda place: list(self.backups.values()).index(self.about(place)))
        return [place for place in made if name in (None, self.about(place)[0])]

    def everything(self):
        on_machines = (items_in(side.store.folder) for side in self.sides.values())
        return set().union(*on_machines, *(self.about(place)[2] for place in self.places()))

    def living(self, items):
        return [item for item in items if item[2] not in self.ever_erased]


@lru_cache(maxsize=1)
def paired_clinic(batch):
    """The folders of a hub and its kiosks. Each batch of seeds has its own, with other ids and keys."""
    folder = tempfile.TemporaryDirectory()
    with World(Path(folder.name)) as world:
        for name in KIOSKS:
            world.kiosk(name)
    return folder


def copy_of_clinic(root, seed):
    for name in (HUB, *KIOSKS):
        shutil.copytree(Path(paired_clinic(seed // BATCH).name, name), Path(root, name))
    return World(Path(root))


def run(seed):
    with (
        tempfile.TemporaryDirectory() as root,
        copy_of_clinic(root, seed) as world,
        pytest.MonkeyPatch.context() as patch,
    ):
        cheapen_passphrases(patch)
        patch.setattr(model_registry, "load_model", load_model_once)
        patch.setattr(kiosk_side, "version", read_version_once)
        clinic = Clinic(world, seed)
        try:
            clinic.run()
        except Exception as error:
            error.add_note(f"seed {seed}: {clinic.log}")
            raise


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    failed = 0
    for done, seed in enumerate(range(first, first + count), start=1):
        try:
            run(seed)
        except Exception:
            failed += 1
            traceback.print_exc()
        if done % 10 == 0 or done == count:
            print(f"{done} sequences, {failed} failed", flush=True)
    sys.exit(bool(failed))
