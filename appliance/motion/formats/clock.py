"""Turns a file's readings of time into seconds."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from appliance.errors import UserError
from appliance.motion.formats.capture import Capture, Clock
from appliance.motion.formats.names import key
from appliance.motion.formats.text import number
from appliance.motion.recording import FRAME_RATE_HZ
from appliance.motion.skeleton import Floats

_UNITS_S = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "ticks": 1e-7, "nanoseconds": 1e-9}
_UNIT_WORDS = {
    "seconds": "s sec secs second seconds",
    "milliseconds": "ms msec millis millisec millisecond milliseconds",
    "microseconds": "us μs usec micros microsec microsecond microseconds",
    "nanoseconds": "ns nsec nanos nanosecond nanoseconds",
}
_TIME_NAME = re.compile(r"time|stamp|tick|clock|elapsed|zeit|tiempo|temps|tempo|^(t|ts)?(s|ms|us|ns)?$|sec")
_FRAME_NAME = re.compile(r"^frame(number|num|no|nr|id|index|idx|count)?$")
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d+)(?:[.,:](\d+))?")
# Times that are fit for a file's name: 16-01-47-123, or 20200703160147123.
_TIME_WITHOUT_COLONS = (
    re.compile(r"(?<!\d)(\d\d)[-_.](\d\d)[-_.](\d\d)[-_.](\d{3,})$"),
    re.compile(r"^20\d\d[01]\d[0-3]\d[-_T ]?([0-2]\d)([0-5]\d)([0-5]\d)[-_.]?(\d{3})$"),
)
_DAY_S = 86_400
# The rates that decide an unnamed unit. Microseconds and ticks are only ten times apart, so a Kinect's range
# must be narrower than that.
_KINECT_HZ = (12.0, 65.0)
_USUAL_HZ = (5.0, 250.0)
_ANY_HZ = (1.5, 1100.0)
_LONGEST_USUAL_STEP_S = 1.0
_COARSE_STEP_S = 0.15
_AGREEING_SHARE = 0.1
_GIVE_RATE = "give the frames a second with --rate"


def is_frame_name(name: str) -> bool:
    """True if a column or field of this name counts frames."""
    return bool(_FRAME_NAME.match(key(name)))


def is_time_name(name: str) -> bool:
    """True if a column or field of this name may hold a time."""
    return bool(key(name) and _TIME_NAME.search(key(name)))


def time_of_day(cell: str) -> re.Match[str] | None:
    """Return the hours, minutes, seconds and fraction in a cell, or None if it is no time of day."""
    patterns = (_TIME_OF_DAY, *_TIME_WITHOUT_COLONS)
    return next(filter(None, (pattern.search(cell) for pattern in patterns)), None)


def reading(cell: str) -> float:
    """Return a cell's number, or the seconds of a time such as "2020-07-03 16:01:47.123" or "00:01.5"."""
    cell = cell.strip()
    time = time_of_day(cell)
    if not time:
        return number(cell)
    hours, minutes, seconds, fraction = time.groups("0")
    if cell[time.end(3) :].startswith(":"):  # milliseconds after a colon may lack their leading zeros
        fraction = fraction.zfill(3)
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def choose_clock(samples: Mapping[str, Sequence[str]]) -> tuple[str | None, Clock]:
    """Return the column that times the frames, from the first cells of each that holds no joint.

    A column that is named as a time comes first, then any that rises steadily, and then a count of frames.
    """
    readings = {name: _readings(cells) for name, cells in samples.items()}
    distinct = {name: len(np.unique(values)) for name, values in readings.items() if _rises(values)}
    counters = [name for name in distinct if _counts_frames(readings[name]) or is_frame_name(name)]
    # A "timestamp" that rises by 1 in every row only counts frames. One that repeats may be whole seconds.
    misnamed = [name for name in counters if distinct[name] == len(readings[name]) and not _unit_named(name)]
    named = [name for name in samples if is_time_name(name) and name not in misnamed]
    if named:
        best = max(named, key=lambda name: (key(name) == "times", distinct.get(name, 0)))
        is_words = any(map(time_of_day, samples[best]))
        return best, Clock(best, 1.0 if is_words else _unit_named(best))
    for name in distinct:
        is_words = any(map(time_of_day, samples[name]))
        if name not in counters and distinct[name] > max(10, len(readings[name]) / 2):
            return name, Clock(name, 1.0 if is_words else None)
    return max(counters, key=is_frame_name, default=None), Clock()


def _readings(cells: Sequence[str]) -> Floats:
    try:
        values: Floats = np.array([reading(cell) for cell in cells])
    except ValueError:
        return np.zeros(0)
    return values[np.isfinite(values)]


