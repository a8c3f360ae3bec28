"""The calendar, the cycle and few defaults, on panels whose truth is planted."""

import numpy as np
import pandas as pd
import pytest
from helpers import Run, borrowers, context, logistic
from scipy import stats
from scipy.special import expit

from validator.errors import InputError

QUARTERS = pd.date_range("2022-03-31", periods=12, freq="QE")
LEVEL = "calibration,backtest,discrimination"


def panel(rows=1500, worse_from="2030", times=2.5, seed=0):
    """Right one-year PDs, with defaults that come evenly over the year."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"date": QUARTERS.repeat(rows)})
    data["pd"] = expit(-3.2 + rng.normal(size=len(data)))
    chance = data.pd * np.where(data.date >= worse_from, times, 1)
    days = pd.to_timedelta(rng.integers(1, 365, len(data)), "D")
    data["defaulted_on"] = (data.date + days).where(rng.random(len(data)) < chance)
    return data


def flagged(data, known_until="2030"):
    return data.assign(default=(data.defaulted_on <= known_until) * 1).drop(columns="defaulted_on")


def run(data, only=LEVEL, model=None, rules=None, **settings):
    dated = {"default_date": "defaulted_on"} if "defaulted_on" in data else {}
    config = {"data": {"date": "date", **dated, **settings}, "model": model or {}}
    return Run(data, score="pd", only=only, config=config, rules=rules)


@pytest.mark.parametrize("form", ["dates", "flags then", "flags later", "text"])
def test_only_mature_cohorts_are_judged(form):
    data = panel()
    given = {
        "dates": data,
        "flags then": flagged(data[data.date <= "2024-06-30"], "2024-06-30"),
        "flags later": flagged(data),
        "text": data.assign(defaulted_on=data.defaulted_on.dt.strftime("%d.%m.%Y").fillna("")),
    }[form]
    found = run(given, as_of="2024-06-30")
    mature = data[data.date <= "2023-06-30"]
    rates = mature.groupby("date").defaulted_on.count() / 1500
    periods = found.rows("backtest.periods")
    assert [row["period_default_rate"] for row in periods] == pytest.approx(rates.tolist())
    assert [row["period"] for row in periods] == list(rates.index.strftime("%Y-%m"))
    assert found.row("calibration.total")["rows"] == len(mature)
    assert found.verdict == "pass"
    assert (
        "judged on 2022-03 to 2023-06 (9,000 rows). The 6,000 rows of 2023-09 to 2024-06"
        in found.results.run.cautions[0]
    )
    if form == "flags later":  # such a flag does not say what was known by then
        assert not found.rows("backtest.early")
    else:
        young = data[data.date.between("2023-09-30", "2024-03-31")]
        early = found.row("backtest.early")
        assert early["defaults"] == (young.defaulted_on <= "2024-06-30").sum()
        assert early["early_ratio_low"] < 1 < early["early_ratio_high"]
        assert found.status("early-defaults") == "not_assessed"


def test_the_edges_of_a_window():
    data = pd.DataFrame(
        [
            ("2023-02-28", "2024-02-29"),  # from month end to month end
            ("2023-02-28", "2024-03-01"),
            ("2023-03-01", None),  # its year is over on the as-of date
            ("2023-03-02", "2023-06-01"),
            ("2023-01-31", "2023-01-31"),  # already in default
            ("2024-03-31", None),
        ],
        columns=["date", "on"],
    ).assign(pd=np.linspace(0.1, 0.6, 6))
    settings = {"date": "date", "default_date": "on", "score_kind": "pd"}
    ctx = context(data, score="pd", as_of="2024-02-29", config={"data": settings})
    np.testing.assert_array_equal(ctx.data.y, [1, 0, 0, np.nan])


def test_a_cohort_that_will_end_badly_warns_while_it_is_young():
    found = run(panel(worse_from="2023-09-30"), as_of="2024-06-30")
    assert found.raised == {"early-defaults"}


def test_a_level_that_is_wrong_only_lately_is_not_averaged_away():
    found = run(panel(worse_from="2024", times=1.6), as_of="2026-01-01")
    assert "recent-level" in found.raised


def test_vintage_curves_end_at_the_age_reached():
    data = panel()
    _, chart = run(data, as_of="2024-06-30").checks["backtest"].charts
    last = chart.panels[0].series[-1]
    cohort = data[data.date == "2024-03-31"]
    assert (last.name, last.x[-1]) == ("2024-03", 3)
    assert last.y[-1] == pytest.approx((cohort.defaulted_on <= "2024-06-30").mean(), rel=1e-5)


@pytest.mark.parametrize("unknown", [0, np.nan])
def test_without_an_as_of_date_unfinished_outcomes_ask_for_it_and_do_not_fail(unknown):
    data = flagged(panel().query("date >= '2023-09-30'"), "2025-01-15")
    data["default"] = data.default.mask((data.date > "2024-01-15") & (data.default == 0), unknown)
    found = run(data)
    assert found.status("as-of-needed") == "warn"
    assert found.verdict == "warn"
    assert run(data, as_of="2025-01-15").verdict == "pass"


def test_drift_is_that_of_the_last_cohort():
    data = borrowers(6000).assign(date=QUARTERS.repeat(500))
    data.loc[data.date == "2024-06-30", "a"] += 1.5
    options = {"config": {"data": {"date": "date"}}, "reference": borrowers(seed=1)}
    assert "feature-drift:a" in Run(logistic(), data, "drift", as_of="2024-06-30", **options).raised
    assert not Run(logistic(), data, "drift", as_of="2024-09-30", **options).raised


def test_a_run_with_no_mature_outcome_monitors_and_says_so():
    data = borrowers(1000).assign(date="2024-06-30", default=np.nan)
    options = {"config": {"data": {"date": "date"}}, "rules": "monitoring", "as_of": "2024-09-30"}
    found = Run(logistic(), data, reference=borrowers(seed=1), **options)
    assert found.raised == {"no-mature-outcomes"}
    assert found.verdict == "warn"
    assert found.status("score-drift") == "pass"
    assert found.status("pd-level") == "not_assessed"
    overdue = options | {"as_of": "2025-09-30"}  # by when the outcomes should be there
    assert Run(logistic(), data, reference=borrowers(seed=1), **overdue).verdict == "incomplete"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"as_of": "2020-01-01"}, "no rows left"),
        ({"as_of": "7"}, "must be a date"),
        ({"as_of": "2024-01-01", "date": None}, "set data.date"),
        ({"target": "pd"}, "not both"),
    ],
)
def test_a_calendar_that_cannot_be_built(settings, message):
    with pytest.raises(InputError, match=message):
        run(panel(50), **settings)


def one_cohort(times=1.0):
    data = panel(6000, worse_from="2000", times=times)
    return data[data.date == "2022-12-31"]


def test_a_stale_file_of_default_dates_neither_passes_nor_closes_a_failure():
    whole = one_cohort(times=2)
    first = run(whole, as_of="2023-12-31")
    stale = whole.assign(defaulted_on=whole.defaulted_on.where(whole.defaulted_on < "2023-07-01"))
    config = {"data": {"date": "date", "default_date": "defaulted_on", "as_of": "2023-12-31"}}
    found = Run(stale, None, LEVEL, first, score="pd", config=config)
    assert first.status("pd-level") == "fail"
    assert {"as-of-needed", "early-defaults"} <= found.raised
    assert [f.trend for f in found.findings.earlier if f.id == "pd-level"] == ["not_reassessed"]


def test_a_shorter_horizon_closes_no_failure():
    data = one_cohort(times=2)
    first = run(data, as_of="2023-12-31")
    for horizon, trends in ((6, ["not_reassessed"]), (12, [])):
        dated = {"date": "date", "default_date": "defaulted_on", "as_of": "2023-12-31"}
        config = {"data": dated | {"horizon": horizon}}
        found = Run(data, None, LEVEL, first, score="pd", config=config)
        assert [f.trend for f in found.findings.earlier if f.id == "pd-level"] == trends


def test_one_mistyped_date_of_default_matures_nothing():
    data = panel()
    data["defaulted_on"] = data.defaulted_on.where(data.defaulted_on <= "2024-12-31")
    data.loc[0, "defaulted_on"] = pd.Timestamp("2042-01-01")
    found = run(data)
    assert found.status("pd-level") == "pass"
    assert "as-of-needed" in found.raised


def test_a_mature_cohort_without_outcomes_is_a_finding():
    data = flagged(panel(300))
    data["default"] = data.default.mask(data.date == QUARTERS[-1])
    found = run(data, as_of="2025-12-31")
    assert found.status("as-of-needed") == "warn"
    assert "(3,300 rows)" in found.results.run.cautions[0]


@pytest.mark.parametrize("never", ["", "9999-12-31", "1900-01-01"])
@pytest.mark.parametrize("date", ["2022Q4", "2022-12", 202212, "Dec-22", "2022-12-31"])
def test_coarse_dates_and_codes_for_never(date, never):
    data = one_cohort()
    written = data.defaulted_on.dt.strftime("%Y-%m-%d").fillna(never)
    found = run(data.assign(date=date, defaulted_on=written), "calibration", as_of="2023-12")
    assert found.row("calibration.total")["defaults"] == data.defaulted_on.notna().sum()


def test_years_of_rating_and_default_that_are_equal_are_ambiguous():
    data = one_cohort().assign(date=2023)
    with pytest.raises(InputError, match="before or after they were rated"):
        run(data.assign(defaulted_on=data.defaulted_on.dt.year), as_of="2025")


def test_defaults_stamped_with_their_month_need_the_twelfth():
    data = one_cohort().assign(date=pd.Timestamp("2022-12-01"))
    data["defaulted_on"] = data.defaulted_on.dt.to_period("M").dt.to_timestamp()
    assert "no-mature-outcomes" in run(data, as_of="2023-11-30").raised
    total = run(data, as_of="2023-12-31").row("calibration.total")
    assert total["defaults"] == data.defaulted_on.count()


def test_a_row_from_the_next_day_leaves_the_early_reading():
    data = flagged(panel(worse_from="2023-09-30"), "2024-06-30").query("date <= '2024-06-30'")
    late = data.tail(1).assign(date=pd.Timestamp("2024-07-02"))
    assert "early-defaults" in run(pd.concat([data, late]), as_of="2024-06-30").raised


def years(factors, times=1, rows=4000):
    """Long-run PDs, in years with these values of a common factor."""
    rng = np.random.default_rng(0)
    dates = pd.date_range("2005-12-31", periods=len(factors), freq="YE")
    data = pd.DataFrame({"date": dates.repeat(rows)})
    data["pd"] = rng.choice([0.005, 0.01, 0.02, 0.08], len(data))
    threshold = stats.norm.ppf(times * data.pd) + np.sqrt(0.12) * np.repeat(factors, rows)
    return data.assign(default=(rng.normal(size=len(data)) < threshold / np.sqrt(0.88)) * 1)


def test_a_bad_year_fails_point_in_time_pds_and_not_long_run_ones():
    data = years([1.5])
    (finding,) = [f for f in run(data).findings.findings if f.id == "pd-level"]
    assert finding.status == "fail"
    assert "A bad year could explain" in finding.message
    cycle = {"philosophy": "through_the_cycle"}
    assert run(data, model=cycle).verdict == "warn"
    assert run(data, model=cycle | {"exposure_class": "revolving"}).verdict == "warn"
    assert run(years([1.5], times=4), model=cycle).verdict == "fail"


def test_over_many_years_the_year_is_the_evidence():
    unlucky = [2.4, -1, 1.8, -0.5, 0.2, 1.2]
    found = run(years(unlucky), as_of="2020-01-01")
    assert found.row("calibration.total")["observed_to_expected"] > 1.4
    assert found.verdict == "warn"
    typical = stats.norm.ppf((np.arange(12) + 0.5) / 12)
    data = years(typical, times=3)
    found = run(data, as_of="2020-01-01")
    assert found.status("pd-level") == "fail"
    gaps = (data.default - data.pd).groupby(data.date).mean()
    expected = stats.ttest_1samp(gaps, 0, alternative="greater").pvalue
    assert found.row("backtest.long_run")["long_run_p"] == pytest.approx(expected)


def test_traffic_lights_show_each_year():
    long_run = run(years([-2, 2, -2, 2, 2]), as_of="2020-01-01").row("backtest.long_run")
    assert long_run["lights"] == "green, red, green, red, red"
    fewer_greens = stats.binom.cdf(1, 5, 0.5)
    assert long_run["lights_p"] == pytest.approx(fewer_greens + 10 * 0.5**2 * 0.05**3)


def test_five_years_without_a_default_give_the_published_bounds():
    dates = pd.date_range("2015-12-31", periods=5, freq="YE")
    data = pd.concat([low_default(0).assign(date=date) for date in dates], ignore_index=True)
    grades = {"grades": {"A": 0.0003, "B": 0.001, "C": 1}}
    config = {"data": {"date": "date", "as_of": "2021-01-01"}, "decision": grades}
    found = Run(data, score="pd", only="calibration", config=config)
    bounds = [100 * row["prudent_correlated_pd"] for row in found.rows("calibration.grades")]
    assert bounds == pytest.approx([0.10, 0.12, 0.26], abs=0.01)


def low_default(outcome, name="default"):
    pds = np.repeat([0.0002, 0.0005, 0.002], [100, 400, 300])
    return pd.DataFrame({"pd": pds, name: outcome})


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("default", 0), ("default_flag", False), ("bad", "N"), ("target", "Good"), ("good", 1)],
)
def test_no_defaults_at_all_is_a_warning_with_bounds(name, outcome):
    config = {"decision": {"grades": {"A": 0.0003, "B": 0.001, "C": 1}}}
    target = {"target": name} if name == "good" else {}
    found = Run(low_default(outcome, name), score="pd", config=config, **target)
    bounds = [row["prudent_pd"] for row in found.rows("calibration.grades")]
    assert bounds == pytest.approx([1 - 0.1 ** (1 / rows) for rows in (800, 700, 300)])
    assert found.status("few-defaults") == "warn"
    assert found.status("ranking-power") == "not_assessed"
    assert found.verdict == "warn"
    assert found.results.run.samples["validation"].defaults == 0


def test_a_model_with_no_defaults_crashes_no_check_and_fails_if_many_were_expected():
    found = Run(logistic(), borrowers(500).assign(default=0), reference=borrowers(seed=1))
    assert not found.errors
    assert found.status("pd-level") == "fail"


def test_few_defaults_excuse_neither_far_too_many_nor_a_small_risky_sample():
    assert Run(low_default(np.arange(800) % 100 == 0), score="pd").verdict == "fail"
    assert Run(logistic(), borrowers(20, seed=3), LEVEL).verdict == "incomplete"
    with pytest.raises(InputError, match="every known outcome is a default"):
        Run(low_default(1), score="pd")


def test_defaults_so_far_and_those_expected_are_weighted_alike():
    data = panel(rows=4000)
    is_good = data.defaulted_on.isna()
    thinned = data.assign(w=np.where(is_good, 10, 1))[~is_good | (data.index % 10 == 0)]
    whole = run(data, "backtest", as_of="2024-06-30").row("backtest.early")
    found = run(thinned, "backtest", as_of="2024-06-30", weight="w")
    early = found.row("backtest.early")
    assert early["expected_so_far"] == pytest.approx(whole["expected_so_far"], rel=0.1)
    assert f"have had {whole['defaults']} defaults so far" in found.checks["backtest"].summary
