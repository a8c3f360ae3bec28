"""Rows that sum up other rows are left out or refused, and a borrower never is left out."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import borrowers, context, logistic
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError
from validator.config import DataSettings
from validator.data.tables.files import open_table

NUMBERS = ["ead", "pd", "default"]


def loans(count=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"L{i}" for i in range(count)],
            "name": rng.choice(["Acme", "Bolt Ltd", "Crane"], count),
            "ead": rng.lognormal(9, 1, count).round(2),
            "pd": rng.uniform(0.01, 0.4, count).round(4),
            "default": (np.arange(count) % 6 == 1).astype(int),
        }
    )


def summary(data, statistic="sum", label=None, decimals=4, blank=()):
    numbers = data[NUMBERS].agg(statistic).round(decimals).drop(list(blank))
    return pd.DataFrame([{"id": label, **numbers}])


def read(data, form="frame"):
    data = data.reset_index(drop=True)
    if form != "frame":
        {"csv": data.to_csv, "xlsx": data.to_excel, "parquet": data.to_parquet}[form](
            f"d.{form}", index=False
        )
    table = open_table(data if form == "frame" else f"d.{form}", ["pd"], DataSettings())
    return table.column("pd").astype(float).tolist(), " ".join(table.notes)


@given(
    count=st.sampled_from([30, 200, 3000]),
    seed=st.integers(0, 99),
    statistics=st.lists(st.sampled_from(["sum", "mean", "count"]), min_size=1, unique=True),
    labelled=st.booleans(),
    decimals=st.sampled_from([2, 4, 12]),
    blank=st.sampled_from([(), ("default",), ("pd", "default")]),
    on_top=st.booleans(),
    form=st.sampled_from(["frame", "csv", "parquet"]),
)
def test_rows_written_are_rows_read(
    count, seed, statistics, labelled, decimals, blank, on_top, form
):
    data = loans(count, seed)
    extra = [
        summary(data, name, name.title() if labelled else None, decimals, blank)
        for name in statistics
    ]
    try:
        scores, notes = read(pd.concat([*extra, data] if on_top else [data, *extra]), form)
    except InputError as error:
        assert "looks like a total" in str(error)
    else:
        assert scores == data["pd"].tolist()
        assert "left out as totals" in notes


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx", "parquet"])
@pytest.mark.parametrize("label", ["Grand Total", "Portfolio", None])
def test_a_plain_total_is_left_out(form, label):
    data = loans()
    scores, notes = read(pd.concat([data, summary(data, label=label)]), form)
    assert scores == data["pd"].tolist()
    assert "data row 201 is left out" in notes


@given(
    sizes=st.lists(st.integers(1, 60), max_size=6).flatmap(
        lambda sizes: st.permutations([40, *sizes])
    ),
    label=st.sampled_from(["North Total", "Subtotal", None]),
    above=st.booleans(),
    grand=st.sampled_from(["top", "bottom", None]),
)
def test_subtotals(sizes, label, above, grand):
    data = loans(sum(sizes))
    pieces = [summary(data, label=label)] if grand == "top" else []
    for _, group in data.groupby(np.repeat(range(len(sizes)), sizes)):
        pieces += [group, summary(group, label=label)][:: -1 if above else 1]
    if grand == "bottom":
        pieces.append(summary(data, label=label))
    assert read(pd.concat(pieces))[0] == data["pd"].tolist()


def test_a_total_among_shuffled_numbers():
    data = loans()[NUMBERS]
    total = summary(data)[NUMBERS]
    assert read(pd.concat([data[:77], total, data[77:]]))[0] == data["pd"].tolist()


@pytest.mark.parametrize("label", ["Total", None])
def test_a_total_that_no_longer_adds_up_is_refused(label):
    data = loans()
    with pytest.raises(InputError, match="data row 151 looks like a total"):
        read(pd.concat([data[:150], summary(data, label=label)]))


@given(
    count=st.sampled_from([8, 40, 1000]),
    seed=st.integers(0, 99),
    name=st.sampled_from(["Total", "Total Oil", "Max", "Acme"]),
    kind=st.sampled_from(["zeros", "average", "largest", "twin"]),
    place=st.sampled_from([0, 3, -1]),
)
def test_borrowers_are_kept(count, seed, name, kind, place):
    data = loans(count, seed)
    others = data.drop(data.index[place])
    numbers = {
        "zeros": [0, 0, 0],
        "average": [round(others.ead.mean(), 2), round(others.pd.mean(), 4), 0],
        "largest": [50 * others.ead.max(), 0.02, 0],
        "twin": others[NUMBERS].iloc[place - 1].tolist(),
    }[kind]
    data.loc[data.index[place], ["name", *NUMBERS]] = [name, *numbers]
    assert read(data) == (data["pd"].tolist(), "")


@pytest.mark.parametrize("rest", [0, 0.001])
@pytest.mark.parametrize("twice", [5000, 9_999_999_999])
def test_a_large_value_that_recurs_is_no_sum(rest, twice):
    data = loans(3000).assign(recovered=rest, written_off=rest)
    data.loc[[70, 2999], ["name", "recovered", "written_off"]] = [None, twice, twice]
    assert read(data) == (data["pd"].tolist(), "")


def test_the_last_row_number_is_no_count():
    data = loans(30_000).assign(id=range(30_000), row=range(30_000))[["id", "row", "pd"]]
    assert read(data) == (data["pd"].tolist(), "")


def test_an_average_firm_named_total_is_never_left_out():
    data = loans(3000).drop(columns="default")
    data.loc[2999, ["name", "ead", "pd"]] = [
        "Total",
        data["ead"][:-1].mean(),
        data["pd"][:-1].mean(),
    ]
    with pytest.raises(InputError, match="data row 3000 looks like a total"):
        read(data)


def test_a_firm_whose_id_is_total():
    data = loans()
    data.loc[199, ["id", "pd"]] = ["Total", 0.03]
    assert read(data) == (data["pd"].tolist(), "")


@pytest.mark.parametrize("label", ["Total", None])
def test_weighted_means_are_refused(label):
    data = loans()
    means = {name: [np.average(data[name], weights=data["ead"])] for name in ("pd", "default")}
    with pytest.raises(InputError, match="data row 201 looks like a total"):
        read(pd.concat([data.drop(columns="ead"), pd.DataFrame({"id": [label], **means})]))


def test_totals_in_both_samples():
    data, train = borrowers(300), borrowers(300, seed=1)
    with_total = [pd.concat([one, one.sum().to_frame("Total").T]) for one in (data, train)]
    ctx = context(logistic(), with_total[0], reference=with_total[1])
    assert (ctx.data.y.tolist(), ctx.reference.y.tolist()) == (
        data["default"].tolist(),
        train["default"].tolist(),
    )
    both = pd.concat([with_total[0].tail(1), data.assign(part=["old", "new"] * 150)])
    ctx = context(
        logistic(), both, config={"data": {"split": {"column": "part", "reference": "old"}}}
    )
    assert ctx.data.y.tolist() == data["default"][1::2].tolist()


def test_hidden_rows_and_error_cells():
    data = loans()
    data.to_excel("d.xlsx", index=False)
    book = openpyxl.load_workbook("d.xlsx")
    book.active.row_dimensions[5].hidden = True
    book.active["C2"] = book.active["D2"] = "#DIV/0!"
    book.save("d.xlsx")
    scores = open_table("d.xlsx", ["pd"], DataSettings()).column("pd")
    np.testing.assert_array_equal(scores, [np.nan, *data["pd"][1:]])


@pytest.mark.parametrize(
    ("header", "message"), [(True, "One and Two all fit"), (False, "'Two'.*continue")]
)
def test_a_table_over_several_sheets(header, message):
    with pd.ExcelWriter("d.xlsx") as book:
        loans()[:100].to_excel(book, sheet_name="One", index=False)
        loans()[100:].to_excel(book, sheet_name="Two", index=False, header=header)
    with pytest.raises(InputError, match=message):
        open_table("d.xlsx", ["pd"], DataSettings())
