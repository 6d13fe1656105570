"""`wmft score`: recordings in, one line a trial out."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from appliance.cli.options import BAD_INPUT, BodyNumber, Data, Json, Rate, data_folder
from appliance.cli.progress import show_progress
from appliance.errors import UserError
from appliance.protocol.tasks import Arm, find_task

if TYPE_CHECKING:
    from appliance.api.batch import Job, Outcome
    from appliance.api.scorer import Trial

app = typer.Typer()

PLOT_ENDINGS = (".png", ".svg", ".pdf")


@app.command()
def score(
    file: Annotated[
        Path | None, typer.Argument(help="A skeleton (CSV, TRC, C3D, JSON, .skeleton, .bin) or a video.")
    ] = None,
    task: Annotated[int | None, typer.Option(metavar="N", help="The task, 1-15.")] = None,
    arm: Annotated[Arm | None, typer.Option(case_sensitive=False, help="The tested arm.")] = None,
    repetitions: Annotated[
        int | None,
        typer.Option(metavar="K", help="Cut the recording into K trials; else its attempts are found."),
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Score every row of this instead.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Draw what was timed, as PNG, SVG or PDF. For a manifest, a folder."
        ),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model package; else the current one.")
    ] = None,
    markers: Annotated[
        Path | None, typer.Option(metavar="TOML", help="Which of a lab's markers make each joint.")
    ] = None,
    sensor: Annotated[
        str | None, typer.Option(metavar="KIND", help="Score a skeleton as this kind of sensor's.")
    ] = None,
    rate: Rate = None,
    body: BodyNumber = None,
    mirrored: Annotated[
        bool, typer.Option("--mirrored", help="The picture was a mirror image, as selfies are.")
    ] = False,
    cores: Annotated[
        int | None, typer.Option(min=1, max=61, metavar="N", help="For a manifest; else every core is used.")
    ] = None,
    as_json: Json = False,
    data: Data = None,
) -> None:
    """Score a recording, or every recording of a manifest."""
    from appliance.api.batch import Job
    from appliance.motion.hints import Hints, parse_sensor
    from appliance.motion.manifest import Clip

    hints = Hints(markers, parse_sensor(sensor) if sensor else None, rate, body, mirrored)
    job = Job(data_folder(data), model, repetitions, hints)
    if plot and not manifest and plot.suffix.lower() not in PLOT_ENDINGS:
        raise UserError(f"--plot names the picture to write, which ends in {', '.join(PLOT_ENDINGS)}: {plot}")
    if manifest is None and file is not None and task is not None and arm is not None:
        clip = Clip(0, str(file), file, find_task(task), arm, person="", visit="", label=None)
        with show_progress() as progress:
            outcome = job.run(clip, plot, partial(progress, "Finding the joints"))
        _print(outcome, as_json, set())
    elif manifest is not None and file is None and task is None and arm is None:
        if not _score_manifest(job, manifest, plot, cores, as_json):
            raise typer.Exit(BAD_INPUT)
    else:
        raise UserError("give either FILE with --task and --arm, or --manifest alone")


def _score_manifest(job: "Job", manifest: Path, plots: Path | None, cores: int | None, as_json: bool) -> bool:
    """Score every row, reporting each bad one and going on. Return True if all were good."""
    from appliance.api.batch import scoring_rows
    from appliance.motion.manifest import read_manifest

    rows = read_manifest(manifest)
    if plots and plots.suffix.lower() in PLOT_ENDINGS:
        raise UserError(f"with a manifest, --plot names a folder, which gets a picture for each row: {plots}")
    good = True
    told: set[str] = set()
    with (
        scoring_rows(job, manifest, rows, plots, cores) as outcomes,
        show_progress(enabled=not sys.stdout.isatty()) as progress,
    ):
        for done, outcome in enumerate(outcomes, start=1):
            progress("Scoring", done, len(rows))
            _print(outcome, as_json, told)
            good = good and not outcome.problem
    return good


def _print(outcome: "Outcome", as_json: bool, told: set[str]) -> None:
    """Print a file's trials or its problem, and those of its notices that have not been `told` yet."""
    for message in filter(None, [*(each for each in outcome.notices if each not in told), outcome.problem]):
        print(f"wmft: {message}", file=sys.stderr)
    told.update(outcome.notices)
    for trial in outcome.trials:
        if as_json:
            print(json.dumps({"file": outcome.file, **trial.as_dict()}, allow_nan=False))
        else:
            name = f"{outcome.file} #{trial.repetition}" if len(outcome.trials) > 1 else outcome.file
            print(_describe(name, trial))
    if outcome.trials and not as_json:
        source = outcome.trials[0].source
        if source.words:
            print(
                f"    read as {source.words}", *(f"assumed: {each}" for each in source.assumed), sep="\n    "
            )


def _describe(name: str, trial: "Trial") -> str:
    """Return a trial's result in words, with its reasons and doubts on further lines."""
    score = trial.score
    parts = [score.status.replace("_", " ")]
    if score.status == "done":
        about = "about " if score.time_approximate else ""
        parts.append(f"movement time {about}{score.movement_time_s:.2f} s (measured)")
    if score.fas is not None:
        parts.append(f"FAS {score.fas} (estimated, confidence {score.confidence:.0%})")
    if trial.z.z_task is not None:
        parts.append(f"Z-Task {trial.z.z_task:+z.1f} ({trial.z.reference_label})")
    notes = [*score.reasons, *(f"for review: {doubt}" for doubt in score.review)]
    return "\n    ".join([f"{name}: task {score.task}, {score.arm} arm: {', '.join(parts)}", *notes])
