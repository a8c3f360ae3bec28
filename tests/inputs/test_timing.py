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


@pytest.mark.parametrize("form", ["dates", "flags", "flags without an as-of date"])
def test_rows_without_a_score_have_outcomes_for_the_same_cohorts(form):
    has_closed = LOANS.date <= "2022-12-31"
    is_unscored = ROW % 15 == 0  # half of these default
    data = LOANS.assign(pd=LOANS.pd.mask(is_unscored))
    known = DEFAULTED_ON.where(DEFAULTED_ON <= "2023-12-31")
    flags = known.notna() * 1
    if form == "dates":
        sample = read(data.assign(on=known), default_date="on", as_of="2023-12-31")
    elif form == "flags":
        sample = read(data.assign(default=flags), as_of="2023-12-31")
    else:
        sample = read(data.assign(default=flags.where(has_closed | known.notna())))
    expected = flags.where(has_closed)[is_unscored]
    np.testing.assert_array_equal(sample.unscored.y, expected)
    assert np.nanmean(sample.unscored.y) == 0.5


@pytest.mark.parametrize(
    ("ids", "borrowers_now"),
    [
        pytest.param(ROW % 300 + 10 * (ROW // 300), 300, id="snapshots, from which some leave"),
        pytest.param(ROW % 2399, 2399, id="new loans, and one borrower who returns"),
        pytest.param(ROW % 1200, 1200, id="yearly ratings, spread over the quarters"),
    ],
)
def test_the_exposure_counts_each_current_borrower_once(ids, borrowers_now):
    sample = read(LOANS.assign(id=ids, ead=5.0), id="id", exposure="ead")
    assert sample.facts(classification=True).exposure == 5 * borrowers_now
