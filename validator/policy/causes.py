"""Which findings are symptoms or parts of others, as the rules declare."""

from validator.policy.findings import Finding
from validator.policy.rules import Pack, Rule


def link(findings: list[Finding], pack: Pack) -> None:
    """Gives each symptom the id of its root cause. A waived finding is neither.

    `findings` stand in the pack's order, which decides between causes of equal severity.
    """
    rules = {rule.id: rule for rule in pack.rules}
    standing = [finding for finding in findings if finding.raised and finding.status != "waived"]
    standing.sort(key=lambda finding: finding.severity)
    by_rule: dict[str, list[Finding]] = {}
    for finding in standing:
        by_rule.setdefault(finding.rule, []).append(finding)

    causes: dict[str, Finding] = {}
    for cause in standing:
        rule = rules[cause.rule]
        for name in rule.explains + rule.includes:
            for symptom in by_rule.get(name, []):
                is_free = symptom.id not in causes and _root(cause, causes) is not symptom
                if is_free and _accounts_for(cause, rule, symptom):
                    causes[symptom.id] = cause
    for symptom in standing:
        if symptom.id in causes:
            _attach(symptom, _root(symptom, causes))


def _root(finding: Finding, causes: dict[str, Finding]) -> Finding:
    while finding.id in causes:
        finding = causes[finding.id]
    return finding


def _accounts_for(cause: Finding, rule: Rule, symptom: Finding) -> bool:
    at_its_gravest = cause.level == next(iter(rule.levels))
    if symptom.rule in rule.explains and at_its_gravest and symptom.open:
        return True
    if symptom.rule not in rule.includes or cause.status == "note":
        return False
    if cause.features and symptom.features:
        return not set(cause.features).isdisjoint(symptom.features)
    # A finding about the whole portfolio includes those about its grades, and the like.
    return cause.subject in (None, symptom.subject)


def _attach(symptom: Finding, root: Finding) -> None:
    symptom.cause = root.id
    if root.level == "incomplete" and symptom.status == "fail":
        symptom.status = "warn"  # the fault is in the evidence, and may not be in the model
