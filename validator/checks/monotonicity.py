import numpy as np
from pydantic import Field

from validator.analysis.curves import curves, feature_panel, grid
from validator.analysis.directions import Direction, directions, ordered_levels
from validator.analysis.scorer import affordable_rows, scorer_of
from validator.analysis.values import ordinary_values, percentile
from validator.analysis.wording import about, label_of, output_unit, rows_used
from validator.checks.declare import DIRECTIONS, SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.tables import DOUBT, FEATURE, estimated, info, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.errors import NotApplicable
from validator.formats import among, listing, ordinal, percent, plural
from validator.methods import reversals
from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.scorers import Grids
from validator.results import Chart, Row, Series, Untested


class MonotonicityParameters(Parameters):
    tolerance: float | None = Field(
        None,
        gt=0,
        description="Smallest reversal that counts; by default half a point of PD, or a tenth of the mean PD if less.",
    )
    points: int = Field(
        100,
        ge=5,
        le=2000,
        description="Values tried for each feature where the model is not a tree ensemble.",
    )


@check(
    "Monotonicity",
    "soundness",
    depends_on=[*SPECIAL_VALUES, *DIRECTIONS],
    uses_outcomes=False,
    features=table(
        "Reversals by feature",
        FEATURE,
        info("direction", "Expected"),
        info("source", "Basis"),
        info("rows", "Rows", "count", printed=False),
        info("points", "Values tried", "count", printed=False),
        metric("violation_share", "Borrowers affected", "percent", interval=True),
        metric("mean_reversal", "Mean reversal", "score_change", interval=True),
        metric(
            "relative_reversal", "Reversal / mean score", "percent", interval=True, printed=False
        ),
        metric("pdp_reversal", "Reversal of the average", "score_change"),
        info("finding", "Result"),
        info("counterexample", "Counterexample", printed=False),
        DOUBT,
    ),
)
def monotonicity(ctx: Context, params: MonotonicityParameters) -> Measurement:
    """Whether each borrower's own score moves the expected way as one feature rises and the rest stay put.

    A borrower's reversal is the largest move against that direction between any two values in the observed range;
    missing values and special codes have no place in the order. For tree ensembles a value is tried between every two
    thresholds, so no reversal is too narrow to find, and a feature in which every tree is monotone is proved for all
    inputs. The direction is the config's, else the model's own constraint, else inferred from a clear average trend.
    The fitted model is tested, whatever its parameters claim.
    """
    expected = directions(ctx)
    grids = _test_points(ctx, expected, params.points)
    if not expected:
        raise NotApplicable(
            "No feature has a clear trend. Declare directions with features.NAME.direction in the config."
        )
    rows = affordable_rows(ctx, sum(map(len, grids.values())))
    level = mean(np.abs(ctx.data.score), ctx.data.everyone.weight)
    tolerance = params.tolerance or (min(0.005, level / 10) if ctx.classification else level / 100)
    found = (
        reversals.reversals(scorer_of(ctx), rows.X, grids, {j: expected[j].sign for j in grids})
        if grids
        else {}
    )
    clean = {
        j: points
        for j, points in grids.items()
        if not found[j][:, 0].any() and not ctx.kinds[j].categorical
    }
    proved = scorer_of(ctx).proved_directions(rows.X[0], clean) if clean else {}
    lines = {}
    for j, direction in expected.items():
        lines[j] = {
            **about(ctx, j),
            "direction": direction.word,
            "source": direction.source,
            "rows": len(rows),
        }
        if j not in grids:
            lines[j]["finding"] = (
                f"not tested: {'list its levels in order' if ctx.kinds[j].categorical else 'it is constant'}"
            )
            continue
        size = found[j][:, 0]
        average = mean_estimate(size, rows.weight)
        none = (
            "proved for all inputs"
            if direction.sign in proved.get(j, ())
            else "no reversal on these rows"
        )
        lines[j] |= {
            "points": len(grids[j]),
            **proportion("violation_share", size > tolerance, rows.weight),
            **estimated("mean_reversal", average, 0),
            **estimated("relative_reversal", average.scaled(1 / level), 0),
            "pdp_reversal": _pdp_reversal(ctx, j, direction),
            "finding": "reversals" if size.any() else none,
            "counterexample": _counterexample(ctx, j, rows, grids[j], found[j]),
            "doubt": _unordered_levels(ctx, j, grids[j]) if ctx.kinds[j].categorical else None,
        }
    order = sorted(
        lines,
        key=lambda j: (
            lines[j]["source"] == "inferred" or not lines[j].get("mean_reversal"),
            -lines[j].get("mean_reversal", 0),
        ),
    )
    affected = [j for j in order if lines[j].get("violation_share")]
    notes = [
        f"On {rows_used(ctx, rows)}. A borrower is affected by a reversal above {output_unit(ctx).show_change(tolerance)}."
    ]
    untested: list[Untested] = []
    if undirected := len(ctx.features) - len(expected):
        reason = "no direction is declared, and there is no clear trend"
        untested.append(Untested.because(plural(undirected, "feature"), reason))
    return Measurement(
        _summary(ctx, lines, affected),
        {"features": [lines[j] for j in order]},
        _charts(ctx, order, rows, lines),
        notes,
        untested=untested,
    )


