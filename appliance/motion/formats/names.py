"""Which of a file's markers make each of our joints: by common tools' names, or a lab's own list."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from appliance.errors import UserError
from appliance.motion.skeleton import ARMS, Joint
from appliance.tables import read_bytes

MARKERS_FILE = "markers.toml"  # used, unasked, for the recordings in its folder
_MOST_NAMES_LISTED = 80


def _left_then_right(parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts.split() for side in ("left", "right")]


def _each_side(parts: str) -> list[str]:
    return [f"{part}_{side}" for side in ("left", "right") for part in parts.split()]


# The order of the points in files that only number them, by how many there are.
KINECT_ORDER = [joint.name for joint in Joint]
AZURE_ORDER = [
    *["pelvis", "spine_navel", "spine_chest", "neck"],
    *_each_side("clavicle shoulder elbow wrist hand handtip thumb"),
    *_each_side("hip knee ankle foot"),
    *["head", "nose"],
    *_each_side("eye ear"),
]
MEDIAPIPE_ORDER = [
    "nose",
    *(f"{side}_{part}" for side in ("left", "right") for part in ("eye_inner", "eye", "eye_outer")),
    *_left_then_right("ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"),
]
KINECT1_ORDER = ["hip_center", "spine", "shoulder_center", *KINECT_ORDER[3:20]]
ORDERS = {len(order): order for order in (KINECT_ORDER, KINECT1_ORDER, AZURE_ORDER, MEDIAPIPE_ORDER)}
_POSE_AND_FACE_POINTS = 501  # MediaPipe Holistic's, the pose first
_MEDIAPIPE_ARMS = range(11, 17)

# For each joint, sets of markers to average, the best first. They are the names of the Kinects, MediaPipe,
# OpenPose, OpenCap and Pose2Sim, Vicon's Plug-in Gait, and the CAST, ISB, Rajagopal and Motive marker sets.
_MIDLINE = {
    "SpineBase": "spinebase, pelvis, hipcenter, midhip, chip, lasi rasi lpsi rpsi, lasis rasis lpsis rpsis",
    "SpineMid": "spinemid, spinenavel, spinenaval, spine, torso, strn t10, xiph t10, px t8, sxs tv7",
    "SpineShoulder": "spineshoulder, shouldercenter, c7 clav, c7 ij, cv7 sjn",
    "Neck": "neck, c7study, c7, clav",
    "Head": "head, lear rear, leftear rightear, lfhd rfhd lbhd rbhd, lfhd rfhd, nose",
}
_SIDED = {
    "Shoulder": "shoulder, sjc, shoulderstudy, sho, acromion, acromium, acr, sae, shouldertop",
    "Elbow": "elbow, ejc, lelbowstudy melbowstudy, elbowlat elbowmed, hle hme, lel mel, elb melb, elb elbm, "
    "elb, elbowout",
    "Wrist": "wrist, wjc, lwriststudy mwriststudy, wristlat wristmed, wra wrb, rsp usp, "
    "faradius faulna, wristin wristout, wri",
    "Hand": "hand, wrist index pinky, fin, hm2, handout",
    "HandTip": "handtip",
    "Thumb": "thumb",
    "Hip": "hip, hjc, hjcstudy",
    "Knee": "knee, kjc, kneestudy mkneestudy, kne",
    "Ankle": "ankle, ajc, anklestudy manklestudy, ank",
    "Foot": "foot, footindex, bigtoe, toestudy, toe",
}
_PREFIX = re.compile(r"^(k4abtjoint|jointtype|joint|poselandmarks?|landmarks?|pose|body|skeleton)")
_NUMBERED = re.compile(r"(?:lm|j|kp|keypoint|p|point)?(\d{1,3})")


class Instrument(Enum):
    """What a file's names say that it came from."""

    KINECT2 = "a Kinect v2"
    KINECT1 = "a Kinect v1"
    AZURE = "an Azure Kinect"
    MEDIAPIPE = "MediaPipe on a plain camera"
    CAMERAS = "several cameras, as OpenCap and Pose2Sim use"
    MARKERS = "optical markers"
    UNKNOWN = "an instrument that it does not name"

    @property
    def is_kinect(self) -> bool:
        """True of the instruments that take 30 frames a second."""
        return self in (Instrument.KINECT2, Instrument.KINECT1, Instrument.AZURE)


# A name that gives each instrument away, in the order in which they are tried.
_TELLTALES = {
    Instrument.AZURE: {"spinenavel", "spinechest"},
    Instrument.KINECT1: {"shouldercenter", "hipcenter"},
    Instrument.KINECT2: {"spinebase", "spinemid", "spineshoulder", "shoulderleft", "shoulderright"},
    Instrument.MEDIAPIPE: {"leftpinky", "rightpinky", "leftfootindex", "lefteyeinner"},
    Instrument.CAMERAS: {"rshoulder", "lshoulder", "rshoulderstudy"},
    Instrument.MARKERS: {"rsho", "lsho", "rsae", "lsae", "c7"},
}


