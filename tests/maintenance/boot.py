"""Install into a fresh Debian, boot it and mistreat it: .ci/boot DIR [STAGE...]

The stages are wizard, console, restarts, clock, updates, power-cut, uninstall, encryption,
encryption-cuts, hub and upgrade; by default, all.
The blank system and the bundle in DIR are used again if they are there. Screenshots are left in DIR/kiosk.
WMFT_TEST_CPUS sets the number of virtual processors. On a busy host, set WMFT_TEST_SLOW_MOTION=1.
"""

import re
import shlex
import shutil
import sys
import time
from pathlib import Path

from appliance.maintenance import package
from tests.maintenance import encryption_cuts
from tests.maintenance.encrypted import try_encryption
from tests.maintenance.first_day import WMFT, answers_the_wizard, works_at_a_console
from tests.maintenance.machine import OTHER_BOARD, Machine
from tests.maintenance.site import MIGRATES, wheel
from tests.maintenance.tree import BUNDLE, installer, make_bundle, make_tree, run
from tests.maintenance.upgrade import try_upgrade

KIOSK, HUB = "wmft-kiosk.service", "wmft-hub.service"
DATA = "/var/lib/wmft"
KIOSK_STAGES = ("wizard", "console", "restarts", "clock", "updates", "power-cut", "uninstall")
STAGES = (*KIOSK_STAGES, "encryption", "encryption-cuts", "hub", "upgrade")
GOOD, BROKEN = "98.0.0", "99.0.0"
NEVER_STARTS = MIGRATES + "import os, sys\nif sys.orig_argv[-1] == 'kiosk':\n    os._exit(1)\n"
DROP_IN = f"/run/systemd/system/{KIOSK}.d"
SIMULATED = rf"[Service]\nExecStart=\nExecStart={WMFT} demo --fullscreen --form short --out {DATA}/demo\n"
# On its simulated clock the visit goes on however slow the PC is. One in real time needs 30 frames a second.
HEADLESS = SIMULATED.replace("--fullscreen", "--headless") + r"Type=simple\nWatchdogSec=0\nRestart=no\n"
LISTENING = "awk '$4 == \"0A\" {print $2}' /proc/net/tcp /proc/net/tcp6"


def python(*lines, interpreter="python3"):
    """A command that runs them as the kiosk's user."""
    return f"runuser -u wmft -- {interpreter} -I -c {shlex.quote('; '.join(lines))}"


def query(sql, folder=DATA):
    records = f"sqlite3.connect('file:{folder}/records.sqlite?mode=ro', uri=True)"
    return python("import sqlite3", f"print(*(row[0] for row in {records}.execute({sql!r})))")


TRIALS = query("SELECT hash FROM records WHERE kind = 'trial'", f"{DATA}/demo")
IDENTITY = query("SELECT kiosk FROM identity")


def install(top, role):
    """Returns a folder with the installed system's disk."""
    work, tree = top / role, top / role / "tree"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    run("cp", "-a", top / "blank", tree)
    run("cp", "-a", "-T", top / "bundle", f"{tree}{BUNDLE}")
    assert "Nothing was changed" in installer(tree, role, "--dry-run")
    assert not (tree / "opt/wmft").exists()
    installer(tree, role, "--key", f"{BUNDLE}/update.pub")
    assert "stays" in installer(tree, role)
    (tree / "etc/default/wmft").write_text("WESTON_OPTIONS=--use-pixman\n")  # there is no graphics chip
    run("mkfs.ext4", "-q", "-d", tree, work / "disk.img", "10G")
    print(f"The {role} installs from a bundle with no network, and again over itself.")
    return work


def make_stick(work, key):
    """Two updates that borrow the installed libraries, which take too long to compile under emulation."""
    (libraries,) = work.glob("tree/opt/wmft/releases/*/lib/*/site-packages")
    run("mkfs.vfat", "-F", "32", "-C", work / "stick.img", 100_000)
    for version, fault in ((GOOD, ""), (BROKEN, NEVER_STARTS)):
        wheels = wheel(work / version, version, fault, [f"/{libraries.relative_to(work / 'tree')}"])
        run("mcopy", "-i", work / "stick.img", package.pack(wheels, key, wheels), "::")


