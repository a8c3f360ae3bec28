"""Validation rows that the development data hold too: as copies, by id, or as lookalikes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validator.context import Context, shared
from validator.data.copies import combined
from validator.data.samples import Rows, Sample
from validator.methods.arrays import Array, blocks, share
from validator.methods.backtests import mean_estimate

IN_SAMPLE_SHARE = 0.2  # of validation rows found among the development rows
CHANGED_SHARE = 0.35  # the same for changed copies, which an honest table holds some of
SAME_OUTCOMES = 0.75  # kappa; a borrower's risk persists, but not to that degree
LOOKALIKE_ROWS = 300
LOOKALIKE_FEATURES = 40
FARTHER = slice(2, 6)  # the neighbours that stand for chance


@dataclass(frozen=True)
class Seen:
    share: float
    how: str  # completes "this share of the validation ..."
    exact: bool = False

    @property
    def in_sample(self) -> bool:
        return self.share >= (IN_SAMPLE_SHARE if self.exact else CHANGED_SHARE)


@shared
def seen(ctx: Context) -> Seen | None:
    """By the route that finds most. None if none can tell."""
    copies = overlap(ctx)
    changed = changed_copies(ctx)
    if copies is None or (changed and changed.share > copies):
        return changed
    return Seen(copies, "rows are development rows", exact=True)


@shared
def changed_copies(ctx: Context) -> Seen | None:
    """Sought only where exact copies have not settled the matter."""
    if (overlap(ctx) or 0) >= IN_SAMPLE_SHARE:
        return None
    routes = {
        "rows are development borrowers, with the same outcomes": _by_id(ctx),
        _lookalikes_in_words(ctx): _lookalikes(ctx),
    }
    found = [Seen(part, how) for how, part in routes.items() if part is not None]
    return max(found, key=lambda route: route.share, default=None)


def _lookalikes_in_words(ctx: Context) -> str:
    reference = ctx.inputs.reference
    if reference is None or reference.y is None or ctx.data.y is None:
        return "rows, or more, have a near-copy in the development data"
    examined = "rows"
    if ctx.classification:
        examined = "defaults" if ctx.data.outcomes.y.mean() < 0.5 else "non-defaults"
    return f"{examined}, or more, have a near-copy with that outcome in the development data"


@shared
def overlap(ctx: Context) -> float | None:
    """Share of validation rows that are development rows, beyond the matches that chance gives.

    The date does not matter: the very same values and outcome are the same observation.
    """
    reference = ctx.inputs.reference
    if reference is None:
        return None
    ours, theirs = _keys(ctx, ctx.data), _keys(ctx, reference)
    if not ours.isin(theirs).any():
        return 0.0
    if _same_rows(ctx, ours, theirs):
        return 1.0
    # Even fine features match in heaps, such as applicants with no bureau record.
    copies = theirs.value_counts()
    heaps = copies.index[copies > max(20, len(theirs) / 500)]
    telling = ~ours.isin(heaps).to_numpy()
    by_chance = _chance_of_a_match(ctx, ~theirs.isin(heaps).to_numpy())
    if telling.mean() < 0.2 or not by_chance < 0.8:
        return None
    matched = telling & ours.isin(theirs).to_numpy()
    agreement = _agreement(ctx, ours, theirs, matched)
    if np.isnan(agreement):  # only the dates can then tell another observation from the same
        matched &= ~later(ctx.data, reference)
    matched_share = matched.sum() / telling.sum()
    excess = matched_share - by_chance
    noise = np.sqrt(by_chance * (1 / telling.sum() + 2 / len(theirs)))
    if excess <= 3 * noise:
        return 0.0
    found = float(excess / (1 - by_chance))
    # Copies agree in their outcomes, and must be so large a part of the matches.
    return 0.0 if agreement < SAME_OUTCOMES * found / matched_share else found


def _keys(ctx: Context, sample: Sample) -> pd.Series:
    """With no features, a score of many digits can still tell one row from another."""
    return pd.Series(sample.fingerprints if ctx.features else combined(sample.score))


def _chance_of_a_match(ctx: Context, outside_heaps: Array) -> float:
    """The share of development rows that equal another by chance, and not by oversampling."""
    keys = _keys(ctx, ctx.reference)[outside_heaps]
    repeated = float(keys.duplicated(keep=False).mean())
    agreement = np.nan
    if repeated and ctx.reference.y is not None:
        y = pd.Series(ctx.reference.y[outside_heaps], keys.index)
        repeats = keys.duplicated()
        agreement = _kappa(ctx, y[repeats], y.groupby(keys).transform("first")[repeats])
    if np.isnan(agreement):
        return 0.0 if repeated > 0.1 and _rarely_match_by_chance(ctx) else repeated
    return 0.0 if agreement > SAME_OUTCOMES else repeated


@shared
def borrower_overlap(ctx: Context) -> float | None:
    reference = ctx.inputs.reference
    if reference is None or reference.ids is None or ctx.data.ids is None:
        return None
    return float(pd.Series(pd.unique(ctx.data.ids)).isin(reference.ids).mean())


def _rarely_match_by_chance(ctx: Context) -> bool:
    """Whether the features are so fine that shuffling each on its own makes few equal rows."""
    if not ctx.features:
        return False
    shuffled = pd.DataFrame(ctx.rng("overlap").permuted(ctx.reference.X[:20_000, :50], axis=0))
    return shuffled.duplicated().mean() * len(ctx.reference.score) / len(shuffled) < 0.01


def _same_rows(ctx: Context, ours: pd.Series, theirs: pd.Series) -> bool:
    data, reference = ctx.data, ctx.reference
    if len(ours) != len(theirs):
        return False
    if data.y is None or reference.y is None:
        return bool(ours.sum() == theirs.sum() and not later(data, reference).any())
    both_weighted = data.weight is not None and reference.weight is not None
    own = combined(ours.to_numpy(), data.y, data.weight if both_weighted else None)
    other = combined(theirs.to_numpy(), reference.y, reference.weight if both_weighted else None)
    return bool(own.sum() == other.sum())  # a sum of hashes is the same in any order


def _comparable_dates(data: Sample, reference: Sample) -> tuple[pd.Series, pd.Series] | None:
    ours, theirs = data.dates, reference.dates
    if ours is None or theirs is None or ours.dtype.kind != theirs.dtype.kind:
        return None
    return ours, theirs


def later(data: Sample, reference: Sample) -> Array:
    """Rows dated after the development data, or after their own borrower's rows there.

    They are other observations, however alike.
    """
    dates = _comparable_dates(data, reference)
    if dates is None:
        return np.zeros(len(data.score), bool)
    ours, theirs = dates
    is_later = (ours > theirs.max()).to_numpy()
    if data.ids is None or reference.ids is None or is_later.all():
        return is_later
    last_seen = theirs.groupby(reference.ids).max().reindex(data.ids)
    return is_later | (ours.reset_index(drop=True) > last_seen.reset_index(drop=True)).to_numpy()


def _agreement(ctx: Context, ours: Any, theirs: Any, matched: Array) -> float:
    """Cohen's kappa of the outcomes of rows that share a key. NaN if nothing tells."""
    if ctx.data.y is None or ctx.reference.y is None or not matched.any():
        return np.nan
    by_key = pd.Series(ctx.reference.y).groupby(np.asarray(theirs)).mean()
    before = by_key.reindex(np.asarray(ours)[matched]).to_numpy()
    return _kappa(ctx, ctx.data.y[matched], before)


