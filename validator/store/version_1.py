"""Migrates a run of format 1 to format 2. It only adds.

Format 1 left to convention what format 2 declares, so the conventions of that time stand here.
"""

import re
from typing import Any

from validator.policy.findings import JudgedRun

Json = dict[str, Any]

_KINDS = {
    **dict.fromkeys(("feature", "other"), "feature"),
    **dict.fromkeys(("by", "protected"), "column"),
    **dict.fromkeys(("group", "segment"), "group"),
    **{name: name for name in ("period", "grade", "case")},
}
_TRACKED = ("discrimination.ar", "calibration.mean_pd", "calibration.default_rate")
_SPECIAL = ["data.special_values", "features.special_values"]
_DIRECTIONS = ["features.direction", "features.levels", "features.categorical"]
_DEPENDS_ON = {
    **dict.fromkeys(("pdp_ale", "missing_values", "drift"), _SPECIAL),
    "data_quality": [*_SPECIAL, "data.segments", "data.protected"],
    **dict.fromkeys(("calibration", "rating_scale"), ["decision.grades"]),
    "monotonicity": [*_SPECIAL, *_DIRECTIONS],
    "what_if": [*_SPECIAL, *_DIRECTIONS, "decision.grades"],
    "robustness": [*_SPECIAL, "decision.grades"],
    "fairness": ["decision.cutoff"],
    "reason_codes": ["decision.cutoff", "decision.reason_baseline", "decision.reason_floor"],
    "parity": ["data.score"],
    "overfit": ["model.initial_auc"],
}
_BAND = re.compile(r"over \S+, up to (\S+)|up to (\S+)|over \S+")


def migrate_results(results: Json) -> None:
    results["run"]["predates"] = [
        "backtest",
        "comparison",
        "cutoff",
        "remedies",
        "model_description",
        "feature_profiles",
    ]
    run = results["run"]
    run["has_model"] = not run["model_kind"].startswith("scores in the column")
    for name, check in results["checks"].items():
        check["settings"] = _settings(name, run["config"])
        check["feature_settings"] = _feature_settings(name, run)
        check["expected"] = name != "regression_fit" or run["task"] == "regression"
        check["challenge"] = check["memory"].get("challenger")
        if name == "drift" and check["memory"]:
            check["yardstick"] = _yardstick(check["memory"])
        if name == "pdp_ale":
            check["effects"] = check["memory"].get("curves", {})
        if name in ("shap", "importance") and "features" in check["tables"]:
            check["ranking"] = [row["feature"] for row in check["tables"]["features"]["rows"]]
        for table in check["tables"].values():
            for column in table["columns"]:
                _declare(column, name)
    results["schema_version"] = 2


def _yardstick(profile: Json) -> Json:
    metrics = ["score_psi", "psi", "period_psi", "score_contribution"]
    return {"metrics": metrics, "rows": profile["rows"], "mean_score": profile["mean"]}


def _declare(column: Json, check: str) -> None:
    name = column["name"]
    if column["role"] == "key":
        column["kind"] = _KINDS.get(name, "other")
    if name in ("doubt", "definition"):
        column["purpose"] = name
    column["tracked"] = f"{check}.{name}" in _TRACKED


def _settings(check: str, config: Json) -> Json:
    settings = {}
    for name in ("data.weight", "data.target", "data.event", *_DEPENDS_ON.get(check, [])):
        section, key = name.split(".")
        if section != "features" and key in config.get(section, {}):
            settings[name] = config[section][key]
    if "decision.grades" in _DEPENDS_ON.get(check, []):  # there was no other source of grades
        settings |= {"decision.master_scale": {}, "data.grade": None}
    return settings


