"""Columns that share a name."""

import pandas as pd
import pyarrow.feather
import pyarrow.parquet
import pytest
from helpers import FEATURES, borrowers, context, logistic, true_pd

from validator import InputError


def with_twice(data, column, form):
    frame = pd.concat([data[[column]], data], axis=1)
    rows = pyarrow.table([frame.iloc[:, i] for i in range(frame.shape[1])], names=list(frame))
    {
        "d.csv": lambda: frame.to_csv(form, index=False),
        "d.xlsx": lambda: frame.to_excel(form, index=False),
        "d.parquet": lambda: pyarrow.parquet.write_table(rows, form),
        "d.feather": lambda: pyarrow.feather.write_feather(rows, form),
        "frame": lambda: None,
    }[form]()
    return frame if form == "frame" else form


@pytest.mark.parametrize("form", ["d.csv", "d.xlsx", "d.parquet", "d.feather", "frame"])
def test_only_unused_columns_may_share_a_name(form):
    data = borrowers(120).assign(note="x")
    for model in (logistic(), true_pd):
        ctx = context(model, with_twice(data, "note", form))
        assert ctx.data.X[:, 0] == pytest.approx(data[FEATURES[0]].to_numpy())
        assert ctx.data.y.tolist() == data["default"].tolist()
    for column, setting in (
        ("b", {}),
        ("default", {"target": "default"}),
        ("note", {"segments": ["note"]}),
    ):
        with pytest.raises(InputError, match=f"duplicate columns named '{column}'"):
            context(logistic(), with_twice(data, column, form), config={"data": setting})
    with pytest.raises(InputError, match="default"):
        context(logistic(), with_twice(data, "default", form))
