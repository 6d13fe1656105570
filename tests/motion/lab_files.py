"""Writes a recording as other labs' tools would have: their joints, units, axes, clocks and layouts."""

import json
import warnings
from datetime import datetime, timedelta

import c3d
import numpy as np

from appliance.motion.files import format_csv
from appliance.motion.skeleton import Joint
from appliance.reports.exports.trc import format_trc

SIDES = ("Left", "Right")
STATE_WORDS = ("NotTracked", "Inferred", "Tracked")
# Rotations from camera space, whose rows are the file's axes.
Y_DOWN = np.diag([-1.0, -1.0, 1.0])  # Azure Kinect and MediaPipe
OPENSIM = np.array([[0, 0, -1.0], [0, 1, 0], [1, 0, 0]])  # X forwards, Y up, Z to the right
Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
ON_THE_FLOOR_M = np.array([0, 1, -2])  # a lab's origin is not at a camera


def paths(recording):
    return {joint.name: recording.positions_m[:, joint] for joint in Joint}


def knuckles(at, side):
    return 1.5 * at[f"Hand{side}"] - 0.5 * at[f"Wrist{side}"]


def stacked(markers):
    return np.stack(list(markers.values()), axis=1)


def table(header, rows, separator=","):
    lines = [separator.join(map(str, row)) for row in ([header] if header else []) + list(rows)]
    return "\n".join(lines) + "\n"


def numbers(values, digits=4):
    return [f"{value:.{digits}f}" for value in np.ravel(values)]


def log(recording, clock="time_s", readings=None, spell="{}_{}", confidence=None, scale=1, separator=","):
    """A table with a row for each frame. `confidence` is its column's word and its values for the states."""
    parts = ["X", "Y", "Z", *([confidence[0]] if confidence else [])]
    readings = numbers(recording.times_s) if readings is None else readings
    rows = []
    for time, frame, states in zip(readings, recording.positions_m * scale, recording.states, strict=True):
        extras = [[confidence[1][state]] if confidence else [] for state in states]
        rows.append(
            [time, *(c for at, extra in zip(frame, extras, strict=True) for c in numbers(at) + extra)]
        )
    return table(
        [clock, *(spell.format(joint.name, part) for joint in Joint for part in parts)], rows, separator
    )


def lsl_kinect(recording):
    times = numbers(1.7e12 + 1000 * recording.times_s, 3)
    title = "Software : LSL_Kinect,Version : 1.0.4.1,Stream nominal rate : 15\n\n"
    return title + log(recording, "TimeSpan", times, confidence=("Conf", (0, 0.5, 1)))


def ticks(recording):
    times = [637_000_000_000_000_000 + round(1e7 * time_s) for time_s in recording.times_s]
    return log(recording, "Timestamp", times, "JointType.{}.Position.{}", separator=";").replace(
        "Position", ""
    )


def time_of_day(recording):
    seconds = (86_399 + recording.times_s) % 86_400
    times = [f"2024-05-01 {int(s // 3600):02}:{int(s // 60 % 60):02}:{s % 60:07.4f}" for s in seconds]
    return log(recording, "When", times, "{}{}", ("TrackingState", STATE_WORDS), separator="\t")


def headerless(recording):
    return table(None, map(numbers, recording.positions_m))


def kimore(recording):
    frames = np.dstack([recording.positions_m, recording.states])
    return "\n\n" + table(None, ([*numbers(frame), ""] for frame in frames))


def intellirehab_raw(recording):
    rows = []
    for time_s, frame, states in zip(recording.times_s, recording.positions_m, recording.states, strict=True):
        joints = (
            f"({j.name},{STATE_WORDS[states[j]]},{','.join(numbers(frame[j]))},277.9,209.2)" for j in Joint
        )
        rows.append([51615 + round(1000 * time_s), 3, 6632, *joints])
    return "Version0.1\n" + table(None, rows)


def row_for_each_joint(recording):
    rows = (
        [round(1e6 * time_s), 72057594037928001, joint.name, *numbers(frame[joint])]
        for time_s, frame in zip(recording.times_s, recording.positions_m, strict=True)
        for joint in Joint
    )
    return table(["timestamp_us", "TrackingId", "JointType", "PositionX", "PositionY", "PositionZ"], rows)


