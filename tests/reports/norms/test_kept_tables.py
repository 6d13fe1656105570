"""Tables as labs keep them give the clean table's figures, or a message that names the cause."""

import csv
import io
from datetime import date

import numpy as np
import openpyxl
import pytest

from appliance.errors import UserError
from appliance.norms.norm import Worse
from appliance.norms.table_fit import fit_table
from appliance.results.cohort import AFFECTED, Observation, group_by_time
from appliance.results.cohort_table import read_cohort
from appliance.results.cohort_waves import in_rounds
from appliance.tables import read_table

ROWS = [["person", "site", "seen", "z"], ["José", "Cádiz", date(2026, 1, 31), 1.234], ["p2", "€", "", 120]]
TEXTS = [["José", "Cádiz", "2026-01-31", "1.234"], ["p2", "€", "", "120"]]


def as_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def save(tmp_path, rows):
    (tmp_path / "table.csv").write_text(as_text(rows), encoding="utf-8")
    return tmp_path / "table.csv"


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_encoding_that_excel_writes_is_read(tmp_path, encoding):
    (tmp_path / "table.txt").write_bytes(as_text(ROWS, "\t").encode(encoding))
    assert read_table(tmp_path / "table.txt", ["person"]).rows == TEXTS


def test_a_workbooks_table_is_found_under_a_title_and_behind_a_sheet_of_notes(tmp_path):
    book = workbook(notes=[["person", "who it is"]], data=[["Results"], [], *ROWS, [None, "Ely", "", 2]])
    book["data"].merge_cells("A5:A6")
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", ["person"], ["z"])
    assert (table.rows[:2], table.lines, table.numbers("z")) == (TEXTS, [4, 5, 6], [1.234, 120, 2])
    assert table.texts("person")[-1] == "p2"


def test_a_workbook_that_is_ambiguous_damaged_or_vast_is_refused(tmp_path):
    path = tmp_path / "book.xlsx"
    vast = workbook(data=ROWS)
    vast["data"]["XFD1048576"] = "stray"
    for book, cause in ((workbook(pre=ROWS, post=ROWS), "'pre' and 'post' both"), (vast, "limit")):
        book.save(path)
        with pytest.raises(UserError, match=cause):
            read_table(path, ["person"])
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(UserError, match="not a workbook"):
        read_table(path, ["person"])


def trials(people=13, each=6):
    random = np.random.default_rng(0)
    return [
        [f"c{n}", 40 + 2 * n % 30, "fm"[n % 3 == 0], trial, round(random.lognormal(0, 0.2), 3)]
        for n in range(people)
        for trial in range(each)
    ]


def fitted(tmp_path, header, rows):
    return fit_table(save(tmp_path, [header.split(","), *rows]), "time", Worse.HIGH)


@pytest.mark.parametrize("name", ["Subject", "participant_id", "ID", "Proband"])
def test_repeated_trials_are_not_people_whatever_their_column_is_called(tmp_path, name):
    clean = fitted(tmp_path, "person,age,sex,trial,time", trials()).reference
    assert clean.norm.people == 13
    assert fitted(tmp_path, f"{name},Age (years),gender,trial,time", trials()).reference == clean


@pytest.mark.parametrize("name", ["born", "code"])
def test_a_year_of_birth_is_no_person(tmp_path, name):
    rows = [[2026 - row[1], *row[1:]] for row in trials(90, 1)]
    rows = [[born, age, "fm"[place % 2], *rest] for place, (born, age, _, *rest) in enumerate(rows)]
    assert fitted(tmp_path, f"{name},age,sex,trial,time", rows).person_column is None


def test_a_small_fit_needs_no_sex_and_leaves_out_codes_and_summaries(tmp_path):
    header = "person,age,sex,trial,time"
    clean = fitted(tmp_path, header, trials()).fit.norm
    rows = [[person, age, int(sex == "f"), *rest] for person, age, sex, *rest in trials()]
    rows += [*([f"c{n}", 50, 1, 7, 999] for n in range(13)), ["", 50, 1, 8, 1.1], ["Mean", 52, "", "", 1.02]]
    found = fitted(tmp_path, header, rows)
    assert (found.fit.norm, len(found.notes)) == (clean, 15)


