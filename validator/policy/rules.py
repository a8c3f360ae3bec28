"""Rule packs: data that say what is acceptable. Nothing in them is ever evaluated."""

import os
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from validator import yamlfile
from validator.config import Names, Text, Values, is_rule_file
from validator.errors import InputError, did_you_mean
from validator.formats import listing
from validator.results import Table, Task, find_metric
from validator.yamlfile import Document, Place, Strict

Catalogue = dict[str, dict[str, Table]]  # each check's tables
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Condition(Strict):
    above: float | None = Field(None, description="Holds when the number is greater than this.")
    below: float | None = Field(
        None, description="Holds when it is less than this. With both, either will do."
    )
    metric: str | None = Field(
        None, description="Another column of the same row, in place of the rule's metric."
    )
    bound: Literal["value", "low", "high", "change"] = Field(
        "value",
        description="Judge the value, an end of its interval, or its change since the baseline.",
    )

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give 'above' or 'below'")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("with 'below' greater than 'above', every value would meet it")
        return self

    def holds(self, value: float) -> bool:
        return (self.above is not None and value > self.above) or (
            self.below is not None and value < self.below
        )


def _listed(conditions: Any) -> Any:
    return (
        [] if conditions is None else conditions if isinstance(conditions, list) else [conditions]
    )


Conditions = Annotated[
    list[Condition],
    BeforeValidator(_listed, json_schema_input_type=Condition | list[Condition] | None),
]


class Rule(Strict):
    id: Text = Field(
        description="Stable name. In a pack that extends another, the same id changes that rule."
    )
    metric: str = Field("", description="check.metric, as `validate checks NAME` lists them.")
    warn: Conditions = Field(
        [], description="A condition, or a list of conditions that must all hold."
    )
    fail: Conditions = Field([], description="The same, for a failure.")
    where: dict[str, Values] = Field(
        {}, description="Only rows whose columns have these values, such as {feature: [a, b]}."
    )
    min_evidence: dict[str, float] = Field(
        {}, description="Least values of columns, such as {defaults: 20}; else not assessed."
    )
    required: bool = Field(False, description="If it cannot be assessed, the run is incomplete.")
    applies_to: Task | None = Field(None, description="Only for this kind of model.")
    enabled: bool = Field(True, description="false removes an inherited rule.")
    title: Text | None = Field(None, description="Headline of its finding.")
    says: Text | None = Field(
        None, description="What was seen; {column} is replaced by that column's value."
    )
    needs: Text = Field("", description="What to supply, said when there is no row to judge.")
    why: Text = Field("", description="Why it matters.")
    action: Text = Field("", description="What to do about a finding.")
    basis: Literal["convention", "own"] = Field(
        "own", description="Whether the threshold is common practice or the pack's own."
    )
    source: Text = Field("", description="Where the threshold comes from.")

    @property
    def check(self) -> str:
        return self.metric.partition(".")[0]

    @property
    def column(self) -> str:
        return self.metric.partition(".")[2]

    def is_for(self, task: Task) -> bool:
        return self.applies_to in (None, task)

    def column_of(self, condition: Condition) -> str:
        return (condition.metric or self.column).removeprefix(f"{self.check}.")


class Expectation(Strict):
    expects: Text = Field(description="What the regime asks to see.")
    evidence: Names = Field([], description="Checks that bear on it.")
    person: Text = Field("", description="What only a person can supply.")


class Regime(Strict):
    title: Text
    note: Text = ""
    expectations: list[Expectation] = []


class Pack(Strict):
    name: Text = Field("custom", description="Name in the report.")
    description: Text = Field("", description="What it is for.")
    extends: Text | None = Field(None, description="A built-in pack or a file to start from.")
    only: Names = Field(
        [], description="Run just these checks, unless the config or command line says otherwise."
    )
    enable: Names = Field([], description="Also run these checks.")
    rules: list[Rule] = []
    regime: Regime | None = Field(
        None, description="An appendix that maps a regime's expectations to the evidence."
    )

    @property
    def checks(self) -> list[str]:
        """Those that it asks for. A check that a rule names runs even if it is off by default."""
        return list(dict.fromkeys((self.only or [rule.check for rule in self.rules]) + self.enable))

    def rule(self, name: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.id == name), None)

    def selection(self, checks: Catalogue) -> dict[str, bool]:
        return dict.fromkeys(checks if self.only else [], False) | dict.fromkeys(self.checks, True)


def built_in_packs() -> dict[str, Path]:
    found = (Path(str(entry)) for entry in files("validator.rules").iterdir())
    return {path.stem: path for path in sorted(found) if path.suffix == ".yaml"}


def rule_files(source: Any) -> Iterator[Any]:
    """The user's own pack and the files that it extends, each before it is read. `load_pack` reports their faults."""
    folder, seen = Path(), set()
    while isinstance(source, Mapping) or (
        isinstance(source, str | Path) and is_rule_file(str(source))
    ):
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
        source, folder = document.content.get("extends"), document.folder


