import pandas as pd
import pytest
from helpers import Run, booster, borrowers, logistic, true_pd

DATED = {"date": "day"}
RULES = {"unchanged-extract", "outdated-extract", "lagging-extract"}


def extract(day="2026-03-31", seed=0):
    data = borrowers(400, seed=seed)
    return data.assign(pd=true_pd(data), day=pd.Timestamp(day) if isinstance(day, str) else day)


def run(data, baseline=None, **settings):
    config = {"data": settings}
    return Run(data, None, "data_quality,drift", baseline, score="pd", config=config)


def test_the_same_rows_are_known_in_another_order_and_format():
    extract().sample(frac=1, random_state=0).to_csv("again.csv", index=False)
    again = run("again.csv", run(extract(), **DATED), **DATED)
    assert again.status("unchanged-extract") == "warn"
    assert again.status("score-drift") == "not_assessed"
    assert again.checks["drift"].status == "not_applicable"
    fresh = run(extract("2026-06-30", seed=1), again, **DATED)
    assert not fresh.raised
    assert fresh.status("score-drift") == "pass"
    assert {finding.trend for finding in fresh.findings.earlier} == {"closed"}


def test_the_same_rows_are_known_under_another_model():
    data = borrowers(400)
    first = Run(logistic(), data, "data_quality,drift")
    second = Run(booster(data), data, "data_quality,drift", first)
    assert second.status("unchanged-extract") == "warn"
    assert second.checks["drift"].status == "not_applicable"


def test_new_dates_alone_make_no_new_extract():
    again = run(extract("2026-06-30"), run(extract(), **DATED), **DATED)
    assert again.status("unchanged-extract") == "warn"


def test_new_outcomes_make_a_new_extract():
    first = run(extract().assign(default=lambda X: X.default.mask(X.index > 200)))
    assert run(extract(), first).status("unchanged-extract") == "pass"


def test_development_data_that_are_the_validation_data_pass_nothing():
    data = borrowers(400)
    circular = Run(logistic(), data, "drift", reference=data)
    assert "pass" not in {finding.status for finding in circular.findings.findings}


@pytest.mark.parametrize(
    ("before", "now", "raised"),
    [
        ("2026-03-31", "2026-04-01", set()),
        ("2026-03-31", "2026-03-31", {"outdated-extract"}),
        ("2026-03-31", "2025-12-31", {"outdated-extract"}),
        (9, 10, set()),
        (10, 9, {"outdated-extract"}),
    ],
)
def test_the_latest_date_must_advance(before, now, raised):
    first = run(extract(before), **DATED)
    assert run(extract(now, seed=1), first, **DATED).raised & RULES == raised


@pytest.mark.parametrize(
    ("day", "as_of", "status"),
    [
        ("2025-12-31", "2026-12-31", "pass"),
        ("2025-12-31", "2027-03-31", "pass"),
        ("2025-12-31", "2027-06-30", "warn"),
        (20, "24", "pass"),
        (20, "25", "warn"),
    ],
)
def test_the_data_may_end_a_horizon_and_a_quarter_before_the_as_of_date(day, as_of, status):
    assert run(extract(day), as_of=as_of, **DATED).status("lagging-extract") == status
