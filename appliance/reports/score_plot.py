"""A picture of a scored file: the paths, the speed and what was timed. It shows how the file was read."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from appliance.folder import write_atomically
from appliance.motion.quality import trim_to_visible, why_unusable
from appliance.motion.recording import FRAME_RATE_HZ, Recording
from appliance.motion.repetitions import distance_from_start_m
from appliance.motion.series import length
from appliance.motion.skeleton import Floats, Tracking
from appliance.motion.track import Part, Track, joints_of, make_track
from appliance.protocol.summary import Status
from appliance.protocol.tasks import TASKS, Arm
from appliance.scoring.score import Score

INK = "#1b4965"
ACCENT = "#c8553d"
TIMED = "#f2c14e"
FAINT = "#9aa5ad"
_PATHS = {Part.WRIST: ("wrist", INK), Part.ELBOW: ("elbow", "#5fa8d3"), Part.CHEST: ("chest", ACCENT)}
_LIMBS = (
    [Part.HAND, Part.WRIST, Part.ELBOW, Part.SHOULDER, Part.CHEST, Part.OTHER_SHOULDER],
    [Part.SPINE, Part.CHEST, Part.HEAD],
)
_HEAD_ROOM_CM = 5  # so that the edge never cuts the head's circle
_MOST_TRIALS_IN_WORDS = 6
_MOST_TRIALS_LABELLED = 12
_LINE_LETTERS = 150
_LINE_INCHES = 0.19


def draw_scores(path: Path, name: str, recording: Recording, scores: Sequence[Score]) -> None:
    """Save the picture of one file's trials, in the format that the ending of `path` names."""
    content = io.BytesIO()
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        score_figure(name, recording, scores).savefig(content, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, content.getvalue())


def score_figure(name: str, recording: Recording, scores: Sequence[Score]) -> Figure:
    """Draw a file's trials. If the arm was too little seen to have a path, only what was seen is drawn."""
    arm = scores[0].arm
    lines = [part for line in _caption(recording, scores) for part in textwrap.wrap(line, _LINE_LETTERS)]
    seen = trim_to_visible(recording, arm)
    track = None if why_unusable(seen, arm) else make_track(seen, arm)
    heights = [_LINE_INCHES * (len(lines) + 1), *([3.0, 1.5, 1.5] if track else []), 1.3]
    figure = Figure((11, sum(heights) + 1.2), layout="constrained")
    figure.suptitle(f"{name}: task {scores[0].task} ({TASKS[scores[0].task].name}), {arm} arm", weight="bold")
    halves = figure.add_gridspec(2, 1, height_ratios=[heights[0], sum(heights[1:]) + 0.8])
    words, drawings = (figure.add_subfigure(halves[row]) for row in (0, 1))
    words.text(0.02, 0.95, "\n".join(lines), va="top", fontsize=9, linespacing=1.4)
    grid = drawings.add_gridspec(len(heights) - 1, 3, height_ratios=heights[1:])
    start_s = float(recording.times_s[0])
    timeline = drawings.add_subplot(grid[-1, :])
    _draw_tracking(timeline, recording, arm)
    if track:
        _draw_paths([drawings.add_subplot(grid[0, column]) for column in range(3)], track, scores)
        distance, speed = (drawings.add_subplot(grid[row, :], sharex=timeline) for row in (1, 2))
        _draw_distance(distance, track, seen, arm, start_s)
        _draw_speed(speed, track, start_s)
        for axes in (distance, speed):
            axes.tick_params(labelbottom=False)
            _shade_timed(axes, scores, start_s, labelled=axes is speed)
    return figure


def _caption(recording: Recording, scores: Sequence[Score]) -> list[str]:
    lines = [f"Trial {number}: {_result(score)}" for number, score in enumerate(scores, start=1)]
    if len(lines) > _MOST_TRIALS_IN_WORDS:
        lines[_MOST_TRIALS_IN_WORDS - 1 :] = [f"and {len(lines) - _MOST_TRIALS_IN_WORDS + 1} more trials"]
    source = recording.source
    lines.append(
        f"Read as {source.words or f'a {recording.sensor} skeleton'}: {len(recording)} frames over "
        f"{recording.duration_s:.1f} s.{'' if recording.sensor.has_depth else ' Distances are guessed.'}"
    )
    return lines + [f"Assumed: {each}." for each in source.assumed]


def _result(score: Score) -> str:
    parts = [score.status.replace("_", " ")]
    if score.status is Status.DONE:
        parts.append(f"{'about ' if score.time_approximate else ''}{score.movement_time_s:.2f} s")
    if score.fas is not None:
        parts.append(f"FAS {score.fas} (estimated)")
    reasons = [reason[:1].upper() + reason[1:] for reason in score.reasons]
    return ". ".join([", ".join(parts), *reasons]) + "."


def _timed_spans(scores: Sequence[Score]) -> list[tuple[int, float, float]]:
    """Return the number, the onset and the end of each trial that has a measured time."""
    return [
        (number, score.onset_s, score.end_s)
        for number, score in enumerate(scores, start=1)
        if score.status is Status.DONE and score.onset_s is not None and score.end_s is not None
    ]


