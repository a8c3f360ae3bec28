"""The model, and its features one by one."""

from pathlib import Path

import numpy as np
import pandas as pd
from helpers import FEATURES, Run, booster, borrowers, fit, linear, logistic, mixed
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from validator.formats import show

DATA = mixed(3000)


def test_a_pipelines_steps_settings_and_signs():
    columns = make_column_transformer((StandardScaler(), ["a", "d"]), (OneHotEncoder(), ["job"]))
    model = fit(make_pipeline(columns, LogisticRegression(C=0.5)), DATA, ["a", "d", "job"])
    config = {"features": {"a": {"direction": "increasing"}, "d": {"direction": "decreasing"}}}
    run = Run(model, DATA, "model_description", config=config)
    steps = {row["step"]: row["settings"] for row in run.rows("model_description.steps")}
    assert (steps["LogisticRegression"], steps["StandardScaler, on a, d"]) == ("C = 0.5", "")
    fitted = model[-1].coef_[0]
    d = run.row("model_description.signs", feature="d")
    assert (d["coefficient"], d["per_unit"]) == approx((fitted[1], fitted[1] / DATA.d.std(ddof=0)))
    assert (d["agrees"], run.row("model_description.signs", feature="a")["agrees"]) == (False, True)
    terms = {row["bin"]: row["term"] for row in run.rows("model_description.bins")}
    assert terms["sales"] - terms["clerk"] == approx(fitted[5] - fitted[2])


def test_a_boosters_size():
    model = booster(borrowers(), n_estimators=7, max_depth=2)
    size = Run(model, borrowers(), "model_description").row("model_description.size")
    leaves = sum(tree.count("leaf=") for tree in model.get_booster().get_dump())
    assert (size["trees"], size["leaves"], size["depth"]) == (7, leaves, 2)


def test_a_points_table_shows_its_own_points():
    Path("card.csv").write_text(
        "Variable,Bin,Points\nd,< 2,40\n,2 to 3,25\n,4+,-5\njob,sales,-20\n,all other,10\n"
    )
    config = {"data": {"points": {"at": 30, "odds": 4, "double": 20}}}
    run = Run("card.csv", DATA, "model_description", config=config)
    points = {row["bin"]: row["points"] for row in run.rows("model_description.bins")}
    assert points == {"< 2": 40, "2 to 3": 25, "4+": -5, "sales": -20, "all other": 10}


def test_a_model_of_the_good_outcome_with_a_flag_for_missing_values():
    data = borrowers().assign(b=lambda rows: rows.b.mask(rows.index % 5 == 0))
    data["default"] = data.default.map({0: "good", 1: "bad"})
    steps = make_pipeline(
        SimpleImputer(strategy="constant", add_indicator=True), LogisticRegression()
    )
    model = fit(steps, data)
    run = Run(model, data, "model_description")
    fitted, intercept = model[-1].coef_[0], model[-1].intercept_[0]
    assert run.row("model_description.signs", feature="b")["coefficient"] == approx(fitted[1])
    assert run.row("model_description.bins", feature="b")["term"] == approx(-fitted[-1])
    assert f"with the terms is {-intercept:.3g}." in run.checks["model_description"].notes[-1]


def test_a_small_coefficient_keeps_its_digits():
    assert show(-3.69e-7, "coefficient") == "-3.69e-07"


def test_a_features_bins_then_and_now():
    data, then = borrowers(4000), borrowers(4000, seed=1)
    data.loc[:39, "a"] = 50
    then["a"] += 1
    run = Run(logistic(), data, "feature_profiles", reference=then)
    assert run.row("feature_profiles.features", feature="a")["outliers"] == approx(0.01)
    rows = [row for row in run.rows("feature_profiles.bins") if row["feature"] == "a"]
    edges = [-np.inf, *(float(row["bin"][2:]) for row in rows[:-1]), np.inf]
    scored = data.assign(pd=logistic().predict_proba(data[FEATURES])[:, 1])
    means = scored.groupby(pd.cut(data.a, edges))[["default", "pd"]].mean()
    assert [row["default_rate"] for row in rows] == approx(list(means["default"]))
    assert [row["mean_pd"] for row in rows] == approx(list(means.pd))
    assert [row["share_then"] for row in rows] == approx(np.histogram(then.a, edges)[0] / 4000)


def test_the_chart_of_a_narrow_reversal_shows_it_where_it_is_marked():
    def dented(X):
        return expit(linear(X) - 1.5 * (X.a.between(0.5, 0.6) & (X.b > 1)))

    config = {"features": {"a": {"direction": "increasing"}}}
    panel = (
        Run(dented, borrowers(), "monotonicity", config=config)
        .checks["monotonicity"]
        .charts[0]
        .panels[0]
    )
    start, end, _ = panel.marked
    assert (start, end) == approx((0.69, 0.7), abs=0.03)  # the percentile of 0.5
    for borrower in panel.series[:-1]:
        assert (
            np.interp(end, borrower.x, borrower.y) < np.interp(start, borrower.x, borrower.y) - 0.05
        )
