"""The part of the leakage check that asks whether the model as a whole is too good."""

import numpy as np

from validator.analysis import giveaways
from validator.analysis.attribution import drivers
from validator.analysis.groups import parts, period_parts
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import sample_status
from validator.analysis.optional import optional
from validator.analysis.quality import quality, quality_name
from validator.analysis.suspects import fresh_models, ordinary_quality, suspects
from validator.analysis.wording import column_label, labels_of
from validator.checks.leak_features import (
    IS_RATE,
    WITHOUT,
    LeakageParameters,
    can_be_screened,
    given_away,
    is_rate,
)
from validator.checks.tables import estimated, info, metric, table
from validator.context import Context
from validator.data.grouping import MISSING
from validator.data.samples import Rows
from validator.formats import index, listing
from validator.methods.arrays import Array
from validator.methods.leaks import chance_of_auc, safe_region
from validator.results import Row, Untested

OWN = "The model"
LEAST_DEFAULTS = 20  # in a part, and outside it
LEAST_SHARE = 0.1  # of the rows, in a segment

MODEL = table(
    "The model as a whole",
    info("defaults", "Defaults", "count", printed=False),
    info("whose", "Scores of", printed=False),
    metric("model_auc", "AUC", "index"),
    info("honest_p", "p, if honest", "p"),
    metric("model_r2", "R²", "index"),
    metric("score_given_share", "Defaults that it gives away", "percent", interval=True),
    info("given_rate", "Default rate there", "percent", interval=True, printed=False),
    info("rate_beside", "Default rate beside", "percent", printed=False),
    metric("score_ruled_out", "Defaults expected where none occur", "count", printed=False),
    info("ruled_out_rows", "Rows there", "count", printed=False),
    info("suspects", "Suspects"),
    metric("auc_without", "AUC without them", "index"),
    metric("r2_without", "R² without them", "index"),
    IS_RATE,
    WITHOUT,
)
PARTS = table(
    "The part of the data that the model ranks best",
    info("part", "Part"),
    metric("part_auc", "AUC there", "index", interval=True),
    info("rest_auc", "AUC elsewhere", "index"),
    info("part_excess", "Difference", "index", printed=False),
    info("excess_p", "p (corrected)", "p"),
    info("is_period", "It is a stretch of time", "flag", printed=False),
    info("honest_p", "p, if honest", "p", printed=False),
    printed_rows=0,
)


def model_row(ctx: Context, params: LeakageParameters, untested: list[Untested]) -> Row:
    """On in-sample rows a model can be perfect with no leak, so a fresh one stands in for it."""
    rows = ctx.data.outcomes
    if not can_be_screened(ctx, rows):
        return {}
    score = rows.score
    whose = OWN
    if ctx.features and sample_status(ctx).status == "in_sample":
        fresh = optional(ctx, "a fresh model", lambda: fresh_models(ctx).without([]), untested)
        if fresh is None:
            return {}
        rows, score = held_out(ctx).rows, fresh.scores
        whose = "Out of sample, a fresh model on the same inputs"
    if not ctx.classification:
        r2 = quality(ctx, rows, score).value
        return {"whose": whose, "model_r2": r2, "is_rate": is_rate(ctx, rows)}
    ranking = ctx.data.ranking if whose == OWN else rows.ranking(score)  # the first is kept sorted
    own = ranking.auc.value
    some = np.linspace(0, len(rows) - 1, min(len(rows), 200_000)).astype(int)
    tally = giveaways.tally_of(score[some], rows.without_features().take(some))
    region = giveaways.telling_region(tally, np.isfinite(tally.values))
    safe = safe_region(tally, np.isfinite(tally.values))
    return {
        "defaults": rows.defaults,
        "whose": whose,
        "model_auc": own,
        "honest_p": chance_of_auc(own, params.honest_auc, rows.rarer_class),
        **given_away("score_given_share", region, rows),
        "score_ruled_out": safe.expected if safe else 0.0,
        "ruled_out_rows": tally.rows[safe.inside].sum() * len(rows) / len(some) if safe else None,
    }


