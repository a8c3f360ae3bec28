from helpers import (
    Run,
    booster,
    borrowers,
)
from threadpoolctl import threadpool_info

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def test_refits_beside_the_checks_give_the_same_numbers_and_leave_no_limit_behind():
    model, limits = booster(TRAIN, subsample=0.8, colsample_bytree=0.8), threadpool_info()
    together = Run(model, DATA, reference=TRAIN)
    assert all(pool in threadpool_info() for pool in limits) and together.rows(
        "scorecard_benchmark.monotone"
    )
    for name in ("gam_benchmark", "scorecard_benchmark", "shap_stability"):
        assert (
            Run(model, DATA, name, reference=TRAIN).checks[name].tables
            == together.checks[name].tables
        )
