"""The few borrowers whose scores are explained one by one, and what the report shows of them."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
import pandas as pd

from validator import formats
from validator.analysis.decision import cutoff
from validator.analysis.values import percentile
from validator.context import Context, shared
from validator.data.ids import id_keys
from validator.errors import InputError
from validator.methods.arrays import Array, quantiles


@dataclass(frozen=True)
class Case:
    name: str
    row: Array
    score: float


@shared
def _ids(ctx: Context) -> Array | None:
    if ctx.data.shown_ids is None:
        return None
    return id_keys(ctx.data.shown_ids().iloc[ctx.data.kept])


def named_rows(ctx: Context) -> list[int]:
    """For each id in the config, the borrower's last row."""
    rows = []
    for wanted in id_keys(pd.Series(ctx.settings.cases, dtype=object)):
        found = np.flatnonzero(_ids(ctx) == wanted)
        if not len(found):
            raise InputError(f"cases: no row has the id '{wanted}' in '{ctx.settings.data.id}'.")
        rows.append(int(found[-1]))
    return rows


def cases(ctx: Context, count: int) -> list[Case]:
    """Those that the config names, or else `count` borrowers of several kinds."""
    rows = ctx.data.rows
    distances = _distances(ctx)
    named = {row: f"Named case {number}" for number, row in enumerate(named_rows(ctx), 1)}
    chosen = named or _nearest_in_turn(distances, min(count, len(rows)))
    return [
        Case(name + _identity(ctx, row), rows.X[row], rows.score[row])
        for row, name in chosen.items()
    ]


def _distances(ctx: Context) -> dict[str, Array]:
    """For each kind of case, how far each row is from being its best example."""
    rows = ctx.data.rows
    if ctx.classification:
        distances = {
            "Riskiest": -rows.score,
            "Nearest the cut-off": np.abs(rows.score - cutoff(ctx)),
        }
        too_low, too_high = "Worst missed default", "Worst false alarm"
    else:
        distances = {"Highest": -rows.score}
        too_low, too_high = "Most underestimated", "Most overestimated"
    distances["Typical"] = np.abs(rows.score - quantiles(rows.score, 0.5, rows.weight))
    if ctx.data.y is not None:
        distances[too_low] = rows.score - rows.y
        distances[too_high] = rows.y - rows.score
    return distances


def _nearest_in_turn(distances: dict[str, Array], count: int) -> dict[int, str]:
    """Each kind takes its nearest row that is still free. Gives the cases' names by row."""
    chosen: dict[int, str] = {}
    for kind in islice(cycle(distances), count):
        nearest = np.argsort(distances[kind], kind="stable")[:count].tolist()
        row = next(row for row in nearest if row not in chosen)
        rank = nearest.index(row) + 1
        chosen[row] = kind if rank == 1 else f"{kind} (no. {rank})"
    return chosen


def _identity(ctx: Context, row: int) -> str:
    if not ctx.settings.report.show_borrowers:
        return ""
    ids = _ids(ctx)
    return f" (row {ctx.data.kept[row] + 1})" if ids is None else f" (id {ids[row]})"


def describe(ctx: Context, j: int, value: float) -> str:
    """One borrower's value: exact only where the config allows it."""
    feature = ctx.features[j]
    if np.isnan(value):
        return feature.describe(value)
    if ctx.settings.report.show_borrowers:
        if feature.categorical:
            return feature.describe(value)
        return formats.level(float(f"{value:.7g}"))
    if feature.categorical:
        return "the commonest level" if value == usual_value(ctx, j) else "a less common level"
    if np.isinf(value):
        return feature.describe(value)
    if value in feature.kind.special:
        return "a special code"
    band = min(9, int(10 * percentile(ctx, j, value)))
    return f"percentile {10 * band}–{10 * band + 10}"


def usual_value(ctx: Context, j: int) -> float:
    """The median, or the commonest level."""
    rows = ctx.data.rows
    ordinary = ctx.kinds[j].ordinary(rows.X[:, j])
    if not ordinary.any():
        return np.nan
    values = rows.X[ordinary, j]
    weight = rows.weight[ordinary]
    if ctx.kinds[j].categorical:
        return float(np.bincount(values.astype(int), weight).argmax())
    return float(quantiles(values, 0.5, weight))
