"""Small array tools that the other methods share."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]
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
    """For steps of inner loops, which cost less than counting references to their arrays would."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", **options)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")  # finding it takes milliseconds


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's threads wait by spinning, which is slow whenever other threads share their cores."""
    return _blas().limit(limits=1)


def in_threads[T](work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """Results in the order of the items, so that sums do not depend on the number of cores."""
    items = list(items)
    if min(CORES, len(items)) <= 1:
        with one_blas_thread():
            return [work(item) for item in items]
    pool = ThreadPoolExecutor(CORES)
    try:
        with one_blas_thread():
            return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(rows: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` rows."""
    size = max(1, size)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def mean(values: Array, weight: Array) -> Any:
    """sum(w x) / sum(w), down the rows; NaN where there are none."""
    total = weight.sum()
    if total > 0:
        return weight @ values / total
    return np.full(values.shape[1:], np.nan)[()]


def spread(values: Array, weight: Array) -> float:
    """The weighted standard deviation, sqrt(sum(w (x - mean)²) / sum(w))."""
    deviation = values - mean(values, weight)
    return float(np.sqrt(mean(deviation**2, weight)))


def share(part: Any, whole: Any) -> Any:
    """part / whole, and NaN where the whole is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole == 0, np.nan, np.divide(part, whole))[()]


def quantiles(values: Array, shares: Any, weight: Array | None = None) -> Array:
    """The least x with F(x) >= share, for the weighted empirical distribution F.

    This is definition 1 of Hyndman and Fan (1996). It gives only observed values, so an integer
    stays an integer.
    """
    if weight is None or weight.min() == weight.max():
        ordered = np.sort(values)
        positions = np.ceil(np.asarray(shares) * len(values) - 1e-9).astype(int) - 1
    else:
        order = np.argsort(values)
        ordered = values[order]
        running = np.cumsum(weight[order])
        positions = np.searchsorted(running, np.asarray(shares) * running[-1] * (1 - 1e-12))
    return ordered[np.clip(positions, 0, len(values) - 1)]


def percentile_of(values: Any, ordered: Array) -> Any:
    """The mid-rank among sorted values: (number below + half the number equal) / n."""
    below = np.searchsorted(ordered, values)
    up_to = np.searchsorted(ordered, values, "right")
    return (below + up_to) / (2 * len(ordered))


def equal_bands(values: Array, bands: int, weight: Array | None = None) -> Array:
    """Inner upper bounds of bands of about equal size. Ties give fewer bands; none is empty."""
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


def by_cluster(values: Array, cluster: Array | None) -> Array:
    """Each cluster's sum. Without clusters, every row is its own."""
    return values if cluster is None else np.bincount(cluster, values)


def holm(p_values: Any) -> Array:
    """P-values corrected for many tests (Holm, 1979). NaN is not a test.

    With m tests in rising order, the i-th becomes min(1, max over j <= i of (m - j + 1) p_j).
    This bounds the chance of any false alarm, however the tests depend on each other.
    """
    p = np.asarray(p_values, float)
    tests = np.isfinite(p).sum()
    order = np.argsort(p)[:tests]
    multiplied = p[order] * np.arange(tests, 0, -1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(multiplied))
    return adjusted
