"""A fresh Debian of this machine's release, and the installer run in it."""

import platform
import subprocess

from tests.conftest import ROOT
from tests.sensors.rigs.real_freenect import source_archive

# With a time service, an SSH server and GRUB, as Debian's own installer leaves a PC; and a printer.
SYSTEM = (
    "linux-image-amd64 systemd-sysv udev dbus systemd-timesyncd openssh-server grub2-common grub-pc-bin "
    "cups-ipp-utils"
)
BUNDLE = "/mnt"


def run(*command):
    """Its output is shown only if it fails."""
    ran = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert ran.returncode == 0, f"{command}\n{ran.stdout[-4000:]}"
    return ran.stdout


def inside(tree, *command, offline=False):
    clean = ["env", "-i", "PATH=/usr/bin:/usr/sbin", "DEBIAN_FRONTEND=noninteractive"]
    apart = ["unshare", "--mount", "--pid", "--fork", f"--mount-proc={tree}/proc", *["--net"] * offline]
    return run(*apart, *clean, "chroot", tree, "eatmydata", *command)


def make_tree(tree):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    run("debootstrap", "--variant=minbase", "--include=eatmydata", release, tree)
    (tree / "etc/hosts").write_text("127.0.0.1 localhost\n")  # as Debian's own installer does
    (tree / "etc/initramfs-tools/conf.d").mkdir(parents=True)
    (tree / "etc/initramfs-tools/conf.d/small").write_text("MODULES=list\nCOMPRESS=gzip\n")
    (tree / "etc/initramfs-tools/modules").write_text("virtio_pci\nvirtio_blk\next4\ncrc32c_generic\n")
    inside(tree, "apt-get", "install", "-qq", "--no-install-recommends", *SYSTEM.split())


def make_bundle(bundle):
    run("bash", ROOT / "provisioning/debian/bundle.sh", bundle, source_archive())


def installer(tree, *arguments):
    """From the bundle that has been copied into the tree, with no network."""
    return inside(tree, "bash", f"{BUNDLE}/provisioning/debian/install.sh", *arguments, offline=True)
