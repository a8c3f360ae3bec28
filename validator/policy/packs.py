"""Reads rule packs, merges what they extend, and verifies every name in them."""

import os
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from validator import yamlfile
from validator.config import is_rule_file
from validator.errors import InputError, did_you_mean
from validator.formats import listing
from validator.policy.rules import LEVELS, PLACEHOLDER, Catalogue, Pack, Rule
from validator.results import Table, find_metric
from validator.yamlfile import Document, Place


def built_in_packs() -> dict[str, Path]:
    found = (Path(str(entry)) for entry in files("validator.rules").iterdir())
    return {path.stem: path for path in sorted(found) if path.suffix == ".yaml"}


def rule_files(source: Any) -> Iterator[Any]:
    """The user's own pack and the files that it extends, each before it is read.

    `load_pack` reports their faults.
    """
    folder = Path()
    seen = set()
    while isinstance(source, Mapping) or _names_a_file(source):
        if not isinstance(source, Mapping):
            source = folder / source
            if os.path.realpath(source) in seen:
                return
            seen.add(os.path.realpath(source))
        yield source
        if isinstance(source, Path) and not os.path.isfile(source):  # a pipe can be read only once
            return
        try:
            document = yamlfile.read(source, "rule pack")
        except InputError:
            return
        source = document.content.get("extends")
        folder = document.folder


def _names_a_file(source: Any) -> bool:
    return isinstance(source, str | Path) and is_rule_file(str(source))


def load_pack(
    source: Any, catalogue: Catalogue, folder: Path | None = None, trail: tuple[Path, ...] = ()
) -> Pack:
    """The pack with all that it extends merged in, and every name in it verified."""
    if isinstance(source, str | Path):
        source = _locate(source, folder or Path())
        if source.resolve() in trail:
            raise InputError(f"The rule pack {source} extends itself.")
        trail += (source.resolve(),)
    document = yamlfile.read(source, "rule pack")
    own = document.parse(Pack)
    base = load_pack(own.extends, catalogue, document.folder, trail) if own.extends else Pack()
    rules = _merged_rules(own, base, catalogue, document)
    _verify_check_names(own, catalogue, document)
    _verify_rule_names(own, rules, document)
    only = own.only or base.only
    # A rule that this pack adds or requires brings its check, even if `only` leaves that out.
    added = [rules[rule.id] for rule in own.rules if rule.required or not base.rule(rule.id)]
    needed = [rule.check for rule in added if rule.enabled and only and rule.check not in only]
    return own.model_copy(
        update={
            "rules": [rule for rule in rules.values() if rule.enabled],
            "only": only,
            "enable": base.enable + own.enable + needed,
            "regime": own.regime or base.regime,
        }
    )


def _locate(name: str | Path, folder: Path) -> Path:
    if _names_a_file(name):
        return folder / name
    packs = built_in_packs()
    if str(name) not in packs:
        problem = f"There is no rule pack '{name}' among {listing(packs, 9)}."
        raise InputError(problem + did_you_mean(name, packs))
    return packs[str(name)]


def _merged_rules(
    own: Pack, base: Pack, catalogue: Catalogue, document: Document
) -> dict[str, Rule]:
    rules = {rule.id: rule for rule in base.rules}
    for i, rule in enumerate(own.rules):
        if own.rule(rule.id) is not rule:
            raise document.error(("rules", i, "id"), f"duplicate rule '{rule.id}'.")
        if rule.id in rules:
            rules[rule.id] = _changed(rules[rule.id], rule, own.name)
        elif rule.metric:
            rules[rule.id] = rule
        else:
            problem = f"'{rule.id}' has no metric, and changes no inherited rule."
            raise document.error(("rules", i), problem + did_you_mean(rule.id, rules))
        _verify(rules[rule.id], catalogue, document, ("rules", i))
    return rules


def _verify_check_names(pack: Pack, catalogue: Catalogue, document: Document) -> None:
    expectations = pack.regime.expectations if pack.regime else []
    evidence = [name for line in expectations for name in line.evidence]
    for key, names in (("only", pack.only), ("enable", pack.enable), ("regime", evidence)):
        for name in names:
            if name not in catalogue:
                problem = f"unknown check '{name}'." + did_you_mean(name, catalogue)
                raise document.error((key,), problem)


def _verify_rule_names(pack: Pack, rules: dict[str, Rule], document: Document) -> None:
    for i, rule in enumerate(pack.rules):
        for key in ("explains", "includes", "stands_in_for"):
            names = getattr(rule, key)
            for name in names:
                if name not in rules or name == rule.id:
                    problem = f"there is no other rule '{name}'." + did_you_mean(name, rules)
                    raise document.error(("rules", i, key), problem)


def _changed(inherited: Rule, change: Rule, pack: str) -> Rule:
    fields = {name: getattr(change, name) for name in change.model_fields_set}
    if fields.keys() & set(LEVELS):  # the inherited source does not vouch for a new threshold
        fields = {"source": f"Set in the pack '{pack}'.", "basis": "own"} | fields
    if "where" in fields:  # if no row matches now, the inherited advice would name the wrong cause
        fields = {"needs": ""} | fields
    if fields.get("metric", inherited.metric) not in (inherited.metric, inherited.former_metric):
        return change
    return inherited.model_copy(update=fields)


def _verify(rule: Rule, catalogue: Catalogue, document: Document, place: Place) -> None:
    found = find_metric(catalogue.get(rule.check, {}), rule.column)
    if found is None:
        problem = f"unknown metric '{rule.metric}'."
        nearest = did_you_mean(rule.metric, _metrics(catalogue))
        raise document.error((*place, "metric"), problem + nearest)
    if any(table.is_judged_later for table in catalogue[rule.check].values()):
        problem = f"'{rule.check}' is advice, and no rule may make a verdict of it."
        raise document.error((*place, "metric"), problem)
    if not rule.levels:
        problem = f"'{rule.id}' has neither 'warn' nor 'fail', so it could never be broken."
        raise document.error(place, problem)
    for key, problem in _mistakes(rule, found[0]):
        raise document.error((*place, key), problem)


def _metrics(catalogue: Catalogue) -> Iterator[str]:
    for check, tables in catalogue.items():
        for table in tables.values():
            yield from (f"{check}.{one.name}" for one in table.columns if one.role == "metric")


def _mistakes(rule: Rule, table: Table) -> Iterator[tuple[str, str]]:
    """In the columns that a rule names, each with the key under which it stands."""
    names = [column.name for column in table.columns]
    numbers = [column.name for column in table.columns if column.format != "text"]
    used = [("where", name, names) for name in rule.where]
    used += [("min_evidence", name, numbers) for name in rule.min_evidence]
    used += [("says", name, names) for name in PLACEHOLDER.findall(rule.says or "")]
    for level in LEVELS:
        for condition in rule.every_condition(level):
            name = rule.column_of(condition)
            used.append((level, name, numbers))
            lacks_interval = name in numbers and f"{name}_low" not in names
            if condition.bound in ("low", "high") and lacks_interval:
                yield level, f"'{name}' has no interval."
    for name, values in rule.where.items():
        column = table.column(name)
        yes_or_no = values and all(value in (True, False) for value in values)
        if column and column.format == "flag" and not yes_or_no:
            yield "where", f"'{name}' is true or false."
    for key, name, valid in used:
        if name not in valid:
            yield key, f"'{name}' is not a column beside {rule.metric}." + did_you_mean(name, valid)
