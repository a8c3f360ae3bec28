"""The few borrowers whose scores are explained one by one, and how much of them the report shows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator import formats
from validator.analysis.decision import cutoff
from validator.analysis.values import percentile
from validator.context import Context, shared
from validator.errors import InputError
from validator.inputs.reading import id_keys
from validator.methods.arrays import Array, quantiles


@dataclass(frozen=True)
class Case:
    name: str
    row: Array
    score: float


@shared
def _ids(ctx: Context) -> Array | None:
    return id_keys(ctx.data.shown_ids().iloc[ctx.data.kept]) if ctx.data.shown_ids else None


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
    rows = ctx.data.rows
    chosen = {row: f"Named case {number}" for number, row in enumerate(named_rows(ctx), 1)}
    distances = {"Riskiest" if ctx.classification else "Highest": -rows.score}
    if ctx.classification:
        distances["Nearest the cut-off"] = np.abs(rows.score - cutoff(ctx))
    distances["Typical"] = np.abs(rows.score - quantiles(rows.score, 0.5, rows.weight))
    if ctx.data.y is not None:
        distances["Worst missed default" if ctx.classification else "Most underestimated"] = (
            rows.score - rows.y
        )
        distances["Worst false alarm" if ctx.classification else "Most overestimated"] = (
            rows.y - rows.score
        )
    for turn in range(0 if chosen else min(count, len(rows))):
        name, distance = list(distances.items())[turn % len(distances)]
        order = np.argsort(distance, kind="stable")[: count + 1].tolist()
        rank, row = next((rank, row) for rank, row in enumerate(order, 1) if row not in chosen)
        chosen[row] = f"{name} (no. {rank})" if rank > 1 else name
    return [
        Case(name + _identity(ctx, row), rows.X[row], rows.score[row])
        for row, name in chosen.items()
    ]


def _identity(ctx: Context, row: int) -> str:
    if not ctx.settings.report.show_borrowers:
        return ""
    ids = _ids(ctx)
    return f" (row {ctx.data.kept[row] + 1})" if ids is None else f" (id {ids[row]})"


def describe(ctx: Context, j: int, value: float) -> str:
    """One borrower's value: exact only where the config allows it."""
    feature = ctx.features[j]
    if ctx.settings.report.show_borrowers or np.isnan(value):
        exact = feature.categorical or np.isnan(value)
        return feature.describe(value) if exact else formats.level(float(f"{value:.7g}"))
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
    values, weight = rows.X[ordinary, j], rows.weight[ordinary]
    return float(
        np.bincount(values.astype(int), weight).argmax()
        if ctx.kinds[j].categorical
        else quantiles(values, 0.5, weight)
    )
