"""Completion and times by the table: python -m tests.benchmarks.table_accuracy DIR [OPTION ...] [TASK ...]

Rendered attempts by people from healthy to severe, with either arm, go through the real observer and the
whole kiosk. Each task is completed `--seeds` times, and failed once in each of its ways. DIR keeps the filmed
takes, so that a second run only plays them.
"""

import argparse
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np

from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.simulation.failures import failures_of
from tests.journeys.takes import film, play
from tests.rendered.held_out import draw_held_out
from tests.rendered.stage import KINECT, WEBCAM
from tests.rendered.trials import rendered_trial
from tests.rendered.variations import draw_hard, draw_variation

LONGEST_S = 7.0
HOLD_S = 1.2
ROOMS = {"usual": draw_variation, "hard": draw_hard, "held-out": draw_held_out}
LEVELS = (0.0, 1.0, 2.0, 2.6)  # 0 is healthy, and 3 severe


def take_of(options, task, seed, failure):
    """Return a take from the folder, or film it. An attempt that should succeed is drawn until it does."""
    path = options.folder / f"{options.name}-{task.number}-{seed}-{failure or 'completed'}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    for draw in range(100):
        own_seed = 100_000 * draw + 103 * seed + task.number  # so that each task meets every room
        variation = ROOMS[options.rooms](own_seed)
        arm = list(Arm)[(seed // len(LEVELS) + seed + task.number) % 2]
        device = WEBCAM if options.webcam else KINECT
        level = LEVELS[seed % len(LEVELS)]
        trial = rendered_trial(
            own_seed, task, arm, level, failure, variation, device, longest_s=LONGEST_S, hold_s=HOLD_S
        )
        if (trial.end_s is None) == bool(failure):
            break
    take = film(trial, own_seed)
    path.write_bytes(pickle.dumps(take))
    return take


def is_done(played):
    return played.stored is not None and played.stored.status is Status.DONE


def describe(played):
    score = played.stored and played.stored.score
    if not score:
        return "taken again"
    why = score.table_doubt if is_done(played) else score.reasons[0]
    error = "" if played.error_s is None else f"{played.error_s:+.2f} s by the {score.timed_by}"
    return f"{score.status} {'asked' * played.asked} {error} {why}"


def measure(options):
    """Return each measure's outcomes, and print the attempts that miss."""
    outcomes = defaultdict(list)
    within_s, within_share = (0.35, 0.15) if options.webcam else (0.25, 0.1)
    for task in [TASKS[number] for number in options.tasks or TASKS]:
        for seed in range(options.first, options.first + options.seeds):
            take = take_of(options, task, seed, None)
            played = play(take)
            unasked = is_done(played) and not played.asked
            timely = is_done(played) and abs(played.error_s) <= max(within_s, within_share * take.end_s)
            outcomes["completed, and stored as done"].append(is_done(played))
            outcomes[f"completed, with no question: {'T1-T8' if task.number <= 8 else 'T9-T15'}"].append(
                unasked
            )
            if is_done(played):
                outcomes[f"timed within {within_s} s or {within_share:.0%}"].append(timely)
                outcomes["errors_s"].append(abs(played.error_s))
            if not timely or not (unasked or options.webcam):
                print(f"  T{task.number} seed {seed}: {describe(played)}", flush=True)
        for index, failure in enumerate(() if options.only_completed else failures_of(task)):
            seed = options.first + task.number + index
            take = take_of(options, task, seed, failure)
            for words, always_yes in (("truthful", False), ("always yes", True)):
                played = play(take, always_yes=always_yes)
                outcomes[f"failed, and stored as done: {words}"].append(is_done(played))
                if is_done(played):
                    print(f"  T{task.number} seed {seed}, {failure}, {words}: {describe(played)}", flush=True)
    return outcomes


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", type=int, nargs="*")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--rooms", choices=ROOMS, default="usual", help="never tune on the held-out ones")
    parser.add_argument("--webcam", action="store_true")
    parser.add_argument("--only-completed", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    options.name = f"{'webcam' if options.webcam else 'kinect'}-{options.rooms}"
    options.folder.mkdir(exist_ok=True)
    return options


def main():
    outcomes = measure(parse())
    print(f"median error of the time: {np.median(outcomes.pop('errors_s', np.nan)):.2f} s")
    for name, values in sorted(outcomes.items()):
        print(f"{name}: {sum(values)} of {len(values)} ({np.mean(values):.1%})")


if __name__ == "__main__":
    main()
