"""What is different since the baseline run."""

from validator.policy import comparisons, files
from validator.policy.findings import Changes, JudgedRun
from validator.policy.loosening import how_loosened
from validator.policy.rules import Pack
from validator.policy.tracking import different, settings_of
from validator.results import Results


def describe(
    results: Results, pack: Pack, baseline: JudgedRun, incomparable: dict[str, str]
) -> Changes:
    now, before = results.run, baseline.results.run
    inputs = []
    if now.model_name != before.model_name:
        inputs.append(f"The baseline is of a model with another name: {before.model_name}.")
    inputs += map(str, files.differences(now, before))
    inputs += [
        f"Setting {key}: {old} is now {new}.".replace("None", "unset")
        for key, (old, new) in different(
            settings_of(results), settings_of(baseline.results)
        ).items()
    ]
    inputs += [
        f"{name} {old} is now {new}."
        for name, (old, new) in different(now.versions, before.versions).items()
        if old and new
    ]
    old_rules, rules = (
        {rule.id: rule for rule in one.rules} for one in (baseline.findings.pack, pack)
    )
    inputs += [
        f"The rule '{name}' is {'changed' if name in old_rules else 'new'}."
        for name, rule in rules.items()
        if rule.model_dump() != (old_rules[name].model_dump() if name in old_rules else None)
    ]
    loosened = [
        f"The rule '{name}' {how}."
        for name, old in old_rules.items()
        if (how := how_loosened(old, rules.get(name)))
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
        tables=[
            comparisons.metrics(results, baseline.results, pack, incomparable),
            comparisons.ranking(results, baseline.results),
        ],
        charts=comparisons.curves(results, baseline.results),
    )
