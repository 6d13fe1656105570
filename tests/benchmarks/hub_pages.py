"""How fast the hub's pages answer with 1,000 visits and with 100,000, from real server processes.

    python -m tests.benchmarks.hub_pages [--visits 100000] [--keep DIR] [--processor]

Most visits are summaries: the short form, one made-up score a task, and six in ten rated. In both stores, 120
are full tests of three simulated trials a task, with skeletons. The review and person pages open those.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from appliance.hub.index import catch_up
from appliance.hub.schema import open_store
from appliance.motion.analysis import FEATURE_VERSION
from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import FORMS, Arm
from appliance.records import codes, people
from appliance.records.kinds import KINDS, Consent, Ending, Plan, Rating, Trial, Visit, VisitEnd
from appliance.records.storage.envelope import FORMAT, Envelope, encode
from appliance.records.store import new_id
from tests.hub import clinic
from tests.records import making

VISITS_EACH = 12
PEOPLE_WITH_SKELETONS = 10
ROUNDS = 20
LIMIT_MS = 200


def summary_trials(chance):
    for task in FORMS["short"]:
        fas = chance.choice((2, 3, 3, 4, 4, 5))
        doubts = ("the model is unsure",) * (chance.random() < 0.1)
        score = making.made_up_score(
            task, fas=fas, time_s=(6 - fas) * chance.uniform(0.7, 1.5), review=doubts
        )
        yield Trial(task, Arm.LEFT), b"", replace(score, feature_version=FEATURE_VERSION)


def full_trials(folder):
    with open_store(folder) as store:
        clinic.simulated_visit(store, making.enrol(store), form="full")
        trials, scores = (list(store.envelopes(0, "kind = ?", [kind])) for kind in ("trial", "score"))
    return [
        (trial.read(), trial.blob, score.read())
        for (_, trial), (_, score) in zip(trials, scores, strict=True)
    ]


def one_person(number, kiosk, ticks, full):
    """Their records, as a kiosk would send them."""
    person, chance = new_id(), random.Random(number)

    def sealed(content, visit=None, about=None, blob=b"", id=None):
        made = (kiosk, (tick := next(ticks)), tick, "2026-06-01T10:00:00+00:00", "live", person, visit, about)
        return Envelope(
            id or new_id(), KINDS[type(content)], FORMAT, *made, "", encode(content), blob
        ).sealed()

    digits = str(1_000_000 + number)
    yield sealed(replace(making.DETAILS, code=digits + codes.check_digit(digits)), id=person)
    yield sealed(Consent(test=True))
    for month in range(VISITS_EACH):
        visit, plan = new_id(), Plan("full" if full else "short", (Arm.LEFT,))
        started = datetime(2025, 4, 1, tzinfo=UTC) + timedelta(days=30 * month + number % 200)
        yield sealed(
            Visit(started, plan, SensorKind.KINECT2, centre=f"Centre {number % 20}"), visit, id=visit
        )
        for trial, blob, score in full or summary_trials(chance):
            yield (saved := sealed(trial, visit, blob=blob))
            yield sealed(score, visit, saved.id)
            if month < 0.6 * VISITS_EACH - 1 and trial.number == 1:
                fas = min(score.fas + chance.choice((-1, 0, 0, 0, 1)), 5)
                yield sealed(
                    Rating(trial.task, trial.arm, fas, "therapist", True, "", score.fas, score.model), visit
                )
        yield sealed(VisitEnd(Ending.FINISHED), visit)


def build(folder, visits, full):
    kiosk, ticks, everyone = new_id(), count(1), -(-visits // VISITS_EACH)
    with open_store(folder) as store:
        clinic.add_accounts(store)
        for first in range(0, everyone, 100):
            print(f"{folder.name}: {first * VISITS_EACH} visits", end="\r", file=sys.stderr)
            numbers = range(first, min(first + 100, everyone))
            store.receive(
                record
                for n in numbers
                for record in one_person(n, kiosk, ticks, n < PEOPLE_WITH_SKELETONS and full)
            )
        started_s = time.process_time()
        catch_up(store)
        print(f"Indexing {visits:,} visits took {time.process_time() - started_s:.1f} s of processor time")


def requests(store, chance):
    """One round of what a therapist and an admin ask for."""
    ((person,),) = store.query(
        "SELECT person FROM visits ORDER BY rowid LIMIT 1 OFFSET ?", [chance.randrange(120)]
    )
    visit = chance.choice(store.query("SELECT id FROM visits WHERE person = ?", [person]))[0]
    task = f"/visits/{visit}/left/{chance.randint(1, 15)}"
    pages = {
        "queue": "/queue",
        "next visit": "/queue/next",
        "task": task,
        "rating": task,
        "queue after a rating": "/queue?page=3",
        "visit": f"/visits/{visit}",
        "find a code": f"/people?code={people.profile(store, person).code}",
        "reviewed visits": "/people",
        "person": f"/people/{person}",
        "agreement": "/agreement",
        "cohort": "/cohort",
    }
    yield from (("therapist", name, path) for name, path in pages.items())
    yield from (("admin", name, f"/{name}") for name in ("kiosks", "models", "data", "accounts", "audit"))


def server_clock():
    """A clock of the processor time of this process's one child, as `clock_getcpuclockid` gives on Linux."""
    pid = int(Path(f"/proc/self/task/{os.getpid()}/children").read_text())
    return partial(time.clock_gettime, ~pid << 3 | 2)


def measure(folder, by_processor):
    """Milliseconds by page. The cohort's figures are worked out in the background meanwhile."""
    times_ms, chance = defaultdict(list), random.Random(0)
    with ExitStack() as stack:
        store, url = stack.enter_context(open_store(folder)), stack.enter_context(clinic.hub_process(folder))
        clock = server_clock() if by_processor else time.perf_counter
        clients = {name: stack.enter_context(clinic.Client(url)) for name in ("therapist", "admin")}
        for name, client in clients.items():
            client.sign_in(name)
        token = clients["therapist"].token()
        for _ in range(ROUNDS):
            for account, name, path in requests(store, chance):
                form = {"token": token, "fas": chance.randint(2, 5)} if name == "rating" else None
                started_s = clock()
                answer = clients[account].request("POST" if form else "GET", path, data=form)
                times_ms[name].append(1000 * (clock() - started_s))
                assert answer.status_code in (200, 303), (path, answer.status_code)
    return times_ms | {"all pages": [each for times in times_ms.values() for each in times]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--visits", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="build the stores here, or use those that are here")
    parser.add_argument("--processor", action="store_true", help="the server's time, for a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: (options.keep or Path(scratch)) / str(size) for size in (1000, options.visits)}
        for size, folder in folders.items():
            if not folder.exists():
                build(folder, size, full_trials(Path(scratch, f"model-visit-{size}")))
        small, large = (measure(folder, options.processor) for folder in folders.values())
    print(
        f"{'ms':22}{'1,000: median':>15}{'95%':>6}{f'{options.visits:,}: median':>19}{'95%':>6}{'ratio':>7}"
    )
    for name in large:
        (a, a95), (b, b95) = (np.percentile(times[name], [50, 95]) for times in (small, large))
        print(f"{name:22}{a:15.0f}{a95:6.0f}{b:19.0f}{b95:6.0f}{b / a:7.1f}")
    quick = np.mean(np.array(large["all pages"]) <= LIMIT_MS)
    print(f"Within {LIMIT_MS} ms at {options.visits:,} visits: {quick:.1%}")


if __name__ == "__main__":
    main()
