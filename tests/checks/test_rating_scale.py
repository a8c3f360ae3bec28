import numpy as np
import pandas as pd
from helpers import Run, borrowers
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

DATA = borrowers(6000)


def test_rating_scale():
    grades = {"decision": {"grades": {"A": 0.15, "B": 0.25, "C": 1}}}
    inverted = Run(
        lambda X: np.select([X.a > 1, X.a > 0.5], [0.2, 0.3], 0.1),
        DATA,
        "rating_scale",
        config=grades,
    )
    assert inverted.raised == {"grade-order:C", "grade-concentration"}
    panel = pd.DataFrame(
        {
            "firm": [1, 2, 3, 4] * 2,
            "year": [2] * 4 + [1] * 4,
            "pd": [0.1, 0.2, 0.3, 0.3, 0.1, 0.1, 0.1, 0.3],
        }
    )
    run = Run(
        panel,
        None,
        "rating_scale",
        score="pd",
        config=grades | {"data": {"id": "firm", "date": "year"}},
    )
    expected = {
        "moves": 4,
        "stable_share": 0.5,
        "upgraded": 0,
        "downgraded": 0.5,
        "jump_share": 0.25,
    }
    assert expected.items() <= run.row("rating_scale.migration").items()
    assert run.row("rating_scale.total")["herfindahl"] == approx(
        1 + np.log(0.75**2 + 0.25**2) / np.log(3)  # of the first year
    )


SCALE = {"decision": {"grades": {"A": 0.15, "B": 0.25, "C": 0.35, "D": 1}}}


def graded(sizes, defaults):
    outcomes = [np.arange(size) < count for size, count in zip(sizes, defaults, strict=True)]
    data = pd.DataFrame({"pd": np.repeat([0.1, 0.2, 0.3, 0.4], sizes)})
    data["default"] = np.concatenate(outcomes).astype(int)
    return Run(data, None, "rating_scale", score="pd", config=SCALE)


def test_falls_in_the_default_rate_are_tested_one_sided_and_holm_corrected():
    defaults = np.array([60, 42, 70, 58])
    run = graded([200] * 4, defaults)
    smoothed = (defaults + 0.5) / 201
    variance = smoothed * (1 - smoothed) / 200
    z = -np.diff(defaults / 200) / np.sqrt(variance[1:] + variance[:-1])
    p_values = [row["p_value"] for row in run.rows("rating_scale.grades")[1:]]
    assert p_values == approx(multipletests(stats.norm.sf(z), method="holm")[1])
    assert "falls at grade B and D" in run.checks["rating_scale"].summary


def test_the_fall_from_a_small_grade_is_not_told():
    run = graded([200, 4, 200, 200], [10, 3, 40, 60])
    assert run.checks["rating_scale"].summary.startswith("Among the grades shown, none defaults")


def test_migration_starts_from_the_last_development_row_and_is_weighted():
    before = pd.DataFrame(
        {"firm": [1, 2, 1, 2], "year": [2, 2, 1, 1], "pd": [0.1, 0.3, 0.4, 0.1], "w": 1}
    )
    now = pd.DataFrame({"firm": [1, 2], "year": 3, "pd": [0.1, 0.2], "w": [3, 1]})
    config = SCALE | {"data": {"id": "firm", "date": "year", "weight": "w"}}
    run = Run(now, None, "rating_scale", score="pd", reference=before, config=config)
    migration = run.row("rating_scale.migration")
    assert (migration["stable_share"], migration["upgraded"]) == approx((0.75, 0.25))
    assert run.row("rating_scale.total")["largest_share"] == approx(0.75)


def test_the_migration_chart_has_a_series_for_each_later_grade():
    panel = pd.DataFrame({"firm": [1, 2, 1, 2], "year": [1, 1, 2, 2], "pd": [0.1, 0.1, 0.1, 0.2]})
    config = SCALE | {"data": {"id": "firm", "date": "year"}, "report": {"show_borrowers": True}}
    run = Run(panel, None, "rating_scale", score="pd", config=config)
    series = run.checks["rating_scale"].charts[-1].panels[0].series
    from_the_first_grade = [to_grade.x[0] for to_grade in series]
    assert from_the_first_grade == [0.5, 0.5, 0, 0, 0, 0]  # with default and exit
