"""The tasks and test forms, read from `tasks.toml`."""

import math
import tomllib
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from appliance.errors import UserError

TIME_LIMIT_S = 120.0
USUAL_ARM_M = 0.47  # shoulder to wrist, as a Kinect reports it


class Arm(StrEnum):
    LEFT = "left"
    RIGHT = "right"

    @property
    def other(self) -> "Arm":
        return Arm.RIGHT if self is Arm.LEFT else Arm.LEFT


class Seat(StrEnum):
    """Where the person is in relation to the table."""

    SIDE = "side"  # the table is beside the tested arm
    FRONT = "front"
    STANDING = "standing"


class Start(StrEnum):
    """Where the tested arm is when a task starts."""

    LAP = "lap"
    FOREARM_ON_TABLE = "forearm_on_table"
    HAND_ON_TABLE = "hand_on_table"
    HAND_ON_WEIGHT = "hand_on_weight"
    STANDING = "standing"


class Shape(StrEnum):
    """The kind of movement that a task needs, which decides how it is timed."""

    REACH = "reach"
    LIFT = "lift"
    HANDLE = "handle"


class Target(StrEnum):
    """What the hand must reach."""

    TABLE = "table"
    BOX = "box"
    MOUTH = "mouth"


class Direction(StrEnum):
    """The way that the hand must travel."""

    OUT = "out"
    FORWARD = "forward"
    BACK = "back"


@dataclass(frozen=True)
class EndRule:
    """What a skeleton must show for a task to count as finished.

    `tasks.toml` explains the fields. A field that is left at its default requires nothing.
    """

    direction: Direction | None = None
    travel_m: float = 0.0
    elbow_deg: float = 0.0
    lift_m: float = 0.0
    least_travel_m: float = 0.0
    sure_travel_m: float = 0.0
    enough_reach_arms: float = math.inf

    def for_arm(self, arm_m: float) -> Self:
        """Return the rule scaled for an arm of this length, from shoulder to wrist.

        Travel grows with the square root of the length, which is not from the paper: the chair is fitted to
        the arm, but the table's lines and props do not move.
        """
        scale = math.sqrt(arm_m / USUAL_ARM_M)
        return replace(
            self,
            travel_m=self.travel_m * scale,
            least_travel_m=self.least_travel_m * scale,
            sure_travel_m=self.sure_travel_m * scale,
        )


@dataclass(frozen=True)
class Placement:
    """Where the camera stands, relative to the chest.

    The bearing is positive towards the tested arm, and the tilt is positive when the camera looks down.
    """

    distance_cm: float
    tilt_deg: float
    bearing_deg: float


@dataclass(frozen=True)
class Furniture:
    """The table's height above the floor and the box's above the table, as measured at set-up."""

    table_height_m: float = 0.74
    box_height_m: float = 0.25


@dataclass(frozen=True)
class Task:
    """One row of `tasks.toml`, which explains the fields."""

    number: int
    name: str
    seat: Seat
    start: Start
    props: tuple[str, ...]
    ends_when: str
    instruction: str
    question: str
    shape: Shape
    seen: bool
    camera: Placement
    end: EndRule
    target: Target | None = None
    two_handed: bool = False
    may_stay_in_place: bool = False

    @property
    def lands(self) -> bool:
        """True if the hand comes to rest on the table or on the box."""
        return self.target in (Target.TABLE, Target.BOX)

    @property
    def slides(self) -> bool:
        """True if the hand slides along the table to a line as the elbow turns."""
        return bool(self.end.elbow_deg)

    def instruction_for(self, arm: Arm) -> str:
        """Return what the person is told when this arm is tested."""
        return self.instruction.format(side=arm.value)


def _parse_end(row: dict[str, Any]) -> EndRule:
    typed: dict[str, Any] = {"direction": Direction(row["direction"])} if "direction" in row else {}
    return EndRule(**(row | typed))


def _parse_task(row: dict[str, Any]) -> Task:
    typed: dict[str, Any] = {
        "seat": Seat(row["seat"]),
        "start": Start(row["start"]),
        "props": tuple(row["props"]),
        "shape": Shape(row["shape"]),
        "camera": Placement(**row["camera"]),
        "end": _parse_end(row["end"]),
        "target": Target(row["target"]) if "target" in row else None,
    }
    return Task(**(row | typed))


_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
TASKS: dict[int, Task] = {row["number"]: _parse_task(row) for row in _DATA["task"]}
FORMS: dict[str, tuple[int, ...]] = {name: tuple(numbers) for name, numbers in _DATA["forms"].items()}
PLACEMENT_TOLERANCE = Placement(**_DATA["tolerance"])


def find_task(number: int) -> Task:
    """Return the task with this number, or raise `UserError`."""
    if number not in TASKS:
        raise UserError(f"there is no task {number}: tasks are numbered 1 to {len(TASKS)}")
    return TASKS[number]
