from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import ROWS, info, metric, table
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import count, plural, real
from validator.inputs.conversion import POINTS
from validator.inputs.score_checks import given_in_points, parity_gaps


@check(
    "Parity with the developer's scores",
    "data",
    depends_on=["data.score"],
    uses_outcomes=False,
    total=table(
        "Row by row",
        ROWS,
        metric("mismatch_share", "Rows that differ", "percent"),
        metric("largest_gap", "Largest gap", "real"),
        info("mean_gap", "Mean gap", "real"),
        info("tolerance", "Tolerance", "real"),
    ),
)
def parity(ctx: Context, params: Parameters) -> Measurement:
    """Whether the model, as loaded here, gives the scores that the developer supplied.

    Every row that has one is compared. The tolerance is 0.00001, plus the rounding of the supplied
    column up to 0.0005; points are compared as points, to within their rounding. A difference means
    that the file, the data or the library version is not the one that the developer used.
    """
    _need_comparable_scores(ctx)
    gaps, tolerance = parity_gaps(ctx.data, ctx.settings, ctx.inputs.score_kind)
    differing = int((gaps > tolerance).sum())
    total = {
        "rows": len(gaps),
        "mismatch_share": differing / len(gaps),
        "largest_gap": gaps.max(),
        "mean_gap": gaps.mean(),
        "tolerance": tolerance,
    }

    if differing:
        summary = (
            f"{count(differing)} of {len(gaps):,} rows differ from the developer's scores, "
            f"by up to {real(gaps.max())}."
        )
    else:
        summary = f"The model reproduces the developer's scores on all {len(gaps):,} rows."
    doubt = None
    if unscored := len(ctx.data.score) - len(gaps):
        doubt = f"The developer gave no score for {plural(unscored, 'more row')}."
        summary += f" {doubt}"
    return Measurement(summary, {"total": [total]}, doubt=doubt)


def _need_comparable_scores(ctx: Context) -> None:
    model = ctx.scoring.model.description
    if ctx.data.given_score is None:
        raise NotApplicable("This needs the developer's own scores: name the column with --score.")
    data = ctx.settings.data
    if data.points:
        return
    if ctx.inputs.score_is_pd and data.score_kind in POINTS:
        raise NotApplicable(
            f"The score column holds points, and the {model.kind} gives PDs. "
            "Give a column of PDs with --score, or set data.points."
        )
    if not ctx.inputs.score_is_pd and not given_in_points(ctx.data, data):
        raise NotApplicable(
            f"The score column holds PDs, and the {model.kind} gives points. Set data.points."
        )
