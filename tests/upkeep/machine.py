"""A Debian tree that the installer has run in, and a virtual PC that boots it."""

import re
import socket
import subprocess
import time
from uuid import uuid4

from PIL import Image

from tests.conftest import ROOT


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


def inside(tree, *command, bundle=None):
    """Run in the tree. With a bundle, that is at /mnt, and there is no network."""
    clean = 'exec env -i PATH=/usr/bin:/usr/sbin DEBIAN_FRONTEND=noninteractive chroot "$@"'
    script = f'mount --bind -o ro "$0" "$1/mnt" && {clean}' if bundle else clean
    apart = ["unshare", "--mount", "--pid", "--fork", f"--mount-proc={tree}/proc", *["--net"] * bool(bundle)]
    run(*apart, "sh", "-c", script, bundle or "-", tree, "eatmydata", *command)


def make_tree(tree):
    packages = "--include=systemd-sysv,udev,dbus,eatmydata"
    run("debootstrap", "--variant=minbase", packages, "bookworm", tree)
    (tree / "etc/initramfs-tools/conf.d").mkdir(parents=True)
    (tree / "etc/initramfs-tools/conf.d/small").write_text("MODULES=list\nCOMPRESS=gzip\n")
    (tree / "etc/initramfs-tools/modules").write_text("virtio_pci\nvirtio_blk\next4\ncrc32c_generic\n")
    inside(tree, "apt-get", "install", "-qq", "--no-install-recommends", "linux-image-amd64")


def make_bundle(bundle):
    run("bash", ROOT / "provisioning/debian/bundle.sh", bundle)


def installer(tree, bundle, *arguments):
    inside(tree, "bash", "/mnt/provisioning/debian/install.sh", *arguments, bundle=bundle)


class Machine:
    """It has no network. A root shell on its second serial port stands in for someone with a screwdriver."""

    def __init__(self, work):
        self._work, tree = work, work / "tree"
        options = (
            f"-accel tcg -cpu Nehalem -smp 2 -m 3G -display none -vga std -nic none -device qemu-xhci "
            f"-drive file=disk.img,format=raw,if=virtio -serial file:console.log "
            f"-serial unix:shell,server=on,wait=off -monitor unix:monitor,server=on,wait=off "
            f"-kernel {tree.name}/vmlinuz -initrd {tree.name}/initrd.img"
        )
        kernel = "root=/dev/vda rw console=ttyS0 systemd.debug_shell=ttyS1"
        for name in ("shell", "monitor"):
            (work / name).unlink(missing_ok=True)
        self._qemu = subprocess.Popen(["qemu-system-x86_64", *options.split(), "-append", kernel], cwd=work)
        self._shell, self._monitor = self._connect("shell"), self._connect("monitor")

    def _connect(self, name):
        link = socket.socket(socket.AF_UNIX)
        while link.connect_ex(str(self._work / name)):
            assert self._qemu.poll() is None, "qemu has ended"
            time.sleep(0.2)
        link.settimeout(600)
        return link

    def __enter__(self):
        try:
            self._read_until(self._shell, rb"# $")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        """A power cut: whatever the guest has not written to its disk is gone."""
        self._qemu.kill()
        self._qemu.wait()
        self._shell.close()
        self._monitor.close()

    @staticmethod
    def _read_until(link, pattern):
        heard = b""
        while not (found := re.search(pattern, heard, re.DOTALL)):
            more = link.recv(65536)
            assert more, "qemu has ended"
            heard += more
        return found

    def ask(self, command):
        mark = uuid4().hex[:8]
        self._shell.sendall(f"echo {mark}'<'; ({command}) 2>&1 | cat; echo {mark}'>'\n".encode())
        answer = self._read_until(self._shell, f"{mark}<(.*){mark}>".encode())[1]
        return answer.decode(errors="replace").replace("\r", "").strip()

    def until(self, condition, limit_s=300):
        """Returns the seconds that it took for a shell command to succeed."""
        start_s = time.monotonic()
        while not self.ask(f"{condition} && echo yes").endswith("yes"):
            assert time.monotonic() - start_s < limit_s, self.ask("journalctl -n 60 -u 'wmft-*'")
            time.sleep(1)
        return round(time.monotonic() - start_s)

    def _tell_qemu(self, command):
        self._monitor.sendall(f"{command}\ninfo status\n".encode())
        self._read_until(self._monitor, b"VM status")

    def plug_in(self, image):
        self._tell_qemu(f"drive_add 0 if=none,id=stick,format=raw,file={image}")
        self._tell_qemu("device_add usb-storage,drive=stick")

    def screenshot(self, name):
        self._tell_qemu("screendump screen.ppm")
        with Image.open(self._work / "screen.ppm") as picture:
            picture.save(self._work / name)
            assert len(picture.getcolors(2**24)) > 100, "the screen is blank, or a console"
