"""Colour pictures, with depth where there is any. They never leave the capture process."""

import math
import threading
from collections import deque
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from appliance.motion.skeleton import Floats

T = TypeVar("T")
DEPTH_RANGE_MM = (300.0, 8000.0)


@dataclass(frozen=True)
class Lens:
    """A camera's lens, in pixels from the picture's top left corner.

    Distortion follows the division model (Fitzgibbon 2001): a point at a distance r from the centre, in focal
    lengths, belongs at r / (1 + distortion × r²).
    """

    focal_px: float
    centre_px: tuple[float, float]
    distortion: float = 0.0  # negative for a barrel

    @classmethod
    def from_view(cls, width: int, height: int, view_deg: float) -> Self:
        """Return the lens whose field of view across the picture's longer side is `view_deg`."""
        return cls(max(width, height) / 2 / math.tan(math.radians(view_deg / 2)), (width / 2, height / 2))


@dataclass(frozen=True, eq=False)
class Picture:
    """One colour image with its lens and, from a depth sensor, the depth at each pixel."""

    time_s: float
    pixels: NDArray[np.uint8]  # (height, width, 4)
    layout: Literal["rgba", "bgra"]  # the fourth byte is unused
    mirrored: bool  # the person's right is on the picture's right, as a Kinect gives it
    lens: Lens
    depth_mm: NDArray[np.float32] | None = None  # (height, width); the next picture but one may reuse it

    def rays(self, points_px: Floats) -> Floats:
        """Return the camera-space positions (..., 3) that pixels (..., 2) would have at a depth of 1 m."""
        slopes = (points_px - self.lens.centre_px) / self.lens.focal_px * (1 if self.mirrored else -1, -1)
        if self.lens.distortion:
            slopes /= np.maximum(1 + self.lens.distortion * (slopes**2).sum(axis=-1, keepdims=True), 0.1)
        return np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1)

    def pixels_of(self, rays: Floats) -> Floats:
        """Return the pixels (..., 2) at which rays (..., 2) are seen. It undoes `rays`."""
        if self.lens.distortion:
            spread = 1 - 4 * self.lens.distortion * (rays**2).sum(axis=-1, keepdims=True)
            rays = 2 * rays / (1 + np.sqrt(np.maximum(spread, 0)))
        return rays * (1 if self.mirrored else -1, -1) * self.lens.focal_px + self.lens.centre_px

    def rgb_at(self, points_px: Floats) -> Floats:
        """Return the colours (..., 3) at pixels (..., 2), from 0 to 255; NaN outside the picture."""
        colours = _values_at(self.pixels[..., :3], points_px)
        return colours if self.layout == "rgba" else colours[..., ::-1]

    def depth_m_at(self, points_px: Floats) -> Floats:
        """Return the depths (...) at pixels (..., 2); NaN in a hole, outside the picture or with no depth."""
        if self.depth_mm is None:
            return np.full(points_px.shape[:-1], np.nan)
        return depth_in_metres(_values_at(self.depth_mm, points_px).astype(np.float32))


def _values_at(image: NDArray[np.uint8] | NDArray[np.float32], points_px: Floats) -> Floats:
    inside = np.asarray(((points_px >= 0) & (points_px < image.shape[1::-1])).all(axis=-1))
    indices = np.where(inside[..., None], points_px, 0).astype(np.intp)
    values = image[indices[..., 1], indices[..., 0]].astype(np.float64)
    values[~inside] = np.nan
    return values


def depth_in_metres(depth_mm: NDArray[np.float32]) -> Floats:
    """Convert depth to metres, with NaN in the holes.

    A Kinect marks a hole as zero, negative, not finite or out of its range.
    """
    nearest_mm, furthest_mm = DEPTH_RANGE_MM
    return np.where(
        (depth_mm > nearest_mm) & (depth_mm < furthest_mm), depth_mm.astype(np.float64) / 1000, np.nan
    )


class PictureSource(Protocol):
    """A device that is opened, read and closed like a `Sensor`, but gives pictures."""

    def open(self) -> None: ...
    def read(self, timeout_s: float) -> Picture | None: ...
    def close(self) -> None: ...


class DropOldestQueue(Generic[T]):
    """A thread-safe queue that drops its oldest item when full, so that a slow reader never falls behind."""

    def __init__(self, capacity: int = 3) -> None:
        self._items: deque[T] = deque(maxlen=capacity)
        self._arrival = threading.Condition()

    def put(self, item: T) -> None:
        with self._arrival:
            self._items.append(item)
            self._arrival.notify()

    def take(self, timeout_s: float) -> T | None:
        """Remove and return the oldest item, or return None if none comes in time."""
        with self._arrival:
            return self._items.popleft() if self._arrival.wait_for(lambda: self._items, timeout_s) else None
