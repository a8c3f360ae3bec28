"""Today's rules on stored results, which may lack a column that a rule now reads."""

from typing import Any

from validator.policy.rules import LEVELS, PLACEHOLDER, Pack, Rule
from validator.results import Results, find_metric


def fitted_to_stored(pack: Pack, results: Results, stored: Pack) -> Pack:
    """What cannot be read is taken from the stored rule of that id, so that no finding lapses."""
    rules = [_fitted(rule, results, stored.rule(rule.id)) for rule in pack.rules]
    return pack.model_copy(update={"rules": rules})


def _fitted(rule: Rule, results: Results, earlier: Rule | None) -> Rule:
    if earlier is None or earlier.check != rule.check or rule.check not in results.checks:
        return rule
    tables = results.checks[rule.check].tables
    own = find_metric(tables, rule.column)
    found = own or find_metric(tables, earlier.column)
    if found is None:
        return rule
    held = {column.name for column in found[0].columns}
    taken: dict[str, Any] = {} if own else {"metric": earlier.metric}
    for level in LEVELS:
        others = set(map(rule.column_of, rule.every_condition(level))) - {rule.column}
        if not others <= held:
            taken[level] = getattr(earlier, level)
    if not set(PLACEHOLDER.findall(rule.says or "")) <= held:
        taken["says"] = earlier.says
    fitted = rule.model_copy(update=taken)
    return fitted if fitted.levels else earlier
