"""What crosses between the processes arrives as it left."""

import datetime
import io
import json
import struct
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from helpers import over_the_wire
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from validator.host.wire import messages
from validator.methods.trees.tree import Tree

DAYS = pd.to_datetime(["2024-01-31", None, "2025-06-01"])
COLUMNS = {
    "floats": pd.Series([0.1, np.nan, np.inf], dtype="float32"),
    "flags": pd.Series([True, False, True]),
    "nullable": pd.Series([1, None, 2**60], dtype="Int64"),
    "nullable flags": pd.Series([True, None, False], dtype="boolean"),
    "arrow numbers": pd.Series([1, None, 3], dtype="int64[pyarrow]"),
    "text": pd.Series(["é", None, ""]),
    "strings": pd.Series(["a", None, "a"], dtype="string"),
    "categories": pd.Series(pd.Categorical(["b", None, "a"], ["z", "b", "a"], ordered=True)),
    "bands": pd.cut(pd.Series([1, 5, 9]), [0, 3, 6]),
    "dates": pd.Series(DAYS),
    "zoned": pd.Series(DAYS.tz_localize("Europe/Warsaw")),
    "periods": pd.Series(DAYS.to_period("M")),
    "spans": pd.Series(DAYS - DAYS[0]),
    "records": pd.Series([[1, 2], {"a": b"\0"}, (3,)]),
    "objects": pd.Series([Decimal("1.10"), datetime.date(2024, 2, 29), pd.NA]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_keeps_its_type_and_cells(name):
    frame = pd.DataFrame({name: COLUMNS[name], "other": [1, 2, 3]})
    for form in (frame, frame[[name]], frame.iloc[:0], frame.set_index(["other", frame.other])):
        pd.testing.assert_frame_equal(over_the_wire(form), form)


def test_cells_that_compare_equal_stay_apart():
    cells = [1, True, 1.0, None, np.nan, "1", np.int8(1)]
    arrived = over_the_wire(pd.DataFrame({"x": pd.Series(cells, dtype=object)})).x
    assert list(map(repr, arrived)) == list(map(repr, cells))


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_any_array_keeps_its_bits(array):
    for form in (array, array.T, array[..., ::2] if array.ndim else array):
        arrived = over_the_wire(form)
        assert (arrived.dtype, arrived.shape) == (form.dtype, form.shape)
        assert arrived.tobytes() == form.tobytes()


@given(
    st.recursive(
        st.none() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers(), inner),
    )
)
def test_any_plain_value_arrives(value):
    assert over_the_wire(value) == value


def test_a_sparse_matrix_keeps_its_stored_zeros():
    matrix = sparse.csr_matrix(([0.0, 2.0], [0, 1], [0, 1, 2]), (2, 3))
    assert over_the_wire(matrix).data.tolist() == [0, 2]


def test_bytes_are_never_read_as_objects():
    text = json.dumps([["array", 0], [["|O", [1], "C"]]]).encode()
    with pytest.raises(ValueError, match="cannot be sent"):
        messages.receive(io.BytesIO(struct.pack("<Q", len(text)) + text + bytes(8)))


@pytest.mark.parametrize(
    ("left", "right", "is_sound"),
    [([1, -1, -1], [2, -1, -1], True), ([1, 0, -1], [2, 2, -1], False), ([1, -1], [9, -1], False)],
)
def test_a_tree_must_be_a_tree(left, right, is_sound):
    others = np.zeros(len(left))
    assert Tree(np.array(left), np.array(right), *[others] * 4).is_sound() == is_sound
