"""Makes a recording of a file's frames, and says what had to be assumed on the way."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from appliance.errors import UserError
from appliance.motion.formats.body import (
    LARGEST_PROPORTION_ERROR,
    SHOULDERS,
    Layout,
    is_mirror_image,
    move_into_camera_space,
    proportion_error,
    sample,
)
from appliance.motion.formats.capture import NOBODY, Capture
from appliance.motion.formats.clock import frame_times_s
from appliance.motion.formats.derive import derive_missing
from appliance.motion.formats.logs import NO_DEPTH
from appliance.motion.formats.names import Instrument
from appliance.motion.hints import Hints
from appliance.motion.people import choose_person
from appliance.motion.recording import LONGEST_S, Recording, SensorKind, Source
from appliance.motion.series import blocks, length
from appliance.motion.skeleton import Floats, Joint, Tracking

MOST_BODIES = 200  # tracking ids in one file
_ANOTHER_PERSON_M = 0.25
_POLLING_HZ = 40.0  # a logger that writes a Kinect's frames faster than this writes some twice
_POLLED_SHARE = 0.25
_HELD_FRAME_S = 0.1  # copies that last longer show a body at rest
_SENSOR_WORDS = {
    SensorKind.KINECT2: "a Kinect v2",
    SensorKind.KINECT2_POSE: "the pose model on a Kinect v2",
    SensorKind.REALSENSE_POSE: "the pose model on a RealSense",
    SensorKind.CAMERA: "a plain camera",
}
_OTHER_INSTRUMENT = (
    "a Kinect v2's model estimates the FAS; its healthy norms give a Z-score only with --sensor kinect2"
)


def interpret(capture: Capture, hints: Hints) -> Recording:
    """Return the patient's recording in camera space. The capture's arrays are used up."""
    if capture.frames < 2:
        raise UserError("only one frame" if capture.frames else "no frames")
    times_s = frame_times_s(capture, hints.rate_hz).round(4)
    if np.ptp(times_s) > LONGEST_S:
        raise UserError(f"longer than the limit of {LONGEST_S / 60:g} minutes")
    positions = capture.positions
    states = capture.states()
    positions[states == Tracking.NOT_TRACKED] = np.nan
    rows_by_body = _rows_by_body(capture.ids)
    longest = max(rows_by_body, key=len)
    seen = longest[np.isfinite(positions[:, SHOULDERS, 0][longest]).any(axis=1)]
    sensor, source = _place_in_camera_space(capture, Layout(positions[seen[sample(len(seen))]]), hints)

    derived: dict[str, None] = {}
    bodies = []
    for rows in rows_by_body:
        own_times_s, own_m, own_states = _frames_of_body(
            rows, times_s, positions, states, len(rows_by_body) == 1
        )
        derived |= dict.fromkeys(derive_missing(own_times_s, own_m, own_states))
        bodies.append(Recording.of(own_times_s, own_m, own_states, sensor, copy=False))
    all_times_s = bodies[0].times_s if len(bodies) == 1 else np.unique(times_s)
    recording, choice = choose_person(bodies, all_times_s, hints.body)
    assumed = [*capture.joints.assumed, *capture.assumed, choice]
    if derived:
        assumed.append(f"missing joints are derived: {', '.join(derived)}")
    if is_mirror_image(recording.positions_m):
        recording.positions_m[..., 0] *= -1
        assumed.append("the body is a mirror image, so the axes are left-handed; left and right are as named")
    if hints.mirrored:
        recording = recording.mirrored()
    if source.other_instrument:
        assumed.append(_OTHER_INSTRUMENT)
    return replace(recording, source=replace(source, assumed=tuple(filter(None, assumed))))


def _place_in_camera_space(capture: Capture, layout: Layout, hints: Hints) -> tuple[SensorKind, Source]:
    """Convert the capture's positions in place, and return the kind of sensor that they are scored as."""
    instrument = capture.joints.instrument
    if not capture.from_one_camera and instrument in (Instrument.MEDIAPIPE, Instrument.UNKNOWN):
        instrument = Instrument.CAMERAS if instrument is Instrument.MEDIAPIPE else Instrument.MARKERS
    is_guessed = instrument is Instrument.MEDIAPIPE
    if np.isfinite(layout.size):
        if layout.is_flat:
            raise UserError(NO_DEPTH)
        error = proportion_error(layout.frames, has_depth=instrument.is_kinect)
        if capture.joints.is_numbered and LARGEST_PROPORTION_ERROR < error < np.inf:
            raise UserError(
                f"its numbered points make no person in the order of {instrument.value}; "
                "name the joints with --markers FILE"
            )
        if _is_about_chest(capture, layout):
            raise UserError(
                "positions are taken from the moving trunk, which hides its lean; give the camera's own"
            )
        in_picture = layout.is_picture and (capture.unit is None or layout.upwards[1] < 0)
        if in_picture:
            scales = layout.picture_scales()
            words = "positions are places in a picture, so the body is given an adult's size"
        else:
            scale, words = layout.metres_per_unit(capture.unit)
            scales = np.full(3, scale)
        turn = move_into_camera_space(capture.positions, scales, layout, in_picture=in_picture)
        capture.assumed += [words, "" if in_picture else turn]
        is_lifted = layout.is_about_hips and (layout.up == (1, -1) or not instrument.is_kinect)
        is_guessed = is_guessed or in_picture or is_lifted

    stated = hints.sensor or capture.sensor
    if is_guessed and stated and stated.has_depth:
        raise UserError(f"its depths are a pose model's guesses, so it cannot be scored as {stated}")
    sensor = stated or (SensorKind.CAMERA if is_guessed else SensorKind.KINECT2)
    is_own_kind = bool(stated or is_guessed) and (instrument is not Instrument.MEDIAPIPE)
    words = f"{capture.format} from {_SENSOR_WORDS[sensor] if is_own_kind else instrument.value}"
    other_instrument = not stated and not is_guessed and instrument is not Instrument.KINECT2
    return sensor, Source(words, other_instrument=other_instrument)


