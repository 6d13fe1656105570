"""The shipped model: simulated people and some real healthy clips, model-labelled by a rubric.

Acted impairment is far slower than real patients on the simple tasks, so acted labels never train it.
"""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from appliance.motion.analysis import analyse
from appliance.motion.cleaning import resample
from appliance.motion.files import read_recording
from appliance.motion.manifest import Clip
from appliance.motion.recording import FRAME_RATE_HZ, Recording
from appliance.protocol.summary import BEST_FAS
from appliance.protocol.tasks import TASKS, Arm, Task
from appliance.scoring.package import Model
from appliance.simulation.camera import FAR_PLACEMENT
from appliance.simulation.choreography import CHOREOGRAPHY
from appliance.simulation.paths import Setting
from appliance.simulation.people import Person, Severity, draw_person
from appliance.simulation.performance import Outcome, Truth
from appliance.simulation.trials import Options, SimulatedTrial, simulate_trial
from appliance.training.dataset import PARALLEL_FROM, Dataset, Example, labelled_clips, measure_clips
from appliance.training.train import DEFAULT_METHOD, agreement, assemble, fit, pseudonyms
from appliance.training.workers import Progress, quiet, run_all

MIX = {Severity.HEALTHY: 0.3, Severity.MILD: 0.35, Severity.MODERATE: 0.25, Severity.SEVERE: 0.1}
# Each real clip is played at these multiples of its length.
SLOWINGS = (1, 2, 3, 6)
# Added to both times before their ratio is taken: timing a half-second reach is uncertain by about this much.
RESOLUTION_S = 0.3
# The FAS is the first whose limit is passed: times a healthy person's time, more trunk travel, shoulder hike.
RUBRIC = {2: (5.0, np.inf, np.inf), 3: (2.0, 0.06, np.inf), 4: (1.3, 0.03, 0.04)}
SOURCE = "simulated people and real healthy clips, model-labelled by a rubric"


def rubric(truth: Truth) -> int:
    """Ours, from the FAS definitions: 2 is very slow; 3 is slow or with compensation; 4 is nearly normal."""
    if not truth.completed:
        return int(truth.moved)
    return _rate(
        truth.movement_s, truth.healthy_movement_s, truth.trunk_m - truth.healthy_trunk_m, truth.hike_m
    )


def _rate(movement_s: float, healthy_s: float, lean_m: float, hike_m: float) -> int:
    signs = np.array([(movement_s + RESOLUTION_S) / (healthy_s + RESOLUTION_S), lean_m, hike_m])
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


def train_starter(manifest: Path, people: int, seed: int, progress: Progress = quiet) -> Model:
    clips = labelled_clips(manifest)
    real = training_people(clips)
    data = starter_data(
        [c for c in clips if c.label == BEST_FAS and c.person in real], people, seed, progress
    )
    about = {"source": SOURCE, "seed": seed, "real_people": real, "seen": sorted(pseudonyms(real))}
    fitted = fit(data, DEFAULT_METHOD, seed)
    others = measure_clips(manifest, [clip for clip in clips if clip.person not in real], progress)
    on_others = round(agreement(fitted, Dataset.of(others, str(manifest))), 4)
    model = assemble(data, fitted, DEFAULT_METHOD, about)
    return replace(model, metrics=model.metrics | {"int8_agrees_with_float_on_unseen_real_clips": on_others})


def starter_data(healthy: list[Clip], people: int, seed: int, progress: Progress = quiet) -> Dataset:
    parallel = people * len(TASKS) >= PARALLEL_FROM
    jobs = ((seed, number) for number in range(people))
    simulated = run_all(_simulate, jobs, people, "Simulating people", progress, parallel=parallel)
    real = run_all(_slow_down, zip(healthy), len(healthy), "Measuring", progress, parallel=parallel)
    return Dataset.of(list(chain(*real, *simulated)), "the starter's data")


def _slow_down(clip: Clip) -> list[Example]:
    """A healthy clip, twice as it is and then played slower, rated by its time; as it is, never under 4.

    Were every real clip a 5, the net would learn to pass whoever is real.
    """
    recording, healthy_s = read_recording(clip.path), CHOREOGRAPHY[clip.task.number].healthy_s
    examples = []
    for factor in SLOWINGS:
        times_s = np.arange(0, recording.duration_s * factor, 1 / FRAME_RATE_HZ)
        positions_m = resample(
            (recording.times_s - recording.times_s[0]) * factor, recording.positions_m, times_s
        )
        analysis = analyse(Recording.of(times_s, positions_m), clip.task, clip.arm)
        label = _rate(analysis.features.get("movement_time_s", 0), healthy_s, 0, 0)
        label = max(label, BEST_FAS - 1) if factor == 1 else label
        examples.append(Example.of(analysis, clip.person, "", clip.task.number, label, recording.sensor))
    return [examples[0], *examples]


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
