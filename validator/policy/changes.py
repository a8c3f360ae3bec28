"""What is different since the baseline run."""

from typing import Any

from validator.formats import listing
from validator.policy import comparisons, files
from validator.policy.comparability import not_comparable
from validator.policy.findings import Changes, Findings, JudgedRun
from validator.policy.identity import PAIRED, is_paired, model_change
from validator.policy.loosening import how_loosened
from validator.policy.rules import Pack
from validator.results import Results, Run
from validator.review import ReviewDecision

# Settings that change no number. Each file is read in its own encoding.
_NOT_MEASURED_WITH: dict[str, Any] = {
    **dict.fromkeys(("narrative", "waivers", "report", "rules"), True),
    "data": {"encoding"},
}


def describe(results: Results, pack: Pack, baseline: JudgedRun) -> Changes:
    before = baseline.results
    return Changes(
        baseline_created=before.run.created,
        baseline_verdict=baseline.findings.verdict,
        baseline_evidence_id=results.run.baseline_evidence_id,
        baseline_decision=_last_decision(baseline.findings),
        new_model=_new_model(results.run, before.run),
        inputs=_inputs(results.run, before.run) + _rules(pack, baseline.findings.pack),
        loosened=_loosened(results, pack, baseline),
        not_comparable=not_comparable(results, before),
        tables=[
            comparisons.metrics(results, before, pack),
            comparisons.ranking(results, before),
        ],
        charts=comparisons.curves(results, before),
    )


def _new_model(now: Run, before: Run) -> str | None:
    sentences = []
    if change := model_change(now, before):
        sentences.append(
            f"The model has changed since the last review: {change}. "
            "Findings about the old model are retired, and previous values are the old model's."
        )
    if is_paired(now, before):
        sentences.append(PAIRED)
    return " ".join(sentences) or None


def _inputs(now: Run, before: Run) -> list[str]:
    lines = []
    if now.model_name != before.model_name:
        lines.append(f"The baseline is of a model with another name: {before.model_name}.")
    lines += map(str, files.differences(now, before))
    lines += _features(now, before)
    settings = _settings(now)
    earlier = _settings(before)
    for name in earlier | settings:
        old, new = earlier.get(name), settings.get(name)
        if old != new:
            lines.append(f"Setting {name}: {_shown(old)} is now {_shown(new)}.")
    for name, old in before.versions.items():
        if (new := now.versions.get(name, old)) != old:
            lines.append(f"{name} {old} is now {new}.")
    return lines


def _features(now: Run, before: Run) -> list[str]:
    if not (now.has_model and before.has_model):
        return []
    lines = []
    for words, having, lacking in (("no longer uses", before, now), ("now uses", now, before)):
        if labels := [label for name, label in having.labels.items() if name not in lacking.labels]:
            lines.append(f"The model {words} {listing(labels, 8)}.")
    return lines


def _shown(value: Any) -> str:
    return "unset" if value is None else str(value)


def _settings(run: Run) -> dict[str, Any]:
    return _flat(run.settings.model_dump(mode="json", exclude=_NOT_MEASURED_WITH))


def _flat(content: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in content.items():
        name = prefix + key
        is_scale = name in ("decision.grades", "decision.master_scale")  # which is read as a whole
        if isinstance(value, dict) and not is_scale:
            flat |= _flat(value, f"{name}.")
        else:
            flat[name] = value
    return flat


def _rules(pack: Pack, earlier: Pack) -> list[str]:
    lines = []
    for rule in pack.rules:
        old = earlier.rule(rule.id)
        if old is None:
            lines.append(f"The rule '{rule.id}' is new.")
        elif old.model_dump() != rule.model_dump():
            lines.append(f"The rule '{rule.id}' is changed.")
    return lines


def _loosened(results: Results, pack: Pack, baseline: JudgedRun) -> list[str]:
    lines = []
    for old in baseline.findings.pack.rules:
        if old.is_for(results.run) and (how := how_loosened(old, pack.rule(old.id))):
            lines.append(f"The rule '{old.id}' {how}.")
    for name, check in baseline.results.checks.items():
        if name not in results.checks:
            lines.append(f"The check '{check.title}' is no longer run.")
    return lines


def _last_decision(judged: Findings) -> ReviewDecision:
    """Its conditions stand through quarters that have no review."""
    if judged.decision.outcome is None and judged.changes:
        return judged.changes.baseline_decision
    return judged.decision
