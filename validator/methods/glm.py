"""Penalised GLMs by Newton steps and Cholesky solves, with the smoothing tuned on the training rows."""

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
    """Column 0 is the intercept. Columns that share a group number of 0 or more share one tuned ridge penalty.

    Tuning is the Fellner-Schall update, which climbs the marginal likelihood: no held-out row is needed.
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
    kept, step = (y == 1) & (y.mean() < 0.1), len(y) // 8_000
    part = np.flatnonzero(kept | (np.arange(len(y)) % step == 0))
    scaled = weight[part] * np.where(kept[part], 1, step)
    return _newton(
        design[part], y[part], scaled, link, np.maximum(penalties, 1) * 2, None, flat, 1e-3
    ).coefficients


def _working(y: Array, margin: Array, link: Link) -> tuple[Array, Array, Array]:
    """Each row's deviance, and the slope and expected curvature of its log-likelihood."""
    if link.scale == "identity":
        return (y - margin) ** 2, y - margin, np.ones(len(y))
    if link.scale == "log-odds":
        p = link.output(margin)
        return 2 * (np.logaddexp(0, margin) - y * margin), y - p, p * (1 - p)
    log_density = -(margin**2) / 2 - np.log(2 * np.pi) / 2
    log_bad, log_good = special.log_ndtr(margin), special.log_ndtr(-margin)
    up, down = np.exp(log_density - log_bad), np.exp(log_density - log_good)
    return -2 * (y * log_bad + (1 - y) * log_good), y * up - (1 - y) * down, up * down


def _information(design: Array, curvature: Array) -> Array:
    root = np.sqrt(curvature).astype(design.dtype)

    def over(stripe: slice) -> Array:
        rows, roots, total = design[stripe], root[stripe], np.zeros((design.shape[1],) * 2)
        for part in blocks(len(rows), 2048):
            scaled = rows[part] * roots[part, None]
            total += scaled.T @ scaled
        return total

    total = reduce(np.add, in_threads(over, blocks(len(design), 10_000)))
    # Rounding in single precision must not make it indefinite; this changes the steps, not where they end.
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
        deviance, slope, curvature = _working(
            y, (design @ beta.astype(design.dtype)).astype(float), link
        )
        return float(weight @ deviance), weight * slope, weight * curvature

    penalties = np.maximum(penalties, UNPENALISED)
    deviance, slope, curvature = evaluate(beta)
    gain = np.inf
    for iteration in range(50):
        if (
            gain > 0.004 * deviance or iteration % 6 == 0
        ):  # near the optimum the curvature hardly moves
            information = _information(design, curvature)
        gradient = (slope.astype(design.dtype) @ design).astype(float)
        tuning = groups is not None and iteration < 4
        if groups is not None and tuning:
            noise = deviance / len(y) if link.scale == "identity" else 1.0
            penalties = _tune(information, gradient + information @ beta, penalties, groups, noise)
        step = linalg.cho_solve(
            linalg.cho_factor(information + np.diag(penalties)), gradient - penalties * beta
        )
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
    """Each column's effective degrees of freedom, and the Cholesky factor behind them."""
    factor = linalg.cholesky(information + np.diag(penalties), check_finite=False)
    variance = (linalg.lapack.dtrtri(factor)[0] ** 2).sum(axis=1)
    return np.clip(1 - penalties * variance, 0, 1), factor


def _tune(
    information: Array, target: Array, penalties: Array, groups: Array, noise: float
) -> Array:
    tuned = groups >= 0
    penalties = penalties.copy()
    for _ in range(3):
        freedom, factor = _freedom(information, penalties)
        beta = linalg.cho_solve((factor, False), target)
        used, size = (
            np.bincount(groups[tuned], freedom[tuned]),
            np.bincount(groups[tuned], beta[tuned] ** 2),
        )
        penalties[tuned] = np.clip(noise * (used + 1e-9) / (size + 1e-12), 1e-2, 1e6)[groups[tuned]]
    return penalties
