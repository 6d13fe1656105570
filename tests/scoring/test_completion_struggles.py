"""The end rules when an attempt goes badly before it ends."""

from dataclasses import replace

import numpy as np
import pytest

from appliance.kiosk.watch.table import LiveTable
from appliance.motion.hand_measures import place_fingers
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import ARMS, Joint
from appliance.motion.table import Landmark, Patch, TableTrack
from appliance.scoring.completion.verdict import Hands, Seen, TableVerdict
from appliance.scoring.completion.watch import TableWatch, frames_of
from appliance.simulation.failures import Failure
from tests.scoring.tabletop import on_table


def stalled(attempt, at_s, seconds):
    """Return the attempt with everything standing still for a while."""
    recording = attempt.recording
    table = recording.table
    at = np.searchsorted(table.times_s, at_s)
    rows = np.r_[:at, [at] * round(15 * seconds), at : len(table.times_s)]
    times_s = (table.times_s[0] + np.arange(len(rows)) / 15).round(4)
    longer = Recording.of(
        times_s,
        recording.positions_m[np.searchsorted(recording.times_s, table.times_s[rows])],
        sensor=recording.sensor,
    )
    track = TableTrack(times_s, tuple(table.sightings[row] for row in rows))
    return replace(attempt, recording=replace(longer, table=track), end_s=attempt.end_s + seconds)


def with_joints(attempt, joints_m):
    return replace(attempt, recording=replace(attempt.recording, positions_m=joints_m))


def nudged(seen, by=0.007):
    shift = (by, 0)
    patches = (replace(p, outline=p.outline + shift, centre=p.centre + shift) for p in seen.patches)
    return replace(seen, patches=tuple(patches))


@pytest.mark.parametrize("sensor", [SensorKind.KINECT2, SensorKind.CAMERA])
def test_a_pencil_that_is_nudged_long_before_it_is_lifted_is_timed_by_the_lift(sensor):
    quick = on_table(9, sensor=sensor)
    touch_s = quick.end_s - 0.15
    attempt = stalled(quick, touch_s, 3).seen(lambda time_s, seen: nudged(seen) if time_s > touch_s else seen)
    assert attempt.verdict.end_s == pytest.approx(attempt.end_s, rel=0.1)


def test_a_pencil_that_fumbling_fingers_hide_is_timed_by_the_lift():
    quick = on_table(9)
    touch_s = quick.end_s - 0.15
    attempt = stalled(quick, touch_s, 3).seen(
        lambda time_s, seen: replace(seen, patches=()) if touch_s < time_s < touch_s + 3.2 else seen
    )
    assert attempt.verdict.end_s == pytest.approx(attempt.end_s, rel=0.1)


def test_a_pencil_that_is_nudged_and_then_hidden_is_never_timed_in_the_future():
    quick = on_table(9)
    touch_s = quick.end_s - 0.15

    def fumbled(time_s, seen):
        return (
            replace(seen, patches=()) if time_s > touch_s + 0.5 else nudged(seen, 0.04 * (time_s > touch_s))
        )

    attempt = stalled(quick, touch_s, 8).seen(fumbled)
    attempt = replace(attempt, recording=attempt.recording.between(-1, touch_s + 7))
    assert attempt.verdict.seen is Seen.UNSEEN
    assert attempt.verdict.end_s <= touch_s + 7


def test_a_pencil_that_is_hidden_as_it_rises_is_not_timed_by_the_hand_that_comes_down():
    attempt = on_table(9)
    times_s = attempt.recording.times_s
    joints_m = attempt.recording.positions_m.copy()
    joints_m[times_s > attempt.end_s + 1.5] = joints_m[0]

    def hidden(time_s, seen):
        rises = nudged(seen, 0.04 * (time_s > attempt.end_s - 0.1))
        return replace(rises, patches=rises.patches if time_s < attempt.end_s else (), hand=None)

    verdict = with_joints(attempt, joints_m).seen(hidden).verdict
    assert verdict.seen is Seen.UNSEEN
    assert verdict.end_s == pytest.approx(attempt.end_s, abs=0.25)


