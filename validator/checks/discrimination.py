import numpy as np

from validator.analysis.groups import period_parts
from validator.analysis.in_sample import doubt_if_in_sample
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import picture_of
from validator.checks.tables import DEFAULTS, ROWS, estimated, info, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import index, percent, plural
from validator.methods.arrays import Z95, Array, mean
from validator.results import Chart, Panel, Row, Series

LEAST_DEFAULTS = 10  # on each side of the point at which the latest periods start
MOST_STARTS = 6


@check(
    "Discrimination",
    "discrimination",
    revision=2,
    expected_for="classification",
    total=table(
        "Ranking power",
        ROWS,
        DEFAULTS,
        info("non_defaults", "Non-defaults", "count", printed=False),
        metric("auc", "AUC", "index", interval=True),
        info("auc_ceiling", "Most that the AUC can be", "index", printed=False),
        metric("ar", "Accuracy ratio", "index", interval=True, tracked=True),
        metric("ks", "KS", "index", interval=True),
    ),
    latest=table(
        "The latest periods",
        info("since", "From"),
        ROWS,
        DEFAULTS,
        metric("latest_auc", "AUC since", "index", interval=True),
        info("earlier_auc", "AUC before", "index"),
        metric("latest_fall", "Fall", "index"),
        info("fall_p", "p (corrected)", "p"),
    ),
)
def discrimination(ctx: Context, params: Parameters) -> Measurement:
    """How well the score ranks defaults above other borrowers, on every row with an outcome.

    AUC is the chance that a default is rated riskier than a non-default, with ties counted half;
    the accuracy ratio (AR, or Gini) is 2 AUC - 1. Intervals are DeLong's, with weights and a
    borrower's repeated rows carried through the variance. KS is the widest gap between the two
    score distributions; its interval takes the place of that gap as given. With few defaults that
    interval is too narrow, so rules use a ceiling: Wilson's upper limit, from the largest variance
    that an AUC can have. With dates, the latest periods are set against those before, from the
    point where the fall is clearest.
    """
    ctx.need_classifier()
    rows = ctx.outcomes
    ranking = ctx.data.ranking
    total = {
        "rows": len(rows),
        "defaults": rows.defaults,
        "non_defaults": len(rows) - rows.defaults,
        **estimated("auc", ranking.auc, least=0, most=1),
        "auc_ceiling": _ceiling(ranking.auc.value, rows.rarer_class),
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
    tables = {"total": [total], "latest": _latest(ctx)}
    gist = (
        f"The fifth of borrowers that it rates riskiest holds {percent(caught_in_fifth)} of the "
        f"defaults; its accuracy ratio (AR), where 0 is chance and 1 is perfect, is "
        f"{index(ranking.ar.value)}."
    )
    picture = picture_of([chart], panel=1, title="How well it finds the defaults")
    doubt = doubt_if_in_sample(ctx)
    return Measurement(summary, tables, [chart], doubt=doubt, gist=gist, picture=picture)


def _ceiling(auc: float, size: int) -> float:
    """An AUC's variance is at most AUC (1 - AUC) / n, for n rows in the rarer class."""
    pull = Z95**2 / size
    reach = np.sqrt(pull * auc * (1 - auc) + pull**2 / 4)
    return float((auc + pull / 2 + reach) / (1 + pull))


def _latest(ctx: Context) -> list[Row]:
    if ctx.data.dates is None:
        return []
    rows = ctx.outcomes.take(ctx.data.dates.iloc[ctx.outcomes.index].notna().to_numpy())
    periods = period_parts(ctx, rows)
    tried = []
    is_late = np.zeros(len(ctx.data.score), bool)
    for part in reversed(periods[1:]):
        is_late[part.rows.index] = True
        late, early = rows.take(is_late[rows.index]), rows.take(~is_late[rows.index])
        if min(late.rarer_class, early.rarer_class) >= LEAST_DEFAULTS:
            tried.append(_fall(part.start, late, early))
        if len(tried) == MOST_STARTS:
            break
    if not tried:
        return []
    clearest = min(tried, key=lambda row: row["fall_p"])
    return [clearest | {"fall_p": min(1, len(tried) * clearest["fall_p"])}]


def _fall(since: str, late: Rows, early: Rows) -> Row:
    rng = np.random.default_rng(0)  # more rows than these add time, and no precision that matters
    now = late.draw_favouring_defaults(100_000, rng).ranking().auc
    before = early.draw_favouring_defaults(100_000, rng).ranking().auc
    fall = before.minus(now)
    return {
        "since": since,
        "rows": len(late),
        "defaults": late.defaults,
        **estimated("latest_auc", now, least=0, most=1),
        "earlier_auc": before.value,
        "latest_fall": fall.value,
        "fall_p": fall.p_above_zero,
    }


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
