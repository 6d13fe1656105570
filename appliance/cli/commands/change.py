"""`wmft change`: whether people changed between visits, from a table of stopwatch times."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from appliance.cli.options import Json

if TYPE_CHECKING:
    from appliance.results.sheets import SheetChange

app = typer.Typer()


@app.command()
def change(
    table: Annotated[
        Path,
        typer.Argument(
            help="Columns person, visit, task, time_s (120 is unable) and any fas and arm; or a CSV export."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Judge change in a table of stopwatch times. Each person's last two visits are compared."""
    from appliance.reports.clinical_words import PUBLISHED_LIMITS, change_facts, method_words
    from appliance.reports.norms.fit_text import format_notes
    from appliance.results.own_export import table_in
    from appliance.results.sheets import read_changes

    table = table_in(table, "tasks.csv")
    changes, notes = read_changes(table)
    sys.stderr.write(format_notes(table, notes))
    for each in changes:
        if as_json:
            whose = {"person": each.person, "arm": each.arm, "visits": each.visits}
            rest = {
                "mean_fas_change": each.mean_fas_change,
                "note": each.note or None,
                "other_end_rule": each.other_end_rule,
            }
            print(json.dumps(whose | change_facts(each.change) | rest))
        else:
            print(_describe(each))
    if not as_json:
        print(f"\n{method_words(changes[0].change.day_to_day_sd)}\n{PUBLISHED_LIMITS}", file=sys.stderr)


def _describe(found: "SheetChange") -> str:
    """Return one person's verdict and its grounds on one line, with no control characters."""
    from appliance.reports.clinical_words import ratio_words, task_list

    change = found.change
    parts = [found.note or f"time {ratio_words(change)} on {change.tasks_in_ratio} tasks"]
    if change.gained:
        parts.append(f"gained {task_list(change.gained)}")
    if change.lost:
        parts.append(f"lost {task_list(change.lost)}")
    if change.not_tried:
        parts.append(f"did not try {task_list(change.not_tried)}")
    if found.other_end_rule:
        parts.append(f"without {task_list(found.other_end_rule)}, timed by another end rule")
    if change.mean_time_change_s is not None:
        parts.append(f"mean time {change.mean_time_change_s:+z.2f} s")
    if found.mean_fas_change is not None:
        parts.append(f"mean FAS {found.mean_fas_change:+z.2f}")
    if len(found.visits) == 2:
        parts.append("visits {} and {}".format(*found.visits))
    whose = f"{found.person} ({found.arm})" if found.arm else found.person
    line = f"{whose}  {change.verdict:<7}  {'; '.join(parts)}"
    return "".join(letter if letter.isprintable() else " " for letter in line)
