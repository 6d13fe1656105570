"""The kiosk's heaviest work in real time: skeleton, mat, props and hand from 1080p colour and depth.

xvfb-run -s "-screen 0 1920x1080x24" python -m tests.benchmarks.capture_rate [SECONDS]

A rendered person turns the cards, forwards and backwards for ever. The screen plays the task's video
beside the live skeleton and follows the end rule, and a worker scores a trial every five seconds.

The frames come at 30 a second from the stand-in library, through the real freenect2 binding. The
library's own decoding of JPEG and depth is not in this; on a kiosk the graphics chip does the depth.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("SDL_VIDEODRIVER", "x11" if "DISPLAY" in os.environ else "dummy")

import numpy as np

import appliance.kiosk.staff.station  # noqa: F401  so that all of the kiosk's modules count as memory
from appliance.kiosk.screens.controls import Pad
from appliance.kiosk.screens.media import Media
from appliance.kiosk.screens.window import Window
from appliance.kiosk.text import Text
from appliance.kiosk.views import LiveSkeleton, TaskVideo, View
from appliance.motion.recording import SensorKind
from appliance.motion.table import TableTrack
from appliance.protocol.tasks import TASKS, Arm, Furniture
from appliance.scoring.completion.watch import TableWatch
from appliance.scoring.fas import score_trial
from appliance.scoring.package import load_model
from appliance.sensors.configured import open_feed
from appliance.sensors.cues import Go
from appliance.sensors.filming import Filming
from appliance.sensors.recorder import recording_of, wait_for_frames
from tests.benchmarks.screens import resident_mb
from tests.sensors.rigs import FREENECT, MODELS
from tests.sensors.rigs.freenect import StandInFreenect
from tests.sensors.scenes import until

TASK = TASKS[12]
TRIAL_FRAMES = 150
WARM_UP_S = 2


def render(folder):
    """It runs in a process of its own, so that the renderer's memory is not counted."""
    from tests.rendered.trials import rendered_trial

    stand_in = StandInFreenect(folder)
    names = []
    for frame in rendered_trial(0, TASK, Arm.RIGHT).frames(start_s=0, stop_s=2.5):
        names.append(str(len(names)))
        picture = frame.picture
        stand_in.add(names[-1], picture.pixels[:, ::-1, 2::-1], picture.depth_mm[:, ::-1])
    stand_in.show(*names, *names[-2:0:-1])


def score(model, frames):
    times_s = np.array([frame.time_s for frame in frames])
    recording = recording_of(times_s, [frame.bodies[0] for frame in frames], SensorKind.KINECT2_POSE)
    looks = [frame for frame in frames if frame.table]
    table = TableTrack(np.array([frame.time_s for frame in looks]), tuple(frame.table for frame in looks))
    return score_trial(model, replace(recording, table=table), TASK, Arm.RIGHT)


class Kiosk:
    """Does the work of an attempt at each step of the screen, and takes notes."""

    def __init__(self, feed, model, worker):
        self.feed = feed
        self.model = model
        self.worker = worker
        self.view = View("benchmark", Text.verbatim("Benchmark"), (), TaskVideo(TASK, Arm.RIGHT))
        self.trial = []
        self.watch = None
        self.scores = []
        self.steps_s = []
        self.ages_s = []  # of each skeleton
        self.seen = []  # at each look at the table, whether the props and the hand were seen

    def step(self, events):
        self.steps_s.append(time.perf_counter())
        for frame in self.feed.poll():
            if frame.bodies:
                self.ages_s.append(time.perf_counter() - frame.time_s)
                self.view = replace(self.view, inset=LiveSkeleton(frame.bodies[0].positions_m))
                self.follow(frame)
        return self.view

    def follow(self, frame):
        if not self.trial:
            self.watch = TableWatch(TASK, Arm.RIGHT, Furniture.box_height_m, frame.time_s, has_depth=True)
        if frame.table:
            self.seen.append((bool(frame.table.patches), bool(frame.table.hand)))
            self.watch.update(frame.time_s, frame.bodies[0].positions_m, frame.table)
        self.trial.append(frame)
        if len(self.trial) == TRIAL_FRAMES:
            self.scores.append(self.worker.submit(score, self.model, self.trial))
            self.trial = []


def processor_s(pid):
    """Of a process's children, which here are the capture process and its helpers."""
    children = [
        child
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    ticks = [Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:13] for child in children]
    return np.array(ticks, float).sum() / os.sysconf("SC_CLK_TCK")


def measure(window, feed, model, seconds):
    with ThreadPoolExecutor(1) as worker:
        kiosk = Kiosk(feed, model, worker)
        ready_s = time.perf_counter() + WARM_UP_S
        window.run(Kiosk(feed, model, worker).step, lambda: time.perf_counter() > ready_s)
        feed.poll()
        before_s = np.array([processor_s(os.getpid()), time.process_time()])
        end_s = time.perf_counter() + seconds
        window.run(kiosk.step, lambda: time.perf_counter() > end_s)
        capture_s, screen_s = np.array([processor_s(os.getpid()), time.process_time()]) - before_s
    scores = [each.result() for each in kiosk.scores]
    ages_s = kiosk.ages_s
    with_props, with_hand = np.transpose(kiosk.seen)
    return (
        f"  {len(ages_s) / seconds:.1f} skeletons a second, a median {1000 * np.median(ages_s):.0f} ms old; "
        f"{len(with_props) / seconds:.1f} looks at the table a second, "
        f"{with_props.mean():.0%} with props, {with_hand.mean():.0%} with the hand; {len(scores)} scored\n"
        f"  the screen drew {len(kiosk.steps_s) / seconds:.0f} a second, "
        f"{np.mean(np.diff(kiosk.steps_s) <= 0.033):.1%} within 33 ms\n"
        f"  processor: {1000 * capture_s / len(ages_s):.1f} ms a skeleton in capture, "
        f"{screen_s / seconds:.0%} of a core for the screen; {resident_mb(os.getpid()):.0f} MB in all"
    )


def main(seconds=30):
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", __spec__.name, "--render", scratch], check=True)
        sys.path.insert(0, str(FREENECT / "site"))
        os.environ["FREENECT_STAND_IN"] = scratch
        folder = shutil.copytree(MODELS, Path(scratch, "data"))
        model = load_model()
        window = Window(Media(folder), Pad(), lambda fault: None, fullscreen=True)
        with closing(window), open_feed(folder) as feed:
            wait_for_frames(feed)
            feed.send(Go(TASK, Arm.RIGHT))
            until(lambda: any(frame.bodies and frame.table and frame.table.hand for frame in feed.poll()))
            print("without video:", measure(window, feed, model, seconds), sep="\n", flush=True)
            Filming(feed, folder).start("person")
            print("with video:", measure(window, feed, model, seconds), sep="\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--render"]:
        render(Path(sys.argv[2]))
    else:
        main(*map(int, sys.argv[1:]))