def _kappa(ctx: Context, first: Any, second: Any) -> float:
    pairs = np.column_stack([first, second])
    first, second = pairs[~np.isnan(pairs).any(axis=1)].T
    if not len(first):
        return np.nan
    by_chance = np.abs(first - ctx.rng("same outcomes").permutation(second)).mean()
    return float(1 - share(np.abs(first - second).mean(), by_chance))


def _by_id(ctx: Context) -> float | None:
    """Ids alone prove nothing: two files may each number their rows from one."""
    data, reference = ctx.data, ctx.inputs.reference
    if reference is None or data.ids is None or reference.ids is None:
        return None
    keys = [(data.ids, reference.ids)]
    if dates := _comparable_dates(data, reference):
        codes = pd.factorize(pd.concat(dates))[0]
        now, before = np.split(codes, [len(data.ids)])
        keys.append((combined(data.ids, now), combined(reference.ids, before)))
    not_later = ~later(data, reference)
    shares = []
    for ours, theirs in keys:
        matched = pd.Series(ours).isin(theirs).to_numpy() & not_later
        are_others = _agreement(ctx, ours, theirs, matched) < SAME_OUTCOMES
        shares.append(0.0 if are_others else float(matched.mean()))
    return max(shares)


def _lookalikes(ctx: Context) -> float | None:
    """How much better the nearest development row foretells an outcome than the next few do.

    Among new borrowers they do about as well. A changed copy's original is never wrong.
    """
    reference = ctx.inputs.reference
    if reference is None or not ctx.features:
        return None
    if overlap(ctx) is None:
        return None  # features so coarse make near-copies of strangers
    has_outcomes = reference.y is not None and ctx.data.y is not None
    before = reference.rows.labelled if has_outcomes else reference.rows
    rows, not_later = _telling_rows(ctx, has_outcomes)
    if len(rows) < 10 or len(before) < 50:
        return None
    distances, nearest = _neighbours(ctx, rows.X, before.X)
    searched = len(reference.rows) / len(reference.score)
    found = _closer_than_chance(distances)
    if has_outcomes:
        found = min(found, _foretold(rows, before, nearest))
    return float(min(1, found / searched) * not_later)


