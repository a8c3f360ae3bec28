"""The part of the data quality check that sets each input beside what it used to hold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.analysis import feeds
from validator.analysis.bearings import bearings
from validator.analysis.feeds import Fault
from validator.analysis.optional import optional
from validator.analysis.recent_feeds import LATEST_ROWS, recent_faults, window
from validator.analysis.reliance import reliance, responds_to
from validator.analysis.rows import default_evidence
from validator.analysis.sampling import comparable_reference
from validator.analysis.usual import Usual, usual_inputs
from validator.analysis.wording import about
from validator.checks.tables import DOUBT, FEATURE, info, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import index
from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.columns import USUAL_CODES
from validator.results import Row, Untested

MAIN_SHARE = 0.1  # of the model's importance
LEADING, LEADING_SHARE = 3, 0.04  # or: among so many, with this much
MOSTLY = 0.65  # of a feature's bearing on the outcome
LEVEL_SLACK = 0.2  # of the outcomes over the scores
NO_PAST = "There is nothing to compare it with: give --reference or --baseline."

FEEDS = table(
    "Inputs against what they used to hold",
    FEATURE,
    metric("feed_loss", "Rows hit by a broken feed", "percent"),
    info(
        "harmed_share", "Lost, with outcomes that contradict the scores", "percent", printed=False
    ),
    info("vouched", "Outcomes show that the change is real", "flag"),
    info("where", "Where"),
    info("symptom", "What is seen"),
    info("reliance", "Share of the model's importance", "percent"),
    info("main_driver", "A main driver", "flag"),
    info("unweighed", "Dead, and of unknown importance", "flag", printed=False),
    DOUBT,
    printed_rows=0,
)


@dataclass(frozen=True)
class Feeds:
    rows: list[Row]  # the most damaged first
    memory: dict[str, Any]


def measure_feeds(ctx: Context, untested: list[Untested]) -> Feeds:
    past = _past(ctx)
    dates = window(ctx)
    known = past or (usual_inputs(ctx, ctx.data, dates.early) if dates else {})
    found = _mismatched(ctx) | feeds.faults(ctx, known, ctx.data.rows)
    lately = recent_faults(ctx, dates, known) if dates else {}
    for j, fault in (_dead_throughout(ctx, known) | lately).items():
        if j not in found or fault.share > found[j].share + 0.1:
            found[j] = _with_all_its_rows(fault, found.get(j))

    what = "the importance of damaged inputs"
    weights = optional(ctx, what, lambda: reliance(ctx, known), untested) if found else None
    rows = []
    for j, feature in enumerate(ctx.features):
        if j in found:
            rows.append(about(ctx, j) | _damaged(ctx, j, found[j], weights))
        elif feature.name in known:
            rows.append(about(ctx, j) | {"feed_loss": 0.0, "harmed_share": 0.0})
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


def _mismatched(ctx: Context) -> dict[int, Fault]:
    """As a column is that is joined to the wrong borrowers, or swapped with one of its shape."""
    found = {}
    for j, bearing in bearings(ctx).items():
        if bearing.lost > MOSTLY:
            before, today = index(bearing.before.value), index(bearing.today.value)
            words = f"alone had an AUC of {before} before, and has {today} now"
            found[j] = Fault(bearing.lost, words)
    return found


def _with_all_its_rows(lately: Fault, overall: Fault | None) -> Fault:
    """The latest period shows a fault's extent, and all periods show its harm.

    Earlier rows that really had the value must not vouch for it.
    """
    if overall and overall.rows and lately.real_if == "never":
        return replace(lately, rows=overall.rows)
    return lately


def _dead_throughout(ctx: Context, known: dict[str, Usual]) -> dict[int, Fault]:
    """With no past to compare with, only a column that holds a single value stands out."""
    found = {}
    for j, feature in enumerate(ctx.features):
        usual = known.get(feature.name)
        once_varied = usual is not None and (len(usual.heaps) != 1 or usual.deciles)
        values = ctx.data.X[:, j]
        if ctx.inputs.reference is not None or once_varied or len(values) < LATEST_ROWS:
            continue
        if not feature.kind.ordinary(values).any():
            found[j] = Fault(1, "is missing in every row")
        elif not feature.categorical and not values.any():
            found[j] = Fault(1, "is 0 in every row", ctx.data.rows.without_features())
        elif np.ptp(values) == 0:
            words = f"is {feature.describe(values[0])} in every row"
            # So is a segment's own column, or a rate of interest on one date.
            may_be_real = feature.categorical or not (known or values[0] in USUAL_CODES)
            rows = ctx.data.rows.without_features()
            found[j] = Fault(1, words, rows, real_if="matched" if may_be_real else "never")
    return found


def _damaged(ctx: Context, j: int, fault: Fault, weights: Array | None) -> Row:
    harmed = vouched = False
    if fault.rows and fault.rows.labelled and not ctx.in_points:
        touched = fault.rows.labelled
        # A model that meets values which are new and real is often somewhat off.
        slack = 2 * LEVEL_SLACK if fault.real_if == "matched" else LEVEL_SLACK
        harmed = _contradict(touched, touched.score, slack)
        vouched = not harmed and _is_real(ctx, fault, touched)
    row: Row = {
        "feed_loss": fault.share,
        "harmed_share": fault.share if harmed else 0.0,
        "vouched": bool(vouched),
        "symptom": fault.words,
        "where": fault.where or None,
        "unweighed": False,
    }
    if weights is None:
        return row
    if np.isnan(weights[j]):
        return row | {"unweighed": _may_matter(ctx, j, harmed)}
    leads = (weights > weights[j]).sum() < LEADING and weights[j] >= LEADING_SHARE
    return row | {"reliance": weights[j], "main_driver": bool(leads or weights[j] >= MAIN_SHARE)}


def _may_matter(ctx: Context, j: int, harmed: bool) -> bool:
    """Of a feature whose earlier values, and so its importance, are unknown."""
    is_empty = not ctx.kinds[j].ordinary(ctx.data.X[:, j]).any()
    is_dead = is_empty or (harmed and _is_the_one_constant(ctx))
    return bool(is_dead and optional(ctx, "its response", lambda: responds_to(ctx, j), []))


def _is_the_one_constant(ctx: Context) -> bool:
    """Among few rows, or among dummies, a constant column is no surprise."""
    return len(ctx.data.X) >= 1000 and (np.ptp(ctx.data.X, axis=0) == 0).sum() == 1


def _contradict(rows: Rows, expected: Array | float, slack: float) -> bool:
    """Whether the outcomes are surely off, and by more than this share."""
    if len(rows) < 30:
        return False
    gap = mean_estimate(rows.y - expected, rows.weight, rows.cluster)
    outcome = mean(rows.y, rows.weight)
    return gap.p_value < 0.01 and abs(gap.value) > slack * abs(outcome - gap.value)


def _is_real(ctx: Context, fault: Fault, rows: Rows) -> bool:
    """Given that the outcomes of these rows do not contradict their scores."""
    enough = default_evidence(rows) >= 20 if ctx.classification else len(rows) >= 50
    if fault.real_if == "never" or not enough:
        return False
    if fault.real_if == "matched":
        return True
    if ctx.inputs.reference is None:
        return False
    before = comparable_reference(ctx).everyone
    return _contradict(rows, mean(before.score, before.weight), 0)
