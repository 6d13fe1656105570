"""From video files to the body and the right hand, against mediapipe's pose and hands.

python -m tests.benchmarks.pose_speed MEDIAPIPE_PYTHON [ROUNDS]

Each side reads the six real clips of arms in alternate rounds, in a process that has already read one.
mediapipe runs with its defaults, which seek two hands, and again seeking only one, as the kiosk does.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise

import numpy as np

from appliance.motion.skeleton import Joint
from appliance.motion.table import rays_of
from appliance.protocol.tasks import Arm
from appliance.sensors.pose.hands import HandTracker
from appliance.sensors.pose.tracker import PoseTracker
from tests.benchmarks.hand_accuracy import pictures_in
from tests.benchmarks.mediapipe_side import mediapipe_in
from tests.conftest import REAL_DATA
from tests.sensors.rigs import MODELS


def with_bodies(pictures):
    """As in `PoseSensor`, the next picture's body is sought on a thread while the caller finds the hand."""
    pose = PoseTracker(MODELS)
    with ThreadPoolExecutor(1) as thread:
        begun = ((picture, thread.submit(pose.track, picture)) for picture in pictures)
        for (picture, tracking), _ in pairwise(chain(begun, [None])):
            yield picture, tracking.result().bodies


def ours(paths):
    wall_s = time.perf_counter()
    cpu_s = time.process_time()
    frames = []
    for path in paths:
        hands = HandTracker(MODELS)
        for picture, (body,) in with_bodies(pictures_in(path)):
            wrist_px = picture.pixels_of(rays_of(body.positions_m[Joint.WristRight]))
            frames.append({"wrist": wrist_px, "hands": hands.track(picture, body, Arm.RIGHT)})
    return time.perf_counter() - wall_s, time.process_time() - cpu_s, frames


def main(python, rounds=3):
    paths = sorted((REAL_DATA / "arm-videos").glob("*.mkv"))
    with mediapipe_in(python) as theirs:
        sides = {
            "ours": ours,
            "mediapipe": lambda paths: theirs(paths, with_pose=True, most_hands=2),
            "mediapipe, one hand": lambda paths: theirs(paths, with_pose=True, most_hands=1),
        }
        for read in sides.values():
            read(paths[:1])
        runs = [{name: read(paths) for name, read in sides.items()} for _ in range(int(rounds))]
    frames = {name: run[2] for name, run in runs[0].items()}
    count = len(frames["ours"])
    times_ms = {name: np.median([run[name][:2] for run in runs], axis=0) * 1000 / count for name in sides}
    print(f"{count} frames{'elapsed ms':>23}{'processor ms':>14}{'times ours':>16}{'with a hand':>13}")
    for name, (wall_ms, cpu_ms) in times_ms.items():
        wall_ratio, cpu_ratio = times_ms[name] / times_ms["ours"]
        with_hand = sum(bool(frame["hands"]) for frame in frames[name])
        print(f"{name:21}{wall_ms:12.1f}{cpu_ms:14.1f}{wall_ratio:10.2f}{cpu_ratio:6.2f}{with_hand:13}")
    our_px, their_px = (np.array([f["wrist"] for f in frames[name]], float) for name in ("ours", "mediapipe"))
    print(f"right wrists apart: median {np.nanmedian(np.linalg.norm(our_px - their_px, axis=1)):.1f} px")


if __name__ == "__main__":
    main(*sys.argv[1:])
