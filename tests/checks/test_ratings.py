"""Grades as input, and the ECB's tools for PD."""

import io

import numpy as np
import pandas as pd
import pytest
from helpers import Run, borrowers, true_pd
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator.errors import InputError
from validator.policy.findings import JudgedRun
from validator.report.digest import digest_of
from validator.report.exports import workbook
from validator.report.outline.assemble import outline_of
from validator.results import WITHHELD

SCALE = {"A": 0.01, "BB+": 0.04, "C": 0.1, "CC": 0.25}
NAMES = np.array(list(SCALE))
PDS = np.array(list(SCALE.values()))
PANEL = {"id": "firm", "date": "date"}


def book(sizes=(1000, 1000, 1000, 1000)):
    """Each grade has exactly the defaults that its PD expects."""
    grade = np.repeat(np.arange(4), sizes)
    default = [np.arange(size) < size * pd for size, pd in zip(sizes, PDS, strict=True)]
    data = pd.DataFrame({"rating": NAMES[grade], "default": np.concatenate(default).astype(float)})
    return data.assign(firm=data.index, date=pd.Timestamp("2024-12-31"))


def places(data):
    return pd.Index(NAMES).get_indexer(data.rating)


def rated(frame, only="rating_scale", scale=SCALE, score="rating", data=None, **config):
    config |= {"decision": {"master_scale": scale}, "data": data or {}}
    return Run(frame, None, only, score=score, rules="ecb-irb", config=config)


def moved(matrix):
    """Two dates. Columns after the grades' are default, then exit."""
    matrix = np.array(matrix)
    before, after = (np.repeat(at.ravel(), matrix.ravel()) for at in np.indices(matrix.shape))
    start = pd.DataFrame({"rating": NAMES[before], "default": (after == len(matrix)) * 1.0})
    start = start.assign(firm=start.index, date=pd.Timestamp("2024-12-31"))
    stays = after < len(matrix)
    end = start[stays].assign(rating=NAMES[after[stays]], date=pd.Timestamp("2025-12-31"))
    return pd.concat([start, end.assign(default=np.nan)], ignore_index=True)


def migrated(matrix):
    return rated(moved(matrix), scale=dict(list(SCALE.items())[: len(matrix)]), data=PANEL)


# Reading


def test_text_grades_take_their_pds_whatever_their_case_and_spaces():
    data = book()
    data["rating"] = data.rating.replace({"BB+": " bb +", "A": "a"})
    run = rated(data, "calibration,discrimination")
    assert run.row("calibration.total")["expected_defaults"] == approx(1000 * PDS.sum())
    assert [row["grade"] for row in run.rows("calibration.grades")] == list(SCALE)
    assert run.verdict == "pass"


def test_grades_may_be_numbers_and_may_share_a_floor():
    data = book().assign(rating=lambda data: places(data) + 1)
    run = rated(data, scale={1: 0.03, 2: 0.03, 3: 0.1, 4: 0.25})
    assert [row["defaults"] for row in run.rows("rating_scale.grades")] == [10, 40, 100, 250]


def test_pds_are_not_taken_for_numbered_grades_and_go_to_the_nearest_by_ratio():
    data = pd.DataFrame({"pd": np.repeat([0.019, 0.021, 0.07, 1], 10)})
    run = rated(data, score="pd", scale={1: 0.01, 2: 0.04, 3: 0.1})
    assert [row["rows"] for row in run.rows("rating_scale.grades")] == [10, 10, 20]


def test_an_unknown_grade_is_refused_by_name_and_row():
    data = book()
    data.loc[6, "rating"] = "BB"
    with pytest.raises(InputError, match="'BB' in data row 7, which is not a grade"):
        rated(data)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"data": {"score_kind": "percent"}}, "Remove data.score_kind"),
        ({"scale": SCALE | {"cc": 0.3}}, "cannot be told apart"),
        ({"scale": {}, "data": {"grade": "rating"}}, "set decision.master_scale"),
        ({"data": {"grade": "absent"}}, "data.grade"),
        ({"data": {"exposure": "debit"}}, "must be zero or more"),
        ({"model": {"parameter": "lgd", "task": "classification"}}, "Remove model.task"),
    ],
)
def test_what_could_be_misread_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        rated(book().assign(debit=-1), **config)


