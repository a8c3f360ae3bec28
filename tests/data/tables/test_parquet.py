"""Parquet and Feather give the rows that were written, or a refusal that names the part."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import FEATURES, borrowers, context, logistic, read_whole, write_parts
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError

DATA = borrowers(120).round(3).assign(d=np.arange(120) % 7)


def same_as_clean(source, **options):
    ctx = context(logistic(), source, **options)
    np.testing.assert_allclose(ctx.data.X, DATA[FEATURES], rtol=1e-6)
    np.testing.assert_array_equal(ctx.data.y, DATA["default"])
    return ctx


HARMLESS = [
    lambda part: part,
    lambda part: part.rename(columns=str.upper),
    lambda part: part[part.columns[::-1]],
    lambda part: part.astype({"d": float}),
    lambda part: part.astype({"d": "int8", "a": "float32"}),
    lambda part: part.astype({"d": "Int64"}),
    lambda part: part.convert_dtypes(dtype_backend="pyarrow"),
    lambda part: part.assign(b=[Decimal(str(value)) for value in part["b"]]),
    lambda part: part.assign(note="x"),
    lambda part: part.assign(note=1.5),
    lambda part: part.assign(note=None),
    lambda part: part.assign(note="y").astype({"note": "category"}),
]


@given(st.lists(st.sampled_from(HARMLESS), min_size=3, max_size=3))
def test_parts_that_differ_harmlessly(changes):
    write_parts(
        {f"{i}.parquet": change(DATA[40 * i : 40 * i + 40]) for i, change in enumerate(changes)}
    )
    same_as_clean("t")


@pytest.mark.parametrize("odd", [0, 1])
@pytest.mark.parametrize("column", ["b", "default"])
@pytest.mark.parametrize(
    "change",
    [
        lambda part, c: part.drop(columns=c),
        lambda part, c: part.assign(**{c: None}),
        lambda part, c: part.astype({c: str}),
    ],
)
def test_parts_that_differ_in_a_used_column(odd, column, change):
    parts = [DATA[:60], DATA[60:]]
    parts[odd] = change(parts[odd], column)
    write_parts({"0.parquet": parts[0], "1.parquet": parts[1]})
    with pytest.raises(InputError, match=f"t/{odd}.parquet"):
        context(logistic(), "t")


@pytest.mark.parametrize("blank", [None, np.nan])
def test_a_column_that_is_blank_in_one_part(blank):
    write_parts(
        {"0.parquet": DATA[:60].assign(job=blank), "1.parquet": DATA[60:].assign(job="clerk")}
    )
    assert read_whole("t")["job"].fillna("").tolist() == [""] * 60 + ["clerk"] * 60


@pytest.mark.parametrize(
    ("spelt", "values"),
    [
        (["01", "1"], ["01", "1"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["K%C3%B6ln", "Zürich"], ["Köln", "Zürich"]),
        (["0.5", "2"], [0.5, 2]),
        (["202401", "__HIVE_DEFAULT_PARTITION__"], [202401, -1]),
    ],
)
def test_partition_values(spelt, values):
    write_parts({f"_code={text}/0.parquet": DATA[:1] for text in spelt})
    assert read_whole("t")["_code"].fillna(-1).tolist() == values


def test_partitions_as_outcome_and_date():
    data = DATA.assign(month=np.where(DATA.index < 60, 202401, 202402))
    data.to_parquet("t", partition_cols=["month", "default"])
    ctx = context(logistic(), "t", config={"data": {"date": "month"}})
    assert sorted(zip(ctx.data.X[:, 0], ctx.data.y, strict=True)) == sorted(
        zip(DATA.a, DATA["default"], strict=True)
    )
    assert ctx.data.period == "2024-01-01 to 2024-02-01"


@pytest.mark.parametrize("path", ["a=1/x=1/t", "a=1/x=1/t/0.parquet"])
def test_folders_above_the_table_add_nothing(path):
    write_parts({"0.parquet": DATA}, "a=1/x=1/t")
    pd.testing.assert_frame_equal(read_whole(path), DATA)


@pytest.mark.parametrize(
    "name", ["_late.parquet", "_temporary/1.parquet", "0 (copy).parquet", "1.csv", "1.parquet"]
)
def test_stray_files(name):
    write_parts({"0.parquet": DATA})
    for harmless in ("_SUCCESS", ".0.parquet.crc", "README.md"):
        Path("t", harmless).write_text("")
    same_as_clean("t")
    Path("t", name).parent.mkdir(exist_ok=True)
    Path("t", name).write_bytes(b"" if name.startswith("1") else Path("t/0.parquet").read_bytes())
    with pytest.raises(InputError) as refusal:
        read_whole("t")
    assert str(Path(name)) in str(refusal.value)


@pytest.mark.parametrize("form", ["frame", "parquet", "feather"])
@pytest.mark.parametrize(
    "date_type", [pa.date32(), pa.date64(), pa.timestamp("us"), pa.timestamp("ms", "UTC")]
)
def test_arrow_backed_columns(form, date_type):
    days = pd.date_range("2023-01-05", periods=len(DATA))
    columns = {
        "a": pa.array([Decimal(str(value)) for value in DATA["a"]]),
        "b": pa.array(DATA["b"]),
        "c": pa.array(DATA["c"].astype(str).tolist()),
        "d": pa.array(DATA["d"]).dictionary_encode(),
        "default": pa.array(DATA["default"] == 1),
        "when": pa.array(days).cast(date_type),
        "id": pa.array([None, *range(2**60, 2**60 + len(DATA) - 1)]),
        "job": pa.array(["x", "y"] * 60).dictionary_encode(),
        "tags": pa.array([[1, 2]] * len(DATA)),
    }
    frame = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    if form != "frame":
        getattr(frame, f"to_{form}")(f"d.{form}")
    roles = {"date": "when", "id": "id", "segments": ["job"]}
    ctx = same_as_clean(frame if form == "frame" else f"d.{form}", config={"data": roles})
    assert ctx.data.dates.tolist() == days.tolist()
    assert len(set(ctx.data.ids)) == len(DATA)
    assert list(ctx.data.segments["job"]) == ["x", "y"] * 60


@pytest.mark.parametrize("index", [["a"], ["a", "default"], ["id"]])
def test_columns_in_a_saved_index(index):
    data = DATA.set_axis(pd.RangeIndex(10, 250, 2, name="id"))
    data = data if index == ["id"] else data.reset_index().set_index(index)
    data.to_parquet("d.parquet")
    for source in (data, "d.parquet"):
        assert same_as_clean(source, config={"data": {"id": "id"}}).data.ids.tolist() == list(
            range(10, 250, 2)
        )
