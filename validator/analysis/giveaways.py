"""What one feature, or the score, gives away of the outcome."""

from dataclasses import dataclass

import numpy as np

from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods import leaks
from validator.methods.arrays import Array
from validator.methods.leaks import LEAST_ROWS, Region, Tally

NEARLY = 0.8  # share of defaults in a region that nearly settles the outcome
TELLING_ODDS = (
    20  # times the portfolio's; a region of a safe book tells much long before it is pure
)
FEW_VALUES = 3


def telling_region(tally: Tally, ordered: Array, rows: Rows) -> Region | None:
    rows_per_borrower = max(1, rows.defaults / max(1, rows.rarer_class))
    if rows.cluster is None:
        rows_per_borrower = 1
    odds = TELLING_ODDS * tally.bad.sum() / (tally.mass - tally.bad).sum()
    telling = leaks.Sought(purity=min(NEARLY, odds / (1 + odds)), beside=0.3)
    pure = leaks.pure_region(tally, ordered, leaks.SETTLED, rows_per_borrower)
    looser = leaks.pure_region(tally, ordered, telling, rows_per_borrower)
    if pure and looser and pure.share_of_defaults < looser.share_of_defaults / 2:
        return looser  # any large risky region holds a small pure one
    return pure or looser


def region_in_words(feature: Feature, tally: Tally, region: Region) -> str:
    """Completes 'Where the feature ...'. A single borrower's value is never quoted."""
    common = tally.rows >= LEAST_ROWS
    outside = ~region.inside
    if outside.sum() <= 2 and common[outside].all():
        return f"is not {' or '.join(map(feature.describe, tally.values[outside]))}"
    if region.side == "levels" or (region.inside.sum() <= 2 and common[region.inside].all()):
        names = [feature.describe(value) for value in tally.values[region.inside & common]]
        rare = ["a rare value"] if (region.inside & ~common).any() else []
        return f"is {listing(names + rare).replace(' and ', ' or ')}"
    return tail_in_words(tally, region.side, region.inside)


def tail_in_words(tally: Tally, side: str, inside: Array) -> str:
    portion = percent(tally.rows[inside].sum() / tally.rows.sum())
    return f"is in its {'highest' if side == 'high' else 'lowest'} {portion}"


@dataclass(frozen=True)
class Flag:
    """A split of a feature's values in two that needs no search."""

    words: str
    inside: Array  # marks the tally's values


def flags(feature: Feature, tally: Tally) -> list[Flag]:
    absent = ~feature.kind.ordinary(tally.values)
    found = [Flag("is missing", absent), Flag("is present", ~absent)]
    if len(tally.values) <= FEW_VALUES:
        for value in tally.values[~absent]:
            found.append(Flag(f"is {feature.describe(value)}", tally.values == value))
    elif not feature.categorical:
        zero = tally.values == 0
        found += [Flag("is 0", zero), Flag("is not 0", ~zero & ~absent)]
    return [flag for flag in found if flag.inside.any()]


def encoding_p(
    ctx: Context, j: int, tally: Tally, y: Array, safe: leaks.SafeTail | None
) -> float | None:
    """The chance that a feature which never saw these outcomes would track their luck so well."""
    values = tally.values[np.isfinite(tally.values)]
    repeated = len(values) >= leaks.LEAST_GROUPS and len(values) <= tally.rows.sum() / 2
    if ctx.kinds[j].categorical or not repeated:
        return None
    luck = leaks.luck_by_value(tally, y)
    chances = [leaks.chance_of_so_little_luck(luck)]
    # Small levels without a default get a few low fractions, which no level with one can have.
    are_rates = (values % 1).any() and len(values) <= tally.rows.sum() / 20
    if safe and are_rates and safe.expected >= 30:
        chances.append(safe.chance)
    reference = ctx.inputs.reference
    if reference is not None and reference.y is not None:
        rows = reference.rows.labelled
        before = Tally.of(rows.X[:, j], rows.y, rows.weight)
        _, ours, theirs = np.intersect1d(tally.values, before.values, return_indices=True)
        luck_before = leaks.luck_by_value(before, rows.y)
        chances.append(leaks.chance_of_opposite_luck(luck[ours], luck_before[theirs]))
    return min(1.0, len(chances) * min(chances))
