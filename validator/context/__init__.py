"""What every check is given: the model, the samples, random streams, and results that are computed once."""

import zlib
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from validator import formats
from validator.config import Settings
from validator.context.background import Background
from validator.errors import NotApplicable
from validator.inputs.bundle import Inputs
from validator.inputs.routes import Route, choose_route
from validator.inputs.samples import Rows, Sample
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, percentile_of
from validator.methods.scorers import Scorer
from validator.results import Results

T = TypeVar("T")


class Context:
    def __init__(
        self,
        inputs: Inputs,
        settings: Settings,
        selected: frozenset[str] = frozenset(),
        baseline: Results | None = None,
    ) -> None:
        self.inputs, self.settings, self.selected, self.baseline = inputs, settings, selected, baseline
        self.data, self.features = inputs.data, inputs.schema.features
        self.kinds = [feature.kind for feature in self.features]
        self.classification = inputs.task == "classification"
        self.computed: dict[Callable[..., Any], Any] = {}
        self.background = Background()

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that enabling one check moves no other's numbers."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def assume(self, assumption: str) -> None:
        if assumption not in self.inputs.assumptions:
            self.inputs.assumptions.append(assumption)

    # Each of these says why a check does not apply when what it asks for is absent.

    @property
    def scoring(self) -> Scoring:
        if self.inputs.scoring is None:
            raise NotApplicable("It needs the model itself, and only scores were given.")
        return self.inputs.scoring

    @property
    def reference(self) -> Sample:
        if self.inputs.reference is None:
            raise NotApplicable("It needs the development data: give --reference, or data.split in the config.")
        return self.inputs.reference

    @property
    def outcomes(self) -> Rows:
        if self.data.y is None:
            raise NotApplicable("It needs outcomes: name the column with --target.")
        return self.data.outcomes

    def need_classifier(self) -> None:
        if not self.classification:
            raise NotApplicable("It applies to PD models, and this is a regression.")

    def need_pd(self) -> None:
        self.need_classifier()
        if not self.inputs.score_is_pd:
            raise NotApplicable("It needs PDs, and the score column holds points. Give a column of PDs with --score.")

    def need_features(self) -> None:
        if not self.features:
            raise NotApplicable("It needs features: give the model, or list its inputs under model.features.")

    def labelled_rows(self) -> Rows:
        """Rows with both features and an outcome."""
        rows = self.data.rows.labelled
        if len(self.outcomes) < 20 or (self.classification and min(rows.defaults, len(rows) - rows.defaults) < 5):
            raise NotApplicable("It needs at least 20 rows with an outcome, and five of each class.")
        return rows

    @cached_property
    def population(self) -> Array:
        reference = self.inputs.reference
        return self.data.X if reference is None else np.vstack([self.data.X, reference.X])

    def route_of(self, scoring: Scoring) -> Route:
        rows = self.data.rows.draw(20_000 if scoring is self.inputs.scoring else 2_000, self.rng("route"))
        output = rows.score if scoring is self.inputs.scoring else scoring.output(rows.X)
        return choose_route(scoring, rows.X, output, self.population)

    @cached_property
    def route(self) -> Route:
        return self.route_of(self.scoring)

    @property
    def scorer(self) -> Scorer:
        return self.route.scorer

    def explained(self, predictions_per_row: int) -> Rows:
        return self.data.rows.draw(self.scorer.rows_for(predictions_per_row), self.rng("explained"))

    def coverage(self, rows: Rows) -> str:
        everyone = len(self.data.score)
        return (
            f"all {everyone:,} rows"
            if len(rows) == everyone
            else f"a seeded sample of {len(rows):,} of {everyone:,} rows"
        )

    @cached_property
    def ordinary(self) -> list[Array]:
        """Each feature's sorted values, without missing values and special codes."""
        return [np.sort(column[kind.ordinary(column)]) for kind, column in zip(self.kinds, self.data.X.T, strict=True)]

    def percentile(self, feature: int, values: Any) -> Any:
        return percentile_of(values, self.ordinary[feature])

    def subject(self, feature: int) -> dict[str, Any]:
        return {"feature": self.features[feature].name}

    def label(self, feature: int) -> str:
        return self.features[feature].label

    @cached_property
    def labels(self) -> dict[str, str]:
        return {feature.name: feature.label for feature in self.features}

    def column_label(self, name: str) -> str:
        """Of any column: a segment or a protected column need not be a feature."""
        return self.labels.get(name, name)

    @property
    def output_name(self) -> str:
        return "PD" if self.classification else "prediction"

    @property
    def output_format(self) -> formats.Format:
        return "percent" if self.classification and self.inputs.score_is_pd else "real"

    def show_output(self, value: float) -> str:
        return formats.show(value, self.output_format)

    def show_change(self, value: float) -> str:
        return formats.show(value, "points" if self.output_format == "percent" else "real")


def shared(compute: Callable[[Context], T]) -> Callable[[Context], T]:
    """Compute once a run, whichever check asks first."""

    @wraps(compute)
    def once(ctx: Context) -> T:
        if once not in ctx.computed:
            ctx.computed[once] = compute(ctx)
        return ctx.computed[once]

    return once
