"""The part of the leakage check that sets each feature alone against the outcome."""

import numpy as np
from pydantic import Field

from validator import limits
from validator.analysis import giveaways
from validator.analysis.bearings import bearings
from validator.analysis.identifiers import is_identifier
from validator.analysis.wording import about
from validator.checks.declare import Parameters
from validator.checks.tables import (
    FEATURE,
    between,
    correct_for_many,
    estimated,
    info,
    metric,
    table,
)
from validator.context import Context
from validator.data.names import word_set, words
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean, quantiles
from validator.methods.columns import Kind, rank_correlation
from validator.methods.leaks import Outcomes, Region, Tally, chance_of_auc, safe_region
from validator.methods.ranking import Estimate, auc
from validator.methods.rates import rate_interval
from validator.methods.screening import binned, single_feature_auc
from validator.results import Row

EXPOSURE_WORDS = word_set("ead exposure balance util utilisation utilization usage drawn limit")
WITHOUT = info("without", "Without the suspects", printed=False)
IS_RATE = info("is_rate", "The outcome is a loss rate", "flag", printed=False)

FEATURES = table(
    "Single features against the outcome",
    FEATURE,
    info("defaults", "Defaults", "count", printed=False),
    metric("single_auc", "AUC of the feature alone", "index", interval=True),
    info("honest_p", "p, if honest", "p", printed=False),
    metric("missing_auc", "AUC of being missing", "index"),
    info("has_missing", "Is missing in some rows", "flag", printed=False),
    metric("missing_odds", "Odds ratio of being missing", "ratio", interval=True, printed=False),
    info("defaults_missing", "Missing among defaults", "percent", printed=False),
    info("others_missing", "Missing among the others", "percent", printed=False),
    metric("outcome_correlation", "Rank correlation with the outcome", "ratio"),
    metric("settled_rows", "Rows whose outcome it settles", "count"),
    metric("given_share", "Defaults that it gives away", "percent", interval=True),
    info("given_where", "Where it", printed=False),
    info("given_rate", "Default rate there", "percent", interval=True, printed=False),
    info("rate_beside", "Default rate beside", "percent", printed=False),
    metric("ruled_out", "Defaults expected where none occur", "count", printed=False),
    info("ruled_out_where", "Where it", printed=False),
    metric("encoding_p", "Encoded from outcomes, p (Holm)", "p", printed=False),
    info("encoding_tested", "Has repeated values", "flag", printed=False),
    info("in_both_samples", "Bore on the development outcomes", "flag", printed=False),
    metric("development_auc", "Its AUC in development", "index", printed=False),
    info("auc_today", "AUC of those rates today", "index", printed=False),
    info("shortfall", "Less than they promise", "index", printed=False),
    info("shortfall_p", "Shortfall p", "p", printed=False),
    metric("identifier", "Looks like an id or date", "flag"),
    IS_RATE,
    WITHOUT,
    printed_rows=4,
)


class LeakageParameters(Parameters):
    flag_rows: int = Field(
        20, ge=1, description="Rows from which a flag or a missing value can settle the outcome."
    )
    flag_purity: float = Field(0.98, gt=0, le=1, description="Share of defaults at which it does.")
    absent_defaults: float = Field(
        15, gt=0, description="Or: defaults expected there, where there are none."
    )
    value_rows: int = Field(50, ge=1, description="Rows from which any one value can settle it.")
    value_purity: float = Field(0.99, gt=0, le=1, description="Share of defaults at which it does.")
    honest_auc: float = Field(
        0.95, gt=0.5, lt=1, description="The highest true AUC of an honest model, for the p-values."
    )


def can_be_screened(ctx: Context, rows: Rows) -> bool:
    return len(rows) >= 20 and (rows.both_classes or not ctx.classification)


def feature_rows(ctx: Context, params: LeakageParameters) -> list[Row]:
    features: list[Row] = [
        {**about(ctx, j), "identifier": is_identifier(ctx, j)} for j in range(len(ctx.features))
    ]
    rows = ctx.data.rows.labelled
    if not can_be_screened(ctx, rows):
        return features
    half = rows.half(ctx.rng("leakage"))
    for j, row in enumerate(features):
        if ctx.classification:
            row |= _against_defaults(ctx, j, rows, half, params)
        else:
            row |= _against_amounts(ctx, j, rows)
    for j, bearing in bearings(ctx).items():
        shortfall = bearing.shortfall(bearing.by_old_rates)
        features[j] |= {
            "development_auc": bearing.before.value,
            "auc_today": bearing.today.value,
            "shortfall": shortfall.value,
            "shortfall_p": shortfall.p_above_zero,
        }
    for row in features:
        row["in_both_samples"] = "development_auc" in row
    correct_for_many(features, "encoding_p")
    return features


