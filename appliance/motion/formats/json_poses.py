"""Poses in JSON: the output of Azure Kinect's offline_processor sample, a Kinect's bodies, and MediaPipe's.

The last two have no file of their own, so labs dump their results as they see fit. What they share is a list
of frames, each with a time and with the joints somewhere inside it.
"""

import json
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from appliance.errors import UserError
from appliance.motion.formats.capture import NOBODY, Capture, Clock
from appliance.motion.formats.clock import choose_clock, reading
from appliance.motion.formats.header import CONFIDENCE_WORDS, STATE_WORDS, confidence_in
from appliance.motion.formats.logs import NO_DEPTH
from appliance.motion.formats.names import JointMap, key
from appliance.motion.formats.text import open_text
from appliance.motion.skeleton import Floats

_POINT = struct.Struct("4d")  # x, y, z and a confidence
_FEWEST_POINTS = 6
_MOST_DEPTH = 5  # of a pose inside a frame, and of the frames inside a file
_BLOCK_BODIES = 200
_SAMPLE_FRAMES = 60
_NOT_THE_BODY = re.compile("orientation|rotation|hand|face")
_RATE_NAMES = ("fps", "framerate", "rate", "videofps")
_NAME_FIELDS = ("name", "landmark", "joint", "landmarkname", "jointname", "jointtype")
_ID_FIELDS = ("bodyid", "personid", "trackingid")
_key = lru_cache(1000)(key)


class _Point(NamedTuple):
    name: str
    packed: bytes


class _Pose(NamedTuple):
    """One body in one frame. Packed, it takes less memory than its text did."""

    names: tuple[str, ...]  # empty if only their order tells the points apart
    packed: bytes

    @property
    def points(self) -> Floats:
        return np.frombuffer(self.packed).reshape(-1, 4)


class _Body(NamedTuple):
    pose: _Pose
    id: object  # None if the file has no ids
    in_world: bool  # MediaPipe's landmarks in metres, and not in the picture


def read_json(path: Path, markers_file: Path | None) -> Capture:
    """Read a JSON file of poses, or a file with a frame's JSON on each line."""
    document = _parse(path)
    frames = _frames(document, _MOST_DEPTH)
    first = next((body for frame in frames for body in _bodies(frame)), None)
    if first is None:
        raise UserError("holds neither a Kinect's bodies nor MediaPipe's landmarks for a list of frames")
    about = document if isinstance(document, dict) else {}
    names = _names(first.pose, about.get("joint_names"))
    capture = Capture("JSON", JointMap(names, markers_file))
    clock_name, capture.clock = _clock(frames, about)
    if "k4abt_sdk_version" in about:
        capture.unit = "mm"
    rows = _rows(frames, clock_name, names, capture.joints.used)
    while block := list(islice(rows, _BLOCK_BODIES)):
        points, readings, ids = (np.array(each) for each in zip(*block, strict=True))
        capture.add(points[..., :3], points[..., 3], readings, ids)
    return capture


