"""Who moved where, in panels as they are really kept."""

import numpy as np
import pandas as pd
import pytest
from helpers import context

from validator.analysis.moves import DEFAULT, EXIT, observed_moves

SCALE = {"A": 0.01, "B": 0.04, "C": 0.1, "D": 1}
MONTHS = pd.date_range("2023-12-31", "2024-12-31", freq="ME")


def panel(dates):
    """Of 300 firms, 20 default in May 2024, 10 leave in August, and 50 fall in October."""
    data = pd.DataFrame({"date": pd.DatetimeIndex(dates).repeat(300)})
    data["firm"] = data.index % 300
    data["rating"] = np.where(data.firm % 2, "A", "B")
    data.loc[(data.firm >= 250) & (data.date > "2024-10-01"), "rating"] = "C"
    data["on"] = pd.Series(pd.Timestamp("2024-05-15"), data.index).where(data.firm < 20)
    data.loc[data.on < data.date, "rating"] = "D"
    return data[~(data.firm.between(20, 29) & (data.date > "2024-08-01"))]


def counts(data, **settings):
    """Defaults, exits and downgrades, and all who started."""
    if "default_date" not in settings:
        data, settings = data.drop(columns="on"), settings | {"target": "none"}
    config = {"data": {"id": "firm", "date": "date", **settings}}
    config["decision"] = {"master_scale": SCALE}
    moves = observed_moves(context(data, score="rating", config=config))
    ends = [moves.after == DEFAULT, moves.after == EXIT, moves.after > moves.before]
    return [*map(np.sum, ends), len(moves.after)]


@pytest.mark.parametrize("dates", [MONTHS, MONTHS[::3], MONTHS[::12]])
@pytest.mark.parametrize("stray_firm", [None, 100, 999])
def test_a_stray_later_row_changes_nothing(dates, stray_firm):
    data = panel(dates)
    if stray_firm:
        stray = data.tail(1).assign(firm=stray_firm, date=pd.Timestamp("2025-01-02"))
        data = pd.concat([data, stray])
    assert counts(data) == [20, 10, 50, 300]


def test_a_default_grade_that_is_shown_once_is_no_exit():
    data = panel(MONTHS)
    shown = data[~((data.rating == "D") & data.duplicated(["firm", "rating"]))]
    assert counts(shown) == [20, 10, 50, 300]


def test_a_dated_default_counts_before_its_window_has_closed():
    assert counts(panel(MONTHS[[0, 6]]), default_date="on", as_of="2024-06-30") == [20, 0, 0, 300]


@pytest.mark.parametrize("settings", [{}, {"default_date": "on", "as_of": "2025-12-31"}])
def test_defaults_of_earlier_development_years_take_no_part(settings):
    data = panel(["2023-12-31", "2024-12-31", "2025-12-31"])
    assert counts(data, split={"date": "2025-01-01"}, **settings) == [0, 0, 0, 270]
