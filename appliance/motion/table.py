"""What the colour camera saw of the table: the mat, patches of the props' colours, and the tested hand.

These figures are all that leaves a picture. A place in the picture is a ray: the X and Y in camera space that
it would have at a depth of 1 m, whatever the lens and whether or not the picture is mirrored.
"""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Self

import numpy as np

from appliance.motion.skeleton import Floats
from appliance.protocol.mat import Colour
from appliance.protocol.room import KINECT_VIEW, FieldOfView
from appliance.protocol.tasks import Arm


@dataclass(frozen=True, eq=False)
class MatPose:
    """Where the mat lies in camera space. `appliance.protocol.mat` defines the mat's frame."""

    axes: Floats  # (3, 3): the columns are the mat's X, Y and Z in camera space
    origin_m: Floats  # (3,)

    @property
    def camera_m(self) -> Floats:
        """The camera's place in the mat's frame."""
        return self.to_mat(np.zeros(3))

    @property
    def tilt_deg(self) -> float:
        """How far the camera looks below the horizontal."""
        return float(np.degrees(np.arcsin(np.clip(-self.axes[2, 2], -1, 1))))

    def to_mat(self, points_m: Floats) -> Floats:
        """Convert points (..., 3) from camera space to the mat's frame."""
        return (points_m - self.origin_m) @ self.axes

    def to_camera(self, points_m: Floats) -> Floats:
        """Convert points (..., 3) from the mat's frame to camera space."""
        return points_m @ self.axes.T + self.origin_m

    def rays_to(self, points_m: Floats) -> Floats:
        """Return the rays (..., 2) on which points (..., 3) of the mat's frame are seen."""
        return rays_of(self.to_camera(points_m))

    def at_depth(self, rays: Floats, depth_m: float | Floats) -> Floats:
        """Return the points (..., 3) of the mat's frame that lie on rays (..., 2) at this depth."""
        points_m = np.concatenate([rays, np.ones_like(rays[..., :1])], axis=-1)
        return self.to_mat(points_m * np.asarray(depth_m)[..., None])

    def at_height(self, rays: Floats, height_m: float = 0.0) -> Floats:
        """Return the points (..., 3) of the mat's frame where rays (..., 2) are this high above the table."""
        return self.on_plane(rays, 2, height_m)

    def on_plane(self, rays: Floats, axis: int, value_m: float) -> Floats:
        """Return the points (..., 3) where rays have this value on an axis; NaN if they never do."""
        camera_m = self.camera_m
        steps_m = self.at_depth(rays, 1.0) - camera_m
        with np.errstate(divide="ignore", invalid="ignore"):
            depths_m = (value_m - camera_m[axis]) / steps_m[..., axis]
        return self.at_depth(rays, np.where(np.isfinite(depths_m) & (depths_m > 0), depths_m, np.nan))


def rays_of(points_m: Floats) -> Floats:
    """Return the rays (..., 2) on which points (..., 3) of camera space are seen."""
    return points_m[..., :2] / points_m[..., 2:]


_ANGLES = np.arange(64) * np.pi / 32
_FINE_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
DIRECTIONS = _FINE_DIRECTIONS[::8]  # right, then anticlockwise in steps of 45 degrees


def outline_of(rays: Floats, directions: Floats = DIRECTIONS) -> Floats:
    """Return the furthest of these rays (n, 2) in each direction."""
    furthest: Floats = rays[(rays @ directions.T).argmax(axis=0)]
    return furthest


def polygon_area(corners: Floats) -> float:
    """Return the area inside corners (n, 2) that are given in order around it."""
    x, y = corners.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


class MatTrouble(StrEnum):
    """Why the table cannot be judged from the pictures."""

    NOT_FOUND = "not_found"
    POOR_LIGHT = "poor_light"
    WRONG_SCALE = "wrong_scale"  # depth shows that it was not printed at 100%
    ASKEW = "askew"  # its tiles do not meet
    UPSIDE_DOWN = "upside_down"  # its front edge is not the one nearest the person
    TWO_MATS = "two_mats"
    KNOCKED = "knocked"  # the camera or the mat has just moved, and the mat is being found again
    RULER_UNCHECKED = "ruler_unchecked"  # a webcam cannot measure the print, and staff have not


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected patch of one of the props' colours. It may be part of a prop, or of someone's clothes."""

    colour: Colour
    outline: Floats  # (8, 2): the rays of its furthest points in eight directions, in order around it
    centre: Floats  # (2,)
    area: float  # in square metres, if it faced the camera at a depth of 1 m
    depth_m: float  # NaN without a depth sensor

    @classmethod
    def around(cls, points_m: Floats, colour: Colour = Colour.GREEN) -> Self:
        """Return the patch that a convex thing with these corners (n, 3), in camera space, would make."""
        rays = rays_of(points_m)
        middle_m = points_m.mean(axis=0)
        area = polygon_area(outline_of(rays, _FINE_DIRECTIONS))
        return cls(colour, outline_of(rays), rays_of(middle_m), area, float(middle_m[2]))

    @property
    def place_m(self) -> Floats:
        """Its centre in camera space; NaN without a depth."""
        place_m: Floats = np.append(self.centre, 1.0) * self.depth_m
        return place_m

    @property
    def extents(self) -> Floats:
        """How far the patch reaches in each of the eight `DIRECTIONS`. Hiding a part can only lessen them."""
        extents: Floats = (self.outline * DIRECTIONS).sum(axis=1)
        return extents


class Landmark(IntEnum):
    """The hand's landmarks that are used by name, in MediaPipe's order of 21."""

    WRIST = 0
    THUMB_TIP = 4
    INDEX_KNUCKLE = 5
    INDEX_TIP = 8
    MIDDLE_KNUCKLE = 9
    MIDDLE_TIP = 12
    RING_TIP = 16
    LITTLE_KNUCKLE = 17
    LITTLE_TIP = 20


@dataclass(frozen=True, eq=False)
class Hand:
    """One hand in one picture."""

    arm: Arm
    rays: Floats  # (21, 2)
    shape_m: Floats  # (21, 3) along camera space's axes, about the hand's middle: the hand model's estimate
    depth_m: float  # of the skin at the middle knuckle; NaN without a depth sensor


@dataclass(frozen=True, eq=False)
class TableSighting:
    """The table in one picture. It has either a mat or a trouble."""

    mat: MatPose | None  # remembered while an arm or the box hides the markers
    trouble: MatTrouble | None = None
    patches: tuple[Patch, ...] = ()
    hand: Hand | None = None  # the tested one, in the pictures in which it was looked for and found
    clutter_m: tuple[tuple[float, float], ...] = ()  # places on the mat of things that are no prop or person
    view: FieldOfView = KINECT_VIEW  # of the whole picture, by which the camera is aimed
    fingertips_m: float = np.nan  # the Y on the mat of the tested hand's far end, in a task without props


@dataclass(frozen=True, eq=False)
class TableTrack:
    """The table's sightings during a recording, on that recording's clock."""

    times_s: Floats  # (frames,), rising
    sightings: tuple[TableSighting, ...]

    def between(self, start_s: float, end_s: float) -> Self:
        """Return the sightings from `start_s` to `end_s`, both included."""
        kept = slice(np.searchsorted(self.times_s, start_s), np.searchsorted(self.times_s, end_s, "right"))
        return replace(self, times_s=self.times_s[kept], sightings=self.sightings[kept])
