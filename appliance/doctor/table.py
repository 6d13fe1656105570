"""The checks of the table: the mat, its light, the hand and each prop. A kiosk needs none of them to work."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from appliance.doctor.findings import CheckFailed, CheckResult, CheckSkipped, run_check
from appliance.motion.table import MatTrouble, TableSighting
from appliance.protocol.mat import Prop, props_of
from appliance.protocol.room import corners_m
from appliance.protocol.tasks import TASKS, Arm
from appliance.scoring.completion.setup import Placing, find_props
from appliance.sensors.configured import open_feed
from appliance.sensors.cues import TakePlace
from appliance.sensors.interface import Feed, Health, SensorError
from appliance.sensors.pose.files import HAND_FILES, read_model
from appliance.sensors.recorder import FrameRun, wait_for_frames
from appliance.sensors.table.remedies import REMEDIES
from appliance.settings import Centre

HANDS_ON_TABLE = TakePlace(TASKS[5], Arm.RIGHT)  # makes the sensor look for the right hand, and for clutter
PROP_WAIT_S = 45.0

_STEADY_SHARE = 0.8
_HAND_SHARE = 0.5
_HOLD_S = 1.0
_UNSEEN = TableSighting(None, MatTrouble.NOT_FOUND)
_POLL_S = 0.02
_NO_MAT = (
    "none is in view, so the kiosk asks whether each hand task was done. With one, it sees that and times "
    "it: see `wmft mat print`"
)
# The name of each check, the task whose outlines it uses, and what to put there.
_PROPS = (
    ("box", 6, "the box"),
    ("weight", 7, "the weight"),
    ("can", 8, "the can"),
    ("pencil", 9, "the pencil"),
    ("clip", 10, "the paper clip"),
    ("checkers", 11, "the three checkers"),
    ("cards", 12, "the three cards, green side up,"),
    ("lock", 13, "the lock, with its pointer upright and on your right,"),
    ("towel", 14, "the towel"),
    ("basket", 15, "the basket"),
)
_PROP_REMEDIES = {
    Placing.MISSING: "not seen; it must be bright green, of the shopping list's size, and in plain view",
    Placing.ELSEWHERE: "seen, but off the outline; move it there, and take other green things away",
    Placing.UPSIDE_DOWN: "a card is magenta side up; turn it over",
    Placing.ON_OUTLINE: "seen only now and then; add light, or choose a stronger green",
}


def check_mat(run: FrameRun) -> str:
    """Check that the whole mat is steadily in view, and report the camera's place from it."""
    sightings = _sightings(run)
    trouble = _trouble(sightings)
    if trouble is MatTrouble.POOR_LIGHT:
        raise CheckSkipped("needs better light")
    if trouble is MatTrouble.NOT_FOUND and not any(each.mat for each in sightings):
        mirror = "" if run.kind.has_depth else ". If one is in view, the webcam may need `camera_mirrors`"
        raise CheckSkipped(_NO_MAT + mirror)
    if trouble:
        raise CheckFailed(REMEDIES[trouble])
    mat, last = [(each.mat, each) for each in sightings if each.mat][-1]
    if (np.abs(mat.rays_to(corners_m())) > (last.view.half_width, last.view.half_height)).any():
        raise CheckFailed("part of the mat is outside the picture; aim the camera as the floor plan shows")
    if last.clutter_m:
        raise CheckFailed("something lies on the mat; take it off")
    return f"the camera is {mat.camera_m[2]:.2f} m above the table and looks {mat.tilt_deg:.0f}° down"


def check_light(run: FrameRun) -> str:
    """Check that the mat's paper is bright and its ink dark."""
    sightings = _sightings(run)
    if _trouble(sightings) is MatTrouble.POOR_LIGHT:
        raise CheckFailed(REMEDIES[MatTrouble.POOR_LIGHT])
    if not any(each.mat for each in sightings):
        raise CheckSkipped("needs the mat")
    return "the mat is bright enough, with no glare"


