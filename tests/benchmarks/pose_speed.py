"""From video files to joints, against mediapipe 0.10.21 in an environment of its own.

python -m venv mediapipe && mediapipe/bin/pip install mediapipe==0.10.21
python -m tests.benchmarks.pose_speed mediapipe/bin/python

Each side reads the six real clips in a process that has already read them once, in alternate rounds.
"""

import json
import subprocess
import sys
import time

import numpy as np

from appliance.motion.skeleton import Joint
from appliance.sensors.pictures import Lens
from appliance.sensors.settings import USUAL_VIEW_DEG
from appliance.sensors.video_file import read_video
from tests.conftest import REAL_DATA
from tests.sensors.rigs import MODELS

ROUNDS = 3
THEIRS = """
import json, sys, time
import cv2, mediapipe

def wrists(path):
    video, found = cv2.VideoCapture(path), []
    with mediapipe.solutions.pose.Pose(model_complexity=1) as pose:
        while (read := video.read())[0]:
            marks = pose.process(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)).pose_landmarks
            found.append([marks.landmark[16].x * 640, marks.landmark[16].y * 480] if marks else [None] * 2)
    return found

for _ in sys.stdin:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    points = [point for path in sys.argv[1:] for point in wrists(path)]
    print(json.dumps([time.perf_counter() - wall_s, time.process_time() - cpu_s, points]), flush=True)
"""


def ours(paths):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    wrists_m = np.concatenate([read_video(path, MODELS).positions_m[:, Joint.WristRight] for path in paths])
    lens = Lens.from_view(640, 480, USUAL_VIEW_DEG)
    points_px = lens.centre_px - wrists_m[:, :2] / wrists_m[:, 2:] * lens.focal_px
    return time.perf_counter() - wall_s, time.process_time() - cpu_s, points_px


def main(python):
    paths, rounds = sorted((REAL_DATA / "arm-videos").glob("*.mkv")), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, "-c", THEIRS, *paths], text=True, **pipes) as mediapipe:
        for _ in range(ROUNDS + 1):
            print(file=mediapipe.stdin, flush=True)
            *their_s, their_px = json.loads(mediapipe.stdout.readline())
            *our_s, our_px = ours(paths)
            rounds.append([our_s, their_s])
    our_ms, their_ms = np.median(rounds[1:], axis=0) * 1000 / len(our_px)
    for what, mine, other in zip(("elapsed", "processor"), our_ms, their_ms, strict=True):
        print(f"{what}: {mine:.1f} ms a frame, mediapipe {other:.1f}: {other / mine:.2f} times as fast")
    apart_px = np.linalg.norm(our_px - np.array(their_px, float), axis=1)
    print(f"right wrists apart: median {np.nanmedian(apart_px):.1f} px over {len(apart_px)} frames")


if __name__ == "__main__":
    main(sys.argv[1])