def is_rate(ctx: Context, rows: Rows) -> bool:
    """Such as LGD. An exposure, even as a share of the limit, honestly follows today's closely."""
    if EXPOSURE_WORDS.intersection(words(ctx.inputs.target or "")):
        return False
    return bool(np.abs(quantiles(rows.y, [0.05, 0.95])).max() <= 2)


def _against_amounts(ctx: Context, j: int, rows: Rows) -> Row:
    both = np.column_stack([rows.X[:, j], rows.y])
    matrix = rank_correlation(both, [ctx.kinds[j], Kind()])
    return {"outcome_correlation": matrix[0, 1], "is_rate": is_rate(ctx, rows)}


def _against_defaults(
    ctx: Context, j: int, rows: Rows, half: Array, params: LeakageParameters
) -> Row:
    feature = ctx.features[j]
    values = np.ascontiguousarray(rows.X[:, j])
    codes = binned(values, feature.kind)
    alone = single_feature_auc(codes, rows.y, rows.weight, half, rows.cluster)
    missing = ~feature.kind.ordinary(values)
    tally = giveaways.tally_of(values, rows)
    ordered = feature.kind.ordinary(tally.values) & (not feature.categorical)
    region = giveaways.telling_region(tally, ordered)
    row = {
        "defaults": rows.defaults,
        **estimated("single_auc", alone, least=0, most=1),
        "honest_p": chance_of_auc(alone.value, params.honest_auc, rows.rarer_class),
        **given_away("given_share", region, rows),
        **_settled(tally, giveaways.flags(feature, tally), params),
    }
    safe = safe_region(tally, ordered)
    if safe and safe.expected > row["ruled_out"]:
        where = giveaways.region_in_words(feature, tally, safe)
        row |= {"ruled_out": safe.expected, "ruled_out_where": where}
    smaller_side = min(tally.outcomes.borrowers(missing), tally.outcomes.borrowers(~missing))
    row["has_missing"] = smaller_side >= limits.SMALLEST_GROUP
    if row["has_missing"]:
        row |= _against_missing(missing, tally.outcomes)
    if region:
        row["given_where"] = giveaways.region_in_words(feature, tally, region)
    chance = giveaways.encoding_p(ctx, j, tally, safe)
    row["encoding_tested"] = chance is not None
    return row if chance is None else row | {"encoding_p": chance}


def _against_missing(missing: Array, rows: Outcomes) -> Row:
    """Half a row in each cell keeps the odds ratio finite."""
    cell = 2 * missing + (rows.y == 1)
    mass = np.bincount(cell, rows.weight, 4) + rows.weight.min() / 2
    log_odds = np.log(mass[3] / mass[2] * mass[0] / mass[1])
    sizes = np.array([rows.borrowers(cell == number) for number in range(4)])
    odds = Estimate(log_odds, np.sqrt((1 / (sizes + 0.5)).sum()))
    return {
        "missing_auc": 0.5 + abs(auc(rows.y, missing, rows.weight) - 0.5),
        **between("missing_odds", *np.exp([odds.value, odds.low, odds.high])),
        "defaults_missing": mean(missing, rows.weight * rows.y),
        "others_missing": mean(missing, rows.weight * (1 - rows.y)),
    }


def given_away(name: str, region: Region | None, rows: Rows) -> Row:
    if region is None:
        return {name: 0.0, "given_rate": None}
    given = region.share_of_defaults
    return {
        **between(name, given, *rate_interval(given, rows.rarer_class)),
        **between("given_rate", region.rate, *rate_interval(region.rate, region.evidence)),
        "rate_beside": region.rate_beside,
    }


def _settled(tally: Tally, flags: list[giveaways.Flag], params: LeakageParameters) -> Row:
    """The rows whose outcome can be read from this feature."""
    is_pure = tally.bad >= params.value_purity * tally.mass
    settled = (tally.borrowers >= params.value_rows) & is_pure
    found: Row = {"ruled_out": 0.0}
    for flag in flags:
        size = tally.outcomes.borrowers(flag.inside[tally.code])
        rate = tally.rate(flag.inside)
        expected = tally.expected(flag.inside) if rate == 0 else 0
        only_defaults = size >= params.flag_rows and rate >= params.flag_purity
        if only_defaults or expected >= params.absent_defaults:
            settled |= flag.inside
        if expected > found["ruled_out"]:
            found = {"ruled_out": expected, "ruled_out_where": flag.words}
    return found | {"settled_rows": tally.rows[settled].sum()}
