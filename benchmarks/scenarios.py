"""Sound models, and models with one planted defect, on simulated data whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from xgboost import XGBClassifier

SLOPES = np.array([0.8, 0.6, -0.5, 0.4, -0.35, 0.3, 0.25, -0.2, 0.3, 0.0])
NAMES = [f"x{j}" for j in range(len(SLOPES))]
DIRECTIONS = {
    name: {"direction": "increasing" if slope > 0 else "decreasing"}
    for name, slope in zip(NAMES, SLOPES, strict=True)
    if slope
}


def borrowers(rows, rng):
    """Ten mildly correlated features (x8 is missing for 15%), a segment and a protected group."""
    own = rng.normal(size=(rows, len(NAMES)))
    common = rng.normal(size=(rows, 1))
    X = pd.DataFrame(np.sqrt(0.8) * own + np.sqrt(0.2) * common, columns=NAMES)
    X["x8"] = X["x8"].mask(rng.random(rows) < 0.15)
    return X.assign(region=rng.choice(list("NESW"), rows), group=rng.choice(list("ab"), rows))


def linear(X):
    return X[NAMES].fillna(0).to_numpy() @ SLOPES


def curved(X):
    return linear(X) + 0.6 * np.tanh(2 * X.x1) + 0.4 * X.x3.clip(0)


def interacting(X):
    return curved(X) + 0.8 * ((X.x0 > 0) & (X.x2 < 0))


def _roles():
    return {"data": {"target": "default", "segments": ["region"], "protected": ["group"]}}


@dataclass
class Scenario:
    rows: int
    rate: float
    seed: list
    config: dict = field(default_factory=_roles)

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.development = borrowers(int(np.clip(1000 / self.rate, 10_000, 50_000)), self.rng)
        self.validation = borrowers(self.rows, self.rng)
        self.samples = (self.development, self.validation)

    def as_pd(self, score):
        """A scoring function whose mean PD is the scenario's default rate."""
        margins = score(self.development)
        shift = brentq(lambda shift: expit(margins + shift).mean() - self.rate, -30, 30)
        return lambda X: np.asarray(expit(score(X) + shift))

    def outcomes(self, truth):
        true_pd = self.as_pd(truth)
        for sample in self.samples:
            sample["default"] = (self.rng.random(len(sample)) < true_pd(sample)).astype(int)
        return true_pd

    def function(self, score, truth=linear):
        self.outcomes(truth)
        self.config["model"] = {"features": NAMES}
        return self.as_pd(score)

    def fitted(self, model, truth):
        self.outcomes(truth)
        return model.fit(self.development[NAMES], self.development["default"])

    def early_stopped(self, truth, **settings):
        self.outcomes(truth)
        cut = len(self.development) * 4 // 5
        train, stop = self.development[:cut], self.development[cut:]
        booster = XGBClassifier(
            n_estimators=400, max_depth=3, learning_rate=0.1, early_stopping_rounds=15, **settings
        )
        watched = [(stop[NAMES], stop["default"])]
        return booster.fit(train[NAMES], train["default"], eval_set=watched, verbose=False)

    def declare(self):
        self.config["features"] = DIRECTIONS
        return self


def _overfitted(s):
    return s.fitted(XGBClassifier(n_estimators=150, max_depth=6, learning_rate=0.3), curved)


def _level_off(s):
    true_pd = s.function(linear)
    return lambda X: true_pd(X) / 1.5


def _leak(s):
    s.outcomes(linear)
    for sample in s.samples:  # as with days past due, recorded after the default
        sample["x9"] += 2.7 * sample["default"]
    model = make_pipeline(SimpleImputer(), LogisticRegression())
    return model.fit(s.development[NAMES], s.development["default"])


def _shift(s):
    s.validation["x3"] += 0.7
    return s.function(linear)


def _distorted(s):
    for sample in s.samples:
        sample["x1"] = 0.95 * sample["x0"] + np.sqrt(1 - 0.95**2) * s.rng.normal(size=len(sample))
    return s.function(lambda X: linear(X) + 0.5 * (X.x0 - X.x1) ** 2)


