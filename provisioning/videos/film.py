"""A task's video, first slowly and then at a healthy person's speed, and its stills."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from provisioning.videos.meshes import ramp
from provisioning.videos.scene import Scene
from provisioning.videos.shots import CLOSE, WIDE, View
from provisioning.videos.studio import Pixels, Studio

SIZE_PX = (1280, 720)
FRAME_RATE_HZ = 25
_BEFORE_S, _AFTER_S, _DISSOLVE_S = 0.6, 0.9, 0.32


class Director:
    def __init__(self, studio: Studio, scene: Scene, size_px: tuple[int, int] = SIZE_PX) -> None:
        self._studio, self._scene, self._size_px = studio, scene, size_px
        self._wide, self._close = WIDE[scene.task.number], CLOSE[scene.task.number]

    def picture(self, done: float, view: View | None = None) -> Pixels:
        self._studio.show(*self._scene.meshes(done))
        return self._studio.photograph((view or self._wide).lens, self._size_px)

    def slow_picture(self, done: float) -> Pixels:
        reach = max(0.2, self._scene.plan.strokes[0].share)
        return self.picture(
            done, self._wide.towards(self._close, float(ramp(done, 0.1 * reach, 1.15 * reach)))
        )

    def frames(self) -> Iterator[Pixels]:
        """The last frame leads back into the first, so that the video loops."""
        healthy_s = self._scene.plan.healthy_s
        start = self.picture(0)
        for take, movement_s in ((self.slow_picture, 1.6 + 1.9 * healthy_s), (self.picture, healthy_s)):
            yield from [start] * _count(_BEFORE_S)
            for done in _shares(movement_s):
                yield (end := take(done))
            yield from [end] * _count(_AFTER_S)
            for share in _shares(_DISSOLVE_S):
                yield (end * (1 - share) + start * share).round().astype(np.uint8)


def _count(duration_s: float) -> int:
    return round(duration_s * FRAME_RATE_HZ)


def _shares(duration_s: float) -> list[float]:
    return [(index + 1) / _count(duration_s) for index in range(_count(duration_s))]


def write_video(path: Path, frames: Iterable[Pixels], size_px: tuple[int, int] = SIZE_PX) -> None:
    """H.264 in yuv420p, which every decoder plays. It replaces an older file only when whole."""
    unfinished = path.with_suffix(".part")
    with av.open(str(unfinished), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream(
            "libx264", FRAME_RATE_HZ, {"crf": "22", "preset": "slow", "threads": "1"}
        )
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size_px
        stream.pix_fmt = "yuv420p"
        # Say which colour matrix the conversion from RGB uses, or players would guess by the picture's size.
        stream.codec_context.colorspace, stream.codec_context.color_range = Colorspace.ITU601, ColorRange.MPEG
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    unfinished.replace(path)


def write_still(path: Path, pixels: Pixels) -> None:
    Image.fromarray(pixels).save(path, quality=85, optimize=True)
