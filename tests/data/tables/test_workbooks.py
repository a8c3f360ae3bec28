"""Cells that only a workbook can hold."""

import numpy as np
import pytest
from helpers import FEATURES, borrowers, context, logistic

from validator import InputError

DATA = borrowers(120).round(4)


def test_merged_cells_count_for_all_their_rows():
    data = DATA.assign(d=DATA.index // 40, loan=DATA.index)
    data.set_index(["d", "loan"]).to_excel("data.xlsx")
    np.testing.assert_allclose(context(logistic(), "data.xlsx").data.X, data[FEATURES])


def test_formulas_without_results_are_refused():
    DATA.assign(b="=A2*2").to_excel("data.xlsx", index=False, engine="openpyxl")
    with pytest.raises(InputError, match="'b'.*never calculated"):
        context(logistic(), "data.xlsx")


def test_a_space_in_a_workbook_is_a_level_of_text_and_a_blank_number():
    data = DATA.assign(
        flag=np.where(DATA.index % 3, "yes", " "),
        b=DATA.b.astype(object).mask(DATA.index == 5, " "),
    )
    data.to_excel("data.xlsx", index=False)
    ctx = context(lambda X: 0.1 + 0.2 * (X["flag"] == " ") + 0.4 * X["b"].isna(), "data.xlsx")
    np.testing.assert_allclose(
        ctx.data.score, 0.1 + 0.2 * (DATA.index % 3 == 0) + 0.4 * (DATA.index == 5)
    )
