from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
)
from pytest import approx
from sklearn.metrics import roc_auc_score

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_overfitting_and_the_initial_auc():
    model = booster(TRAIN[:2000], n_estimators=150, max_depth=6)
    run = Run(
        model, DATA, "overfit", reference=TRAIN[:2000], config={"model": {"initial_auc": 0.9}}
    )
    ar = [
        2 * roc_auc_score(part["default"], model.predict_proba(part[FEATURES])[:, 1]) - 1
        for part in (TRAIN[:2000], DATA)
    ]
    assert run.raised == {"overfitting", "initial-auc"} and run.row("overfit.gap")[
        "ar_gap"
    ] == approx(ar[0] - ar[1])