def test_a_head_that_comes_late_to_the_can_stops_the_clock_then():
    quick = on_table(8)
    attempt = stalled(quick, quick.end_s + 0.1, 3)
    joints_m = attempt.recording.positions_m.copy()
    joints_m[attempt.recording.times_s < quick.end_s + 2, Joint.Head, 1] += 0.3
    assert with_joints(attempt, joints_m).verdict.end_s == pytest.approx(quick.end_s + 2, abs=0.15)


def test_the_other_hand_that_finishes_a_long_struggle_is_asked_about():
    attempt = stalled(on_table(11), 1.2, 12)
    assert attempt.verdict.seen is Seen.DONE
    joints_m = attempt.recording.positions_m.copy()
    late = attempt.recording.times_s > 13
    own, other = ARMS[attempt.arm].hand, ARMS[attempt.arm.other].hand
    joints_m[late, other] = joints_m[late, own]
    joints_m[late, own] = joints_m[0, own]
    verdict = with_joints(attempt, joints_m).verdict
    assert (verdict.seen, verdict.hands) == (Seen.UNSURE, Hands.BOTH)


def test_the_recording_goes_on_past_the_frame_that_met_the_end_rule():
    attempt = on_table(9)
    live = LiveTable(TableWatch(attempt.task, attempt.arm, 0.25, 0.0, has_depth=True), -1.0)
    met_s = []

    class OneFrame:
        def table_after(self, _):
            return [frame]

    for frame in frames_of(attempt.recording):
        live.update(OneFrame())
        met_s += [frame[0]] * live.watch.met
    assert live.cut_s >= met_s[2]


@pytest.mark.parametrize("number", [1, 2])
def test_a_hand_on_the_surface_with_the_elbow_hanging_is_not_the_forearm(number):
    attempt = on_table(number)
    assert attempt.verdict.defers_to_skeleton or attempt.verdict.seen is Seen.DONE
    joints_m = attempt.recording.positions_m.copy()
    up = attempt.recording.table.sightings[0].mat.axes[:, 2]
    joints_m[:, ARMS[attempt.arm].elbow] -= 0.15 * up
    verdict = with_joints(attempt, joints_m).verdict
    assert (verdict.seen, verdict.defers_to_skeleton) == (Seen.UNSURE, False)
    assert "forearm" in verdict.why


@pytest.mark.parametrize(("failure", "seen"), [(None, Seen.DONE), (Failure.STOPPED_SHORT, Seen.NOT_DONE)])
def test_a_thumb_that_the_hand_model_loses_is_placed_behind_the_fingertips(failure, seen):
    def edge_on(time_s, sighting):
        tips_m = sighting.mat.to_mat(place_fingers(sighting.hand, sighting.mat))[:, 1].max()
        return replace(sighting, hand=sighting.hand if time_s < 0.3 else None, fingertips_m=tips_m)

    attempt = on_table(3, failure=failure).seen(edge_on)
    assert attempt.verdict.seen is seen
    assert attempt.verdict.end_s == pytest.approx(attempt.end_s, abs=0.25)


def with_green(attempt, joint):
    """Return the attempt with a piece of green clothing at one joint, and a green shirt."""
    recording = attempt.recording

    def dressed(time_s, sighting):
        joints_m = recording.positions_m[np.searchsorted(recording.times_s, time_s)]
        around_m = np.vstack([np.eye(3), -np.eye(3)])
        shirt = Patch.around(joints_m[Joint.SpineMid] + 0.2 * around_m)
        return replace(
            sighting, patches=(*sighting.patches, shirt, Patch.around(joints_m[joint] + 0.04 * around_m))
        )

    return attempt.seen(dressed)


