from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
)
from pytest import approx

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def test_waterfalls_run_from_the_average_pd_to_the_borrowers():
    model = booster(TRAIN)
    run, pds = Run(model, DATA, "local_shap"), model.predict_proba(DATA[FEATURES])[:, 1]
    case = run.row("local_shap.cases", case="Riskiest")
    steps = sum(
        row["contribution"] for row in run.rows("local_shap.steps") if row["case"] == "Riskiest"
    )
    assert (case["base"], case["base"] + steps) == approx((pds.mean(), pds.max()), abs=1e-4)
