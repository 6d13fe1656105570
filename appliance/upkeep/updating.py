"""Changing to a new release, and back if it is not healthy. A power cut may come between any two lines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from appliance.errors import UserError
from appliance.records import space
from appliance.records.audit import report_fault
from appliance.records.backup import back_up
from appliance.records.database import BACKUPS
from appliance.records.restore import restore
from appliance.records.store import Store
from appliance.sync.turns import VisitSign
from appliance.upkeep import package, supervisor
from appliance.upkeep.health import count_records
from appliance.upkeep.installation import Installation, run_step
from appliance.upkeep.service import Service

PROBATION_S = 45.0  # longer than the watchdog takes to notice a hang
UNPACKED_TIMES = 6  # the room that a release takes while it is built, over the size of its file


class NotNow(Exception):
    """Nothing is wrong, and the next try may go ahead."""


@dataclass(frozen=True)
class Updater:
    installation: Installation
    folder: Path
    service: Service

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Be the only updater, and first undo an update that was cut short."""
        try:
            lock = FileLock(self.installation.home / "update.lock").acquire(blocking=False)
        except Timeout:
            raise NotNow("another update is running") from None
        with lock:
            if (unproven := self.installation.read("current")) != self.installation.read("proven"):
                self._yield_to_visit()
                self._go_back()
                self.tell(f"the update to {unproven} was cut short, and has been undone")
            (self.folder / supervisor.HOLD).unlink(missing_ok=True)
            yield

    def is_wanted(self, version: str) -> bool:
        newer = package.rank(version) > package.rank(self.installation.read("current"))
        return newer and not self.installation.read(f"failed/{version}")

    def apply(self, update: Path) -> str:
        """Returns the new version. After `UserError` or `NotNow`, the old release is in force."""
        installation = self.installation
        manifest, old = package.read_manifest(update, installation.key), installation.read("current")
        self._check_fit(update, manifest, old)
        self._yield_to_visit()
        if installation.read(built := f"releases/{manifest.version}/built") != manifest.model_dump_json():
            installation.add(manifest.version, package.checked_wheels(update, manifest))
            installation.write(built, manifest.model_dump_json())
        self._change_to(manifest.version, old)
        installation.keep_only(manifest.version, old)
        installation.note(f"updated from {old} to {manifest.version}")
        return manifest.version

    def tell(self, problem: str) -> None:
        """Put it in the history, and among the faults that staff and the hub see."""
        if self.installation.note(problem):
            with suppress(UserError), Store.open(self.folder, create=False) as store:
                report_fault(store, "update", problem)

    def _check_fit(self, update: Path, manifest: package.Manifest, old: str) -> None:
        if manifest.platform != (here := package.this_platform()):
            raise UserError(f"{update.name}: it is for {manifest.platform}, and this machine is {here}")
        if package.rank(manifest.version) <= package.rank(old):
            raise UserError(f"{update.name}: {manifest.version} is not newer than {old}, which is installed")
        needed = UNPACKED_TIMES * update.stat().st_size + space.NEEDED_BYTES
        if space.free_bytes(self.installation.home) < needed:
            raise UserError(f"{update.name}: it needs {needed // 10**6} MB of the disk; free some space")

    def _yield_to_visit(self) -> None:
        if VisitSign(self.folder).is_up():
            raise NotNow("a visit is under way")

    def _change_to(self, new: str, old: str) -> None:
        records = self._stop_and_back_up()
        self.installation.write("current", new)
        try:
            check = ("update", "check", "--data", str(self.folder), "--records", str(records))
            run_step("its health check", self.installation.command(new, *check))
            self.service.start()
            self._see_through_probation()
        except UserError as error:
            self.installation.write(f"failed/{new}", str(error))
            self._go_back()
            raise UserError(f"the update to {new} was undone, and {old} runs again: {error}") from error
        self.installation.write("proven", new)

    def _stop_and_back_up(self) -> int:
        """Returns the number of records in the backup."""
        self._yield_to_visit()
        self.service.stop()
        try:
            with Store.open(self.folder) as store:
                self.installation.write("backup", back_up(store, actor="update").name)
                return count_records(store)
        except (UserError, OSError):
            self.service.start()
            raise

    def _see_through_probation(self) -> None:
        life, end_s = self.service.life(), time.monotonic() + PROBATION_S
        while life and self.service.life() == life:
            if time.monotonic() >= end_s:
                return
            time.sleep(min(1.0, PROBATION_S))
        raise UserError("it started, and then stopped or hung")

    def _go_back(self) -> None:
        """The restore undoes any migration, and keeps each record that was made after the backup."""
        installation = self.installation
        self.service.stop()
        try:
            restore(self.folder, self.folder / BACKUPS / installation.read("backup"), actor="update")
            installation.write("current", installation.read("proven"))
            installation.keep_only(installation.read("proven"))
        finally:
            with suppress(UserError):  # it keeps being restarted, and says on its screen what it lacks
                self.service.start()
