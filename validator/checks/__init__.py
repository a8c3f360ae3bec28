"""The checklist, in the order of the report. Checks measure; they never judge or draw."""

from importlib import import_module

from validator.checks.declare import Check, Measurement, Parameters, check
from validator.checks.tables import between, estimated, info, key, metric, table
from validator.results import Untested

__all__ = [
    "BUILT_IN",
    "Check",
    "Measurement",
    "Parameters",
    "Untested",
    "between",
    "check",
    "estimated",
    "info",
    "key",
    "metric",
    "table",
]

_NAMES = (
    "model_description",
    "data_quality",
    "leakage",
    "parity",
    "discrimination",
    "regression_fit",
    "overfit",
    "segments",
    "calibration",
    "backtest",
    "rating_scale",
    "drift",
    "comparison",
    "gam_benchmark",
    "scorecard_benchmark",
    "monotonicity",
    "pdp_ale",
    "interactions",
    "missing_values",
    "importance",
    "shap",
    "shap_stability",
    "local_shap",
    "lime",
    "explainer_accuracy",
    "cutoff",
    "what_if",
    "reason_codes",
    "fairness",
    "robustness",
    "feature_profiles",
    "remedies",
)
BUILT_IN: dict[str, Check] = {
    name: getattr(import_module(f"{__name__}.{name}"), name) for name in _NAMES
}
