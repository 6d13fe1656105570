from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from appliance.results.cohort import (
    AFFECTED,
    USUAL_MONTHS,
    Observation,
    choose_times,
    group_by_time,
    summarise,
)
from tests.scoring.healthy.making import recovering_cohort


def points_of(first, later):
    seen = [
        Observation(f"P{n}", AFFECTED, months, z)
        for months, scores in ((1.0, first), (6.0, later))
        for n, z in enumerate(scores)
    ]
    return summarise(group_by_time(seen, [1.0, 6.0]))


def test_the_figures_match_a_cohort_worked_by_hand():
    first = [2, 4, 4, 6, 9]
    later = [2, 1, 0, 3, 4]
    before, after = points_of(first, later)
    assert (before.mean.value, before.share_impaired.value, before.recovery) == (5, 1, None)
    assert (after.sd.value, after.share_impaired.value) == pytest.approx((2.5**0.5, 0.6))
    assert after.recovery.value == pytest.approx(0.6)  # the mean of the five ratios would be 0.56
    assert after.since_first.p == pytest.approx(stats.ttest_rel(later, first).pvalue)


@pytest.mark.parametrize("beyond", [0, 4, 6])
def test_a_share_has_wilsons_interval_even_when_it_is_everyone_or_nobody(beyond):
    share = points_of([5] * beyond + [0] * (6 - beyond), [])[0].share_impaired
    wilson = stats.binomtest(beyond, 6).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(tuple(wilson), abs=1e-3)
    assert share.low <= share.value <= share.high


def test_the_worst_dropping_out_is_not_recovery():
    _, after = points_of([3, 4, 3, 4, 5, 10, 10, 10], [3, 4, 3, 4, 5])
    assert after.recovery.value == 0


def test_no_recovery_is_given_for_a_few_people_or_a_group_that_was_never_impaired():
    assert points_of([8], [2])[1].recovery is None
    assert points_of([0.9, -0.8, 0.4, -0.3, 0.1, 0.2], [0, 0, 0, 0, 0, 0.1])[1].recovery is None


def test_the_interval_holds_a_true_recovery_of_60_percent_in_nine_runs_of_ten():
    random = np.random.default_rng(0)
    runs = [
        summarise(group_by_time(recovering_cohort(random, 30), [0.5, 6.0]))[1].recovery for _ in range(200)
    ]
    assert 0.90 <= np.mean([run.low <= 0.6 <= run.high for run in runs]) < 0.99


def test_scattered_visits_go_to_the_usual_times_and_a_person_counts_once_at_each():
    one = Observation("P", AFFECTED, 0.4, 5.0)
    seen = [one, replace(one, months=5.0, z=3.0), replace(one, months=6.2, z=2.0)]
    assert choose_times(seen) == list(USUAL_MONTHS)
    times = group_by_time(seen, USUAL_MONTHS)[AFFECTED]
    assert {months: group["P"].z for months, group in times.items()} == {0.5: 5.0, 6.0: 2.0}


@pytest.mark.parametrize(("days", "slack"), [((14, 180), 1), ((7, 21, 90), 3), ((90, 105, 120), 0)])
def test_visits_that_miss_their_day_a_little_share_a_time(days, slack):
    rng = np.random.default_rng(0)
    seen = [
        Observation(f"P{n}", AFFECTED, (day + rng.integers(-slack, slack + 1)) / 30, 3.0)
        for n in range(30)
        for day in days
    ]
    times = group_by_time(seen, choose_times(seen))[AFFECTED]
    assert list(times) == pytest.approx([day / 30 for day in days], abs=0.07)
    assert {len(group) for group in times.values()} == {30}
