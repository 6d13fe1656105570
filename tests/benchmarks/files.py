"""Reading and scoring files: python -m tests.benchmarks.files cores|reading|formats [--small]

cores: the 810 clips on two cores against one, by the wall clock, so the machine must be quiet.
reading: a 57 MB recording against release 0.2.0, which is taken from git.
formats: how far results move when real clips are written as other tools would.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from appliance.motion.files import format_csv, read_recording
from appliance.motion.manifest import read_manifest
from appliance.motion.recording import Recording
from appliance.scoring.fas import score_recording
from appliance.scoring.package import shipped_model
from tests.conftest import REAL_DATA, ROOT
from tests.motion import lab_files

MANIFEST = REAL_DATA / "wmft-kinect2" / "manifest.csv"
SET_ASIDE = {"S13", "S15", "S16", "S21"}
FORMATS = (
    "S001.skeleton",
    "gait.c3d",
    "azure.json",
    "whole_body.trc",
    "pose2sim.trc",
    "world.csv",
    "picture.csv",
)
RELEASE_0_2_0 = "f13ba54"
READ = """
import sys, time
from pathlib import Path
from appliance.motion.files import read_recording
def peak_mb():  # this process's own; getrusage would count its parent's
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
before_mb, start_s = peak_mb(), time.process_time()
read_recording(Path(sys.argv[1]))
print(time.process_time() - start_s, peak_mb() - before_mb)
"""


def cores(folder, small):
    clips = read_manifest(MANIFEST)[: 40 if small else None]
    manifest = folder / "clips.csv"
    manifest.write_text("file,task,arm\n" + "".join(f"{c.path},{c.task.number},{c.arm}\n" for c in clips))
    times_s = {1: [], 2: []}
    outputs = set()
    for count in [1, 2] * (1 if small else 3):
        command = [sys.executable, "-m", "appliance", "score", "--manifest", manifest, "--json"]
        start_s = time.perf_counter()
        ran = subprocess.run(
            [*command, f"--cores={count}", f"--data={folder}"], capture_output=True, check=True
        )
        times_s[count].append(time.perf_counter() - start_s)
        outputs.add(ran.stdout)
    assert len(outputs) == 1, "the number of cores changed the results"
    one_s, two_s = map(min, times_s.values())
    print(f"{len(clips)} clips: {one_s:.1f} s on one core, {two_s:.1f} s on two; ratio {one_s / two_s:.2f}")


def reading(folder, small):
    archive = subprocess.run(
        ["git", "archive", RELEASE_0_2_0, "appliance"], cwd=ROOT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    header, *rows = format_csv(read_recording(read_manifest(MANIFEST)[0].path)).splitlines()
    rows = [row.partition(",")[2] for row in rows]
    path = folder / "long.csv"
    with path.open("w") as file:
        print(header, file=file)
        for frame in range(int((5e6 if small else 57e6) / (8 + statistics.fmean(map(len, rows)) + 2))):
            print(f"{frame / 30:.4f},{rows[frame % len(rows)]}", file=file)
    size_mb = path.stat().st_size / 1e6
    times_s = []
    for name, code in {"0.2.0": folder, "now": ROOT}.items():
        environment = os.environ | {"PYTHONPATH": str(code)}
        ran = subprocess.run(
            [sys.executable, "-c", READ, path], cwd=code, env=environment, capture_output=True, check=True
        )
        time_s, memory_mb = map(float, ran.stdout.split())
        times_s.append(time_s)
        print(
            f"{name}: {size_mb:.0f} MB in {time_s:.2f} s and {memory_mb:.0f} MB ({memory_mb / size_mb:.1f}x)"
        )
    print(f"{times_s[0] / times_s[1]:.1f} times as fast")


def formats(folder, small):
    clips = read_manifest(MANIFEST)
    for title, aside, every in (("used in tuning", False, 11), ("set aside", True, 4)):
        print(title)
        chosen = [clip for clip in clips if (clip.person in SET_ASIDE) == aside][::every]
        compare_formats(folder, chosen[: 2 if small else None])


def compare_formats(folder, clips):
    """Beside the formats is the clip itself with 1 mm of noise, which shows how steady a time can be."""
    random = np.random.default_rng(0)
    found = defaultdict(list)
    for clip in clips:
        recording = read_recording(clip.path)
        before = first_score(recording, clip)
        if before.status != "done":
            continue
        noisy_m = random.normal(recording.positions_m, 0.001)
        copies = {"1 mm of noise": Recording.of(recording.times_s, noisy_m)}
        copies |= {name: read_recording(lab_files.write(folder, name, recording)) for name in FORMATS}
        for name, copy in copies.items():
            after = first_score(copy, clip)
            time_s = after.movement_time_s if after.status == "done" else np.nan
            found[name].append(
                (time_s - before.movement_time_s, before.movement_time_s, after.fas == before.fas)
            )
    for name, rows in found.items():
        errors_s, times_s, same = np.array(rows).T
        print(
            f"  {name}: of {len(rows)} clips, the same FAS in {same.mean():.0%}; "
            f"{(abs(errors_s) <= 0.05).mean():.0%} within 0.05 s, "
            f"{(abs(errors_s) <= np.maximum(0.1, 0.1 * times_s)).mean():.0%} within 0.1 s or 10%; "
            f"median error {np.nanmedian(errors_s):+.2f} s; {np.isnan(errors_s).sum()} unscored"
        )


def first_score(recording, clip):
    return score_recording(shipped_model(recording.sensor), recording, clip.task, clip.arm)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    benchmarks = {"cores": cores, "reading": reading, "formats": formats}
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        benchmarks[arguments.what](Path(temporary), arguments.small)