def key(name: str) -> str:
    """Return a name's letters and digits in lower case, so that spellings of it compare equal."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _marker_key(name: str) -> str:
    """Return a marker's key without its prefix, such as the subject's name that Vicon puts before a colon."""
    return _PREFIX.sub("", key(name.rpartition(":")[2]))


def is_kinect_joint(name: str) -> bool:
    """True if this is the name of a joint of the Kinect v2."""
    return _marker_key(name) in map(key, KINECT_ORDER)


class JointMap:
    """For each of our joints that a file has, the markers whose mean it is."""

    def __init__(self, names: Sequence[str], markers_file: Path | None) -> None:
        """Raises `UserError`, listing the markers, if they do not make an arm."""
        self.assumed: list[str] = []
        self._names = list(names)
        self._keys = [_marker_key(name) for name in names]
        own = self._read_own(markers_file) if markers_file else {}
        self.is_numbered = not own and self._name_numbered_points()
        known = set(self._keys)
        self.instrument = next(
            (each for each, keys in _TELLTALES.items() if keys & known), Instrument.UNKNOWN
        )
        found = {joint: own.get(joint) or self._find(joint) for joint in Joint}
        self.markers = {joint: places for joint, places in found.items() if places}
        self._require_arm(markers_file)
        if own:
            self.assumed.append(f"joints are made of markers as {markers_file} says")

    @cached_property
    def means(self) -> list[tuple[list[Joint], NDArray[np.intp]]]:
        """The joints in groups that average as many markers, with (markers, joints) indices into `used`."""
        groups = defaultdict(list)
        for joint, places in self.markers.items():
            groups[len(places)].append(joint)
        return [
            (joints, np.searchsorted(self.used, [self.markers[joint] for joint in joints]).T)
            for joints in groups.values()
        ]

    @cached_property
    def used(self) -> list[int]:
        """The places of the markers that make some joint, in order."""
        return sorted({place for places in self.markers.values() for place in places})

    def _name_numbered_points(self) -> bool:
        """Name points that have only numbers, and return True, if those show which tool made them."""
        matches = {place: _NUMBERED.fullmatch(each) for place, each in enumerate(self._keys)}
        numbers = {place: int(match[1]) for place, match in matches.items() if match}
        names = _names_by_number(sorted(numbers.values()))
        if names:
            self.assumed.append(f"the {len(numbers)} numbered points are in that instrument's usual order")
            for place, number in numbers.items():
                self._keys[place] = key(names.get(number, ""))
        return bool(names)

    def _find(self, joint: Joint) -> list[int]:
        side = next((side for side in ("left", "right") if joint.name.endswith(side.title())), "")
        recipes = (_SIDED if side else _MIDLINE)[joint.name.removesuffix(side.title())]
        for recipe in recipes.split(", "):
            matches = [self._places(part, side) for part in recipe.split()]
            if all(matches):
                for places in matches:
                    self._require_one(places)
                return [places[0] for places in matches]
        return []

    def _places(self, part: str, side: str) -> list[int]:
        for spelling in (part + side, side + part, side[:1] + part, part + side[:1]):
            places = [place for place, each in enumerate(self._keys) if each == spelling]
            if places:
                return places
        return []

    def _require_one(self, places: list[int]) -> None:
        if len(places) > 1:
            names = " and ".join(self._names[place] for place in places[:4])
            raise UserError(f"{names} name the same joint; say which is the patient's with --markers FILE")

    def _read_own(self, path: Path) -> dict[Joint, list[int]]:
        """Read a lab's list, whose lines are like `WristRight = ["STYLr", "STYLu"]`."""
        try:
            entries = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise UserError(f'{path}: {error}; write lines such as WristRight = ["RWRA", "RWRB"]') from error
        joints = {key(joint.name): joint for joint in Joint}
        named = {_marker_key(str(each)) for entry in entries.values() for each in _as_list(entry)}
        if path.name == MARKERS_FILE and not named & set(map(_marker_key, self._names)):
            return {}  # it is meant for other files in the folder
        own = {}
        for name, entry in entries.items():
            if key(name) not in joints:
                raise UserError(f"{path}: {name[:40]!r} is no joint; they are {', '.join(KINECT_ORDER)}")
            own[joints[key(name)]] = [self._own_place(path, str(marker)) for marker in _as_list(entry)]
        return own

    def _own_place(self, path: Path, marker: str) -> int:
        for spell in (str.strip, key, _marker_key):
            places = [place for place, name in enumerate(self._names) if spell(name) == spell(marker)]
            if places:
                self._require_one(places)
                return places[0]
        raise UserError(f"has no marker {marker[:40]!r}, which {path} names. {self._listing()}")

    def _require_arm(self, markers_file: Path | None) -> None:
        lacking = [[joint for joint in arm[:3] if joint not in self.markers] for arm in ARMS.values()]
        if all(lacking):
            where = markers_file or f"{MARKERS_FILE} beside it (or in a file given with --markers)"
            raise UserError(
                f"no marker is known as {', '.join(joint.name for joint in min(lacking[::-1], key=len))}. "
                f"{self._listing()} Name the joints in {where}, with lines such as "
                'WristRight = ["marker", "marker"]: an arm\'s shoulder, elbow and wrist, and either the '
                "other shoulder or SpineShoulder and SpineMid"
            )

    def _listing(self) -> str:
        names = ["".join(filter(str.isprintable, name[:40])) for name in self._names[:_MOST_NAMES_LISTED]]
        return f"Its markers are {', '.join(names)}{'...' if len(self._names) > len(names) else '.'}"


def _names_by_number(numbers: list[int]) -> dict[int, str]:
    """Return the names for these sorted numbers of points; none unless they are a known tool's."""
    if numbers[: len(_MEDIAPIPE_ARMS)] == list(_MEDIAPIPE_ARMS) and numbers[-1] < len(MEDIAPIPE_ORDER):
        return dict(enumerate(MEDIAPIPE_ORDER))  # the face was left out
    order = MEDIAPIPE_ORDER if len(numbers) == _POSE_AND_FACE_POINTS else ORDERS.get(len(numbers))
    is_whole = order and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return dict(enumerate(order, numbers[0])) if order and is_whole else {}


def _as_list(entry: object) -> list[object]:
    return entry if isinstance(entry, list) else [entry]


@cache
def kinect_joints() -> JointMap:
    """Return the map of a file that has the Kinect v2's joints in the SDK's order."""
    return JointMap(KINECT_ORDER, None)
