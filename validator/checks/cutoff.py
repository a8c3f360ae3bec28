import numpy as np

from validator.analysis import decision
from validator.analysis.rows import smallest_group, too_few
from validator.analysis.wording import output_unit
from validator.checks import loss_tables
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import DEFAULTS, ROWS, info, key, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import exact, percent
from validator.methods.arrays import Array, equal_bands, mean, members, quantiles, share
from validator.results import WITHHELD, Chart, Headline, Panel, Row, Series

BOOKED_ONLY = (
    "Outcomes are known only for loans that were booked. They tell nothing of applicants who were "
    "declined, so they cannot show what a more lenient cut-off would bring."
)
BANDS = 10


@check(
    "Cut-off and expected loss",
    "decisions",
    expected_for="classification",
    total=table(
        "The cut-off",
        info("declared", "It is declared", "flag", printed=False),
        info("cutoff", "Cut-off", "score"),
        metric("declined_share", "Declined", "percent", interval=True, tracked=True),
        metric("approved_default_rate", "Default rate, approved", "percent", interval=True),
        metric("declined_default_rate", "Default rate, declined", "percent", interval=True),
        metric("defaults_declined", "Defaults that are declined", "percent", interval=True),
        metric("others_declined", "Non-defaults that are declined", "percent", interval=True),
        depends_on=["decision.cutoff"],
    ),
    confusion=table(
        "Decisions against outcomes",
        key("decision", "Decision"),
        info("defaults", "Defaults", "count"),
        info("non_defaults", "Non-defaults", "count"),
        info("total", "Total", "count"),
    ),
    gains=table(
        "Gains: the riskiest band first",
        key("band", "Band"),
        info("above", "Riskier than", "score"),
        ROWS,
        DEFAULTS,
        info("band_rate", "Default rate", "percent"),
        info("lift", "Lift", "ratio"),
        info("declined", "Declined down to here", "percent"),
        info("caught", "Defaults caught", "percent"),
        info("rest_rate", "Default rate of the rest", "percent"),
        printed_rows=BANDS,
    ),
    grades=table(
        "The grades and their bounds",
        key("grade", "Grade"),
        info("above", "Riskier than", "score"),
        info("up_to", "Up to", "score"),
        ROWS,
        info("share", "Share", "percent"),
        info("declined", "Declined", "percent"),
        printed_rows=25,
        depends_on=decision.GRADE_SETTINGS,
    ),
    loss=loss_tables.LOSS,
    grade_loss=loss_tables.GRADE_LOSS,
)
def cutoff(ctx: Context, params: Parameters) -> Measurement:
    """Whom the cut-off declines, which defaults it keeps out, and what the defaults cost.

    A score above the cut-off is declined. Shares of borrowers are of all rows; default rates, gains
    and losses are of the rows with a known outcome. The gains table has ten bands of about equal
    size, and keeps equal scores together. Expected loss is the sum of PD × LGD × exposure. Realised
    loss is LGD × exposure over the defaults, with the same LGD, so the gap between the two is the
    PDs' alone. Observed over expected is the share of exposure that defaulted, over the PD weighted
    by exposure; its interval and test allow for a few large exposures carrying most of the weight.
    """
    ctx.need_classifier()
    limit = decision.cutoff(ctx)
    known = ctx.data.known_outcomes
    total = _total(ctx, known, limit)
    loss, grade_loss = loss_tables.losses(ctx, known)
    standing = _standing(ctx, total)
    headline = Headline(label="Cut-off.", sentence=standing) if total["declared"] else None
    notes = [BOOKED_ONLY]
    if ctx.data.ratings.final is not None:
        notes.append("Borrowers stand in their final grades, which need not keep to these bounds.")
    return Measurement(
        " ".join([standing, *loss_tables.in_words(loss)]),
        {
            "total": [total],
            "confusion": _confusion(ctx, known, limit),
            "gains": _gains(ctx, known),
            "grades": _grades(ctx, limit),
            "loss": [loss] if loss else [],
            "grade_loss": grade_loss,
        },
        charts=_charts(ctx, known, limit),
        notes=notes,
        headline=headline,
    )


def _rate(ctx: Context, name: str, which: Array, rows: Rows, among: Array) -> Row:
    """Left out where it would tell of single borrowers."""
    part = rows.take(among)
    if too_few(ctx, part):
        return {}
    return proportion(name, which[among], part.weight, part.cluster)


def _total(ctx: Context, known: Rows, limit: float) -> Row:
    everyone = ctx.data.everyone
    declared = ctx.settings.decision.cutoff if ctx.inputs.score_is_pd else None
    declined = known.score > limit
    bad = known.y == 1
    return {
        "declared": declared is not None,
        "cutoff": declared or output_unit(ctx).sign * limit,
        **proportion("declined_share", everyone.score > limit, everyone.weight, everyone.cluster),
        **_rate(ctx, "approved_default_rate", bad, known, ~declined),
        **_rate(ctx, "declined_default_rate", bad, known, declined),
        **_rate(ctx, "defaults_declined", declined, known, bad),
        **_rate(ctx, "others_declined", declined, known, ~bad),
    }


