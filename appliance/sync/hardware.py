"""What sync asks of the operating system: which sticks are in, and which computer this is."""

import re
import sys
from contextlib import suppress
from pathlib import Path

Marks = dict[str, list[str]]

_REMOVABLE_DRIVE = 2  # GetDriveType's DRIVE_REMOVABLE
_SYSTEM_MOUNTS = ("/boot", "/efi")


def find_sticks(root: Path = Path("/")) -> list[Path]:
    """The top folder of each mounted USB stick. A USB disk that the system runs from is not one."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.windll.kernel32
        drives = [f"{chr(ord('A') + bit)}:\\" for bit in range(26) if kernel.GetLogicalDrives() >> bit & 1]
        removable = [drive for drive in drives if kernel.GetDriveTypeW(drive) == _REMOVABLE_DRIVE]
        # An empty card reader has a letter too, but no volume.
        return [
            Path(d) for d in removable if kernel.GetVolumeInformationW(d, None, 0, None, None, None, None, 0)
        ]
    first_mount: dict[str, str] = {}
    system: set[str] = set()
    for line in _text(root / "proc/self/mounts").splitlines():
        device, escaped = line.split(" ")[:2]
        place = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), escaped)
        if device.startswith("/dev/") and _on_usb(root / "sys/class/block" / Path(device).name):
            first_mount.setdefault(device, place)
            if place == "/" or place.startswith(_SYSTEM_MOUNTS):
                system.add(device)
    return [Path(place) for device, place in first_mount.items() if device not in system]


def machine_marks(root: Path = Path("/")) -> Marks:
    """What belongs to this computer and not to its disk, by kind. A kind that cannot be read is left out.

    Linux shows the board's id to root alone, so the addresses of built-in network cards serve as well.
    """
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\HardwareConfig") as key:
            return {"board": [winreg.QueryValueEx(key, "LastConfig")[0]]}
        return {}
    boards = ["sys/class/dmi/id/product_uuid", "sys/firmware/devicetree/base/serial-number"]
    cards = [
        card
        for card in sorted(root.glob("sys/class/net/*"))
        if (card / "device").exists() and not _on_usb(card) and _text(card / "addr_assign_type") == "0"
    ]  # an address of type 0 is the card's permanent one
    marks = {
        "board": [mark for board in boards if (mark := _text(root / board))],
        "network": [mark for card in cards if (mark := _text(card / "address"))],
    }
    return {kind: found for kind, found in marks.items() if found}


def _on_usb(device: Path) -> bool:
    return any(re.fullmatch(r"usb\d+", part) for part in device.resolve().parts)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape").strip("\0\n ")
    except OSError:
        return ""
