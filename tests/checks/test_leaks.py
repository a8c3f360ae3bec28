"""Each way in which an outcome gets into a model, and honest models that look like it."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, linear, relabel, true_pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, ndtri
from sklearn.metrics import roc_auc_score

from validator.methods.leaks import SETTLED, Outcomes, Tally, chance_of_auc, pure_region
from validator.report.digest import issues

DATA = borrowers(8000)
BAD = DATA["default"] == 1
RNG = np.random.default_rng(5)
SOME = BAD & (RNG.random(len(DATA)) < 0.3)
NOISE = RNG.normal(size=len(DATA))


def validated(data, features=FEATURES, only="leakage", **settings):
    train, test = data[:4000], data[4000:]
    return Run(booster(train, features, **settings), test, only, reference=train)


@pytest.mark.parametrize(
    ("column", "where"),
    [
        (DATA.d.mask(SOME), "is missing"),
        (DATA.d.where(SOME), "is not missing"),
        (np.exp(DATA.d) * SOME, "is not 0"),
        (DATA.d + 9 * SOME, "is in its highest"),
        (DATA.d - 9 * SOME, "is in its lowest"),
        (DATA.d + 9 * SOME * np.sign(DATA.d), "is in its two tails"),
        (np.where(SOME, DATA.d / 50, DATA.d + np.sign(DATA.d)), "is in a band"),
        (np.where(SOME, 3, 2 * (DATA.index % 4)), "is 3"),
    ],
)
def test_a_feature_that_gives_some_defaults_away_fails_and_leads(column, where):
    run = validated(DATA.assign(d=column))
    row = run.row("leakage.features", feature="d")
    assert row["given_share"] == approx(SOME[4000:].sum() / BAD[4000:].sum(), abs=0.01)
    assert row["given_where"].startswith(where)
    assert (run.verdict, issues(run.findings)[0].worst.id) == ("fail", "outcome-given-away:d")
    honest = roc_auc_score(BAD[4000:], true_pd(DATA[4000:]))
    assert run.row("leakage.model")["auc_without"] == approx(honest, abs=0.025)


def test_a_feature_that_only_survivors_have_fails():
    run = validated(DATA.assign(d=DATA.d.where(~BAD & (NOISE > 0))))
    assert run.status("outcome-ruled-out:d") == "fail"


def test_both_terms_of_a_leaking_ratio_are_named():
    amount = np.exp(DATA.c)
    repaid = np.where(BAD, RNG.uniform(0.1, 0.9, len(DATA)), RNG.uniform(1.05, 1.3, len(DATA)))
    run = validated(DATA.assign(c=amount, d=amount * repaid), n_estimators=150, max_depth=5)
    first = issues(run.findings)[0].worst
    assert (run.verdict, first.id, set(first.features)) == ("fail", "too-good", {"c", "d"})


def test_several_features_that_leak_together_are_named():
    leaks = {name: RNG.normal(size=len(DATA)) + 1.9 * BAD for name in "xyz"}
    run = validated(DATA.assign(**leaks), [*FEATURES, *leaks], n_estimators=80)
    first = issues(run.findings)[0].worst
    assert run.verdict == "fail"
    assert set(first.features) == set(leaks)


@pytest.mark.parametrize("rows", [100, 3000])
@pytest.mark.parametrize("pack", ["default", "monitoring"])
def test_a_score_that_copies_the_outcome_fails(rows, pack):
    data = DATA[:rows].assign(pd=np.where(BAD[:rows], 0.999, 0.001))
    assert Run(data, None, score="pd", rules=pack).status("too-good") == "fail"


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("rows", "intercept"), [(2000, -7), (6000, -2.5)])
def test_an_honest_model_with_an_auc_of_095_does_not_fail(seed, rows, intercept):
    def truth(X):
        return intercept + 3.2 * X.a + 0.5 * X.b

    data = borrowers(rows, truth, seed)
    run = Run(lambda X: expit(truth(X)), data, "leakage")
    assert run.row("leakage.model")["model_auc"] > 0.91
    assert run.verdict != "fail"


def test_the_chance_of_a_high_auc_is_not_understated():
    rng = np.random.default_rng(0)
    gap = np.sqrt(2) * ndtri(0.95)
    goods = np.sort(rng.normal(size=50_000))
    aucs = np.searchsorted(goods, rng.normal(gap, size=(4000, 30))).mean(axis=1) / len(goods)
    chances = np.array([chance_of_auc(auc, 0.95, 30) for auc in aucs])
    assert np.mean(chances < 0.01) <= 0.01


@given(st.integers(0, 10**6), st.floats(0.02, 0.6))
def test_outcomes_that_ignore_a_feature_give_no_region(seed, rate):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.integers(2, 400), 1500).astype(float)
    tally = Tally.of(values, Outcomes((rng.random(1500) < rate).astype(float), np.ones(1500)))
    assert pure_region(tally, np.ones(len(tally.values), bool), SETTLED) is None


def test_a_loss_rate_that_is_known_from_its_inputs_fails_and_an_exposure_does_not():
    for scale, status in ((1, "fail"), (10_000, "warn")):
        data = DATA[FEATURES][:1000].assign(y=scale * expit(DATA.d + 0.05 * NOISE)[:1000])
        config = {"model": {"task": "regression", "features": FEATURES}}
        run = Run(lambda X, s=scale: s * expit(X.d), data, "leakage", target="y", config=config)
        assert run.status("leaking-amount:d") == status


@pytest.mark.parametrize("smoothing", [0, 10])
@pytest.mark.parametrize("fitted_on_all", [True, False])
def test_target_encoding_is_raised_only_if_it_saw_the_validation_rows(fitted_on_all, smoothing):
    dealer = pd.Series(RNG.integers(300, size=len(DATA)))
    data = relabel(DATA, lambda X: linear(X) + np.sin(dealer) / 2)
    known = data["default"][: len(data) if fitted_on_all else 4000].groupby(dealer)
    encoding = (known.sum() + smoothing * 0.25) / (known.size() + smoothing)
    run = validated(data.assign(d=dealer.map(encoding)))
    assert ("target-encoding:d" in run.raised) == fitted_on_all


def is_identifier(name, values):
    data = pd.DataFrame({name: values, "pd": 0.1})
    data["pd"] += np.arange(len(data)) / 1e5
    run = Run(data, None, "leakage", score="pd", config={"model": {"features": [name]}})
    return run.row("leakage.features")["identifier"]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", 202301 + np.arange(500) % 12, True),
        ("x", 20231 + np.arange(500) % 4, True),
        ("x", 2015 + np.arange(500) % 9, True),
        ("x", RNG.integers(10**9, 10**10, 500), True),
        ("x", 1_700_000_000 + RNG.integers(3 * 10**7, size=500), True),
        ("account_number", RNG.integers(10**5, size=500), True),
        ("zip_code", RNG.integers(10_000, 99_999, 500), True),
        ("x", np.exp(RNG.normal(16, 0.7, 500)).round(), False),
        ("loan_amount", RNG.integers(10**7, 10**8, 500), False),
        ("x", RNG.integers(200_000, 210_000, 500) // 500 * 500, False),
        ("number_of_accounts", RNG.poisson(9, 500), False),
    ],
)
def test_ids_and_dates_as_numbers(name, values, expected):
    assert is_identifier(name, values) == expected


@pytest.mark.parametrize(("among_others", "status"), [(0.02, "fail"), (0.2, "pass")])
def test_missing_values_that_mark_the_defaults_fail_though_others_have_some(among_others, status):
    purged = RNG.random(len(DATA)) < np.where(BAD, 0.6, among_others)
    run = validated(DATA.assign(d=DATA.d.mask(purged)))
    cells = pd.crosstab(purged[4000:], BAD[4000:]).to_numpy() + 0.5
    odds_ratio = cells[0, 0] * cells[1, 1] / cells[0, 1] / cells[1, 0]
    assert run.row("leakage.features", feature="d")["missing_odds"] == approx(odds_ratio)
    assert run.status("missing-marks-defaults:d") == status


def test_a_tail_that_only_survivors_reach_fails():
    run = validated(DATA.assign(d=DATA.d.mask(BAD, -DATA.d.abs())))
    assert run.status("outcome-ruled-out:d") == "fail"


def test_target_encoding_of_very_small_levels_is_named_as_the_cause():
    dealer = pd.Series(RNG.integers(2000, size=len(DATA)))
    known = DATA["default"].groupby(dealer)
    run = validated(DATA.assign(d=dealer.map((known.sum() + 0.5) / (known.size() + 2))))
    assert (run.verdict, issues(run.findings)[0].worst.id) == ("fail", "target-encoding:d")


def test_a_leak_in_the_development_data_alone_fails_and_leads():
    data = DATA.assign(a=DATA.a + 1.8 * (BAD & (DATA.index < 4000)))
    run = validated(data, only="leakage,data_quality,calibration,overfit")
    assert (run.verdict, issues(run.findings)[0].worst.id) == ("fail", "leak-in-development:a")


def test_a_strong_driver_whose_risky_end_is_no_longer_booked_did_not_leak():
    data = borrowers(8000, lambda X: 3 * X.a - 3)
    run = validated(data[(data.index < 4000) | (data.a < 0.5)], only="leakage,data_quality")
    assert run.row("leakage.features", feature="a")["development_auc"] > 0.9
    assert run.verdict != "fail"


def test_periods_that_were_scored_after_their_outcome_void_the_evidence():
    data = DATA.assign(month=DATA.index // 1000)
    data["pd"] = expit(linear(DATA) + 4 * (BAD & (data.month < 3)))
    run = Run(data, None, "leakage,discrimination", score="pd", config={"data": {"date": "month"}})
    assert run.row("leakage.parts")["part"] == "up to 2"
    assert (run.verdict, issues(run.findings)[0].worst.id) == ("incomplete", "too-good-in-part")


def test_smoothed_target_encoding_of_many_levels_is_raised():
    dealer = pd.Series(RNG.integers(800, size=len(DATA)))
    for rows, raised in ((len(DATA), True), (4000, False)):
        known = DATA["default"][:rows].groupby(dealer)
        encoded = dealer.map((known.sum() + 2.5) / (known.size() + 10))
        assert ("target-encoding:d" in validated(DATA.assign(d=encoded)).raised) == raised


def test_a_level_in_the_middle_without_a_default_fails():
    status = np.where(~BAD & (NOISE > 0.5), 2, RNG.choice([0, 1, 3, 4], len(DATA)))
    run = validated(DATA.assign(d=status))
    assert run.row("leakage.features", feature="d")["ruled_out_where"] == "is 2"
    assert run.verdict == "fail"


def test_a_score_that_knows_some_survivors_fails():
    data = DATA.assign(pd=true_pd(DATA).mask(~BAD & (NOISE > 0), 0.0003))
    assert Run(data, None, "leakage", score="pd").status("score-rules-out") == "fail"


@pytest.mark.parametrize("roles", [{"id": "firm", "date": "month"}, {"date": "month"}, {}])
def test_a_borrowers_own_repeated_rows_are_no_leak(roles):
    panel = pd.concat([DATA[:400].assign(firm=range(400), month=month) for month in range(12)])
    assert not Run(
        true_pd, panel, "leakage", config={"data": roles, "model": {"features": FEATURES}}
    ).raised


@pytest.mark.parametrize("seed", range(10))
def test_a_few_heavy_weights_make_no_block_of_certain_defaults(seed):
    data = borrowers(3000, lambda X: 2.2 * X.a - 3, seed)
    data = data.assign(pd=expit(2.2 * data.a - 3), w=np.exp(2 * data.d))
    assert (
        Run(data, None, "leakage", score="pd", config={"data": {"weight": "w"}}).verdict != "fail"
    )


def test_the_outcomes_of_a_few_missing_values_and_a_borrowers_own_values_are_not_stored():
    panel = pd.concat([DATA[:40].assign(firm=range(40), d=np.arange(40) * 1111.0 + 123457)] * 30)
    panel = panel.assign(a=RNG.normal(size=1200), c=panel.c.mask(panel.firm < 3))
    run = Run(booster(panel), panel, "leakage,data_quality", config={"data": {"id": "firm"}})
    assert run.row("leakage.features", feature="c")["defaults_missing"] is None
    assert run.checks["data_quality"].memory["usual"]["d"]["heaps"] == {}
