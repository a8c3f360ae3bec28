import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, borrowers, linear, logistic, relabel, true_pd
from pytest import approx
from scipy.special import expit

from validator.checks.shap_stability import mean_overlap
from validator.data.samples import Rows

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


def test_an_overfitted_booster_has_unstable_reasons():
    rng = np.random.default_rng(0)

    def mostly_noise(rows):
        noise = {f"n{i}": rng.normal(size=len(rows)) for i in range(16)}
        return relabel(rows.assign(**noise), lambda X: 0.1 * linear(X) - 2)

    train = mostly_noise(TRAIN[:2500])
    data = mostly_noise(DATA)
    features = [name for name in train if name != "default"]
    wild = booster(train, features, n_estimators=150, max_depth=6, learning_rate=0.3)
    run = Run(wild, data, "shap_stability", reference=train)
    assert {"reasons-under-noise", "reasons-after-refit"} <= run.raised


def test_a_logistic_model_has_stable_reasons():
    assert not Run(logistic(), DATA, "shap_stability").raised


def test_a_function_cannot_be_refitted():
    assert Run(true_pd, DATA, "shap_stability").status("reasons-after-refit") == "not_assessed"


def test_only_the_riskiest_fifth_is_examined():
    config = {"checks": {"shap_stability": {"refit": False}}}
    run = Run(logistic(), DATA[:500], "shap_stability", config=config)
    assert run.row("shap_stability.total")["rows"] == approx(100, abs=1)


def test_a_period_in_which_the_leading_features_swap_disagrees_with_the_whole():
    late = DATA.index >= 2500
    data = DATA.assign(b=DATA.b.mask(late, 2.5 * DATA.b), month=np.where(late, 2, 1))
    config = {"data": {"date": "month"}, "checks": {"shap_stability": {"refit": False}}}
    run = Run(logistic(), data, "shap_stability", config=config)
    first, second = run.rows("shap_stability.rankings")[-2:]
    # Only the first place differs, and it carries 1 - 0.9 of the overlap.
    assert (first["rank_overlap"], second["rank_overlap"]) == approx((1, 0.9))


def test_heavy_borrowers_with_one_clear_reason_outweigh_light_ones_with_two_close_reasons():
    light = DATA[:200].assign(a=3.25 + 0.1 * DATA.a, b=1.5 + 0.1 * DATA.b, w=1e-4)
    heavy = DATA[200:400].assign(a=8 + 0.1 * DATA.a, b=-5 + 0.1 * DATA.b, w=1.0)
    safe = DATA[400:1000].assign(a=-2 + 0.1 * DATA.a, b=0.1 * DATA.b, w=1.0)
    data = pd.concat([light, heavy, safe])
    config = {"data": {"weight": "w"}, "checks": {"shap_stability": {"noise": 0.05}}}
    run = Run(lambda X: expit(X.a + X.b - 4), data, "shap_stability", config=config)
    assert run.row("shap_stability.total")["noise_overlap"] > 0.99


@pytest.mark.parametrize("draws", [1, 8])
def test_the_interval_covers_what_refits_give_on_average(draws):
    rng = np.random.default_rng(0)
    ones = np.ones(1000)
    rows = Rows(np.arange(1000), ones, ones, ones, None, np.empty((1000, 0)))
    covered = []
    for _ in range(300):
        chances = rng.normal(0.8, 0.035, draws)  # each refit moves every borrower alike
        kept = rng.binomial(4, chances, (1000, draws)) / 4
        _, low, high = mean_overlap(kept, rows, usual_scatter=0.07)
        covered.append(low <= 0.8 <= high)
    assert 0.92 < np.mean(covered) < 0.995


def test_a_quick_model_is_refitted_more_often_and_has_a_narrower_interval(monkeypatch):
    def measured():
        run = Run(logistic(), DATA, "shap_stability", reference=borrowers(seed=100))
        total = run.row("shap_stability.total")
        width = total["refit_overlap_high"] - total["refit_overlap_low"]
        return run.checks["shap_stability"].notes[0], width

    note, width = measured()
    monkeypatch.setattr("validator.analysis.refits.REFIT_BUDGET", 0)
    single_note, single_width = measured()
    assert "8 comparisons" in note and "1 comparison." in single_note
    assert width < single_width
