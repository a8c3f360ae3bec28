from importlib import import_module

import numpy as np
from helpers import Run, borrowers, logistic
from pytest import approx
from scipy.stats import ttest_1samp

DATA = borrowers()


def test_explainers_recover_a_known_ranking_better_than_chance():
    config = {"checks": {"explainer_accuracy": {"datasets": 3}}}
    run = Run(logistic(), DATA, "explainer_accuracy", config=config)
    assert min(row["magnitude"] for row in run.rows("explainer_accuracy.explainers")) > 0.6
    assert "not the model" in run.checks["explainer_accuracy"].summary


def test_the_study_has_the_weighted_default_rate_and_students_interval(monkeypatch):
    overlaps = [0.5, 0.6, 0.7]
    remaining = iter(overlaps)

    def recover(simulation, kind, seed):
        trial = {"rank_overlap": next(remaining), "magnitude": 1, "auc": 1, "recovered_ranks": [1]}
        return [trial | {"explainer": name} for name in ("shap", "permutation")]

    monkeypatch.setattr(import_module("validator.checks.explainer_accuracy"), "recover", recover)
    data = DATA.assign(w=np.where(DATA["default"], 1.0, 4.0))
    config = {"data": {"weight": "w"}, "checks": {"explainer_accuracy": {"datasets": 3}}}
    run = Run(logistic(), data, "explainer_accuracy", config=config)
    row = run.row("explainer_accuracy.explainers")
    interval = ttest_1samp(overlaps, 0).confidence_interval()
    assert (row["rank_overlap_low"], row["rank_overlap_high"]) == approx(tuple(interval))
    rate = np.average(data["default"], weights=data.w)
    assert f"{rate:.1%} defaults" in run.checks["explainer_accuracy"].notes[0]