def test_a_can_is_followed_in_front_of_green_clothes_and_a_cuff_is_not_the_can():
    wrist = ARMS[on_table(8).arm].wrist
    drunk = with_green(on_table(8), wrist)
    assert drunk.verdict.seen is Seen.DONE
    assert drunk.verdict.end_s == pytest.approx(drunk.end_s, abs=0.25)
    mimed = on_table(8, failure=Failure.NO_GRASP)
    gone = mimed.seen(lambda time_s, seen: replace(seen, patches=()) if time_s > 1.2 else seen)
    assert with_green(gone, wrist).verdict.seen is Seen.UNSEEN


@pytest.mark.parametrize("number", [4, 11, 13])
def test_props_that_are_uncovered_long_after_the_end_do_not_time_it(number):
    quick = on_table(number)
    hidden_s = (quick.end_s - 0.2, quick.end_s + 5)
    attempt = stalled(quick, quick.end_s + 1.2, 6).seen(
        lambda time_s, seen: replace(seen, patches=()) if hidden_s[0] < time_s < hidden_s[1] else seen
    )
    assert attempt.verdict == TableVerdict(Seen.DONE, "the task's end was hidden")


def test_a_basket_that_pauses_in_the_air_is_timed_when_it_stands():
    quick = on_table(15)
    attempt = stalled(stalled(quick, quick.end_s + 1, 2), quick.end_s - 0.4, 1.2)
    assert attempt.verdict.end_s == pytest.approx(quick.end_s + 1.2, abs=0.25)


@pytest.mark.parametrize("number", [3, 4, 7])
def test_without_depth_a_line_is_timed_but_asked_about(number):
    attempt = on_table(number, sensor=SensorKind.CAMERA)
    assert attempt.verdict.seen is Seen.UNSURE
    assert attempt.verdict.end_s == pytest.approx(attempt.end_s, abs=0.25)


def test_a_fist_that_may_have_opened_does_not_put_the_thumb_past_the_line():
    def opening(time_s, seen):
        thumb_m = seen.mat.at_height(seen.hand.rays[Landmark.THUMB_TIP], 0.03)[1]
        if time_s < 0.3:
            return replace(seen, fingertips_m=thumb_m + 0.01)
        return replace(seen, hand=None, fingertips_m=min(thumb_m, 0.35) + 0.08)

    assert on_table(3).seen(opening).verdict.seen is Seen.UNSURE


def test_a_hole_in_depth_does_not_bring_a_can_to_the_lips():
    quick = on_table(8)

    def held_out(time_s, seen):
        nearer_m = np.nan if 0 < quick.end_s - time_s < 0.3 else 0.3 * (time_s > quick.end_s - 1.2)
        return replace(seen, patches=tuple(replace(p, depth_m=p.depth_m - nearer_m) for p in seen.patches))

    assert quick.seen(held_out).verdict.seen is not Seen.DONE


@pytest.mark.parametrize(
    ("number", "failure", "hands"), [(11, Failure.OTHER_HAND, Hands.OTHER), (14, None, Hands.TESTED)]
)
def test_an_other_hand_that_is_untracked_now_and_then_changes_nothing(number, failure, hands):
    attempt = on_table(number, failure=failure)
    times_s = attempt.recording.times_s
    joints_m = attempt.recording.positions_m.copy()
    joints_m[np.ix_((times_s < 0.05) | (times_s % 0.5 < 0.1), list(ARMS[attempt.arm.other]))] = np.nan
    assert with_joints(attempt, joints_m).verdict.hands is hands


def test_a_pause_on_the_way_is_not_the_landing_once_the_fingers_are_lost():
    quick = on_table(6)
    pause_s = quick.end_s - 0.5
    attempt = stalled(quick, pause_s, 0.8).seen(
        lambda time_s, seen: replace(seen, hand=None) if time_s > pause_s + 0.8 else seen
    )
    assert attempt.verdict.end_s is None
