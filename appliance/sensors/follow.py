"""Which of the bodies in view is the patient."""

import math
from dataclasses import dataclass

from appliance.motion.skeleton import Joint
from appliance.sensors.interface import Body, Frame

Point = tuple[float, float, float]

USUAL_SEAT_M: Point = (0.0, 0.1, 1.45)
# A trunk cannot cross this between two frames, so an id that does has passed to someone else.
LEAP_M = 0.3
SAME_PLACE_M = 0.35
# In real clips one person's build varies by less than this; see docs/visit.md.
SAME_BUILD_SHARE = 0.2
# Before the first trial, another body takes over only if it is this much nearer the usual seat.
CLEARLY_NEARER_M = 0.25
_HUMAN_SHOULDERS_M = (0.18, 0.6)
_HUMAN_NECK_TO_HEAD_M = (0.08, 0.45)


@dataclass(frozen=True)
class _Figure:
    body: Body
    chest: Point
    build_m: float  # across the shoulders plus up to the head: the part that a table never hides


def _figure(body: Body) -> _Figure | None:
    """None for what has no human proportions, such as a chair."""
    joints = body.positions_m
    chest = tuple(joints[Joint.SpineShoulder].tolist())
    shoulders_m = math.dist(joints[Joint.ShoulderLeft].tolist(), joints[Joint.ShoulderRight].tolist())
    head_m = math.dist(chest, joints[Joint.Head].tolist())
    human = (
        _HUMAN_SHOULDERS_M[0] < shoulders_m < _HUMAN_SHOULDERS_M[1]
        and _HUMAN_NECK_TO_HEAD_M[0] < head_m < _HUMAN_NECK_TO_HEAD_M[1]
    )
    return _Figure(body, chest, shoulders_m + head_m) if human else None


class Follower:
    """Takes whoever is nearest the usual seat until `keep` is called, and from then on only that person.

    The sensor's id is trusted while it moves as a body can. A new id is the patient only if it has their
    build, is where they were or where they sit, and has never been seen beside them.
    """

    def __init__(self) -> None:
        self._last: _Figure | None = None
        self._build_m = 0.0
        self._seat: Point | None = None
        self._strangers: set[int] = set()

    def keep(self) -> None:
        """The person now followed is the patient, and this is their seat."""
        if self._last:
            self._seat = self._last.chest

    def find(self, frame: Frame) -> Body | None:
        figures = [figure for body in frame.bodies if (figure := _figure(body))]
        found = self._nearest_to_seat(figures) if self._seat is None else self._same_person(figures, self._seat)
        if found is None:
            return None
        known = self._last is not None and (self._seat is not None or self._last.body.id == found.body.id)
        self._build_m += (found.build_m - self._build_m) * (0.02 if known else 1.0)
        self._last = found
        if self._seat is not None:
            self._strangers.discard(found.body.id)
            self._strangers.update(f.body.id for f in figures if math.dist(f.chest, found.chest) > LEAP_M)
        return found.body

    def _nearest_to_seat(self, figures: list[_Figure]) -> _Figure | None:
        def remoteness_m(figure: _Figure) -> float:
            followed = self._last is not None and figure.body.id == self._last.body.id
            return math.dist(figure.chest, USUAL_SEAT_M) - CLEARLY_NEARER_M * followed

        return min(figures, key=remoteness_m, default=None)

    def _same_person(self, figures: list[_Figure], seat: Point) -> _Figure | None:
        assert self._last is not None
        last = self._last
        own = next((f for f in figures if f.body.id == last.body.id), None)
        if own and math.dist(own.chest, last.chest) < LEAP_M:
            return own

        def remoteness_m(figure: _Figure) -> float:
            return min(math.dist(figure.chest, last.chest), math.dist(figure.chest, seat))

        # When the patient's id has leapt, the sensor has swapped ids, and a stranger's may now be theirs.
        candidates = [
            figure
            for figure in figures
            if remoteness_m(figure) < SAME_PLACE_M
            and abs(figure.build_m / self._build_m - 1) < SAME_BUILD_SHARE
            and (own is not None or figure.body.id not in self._strangers)
        ]
        # An id that leapt with nobody left in its place is still the patient: the camera was moved.
        alone = own if len(figures) == 1 else None
        return min(candidates, key=remoteness_m, default=alone)
