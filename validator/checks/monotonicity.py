import numpy as np
from pydantic import Field

from validator.analysis.curves import curves, grid
from validator.analysis.directions import Direction, directions, ordered_levels
from validator.analysis.reversal_sizes import Body, Tail, bodies, tail
from validator.analysis.risk_scale import (
    line_of_points,
    mean_score,
    note_on_certainty,
    unit_of_risk,
)
from validator.analysis.scorer import affordable_rows, scorer_of
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about, label_of, move_in_words, output_unit, rows_used
from validator.checks.declare import DIRECTIONS, SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import labels
from validator.checks.reversal_charts import reversal_charts
from validator.checks.sign_table import SIGNS, sign_rows
from validator.checks.tables import DOUBT, FEATURE, estimated, info, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.errors import NotApplicable
from validator.formats import among, listing, percent, plural, ratio
from validator.methods import reversals
from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate
from validator.methods.scorers import Grids
from validator.results import Row, Untested


class MonotonicityParameters(Parameters):
    tolerance: float | None = Field(
        None,
        gt=0,
        description=(
            "Smallest reversal that counts; by default half a point of PD, "
            "or a tenth of the mean PD if less. For points, as many as make 0.05 log-odds."
        ),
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
    revision=2,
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
        metric("affected_reversal", "Mean reversal among them", "score_change"),
        metric("mean_reversal", "Mean over all", "score_change", interval=True, printed=False),
        metric("reversal_size", "Size, tails apart", "ratio", interval=True),
        metric("opposed_trend", "Trend against it, log-odds", "ratio", printed=False),
        metric("average_reversal", "Reversal of the average, log-odds", "ratio", printed=False),
        info("unit", "Unit of these sizes", printed=False),
        metric("tail_share", "Rows reversed in a tail", "percent", printed=False),
        info("tail_rows", "Their number", "count", printed=False),
        metric("tail_reversal", "Their reversal, log-odds", "ratio", printed=False),
        info("tail_side", "Which tail", printed=False),
        info("extent", "In words", printed=False),
        metric(
            "relative_reversal", "Reversal / mean score", "percent", interval=True, printed=False
        ),
        metric("pdp_reversal", "Reversal of the average", "score_change", printed=False),
        info("finding", "Result"),
        info("counterexample", "Counterexample", printed=False),
        DOUBT,
    ),
    signs=SIGNS,
)
def monotonicity(ctx: Context, params: MonotonicityParameters) -> Measurement:
    """Whether each borrower's own score moves the expected way as one feature rises and the rest
    stay put.

    A borrower's reversal is the largest move against that direction between any two values in the
    observed range; missing values and special codes have no place in the order. For trees and EBMs
    a value is tried between every two thresholds, and for a sum of terms wherever a term turns, so
    no reversal is too narrow to find. Other models are tried at percentiles. A feature in which
    every tree is monotone is proved for all inputs. The direction is the config's, else the model's
    own constraint, else inferred from a clear average trend. The fitted model is tested, whatever
    its parameters claim. The size that rules judge is in log-odds (for a regression, in mean
    predictions), between the feature's 1st and 99th percentiles, averaged over all borrowers. Rows
    beyond those are set against their score at that edge. Each clear trend is also compared with
    the outcomes: for the feature alone, and with the rest of the score and its most correlated
    features held equal. The size is measured on up to 3,000 rows, the tails on 300, and the
    outcomes on 20,000.
    """
    expected = directions(ctx)
    if not expected:
        raise NotApplicable(
            "No feature has a clear trend. "
            "Declare directions with features.NAME.direction in the config."
        )
    grids = _test_points(ctx, expected, params.points)
    rows = affordable_rows(ctx, sum(map(len, grids.values())))
    tolerance = params.tolerance or _default_tolerance(ctx)
    lines, spans = _feature_rows(ctx, rows, grids, tolerance)
    order = sorted(lines, key=lambda j: _precedence(lines[j]))
    ranked = {j: lines[j] for j in order}

    note = (
        f"On {rows_used(ctx, rows)}. "
        f"A borrower is affected by a reversal above {output_unit(ctx).show_change(tolerance)}. "
        f"Sizes are in {unit_of_risk(ctx)}."
    )
    signs = sign_rows(ctx)
    summary = _summary(ctx, ranked)
    if opposed := [row for row in signs if row["p_value"] < 0.05]:
        summary += f" The outcomes run against the trend in {listing(labels(ctx, opposed))}."
    return Measurement(
        summary=summary,
        tables={"features": list(ranked.values()), "signs": signs},
        charts=reversal_charts(ctx, rows, ranked, spans),
        notes=[note, *note_on_certainty(ctx)],
        untested=_undirected(ctx, expected),
    )