def test_a_reference_that_ignores_age_scores_any_age_and_needs_only_its_measure(wmft, tmp_path):
    (tmp_path / "t.json").write_bytes(fitted(tmp_path, "id,age,sex,trial,time", trials()).reference.to_json())
    young, bare = (
        wmft("norms", "apply", tmp_path / "t.json", save(tmp_path, rows))
        for rows in ([["age", "time"], [30, 2]], [["time"], [2]])
    )
    assert young.out.split(",")[-1] == bare.out.split(",")[-1] != "\n" and "age 30 is outside" in young.err


def study(first_days, later_days=(0, 21, 84, 182)):
    return [
        Observation(f"p{n}", AFFECTED, (first + later) / 30, 4.0 - round)
        for n, first in enumerate(first_days)
        for round, later in enumerate(later_days)
    ]


def z_by_round(observations):
    times = group_by_time(*in_rounds(observations))[AFFECTED]
    return [(len(group), *{seen.z for seen in group.values()}) for group in times.values()]


@pytest.mark.parametrize("first_days", [range(3, 33), range(180, 3180, 100)], ids=["early", "chronic"])
def test_real_days_of_assessment_do_not_split_a_round(first_days):
    seen = study(first_days)
    assert z_by_round(seen) == [(30, 4), (30, 3), (30, 2), (30, 1)]
    missed = [each for place, each in enumerate(seen) if place not in (41, 62, 63)]
    assert z_by_round(missed) == [(30, 4), (29, 3), (29, 2), (29, 1)]


def test_people_who_come_when_they_like_are_grouped_by_time_since_the_stroke():
    random = np.random.default_rng(0)
    months = np.sort(random.lognormal(2, 1.2, (60, 2)))
    seen = [Observation(f"p{n}", AFFECTED, each, 2.0) for n, own in enumerate(months) for each in own]
    assert in_rounds(seen) == (seen, [0.5, 1.5, 3, 6, 12, 24, 48])


def test_a_column_of_visits_names_the_rounds(tmp_path):
    rows = [
        [f"p{n}", name, 30 * n + late * (1 + n % 5) ** 3, z]
        for n in range(12)
        for name, late, z in (("T0", 0, 4), ("T1", 5, 3))
    ]
    found = read_cohort(save(tmp_path, [["subject", "timepoint", "days", "z"], *rows]))
    assert z_by_round(found.observations) == [(12, 4), (12, 3)]


def cohort(tmp_path, name, values):
    rows = [[f"p{n}", 14, value] for n, value in enumerate(values)]
    return read_cohort(save(tmp_path, [["person", "days", name], *rows]), name)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("fugl_meyer", range(20, 60), "not Z-scores"),
        ("z", range(5, 30), "not Z-scores"),
        ("speed", np.linspace(0.2, 1.3, 20), "not Z-scores"),
        ("z", np.linspace(-6, -0.5, 20), "reverse its sign"),
    ],
)
def test_raw_or_reversed_scores_are_refused(tmp_path, name, values, cause):
    with pytest.raises(UserError, match=cause):
        cohort(tmp_path, name, values)


@pytest.mark.parametrize("cell", [-999, 999, 99, -9, 8888, "UNK", ".", 250])
def test_a_cohorts_row_with_no_z_score_is_named_and_left_out(tmp_path, cell):
    found = cohort(tmp_path, "score", [cell, -1, *np.linspace(-0.5, 2, 20)])
    assert len(found.observations) == 21 and [line for line, _ in found.notes] == [2]


@pytest.mark.parametrize("names", [("Age [yrs]", "Sex (M/F)"), ("Age at test", "Biological sex")])
def test_a_covariate_is_used_though_its_name_has_a_note(tmp_path, names):
    random = np.random.default_rng(0)
    rows = [[age, "fm"[age % 2], 40 - age / 5 + 9 * (age % 2) + random.normal()] for age in range(20, 90)]
    fitted = fit_table(save(tmp_path, [[*names, "grip"], *rows]), "grip", Worse.LOW)
    assert list(fitted.fit.norm.covariates) == ["age", "sex"]
