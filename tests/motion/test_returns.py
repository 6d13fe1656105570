"""The dips between movements, against SciPy."""

import numpy as np
import pytest
from scipy.signal import peak_prominences

from appliance.motion.repetitions import LEAST_DIP, find_returns


@pytest.mark.parametrize("seed", range(20))
def test_a_dips_depth_is_its_prominence(seed):
    distance_m = np.random.default_rng(seed).integers(0, 9, 60) / 16  # with many ties
    ranks = np.argsort(np.argsort(distance_m, kind="stable"))
    minima = [at for at in range(1, 59) if ranks[at] < min(ranks[at - 1], ranks[at + 1])]
    _, left, right = peak_prominences(-ranks, minima)
    rims_m = np.minimum(distance_m[left], distance_m[right])
    depths_m = rims_m - distance_m[minima]
    deep = depths_m >= np.maximum(LEAST_DIP * rims_m, 0.2 * distance_m.max())
    assert deep.any()
    assert [each.depth_m for each in find_returns(distance_m)] == sorted(depths_m[deep], reverse=True)
