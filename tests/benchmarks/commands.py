"""The processor time of `wmft` commands, start-up included, on small and large inputs.

    python -m tests.benchmarks.commands [WORD ...] [--keep DIR] [--limit SECONDS]

Words choose the commands that hold them. The stores are those of `hub_pages`, with 12 and 10,000 visits.
Commands that need a device, a person or a damaged store are left out. Linux only.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from appliance.cli.options import DATA_VARIABLE
from appliance.records import codes
from tests.benchmarks.hub_pages import build, full_trials
from tests.conftest import REAL_DATA

VISITS = (12, 10_000)
CLIPS = REAL_DATA / "wmft-kinect2"
FIRST_CODE = "1000000" + codes.check_digit("1000000")
WITHOUT_INPUT = (
    "--version",
    "--help",
    "model show",
    "norms show",
    "slip --out {out}.pdf",
    "mat print --paper a4 --out {out}.pdf",
    "update keygen {out}",
    "demo --headless --form short --out {out}",
)
WITH_INPUT = (
    "score {clip} --task 12 --arm left",
    "score {clip} --task 12 --arm left --plot {out}.png",
    "score --manifest {clips}",
    "train --manifest {clips} --out {out}",
    "evaluate --manifest {clips}",
    "change {times}",
    "norms fit {grips} --measure grip_kg --worse low --out {folder}/grip.json",
    "norms apply {folder}/grip.json {grips}",
    "hub kiosks",
    "sync status",
    "slip {code} --out {out}.pdf",
    "norms trend {code} --plot {out}.png",
    "cohort",
    "support {folder}",
    *(f"export {kind} --out {{out}}" for kind in ("csv", "redcap", "fhir", "trc", "bids")),
    "model rescore",
    "backup",
    "erase {code} --yes",
)


def copy_rows(source, folder, most):
    """Copy a table's first rows, or all of them."""
    header, *rows = source.read_text().splitlines(keepends=True)
    (folder / source.name).write_text("".join([header, *rows[:most]]))
    return folder / source.name


def make_inputs(folder, store, large):
    shutil.copytree(store, folder / "data")
    for clip in CLIPS.glob("*.bin"):
        (folder / clip.name).symlink_to(clip)
    return {
        "folder": folder,
        "code": FIRST_CODE,
        "clip": CLIPS / f"S03_{'moderate' if large else 'healthy'}_task12.bin",
        "clips": copy_rows(CLIPS / "manifest.csv", folder, None if large else 135),
        "times": copy_rows(REAL_DATA / "stroke-visits.csv", folder, None if large else 30),
        "grips": copy_rows(REAL_DATA / "nhanes-grip.csv", folder, None if large else 100),
    }


def run(command, inputs, limit_s):
    """The seconds of all of a command's processes."""
    with tempfile.TemporaryDirectory() as scratch:
        words = [word.format(out=Path(scratch, "out"), **inputs) for word in command.split()]
        process = subprocess.Popen(
            [sys.executable, "-m", "appliance", *words],
            env=os.environ | {DATA_VARIABLE: str(inputs["folder"] / "data")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit_s, limit_s))
        _, status, used = os.wait4(process.pid, 0)
    outcome = "failed" if status else ""
    return f"{used.ru_utime + used.ru_stime:8.2f} s {outcome:6}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--keep", type=Path, help="build the stores here, or use those that are here")
    parser.add_argument("--limit", type=int, default=120, help="end a process after this processor time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sizes = []
        for visits in VISITS:
            folder = Path(scratch, f"inputs-{visits}")
            store = (options.keep or Path(scratch)) / str(visits)
            if not store.exists():
                build(store, visits, full_trials(folder / "one-visit"))
            sizes.append(make_inputs(folder, store, large=visits == max(VISITS)))
        print(f"{'small':>10}{'large':>17}")
        for command in WITHOUT_INPUT + WITH_INPUT:
            if any(word in command for word in options.words):
                tried = sizes if command in WITH_INPUT else sizes[:1]
                figures = "".join(run(command, inputs, options.limit) for inputs in tried)
                print(f"{figures:36}{command}", flush=True)


if __name__ == "__main__":
    main()
