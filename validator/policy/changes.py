"""What is different since the baseline run."""

import math
from typing import Any

from validator.formats import listing, show
from validator.policy.findings import SEVERITY, Changes, Finding, JudgedRun
from validator.policy.rules import Condition, Pack, Rule
from validator.results import Chart, Column, Panel, Results, Series, Table, find_metric

# Settings that change what a check's numbers mean, beside its own parameters.
_MEANINGS = {
    "data.weight": None,
    "data.special_values": (
        "monotonicity",
        "pdp_ale",
        "missing_values",
        "data_quality",
        "drift",
        "what_if",
        "robustness",
    ),
    "decision.cutoff": ("fairness", "reason_codes"),
    "decision.grades": ("calibration", "rating_scale", "what_if", "robustness"),
    "decision.reason_baseline": ("reason_codes",),
    "decision.reason_floor": ("reason_codes",),
    "data.target": None,
    "data.event": None,
}


def _flat(value: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(value, dict) or prefix == "decision.grades":
        return {prefix: value}
    return {
        name: item for key, part in value.items() for name, item in _flat(part, f"{prefix}.{key}".lstrip(".")).items()
    }


def _different(now: dict[str, Any], before: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    now, before = _flat(now), _flat(before)
    return {key: (before.get(key), now.get(key)) for key in {**before, **now} if before.get(key) != now.get(key)}


def _settings(results: Results) -> dict[str, Any]:
    return results.run.config.model_dump(mode="json", exclude={"narrative", "waivers", "report", "rules"})


def not_comparable(results: Results, before: Results) -> dict[str, str]:
    settings = _different(_settings(results), _settings(before))
    reasons = {}
    for name, check in results.checks.items():
        if name in before.checks and check.status == before.checks[name].status == "measured":
            changed = list(_different(check.parameters, before.checks[name].parameters))
            changed += [
                key for key, checks in _MEANINGS.items() if key in settings and (checks is None or name in checks)
            ]
            if changed:
                reasons[name] = f"{listing(changed)} changed"
    return reasons


def track(findings: list[Finding], results: Results, baseline: JudgedRun) -> list[Finding]:
    """Marks open findings as new, repeated or worse, and returns the earlier ones that are no longer open."""
    before = {finding.id: finding for finding in baseline.findings.unresolved}
    now = {finding.id: finding for finding in findings}
    for finding in findings:
        if finding.open:
            old = before.get(finding.id)
            finding.trend = "new" if old is None else "worse" if _worse(finding, old) else "repeated"
            finding.since = old.since if old else finding.since
    earlier = []
    for old in before.values():
        current = now.get(old.id)
        if current is None or not current.open:
            # Only a pass closes a finding, or the feature's removal from the model. Skipping the check does not.
            feature = (old.subject or "").split(" / ")[0]
            removed = (
                feature in baseline.results.run.labels
                and bool(results.run.labels)
                and feature not in results.run.labels
            )
            trend = "closed" if removed or (current and current.status == "pass") else "not_reassessed"
            earlier.append(old.model_copy(update={"trend": trend}))
            if current and trend == "closed":
                current.trend = "closed"
    return earlier


def _worse(now: Finding, old: Finding) -> bool:
    step = SEVERITY[now.status] - SEVERITY[old.unwaived or old.status]
    if step or now.previous is None or now.value is None or now.limit != old.limit:
        return step < 0
    noise = _uncertainty(now.low, now.high, old.low, old.high)
    return now.excess > old.excess and abs(now.value - now.previous) > (
        0.1 * abs(now.previous) if noise is None else noise
    )


def _uncertainty(*ends: float | None) -> float | None:
    """Half-width of the 95% interval of a difference between two independent estimates."""
    low, high, old_low, old_high = ends
    if low is None or high is None or old_low is None or old_high is None:
        return None
    return math.hypot(high - low, old_high - old_low) / 2


def describe(results: Results, pack: Pack, baseline: JudgedRun, incomparable: dict[str, str]) -> Changes:
    now, before = results.run, baseline.results.run
    inputs = []
    if now.model_name != before.model_name:
        inputs.append(f"The baseline is of a model with another name: {before.model_name}.")
    for role in ("model", "data", "reference"):
        own, theirs = now.inputs.get(role), before.inputs.get(role)
        if own and theirs:
            same = (
                "cannot be compared"
                if not (own.sha256 and theirs.sha256)
                else "is the same"
                if own.sha256 == theirs.sha256
                else "has changed"
            )
            inputs.append(f"The {role} file {same}.")
        elif own or theirs:
            inputs.append(f"A {role} file is {'now' if own else 'no longer'} given.")
    inputs += [
        f"Setting {key}: {old} is now {new}.".replace("None", "unset")
        for key, (old, new) in _different(_settings(results), _settings(baseline.results)).items()
    ]
    inputs += [
        f"{name} {old} is now {new}."
        for name, (old, new) in _different(now.versions, before.versions).items()
        if old and new
    ]
    old_rules, rules = ({rule.id: rule for rule in one.rules} for one in (baseline.findings.pack, pack))
    inputs += [
        f"The rule '{name}' is {'changed' if name in old_rules else 'new'}."
        for name, rule in rules.items()
        if rule.model_dump() != (old_rules[name].model_dump() if name in old_rules else None)
    ]
    loosened = [
        f"The rule '{name}' {how}." for name, old in old_rules.items() if (how := _loosened(old, rules.get(name)))
    ]
    loosened += [
        f"The check '{check.title}' is no longer run."
        for name, check in baseline.results.checks.items()
        if name not in results.checks
    ]
    return Changes(
        baseline_created=before.created,
        baseline_verdict=baseline.findings.verdict,
        inputs=inputs,
        loosened=loosened,
        not_comparable=incomparable,
        tables=[_metrics(results, baseline.results, pack, incomparable), _ranking(results, baseline.results)],
        charts=_curves(results, baseline.results),
    )


def _implies(old: Condition, new: Condition, rule: Rule) -> bool:
    if (rule.column_of(old), old.bound) != (rule.column_of(new), new.bound):
        return False
    return (old.above is None or (new.above is not None and new.above <= old.above)) and (
        old.below is None or (new.below is not None and new.below >= old.below)
    )


def _loosened(old: Rule, new: Rule | None) -> str | None:
    if new is None or new.metric != old.metric:
        return "was removed" if new is None else "now judges another metric"
    for level, successors in (("fail", [new.fail]), ("warn", [new.warn, new.fail])):
        before = getattr(old, level)
        # As strict as before: whatever met all the old conditions meets all the new ones.
        if before and not any(
            after and all(any(_implies(o, n, old) for o in before) for n in after) for after in successors
        ):
            limits = [
                listing(
                    f"{side} {getattr(c, side):g}"
                    for c in cs
                    for side in ("above", "below")
                    if getattr(c, side) is not None
                )
                for cs in (before, successors[0])
            ]
            return f"was loosened: {level} {limits[0]} is now {limits[1] or 'absent'}"
    if old.required and not new.required:
        return "is no longer required"
    narrower = any(name not in old.where or set(old.where[name]) - set(values) for name, values in new.where.items())
    more_evidence = any(least > old.min_evidence.get(name, 0) for name, least in new.min_evidence.items())
    return (
        "was loosened: it applies in fewer cases"
        if narrower or more_evidence or new.applies_to not in (None, old.applies_to)
        else None
    )


def _text_table(title: str, heads: list[str], lines: list[list[str]], printed_rows: int) -> Table:
    return Table(
        title=title,
        columns=[Column(name=head, label=head) for head in heads],
        rows=[dict(zip(heads, line, strict=True)) for line in lines],
        printed_rows=printed_rows,
    )


def _metrics(results: Results, before: Results, pack: Pack, incomparable: dict[str, str]) -> Table:
    lines = []
    for metric in dict.fromkeys(
        ["discrimination.ar", "calibration.mean_pd", "calibration.default_rate", *(rule.metric for rule in pack.rules)]
    ):
        check, _, name = metric.partition(".")
        own, theirs = (
            find_metric(r.checks[check].tables, name) if check in r.checks else None for r in (results, before)
        )
        if (
            not own
            or not theirs
            or check in incomparable
            or not (own[0].rows and theirs[0].rows)
            or own[0].subject(own[0].rows[0])
        ):
            continue
        now, old, form = own[0].rows[0], theirs[0].rows[0], own[1].format
        if now.get(name) is not None and old.get(name) is not None and form != "flag":
            noise = _uncertainty(*(row.get(f"{name}_{end}") for row in (now, old) for end in ("low", "high")))
            change, unit = now[name] - old[name], "points" if form == "percent" else form
            beyond = (
                "no interval" if noise is None else f"{'yes' if abs(change) > noise else 'no'} (± {show(noise, unit)})"
            )
            lines.append(
                [
                    f"{results.checks[check].title}: {own[1].label}",
                    show(old[name], form),
                    show(now[name], form),
                    show(change, unit),
                    beyond,
                ]
            )
    return _text_table("Metrics", ["Metric", "Previous", "Now", "Change", "Beyond sampling error"], lines, 30)


def _ranking(results: Results, before: Results) -> Table:
    for check in ("shap", "importance"):
        tables = [r.checks[check].tables.get("features") if check in r.checks else None for r in (results, before)]
        if tables[0] and tables[1]:
            now, old = (
                {row["feature"]: rank for rank, row in enumerate(table.rows, 1)} for table in (tables[0], tables[1])
            )
            leaders = [name for name in {**now, **old} if min(now.get(name, 99), old.get(name, 99)) <= 8]
            lines = [
                [results.run.labels.get(name, name), str(old.get(name, "not used")), str(now.get(name, "not used"))]
                for name in leaders
            ]
            return _text_table(
                f"Ranking by {results.checks[check].title}", ["Feature", "Previous rank", "Rank now"], lines, 16
            )
    return _text_table("Ranking", [], [], 0)


def _curves(results: Results, before: Results) -> list[Chart]:
    def curves(run: Results) -> dict[str, Any]:
        return run.checks["pdp_ale"].memory.get("curves", {}) if "pdp_ale" in run.checks else {}

    now, old = curves(results), curves(before)
    panels = []
    for name in [name for name in now if name in old][:6]:
        inner = slice(2, -2) if len(now[name]["x"]) > 12 else slice(None)  # outliers would squeeze a real axis
        series = [
            Series(name=label, x=curve["x"][inner], y=curve["y"][inner])
            for label, curve in (("Now", now[name]), ("Previous", old[name]))
        ]
        panels.append(
            Panel(
                title=results.run.labels.get(name, name),
                series=series,
                y_format="percent" if results.run.task == "classification" else "real",
            )
        )
    return (
        [Chart(kind="curves", title="Average effect of the main drivers (PDP), now and before", panels=panels)]
        if panels
        else []
    )