def joints_with_orientations(recording):
    header = "Timestamp, JointID, Position.X, Position.Y, Position.Z, Orientation.X, Orientation.Y, State"
    return table(
        header.split(","), _joint_rows(recording, lambda joint, at: [joint.value, *at, 0.1, -0.2, 2])
    )


def headerless_joints(recording):
    return table(None, _joint_rows(recording, lambda joint, at: [joint.name, *at, "Tracked"]))


def _joint_rows(recording, cells):
    for time_s, frame in zip(recording.times_s, recording.positions_m, strict=True):
        yield from ([round(1e7 * time_s), *cells(joint, numbers(frame[joint]))] for joint in Joint)


def headerless_quaternions(recording):
    turns = np.broadcast_to((0.1, -0.2, 0.3, 0.9), (len(recording), len(Joint), 4))
    return table(None, map(numbers, np.dstack([recording.positions_m, turns])))


def vectors(recording):
    frames = zip(recording.times_s, recording.positions_m, strict=True)
    rows = ([time_s, *(f"({', '.join(numbers(at))})" for at in frame)] for time_s, frame in frames)
    return table(["Time", *(joint.name for joint in Joint)], rows)


def by_r(recording):
    header, *rows = log(recording, spell='"{}.{}"', separator=" ").splitlines()
    return table([header], ([f'"{place}"', row] for place, row in enumerate(rows, 1)), " ")


def by_numpy(recording):
    return f"# {log(recording, spell='{}_p{}', separator=' ')}# stopped by the user\n"


def stamped(recording, pattern):
    start = datetime(2024, 5, 1, 10, 15, 59, 500)
    times = [(start + timedelta(seconds=each)).strftime(pattern)[:-3] for each in recording.times_s]
    return log(recording, "Timestamp", times)


def kinect_json(recording, joints):
    """`joints` makes a body's joints of their places."""
    frames = zip(recording.times_s.tolist(), recording.positions_m.tolist(), strict=True)
    return json.dumps(
        [
            {"Time": time_s, "Bodies": [{"Tracked": False}, {"TrackingId": "7205", "Joints": joints(places)}]}
            for time_s, places in frames
        ]
    )


def as_node_joints(places):
    return [
        {"depthX": 0.4, "cameraX": x, "cameraY": y, "cameraZ": z, "trackingState": 2} for x, y, z in places
    ]


def as_dotnet_joints(places):
    return {
        joint.name: {"Position": dict(zip("XYZ", places[joint], strict=True)), "TrackingState": "Tracked"}
        for joint in Joint
    }


def ntu(*people):
    lines = [len(people[0])]
    for frame in range(len(people[0])):
        seen = [(place, person) for place, person in enumerate(people) if person.states[frame].any()]
        lines.append(len(seen))
        for place, person in seen:
            lines += [f"{72057594037931101 + place} 0 1 1 1 1 0 0.02 0.05 2", 25]
            for at, state in zip(person.positions_m[frame], person.states[frame], strict=True):
                lines.append(f"{' '.join(numbers(at))} 277.4 191.8 1036.2 519.1 -0.2 0.05 0.9 -0.07 {state}")
    return "\r\n".join(map(str, lines)) + "\r\n"


def azure_joints(recording):
    at = paths(recording)
    joints = {"PELVIS": at["SpineBase"], "SPINE_NAVEL": at["SpineMid"]}
    joints |= {"SPINE_CHEST": (at["SpineMid"] + at["SpineShoulder"]) / 2, "NECK": at["Neck"]}
    for side in SIDES:
        joints[f"CLAVICLE_{side.upper()}"] = 0.8 * at["SpineShoulder"] + 0.2 * at[f"Shoulder{side}"]
        parts = ("Shoulder", "Elbow", "Wrist", "Hand", "HandTip", "Thumb")
        joints |= {f"{part}_{side}".upper(): at[part + side] for part in parts}
    joints |= {
        f"{p}_{side}".upper(): at[p + side] for side in SIDES for p in ("Hip", "Knee", "Ankle", "Foot")
    }
    return joints | dict.fromkeys(
        ["HEAD", "NOSE", "EYE_LEFT", "EAR_LEFT", "EYE_RIGHT", "EAR_RIGHT"], at["Head"]
    )


