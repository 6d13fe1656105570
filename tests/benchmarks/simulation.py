"""Simulated people beside real ones: python -m tests.benchmarks.simulation [FOLDER OF PUBLIC DATA]"""

import sys
import time
from pathlib import Path

import numpy as np

from appliance.protocol.tasks import TASKS, TIME_LIMIT_S
from tests.conftest import REAL_DATA
from tests.simulation import likeness


def print_pairs(rows):
    """Each row is a name, the real figures and the simulated ones."""
    print("\n| real / simulated | " + " | ".join(rows[0][1]) + " |")
    for name, real, simulated in rows:
        cells = (
            f"{real[key]:.{digits}f} / {simulated[key]:.{digits}f}"
            for key in real
            for digits in [1 + key.endswith("_s")]
        )
        print(f"| {name} | " + " | ".join(cells) + " |")


def compare_clips(manifest):
    real = likeness.read_healthy_clips(manifest)
    started = time.process_time()
    simulated = likeness.simulate_healthy_clips(60)
    print(f"{(time.process_time() - started) / len(simulated) * 1000:.1f} ms of processor time a trial")
    both = (real, simulated)
    print_pairs([(j.name, *(likeness.measure_noise(clips, j) for clips in both)) for j in likeness.JOINTS])
    print_pairs(
        [
            (
                f"T{n}",
                *(likeness.measure_movement(clips, n) | likeness.measure_time(clips, n) for clips in both),
            )
            for n in TASKS
        ]
    )


def compare_times(table, people=1000):
    comparison = likeness.compare_stroke_times(table, people)
    print_pairs(
        [
            (
                f"T{row['task']} {row['group']}",
                {"median_s": float(row["p50_s"]), "unable_percent": 100 * float(row["share_unable"])},
                {"median_s": np.median(times_s), "unable_percent": 100 * (times_s >= TIME_LIMIT_S).mean()},
            )
            for row, times_s in comparison
        ]
    )
    misses = likeness.percentile_misses(comparison)
    print(
        f"\n{len(misses)} shares differ by {misses.mean():.1f} points on average, {misses.max():.1f} at most"
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else REAL_DATA
    compare_clips(folder / "wmft-kinect2" / "manifest.csv")
    compare_times(folder / "stroke-task-times.csv")
