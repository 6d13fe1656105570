"""A virtual PC that boots a folder's disk.img, under software emulation."""

import difflib
import itertools
import os
import re
import socket
import subprocess
import time
from uuid import uuid4

from PIL import Image

SOUND, WAV_HEADER_BYTES = "speaker.wav", 44
CPUS = os.environ.get("WMFT_TEST_CPUS", "2")
# On a busy host the product's own time limits run out. A clock that counts instructions keeps them fair.
SLOW_MOTION = bool(os.environ.get("WMFT_TEST_SLOW_MOTION"))
_PROCESSOR = "-smp 1 -icount shift=0" if SLOW_MOTION else f"-smp {CPUS}"
_LIMIT_S = 1800 if SLOW_MOTION else 600
BOARD, OTHER_BOARD = "5d0c6c1e-8f3a-4b7d-9e21-7a4f0b93c1d2", "b7e4a920-16cd-4f58-a3b0-2c9d8e7f6a41"
# The guest has only our own code, and emulating its mitigations is slow.
KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 systemd.debug_shell=ttyS1 mitigations=off"
GRUB_IMAGE = "boot/grub/core.img"
_KEY_NAMES = {":": "shift-semicolon", "-": "minus", " ": "spc"}


def _letters(text):
    return re.sub(r"\W", "", text).lower()


class Machine:
    """It has no network. A root shell on its second serial port stands in for someone with a screwdriver."""

    def __init__(self, work, board=BOARD, tpm=False, grub=False):
        self._work = work
        self._has_shell = False
        options = (
            f"-accel tcg -cpu Nehalem {_PROCESSOR} -m 3G -display none -vga std -nic none -device qemu-xhci "
            f"-audiodev wav,id=speaker,path={SOUND} -device intel-hda -device hda-output,audiodev=speaker "
            f"-drive file=disk.img,format=raw,if=virtio -serial file:console.log "
            f"-serial unix:shell,server=on,wait=off -monitor unix:monitor,server=on,wait=off "
            f"-uuid {board}"
        )
        self._tpm = self._start_tpm(board) if tpm else None
        if tpm:
            options += " -chardev socket,id=tpm,path=tpm -tpmdev emulator,id=tpm,chardev=tpm"
            options += " -device tpm-tis,tpmdev=tpm"
        linux = ["tree/vmlinuz", "-initrd", "tree/initrd.img", "-append", KERNEL_OPTIONS]
        kernel = [f"tree/{GRUB_IMAGE}"] if grub else linux
        for name in ("shell", "monitor"):
            (work / name).unlink(missing_ok=True)
        self._qemu = subprocess.Popen(["qemu-system-x86_64", *options.split(), "-kernel", *kernel], cwd=work)
        self._shell, self._monitor = self._connect("shell"), self._connect("monitor")

    def _start_tpm(self, board):
        """Each board has its own, which keeps its state from one start to the next."""
        (self._work / board).mkdir(exist_ok=True)
        (self._work / "tpm").unlink(missing_ok=True)
        command = f"swtpm socket --tpm2 --tpmstate dir={board} --ctrl type=unixio,path=tpm --terminate"
        tpm = subprocess.Popen(command.split(), cwd=self._work)
        while not (self._work / "tpm").exists():
            assert tpm.poll() is None, "swtpm has ended"
            time.sleep(0.1)
        return tpm

    def _connect(self, name):
        link = socket.socket(socket.AF_UNIX)
        while link.connect_ex(str(self._work / name)):
            assert self._qemu.poll() is None, "qemu has ended"
            time.sleep(0.2)
        link.settimeout(_LIMIT_S)
        return link

    def __enter__(self):
        try:
            self._read_until(self._shell, rb"# $")
        except BaseException:
            self.__exit__()
            raise
        self._has_shell = True
        return self

    def __exit__(self, *_):
        """A power cut: whatever the guest has not written to its disk is gone."""
        self._qemu.kill()
        self._qemu.wait()
        if self._tpm:
            self._tpm.kill()
            self._tpm.wait()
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

    def until(self, condition, limit_s=_LIMIT_S):
        """Returns the seconds that it took for a shell command to succeed."""
        start_s = time.monotonic()
        while not self.ask(f"{condition} && echo yes").endswith("yes"):
            assert time.monotonic() - start_s < limit_s, f"{condition}\n{self.journal()}"
            time.sleep(2)
        return round(time.monotonic() - start_s)

    def journal(self):
        """Emulation is too slow for sound without gaps, and ALSA reports each."""
        if not self._has_shell:
            return ""
        return self.ask("journalctl -b -u 'wmft-*' | grep -v underrun | tail -60")

    def _tell_qemu(self, command):
        self._monitor.sendall(f"{command}\ninfo status\n".encode())
        self._read_until(self._monitor, b"VM status")

    def plug_in(self, image):
        name = f"stick-{uuid4().hex[:8]}"
        self._tell_qemu(f"drive_add 0 if=none,id={name},format=raw,file={image}")
        self._tell_qemu(f"device_add usb-storage,drive={name}")

    def press(self, keys):
        self._tell_qemu(f"sendkey {keys}")

    def read(self, words, limit_s=_LIMIT_S):
        """Wait until the screen has these words. A whole line may be misread by a letter or two."""
        deadline_s, wanted = time.monotonic() + limit_s, _letters(words)
        for layout in itertools.cycle(("3", "11")):  # tesseract's ways of finding text; each misses some
            self._tell_qemu("screendump screen.ppm")
            command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "screen.ppm", "-", "--psm", layout]
            text = subprocess.run(command, capture_output=True, text=True, cwd=self._work).stdout
            lines = [_letters(line) for line in text.splitlines()]
            if wanted in "".join(lines) or difflib.get_close_matches(wanted, lines, cutoff=0.88):
                return
            assert time.monotonic() < deadline_s, f"{words!r} is not in {text!r}\n{self.journal()}"
            time.sleep(2)

    def choose(self, words, place):
        """On the screen with these words, move the focus on by `place` buttons, and press Enter."""
        self._press_slowly(words, [*["right"] * place, "ret"])

    def type_in(self, words, text):
        self._press_slowly(words, [*(_KEY_NAMES.get(letter, letter) for letter in text), "ret"])

    def _press_slowly(self, words, keys):
        """The kiosk ignores a press that comes just after its screen has changed."""
        self.read(words)
        self.ask("sleep 0.6")  # by the guest's clock
        for key in keys:
            self.press(f"{key} 20")  # held for 20 ms, or a slow guest would repeat it
            self.ask("sleep 0.1")

    def screenshot(self, name):
        """Waits for a drawn screen: a blank one or a console has few colours."""
        for _ in range(60):
            self._tell_qemu("screendump screen.ppm")
            with Image.open(self._work / "screen.ppm") as picture:
                picture.save(self._work / name)
                if len(picture.getcolors(2**24)) > 100:
                    return
            time.sleep(2)
        raise AssertionError(f"{name}: the screen is blank, or a console")

    def has_sounded(self):
        return any((self._work / SOUND).read_bytes()[WAV_HEADER_BYTES:])
