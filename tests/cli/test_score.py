import json
import multiprocessing
import subprocess
import sys

import pytest

from appliance import api
from appliance.api import batch
from appliance.motion.files import format_csv
from appliance.reports.score_plot import score_figure
from tests.journeys.known_reach import reach, save
from tests.motion.lab_files import write
from tests.motion.test_analysis import THREE

T5 = ("--task", 5, "--arm", "right")


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_json_is_one_object_a_trial(wmft, tmp_path):
    ran = wmft("score", save(reach(), tmp_path / "a.csv"), *T5, "--json")
    [line] = lines(ran)
    assert (ran.status, ran.err) == (0, "")
    assert (line["task"], line["arm"], line["status"], line["fas"]) == (5, "right", "done", 5)
    assert line["file"].endswith("a.csv") and len(line["probabilities"]) == 6
    assert line["movement_time_s"] == line["features"]["movement_time_s"] == pytest.approx(0.5, abs=0.1)
    assert line["z_task"] < 1.645


def test_words_say_what_is_measured_and_what_estimated(wmft, tmp_path):
    out = wmft("score", save(reach(2.6, lean_m=0.08), tmp_path / "a.csv"), *T5).out
    assert "s (measured), FAS 3 (estimated" in out and "trunk moved 8 cm" in out


def test_repetitions(wmft, tmp_path):
    ran = wmft("score", save(THREE, tmp_path / "a.csv"), *T5, "--repetitions", 3, "--json")
    assert [line["repetition"] for line in lines(ran)] == [1, 2, 3]
    assert [line["onset_s"] for line in lines(ran)] == pytest.approx([1, 4.5, 9], abs=0.15)


def test_a_bad_row_is_reported_and_the_others_are_scored(wmft, tmp_path):
    save(reach(), tmp_path / "a.csv")
    rows = ["file,task,arm", "a.csv,5,right", "gone.csv,5,right", "a.csv,99,right", "a.csv,5,left"]
    (tmp_path / "m.csv").write_text("\n".join(rows))
    ran = wmft("score", "--manifest", tmp_path / "m.csv", "--json")
    assert [(line["file"], line["status"]) for line in lines(ran)] == [
        ("a.csv", "done"),
        ("a.csv", "not_tracked"),
    ]
    gone, no_task = ran.err.splitlines()
    assert (
        ran.status == 2
        and "line 3" in gone
        and "gone.csv" in gone
        and "line 4: there is no task 99" in no_task
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--task", 16, "--arm", "left"), "no task 16"),
        (("--task", 5), "--task and --arm"),
        ((*T5, "--model", "nowhere"), "model.json"),
        ((*T5, "--repetitions", 0), "outside 1-100"),
        ((*T5, "--repetitions", 2), "a.csv: holds 1 outward"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(wmft, tmp_path, options, cause):
    ran = wmft("score", save(reach(), tmp_path / "a.csv"), *options)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


def test_scoring_imports_nothing_that_it_does_not_need(tmp_path):
    (tmp_path / "a.csv").write_text(format_csv(reach()))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "appliance",
        "score",
        tmp_path / "a.csv",
        *map(str, T5),
    ]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "sklearn", "pygame", "rich", "sqlite3", "matplotlib", "av"}


def test_a_manifest_says_how_to_read_each_file_and_the_result_says_what_was_assumed(wmft, tmp_path):
    write(tmp_path, "headerless.txt", reach(1.0))
    rows = ["file,task,arm,rate_hz", "headerless.txt,5,right,", "headerless.txt,5,right,15"]
    (tmp_path / "m.csv").write_text("\n".join(rows))
    usual, slower = lines(wmft("score", "--manifest", tmp_path / "m.csv", "--json"))
    assert [usual["movement_time_s"], slower["movement_time_s"]] == pytest.approx([1, 2], rel=0.1)
    assert "Kinect v2" in usual["source"] and usual["assumed"][-1].startswith("30 frames a second")
    assert "assumed: 15 frames a second, as given" in wmft("score", "--manifest", tmp_path / "m.csv").out


@pytest.mark.slow
@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods()[:2])
def test_several_cores_give_what_one_does_in_the_same_order(wmft, tmp_path, monkeypatch, start_method):
    monkeypatch.setattr(batch, "_START_METHOD", start_method)
    monkeypatch.setattr(batch, "_FEWEST_CLIPS_IN_PARALLEL", 2)
    names = [save(reach(0.5 + place / 5), tmp_path / f"{place}.csv").name for place in range(5)]
    rows = [f"{name},5,right" for name in [*names[:2], "gone.csv", *names[2:]]]
    (tmp_path / "m.csv").write_text("\n".join(["file,task,arm", *rows]))
    one, two = (
        wmft("score", "--manifest", tmp_path / "m.csv", "--json", "--cores", cores) for cores in (1, 2)
    )
    assert (two.status, two.out) == (2, one.out) and "line 4" in two.err
    assert [line["file"] for line in lines(two)] == names


def test_the_plot_shades_what_was_timed_and_says_what_was_assumed(tmp_path):
    recording = api.read_recording(write(tmp_path, "headerless.txt", THREE))
    scores = [trial.score for trial in api.score(recording, 5, "right")]
    figure = score_figure("three", recording, scores)
    [speed] = [axes for axes in figure.axes if axes.get_ylabel().startswith("speed")]
    shaded = [edge for span in speed.patches for edge in (span.get_x(), span.get_x() + span.get_width())]
    assert len(scores) == 3
    assert shaded == pytest.approx([edge for score in scores for edge in (score.onset_s, score.end_s)])
    assert "Assumed: 30 frames a second" in figure.subfigs[0].texts[0].get_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recording", "name", "start"),
    [(reach(), "$a_$.png", b"\x89PNG"), (reach(0.1, 0, 0.1), "too short.pdf", b"%PDF")],
)
def test_any_score_can_be_drawn(wmft, tmp_path, recording, name, start):
    path = save(recording, (tmp_path / name).with_suffix(".csv"))
    assert wmft("score", path, *T5, "--plot", tmp_path / name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_plot_never_replaces_a_recording(wmft, tmp_path):
    path = save(reach(), tmp_path / "a.csv")
    ran = wmft("score", path, *T5, "--plot", path)
    assert ran.status == 2 and "ends in .png" in ran.err and path.read_text() == format_csv(reach())


def test_two_logs_pasted_together_are_refused_with_the_cause(wmft, tmp_path):
    path = save(reach(), tmp_path / "a.csv")
    path.write_text(path.read_text() * 2)
    ran = wmft("score", path, *T5)
    assert ran.status == 2 and "the header comes again" in ran.err


def test_vicons_devices_section_is_named_as_the_cause(wmft, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Devices,,,,\n1000\nFrame,Sub Frame,Fx,Fy,Fz\n,,N,N,N\n1,0,1,2,3\n1,1,1,2,3\n")
    ran = wmft("score", path, *T5)
    assert ran.status == 2 and "export only the Trajectories" in ran.err