def _test_points(ctx: Context, expected: dict[int, Direction], points: int) -> Grids:
    """The values to try, in rising order, for each feature that has two or more."""
    numeric = {}
    levels = {}
    for j in expected:
        if ctx.kinds[j].categorical:
            codes = ordered_levels(ctx, j)
            if len(codes) > 1:
                levels[j] = codes
        else:
            values = np.unique(ordinary_values(ctx, j))
            if len(values) > 1:
                numeric[j] = values
    return _numeric_points(ctx, numeric, points) | levels


def _numeric_points(ctx: Context, observed: Grids, points: int) -> Grids:
    if not observed:
        return {}
    whole = {j for j, values in observed.items() if not (values % 1).any()}
    scorer = scorer_of(ctx)
    tried = scorer.test_points(ctx.data.X[0], observed, whole)
    if not tried:
        turns = scorer.turning_points(ctx.data.X[0], observed, whole)
        tried = {j: np.union1d(grid(ctx, j, points), turns.get(j, [])) for j in observed}
    return {j: tried[j][ctx.kinds[j].ordinary(tried[j])] for j in observed}


def _usual_size(ctx: Context) -> float:
    """A move of this size is about one log-odds."""
    return 1 / line_of_points(ctx)[1] if ctx.in_points else mean_score(ctx)


def _default_tolerance(ctx: Context) -> float:
    if ctx.in_points:
        return _usual_size(ctx) / 20
    if ctx.classification:
        return min(0.005, mean_score(ctx) / 10)
    return mean_score(ctx) / 100


def _feature_rows(
    ctx: Context, rows: Rows, grids: Grids, tolerance: float
) -> tuple[dict[int, Row], dict[int, Array]]:
    """With each row's largest reversal, by feature: its size, and the values at its two ends."""
    expected = directions(ctx)
    signs = {j: expected[j].sign for j in grids}
    # By feature and row: the largest reversal's size, then its start and end in the grid.
    found = reversals.reversals(scorer_of(ctx), rows.X, grids, signs) if grids else {}
    proved = _proved(ctx, rows, grids, found)
    reversing = {j: points for j, points in grids.items() if found[j][:, 0].any()}
    inner = bodies(ctx, rows, reversing, signs)
    lines = {}
    for j, direction in expected.items():
        line = {
            **about(ctx, j),
            "direction": direction.word,
            "source": direction.source,
            "rows": len(rows),
        }
        if j in grids:
            sizes = found[j][:, 0]
            line |= {
                "points": len(grids[j]),
                **_extent(ctx, sizes, rows, tolerance),
                "pdp_reversal": _pdp_reversal(ctx, j, direction),
                "finding": _finding(sizes, proved=j in proved),
                "counterexample": _counterexample(ctx, j, rows, grids[j], found[j]),
                "doubt": _unordered_levels(ctx, j, grids[j]),
            }
            line |= _sizes(ctx, j, direction.sign, inner.get(j))
            line["extent"] = _in_words(ctx, j, line, inner.get(j))
        elif ctx.kinds[j].categorical:
            line["finding"] = "not tested: list its levels in order"
        else:
            line["finding"] = "not tested: it is constant"
        lines[j] = line
    ends = {j: grids[j][found[j][:, 1:].astype(int)] for j in grids}
    return lines, {j: np.column_stack([found[j][:, 0], ends[j]]) for j in grids}


def _proved(ctx: Context, rows: Rows, grids: Grids, found: dict[int, Array]) -> set[int]:
    """The features that keep to their expected direction for all inputs."""
    clean = {
        j: points
        for j, points in grids.items()
        if not found[j][:, 0].any() and not ctx.kinds[j].categorical
    }
    if not clean:
        return set()
    proofs = scorer_of(ctx).proved_directions(rows.X[0], clean)
    return {j for j in clean if directions(ctx)[j].sign in proofs.get(j, ())}


def _extent(ctx: Context, sizes: Array, rows: Rows, tolerance: float) -> Row:
    average = mean_estimate(sizes, rows.weight, rows.cluster)
    affected = sizes > tolerance
    return {
        **proportion("violation_share", affected, rows.weight, rows.cluster),
        "affected_reversal": mean(sizes[affected], rows.weight[affected]),
        **estimated("mean_reversal", average, least=0),
        **estimated("relative_reversal", average.scaled(1 / _usual_size(ctx)), least=0),
    }


def _sizes(ctx: Context, j: int, sign: int, body: Body | None) -> Row:
    ends = Tail(0, 0, "")
    if body and not ctx.kinds[j].categorical:
        ends = tail(ctx, j, sign)
    return {
        **estimated("reversal_size", body.size if body else Estimate(0, 0), least=0),
        "opposed_trend": body.opposed_trend if body else 0.0,
        "average_reversal": body.of_average if body else 0.0,
        "unit": unit_of_risk(ctx),
        "tail_share": ends.rows / len(ctx.data.score),
        "tail_rows": round(ends.rows),
        "tail_reversal": ends.size,
        "tail_side": ends.side or None,
    }


