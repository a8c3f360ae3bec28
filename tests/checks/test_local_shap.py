import numpy as np
from helpers import FEATURES, Run, booster, borrowers, context, true_pd
from pytest import approx
from scipy.special import expit

from validator.analysis.scorer import scorer_of

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


def test_waterfalls_run_from_the_average_pd_to_the_borrowers():
    model = booster(TRAIN)
    pds = model.predict_proba(DATA[FEATURES])[:, 1]
    run = Run(model, DATA, "local_shap")
    base = run.row("local_shap.cases", case="Riskiest")["base"]
    steps = [row for row in run.rows("local_shap.steps") if row["case"] == "Riskiest"]
    moved = sum(row["contribution"] for row in steps)
    sizes = [abs(row["contribution"]) for row in steps]
    assert sizes == sorted(sizes, reverse=True)
    assert (base, base + moved) == approx((pds.mean(), pds.max()), abs=1e-4)


def test_the_average_is_weighted():
    data = DATA.assign(w=np.where(DATA.a > 0, 4.0, 1.0))
    run = Run(true_pd, data, "local_shap", config={"data": {"weight": "w"}})
    expected = np.average(true_pd(data), weights=data.w)
    assert run.row("local_shap.cases")["base"] == approx(expected, abs=1e-4)


def test_a_waterfall_gathers_the_smaller_steps_and_still_adds_up():
    data = DATA[:300].join(TRAIN[FEATURES].add_suffix("2"))
    run = Run(lambda X: expit(0.3 * X.sum(axis=1) - 2), data, "local_shap")
    waterfall = run.checks["local_shap"].charts[0].panels[0]
    *steps, score = waterfall.series[0].x
    assert waterfall.categories[-2] == "2 other features"
    assert sum(steps) == approx(score, abs=1e-5)


def test_contributions_that_miss_the_score_are_refused(monkeypatch):
    def nothing_moves(self, rows, background, seed):
        return np.zeros(rows.shape), 0.1

    scorer = scorer_of(context(true_pd, DATA[:300]))
    monkeypatch.setattr(type(scorer), "output_shapley", nothing_moves)
    assert "do not add up" in Run(true_pd, DATA[:300], "local_shap").errors["local_shap"]