def azure(*people):
    """As Microsoft's offline_processor sample writes it: in millimetres, with sorted keys."""
    millimetres = [(1000 * stacked(azure_joints(person)) @ Y_DOWN.T).round(3) for person in people]
    frames = []
    for frame, time_s in enumerate(people[0].times_s):
        bodies = [
            {
                "body_id": place + 1,
                "joint_orientations": [[1.0, 0, 0, 0]] * 32,
                "joint_positions": own[frame].tolist(),
            }
            for place, own in enumerate(millimetres)
            if np.isfinite(own[frame]).all()
        ]
        stamp = 200_000 + round(1e6 * time_s)
        frames.append(
            {"bodies": bodies, "frame_id": frame, "num_bodies": len(bodies), "timestamp_usec": stamp}
        )
    names = list(azure_joints(people[0]))
    about = {"bone_list": [names[:2]] * 31, "joint_names": names, "k4abt_sdk_version": "1.1.2"}
    return json.dumps(about | {"frames": frames, "source_file": "a.mkv"}, sort_keys=True)


def trc(recording, markers, unit="m", axes=OPENSIM):
    positions = (stacked(markers) + ON_THE_FLOOR_M) @ axes.T * {"m": 1, "mm": 1000}[unit]
    rate_hz = round((len(recording) - 1) / recording.duration_s, 2)
    lines = [
        "PathFileType  4\t(X/Y/Z) D:\\trial",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate_hz}\t{rate_hz}\t{len(recording)}\t{len(markers)}\t{unit}\t{rate_hz}\t0\t{len(recording)}",
        "Frame#\tTime\t" + "".join(f"{name}\t\t\t" for name in markers),
        "\t\t" + "".join(f"{axis}{place + 1}\t" for place in range(len(markers)) for axis in "XYZ"),
        "",
    ]
    rows = ([place + 1, f"{t:.6f}", *numbers(positions[place])] for place, t in enumerate(recording.times_s))
    return "\n".join([*lines, table(None, rows, "\t").replace("nan", "")])


def pose2sim(recording, whole_body=False):
    """Its usual model has no hands and no spine. The one for the whole body has two knuckles and a thumb."""
    at = paths(recording)
    parts = ("Hip", "Knee", "Ankle", "Shoulder", "Elbow", "Wrist")
    markers = {side[0] + part: at[part + side] for side in SIDES for part in parts}
    for side in SIDES if whole_body else ():
        markers |= dict.fromkeys([f"{side[0]}Index", f"{side[0]}Pinky"], knuckles(at, side))
        markers[f"{side[0]}Thumb"] = at[f"Thumb{side}"]
    return trc(recording, {"Hip": at["SpineBase"], "Neck": at["SpineShoulder"], "Head": at["Head"]} | markers)


def opencap(recording):
    """Only the markers that its augmenter adds, which have no hands and no head."""
    at = paths(recording)
    across = np.array([0.03, 0, 0])
    markers = {"C7_study": at["Neck"] + (0, 0, 0.07)}
    for side, letter in zip(SIDES, "Lr", strict=True):
        markers |= {
            f"{letter}_shoulder_study": at[f"Shoulder{side}"],
            f"{side[0]}HJC_study": at[f"Hip{side}"],
        }
        for part in ("Elbow", "Wrist"):
            markers[f"{letter}_l{part.lower()}_study"] = at[part + side] + across
            markers[f"{letter}_m{part.lower()}_study"] = at[part + side] - across
    return trc(recording, markers)


def plug_in_gait(recording):
    at = paths(recording)
    across, ahead = np.array([0.03, 0, 0]), np.array([0, 0, -0.08])
    markers = {"C7": at["SpineShoulder"] - ahead, "CLAV": at["SpineShoulder"] + ahead}
    markers |= {"T10": at["SpineMid"] - ahead, "STRN": at["SpineMid"] + ahead}
    for side, sign in zip(SIDES, (-1, 1), strict=True):
        own = {"SHO": at[f"Shoulder{side}"], "ELB": at[f"Elbow{side}"], "FIN": at[f"Hand{side}"]}
        own |= {"WRA": at[f"Wrist{side}"] + across, "WRB": at[f"Wrist{side}"] - across}
        own |= {"FHD": at["Head"] + ahead + sign * across, "BHD": at["Head"] - ahead + sign * across}
        markers |= {side[0] + name: path for name, path in own.items()}
    return markers


