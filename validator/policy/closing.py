"""Whether an earlier finding is closed: by a pass on its own terms, or by losing its subject."""

from dataclasses import dataclass
from functools import cached_property

from validator.formats import listing
from validator.policy.applying import apply
from validator.policy.comparability import changed, settings_behind
from validator.policy.findings import CLEAR, Ending, Finding, Terms
from validator.policy.identity import model_change
from validator.policy.loosening import how_loosened
from validator.policy.periods import is_left_behind
from validator.policy.rules import Pack, Rule
from validator.results import Results


@dataclass(frozen=True)
class LaterRun:
    results: Results
    findings: list[Finding]
    pack: Pack
    before: Results  # for rules on a change

    @cached_property
    def has_new_model(self) -> bool:
        return bool(model_change(self.results.run, self.before.run))

    def passes(self, rule: Rule, subject: str | None, old: Finding) -> bool:
        findings = apply(rule, self.results, self.before, [old])
        return any(found.subject == subject and found.status in CLEAR for found in findings)


def ending_of(old: Finding, later: LaterRun) -> Ending | None:
    """How the finding ends whatever the later run measures, if it does."""
    if later.has_new_model and _is_about_the_model(old, later):
        return "retired"
    if is_left_behind(old, later.results, later.before):
        return "past"
    return None


def _is_about_the_model(old: Finding, later: LaterRun) -> bool:
    """In doubt it is not, so that it stays open."""
    terms = old.terms or Terms(settings={})
    for rule in (terms.rule, later.pack.rule(old.rule)):
        if rule and rule.about:
            return rule.about == "model"
    check = later.before.checks.get(old.check) or later.results.checks.get(old.check)
    area = terms.area or (check.area if check else None)
    return area not in ("data", None)


def why_still_open(old: Finding, current: Finding | None, later: LaterRun) -> str:
    """Empty if it is closed. `current` is the later run's finding of the same id."""
    terms = old.terms or Terms(settings={})
    if _lost_its_feature(old, terms, later.results):
        return ""
    if old.check not in later.results.checks:
        return "Its check was not run."
    passes = current is not None and current.status in CLEAR
    if not passes and not _outgrown(old, terms, later):
        return "This run could not assess it."
    check = later.results.checks[old.check]
    if names := changed(settings_behind(check, old.column, old.features), terms.settings):
        return f"It passes now, but {listing(names)} changed since it was raised."
    if _has_another_yardstick(old, terms, later.results):
        return "It passes now, but the same model is measured against other earlier data."
    loosened = terms.rule and how_loosened(terms.rule, later.pack.rule(old.rule))
    if terms.rule and loosened and not later.passes(terms.rule, (current or old).subject, old):
        return "It passes only because its rule was loosened."
    rule = later.pack.rule(old.rule)
    if passes and rule and rule.changing_columns and not later.passes(rule, old.subject, old):
        return "It has not returned to where it was."
    return ""


def _lost_its_feature(old: Finding, terms: Terms, results: Results) -> bool:
    """If the model's files are the same, a column has only been renamed."""
    run = results.run
    if not run.has_model or (terms.model_hashes and terms.model_hashes == run.model_hashes):
        return False
    inputs = {name.casefold() for name in run.labels}
    return any(name.casefold() not in inputs for name in old.features)


def _has_another_yardstick(old: Finding, terms: Terms, results: Results) -> bool:
    """A model that was developed anew rightly has new development data."""
    now = results.checks[old.check].yardstick
    if terms.yardstick is None or (now and now.is_same(terms.yardstick)):
        return False
    hashes = results.run.model_hashes
    return not (terms.model_hashes and hashes and terms.model_hashes != hashes)


def _outgrown(old: Finding, terms: Terms, later: LaterRun) -> bool:
    """Whether the subject has left its rule's `where`, and gives no cause for concern there.

    A model that becomes additive leaves the rule for the others, and a direction that becomes a
    constraint leaves the rule for inferred ones.
    """
    rule = terms.rule
    if rule is None or not rule.where:
        return False
    on_metric = [finding for finding in later.findings if finding.metric == old.metric]
    same = [finding for finding in on_metric if finding.subject == old.subject]
    if any(finding.status not in CLEAR for finding in same):
        return False
    if same and later.passes(rule.model_copy(update={"where": {}}), old.subject, old):
        return True
    return not apply(rule, later.results, later.before)  # it is for another kind of subject
