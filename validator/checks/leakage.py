import numpy as np
from pydantic import Field

from validator.analysis import giveaways
from validator.analysis.attribution import drivers
from validator.analysis.held_out import held_out, quality
from validator.analysis.identifiers import is_identifier
from validator.analysis.in_sample import sample_status
from validator.analysis.optional import optional
from validator.analysis.seen import borrower_overlap, changed_copies, overlap
from validator.analysis.suspects import fresh_models, ordinary_quality, suspects
from validator.analysis.wording import about, labels_of
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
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
from validator.data.samples import Rows
from validator.formats import index, listing, percent
from validator.methods.arrays import Array, mean, quantiles
from validator.methods.backtests import rate_interval
from validator.methods.columns import Kind, rank_correlation
from validator.methods.leaks import Region, Tally, chance_of_auc, safe_tail
from validator.methods.ranking import Estimate, auc
from validator.methods.screening import binned, single_feature_auc
from validator.results import Chart, Row, Untested

OWN = "The model"
_WITHOUT = info("without", "Without the suspects", printed=False)
_IS_RATE = info("is_rate", "The outcome is a rate", "flag", printed=False)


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


@check(
    "Leakage",
    "data",
    revision=2,
    features=table(
        "Single features against the outcome",
        FEATURE,
        info("defaults", "Defaults", "count", printed=False),
        metric("single_auc", "AUC of the feature alone", "index", interval=True),
        info("honest_p", "p, if honest", "p", printed=False),
        metric("missing_auc", "AUC of being missing", "index"),
        info("has_missing", "Is missing in some rows", "flag", printed=False),
        metric(
            "missing_odds", "Odds ratio of being missing", "ratio", interval=True, printed=False
        ),
        info("defaults_missing", "Missing among defaults", "percent", printed=False),
        info("others_missing", "Missing among the others", "percent", printed=False),
        metric("outcome_correlation", "Rank correlation with the outcome", "ratio"),
        metric("settled_rows", "Rows whose outcome it settles", "count"),
        metric("given_share", "Defaults that it gives away", "percent", interval=True),
        info("given_where", "Where it", printed=False),
        info("given_rate", "Default rate there", "percent", printed=False),
        info("rate_beside", "Default rate beside", "percent", printed=False),
        metric("ruled_out", "Defaults expected where none occur", "count", printed=False),
        info("ruled_out_where", "Where it", printed=False),
        metric("encoding_p", "Encoded from outcomes, p (Holm)", "p", printed=False),
        info("encoding_tested", "Has repeated values", "flag", printed=False),
        metric("identifier", "Looks like an id or date", "flag"),
        _IS_RATE,
        _WITHOUT,
        printed_rows=4,
    ),
    model=table(
        "The model as a whole",
        info("defaults", "Defaults", "count", printed=False),
        info("whose", "Scores of", printed=False),
        metric("model_auc", "AUC", "index"),
        info("honest_p", "p, if honest", "p"),
        metric("model_r2", "R²", "index"),
        metric("score_given_share", "Defaults that it gives away", "percent", interval=True),
        info("given_rate", "Default rate there", "percent", printed=False),
        info("rate_beside", "Default rate beside", "percent", printed=False),
        info("suspects", "Suspects"),
        metric("auc_without", "AUC without them", "index"),
        metric("r2_without", "R² without them", "index"),
        _IS_RATE,
        _WITHOUT,
    ),
    samples=table(
        "In both samples",
        metric("row_overlap", "Validation rows seen in development", "percent"),
        metric("changed_overlap", "Rows seen, changed copies included", "percent"),
        info("seen_how", "These rows", printed=False),
        metric("borrower_overlap", "Validation borrowers seen in development", "percent"),
    ),
    refit=table(
        "The model against its own refit",
        metric("memorised", "Rows look like training rows", "flag"),
        info("sentence", "In words"),
        printed_rows=0,
    ),
)
def leakage(ctx: Context, params: LeakageParameters) -> Measurement:
    """Whether the model knows what it could not know when it is used.

    Each feature is binned, with missing values apart, and each half of the rows is scored by the
    other half's default rates. A feature, or the score, gives defaults away where a tail or some
    levels hold little else, or twenty times the odds, while the rows beside them are far safer; an
    honest driver rises gradually. A feature settles the outcome where a flag or a value goes with
    nothing but defaults, or with none where many are expected. Where the model is exceptional, a
    small booster is fitted without one feature after another, to find those that it owes this to. A
    feature encoded from the outcomes follows their chance variation, value by value. Rows in both
    samples are matched on all their features, on their ids, and with their nearest neighbours, and
    count only if the outcomes match too and the date is not later.
    """
    if borrower_overlap(ctx) is None and ctx.data.y is None:
        ctx.need_features()
    untested: list[Untested] = []
    features = _features(ctx, params)
    model = _model(ctx, params, untested)
    named = optional(ctx, "the suspects", lambda: _blame(ctx, features, model), untested)
    features.sort(key=_suspicion)
    samples = _samples(ctx, untested)
    status = sample_status(ctx)
    refit = {"memorised": status.by_refit, "sentence": status.note}

    ranked = [row for row in features if "single_auc" in row]
    ranked.sort(key=lambda row: -row["single_auc"])
    sentences = [*_feature_sentences(ctx, features, ranked), model.get("without"), status.note]
    return Measurement(
        " ".join(filter(None, sentences)),
        {
            "features": features,
            "model": [model] if model else [],
            "samples": samples,
            "refit": [] if status.status == "unknown" else [refit],
        },
        charts=_charts(ctx, ranked),
        untested=untested,
        features_of={"": [ctx.features[j].name for j in named or []]},
    )


