"""The halves of tests that run in the Windows Python, which has no pytest."""

import contextlib
import ctypes
import io
import os
import time

from appliance.cli.main import main
from appliance.sensors.configured import open_feed
from appliance.sensors.kinect_windows import WindowsKinect

held = {}  # what outlives one call


def plug_in(stand_in_folder):
    os.environ["KINECT_STAND_IN"] = stand_in_folder


def make_kinect():
    held["kinect"] = WindowsKinect()


def start_feed(folder, patience):
    held["feed"] = open_feed(folder, patience=patience)


def ask(name, attribute, *arguments):
    found = getattr(held[name], attribute)
    return found(*arguments) if callable(found) else found


def unreleased_objects():
    return ctypes.WinDLL("Kinect20").StandInObjects()


def now_s():
    return time.perf_counter()


def wmft(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(arguments)
        except SystemExit as stop:
            return stop.code or 0, out.getvalue(), err.getvalue()
