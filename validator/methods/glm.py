"""Penalised GLMs by Newton steps, with the smoothing tuned on the training rows."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import linalg, special

from validator.methods.arrays import Array, blocks, in_threads, mean, one_blas_thread
from validator.methods.links import Link

UNPENALISED = 1e-4  # keeps separated or collinear data finite


@dataclass(frozen=True)
class Fit:
    coefficients: Array
    penalties: Array  # by column
    deviance: float
    freedom: float  # effective number of parameters


def fit(
    design: Array,
    y: Array,
    weight: Array,
    link: Link,
    penalties: Array,
    groups: Array | None = None,
    start: Array | None = None,
) -> Fit:
    """Minimise deviance + sum(penalty beta²) by Fisher scoring (Nelder and Wedderburn, 1972).

    Column 0 is the intercept. Columns that share a group number of 0 or more share one penalty,
    which `_tune` sets during the first steps.
    """
    weight = weight / weight.mean()  # the scale of the weights must not change the smoothing
    with one_blas_thread():
        start = _start(design, y, weight, link, penalties) if start is None else start
        return _newton(design, y, weight, link, penalties, groups, start, 1e-8)


def _start(design: Array, y: Array, weight: Array, link: Link, penalties: Array) -> Array:
    """With many rows, most of the way is covered on the defaults and a few others."""
    flat = np.append(link.margin(mean(y, weight)), np.zeros(design.shape[1] - 1))
    if len(y) <= 20_000 or link.scale == "identity":
        return flat
    rare_default = (y == 1) & (y.mean() < 0.1)
    step = len(y) // 8_000
    part = np.flatnonzero(rare_default | (np.arange(len(y)) % step == 0))
    scaled = weight[part] * np.where(rare_default[part], 1, step)
    firmer = np.maximum(penalties, 1) * 2
    return _newton(design[part], y[part], scaled, link, firmer, None, flat, 1e-3).coefficients


def _working(y: Array, margin: Array, link: Link) -> tuple[Array, Array, Array]:
    """Each row's deviance, and the slope and expected curvature of its log-likelihood."""
    if link.scale == "identity":
        return (y - margin) ** 2, y - margin, np.ones(len(y))
    if link.scale == "log-odds":
        p = link.output(margin)
        return 2 * (np.logaddexp(0, margin) - y * margin), y - p, p * (1 - p)
    log_density = -(margin**2) / 2 - np.log(2 * np.pi) / 2
    log_bad = special.log_ndtr(margin)
    log_good = special.log_ndtr(-margin)
    up = np.exp(log_density - log_bad)
    down = np.exp(log_density - log_good)
    deviance = -2 * (y * log_bad + (1 - y) * log_good)
    return deviance, y * up - (1 - y) * down, up * down


def _information(design: Array, curvature: Array) -> Array:
    """X' W X, where W holds each row's curvature."""
    root = np.sqrt(curvature).astype(design.dtype)

    def over(stripe: slice) -> Array:
        rows, roots = design[stripe], root[stripe]
        total = np.zeros((design.shape[1], design.shape[1]))
        for part in blocks(len(rows), 2048):
            scaled = rows[part] * roots[part, None]
            total += scaled.T @ scaled
        return total

    total = reduce(np.add, in_threads(over, blocks(len(design), 10_000)))
    # Rounding in single precision must not make it indefinite.
    # This changes the steps, not where they end.
    return total + np.diag(np.diag(total) * 20 * np.finfo(design.dtype).eps)


def _newton(
    design: Array,
    y: Array,
    weight: Array,
    link: Link,
    penalties: Array,
    groups: Array | None,
    beta: Array,
    tolerance: float,
) -> Fit:
    def evaluate(beta: Array) -> tuple[float, Array, Array]:
        margin = (design @ beta.astype(design.dtype)).astype(float)
        deviance, slope, curvature = _working(y, margin, link)
        return float(weight @ deviance), weight * slope, weight * curvature

    penalties = np.maximum(penalties, UNPENALISED)
    deviance, slope, curvature = evaluate(beta)
    gain = np.inf
    for iteration in range(50):
        # Near the optimum the curvature hardly moves.
        if gain > 0.004 * deviance or iteration % 6 == 0:
            information = _information(design, curvature)
        gradient = (slope.astype(design.dtype) @ design).astype(float)
        tuning = groups is not None and iteration < 4
        if groups is not None and tuning:
            noise = deviance / len(y) if link.scale == "identity" else 1.0
            penalties = _tune(information, gradient + information @ beta, penalties, groups, noise)
        factor = linalg.cho_factor(information + np.diag(penalties))
        step = linalg.cho_solve(factor, gradient - penalties * beta)
        before = deviance + penalties @ beta**2
        for _ in range(20):
            deviance, slope, curvature = evaluate(beta + step)
            gain = before - deviance - penalties @ (beta + step) ** 2
            if gain > -1e-6 * before:
                break
            step /= 2
        beta = beta + step
        if not tuning and gain < tolerance * before + 1e-10:
            break
    freedom = _freedom(information, penalties)[0].sum()
    return Fit(beta, penalties, deviance, float(freedom))


def _freedom(information: Array, penalties: Array) -> tuple[Array, Array]:
    """Each column's effective degrees of freedom, and the Cholesky factor behind them.

    They are the diagonal of (H + L)⁻¹ H, for the information H and the diagonal penalties L.
    """
    factor = linalg.cholesky(information + np.diag(penalties), check_finite=False)
    variance = (linalg.lapack.dtrtri(factor)[0] ** 2).sum(axis=1)
    return np.clip(1 - penalties * variance, 0, 1), factor


def _tune(
    information: Array, target: Array, penalties: Array, groups: Array, noise: float
) -> Array:
    """Three rounds of penalty = noise (the group's freedom) / (the group's sum of beta²).

    This Fellner-Schall update (Schall, 1991; Wood and Fasiolo, 2017) climbs the marginal
    likelihood, so no row is held out. It is stopped early, and held between 0.01 and a million.
    """
    tuned = groups >= 0
    penalties = penalties.copy()
    for _ in range(3):
        freedom, factor = _freedom(information, penalties)
        beta = linalg.cho_solve((factor, False), target)
        used = np.bincount(groups[tuned], freedom[tuned])
        size = np.bincount(groups[tuned], beta[tuned] ** 2)
        by_group = np.clip(noise * (used + 1e-9) / (size + 1e-12), 1e-2, 1e6)
        penalties[tuned] = by_group[groups[tuned]]
    return penalties
