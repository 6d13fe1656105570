"""Singular spectrum analysis, as Sheng et al. 2024 smooth their joints."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.motion.skeleton import Floats

WINDOW = 5


def smooth_ssa(series: Floats, window: int = WINDOW) -> Floats:
    """Rebuild each column of (frames, columns) from its first component.

    The window of 5 is Sheng's. Keeping one component is ours: with two, a perfect 3 s reach with 3 mm of
    noise shows ten speed peaks. The lagged copies of a column are projected on their leading eigenvector
    and averaged along the anti-diagonals.
    """
    frames = len(series)
    if frames <= window:
        return series.copy()
    lagged = sliding_window_view(series.T, window, axis=1)  # (columns, starts, window)
    leading = np.linalg.eigh(lagged.transpose(0, 2, 1) @ lagged)[1][..., -1]
    component = (lagged @ leading[..., None])[..., 0]
    starts = frames - window + 1
    total, count = np.zeros(series.T.shape), np.zeros(frames)
    for lag in range(window):
        total[:, lag : lag + starts] += component * leading[:, lag, None]
        count[lag : lag + starts] += 1
    return (total / count).T
