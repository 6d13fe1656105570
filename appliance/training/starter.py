"""The shipped model: simulated people, model-labelled by a rubric, and some real healthy clips as 5s.

Acted impairment is far slower than real patients on the simple tasks, so acted labels never train it.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from appliance.motion.analysis import analyse
from appliance.motion.manifest import Clip
from appliance.protocol.summary import BEST_FAS
from appliance.protocol.tasks import TASKS, Arm, Task
from appliance.simulation.camera import FAR_PLACEMENT
from appliance.simulation.paths import Setting
from appliance.simulation.people import Person, Severity, draw_person
from appliance.simulation.performance import Outcome, Truth
from appliance.simulation.trials import Options, SimulatedTrial, simulate_trial
from appliance.training.dataset import Dataset, Example, labelled_clips, measure_clips
from appliance.training.workers import Progress, quiet, run_all

PEOPLE = 400
MIX = {Severity.HEALTHY: 0.3, Severity.MILD: 0.35, Severity.MODERATE: 0.25, Severity.SEVERE: 0.1}
# Real clips are few, so each counts this many times.
REAL_WEIGHT = 4
# Added to both times before their ratio is taken: timing a half-second reach is uncertain by about this much.
RESOLUTION_S = 0.3
# The FAS is the first whose limit is passed: times a healthy person's time, more trunk travel, shoulder hike.
RUBRIC = {2: (5.0, np.inf, np.inf), 3: (2.0, 0.06, np.inf), 4: (1.3, 0.03, 0.04)}
SOURCE = "simulated people, model-labelled by a rubric, and real healthy clips as 5s"


def rubric(truth: Truth) -> int:
    """Ours, from the FAS definitions: 2 is very slow; 3 is slow or with compensation; 4 is nearly normal."""
    if not truth.completed:
        return int(truth.moved)
    slowness = (truth.movement_s + RESOLUTION_S) / (truth.healthy_movement_s + RESOLUTION_S)
    signs = np.array([slowness, truth.trunk_m - truth.healthy_trunk_m, truth.hike_m])
    return next((fas for fas, limits in RUBRIC.items() if (signs > limits).any()), BEST_FAS)


def draw_patient(rng: np.random.Generator) -> Person:
    return draw_person(rng, list(MIX)[rng.choice(len(MIX), p=list(MIX.values()))])


def varied_trial(person: Person, task: Task, arm: Arm, rng: np.random.Generator) -> SimulatedTrial:
    """A trial under any of the conditions that recordings come in."""
    options = Options(
        rest_before_s=rng.uniform(0.4, 1.5),
        hold_s=rng.uniform(0.4, 1.5),
        way_back=rng.random() < 0.25,
        noise=rng.uniform(0.02, 0.3) if rng.random() < 0.3 else rng.uniform(0.3, 1.3),
        placement=FAR_PLACEMENT if rng.random() < 0.5 else None,
        setting=Setting(early_start=rng.random() < 0.4),
    )
    return simulate_trial(person, task, arm, rng, options)


def training_people(clips: list[Clip]) -> list[str]:
    """Every second person of the manifest, by name. The others are left for validation."""
    return sorted({clip.person for clip in clips})[::2]


def starter_data(manifest: Path, seed: int, people: int = PEOPLE, progress: Progress = quiet) -> Dataset:
    clips = labelled_clips(manifest)
    chosen = training_people(clips)
    real = measure_clips(manifest, [c for c in clips if c.label == BEST_FAS and c.person in chosen], progress)
    jobs = ((seed, number) for number in range(people))
    simulated = run_all(_simulate, jobs, people, "Simulating people", progress, parallel=people >= 40)
    return Dataset.of(
        [*(real * REAL_WEIGHT), *(each for person in simulated for each in person)], str(manifest)
    )


def _simulate(seed: int, number: int) -> list[Example]:
    rng = np.random.default_rng([seed, number])
    person, arm = draw_patient(rng), list(Arm)[number % 2]
    examples = []
    for task in TASKS.values():
        trial = varied_trial(_restyled(person, rng), task, arm, rng)
        if trial.truth.outcome is Outcome.COMPLETED:
            recording = trial.recording
            analysis = analyse(recording, task, arm)
            label = rubric(trial.truth)
            examples.append(
                Example.of(analysis, f"simulated {number}", "", task.number, label, recording.sensor)
            )
    return examples


def _restyled(person: Person, rng: np.random.Generator) -> Person:
    """Sometimes slow without leaning, or leaning without being slow, so that neither stands for the other."""
    chance = rng.random()
    if chance < 0.15:
        return replace(person.unimpaired(), level=person.level, slowness=person.slowness)
    return replace(person, lean_m=rng.uniform(0, 0.15)) if chance < 0.25 else person