def _can_be_screened(ctx: Context, rows: Rows) -> bool:
    return len(rows) >= 20 and (rows.both_classes or not ctx.classification)


def _features(ctx: Context, params: LeakageParameters) -> list[Row]:
    features: list[Row] = [
        {**about(ctx, j), "identifier": is_identifier(ctx, j)} for j in range(len(ctx.features))
    ]
    rows = ctx.data.rows.labelled
    if not _can_be_screened(ctx, rows):
        return features
    half = ctx.rng("leakage").permutation(len(rows)) % 2 == 0
    if rows.cluster is not None:  # a borrower's own other rows would give the outcome away
        half = (ctx.rng("leakage").random(rows.cluster.max() + 1) < 0.5)[rows.cluster]
    for j, row in enumerate(features):
        if ctx.classification:
            row |= _against_defaults(ctx, j, rows, half, params)
        else:
            matrix = rank_correlation(
                np.column_stack([rows.X[:, j], rows.y]), [ctx.kinds[j], Kind()]
            )
            row |= {"outcome_correlation": matrix[0, 1], "is_rate": _is_rate(rows)}
    correct_for_many(features, "encoding_p")
    return features


def _is_rate(rows: Rows) -> bool:
    """Such as LGD or CCF. An amount, such as EAD, can honestly follow today's balance closely."""
    return bool(np.abs(quantiles(rows.y, [0.05, 0.95])).max() <= 2)


def _suspicion(row: Row) -> tuple[float, bool, bool, float]:
    strength = row.get("single_auc", abs(row.get("outcome_correlation", 0)))
    return -row.get("given_share", 0), not row.get("settled_rows"), not row["identifier"], -strength


def _against_defaults(
    ctx: Context, j: int, rows: Rows, half: Array, params: LeakageParameters
) -> Row:
    feature = ctx.features[j]
    values = np.ascontiguousarray(rows.X[:, j])
    alone = single_feature_auc(binned(values, feature.kind), rows.y, rows.weight, half)
    missing = ~feature.kind.ordinary(values)
    tally = Tally.of(values, rows.y, rows.weight)
    ordered = feature.kind.ordinary(tally.values) & (not feature.categorical)
    region = giveaways.telling_region(tally, ordered, rows)
    row = {
        "defaults": rows.defaults,
        **estimated("single_auc", alone, least=0, most=1),
        "honest_p": chance_of_auc(alone.value, params.honest_auc, rows.rarer_class),
        **_given_away("given_share", region, rows),
        **_settled(tally, giveaways.flags(feature, tally), rows, params),
    }
    safe = safe_tail(tally, ordered, rows.y)
    if safe and safe.expected > row["ruled_out"]:
        where = giveaways.tail_in_words(tally, safe.side, safe.inside)
        row |= {"ruled_out": safe.expected, "ruled_out_where": where}
    row["has_missing"] = bool(missing.any() and not missing.all())
    if row["has_missing"]:
        row |= _against_missing(missing, rows)
    if region:
        row["given_where"] = giveaways.region_in_words(feature, tally, region)
    chance = giveaways.encoding_p(ctx, j, tally, rows.y, safe)
    row["encoding_tested"] = chance is not None
    return row if chance is None else row | {"encoding_p": chance}


def _against_missing(missing: Array, rows: Rows) -> Row:
    """Half a row in each cell keeps the odds ratio finite."""
    cell = 2 * missing + (rows.y == 1)
    mass = np.bincount(cell, rows.weight, 4) + rows.weight.min() / 2
    log_odds = np.log(mass[3] / mass[2] * mass[0] / mass[1])
    odds = Estimate(log_odds, np.sqrt((1 / (np.bincount(cell, minlength=4) + 0.5)).sum()))
    return {
        "missing_auc": 0.5 + abs(auc(rows.y, missing, rows.weight) - 0.5),
        **between("missing_odds", *np.exp([odds.value, odds.low, odds.high])),
        "defaults_missing": mean(missing, rows.weight * rows.y),
        "others_missing": mean(missing, rows.weight * (1 - rows.y)),
    }


