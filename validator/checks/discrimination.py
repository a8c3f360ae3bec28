from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import DEFAULTS, ROWS, estimated, info, metric, table
from validator.context import Context
from validator.formats import index, percent, plural
from validator.methods.arrays import Array, mean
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

    AUC is the chance that a default outscores a non-default, with ties counted half; the accuracy
    ratio (AR, or Gini) is 2 AUC - 1. Intervals are DeLong's, with weights and a borrower's repeated
    rows carried through the variance. KS is the widest gap between the two score distributions; its
    interval takes the place of that gap as given.
    """
    ctx.need_classifier()
    rows = ctx.outcomes
    ranking = ctx.data.ranking
    total = {
        "rows": len(rows),
        "defaults": rows.defaults,
        "non_defaults": len(rows) - rows.defaults,
        **estimated("auc", ranking.auc, least=0, most=1),
        **estimated("ar", ranking.ar, least=-1, most=1),
        **estimated("ks", ranking.ks, least=0, most=1),
    }
    goods, bads, everyone = ranking.curves()
    caught_in_fifth = ranking.bads_caught(0.2)

    summary = (
        f"The accuracy ratio is {index(ranking.ar.value)} (AUC {index(ranking.auc.value)}) "
        f"on {plural(rows.defaults, 'default')}. "
        f"The riskiest fifth of borrowers holds {percent(caught_in_fifth)} of the defaults."
    )
    chart = _chart(goods, bads, everyone, default_rate=mean(rows.y, rows.weight))
    return Measurement(summary, {"total": [total]}, charts=[chart])


def _chart(goods: Array, bads: Array, everyone: Array, default_rate: float) -> Chart:
    chance = Series(name="Chance", x=[0, 1], y=[0, 1], style="guide")
    perfect = Series(name="Perfect", x=[0, default_rate, 1], y=[0, 1, 1], style="faint")
    roc = _panel("ROC curve", "Non-defaults flagged", goods, bads, guides=[chance])
    cap = _panel("CAP curve", "Borrowers, riskiest first", everyone, bads, guides=[chance, perfect])
    return Chart(kind="curves", title="Defaults caught as the cut-off moves", panels=[roc, cap])


def _panel(title: str, axis: str, flagged: Array, caught: Array, guides: list[Series]) -> Panel:
    return Panel(
        title=title,
        series=[Series(name="Model", x=flagged, y=caught), *guides],
        x_label=axis,
        y_label="Defaults caught",
        x_format="percent",
        y_format="percent",
    )
