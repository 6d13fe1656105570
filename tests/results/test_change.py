"""The verdict on change: its rules, its accuracy on real patients, and `wmft change`."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.results.change import Ratio, Verdict, day_to_day_sd, judge_change
from appliance.results.times import LIMIT, UNTIMED, Measured
from tests.benchmarks import change as benchmark
from tests.results.making import USUAL

TIME = st.floats(0.3, 119).map(Measured) | st.just(LIMIT) | st.just(UNTIMED)
VISIT = st.dictionaries(st.integers(1, 15), TIME, min_size=4)
OPPOSITE = {Verdict.BETTER: Verdict.WORSE, Verdict.WORSE: Verdict.BETTER}


def times(factor, **others):
    usual = {task: Measured(time_s * factor) for task, time_s in USUAL.items()}
    return usual | {int(name[1:]): time for name, time in others.items()}


@settings(max_examples=200)
@given(VISIT, VISIT, st.sampled_from([0.1, 1]))
def test_only_the_interval_gives_better_or_worse_and_reversing_time_reverses_it(earlier, later, pace):
    later = {n: Measured(pace * t.seconds) if isinstance(t, Measured) else t for n, t in later.items()}
    change = judge_change(earlier, later)
    reverse = judge_change(later, earlier)
    assert reverse.verdict == OPPOSITE.get(change.verdict, change.verdict)
    assert (reverse.gained, reverse.lost) == (change.lost, change.gained)
    assert (change.verdict is Verdict.UNCLEAR) == (
        not change.ratio or change.ratio.low <= 1 <= change.ratio.high
    )
    if change.verdict is Verdict.BETTER:
        assert change.ratio.high < 1 and len(change.lost) - len(change.gained) < 2


def test_the_interval_of_a_known_change():
    """With no scatter of their own, 15 tasks keep 4 × 0.4² over 18 degrees of freedom."""
    margin = 1.96 * math.sqrt(4 * 0.4**2 / 18 / 15 + 0.1**2)
    ratio = judge_change(times(1), times(2)).ratio
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx(
        [2 / math.exp(margin), 2, 2 * math.exp(margin)]
    )


def test_a_task_gained_or_lost_gives_no_verdict_by_itself():
    change = judge_change(times(1, t10=LIMIT), times(1))
    assert (change.verdict, change.gained, change.lost) == (Verdict.UNCLEAR, [10], [])


def test_the_spread_is_measured_once_ten_volunteers_have_come_twice():
    repeats = [[Ratio(math.exp(0.2 * (-1) ** person), 0, 9)] for person in range(10)]
    assert day_to_day_sd(repeats[:9]) is None
    assert day_to_day_sd(repeats) == pytest.approx(0.2 * 2.228 / 1.96, rel=1e-3)
    assert judge_change(times(1), times(1.4)).verdict is Verdict.WORSE
    assert judge_change(times(1), times(1.4), day_to_day_sd(repeats)).verdict is Verdict.UNCLEAR


@pytest.mark.parametrize(("form", "least_called"), [("full", 0.88), ("seated", 0.88), ("short", 0.70)])
def test_real_patients_large_changes_are_called_with_few_false_alarms(real_data, form, least_called):
    found = benchmark.measure(benchmark.read_times(real_data), benchmark.TASKS_OF_FORM[form], rounds=5)
    assert found.called >= least_called * found.large > 0
    assert found.against == 0 and found.false_alarms <= 0.07


HEADER = "person,visit,task,time_s"


def sheet(person, visit, factor, tasks=USUAL, more=""):
    return [f"{person},{visit},{task},{USUAL[task] * factor:.2f}{more}" for task in tasks]


@pytest.fixture
def change(wmft, tmp_path):
    def run(lines, *options, ending="\n"):
        (tmp_path / "times.csv").write_bytes(ending.join(lines).encode())
        return wmft("change", tmp_path / "times.csv", *options)

    return run


def found(ran, *names):
    assert ran.status == 0, ran.err
    return [tuple(json.loads(line)[name] for name in names) for line in ran.out.splitlines()]


def test_each_person_has_a_line_for_their_last_two_visits(change):
    lines = [HEADER, *sheet("a", 10, 1), *sheet("a", 9, 2), *sheet("a", 2, 0.5), *sheet("b", 1, 1)]
    lines += [*sheet("b", 2, 0.4, range(1, 14)), "b,2,14,120", "b,2,15,120"]
    assert found(change(lines, "--json"), "person", "verdict", "visits", "lost") == [
        ("a", "better", ["9", "10"], []),
        ("b", "mixed", ["1", "2"], [14, 15]),
    ]
    plain = change(lines)
    assert [line.split()[:2] for line in plain.out.splitlines()] == [["a", "better"], ["b", "mixed"]]
    assert "time × 0.50 (0.40 to 0.62) on 15 tasks" in plain.out and "Lin et al. 2009" in plain.err


def test_arms_are_compared_apart_and_a_low_fas_means_not_completed(change):
    lines = [f"{HEADER},arm,fas", *sheet("a", 1, 1, more=",left,3"), *sheet("a", 2, 2, more=",L,2")]
    lines += [
        *sheet("a", 1, 1, more=",right,5"),
        *sheet("a", 2, 1, range(2, 16), ",right,5"),
        "a,2,1,9,right,1",
    ]
    assert found(change(lines, "--json"), "arm", "verdict", "lost", "mean_fas_change") == [
        ("left", "worse", [], -1),
        ("right", "unclear", [1], pytest.approx(-4 / 15)),
    ]


def test_a_name_that_is_typed_in_two_ways_is_one_person_and_one_arm(change):
    lines = [
        f"{HEADER},arm",
        *sheet("Zo\u00eb", 1, 1, more=",Left."),
        *sheet("zoe\u0308", 2, 2, more=",left"),
    ]
    assert found(change(lines, "--json"), "person", "arm", "verdict") == [("Zo\u00eb", "left", "worse")]


def test_one_visit_or_no_shared_task_is_unclear_and_names_the_rows(change):
    lines = [HEADER, *sheet("a", 1, 1, [1, 2]), *sheet("b", 1, 1, [1, 2]), *sheet("b", 2, 3, [3, 4])]
    assert found(change(lines, "--json"), "verdict", "ratio", "note") == [
        ("unclear", None, "only one visit has times (line 2)"),
        ("unclear", None, "the visits have no task in common (lines 4 and 6)"),
    ]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a,1,1,2.5", "task 1 is already on line 2"),
        ("a,2,1,0", "time_s is 0"),
        ("a,2,1,-3", "time_s is -3"),
        ("a,2,1,120.5", "time_s is 120.5"),
        ("a,2,1,inf", "time_s is inf"),
        ("a,2,1,slow", "'slow'"),
        ("a,2,16,3", "task is '16'"),
        (",2,1,3", "person is empty"),
        ("a,01/02/2026,1,3", "order is unclear"),
        ("a,2026-02-01,1,3", "cannot be put in order"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(change, row, words):
    ran = change([HEADER, "a,1,1,2", row, *sheet("b", 1, 1), *sheet("b", 2, 0.5)], "--json")
    assert found(ran, "person", "verdict") == [("a", "unclear"), ("b", "better")]
    assert "times.csv, line 3: left out" in ran.err and words in ran.err


def test_a_visit_that_may_be_the_latest_but_has_no_order_leaves_no_verdict(change):
    ran = change([HEADER, *sheet("a", 1, 1), *sheet("a", 2, 0.5), *sheet("a", "last", 2)], "--json")
    assert found(ran, "verdict", "note") == [("unclear", "the visits cannot be put in order (line 32)")]
    assert change([HEADER, *sheet("a", "01/02/2026", 1)]).status == 2


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_result(change):
    rows = [*sheet("a", 1, 1), *sheet("a", 2, 0.6, range(1, 15)), "a,2,15,120"]
    saved = [f"{row.replace(',', ';').replace('.', ',').replace(';120', ';120+')};" for row in rows]
    title = ["\N{BYTE ORDER MARK}Stopwatch times;;;;", ";;;;", "Person;Visit;Task;Time (s);"]
    clean = change([HEADER, *rows], "--json")
    assert found(clean, "verdict", "lost") == [("better", [15])]
    assert change([*title, *saved, ";;;;", ""], "--json", ending="\r\n") == clean


@pytest.mark.parametrize(
    ("earlier", "later", "verdict"),
    [
        ("13/01/2026", "02/03/2026", "better"),
        ("1/13/2026", "3/2/2026", "better"),
        ("13.01.2026", "02.03.2026", "better"),
        ("13-Jan-26", "2 March 2026", "better"),
        ("13/01/2026", "03/20/2026", "unclear"),
        ("12/01/2026", "02/03/2026", "unclear"),
    ],
)
def test_a_spreadsheets_dates_are_read_where_their_order_is_clear(change, earlier, later, verdict):
    rows = [*sheet("a", later, 0.5), *sheet("a", earlier, 1), *sheet("b", 1, 1), *sheet("b", 2, 0.5)]
    assert found(change([HEADER, *rows], "--json"), "person", "verdict") == [("a", verdict), ("b", "better")]
