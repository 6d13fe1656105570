"""Against a stand-in for Linux's /proc and /sys."""

import sys
from pathlib import Path

import pytest

from appliance.sync import hardware
from appliance.sync.stick import StickError, the_stick

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /sys")

PCI, USB = "pci0000:00/0000:00:17.0", "pci0000:00/0000:00:14.0/usb2/2-1/2-1:1.0"


def device(root, kind, name, bus, **files):
    place = root / "sys/devices" / bus / kind / name
    place.mkdir(parents=True)
    for file, text in files.items():
        (place / file).write_text(f"{text}\n")
    (root / "sys/class" / kind).mkdir(parents=True, exist_ok=True)
    (root / "sys/class" / kind / name).symlink_to(place)


def test_sticks_are_usb_disks_that_the_system_does_not_run_from(tmp_path):
    device(tmp_path, "block", "sda1", PCI)
    for name in ("sdb1", "sdc1", "sdc2"):
        device(tmp_path, "block", name, USB)
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/mounts").write_text(
        "proc /proc proc rw 0 0\n/dev/sda1 /srv ext4 rw 0 0\n"
        "/dev/sdc2 /var/lib/wmft ext4 rw 0 0\n/dev/sdc2 / ext4 ro 0 0\n/dev/sdc1 /boot/efi vfat rw 0 0\n"
        "/dev/sdb1 /media/MY\\040STICK vfat rw,noexec 0 0\n/dev/sdb1 /mnt/again vfat rw 0 0\n"
    )
    assert hardware.find_sticks(tmp_path) == [Path("/media/MY STICK")]


def test_marks_are_the_board_and_the_permanent_addresses_of_built_in_cards(tmp_path):
    device(tmp_path, "net", "eno1", PCI, device="", address="aa", addr_assign_type=0)
    device(tmp_path, "net", "wlan0", PCI, device="", address="random", addr_assign_type=3)
    device(tmp_path, "net", "enx0", USB, device="", address="dongle", addr_assign_type=0)
    device(tmp_path, "net", "lo", "virtual", address="00", addr_assign_type=0)
    assert hardware.machine_marks(tmp_path) == {"network": ["aa"]}
    device(tmp_path, "dmi", "id", "virtual", product_uuid="1234")
    assert hardware.machine_marks(tmp_path) == {"board": ["1234"], "network": ["aa"]}


def test_the_stick_is_the_only_one_or_the_one_used_before(tmp_path, monkeypatch):
    found = []
    monkeypatch.setattr(hardware, "find_sticks", lambda: found)
    with pytest.raises(StickError, match="no USB stick"):
        the_stick()
    found.append(tmp_path / "a")
    assert the_stick() == tmp_path / "a"
    found.append(tmp_path / "b")
    with pytest.raises(StickError, match="several sticks"):
        the_stick()
    (tmp_path / "b" / "wmft-sync").mkdir(parents=True)
    assert the_stick() == tmp_path / "b"
