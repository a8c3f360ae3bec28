"""Each feature's own bearing on the outcome, in development and today."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.held_out import has_separate_reference
from validator.context import Context, shared
from validator.methods.ranking import Estimate
from validator.methods.screening import binned, learnt_rates, single_feature_auc

ROWS = 10_000
LEAST_DEFAULTS = 20
LEAST_AUC = 0.57


@dataclass(frozen=True)
class Bearing:
    """AUCs of the default rates that the feature's bins had in development.

    A tighter policy lowers any AUC, so today's is set against what today's rows promise.
    """

    before: Estimate
    today: Estimate
    by_old_rates: float  # promised, if each bin still had its rate
    by_model: float  # promised, if the model's PDs were true

    def shortfall(self, promised: float) -> Estimate:
        return Estimate(min(promised, self.before.value), self.before.error).minus(self.today)

    @property
    def lost(self) -> float:
        """The share of the promised bearing that is surely gone."""
        shortfall = self.shortfall(self.by_model)
        expected = self.today.value + shortfall.value
        if expected < LEAST_AUC or not shortfall.value > 4.5 * shortfall.error:
            return 0
        return min(1, shortfall.value / (expected - 0.5))


@shared
def bearings(ctx: Context) -> dict[int, Bearing]:
    """For the features that had one. Empty without enough outcomes in two separate samples."""
    if not ctx.classification or not has_separate_reference(ctx):
        return {}
    rng = ctx.rng("bearings")
    before = ctx.reference.rows.labelled.draw_favouring_defaults(ROWS, rng)
    now = ctx.data.rows.labelled.draw_favouring_defaults(ROWS, rng)
    if min(before.rarer_class, now.rarer_class) < LEAST_DEFAULTS:
        return {}
    half = before.half(rng)
    found = {}
    for j, kind in enumerate(ctx.kinds):
        both = binned(np.append(before.X[:, j], now.X[:, j]), kind, bands=10)
        earlier, later = np.split(both, [len(before)])
        then = single_feature_auc(earlier, before.y, before.weight, half)
        if then.value < LEAST_AUC:
            continue
        rates = learnt_rates(earlier, before.y, before.weight, both.max() + 1)[later]
        by_old_rates = now.promised_auc(rates, rates)
        by_model = now.promised_auc(rates, now.score) if ctx.inputs.score_is_pd else by_old_rates
        found[j] = Bearing(then, now.ranking(rates).auc, by_old_rates, by_model)
    return found
