from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import drivers, importance_shares
from validator.analysis.curves import curves, feature_panel
from validator.analysis.optional import optional
from validator.analysis.rows import smallest_group
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about, as_printed, output_unit, rows_used
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.tables import FEATURE, ROWS, info, key, table
from validator.context import Context
from validator.data.privacy import borrowers_by_code
from validator.data.samples import Rows
from validator.errors import NotCalledFor
from validator.formats import coefficient, listing, plural
from validator.methods.arrays import Array, equal_bands, mean, quantiles, share
from validator.methods.effects import Effect
from validator.methods.stability import Bins
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested

BANDS = 8
MOST_LEVELS = 12
FAR = 3  # interquartile ranges beyond a quartile, from which a value is an outlier


@check(
    "Features",
    "features",
    depends_on=[*SPECIAL_VALUES],
    features=table(
        "Every feature, the most important first",
        FEATURE,
        info("importance", "Importance", "percent"),
        info("low", "Low (1%)"),
        info("middle", "Typical"),
        info("high", "High (99%)"),
        info("levels", "Levels", "count"),
        info("outliers", "Outliers", "percent"),
        info("missing", "Missing or a code", "percent"),
        printed_rows=60,
    ),
    bins=table(
        "By bin",
        FEATURE,
        key("bin", "Bin"),
        ROWS,
        info("share_then", "Share in development", "percent"),
        info("share_now", "Share now", "percent"),
        info("default_rate", "Default rate", "percent"),
        info("mean_pd", "Mean PD", "percent"),
        info("mean_outcome", "Mean outcome", "real"),
        info("mean_score", "Mean score", "real"),
        printed_rows=0,
    ),
)
def feature_profiles(ctx: Context, params: Parameters) -> Measurement:
    """Each feature in one place: its values, what happens at them, and what the model makes of it.

    A number's range is from its 1st to its 99th percentile, since the very ends are single
    borrowers' values. An outlier lies more than three interquartile ranges beyond a quartile. Bins
    are about equal in size among the validation rows; missing values and codes stand apart. Where
    there are outcomes, both rates of a bin are of the rows that have one. Importance is the share
    of the mean absolute SHAP values, and the effect is the partial dependence.
    """
    if not ctx.features:
        raise NotCalledFor(
            "This needs features: give the model, or list them under model.features."
        )
    untested: list[Untested] = []
    importance = optional(ctx, "their importance", lambda: importance_shares(ctx), untested)
    effects = optional(ctx, "their effects", lambda: curves(ctx).effects, untested) or {}
    order = drivers(ctx) if importance is not None else list(range(len(ctx.features)))
    features, bins, charts = [], [], []
    for j in order:
        weight = None if importance is None else importance[j]
        features.append(about(ctx, j) | {"importance": weight} | _values(ctx, j))
        own = [] if ctx.features[j].secret else _bin_rows(ctx, j)
        bins += [about(ctx, j) | row for row in own]
        charts += _charts(ctx, j, [row for row in own if not row[WITHHELD]], effects.get(j))
    summary = f"There are {plural(len(order), 'feature')}." if len(order) > 1 else "There is one."
    if importance is not None and len(order) > 3:
        leaders = listing(ctx.features[j].label for j in order[:3])
        summary += f" The model leans most on {leaders}."
    notes = [f"On {rows_used(ctx, ctx.data.rows)}."]
    tables = {"features": features, "bins": bins}
    return Measurement(summary, tables, charts=charts, notes=notes, untested=untested)


def _values(ctx: Context, j: int) -> Row:
    feature = ctx.features[j]
    rows = ctx.data.rows
    column = rows.X[:, j]
    is_ordinary = feature.kind.ordinary(column)
    row: Row = {"missing": mean(~is_ordinary, rows.weight)}
    values, weight = column[is_ordinary], rows.weight[is_ordinary]
    if not len(values):
        return row
    if feature.categorical:
        mass = np.bincount(values.astype(int), weight)
        return row | {
            "levels": np.count_nonzero(mass),
            "middle": feature.describe(float(mass.argmax())),
        }
    tail = min(0.25, max(0.01, smallest_group(ctx) / len(values)))
    low, first, middle, third, high = quantiles(values, [tail, 0.25, 0.5, 0.75, 1 - tail], weight)
    if third > first:
        reach = FAR * (third - first)
        is_far = (column < first - reach) | (column > third + reach)
        row["outliers"] = mean(is_far, rows.weight * is_ordinary)
    ends = {"low": low, "middle": middle, "high": high}
    return row | {name: feature.describe(value) for name, value in ends.items()}


@dataclass(frozen=True)
class _Binned:
    bins: Bins
    names: list[str]  # by code


