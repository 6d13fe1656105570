"""Moving statistics along the first axis and vector lengths along the last.

They are in numpy alone so that scoring starts quickly.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.motion.skeleton import Floats


def windows(values: Floats, half: int) -> Floats:
    """Each frame with `half` frames on either side, on a new last axis. The ends are reflected."""
    count = len(values)
    period = max(2 * count - 2, 1)
    index = np.arange(-half, count + half) % period
    return sliding_window_view(values[np.minimum(index, period - index)], 2 * half + 1, axis=0)


def moving_midmean(values: Floats, half: int, keep: int = 0) -> Floats:
    """The mean of the median and the `keep` values on either side of it."""
    ordered = np.sort(windows(values, half), axis=-1)
    middle: Floats = ordered[..., half - keep : half + keep + 1].mean(axis=-1)
    return middle


def blur(values: Floats, sigma_frames: float) -> Floats:
    """A Gaussian mean."""
    half = int(np.ceil(2.5 * sigma_frames))
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / sigma_frames) ** 2)
    blurred: Floats = windows(values, half) @ (kernel / kernel.sum())
    return blurred


def length(vectors: Floats) -> Floats:
    """Euclidean length along the last axis."""
    lengths: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return lengths


def unit(vectors: Floats) -> Floats:
    """Directions along the last axis; a vector of no length stays zero."""
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]