def load_pack(
    source: Any, catalogue: Catalogue, folder: Path | None = None, trail: tuple[Path, ...] = ()
) -> Pack:
    """The pack with all that it extends merged in, and every name in it verified."""
    if isinstance(source, str | Path):
        packs = built_in_packs()
        if not is_rule_file(str(source)) and str(source) not in packs:
            raise InputError(
                f"There is no rule pack '{source}' among {listing(packs, 9)}."
                + did_you_mean(source, packs)
            )
        source = packs.get(str(source)) or (folder or Path()) / source
        if source.resolve() in trail:
            raise InputError(f"The rule pack {source} extends itself.")
        trail += (source.resolve(),)
    document = yamlfile.read(source, "rule pack")
    own = document.parse(Pack)
    base = load_pack(own.extends, catalogue, document.folder, trail) if own.extends else Pack()
    rules = {rule.id: rule for rule in base.rules}
    for i, rule in enumerate(own.rules):
        if rule.id in (earlier.id for earlier in own.rules[:i]):
            raise document.error(("rules", i, "id"), f"duplicate rule '{rule.id}'.")
        if rule.id in rules:
            rules[rule.id] = _changed(rules[rule.id], rule, own.name)
        elif not rule.metric:
            raise document.error(
                ("rules", i),
                f"'{rule.id}' has no metric, and changes no inherited rule."
                + did_you_mean(rule.id, rules),
            )
        else:
            rules[rule.id] = rule
        _verify(rules[rule.id], catalogue, document, ("rules", i))
    named: list[tuple[Place, str]] = [
        ((key,), name) for key in ("only", "enable") for name in getattr(own, key)
    ]
    named += [
        (("regime",), name)
        for line in (own.regime.expectations if own.regime else [])
        for name in line.evidence
    ]
    for place, name in named:
        if name not in catalogue:
            raise document.error(place, f"unknown check '{name}'." + did_you_mean(name, catalogue))
    # A rule that this pack adds or requires must not be lost to a list of checks that leaves its own out.
    only, inherited = own.only or base.only, {rule.id for rule in base.rules}
    added = [rules[rule.id] for rule in own.rules if rule.required or rule.id not in inherited]
    needed = [rule.check for rule in added if rule.enabled and only and rule.check not in only]
    return own.model_copy(
        update={
            "rules": [rule for rule in rules.values() if rule.enabled],
            "only": only,
            "enable": base.enable + own.enable + needed,
            "regime": own.regime or base.regime,
        }
    )


def _changed(inherited: Rule, change: Rule, pack: str) -> Rule:
    fields = {name: getattr(change, name) for name in change.model_fields_set}
    if fields.keys() & {"warn", "fail"}:  # the inherited source does not vouch for a new threshold
        fields = {"source": f"Set in the pack '{pack}'.", "basis": "own"} | fields
    if "where" in fields:  # if no row matches now, the inherited advice would name the wrong cause
        fields = {"needs": ""} | fields
    if fields.get("metric", inherited.metric) != inherited.metric:
        return change
    return inherited.model_copy(update=fields)


def _verify(rule: Rule, catalogue: Catalogue, document: Document, place: Place) -> None:
    found = find_metric(catalogue.get(rule.check, {}), rule.column)
    if found is None:
        metrics = [
            f"{check}.{c.name}"
            for check, tables in catalogue.items()
            for t in tables.values()
            for c in t.columns
            if c.role == "metric"
        ]
        raise document.error(
            (*place, "metric"),
            f"unknown metric '{rule.metric}'." + did_you_mean(rule.metric, metrics),
        )
    if not rule.warn and not rule.fail:
        raise document.error(
            place, f"'{rule.id}' has neither 'warn' nor 'fail', so it could never be broken."
        )
    table = found[0]
    names = [column.name for column in table.columns]
    numbers = [column.name for column in table.columns if column.format != "text"]
    used = [("where", name, names) for name in rule.where] + [
        ("min_evidence", name, numbers) for name in rule.min_evidence
    ]
    used += [("says", name, names) for name in PLACEHOLDER.findall(rule.says or "")]
    for level in ("warn", "fail"):
        for condition in getattr(rule, level):
            used.append((level, rule.column_of(condition), numbers))
            if (
                condition.bound in ("low", "high")
                and rule.column_of(condition) in numbers
                and f"{rule.column_of(condition)}_low" not in names
            ):
                raise document.error(
                    (*place, level), f"'{rule.column_of(condition)}' has no interval."
                )
    for name, values in rule.where.items():
        column = table.column(name)
        if (
            column
            and column.format == "flag"
            and not (values and all(value in (True, False) for value in values))
        ):
            raise document.error((*place, "where"), f"'{name}' is true or false.")
    for key, name, valid in used:
        if name not in valid:
            raise document.error(
                (*place, key),
                f"'{name}' is not a column beside {rule.metric}." + did_you_mean(name, valid),
            )
