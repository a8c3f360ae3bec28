"""The part of the data quality check that sets each input beside what it used to hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.analysis import feeds
from validator.analysis.feeds import Fault
from validator.analysis.groups import period_parts
from validator.analysis.held_out import has_separate_reference
from validator.analysis.optional import optional
from validator.analysis.reliance import reliance, responds_to
from validator.analysis.sampling import comparable_reference
from validator.analysis.usual import Usual, usual_inputs
from validator.analysis.wording import about
from validator.checks.tables import DOUBT, FEATURE, info, metric, table
from validator.context import Context
from validator.methods.arrays import Array
from validator.results import Row, Untested

MAIN_SHARE = 0.1  # of the model's importance
LEADING, LEADING_SHARE = 3, 0.04  # or: among so many, with this much
LATEST_ROWS = 50
NO_PAST = "There is nothing to compare it with: give --reference or --baseline."

FEEDS = table(
    "Inputs against what they used to hold",
    FEATURE,
    metric("feed_loss", "Share of the input that is lost", "percent"),
    info("symptom", "What is seen"),
    info("reliance", "Share of the model's importance", "percent"),
    info("main_driver", "A main driver", "flag"),
    info("unweighed", "Empty, and of unknown importance", "flag", printed=False),
    DOUBT,
    printed_rows=0,
)


@dataclass(frozen=True)
class Feeds:
    rows: list[Row]  # the most damaged first
    memory: dict[str, Any]


def measure_feeds(ctx: Context, untested: list[Untested]) -> Feeds:
    past = _past(ctx)
    found = feeds.faults(ctx, past, ctx.data.rows)
    if _has_outcomes_to_compare(ctx):
        found = feeds.mismatches(ctx, ctx.reference.rows.labelled, ctx.data.rows.labelled) | found
    known, lately = _lately(ctx, past)
    for j, fault in (_dead_throughout(ctx, known) | lately).items():
        if j not in found or fault.share > found[j].share + 0.1:
            found[j] = fault

    what = "the importance of damaged inputs"
    weights = optional(ctx, what, lambda: reliance(ctx, known), untested) if found else None
    rows = []
    for j, feature in enumerate(ctx.features):
        if j in found:
            rows.append(about(ctx, j) | _damaged(ctx, j, found[j], weights))
        elif feature.name in known:
            rows.append(about(ctx, j) | {"feed_loss": 0.0})
        else:
            rows.append(about(ctx, j) | {"doubt": NO_PAST})
    rows.sort(key=lambda row: -row.get("feed_loss", 0) * (1 + (row.get("reliance") or 0)))
    kept = past or known or usual_inputs(ctx, ctx.data)
    return Feeds(rows, {"usual": {name: usual.model_dump() for name, usual in kept.items()}})


def _past(ctx: Context) -> dict[str, Usual]:
    if ctx.inputs.reference is not None:
        return usual_inputs(ctx, comparable_reference(ctx))
    stored = ctx.earlier.memories.get("data_quality", {}).get("usual", {})
    return {name: Usual.model_validate(usual) for name, usual in stored.items()}


def _has_outcomes_to_compare(ctx: Context) -> bool:
    if not ctx.classification or not has_separate_reference(ctx):
        return False
    return min(ctx.data.rows.rarer_class, ctx.reference.rows.rarer_class) >= 20


def _lately(ctx: Context, past: dict[str, Usual]) -> tuple[dict[str, Usual], dict[int, Fault]]:
    """The past, or else the first periods; and the faults of the latest period against that."""
    if ctx.data.dates is None:
        return past, {}
    rows = ctx.data.rows
    dated = rows.take(ctx.data.dates.iloc[rows.index].notna().to_numpy())
    periods = period_parts(ctx, dated)
    if len(periods) < 2:
        return past, {}
    sizes = np.array([len(part.rows) for part in periods])
    first_of_latest = max(1, int((np.cumsum(sizes[::-1])[::-1] >= LATEST_ROWS).sum()) - 1)
    latest = np.concatenate([part.rows.index for part in periods[first_of_latest:]])
    early = np.concatenate([part.rows.index for part in periods[: max(1, len(periods) // 3)]])
    known = past or usual_inputs(ctx, ctx.data, np.isin(rows.index, early))
    found = feeds.faults(ctx, known, rows.take(np.isin(rows.index, latest)))
    since = f"from {periods[first_of_latest].name} on"
    return known, {j: Fault(fault.share, f"{fault.words} ({since})") for j, fault in found.items()}


def _dead_throughout(ctx: Context, known: dict[str, Usual]) -> dict[int, Fault]:
    """With no past to compare with, only a column that holds nothing at all stands out."""
    found = {}
    for j, feature in enumerate(ctx.features):
        usual = known.get(feature.name)
        has_past = ctx.inputs.reference is not None or (usual and len(usual.heaps) != 1)
        values = ctx.data.X[:, j]
        if has_past or (usual and usual.deciles) or len(values) < LATEST_ROWS:
            continue
        if not feature.kind.ordinary(values).any():
            found[j] = Fault(1, "is missing in every row")
        elif not feature.categorical and not values.any():
            found[j] = Fault(1, "is 0 in every row")
    return found


def _damaged(ctx: Context, j: int, fault: Fault, weights: Array | None) -> Row:
    row: Row = {"feed_loss": fault.share, "symptom": fault.words, "unweighed": False}
    if weights is None:
        return row
    if np.isnan(weights[j]):
        is_empty = not ctx.kinds[j].ordinary(ctx.data.X[:, j]).any()
        matters = is_empty and optional(ctx, "", lambda: responds_to(ctx, j), [])
        return row | {"unweighed": bool(matters)}
    leads = (weights > weights[j]).sum() < LEADING and weights[j] >= LEADING_SHARE
    return row | {"reliance": weights[j], "main_driver": bool(leads or weights[j] >= MAIN_SHARE)}
