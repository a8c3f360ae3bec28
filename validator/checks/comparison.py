import numpy as np

from validator.analysis.groups import Part, parts, period_parts
from validator.analysis.in_sample import sample_status
from validator.analysis.optional import optional
from validator.analysis.quality import lead, quality, quality_name, quality_per_lead, standing_word
from validator.analysis.rival import Rival, rival
from validator.analysis.rows import too_few
from validator.checks import comparison_decisions as decisions
from validator.checks import comparison_drivers as drivers
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    RANGE,
    ROWS,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import index, percent, plural
from validator.methods.arrays import mean, members
from validator.methods.backtests import calibration_line, decile_codes, mean_estimate
from validator.results import WITHHELD, Chart, Column, Headline, Panel, Row, Series

LEAST_OF_EACH_CLASS = 5  # in a segment or period that is compared
MOST_UNSCORED = 0.25  # share of rows without the other model's score


def _paired_columns(prefix: str) -> list[Column]:
    return [
        ROWS,
        DEFAULTS,
        info("own_auc", "AUC", "index"),
        info("other_auc", "The other's", "index"),
        metric(f"{prefix}auc_difference", "Difference in AUC", "index", interval=True),
        info("own_r2", "R²", "index"),
        info("other_r2", "The other's R²", "index"),
        metric(f"{prefix}r2_difference", "Difference in R²", "index", interval=True),
        info("p_value", "p (Holm)" if prefix else "p", "p"),
        metric(f"{prefix}ks_difference", "In KS", "index", interval=True),
        metric(f"{prefix}brier_difference", "In Brier score", "real", interval=True),
    ]


@check(
    "Comparison with another model",
    "comparison",
    depends_on=["against.model", "against.score", "against.calibration"],
    total=table(
        "This model less the other; a lower Brier score is the better",
        *_paired_columns(""),
        metric("brier_excess", "Brier score, relative", "percent", interval=True, printed=False),
        info("both_give_pds", "Both give PDs", "flag", printed=False),
        info("flatters_other", "These rows flatter the other", "flag", printed=False),
        info("sentence", "In words", printed=False),
        DOUBT,
    ),
    models=table(
        "Side by side",
        key("model", "Model"),
        info("auc", "AUC", "index", interval=True),
        info("ks", "KS", "index"),
        info("brier", "Brier score", "real"),
        info("mean_pd", "Mean PD", "percent"),
        info("default_rate", "Default rate", "percent"),
        info("ratio", "Observed / expected", "ratio", interval=True),
        info("slope", "Calibration slope", "ratio", interval=True),
    ),
    segments=table(
        "By segment, the least favourable first",
        key("by", "By", "column"),
        key("segment", "Segment", "group", worded_by=RANGE),
        RANGE,
        *_paired_columns("segment_"),
        info("is_compared", "It has enough outcomes", "flag", printed=False),
        DOUBT,
        optional=True,
    ),
    periods=table(
        "By period",
        key("period", "Period"),
        *_paired_columns("period_"),
        info("is_compared", "It has enough outcomes", "flag", printed=False),
        printed_rows=12,
        optional=True,
    ),
    decisions=decisions.DECISIONS,
    swaps=decisions.SWAPS,
    losses=decisions.LOSSES,
    moves=decisions.MOVES,
    grades=decisions.GRADES,
    drivers=drivers.DRIVERS,
    reasons=drivers.REASONS,
)
def comparison(ctx: Context, params: Parameters) -> Measurement:
    """How the model stands against another, on the rows that both score.

    Every difference is this model's value less the other's, and is paired: by DeLong's method for
    AUC, by the same with each model's widest gap held fixed for KS, and row by row for the Brier
    score and R². A borrower with several rows counts once. For the swap sets, the other model
    approves as many as this one does at its cut-off, and rows that tie at the edge are split pro
    rata. Where both give PDs, both are graded on one scale; otherwise the other's grades are cut
    to the same sizes. With two model files, a driver's weight is its share of the mean absolute
    SHAP values, and effect curves are partial dependence on the same rows and grid, centred, in
    log-odds. First reasons are compared for borrowers whom both models decline.
    """
    other = rival(ctx)
    known = other.rows.labelled
    found = Measurement("", doubt=_doubt(ctx, other))
    sentences = []
    if _can_compare(ctx, known, 2):
        total = _total(ctx, other, known)
        found.tables = {"total": [total], "models": _side_by_side(ctx, other, known)}
        found.tables |= _by_part(ctx, other, known)
        found.charts += _calibration_chart(ctx, other, known)
        sentences.append(total["sentence"])
    else:
        reason = f"There are too few outcomes to tell whether it beats {_named(other)}."
        found.tables = {"total": [{"doubt": reason}]}
        sentences.append(reason)
    if ctx.classification:
        sentences.append(decisions.add_to(found, ctx, other))
    found.headline = Headline(label="Against the other model.", sentence=" ".join(sentences))
    if ctx.inputs.scoring and other.ctx.inputs.scoring:
        sentences += drivers.add_to(found, ctx, other)
    found.summary = " ".join(sentences)
    if left_out := len(ctx.data.score) - len(other.rows):
        found.notes.insert(0, f"Left out, as the other gives no score: {plural(left_out, 'row')}.")
    return found


