import numpy as np

from validator.analysis.cases import Case, cases, describe
from validator.analysis.scorer import scorer_of
from validator.analysis.wording import about, label_of, number_drawn, output_unit
from validator.checks.declare import CaseParameters, Measurement, check
from validator.checks.tables import FEATURE, info, key, metric, table
from validator.context import Context
from validator.formats import plural
from validator.methods.arrays import Array
from validator.results import Chart, Panel, Row, Series

BACKGROUND = 100
STEPS = 6  # features drawn one by one
STORED_STEPS = 100
PRINTED_CASES = 3


@check(
    "Single borrowers",
    "explanations",
    uses_outcomes=False,
    cases=table(
        "Cases",
        key("case", "Case"),
        info("base", "Average", "score"),
        metric("case_score", "Score", "score"),
        printed_rows=0,
    ),
    steps=table(
        "Contributions",
        key("case", "Case"),
        FEATURE,
        info("value", "Value"),
        metric("contribution", "Contribution", "score_change"),
        printed_rows=0,
    ),
)
def local_shap(ctx: Context, params: CaseParameters) -> Measurement:
    """What takes a few telling borrowers from the average PD to their own.

    The Shapley values are computed on the PD itself, because the base of log-odds SHAP is not the
    average PD. The background is one row from each hundredth of the portfolio, chosen to match that
    hundredth's mean. Up to nine features every coalition is evaluated; beyond that the shap library
    samples them, and the steps still add up exactly. Borrowers are anonymous and their values are
    given as percentile bands, unless report.show_borrowers is set.
    """
    ctx.need_model()
    others = _background(ctx)
    chosen = cases(ctx, params.cases)
    rows = np.array([case.row for case in chosen])
    values, base = scorer_of(ctx).output_shapley(rows, others, ctx.settings.seed)
    sign = output_unit(ctx).sign
    totals: list[Row] = []
    steps: list[Row] = []
    panels = []
    for case, contributions in zip(chosen, values, strict=True):
        _confirm_sum(ctx, case, base + contributions.sum())
        totals.append({"case": case.name, "base": sign * base, "case_score": sign * case.score})
        steps += _steps(ctx, case, sign * contributions)
        panels.append(_waterfall(ctx, case, base, contributions))

    note = (
        f"Interventional Shapley values of the {output_unit(ctx).name}, "
        f"against a background of {number_drawn(ctx, len(others))} rows."
    )
    return Measurement(
        summary=_summary(ctx, chosen[0], base, values[0]),
        tables={"cases": totals, "steps": steps},
        charts=_charts(ctx, panels),
        notes=[note],
    )


def _background(ctx: Context) -> Array:
    """Rows whose mean score is the portfolio's, so that waterfalls start from the true average."""
    rows = ctx.data.rows
    order = np.argsort(rows.score, kind="stable")
    scores = rows.score[order]
    chosen = []
    owed = 0.0  # what one pick misses, the next makes up
    for wanted in _slice_means(scores, rows.weight[order])[::-1]:
        nearest = int(np.argmin(np.abs(scores - wanted - owed)))
        chosen.append(nearest)
        owed += wanted - scores[nearest]
    return rows.X[order[chosen]]


def _slice_means(scores: Array, weight: Array) -> Array:
    """The mean of sorted scores in each of BACKGROUND slices of equal weight."""
    mass = np.append(0, np.cumsum(weight))
    total = np.append(0, np.cumsum(weight * scores))
    edges = np.linspace(0, mass[-1], BACKGROUND + 1)
    slice_totals = np.diff(np.interp(edges, mass, total))
    return slice_totals * BACKGROUND / mass[-1]


def _confirm_sum(ctx: Context, case: Case, total: float) -> None:
    gap = abs(total - case.score) - np.max(scorer_of(ctx).rounding(case.row[None]))
    if not gap <= 2e-4 * max(1, abs(case.score)):
        raise ArithmeticError("the contributions do not add up to the model's own score")


def _largest_first(contributions: Array) -> Array:
    return np.argsort(-np.abs(contributions), kind="stable")


def _steps(ctx: Context, case: Case, contributions: Array) -> list[Row]:
    return [
        {
            "case": case.name,
            **about(ctx, j),
            "value": describe(ctx, j, case.row[j]),
            "contribution": contributions[j],
        }
        for j in _largest_first(contributions)[:STORED_STEPS]
    ]


def _summary(ctx: Context, case: Case, base: float, contributions: Array) -> str:
    unit = output_unit(ctx)
    strongest = _largest_first(contributions)[0]
    move = unit.show_change(unit.sign * contributions[strongest])
    return (
        f"The case '{case.name}' has a {unit.name} of {unit.show(case.score)} "
        f"against an average of {unit.show(base)}; "
        f"{label_of(ctx, strongest)} moves it most, by {move}."
    )


def _waterfall(ctx: Context, case: Case, base: float, contributions: Array) -> Panel:
    order = _largest_first(contributions)
    shown, rest = order[:STEPS], order[STEPS:]
    names = [f"{label_of(ctx, j)}: {describe(ctx, j, case.row[j])}" for j in shown]
    moves = list(contributions[shown])
    if len(rest):
        names.append(plural(len(rest), "other feature"))
        moves.append(contributions[rest].sum())
    return Panel(
        title=case.name,
        categories=["Average", *names, "This borrower"],
        series=[Series(x=output_unit(ctx).sign * np.array([base, *moves, case.score]))],
        x_format=output_unit(ctx).format,
    )


def _charts(ctx: Context, panels: list[Panel]) -> list[Chart]:
    title = f"From the average {output_unit(ctx).name} to the borrower's"
    first, rest = panels[:PRINTED_CASES], panels[PRINTED_CASES:]
    charts = [Chart(kind="waterfall", title=title, panels=first)]
    if rest:
        charts.append(Chart(kind="waterfall", title=title, panels=rest, printed=False))
    return charts
