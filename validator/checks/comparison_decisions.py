"""The part of the comparison that is about decisions, grades and expected loss."""

import numpy as np

from validator.analysis.decision import GRADE_SETTINGS, cutoff, scale
from validator.analysis.losses import fewest_summed, loss_at_default
from validator.analysis.rival import Rival
from validator.analysis.rows import too_few
from validator.checks.declare import Measurement
from validator.checks.tables import estimated, info, key, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import count, percent
from validator.methods.arrays import Array, mean, members, quantiles, share
from validator.methods.decisions import Swap
from validator.methods.migration import bandwidths
from validator.results import WITHHELD, Chart, Panel, Row, Series

THIS, OTHER = "This model", "The other"
SWAPPED_IN = "Swapped in: approved by this model alone"
SWAPPED_OUT = "Swapped out: approved by the other alone"

DECISIONS = table(
    "At an equal approval rate",
    info("approval_rate", "Approved", "percent"),
    metric("swapped_share", "Decisions that change", "percent"),
    info("own_rate", "Default rate of the approved", "percent"),
    info("other_rate", "Under the other", "percent"),
    metric("approved_rate_change", "Difference", "points", interval=True),
    depends_on=["decision.cutoff"],
)
SWAPS = table(
    "Swap sets",
    key("set", "Set"),
    info("rows", "Borrowers", "count"),
    info("share", "Share", "percent"),
    info("known", "With an outcome", "count"),
    info("defaults", "Defaults", "count"),
    info("default_rate", "Default rate", "percent", interval=True),
    info("realised_loss", "Realised loss", "count"),
)
LOSSES = table(
    "Expected loss on the rows that both score",
    info("own_loss", THIS, "count"),
    info("other_loss", OTHER, "count"),
    metric("expected_loss_change", "Change", "count"),
    info("relative_change", "Relative", "percent"),
    depends_on=["data.exposure", "data.lgd"],
)
MOVES = table(
    "From the other's grade to this model's",
    metric("regraded_share", "Grade changes", "percent"),
    info("to_better", "To a better one", "percent"),
    info("to_worse", "To a worse one", "percent"),
    info("far", "By two or more", "percent"),
    info("upper_bandwidth", "Bandwidth of downgrades", "index"),
    info("lower_bandwidth", "Of upgrades", "index"),
    depends_on=GRADE_SETTINGS,
)
GRADES = table(
    "Old grade by new grade",
    key("old_grade", "The other's grade", "grade"),
    key("new_grade", "This model's", "grade"),
    info("rows", "Borrowers", "count"),
    info("share", "Share", "percent"),
    info("default_rate", "Default rate", "percent"),
    printed_rows=0,
)


def add_to(found: Measurement, ctx: Context, other: Rival) -> str:
    """Returns what it found, in words."""
    rows = other.rows
    swap = Swap.of(rows.score <= cutoff(ctx), other.scores(rows), rows.weight)
    sets = _swap_sets(ctx, rows, swap)
    total = _decisions(rows, swap) | _default_rates(ctx, other)
    losses = _losses(ctx, other)
    found.tables |= {"decisions": [total], "swaps": sets, "losses": losses}
    _add_grades(found, ctx, other)
    found.notes.append(
        "Only booked loans have outcomes. Those whom an earlier model declined tell nothing here, "
        "and the model that chose the booked loans looks the weaker for it."
    )
    return " ".join([_swaps_in_words(total, sets), *map(_loss_in_words, losses)])


def _decisions(rows: Rows, swap: Swap) -> Row:
    return {
        "approval_rate": mean(swap.first, rows.weight),
        "swapped_share": mean(swap.changed, rows.weight),
    }


def _default_rates(ctx: Context, other: Rival) -> Row:
    """At an equal approval rate among the rows with an outcome, if those stand for all."""
    rows = other.rows.labelled
    if other.selection or too_few(ctx, rows.take(rows.score <= cutoff(ctx))):
        return {}
    swap = Swap.of(rows.score <= cutoff(ctx), other.scores(rows), rows.weight)
    return {
        "own_rate": mean(rows.y, rows.weight * swap.first),
        "other_rate": mean(rows.y, rows.weight * swap.second),
        **estimated("approved_rate_change", swap.rate_change(rows.y, rows.weight, rows.cluster)),
    }


def _swap_sets(ctx: Context, rows: Rows, swap: Swap) -> list[Row]:
    chances = {
        "Approved by both": swap.first * swap.second,
        SWAPPED_IN: swap.only_first,
        SWAPPED_OUT: swap.only_second,
        "Declined by both": (1 - swap.first) * (1 - swap.second),
    }
    return [{"set": name, **_swap_set(ctx, rows, chance)} for name, chance in chances.items()]