def _foretold(rows: Rows, before: Rows, nearest: Array) -> float:
    errors = np.abs(before.y[nearest] - rows.y[:, None])
    by_chance = errors[:, FARTHER].mean(axis=1)
    saved = mean_estimate(by_chance - errors[:, 0], np.ones(len(rows)))
    if not saved.value > 4 * saved.error or not by_chance.mean() > 0.1 * before.y.std():
        return 0.0
    return float(saved.value / by_chance.mean())


def _closer_than_chance(distances: Array) -> float:
    """The share of rows whose nearest neighbour is oddly near, beyond the tenth that chance gives.

    Among strangers in D dimensions, (first distance / sixth)^D is Beta(1, 5), and the logarithm of
    the sixth over the third is about (1/3 + 1/4 + 1/5) / D.
    """
    first, third, sixth = distances[distances[:, 1] > 0][:, [0, 2, 5]].T
    if not len(first):
        return 0.0
    dimensions = (1 / 3 + 1 / 4 + 1 / 5) / max(np.log(sixth / third).mean(), 1e-3)
    oddly_near = np.mean((first / sixth) ** dimensions < 1 - 0.9**0.2)
    return float(max(0, oddly_near - 0.1) / 0.9)


def _telling_rows(ctx: Context, has_outcomes: bool) -> tuple[Rows, float]:
    """Those of the rarer outcome, which a stranger seldom shares; and the share not dated later."""
    not_later = ~later(ctx.data, ctx.reference)
    rows = ctx.data.rows.labelled if has_outcomes else ctx.data.rows
    chosen = not_later[rows.index]
    if ctx.classification and has_outcomes:
        chosen &= rows.y == (rows.y.mean() < 0.5)
    return rows.take(chosen).draw(LOOKALIKE_ROWS, ctx.rng("lookalikes")), float(not_later.mean())


def _neighbours(ctx: Context, rows: Array, others: Array) -> tuple[Array, Array]:
    """For each row, the distances and positions of the nearest others, nearest first."""
    ours, theirs = np.split(_comparable(ctx, rows, others), [len(rows)])
    lengths = (theirs**2).sum(axis=1)
    nearest = np.empty((len(rows), FARTHER.stop), int)
    for part in blocks(len(rows), 50):
        apart = lengths - 2 * ours[part] @ theirs.T
        lines = np.arange(len(apart))
        for place in range(FARTHER.stop):
            nearest[part, place] = apart.argmin(axis=1)
            apart[lines, nearest[part, place]] = np.inf
    return np.linalg.norm(theirs[nearest] - ours[:, None], axis=2), nearest


def _comparable(ctx: Context, rows: Array, others: Array) -> Array:
    """Both sets, on scales that no tail, unit or missing value dominates."""
    columns = []
    rng = ctx.rng("lookalike levels")
    for j, kind in enumerate(ctx.kinds[:LOOKALIKE_FEATURES]):
        values = np.append(rows[:, j], others[:, j])
        usual = values[:: max(1, len(values) // 2000)]
        usual = usual[kind.ordinary(usual)]
        if kind.categorical:
            places = rng.normal(size=len(ctx.features[j].levels) + 1)
            columns.append(places[np.nan_to_num(values, nan=-1).astype(int)])
        elif len(usual):
            centre = np.median(usual)
            width = np.abs(usual - centre).mean() or 1
            scaled = np.arcsinh((values - centre) / width)
            columns.append(np.where(kind.ordinary(values), scaled, -2))
    return np.array(columns, np.float32).reshape(-1, len(rows) + len(others)).T