def _parse(path: Path) -> Any:
    with open_text(path) as file:
        text = file.read()
    decoder = json.JSONDecoder(object_hook=_Packer().pack)
    space = re.compile(r"[\s,]*")
    documents = []
    try:
        end = 0
        while (end := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            document, end = decoder.raw_decode(text, end)
            documents.append(document)
    except (ValueError, RecursionError, OverflowError) as error:
        raise UserError(f"cut off, or not JSON: {error}") from error
    return documents[0] if len(documents) == 1 else documents


class _Packer:
    """Packs points and poses as soon as they are parsed, so that they never fill the memory as objects."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that poses share one copy

    def pack(self, fields: dict[str, Any]) -> Any:
        plain = {_key(name).removeprefix("camera"): value for name, value in fields.items()}
        if "x" in plain and "y" in plain and "z" in plain:
            return self._point(plain, [plain["x"], plain["y"], plain["z"]])
        if "x" in fields and "y" in fields:
            raise UserError(NO_DEPTH)
        position = _as_point(plain.get("position"))
        if position and not _bodies([self._poses(value) for value in fields.values()]):
            return self._point(plain, list(_POINT.unpack(position.packed)[:3]))
        named = {name: point for name, value in fields.items() if (point := _as_point(value))}
        if len(named) >= _FEWEST_POINTS:
            pose = self._pose([_Point(name, point.packed) for name, point in named.items()])
            return {name: value for name, value in fields.items() if name not in named} | {"pose": pose}
        return {name: self._poses(value) for name, value in fields.items() if not _NOT_THE_BODY.search(name)}

    def _point(self, fields: dict[str, Any], place: list[Any]) -> _Point | None:
        words = (word for word in (*CONFIDENCE_WORDS, *STATE_WORDS) if fields.get(word) is not None)
        confidence = fields.get(next(words, ""), np.inf)
        point = _as_point([*place, confidence_in(confidence) if isinstance(confidence, str) else confidence])
        name = next((fields[each] for each in _NAME_FIELDS if isinstance(fields.get(each), str)), "")
        return _Point(name, point.packed) if point else None

    def _poses(self, value: Any) -> Any:
        """Return a list of points as a pose, a list of such lists as poses, and anything else as it is."""
        if not isinstance(value, list) or not value or isinstance(value[0], dict | str):
            return value
        if len(value) >= _FEWEST_POINTS and _as_point(value[0]):
            points = [point for point in map(_as_point, value) if point]
            return self._pose(points) if len(points) == len(value) else value
        return [self._poses(each) for each in value]

    def _pose(self, points: list[_Point]) -> _Pose:
        names = tuple(point.name for point in points) if points[0].name else ()
        return _Pose(self._names.setdefault(names, names), b"".join(point.packed for point in points))


def _as_point(value: Any) -> _Point | None:
    if isinstance(value, _Point):
        return value
    if not isinstance(value, list) or not 3 <= len(value) <= 5:
        return None
    try:
        numbers = [np.nan if each is None else float(each) for each in [*value, np.inf][:4]]
        return _Point("", _POINT.pack(*numbers))
    except (TypeError, ValueError):
        return None


def _frames(value: Any, depth: int) -> list[Any]:
    """Return the longest list of frames in a document. Frames may also be fields named by their numbers."""
    if isinstance(value, list):
        return [_Packer()._poses(frame) for frame in value]
    if not isinstance(value, dict) or not depth:
        return []
    if value and all(name.isdecimal() for name in value):
        return [
            {"frame": int(name), "pose": frame} | (frame if isinstance(frame, dict) else {})
            for name, frame in value.items()
        ]
    lists = (_frames(each, depth - 1) for each in value.values())
    return max((frames for frames in lists if any(map(_bodies, frames))), key=len, default=[])


def _bodies(frame: Any) -> list[_Body]:
    """Return a frame's bodies. MediaPipe's landmarks in the world are better than those in the picture."""
    found = list(_find_bodies(frame, None, False, _MOST_DEPTH))
    return [body for body in found if body.in_world] or found


def _find_bodies(value: Any, body_id: object, in_world: bool, depth: int) -> Iterator[_Body]:
    if isinstance(value, _Pose):
        yield _Body(value, body_id, in_world)
    elif isinstance(value, list) and depth:
        for each in value:
            yield from _find_bodies(each, body_id, in_world, depth - 1)
    elif isinstance(value, dict) and depth:
        body_id = next((each for name, each in value.items() if _key(name) in _ID_FIELDS), body_id)
        poses = [
            name for name, each in value.items() if isinstance(each, _Pose) and "world" not in name.lower()
        ]
        for name, each in value.items():
            if name not in poses[1:]:  # other forms of the same body, as in pixels
                yield from _find_bodies(each, body_id, in_world or "world" in name.lower(), depth - 1)


def _names(pose: _Pose, stated: Any) -> list[str]:
    count = len(pose.points)
    if isinstance(stated, list) and len(stated) == count:
        return [str(name) for name in stated]
    return list(pose.names or map(str, range(count)))


def _clock(frames: list[Any], about: dict[str, Any]) -> tuple[str | None, Clock]:
    sample = [frame for frame in frames[:_SAMPLE_FRAMES] if isinstance(frame, dict)]
    names = [
        name for name, value in (sample[0] if sample else {}).items() if isinstance(value, int | float | str)
    ]
    name, clock = choose_clock({name: [str(frame.get(name, "")) for frame in sample] for name in names})
    if clock.name:
        return name, clock
    for fields in (about, *about.values()):
        for field, value in fields.items() if isinstance(fields, dict) else ():
            if key(field) in _RATE_NAMES and isinstance(value, int | float) and 0 < value < 1e4:
                return name, Clock(rate_hz=value)
    return name, clock


def _rows(
    frames: list[Any], clock_name: str | None, names: list[str], used: list[int]
) -> Iterator[tuple[Floats, float, int]]:
    """Yield the used points, the clock's reading and the id of each body. An empty frame gives `NOBODY`."""
    ids: dict[str, int] = {}
    for place, frame in enumerate(frames):
        try:
            time = reading(str(frame[clock_name])) if clock_name else place
        except (KeyError, TypeError, ValueError):
            raise UserError(f"frame {place + 1} has no {clock_name}") from None
        bodies = _bodies(frame)
        if not bodies:
            yield np.full((len(used), 4), np.nan), time, NOBODY
        if len(bodies) > 1 and not bodies[0].in_world:
            bodies.sort(key=lambda body: float(np.median(body.pose.points[:, 0])))
        for rank, body in enumerate(bodies):
            # Without ids, people are told apart by their order across the picture, while their number lasts.
            label = f"{rank} of {len(bodies)}" if body.id is None else str(body.id)
            yield _in_order(body.pose, names, place)[used], time, ids.setdefault(label, len(ids))


def _in_order(pose: _Pose, names: list[str], frame: int) -> Floats:
    """Return a pose's points in the order of `names`, with NaN for any that it leaves out."""
    if pose.names and list(pose.names) != names:
        points = dict(zip(pose.names, pose.points, strict=True))
        return np.array([points.get(name, np.full(4, np.nan)) for name in names])
    if len(pose.points) != len(names):
        raise UserError(f"frame {frame + 1} has {len(pose.points)} points, and the first has {len(names)}")
    return pose.points
