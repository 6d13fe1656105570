"""Install into a fresh Debian, boot it and mistreat it: python -m tests.upkeep.boot DIR

It needs root on Debian 12, with debootstrap, qemu-system-x86, apt-utils, dosfstools and mtools. The tree and
the bundle in DIR are used again if they are there. Screenshots are left in DIR.
"""

import shutil
import sys
import time
from pathlib import Path
from zipfile import ZipFile

from appliance.upkeep import package
from tests.upkeep.machine import Machine, installer, make_bundle, make_tree, run

UNIT = "wmft-kiosk.service"
NEXT_VERSION = "99.0.0"
SIMULATED = (
    r"[Service]\nExecStart=\nExecStart=/usr/local/bin/wmft demo --fullscreen --form short"
    r" --out /var/lib/wmft/demo\n"
)
QUERY = (
    "runuser -u wmft -- python3 -c 'import sqlite3, sys; db = sqlite3.connect(\"/var/lib/wmft/demo/"
    "records.sqlite\"); print(*(row[0] for row in db.execute(sys.argv[1])))' "
)
TRIALS = QUERY + "\"SELECT hash FROM records WHERE kind = 'trial'\""


def prepare(work):
    tree, bundle = work / "tree", work / "bundle"
    for path, make in ((tree, make_tree), (bundle, make_bundle)):
        if not path.exists():
            make(path)
    if not (work / "update.key").exists():
        shutil.copy(package.make_keys(work / "update.key"), bundle)
    installer(tree, bundle, "uninstall")
    for _ in range(2):
        installer(tree, bundle, "kiosk", "--key", "/mnt/update.pub")
    (tree / "etc/default/wmft").write_text("WESTON_OPTIONS=--use-pixman\n")  # there is no graphics chip
    (work / "disk.img").unlink(missing_ok=True)
    run("mkfs.ext4", "-q", "-d", tree, work / "disk.img", "10G")
    make_stick(work)


def make_stick(work):
    """A FAT32 stick with the bundle's own release, signed under a later number."""
    shutil.rmtree(work / "next", ignore_errors=True)
    wheels = shutil.copytree(work / "bundle/wheels", work / "next")
    (own,) = wheels.glob("wmft_kiosk-*")
    old, new = f"wmft_kiosk-{own.name.split('-')[1]}", f"wmft_kiosk-{NEXT_VERSION}"
    with ZipFile(own) as source, ZipFile(wheels / own.name.replace(old, new), "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            if name.startswith(old):
                content = content.replace(own.name.split("-")[1].encode(), NEXT_VERSION.encode())
            copy.writestr(name.replace(old, new), content)
    own.unlink()
    (work / "stick.img").unlink(missing_ok=True)
    run("mkfs.vfat", "-F", "32", "-C", work / "stick.img", 600_000)
    run("mcopy", "-i", work / "stick.img", package.pack(wheels, work / "update.key", wheels), "::")


def comes_up(pc):
    pc.until(f"systemctl is-active {UNIT}")
    time.sleep(3)
    pc.screenshot("first-start.png")
    assert pc.ask("awk '$4 == \"0A\"' /proc/net/tcp /proc/net/tcp6") == "", "a port is listening"
    assert "inactive" in pc.ask("systemctl is-active getty@tty1")
    print("It comes up in the kiosk, with no listening port and no login prompt.")


def comes_back(pc, signal):
    pid = pc.ask(f"systemctl show --value -p MainPID {UNIT}")
    pc.ask(f"kill -{signal} {pid}")
    took_s = pc.until(
        f"[ $(systemctl show --value -p MainPID {UNIT}) != {pid} ] && systemctl is-active {UNIT}"
    )
    print(f"After SIG{signal} it is back in {took_s} s.")


def takes_an_update(pc):
    pc.plug_in("stick.img")
    pc.until("grep -q 'wmft-sda.*noexec' /proc/mounts", 60)
    took_s = pc.until(f"grep -q {NEXT_VERSION} /opt/wmft/proven", 600)
    print(f"A stick is mounted with nothing executable, and its update is proven in {took_s} s.")
    for job in ("sync", "backup"):
        assert pc.ask(f"systemctl start wmft-{job}.service") == ""
    assert "may be pulled" in pc.ask("/usr/local/bin/wmft support")
    print("Sync and backup run in their sandboxes, and a support bundle goes onto the stick.")


def begins_a_visit(pc):
    """Returns the trials that are confirmed when it is under way."""
    folder = f"/etc/systemd/system/{UNIT}.d"
    pc.ask(f"mkdir {folder}; printf '{SIMULATED}' > {folder}/simulated.conf; sync; systemctl daemon-reload")
    assert pc.ask(f"systemctl restart {UNIT}") == ""
    pc.until(f"[ $({TRIALS} | wc -w) -ge 2 ]", 900)
    pc.screenshot("visit.png")
    return set(pc.ask(TRIALS).split())


def outlives_a_power_cut(work, confirmed):
    with Machine(work) as pc:
        pc.until(f"systemctl is-active {UNIT}")
        assert confirmed <= set(pc.ask(TRIALS).split())
        assert pc.ask(f"{QUERY} 'PRAGMA integrity_check'") == "ok"
    print(f"After a power cut in a visit it comes up with all {len(confirmed)} confirmed trials.")


def main(work):
    work.mkdir(exist_ok=True)
    prepare(work)
    with Machine(work) as pc:
        comes_up(pc)
        comes_back(pc, "KILL")
        comes_back(pc, "STOP")
        takes_an_update(pc)
        confirmed = begins_a_visit(pc)
    outlives_a_power_cut(work, confirmed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
