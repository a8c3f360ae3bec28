"""Rule packs: data that say what is acceptable. Nothing in them is ever evaluated."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from validator.config import Names, Text, Values
from validator.results import Run, Table
from validator.yamlfile import Strict

Catalogue = dict[str, dict[str, Table]]  # each check's tables
Level = Literal["fail", "incomplete", "warn", "note"]
LEVELS: tuple[Level, ...] = get_args(Level)  # gravest first
PLACEHOLDER = re.compile(r"\{(\w+)(?::ar)?\}")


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
    or_else: Condition | None = Field(
        None, description="Another condition, which will do in place of this one."
    )

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give 'above' or 'below'")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("with 'below' greater than 'above', every value would meet it")
        return self

    @property
    def alternatives(self) -> list[Condition]:
        """Itself first."""
        return [self, *(self.or_else.alternatives if self.or_else else [])]

    @property
    def is_on_the_value(self) -> bool:
        """Of the rule's own metric, so that its limits can be drawn beside that."""
        return self.metric is None and self.bound == "value"

    def holds(self, value: float) -> bool:
        is_above = self.above is not None and value > self.above
        is_below = self.below is not None and value < self.below
        return is_above or is_below


def _listed(conditions: Any) -> Any:
    if conditions is None:
        return []
    return conditions if isinstance(conditions, list) else [conditions]


Conditions = Annotated[
    list[Condition],
    BeforeValidator(_listed, json_schema_input_type=Condition | list[Condition] | None),
]


class Rule(Strict):
    id: Text = Field(
        description="Stable name. In a pack that extends another, the same id changes that rule."
    )
    metric: str = Field("", description="check.metric, as `validate checks NAME` lists them.")
    former_metric: str = Field(
        "", description="An earlier release's metric. A pack that names it keeps the other keys."
    )
    warn: Conditions = Field(
        [], description="A condition, or a list of conditions that must all hold."
    )
    fail: Conditions = Field([], description="The same, for a failure.")
    incomplete: Conditions = Field(
        [], description="The same, for a warning that also makes the run incomplete."
    )
    note: Conditions = Field([], description="The same, for a note, which changes no verdict.")
    where: dict[str, Values] = Field(
        {}, description="Only rows whose columns have these values, such as {feature: [a, b]}."
    )
    min_evidence: dict[str, float] = Field(
        {},
        description="Least values of columns, such as {defaults: 20}; "
        "with less, a row can still stop the run, and is otherwise not assessed.",
    )
    explains: Names = Field(
        [], description="Rules whose findings are symptoms of this one's, at its gravest level."
    )
    includes: Names = Field(
        [], description="Rules whose findings are merged into this one's, if about its subject."
    )
    required: bool = Field(False, description="If it cannot be assessed, the run is incomplete.")
    stands_in_for: Names = Field(
        [], description="Required rules that need not be assessed while this one has a finding."
    )
    caution: bool = Field(
        False, description="Its findings are also cautions, on page one and in a portfolio."
    )
    about: Literal["data", "model"] | None = Field(
        None,
        description="A new model retires only findings about the model. "
        "By default, those of checks in the area Data are about the data.",
    )
    ends_after: int | None = Field(
        None,
        ge=1,
        description="A period's finding becomes a note once this many latest periods all pass.",
    )
    applies_to: Literal["classification", "pd", "regression"] | None = Field(
        None,
        description="Only for this kind of model; `pd` is a classification that is not points.",
    )
    enabled: bool = Field(True, description="false removes an inherited rule.")
    title: Text | None = Field(None, description="Headline of its finding.")
    says: Text | None = Field(
        None,
        description="What was seen; {column} is replaced by that column's value, and "
        "{column:ar} by an AUC as an accuracy ratio.",
    )
    measure: Text | None = Field(None, description="Its metric's name on page one.")
    as_ar: Literal["auc", "auc_difference"] | None = Field(
        None, description="What its metric is, if page one is to show that as an accuracy ratio."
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

    @property
    def headline(self) -> str:
        return self.title or self.id.replace("-", " ").replace("_", " ").capitalize()

    @property
    def levels(self) -> dict[Level, list[Condition]]:
        """Those that it has conditions for, gravest first."""
        return {level: getattr(self, level) for level in LEVELS if getattr(self, level)}

    @property
    def first_limit(self) -> list[Condition]:
        """The conditions that a passing value is shown against."""
        return self.warn or self.incomplete or self.fail or self.note

    @property
    def changing_columns(self) -> set[str]:
        """Those whose change it judges."""
        every = [one for level in LEVELS for one in self.every_condition(level)]
        return {self.column_of(one) for one in every if one.bound == "change"}

    def every_condition(self, level: Level) -> list[Condition]:
        """With their alternatives."""
        return [one for condition in getattr(self, level) for one in condition.alternatives]

    def is_for(self, run: Run) -> bool:
        if self.applies_to == "pd":
            return run.task == "classification" and not run.has_points
        return self.applies_to in (None, run.task)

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
    chapters: Names = Field([], description="Titles that a starter review offers.")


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
