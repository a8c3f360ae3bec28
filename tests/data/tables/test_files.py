"""Files as people save them give the clean file's numbers, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, borrowers, context, logistic, mixed, shared, true_pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from validator import InputError, limits

DATA = borrowers(120).round(4)
CSV = DATA.to_csv(index=False)


def same_as_clean(path, **options):
    ctx = context(logistic(), path, **options)
    np.testing.assert_allclose(ctx.data.X, DATA[FEATURES])
    np.testing.assert_array_equal(ctx.data.y, DATA["default"])
    return ctx


@given(
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    mark=st.sampled_from(["", "\ufeff"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(
        ["", "Extract of 31 March\n", "Portfolio; retail\n\n", "X1,X2,X3,X4,Y\n"]
    ),
    index=st.booleans(),
    order=st.permutations(DATA.columns.tolist()),
    respell=st.sampled_from([str, str.upper, " {} ".format]),
    gaps=st.booleans(),
    labels=st.sampled_from(
        [(0, 1), ("no", "yes"), ("Good", "Bad"), ("FALSE", "TRUE"), ("N", "Y"), (0.0, 1.0)]
    ),
    quoting=st.sampled_from([0, 1]),
)
def test_any_mix_of_habits(
    separator, comma, mark, line_end, title, index, order, respell, gaps, labels, quoting
):
    frame = DATA.assign(default=np.array(labels)[DATA["default"]])[order].rename(columns=respell)
    lines = frame.to_csv(
        sep=separator, decimal="," if comma else ".", index=index, quoting=quoting
    ).splitlines()
    if gaps:
        lines[30:30] = ["", separator * lines[0].count(separator), "  "]
        lines += ["", ""]
    Path("data.csv").write_bytes((mark + title + "\n".join(lines)).replace("\n", line_end).encode())
    same_as_clean("data.csv")


@given(st.binary(max_size=200) | st.text('abcd,;\n"1.-default \t', max_size=200).map(str.encode))
def test_arbitrary_bytes_get_a_message(content):
    Path("data.csv").write_bytes(content)
    with pytest.raises(InputError):
        context(logistic(), "data.csv")


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["extract"]}).to_excel(book, sheet_name="Read me", index=False)
        DATA.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.tsv", lambda p: DATA.to_csv(p, sep="\t")),
        ("d.csv.gz", DATA.to_csv),
        ("d.csv.zip", DATA.to_csv),
        ("d.csv.xz", DATA.to_csv),
        ("d.feather", DATA.to_feather),
        ("d.xlsx", workbook),
        ("d.PARQUET", lambda p: DATA.set_axis(DATA.index * 3).to_parquet(p)),
        (
            "parts",
            lambda p: DATA.assign(part=DATA.index // 50).to_parquet(p, partition_cols=["part"]),
        ),
        (
            "units.csv",
            lambda p: Path(p).write_text(CSV.replace("\n", "\nratio,days,EUR,count,flag\n", 1)),
        ),
    ],
)
def test_formats(name, write):
    write(name)
    same_as_clean(name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b,c,d,default\n", "no data rows"),
        (CSV.replace("a,b", "a,bb", 1), "lacks 1 feature.*'b'.*'bb'"),
        (CSV.replace("a,b", "a,a", 1), "duplicate columns named 'a'"),
        (CSV + "inf,1,1,1,0\n", "infinite values in 'a'"),
        (CSV + "1,x1,1,1,0\n", "'b' holds 'x1'"),
        (CSV + "1,5%,1,1,0\n", "percentage"),
        (CSV + "0.3,0.1", "truncated"),
        (CSV + "1,1,1,1,2\n", "two values"),
        (DATA.assign(default=1).to_csv(), "every known outcome is a default"),
        (CSV.encode("utf-16-le"), "data.encoding"),
        ("a;b;c;d;default\n1,234;1;1;1;0\n2;1;1;1;1\n", "data.decimal"),
    ],
)
def test_bad_files(content, message):
    Path("data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message):
        context(logistic(), "data.csv")


@pytest.mark.parametrize("name", ["d.parquet", "d.csv.gz", "d.xlsx"])
def test_truncated_files(name):
    {"d.parquet": DATA.to_parquet, "d.csv.gz": DATA.to_csv, "d.xlsx": DATA.to_excel}[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:-300])
    with pytest.raises(InputError, match=f"{name}.*truncated"):
        context(logistic(), name)


def test_a_named_encoding():
    Path("data.csv").write_bytes(CSV.encode("utf-16-le"))
    same_as_clean("data.csv", config={"data": {"encoding": "utf-16-le"}})


def test_limits(monkeypatch):
    Path("wide.csv").write_text(",".join(f"c{i}" for i in range(limits.COLUMNS + 1)) + "\n")
    with pytest.raises(InputError, match="limit"):
        context(logistic(), "wide.csv")
    monkeypatch.setattr(limits, "LEVELS", 50)
    with pytest.raises(InputError, match="'name'.*limit"):
        context(
            true_pd,
            DATA.assign(name=DATA.index.astype(str) + "x"),
            config={"model": {"features": [*FEATURES, "name"]}},
        )


DATES = pd.Series(pd.date_range("2023-01-05", periods=len(DATA), freq="3D"))


@pytest.mark.parametrize(
    "split", [{"date": "2023-07-04"}, {"column": "sample", "reference": "TRAIN"}]
)
def test_one_table_holds_both_samples(split):
    data = DATA.assign(when=DATES, sample=np.where(DATA.index < 60, "train", "test"))
    ctx = context(logistic(), data, config={"data": {"date": "when", "split": split}})
    np.testing.assert_allclose(np.vstack([ctx.reference.X, ctx.data.X]), DATA[FEATURES])
    assert ctx.data.y.tolist() == DATA["default"][60:].tolist()


def pipeline(data, target, drop=()):
    X = data.drop(columns=[target, *drop])
    text = list(X.select_dtypes(exclude="number"))
    columns = make_column_transformer(
        (OneHotEncoder(), text), remainder=make_pipeline(SimpleImputer(), StandardScaler())
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=500)).fit(X, data[target])
    return model, model.predict_proba(X)


def test_levels_in_another_case_are_matched_and_disclosed():
    data = mixed()
    model, expected = pipeline(data, "default")
    ctx = context(model, data.assign(job=" " + data.job.str.upper()))
    np.testing.assert_allclose(ctx.data.score, expected[:, 1])
    assert "' SALES' is read as 'sales'" in " ".join(ctx.inputs.assumptions)


@pytest.mark.parametrize(
    ("published", "clean", "target", "column", "options"),
    [
        ("taiwan_credit.csv", "taiwan_credit", "default payment next month", 1, {}),
        ("taiwan_credit.xlsx", "taiwan_credit", "default payment next month", 1, {}),
        ("hmeq.sas7bdat", "hmeq", "BAD", 1, {}),
        ("german.data", "german_credit", "CLASSIFICATION", 0, {"event": "0"}),
        ("heloc.csv", "heloc", "RiskPerformance", 0, {}),
    ],
)
def test_files_as_published(published, clean, target, column, options):
    data = pd.read_parquet(shared(f"data/{clean}.parquet"))
    model, expected = pipeline(data, target)
    ctx = context(model, shared(f"data/as-published/{published}"), **options)
    np.testing.assert_allclose(ctx.data.score, expected[:, column], atol=1e-9)
    assert ctx.data.y.tolist() == (data[target] == model.classes_[column]).tolist()


def test_sums_that_are_carried_forward_are_no_loans():
    loans = DATA.abs().assign(loan=[f"L{i}" for i in DATA.index])
    carried = [
        loans[:end].sum(numeric_only=True).to_frame().T.assign(loan="Carried forward")
        for end in (40, 80)
    ]
    pd.concat([loans[:40], carried[0], loans[40:80], carried[1], loans[80:]]).to_csv(
        "data.csv", index=False
    )
    np.testing.assert_allclose(context(logistic(), "data.csv").data.X, loans[FEATURES])
