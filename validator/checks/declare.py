"""How a check is declared: parameters, tables, and one function whose docstring is its method."""

import inspect
import typing
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from validator.config import setting_names
from validator.context import Context
from validator.data.calendar import is_usual_horizon
from validator.results import (
    AREAS,
    Challenge,
    Chart,
    Curve,
    Headline,
    Panel,
    Row,
    Table,
    Task,
    Trial,
    Untested,
    Yardstick,
)
from validator.yamlfile import Strict

OUTCOMES = ("data.target", "data.event", "data.horizon")
PER_FEATURE = "features.*."  # a setting named so bears only on the rows about that feature
SPECIAL_VALUES = ("data.special_values", "features.*.special_values")
DIRECTIONS = ("features.*.direction", "features.*.levels", "features.*.categorical")


class Parameters(Strict):
    def verify(self, ctx: Context) -> None:
        """Raise InputError for what only the model and data show to be wrong. Runs first."""

    def prepare(self, ctx: Context) -> None:
        """Order slow work early. The check must give the same result without this call."""

    @classmethod
    def orders_slow_work(cls) -> bool:
        return cls.prepare is not Parameters.prepare


class CaseParameters(Parameters):
    cases: int = Field(
        5, ge=1, le=50, description="Borrowers explained, unless the config's cases name them."
    )


@dataclass
class Measurement:
    summary: str
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)  # for this check in the next run
    doubt: str | None = None  # why the numbers can warn or fail, but not pass
    applicable: bool = True  # false: the summary says why not, and only the memory is kept
    untested: list[Untested] = field(default_factory=list)
    yardstick: Yardstick | None = None
    features_of: dict[str, list[str]] = field(default_factory=dict)  # if no key names them
    periods: list[str] = field(default_factory=list)  # subjects, in order, if no key says so
    area: str | None = None  # of the report, if for these inputs it is not the check's usual one
    challenge: Challenge | None = None  # for page one
    headline: Headline | None = None  # for page one
    gist: str = ""  # a sentence for the opening of page one
    picture: Panel | None = None  # for page one
    trials: dict[str, Trial] = field(default_factory=dict)  # by the subject of a row
    files: dict[str, str] = field(default_factory=dict)
    ranking: list[str] = field(default_factory=list)  # features; set beside the baseline's
    effects: dict[str, Curve] = field(default_factory=dict)  # by feature; drawn with the baseline's


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    area: str
    method: str
    parameters: type[Parameters]
    tables: dict[str, Table]
    measure: Callable[[Context, Any], Measurement]
    by_default: bool
    revision: int
    depends_on: tuple[str, ...]
    expected_for: Task | None
    advisory: bool = False
    explainer: bool = False

    def settings_used(self, ctx: Context) -> dict[str, Any]:
        content = ctx.settings.model_dump(mode="json")
        if is_usual_horizon(ctx.data.dates, ctx.settings.data):  # stating it changes nothing
            content["data"]["horizon"] = None
        used = {}
        for name in self.depends_on:
            if not name.startswith(PER_FEATURE):
                section, _, key = name.partition(".")
                used[name] = content[section][key] if key else content[section]
        return used

    def feature_settings_used(self, ctx: Context) -> dict[str, dict[str, Any]]:
        """For the features that have any."""
        keys = {name.removeprefix(PER_FEATURE) for name in self.depends_on if PER_FEATURE in name}
        used = {}
        for feature in ctx.features:
            if own := feature.settings.model_dump(include=keys, exclude_defaults=True):
                used[feature.name] = own
        return used


def check(
    title: str,
    area: str = "other",
    *,
    by_default: bool = True,
    revision: int = 1,
    depends_on: Sequence[str] = (),
    uses_outcomes: bool = True,
    expected_for: Task | None = None,
    advisory: bool = False,
    explainer: bool = False,
    **tables: Table,
) -> Callable[[Any], Check]:
    """Turns a function into a check.

    `depends_on` names the settings that change what its numbers mean, beside its parameters, the
    weights and, if it `uses_outcomes`, the outcome's definition. Runs that differ in one are not
    compared. For a model of another task than `expected_for`, the report does not mention it.
    An `advisory` check runs last, knows the findings, and has no effect on the verdict. An
    `explainer` that raises nothing stands in an appendix.
    """
    if area not in AREAS:
        raise ValueError(f"area must be one of {list(AREAS)}")
    depends_on = [*depends_on, *(name for table in tables.values() for name in table.depends_on)]
    if unknown := set(depends_on) - setting_names():
        raise ValueError(f"depends_on names no setting: {sorted(unknown)}")
    _refuse_shared_metric_names(tables)
    outcomes = OUTCOMES if uses_outcomes else ()

    def declare(function: Callable[[Context, Any], Measurement]) -> Check:
        second_argument = list(inspect.signature(function).parameters)[1]
        return Check(
            name=function.__name__,
            title=title,
            area=area,
            method=inspect.getdoc(function) or "",
            parameters=typing.get_type_hints(function).get(second_argument, Parameters),
            tables=tables,
            measure=function,
            by_default=by_default,
            revision=revision,
            depends_on=tuple(dict.fromkeys(["data.weight", *depends_on, *outcomes])),
            expected_for=expected_for,
            advisory=advisory,
            explainer=explainer or area == "explanations",
        )

    return declare


def _refuse_shared_metric_names(tables: dict[str, Table]) -> None:
    columns = [column for table in tables.values() for column in table.columns]
    uses = Counter(column.name for column in columns)
    for column in columns:
        if column.role == "metric" and uses[column.name] > 1:
            raise ValueError(f"metric '{column.name}' shares its name")
