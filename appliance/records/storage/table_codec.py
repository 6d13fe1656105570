"""Packs what was seen of the table in a trial, as a compressed NumPy archive. It holds no picture.

Rays, depths and areas are half-precision numbers, which keep places within a millimetre.
"""

import io
import zipfile
import zlib
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from appliance.motion.table import Hand, MatPose, MatTrouble, Patch, TableSighting, TableTrack
from appliance.protocol.mat import Colour
from appliance.protocol.tasks import Arm
from appliance.records.storage.envelope import BadRecord

FORMAT = 1
_LARGEST_UNPACKED_BYTES = 64_000_000  # over ten times a trial of 120 s with every patch


def pack(track: TableTrack) -> bytes:
    """Return a track as compressed bytes. Clutter and the field of view, which only guide, are left out."""
    sightings = track.sightings
    mats = {frame: each.mat for frame, each in enumerate(sightings) if each.mat}
    hands = {frame: each.hand for frame, each in enumerate(sightings) if each.hand}
    patches = [(frame, patch) for frame, each in enumerate(sightings) for patch in each.patches]
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "times_s": track.times_s.round(4),
        "troubles": np.array([each.trouble or "" for each in sightings], "S"),
        "mat_frames": np.array(list(mats), "<u4"),
        "mats": np.array([np.vstack([mat.axes, mat.origin_m]) for mat in mats.values()], "<f4"),
        "patch_frames": np.array([frame for frame, _ in patches], "<u4"),
        "patch_colours": np.array([patch.colour for _, patch in patches], "S"),
        "patch_rays": np.array([np.vstack([patch.centre, patch.outline]) for _, patch in patches], "<f2"),
        "patch_sizes": np.array([(np.sqrt(patch.area), patch.depth_m) for _, patch in patches], "<f2"),
        "hand_frames": np.array(list(hands), "<u4"),
        "hand_arms": np.array([hand.arm for hand in hands.values()], "S"),
        "hand_points": np.array([np.hstack([hand.rays, hand.shape_m]) for hand in hands.values()], "<f2"),
        "hand_depths_m": np.array([hand.depth_m for hand in hands.values()], "<f2"),
        "fingertips_m": np.array([each.fingertips_m for each in sightings], "<f2"),
    }
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()


def unpack(blob: bytes) -> TableTrack:
    """Return the track that `pack` compressed. Raises `BadRecord` if it is damaged or too new."""
    try:
        with np.load(io.BytesIO(blob)) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > _LARGEST_UNPACKED_BYTES:
                raise ValueError("it is too large")
            if archive["format"] != FORMAT:
                raise BadRecord("a trial's table was stored by a newer release: update this one")
            return _track({name: _widened(values) for name, values in archive.items()})
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError) as error:
        raise BadRecord(f"what was stored of a trial's table cannot be read: {error}") from error


def as_stored(track: TableTrack) -> TableTrack:
    """Return the track at the store's precision, so that it is judged now as it will be later."""
    return unpack(pack(track))


def _widened(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype({"f": np.float64, "S": np.str_}.get(values.dtype.kind, values.dtype))


def _track(arrays: dict[str, NDArray[Any]]) -> TableTrack:
    def rows(*names: str) -> Any:
        return zip(*(arrays[name] for name in names), strict=True)

    mats = {int(frame): MatPose(pose[:3], pose[3]) for frame, pose in rows("mat_frames", "mats")}
    hands = {
        int(frame): Hand(Arm(arm), points[:, :2], points[:, 2:], float(depth_m))
        for frame, arm, points, depth_m in rows("hand_frames", "hand_arms", "hand_points", "hand_depths_m")
    }
    patches = defaultdict(list)
    for frame, colour, rays, sizes in rows("patch_frames", "patch_colours", "patch_rays", "patch_sizes"):
        side, depth_m = sizes.tolist()
        patches[int(frame)].append(Patch(Colour(colour), rays[1:], rays[0], side**2, depth_m))
    arrays.setdefault("fingertips_m", np.full(len(arrays["times_s"]), np.nan))  # 0.2.2 did not store them
    sightings = tuple(
        TableSighting(
            mats.get(frame),
            MatTrouble(why) if why else None,
            tuple(patches[frame]),
            hands.get(frame),
            fingertips_m=float(tips_m),
        )
        for frame, (_, why, tips_m) in enumerate(rows("times_s", "troubles", "fingertips_m"))
    )
    return TableTrack(arrays["times_s"], sightings)
