"""Colour and registered depth from libfreenect2, through the freenect2 0.2.3 binding.

Three parts of the binding are left alone. `Registration.apply` never frees the 10 MB that it allocates at
each call, so its C function is called on frames that are made once. `get_points_xyz` needs numpy 1. The
queue behind `get_next_frame` raises when full, and then both Python and the library own the frame.
"""

import importlib
import os
import threading
import time
from collections import deque
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.sensors.clock import DeviceClock
from appliance.sensors.interface import SensorError
from appliance.sensors.pictures import DropOldestQueue, Lens, Picture
from appliance.sensors.settings import Device
from appliance.sensors.usb import link_speed_mbit_s

_TICK_S = 0.000125  # as in the library's header; the binding's docstring keeps an older guess of 0.1 ms
# Colour, depth, undistorted depth, registered colour, and two that take turns as depth at each colour pixel.
_SCRATCH_SIZES = ((1920, 1080), (512, 424), (512, 424), (512, 424), (1920, 1082), (1920, 1082))
# The library ends a depth frame when the next one begins, and gives it that one's time.
_DEPTH_STAMP_LATE_S = 1 / 30
_PAIRED_WITHIN_S = 0.0175  # half a frame, and a little for jitter; beyond it, another frame is nearer
_INSTALL = "run the installer again, or build it as docs/hardware.md says"


def import_binding() -> ModuleType:
    """Import freenect2, or raise `SensorError` with the remedy."""
    os.environ.setdefault("LIBFREENECT2_LOGGER_LEVEL", "error")  # below that, it writes to standard output
    try:
        return importlib.import_module("freenect2")
    except ModuleNotFoundError as error:
        raise SensorError(f"the Kinect's driver is not installed; {_INSTALL}") from error
    except ImportError as error:
        raise SensorError(f"the Kinect's driver cannot be loaded ({error}); {_INSTALL}") from error


class _Image(NamedTuple):
    device_s: float
    arrived_s: float
    values: NDArray[Any]  # (1080, 1920, 4) bytes of colour, or (424, 512) millimetres of depth
    is_bgr: bool


class LinuxKinect:
    """A `PictureSource` that reads colour and depth from a Kinect v2.

    The binding looks for devices once in a process, so only a new process finds a replugged Kinect.
    """

    def __init__(self) -> None:
        self._clock = DeviceClock()
        self._binding: Any = None
        self._device: Any = None
        self._scratch: list[Any] = []
        self._colours: deque[_Image] = deque(maxlen=4)
        self._depths: deque[_Image] = deque(maxlen=4)
        self._pairing = threading.Lock()
        self._pairs: DropOldestQueue[tuple[_Image, _Image]] = DropOldestQueue()

    def open(self) -> None:
        self.close()
        self._binding = import_binding()
        try:
            self._device = self._binding.Device()
        except self._binding.NoDeviceError as error:
            raise SensorError(_why_not_opened()) from error
        self._scratch = self._scratch or [self._binding.Frame.create(*size, 4) for size in _SCRATCH_SIZES]
        for frame in self._scratch:
            frame.format = self._binding.FrameFormat.Float
        self._device.start(self._listen)

    def read(self, timeout_s: float) -> Picture | None:
        pair = self._pairs.take(timeout_s)
        if pair is None:
            return None
        colour, depth = pair
        time_s = self._clock.add_frame(colour.device_s, colour.arrived_s)
        if time_s is None:
            return None
        params = self._device.color_camera_params
        lens = Lens(params.fx, (params.cx + 0.5, params.cy + 0.5))
        layout: Literal["bgra", "rgba"] = "bgra" if colour.is_bgr else "rgba"
        return Picture(time_s, colour.values, layout, True, lens, self._register(depth.values))

    def close(self) -> None:
        device = self._device
        self._device = None
        if device is not None:
            device.stop()
            device.close()
        self._colours.clear()
        self._depths.clear()
        self._pairs = DropOldestQueue()

    def _listen(self, kind: Any, frame: Any) -> None:
        """Copy a new frame, and pair it with the other stream's. It is called on the library's threads.

        Some of the library's decoders have only two buffers, so no frame of theirs is kept.
        """
        if kind is self._binding.FrameType.Ir or frame.status:
            return
        is_bgr = frame.format is self._binding.FrameFormat.BGRX
        late_s = _DEPTH_STAMP_LATE_S if kind is self._binding.FrameType.Depth else 0.0
        device_s = frame.timestamp * _TICK_S - late_s
        image = _Image(device_s, time.perf_counter(), frame.to_array().copy(), is_bgr)
        with self._pairing:
            if kind is self._binding.FrameType.Color:
                depth = _pair(image, self._colours, self._depths)
                if depth:
                    self._pairs.put((image, depth))
            else:
                colour = _pair(image, self._depths, self._colours)
                if colour:
                    self._pairs.put((colour, image))

    def _register(self, depth_mm: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the depth at each colour pixel. That needs no colour, so a blank frame is passed for it."""
        self._scratch[1].to_array()[:] = depth_mm
        self._scratch[-2:] = reversed(self._scratch[-2:])  # the last picture's depth may still be in use
        colour, depth, undistorted, registered, _, big_depth = (frame._c_object for frame in self._scratch)
        self._binding.lib.freenect2_registration_apply(
            self._device.registration._c_object, colour, depth, undistorted, registered, 1, big_depth
        )
        return np.asarray(self._scratch[-1].to_array()[1:-1])  # its first and last rows are blank


def _why_not_opened() -> str:
    if link_speed_mbit_s(Device.KINECT) is None:
        return "no Kinect is plugged in; check its adapter's power supply and its USB 3 cable"
    return (
        "the Kinect is plugged in but cannot be opened; close other programs that use it, use a USB 3 port, "
        "and add this user to the group video"
    )


def _pair(image: _Image, waiting: deque[_Image], partners: deque[_Image]) -> _Image | None:
    """Return the other stream's image of the same moment. If there is none, add this image to `waiting`."""
    partner = min(partners, key=lambda other: abs(other.device_s - image.device_s), default=None)
    if partner is None or abs(partner.device_s - image.device_s) > _PAIRED_WITHIN_S:
        waiting.append(image)
        return None
    while partners.popleft() is not partner:
        pass
    waiting.clear()
    return partner
