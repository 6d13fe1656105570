"""Reads a file's units and axes from the body in it, and moves it into camera space. Not from the papers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from appliance.errors import UserError
from appliance.motion.series import blocks, length, unit
from appliance.motion.skeleton import ARMS, Floats, Joint

SHOULDERS = [Joint.ShoulderLeft, Joint.ShoulderRight]
HIPS = [Joint.HipLeft, Joint.HipRight]
_WRISTS = [Joint.WristLeft, Joint.WristRight]
# A usual adult's, between the joints' centres.
_UPPER_ARM_M = 0.27
_FOREARM_M = 0.24
_SHOULDERS_M = 0.34
_TRUNK_M = 0.48
_BONES_M = {
    (Joint.ShoulderLeft, Joint.ShoulderRight): _SHOULDERS_M,
    **{(arm.shoulder, arm.elbow): _UPPER_ARM_M for arm in ARMS.values()},
    **{(arm.elbow, arm.wrist): _FOREARM_M for arm in ARMS.values()},
}
_SIZES = (0.5, 1.8)  # of a person, as a share of the usual adult's; inches taken for centimetres give 0.39
_UNITS = {"m": ("metres", 1.0), "cm": ("centimetres", 0.01), "mm": ("millimetres", 0.001)}
_ASPECTS = (16 / 9, 4 / 3, 1, 3 / 4, 9 / 16)
_SEEN_FROM_M = (0.4, 8.0)  # the distances at which a depth camera sees a person
_PLACE_M = (0.0, 0.1, 1.8)  # where a chest is put if the file's origin is no camera
_LONGEST_GUESSED_BONE = 1.35  # as a share of a usual adult's
_BEHIND_M = 0.1
_MOST_SAMPLE_FRAMES = 100
LARGEST_PROPORTION_ERROR = 0.7  # a bone may be half or twice what the others lead one to expect
# Rotations that make each axis, by its number and its sign, point up.
_TURNS = {
    (1, 1): [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    (1, -1): [[-1, 0, 0], [0, -1, 0], [0, 0, 1]],
    (2, 1): [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    (2, -1): [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    (0, 1): [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    (0, -1): [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
}


def sample(frames: int) -> slice:
    """Return frames from all through a recording, which are enough to measure the body by."""
    return slice(0, frames, frames // _MOST_SAMPLE_FRAMES + 1)


def usual(values: Floats) -> Floats:
    """Return the median over the frames in which nothing is missing, or NaN if there are none."""
    whole = np.sort(values[np.isfinite(values).all(axis=tuple(range(1, values.ndim)))], axis=0)
    middle: Floats = whole[len(whole) // 2] if len(whole) else np.full(values.shape[1:], np.nan)
    return middle


def first_seen(positions: Floats, *choices: list[Joint]) -> Floats:
    """Return the path of the middle of the first set of joints that was seen; all NaN if none was."""
    for joints in choices:
        path: Floats = positions[:, joints].mean(axis=1)
        if np.isfinite(path).any():
            break
    return path


def _chest(positions: Floats) -> Floats:
    one_shoulder = ([joint] for joint in SHOULDERS)
    return first_seen(positions, [Joint.SpineShoulder], SHOULDERS, [Joint.Neck], *one_shoulder)


def _pelvis(positions: Floats) -> Floats:
    return first_seen(positions, HIPS, [Joint.SpineBase])


def _bone_sizes(positions: Floats) -> Floats:
    """Return each bone that was seen as a share of a usual adult's."""
    sizes = [usual(length(positions[:, a] - positions[:, b])) / bone_m for (a, b), bone_m in _BONES_M.items()]
    return np.array([size for size in sizes if size > 0])


def proportion_error(positions: Floats, *, has_depth: bool) -> float:
    """Return how far the bones are from human proportions, as the largest error in log length.

    Guessed depths stretch some bones, so without depth the error counts half.
    """
    trunk = usual(length(_chest(positions) - _pelvis(positions))) / _TRUNK_M
    sizes = np.append(_bone_sizes(positions), trunk)
    if len(sizes) <= len(_BONES_M) or not trunk > 0:
        return np.inf
    return float(np.abs(np.log(sizes / np.median(sizes))).max()) / (1 if has_depth else 2)


