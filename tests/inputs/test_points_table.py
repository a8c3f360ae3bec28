"""Points tables, against sums made by hand and against the libraries that export them."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Run, cli, context, mixed
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from validator.analysis.scorer import route_of
from validator.errors import InputError
from validator.inputs.points.intervals import Written, parse

HEAD = ["Variable", "Bin", "Points"]
CARD = [
    ["Base points", "", 500],
    ["age", "< 25", -20],
    ["age", "25 to 34", 0],
    ["age", "35+", 30],
    ["age", "missing", -10],
    ["income", "up to 19,999", -15],
    ["income", "20,000 or more", 25],
    ["home", "own, mortgage", 20],
    ["home", "rent", -5],
    ["home", "all other", -25],
]
SCALE = {"data": {"points": {"at": 500, "odds": 3, "double": 20}}}


def applicants(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"age": rng.integers(18, 60, rows), "income": rng.integers(5, 50, rows) * 1000}
    )
    data["age"] = data.age.mask(rng.random(rows) < 0.1)
    data["home"] = rng.choice(["own", "mortgage", "rent", "family"], rows)
    by_age = np.select([data.age < 25, data.age < 35, data.age >= 35], [-20, 0, 30], -10)
    by_home = data.home.map({"own": 20, "mortgage": 20, "rent": -5, "family": -25})
    data["own"] = 500 + by_age + np.where(data.income < 20_000, -15, 25) + by_home
    data["default"] = (rng.random(rows) < true_pd(data)).astype(int)
    return data


def true_pd(data):
    return expit(-np.log(3) - (data.own - 500) * np.log(2) / 20)


def save(rows, name="card.csv", separator=",", above=()):
    if name.endswith(".xlsx"):
        pd.DataFrame([*above, HEAD, *rows]).to_excel(name, header=False, index=False)
    else:
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([*above, HEAD, *rows])
    return name


def points(card, data, **options):
    config = {"data": {"score_kind": "higher_is_safer", "target": "none", **options}}
    return -context(card, data, config=config).data.score


def named_once(rows):
    return [
        ["" if row[0] == above[0] else row[0], *row[1:]]
        for above, row in zip([[""], *rows], rows, strict=False)
    ]


@pytest.mark.parametrize("name", ["card.csv", "card.xlsx"])
@pytest.mark.parametrize(
    "untidy",
    [
        {"rows": CARD},
        {"rows": named_once(CARD), "above": [["Retail scorecard"], []]},
        {"rows": [*CARD[::-1], [], ["Source: model inventory"]], "separator": ";"},
        {"rows": [[row[0].upper(), f" {row[1].upper()} ", f"{row[2]:+}"] for row in CARD]},
    ],
)
def test_a_table_typed_by_hand(name, untidy):
    data = applicants(500)
    np.testing.assert_array_equal(points(save(name=name, **untidy), data), data.own)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (
            Written(high="25", has_high=False),
            "<25|under 25|less than 25 years|age < 25|(-inf, 25)|[-inf,25)|low-<25|25 > x",
        ),
        (Written(high="25"), "<= 25|≤25|up to 25|25 or less|at most 25|(-∞; 25]"),
        (
            Written("25", "34"),
            "25 to 34|25-34|25 – 34|between 25 and 34|[25, 34]|25 <= age <= 34|from 25 to 34",
        ),
        (
            Written("25", "35", has_high=False),
            "25 to <35|25 - < 35|>= 25 and < 35|25 <= ... < 35|[25;35[|25 to under 35|>=25, <35",
        ),
        (Written("25", "35", has_low=False), ">25 to 35|(25, 35]|25 < x <= 35|over 25 up to 35"),
        (Written("60"), "60+|>= 60|60 or more|60 and over|at least 60|[60, inf)|60+ years"),
        (Written("60", has_low=False), "> 60|over 60|more than €60"),
        (Written("-5", "-0.5"), "-5 to -0.5|-5 - -0.5|-5--0.5|[-5,-0.5]"),
        (None, "young|25k|< 30%|25 and 34|25 to|<"),
    ],
)
def test_spellings_of_a_range(expected, spellings):
    for text in spellings.split("|"):
        assert parse(text, "age") == expected, text


@given(st.sets(st.integers(-40, 40), min_size=1, max_size=5), st.booleans())
def test_any_bounds_agree_with_pandas_cut(bounds, right):
    edges = [-np.inf, *sorted(bound / 4 for bound in bounds), np.inf]
    data = pd.DataFrame({"x": np.arange(-45, 46) / 4})
    bands = pd.cut(data.x, edges, right=right)
    card = save(
        [["x", str(band), 100 + 7 * place] for place, band in enumerate(bands.cat.categories)]
    )
    np.testing.assert_array_equal(points(card, data), 100 + 7 * bands.cat.codes.astype(int))


@pytest.mark.parametrize(
    ("row", "bin", "message", "mended"),
    [
        (
            2,
            "26 to 34",
            r"B3 \('< 25'\) and B4 \('26 to 34'\) leave a gap between 25 and 26",
            "25 to 34",
        ),
        (2, "> 25 to 34", "leave a gap: neither holds 25", ">= 25 to 34"),
        (2, "25 to 40", r"B4 \('25 to 40'\) overlaps B5", "25 to 34"),
        (2, "25 to 35", "B4 .* overlap at 35.*Write '<35' in the first", "25 to <35"),
        (2, "34 to 25", "B4 .* holds no value", "[25, 35)"),
        (2, "young", "B4 .* is no range", "25 to 34"),
        (2, "", "cell B4 is empty", "25 to 34"),
        (4, "-1", "'age' has no bin for its empty cells", "missing"),
        (8, "rent; own", "B9 .* overlaps B10", "rent"),
        (9, "boat", "no bin for the level 'family'.*'all other'", "family"),
    ],
)
def test_a_fault_is_refused_by_its_cell_until_it_is_mended(row, bin, message, mended):
    data = applicants(500)
    rows = [list(line) for line in CARD]
    rows[row][1] = bin
    with pytest.raises(InputError, match=message):
        points(save(rows), data)
    rows[row][1] = mended
    np.testing.assert_array_equal(points(save(rows), data), data.own)


def test_a_value_between_whole_bounds_is_refused():
    data = applicants(500).assign(age=lambda data: data.age + 0.5)
    with pytest.raises(InputError, match="B4 .* B5 .* leave no bin for 34.5.*'25 to <35'"):
        points(save(CARD), data)


def test_a_mark_that_nothing_settles_is_asked_for():
    card = save([["x", "< 1,250", 1], ["x", ">= 1,250", 2]])
    data = pd.DataFrame({"x": [1.0, 2.0, 3000.0]})
    with pytest.raises(InputError, match="B2 .*decimal or a thousands mark"):
        points(card, data)
    assert points(card, data, decimal=",").tolist() == [1, 2, 2]


@pytest.mark.parametrize(
    ("bins", "values", "options"),
    [
        (["(-inf, 10.000)", "[10.000, inf)"], [0, 5000, 60_000], {}),
        (["< 1.000", ">= 1.000"], [0, 700, 1500], {"decimal": "."}),
        (["< 10,000", ">= 10,000"], [0, 5000, 60_000], {"decimal": ","}),
        (["< 1.250; 9999", ">= 1.250"], [0.5, 9999, 1.5], {"special_values": [9999]}),
        (["< 1.000.000", "1.000.000+"], [0, 5000, 2e6], {}),
        (["MIN - 24", "[25, )"], [18, 24, 25], {}),
        (["<35\u00a0and >=25", "35+"], [25, 34, 35], {}),
        (["No", "Yes"], [0, 0, 1], {}),
        (["NA; EU", "missing"], ["NA", "EU", None], {}),
    ],
)
def test_the_first_two_values_are_in_the_first_bin(bins, values, options):
    card = save([["x", bins[0], 1], ["x", bins[1], 2]])
    assert points(card, pd.DataFrame({"x": values}), **options).tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("bins", "values", "message"),
    [
        (["< 30%", ">= 30%"], [0.1, 0.5], "B2 .* percentage"),
        (["unter 25", "ab 25"], [20, 30], "B2 .* is no range"),
        (["A-C", "D"], list("ABDE"), "B2 .* no row of 'months_in_job' is 'A-C'"),
        (["<= 36", "> 36"], ["36 months", "60 months"], "B2 .* read as text"),
        (["Owner", "rent"], ["own", "rent"], "B2 .* is 'Owner'"),
        (["None", "1+"], [0, 1], "B2 .* '0' or 'missing'"),
        (["< 6 months", "6 months to 9 years"], [3, 7], "B3 .* is in years"),
        (["< 1 year", "1+ years"], [3, 20], "B2 .* years, and its name"),
        (["< 25", "30+"], [20, 27], "leave a gap"),
    ],
)
def test_a_bin_for_all_others_hides_no_misreading(bins, values, message):
    card = save([["months_in_job", bin, place] for place, bin in enumerate([*bins, "all other"])])
    with pytest.raises(InputError, match=message):
        points(card, pd.DataFrame({"months_in_job": values}))


def test_a_listed_level_that_no_row_holds_is_named_unless_the_config_confirms_it():
    card = save([*CARD, ["home", "houseboat", 1]])
    assert "No row of 'home' is 'houseboat'" in context(card, applicants(500)).cautions[0]
    config = SCALE | {"features": {"home": {"levels": ["houseboat"]}}}
    assert not context(card, applicants(500), config=config).cautions


def test_parts_outside_the_table_are_not_passed_over():
    with pytest.raises(InputError, match="A1 .* is not a row of the table"):
        points(save(CARD[1:], "card.xlsx", above=[["Base points", 500]]), applicants(500))
    side_by_side = [[*HEAD, "", "Characteristic", "Range", "Score"], *CARD]
    pd.DataFrame(side_by_side).to_excel("card.xlsx", header=False, index=False)
    with pytest.raises(InputError, match="F1 .* heads a second table"):
        points("card.xlsx", applicants(500))


def test_levels_may_look_like_ranges_and_hold_separators():
    levels = ["18-25", "car, new", "car, used", "None", "Other", "radio/tv"]
    bins = ["18-25", "car, new, None", "car, used; radio/tv", "Other"]
    card = save([["use", bin, 10 * (place + 1)] for place, bin in enumerate(bins)])
    pd.DataFrame({"use": levels, "n": range(6)}).to_csv("d.csv", index=False)
    assert points(card, "d.csv").tolist() == [10, 20, 30, 20, 40, 30]


def test_scorecardpys_form():
    Path("card.csv").write_text(
        ",variable,bin,points\n0,basepoints,,448.0\n"
        '1,use,"retraining%,%car (used)",58.0\n2,use,"a, b%,%missing",-20.0\n'
        '3,amount,-9999,12.0\n4,amount,"[-inf,3400.0)%,%missing",8.0\n5,amount,"[3400.0,inf)",-0.0\n'
    )
    data = pd.DataFrame(
        {"use": ["car (used)", "a, b", None, "retraining"], "amount": [-9999, 3400, None, -5]}
    )
    assert points("card.csv", data).tolist() == [518, 428, 436, 514]


@pytest.mark.parametrize("style", ["summary", "detailed"])
def test_optbinnings_export_scores_as_its_scorecard(style):
    optbinning = pytest.importorskip("optbinning")
    data = mixed(1500).round(1)
    data.loc[:99, "d"] = -9
    names = ["a", "b", "d", "job"]
    process = optbinning.BinningProcess(names, categorical_variables=["job"], special_codes=[-9])
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = optbinning.Scorecard(process, LogisticRegression(), "pdo_odds", scaling)
    card.fit(data[names], data.default, metric_special="empirical", metric_missing="empirical")
    card.table(style).to_csv("card.csv")
    with pytest.raises(InputError, match="which values of 'd' are special.*such as \\[-9\\]"):
        context("card.csv", data)
    config = {"data": {"special_values": [-9], "points": {"at": 600, "odds": 50, "double": 20}}}
    ctx = context("card.csv", data, config=config)
    np.testing.assert_allclose(ctx.data.score, card.predict_proba(data[names])[:, 1])


def test_with_its_scale_it_is_a_pd_model_with_closed_forms():
    data = applicants()
    ctx = context(save(CARD), data, config=SCALE)
    np.testing.assert_allclose(ctx.data.score, true_pd(data))
    assert route_of(ctx).scorer.exact_shapley
    data.to_csv("d.csv", index=False)
    Path("c.yaml").write_text(str(SCALE))
    assert cli("reasons", "card.csv", "d.csv", "--config", "c.yaml", "--out", "r.csv") == 0
    worst = pd.read_csv("r.csv")[(data.age < 25) & (data.home == "own") & (data.income > 20_000)]
    assert set(worst.reason_1) == {"age"}
    assert worst.reason_2.isna().all()


def test_without_its_scale_it_is_judged_on_ranking_and_shown_in_points():
    data = applicants()
    run = Run(save(CARD), data, reference=applicants(seed=1), score="own")
    assert run.verdict == "pass", run.findings.incomplete_because
    assert run.checks["calibration"].status == "not_applicable"
    assert all(c.area != "calibration" for c in run.checks.values() if c.status == "measured")
    assert min(run.checks["pdp_ale"].effects["age"].y) > 450
    assert run.row("parity.total")["largest_gap"] == 0
    assert run.row("local_shap.cases", case="Riskiest")["case_score"] == data.own.min()
    gone = run.row("robustness.withheld", feature="age")
    by_age = np.select([data.age < 25, data.age < 35, data.age >= 35], [-20, 0, 30], -10)
    assert gone["mean_withheld"] == pytest.approx((data.own - by_age - 10).mean())
    # 20 points double the odds, which the outcomes must show.
    assert gone["typical_fall"] == pytest.approx((-10 - by_age).mean() * np.log(2) / 20, rel=0.15)
    for check in run.checks.values():
        assert not re.search(r"PD (of|from) -?\d{3}", check.summary or "")


@pytest.mark.parametrize("config", [{}, SCALE])
def test_a_bin_against_the_declared_direction_fails(config):
    features = {"features": {"age": {"direction": "decreasing"}}}
    assert Run(save(CARD), applicants(), "monotonicity", config=config | features).verdict == "pass"
    rows = [list(line) for line in CARD]
    rows[3][2] = -45
    assert Run(save(rows), applicants(), "monotonicity", config=config | features).verdict == "fail"


def test_reasons_are_written_in_points():
    data = applicants(500)
    data.to_csv("d.csv", index=False)
    assert cli("reasons", save(CARD), "d.csv", "--out", "r.csv") == 0
    written = pd.read_csv("r.csv")
    assert written.points.tolist() == data.own.tolist()
    assert (
        written.points[written.declined == "yes"].max()
        < written.points[written.declined == "no"].min()
    )


def test_data_given_as_the_model_are_told_apart():
    applicants(50).to_csv("d.csv", index=False)
    with pytest.raises(InputError, match="looks like data.*Variable, Bin and Points"):
        context("d.csv", "d.csv")
