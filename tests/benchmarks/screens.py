"""Frame times, lost sensor frames, start-up and memory of `wmft demo` at 1080p, in real time, under Xvfb.

python -m tests.benchmarks.screens [--form short|full] [--seconds N]

Video, speech, the live figure, the capture process, scoring and the store all run. The stand-in patient
waits for no speech, so that screens change more often than in a real visit. Linux only.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measured_demo(folder, form, seconds):
    """The command as a user runs it, with a note taken of each frame."""
    import pygame

    from appliance.cli.main import main
    from appliance.kiosk import stand_in
    from appliance.kiosk.screens.media import Media
    from appliance.kiosk.screens.window import Window
    from appliance.kiosk.views import TaskVideo
    from appliance.sensors.feed import ProcessFeed

    shown, sensed_s = [], []
    show, poll = Window._show, ProcessFeed.poll

    def noting_show(window, view):
        show(window, view)
        shown.append((time.perf_counter(), view.name, time.thread_time()))
        if shown[-1][0] - shown[0][0] > seconds:
            pygame.event.post(pygame.Event(pygame.QUIT))

    def noting_poll(feed):
        frames = poll(feed)
        sensed_s.extend(frame.time_s for frame in frames)
        return frames

    Media.pacing = lambda _, view: 4.0 if isinstance(view.picture, TaskVideo) else 0.0
    stand_in.ANSWER_S = stand_in.DIGIT_S = stand_in.READ_S = stand_in.CHAIR_S = stand_in.PROPS_S = 0.5
    Window._show, ProcessFeed.poll = noting_show, noting_poll
    try:
        main(["demo", "--fullscreen", "--form", form, "--out", str(folder)])
    finally:
        (folder / "notes.json").write_text(json.dumps({"shown": shown, "sensed_s": sensed_s}))


def resident_mb(pid):
    """Of a process and all its descendants. Pages that they share are counted in each."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        children = [
            c for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return own + sum(map(resident_mb, children))


def report(notes, started_s, peak_mb):
    import numpy as np

    times_s, names, worked_s = zip(*notes["shown"], strict=True)
    frames_ms = np.diff(times_s) * 1000
    periods = np.round(np.diff(notes["sensed_s"]) * 30)
    print(f"{len(frames_ms)} frames in {times_s[-1] - times_s[0]:.0f} s")
    print(f"within 33 ms: {np.mean(frames_ms <= 33):.2%} (aim 99%)")
    print(
        "median, 99th percentile, worst: {:.1f}, {:.1f}, {:.1f} ms".format(
            *np.percentile(frames_ms, [50, 99, 100])
        )
    )
    work_ms = np.percentile(np.diff(worked_s) * 1000, [50, 99, 100])
    print("the same, in processor time of the screen's thread: {:.1f}, {:.1f}, {:.1f} ms".format(*work_ms))
    print(f"sensor frames lost: {int((periods[periods > 1] - 1).sum())} of {len(periods) + 1} (aim 0)")
    print("slowest:", ", ".join(f"{names[i + 1]} {frames_ms[i]:.0f} ms" for i in np.argsort(-frames_ms)[:6]))
    print(f"first screen: {times_s[0] - started_s:.2f} s (aim 3)")
    print(f"peak resident memory of all processes: {peak_mb:.0f} MB (aim 400)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--form", default="short")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop early")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        measured_demo(arguments.child, arguments.form, arguments.seconds)
        return
    from tests.screens.virtual_screen import virtual_screen

    with tempfile.TemporaryDirectory() as folder, virtual_screen(1920, 1080) as environment:
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--child", folder]
        # A short run first leaves compiled modules and a database, as an installed kiosk has them.
        environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder, "compiled"))}
        subprocess.run([*command, "--seconds", "3"], env=environment, capture_output=True, check=True)
        started_s, peak_mb = time.perf_counter(), 0
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as demo:
            while demo.poll() is None:
                peak_mb = max(peak_mb, resident_mb(demo.pid))
                time.sleep(0.2)
        if demo.returncode:
            sys.exit(demo.returncode)
        report(json.loads(Path(folder, "notes.json").read_text()), started_s, peak_mb)


if __name__ == "__main__":
    main()
