import numpy as np

from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import DEFAULTS, ROWS, estimated, info, metric, table
from validator.context import Context
from validator.formats import index, percent, plural
from validator.methods.arrays import mean
from validator.results import Chart, Panel, Series


@check(
    "Discrimination",
    "discrimination",
    total=table(
        "Ranking power",
        ROWS,
        DEFAULTS,
        info("non_defaults", "Non-defaults", "count", printed=False),
        metric("auc", "AUC", "index", interval=True),
        metric("ar", "Accuracy ratio", "index", interval=True, tracked=True),
        metric("ks", "KS", "index", interval=True),
    ),
)
def discrimination(ctx: Context, params: Parameters) -> Measurement:
    """How well the score ranks defaults above other borrowers, on every row with an outcome.

    AUC is the chance that a default outscores a non-default, with ties counted half; the accuracy ratio (AR, or Gini)
    is 2 AUC - 1. Intervals are DeLong's, with weights and a borrower's repeated rows carried through the variance.
    KS is the widest gap between the two score distributions; its interval takes the place of that gap as given.
    """
    ctx.need_classifier()
    rows, ranking = ctx.outcomes, ctx.data.ranking
    goods, bads, everyone = ranking.curves()
    rate = mean(rows.y, rows.weight)
    total = {
        "rows": len(rows),
        "defaults": rows.defaults,
        "non_defaults": len(rows) - rows.defaults,
        **estimated("auc", ranking.auc, 0, 1),
        **estimated("ar", ranking.ar, -1, 1),
        **estimated("ks", ranking.ks, 0, 1),
    }
    chance = Series(name="Chance", x=[0, 1], y=[0, 1], style="guide")
    perfect = Series(name="Perfect", x=[0, rate, 1], y=[0, 1, 1], style="faint")
    panels = [
        Panel(
            title=title,
            series=[Series(name="Model", x=x, y=bads), *guides],
            x_label=axis,
            y_label="Defaults caught",
            x_format="percent",
            y_format="percent",
        )
        for title, x, axis, guides in (
            ("ROC curve", goods, "Non-defaults flagged", [chance]),
            ("CAP curve", everyone, "Borrowers, riskiest first", [chance, perfect]),
        )
    ]
    return Measurement(
        f"The accuracy ratio is {index(ranking.ar.value)} (AUC "
        f"{index(ranking.auc.value)}) on {plural(rows.defaults, 'default')}. "
        f"The riskiest fifth of borrowers holds {percent(np.interp(0.2, everyone, bads))} of the defaults.",
        {"total": [total]},
        [Chart(kind="curves", title="Defaults caught as the cut-off moves", panels=panels)],
    )
