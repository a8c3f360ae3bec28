import numpy as np

from validator.analysis.cases import cases, describe
from validator.analysis.scorer import scorer_of
from validator.analysis.wording import about, label_of, output_unit
from validator.checks.declare import CaseParameters, Measurement, check
from validator.checks.tables import FEATURE, info, key, metric, table
from validator.context import Context
from validator.formats import plural
from validator.methods.arrays import Array
from validator.results import Chart, Panel, Series

BACKGROUND = 100
STEPS = 6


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

    The Shapley values are computed on the PD itself, because the base of log-odds SHAP is not the average PD. The
    background is one row from each hundredth of the portfolio, chosen to match that hundredth's mean. Up to nine
    features every coalition is evaluated; beyond that the shap library samples them, and the steps still add up
    exactly. Borrowers are anonymous and their values are given as percentile bands, unless report.show_borrowers is
    set.
    """
    others, chosen = _background(ctx), cases(ctx, params.cases)
    values, base = scorer_of(ctx).output_shapley(
        np.array([case.row for case in chosen]), others, ctx.settings.seed
    )
    steps, panels = [], []
    for case, line in zip(chosen, values, strict=True):
        if not abs(base + line.sum() - case.score) <= 2e-4 * max(1, abs(case.score)):
            raise ArithmeticError("the contributions do not add up to the model's own score")
        order = np.argsort(-np.abs(line), kind="stable")
        steps += [
            {
                "case": case.name,
                **about(ctx, j),
                "value": describe(ctx, j, case.row[j]),
                "contribution": line[j],
            }
            for j in order[:100]
        ]
        shown, rest = order[:STEPS], order[STEPS:]
        names = [f"{label_of(ctx, j)}: {describe(ctx, j, case.row[j])}" for j in shown] + [
            plural(len(rest), "other feature")
        ] * bool(len(rest))
        moves = [base, *line[shown], *[line[rest].sum()] * bool(len(rest)), case.score]
        panels.append(
            Panel(
                title=case.name,
                categories=["Average", *names, "This borrower"],
                series=[Series(x=moves)],
                x_format=output_unit(ctx).format,
            )
        )
    first, strongest = chosen[0], int(np.argmax(np.abs(values[0])))
    title = f"From the average {output_unit(ctx).name} to the borrower's"
    return Measurement(
        f"The case '{first.name}' has a {output_unit(ctx).name} of {output_unit(ctx).show(first.score)} "
        f"against an average of {output_unit(ctx).show(base)}; "
        f"{label_of(ctx, strongest)} moves it most, by {output_unit(ctx).show_change(values[0, strongest])}.",
        {
            "cases": [
                {"case": case.name, "base": base, "case_score": case.score} for case in chosen
            ],
            "steps": steps,
        },
        [
            Chart(kind="waterfall", title=title, panels=part, printed=printed)
            for part, printed in ((panels[:3], True), (panels[3:], False))
            if part
        ],
        [
            f"Interventional Shapley values of the {output_unit(ctx).name}, against a background of {len(others)} rows."
        ],
    )


def _background(ctx: Context) -> Array:
    """Rows whose mean score is the portfolio's, so that the waterfall starts from the true average."""
    rows = ctx.data.rows
    order = np.argsort(rows.score, kind="stable")
    mass = np.append(0, np.cumsum(rows.weight[order]))
    total = np.append(0, np.cumsum((rows.weight * rows.score)[order]))
    slice_means = (
        np.diff(np.interp(np.linspace(0, mass[-1], BACKGROUND + 1), mass, total))
        * BACKGROUND
        / mass[-1]
    )
    ordered, chosen, owed = rows.score[order], [], 0.0
    for wanted in slice_means[::-1]:  # what one pick misses, the next makes up
        chosen.append(int(np.argmin(np.abs(ordered - wanted - owed))))
        owed += wanted - ordered[chosen[-1]]
    return rows.X[order[chosen]]