def _feature_settings(check: str, run: Json) -> dict[str, Json]:
    names = [name for name in _DEPENDS_ON.get(check, []) if name.startswith("features.")]
    keys = [name.removeprefix("features.") for name in names]
    features = {_letters(name): name for name in run["labels"]}
    found = {}
    for typed, entry in run["config"].get("features", {}).items():
        own = {key: entry[key] for key in keys if entry.get(key)}
        if "special_values" in keys and entry.get("special_values") == []:
            own["special_values"] = []  # it overrules data.special_values
        if own:
            found[typed if typed in run["labels"] else features.get(_letters(typed), typed)] = own
    return found


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def migrate_findings(findings: Json, results: Json) -> None:
    """`results` have been migrated."""
    rules = {rule["id"]: rule for rule in findings["pack"]["rules"]}
    model = results["run"]["inputs"].get("model")
    still_open = [finding for finding in findings["findings"] if finding["since"]]
    for finding in (*findings["findings"], *findings["earlier"]):
        finding["features"] = _features(finding, results)
    for finding in (*still_open, *findings["earlier"]):
        settings = _settings_behind(finding, results)
        check = results["checks"].get(finding["metric"].partition(".")[0], {})
        finding["terms"] = {
            "settings": settings,
            "rule": rules.get(finding["rule"]),
            "yardstick": check.get("yardstick"),
            "model_hashes": [model["sha256"]] if model and model["sha256"] else None,
        }
        finding["later_id"] = _id_without_bounds(finding, results)
    findings["schema_version"] = 2


def _table(finding: Json, results: Json) -> Json | None:
    check, _, metric = finding["metric"].partition(".")
    for table in results["checks"].get(check, {}).get("tables", {}).values():
        if any(column["name"] == metric for column in table["columns"]):
            return table
    return None


def _keys(table: Json) -> list[Json]:
    return [column for column in table["columns"] if column["role"] == "key"]


def _features(finding: Json, results: Json) -> list[str]:
    """None are known for an earlier finding whose check did not run."""
    table = _table(finding, results)
    if table is None or not finding["subject"]:
        return []
    keys = _keys(table)
    parts = finding["subject"].split(" / ") if keys[1:] else [finding["subject"]]
    if len(parts) != len(keys):
        return []
    return [part for part, key in zip(parts, keys, strict=True) if key["kind"] == "feature"]


def _settings_behind(finding: Json, results: Json) -> Json:
    name = finding["metric"].partition(".")[0]
    run = results["run"]
    settings = _settings(name, run["config"])
    by_feature = _feature_settings(name, run)
    for feature in finding["features"]:
        settings[f"features.{feature}"] = by_feature.get(feature, {})
    return results["checks"].get(name, {}).get("parameters", {}) | settings


def _id_without_bounds(finding: Json, results: Json) -> str | None:
    """A band of numbers was named by its bounds, as in 'age / up to 29.2', and is by its place."""
    table = _table(finding, results)
    column, _, band = (finding["subject"] or "").rpartition(" / ")
    upper = _upper_bound(band)
    if table is None or upper is None or [k["kind"] for k in _keys(table)] != ["column", "group"]:
        return None
    by, group = (key["name"] for key in _keys(table))
    uppers = {_upper_bound(row[group]) for row in table["rows"] if row[by] == column}
    bounds = sorted(bound for bound in uppers if bound is not None and bound < float("inf"))
    if upper == float("inf"):
        place = 5
    elif band.startswith("up to"):
        place = 1
    elif len(bounds) == 4:  # a finding of an earlier run has that run's bounds
        place = 1 + min(range(1, 4), key=lambda i: abs(bounds[i] - upper))
    else:  # ties joined some fifths, and the results do not say which
        return None
    return f"{finding['rule']}:{column} / band {place} of 5"


def _upper_bound(band: str) -> float | None:
    match = _BAND.fullmatch(band)
    try:
        return float(match[1] or match[2] or "inf") if match else None
    except ValueError:  # a user's own label
        return None


def inherit_terms(run: JudgedRun, baseline: JudgedRun) -> None:
    """A finding that a run only carried was raised on the terms that its baseline shows."""
    raised = {finding.id: finding for finding in baseline.findings.unresolved}
    for finding in run.findings.earlier:
        if original := raised.get(finding.id):
            finding.terms = original.terms
            finding.features = original.features
            finding.later_id = original.later_id