def _named(other: Rival) -> str:
    return other.name if other.name == "the other model" else f"“{other.name}”"


def _doubt(ctx: Context, other: Rival) -> str | None:
    if sample_status(ctx).status == "in_sample":
        return "The model has seen these rows, so the comparison cannot count in its favour."
    if other.selection == "other":
        return (
            "Outcomes are known mainly for those whom the other model rated safe, which lowers "
            "its measured power, so the comparison cannot count in this model's favour."
        )
    unscored = 1 - len(other.rows) / len(ctx.data.score)
    if unscored > MOST_UNSCORED:
        return f"The other model has no score for {percent(unscored)} of the rows."
    known = other.as_scored(other.rows.labelled)
    if ctx.classification and known.both_classes and known.ranking().auc.high < 0.5:
        return "The other model ranks the wrong way round, so its scores are probably misread."
    return None


def _can_compare(ctx: Context, rows: Rows, least: int) -> bool:
    if ctx.classification:
        return rows.rarer_class >= least
    return len(rows) >= 2 * least and np.ptp(rows.y) > 0


def _paired(ctx: Context, other: Rival, rows: Rows, prefix: str) -> Row:
    theirs = other.scores(rows)
    if not ctx.classification:
        gain = lead(ctx, rows, rows.score, theirs)
        return {
            "own_r2": quality(ctx, rows, rows.score).value,
            "other_r2": quality(ctx, rows, theirs).value,
            **estimated(f"{prefix}r2_difference", gain),
            "p_value": gain.p_value,
        }
    first, second = rows.ranking(), rows.ranking(theirs)
    gain = first.auc_over(second)
    row = {
        "own_auc": first.auc.value,
        "other_auc": second.auc.value,
        **estimated(f"{prefix}auc_difference", gain),
        "p_value": gain.p_value,
        **estimated(f"{prefix}ks_difference", first.ks_over(second)),
    }
    if other.both_give_pds:
        excess = (rows.y - rows.score) ** 2 - (rows.y - theirs) ** 2
        brier = mean_estimate(excess, rows.weight, rows.cluster)
        row |= estimated(f"{prefix}brier_difference", brier)
    return row


def _counts(ctx: Context, rows: Rows) -> Row:
    return {"rows": len(rows), "defaults": rows.defaults if ctx.classification else None}


