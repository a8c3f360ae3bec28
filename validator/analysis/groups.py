"""Parts of the portfolio, and performance within one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from validator.analysis.rows import smallest_group
from validator.context import Context, shared
from validator.data.grouping import MISSING
from validator.data.privacy import borrowers_by_code
from validator.data.samples import Rows
from validator.data.tables.dates import periods
from validator.formats import plural
from validator.methods import glm
from validator.methods.arrays import Array, members, percentile_of, quantiles
from validator.methods.backtests import calibration_line
from validator.methods.links import Link
from validator.methods.ranking import Estimate
from validator.methods.residuals import Residuals, level_shift, log_odds

MOST_GROUPS = 1_000  # of one column, measured one by one
POOL = "(small groups)"


@dataclass(frozen=True)
class Part:
    name: str
    rows: Rows
    pooled: int = 0  # the number of groups in it, if it is the pool
    range: str | None = None  # of a band of numbers

    @property
    def words(self) -> str:
        return self.range or self.name

    @property
    def start(self) -> str:
        """Of a period, which can be a run such as '31 to 33'."""
        return self.name.partition(" to ")[0]

    @property
    def end(self) -> str:
        return self.name.rpartition(" to ")[2]

    @property
    def doubt(self) -> str | None:
        if self.pooled < 2:
            return None
        groups = plural(self.pooled, "small group")
        return f"{groups} are measured together, which can hide a weak one."


def parts(ctx: Context, column: str, groups: pd.Categorical, rows: Rows) -> list[Part]:
    """Every row is in one part.

    Groups too small to name, and any past the limit, are pooled in the last.
    """
    names = list(groups.categories)
    codes = groups.codes[rows.index]
    borrowers = borrowers_by_code(codes, rows.cluster, len(names))
    largest = np.argsort(-borrowers, kind="stable")[:MOST_GROUPS]
    named = np.sort(largest[borrowers[largest] >= smallest_group(ctx)])

    part_of_code = np.full(len(names), len(named))
    part_of_code[named] = np.arange(len(named))
    *own, rest = members(part_of_code[codes], len(named) + 1)
    found = []
    for code, at in zip(named, own, strict=True):
        name = names[code]
        found.append(Part(name, rows.take(at), range=ctx.data.ranges.get((column, name))))
    if len(rest):
        pooled = int((borrowers > 0).sum()) - len(named)
        found.append(Part(unused_name(POOL, names), rows.take(rest), pooled=pooled))
    return found


def period_parts(ctx: Context, rows: Rows) -> list[Part]:
    """In order of time, with the rows that have no date last."""
    if ctx.data.dates is None:
        return []
    period = periods(ctx.data.dates)
    names = [*period.categories, MISSING]
    codes = period.codes[rows.index]
    return named_parts(names, np.where(codes < 0, len(names) - 1, codes), rows)


def named_parts(names: list[str], codes: Array, rows: Rows) -> list[Part]:
    """Those that hold a row. `codes` gives each row's place in `names`, or -1 for none."""
    positions = members(codes, len(names))
    return [Part(name, rows.take(at)) for name, at in zip(names, positions, strict=True) if len(at)]


def part_numbers(ctx: Context, grouping: list[Part]) -> Array:
    """Each validation row's place in `grouping`. Rows in no part share the next number."""
    numbers = np.full(len(ctx.data.score), len(grouping))
    for number, part in enumerate(grouping):
        numbers[part.rows.index] = number
    return numbers


def in_first_half(rows: Rows, rng: np.random.Generator) -> Array:
    """Marks a random half, in which a borrower's rows stay together."""
    borrower = np.arange(len(rows)) if rows.cluster is None else rows.cluster
    return rng.random(borrower.max() + 1)[borrower] < 0.5


def unused_name(wanted: str, taken: list[str]) -> str:
    """A name of ours must not stand for one of the user's."""
    while wanted in taken:
        wanted += "*"
    return wanted


@shared
def _fair_pd(ctx: Context) -> Callable[[Array], Array]:
    rows = ctx.outcomes.draw(500_000, ctx.rng("recalibration"))
    if not ctx.inputs.score_is_pd:
        return pd_of_points(rows)
    intercept, slope = calibration_line(rows.y, rows.score, rows.weight)
    level, steepness = intercept.value, slope.value
    if not steepness > 0:  # the line falls, or cannot be fitted, so only the level is corrected
        level, steepness = level_shift(rows.y, log_odds(rows.score), rows.weight), 1.0

    def fair_pd(score: Array) -> Array:
        return special.expit(level + steepness * log_odds(score))

    return fair_pd


def pd_of_points(rows: Rows) -> Callable[[Array], Array]:
    """A logistic curve in the points and in their normal scores.

    It needs both, since points are linear in log-odds, and ranks are not.
    """
    ordered = np.sort(rows.score)
    low, centre, high = quantiles(ordered, [0.001, 0.5, 0.999])
    width = (high - low) or 1

    def design(score: Array) -> Array:
        normal = special.ndtri(percentile_of(score, ordered).clip(1e-4, 1 - 1e-4))
        scaled = 6 * (score.clip(low, high) - centre) / width
        return np.column_stack([np.ones(len(score)), normal, scaled])

    link = Link("log-odds")
    penalties = np.array([0, 0.1, 0.1])
    fitted = glm.fit(design(rows.score), rows.y, rows.weight, link, penalties)
    return lambda score: link.output(design(score) @ fitted.coefficients)


def recalibrated(ctx: Context, rows: Rows) -> Rows:
    """PDs with the portfolio's own error in level and slope taken out.

    That error is then not found again in every part. Points become the PDs that they have in the
    portfolio as a whole.
    """
    return replace(rows, score=_fair_pd(ctx)(rows.score))


def residuals_of(ctx: Context, rows: Rows, apart: Sequence[Array] = ()) -> Residuals:
    """After these rows' own error in level and slope, and that of each part marked in `apart`."""
    predicted = recalibrated(ctx, rows).score if ctx.in_points else rows.score
    return Residuals.of(rows.y, predicted, rows.weight, rows.cluster, ctx.classification, apart)


def relative_bias(residuals: Residuals, inside: Array) -> Estimate:
    """A part's mean expected amount less its mean outcome, as a share of that outcome."""
    weight = residuals.weight[inside]
    observed = weight @ residuals.y[inside]
    excess = -weight @ residuals.values[inside]
    size = abs(observed) or abs(excess) or np.nan  # where nothing occurred, all of it is too much
    # The outcomes are in the divisor too, so a higher one lowers the ratio twice over.
    stretch = max(abs(observed + excess) / size, 1 if excess > 0 else 0)
    error = np.sqrt(residuals.variance(inside)) / size * stretch
    return Estimate(float(excess / size), float(error))


def ar_shortfall(rows: Rows, fair: Array) -> Estimate:
    """The AR that these scores would reach if the fair PDs were true, less the AR that they reach.

    A part picked by a strong feature has a narrow range of PDs, and so a low AR, under a perfect
    model too.
    """
    promised = 2 * rows.promised_auc(rows.score, fair) - 1
    return rows.ranking().ar.scaled(-1, shift=promised)
