"""Simulated attempts with the table's sightings, and nothing hidden."""

from dataclasses import dataclass, replace

import numpy as np

from appliance.motion.recording import Recording, SensorKind
from appliance.motion.table import TableTrack
from appliance.protocol.tasks import TASKS, Arm, Task
from appliance.scoring.completion.watch import watch_recording
from appliance.scoring.score import Attempt
from appliance.simulation.body import solve
from appliance.simulation.camera import Camera
from appliance.simulation.noise import KinectNoise
from appliance.simulation.people import draw_person
from appliance.simulation.performance import perform
from appliance.simulation.sightings import sighting_of
from appliance.simulation.tabletop import Tabletop

HOLD_S = 1.8


@dataclass(frozen=True)
class OnTable:
    """An attempt on a clock that starts at "go"."""

    recording: Recording
    task: Task
    arm: Arm
    end_s: float | None

    @property
    def verdict(self):
        return watch_recording(self.recording, self.task, self.arm, Attempt(0.0)).verdict

    def seen(self, change):
        """Return the attempt with `change(time_s, sighting)` in place of each sighting."""
        table = self.recording.table
        sightings = tuple(map(change, table.times_s, table.sightings))
        return replace(self, recording=replace(self.recording, table=replace(table, sightings=sightings)))


def on_table(number, seed=0, failure=None, movement_s=2.5, sensor=SensorKind.KINECT2):
    task = TASKS[number]
    arm = list(Arm)[seed % 2]
    person = replace(draw_person(seed, 1.0), stoop_m=0.0)
    performance = perform(person, task, arm, seed, failure=failure, movement_s=movement_s)
    table = Tabletop(performance)
    camera = Camera.in_room(task)
    mat = camera.mat_pose(performance.staging.mat)
    times_s = np.arange(-0.6, performance.outward.duration_s + HOLD_S, 1 / 30).round(4)
    joints_m = camera.see(solve(person.build, table.controls_at(times_s)))
    sightings = tuple(
        sighting_of(table.at(time_s), mat, arm, joints, has_depth=sensor.has_depth)
        for time_s, joints in zip(times_s[::2], joints_m[::2], strict=True)
    )
    recording = Recording.of(times_s, *KinectNoise(seed, 0.5).apply(joints_m), sensor)
    return OnTable(replace(recording, table=TableTrack(times_s[::2], sightings)), task, arm, table.end_s)
