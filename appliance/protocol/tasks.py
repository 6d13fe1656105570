"""The tasks and test forms, read from `tasks.toml`."""

import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from appliance.errors import UserError

TIME_LIMIT_S = 120.0


class Arm(StrEnum):
    LEFT = "left"
    RIGHT = "right"

    @property
    def other(self) -> "Arm":
        return Arm.RIGHT if self is Arm.LEFT else Arm.LEFT


class Seat(StrEnum):
    SIDE = "side"  # the table is beside the tested arm
    FRONT = "front"
    STANDING = "standing"


class Start(StrEnum):
    LAP = "lap"
    FOREARM_ON_TABLE = "forearm_on_table"
    HAND_ON_TABLE = "hand_on_table"
    HAND_ON_WEIGHT = "hand_on_weight"
    STANDING = "standing"


class Shape(StrEnum):
    REACH = "reach"
    LIFT = "lift"
    HANDLE = "handle"


class Target(StrEnum):
    TABLE = "table"
    BOX = "box"
    MOUTH = "mouth"


@dataclass(frozen=True)
class Placement:
    """Where the camera stands: distance and bearing from the chest, bearing positive towards the tested
    arm, tilt positive when it looks down."""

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
    shape: Shape
    seen: bool
    camera: Placement
    target: Target | None = None
    travel_m: float | None = None
    two_handed: bool = False


def _parse(row: dict[str, Any]) -> Task:
    typed: dict[str, Any] = {
        "seat": Seat(row["seat"]),
        "start": Start(row["start"]),
        "props": tuple(row["props"]),
        "shape": Shape(row["shape"]),
        "camera": Placement(**row["camera"]),
        "target": Target(row["target"]) if "target" in row else None,
    }
    return Task(**(row | typed))


_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
TASKS: dict[int, Task] = {row["number"]: _parse(row) for row in _DATA["task"]}
FORMS: dict[str, tuple[int, ...]] = {name: tuple(numbers) for name, numbers in _DATA["forms"].items()}
PLACEMENT_TOLERANCE = Placement(**_DATA["tolerance"])


def find_task(number: int) -> Task:
    if number not in TASKS:
        raise UserError(f"there is no task {number}: tasks are numbered 1 to {len(TASKS)}")
    return TASKS[number]
