"""Dates are read as meant, or refused."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, borrowers, context, logistic

from validator import InputError

DATA = borrowers(120).round(4)


DATES = pd.Series(pd.date_range("2023-01-05", periods=len(DATA), freq="3D"))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y%m%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y/%m/%d 00:00:00",
        "%d%b%Y",
    ],
)
def test_spellings_of_dates(spelling):
    DATA.assign(when=DATES.dt.strftime(spelling)).to_csv("data.csv")
    ctx = context(logistic(), "data.csv", config={"data": {"date": "when"}})
    assert ctx.data.dates.tolist() == DATES.tolist()
    np.testing.assert_allclose(ctx.data.X, DATA[FEATURES])
    np.testing.assert_array_equal(ctx.data.y, DATA["default"])


def test_ambiguous_dates_are_refused():
    data = DATA.assign(when=np.where(DATA.index % 2, "01/02/2024", "01/03/2024"))
    with pytest.raises(InputError, match="data.date_format"):
        context(logistic(), data, config={"data": {"date": "when"}})
    ctx = context(logistic(), data, config={"data": {"date": "when", "date_format": "%d/%m/%Y"}})
    assert ctx.data.period == "2024-02-01 to 2024-03-01"
