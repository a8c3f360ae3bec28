"""How surely a group's PDs are off, given that borrowers share good and bad years."""

from dataclasses import dataclass

import numpy as np

from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods import cycle
from validator.methods.arrays import Array, mean, members
from validator.methods.backtests import Backtest

USUAL_CORRELATION = 0.12  # without an exposure class
LEAST_WINDOWS = 5
LEAST_SHARE = 0.1  # of the median window's rows; a smaller one is left out of the test


@dataclass(frozen=True)
class Level:
    too_low: float  # one-sided p
    two_sided: float
    windows: int = 0  # that were the units of evidence; 0 where borrowers were


@shared
def _window_of_row(ctx: Context) -> Array | None:
    """Stretches of one horizon, counted back from the last known outcome; -1 without a date."""
    calendar = ctx.data.calendar
    known = ctx.data.known_outcomes.index
    if calendar is None or np.isnan(calendar.start[known]).all():
        return None
    months_back = np.nanmax(calendar.start[known]) - calendar.start
    # Half a month of slack, since yearly dates need not fall on one day.
    return np.nan_to_num((months_back + 0.45) // calendar.horizon, nan=-1).astype(int)


def windows_of(ctx: Context, rows: Rows) -> list[Rows]:
    """The rows of each stretch, earliest first."""
    window = _window_of_row(ctx)
    if window is None:
        return []
    dated = rows.without_features().take(window[rows.index] >= 0)
    _, codes = np.unique(-window[dated.index], return_inverse=True)
    parts = [dated.take(at) for at in members(codes, int(codes.max(initial=-1)) + 1)]
    least = LEAST_SHARE * np.median([len(part) for part in parts]) if parts else 0
    return [part for part in parts if len(part) >= least]


def _shared_variance(ctx: Context, rows: Rows, weight: Array) -> float:
    calendar = ctx.data.calendar
    if calendar is None or np.isnan(calendar.start[rows.index]).all():
        return 1.0
    starts = calendar.start[rows.index]
    dated = ~np.isnan(starts)
    return cycle.shared_variance(starts[dated], weight[dated], calendar.horizon)


def asset_correlation(ctx: Context, rows: Rows, usual: float) -> float:
    """Of the exposure class, averaged over the defaults that are expected; else the usual one."""
    exposure_class = ctx.settings.model.exposure_class
    if exposure_class is None:
        return usual
    own = cycle.basel_correlation(exposure_class, rows.score)
    return float(mean(own, rows.weight * (rows.score + 1e-12)))


def pooled_correlation(ctx: Context, rows: Rows, usual: float) -> float:
    """Several years share less of one shock than one year does."""
    return asset_correlation(ctx, rows, usual) * _shared_variance(ctx, rows, rows.weight)


def with_common_factor(test: Backtest, correlation: float) -> Level:
    too_low = test.binomial(correlation)
    return Level(too_low, min(1, 2 * min(too_low, cycle.at_most(test, correlation))))


def level_of(ctx: Context, rows: Rows, test: Backtest, usual_correlation: float) -> Level:
    """`test` is the rows' own. No allowance for the cycle may be surer than that is."""
    found = Level(test.binomial(), test.two_sided)
    windows = windows_of(ctx, rows)
    if len(windows) >= LEAST_WINDOWS:
        allowed = _by_windows(ctx, windows, is_above=test.rate > test.pd)
    elif ctx.settings.model.philosophy == "through_the_cycle":
        allowed = with_common_factor(test, pooled_correlation(ctx, rows, usual_correlation))
    else:
        return found
    too_low = max(found.too_low, allowed.too_low)
    return Level(too_low, max(found.two_sided, allowed.two_sided), allowed.windows)


def _by_windows(ctx: Context, windows: list[Rows], is_above: bool) -> Level:
    too_low = cycle.long_run_test([part.backtest() for part in windows], _inflation(ctx, windows))
    return Level(too_low, min(1, 2 * (too_low if is_above else 1 - too_low)), len(windows))


def _inflation(ctx: Context, windows: list[Rows]) -> float:
    """Cohorts within a stretch have windows that reach into the next, so the stretches are alike.

    This is the variance of their mean, over what their scatter would make of it.
    """
    calendar = ctx.data.calendar
    assert calendar is not None
    starts = [calendar.start[part.index] for part in windows]
    weights = [part.weight / part.weight.sum() for part in windows]
    each = [
        cycle.shared_variance(*one, calendar.horizon) for one in zip(starts, weights, strict=True)
    ]
    whole = cycle.shared_variance(np.concatenate(starts), np.concatenate(weights), calendar.horizon)
    return max(1.0, whole * (len(windows) - 1) / (float(np.mean(each)) - whole))
