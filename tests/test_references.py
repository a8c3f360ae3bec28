"""Values published elsewhere, or computed by other implementations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import Run, reference, shared
from pytest import approx
from scipy.special import expit

from validator.methods import backtests, effects, ranking, scorecard, stability
from validator.methods.interactions import h_statistics
from validator.methods.links import Link
from validator.methods.scorers import Encoding, Scorer


def scorer(function, features):
    return Scorer(function, Encoding.identity(features), Link("identity"), features)


def test_delong():
    entry = reference("delong_asah")
    data, expected = entry["data"], entry["expected"]
    by_score = {
        name: ranking.Ranking((data.outcome == "Poor").to_numpy(float), data[name].to_numpy())
        for name in data.columns[1:]
    }
    assert by_score["wfns"].auc.value == approx(expected["auc_wfns"], abs=1e-10)
    assert [by_score["ndka"].auc.low, by_score["ndka"].auc.high] == approx(
        expected["ci95_ndka"], abs=1e-10
    )
    for name, found in by_score.items():
        assert found.auc.error**2 == approx(expected[f"var_{name}"], abs=1e-10)
    for first, second in (("wfns", "s100b"), ("wfns", "ndka"), ("ndka", "s100b")):
        gap = by_score[first].auc_over(by_score[second])
        assert [gap.value / gap.error, gap.p_value, gap.low, gap.high] == approx(
            expected[f"{first}_vs_{second}_z_p_lo_hi"], abs=1e-10
        )


def test_friedman_h_on_iris():
    entry = reference("friedman_h_iris")
    data = entry["data"]
    rows = np.column_stack(
        [
            data["Sepal.Length"],
            data["Petal.Length"],
            data["Petal.Width"],
            pd.factorize(data.Species)[0],
        ]
    )

    def design(X):
        species = X[:, 3:] == [1, 2]
        return np.column_stack([np.ones(len(X)), X[:, :3], species, species * X[:, :1]])

    beta = np.linalg.lstsq(design(rows), data["Sepal.Width"], rcond=None)[0]
    found = h_statistics(scorer(lambda X: design(X) @ beta, 4), rows)
    assert found.pairs[0] == (0, 3)
    assert np.sqrt([found.overall[0], found.pair[0]]) == approx(
        list(entry["expected"].values()), abs=1e-6
    )


GERMAN = ["DURATION_MONTHS", "AMOUNT", "AGE", "BONDS"]


def german(entry):
    data = entry["data"]
    return np.column_stack([data[GERMAN[:3]], data.BONDS.str[2].astype(int) - 1]).astype(float)


def german_model(X):
    duration, amount, bonds = X[:, 0] - 20, np.log(X[:, 1] / 2500), X[:, 3].astype(int)
    by_bonds = np.array([0.3, 0.1, -0.2, -0.8, -0.5])[bonds] + 0.5 * (X[:, 2] < 26) * (bonds == 0)
    return expit(
        -1
        + 0.04 * duration
        + 0.2 * amount
        - 0.02 * (X[:, 2] - 35)
        + 0.03 * duration * amount
        + by_bonds
    )


def test_hstats():
    entry = reference("hstats_german")
    rows, expected, model = german(entry), entry["expected"], scorer(german_model, 4)
    found = h_statistics(model, rows[:300])
    assert found.total == approx(expected["h2_total"], abs=1e-10)
    assert found.overall == approx([expected[f"h2_overall {name}"] for name in GERMAN], abs=1e-10)
    for (j, k), h2, strength in zip(found.pairs, found.pair, found.pair_strength, strict=True):
        pair = f"{GERMAN[j]}:{GERMAN[k]}"
        assert (h2, strength) == approx(
            (expected[f"h2_pairwise {pair}"], expected[f"h_unnormalised {pair}"]), abs=1e-10
        )
    assert model.curves(rows, {0: np.array(entry["params"]["pdp_grid"], float)})[0].mean(
        axis=0
    ) == approx(expected["pdp"], abs=1e-10)


def test_ale():
    entry = reference("ale_german")
    rows, edges = german(entry), entry["params"]["edges"]
    axes = {
        j: effects.Axis(
            np.array(edges[name], float), True, np.searchsorted(edges[name], rows[:, j])
        )
        for j, name in enumerate(GERMAN[:3])
    }
    levels = np.array([int(level[2]) - 1 for level in edges["BONDS"]])
    axes[3] = effects.Axis(levels.astype(float), False, np.argsort(levels)[rows[:, 3].astype(int)])
    found = effects.effects(scorer(german_model, 4), rows, np.ones(len(rows)), axes)
    for j, name in enumerate(GERMAN):
        assert found[j].ale == approx(entry["expected"][name], abs=1e-10)
    order = effects.similarity_order(
        rows[:, 3].astype(int), 5, rows[:, :3], np.zeros(3, bool)
    ).tolist()
    assert order in (levels.tolist(), levels[::-1].tolist())
    grids = dict(enumerate(np.array(entry["params"]["edges_2d"], float)))
    assert effects.second_order_ale(german_model, rows, np.ones(len(rows)), grids) == approx(
        np.array(entry["expected"]["second_order"]), abs=1e-10
    )


def test_exact_shap():
    entry = reference("shap_exact")
    rows = entry["data"].to_numpy()
    values, _ = scorer(lambda X: X[:, :4].prod(axis=1) + X[:, 4] + X[:, 5], 6).output_shapley(
        rows[:2], rows
    )
    assert values == approx(np.array(entry["expected"]["phi"]), abs=1e-7)


@pytest.mark.parametrize("name", ["full", "age_only"])
def test_hosmer_lemeshow(name):
    entry = reference("hosmer_lemeshow_birthwt")
    d = entry["data"]
    extra = [
        d.lwt,
        d.race == 2,
        d.race == 3,
        d.smoke,
        d.ptl > 0,
        d.ht,
        d.ui,
        d.ftv == 1,
        d.ftv >= 2,
    ]
    X = np.column_stack([np.ones(len(d)), d.age, *(extra if name == "full" else [])]).astype(float)
    pds, y = sm.Logit(d.low.to_numpy(), X).fit(disp=0).predict().round(14), d.low.to_numpy(float)
    codes = backtests.decile_codes(pds)
    groups = [
        backtests.Backtest.of(y[codes == g], pds[codes == g], np.ones((codes == g).sum()))
        for g in np.unique(codes)
    ]
    assert backtests.hosmer_lemeshow(groups, fitted_parameters=2) == approx(
        entry["expected"][name], abs=1e-5
    )


def test_jeffreys_binomial_and_auc():
    entry = reference("pd_backtest_meliora")
    data, expected = entry["data"], entry["expected"]
    tests = [
        backtests.Backtest.of(g.default_flag.to_numpy(), g.predicted_pd.to_numpy(), np.ones(len(g)))
        for _, g in data.groupby("ratings")
    ]
    assert [test.jeffreys for test in tests] == approx(expected["jeffreys"], abs=1e-7)
    assert [test.binomial() for test in tests] == approx(expected["binomial"], abs=1e-7)
    total = Run(data, score="predicted_pd", only="discrimination").row("discrimination.total")
    assert (total["auc"], total["ar"]) == approx((expected["auc"], expected["gini"]), abs=1e-7)


def test_correlated_binomial():
    entry = reference("binomial_vasicek_bcbs")
    for (pd_, rows), critical in zip(
        entry["params"]["pd_n"], entry["expected"]["exact"], strict=True
    ):
        for rho, k in zip(entry["params"]["rho"], critical, strict=True):
            at, before = (
                backtests.Backtest(pd_, defaults / rows, rows).binomial(rho)
                for defaults in (k, k - 1)
            )
            assert at <= 0.01 < before


def test_information_value_and_weight_of_evidence():
    expected, data = (
        reference("iv_german")["expected"],
        pd.read_parquet(shared("data/german_credit.parquet")),
    )
    for column, name, tolerance in (
        ("STATUS_ACCOUNT", "status", 1e-9),
        ("CREDIT_HISTORY", "credit_history", 5e-4),
    ):
        counts = pd.crosstab(data[column], data.CLASSIFICATION)
        assert scorecard.weight_of_evidence(counts[1].to_numpy(), counts[0].to_numpy())[
            1
        ] == approx(expected[name], abs=tolerance)
    entry = reference("woe_table_optbinning")
    woe, information = scorecard.weight_of_evidence(*map(np.array, entry["params"].values()))
    assert [*woe, information] == approx(
        [*entry["expected"]["woe"], entry["expected"]["iv"]], abs=1e-6
    )


def test_psi_and_its_chance_level():
    entry = reference("psi_optbinning")
    shift = stability.psi(
        np.array(entry["params"]["expected"]), np.array(entry["params"]["actual"]), 1000, 1000
    )
    assert shift.psi == approx(entry["expected"]["psi"], abs=1e-6)
    assert shift.chance_level == approx(reference("psi_critical")["expected"]["critical"], abs=5e-4)


def test_rank_biased_overlap():
    expected = reference("rbo")["expected"]
    assert np.cumsum(ranking.prefix_agreement(list("abcdefg"), list("zcavwxy"))) / np.arange(
        1, 8
    ) == approx(expected["average_overlap"], abs=1e-3)
    assert ranking.rank_biased_overlap(list("abcdefg"), list("bacdefg")) == approx(expected["ext"])
