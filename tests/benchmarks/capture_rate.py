"""Frames a second from 1080p colour and depth to a skeleton, while the screen draws it and video is kept.

xvfb-run -s "-screen 0 1920x1080x24" python -m tests.benchmarks.capture_rate [SECONDS]

The frames come at 30 a second from the stand-in library, through the real freenect2 binding. The
library's own decoding of JPEG and depth is not in this; on a kiosk the graphics chip does the depth.
"""

import os
import shutil
import sys
import time
from contextlib import closing
from dataclasses import replace

os.environ.setdefault("SDL_VIDEODRIVER", "x11" if "DISPLAY" in os.environ else "dummy")

import numpy as np

from appliance.kiosk.screens.controls import Pad
from appliance.kiosk.screens.media import Media
from appliance.kiosk.screens.window import Window
from appliance.kiosk.text import Text
from appliance.kiosk.views import LiveSkeleton, View
from appliance.sensors.configured import open_feed
from appliance.sensors.filming import Filming
from appliance.sensors.recorder import wait_for_frames
from tests.benchmarks.capture_memory import moving_person
from tests.sensors.rigs import MODELS


def watch(window, feed, seconds):
    view = View("benchmark", Text.verbatim("Benchmark"), (), LiveSkeleton(None))
    steps_s, delays_s = [], []

    def step(events):
        nonlocal view
        steps_s.append(time.perf_counter())
        for frame in feed.poll():
            if frame.bodies:
                delays_s.append(time.perf_counter() - frame.time_s)
                view = replace(view, picture=LiveSkeleton(frame.bodies[0].positions_m))
        return view

    feed.poll()
    end_s = time.perf_counter() + seconds
    window.run(step, lambda: time.perf_counter() > end_s)
    return (
        f"{len(delays_s) / seconds:.1f} skeletons a second, "
        f"a median {1000 * np.median(delays_s):.0f} ms old; "
        f"the screen drew {len(steps_s) / seconds:.0f} a second, "
        f"99% within {1000 * np.percentile(np.diff(steps_s), 99):.0f} ms"
    )


def main(seconds=15):
    with moving_person() as stand_in:
        folder = shutil.copytree(MODELS, stand_in.folder / "data")
        window = Window(Media(folder), Pad(), lambda fault: None, fullscreen=True)
        with closing(window), open_feed(folder) as feed:
            wait_for_frames(feed)
            watch(window, feed, 2)
            print("without video:", watch(window, feed, seconds))
            Filming(feed, folder).start("person")
            print("with video:   ", watch(window, feed, seconds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
