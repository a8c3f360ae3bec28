import numpy as np
from helpers import Run, booster, borrowers, linear, logistic, mixed, true_pd
from pytest import approx
from scipy.special import expit

from validator.results import WITHHELD

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_data_quality():
    data = DATA.assign(a=DATA.a + 4, b=DATA.b.mask(DATA.index % 4 == 0), d=1.0)
    run = Run(booster(TRAIN), data, "data_quality", reference=TRAIN)
    symptoms = {f.id: f.cause for f in run.findings.findings if f.open and f.cause}
    assert symptoms == {
        "outside-range:a": "broken-feed:a",
        "more-missing:b": "broken-feed:b",
        "constant-input:d": "broken-feed:d",
    }
    twins = Run(logistic(), DATA.assign(d=0.9 * DATA.a + np.sqrt(0.19) * DATA.d), "data_quality")
    assert twins.row("data_quality.features", feature="d")["vif"] == approx(1 / 0.19, rel=0.1)


def test_a_new_level_is_found_from_the_reference_where_the_model_lists_none():
    train, data = mixed(), mixed(seed=1)
    data.loc[:59, "job"] = "pilot"
    run = Run(
        function(lambda X: X.a + (X.job == "sales") - 1), data, "data_quality", reference=train
    )
    assert run.row("data_quality.features", feature="job")["unseen_share"] == approx(60 / 1200)
    assert "unseen-levels:job" in run.raised


def test_unscored_rows_are_weighted_and_their_risk_is_set_against_the_rest():
    data = DATA[:600].assign(pd=true_pd(DATA).mask(DATA.a > 1), w=np.exp(DATA.b / 2))
    run = Run(data, None, "data_quality", score="pd", config={"data": {"weight": "w"}})
    row = run.row("data_quality.coverage")
    unscored = data.pd.isna()
    defaults = data.w * data["default"]
    rates = defaults.groupby(unscored).sum() / data.w.groupby(unscored).sum()
    assert row["unscored_share"] == approx(data.w[unscored].sum() / data.w.sum())
    assert row["unscored_default_share"] == approx(defaults[unscored].sum() / defaults.sum())
    assert row["unscored_risk"] == approx(rates[True] / rates[False])
    assert run.row("data_quality.samples")["default_rate"] == approx(rates[False])


def test_values_beyond_either_end_of_the_range_and_the_rise_in_missing():
    before = DATA[:400].assign(a=np.linspace(0, 1, 400), b=DATA.b.mask(DATA.index < 40))
    now = DATA[400:800].assign(a=np.repeat([-1, 0.5, 0.5, 2], 100), b=DATA.b.mask(DATA.index < 500))
    run = Run(function(lambda X: linear(X.fillna(0))), now, "data_quality", reference=before)
    assert run.row("data_quality.features", feature="a")["outside_share"] == 0.5
    assert run.row("data_quality.features", feature="b")["missing_rise"] == approx(0.25 - 0.1)


def test_a_pair_that_is_negatively_correlated_is_listed():
    data = DATA[:500].assign(d=-(DATA.a**3))
    pairs = Run(logistic(), data, "data_quality").rows("data_quality.pairs")
    assert pairs == [{"feature": "a", "other": "d", "correlation": approx(-1)}]


def test_the_outcomes_of_a_few_unscored_borrowers_are_withheld():
    data = DATA[:600].assign(pd=true_pd(DATA).mask(DATA.index < 3))
    row = Run(data, None, "data_quality", score="pd").row("data_quality.coverage")
    assert row["unscored_rows"] == 3
    assert "unscored_default_rate" in row[WITHHELD]


def test_a_sample_without_defaults_has_a_default_rate_of_zero():
    data = borrowers(200).assign(default=0)
    run = Run(logistic(), data, "data_quality", target="default", event=1)
    assert run.row("data_quality.samples")["default_rate"] == 0


def test_shares_are_those_of_the_weighted_portfolio():
    rare = DATA.index % 2 == 0  # half of the file, and a tenth of the portfolio
    data = DATA.assign(
        w=np.where(rare, 1, 9), a=DATA.a.mask(rare), b=DATA.b.clip(-1, 1) + 50 * rare
    )
    train = TRAIN.assign(w=1, a=TRAIN.a.mask(TRAIN.index % 10 == 0))
    config = {"data": {"weight": "w"}}
    run = Run(booster(train), data, "data_quality", reference=train, config=config)
    row = run.row("data_quality.features", feature="a")
    assert (row["missing_share"], row["missing_rise"]) == approx((0.1, 0), abs=1e-9)
    assert run.row("data_quality.features", feature="b")["outside_share"] == approx(0.1)


def test_unscored_rows_without_outcomes_are_not_said_to_hold_no_defaults():
    unscored = DATA.index < 200
    data = DATA.assign(pd=true_pd(DATA).mask(unscored), default=DATA.default.mask(unscored))
    assert Run(data, None, "data_quality", score="pd").status("unscored-defaults") == "not_assessed"


def test_a_borrowers_repeated_rows_narrow_no_interval():
    def widths(data):
        run = Run(logistic(), data, "shap,leakage", config={"data": {"id": "id"}})
        shap = run.row("shap.features", feature="a")
        alone = run.row("leakage.features", feature="a")
        return [
            shap["mean_abs_shap_high"] - shap["mean_abs_shap_low"],
            alone["single_auc_high"] - alone["single_auc_low"],
        ]

    once = borrowers(1500).assign(id=np.arange(1500))
    panel = once.iloc[np.repeat(once.index, 4)].reset_index(drop=True)
    panel["d"] = np.random.default_rng(0).normal(size=len(panel))
    assert widths(panel) == approx(widths(once), rel=0.15)
