import numpy as np
from helpers import FEATURES, Run, borrowers
from pytest import approx
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from validator.results import WITHHELD

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


def test_regression_fit():
    data = DATA[FEATURES].assign(lgd=0.5 + 0.1 * DATA.a + 0.1 * TRAIN.b)
    model = LinearRegression().fit(data[FEATURES], data.lgd - 0.2)
    run = Run(model, data, "regression_fit,calibration")
    predicted = model.predict(data[FEATURES])
    total = run.row("regression_fit.total")
    assert [total[key] for key in ("bias", "r2", "spearman")] == approx(
        [-0.2, r2_score(data.lgd, predicted), stats.spearmanr(data.lgd, predicted).statistic]
    )
    assert run.status("amount-bias") == "fail"
    assert not run.findings.incomplete_because


def test_a_weight_counts_as_that_many_copies_of_its_row():
    data = DATA[FEATURES][:500].assign(lgd=0.5 + 0.1 * DATA.a + 0.1 * TRAIN.b)
    data["w"] = np.where(data.lgd > 0.5, 4, 1)
    model = LinearRegression().fit(data[FEATURES], data.lgd - 0.2)
    run = Run(model, data, "regression_fit", target="lgd", config={"data": {"weight": "w"}})
    copies = data.loc[data.index.repeat(data.w)]
    predicted = model.predict(copies[FEATURES])
    error = predicted - copies.lgd
    total = run.row("regression_fit.total")
    assert total["rmse"] == approx(np.sqrt((error**2).mean()))
    assert total["mae"] == approx(error.abs().mean())
    assert total["relative_bias"] == approx(error.mean() / copies.lgd.mean())
    assert total["spearman"] == approx(stats.spearmanr(copies.lgd, predicted).statistic)
    for band in run.rows("regression_fit.bands"):
        assert band["band_bias"] == approx(band["predicted"] - band["observed"])


def test_bands_of_a_few_borrowers_are_withheld():
    data = DATA[FEATURES][:50].assign(lgd=0.5 + 0.1 * DATA.a + 0.1 * TRAIN.b)
    run = Run(LinearRegression().fit(data[FEATURES], data.lgd), data, "regression_fit")
    for band in run.rows("regression_fit.bands"):
        assert "observed" in band[WITHHELD]
    assert not run.checks["regression_fit"].charts