def _total(ctx: Context, other: Rival, rows: Rows) -> Row:
    row = _counts(ctx, rows) | _paired(ctx, other, rows, "")
    row["both_give_pds"] = other.both_give_pds
    if other.both_give_pds:
        theirs = mean((rows.y - other.scores(rows)) ** 2, rows.weight)
        for end in ("", "_low", "_high"):
            row[f"brier_excess{end}"] = row[f"brier_difference{end}"] / theirs

    name = quality_name(ctx)
    gain = lead(ctx, rows, rows.score, other.scores(rows)).scaled(quality_per_lead(ctx))
    own = quality(ctx, rows, rows.score).value
    row["sentence"] = (
        f"The model {standing_word(gain)} {_named(other)}: {name} {index(own)} against "
        f"{index(own - gain.value)} (difference {index(gain.low)} to {index(gain.high)})."
    )
    row["flatters_other"] = gain.value < 0 and _has_seen_the_rows(ctx, other)
    if row["flatters_other"]:
        row["sentence"] += " The other seems to have been trained on these rows, which flatters it."
    elif gain.value < 0 and other.selection == "own":
        row["flatters_other"] = True
        row["sentence"] += (
            " Outcomes are known mainly for those whom this model rated safe, "
            "which flatters the other."
        )
    if doubt := _doubt(ctx, other):
        row["sentence"] += f" {doubt}"
    return row


def _has_seen_the_rows(ctx: Context, other: Rival) -> bool:
    status = optional(ctx, "the other model's refit", lambda: sample_status(other.ctx), [])
    return status is not None and status.status == "in_sample"


def _side_by_side(ctx: Context, other: Rival, rows: Rows) -> list[Row]:
    if not ctx.classification:
        return []
    return [
        {"model": decisions.THIS, **_alone(rows, not ctx.in_points)},
        {"model": decisions.OTHER, **_alone(other.as_scored(rows), not other.ctx.in_points)},
    ]


def _alone(rows: Rows, gives_pds: bool) -> Row:
    ranking = rows.ranking()
    row = {**estimated("auc", ranking.auc, least=0, most=1), "ks": ranking.ks.value}
    if not gives_pds:
        return row
    test = rows.backtest()
    _, slope = calibration_line(rows.y, rows.score, rows.weight, rows.cluster)
    return row | {
        "brier": mean((rows.y - rows.score) ** 2, rows.weight),
        "mean_pd": test.pd,
        "default_rate": test.rate,
        **observed_to_expected("ratio", test),
        **estimated("slope", slope),
    }


def _by_part(ctx: Context, other: Rival, rows: Rows) -> dict[str, list[Row]]:
    def measured(part: Part, prefix: str) -> Row:
        row = _counts(ctx, part.rows) | {WITHHELD: too_few(ctx, part.rows)}
        row["is_compared"] = _can_compare(ctx, part.rows, LEAST_OF_EACH_CLASS)
        return row | (_paired(ctx, other, part.rows, prefix) if row["is_compared"] else {})

    segments: list[Row] = [
        {"by": by, "segment": part.name, "range": part.range, "doubt": part.doubt}
        | measured(part, "segment_")
        for by, groups in ctx.data.segments.items()
        for part in parts(ctx, by, groups, rows)
    ]
    difference = "segment_auc_difference" if ctx.classification else "segment_r2_difference"
    segments.sort(key=lambda row: row.get(difference, np.inf))
    periods = [
        {"period": part.name} | measured(part, "period_") for part in period_parts(ctx, rows)
    ]
    correct_for_many(segments, "p_value")
    correct_for_many(periods, "p_value")
    return {"segments": segments, "periods": periods}


def _calibration_chart(ctx: Context, other: Rival, rows: Rows) -> list[Chart]:
    if not other.both_give_pds:
        return []
    series = []
    for name, scored in ((decisions.THIS, rows), (decisions.OTHER, other.as_scored(rows))):
        tenths = [scored.take(at) for at in members(decile_codes(scored.score), 10)]
        shown = [tenth for tenth in tenths if not too_few(ctx, tenth)]
        pds = [mean(tenth.score, tenth.weight) for tenth in shown]
        series.append(Series(name=name, x=pds, y=[mean(one.y, one.weight) for one in shown]))
    if not all(line.x for line in series):
        return []
    top = max(value for line in series for value in line.x)
    series.append(Series(x=[0.0, top], y=[0.0, top], style="guide"))
    panel = Panel(
        series=series,
        x_label="Mean PD",
        y_label="Default rate",
        x_format="percent",
        y_format="percent",
    )
    return [Chart(kind="curves", title="The two calibrations, by tenth of PD", panels=[panel])]
