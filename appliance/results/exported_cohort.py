"""Works out an export's visit Z-scores again on the tasks that each person's visits share.

A visit's Z grows with its number of tasks, so a short visit after a full one would look like recovery.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from appliance.errors import UserError
from appliance.results.history import shared_tasks
from appliance.tables import Table, read_table

_TASKS = "tasks.csv"


def zs_on_shared_tasks(totals: Table, zs: Mapping[int, float]) -> dict[int, float]:
    """Return the Z on shared tasks for rows of the totals, by index, given each row's own Z.

    A row whose visit lacks some of those tasks is left out.
    """
    by_visit = _task_zs(totals)
    people, visits, arms = (totals.texts(column) for column in ("person_id", "visit_id", "arm"))
    tasks = {index: by_visit[visits[index], arms[index]] for index in zs}
    # The reference's SD of a mean of so many tasks. The largest Z shows it best, since the cells are rounded.
    sds = {
        len(tasks[index]): fmean(tasks[index].values()) / zs[index]
        for index in sorted(zs, key=lambda index: abs(zs[index]))
        if tasks[index] and zs[index]
    }
    rows = defaultdict(list)
    for index in zs:
        rows[people[index], arms[index]].append(index)
    found = {}
    for indexes in rows.values():
        shared = shared_tasks([set(tasks[index]) for index in indexes])
        sd = sds[min(sds, key=lambda count: abs(count - len(shared)))] if sds else 0
        for index in indexes:
            if shared == tasks[index].keys():
                found[index] = zs[index]
            elif shared < tasks[index].keys() and sd:
                found[index] = fmean(tasks[index][number] for number in shared) / sd
    return found


def _task_zs(totals: Table) -> dict[tuple[str, str], dict[int, float]]:
    """Return the Z-Task scores by task, for each visit's id and arm."""
    path = totals.path.with_name(_TASKS)
    if not path.exists():
        raise UserError(f"{totals.path}: keep the export's {_TASKS} beside it, for the tasks of each visit")
    table = read_table(path, ("visit_id", "arm", "task", "z_task"))
    found: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    cells = (table.texts("visit_id"), table.texts("arm"), table.numbers("task"), table.numbers("z_task"))
    for visit, arm, task, z in zip(*cells, strict=True):
        if math.isfinite(task + z):
            found[visit, arm][int(task)] = z
    return found
