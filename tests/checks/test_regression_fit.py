from helpers import (
    FEATURES,
    Run,
    borrowers,
)
from pytest import approx
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_regression_fit():
    data = DATA[FEATURES].assign(lgd=0.5 + 0.1 * DATA.a + 0.1 * TRAIN.b)
    model = LinearRegression().fit(data[FEATURES], data.lgd - 0.2)
    run, predicted = Run(model, data, "regression_fit,calibration"), model.predict(data[FEATURES])
    total = run.row("regression_fit.total")
    assert [total[key] for key in ("bias", "r2", "spearman")] == approx(
        [-0.2, r2_score(data.lgd, predicted), stats.spearmanr(data.lgd, predicted).statistic]
    )
    assert run.status("amount-bias") == "fail" and not run.findings.incomplete_because
