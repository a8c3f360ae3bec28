"""Which rows and outcomes count, by their dates."""

import numpy as np
import pandas as pd
import pytest
from helpers import context

from validator import InputError

ROW = np.arange(2400)
# Eight quarters of 300 borrowers, of whom every tenth defaults after 100 days.
LOANS = pd.DataFrame(
    {
        "pd": np.linspace(0.01, 0.2, 300)[ROW % 300],
        "date": pd.date_range("2022-03-31", periods=8, freq="QE").repeat(300),
    }
)
DEFAULTED_ON = (LOANS.date + pd.Timedelta(days=100)).where(ROW % 10 == 0)


def read(data, **settings):
    return context(None, data, config={"data": {"score": "pd", "date": "date", **settings}}).data


@pytest.mark.parametrize("never", ["1970-01-01", "1899-12-30", "1753-01-01"])
def test_an_unknown_code_for_no_default_is_refused(never):
    data = LOANS.assign(defaulted_on=DEFAULTED_ON.fillna(pd.Timestamp(never)))
    with pytest.raises(InputError, match=f"{never} in most rows.*leave those cells empty"):
        read(data, default_date="defaulted_on")
