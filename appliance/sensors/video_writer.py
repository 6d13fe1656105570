"""Encodes a trial's video as H.264, on a thread of the capture process."""

import logging
import os
import threading
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from appliance.folder import flush_directory
from appliance.sensors.filming import BIT_RATE, LONGEST_VIDEO_S, CutVideo, EndVideo, StartVideo

_TAG = "wmft-video/1 start_s="
_TIME_BASE = Fraction(1, 10_000)
_LONGEST_SIDE_PX = 960
_BACKLOG_PICTURES = 15  # beyond this, the video loses a picture so that the skeleton loses nothing
_ENCODER = {"preset": "superfast", "crf": "25", "maxrate": str(BIT_RATE), "bufsize": str(BIT_RATE), "bf": "0"}

log = logging.getLogger(__name__)


def video_start_s(path: Path) -> float:
    """Return the time, on the skeleton's clock, of the first picture of a trial's video."""
    with av.open(f"file:{path}", "r", "mp4") as container:
        return float(container.metadata["comment"].removeprefix(_TAG))


class _QueuedPicture(NamedTuple):
    time_s: float
    frame: av.VideoFrame


class VideoWriter:
    """Writes trial videos as the messages from `Filming` direct. No failure here stops capture."""

    def __init__(self) -> None:
        self.filming = False
        self._jobs: SimpleQueue[StartVideo | EndVideo | _QueuedPicture | None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._reformatter = VideoReformatter()

    def receive(self, message: object) -> None:
        """Start, cut or end a video. Other messages are ignored."""
        if isinstance(message, CutVideo):
            self.filming = False
        elif isinstance(message, StartVideo | EndVideo):
            self.filming = isinstance(message, StartVideo)
            self._jobs.put(message)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="video", daemon=True)
                self._thread.start()

    def add(self, time_s: float, pixels: NDArray[np.uint8], layout: str, mirrored: bool) -> None:
        """Queue a picture for the current video. It is dropped if there is none, or the encoder is behind."""
        if self.filming and self._jobs.qsize() < _BACKLOG_PICTURES:
            self._jobs.put(_QueuedPicture(time_s, self._to_frame(pixels, layout, mirrored)))

    def close(self) -> None:
        """Finish the queued work and stop the thread. A video that nobody asked to keep is deleted."""
        if self._thread is not None:
            self._jobs.put(None)
            self._thread.join()
        self.filming = False
        self._thread = None

    def _to_frame(self, pixels: NDArray[np.uint8], layout: str, mirrored: bool) -> av.VideoFrame:
        """Return a picture as the video shows it: small, and unmirrored, as an onlooker sees the person.

        It is a tenth of a Kinect's picture in size, so a backlog takes little memory.
        """
        height, width = pixels.shape[:2]
        shrink = min(_LONGEST_SIDE_PX / max(width, height), 1)
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, layout),
            2 * round(width * shrink / 2),
            2 * round(height * shrink / 2),
            "yuv420p",
            interpolation="FAST_BILINEAR",
            threads=1,
        )
        for plane in frame.planes if mirrored else ():
            rows = np.frombuffer(cast(memoryview, plane), np.uint8).reshape(-1, plane.line_size)
            rows = rows[:, : plane.width]
            rows[:] = rows[:, ::-1]
        return frame

    def _work(self) -> None:
        draft: Path | None = None
        video: _VideoFile | None = None
        while True:
            job = self._jobs.get()
            try:
                if isinstance(job, _QueuedPicture):
                    if draft is not None:
                        video = video or _VideoFile(draft, job)
                        video.add(job)
                    continue
                if isinstance(job, EndVideo) and job.final and video and job.draft == draft:
                    video.finish(job.final)
            except (OSError, av.FFmpegError):
                log.exception("a trial's video was lost")
            _abandon(video, draft)
            if job is None:
                return
            if isinstance(job, EndVideo):  # perhaps begun by a process that has since died
                _abandon(None, job.draft)
            draft = job.draft if isinstance(job, StartVideo) else None
            video = None


class _VideoFile:
    """One MP4 file that is being written."""

    def __init__(self, draft: Path, first: _QueuedPicture) -> None:
        for folder in (draft.parent.parent, draft.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        draft.touch(mode=0o600)
        self._draft = draft
        self._start_s = first.time_s
        self._last_tick = -1
        self.container = av.open(f"file:{draft}", "w", "mp4", {"movflags": "faststart"})
        self.container.metadata["comment"] = f"{_TAG}{first.time_s:.4f}"
        self._stream = self.container.add_stream("libx264", rate=30, options=_ENCODER)
        encoder = self._stream.codec_context
        encoder.width = first.frame.width
        encoder.height = first.frame.height
        encoder.pix_fmt = "yuv420p"
        encoder.thread_count = 1
        self._stream.time_base = encoder.time_base = _TIME_BASE

    def add(self, picture: _QueuedPicture) -> None:
        tick = round((picture.time_s - self._start_s) / _TIME_BASE)
        if not self._last_tick < tick <= LONGEST_VIDEO_S / _TIME_BASE:
            return
        frame = picture.frame
        frame.pts = tick
        frame.time_base = _TIME_BASE
        self._last_tick = tick
        self.container.mux(self._stream.encode(frame))

    def finish(self, final: Path) -> None:
        self.container.mux(self._stream.encode(None))
        self.container.close()
        with self._draft.open("rb+") as file:
            os.fsync(file.fileno())
        self._draft.replace(final)
        flush_directory(final.parent)


def _abandon(video: _VideoFile | None, draft: Path | None) -> None:
    with suppress(OSError, av.FFmpegError):
        if video is not None:
            video.container.close()
    with suppress(OSError):
        if draft is not None:
            draft.unlink()
