"""Development data in which non-defaults were thinned out, or defaults repeated."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from validator.context import Context, shared
from validator.data.samples import Rows, Sample
from validator.methods.arrays import mean, percentile_of
from validator.methods.backtests import mean_estimate

LEAST_FACTOR = 1.5  # between the two samples' odds of default


@dataclass(frozen=True)
class Undersampling:
    development_rate: float
    rate: float  # of the population: the validation data's

    @property
    def shift(self) -> float:
        """In log-odds. A model fitted to such data is too high by this, unless it is corrected."""
        return float(logit(self.development_rate) - logit(self.rate))


@shared
def undersampling(ctx: Context) -> Undersampling | None:
    """Defaults are far commoner there, and that, not a riskier population, explains its scores.

    Under sampling by outcome, each class keeps its scores and only their mix differs. A riskier
    population has higher scores within each class as well.
    """
    reference = ctx.inputs.reference
    if not ctx.classification or reference is None or not reference.outcomes.both_classes:
        return None
    before = reference.outcomes.draw(100_000, ctx.rng("undersampling"))
    now = ctx.data.everyone.draw(100_000, ctx.rng("undersampling"))
    ordered = np.sort(now.score)
    before = replace(before, score=percentile_of(before.score, ordered))
    now = replace(now, score=percentile_of(now.score, ordered))
    if not before.both_classes:
        return None
    development_rate = float(mean(reference.outcomes.y, reference.outcomes.weight))
    is_round = _is_round(reference.outcomes)

    if ctx.data.outcomes.both_classes:
        known = ctx.data.outcomes.backtest()
        rate, highest = known.rate, known.interval[1]
    elif is_round:
        rate = highest = _rate_implied(before, now)
    else:
        return None
    found = Undersampling(development_rate, rate)
    if not logit(development_rate) - logit(highest) > np.log(LEAST_FACTOR):
        return None
    if is_round and found.shift > np.log(3):
        return found
    return found if _mix_explains_scores(before, now, found) else None


def _is_round(rows: Rows) -> bool:
    """Half defaults, or exactly so many others for each default: nature draws no such sample."""
    others, left_over = divmod(len(rows) - rows.defaults, rows.defaults)
    is_exact = others <= 10 and not left_over and rows.defaults >= 100 and np.ptp(rows.weight) == 0
    return bool(is_exact or abs(mean(rows.y, rows.weight) - 0.5) < 0.01)


def _class_means(rows: Rows) -> tuple[float, float]:
    good, bad = (mean(rows.score, rows.weight * (rows.y == y)) for y in (0, 1))
    return good, bad


def _rate_implied(before: Rows, now: Rows) -> float:
    """With no outcomes yet: the mix of the two classes that has today's mean score."""
    good, bad = _class_means(before)
    return float(np.clip((mean(now.score, now.weight) - good) / (bad - good), 0.005, 0.995))


def _mix_explains_scores(before: Rows, now: Rows, found: Undersampling) -> bool:
    today = mean_estimate(now.score, now.weight, now.cluster)
    gap = mean_estimate(before.score, before.weight, before.cluster).minus(today)
    good, bad = _class_means(before)
    left = good + found.rate * (bad - good) - today.value
    return bool(gap.value > 4 * gap.error and abs(left) < gap.value / 2)


@shared
def comparable_reference(ctx: Context) -> Sample:
    """The development data, weighted back to the population if they were undersampled."""
    reference = ctx.reference
    found = undersampling(ctx)
    if found is None:
        return reference
    rows = reference.everyone
    weight = rows.weight * np.where(rows.y == 1, np.exp(-found.shift), 1)
    return replace(reference, weight=weight / weight.mean())
