import pytest
from helpers import FEATURES, Run, borrowers, linear, relabel
from scipy.special import expit
from sklearn.inspection import permutation_importance
from xgboost import XGBRegressor

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_importance_names_what_only_the_black_box_uses():
    def truth(X):
        return 1.2 * X.a - 0.8 * X.b + 1.5 * X.c * X.d - 1.5

    run = Run(function(truth), borrowers(4000, truth), "importance,gam_benchmark")
    flagged = {row["feature"] for row in run.rows("importance.features") if row["black_box_only"]}
    assert flagged == {"c", "d"}
    assert "A GAM also leans on a and b." in run.checks["importance"].summary


def test_twins_lose_more_together_than_apart():
    twins = relabel(DATA.assign(d=DATA.a + 0.1 * DATA.d), linear)
    run = Run(function(lambda X: linear(X) + 0.6 * (X.d - X.a)), twins, "importance")
    group = run.row("importance.groups")
    assert group["group"] == "a and d"
    assert group["group_drop"] > group["sum_of_drops"]


def test_features_rank_by_their_slopes():
    def truth(X):
        return 0.5 * X.a - 2 * X.b + X.c - 1.5

    run = Run(function(truth), relabel(DATA, truth), "importance")
    assert run.checks["importance"].ranking == ["b", "c", "a"]
    # The sample deviation of five values lies between 0.35 and 0.55 of their range.
    whiskers = run.checks["importance"].charts[0].panels[0].series[0]
    width = whiskers.high[0] - whiskers.low[0]
    assert 0.35 * width < run.row("importance.features")["drop_sd"] < 0.55 * width


def test_a_slight_loss_does_not_matter_to_the_model_even_if_the_gam_has_none():
    def truth(X):
        return 3 * X.a + 0.6 * X.c * X.d - 1.5

    run = Run(function(truth), borrowers(4000, truth), "importance,gam_benchmark")
    row = run.row("importance.features", feature="c")
    assert row["gam_drop"] < row["ar_drop"] / 5
    assert not row["black_box_only"]


@pytest.mark.parametrize("objective", ["reg:gamma", "reg:logistic"])
def test_a_regression_loses_r2_on_the_scale_of_its_outcome(objective):
    data = DATA.drop(columns="default").assign(d=DATA.a + 0.1 * DATA.d)
    data["lgd"] = expit(data.a - 0.5 * data.b + 0.3 * DATA.d)
    model = XGBRegressor(objective=objective, n_estimators=40, max_depth=3)
    model.fit(data[FEATURES], data.lgd)
    run = Run(model, data, "importance", target="lgd")
    expected = permutation_importance(model, data[FEATURES], data.lgd, random_state=0)
    drops = [run.row("importance.features", feature=name)["r2_drop"] for name in FEATURES]
    assert drops == pytest.approx(expected.importances_mean, rel=0.1, abs=0.01)
    shuffled = data[FEATURES].assign(a=data.a.to_numpy()[::-1], d=data.d.to_numpy()[::-1])
    together = model.score(data[FEATURES], data.lgd) - model.score(shuffled, data.lgd)
    assert run.row("importance.groups")["group_drop"] == pytest.approx(together, rel=0.1)
