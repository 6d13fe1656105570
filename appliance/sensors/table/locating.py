"""Locates the mat in one picture, and checks its print and its light. The limits are the project's own."""

from dataclasses import dataclass, replace

import numpy as np

from appliance.motion.skeleton import Floats
from appliance.motion.table import MatPose, MatTrouble
from appliance.sensors.pictures import Lens, Picture
from appliance.sensors.table import markers
from appliance.sensors.table.detection import MARKERS_FOR_LENS, Corners, Detection
from appliance.sensors.table.fitting import GUESSED_LENS, KNOWN_FOCAL_LENGTH, LensDoubt, fit_mat

FEWEST_MARKERS = 3
SCALE_TOLERANCE = 0.035  # a depth sensor may be 2% out; "fit to page" makes a print 94%
DARKEST_PAPER = 50  # of 255, in its weakest colour

_ASKEW_M = 0.007  # tiles that were taped with care are within 2 mm
_CRUMPLED_M = 0.004
_GREYEST_INK = 0.6  # of the paper's brightness; glare washes the props' colours out as it does the ink
# Around a marker, the paper that is nearest to it. Black ink returns too little light for a true depth.
_PAPER_M = (markers.SIDE_M / 2 + 0.008) * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
_INK_M = _PAPER_M * (markers.CELLS - 1) / markers.CELLS * markers.SIDE_M / 2 / _PAPER_M.max()


@dataclass(frozen=True, eq=False)
class Location:
    """The mat, as some of its markers show it."""

    corners: Corners
    pose: MatPose
    lens: Lens
    scale: float  # of the print, by depth: 1 is true size, and NaN is unknown
    askew: bool

    @property
    def trouble(self) -> MatTrouble | None:
        """What is wrong with the print."""
        if self.askew:
            return MatTrouble.ASKEW
        return MatTrouble.WRONG_SCALE if abs(self.scale - 1) > SCALE_TOLERANCE else None

    def pixels_of(self, picture: Picture, points_m: Floats) -> Floats:
        """Return the pixels (..., 2) of points (..., 3) in the mat's frame."""
        return replace(picture, lens=self.lens).pixels_of(self.pose.rays_to(points_m))


@dataclass(frozen=True)
class Light:
    """How bright the mat's paper and ink are in a picture, from 0 to 255."""

    paper: float
    ink: float

    @property
    def poor(self) -> bool:
        return self.paper < DARKEST_PAPER or self.ink > _GREYEST_INK * self.paper


def locate_mat(picture: Picture, detection: Detection, doubt: LensDoubt) -> Location:
    """Locate the mat from at least FEWEST_MARKERS of its markers."""
    fit = fit_mat(picture, detection.corners, doubt)
    # One marker may be out of shape only because a dark sleeve touches it.
    crumpled = (fit.offsets_m > _CRUMPLED_M).sum() >= 2
    askew = bool(detection.misplaced or crumpled or fit.askew_m > _ASKEW_M)
    paper_m = _around_markers(detection.corners, _PAPER_M)
    depths_m = picture.depth_m_at(replace(picture, lens=fit.lens).pixels_of(fit.pose.rays_to(paper_m)))
    # A small print looks further away than it is.
    ratios = depths_m / fit.pose.to_camera(paper_m)[:, 2]
    ratios = ratios[np.isfinite(ratios)]
    scale = float(np.median(ratios)) if len(ratios) >= len(paper_m) / 3 else np.nan
    return Location(detection.corners, fit.pose, fit.lens, scale, askew)


def locate_with_lens(picture: Picture, detection: Detection) -> Location:
    """Locate the mat, and measure as much of the lens as is not known.

    A depth sensor has its focal length from the factory. If that is wrong, a true print seems the wrong size,
    but only a true print comes right once the markers' perspective has given the focal length.
    """
    if picture.depth_mm is None:
        return locate_mat(picture, detection, GUESSED_LENS)
    location = locate_mat(picture, detection, KNOWN_FOCAL_LENGTH)
    if location.trouble is MatTrouble.WRONG_SCALE and len(detection.corners) >= MARKERS_FOR_LENS:
        measured = locate_mat(picture, detection, GUESSED_LENS)
        return measured if abs(measured.scale - 1) < SCALE_TOLERANCE / 2 else location
    return location


def measure_light(picture: Picture, location: Location, visible: Corners) -> Light:
    """Measure the light at the markers that are visible in this picture."""

    def brightness(offsets_m: Floats) -> float:
        colours = picture.rgb_at(location.pixels_of(picture, _around_markers(visible, offsets_m)))
        return float(np.nanmedian(colours.min(axis=1)))

    return Light(brightness(_PAPER_M), brightness(_INK_M))


def why_not_found(picture: Picture) -> MatTrouble:
    """Return the trouble of a picture with too few markers: it is too dark to show paper, or has no mat."""
    brightest = np.percentile(picture.pixels[::16, ::16, :3], 99)
    return MatTrouble.POOR_LIGHT if brightest < DARKEST_PAPER else MatTrouble.NOT_FOUND


def _around_markers(corners: Corners, offsets_m: Floats) -> Floats:
    """Return the points (n, 3) at these offsets from the middle of each marker."""
    return np.vstack([markers.centre_m(marker) + offsets_m for marker in corners])
