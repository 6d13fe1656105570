"""The upgrade stage of boot.py: release 0.2.0's own updater takes a kiosk and a hub to this checkout.

Each is installed by 0.2.0's installer, and holds what that release wrote: visits, ratings and a centre's own
model. The update is full-size. Its wheels are unpacked before the boot, by 0.2.0's code, since that takes
too long under emulation.
"""

import json
import shutil
from contextlib import contextmanager

from appliance.maintenance import package
from tests.conftest import ROOT
from tests.maintenance.encrypted import DATA, KIOSK, lengthen_limits
from tests.maintenance.first_day import WMFT
from tests.maintenance.machine import Machine
from tests.maintenance.tree import BUNDLE, inside, installer, run

OLD, OLD_COMMIT = "0.2.0", "f13ba54"
STORED = ROOT / "tests/formats/released" / OLD
KNOWN = json.loads((STORED / "known.json").read_text(encoding="utf-8"))
UNITS = {"kiosk": KIOSK, "hub": "wmft-hub.service"}
SYNC = {"kiosk": "sync usb", "hub": "hub import"}
UPDATE, STICK = "/opt/new.wmft-update", "/media/wmft-sda"
UNPACK = f"""
from pathlib import Path
from appliance.upkeep import installation, package
home, update = installation.Installation(Path("/opt/wmft")), Path("{UPDATE}")
manifest = package.read_manifest(update, home.key)
home.add(manifest.version, package.checked_wheels(update, manifest))
home.write(f"releases/{{manifest.version}}/{{installation.BUILT}}", manifest.model_dump_json())
"""


def make_old_bundle(top):
    source = top / "old-source"
    source.mkdir(exist_ok=True)
    run("bash", "-c", f"git -C '{ROOT}' archive {OLD_COMMIT} | tar -x -C '{source}'")
    run("bash", source / "provisioning/debian/bundle.sh", top / "old-bundle")


def install_old(top, role, update):
    work = top / f"old-{role}"
    tree, data = work / "tree", work / "tree" / DATA.lstrip("/")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    run("cp", "-a", top / "blank", tree)
    run("cp", "-a", "-T", top / "old-bundle", f"{tree}{BUNDLE}")
    shutil.copy(top / "update.pub", f"{tree}{BUNDLE}")
    installer(tree, role, "--key", f"{BUNDLE}/update.pub")
    owner = data.stat()
    run("cp", "-r", "-T", STORED / role, data)
    run("chown", "-R", f"{owner.st_uid}:{owner.st_gid}", data)
    run("install", "-m", "644", update, f"{tree}{UPDATE}")
    inside(tree, "runuser", "-u", "wmft", "--", f"/opt/wmft/releases/{OLD}/bin/python", "-I", "-c", UNPACK)
    (tree / "etc/default/wmft").write_text("WESTON_OPTIONS=--use-pixman\n")
    lengthen_limits(tree, UNITS[role])
    for timer in tree.glob("etc/systemd/system/timers.target.wants/wmft-*"):
        timer.unlink()  # each step is taken by hand
    return work


class Site:
    """A kiosk and a hub as 0.2.0 left them, and the stick that goes between them."""

    def __init__(self, works, query):
        self._works, self._query = works, query
        self._stick = works["hub"] / "stick.img"
        self._stick.unlink(missing_ok=True)
        run("mkfs.vfat", "-F", "32", "-C", self._stick, 100_000)
        for work in works.values():
            (work / "disk.img").unlink(missing_ok=True)
            run("mkfs.ext4", "-q", "-d", work / "tree", work / "disk.img", "10G")

    @contextmanager
    def at(self, role):
        with Machine(self._works[role]) as pc:
            pc.until("systemctl is-system-running | grep -qv initializing")
            pc.ask(f"systemctl stop {UNITS[role]}")  # it would take most of the processor
            pc.plug_in(self._stick)
            pc.until(f"grep -q {STICK} /proc/mounts")
            yield pc
            pc.ask("sync")

    def syncs(self, pc, role):
        said = pc.ask(f"{WMFT} {SYNC[role]} {STICK} && echo succeeded")
        assert said.endswith("succeeded"), said
        if role == "hub":
            assert KNOWN["visit_on_its_way"] in pc.ask(self._query("SELECT id FROM visits"))

    def updates(self, pc, role):
        """Everything is then still there, and is read whole by the new release."""
        pc.ask(f"systemd-run sh -c '{WMFT} update apply {UPDATE} >/run/update.txt 2>&1; touch /run/updated'")
        pc.until("test -e /run/updated", 3600)
        assert "Updated to" in (said := pc.ask("cat /run/update.txt")), f"{said}\n{pc.journal()}"
        assert pc.ask(f"systemctl is-active {UNITS[role]}; systemctl stop {UNITS[role]}") == "active"
        readable = set(pc.ask(self._query("SELECT hash FROM records WHERE readable")).split())
        assert readable >= {record["hash"] for record in KNOWN[role]["records"].values()}
        files = [path.relative_to(STORED / role) for path in (STORED / role).glob("[mv]*/*/*")]
        assert files and pc.ask(f"cd {DATA}; ls {' '.join(map(str, files))} >/dev/null") == ""
        said = pc.ask(f"{WMFT} export csv --origin simulated --out /tmp/out && cat /tmp/out/ratings.csv")
        assert "Wrote" in said and (role == "kiosk" or KNOWN["rated_visit"] in said), said
        print(f"The {role} updates from {OLD}, with its records, videos and models whole.")


def try_upgrade(top, query):
    """`query` turns SQL into a command that prints its first column."""
    if not (top / "old-bundle").exists():
        make_old_bundle(top)
    update = package.pack(top / "bundle/wheels", top / "update.key", top)
    works = {role: install_old(top, role, update) for role in UNITS}

    site = Site(works, query)
    with site.at("kiosk") as pc:
        site.updates(pc, "kiosk")
        site.syncs(pc, "kiosk")
    with site.at("hub") as pc:
        site.syncs(pc, "hub")
        site.updates(pc, "hub")
    print(f"With the kiosk first, a hub on {OLD} takes its visits.")

    site = Site(works, query)
    with site.at("kiosk") as pc:
        site.syncs(pc, "kiosk")
    with site.at("hub") as pc:
        site.updates(pc, "hub")
        site.syncs(pc, "hub")
    with site.at("kiosk") as pc:
        site.syncs(pc, "kiosk")
        site.updates(pc, "kiosk")
    print(f"With the hub first, a kiosk on {OLD} goes on syncing with it.")