def _weak_declared(s):
    return s.function(linear, lambda X: np.where(X.region == "N", 0.7, linear(X)))


def _weak_undeclared(s):
    s.config["data"]["segments"] = []
    return s.function(linear, lambda X: np.where(X.x9 > 0.67, 0.7, linear(X)))


def _proxy(s):
    for sample in s.samples:
        sample["x5"] += 1.5 * (sample["group"] == "b")
    return s.function(linear)


def _reversal(bend):
    return lambda s: s.declare().function(lambda X: linear(X) - bend(X))


def _slope_off(s):
    return s.function(lambda X: 1.6 * linear(X))


def _interaction(s):
    return s.function(lambda X: linear(X) + 0.5 * X.x0 * X.x2)


def _needless(s):
    return s.early_stopped(linear)


def _missing_reversed(s):
    return s.function(
        score=lambda X: linear(X) - 0.5 * X.x8.isna(),
        truth=lambda X: linear(X) + 0.7 * X.x8.isna(),
    )


def _logistic(s):
    return s.declare().fitted(make_pipeline(SimpleImputer(), LogisticRegression()), linear)


def _gam(s):
    regression = LogisticRegression(C=3, max_iter=500)
    return s.fitted(make_pipeline(SimpleImputer(), SplineTransformer(4), regression), curved)


def _monotone(s):
    signs = tuple(np.sign(SLOPES).astype(int).tolist())
    return s.declare().early_stopped(interacting, monotone_constraints=signs)


SOUND = {
    "logistic": _logistic,
    "GAM": _gam,
    "monotone booster": _monotone,
    "early-stopped booster": lambda s: s.early_stopped(interacting),
}


class Defect(NamedTuple):
    """How it is planted, the check and rules that should raise it, and the subject they name."""

    plant: Callable
    check: str
    rules: list[str]
    subject: str = ""


_IN_X0 = ("monotonicity", ["expected-direction"], "x0")
DEFECTS = {
    "Reversal, wide": Defect(_reversal(lambda X: 1.4 * X.x0.clip(0.5)), *_IN_X0),
    "Reversal, narrow": Defect(_reversal(lambda X: 0.7 * X.x0.between(0.5, 0.56)), *_IN_X0),
    "Reversal, in one segment": Defect(_reversal(lambda X: 1.2 * X.x0 * (X.x9 > 1.28)), *_IN_X0),
    "PD level off": Defect(_level_off, "calibration", ["pd-level"]),
    "PD slope off": Defect(_slope_off, "calibration", ["pd-slope"]),
    "Overfitting": Defect(_overfitted, "overfit", ["overfitting"]),
    "Leakage": Defect(_leak, "leakage", ["leaking-feature"], "x9"),
    "Shifted input": Defect(_shift, "drift", ["feature-drift"], "x3"),
    "Hidden interaction": Defect(_interaction, "interactions", ["strong-interaction"], "x0 / x2"),
    "PDP distorted by correlation": Defect(_distorted, "pdp_ale", ["distorted-effect"]),
    "Unstable reasons": Defect(
        _overfitted, "shap_stability", ["reasons-under-noise", "reasons-after-refit"]
    ),
    "Needless complexity": Defect(_needless, "gam_benchmark", ["gam-comparison"]),
    "Weak segment, declared": Defect(
        _weak_declared, "segments", ["segment-ranking", "segment-calibration"], "region / N"
    ),
    "Weak segment, found by search": Defect(
        _weak_undeclared, "segments", ["hidden-segment-ranking", "hidden-segment-calibration"], "x9"
    ),
    "Proxy for a protected group": Defect(_proxy, "fairness", ["protected-proxy"], "x5"),
    "Missing values scored the wrong way": Defect(
        _missing_reversed, "missing_values", ["missing-treatment"], "x8"
    ),
}
