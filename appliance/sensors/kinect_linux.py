"""Colour and registered depth from libfreenect2, through the freenect2 0.2.3 binding.

Three parts of the binding are left alone. `Registration.apply` never frees the 10 MB that it allocates at
each call, so its C function is called on frames that are made once. `get_points_xyz` needs numpy 1. The
queue behind `get_next_frame` raises when full, and then both Python and the library own the frame.
"""

import importlib
import os
import time
from collections import deque
from types import ModuleType
from typing import Any

from appliance.sensors.clock import DeviceClock
from appliance.sensors.interface import SensorError, missing_extra
from appliance.sensors.pictures import Lens, Newest, Picture

_TICK_S = 0.000125
_PAIRED_WITHIN_S = 0.025  # under one frame; further apart, a moving hand has left its depth behind


def import_binding() -> ModuleType:
    os.environ.setdefault("LIBFREENECT2_LOGGER_LEVEL", "error")  # below that, it writes to standard output
    try:
        return importlib.import_module("freenect2")
    except ModuleNotFoundError as error:
        first = "build libfreenect2 as docs/hardware.md says, then "
        raise missing_extra("the Kinect", "kinect-linux", first) from error
    except ImportError as error:
        raise SensorError(f"libfreenect2 cannot be loaded ({error}); install it and run ldconfig") from error


class LinuxKinect:
    """The binding looks for devices once in a process, so only a new process finds a replugged Kinect."""

    def __init__(self) -> None:
        self._clock = DeviceClock()
        self._binding: Any = None
        self._device: Any = None
        self._scratch: list[Any] = []
        self._colours: deque[Any] = deque(maxlen=4)
        self._depths: deque[Any] = deque(maxlen=4)
        self._arrivals: Newest[tuple[Any, Any, float]] = Newest(capacity=6)

    def open(self) -> None:
        self.close()
        self._binding = import_binding()
        try:
            self._device = self._binding.Device()
        except self._binding.NoDeviceError as error:
            raise SensorError(
                "no Kinect can be opened; check its power supply and its USB 3 cable, close other programs "
                "that use it, and install libfreenect2's 90-kinect2.rules"
            ) from error
        sizes = ((512, 424), (512, 424), (1920, 1082))  # undistorted depth, registered colour, big depth
        self._scratch = self._scratch or [self._binding.Frame.create(*size, 4) for size in sizes]
        self._scratch[2].format = self._binding.FrameFormat.Float
        self._arrivals = Newest(capacity=6)
        self._device.start(self._listen)

    def read(self, timeout_s: float) -> Picture | None:
        deadline_s = time.perf_counter() + timeout_s
        while arrival := self._arrivals.take(deadline_s - time.perf_counter()):
            kind, frame, arrived_s = arrival
            is_colour = kind is self._binding.FrameType.Color
            waiting, partners = (self._colours, self._depths) if is_colour else (self._depths, self._colours)
            partner = min(partners, key=lambda other: abs(other.timestamp - frame.timestamp), default=None)
            if partner is None or abs(partner.timestamp - frame.timestamp) * _TICK_S > _PAIRED_WITHIN_S:
                waiting.append(frame)
                continue
            while partners.popleft() is not partner:
                pass
            waiting.clear()
            colour, depth = (frame, partner) if is_colour else (partner, frame)
            if (time_s := self._clock.place(colour.timestamp * _TICK_S, arrived_s)) is not None:
                return self._register(colour, depth, time_s)
        return None

    def close(self) -> None:
        device, self._device = self._device, None
        if device is not None:
            device.stop()
            device.close()
        self._colours.clear()
        self._depths.clear()

    def _listen(self, kind: Any, frame: Any) -> None:
        """Called on the library's threads."""
        if kind is not self._binding.FrameType.Ir and frame.status == 0:
            self._arrivals.put((kind, frame, time.perf_counter()))

    def _register(self, colour: Any, depth: Any, time_s: float) -> Picture:
        undistorted, registered, big_depth = (frame._c_object for frame in self._scratch)
        registration = self._device.registration._c_object
        self._binding.lib.freenect2_registration_apply(
            registration, colour._c_object, depth._c_object, undistorted, registered, 1, big_depth
        )
        lens = self._device.color_camera_params
        return Picture(
            time_s,
            colour.to_array().copy(),  # the array does not keep its frame alive
            "bgra" if colour.format is self._binding.FrameFormat.BGRX else "rgba",
            mirrored=True,
            lens=Lens(lens.fx, (lens.cx + 0.5, lens.cy + 0.5)),
            depth_mm=self._scratch[2].to_array()[1:-1],  # its first and last rows are blank
        )
