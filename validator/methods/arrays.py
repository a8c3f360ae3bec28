"""Small array tools that the other methods share."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]
T = TypeVar("T")
CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
Z95 = 1.959963984540054


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with numba, releasing the GIL so that `in_threads` can spread the work."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither the install nor the user's home can hold a cache
        return numba.njit(function, **options)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """For steps of inner loops. Counting references to their array arguments would cost more than the step."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", **options)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")  # finding it takes milliseconds


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's threads wait for each other by spinning, which is slow whenever they share cores with other threads."""
    return _blas().limit(limits=1)


def in_threads(work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """Results in the order of the items, so that sums do not depend on the number of cores."""
    pool = ThreadPoolExecutor(CORES)
    try:
        with one_blas_thread():
            return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(rows: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def mean(values: Array, weight: Array) -> Any:
    """Weighted mean down the rows; NaN where there are none."""
    total = weight.sum()
    return weight @ values / total if total > 0 else np.full(values.shape[1:], np.nan)[()]


def spread(values: Array, weight: Array) -> float:
    return float(np.sqrt(mean((values - mean(values, weight)) ** 2, weight)))


def share(part: Any, whole: Any) -> Any:
    """part / whole, and NaN where the whole is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole == 0, np.nan, np.divide(part, whole))[()]


def quantiles(values: Array, shares: Any, weight: Array | None = None) -> Array:
    """Always observed values, so that an integer stays an integer."""
    if weight is None or weight.min() == weight.max():
        ordered = np.sort(values)
        positions = np.ceil(np.asarray(shares) * len(values) - 1e-9).astype(int) - 1
    else:
        order = np.argsort(values)
        ordered, running = values[order], np.cumsum(weight[order])
        positions = np.searchsorted(running, np.asarray(shares) * running[-1] * (1 - 1e-12))
    return ordered[np.clip(positions, 0, len(values) - 1)]


def percentile_of(values: Any, ordered: Array) -> Any:
    """Mid-rank position between 0 and 1 among sorted values."""
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (
        2 * len(ordered)
    )


def equal_bands(values: Array, bands: int, weight: Array | None = None) -> Array:
    """Inner upper bounds of bands of about equal size. Ties give fewer bands, and none is empty."""
    bounds = np.unique(quantiles(values, np.arange(1, bands) / bands, weight))
    top = values.max()
    if len(bounds) and bounds[-1] == top:  # a heap at the maximum becomes a band of its own
        below = values[values < top]
        bounds = np.unique(np.append(bounds[:-1], below.max())) if len(below) else bounds[:0]
    return bounds


def members(codes: Array, groups: int) -> list[Array]:
    """Row numbers of each group; negative codes belong to none."""
    small = codes.astype(np.int16 if groups < 2**15 else np.int64)
    order = np.argsort(small, kind="stable")
    ends = np.searchsorted(small[order], np.arange(groups + 1))
    return [order[start:stop] for start, stop in zip(ends[:-1], ends[1:], strict=True)]


def holm(p_values: Any) -> Array:
    """Holm's correction for many tests; NaN is not a test."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
