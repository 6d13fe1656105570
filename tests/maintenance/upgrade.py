"""The upgrade stage of boot.py: release 0.2.0's own updater takes a kiosk and a hub to this checkout.

Each is installed by 0.2.0's installer, and holds what that release wrote: visits, ratings and a model that it
trained. The update is full-size, and comes on a stick. Its wheels are unpacked before the boot, by 0.2.0's
code, since that takes too long under emulation.
"""

import json
import shutil
from contextlib import contextmanager

from appliance.maintenance import package
from tests.conftest import ROOT
from tests.formats.making import PASSPHRASE
from tests.maintenance import boot_menu
from tests.maintenance.encrypted import DATA, KIOSK, lengthen_limits, run_installer
from tests.maintenance.encryption_cuts import recovery_key
from tests.maintenance.first_day import WMFT
from tests.maintenance.machine import Machine
from tests.maintenance.tree import BUNDLE, inside, installer, run

OLD, OLD_COMMIT = "0.2.0", "f13ba54"
STORED = ROOT / "tests/formats/released" / OLD
KNOWN = json.loads((STORED / "known.json").read_text(encoding="utf-8"))
UNITS = {"kiosk": KIOSK, "hub": "wmft-hub.service"}
SYNC = {"kiosk": "sync usb", "hub": "hub import"}
UPDATE, STICK = "/tmp/new.wmft-update", "/media/wmft-sda"
FILE_HASHES = f"cd {DATA}; find models videos -type f | sort | xargs sha256sum"
IN_RELEASE = "runuser -u wmft -- /opt/wmft/releases/$(cat /opt/wmft/current)/bin/python -I"
UNPACK = f"""
from pathlib import Path
from appliance.upkeep import installation, package
home, update = installation.Installation(Path("/opt/wmft")), Path("{UPDATE}")
manifest = package.read_manifest(update, home.key)
home.add(manifest.version, package.checked_wheels(update, manifest))
home.write(f"releases/{{manifest.version}}/{{installation.BUILT}}", manifest.model_dump_json())
"""
# A task that was too hard and an alarm, neither of which 0.2.0 knows.
NEW_VISIT = f"""
from pathlib import Path
from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import Arm
from appliance.records import alarms, kinds, people, visits
from appliance.records.store import Store
with Store.open(Path("{DATA}")) as store:
    person, plan = people.everyone(store)[0], kinds.Plan("short", (Arm.LEFT,))
    visit = visits.begin_visit(store, person, plan, SensorKind.KINECT2, origin=kinds.Origin.SIMULATED)
    visits.save_trial(store, visit, kinds.Trial(8, Arm.LEFT, skipped=kinds.Skip.TOO_HARD))
    alarms.raise_alarm(store, visit, kinds.Cause.SPEECH)
print(visit)
"""
# Prints the pages that its arguments name, as the therapist sees them.
BROWSE = f"""
import re, ssl, sys, urllib.parse, urllib.request as web
tls = web.HTTPSHandler(context=ssl._create_unverified_context())
browser = web.build_opener(web.HTTPCookieProcessor(), tls)
def page(path, **form):
    fields = urllib.parse.urlencode(form).encode() or None
    return browser.open("https://127.0.0.1:8443" + path, fields).read().decode()
token = re.search('name="token" value="(.*?)"', page("/sign-in"))[1]
page("/sign-in", name="simulated", password={PASSPHRASE!r}, token=token)
for path in sys.argv[1:]:
    print(*re.sub("<.*?>", " ", page(path), flags=re.DOTALL).split())
"""


def make_old_bundle(top):
    source = top / "old-source"
    source.mkdir(exist_ok=True)
    run("bash", "-c", f"git -C '{ROOT}' archive {OLD_COMMIT} | tar -x -C '{source}'")
    run("bash", source / "provisioning/debian/bundle.sh", top / "old-bundle")


def install_old(top, role):
    """Returns a folder with the installed system's tree."""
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
    if role == "kiosk":  # without a Kinect's driver, which 0.2.0 left to the admin, it needs another sensor
        inside(tree, "sed", "-i", 's/"kinect"/"camera"/', f"{DATA}/settings.toml")
    else:
        shutil.copytree(STORED / "kiosk/models" / KNOWN["model"], tree / "tmp/model")
        inside(tree, WMFT, "model", "install", "/tmp/model")
        inside(tree, WMFT, "hub", "release", "model")
        boot_menu.install_grub(tree)
    (tree / "etc/default/wmft").write_text("WESTON_OPTIONS=--use-pixman\n")
    lengthen_limits(tree, UNITS[role])
    for timer in tree.glob("etc/systemd/system/timers.target.wants/wmft-*"):
        timer.unlink()  # each step is taken by hand
    return work


def bring_update(top, tree, update):
    """Unpack the update, and lay the new bundle and this stage's scripts on the disk."""
    run("install", "-m", "644", update, f"{tree}{UPDATE}")
    inside(tree, "runuser", "-u", "wmft", "--", f"/opt/wmft/releases/{OLD}/bin/python", "-I", "-c", UNPACK)
    run("rm", "-r", f"{tree}{UPDATE}", f"{tree}{BUNDLE}")
    run("cp", "-a", top / "bundle", f"{tree}{BUNDLE}")
    (tree / "opt/new_visit.py").write_text(NEW_VISIT, encoding="utf-8")
    (tree / "opt/browse.py").write_text(BROWSE, encoding="utf-8")