def _binned(ctx: Context, j: int) -> _Binned:
    feature = ctx.features[j]
    column = ctx.data.X[:, j]
    points = feature.kind.points(column, MOST_LEVELS)
    if feature.categorical:
        points = np.sort([code for code in points if feature.shows(code)])
        names = ["other levels", *map(feature.describe, points), "missing"]
        return _Binned(Bins(np.empty(0), points), names)
    values = ordinary_values(ctx, j)
    distinct = np.unique(values)
    if len(distinct) <= MOST_LEVELS:
        bounds = (distinct[:-1] + distinct[1:]) / 2
        bands = [feature.describe(value) for value in distinct] or ["any value"]
    else:
        bounds = as_printed(feature, equal_bands(values, BANDS))
        ends = [coefficient(bound) for bound in bounds]
        bands = [f"≤ {end}" for end in ends] + [f"> {ends[-1]}"]
    return _Binned(Bins(bounds, points), [*bands, *map(feature.describe, points), "missing"])


def _bin_rows(ctx: Context, j: int) -> list[Row]:
    binned = _binned(ctx, j)
    size = binned.bins.size
    now = ctx.data.rows
    codes = binned.bins.codes(now.X[:, j])
    columns = {"share_now": np.bincount(codes, now.weight, size) / now.weight.sum()}
    if ctx.inputs.reference is not None:
        then = ctx.reference.rows
        columns["share_then"] = binned.bins.totals(then.X[:, j], then.weight) / then.weight.sum()
    known = ~np.isnan(now.y)
    rated = known if known.any() else np.ones(len(now), bool)
    rates = _rates(ctx, now.without_features().take(rated), codes[rated], size)
    columns |= rates
    cluster = None if now.cluster is None else now.cluster[rated]
    borrowers = borrowers_by_code(codes[rated], cluster, size)
    counts = np.bincount(codes, minlength=size)
    is_filled = counts + columns.get("share_then", 0) > 0
    bins = []
    for code in np.flatnonzero(is_filled):
        row = {"bin": binned.names[code], "rows": counts[code]}
        row |= {column: values[code] for column, values in columns.items()}
        row[WITHHELD] = list(rates) if 0 < borrowers[code] < smallest_group(ctx) else False
        bins.append(row)
    return bins


def _rates(ctx: Context, rows: Rows, codes: Array, size: int) -> dict[str, Array]:
    def by_bin(values: Array) -> Array:
        return share(
            np.bincount(codes, rows.weight * values, size), np.bincount(codes, rows.weight, size)
        )

    outcome = "default_rate" if ctx.classification else "mean_outcome"
    unit = output_unit(ctx)
    score = "mean_pd" if unit.name == "PD" else "mean_score"
    return {outcome: by_bin(rows.y), score: by_bin(unit.sign * rows.score)}


def _charts(ctx: Context, j: int, bins: list[Row], effect: Effect | None) -> list[Chart]:
    if not bins:
        return []
    unit = output_unit(ctx)
    shares = {"share_now": "Now", "share_then": "In development"}
    rates = {"default_rate": "Default rate", "mean_pd": "Mean PD", "mean_outcome": "Mean outcome"}
    if not ctx.in_points:
        rates["mean_score"] = "Mean prediction"
    panels = [_panel(ctx, j, "Share of borrowers", bins, shares)]
    outcomes = _panel(ctx, j, "Observed and predicted", bins, rates)
    if outcomes.series:
        outcomes.y_format = "percent" if ctx.classification else "real"
        panels.append(outcomes)
    if effect is not None:
        line = Series(y=unit.sign * effect.pdp_output)
        panel = feature_panel(ctx, j, effect, [line], y_label="")
        panel.title = f"Its own effect on the {unit.name}"
        panel.y_format = unit.format
        panels.append(panel)
    feature = ctx.features[j]
    return [
        Chart(
            kind="curves",
            title=feature.label,
            panels=panels,
            feature=feature.name,
            legend_each=True,
        )
    ]


def _panel(ctx: Context, j: int, title: str, bins: list[Row], columns: dict[str, str]) -> Panel:
    """Levels, codes and missing values have no place in an order, so no line reaches them."""
    feature = ctx.features[j]
    apart = {"missing", *map(feature.describe, feature.kind.points(ctx.data.X[:, j]))}
    ordered = 0 if feature.categorical else sum(row["bin"] not in apart for row in bins)
    places = np.arange(len(bins), dtype=float)
    series = []
    for column, name in columns.items():
        values = np.array([row.get(column, np.nan) for row in bins], float)
        if np.isfinite(values).any():
            series.append(Series(name=name, x=places, y=values, joined=ordered))
    ticks = [(place, row["bin"]) for place, row in zip(places, bins, strict=True)]
    return Panel(
        title=title,
        series=series,
        x_ticks=ticks,
        y_format="percent",
        from_zero=ctx.classification or "share_now" in columns,
    )
