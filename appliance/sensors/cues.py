"""What the kiosk asks of the people in the room. Simulated and replayed ones learn it from these messages."""

from dataclasses import dataclass

from appliance.protocol.tasks import Arm, Placement, Task


@dataclass(frozen=True)
class TakePlace:
    """Go to the task's start position."""

    task: Task
    arm: Arm
    clip: int | None = None  # in a replay, the recording that comes next


@dataclass(frozen=True)
class Go:
    task: Task
    arm: Arm
    clip: int | None = None


@dataclass(frozen=True)
class MoveCamera:
    placement: Placement
    arm: Arm
