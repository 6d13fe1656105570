"""What the table shows of an attempt."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Seen(Enum):
    """How far the pictures settle whether the task was completed."""

    DONE = auto()
    UNSURE = auto()  # the attempt was in view, and may have met the end rule
    NOT_DONE = auto()
    UNSEEN = auto()  # the mat, a prop or the fingers were not in view


class Hands(Enum):
    """Which hand was seen to do the work."""

    TESTED = auto()
    BOTH = auto()
    OTHER = auto()


@dataclass(frozen=True)
class TableVerdict:
    """The table's account of an attempt so far."""

    seen: Seen
    why: str = ""  # for a therapist; empty if it was done, and its end was in view
    end_s: float | None = None  # when the test's end rule was met, where the pictures time it
    hands: Hands = Hands.TESTED
    defers_to_skeleton: bool = False  # a skeleton that shows the task's end may be believed


def done(end_s: float) -> TableVerdict:
    return TableVerdict(Seen.DONE, end_s=end_s)


def unsure(end_s: float | None, why: str) -> TableVerdict:
    return TableVerdict(Seen.UNSURE, why, end_s)


def not_done(why: str) -> TableVerdict:
    return TableVerdict(Seen.NOT_DONE, why)


def unseen(why: str, end_s: float | None = None) -> TableVerdict:
    return TableVerdict(Seen.UNSEEN, why, end_s, defers_to_skeleton=True)


def untimed(verdict: TableVerdict) -> TableVerdict:
    """Return a verdict whose end was out of sight, and is left to the skeleton to time."""
    return replace(verdict, why="the task's end was hidden", end_s=None)


def by_other_hand() -> TableVerdict:
    return TableVerdict(Seen.NOT_DONE, "the other hand did the task", hands=Hands.OTHER)


def by_both_hands(end_s: float | None) -> TableVerdict:
    return TableVerdict(Seen.UNSURE, "both hands were at the props", end_s, Hands.BOTH)
