"""Debian's own GRUB in the virtual PC, whose menu the installer locks once the records are encrypted."""

import shutil
import time
from contextlib import contextmanager

from tests.maintenance.machine import GRUB_IMAGE, KERNEL_OPTIONS, Machine
from tests.maintenance.tree import inside

MENU = "Advanced options"


def install_grub(tree):
    """The disk has no partitions, so qemu loads GRUB as a kernel. The installer then writes its menu."""
    shutil.copytree(tree / "usr/lib/grub/i386-pc", tree / "boot/grub/i386-pc")
    (tree / "boot/grub/grub.cfg").touch()
    settings = f'GRUB_TERMINAL=console\nGRUB_TIMEOUT=-1\nGRUB_CMDLINE_LINUX="{KERNEL_OPTIONS}"\n'
    (tree / "etc/default/grub").write_text(settings)
    modules = ("biosdisk", "ext2")
    inside(tree, "grub-mkimage", "-O", "i386-pc", "-p", "(hd0)/boot/grub", "-o", f"/{GRUB_IMAGE}", *modules)


def _press(pc, *keys):
    for key in keys:
        pc.press(f"{key} 20")
        time.sleep(0.3)


def _sign_in(pc, key, password):
    _press(pc, key)
    pc.read("Enter username", 60)
    _press(pc, *"admin", "ret", *password, "ret")


@contextmanager
def _at_the_menu(work):
    pc = Machine(work, tpm=True, grub=True)
    try:
        pc.read(MENU, 120)
        yield pc
    finally:
        pc.__exit__()


@contextmanager
def is_locked(work, key):
    """Only the recovery key edits an entry. Yields the PC once it has started with no password."""
    with _at_the_menu(work) as pc:
        _sign_in(pc, "c", "12345")
        pc.read(MENU, 60)
        _press(pc, "down", "ret")
        pc.read("with Linux", 60)
        _sign_in(pc, "e", key.replace("-", ""))
        pc.read("setparams", 60)
    with _at_the_menu(work) as pc:
        _press(pc, "ret")
        with pc:
            assert pc.ask("grep -c -w single /boot/grub/grub.cfg") == "0"
            print("GRUB's menu is edited only with the recovery key, and starts the system without it.")
            yield pc
