"""Inputs that no longer hold what they held: dead, recoded, rescaled, offset or swapped."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from validator.analysis.groups import pd_of_points
from validator.analysis.usual import MISSING, Usual, amount_deciles, common_values, name_of
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import percent, real
from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate

LEAST_SHARE = 0.1  # of rows, in a fault that is put into words
LEAST_ROWS = 20  # that should have held another value
SURE_FACTOR = 4  # a change of scale that no population makes, unless the outcomes bear it out
LEAST_FACTOR = 1.5  # one that counts if the outcomes speak against it


@dataclass(frozen=True)
class Fault:
    share: float  # of the rows, or of the feature's information, that is lost
    words: str  # follows the feature's name
    rows: Rows | None = None  # those that it touches, where they are known
    # The outcomes can show that the borrowers really changed: by matching the new scores, or,
    # where a stuck feed would leave the scores as they were, by moving with them too.
    real_if: Literal["never", "matched", "moved"] = "never"
    where: str = ""  # precedes the feature's name, if it is not in all the rows


def faults(ctx: Context, before: dict[str, Usual], rows: Rows) -> dict[int, Fault]:
    """For the features that have one."""
    known = {j: before[f.name] for j, f in enumerate(ctx.features) if f.name in before}
    rows = rows.draw(10_000, ctx.rng("feeds"))
    now = {j: _today(ctx, j, rows) for j in known}
    moved = [j for j in known if _distance(now[j].deciles, known[j].deciles) > 0.5]
    found = {}
    for j, usual in known.items():
        fault = _stuck(ctx, j, usual, rows) or _recoded(ctx, j, usual, rows)
        if j in moved and not usual.by_date and (fault is None or fault.share < 0.5):
            fault = _swapped(ctx, j, moved, known, now) or fault
        if fault is None or fault.share < 0.5:
            changed = _rescaled(ctx, j, usual, now[j], rows) or _offset(ctx, j, usual, now[j], rows)
            fault = changed or fault or _far(ctx, j, usual, rows)
        if fault:
            found[j] = fault if fault.rows else replace(fault, rows=rows.without_features())
    return found


def _today(ctx: Context, j: int, rows: Rows) -> Usual:
    return Usual(heaps={}, deciles=amount_deciles(ctx.features[j], rows.X[:, j], rows))


def _excess(now: float, before: float, rows: int) -> float:
    """Of the rows that used to be otherwise, the share that has joined the rest; or 0."""
    lost = (now - before) / (1 - before) if before < 1 else 0
    enough = (now - before) * rows >= LEAST_ROWS
    return lost if enough and lost >= LEAST_SHARE else 0


def _stuck(ctx: Context, j: int, usual: Usual, rows: Rows) -> Fault | None:
    """One value, or being missing, has taken over."""
    feature = ctx.features[j]
    found = []
    for value, now, marked in common_values(rows.X[:, j], rows, LEAST_SHARE):
        name = name_of(feature, value)
        before = usual.heaps.get(name, 0)
        lost = _excess(now, before, len(rows)) if marked.mean() >= LEAST_SHARE / 2 else 0
        is_blank = name in (MISSING, "0", "(blank)") or value in feature.kind.special
        if not lost or (usual.by_date and not is_blank):
            continue  # each date has one value
        # A change of policy can crowd borrowers into a real level, but seldom all of them.
        is_level = name != MISSING and (before > 0 or feature.categorical)
        is_sudden = not feature.categorical and now > max(0.3, 10 * before)
        is_exchanged = len(usual.heaps) == 2 and before < 0.35 and abs(now + before - 1) < 0.03
        if is_level and lost < 0.95 and not (is_exchanged or is_sudden):
            continue
        earlier = percent(before) if before else "next to none"
        words = f"is {feature.describe(value)} for {percent(now)} of rows, against {earlier} before"
        fault = Fault(lost, words, rows.without_features().take(marked))
        if usual.by_date and name != MISSING:
            fault = replace(fault, real_if="matched")
        elif before > 0.02 or (feature.categorical and before):
            fault = replace(fault, real_if="moved")
        found.append(fault)
    return max(found, key=lambda fault: fault.share, default=None)


def _recoded(ctx: Context, j: int, usual: Usual, rows: Rows) -> Fault | None:
    feature = ctx.features[j]
    if not feature.categorical:
        return None
    codes = [code for code in range(len(feature.levels)) if name_of(feature, code) in usual.heaps]
    values = rows.X[:, j]
    strange = ~np.isin(values, codes) & ~np.isnan(values)
    now = mean(strange, rows.weight)
    before = max(0, 1 - sum(usual.heaps.values()))
    lost = _excess(now, before, len(rows)) if before < 0.5 else 0
    words = f"has levels that were rare or absent before for {percent(now)} of rows"
    return Fault(lost, words, rows.without_features().take(strange)) if lost else None


def _distance(now: list[float] | Array, before: list[float]) -> float:
    """Between two sets of deciles, in the earlier one's mean deviation. NaN if either is absent."""
    if not len(now) or not before:
        return np.nan
    earlier = np.array(before)
    deviation = max(np.abs(earlier - earlier[4]).mean(), 0.01 * np.abs(earlier).mean())
    return float(np.abs(now - earlier).mean() / deviation)


