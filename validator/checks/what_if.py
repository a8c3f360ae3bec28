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
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods.arrays import Array, mean, quantiles
from validator.results import Chart, Panel, Row

MOVES = {
    "better_two": "2+ grades better",
    "better_one": "1 better",
    "worse_one": "1 worse",
    "worse_two": "2+ worse",
}
ENDS = {"5th": -1, "95th": 1}  # each percentile, and the way in which it moves most values
DRAWN_FEATURES = 7


@check(
    "What-if grade moves",
    "decisions",
    explainer=True,
    depends_on=[*SPECIAL_VALUES, *DIRECTIONS, "decision.grades", "decision.master_scale"],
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

    For a few borrowers, each feature in turn is replaced by the population's median or commonest
    level, and the one that moves the score most is put into words. Across the portfolio, each
    numeric feature is set to its 95th and to its 5th percentile, and the shares of borrowers who
    change grade are counted. The last two shares count only borrowers whose value really moves
    toward that end: many moving each way suggest an interaction, and moves against the expected
    direction a reversal. These are the model's answers to altered inputs, not observed migration.
    """
    ctx.need_model()
    grades = scale(ctx)
    usual = np.array([usual_value(ctx, j) for j in range(len(ctx.features))])
    lines = [_case(ctx, case, usual, grades) for case in cases(ctx, params.cases)]
    rows = affordable_rows(ctx, 2 * len(ctx.features))
    moves = _moves(ctx, rows, grades)
    return Measurement(
        summary=_summary(ctx, moves) if moves else lines[0]["long"],
        tables={"cases": lines, "moves": moves},
        charts=[_chart(ctx, moves)] if moves else [],
        notes=[f"On {rows_used(ctx, rows)}."],
    )


def _extremes(ctx: Context) -> dict[int, Array]:
    """The 5th and 95th percentiles of each numeric feature."""
    rows = ctx.data.rows
    extremes = {}
    for j, kind in enumerate(ctx.kinds):
        ordinary = kind.ordinary(rows.X[:, j])
        if ordinary.any() and not kind.categorical:
            extremes[j] = quantiles(rows.X[ordinary, j], [0.05, 0.95], rows.weight[ordinary])
    return extremes


def _moves(ctx: Context, rows: Rows, grades: Scale) -> list[Row]:
    """A row for each numeric feature and end, those that move most borrowers first."""
    scorer = scorer_of(ctx)
    extremes = _extremes(ctx)
    before = _grade(grades, scorer.output(rows.X))
    donors = np.stack([rows.X, rows.X])
    for j, values in extremes.items():
        donors[:, :, j] = values[:, None]
    margins = scorer.swapped(rows.X, list(donors))
    moves = []
    for j, values in extremes.items():
        own = rows.X[:, j]
        for end, (name, toward) in enumerate(ENDS.items()):
            steps = _grade(grades, scorer.link.output(margins[end, :, j])) - before
            pushed = ctx.kinds[j].ordinary(own) & (toward * (values[end] - own) > 0)
            moves.append(
                {
                    **about(ctx, j),
                    "percentile": name,
                    **_shares_by_size(steps, rows.weight),
                    **_shares_by_way(ctx, j, toward, np.where(pushed, steps, 0), rows.weight),
                }
            )
    return sorted(moves, key=lambda row: -row["moved_share"])


def _grade(grades: Scale, score: Array) -> Array:
    """Stand-in bounds are the model's own scores, which a faster route can exceed by rounding."""
    return grades.grade(score - 1e-5 * np.abs(score))


def _shares_by_size(steps: Array, weight: Array) -> Row:
    return {
        "better_two": mean(steps <= -2, weight),
        "better_one": mean(steps == -1, weight),
        "worse_one": mean(steps == 1, weight),
        "worse_two": mean(steps >= 2, weight),
        "moved_share": mean(steps != 0, weight),
    }


def _shares_by_way(ctx: Context, j: int, toward: int, steps: Array, weight: Array) -> Row:
    """From the steps of those borrowers whose value moves toward that end."""
    up = mean(steps > 0, weight)
    down = mean(steps < 0, weight)
    row = {"both_ways_share": min(up, down), "against_share": None, "source": "none"}
    if expected := directions(ctx).get(j):
        should_rise = expected.sign * toward > 0
        row["against_share"] = down if should_rise else up
        row["source"] = expected.source
    return row


def _case(ctx: Context, case: Case, usual: Array, grades: Scale) -> Row:
    j, otherwise = _largest_change(ctx, case, usual)
    without, actual = grades.grade(np.array([otherwise, case.score]))

    feature = ctx.features[j]
    unit = output_unit(ctx)
    subject = f"{feature.label} ({describe(ctx, j, case.row[j])})"
    centre = "the commonest level," if feature.categorical else "a median of"
    effect = _effect(ctx, grades, without, actual)
    return {
        "case": case.name,
        "driver": feature.label,
        "score_change": unit.sign * (case.score - otherwise),
        "grades_moved": actual - without,
        "short": f"{subject} {effect}.",
        "long": (
            f"{subject}, against {centre} {feature.describe(usual[j])}, {effect}: "
            f"the {unit.name} is {unit.show(case.score)} instead of {unit.show(otherwise)}."
        ),
    }


def _largest_change(ctx: Context, case: Case, usual: Array) -> tuple[int, float]:
    """The feature whose usual value would move this borrower most, and the score with it."""
    altered = np.where(np.eye(len(usual), dtype=bool), usual, case.row)
    scores = ctx.scoring.output(altered)
    # A change that gets no score cannot be put into words.
    scores = np.where(np.isfinite(scores), scores, case.score)
    j = int(np.argmax(np.abs(scores - case.score)))
    return j, scores[j]


def _effect(ctx: Context, grades: Scale, without: int, actual: int) -> str:
    if without == actual:
        return f"leaves the grade at {grades.names[actual]}"
    up, down = ("worsens", "improves") if ctx.classification else ("raises", "lowers")
    verb = up if actual > without else down
    return f"{verb} the grade from {grades.names[without]} to {grades.names[actual]}"


def _summary(ctx: Context, moves: list[Row]) -> str:
    largest = moves[0]
    summary = (
        f"Setting {labels(ctx, [largest])[0]} to its {largest['percentile']} percentile changes "
        f"the grade of {percent(largest['moved_share'])} of borrowers."
    )
    mixed = [row for row in moves if row["both_ways_share"] >= 0.1]
    if mixed:
        names = listing(dict.fromkeys(labels(ctx, mixed)))
        summary += f" For {names}, a tenth or more move each way, which suggests interactions."
    return summary


def _chart(ctx: Context, moves: list[Row]) -> Chart:
    panels = [_panel(ctx, moves, end) for end in ("95th", "5th")]
    return Chart(kind="shares", title="Borrowers who change grade", panels=panels)


def _panel(ctx: Context, moves: list[Row], end: str) -> Panel:
    rows = [row for row in moves if row["percentile"] == end][:DRAWN_FEATURES]
    return Panel(
        title=f"Feature set to its {end} percentile",
        categories=labels(ctx, rows),
        series=[column_series(rows, column, name) for column, name in MOVES.items()],
        x_label="Share of borrowers",
        x_format="percent",
    )
