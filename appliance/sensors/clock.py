"""A device's own timestamps, moved onto the clock that go cues use."""

import math

_DRIFT = 1e-4  # how far two quartz clocks may run apart, in seconds a second
_LONGEST_DELAY_S = 2.0
_SMALLEST_STEP_S = 0.001


class DeviceClock:
    """Keeps the device's spacing of frames, which arrival times blur, but not its arbitrary origin.

    No frame arrives before it was taken, so the smallest delay seen is the best guess of the offset.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._device_s = math.nan
        self._time_s = -math.inf

    def place(self, device_s: float, arrived_s: float) -> float | None:
        """The frame's time, always later than the last; None if the device's clock has not moved."""
        step_s, delay_s = device_s - self._device_s, arrived_s - device_s
        if step_s == 0:
            return None
        if step_s > 0 and delay_s - self._offset_s < _LONGEST_DELAY_S:
            self._offset_s = min(self._offset_s + _DRIFT * step_s, delay_s)
        else:  # the first frame, a counter that wrapped, or a device that slept
            self._offset_s = delay_s
        self._device_s = device_s
        self._time_s = max(device_s + self._offset_s, self._time_s + _SMALLEST_STEP_S)
        return self._time_s

    def convert(self, device_s: float) -> float:
        """The time of another stream of the same device, once `place` has seen a frame."""
        return device_s + self._offset_s
