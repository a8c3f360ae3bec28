"""Features, outputs and samples in the words that the report uses for them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from validator import formats, limits
from validator.analysis.scorer import structure_of
from validator.analysis.values import ordinary_values, percentile
from validator.context import Context, shared
from validator.data.features import Feature
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.results import Row


@dataclass(frozen=True)
class OutputUnit:
    """How the model's output is named and shown."""

    name: str
    format: formats.Format
    sign: int  # points that fall with risk are held negated, and shown as they were given

    def show(self, value: float) -> str:
        return formats.show(self.sign * value, self.format)

    def show_change(self, value: float) -> str:
        if self.format == "percent":
            return formats.show(value, "points")
        return formats.real(value) + (" points" if self.name == "score" else "")


def output_unit(ctx: Context) -> OutputUnit:
    sign = -1 if ctx.inputs.score_kind == "higher_is_safer" else 1
    if not ctx.classification:
        return OutputUnit("prediction", "real", sign)
    if ctx.in_points:
        return OutputUnit("score", "real", sign)
    return OutputUnit("PD", "percent", sign)


def about(ctx: Context, feature: int) -> Row:
    """The key of a row about this feature."""
    return {"feature": ctx.features[feature].name}


def label_of(ctx: Context, feature: int) -> str:
    return ctx.features[feature].label


def labels_of(ctx: Context, features: Iterable[int]) -> list[str]:
    return [label_of(ctx, feature) for feature in features]


@shared
def labels_by_name(ctx: Context) -> dict[str, str]:
    return {feature.name: feature.label for feature in ctx.features}


def column_label(ctx: Context, name: str) -> str:
    """Of any column: a segment or a protected column need not be a feature."""
    return labels_by_name(ctx).get(name, name)


def as_printed(feature: Feature, cuts: Array) -> Array:
    """Distinct, and rounded as they are shown, so that a band is exactly what its name says."""
    shown = [formats.real(cut).replace(",", "") for cut in feature.rounded(cuts)]
    return np.unique(np.array(shown, float))


def move_in_words(ctx: Context, feature: int, ends: Array) -> str:
    """In percentiles, unless the values tell nothing of single borrowers."""
    values = ordinary_values(ctx, feature)
    common = all((values == end).sum() >= limits.SMALLEST_GROUP for end in ends)
    if ctx.settings.report.show_borrowers or ctx.kinds[feature].categorical or common:
        start, end = map(ctx.features[feature].describe, ends)
        if start != end:
            return f"from {start} to {end}"
    start, end = map(formats.ordinal, percentile(ctx, feature, ends))
    if start == end:
        return f"within its {start} percentile"
    return f"from its {start} to its {end} percentile"


def rows_used(ctx: Context, rows: Rows) -> str:
    everyone = len(ctx.data.score)
    if len(rows) == everyone:
        return f"all {everyone:,} rows"
    return f"a seeded sample of {len(rows):,} of {everyone:,} rows"


def number_drawn(ctx: Context, draws: int) -> str:
    """Precedes 'rows'. Where rows are drawn by weight, or to match a mean, one may come twice."""
    available = len(ctx.data.rows)
    return f"{draws:,}" if draws <= available else f"{draws:,} draws from {available:,}"


def scale_note(ctx: Context) -> str:
    link = structure_of(ctx).link
    if link.floor <= 1e-9 or link.scale not in ("log-odds", "probit"):
        return f"Scale: {link.unit}."
    clipped = np.mean((ctx.data.score < link.floor) | (ctx.data.score > 1 - link.floor))
    return (
        f"Scale: {link.scale}, with PDs held {link.floor:g} from 0 and 1, "
        f"which affects {clipped:.1%} of rows."
    )