def _standing(ctx: Context, total: Row) -> str:
    declined = percent(total["declined_share"])
    if total["declared"]:
        limit = exact(total["cutoff"], "percent")
        sentence = f"A PD above {limit} is declined, which is {declined} of borrowers."
    else:
        sentence = f"With no cut-off to go by, the riskiest {declined} count as declined."
    if "approved_default_rate" in total:
        sentence += f" Of the approved, {percent(total['approved_default_rate'])} default"
        if "declined_default_rate" in total:
            sentence += f"; of the declined, {percent(total['declined_default_rate'])}"
        sentence += "."
    return sentence


def _confusion(ctx: Context, known: Rows, limit: float) -> list[Row]:
    if not len(known):
        return []
    lines = []
    for name, marked in (("Approved", known.score <= limit), ("Declined", known.score > limit)):
        rows = known.take(marked)
        lines.append(
            {
                "decision": name,
                "defaults": rows.weight @ rows.y,
                "non_defaults": rows.weight @ (1 - rows.y),
                "total": rows.weight.sum(),
                WITHHELD: len(rows) > 0 and too_few(ctx, rows),
            }
        )
    return lines


def _gains(ctx: Context, known: Rows) -> list[Row]:
    if not known.both_classes:
        return []
    bounds = equal_bands(known.score, BANDS, known.weight)
    band = np.searchsorted(bounds, known.score)
    mass = np.bincount(band, known.weight)
    bads = np.bincount(band, known.weight * known.y)
    lines = []
    for place, at in reversed(list(enumerate(members(band, len(mass))))):
        rows = known.take(at)
        lines.append(
            {
                "band": str(len(mass) - place),
                "above": output_unit(ctx).sign * bounds[place - 1] if place else None,
                "rows": len(rows),
                "defaults": rows.defaults,
                "band_rate": bads[place] / mass[place],
                "lift": bads[place] / mass[place] * mass.sum() / bads.sum(),
                "declined": mass[place:].sum() / mass.sum(),
                "caught": bads[place:].sum() / bads.sum(),
                "rest_rate": share(bads[:place].sum(), mass[:place].sum()),
                WITHHELD: too_few(ctx, rows),
            }
        )
    return lines


def _grades(ctx: Context, limit: float) -> list[Row]:
    grades = decision.scale(ctx)
    everyone = ctx.data.everyone
    shown = [None, *(output_unit(ctx).sign * grades.stated_bounds), None]
    lines = []
    for place, at in enumerate(members(grades.of(everyone), len(grades.names))):
        rows = everyone.take(at)
        lines.append(
            {
                "grade": grades.names[place],
                "above": shown[place],
                "up_to": shown[place + 1],
                "rows": len(rows),
                "share": rows.weight.sum() / everyone.weight.sum(),
                "declined": mean(rows.score > limit, rows.weight),
                WITHHELD: ["declined"] if too_few(ctx, rows) and len(rows) else False,
            }
        )
    return lines


def _charts(ctx: Context, known: Rows, limit: float) -> list[Chart]:
    if not known.both_classes:
        return []
    order = np.argsort(known.score, kind="stable")
    ordered = known.take(order)
    approved = np.cumsum(ordered.weight)

    def curve(name: str, values: Array, limits: Array) -> Series:
        last = np.searchsorted(ordered.score, limits, "right") - 1
        last = last[last + 1 >= smallest_group(ctx)]
        rate = np.cumsum(ordered.weight * values)[last] / approved[last]
        return Series(name=name, x=approved[last] / approved[-1], y=rate)

    steps = quantiles(known.score, np.linspace(0.05, 1, 39), known.weight)
    limits = np.union1d(steps, [limit])
    series = [curve("Observed", ordered.y, limits)]
    if ctx.inputs.score_is_pd:
        series.append(curve("Expected from the PDs", ordered.score, limits))
    mark = curve("The cut-off", ordered.y, np.array([limit]))
    if mark.x:
        # Across to the cut-off's default rate, and down to its approval rate.
        x, y = [0.0, *mark.x, *mark.x], [*mark.y, *mark.y, 0.0]
        series.append(Series(name=mark.name, x=x, y=y, style="guide"))
    panel = Panel(
        series=series,
        x_label="Approval rate",
        y_label="Default rate of the approved",
        x_format="percent",
        y_format="percent",
        from_zero=True,
    )
    return [Chart(kind="curves", title="Approval rate against default rate", panels=[panel])]