def blame(ctx: Context, features: list[Row], model: Row) -> list[int]:
    """Adds the suspects, and what is left without them, to the rows that rules quote."""
    known = [j for j, row in enumerate(features) if _gives_much_away(row)]
    reached = 2 * model["model_auc"] - 1 if "model_auc" in model else model.get("model_r2", 0)
    nearly_settles = (model.get("given_rate") or 0) > giveaways.NEARLY
    exceptional = reached > ordinary_quality(ctx) or nearly_settles
    if not features or not model or not (known or exceptional):
        return []
    fresh = fresh_models(ctx)
    with_all = fresh.without([]).quality
    found = suspects(ctx, known)
    unexplained = not found and with_all < reached - 0.1
    if not found and ctx.inputs.scoring is not None:
        found = drivers(ctx)[:2]
    left = fresh.without(found).quality
    name = "auc_without" if ctx.classification else "r2_without"
    model |= {"suspects": listing(labels_of(ctx, found), 8) or None, name: _as_shown(ctx, left)}
    sentence = f"A fresh model on the same inputs reaches {_quoted(ctx, with_all)}"
    if found:
        sentence += f", and {index(left)} without {model['suspects']}"
    if found and model["whose"] != OWN:
        sentence = f"Without {model['suspects']}, a fresh model reaches {_quoted(ctx, left)}"
    if unexplained:
        sentence += ". The rows may be training rows, or the score may hold the outcome"
    for row in [model, *(features[j] for j in found)]:
        row["without"] = f"{sentence}."
    return found


def _gives_much_away(row: Row) -> bool:
    """Enough to be worth refitting without it. Whether it is too much is for the rules."""
    in_a_tail = row.get("given_share", 0) > 0.05 or row.get("ruled_out", 0) > 30
    return bool(in_a_tail or row.get("settled_rows") or row.get("missing_auc", 0) > 0.6)


def _as_shown(ctx: Context, reached: float) -> float:
    return (1 + reached) / 2 if ctx.classification else reached


def _quoted(ctx: Context, reached: float) -> str:
    return f"an {quality_name(ctx)} of {index(reached)}"


def part_rows(ctx: Context, params: LeakageParameters) -> list[Row]:
    """A back-filled score, or a fit that ran into the validation window, shows only in its part."""
    if not ctx.classification or ctx.data.y is None:
        return []
    rows = ctx.outcomes.draw_favouring_defaults(20_000, ctx.rng("leaking parts"))
    candidates = _stretches(ctx, rows) | _segments(ctx, rows)
    tried = []
    for (words, is_period), index_of_part in candidates.items():
        inside = np.isin(rows.index, index_of_part)
        part, rest = rows.take(inside), rows.take(~inside)
        if min(part.rarer_class, rest.rarer_class) < LEAST_DEFAULTS:
            continue
        own, other = part.ranking().auc, rest.ranking().auc
        row = {
            "part": words,
            **estimated("part_auc", own, least=0, most=1),
            "rest_auc": other.value,
            "part_excess": own.value - other.value,
            "excess_p": min(1, len(candidates) * own.minus(other).p_above_zero),
            "is_period": is_period,
            "honest_p": chance_of_auc(own.value, params.honest_auc, part.rarer_class),
        }
        tried.append(row)
    best = max(tried, key=lambda row: row["part_auc_low"] + row["part_excess"] / 4, default=None)
    return [best] if best else []


def _stretches(ctx: Context, rows: Rows) -> dict[tuple[str, bool], Array]:
    """Single periods, and those up to or from each."""
    periods = [part for part in period_parts(ctx, rows) if part.name != MISSING]
    found = {}
    for k, part in enumerate(periods):
        runs = {f"in {part.name}": [part]}
        if 0 < k < len(periods) - 1:
            runs |= {f"up to {part.end}": periods[: k + 1], f"from {part.start} on": periods[k:]}
        for words, run in runs.items():
            found[words, True] = np.concatenate([one.rows.index for one in run])
    return found


def _segments(ctx: Context, rows: Rows) -> dict[tuple[str, bool], Array]:
    return {
        (f"for {column_label(ctx, column)} {part.words}", False): part.rows.index
        for column, groups in ctx.data.segments.items()
        for part in parts(ctx, column, groups, rows)
        if len(part.rows) >= LEAST_SHARE * len(rows)
    }
