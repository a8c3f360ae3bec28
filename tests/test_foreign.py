"""Files of other systems are named, and each message's advice leads to a report."""

import bz2
import gzip
import lzma
import re
import runpy
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, borrowers, cli, shared, true_pd

from validator import foreign
from validator.errors import InputError
from validator.foreign import Kind
from validator.model.locating import locate

QUICK = ("--only", "discrimination", "--format", "junit", "--out", "out")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1000\n"
RDS = b"X\n\0\0\0\x03\0\x04\x03\x01\0\x03\x05\0"
PMML = '<?xml version="1.0"?>\n<!-- exported -->\n<PMML version="4.4"></PMML>'
SAMPLES = {
    Kind.SQLITE: b"SQLite format 3\0\x10\0",
    Kind.DUCKDB: b"\x9d\xd2\x86\x0f\n\xf6\x1e\x10DUCK@" + bytes(20),
    Kind.ACCESS: b"\0\x01\0\0Standard ACE DB\0",
    Kind.R_OBJECT: gzip.compress(RDS),
    Kind.R_WORKSPACE: lzma.compress(b"RDX3\n" + RDS),
    Kind.SAS_TABLE: bytes(12) + b"\xc2\xea\x81\x60\xb3\x14",
    Kind.SAS_STORE: bytes(12) + b"\xc2\xea\x81\x63\xb3\x14",
    Kind.SAS_CODE: b"*****;\n/* Scoring */\ndata scored; set loans; run;",
    Kind.PMML: PMML.encode(),
    Kind.SQL: b"-- Scorecard\nSELECT id,\n  0.1 AS pd\nFROM loans",
}


def written(content, name="given"):
    Path(name).write_bytes(content)
    return Path(name)


def refusal_as_model(path):
    with pytest.raises(InputError) as refusal:
        locate(path)
    return str(refusal.value)


def scored():
    data = borrowers()
    return data.assign(pd=true_pd(data))


def reports(*args):
    return cli(*args, *QUICK) == 0 and Path("out/junit.xml").exists()


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        *SAMPLES.items(),
        (Kind.LFS_POINTER, POINTER),
        (Kind.R_OBJECT, RDS),
        (Kind.R_OBJECT, bz2.compress(RDS)),
        (Kind.PMML, PMML.encode("utf-16")),
        (Kind.SQL, (ROOT / "examples/sql_scorecard.sql").read_bytes()),
        (Kind.SQL, b"\xef\xbb\xbfCREATE OR REPLACE VIEW scores AS SELECT 1"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_content_tells_the_kind(kind, content):
    assert foreign.recognise(written(content)) is kind


@pytest.mark.parametrize("name", ["m.sas7bitm", "m.sasast", "m.sas", "m.RData", "m.R", "m.sql"])
def test_a_suffix_serves_where_content_does_not(name):
    assert "--score" in refusal_as_model(written(b"\x01\x02", name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", b"select all,moved from town\n1,2\n"),
        ("d.txt", b"id,name\nDUCK,2\n"),
        ("d.txt", b"A\n2\n100000\n200000\n"),
        ("d.txt", b"data id;label;default\n1;2;0\n"),
        ("d.txt", b"label text;default\n1;0\n"),
        ("d.csv.gz", b"\x1f\x8b damaged"),
    ],
)
def test_tables_are_not_mistaken_for_them(name, content):
    assert foreign.recognise(written(content, name)) is None


@pytest.mark.parametrize("name", ["model.pkl", "data.parquet", "reference.csv", "parts/0.parquet"])
def test_a_pointer_is_named_in_each_role(files, capsys, name):
    Path("parts").mkdir()
    borrowers(seed=1).to_csv("reference.csv", index=False)
    borrowers().to_parquet("parts/0.parquet")
    data = "parts" if name.startswith("parts") else "data.parquet"
    command = ("model.pkl", data, "--reference", "reference.csv")
    content = Path(name).read_bytes()
    written(POINTER, name)
    assert cli(*command) == 2
    assert re.search("is a Git LFS pointer.*git lfs pull", capsys.readouterr().err)
    written(content, name)  # as the pull does
    assert reports(*command)


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_model_is_offered_its_scores_and_a_points_table(kind):
    message = refusal_as_model(written(SAMPLES[kind]))
    assert re.search(r"run: validate \S+ --score \w+", message)
    assert "run: validate points.csv DATA" in message


def test_exported_scores_lead_to_a_report():
    assert "validate DATA --score COLUMN" in refusal_as_model(written(SAMPLES[Kind.PMML]))
    scored().to_csv("scores.csv", index=False)
    assert reports("scores.csv", "--score", "pd")


def test_a_sas_table_with_scores_leads_to_a_report():
    table = shared("data/as-published/hmeq.sas7bdat")
    message = refusal_as_model(table)
    assert "looks like data, not a model" in message
    assert "validate scored.sas7bdat --score COLUMN" in message
    assert cli(table, "--score", "CLAGE", "--target", "BAD", *QUICK) in (0, 1)  # it ranks weakly
    assert Path("out/junit.xml").exists()


def test_a_points_table_leads_to_a_report(files):
    assert "Variable, Bin and Points" in refusal_as_model(written(SAMPLES[Kind.SAS_CODE]))
    rows = ["Variable,Bin,Points", "a,< 0,40", "a,>= 0,0", "b,< 0,0", "b,>= 0,25"]
    Path("points.csv").write_text("\n".join(rows))
    assert reports("points.csv", "data.parquet")


def test_a_scoring_function_leads_to_a_report(files):
    assert "validate scoring.py:function DATA" in refusal_as_model(written(SAMPLES[Kind.PMML]))
    Path("scoring.py").write_text("def function(X):\n    return 1 / (1 + 4 * 3 ** (X.b - X.a))\n")
    assert reports("scoring.py:function", "data.parquet")


def applicants(rows=2000):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.integers(18, 70, rows), "utilisation": rng.random(rows)})
    data["housing"] = rng.choice(["own", "rent", "other"], rows)
    data["utilisation"] = data["utilisation"].mask(rng.random(rows) < 0.1)
    return data


