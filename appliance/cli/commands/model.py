"""`wmft model`: the model that a data folder scores with."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from appliance.cli.options import ACTOR, Data, Json, Seed, data_folder
from appliance.cli.progress import show_progress
from appliance.cli.selection import Origins, Sensor, open_selection, parse_choice

if TYPE_CHECKING:
    from appliance.records.audit import Event

app = typer.Typer(name="model", help="See, change and rebuild the scoring model.", no_args_is_help=True)


@app.command()
def show(sensor: Sensor = None, as_json: Json = False, data: Data = None) -> None:
    """Show the current model, and the decisions that led to it."""
    from appliance.motion.recording import SensorKind
    from appliance.records.kinds import ModelDecision
    from appliance.records.storage.database import DATABASE
    from appliance.records.store import Store
    from appliance.scoring.model_registry import ModelRegistry
    from appliance.scoring.outdated import outdated_notices
    from appliance.training.text import describe_decision, describe_model

    folder = data_folder(data)
    decisions = []
    model = ModelRegistry(folder).current(parse_choice(SensorKind, sensor) if sensor else None)
    notices = outdated_notices(folder)
    if (folder / DATABASE).exists():
        with Store.open(folder) as store:
            decisions = [asdict(record.content) for record in reversed(store.find(ModelDecision))]
    if as_json:
        facts = {"model": model.name, "training": model.training, **model.metrics}
        print(json.dumps(facts | {"decisions": decisions, "outdated": notices}))
    else:
        print(
            *describe_model(model),
            *(f"Note: {notice}." for notice in notices),
            *(line for each in decisions for line in describe_decision(**each)),
            sep="\n",
        )


@app.command()
def install(
    package: Annotated[Path, typer.Argument(help="A model package's folder.")], data: Data = None
) -> None:
    """Check a package and put it to use, with no comparison."""
    from appliance.records.audit import Event
    from appliance.scoring.model_registry import ModelRegistry

    registry = ModelRegistry(data_folder(data))
    before = next(reversed(registry.history()), None)
    _log_change(data, Event.MODEL_INSTALLED, registry.install(package).name, before)


@app.command()
def rollback(data: Data = None) -> None:
    """Go back to the model before the current one."""
    from appliance.records.audit import Event
    from appliance.scoring.model_registry import ModelRegistry

    registry = ModelRegistry(data_folder(data))
    before = registry.current_folder().name
    _log_change(data, Event.MODEL_ROLLED_BACK, registry.roll_back().name, before)


@app.command()
def rescore(origin: Origins = None, data: Data = None) -> None:
    """Score stored visits again with the current model. The earlier scores are kept."""
    from appliance.records.rescoring import rescore_visit
    from appliance.records.visits import all_visits
    from appliance.scoring.model_registry import ModelRegistry

    model_for = cache(ModelRegistry(data_folder(data)).current)
    trials = 0
    with open_selection(data, origin, None) as chosen, show_progress() as progress:
        for done, visit in enumerate(all_visits(chosen.store, chosen.origins), start=1):
            trials += rescore_visit(chosen.store, visit, model_for(visit.visit.sensor))
            progress("Scoring visits", done, None)
    print(f"Scored {trials} trials again")


@app.command()
def starter(
    manifest: Annotated[
        Path, typer.Option(metavar="CSV", help="Real clips; label 5 marks the healthy ones.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the packages.")],
    title: Annotated[str | None, typer.Option(help="Who the real people are, with any credit.")] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar="PERSON", help="Keep this person for validation.")
    ] = None,
    people: Annotated[int, typer.Option(min=2, help="How many people to simulate.")] = 260,
    seed: Seed = 0,
) -> None:
    """Rebuild the shipped models and references. They learn from simulated people and real clips."""
    from appliance.training.starter import build_starters, save_starters
    from appliance.training.text import describe_model

    with show_progress() as progress:
        starters = build_starters(manifest, title or manifest.name, hold_out or [], people, seed, progress)
    save_starters(starters, out)
    for each in starters.values():
        print(*describe_model(each.model), sep="\n")
    print(f"Written to {out}")


def _log_change(data: Path | None, event: "Event", model: str, previous: str | None) -> None:
    """Write a change of model to the audit trail, and print the new model's name."""
    from appliance.records.audit import log_model_change
    from appliance.records.store import Store

    with Store.open(data_folder(data)) as store:
        log_model_change(store, event, model, previous, ACTOR)
    print(f"The current model is now {model}")