def test_a_default_grade_is_left_out_and_does_not_flatter_the_ranking():
    data = book()
    more = pd.concat([data[:500].assign(rating="D", default=1), data])
    run = rated(more, "overfit", SCALE | {"D": 1}, model={"initial_auc": 0.7})
    assert run.row("overfit.initial")["current_auc"] == approx(
        roc_auc_score(data.default, places(data))
    )
    assert any("500 rows" in line and "in default" in line for line in run.results.run.assumptions)


def test_grades_beside_a_model_are_the_scale_and_their_own_pds_are_tested():
    data = borrowers(3000)
    data["rating"] = np.where(true_pd(data) < 0.2, "Low", "High")
    data.loc[:299, "rating"] = "Low"
    rates = data.groupby("rating").default.mean()

    def run(factor):
        scale = {"Low": rates["Low"] * factor, "High": rates["High"]}
        config = {"decision": {"master_scale": scale}, "data": {"grade": "rating"}}
        return Run(true_pd, data, "rating_scale", rules="ecb-irb", config=config)

    sound = run(1)
    low = sound.row("rating_scale.grades", grade="Low")
    rows, defaults = data.default[data.rating == "Low"].agg(["size", "sum"])
    assert (low["rows"], low["defaults"]) == (rows, defaults)
    jeffreys = stats.beta.cdf(rates["Low"], defaults + 0.5, rows - defaults + 0.5)
    assert low["final_grade_p"] == approx(jeffreys)
    assert sound.status("jeffreys-final") == sound.status("jeffreys-final-grade:Low") == "pass"
    assert run(0.5).raised >= {"jeffreys-final", "jeffreys-final-grade:Low"}


# Overrides


def overridden(data, chosen, before):
    data = data.assign(earlier=data.rating.mask(chosen, before))
    return data, rated(data, data={"grade_before_override": "earlier"})


def test_a_few_overrides_that_catch_defaults_pass():
    data = book()
    data, run = overridden(data, (data.rating == "CC") & (data.default == 1), "A")
    row = run.row("rating_scale.overrides")
    assert (row["override_share"], row["to_worse"], row["to_better"]) == (250 / 4000, 250 / 4000, 0)
    earlier = places(data.assign(rating=data.earlier))
    gain = roc_auc_score(data.default, places(data)) - roc_auc_score(data.default, earlier)
    assert row["override_gain"] == approx(gain)
    assert run.status("harmful-overrides") == run.status("frequent-overrides") == "pass"


def test_overrides_that_favour_defaults_are_found_and_so_are_many():
    data = book()
    assert overridden(data, data.default == 1, "CC")[1].raised == {"harmful-overrides"}
    assert overridden(data, data.rating == "C", "BB+")[1].raised == {"frequent-overrides"}


# AUC on grades


@pytest.mark.parametrize(("margin", "status"), [(0, "pass"), (0.04, "warn")])
def test_the_auc_on_grades(margin, status):
    data = borrowers(4000).assign(pd=true_pd)
    on_grades = roc_auc_score(data.default, data.pd > 0.2)
    config = {"model": {"initial_auc": on_grades + margin}}
    run = rated(data, "overfit", {"Low": 0.1, "High": 0.4}, "pd", **config)
    assert run.row("overfit.on_grades")["current_auc"] == approx(on_grades)
    assert (run.status("initial-auc"), run.status("initial-auc-grades")) == ("pass", status)


# Migration and concentration


def test_the_known_migration_matrix():
    matrix = [(80, 15, 5, 1, 7), (10, 70, 20, 4, 0), (12, 8, 80, 11, 3)]
    run = migrated(matrix)
    total = run.row("rating_scale.migration")
    assert (total["upper_bandwidth"], total["lower_bandwidth"]) == approx((0.75, 0.84))
    cells = run.rows("rating_scale.matrix")
    assert [cell["borrowers"] for cell in cells] == list(np.ravel(matrix))
    assert [cell["to_grade"] for cell in cells[3:5]] == ["Default", "Exit"]
    z = [8.949569, 2.294157, 9.045340, 6.201737, -0.898027, 11.973422]
    assert [cell["z"] for cell in cells if cell["z"] is not None] == approx(z, abs=1e-6)
    assert cells[10]["z_p"] == approx(0.184586, abs=1e-6)
    assert run.status("one-way-migration") == run.status("migration-order") == "pass"


def test_a_book_that_is_nearly_all_downgraded_does_not_pass():
    run = migrated([(0, 480, 0, 5, 0), (0, 0, 480, 20, 0), (0, 0, 40, 4, 0)])
    assert run.row("rating_scale.migration")["downgraded"] == 0.96
    assert run.status("one-way-migration") == "warn"