def test_the_sql_example_leads_to_a_report():
    query = Path(shutil.copy(ROOT / "examples/sql_scorecard.sql", "."))
    assert "validate sql_scorecard.py:score DATA" in refusal_as_model(query)
    shutil.copy(ROOT / "examples/sql_scorecard.py", ".")
    data = applicants()
    pds = runpy.run_path("sql_scorecard.py")["score"](data)
    data["default"] = np.random.default_rng(1).binomial(1, pds)
    data.to_csv("data.csv", index=False)
    assert reports("sql_scorecard.py:score", "data.csv")


def test_the_sql_example_keeps_the_order_of_rows():
    query = (ROOT / "examples/sql_scorecard.sql").read_text()
    Path("sql_scorecard.sql").write_text(query.replace("FROM scored;", "FROM scored ORDER BY pd;"))
    score = runpy.run_path(shutil.copy(ROOT / "examples/sql_scorecard.py", "."))["score"]
    rows = {"age": [20, 50, None], "utilisation": [0.9, 0.1, None], "housing": ["x", "own", None]}
    points = np.array([500, 615, 525])
    expected = 1 / (1 + 50 * 2 ** ((points - 600) / 20))
    assert list(score(pd.DataFrame(rows, index=[7, 7, 2]))) == pytest.approx(expected)


def advice_as_data(name, capsys):
    """The message, and its indented lines for a table named loans."""
    assert cli("model.pkl", name) == 2
    message = capsys.readouterr().err
    lines = re.findall(r"^    (.*)", message, re.MULTILINE)
    return message, "\n".join(lines).replace("NAME", "loans")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def in_r(code):
    subprocess.run(["Rscript", "-e", code.replace("\n", "; ")], check=True)


@needs("sqlite3")
def test_the_export_from_sqlite_leads_to_a_report(files, capsys):
    with closing(sqlite3.connect("my loans.db")) as database:
        borrowers().to_sql("loans", database, index=False)
    _, command = advice_as_data("my loans.db", capsys)
    subprocess.run(command, shell=True, check=True)
    assert reports("model.pkl", "data.csv")


@needs("duckdb")
def test_the_export_from_duckdb_leads_to_a_report(files, capsys):
    subprocess.run(["duckdb", "l.db", "CREATE TABLE loans AS FROM 'data.parquet'"], check=True)
    Path("data.parquet").unlink()
    _, command = advice_as_data("l.db", capsys)
    subprocess.run(command, shell=True, check=True)
    assert reports("model.pkl", "data.parquet")


@needs("Rscript")
@pytest.mark.parametrize("saving", ["saveRDS(loans, 'given')", "save(loans, file = 'given')"])
def test_the_export_from_r_leads_to_a_report(files, capsys, saving):
    borrowers().to_csv("loans.csv", index=False)
    in_r(f"loans <- read.csv('loans.csv'); {saving}")
    _, code = advice_as_data("given", capsys)
    in_r(code)
    assert reports("model.pkl", "data.csv")


@needs("Rscript")
def test_scoring_in_r_leads_to_a_report():
    borrowers().to_csv("loans.csv", index=False)
    reading = "data <- read.csv('loans.csv')"
    in_r(f"{reading}; saveRDS(glm(default ~ a + b, binomial, data), 'given', compress = 'xz')")
    lines = re.findall(r"^    (.*)", refusal_as_model(Path("given")), re.MULTILINE)
    in_r("\n".join([reading, *lines]))
    assert reports("scores.csv", "--score", "pd")


@pytest.mark.parametrize("kind", [Kind.DUCKDB, Kind.ACCESS, Kind.R_OBJECT, Kind.SQL])
def test_the_file_that_an_export_gives_leads_to_a_report(files, capsys, kind):
    message, _ = advice_as_data(written(SAMPLES[kind]), capsys)
    name, form = re.search(r"give (data\.(\w+)) as the data", message).groups()
    writer = {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}[form]
    getattr(borrowers(1000), writer)(name, index=False)
    assert reports("model.pkl", name)


def test_a_model_given_as_data_is_told_the_order(files, capsys):
    message, _ = advice_as_data(written(SAMPLES[Kind.PMML], "model.xml"), capsys)
    assert "The order is: validate MODEL DATA." in message


def test_ratings_must_be_mapped_first(capsys):
    data = scored()
    data["rating"] = pd.qcut(data.pop("pd"), 4, labels=["AA", "BBB+", "BB", "C"])
    data.to_csv("d.csv", index=False)
    assert cli("d.csv", "--score", "rating") == 2
    assert "must be mapped to PDs or numbers first" in capsys.readouterr().err
    data["pd"] = data["rating"].map({"AA": 0.03, "BBB+": 0.1, "BB": 0.3, "C": 0.6})
    data["number"] = data["rating"].cat.codes + 1
    data.to_csv("d.csv", index=False)
    assert reports("d.csv", "--score", "pd")
    shutil.rmtree("out")
    Path("c.yaml").write_text("data: {score_kind: higher_is_riskier}")
    assert reports("d.csv", "--score", "number", "--config", "c.yaml")


def test_a_word_among_scores_is_no_rating(capsys):
    data = scored().astype({"pd": object})
    data.loc[[3, 4], "pd"] = ["error", "none given"]
    data.to_csv("d.csv", index=False)
    assert cli("d.csv", "--score", "pd") == 2
    assert "which is not a number" in capsys.readouterr().err