def check_hand(folder: Path, run: FrameRun) -> str:
    """Check that the hand model is there, and finds a right hand that lies on the mat."""
    seen = [each for each in _sightings(run) if each.mat]
    try:
        for file in HAND_FILES:
            read_model(file, folder)
    except SensorError as error:
        raise (CheckFailed if seen else CheckSkipped)(str(error)) from error
    if not seen or not any(run.bodies):
        raise CheckSkipped("needs the mat, and a body in view")
    share = sum(each.hand is not None for each in seen) / len(seen)
    if share < _HAND_SHARE:
        raise CheckFailed(f"found in only {share:.0%} of the frames; lay your bare right hand on the mat")
    return f"the right hand's fingers are found in {share:.0%} of the frames"


def check_props(folder: Path, tell: Callable[[str], None]) -> Iterator[CheckResult]:
    """Ask for each prop in turn, and yield whether the camera saw it on its outline."""
    box_height_m = Centre.load(folder).furniture.box_height_m
    with open_feed(folder) as feed:
        wait_for_frames(feed)
        for name, number, words in _PROPS:
            feed.send(TakePlace(TASKS[number], Arm.RIGHT))
            props = props_of(TASKS[number], Arm.RIGHT, box_height_m)
            ask = partial(tell, f"Put {words} where the mat says {number}, and take your hands away.")
            yield run_check(name, partial(_check_prop, feed, props, ask, tell))
            if name == "cards":
                yield run_check("card backs", partial(_check_card_backs, feed, props, tell))


def _check_prop(
    feed: Feed, props: Sequence[Prop], ask: Callable[[], None], tell: Callable[[str], None]
) -> str:
    # The prop before may pass for this one, as a pencil does for a clip.
    tell("Clear the mat.")
    if _wait_for(feed, props, Placing.MISSING):
        raise CheckFailed("something of the props' colours stayed on the mat; take it off")
    ask()
    instead = _wait_for(feed, props, Placing.ON_OUTLINE)
    if instead:
        raise CheckFailed(_PROP_REMEDIES[instead])
    return "seen on the outline"


def _check_card_backs(feed: Feed, cards: Sequence[Prop], tell: Callable[[str], None]) -> str:
    tell("Turn all three cards over.")
    if _wait_for(feed, cards, Placing.UPSIDE_DOWN):
        raise CheckFailed("not seen on all three; they must be magenta, not red or pale pink")
    return "seen as magenta"


def _wait_for(feed: Feed, props: Sequence[Prop], wanted: Placing) -> Placing | None:
    """Wait until every prop is steadily placed as wanted. If not, return what was seen instead."""
    recent: deque[tuple[TableSighting, list[Placing]]] = deque(maxlen=round(30 * _HOLD_S))
    first_s = None
    sighting = _UNSEEN
    while feed.health is Health.RUNNING:
        for frame in feed.poll():
            first_s = frame.time_s if first_s is None else first_s
            sighting = frame.table or sighting  # a busy sensor looks at the table in every second frame
            recent.append((sighting, [found.placing for found in find_props(props, sighting)]))
            right = sum(bool(each.mat) and set(placings) == {wanted} for each, placings in recent)
            if right >= _STEADY_SHARE * round(30 * _HOLD_S):
                return None
            if frame.time_s - first_s > PROP_WAIT_S:
                trouble = _trouble([each for each, _ in recent])
                if trouble:
                    raise CheckFailed(REMEDIES[trouble])
                return wanted if right else next(each for each in recent[-1][1] if each is not wanted)
        time.sleep(_POLL_S)
    raise SensorError(feed.problem or "the sensor stopped for a moment; run this again")


def _sightings(run: FrameRun) -> list[TableSighting]:
    return [frame.table for frame in run.frames if frame.table] or [_UNSEEN]


def _trouble(sightings: Sequence[TableSighting]) -> MatTrouble | None:
    """Return the commonest trouble, unless the mat was seen nearly all the time."""
    troubles = Counter(each.trouble for each in sightings if each.trouble)
    return troubles.most_common(1)[0][0] if troubles.total() > (1 - _STEADY_SHARE) * len(sightings) else None
