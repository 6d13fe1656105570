"""Scores files as `wmft score` does: one, or a manifest's on every core."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from appliance.api.scorer import Scorer, Trial, read_any
from appliance.errors import UserError
from appliance.motion.files import is_video
from appliance.motion.hints import Hints
from appliance.motion.manifest import BadRow, Clip
from appliance.processes import start_worker, usable_cores

# A forked worker starts at once, with everything imported. A spawned one takes as long as 50 clips.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_FEWEST_CLIPS_IN_PARALLEL = 20 if _START_METHOD == "fork" else 150
_LARGEST_BATCH = 8


@dataclass(frozen=True)
class Outcome:
    """What came of one file: its trials, or else the problem with it."""

    file: str
    trials: list[Trial] = field(default_factory=list)
    problem: str = ""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """The options that hold for every file of a run."""

    folder: Path
    package: Path | None
    repetitions: int | None
    hints: Hints

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.folder, self.package)

    def run(
        self,
        clip: Clip,
        plot: Path | None = None,
        progress: Callable[[float, float | None], None] = lambda done_s, total_s: None,
    ) -> Outcome:
        """Score one file, and draw it if `plot` names a picture. Bad input raises `UserError`."""
        scorer = self.scorer
        recording = read_any(clip.path, self.folder, clip.hints.over(self.hints), progress, clip.arm)
        try:
            trials = scorer.score(recording, clip.task, clip.arm, self.repetitions)
        except UserError as error:
            raise UserError(f"{clip.path}: {error}") from error
        if plot:
            from appliance.reports.score_plot import draw_scores  # Matplotlib is slow to import

            draw_scores(plot, clip.path.name, recording, [trial.score for trial in trials])
        return Outcome(clip.file, trials, notices=tuple(scorer.notices))


@contextmanager
def scoring_rows(
    job: Job, manifest: Path, rows: Sequence[Clip | BadRow], plots: Path | None, cores: int | None
) -> Iterator[Iterator[Outcome]]:
    """Start scoring a manifest's rows, and give their outcomes in order. A bad row does not stop the others.

    Enter this before starting any thread, since it may fork.
    """
    _ = job.scorer  # a bad model is reported once, and not for each row
    processes = min(cores or usable_cores(), len(rows))
    slow = plots is not None or any(isinstance(row, Clip) and is_video(row.path) for row in rows[:200])
    if processes == 1 or not (slow or len(rows) >= _FEWEST_CLIPS_IN_PARALLEL):
        yield (_score_row(job, manifest, plots, row) for row in rows)
        return
    batch = 1 if slow else min(len(rows) // (4 * processes) + 1, _LARGEST_BATCH)
    options = (job.folder, job.package, job.repetitions, job.hints)
    context = multiprocessing.get_context(_START_METHOD)
    pool = ProcessPoolExecutor(processes, context, _start_scoring, options)
    try:
        yield pool.map(partial(_score_in_worker, manifest, plots), rows, chunksize=batch)
        pool.shutdown(cancel_futures=True)  # left to the interpreter's exit, it may close a pipe twice
    except BrokenProcessPool as error:
        raise UserError(f"{manifest}: a worker was stopped, perhaps for memory; try --cores 1") from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _score_row(job: Job, manifest: Path, plots: Path | None, row: Clip | BadRow) -> Outcome:
    if isinstance(row, BadRow):
        return Outcome(row.file, problem=row.problem)
    try:
        return job.run(row, plots and plots / f"{row.line:04}-{row.path.stem}.png")
    except UserError as error:
        return Outcome(row.file, problem=f"{manifest}, line {row.line}: {error}")


_worker_job: Job  # set once in each worker


def _start_scoring(folder: Path, package: Path | None, repetitions: int | None, hints: Hints) -> None:
    global _worker_job
    start_worker()
    _worker_job = Job(folder, package, repetitions, hints)


def _score_in_worker(manifest: Path, plots: Path | None, row: Clip | BadRow) -> Outcome:
    return _score_row(_worker_job, manifest, plots, row)
