"""The shared array tools."""

import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.multitest import multipletests

from validator.methods import arrays


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm(p_values):
    assert arrays.holm(p_values) == approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60), st.integers(2, 10))
def test_no_band_is_empty(values, bands):
    values = np.array(values, float)
    bounds = arrays.equal_bands(values, bands)
    assert len(np.unique(np.searchsorted(bounds, values))) == len(bounds) + 1


def test_kernels_run_where_no_cache_can_be_written():
    script = (
        "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []\n"
        "import numpy as np; from validator.methods import reversals, links\n"
        "print(reversals.of_curves(np.array([[3.0, 1.0]]), 1, links.Link('identity'))[0, 0])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "2.0"
