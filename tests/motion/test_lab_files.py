"""Skeletons as labs keep them. `lab_files.py` writes them, after each tool's source or examples."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance import api
from appliance.errors import UserError
from appliance.motion.files import format_csv, read_recording
from appliance.motion.hints import Hints
from appliance.motion.recording import Recording, SensorKind
from appliance.motion.skeleton import Joint
from appliance.protocol.tasks import TASKS, Arm
from appliance.reports.exports.trc import format_trc
from appliance.scoring.fas import score_recording
from appliance.scoring.package import shipped_model
from tests.journeys.known_reach import reach
from tests.motion import lab_files
from tests.motion.lab_files import FORMATS, KINECT, MEDIAPIPE, log, numbers, write

CLEAN = reach(0.6, 0.5, 0.5)
SLOW = reach(1.6, 0.5, 0.5, lean_m=0.08)
_HIPS = [Joint.HipLeft, Joint.HipRight]
SLOW.positions_m[:, _HIPS] = SLOW.positions_m[0, _HIPS]  # or taking them as the origin would add noise to all
STILL = reach(0.6, 0.5, 0.5, distance_m=0)


def read(folder, content, name="clip.csv", **hints):
    (folder / name).write_text(content)
    return read_recording(folder / name, Hints(**hints))


def result(recording, task=5, arm=Arm.RIGHT):
    [score] = score_recording(shipped_model(recording.sensor), recording, TASKS[task], arm)
    return score.fas, score.movement_time_s


def like(recording, *task):
    fas, time_s = result(recording, *task)
    return fas, pytest.approx(time_s, abs=0.05)


def assumed(recording):
    return "; ".join(recording.source.assumed)


def changed(recording, positions_m):
    return Recording.of(recording.times_s, positions_m)


def moved(recording, left_m, away_m=0.0):
    return changed(recording, recording.positions_m + np.array([left_m, 0, away_m]))


@pytest.mark.parametrize("name", KINECT)
def test_a_kinects_file_gives_the_recording_that_it_was_written_from(tmp_path, name):
    recording = read_recording(write(tmp_path, name, CLEAN))
    np.testing.assert_array_equal(recording.positions_m, CLEAN.positions_m)
    np.testing.assert_allclose(recording.times_s - recording.times_s[0], CLEAN.times_s, atol=6e-4)
    assert (recording.sensor, recording.source.other_instrument) == ("kinect2", False)


@pytest.mark.parametrize("name", [*lab_files.OTHERS, *MEDIAPIPE])
def test_other_instruments_give_the_reachs_time_and_fas_and_no_z_against_a_kinects_norms(tmp_path, name):
    recording = read_recording(write(tmp_path, name, SLOW))
    assert recording.sensor == ("camera" if name in MEDIAPIPE else "kinect2")
    assert recording.source.other_instrument is (name not in MEDIAPIPE)
    assert result(recording) == like(replace(SLOW, sensor=recording.sensor))


def test_a_z_score_for_another_instrument_must_be_asked_for(tmp_path):
    path = write(tmp_path, "azure.json", CLEAN)
    zs = [
        api.score(api.read_recording(path, sensor=kind), 5, "right")[0].z.z_task for kind in (None, "kinect2")
    ]
    assert zs[0] is None and zs[1] < 1.645


@pytest.mark.parametrize(
    "name", ["lsl.csv", "time_of_day.tsv", "JointPosition.csv", "raw.txt", "S001.skeleton"]
)
def test_confidences_become_tracking_states(tmp_path, name):
    states = CLEAN.states.copy()
    states[3:9, Joint.WristRight] = 1
    states[7, Joint.Head] = 0
    recording = read_recording(write(tmp_path, name, replace(CLEAN, states=states)))
    np.testing.assert_array_equal(recording.states, states)


@pytest.mark.parametrize("name", ["gait.c3d", "pose2sim.trc", "azure.json", "S001.skeleton"])
def test_a_gap_stays_a_gap(tmp_path, name):
    positions_m = CLEAN.positions_m.copy()
    positions_m[5:8] = np.nan
    recording = read_recording(write(tmp_path, name, changed(CLEAN, positions_m)))
    assert np.flatnonzero(recording.states[:, Joint.WristRight] == 0).tolist() == [5, 6, 7]


@pytest.mark.parametrize("rate_hz", [15, 30, 60])
@pytest.mark.parametrize("per_s", [1, 1e3, 1e6, 1e7, 1e9])
def test_the_unit_of_a_kinects_clock_is_found_from_its_steps(tmp_path, rate_hz, per_s):
    made = reach(0.3, 0.1, 0.1, rate_hz)
    recording = read(tmp_path, log(made, "Stamp", numbers(per_s * (5000 + made.times_s))))
    assert recording.duration_s == pytest.approx(made.duration_s, abs=1e-3)


def test_a_count_of_frames_keeps_its_gaps_and_the_rate_is_said_to_be_assumed(tmp_path):
    counts = np.arange(len(CLEAN)) + 3 * (np.arange(len(CLEAN)) > 20)
    recording = read(tmp_path, log(CLEAN, "Frame", counts))
    assert recording.times_s == pytest.approx(counts / 30, abs=1e-4)
    assert "30 frames a second, since" in assumed(recording)
    assert read(tmp_path, log(CLEAN, "Frame", counts), rate_hz=15).times_s == pytest.approx(
        counts / 15, abs=1e-4
    )


def test_kimores_times_are_taken_from_the_file_beside_its_joints(tmp_path):
    (tmp_path / "TimeStamp.csv").write_text(
        "".join(f"{9e9 + 4e5 * frame:.0f}\n" for frame in range(len(CLEAN)))
    )
    assert np.diff(read_recording(write(tmp_path, "JointPosition.csv", CLEAN)).times_s) == pytest.approx(0.04)


def test_a_logger_that_polls_gives_the_sensors_own_frames(tmp_path):
    thrice = np.repeat(np.arange(len(CLEAN)), 3)
    polled = replace(CLEAN, times_s=np.arange(len(thrice)) / 90, positions_m=CLEAN.positions_m[thrice])
    polled = replace(polled, states=CLEAN.states[thrice])
    for times_s in (polled.times_s, CLEAN.times_s[thrice]):
        recording = read(tmp_path, log(polled, readings=numbers(times_s)))
        np.testing.assert_array_equal(recording.positions_m, CLEAN.positions_m)
        np.testing.assert_array_equal(recording.times_s, CLEAN.times_s)


@settings(max_examples=12)
@given(st.permutations(range(3)), st.lists(st.sampled_from([-1, 1]), min_size=3, max_size=3))
def test_no_choice_of_axes_changes_a_score(tmp_path, order, signs):
    axes = np.eye(3)[list(order)] * signs
    recording = read(tmp_path, format_csv(changed(CLEAN, (CLEAN.positions_m - (2, 3, 4)) @ axes.T)))
    assert result(recording) == like(CLEAN)
    assert ("mirror image" in assumed(recording)) == (np.linalg.det(axes) < 0)


def test_landmarks_of_a_selfie_are_put_right_when_it_is_said_to_be_one(tmp_path):
    path = write(tmp_path, "world.csv", CLEAN.mirrored())
    assert result(read_recording(path))[0] is None
    assert result(read_recording(path, Hints(mirrored=True))) == like(
        replace(CLEAN, sensor=SensorKind.CAMERA)
    )


def test_picture_units_under_a_kinects_names_are_a_plain_cameras(tmp_path):
    x, y, z = CLEAN.positions_m.transpose(2, 0, 1)
    in_picture = np.dstack([0.5 - x / z / 1.4, 0.4 - y / z / 0.8, (z - 1.5) / 2])
    recording = read(tmp_path, log(replace(CLEAN, positions_m=in_picture)))
    assert recording.sensor == "camera" and result(recording)[1] == like(CLEAN)[1]
    with pytest.raises(UserError, match="guesses"):
        read_recording(tmp_path / "clip.csv", Hints(sensor=SensorKind.KINECT2))


def numbered(recording, points, numbers_of_points):
    header = ["time", *(f"{axis}{number}" for number in numbers_of_points for axis in "xyz")]
    rows = ([time_s, *numbers(frame)] for time_s, frame in zip(recording.times_s, points, strict=True))
    return lab_files.table(header, rows)


def test_numbered_landmarks_may_leave_out_the_face_or_be_followed_by_all_of_it(tmp_path):
    world = lab_files.in_world(SLOW)
    with_face = np.hstack([world, np.repeat(world[:, :1], 468, axis=1)])
    expected = like(replace(SLOW, sensor=SensorKind.CAMERA))
    assert result(read(tmp_path, numbered(SLOW, world[:, 11:25], range(11, 25)))) == expected
    assert result(read(tmp_path, numbered(SLOW, with_face, range(1, 502)))) == expected


def test_25_numbered_points_in_another_order_are_refused_until_they_are_named(tmp_path):
    openpose = "Head SpineShoulder ShoulderRight ElbowRight WristRight ShoulderLeft ElbowLeft WristLeft "
    openpose += "SpineBase HipRight KneeRight AnkleRight HipLeft KneeLeft AnkleLeft"
    joints = [*openpose.split(), *["Head"] * 4, *["FootLeft"] * 3, *["FootRight"] * 3]
    content = numbered(SLOW, SLOW.positions_m[:, [Joint[name] for name in joints]], range(25))
    with pytest.raises(UserError, match="make no person in the order of a Kinect v2"):
        read(tmp_path, content)
    (tmp_path / "markers.toml").write_text("".join(f"{name} = {at}\n" for at, name in enumerate(joints[:15])))
    assert result(read(tmp_path, content)) == like(SLOW)


def test_a_first_kinects_20_joints_need_no_header(tmp_path):
    joints = [Joint.SpineBase, Joint.SpineMid, Joint.SpineShoulder, *range(3, 20)]
    recording = read(tmp_path, lab_files.table(None, map(numbers, CLEAN.positions_m[:, joints])))
    assert result(recording) == like(CLEAN) and "Kinect v1" in recording.source.words


def test_a_missing_hand_follows_the_thumb_where_the_wrist_lags(tmp_path):
    positions_m = CLEAN.positions_m.copy()
    positions_m[:, [Joint.HandRight, Joint.HandTipRight]] = np.nan
    positions_m[:24, Joint.WristRight] = positions_m[0, Joint.WristRight]
    recording = read(tmp_path, log(changed(CLEAN, positions_m)))
    assert recording.positions_m[:, Joint.HandRight] == pytest.approx(positions_m[:, Joint.ThumbRight])


def test_our_own_trc_keeps_its_kind_of_sensor(tmp_path):
    filmed = replace(CLEAN, sensor=SensorKind.CAMERA)
    assert read(tmp_path, format_trc(filmed, "a.trc").decode(), "a.trc").sensor == "camera"


def test_a_c3d_file_may_run_at_a_video_cameras_rate(tmp_path):
    path = tmp_path / "a.c3d"
    lab_files.write_c3d(path, CLEAN, lab_files.paths(CLEAN), 30, analog_per_frame=10)
    content = path.read_bytes()
    for whole, uneven in ((30, 29.97), (300, 299.7)):  # which the library cannot write
        content = content.replace(np.float32(whole).tobytes(), np.float32(uneven).tobytes(), 2)
    path.write_bytes(content)
    assert read_recording(path).times_s == pytest.approx(np.arange(len(CLEAN)) / 29.97, abs=1e-4)


def test_a_workbook_is_read_as_its_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Reach"])
    for line in log(CLEAN).splitlines():
        book.active.append([cell if cell[0].isalpha() else float(cell) for cell in line.split(",")])
    book.save(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(read_recording(tmp_path / "a.xlsx").positions_m, CLEAN.positions_m)


OWN_NAMES = {"acro": "ShoulderRight", "epic": "ElbowRight", "styl_r": "WristRight", "styl_u": "WristRight"}
OWN_NAMES |= {"ster": "SpineShoulder", "xiphoid": "SpineMid"}
OWN_TRC = lab_files.trc(
    SLOW, {name: SLOW.positions_m[:, Joint[joint]] for name, joint in OWN_NAMES.items()}, "mm", lab_files.Z_UP
)
OWN_LIST = """ShoulderRight = "acro"
ElbowRight = "epic"
WristRight = ["styl_r", "STYL_U"]
SpineShoulder = "ster"
SpineMid = "xiphoid"
"""


def test_a_labs_own_markers_are_listed_and_then_read_as_its_file_says(tmp_path):
    with pytest.raises(UserError, match=r"markers are acro, epic, styl_r.* markers\.toml"):
        read(tmp_path, OWN_TRC, "a.trc")
    (tmp_path / "markers.toml").write_text(OWN_LIST)
    recording = read_recording(tmp_path / "a.trc")
    assert result(recording) == like(SLOW)
    assert "ShoulderLeft from ShoulderRight" in assumed(recording) and "+Z is up" in assumed(recording)
    assert not assumed(read(tmp_path, format_csv(CLEAN)))  # another file in that folder


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (OWN_LIST.replace("epic", "elbow"), "has no marker 'elbow'"),
        (OWN_LIST.replace("ElbowRight", "Elbow"), "'Elbow' is no joint"),
        (OWN_LIST.replace('"', ""), "write lines such as"),
        (OWN_LIST.partition("Spine")[0], "one shoulder and no chest"),
    ],
)
def test_a_mistake_in_the_list_of_markers_is_named(tmp_path, lines, cause):
    (tmp_path / "lab.toml").write_text(lines)
    with pytest.raises(UserError, match=cause):
        read(tmp_path, OWN_TRC, "a.trc", markers=tmp_path / "lab.toml")


@pytest.mark.parametrize(("name", "writer"), [("a.skeleton", lab_files.ntu), ("a.json", lab_files.azure)])
def test_of_two_people_the_patient_is_taken_only_if_it_is_clear_who_that_is(tmp_path, name, writer):
    recording = read(tmp_path, writer(moved(STILL, 0.8), CLEAN), name)
    assert result(recording) == like(CLEAN) and "2 people are in view; took number 2" in assumed(recording)
    with pytest.raises(UserError, match=r"1 moves an arm and 2 is still.*--body"):
        read(tmp_path, writer(STILL, moved(CLEAN, 0.8)), name)
    assert [result(read_recording(tmp_path / name, Hints(body=body)))[0] for body in (1, 2)] == [5, 0]
    with pytest.raises(UserError, match="there is no body 3"):
        read_recording(tmp_path / name, Hints(body=3))


def test_a_person_who_gets_a_new_id_is_still_one_person(tmp_path):
    early, late = CLEAN.positions_m.copy(), CLEAN.positions_m.copy()
    early[25:] = late[:25] = np.nan
    recording = read(tmp_path, lab_files.ntu(changed(CLEAN, early), changed(CLEAN, late)), "a.skeleton")
    np.testing.assert_array_equal(recording.positions_m, CLEAN.positions_m)


@pytest.mark.parametrize("unseen_s", [0.6, 2.0])
def test_a_person_who_is_first_seen_after_their_reach_is_not_called_unable(unseen_s):
    made = reach(0.5, 0, 2.5)
    positions_m = np.where(made.times_s[:, None, None] < unseen_s, np.nan, made.positions_m)
    assert result(changed(made, positions_m)) == (None, None)


def two_people_with_no_ids():
    header, *first = log(CLEAN).splitlines()
    second = log(moved(STILL, 0.8)).splitlines()[1:]
    return "\n".join([header, *(row for pair in zip(first, second, strict=True) for row in pair)])


def unreadable(name):
    flat = replace(CLEAN, positions_m=CLEAN.positions_m * (1, 1, 0))
    on_chest = replace(CLEAN, positions_m=CLEAN.positions_m - CLEAN.positions_m[:, [Joint.SpineShoulder]])
    quaternions = np.random.default_rng(0).uniform(-1, 1, (30, 100))
    untimed = json.dumps([lab_files.as_landmarks(frame) for frame in lab_files.in_world(CLEAN)])
    return {
        "flat.csv": lambda: log(flat),
        "no_z.csv": lambda: log(CLEAN).replace("_Z", "_other"),
        "on_chest.csv": lambda: log(on_chest),
        "whole_seconds.csv": lambda: log(CLEAN, "time", CLEAN.times_s.astype(int)),
        "two.csv": two_people_with_no_ids,
        "orientations.csv": lambda: lab_files.table(None, map(numbers, quaternions)),
        "untimed.json": lambda: untimed,
        "other.json": lambda: '{"people": [{"age": 3}]}',
        "cut.json": lambda: lab_files.azure(CLEAN)[:9000],
        "cut.skeleton": lambda: lab_files.ntu(CLEAN)[:9000],
        "rates.trc": lambda: lab_files.pose2sim(CLEAN).replace("\n30.0\t", "\n60.0\t"),
        "text.c3d": lambda: "time_s\n0\n",
        "ticks_or_us.csv": lambda: lab_files.mediapipe_csv(
            replace(CLEAN, times_s=CLEAN.times_s * 3e3)
        ).replace("_ms", ""),
    }[name]()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("flat.csv", "no depth"),
        ("no_z.csv", "no depth"),
        ("on_chest.csv", "hides its lean"),
        ("whole_seconds.csv", "too coarse.*--rate"),
        ("two.csv", "two people at the same times"),
        ("orientations.csv", "100 columns are not the positions"),
        ("untimed.json", "no times.*--rate"),
        ("other.json", "holds neither"),
        ("cut.json", "cut off"),
        ("cut.skeleton", "cut off"),
        ("rates.trc", "says 60 frames a second, and its times 30"),
        ("text.c3d", "not a C3D file"),
        ("ticks_or_us.csv", "microseconds or ticks"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_refused_with_the_cause(tmp_path, name, cause):
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        read(tmp_path, unreadable(name), name)


@pytest.mark.parametrize("name", FORMATS)
def test_no_damage_to_any_format_gives_anything_but_a_recording_or_a_message(tmp_path, name):
    path = write(tmp_path, name, reach(0.1, 0, 0.1))
    whole = path.read_bytes()
    rng = np.random.default_rng(0)
    for junk in (b"", b"\n", b"nan", b'"', b"-1e999", b",", b"\xff\0"):
        at = int(len(whole) ** rng.uniform(0.3, 1))
        path.write_bytes(whole[:at] + (junk + whole[at + 4 :] if junk else b""))
        try:
            assert (np.diff(read_recording(path).times_s) > 0).all()
        except UserError as error:
            assert name in str(error)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own.csv", "own.trc", "S001.skeleton", "azure.json", "tasks.json"])
def test_reading_takes_under_three_times_a_files_size(tmp_path, name):
    path = write(tmp_path, name, reach(1, 1, 600 if name.startswith("own") else 80))
    tracemalloc.start()
    read_recording(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * path.stat().st_size


@pytest.mark.slow
@pytest.mark.parametrize("name", [*KINECT, "gait.c3d", "vicon.csv"])
def test_a_real_clip_keeps_its_time_and_fas_in_each_format_that_has_its_joints(real_data, tmp_path, name):
    clip = read_recording(real_data / "wmft-kinect2" / "S01_mild_task05.bin")
    assert result(read_recording(write(tmp_path, name, clip)), 5, Arm.LEFT) == like(clip, 5, Arm.LEFT)
