"""`wmft norms`: fit, install and apply healthy references."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from appliance.cli.options import Data, Json, data_folder
from appliance.cli.progress import show_progress
from appliance.cli.selection import Origins, Sensor, find_person, open_selection, parse_choice
from appliance.errors import UserError
from appliance.norms.norm import Worse

app = typer.Typer(name="norms", help="Fit and apply healthy references.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(metavar="FILE", help="Where to write the reference.")]


@app.command()
def fit(
    table: Annotated[Path, typer.Argument(help="Healthy people, with any of age, sex and handedness.")],
    measure: Annotated[str, typer.Option(metavar="COLUMN", help="The column to model.")],
    worse: Annotated[Worse, typer.Option(case_sensitive=False, help="Which values are the bad ones.")],
    out: Out,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf; by default a .png beside --out."),
    ] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Draw nothing.")] = False,
) -> None:
    """Fit a healthy reference to one column of any table. It is plotted too."""
    from appliance.folder import write_atomically
    from appliance.norms.table_fit import fit_table
    from appliance.reports.norms.fit_text import format_notes

    plot = plot or out.parent / f"{out.stem}.png"
    if len({path.resolve() for path in (table, out, plot)}) < 3:
        raise UserError(f"{out}: the table, the reference and the plot must be three different files")
    if out.is_dir():
        raise UserError(f"{out}: is a folder; --out names a file, such as {out / 'reference.json'}")
    fitted = fit_table(table, measure, worse)
    if not no_plot:
        from appliance.reports.norms.drawing import save
        from appliance.reports.norms.fit_plot import plot_fit

        save(plot_fit(fitted), plot)
    problem = fitted.fit.check.problem
    if problem:
        drawn = "" if no_plot else f"; see {plot}"
        raise UserError(f"{table}: {measure}: the fit failed its check and was not saved: {problem}{drawn}")
    write_atomically(out, fitted.reference.to_json())
    sys.stderr.write(format_notes(table, fitted.notes))
    print(fitted.format())
    print(f"Wrote {out}" + ("" if no_plot else f" and {plot}"))


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(help="A reference from `wmft norms fit`.")],
    table: Annotated[Path, typer.Argument(help="People with the same columns.")],
) -> None:
    """Print a table as CSV with a column of Z-scores added. Larger is worse."""
    from appliance.norms.table_norm import TableNorm
    from appliance.reports.norms.fit_text import apply_to_table, format_notes

    text, notes = apply_to_table(TableNorm.read(file), table)
    sys.stdout.buffer.write(text.encode())
    sys.stderr.write(format_notes(table, notes))


@app.command()
def volunteers(
    use: Annotated[
        bool | None,
        typer.Option("--use/--no-use", help="Put it in force; by default, if it is live and loses little."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it here.")] = None,
    origin: Origins = None,
    sensor: Sensor = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Fit this centre's reference from volunteers' visits. It shows which ages have too few people."""
    from appliance.folder import write_atomically
    from appliance.reports.norms import volunteers as report

    with open_selection(data, origin, sensor) as selection:
        found = report.fit_volunteers(selection)
    why_not_in_force = found.problem
    if found.built:
        if out:
            write_atomically(out, found.built.reference.to_json())
        why_not_in_force = report.put_in_force(data_folder(data), found.built.reference, use)
    facts = report.describe_volunteers(found) | {"in_force": not why_not_in_force}
    print(json.dumps(facts) if as_json else report.format_volunteers(found))
    if found.problem:
        raise UserError(f"{data_folder(data)}: no reference yet: {found.problem}")
    if not as_json:
        print(f"\nNot put in force: {why_not_in_force}." if why_not_in_force else "\nIt is now in force.")


@app.command()
def recordings(
    manifest: Annotated[Path, typer.Argument(help="Rows with label 5 count as healthy.")],
    out: Out,
    title: Annotated[str | None, typer.Option(help="Who the people are, with any credit.")] = None,
) -> None:
    """Fit a reference from healthy people's recordings. The shipped one is made so."""
    from appliance.folder import write_atomically
    from appliance.reports.norms.recordings import healthy_visits
    from appliance.reports.norms.reference_text import format_reference
    from appliance.scoring.healthy.building import build_reference

    with show_progress() as report:
        built = build_reference(
            healthy_visits(manifest, partial(report, "Measuring recordings")), title or manifest.name
        )
    write_atomically(out, built.reference.to_json())
    print("\n".join([format_reference(built.reference), *built.notes]))


@app.command()
def install(
    file: Annotated[Path, typer.Argument(help="From `wmft norms volunteers --out` or `recordings`.")],
    data: Data = None,
) -> None:
    """Put a reference for the test in force, for its kind of sensor."""
    from appliance.motion.analysis import FEATURE_VERSION
    from appliance.scoring.healthy.registry import install_reference, read_reference

    reference = read_reference(file)
    install_reference(data_folder(data), reference, FEATURE_VERSION)
    print(f"Visits with the {reference.sensor} sensor are now {reference.label} ({reference.id}).")


@app.command()
def reset(data: Data = None) -> None:
    """Go back to the shipped reference. The centre's own are kept, with .old added to their names."""
    from appliance.scoring.healthy.registry import set_aside_own

    for path in set_aside_own(data_folder(data)):
        print(f"Set aside as {path}")
    print("Only the shipped reference is in force.")


@app.command()
def show(sensor: Sensor = None, data: Data = None, as_json: Json = False) -> None:
    """Describe the reference in force."""
    from appliance.motion.analysis import FEATURE_VERSION
    from appliance.motion.recording import SensorKind
    from appliance.reports.norms.reference_text import describe, format_reference
    from appliance.scoring.healthy.registry import require_reference

    kind = parse_choice(SensorKind, sensor or SensorKind.KINECT2)
    reference = require_reference(data_folder(data), kind, FEATURE_VERSION)
    print(json.dumps(describe(reference)) if as_json else format_reference(reference))


@app.command()
def trend(
    code: Annotated[str, typer.Argument(help="The person's code.")],
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it: a .png, .svg or .pdf.")] = None,
    origin: Origins = None,
    sensor: Sensor = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Show one person's visits against the healthy range. It says which changes are real."""
    from appliance.reports.norms.trend_report import TrendReport

    with open_selection(data, origin, sensor) as selection:
        report = TrendReport.of(selection, selection.reference(), find_person(selection, code))
    if plot:
        from appliance.reports.norms.drawing import save
        from appliance.reports.norms.trend_plot import plot_trend

        save(plot_trend(report.charts), plot, report.source)
    print(json.dumps(report.describe()) if as_json else report.format())
