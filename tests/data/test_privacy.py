"""No output names a borrower, or shows the PD or outcome of a few."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import booster, borrowers, cli, linear, logistic, stored, true_pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from validator import validate

DATA, TRAIN = borrowers(900), borrowers(900, seed=1)
QUICK = {"lime": {"cases": 1, "samples": 200, "seeds": 2}, "local_shap": {"cases": 1}}


def everything_written(model, data=None, **options):
    validation = validate(model, data, out="out", format="html,xlsx,junit", quiet=True, **options)
    assert not [
        check.reason for check in validation.results.checks.values() if check.status == "error"
    ]
    with zipfile.ZipFile("out/tables.xlsx") as book:
        texts = [book.read(name).decode() for name in book.namelist()]
    return " ".join(
        texts + [file.read_text() for file in validation.files if file.suffix != ".xlsx"]
    )


@pytest.mark.parametrize("rows_each", [1, 12])
def test_names_that_a_model_really_reads_are_not_shown(rows_each, monkeypatch):
    monkeypatch.setattr("validator.methods.scorers.PREDICTIONS_PER_TASK", 50_000)
    train, data = (
        part.assign(
            name=[f"Person{start + i // rows_each}" for i in part.index],
            firm=start + part.index // rows_each,
        )
        for part, start in ((TRAIN, 0), (DATA, 40))
    )
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["name"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, LogisticRegression()).fit(
        train[["a", "b", "name"]], train["default"]
    )
    config = {"data": {"id": "firm", "segments": ["name"], "protected": ["name"]}, "checks": QUICK}
    assert not re.findall(
        r"Person\d+", everything_written(model, data, reference=train, config=config)
    )


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("spacing", [1, 7919])
def test_account_numbers_that_a_model_reads_are_not_shown(declared, spacing):
    train, data = (
        part.assign(account=412_345_671 + spacing * part.index) for part in (TRAIN, DATA)
    )
    train["default"] = np.where(train.index < 200, 1, train["default"])
    config = {"data": {"id": "account"} if declared else {}, "checks": QUICK}
    text = everything_written(
        booster(train, ["a", "account"]), data, reference=train, config=config
    )
    numbers = {int(found.replace(",", "")) for found in re.findall(r"41\d,?\d{3},?\d{3}", text)}
    assert not numbers & set(data.account)


def test_a_group_of_one_shows_no_pd_anywhere():
    def function(X):
        return expit(linear(X.fillna(0))).clip(upper=0.9).mask(X.b.isna(), 0.987654)

    data = DATA.assign(region="Main", month=1)
    data.loc[0, ["region", "month", "b", "default"]] = "Isle", 2, np.nan, 1
    config = {
        "data": {"segments": ["region"], "protected": ["region"], "date": "month"},
        "decision": {"grades": {"A": 0.2, "B": 0.95, "C": 1}},
    }
    only = "segments,fairness,calibration,rating_scale,drift,missing_values,scorecard_benchmark"
    text = everything_written(function, data, reference=TRAIN, config=config, only=only)
    assert "Isle" not in text and not re.findall(r"0\.98765|98\.8%", text)
    small = [
        row
        for check in stored("out", "results")["checks"].values()
        for table in check["tables"].values()
        for row in table["rows"]
        if row.get("rows") == 1
    ]
    assert len(small) == 7
    assert all(
        {name for name, cell in row.items() if isinstance(cell, int | float)}
        <= {"rows", "share", "follows", "declared", "beside_score"}
        for row in small
    )


def test_a_small_grade_is_judged_and_stays_judged():
    data = DATA.assign(pd=true_pd(DATA).clip(lower=0.01))
    data.loc[:7, ["pd", "default"]] = 0.001234, 1
    config = {"decision": {"grades": {"A": 0.005, "B": 1}}}
    text = everything_written(data, score="pd", config=config, only="calibration")
    assert "0.001234" not in text and "0.12%" not in text
    assert cli("report", "out", "--out", "again", "--format", "junit") == 1
    for folder in ("out", "again"):
        finding = next(f for f in stored(folder)["findings"] if f["id"] == "grade-calibration:A")
        assert (finding["status"], finding["value"]) == ("fail", None)


def test_small_groups_are_judged_together():
    data = DATA.assign(branch=np.where(DATA.index < 200, DATA.index // 4, -1)).astype(
        {"branch": str}
    )
    data.loc[:199, "default"] = np.maximum(data["default"], data.index % 2)[:200]
    everything_written(logistic(), data, config={"data": {"segments": ["branch"]}}, only="segments")
    assert "segment-calibration:branch / (small groups)" in [
        f["id"] for f in stored("out")["findings"] if f["status"] == "warn"
    ]


def test_show_borrowers_shows_small_groups():
    data = pd.DataFrame(
        {"pd": true_pd(DATA), "default": DATA["default"], "region": ["Isle"] + ["Main"] * 899}
    )
    config = {"data": {"segments": ["region"]}, "report": {"show_borrowers": True}}
    assert json.dumps(data.pd[0]) in everything_written(
        data, score="pd", config=config, only="segments"
    )


def test_a_few_names_among_common_levels_and_repeated_account_numbers():
    data = DATA.assign(
        employer=np.where(
            DATA.index < 20,
            "Person" + DATA.index.astype(str),
            np.where(DATA.index % 2, "State", "Firm"),
        ),
        account_id=412_345_671 + 7919 * (DATA.index // 2),
    )
    encoder = make_column_transformer((OneHotEncoder(), ["employer"]), remainder="passthrough")
    model = make_pipeline(encoder, booster(data)).fit(
        data[["a", "employer", "account_id"]], data["default"]
    )
    text = everything_written(model, data, config={"checks": QUICK})
    numbers = {int(found.replace(",", "")) for found in re.findall(r"41\d,?\d{3},?\d{3}", text)}
    assert (
        "State" in text and not re.findall(r"Person\d", text) and not numbers & set(data.account_id)
    )


def test_the_ids_of_named_cases_are_not_stored(files, tmp_path):
    borrowers().assign(loan=lambda X: "LOAN" + X.index.astype(str)).to_parquet("data.parquet")
    (tmp_path / "config.yaml").write_text("data: {id: loan}\ncases: [LOAN77]")
    assert "LOAN77" not in everything_written(
        *files, config="config.yaml", only="what_if,discrimination"
    )
    assert [cli("verify", "out", *files, *more) for more in ((), ("--config", "config.yaml"))] == [
        2,
        0,
    ]
