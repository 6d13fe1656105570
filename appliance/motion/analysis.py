"""The whole chain from frames to features. Live, replayed, stored and training data all pass through it."""

from dataclasses import dataclass, field

import numpy as np

from appliance.motion import quality
from appliance.motion.activity import activity_features
from appliance.motion.features import paper_features
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.segmentation import Span, arm_distance, find_outward, home_of
from appliance.motion.series import blur
from appliance.motion.skeleton import Floats
from appliance.motion.track import Part, Track, make_track
from appliance.protocol.tasks import Arm, Shape, Task

# Raise this with any change that moves a feature: models and references hold for one version only.
FEATURE_VERSION = 1

# The arm has moved once it is this far from its start: more on a noisy arm, whose place drifts.
LEAST_MOVEMENT_M = (0.03, 0.06)
_MOVEMENT_PER_NOISE = 1.5
# From this share of that distance, on a noisy arm, stillness cannot be told from a small movement.
_DOUBTFUL_SHARE = 0.75
_SURE_SHARE = 1.5
_QUICKEST_SMALL_MOVEMENT_S = 0.25  # a small shift that is quicker is the tracker's
# Without depth there are no metres, no lean and no angles; what is left is timing and its shape.
_WITHOUT_DEPTH = frozenset(
    {
        "movement_time_s",
        "time_to_peak_speed_s",
        "speed_ratio",
        "sparc",
        "speed_peaks",
        "arrest_ratio",
        "jerk_per_s2",
    }
)


@dataclass(frozen=True, eq=False)
class Analysis:
    """With a `problem`, nothing can be said. Otherwise there is a `span` and features if the arm moved."""

    problem: str | None
    quality: float = 0.0
    track: Track | None = None
    span: Span | None = None
    features: dict[str, float] = field(default_factory=dict)  # NaN where undefined
    surely_still: bool = False
    surely_moved: bool = False  # too far for the drift of a long wait
    perhaps_cut: bool = False  # the arm is moving in the first or the last frame

    @property
    def moved(self) -> bool:
        return self.span is not None

    @property
    def onset_s(self) -> float | None:
        return self.track.time_at(self.span.onset) if self.track and self.span else None

    @property
    def end_s(self) -> float | None:
        return self.track.time_at(self.span.end) if self.track and self.span else None


def analyse(recording: Recording, task: Task, arm: Arm, *, watched: bool = False) -> Analysis:
    """A `watched` trial was begun and ended by the kiosk, so it is whole even if the arm is still moving."""
    if problem := quality.unusable(recording, arm):
        return Analysis(problem)
    track = make_track(recording, arm)
    furthest_m, enough_m = _excursion_m(track.places_m, track), _enough_m(track)
    sure = furthest_m >= _SURE_SHARE * enough_m
    # Work with the fingers moves the arm little, so it gets the benefit of the doubt.
    least_m = enough_m * (_DOUBTFUL_SHARE if task.shape is Shape.HANDLE else 1)
    span = find_outward(track, task.shape) if furthest_m >= least_m else None
    if span and not sure and span.duration_s < _QUICKEST_SMALL_MOVEMENT_S:
        span = None
    seen = quality.tracking_quality(recording, arm, track, span.frames if span else slice(None))
    problem = quality.fault(recording, arm, track, span, seen)
    cut = quality.cut_share(track, span) if span and not watched else 0
    if not problem and cut >= quality.HARMFUL_CUT_SHARE:
        problem = "the recording is cut off in the middle of the movement"
    if problem or span is None:
        still = _excursion_m(track.smooth_m, track) < max(_DOUBTFUL_SHARE * enough_m, LEAST_MOVEMENT_M[0])
        return Analysis(problem, seen, track, surely_still=still)
    features = paper_features(track, span) | activity_features(track, span)
    if recording.sensor is SensorKind.CAMERA:
        features = {name: value if name in _WITHOUT_DEPTH else np.nan for name, value in features.items()}
    return Analysis(None, seen, track, span, features, surely_moved=sure, perhaps_cut=cut > 0)


def _excursion_m(places_m: Floats, track: Track) -> float:
    """How far the arm went. A lasting jump moves only its places, and drift only its travel."""
    paths = blur(np.stack([places_m, track.travel_m], axis=1)[:, :, : Part.CHEST + 1], 4)
    return float(arm_distance(paths - home_of(paths)).min(axis=1).max())


def _enough_m(track: Track) -> float:
    least, most = LEAST_MOVEMENT_M
    return min(least + _MOVEMENT_PER_NOISE * quality.arm_noise_m(track, slice(None)), most)