def comes_up(pc):
    pc.until(f"systemctl is-active {KIOSK}")
    for keys in ("ctrl-alt-f2", "ctrl-alt-delete", "alt-sysrq-b"):
        pc.press(keys)
    time.sleep(30)  # for the keys to act, and the first screen to load
    pc.screenshot("first-start.png")
    assert pc.ask(LISTENING) == ""
    assert pc.ask("cat /sys/class/tty/tty0/active; systemctl is-active getty@tty1") == "tty1\ninactive"
    print("It comes up in the kiosk, with no listening port and no key that leads to a console.")


def comes_back(pc, unit, signal):
    pid = pc.ask(f"systemctl show --value -p MainPID {unit}")
    pc.ask(f"kill -{signal} {pid}")
    took_s = pc.until(
        f"[ $(systemctl show --value -p MainPID {unit}) != {pid} ] && systemctl is-active {unit}"
    )
    if unit == KIOSK:
        pc.screenshot(f"after-{signal.lower()}.png")
    print(f"After SIG{signal}, {unit} is back in {took_s} s.")


def sets_its_clock(pc):
    before_s = int(pc.ask("date +%s"))
    command = python(
        "from datetime import UTC, datetime, timedelta",
        "from appliance.kiosk.staff.admin.system_clock import set_system_clock",
        "set_system_clock(datetime.now(UTC) + timedelta(hours=1))",
        interpreter="/opt/wmft/releases/$(cat /opt/wmft/current)/bin/python",
    )
    assert (answer := pc.ask(command)) == "", answer
    assert int(pc.ask("date +%s")) - before_s > 3500
    print("The kiosk's user sets the clock, although network time is on.")


def takes_updates(pc):
    pc.plug_in("stick.img")
    pc.until("grep -q 'wmft-sda.*noexec' /proc/mounts")
    pc.until(f"grep -q {GOOD} /opt/wmft/proven", 1200)
    pc.until("[ $(systemctl is-active wmft-update) != activating ]")
    assert re.search(f"{BROKEN} failed.* runs again.*\n.*to {GOOD}", pc.ask("cat /opt/wmft/history"))
    assert pc.ask(query("SELECT name FROM sqlite_schema WHERE name = 'rooms'")) == ""
    pc.screenshot("updated.png")
    print("A stick is mounted with nothing executable. Its broken update is undone, and its good one stays.")
    assert pc.ask("systemctl start wmft-sync.service wmft-backup.service") == "", pc.journal()
    assert "may be pulled" in (answer := pc.ask(f"{WMFT} support")), answer
    print("Sync and backup run in their sandboxes, and a support bundle goes onto the stick.")


def starts_a_demo(pc, drop_in):
    pc.ask(f"mkdir {DROP_IN}; printf '{drop_in}' > {DROP_IN}/simulated.conf; systemctl daemon-reload")
    assert pc.ask(f"sync; systemctl restart {KIOSK}") == "", pc.journal()


def begins_a_headless_visit(pc):
    """Returns the confirmed trials as soon as there are two, while the visit goes on."""
    starts_a_demo(pc, HEADLESS)
    pc.until(f"[ $({TRIALS} 2>/dev/null | wc -w) -ge 2 ]", 1800)
    confirmed = set(pc.ask(TRIALS).split())
    assert pc.ask(f"systemctl is-active {KIOSK}") == "active", "the visit ended before the power cut"
    return confirmed


def begins_a_visit(pc):
    """Returns the confirmed trials as soon as there are two."""
    starts_a_demo(pc, SIMULATED)
    pc.until(f"[ $({TRIALS} 2>/dev/null | wc -w) -ge 1 ]", 1200)
    time.sleep(5)
    pc.screenshot("visit.png")
    assert pc.has_sounded()
    pc.until(f"[ $({TRIALS} | wc -w) -ge 2 ]")
    print("A simulated person begins a visit on its screen, with sound.")
    return set(pc.ask(TRIALS).split())


