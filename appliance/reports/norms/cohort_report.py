"""What `wmft cohort` prints and draws."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from appliance.motion.skeleton import Floats
from appliance.reports.text_table import format_table
from appliance.results.cohort import (
    RESAMPLES,
    Cohort,
    PairedTest,
    RecoveryEstimate,
    TimePoint,
    arm_name,
    summarise,
)


@dataclass(frozen=True)
class HandPaths:
    """One person's wrist paths in one task, over their visits.

    A path has the shape (frames, 3): outward, up and forward from its start.
    """

    title: str
    visits: Sequence[tuple[str, Sequence[Floats]]]  # each one's name, and its trials in metres


@dataclass(frozen=True)
class CohortReport:
    """A cohort's recovery, as JSON, as a table or as plots."""

    source: str
    cohort: Cohort
    thresholds: Mapping[tuple[str, str], float]  # of real change, by arm and person
    verdict: bool = True  # False: those beyond the cut-off may not be called impaired
    left_out: Mapping[str, int] = field(default_factory=dict)  # people, by reason
    paths: HandPaths | None = None
    note: str = ""  # on how the figures were measured

    @cached_property
    def points(self) -> list[TimePoint]:
        """Return the summary of each arm at each time since the stroke."""
        return summarise(self.cohort)

    @property
    def beyond(self) -> str:
        """Return the word for people beyond the cut-off."""
        return "impaired" if self.verdict else "outside the range"

    def describe(self) -> dict[str, Any]:
        """Return the report as a dictionary for JSON output."""
        return {
            "source": self.source,
            "verdict": self.verdict,
            "resamples": RESAMPLES,
            "left_out": dict(self.left_out),
            "note": self.note,
            "points": [asdict(point) for point in self.points],
        }

    def format(self) -> str:
        """Return the report as text, with a table for each arm."""
        lines = [self.source]
        header = [
            "Months",
            "People",
            "Mean Z",
            "SD",
            f"% {self.beyond}",
            "% recovery",
            "p, first",
            "p, previous",
        ]
        for arm in self.cohort:
            rows = [header, *(_cells(point) for point in self.points if point.arm == arm)]
            lines += ["", arm_name(arm), format_table(rows, [("right", 0)] * len(header))]
        lines += [
            "",
            f"Brackets are 95% intervals: Wilson's for shares, else from {RESAMPLES:,} resamples of people.",
            "Recovery and the paired t-tests use the people seen at both times (n).",
            "Recovery describes the group, never one person.",
            *(f"Left out, {reason}: {people}" for reason, people in self.left_out.items()),
        ]
        if self.note:
            lines.append(self.note)
        return "\n".join(lines)

    def draw(self, folder: Path) -> None:
        """Save the report's plots as PNG files in a folder."""
        from appliance.reports.norms import cohort_plots as plots
        from appliance.reports.norms.drawing import save

        figures = {
            "distributions": plots.plot_distributions(self.cohort),
            "mean-and-sd": plots.plot_mean_and_sd(self.points),
            "recovery": plots.plot_recovery(self.points, self.beyond),
            "first-and-last": plots.plot_first_and_last(self.cohort, self.thresholds),
        }
        if self.paths and self.paths.visits:
            figures["hand-paths"] = plots.plot_hand_paths(self.paths.title, self.paths.visits)
        for name, figure in figures.items():
            save(figure, folder / f"{name}.png", self.source)


def _cells(point: TimePoint) -> list[str]:
    return [
        f"{point.months:.3g}",
        str(point.people),
        _estimate(point.mean, 1, 2),
        _estimate(point.sd, 1, 2),
        _estimate(point.share_impaired, 100, 0),
        _estimate(point.recovery, 100, 0),
        _test(point.since_first),
        _test(point.since_previous),
    ]


def _estimate(estimate: RecoveryEstimate | None, scale: float, decimals: int) -> str:
    if estimate is None:
        return "-"
    parts = (estimate.value, estimate.low, estimate.high)
    value, *ends = (f"{part * scale:z.{decimals}f}" for part in parts if part is not None)
    return f"{value} [{', '.join(ends)}]" if ends else value


def _test(test: PairedTest | None) -> str:
    if test is None or test.p is None:
        return "-"
    return ("<0.001" if test.p < 0.001 else f"{test.p:.3f}") + f" (n={test.people})"
