"""`wmft erase`: erase one person for good."""

from typing import Annotated

import typer

from appliance.cli.options import ACTOR, Data, data_folder

app = typer.Typer()


@app.command()
def erase(
    code: Annotated[str, typer.Argument(help="The person's code.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    data: Data = None,
) -> None:
    """Erase a person for good. They leave the records, the videos and the backups in the data folder."""
    from appliance.records import people, visits
    from appliance.records.codes import format_code
    from appliance.records.store import Store
    from appliance.sync.erasures import holders

    with Store.open(data_folder(data), create=False) as store:
        person = people.require_by_code(store, code)
        count = len(visits.visit_records(store, person.id))
        if not yes:
            typer.confirm(
                f"Erase {format_code(person.code)} (visits: {count}) for good?", abort=True, err=True
            )
        if not people.erase(store, person.id, actor=ACTOR):
            print("A file is in use, or the disk is full: the next start or backup clears the last traces.")
        left = holders(store, store.same_person(person.id))
    print(
        "Erased here. They are still held by:"
        if left
        else "Erased. No stick or machine is known to hold them."
    )
    for holder in left:
        print(f"  {holder}")