def test_jumps_are_found_even_if_they_cancel():
    run = migrated([(140, 10, 50, 2, 0), (20, 160, 20, 8, 0), (50, 10, 140, 20, 0)])
    assert run.raised == {"migration-order"}


def test_a_years_drift_is_not_lost_among_its_months():
    firm = np.arange(120)
    months = [
        pd.DataFrame({"firm": firm, "date": date, "rating": np.where(firm % 12 < age, "C", "A")})
        for age, date in enumerate(pd.date_range("2024-12-01", periods=13, freq="MS"))
    ]
    run = rated(pd.concat(months), data=PANEL)
    total = run.row("rating_scale.migration")
    assert (total["moves"], total["downgraded"]) == (120, 1)


def test_a_later_default_grade_is_a_default_and_a_small_grade_is_withheld():
    data = moved([(30, 0, 0, 0), (0, 4, 0, 0)]).drop(columns="default")
    data.loc[(data.date == data.date.max()) & (data.firm < 3), "rating"] = "D"
    run = rated(data, scale=SCALE | {"D": 1}, data=PANEL)
    assert run.row("rating_scale.matrix", from_grade="A", to_grade="Default")["borrowers"] == 3
    assert "borrowers" in run.row("rating_scale.matrix", from_grade="BB+")[WITHHELD]
    assert run.checks["rating_scale"].charts[-1].panels[0].series[1].x[1] is None


def test_concentration_is_of_the_start_by_count_and_by_exposure():
    start = book((100, 300, 400, 200))
    start["ead"] = 1 / start.groupby("rating").firm.transform("size")
    end = start.assign(rating="C", default=np.nan, date=pd.Timestamp("2025-12-31"))
    run = rated(pd.concat([start, end]), data=PANEL | {"exposure": "ead"})
    total = run.row("rating_scale.total")
    assert (total["variation"], total["herfindahl"]) == approx((0.447214, 0.131517), abs=1e-6)
    assert total["exposure_herfindahl"] == approx(0, abs=1e-9)
    for row in run.rows("rating_scale.grades"):
        assert row["rate"] == approx(row["defaults"] / row["rows"])


@pytest.mark.parametrize(("initial", "status"), [(0.447, "pass"), (0.05, "warn")])
def test_concentration_against_its_initial_value(initial, status):
    scale = {f"G{number}": 0.01 * number for number in range(1, 13)}
    data = pd.DataFrame({"rating": np.repeat(list(scale), [10, 30, 40, 20] * 3)})
    run = rated(data, scale=scale, checks={"rating_scale": {"initial_variation": initial}})
    statistic = np.sqrt(11) * (np.sqrt(0.2) - initial) / np.sqrt(0.2 * 0.7)
    assert run.row("rating_scale.total")["concentration_p"] == approx(stats.norm.sf(statistic))
    assert run.status("concentration-rise") == status


# The whole pack


def test_final_grades_alone_complete_and_the_report_says_once_what_needs_a_model():
    matrix = [(900, 70, 0, 10, 20), (60, 820, 60, 40, 20), (0, 80, 800, 100, 20)]
    data = PANEL | {"as_of": "2025-12-31"}
    run = rated(moved(matrix), only=(), data=data, model={"initial_auc": 0.7})
    assert run.verdict == "pass"
    judged = JudgedRun(results=run.results, findings=run.findings)
    book = io.BytesIO(workbook(judged))
    grid = pd.read_excel(book, "rating_scale.matrix_shares", index_col=0, engine="openpyxl")
    assert grid.loc[NAMES[:3]].drop(columns="CC").to_numpy() == approx(np.array(matrix) / 1000)
    report = repr(outline_of(digest_of(judged), "screen"))
    assert report.count("Not applicable to scores without their model") == 1
    assert report.count("Not applicable without features") == 1
    assert "reasons-after-refit" not in report
    assert "leaking-feature" not in report
    assert "technical defaults" in report


def test_a_required_rule_that_needs_the_model_is_still_a_gap():
    pack = {"extends": "default", "rules": [{"id": "reasons-after-refit", "required": True}]}
    config = {"decision": {"master_scale": SCALE}}
    run = Run(book(), None, "shap_stability,calibration", score="rating", rules=pack, config=config)
    digest = digest_of(JudgedRun(results=run.results, findings=run.findings))
    assert run.verdict == "incomplete"
    assert "shap_stability" in digest.sections
