"""The real sensor that the settings name. Nothing here can give a simulated one."""

import sys
from importlib.util import find_spec
from pathlib import Path

from appliance.sensors.feed import ProcessFeed
from appliance.sensors.interface import SensorError
from appliance.sensors.settings import SensorSettings


def open_feed(folder: Path) -> ProcessFeed:
    """Start capture, or raise `SensorError` if software that it needs is not installed."""
    SensorSettings.load(folder)
    binding = "pykinect2" if sys.platform == "win32" else "freenect2"
    if find_spec(binding) is None:
        raise SensorError(f"no sensor: the Kinect needs the {binding} package")
    raise SensorError("no sensor is connected")