def make_stick(image, *files):
    image.unlink(missing_ok=True)
    run("mkfs.vfat", "-F", "32", "-C", image, 500_000)
    for file in files:
        run("mcopy", "-s", "-i", image, file, "::")
    return image


class Site:
    """A kiosk and a hub as 0.2.0 left them, the stick that goes between them, and one with the update."""

    def __init__(self, top, update, query):
        self._top, self._query = top, query
        self._stick = make_stick(top / "sync.img", STORED / "to-hub/wmft-sync")
        self._update = make_stick(top / "update.img", update)
        for role in UNITS:
            (disk := self.folder(role) / "disk.img").unlink(missing_ok=True)
            run("mkfs.ext4", "-q", "-d", disk.with_name("tree"), disk, "6G")

    def folder(self, role):
        return self._top / f"old-{role}"

    @contextmanager
    def at(self, role):
        with Machine(self.folder(role), tpm=True) as pc:
            pc.until(f"systemctl is-active {UNITS[role]}", 1200)
            pc.ask(f"systemctl stop {KIOSK}")  # its drawing would take most of the processor
            pc.plug_in(self._stick)
            pc.until(f"grep -q {STICK} /proc/mounts")
            yield pc
            pc.ask("sync")

    def syncs(self, pc, role):
        said = pc.ask(f"{WMFT} {SYNC[role]} {STICK} && echo succeeded")
        assert said.endswith("succeeded"), said
        return said

    def updates(self, pc, role):
        """Everything is then still there, and is read whole by the new release."""
        pc.until("[ $(systemctl is-active wmft-update) != activating ]")
        records = set(pc.ask(self._query("SELECT hash FROM records")).split())
        files = pc.ask(FILE_HASHES)
        assert records >= {record["hash"] for record in KNOWN[role]["records"].values()}
        assert ".mp4" in files and KNOWN["model"] in files, files
        pc.plug_in(self._update)
        pc.until("test -s /opt/wmft/history", 2400)
        assert f"updated from {OLD}" in pc.ask("cat /opt/wmft/history"), pc.journal()
        assert pc.ask(f"systemctl is-active {UNITS[role]}") == "active"
        if role == "kiosk":
            pc.screenshot("updated.png")
            pc.ask(f"systemctl stop {KIOSK}")
        assert set(pc.ask(self._query("SELECT hash FROM records WHERE readable")).split()) >= records
        assert pc.ask(FILE_HASHES) == files
        said = pc.ask(f"{WMFT} export csv --origin simulated --out /tmp/out && cat /tmp/out/ratings.csv")
        assert "Wrote" in said and KNOWN["rated_visit"] in said, said
        print(f"The {role} updates from {OLD}, with its {len(records)} records, video and model whole.")


def browse(pc, *paths):
    return pc.ask(f"python3 /opt/browse.py {' '.join(paths)}")


def kiosk_first(site):
    with site.at("kiosk") as pc:
        site.updates(pc, "kiosk")
        visit = pc.ask(f"{IN_RELEASE} /opt/new_visit.py")
        site.syncs(pc, "kiosk")
    with site.at("hub") as pc:
        site.syncs(pc, "hub")
        site.updates(pc, "hub")
        assert "Sign of stroke" in (seen := browse(pc, "/queue")), seen
        assert "too hard" in (seen := browse(pc, f"/visits/{visit}")).lower(), seen
    print("With the kiosk first, the old hub takes its newer records, and shows them once it is updated.")


def hub_first(site):
    with site.at("hub") as pc:
        site.updates(pc, "hub")
        site.syncs(pc, "hub")
        key = recovery_key(run_installer(pc, "hub"))
    with boot_menu.is_locked(site.folder("hub"), key) as pc:
        pc.until(f"systemctl is-active {UNITS['hub']}", 1200)
        assert "Hand to table" in (seen := browse(pc, f"/visits/{KNOWN['visit_on_its_way']}")), seen
    print("The new installer then encrypts the hub, which unlocks by itself and shows its visits.")
    old_kiosk_follows(site)


def old_kiosk_follows(site):
    with site.at("kiosk") as pc:
        said = site.syncs(pc, "kiosk")
        assert "Receipts came" in said and "Installed the model" in said, said
        site.updates(pc, "kiosk")
    print(f"With the hub first, a kiosk on {OLD} goes on syncing with it.")


def try_upgrade(top, query):
    """`query` turns SQL into a command that prints its first column."""
    if not (top / "old-bundle").exists():
        make_old_bundle(top)
    shutil.rmtree(top / "packed", ignore_errors=True)
    (top / "packed").mkdir()
    update = package.pack(top / "bundle/wheels", top / "update.key", top / "packed")
    for role in UNITS:
        bring_update(top, install_old(top, role) / "tree", update)
    kiosk_first(Site(top, update, query))
    hub_first(Site(top, update, query))
