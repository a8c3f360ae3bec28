import numpy as np
import pytest
from helpers import FEATURES, Run, booster, borrowers, true_pd
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


def test_overfitting_and_the_initial_auc():
    model = booster(TRAIN[:2000], n_estimators=150, max_depth=6)
    run = Run(
        model, DATA, "overfit", reference=TRAIN[:2000], config={"model": {"initial_auc": 0.9}}
    )
    ar = [
        2 * roc_auc_score(part["default"], model.predict_proba(part[FEATURES])[:, 1]) - 1
        for part in (TRAIN[:2000], DATA)
    ]
    assert run.raised == {"overfitting", "initial-auc"}
    assert run.row("overfit.gap")["ar_gap"] == approx(ar[0] - ar[1])


@pytest.mark.parametrize("decline", [-0.01, 0.01])
def test_the_test_against_the_initial_auc_is_one_sided(decline):
    pds = true_pd(DATA)
    bad = DATA["default"] == 1
    outranks = pds[bad].to_numpy()[:, None] > pds[~bad].to_numpy()
    delong_error = np.hypot(stats.sem(outranks.mean(axis=0)), stats.sem(outranks.mean(axis=1)))
    config = {"model": {"initial_auc": float(outranks.mean() + decline)}}
    row = Run(true_pd, DATA, "overfit", config=config).row("overfit.initial")
    assert row["decline_p"] == approx(stats.norm.sf(decline / delong_error), rel=0.01)


def test_a_sample_is_not_compared_with_itself():
    run = Run(true_pd, DATA, "overfit", reference=DATA)
    assert "needs separate development data" in run.checks["overfit"].reason
