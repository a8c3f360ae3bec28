from validator.analysis.in_sample import sample_status
from validator.analysis.optional import optional
from validator.analysis.seen import borrower_overlap, changed_copies, overlap
from validator.checks.declare import Measurement, check
from validator.checks.leak_features import FEATURES, LeakageParameters, feature_rows
from validator.checks.leak_model import MODEL, PARTS, blame, model_row, part_rows
from validator.checks.plots import bars, labels
from validator.checks.tables import info, metric, table
from validator.context import Context
from validator.formats import index, listing, percent
from validator.results import Chart, Row, Untested


@check(
    "Leakage",
    "data",
    revision=2,
    features=FEATURES,
    model=MODEL,
    parts=PARTS,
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
    feature encoded from the outcomes follows their chance variation, value by value. Each feature's
    AUC in development, and the model's in runs of periods and in segments, show a leak that is
    confined there. Rows in both samples are matched on all their features, on their ids, and with
    their nearest neighbours. They count only if the outcomes match too and, for changed copies, the
    date is not later.

    Beyond these sizes, samples are used. The score's range is searched on 200,000 rows, and periods
    and segments, of a tenth of the rows or more, on 20,000. The small booster has 6,000 rows and
    the 40 strongest features, and tries up to 8 suspects. Nearest neighbours are sought for 300
    rows, on the first 40 features.
    """
    if borrower_overlap(ctx) is None and ctx.data.y is None:
        ctx.need_features()
    untested: list[Untested] = []
    features = feature_rows(ctx, params)
    model = model_row(ctx, params, untested)
    named = optional(ctx, "the suspects", lambda: blame(ctx, features, model), untested)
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
            "parts": part_rows(ctx, params),
            "samples": samples,
            "refit": [] if status.status == "unknown" else [refit],
        },
        charts=_charts(ctx, ranked),
        untested=untested,
        features_of={"": [ctx.features[j].name for j in named or []]},
    )


def _suspicion(row: Row) -> tuple[float, bool, bool, float]:
    strength = row.get("single_auc", abs(row.get("outcome_correlation", 0)))
    return -row.get("given_share", 0), not row.get("settled_rows"), not row["identifier"], -strength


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