def _is_about_chest(capture: Capture, layout: Layout) -> bool:
    """True if the body is at the origin and a joint of the chest, being always zero, was never seen."""
    chest = [
        each for each in (Joint.SpineShoulder, Joint.SpineMid, Joint.Neck) if each in capture.joints.markers
    ]
    unseen = np.isnan(layout.frames[:, chest, 0]).all(axis=0).any()
    return bool(unseen and length(layout.chest) < 0.3 * layout.size)


def _rows_by_body(ids: NDArray[np.int32]) -> list[NDArray[np.intp]]:
    """Return the rows of each tracking id. If there is only one, the empty frames are its too."""
    known = np.unique(ids[ids != NOBODY])
    if len(known) > MOST_BODIES:
        raise UserError(f"has more than the limit of {MOST_BODIES} ids of bodies")
    return [np.flatnonzero(ids == each) for each in known] if len(known) > 1 else [np.arange(len(ids))]


def _frames_of_body(
    rows: NDArray[np.intp], times_s: Floats, positions_m: Floats, states: NDArray[np.uint8], in_place: bool
) -> tuple[Floats, Floats, NDArray[np.uint8]]:
    """Return one body's times, positions and states, without the frames that a logger wrote twice."""
    rows = rows[~_are_repeats(rows, times_s, positions_m)]
    if not in_place:
        return times_s[rows], positions_m[rows], states[rows]
    if len(rows) < len(positions_m):
        for block in blocks(len(rows)):
            positions_m[: len(rows)][block] = positions_m[rows[block]]
    return times_s[rows], positions_m[: len(rows)], states[rows]


def _are_repeats(rows: NDArray[np.intp], times_s: Floats, positions_m: Floats) -> NDArray[np.bool_]:
    """Mark each frame that has the time of the one before, or that a polling logger copied from it."""
    times_s = times_s[rows]
    repeats: NDArray[np.bool_] = np.r_[False, np.diff(times_s) == 0]
    shoulders_m = positions_m[:, SHOULDERS][rows] if repeats.any() else np.zeros((len(rows), 1, 3))
    apart_m = length(shoulders_m[repeats] - shoulders_m[np.roll(repeats, -1)])
    if (apart_m > _ANOTHER_PERSON_M).all(axis=1).sum() > 2:
        raise UserError("has two people at the same times, and no column such as body_id to tell them apart")
    if len(rows) < _POLLING_HZ * np.ptp(times_s):
        return repeats
    copies = np.zeros(len(rows), bool)
    for block in blocks(len(rows) - 1):
        later, earlier = (np.nan_to_num(positions_m[each[block]]) for each in (rows[1:], rows[:-1]))
        copies[1:][block] = (later == earlier).all(axis=(1, 2))
    fresh_s = np.maximum.accumulate(np.where(copies, -np.inf, times_s))
    if copies.mean() > _POLLED_SHARE:
        repeats |= copies & (times_s - fresh_s < _HELD_FRAME_S)
    return repeats