def _in_words(ctx: Context, j: int, line: Row, body: Body | None) -> str | None:
    if body is None:
        return None
    sentences = []
    is_opposed = body.opposed_trend > body.size.value / 3
    if is_opposed:
        size = f"{ratio(body.opposed_trend)} {unit_of_risk(ctx)}"
        sentences.append(f"Its average trend runs the other way, by {size}.")
    if line["violation_share"]:
        size = output_unit(ctx).show_change(line["affected_reversal"])
        affected = percent(line["violation_share"])
        sentences.append(
            f"{affected} of borrowers meet a reversal, of {size} on average among them."
        )
    if body.span is not None:
        size = f"{ratio(body.size.value)} {unit_of_risk(ctx)}"
        move = move_in_words(ctx, j, body.span)
        sentences.append(f"Tails apart, the mean over all borrowers is {size}.")
        sentences.append(f"A typical reversal runs {move}.")
    if line["tail_rows"]:
        reach = percent(line["tail_share"])
        side = line["tail_side"]
        verb = "also runs the wrong way" if is_opposed else "turns round"
        sentences.append(f"The effect {verb} at its {side} values, which {reach} of rows reach.")
    elif body.span is None:
        sentences.append("They lie only among its rarest or most extreme values.")
    return " ".join(sentences)


def _pdp_reversal(ctx: Context, j: int, direction: Direction) -> float | None:
    effect = curves(ctx).effects.get(j)
    if effect is None or ctx.kinds[j].categorical:
        return None
    rising = direction.sign * effect.pdp_output
    falls = np.maximum.accumulate(rising) - rising
    return float(falls.max().round(12))


def _precedence(line: Row) -> tuple[bool, float, float]:
    """Reversals of a stated direction come first, and then the larger."""
    size = line.get("mean_reversal", 0)
    can_wait = line["source"] == "inferred" or not size
    return can_wait, -line.get("reversal_size", 0), -size


def _finding(sizes: Array, proved: bool) -> str:
    if sizes.any():
        return "reversals"
    return "proved for all inputs" if proved else "no reversal on these rows"


def _unordered_levels(ctx: Context, j: int, ordered: Array) -> str | None:
    """To leave a level out is a choice, and is disclosed. Beside an unknown level, it is a slip."""
    if not ctx.kinds[j].categorical:
        return None
    feature = ctx.features[j]
    values = ordinary_values(ctx, j)
    left_out = values[~np.isin(values, ordered)]
    if not len(left_out):
        return None
    names = listing(dict.fromkeys(f"'{feature.describe(code)}'" for code in np.unique(left_out)))
    portion = percent(len(left_out) / len(ctx.data.X))
    fact = f"The order of {feature.label} leaves out {names} ({portion} of rows)"
    ctx.assume(f"{fact}, so monotonicity is not tested there.")
    known = set(map(comparable, feature.levels))
    unknown = [f"'{level}'" for level in feature.settings.levels if comparable(level) not in known]
    if not unknown:
        return None
    return f"{fact}, and lists {listing(unknown)}, which it does not have."


def _counterexample(ctx: Context, j: int, rows: Rows, values: Array, found: Array) -> str | None:
    worst = int(np.argmax(found[:, 0]))
    if found[worst, 0] == 0:
        return None
    ends = found[worst, 1:].astype(int)
    pair = np.tile(rows.X[worst], (2, 1))
    pair[:, j] = values[ends]
    scores = ctx.scoring.output(pair)
    if not np.isfinite(scores).all():  # an end was bridged
        scorer = scorer_of(ctx)
        curve = scorer.curves(pair[:1], {j: values})[j][0]
        scores = scorer.link.output(curve[ends])
    unit = output_unit(ctx)
    before, after = map(unit.show, scores)
    return (
        f"For one borrower, raising {label_of(ctx, j)} {move_in_words(ctx, j, pair[:, j])} "
        f"takes the {unit.name} from {before} to {after}."
    )


def _undirected(ctx: Context, expected: dict[int, Direction]) -> list[Untested]:
    names = [feature.label for j, feature in enumerate(ctx.features) if j not in expected]
    if not names:
        return []
    reason = "no direction is declared, and there is no clear trend"
    return [Untested.because(listing(names, 6), reason)]


def _summary(ctx: Context, ranked: dict[int, Row]) -> str:
    tested = [line for line in ranked.values() if "points" in line]
    if not tested:
        return "No feature with an expected direction could be tested."
    affected = [j for j, line in ranked.items() if line.get("violation_share")]
    if not affected:
        return _all_clear(tested)
    worst = ranked[affected[0]]
    return (
        f"Borrowers meet reversals in {among(len(affected), len(tested), 'feature')} tested. "
        f"The worst is {label_of(ctx, affected[0])} ({worst['source']} direction). "
        f"{worst['extent']} {worst['counterexample']}"
    )


def _all_clear(tested: list[Row]) -> str:
    features = plural(len(tested), "feature")
    summary = f"No borrower meets a material reversal in the {features} tested."
    proofs = sum(line["finding"].startswith("proved") for line in tested)
    if proofs:
        summary += f" For {proofs} of them this is proved for all inputs."
    return summary
