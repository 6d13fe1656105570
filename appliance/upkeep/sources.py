"""Where updates come from: the top of a stick, or what the hub offers. Neither is trusted."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from appliance.errors import UserError
from appliance.records.database import DATABASE
from appliance.records.store import Store
from appliance.sync import hardware, network
from appliance.sync.kiosk_side import KioskSide
from appliance.upkeep import package

OFFERED = "updates"  # in the hub's data folder, one for each platform


def offer(folder: Path, update: Path, key: Path) -> package.Manifest:
    """Check an update, and make it the one that this hub gives to kiosks of its platform."""
    manifest = package.read_manifest(update, key)
    for _ in package.checked_wheels(update, manifest):
        pass
    (folder / OFFERED).mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = shutil.copyfile(update, folder / OFFERED / "draft")
    for earlier in (folder / OFFERED).glob(package.file_name("*", manifest.platform)):
        earlier.unlink()
    draft.replace(draft.with_name(package.file_name(manifest.version, manifest.platform)))
    return manifest


def offered(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in (folder / OFFERED).glob(f"*{package.SUFFIX}")}


def waiting(folder: Path, download: Path, is_wanted: Callable[[str], bool]) -> Iterator[Path]:
    """The updates whose names promise a wanted version: those on sticks, newest first, then the hub's."""
    on_sticks = {path.name: path for top in hardware.find_sticks() for path in top.glob(f"*{package.SUFFIX}")}
    for name in _wanted(list(on_sticks), is_wanted):
        yield on_sticks[name]
    if (address := network.SyncSettings.load(folder).hub_address) is None or not (folder / DATABASE).exists():
        return
    with Store.open(folder) as store:
        side = KioskSide(store)
        card, keys = side.paired_hub(), side.keys
    try:
        for name in _wanted(network.offered_updates(address, card, keys), is_wanted)[:1]:
            # It is kept until it has been tried, so that a visit does not cost a second download.
            if not (download / name).exists():
                shutil.rmtree(download, ignore_errors=True)
                download.mkdir()
                network.fetch_update(address, card, keys, name, download / "draft", package.LIMIT_BYTES)
                (download / "draft").replace(download / name)
            yield download / name
    except UserError:
        return  # sync reports a hub that cannot be reached


def _wanted(names: list[str], is_wanted: Callable[[str], bool]) -> list[str]:
    versions = {name: version for name in names if (version := package.version_in(name))}
    wanted = [name for name, version in versions.items() if is_wanted(version)]
    return sorted(wanted, key=lambda name: package.rank(versions[name]), reverse=True)
