"""Finds where a photograph of the mat was taken from."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from appliance.errors import UserError
from appliance.motion.table import MatTrouble
from appliance.sensors.pictures import Lens, Picture
from appliance.sensors.table.detection import MARKERS_FOR_LENS, detect_markers
from appliance.sensors.table.fitting import GUESSED_LENS, KNOWN_FOCAL_LENGTH
from appliance.sensors.table.locating import (
    FEWEST_MARKERS,
    locate_mat,
    measure_light,
    why_not_found,
)
from appliance.sensors.table.remedies import REMEDIES

LARGEST_PIXELS = 80_000_000
_LONGEST_SIDE_PX = 2560  # a larger photograph is shrunk
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_WRONG_FOCAL_SHARE = 0.1


@dataclass(frozen=True)
class CameraPlace:
    """The camera's place and aim, from a mat that is taken to be its true size."""

    height_m: float  # above the table
    tilt_deg: float  # below the horizontal
    roll_deg: float  # positive if the camera's left side is the higher
    x_m: float  # from the mat's middle, to the seated person's right
    y_m: float  # from the table's front edge, away from that person
    markers: int
    notes: tuple[str, ...]


def locate_in_photograph(path: Path, focal_px: float) -> CameraPlace:
    """Return the camera's place, or raise `UserError` with the cause and the remedy."""
    as_saved = _read(path, focal_px)
    views = [(view, detect_markers(view)) for view in (as_saved, replace(as_saved, mirrored=True))]
    picture, detection = max(views, key=lambda view: len(view[1].corners))
    if detection.second_mat:
        raise UserError(f"{path}: {REMEDIES[MatTrouble.TWO_MATS]}")
    if len(detection.corners) < FEWEST_MARKERS:
        raise UserError(f"{path}: {REMEDIES[why_not_found(picture)]}")
    location = locate_mat(picture, detection, KNOWN_FOCAL_LENGTH)
    freely = locate_mat(picture, detection, GUESSED_LENS)
    focal_ratio = freely.lens.focal_px / picture.lens.focal_px
    is_measured = len(detection.corners) >= MARKERS_FOR_LENS and not freely.askew
    # A focal length that is a little wrong makes a true mat look askew.
    if is_measured and (location.askew or abs(math.log(focal_ratio)) > _WRONG_FOCAL_SHARE):
        raise UserError(
            f"{path}: the mat shows a focal length of about {focal_ratio * focal_px:.0f} pixels, not "
            f"{focal_px:g}; check --focal-px, that the picture is not cropped, and that no tile is askew"
        )
    if location.trouble:
        raise UserError(f"{path}: {REMEDIES[location.trouble]}")
    notes = ["a photograph cannot show that the mat is its true size, so measure its ruler"]
    if picture.mirrored:
        notes.append("the picture is a mirror image")
    if measure_light(picture, location, detection.corners).poor:
        notes.append(REMEDIES[MatTrouble.POOR_LIGHT])
    x_m, y_m, height_m = location.pose.camera_m.tolist()
    up_x, up_y, _ = location.pose.axes[:, 2].tolist()
    roll_deg = math.degrees(math.atan2(up_x, up_y))
    return CameraPlace(
        height_m, location.pose.tilt_deg, roll_deg, x_m, y_m, len(detection.corners), tuple(notes)
    )


def _read(path: Path, focal_px: float) -> Picture:
    """Read a photograph the way up that a viewer shows it."""
    with path.open("rb") as file:
        try:
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > LARGEST_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
        except Image.DecompressionBombError:
            raise UserError(f"{path}: larger than the limit of {LARGEST_PIXELS / 1e6:g} megapixels") from None
        except (OSError, SyntaxError, ValueError) as error:
            raise UserError(f"{path}: not a JPEG, PNG, BMP, TIFF or WebP picture, or cut off") from error
    if upright.mode.startswith("I;16"):  # converting it would clip it, not scale it
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    factor = math.ceil(max(upright.size) / _LONGEST_SIDE_PX)
    pixels = np.asarray(upright.convert("RGB").reduce(factor).convert("RGBA"))
    lens = Lens(focal_px / factor, (upright.width / factor / 2, upright.height / factor / 2))
    return Picture(0.0, pixels, "rgba", False, lens)