def _test_points(ctx: Context, expected: dict[int, Direction], points: int) -> Grids:
    numeric = {
        j: np.unique(ordinary_values(ctx, j)) for j in expected if not ctx.kinds[j].categorical
    }
    numeric = {j: values for j, values in numeric.items() if len(values) > 1}
    whole = {j for j, values in numeric.items() if not (values % 1).any()}
    exact = scorer_of(ctx).test_points(ctx.data.X[0], numeric, whole) if numeric else None
    grids = {
        j: exact[j][ctx.kinds[j].ordinary(exact[j])] if exact else grid(ctx, j, points)
        for j in numeric
    }
    levels = {j: ordered_levels(ctx, j) for j in expected if ctx.kinds[j].categorical}
    return grids | {j: codes for j, codes in levels.items() if len(codes) > 1}


def _unordered_levels(ctx: Context, j: int, ordered: Array) -> str | None:
    """Leaving a level out of the order is a choice, and is disclosed. With an unknown one listed, it is a slip."""
    feature, values = ctx.features[j], ordinary_values(ctx, j)
    left_out = values[~np.isin(values, ordered)]
    if not len(left_out):
        return None
    names = listing(dict.fromkeys(f"'{feature.describe(code)}'" for code in np.unique(left_out)))
    fact = f"The order of {feature.label} leaves out {names} ({percent(len(left_out) / len(ctx.data.X))} of rows)"
    ctx.assume(f"{fact}, so monotonicity is not tested there.")
    known = set(map(comparable, feature.levels))
    unknown = listing(
        f"'{level}'" for level in feature.settings.levels if comparable(level) not in known
    )
    return f"{fact}, and lists {unknown}, which it does not have." if unknown else None


def _pdp_reversal(ctx: Context, j: int, direction: Direction) -> float | None:
    effect = curves(ctx).effects.get(j)
    if effect is None or ctx.kinds[j].categorical:
        return None
    rising = direction.sign * effect.pdp_output
    return float((np.maximum.accumulate(rising) - rising).max().round(12))


def _counterexample(ctx: Context, j: int, rows: Rows, values: Array, found: Array) -> str | None:
    worst = int(np.argmax(found[:, 0]))
    if found[worst, 0] == 0:
        return None
    pair = np.tile(rows.X[worst], (2, 1))
    pair[:, j] = values[found[worst, 1:].astype(int)]
    scores = ctx.scoring.output(pair)
    if not np.isfinite(scores).all():  # an end was bridged
        scores = scorer_of(ctx).link.output(
            scorer_of(ctx).curves(pair[:1], {j: values})[j][0, found[worst, 1:].astype(int)]
        )
    before, after = map(output_unit(ctx).show, scores)
    if ctx.settings.report.show_borrowers or ctx.kinds[j].categorical:
        start, end = map(ctx.features[j].describe, pair[:, j])
        move = f"from {start} to {end}"
    else:
        start, end = map(ordinal, percentile(ctx, j, pair[:, j]))
        move = (
            f"within its {start} percentile"
            if start == end
            else f"from its {start} to its {end} percentile"
        )
    return f"For one borrower, raising {label_of(ctx, j)} {move} takes the {output_unit(ctx).name} from {before} to {after}."


def _summary(ctx: Context, lines: dict[int, Row], affected: list[int]) -> str:
    tested = [line for line in lines.values() if "points" in line]
    if not tested:
        return "No feature with an expected direction could be tested."
    if not affected:
        proofs = sum(line["finding"].startswith("proved") for line in tested)
        proved = f" For {proofs} of them this is proved for all inputs." if proofs else ""
        return f"No borrower meets a material reversal in the {plural(len(tested), 'feature')} tested.{proved}"
    worst = lines[affected[0]]
    return (
        f"Borrowers meet reversals in {among(len(affected), len(tested), 'feature')} tested. "
        f"{label_of(ctx, affected[0])} ({worst['source']} direction) reverses for "
        f"{percent(worst['violation_share'])} of borrowers, by "
        f"{output_unit(ctx).show_change(worst['mean_reversal'])} on average. {worst['counterexample']}"
    )


def _charts(ctx: Context, order: list[int], rows: Rows, lines: dict[int, Row]) -> list[Chart]:
    effects = curves(ctx).effects
    shown = [j for j in order if j in effects and not ctx.kinds[j].categorical][:6]
    if not shown:
        return []
    few = rows.representative(10, ctx.rng("ice"))
    own = scorer_of(ctx).curves(few, {j: effects[j].grid for j in shown})
    panels = []
    for j in shown:
        series = [
            Series(name="Single borrowers", y=curve, style="faint")
            for curve in scorer_of(ctx).link.output(own[j])
        ]
        panel = feature_panel(
            ctx,
            j,
            effects[j],
            [*series, Series(name="Average (PDP)", y=effects[j].pdp_output)],
            output_unit(ctx).name,
        )
        panel.y_format, panel.x_label = (
            output_unit(ctx).format,
            f"expected: {lines[j]['direction']}",
        )
        panels.append(panel)
    caption = (
        "Axes are spaced by percentile; grey bars show where the rows are. "
        "Narrow reversals can lie between the points drawn."
    )
    return [
        Chart(
            kind="curves",
            title="Borrowers' own curves and their average",
            caption=caption,
            panels=panels,
        )
    ]