def _draw_paths(views: list[Axes], track: Track, scores: Sequence[Score]) -> None:
    """Draw the body at the start and at the first trial's end, and the paths, from three sides."""
    places_cm = 100 * track.smooth_m
    spans = _timed_spans(scores)
    timed = np.zeros(len(track), bool)
    for _, onset_s, end_s in spans:
        timed |= (track.times_s >= onset_s) & (track.times_s <= end_s)
    end = np.abs(track.times_s - spans[0][2]).argmin() if spans else distance_from_start_m(track).argmax()
    out = f"out to the {scores[0].arm}"
    names = (out, "up the spine", "forwards")
    sides = {"From the side": (2, 1), "From behind": (0, 1), "From above": (0, 2)}
    for axes, (title, (across, along)) in zip(views, sides.items(), strict=True):
        flat = places_cm[..., [across, along]]
        for frame, colour, label in ((0, FAINT, "start"), (end, "#333333", "end" if spans else "furthest")):
            for limb in _LIMBS:
                axes.plot(*flat[frame, limb].T, "o-", color=colour, ms=3, lw=1, label=label)
                label = ""
            axes.plot(*flat[frame, Part.HEAD], "o", color=colour, ms=14, mfc="white")
            axes.update_datalim([flat[frame, Part.HEAD] + side * _HEAD_ROOM_CM for side in (-1, 1)])
        for part, (label, colour) in _PATHS.items():
            axes.plot(*flat[:, part].T, color=colour, lw=0.8, alpha=0.45 if spans else 1)
            axes.plot(*np.where(timed[:, None], flat[:, part], np.nan).T, color=colour, lw=2.5, label=label)
        axes.set(title=title, xlabel=f"{names[across]} (cm)", ylabel=f"{names[along]} (cm)")
        axes.margins(0.12)
        axes.set_aspect("equal", adjustable="datalim")
        axes.xaxis.set_inverted(across == 0 and scores[0].arm is Arm.LEFT)
    views[0].legend(frameon=False, fontsize=8, loc="upper right")


def _wrist_distance_cm(path_m: Floats, track: Track) -> Floats:
    return 100 * length(path_m[:, Part.WRIST] - track.smooth_m[0, Part.WRIST])


def _draw_distance(axes: Axes, track: Track, recording: Recording, arm: Arm, start_s: float) -> None:
    times_s = track.times_s - start_s
    axes.plot(times_s, _wrist_distance_cm(track.measured_m, track), ".", color=FAINT, ms=3, label="as read")
    axes.plot(times_s, _wrist_distance_cm(track.smooth_m, track), color=INK, label="cleaned")
    if not why_unusable(recording, arm.other):
        other = make_track(recording, arm.other)
        distance_cm = _wrist_distance_cm(other.smooth_m, other)
        axes.plot(times_s, distance_cm, "--", color="#6a994e", lw=1, label=f"{arm.other} wrist")
    axes.set_ylabel("wrist from\nits start (cm)")
    axes.set_ylim(0, max(axes.get_ylim()[1], 10))


def _draw_speed(axes: Axes, track: Track, start_s: float) -> None:
    for part, (label, colour) in _PATHS.items():
        speed_cm_s = 100 * FRAME_RATE_HZ * length(np.gradient(track.travel_m[:, part], axis=0))
        axes.plot(track.times_s - start_s, speed_cm_s, color=colour, lw=1.2, label=label)
    axes.set_ylabel("speed (cm/s)")
    axes.set_ylim(0, 1.2 * max(axes.get_ylim()[1], 20))


def _shade_timed(axes: Axes, scores: Sequence[Score], start_s: float, *, labelled: bool) -> None:
    spans = _timed_spans(scores)
    for place, (number, onset_s, end_s) in enumerate(spans):
        label = "timed" if labelled and not place else ""
        axes.axvspan(onset_s - start_s, end_s - start_s, color=TIMED, alpha=0.3, lw=0, label=label)
        if labelled and len(spans) <= _MOST_TRIALS_LABELLED:
            words = f"{f'{number}: ' if len(scores) > 1 else ''}{end_s - onset_s:.2f} s"
            middle_s = (onset_s + end_s) / 2 - start_s
            axes.text(middle_s, 0.98, words, transform=axes.get_xaxis_transform(), ha="center", va="top")
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def _draw_tracking(axes: Axes, recording: Recording, arm: Arm) -> None:
    """Draw a bar for each joint that scoring needs: where it was tracked, inferred or missing."""
    joints = joints_of(arm)
    times_s = recording.times_s - recording.times_s[0]
    edges_s = np.concatenate([times_s[:1], (times_s[1:] + times_s[:-1]) / 2, times_s[-1:]])
    colours = {Tracking.TRACKED: "#cfe3ee", Tracking.INFERRED: "#8d7dca", Tracking.NOT_TRACKED: ACCENT}
    for row, joint in enumerate(joints):
        for state, colour in colours.items():
            changes = np.diff(np.r_[False, recording.states[:, joint] == state, False])
            starts_s, stops_s = edges_s[changes].reshape(-1, 2).T
            bars = list(zip(starts_s, stops_s - starts_s, strict=True))
            label = "" if row else state.name.lower().replace("_", " ")
            axes.broken_barh(bars, (row - 0.4, 0.8), color=colour, lw=0, label=label)
    axes.set_yticks(range(len(joints)), [joint.name for joint in joints], fontsize=7)
    axes.set(xlim=(0, times_s[-1]), ylim=(len(joints) - 0.5, -0.5), xlabel="seconds from the file's start")
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
