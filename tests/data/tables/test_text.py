"""Text files give the rows that were written, or a refusal that names the cause."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError
from validator.config import DataSettings
from validator.data.tables import delimited
from validator.data.tables.files import open_table


def read(path, wanted=("id", "pd"), **settings):
    table = open_table(path, wanted, DataSettings(**settings))
    return pd.concat(table.batches(table.columns)), " ".join(table.notes)


def loans(count=40):
    return [
        {"id": f"L{i}", "name": "Firm", "pd": f"0.{i * 37 % 89 + 10}", "town": "Ayr"}
        for i in range(count)
    ]


def unquoted(rows):
    return "".join(",".join(row) + "\n" for row in [rows[0], *(row.values() for row in rows)])


@given(
    strays=st.lists(
        st.tuples(
            st.integers(0, 39),
            st.sampled_from(["name", "town"]),
            st.sampled_from(['"Big', '5"', '"', 'a "b']),
        ),
        min_size=1,
        max_size=4,
    ),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_stray_quotes_never_swallow_rows(strays, line_end):
    rows = loans()
    for row, column, text in strays:
        rows[row][column] = text
    Path("d.csv").write_text(unquoted(rows), newline=line_end)
    try:
        frame, _ = read("d.csv")
    except InputError as error:
        assert "quote" in str(error)
    else:
        assert frame["id"].tolist() == [row["id"] for row in rows]


@pytest.mark.parametrize("column", ["id", "name", "town"])
@pytest.mark.parametrize("closed_in", [None, 2001, 2900])
def test_a_stray_quote_far_into_a_packed_file(monkeypatch, column, closed_in):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
    rows = loans(3000)
    rows[2000][column] = '"Big Co'
    if closed_in:
        rows[closed_in][column] = 'pipes 5"'
    Path("d.csv.gz").write_bytes(gzip.compress(unquoted(rows).encode()))
    with pytest.raises(InputError, match="line 2002 opens a quote"):
        read("d.csv.gz")


@given(
    st.lists(
        st.sampled_from(["1 High St,\nAyr", 'a "b"\r\n\r\nc', '5" pipe', "x, y", "\n"]), min_size=2
    )
)
def test_quoted_cells_may_hold_anything(names):
    rows = [row | {"name": name} for row, name in zip(loans(len(names)), names, strict=True)]
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    Path("d.csv").write_text(text.getvalue(), newline="")
    assert read("d.csv")[0].to_dict("records") == rows


def test_inch_marks():
    rows = [row | {"name": 'Pipes 5" and 6"', "town": '7"'} for row in loans()]
    Path("d.csv").write_text(unquoted(rows))
    assert read("d.csv")[0].to_dict("records") == rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["Müller", "Société", "José Ñúñez", "€ 5", "L’Hôte – Åström"])
@pytest.mark.parametrize("first", [0, 1999])
def test_encodings(encoding, name, first):
    rows = loans(2000)
    for row in rows[first:]:
        row["name"] = name
    Path("d.csv").write_text(unquoted(rows), encoding)
    frame, notes = read("d.csv")
    assert frame.to_dict("records") == rows
    assert notes == ("" if "utf-8" in encoding else f"The text of d.csv is read as {encoding}.")


def test_other_code_pages_must_be_named():
    rows = [row | {"town": "Москва"} for row in loans()]
    Path("d.csv").write_text(unquoted(rows), "cp1251")
    with pytest.raises(InputError, match="data.encoding"):
        read("d.csv")
    with pytest.raises(InputError, match="'russian' is not an encoding"):
        read("d.csv", encoding="russian")
    assert read("d.csv", encoding="cp1251")[0].to_dict("records") == rows


@pytest.mark.parametrize(
    "footer",
    [
        "\n(40 rows affected)\n",
        "Source: ledger,,,\nConfidential,,,\n",
        "Total,12.5\n",
        "Records,40,,\n",
    ],
)
@pytest.mark.parametrize("gap", ["", "\n", " \n,,,\n"])
def test_footers(footer, gap):
    Path("d.csv").write_text("Extract\n\n" + unquoted(loans()).replace("L7,", gap + "L7,") + footer)
    frame, notes = read("d.csv")
    assert frame.to_dict("records") == loans()
    assert "footer" in notes


@pytest.mark.parametrize("ending", ["L40,Fi", "L", "Source: ledger\nL40,Firm,0.5,Ayr\n"])
def test_short_rows_that_are_no_footer(ending):
    Path("d.csv").write_text(unquoted(loans()) + ending)
    with pytest.raises(InputError, match="row 42 has"):
        read("d.csv")


def test_titles_between_joined_files():
    first, second = unquoted(loans()[:25]), unquoted(loans()[25:])
    Path("d.csv").write_text(f"Extract for April,,,\n{first}Extract for May,,,\n{second}")
    assert read("d.csv")[0].to_dict("records") == loans()


@pytest.mark.parametrize("units", [",,ratio,", ",,%,-"])
def test_a_row_of_units(units):
    Path("d.csv").write_text(unquoted(loans()).replace("\n", f"\n{units}\n", 1))
    assert read("d.csv")[0].to_dict("records") == loans()


def test_files_joined_end_to_end():
    first, second = loans()[:25], loans()[25:]
    Path("d.csv.gz").write_bytes(
        b"".join(gzip.compress(unquoted(p).encode("utf-8-sig")) for p in (first, second))
    )
    frame, notes = read("d.csv.gz")
    assert frame.to_dict("records") == loans()
    assert "row 26 is left out as a repeated header" in notes
    Path("d.csv").write_text(
        unquoted(first) + unquoted(second).replace("name,pd,town", "town,pd,name")
    )
    with pytest.raises(InputError, match="row 26 is another header"):
        read("d.csv")


@pytest.mark.parametrize(
    "first", ["$5,(7)", "inf,inf", "5%,$1 ", "missing,missing", "#DIV/0!,#REF!", "NA,NA"]
)
@pytest.mark.parametrize("wanted", [["a"], []])
def test_an_odd_first_row_is_no_header(first, wanted):
    Path("d.csv").write_text(f"a,b\n{first}\n" + "1.5,7\n2.5,4\n" * 5)
    frame, _ = read("d.csv", wanted)
    assert (list(frame), len(frame)) == (["a", "b"], 11)


def test_a_header_sorted_among_the_rows():
    lines = unquoted(loans()).splitlines(keepends=True)
    Path("d.csv").write_text("".join([*lines[1:9], lines[0], *lines[9:]]))
    with pytest.raises(InputError, match="8 rows of data above its header"):
        read("d.csv")


def test_zip_archives():
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("loans/d.csv", unquoted(loans()))
        archive.writestr("__MACOSX/loans/._d.csv", b"\0")
    assert read("d.zip")[0].to_dict("records") == loans()
    with zipfile.ZipFile("d.zip", "a") as archive:
        archive.writestr("more.csv", unquoted(loans()))
    with pytest.raises(InputError, match="loans/d.csv and more.csv"):
        read("d.zip")
