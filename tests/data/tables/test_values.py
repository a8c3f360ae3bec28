"""Decimal and thousands marks are read as meant, or refused."""

import numpy as np
import pandas as pd
import pytest
from helpers import borrowers, context, logistic

from validator import InputError

DATA = borrowers(120).round(4)


@pytest.mark.parametrize(
    "cells",
    [("1,234.5", "(7.25)", "$1,000"), ("1.234,5", "−7,25", "1.000"), ("1 234,5", "7,25-", "1 000")],
)
def test_thousands_marks(cells):
    pd.DataFrame({"a": cells, "b": 0, "c": 0, "d": 0}).to_csv("data.csv", sep=";")
    ctx = context(logistic(), "data.csv", config={"model": {"event_class": 1}})
    assert ctx.data.X[:, 0].tolist() == [1234.5, -7.25, 1000]


def test_a_code_in_an_unused_column_does_not_settle_the_decimal_mark():
    data = DATA.assign(a=(DATA.a.abs() + 1.0005).round(3), b=1, c=0, d=0, products="1,2")
    data.to_csv("data.csv", float_format="%.3f")
    np.testing.assert_allclose(context(logistic(), "data.csv").data.X[:, 0], data.a)
    data.assign(products="47.11").to_csv("data.csv", float_format="%.3f", sep=";")
    with pytest.raises(InputError, match="data.decimal"):
        context(logistic(), "data.csv")


@pytest.mark.parametrize("separator", ["\t", "|"])
def test_points_that_may_divide_thousands_are_refused(separator):
    data = DATA.assign(a=(DATA.a.abs() + 1.0005).round(3), b=1, c=0, d=0)
    data.to_csv("data.txt", float_format="%.3f", sep=separator)
    with pytest.raises(InputError, match="data.decimal"):
        context(logistic(), "data.txt")
    data.assign(b=0.5).to_csv("data.txt", float_format="%.3f", sep=separator)
    np.testing.assert_allclose(context(logistic(), "data.txt").data.X[:, 0], data.a)
