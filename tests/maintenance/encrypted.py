"""The encryption stage of boot.py: a kiosk with release 0.2.0's records is encrypted and mistreated."""

import json
import shlex

from tests.maintenance.encryption_cuts import DELETED, RECORDS, SECRETS, plain_secrets, recovery_key
from tests.maintenance.first_day import WMFT
from tests.maintenance.machine import OTHER_BOARD, Machine
from tests.maintenance.tree import BUNDLE, run

KIOSK = "wmft-kiosk.service"
DATA = "/var/lib/wmft"
STATE = "/var/lib/wmft-encryption"
INSTALL = f"bash {BUNDLE}/provisioning/debian/install.sh"
SECOND_DISK = f"nofail,x-systemd.requires=unlock-wmft.service,x-systemd.before={KIOSK}"  # as the docs advise
SWAPPED = "a page that was swapped out"
LATER = "written after the records were encrypted"
KNOWN = json.loads((RECORDS.parent / "known.json").read_text())["kiosk"]
HASHES = {record["hash"] for record in KNOWN["records"].values()}
(VIDEO,) = (path.relative_to(RECORDS) for path in RECORDS.glob("videos/*/*"))
# The programs on the disk hold the other secrets' words too.
PERSONAL = (*(secret for secret in SECRETS if secret.isdigit()), *HASHES, DELETED, SWAPPED)
FILMED = "the frames of a face"


def lengthen_limits(tree, unit):
    """So that a busy host fails no stage that is about something else. The first stages keep the limits."""
    (folder := tree / f"etc/systemd/system/{unit}.d").mkdir(exist_ok=True)
    (folder / "slow.conf").write_text("[Service]\nTimeoutStartSec=1200\nWatchdogSec=600\n")


def make_plain_disk(work):
    """The installed tree with old records, a video, and a swap file that has been used."""
    tree = work / "tree"
    data = tree / DATA.lstrip("/")
    owner = data.stat()
    run("cp", "-r", "-T", RECORDS, data)
    (data / VIDEO).write_text(FILMED * 10_000)
    run("chown", "-R", f"{owner.st_uid}:{owner.st_gid}", data)
    (tree / "swap").write_text(SWAPPED * 500_000)
    (tree / "swap").chmod(0o600)
    run("mkswap", tree / "swap")
    (tree / "etc/fstab").write_text("/swap none swap sw 0 0\n")
    lengthen_limits(tree, KIOSK)
    (work / "disk.img").unlink(missing_ok=True)
    run("mkfs.ext4", "-q", "-d", tree, work / "disk.img", "5G")


def write_secret(words, path):
    """A command that does so without the words appearing in the shell's history."""
    return f"echo {shlex.quote(words[::-1])} | rev >{path}"


def run_installer(pc, role):
    """Returns what it said, once it has encrypted the records."""
    pc.ask(f"systemd-run sh -c '{INSTALL} {role} >/run/installer.txt 2>&1; touch /run/installer-ended'")
    pc.until("test -e /run/installer-ended", 3600)
    said = pc.ask("cat /run/installer.txt")
    assert "Installed." in said and "The records are encrypted" in said, said
    return said


def is_encrypted_by_the_installer(pc):
    """Returns the recovery key."""
    pc.until("test -e /dev/tpmrm0 && swapon --show | grep -q swap")
    pc.ask(f"{write_secret(DELETED, f'{DATA}/old')}; sync; rm {DATA}/old")
    said = run_installer(pc, "kiosk")
    pc.ask(f"echo tmpfs {DATA}/journal tmpfs {SECOND_DISK} >>/etc/fstab; sync")
    print("The installer encrypts a kiosk that holds release 0.2.0's records.")
    return recovery_key(said)


def has_the_old_records(pc, hashes):
    assert set(pc.ask(hashes).split()) >= HASHES
    assert pc.ask(f"stat -c %s {DATA}/{VIDEO}; head -c {len(FILMED)} {DATA}/{VIDEO}").split("\n") == [
        str(len(FILMED) * 10_000),
        FILMED,
    ]


def starts_unattended(pc):
    pc.until(f"systemctl is-active {KIOSK}", 1200)
    pid = f"$(systemctl show --value -p MainPID {KIOSK})"
    assert pc.ask(f"grep -z ^TMPDIR= /proc/{pid}/environ | tr -d '\\0'") == f"TMPDIR={STATE}/tmp"
    for folder in (DATA, f"{STATE}/tmp", "/var/spool/cups"):
        unit = "cups" if "cups" in folder else KIOSK
        inside = f"/proc/$(systemctl start {unit}; systemctl show --value -p MainPID {unit})/root{folder}"
        assert pc.ask(write_secret(LATER, f"{inside}/later")) == ""
    pc.ask(f"{write_secret(LATER, '/run/later')}; logger -f /run/later; journalctl --sync; sync")
    pc.ask(f"systemctl stop {KIOSK}")  # its drawing would take most of the processor
    assert pc.ask("swapon --show") == ""
    assert "tmpfs" in pc.ask(f"findmnt {DATA}/journal")
    check = "from appliance.doctor.data_folder import Path, check_encryption; print(check_encryption(Path()))"
    python = "/opt/wmft/releases/*/bin/python"
    assert "with fscrypt" in pc.ask(f"cd {DATA}; runuser -u wmft -- {python} -I -c '{check}'")
    print("It starts unattended, with no swap.")


def opens_only_with_the_key(pc, key):
    pc.until("grep -q tty8 /sys/class/tty/tty0/active", 1200)  # reading the screen meanwhile starves the PC
    pc.read("Type the recovery key")
    assert pc.ask(f"systemctl is-active {KIOSK}; test -e {DATA}/records.sqlite && echo open") == "inactive"
    assert "locked" in pc.ask(f"{WMFT} backup")
    assert "key not available" in pc.ask(f"touch {DATA}/stray")
    pc.type_in("Type the recovery key", "12345")
    pc.type_in("That is not the recovery key", key.replace("-", ""))
    pc.until(f"systemctl is-active {KIOSK}", 1200)
    print("On another PC it stays locked, and takes no file, until the recovery key is typed.")


def try_encryption(work, begins_a_visit, trials, hashes):
    """`trials` and `hashes` are commands that list the visit's confirmed trials and the kiosk's records."""
    make_plain_disk(work)
    before = plain_secrets(work / "disk.img", (*PERSONAL, FILMED))
    assert before >= {*PERSONAL, FILMED} - {DELETED}, before
    with Machine(work, tpm=True) as pc:
        key = is_encrypted_by_the_installer(pc)
    with Machine(work, tpm=True) as pc:
        starts_unattended(pc)
        has_the_old_records(pc, hashes)
        confirmed = begins_a_visit(pc)
    found = plain_secrets(work / "disk.img", (*PERSONAL, FILMED, LATER, key, *confirmed))
    assert not found, found
    print("The disk holds no code, record, video, deleted file, swapped page or key in plain.")
    with Machine(work, OTHER_BOARD, tpm=True) as pc:
        opens_only_with_the_key(pc, key)
        pc.ask(f"systemctl stop {KIOSK}")
        assert confirmed <= set(pc.ask(trials).split())
        print(f"The power cut in the visit lost none of its {len(confirmed)} confirmed trials.")
        assert "stay encrypted" in pc.ask(f"{INSTALL} uninstall")
        assert pc.ask(f"fscrypt lock --quiet {DATA}") == ""
        assert "are encrypted" in pc.ask(f"bash {BUNDLE}/provisioning/debian/encrypt.sh unlock </dev/null")
        has_the_old_records(pc, hashes)
        print("After an uninstall, the second PC's own TPM opens every record.")