def _swap_set(ctx: Context, rows: Rows, chance: Array) -> Row:
    size = rows.weight @ chance
    row: Row = {"rows": size, "share": size / rows.weight.sum()}
    is_known = (chance > 0) & ~np.isnan(rows.y)
    known = rows.take(is_known)
    if too_few(ctx, known):
        return row
    weight = known.weight * chance[is_known]
    row |= {
        "known": weight.sum() if len(known) < (chance > 0).sum() else None,
        "defaults": weight @ known.y,
    }
    row |= proportion("default_rate", known.y, weight, known.cluster)
    at_stake = loss_at_default(ctx, known)
    if at_stake is not None and not 0 < known.defaults < fewest_summed(ctx):
        row["realised_loss"] = at_stake @ (chance[is_known] * known.y)
    return row


def _swaps_in_words(total: Row, sets: list[Row]) -> str:
    sentence = (
        f"With {percent(total['approval_rate'])} approved by each, "
        f"{percent(total['swapped_share'])} of decisions differ"
    )
    rates = {row["set"]: row.get("default_rate") for row in sets}
    swapped_in, swapped_out = rates[SWAPPED_IN], rates[SWAPPED_OUT]
    if swapped_in is None or swapped_out is None:
        return f"{sentence}."
    return (
        f"{sentence}: {percent(swapped_in)} of those swapped in default, against "
        f"{percent(swapped_out)} of those swapped out."
    )


def _losses(ctx: Context, other: Rival) -> list[Row]:
    rows = other.rows
    at_stake = loss_at_default(ctx, rows)
    if at_stake is None or not other.both_give_pds:
        return []
    own = at_stake @ rows.score
    theirs = at_stake @ other.scores(rows)
    change = {"expected_loss_change": own - theirs, "relative_change": share(own - theirs, theirs)}
    return [{"own_loss": own, "other_loss": theirs, **change}]


def _loss_in_words(loss: Row) -> str:
    own, other = count(loss["own_loss"]), count(loss["other_loss"])
    return f"On all rows, expected loss is {own}, against {other}."


def _add_grades(found: Measurement, ctx: Context, other: Rival) -> None:
    """Both grades are read off the scores, so that overrides are not taken for a difference."""
    rows = other.rows
    grades = scale(ctx)
    size = len(grades.names)
    new = grades.grade(rows.score)
    if other.both_give_pds:
        old = grades.grade(other.scores(rows))
    else:
        shares = np.cumsum(np.bincount(new, rows.weight, size))[:-1] / rows.weight.sum()
        bounds = quantiles(other.scores(rows), shares, rows.weight)
        old = np.searchsorted(np.where(shares > 0, bounds, -np.inf), other.scores(rows))
    cell = old * size + new
    counts = np.bincount(cell, rows.weight, size * size).reshape(size, size)
    upper, lower = bandwidths(counts)
    moves = {
        "regraded_share": mean(new != old, rows.weight),
        "to_better": mean(new < old, rows.weight),
        "to_worse": mean(new > old, rows.weight),
        "far": mean(np.abs(new - old) > 1, rows.weight),
        "upper_bandwidth": upper,
        "lower_bandwidth": lower,
    }
    cells = [
        {"old_grade": grades.names[number // size], "new_grade": grades.names[number % size]}
        | _cell(ctx, rows.take(at), counts.sum())
        for number, at in enumerate(members(cell, size * size))
        if len(at)
    ]
    found.tables |= {"moves": [moves], "grades": cells}
    found.charts.append(_grade_chart(grades.names, counts / counts.sum()))


def _cell(ctx: Context, rows: Rows, everyone: float) -> Row:
    known = rows.labelled
    return {
        "rows": rows.weight.sum(),
        "share": rows.weight.sum() / everyone,
        "default_rate": mean(known.y, known.weight),
        WITHHELD: len(known) > 0 and too_few(ctx, known),
    }


def _grade_chart(names: list[str], shares: Array) -> Chart:
    panel = Panel(
        series=[Series(name=name, x=column) for name, column in zip(names, shares.T, strict=True)],
        categories=names,
        x_label="This model's grade",
        y_label="The other's grade",
        x_format="percent",
    )
    title = "Share of borrowers, by old and new grade"
    return Chart(kind="heatmap", title=title, panels=[panel], sheet="grade_shares")