def _given_away(name: str, region: Region | None, rows: Rows) -> Row:
    if region is None:
        return {name: 0.0, "given_rate": None}
    given = region.share_of_defaults
    return {
        **between(name, given, *rate_interval(given, rows.rarer_class)),
        "given_rate": region.rate,
        "rate_beside": region.rate_beside,
    }


def _settled(
    tally: Tally, flags: list[giveaways.Flag], rows: Rows, params: LeakageParameters
) -> Row:
    """The rows whose outcome can be read from this feature."""
    settled = (tally.rows >= params.value_rows) & (tally.bad >= params.value_purity * tally.mass)
    found: Row = {"ruled_out": 0.0}
    for flag in flags:
        size = tally.rows[flag.inside].sum()
        rate = tally.bad[flag.inside].sum() / tally.mass[flag.inside].sum()
        expected = size * mean(rows.y, rows.weight)
        only_defaults = size >= params.flag_rows and rate >= params.flag_purity
        if only_defaults or (rate == 0 and expected >= params.absent_defaults):
            settled |= flag.inside
        if rate == 0 and expected > found["ruled_out"]:
            found = {"ruled_out": expected, "ruled_out_where": flag.words}
    return found | {"settled_rows": tally.rows[settled].sum()}


def _model(ctx: Context, params: LeakageParameters, untested: list[Untested]) -> Row:
    """On in-sample rows a model can be perfect with no leak, so a fresh one stands in for it."""
    rows = ctx.data.outcomes
    if not _can_be_screened(ctx, rows):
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
        return {"whose": whose, "model_r2": r2, "is_rate": _is_rate(rows)}
    own = (ctx.data.ranking if score is rows.score else rows.ranking(score)).auc.value
    some = np.linspace(0, len(rows) - 1, min(len(rows), 200_000)).astype(int)
    tally = Tally.of(score[some], rows.y[some], rows.weight[some])
    region = giveaways.telling_region(tally, np.isfinite(tally.values), rows)
    return {
        "defaults": rows.defaults,
        "whose": whose,
        "model_auc": own,
        "honest_p": chance_of_auc(own, params.honest_auc, rows.rarer_class),
        **_given_away("score_given_share", region, rows),
    }


def _blame(ctx: Context, features: list[Row], model: Row) -> list[int]:
    """Adds the suspects, and what is left without them, to the rows that rules quote."""
    known = [j for j, row in enumerate(features) if _gives_much_away(row)]
    reached = 2 * model["model_auc"] - 1 if "model_auc" in model else model.get("model_r2", 0)
    exceptional = (
        reached > ordinary_quality(ctx) or (model.get("given_rate") or 0) > giveaways.NEARLY
    )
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
        sentence += f", and {index(model[name])} without {model['suspects']}"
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
    return f"an {'AUC' if ctx.classification else 'R²'} of {index(_as_shown(ctx, reached))}"


def _samples(ctx: Context, untested: list[Untested]) -> list[Row]:
    if ctx.inputs.reference is None:
        what = "rows and borrowers in both samples"
        metrics = ("row_overlap", "changed_overlap", "borrower_overlap")
        untested.append(Untested.because(what, "give --reference, and data.id", *metrics))
        return []
    row: Row = {"row_overlap": overlap(ctx), "borrower_overlap": borrower_overlap(ctx)}
    if found := changed_copies(ctx):
        row |= {"changed_overlap": found.share, "seen_how": found.how}
    return [row]


def _feature_sentences(ctx: Context, features: list[Row], ranked: list[Row]) -> list[str]:
    sentences = []
    if ranked:
        sentences.append(
            f"The strongest single feature, {labels(ctx, ranked)[0]}, has "
            f"an AUC of {index(ranked[0]['single_auc'])} alone."
        )
    if features and features[0].get("given_share"):
        first = features[0]
        sentences.append(
            f"Where {labels(ctx, features)[0]} {first['given_where']}, "
            f"{percent(first['given_rate'])} of borrowers default."
        )
    if settling := [row for row in features if row.get("settled_rows")]:
        names = listing(labels(ctx, settling))
        sentences.append(f"Settling the outcome of some rows outright: {names}.")
    if identifiers := [row for row in features if row["identifier"]]:
        sentences.append(f"Looking like an id or a date: {listing(labels(ctx, identifiers))}.")
    elif features:
        sentences.append("No feature looks like an id or a date.")
    return sentences


def _charts(ctx: Context, ranked: list[Row]) -> list[Chart]:
    if not ranked:
        return []
    chart = bars(
        "AUC of single features",
        labels(ctx, ranked),
        ranked,
        columns={"single_auc": ""},
        axis="AUC",
        form="real",
        printed=False,
    )
    return [chart]
