"""What every check is given: the model, the samples, random streams, and results that are computed once."""

import zlib
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from validator import formats, limits
from validator.config import Settings
from validator.data.samples import Rows, Sample
from validator.errors import NotApplicable, brief
from validator.inputs.routes import Route, choose_route
from validator.inputs.run_inputs import Inputs
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, percentile_of
from validator.methods.scorers import Scorer, Unscored
from validator.results import Results
from validator.threads import Background

T = TypeVar("T")


class Context:
    def __init__(
        self,
        inputs: Inputs,
        settings: Settings,
        selected: frozenset[str] = frozenset(),
        baseline: Results | None = None,
    ) -> None:
        self.inputs, self.settings, self.selected, self.baseline = (
            inputs,
            settings,
            selected,
            baseline,
        )
        self.data, self.features = inputs.data, inputs.schema.features
        self.kinds = [feature.kind for feature in self.features]
        self.classification = inputs.task == "classification"
        self.computed: dict[Callable[..., Any], Any] = {}
        self.failed: dict[Callable[..., Any], Exception] = {}
        self.unscored: list[Unscored] = []  # met by the check that is running
        self.unscored_in: dict[Callable[..., Any], list[Unscored]] = {}
        self.background = Background()
        self.assumptions = list(inputs.assumptions)
        self.cautions = list(inputs.cautions)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that enabling one check moves no other's numbers."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def too_few(self, rows: Rows) -> bool:
        """Whether this group's PDs and outcomes would tell of single borrowers."""
        return rows.borrowers < self.smallest_group

    @property
    def smallest_group(self) -> int:
        return 1 if self.settings.report.show_borrowers else limits.SMALLEST_GROUP

    def optional(self, what: str, compute: Callable[[], T], notes: list[str]) -> T | None:
        """For a part that a check can do without, and that rests on other work: its failure stops only that part."""
        before = len(self.unscored)
        try:
            found = compute()
        except NotApplicable:
            return None
        except Exception as error:
            notes.append(f"Left out: {what}, since computing it failed ({brief(error)}).")
            return None
        finally:
            met_unscored = len(self.unscored) > before
            del self.unscored[before:]
        if met_unscored:
            notes.append(f"Left out: {what}, since the model gives some altered rows no score.")
            return None
        return found

    # Each of these says why a check does not apply when what it asks for is absent.

    @property
    def scoring(self) -> Scoring:
        self.need_model()
        assert self.inputs.scoring is not None
        return self.inputs.scoring

    @property
    def reference(self) -> Sample:
        if self.inputs.reference is None:
            raise NotApplicable(
                "It needs the development data: give --reference, or data.split in the config."
            )
        return self.inputs.reference

    @property
    def outcomes(self) -> Rows:
        if self.data.y is None:
            raise NotApplicable("It needs outcomes: name the column with --target.")
        return self.data.outcomes

    def need_model(self) -> None:
        if self.inputs.scoring is None:
            raise NotApplicable("It needs the model itself, and only scores were given.")

    def need_classifier(self) -> None:
        if not self.classification:
            raise NotApplicable("It applies to PD models, and this is a regression.")

    def need_pd(self) -> None:
        self.need_classifier()
        if not self.inputs.score_is_pd:
            raise NotApplicable(
                "It needs PDs, and the score column holds points. Give a column of PDs with --score."
            )

    def need_features(self) -> None:
        if not self.features:
            raise NotApplicable(
                "It needs features: give the model, or list its inputs under model.features."
            )

    def labelled_rows(self) -> Rows:
        """Rows with both features and an outcome."""
        rows = self.data.rows.labelled
        if len(self.outcomes) < 20 or (
            self.classification and min(rows.defaults, len(rows) - rows.defaults) < 5
        ):
            raise NotApplicable(
                "It needs at least 20 rows with an outcome, and five of each class."
            )
        return rows

    @cached_property
    def population(self) -> Array:
        reference = self.inputs.reference
        return self.data.X if reference is None else np.vstack([self.data.X, reference.X])

    def route_of(self, scoring: Scoring) -> Route:
        rows = self.data.rows.draw(
            20_000 if scoring is self.inputs.scoring else 2_000, self.rng("route")
        )
        output = rows.score if scoring is self.inputs.scoring else scoring.output(rows.X)
        route = choose_route(scoring, rows.X, output, self.population)
        route.scorer.unscored = self.unscored
        route.scorer.usual_margin = float(np.nanmedian(route.scorer.link.margin(output)))
        return route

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
        """Each feature's sorted values, without missing values, infinities and special codes."""
        return [
            np.sort(column[kind.ordinary(column)])
            for kind, column in zip(self.kinds, self.data.X.T, strict=True)
        ]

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

    @property
    def shown_sign(self) -> int:
        """Points that fall with risk are held negated, and shown as they were given."""
        return -1 if self.inputs.score_kind == "higher_is_safer" else 1

    def show_output(self, value: float) -> str:
        return formats.show(self.shown_sign * value, self.output_format)

    def show_change(self, value: float) -> str:
        return formats.show(value, "points" if self.output_format == "percent" else "real")


def shared(compute: Callable[[Context], T]) -> Callable[[Context], T]:
    """Compute once a run, whichever check asks first. Later ones meet the same failure, or the same unscored rows."""

    @wraps(compute)
    def once(ctx: Context) -> T:
        if once in ctx.failed:
            raise ctx.failed[once]
        if once in ctx.computed:
            ctx.unscored += ctx.unscored_in[once]
            return ctx.computed[once]
        before = len(ctx.unscored)
        try:
            ctx.computed[once] = compute(ctx)
        except Exception as error:
            ctx.failed[once] = error
            raise
        ctx.unscored_in[once] = list(dict.fromkeys(ctx.unscored[before:]))
        return ctx.computed[once]

    return once