@dataclass(frozen=True)
class Layout:
    """What the body shows of a file's coordinates, measured on a sample of one person's frames."""

    frames: Floats

    @cached_property
    def size(self) -> float:
        """The body's size in the file's units, where a usual adult in metres is 1. NaN if it was not seen."""
        return float(usual(_bone_sizes(self.frames)))

    @cached_property
    def chest(self) -> Floats:
        """The chest's usual place."""
        return usual(_chest(self.frames))

    @cached_property
    def upwards(self) -> Floats:
        """A vector up the body: along the spine, the neck or, failing those, an upper arm."""
        frames = self.frames
        chest = _chest(frames)
        ends = [(chest, _pelvis(frames)), (chest, frames[:, Joint.SpineMid]), (frames[:, Joint.Head], chest)]
        ends += [(frames[:, arm.shoulder], frames[:, arm.elbow]) for arm in ARMS.values()]
        vectors = (usual(upper - lower) for upper, lower in ends)
        return next((vector for vector in vectors if np.isfinite(vector).all()), np.array([0, 1.0, 0]))

    @property
    def up(self) -> tuple[int, int]:
        """The number of the axis that is nearest to the vertical, and its sign."""
        axis = int(np.abs(self.upwards).argmax())
        return axis, 1 if self.upwards[axis] >= 0 else -1

    @property
    def is_flat(self) -> bool:
        """True if one coordinate hardly differs between the joints, as where a 2-D tool leaves it at zero."""
        from_chest = np.abs(self.frames - _chest(self.frames)[:, None])
        extents = [np.fmax.reduce(from_chest[..., axis], axis=None) for axis in range(3)]
        return bool(min(extents) < 0.01 * self.size)

    @cached_property
    def is_about_hips(self) -> bool:
        """True if the origin stays between the hips, as in a pose model's guess from one picture."""
        return bool(usual(length(_pelvis(self.frames))) < 0.03 * self.size)

    @property
    def is_picture(self) -> bool:
        """True if x and y run from a picture's corner, and z from the hips, as MediaPipe's do."""
        across, down, away = self.chest
        hips_away = usual(np.abs(_pelvis(self.frames)[:, 2]))
        is_y_down = self.upwards[1] < 0
        near_hips = hips_away < 0.04 * self.size or (
            np.isnan(hips_away) and is_y_down and away < 0.4 * self.size
        )
        inside = min(across, down) > 0.02 * self.size and (max(across, down) < 1 or is_y_down)
        return bool(near_hips and inside and not self.is_about_hips)

    def metres_per_unit(self, stated: str | None) -> tuple[float, str]:
        """Return the unit that gives the body a person's size, and words for it unless the file said so."""
        for symbol, (name, scale) in _UNITS.items():
            if _SIZES[0] < self.size * scale < _SIZES[1]:
                if (stated or "m") == symbol:
                    return scale, ""
                contrary = f", though the file says {stated}" if stated in _UNITS else ""
                return scale, f"positions are in {name}{contrary}"
        raise UserError(
            f"an upper arm is about {self.size * _UPPER_ARM_M:.3g} long, which is no person's in metres, "
            "centimetres or millimetres"
        )

    def picture_scales(self) -> Floats:
        """Return metres for each unit of a picture's x, y and z, from a usual adult's proportions."""
        frames = self.frames
        trunk = usual(np.abs(_chest(frames) - _pelvis(frames))[:, 1])
        high = _TRUNK_M / trunk if trunk > 0 else 1 / self.size
        shoulders = usual(np.abs(frames[:, SHOULDERS[0]] - frames[:, SHOULDERS[1]]))
        # A picture's shape is not in the file. Shoulders that face the camera show it.
        aspect = _ASPECTS[0] if self.in_shares else 1
        if self.in_shares and shoulders[0] > shoulders[2]:
            width_m = high * np.hypot(shoulders[0], shoulders[2])
            aspect = min(_ASPECTS, key=lambda each: abs(each * width_m - _SHOULDERS_M))
        # MediaPipe overstates depths in the picture, which would give the arms impossible lengths.
        options = [high * np.array([aspect, 1, aspect * share]) for share in np.geomspace(1, 0.25, 12)]
        fitting = (each for each in options if _bone_sizes(frames * each).max() < _LONGEST_GUESSED_BONE)
        scales: Floats = next(fitting, options[-1])
        return scales

    @property
    def in_shares(self) -> bool:
        """True if a picture's places are shares of its width and height, and not pixels."""
        return bool(self.chest[:2].max() < 1.5)


def move_into_camera_space(positions: Floats, scales: Floats, layout: Layout, *, in_picture: bool) -> str:
    """Scale and turn positions in place, so that they are in metres with Y up. Return words for any turn."""
    axis, sign = (1, 1 if layout.upwards[1] > 0 else -1) if in_picture else layout.up
    matrix = np.array(_TURNS[axis, sign]) * scales
    chest_m = layout.chest @ matrix.T
    shift_m = np.zeros(3)
    if in_picture or axis != 1 or not _SEEN_FROM_M[0] < chest_m[2] < _SEEN_FROM_M[1]:
        shift_m = np.nan_to_num(_PLACE_M - chest_m).round(2)
    if in_picture and layout.in_shares:
        shift_m[0] = -0.5 * matrix[0, 0]  # the picture's middle, by which the patient is told from a helper
    if shift_m.any() or (matrix != np.eye(3)).any():
        for block in blocks(len(positions)):
            positions[block] = positions[block] @ matrix.T + shift_m
    return "" if (axis, sign) == (1, 1) else f"{'-' if sign < 0 else '+'}{'XYZ'[axis]} is up"


def is_mirror_image(positions_m: Floats) -> bool:
    """True if the hands are well behind the back, as they seem to be when the axes are left-handed."""
    frames = positions_m[sample(len(positions_m))]
    chest_m = frames[:, Joint.SpineShoulder]
    rightwards = frames[:, Joint.ShoulderRight] - frames[:, Joint.ShoulderLeft]
    forwards = unit(np.cross(chest_m - frames[:, Joint.SpineMid], rightwards))
    ahead_m = np.array([usual(((frames[:, wrist] - chest_m) * forwards).sum(axis=1)) for wrist in _WRISTS])
    seen_m = ahead_m[np.isfinite(ahead_m)]
    return bool(seen_m.size and seen_m.mean() < -_BEHIND_M)
