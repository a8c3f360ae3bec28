"""Holds a model that is meant to be sound against the known PD."""

from functools import wraps

import numpy as np
from portfolios import TRUTH, expected_auc
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

ATTEMPTS = 40


def calibration_slope(scores, true_pd, weights):
    """Each row enters as a default and as a good, weighted by the chance of either."""
    log_odds = np.tile(logit(scores), 2)[:, None]
    outcomes = np.repeat([1, 0], len(scores))
    chances = np.r_[weights * true_pd, weights * (1 - true_pd)]
    return LogisticRegression(C=1e6, tol=1e-7).fit(log_odds, outcomes, chances).coef_.item()


def is_sound(book, model):
    rows = book.validation
    scores = book.predict(model, rows)
    true_pd = expit(rows[TRUTH].to_numpy())
    weights = np.asarray(rows.get("weight", np.ones(len(rows))))
    level = (weights @ scores) / (weights @ true_pd)
    slope = calibration_slope(scores, true_pd, weights)
    auc = expected_auc(scores, true_pd, weights)
    best_auc = expected_auc(true_pd, true_pd, weights)
    return abs(level - 1) <= 0.05 and abs(slope - 1) <= 0.07 and auc >= max(0.72, best_auc - 0.015)


def verified(build):
    """Makes a trial of a function that returns a portfolio and its model.

    An unlucky development sample can give a model that really is off, and a finding about it would
    be no false alarm, so such a draw is replaced. The validation outcomes play no part in this.
    """

    @wraps(build)
    def trial(rng):
        for _ in range(ATTEMPTS):
            book, model = build(rng)
            if is_sound(book, model):
                return book.submit(model)
        raise RuntimeError(f"{build.__name__} gave no sound model in {ATTEMPTS} attempts")

    return trial
