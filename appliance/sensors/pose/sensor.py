"""Makes a skeleton sensor out of any source of pictures."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from appliance.motion.recording import SensorKind
from appliance.protocol.tasks import Furniture
from appliance.sensors.interface import Body, Frame
from appliance.sensors.pictures import Picture, PictureSource
from appliance.sensors.pose.tracker import PoseTracker
from appliance.sensors.table.observer import TableObserver
from appliance.sensors.video_writer import VideoWriter


class PoseSensor:
    """A `Sensor` that finds the skeleton and the table in each picture, and can record trial videos."""

    def __init__(
        self,
        source: PictureSource,
        kind: SensorKind,
        folder: Path,
        table_height_m: float = Furniture.table_height_m,
        ruler_checked: bool = True,
    ) -> None:
        self.kind = kind
        self._source = source
        self._tracker = PoseTracker(folder, table_height_m)
        self._table = TableObserver(folder, ruler_checked=ruler_checked)
        self._pose_thread = ThreadPoolExecutor(1, "pose")  # LiteRT releases the GIL for the table's work
        self._ahead: Future[Frame] | None = None  # the body of a picture that was already waiting
        self._video = VideoWriter()
        self._last_sample: NDArray[np.uint8] = np.empty(0, np.uint8)

    def open(self) -> None:
        self._source.open()

    def read(self, timeout_s: float) -> Frame | None:
        """Return the next frame.

        The hand needs the body, and the two together may take longer than a frame. So if the next picture
        is already waiting, its body is sought on one core while this picture's hand is on the other,
        and its table is not looked at. The end rules need only 15 pictures a second.
        """
        if self._ahead:
            tracking, self._ahead = self._ahead, None
            return tracking.result()
        begun = self._begin(timeout_s)
        if begun is None:
            return None
        picture, tracking = begun

        def await_bodies() -> tuple[Body, ...]:
            _, self._ahead = self._begin(0) or (None, None)
            return tracking.result().bodies

        table = self._table.observe_meanwhile(picture, await_bodies)
        return replace(tracking.result(), table=table)

    def receive(self, message: object) -> None:
        """Pass a message to the video writer and the table's observer."""
        self._table.receive(message)
        self._video.receive(message)

    def close(self) -> None:
        if self._ahead:
            wait([self._ahead])  # it reads the source's depth
        self._ahead = None
        self._video.close()
        self._source.close()

    def _begin(self, timeout_s: float) -> tuple[Picture, Future[Frame]] | None:
        """Take the next picture, film it, and start to track its body."""
        picture = self._source.read(timeout_s)
        if picture is None or self._is_frozen(picture):
            return None
        self._video.add(picture.time_s, picture.pixels, picture.layout, picture.mirrored)
        return picture, self._pose_thread.submit(self._tracker.track, self._table.with_measured_lens(picture))

    def _is_frozen(self, picture: Picture) -> bool:
        """Real pictures are noisy, so a repeat is a frozen one. A covered lens just shows nobody."""
        sample = picture.pixels[::8, ::8, 1].copy()
        before = self._last_sample
        self._last_sample = sample
        return np.array_equal(sample, before) and bool(np.ptp(sample))