def write_c3d(path, recording, markers, rate_hz=None, analog_per_frame=0):
    millimetres = 1000 * (stacked(markers) + ON_THE_FLOOR_M) @ Z_UP.T
    rate_hz = rate_hz or round((len(recording) - 1) / recording.duration_s)
    writer = c3d.Writer(rate_hz, rate_hz * analog_per_frame, point_units="mm  ")
    for frame in millimetres:
        residuals = np.where(np.isnan(frame[:, :1]), -1, 1)
        points = np.hstack([np.nan_to_num(frame), residuals, 0 * residuals]).astype(np.float32)
        writer.add_frames([(points, np.zeros((int(analog_per_frame > 0), analog_per_frame)))])
    writer.set_point_labels([f"Patient:{name}" for name in markers])
    with path.open("wb") as file, warnings.catch_warnings(action="ignore"):
        writer.write(file)


def vicon_csv(recording):
    markers = plug_in_gait(recording)
    millimetres = 1000 * stacked(markers) @ Z_UP.T
    top = [["Trajectories"], [30], ["", "", *(cell for name in markers for cell in (f"P1:{name}", "", ""))]]
    top += [["Frame", "Sub Frame", *"XYZ" * len(markers)], ["", "", *["mm"] * 3 * len(markers)]]
    return table(None, top + [[place + 1, 0, *numbers(frame)] for place, frame in enumerate(millimetres)])


def motive_csv(recording):
    """Each marker is there twice: as a model has it, which is left still here, and as it was seen."""
    markers = plug_in_gait(recording)
    seen_m = stacked(markers) + ON_THE_FLOOR_M
    count = 3 * len(markers)
    top = [
        ["Format Version", 1.23, "Export Frame Rate", 30, "Length Units", "Meters"],
        ["", "Type", *["Bone Marker"] * count, *["Marker"] * count],
        ["", "Name", *[f"P1:{name}" for name in markers for _ in "XYZ"] * 2],
        ["", "ID", *range(2 * count)],
        ["", "", *["Position"] * 2 * count],
        ["Frame", "Time (Seconds)", *"XYZ" * 2 * len(markers)],
    ]
    rows = (
        [place, t, *numbers(seen_m[0]), *numbers(seen_m[place])] for place, t in enumerate(recording.times_s)
    )
    return table(None, [*top, *rows])


def mediapipe_landmarks(recording):
    """The 33 landmarks in camera space, in MediaPipe's order."""
    at = paths(recording)
    face = ["NOSE", *(f"{s}_EYE{p}" for s in ("LEFT", "RIGHT") for p in ("_INNER", "", "_OUTER"))]
    landmarks = dict.fromkeys([*face, "LEFT_EAR", "RIGHT_EAR", "MOUTH_LEFT", "MOUTH_RIGHT"], at["Head"])
    parts = "Shoulder Elbow Wrist PINKY INDEX Thumb Hip Knee Ankle HEEL FOOT_INDEX"
    for part in parts.split():
        for side in SIDES:
            others = knuckles(at, side) if part in ("PINKY", "INDEX") else at[f"Foot{side}"]
            landmarks[f"{side}_{part}".upper()] = at.get(part + side, others)
    return landmarks


def in_world(recording):
    points = stacked(mediapipe_landmarks(recording))
    return (points - points[:, 23:25].mean(axis=1, keepdims=True)) @ Y_DOWN.T


def in_picture(recording):
    """Shares of a 16:9 picture, with depth from the hips on the scale of x."""
    points = stacked(mediapipe_landmarks(recording))
    slopes = points[..., :2] / points[..., 2:]
    hips_m = points[:, 23:25, 2].mean(axis=1, keepdims=True)
    depths = (points[..., 2] - hips_m) / hips_m / 1.4
    return np.dstack([0.5 - slopes[..., 0] / 1.4, 0.5 - slopes[..., 1] / 1.4 * 16 / 9, depths])