def _swapped(
    ctx: Context, j: int, moved: list[int], before: dict[int, Usual], now: dict[int, Usual]
) -> Fault | None:
    for k in moved:
        gaps = [_distance(now[a].deciles, before[b].deciles) for a, b in ((j, k), (k, j))]
        own = min(_distance(now[a].deciles, before[a].deciles) for a in (j, k))
        if k != j and max(gaps) < min(0.5, own / 3):
            return Fault(1, f"has the values of {ctx.features[k].label}, and that has its values")
    return None


def _rescaled(ctx: Context, j: int, usual: Usual, now: Usual, rows: Rows) -> Fault | None:
    """The same shape at another scale or sign. The outcomes decide whether it may be real."""
    if not now.deciles or not usual.deciles:
        return None
    earlier = np.array(usual.deciles)
    for deciles in (np.array(now.deciles), np.array(now.deciles[::-1])):
        factor = float(deciles @ earlier / (earlier @ earlier))
        keeps_order = (factor > 0) == (deciles[0] <= deciles[-1]) or np.ptp(deciles) == 0
        if not factor or not keeps_order:
            continue
        size = max(abs(factor), 1 / abs(factor))
        left = _distance(deciles / factor, usual.deciles)
        fits = left < 0.5 and 3 * left < _distance(now.deciles, usual.deciles)
        if not fits or (factor > 0 and size < LEAST_FACTOR) or (usual.by_date and size < 20):
            continue
        evidence = _gain(ctx, rows.labelled, _undone(ctx, j, rows.labelled, factor=factor))
        if evidence > 3 or ((size >= SURE_FACTOR or factor < 0) and evidence > -3):
            return Fault(1, f"is about {real(_rounded(factor))} times what it was before")
    return None


def _rounded(factor: float) -> float:
    plain = float(f"{factor:.1g}")
    return plain if abs(plain / factor - 1) < 0.08 else float(f"{factor:.2g}")


def _offset(ctx: Context, j: int, usual: Usual, now: Usual, rows: Rows) -> Fault | None:
    """The same shape in another place. Populations move too, so only the outcomes can tell."""
    moved = _distance(now.deciles, usual.deciles)
    if not moved > 1.5 or usual.by_date:
        return None
    offset = now.deciles[4] - usual.deciles[4]
    if _distance(np.array(now.deciles) - offset, usual.deciles) > 0.3:
        return None
    rows = rows.labelled
    undone = _undone(ctx, j, rows, offset=offset)
    if undone is None:
        return None
    if not _mends_level(ctx, rows, undone) and _gain(ctx, rows, undone) <= 3:
        return None
    side = "higher" if offset > 0 else "lower"
    size = real(_rounded(abs(offset)))
    return Fault(1, f"is about {size} {side} than before, and the risk is not")


def _mends_level(ctx: Context, rows: Rows, undone: Array) -> bool:
    if ctx.in_points:  # they claim no level
        return False
    before = mean_estimate(rows.score - rows.y, rows.weight, rows.cluster)
    after = mean_estimate(undone - rows.y, rows.weight, rows.cluster)
    return abs(before.value) > 5 * before.error and abs(after.value) < abs(before.value) / 3


def _undone(ctx: Context, j: int, rows: Rows, factor: float = 1, offset: float = 0) -> Array | None:
    """The scores with the change taken back, if there are outcomes to set them against."""
    if ctx.inputs.scoring is None or len(rows) < 50 or np.ptp(rows.y) == 0:
        return None
    X = rows.X.copy()
    ordinary = ctx.kinds[j].ordinary(X[:, j])
    X[ordinary, j] = (X[ordinary, j] - offset) / factor
    try:
        return ctx.scoring.output(X)
    except Exception:  # a model may take only whole numbers, or none below zero
        return None


def _gain(ctx: Context, rows: Rows, undone: Array | None) -> float:
    """How much better the outcomes fit those scores, as a z value; 0 if that is unknown.

    Each version gets the level that suits it, or any error in level would speak for one of them.
    """
    if undone is None or not np.isfinite(undone).all():
        return 0
    saved = _loss(ctx, rows, rows.score) - _loss(ctx, rows, undone)
    gain = mean_estimate(saved, rows.weight, rows.cluster)
    return float(np.nan_to_num(gain.value / gain.error)) if gain.error > 1e-9 else 0


def _loss(ctx: Context, rows: Rows, score: Array) -> Array:
    if not ctx.classification:
        error = rows.y - score
        return (error - mean(error, rows.weight)) ** 2
    if ctx.in_points:
        score = pd_of_points(replace(rows, score=score))(score)
    pd = score.clip(1e-4, 1 - 1e-4)
    odds = pd / (1 - pd)
    for _ in range(8):
        odds = odds * mean(rows.y, rows.weight) / mean(odds / (1 + odds), rows.weight)
    return np.log1p(odds) - rows.y * np.log(odds)


def _far(ctx: Context, j: int, usual: Usual, rows: Rows) -> Fault | None:
    if not usual.deciles or usual.by_date:
        return None
    values = rows.X[:, j]
    far = ctx.kinds[j].ordinary(values) & usual.is_far(values)
    now = mean(far, rows.weight)
    lost = _excess(now, usual.far_share, len(rows))
    words = f"lies far outside its earlier range for {percent(now)} of rows"
    return Fault(lost, words, rows.without_features().take(far), "matched") if lost else None
