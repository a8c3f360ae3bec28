"""What one feature, or the score, gives away of the outcome."""

from dataclasses import dataclass

import numpy as np

from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods import leaks
from validator.methods.arrays import Array
from validator.methods.leaks import Outcomes, Region, SafeRegion, Tally

NEARLY = 0.8  # share of defaults in a region that nearly settles the outcome
# Times the portfolio's. In a safe book, a region tells much long before it is pure.
TELLING_ODDS = 20
FEW_VALUES = 3
TAILS = {
    "high": "its highest",
    "low": "its lowest",
    "both": "its two tails, which hold",
    "band": "a band that holds",
}


def tally_of(values: Array, rows: Rows) -> Tally:
    return Tally.of(values, Outcomes(rows.y, rows.weight, rows.cluster))


def telling_region(tally: Tally, ordered: Array) -> Region | None:
    odds = TELLING_ODDS * tally.bad.sum() / (tally.mass - tally.bad).sum()
    telling = leaks.Sought(purity=min(NEARLY, odds / (1 + odds)), beside=0.25)
    pure = leaks.pure_region(tally, ordered, leaks.SETTLED)
    looser = leaks.pure_region(tally, ordered, telling)
    if pure and looser and pure.share_of_defaults < looser.share_of_defaults / 2:
        return looser  # any large risky region holds a small pure one
    return pure or looser


def region_in_words(feature: Feature, tally: Tally, region: Region | SafeRegion) -> str:
    """Completes 'Where the feature ...'. A single borrower's value is never quoted."""
    common = tally.common
    outside = ~region.inside
    if outside.sum() <= 2 and common[outside].all():
        return f"is not {listing(map(feature.describe, tally.values[outside]), last='or')}"
    if region.side == "levels" or (region.inside.sum() <= 2 and common[region.inside].all()):
        names = [feature.describe(value) for value in tally.values[region.inside & common]]
        rare = ["a rare value"] if (region.inside & ~common).any() else []
        return f"is {listing(names + rare, last='or')}"
    portion = percent(tally.mass[region.inside].sum() / tally.mass.sum())
    return f"is in {TAILS[region.side]} {portion}"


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
    return [flag for flag in found if _is_sizeable(tally, flag.inside)]


def _is_sizeable(tally: Tally, inside: Array) -> bool:
    return tally.outcomes.borrowers(inside[tally.code]) >= leaks.LEAST_BORROWERS


def encoding_p(ctx: Context, j: int, tally: Tally, safe: SafeRegion | None) -> float | None:
    """The chance that a feature which never saw these outcomes would track their luck so well."""
    values = tally.values[np.isfinite(tally.values)]
    repeated = len(values) >= leaks.LEAST_GROUPS and len(values) <= tally.borrowers.sum() / 2
    if ctx.kinds[j].categorical or not repeated:
        return None
    luck = leaks.luck_by_value(tally)
    chances = [leaks.chance_of_so_little_luck(luck)]
    # Small levels without a default get a few low fractions, which no level with one can have.
    is_fraction = (values % 1).any()
    are_rates = is_fraction and len(values) <= tally.borrowers.sum() / 20
    if safe and are_rates and safe.inside.sum() >= 3 and safe.expected >= 30:
        chances.append(safe.chance)
    reference = ctx.inputs.reference
    if reference is not None and reference.y is not None:
        rows = reference.rows.labelled
        before = tally_of(rows.X[:, j], rows)
        _, ours, theirs = np.intersect1d(tally.values, before.values, return_indices=True)
        luck_before = leaks.luck_by_value(before)
        chances.append(leaks.chance_of_opposite_luck(luck[ours], luck_before[theirs]))
        if is_fraction and rows.cluster is None and tally.outcomes.cluster is None:
            counts = tally.rows[ours] + before.rows[theirs]
            defaults = _defaults(tally)[ours] + _defaults(before)[theirs]
            chances.append(leaks.chance_of_simple_ratios(counts, defaults))
    return min(1.0, len(chances) * min(chances))


def _defaults(tally: Tally) -> Array:
    return np.bincount(tally.code, tally.outcomes.y).astype(int)