def mediapipe_csv(recording, points=in_world, numbered=False):
    names = range(33) if numbered else mediapipe_landmarks(recording)
    spell = "{1}{0}" if numbered else "{0}_{1}"
    parts = "xyzv" if numbered else ["x", "y", "z", "visibility"]
    header = ["frame", "timestamp_ms", *(spell.format(name, part) for name in names for part in parts)]
    frames = np.dstack([points(recording), np.full((len(recording), 33), 0.97)])
    times = numbers(1000 * recording.times_s, 1)
    return table(header, ([place, times[place], *numbers(frame, 6)] for place, frame in enumerate(frames)))


def mediapipe_long(recording):
    frames = enumerate(in_world(recording))
    rows = (
        [f, f"{recording.times_s[f]:.4f}", i, *numbers(at), 0.9]
        for f, all_ in frames
        for i, at in enumerate(all_)
    )
    return table(["frame", "time", "landmark_id", "x_m", "y_m", "z_m", "visibility"], rows)


def as_landmarks(frame):
    return [{"x": x, "y": y, "z": z, "visibility": 0.97} for x, y, z in frame.round(6).tolist()]


def mediapipe_json(recording):
    """As the Tasks API's results are dumped: for each frame a list of poses, in the picture and the world."""
    both = zip(recording.times_s, in_picture(recording), in_world(recording), strict=True)
    frames = [
        {
            "timestamp_ms": round(1000 * t, 1),
            "pose_landmarks": [as_landmarks(p)],
            "pose_world_landmarks": [as_landmarks(w)],
        }
        for t, p, w in both
    ]
    return json.dumps(frames)


def mediapipe_named_json(recording):
    names = [name.lower() for name in mediapipe_landmarks(recording)]
    frames = [
        {"frame": place, "landmarks": dict(zip(names, as_landmarks(frame), strict=True))}
        for place, frame in enumerate(in_world(recording))
    ]
    return json.dumps({"video": {"name": "a.mp4", "fps": 30}, "frames": frames})


# By a file's name: those that hold the Kinect's joints unchanged, other depth sensors', and MediaPipe's.
KINECT = {
    "own.csv": format_csv,
    "own.trc": lambda recording: format_trc(recording, "own.trc").decode(),
    "lsl.csv": lsl_kinect,
    "ticks.csv": ticks,
    "time_of_day.tsv": time_of_day,
    "millimetres.csv": lambda recording: log(recording, spell="{} {} (mm)", scale=1000),
    "centimetres.txt": lambda recording: log(recording, scale=100, separator=" "),
    "headerless.txt": headerless,
    "JointPosition.csv": kimore,
    "raw.txt": intellirehab_raw,
    "long.csv": row_for_each_joint,
    "oriented.csv": joints_with_orientations,
    "long.txt": headerless_joints,
    "quaternions.csv": headerless_quaternions,
    "vectors.csv": vectors,
    "r.txt": by_r,
    "numpy.txt": by_numpy,
    "dashes.csv": lambda recording: stamped(recording, "%Y-%m-%d_%H-%M-%S-%f"),
    "digits.csv": lambda recording: stamped(recording, "%Y%m%d%H%M%S%f"),
    "node.json": lambda recording: kinect_json(recording, as_node_joints),
    "dotnet.json": lambda recording: kinect_json(recording, as_dotnet_joints),
    "S001.skeleton": ntu,
}
OTHERS = {
    "azure.json": azure,
    "gait.c3d": None,
    "vicon.csv": vicon_csv,
    "motive.csv": motive_csv,
    "pose2sim.trc": pose2sim,
    "whole_body.trc": lambda recording: pose2sim(recording, whole_body=True),
    "opencap.trc": opencap,
}
MEDIAPIPE = {
    "world.csv": mediapipe_csv,
    "picture.csv": lambda recording: mediapipe_csv(recording, in_picture, numbered=True),
    "landmarks.csv": mediapipe_long,
    "tasks.json": mediapipe_json,
    "named.json": mediapipe_named_json,
}
FORMATS = KINECT | OTHERS | MEDIAPIPE


def write(folder, name, recording):
    """Write a recording in the format that `name` stands for, and return its path."""
    path = folder / name
    if name.endswith(".c3d"):
        write_c3d(path, recording, plug_in_gait(recording))
    else:
        path.write_text(FORMATS[name](recording), newline="")
    return path
