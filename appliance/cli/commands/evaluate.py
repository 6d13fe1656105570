"""`wmft evaluate`: cross-validation by person."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, Json, Method, Seed
from appliance.cli.progress import print_notice, show_progress
from appliance.cli.selection import Origins, Sensor, open_selection

app = typer.Typer()


@app.command()
def evaluate(
    manifest: Annotated[Path | None, typer.Option(metavar="CSV", help="Labelled recordings.")] = None,
    method: Method = "pooled",
    compare: Annotated[bool, typer.Option("--compare", help="Add the paper's comparators.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the plots and the JSON here.")
    ] = None,
    seed: Seed = 0,
    origin: Origins = None,
    sensor: Sensor = None,
    as_json: Json = False,
    data: Data = None,
) -> None:
    """Cross-validate a method by person. It uses a manifest, or the store's rated visits."""
    from appliance.training import evaluation, text
    from appliance.training.dataset import load_manifest
    from appliance.training.train import check_method

    method = check_method(method)
    if manifest is not None:
        with show_progress() as progress:
            dataset = load_manifest(manifest, progress, print_notice)
    else:
        from appliance.training.loop import load_rated

        with open_selection(data, origin, sensor) as chosen, show_progress() as progress:
            dataset = load_rated(chosen.store, chosen.origins, chosen.sensor, progress)
    with show_progress() as progress:
        result = evaluation.evaluate(dataset, method, seed, compare=compare, progress=progress)
    report = evaluation.report(result)
    print(json.dumps(report, allow_nan=False) if as_json else "\n".join(text.describe_evaluation(report)))
    if out is not None:
        from appliance.training.plots import draw_all

        pictures = draw_all(result, report, out)
        (out / "evaluation.json").write_text(json.dumps(report, indent=1), encoding="utf-8")
        print(
            f"Wrote evaluation.json and {', '.join(path.name for path in pictures)} in {out}", file=sys.stderr
        )