def _rises(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(((steps >= 0) | (steps < -_DAY_S / 2)).all() and (steps > 0).any())


def _counts_frames(values: Floats) -> bool:
    return bool((values % 1 == 0).all() and _usual_step(values) == 1)


def _unit_named(name: str) -> float | None:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", name)
    last = words[-1].casefold() if words else ""
    return next(
        (_UNITS_S[unit] for unit, spellings in _UNIT_WORDS.items() if last in spellings.split()), None
    )


def _usual_step(readings: Floats) -> float:
    """Return the mean step between frames, leaving out repeats and gaps; 0 if the clock never rises."""
    steps = np.diff(readings)
    steps = steps[steps > 0]
    return float(steps[steps < 1.6 * np.median(steps)].mean()) if steps.size else 0.0


def frame_times_s(capture: Capture, rate_hz: float | None) -> Floats:
    """Return each frame's time. `rate_hz` is the user's, and overrules the file."""
    clock = capture.clock
    readings = capture.readings
    if not np.isfinite(readings).all() and not rate_hz:
        raise UserError(f"frame {np.argmin(np.isfinite(readings)) + 1} has no time")
    if rate_hz:
        capture.assumed.append(f"{rate_hz:g} frames a second, as given")
        return _frame_numbers(capture) / rate_hz
    if not clock.name:
        return readings / (clock.rate_hz or _assumed_rate_hz(capture))
    step = _usual_step(readings)
    if not step and np.ptp(readings):
        return readings  # they run backwards, which the recording reports
    if not step or (_is_coarse(capture) and (clock.unit_s or 1) * step > _COARSE_STEP_S and step in (1, 60)):
        raise UserError(f"{clock.name} is too coarse to tell the frames apart; {_GIVE_RATE}")
    if step == 1 and not clock.unit_s:
        return readings / _assumed_rate_hz(capture)
    unit_s = clock.unit_s or _unit_from_step(capture, step)
    is_stamp = unit_s != 1 or (readings[0] > _DAY_S and key(clock.name) != "times")
    times_s = (readings - float(readings[0]) * is_stamp) * unit_s  # a date's many digits would blur the steps
    if clock.unit_s == 1:
        times_s[1:] += _DAY_S * np.cumsum(np.abs(np.diff(times_s) + _DAY_S) < 60)  # past midnight
    _check_pace(capture, times_s)
    return times_s


def _is_coarse(capture: Capture) -> bool:
    """True if a person has the same reading in most pairs of frames."""
    own = capture.readings[capture.ids == capture.ids[len(capture.ids) // 2]]
    return len(own) > 1 and bool((np.diff(own) == 0).mean() > 0.75)


def _frame_numbers(capture: Capture) -> Floats:
    """Return the frames' numbers, with gaps where the clock shows that frames were lost."""
    readings = capture.readings
    if not capture.clock.name:
        return readings
    if np.isfinite(readings).all() and _rises(readings) and not _is_coarse(capture):
        return (readings - float(readings[0])) / _usual_step(readings)
    if len(np.unique(capture.ids[capture.ids >= 0])) > 1:
        raise UserError(f"holds several people, whose frames {capture.clock.name} cannot put in order")
    return np.arange(float(capture.frames))


def _assumed_rate_hz(capture: Capture) -> float:
    if not capture.joints.instrument.is_kinect:
        raise UserError(f"has no times, and its camera may have run at any rate; {_GIVE_RATE}")
    capture.assumed.append(f"{FRAME_RATE_HZ:g} frames a second, since the file has no times")
    return FRAME_RATE_HZ


def _unit_from_step(capture: Capture, step: float) -> float:
    """Return the one unit in which the frames come at a believable rate."""
    name = capture.clock.name
    for lowest, highest in (_KINECT_HZ, _USUAL_HZ, _ANY_HZ)[not capture.joints.instrument.is_kinect :]:
        units = [unit for unit, unit_s in _UNITS_S.items() if lowest <= 1 / (step * unit_s) <= highest]
        if len(units) > 1 and "tick" in key(name):
            units = ["ticks"]
        if len(units) > 1:
            raise UserError(f"{name} could be in {' or '.join(units)}; {_GIVE_RATE}")
        if units:
            rate_hz = 1 / (step * _UNITS_S[units[0]])
            capture.assumed.append(f"{name} is in {units[0]}, which makes {rate_hz:.0f} frames a second")
            return _UNITS_S[units[0]]
    raise UserError(f"{name} rises by {step:g} a frame, which suits no unit of time; {_GIVE_RATE}")


def _check_pace(capture: Capture, times_s: Floats) -> None:
    clock = capture.clock
    step_s = _usual_step(times_s)
    if step_s > _LONGEST_USUAL_STEP_S or step_s < 1 / _ANY_HZ[1] / 2:
        unit = next(unit for unit, unit_s in _UNITS_S.items() if unit_s == clock.unit_s)
        raise UserError(
            f"frames are {step_s:g} s apart; {clock.name} must be in {unit}, or else {_GIVE_RATE}"
        )
    median_s = float(np.median(np.diff(np.unique(times_s))))
    if clock.rate_hz and min(abs(each * clock.rate_hz - 1) for each in (step_s, median_s)) > _AGREEING_SHARE:
        raise UserError(
            f"its header says {clock.rate_hz:g} frames a second, and its times {1 / step_s:.3g}; {_GIVE_RATE}"
        )
