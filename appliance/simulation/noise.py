"""The errors of a Kinect v2's skeleton."""

import numpy as np
from numpy.typing import NDArray

from appliance.motion.skeleton import ARMS, Floats, Joint, Tracking
from appliance.simulation.people import Seed

REAL = 1.0
CLEAN = 0.0


class KinectNoise:
    """The noise of one clip or stream. `scale` runs from 0 (none) to 1 (like real clips at 3 m)."""

    def __init__(self, seed: Seed, scale: float = REAL) -> None:
        self._rng = np.random.default_rng(seed)
        self._jitter_m = np.full((len(Joint), 1), 0.001 * scale)
        for joints in ARMS.values():
            self._jitter_m[list(joints[1:])] = 0.007 * scale * self._rng.lognormal(0, 0.5)

    def apply(self, positions_m: Floats) -> tuple[Floats, NDArray[np.uint8]]:
        """The next frames, (frames, 25, 3) in camera space at 30 a second, with noise and tracking states."""
        noisy = positions_m + self._rng.normal(size=positions_m.shape) * self._jitter_m
        return noisy, np.full(positions_m.shape[:2], Tracking.TRACKED, np.uint8)