def uninstalls(pc):
    records = query("SELECT count(*) FROM records")
    before = int(pc.ask(records))
    assert "records stay" in pc.ask(f"bash {BUNDLE}/provisioning/debian/install.sh uninstall")
    left = pc.ask("find /etc /opt /usr/local -name '*wmft*'; grep -sl '[a]ppliance' /proc/*/cmdline")
    assert left == "/etc/default/wmft", left  # which is the admin's own
    assert int(pc.ask(records)) >= before > 0
    assert pc.ask("systemctl is-enabled ssh getty@tty1").split() == ["enabled", "enabled"]
    print("Uninstalling leaves the records, and gives back the login prompt and SSH.")


def survives_a_power_cut(work):
    with Machine(work) as pc:
        pc.until(f"systemctl is-active {KIOSK}")
        identity = pc.ask(IDENTITY)
        confirmed = begins_a_visit(pc)
    with Machine(work) as pc:
        pc.until(f"systemctl is-active {KIOSK}")
        assert confirmed <= set(pc.ask(TRIALS).split())
        assert pc.ask(query("PRAGMA integrity_check", f"{DATA}/demo")) == "ok"
        assert pc.ask(IDENTITY) == identity
        print(f"After a power cut in the visit it comes up with all {len(confirmed)} confirmed trials.")


def try_kiosk(top, stages):
    work = install(top, "kiosk")
    make_stick(work, top / "update.key")
    with Machine(work) as pc:
        comes_up(pc)
        if "wizard" in stages:
            answers_the_wizard(pc)
        if "console" in stages:
            works_at_a_console(pc, KIOSK)
        if "restarts" in stages:
            comes_back(pc, KIOSK, "KILL")
            comes_back(pc, KIOSK, "STOP")
        if "clock" in stages:
            sets_its_clock(pc)
        if "updates" in stages:
            takes_updates(pc)
        identity = pc.ask(IDENTITY)
        pc.ask("sync")
    if "power-cut" in stages:
        survives_a_power_cut(work)
    if "uninstall" in stages:
        with Machine(work, OTHER_BOARD) as pc:
            pc.until(f"systemctl is-active {KIOSK}")
            assert len(renewed := pc.ask(IDENTITY)) == len(identity) and renewed != identity
            print("On another board, the same disk starts with an identity of its own.")
            uninstalls(pc)


def try_hub(top):
    page = python(
        "import ssl, urllib.request as web",
        "print(web.urlopen('https://127.0.0.1:8443', context=ssl._create_unverified_context()).read())",
    )
    with Machine(install(top, "hub")) as pc:
        pc.until(f"systemctl is-active {HUB}")
        pc.ask(f"echo a made-up password | {WMFT} hub account add admin --role admin --password-stdin")
        assert "admin" in pc.ask(f"{WMFT} hub account list")
        comes_back(pc, HUB, "KILL")
        pc.until(f"{page} | grep -q Password", 60)
        assert pc.ask("systemctl start wmft-backup.service") == "", pc.journal()
        print("The hub serves its sign-in page over TLS, takes an account, and is backed up.")


def main(top, stages):
    if unknown := set(stages) - set(STAGES):
        sys.exit(f"no such stage: {', '.join(unknown)}\n\n{__doc__}")
    top.mkdir(exist_ok=True)
    for path, make in ((top / "blank", make_tree), (top / "bundle", make_bundle)):
        if not path.exists():
            make(path)
    if not (top / "update.key").exists():
        package.make_keys(top / "update.key")
    shutil.copy(top / "update.pub", top / "bundle")
    start_s = time.monotonic()
    if set(stages) & set(KIOSK_STAGES):
        try_kiosk(top, stages)
    if "encryption" in stages:
        hashes = query("SELECT hash FROM records")
        try_encryption(install(top, "kiosk"), begins_a_headless_visit, TRIALS, hashes)
    if "encryption-cuts" in stages:
        encryption_cuts.main(install(top, "hub") / "tree", top / "cuts")
    if "hub" in stages:
        try_hub(top)
    if "upgrade" in stages:
        try_upgrade(top, query)
    print(f"Passed, in {(time.monotonic() - start_s) / 60:.0f} minutes.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or STAGES)
