"""Sound models, and models with one planted defect, on simulated data whose truth is known."""

from dataclasses import dataclass, field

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
    X = pd.DataFrame(
        np.sqrt(0.8) * rng.normal(size=(rows, len(NAMES)))
        + np.sqrt(0.2) * rng.normal(size=(rows, 1)),
        columns=NAMES,
    )
    X["x8"] = X["x8"].mask(rng.random(rows) < 0.15)
    return X.assign(region=rng.choice(list("NESW"), rows), group=rng.choice(list("ab"), rows))


def linear(X):
    return X[NAMES].fillna(0).to_numpy() @ SLOPES


def curved(X):
    return linear(X) + 0.6 * np.tanh(2 * X.x1) + 0.4 * X.x3.clip(0)


def interacting(X):
    return curved(X) + 0.8 * ((X.x0 > 0) & (X.x2 < 0))


@dataclass
class Scenario:
    rows: int
    rate: float
    seed: list
    config: dict = field(
        default_factory=lambda: {
            "data": {"target": "default", "segments": ["region"], "protected": ["group"]}
        }
    )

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
        train, stop = (
            self.development[: len(self.development) * 4 // 5],
            self.development[len(self.development) * 4 // 5 :],
        )
        booster = XGBClassifier(
            n_estimators=400, max_depth=3, learning_rate=0.1, early_stopping_rounds=15, **settings
        )
        return booster.fit(
            train[NAMES], train["default"], eval_set=[(stop[NAMES], stop["default"])], verbose=False
        )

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
    return make_pipeline(SimpleImputer(), LogisticRegression()).fit(
        s.development[NAMES], s.development["default"]
    )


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


SOUND = {
    "logistic": lambda s: s.declare().fitted(
        make_pipeline(SimpleImputer(), LogisticRegression()), linear
    ),
    "GAM": lambda s: s.fitted(
        make_pipeline(SimpleImputer(), SplineTransformer(4), LogisticRegression(C=3, max_iter=500)),
        curved,
    ),
    "monotone booster": lambda s: s.declare().early_stopped(
        interacting, monotone_constraints=tuple(np.sign(SLOPES).astype(int).tolist())
    ),
    "early-stopped booster": lambda s: s.early_stopped(interacting),
}

# Each defect: how it is planted, the check and rules that should raise it, and the subject that they should name.
DEFECTS = {
    "Reversal, wide": (
        lambda s: s.declare().function(lambda X: linear(X) - 1.4 * X.x0.clip(0.5)),
        "monotonicity",
        ["expected-direction"],
        "x0",
    ),
    "Reversal, narrow": (
        lambda s: s.declare().function(lambda X: linear(X) - 0.7 * X.x0.between(0.5, 0.56)),
        "monotonicity",
        ["expected-direction"],
        "x0",
    ),
    "Reversal, in one segment": (
        lambda s: s.declare().function(lambda X: linear(X) - 1.2 * X.x0 * (X.x9 > 1.28)),
        "monotonicity",
        ["expected-direction"],
        "x0",
    ),
    "PD level off": (_level_off, "calibration", ["pd-level"], ""),
    "PD slope off": (
        lambda s: s.function(lambda X: 1.6 * linear(X)),
        "calibration",
        ["pd-slope"],
        "",
    ),
    "Overfitting": (_overfitted, "overfit", ["overfitting"], ""),
    "Leakage": (_leak, "leakage", ["leaking-feature"], "x9"),
    "Shifted input": (_shift, "drift", ["feature-drift"], "x3"),
    "Hidden interaction": (
        lambda s: s.function(lambda X: linear(X) + 0.5 * X.x0 * X.x2),
        "interactions",
        ["strong-interaction"],
        "x0 / x2",
    ),
    "PDP distorted by correlation": (_distorted, "pdp_ale", ["distorted-effect"], ""),
    "Unstable reasons": (
        _overfitted,
        "shap_stability",
        ["reasons-under-noise", "reasons-after-refit"],
        "",
    ),
    "Needless complexity": (
        lambda s: s.early_stopped(linear),
        "gam_benchmark",
        ["gam-comparison"],
        "",
    ),
    "Weak segment, declared": (
        _weak_declared,
        "segments",
        ["segment-ranking", "segment-calibration"],
        "region / N",
    ),
    "Weak segment, found by search": (
        _weak_undeclared,
        "segments",
        ["hidden-segment-ranking", "hidden-segment-calibration"],
        "x9",
    ),
    "Proxy for a protected group": (_proxy, "fairness", ["protected-proxy"], "x5"),
    "Missing values scored the wrong way": (
        lambda s: s.function(
            lambda X: linear(X) - 0.5 * X.x8.isna(), lambda X: linear(X) + 0.7 * X.x8.isna()
        ),
        "missing_values",
        ["missing-treatment"],
        "x8",
    ),
}
