import numpy as np

from validator.analysis.cases import Case, cases, describe, usual_value
from validator.analysis.decision import Scale, scale
from validator.analysis.directions import directions
from validator.analysis.scorer import affordable_rows, scorer_of
from validator.analysis.wording import about, output_unit, rows_used
from validator.checks.declare import DIRECTIONS, SPECIAL_VALUES, CaseParameters, Measurement, check
from validator.checks.plots import column_series, labels
from validator.checks.tables import FEATURE, info, key, metric, table
from validator.context import Context
from validator.formats import listing, percent
from validator.methods.arrays import Array, mean, quantiles
from validator.results import Chart, Panel, Row

MOVES = {
    "better_two": "2+ grades better",
    "better_one": "1 better",
    "worse_one": "1 worse",
    "worse_two": "2+ worse",
}


@check(
    "What-if grade moves",
    "decisions",
    depends_on=[*SPECIAL_VALUES, *DIRECTIONS, "decision.grades"],
    uses_outcomes=False,
    cases=table(
        "What matters most for single borrowers",
        key("case", "Case"),
        info("short", "In short", printed=False),
        info("long", "In words"),
        info("driver", "Feature", printed=False),
        metric("score_change", "Change in score", "score_change", printed=False),
        metric("grades_moved", "Grades moved", "count", printed=False),
    ),
    moves=table(
        "Borrowers who change grade",
        FEATURE,
        key("percentile", "Moved to percentile"),
        *(info(name, label, "percent") for name, label in MOVES.items()),
        metric("moved_share", "Any move", "percent"),
        metric("both_ways_share", "Smaller direction", "percent"),
        metric("against_share", "Against the expected direction", "percent"),
        info("source", "Basis of direction"),
        printed_rows=0,
    ),
)
def what_if(ctx: Context, params: CaseParameters) -> Measurement:
    """What single features do to grades.

    For a few borrowers, each feature in turn is replaced by the population's median or commonest level, and the one
    that moves the score most is put into words. Across the portfolio, each numeric feature is set to its 95th and to
    its 5th percentile, and the shares of borrowers who change grade are counted. The last two shares count only
    borrowers whose value really moves toward that end: many moving each way suggest an interaction, and moves against
    the expected direction a reversal. These are the model's answers to altered inputs, not observed migration.
    """
    grades = scale(ctx)
    usual = np.array([usual_value(ctx, j) for j in range(len(ctx.features))])
    lines = [_case(ctx, case, usual, grades) for case in cases(ctx, params.cases)]
    rows, moves = affordable_rows(ctx, 2 * len(ctx.features)), []
    ends = {}
    for j, kind in enumerate(ctx.kinds):
        ordinary = kind.ordinary(ctx.data.X[:, j])
        if ordinary.any() and not kind.categorical:
            ends[j] = quantiles(
                ctx.data.X[ordinary, j], [0.05, 0.95], ctx.data.rows.weight[ordinary]
            )
    before = _grade(grades, scorer_of(ctx).output(rows.X))
    donors = np.stack([rows.X, rows.X])
    for j, values in ends.items():
        donors[:, :, j] = values[:, None]
    margins = scorer_of(ctx).swapped(rows.X, list(donors))
    for j in ends:
        expected = directions(ctx).get(j)
        for end, (name, toward) in enumerate((("5th", -1), ("95th", 1))):
            steps = _grade(grades, scorer_of(ctx).link.output(margins[end, :, j])) - before
            pushed = ctx.kinds[j].ordinary(rows.X[:, j]) & (
                toward * (ends[j][end] - rows.X[:, j]) > 0
            )
            up, down = (mean(pushed & (sign * steps > 0), rows.weight) for sign in (1, -1))
            shares = (
                mean(which, rows.weight)
                for which in (steps <= -2, steps == -1, steps == 1, steps >= 2)
            )
            moves.append(
                {
                    **about(ctx, j),
                    "percentile": name,
                    **dict(zip(MOVES, shares, strict=True)),
                    "moved_share": mean(steps != 0, rows.weight),
                    "both_ways_share": min(up, down),
                    "against_share": expected and (down if expected.sign * toward > 0 else up),
                    "source": expected.source if expected else "none",
                }
            )
    moves.sort(key=lambda row: -row["moved_share"])
    summary, charts = lines[0]["long"], []
    if moves:
        summary = (
            f"Setting {labels(ctx, moves)[0]} to its {moves[0]['percentile']} percentile changes "
            f"the grade of {percent(moves[0]['moved_share'])} of borrowers."
        )
        mixed = list(
            dict.fromkeys(labels(ctx, [row for row in moves if row["both_ways_share"] >= 0.1]))
        )
        summary += (
            f" For {listing(mixed)}, a tenth or more move each way, which suggests interactions."
            if mixed
            else ""
        )
        charts = [
            Chart(
                kind="shares",
                title="Borrowers who change grade",
                panels=[_panel(ctx, moves, end) for end in ("95th", "5th")],
            )
        ]
    return Measurement(
        summary, {"cases": lines, "moves": moves}, charts, [f"On {rows_used(ctx, rows)}."]
    )


def _grade(grades: Scale, score: Array) -> Array:
    """Stand-in bounds are scores of the model itself, which a faster route can exceed by its rounding."""
    return grades.grade(score - 1e-5 * np.abs(score))


def _case(ctx: Context, case: Case, usual: Array, grades: Scale) -> Row:
    altered = np.where(np.eye(len(usual), dtype=bool), usual, case.row)
    scores = ctx.scoring.output(altered)
    scores = np.where(
        np.isfinite(scores), scores, case.score
    )  # a change that gets no score cannot be put into words
    j = int(np.argmax(np.abs(scores - case.score)))
    without, actual = grades.grade(np.array([scores[j], case.score]))
    feature, worse = ctx.features[j], case.score > scores[j]
    typical = (
        f"the commonest level, {feature.describe(usual[j])}"
        if feature.categorical
        else f"a median of {feature.describe(usual[j])}"
    )
    verbs = ("improves", "worsens") if ctx.classification else ("lowers", "raises")
    effect = (
        f"{verbs[int(worse)]} the grade from {grades.names[without]} to {grades.names[actual]}"
        if without != actual
        else f"leaves the grade at {grades.names[actual]}"
    )
    value = describe(ctx, j, case.row[j])
    return {
        "case": case.name,
        "driver": feature.label,
        "score_change": case.score - scores[j],
        "grades_moved": actual - without,
        "short": f"{feature.label} ({value}) {effect}.",
        "long": (
            f"{feature.label} ({value}), against {typical}, {effect}: the {output_unit(ctx).name} is "
            f"{output_unit(ctx).show(case.score)} instead of {output_unit(ctx).show(scores[j])}."
        ),
    }


def _panel(ctx: Context, moves: list[Row], end: str) -> Panel:
    rows = [row for row in moves if row["percentile"] == end][:7]
    series = [column_series(rows, column, name) for column, name in MOVES.items()]
    return Panel(
        title=f"Feature set to its {end} percentile",
        categories=labels(ctx, rows),
        series=series,
        x_label="Share of borrowers",
        x_format="percent",
    )
