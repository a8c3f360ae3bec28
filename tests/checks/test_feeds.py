"""Inputs that no longer hold what they held, and changes that only look like that."""

import numpy as np
import pytest
from helpers import FEATURES, Run, booster, borrowers, fit, linear, relabel
from pytest import approx
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from validator.report.digest import issues


def book(seed):
    """a is an amount, and the main driver; d does not matter."""
    data = borrowers(4000, seed=seed)
    return data.assign(a=np.exp(data.a / 2) * 100, month=data.index // 400)


TRAIN, DATA = book(1).assign(month=lambda X: X.month - 10), book(2)
MODEL = booster(TRAIN)
DATED = {"data": {"date": "month"}}
SHUFFLED = DATA.a.sample(frac=1, random_state=0).to_numpy()
BROKEN = {
    "is missing for 100%": DATA.assign(a=np.nan),
    "is 0 for 100%": DATA.assign(a=0.0),
    "is -999 for 70.0%": DATA.assign(a=DATA.a.mask(DATA.index % 10 < 7, -999)),
    "is 100 for 100%": DATA.assign(a=100.0),
    "is about 100 times": DATA.assign(a=DATA.a * 100),
    "is about 0.5 times": DATA.assign(a=DATA.a / 2),
    "is about -1 times": DATA.assign(a=-DATA.a),
    "has the values of b": DATA.assign(a=DATA.b, b=DATA.a),
    "alone had an AUC": DATA.assign(a=SHUFFLED),
    "is about 2,000 higher": DATA.assign(a=DATA.a + 2000),
    "lies far outside": DATA.assign(a=DATA.a**2),
}


def symptom(run, feature="a"):
    return run.row("data_quality.feeds", feature=feature)["symptom"]


@pytest.mark.parametrize("words", BROKEN)
def test_a_main_driver_with_a_broken_feed_fails_and_leads_its_symptoms(words):
    only = "data_quality,discrimination,calibration,drift,overfit"
    run = Run(MODEL, BROKEN[words], only, reference=TRAIN)
    assert symptom(run).startswith(words)
    (issue,) = [issue for issue in issues(run.findings) if issue.gravest.open]
    assert (issue.rule.id, run.status("broken-feed:a")) == ("broken-feed", "fail")


def test_importance_is_that_of_the_earlier_values():
    model = fit(make_pipeline(SimpleImputer(), LogisticRegression(max_iter=500)), TRAIN)
    run = Run(model, DATA.assign(b=0.0, d=0.0), "data_quality", reference=TRAIN)
    effects = np.abs(model[-1].coef_[0]) * (TRAIN[FEATURES] - TRAIN[FEATURES].mean()).abs().mean()
    reliance = run.row("data_quality.feeds", feature="b")["reliance"]
    assert reliance == approx(effects["b"] / effects.sum(), abs=0.04)
    assert (run.status("broken-feed:b"), run.status("broken-feed:d")) == ("fail", "warn")


@pytest.mark.parametrize("reference", [TRAIN, None])
def test_a_feed_that_dies_in_the_latest_period_fails(reference):
    data = DATA.assign(a=DATA.a.mask(DATA.month == 9, 0))
    run = Run(MODEL, data, "data_quality", reference=reference, config=DATED)
    assert run.row("data_quality.feeds", feature="a")["where"] == "In the latest rows (from 9 on),"
    assert run.verdict == "fail"


def test_a_baseline_stands_in_for_the_development_data_for_as_long_as_the_feed_is_broken():
    run = Run(MODEL, DATA, "data_quality")
    for _ in range(2):
        run = Run(MODEL, BROKEN["is about 100 times"], "data_quality", baseline=run)
        assert run.status("broken-feed:a") == "fail"


def test_with_no_earlier_data_an_empty_driver_still_stops_the_run():
    dead = DATA.assign(a=np.nan)
    regression = fit(make_pipeline(SimpleImputer(), LogisticRegression(max_iter=500)), TRAIN)
    assert Run(MODEL, dead, "data_quality").verdict == "fail"
    assert Run(regression, dead, "data_quality").verdict == "incomplete"


def test_a_constant_driver_is_weighed_though_the_data_never_vary_it():
    first = Run(MODEL, DATA, "data_quality")
    for baseline in (None, first):
        assert Run(MODEL, DATA.assign(a=0.0), "data_quality", baseline).verdict == "fail"


def test_a_real_move_to_larger_amounts_and_a_tighter_policy_are_no_broken_feed():
    def truth(X):
        return linear(X.assign(a=2 * np.log(X.a / 100)))

    for data in (relabel(DATA.assign(a=DATA.a * 1.7), truth), DATA[DATA.a < 110]):
        assert Run(MODEL, data, "data_quality", reference=TRAIN).status("broken-feed:a") == "pass"


@pytest.mark.parametrize("config", [DATED, None])
def test_an_input_that_is_one_number_a_month_is_not_dead(config):
    train = TRAIN.assign(d=np.sin(TRAIN.month))
    model = booster(relabel(train, lambda X: X.d * 2 + X.b))
    run = Run(model, DATA.assign(d=0.31, month=11), "data_quality", reference=train, config=config)
    assert run.status("broken-feed:d") == "pass"


@pytest.mark.parametrize(("lost_from", "status"), [(8, "fail"), (99, "pass")])
def test_a_model_that_no_longer_ranks_in_the_latest_periods_fails(lost_from, status):
    unrelated = DATA["default"].sample(frac=1, random_state=0).to_numpy()
    data = DATA.assign(default=np.where(DATA.month >= lost_from, unrelated, DATA["default"]))
    run = Run(MODEL, data, "discrimination", config=DATED)
    assert run.status("ranking-lost") == status
    assert status == "pass" or run.row("discrimination.latest")["since"] == "8"


def test_a_feed_that_breaks_for_one_channel_is_found_there():
    data = DATA.assign(channel=np.where(DATA.index % 5 < 2, "broker", "branch"))
    data["a"] = data.a.mask((data.channel == "broker") & (data.month > 5), data.a / 12)
    config = {"data": {"date": "month", "segments": ["channel"]}}
    run = Run(MODEL, data, "data_quality", reference=TRAIN, config=config)
    assert run.row("data_quality.feeds", feature="a")["where"].endswith("of channel broker,")
    assert run.row("data_quality.feeds", feature="a")["feed_loss"] == approx(0.4)
    assert run.verdict == "fail"


@pytest.mark.parametrize(("value", "status"), [(30.0, "fail"), (np.nan, "warn")])
def test_a_partly_stuck_driver_fails_only_if_the_outcomes_show_harm(value, status):
    model = fit(make_pipeline(SimpleImputer(), LogisticRegression(max_iter=500)), TRAIN)
    data = DATA.assign(a=DATA.a.mask(DATA.index % 3 == 0, value))
    assert Run(model, data, "data_quality", reference=TRAIN).status("broken-feed:a") == status


def test_a_part_of_the_book_is_told_from_a_flag_that_is_stuck():
    train, data = (
        relabel(rows.assign(a=(rows.a > 110).astype(int)), lambda X: 1.5 * X.a - X.b - 2, seed)
        for seed, rows in enumerate((TRAIN, DATA))
    )
    model = booster(train)
    for rows, status in ((data[data.a == 0], "note"), (data.assign(a=0), "fail")):
        assert Run(model, rows, "data_quality", reference=train).status("broken-feed:a") == status


def test_more_applicants_with_a_missing_value_that_the_model_has_learnt_are_no_dead_feed():
    def with_thin_files(data, share, seed):
        thin = data.assign(a=data.a.mask(data.index % 100 < share))
        return relabel(thin, lambda X: np.where(X.a.isna(), 0, X.a / 50 - 4), seed)

    train = with_thin_files(TRAIN, 15, 1)
    run = Run(booster(train), with_thin_files(DATA, 70, 2), "data_quality", reference=train)
    assert run.status("broken-feed:a") == "note"


def test_months_on_book_may_pass_the_development_range():
    def truth(X):
        return X.b - 1 - 0.06 * X.a

    train = relabel(TRAIN.assign(a=TRAIN.index % 12 + 1), truth)
    later = relabel(DATA.assign(a=DATA.index % 12 + 29), truth, seed=3)
    model = fit(LogisticRegression(), train)
    assert Run(model, later, "data_quality", reference=train).verdict == "warn"


def test_earlier_rows_that_were_really_missing_do_not_vouch_for_a_feed_that_died():
    def thin(data, seed):
        gappy = data.assign(a=data.a.mask(data.index % 5 == 0))
        return relabel(gappy, lambda X: np.where(X.a.isna(), 0, X.a / 50 - 4), seed)

    train, data = thin(TRAIN, 1), thin(DATA, 2)
    data["a"] = data.a.mask(data.month >= 8)
    assert (
        Run(booster(train), data, "data_quality", reference=train, config=DATED).verdict == "fail"
    )


@pytest.mark.parametrize("words", ["is about 0.5 times", "is about 100 times", "is about 2,000"])
def test_outcomes_tell_against_a_changed_input_of_a_model_that_gives_points(words):
    def points(X):
        return 600 - 40 * MODEL.predict(X, output_margin=True)

    config = {"data": {"score_kind": "higher_is_safer"}, "model": {"features": FEATURES}}
    (data,) = [data for start, data in BROKEN.items() if start.startswith(words)]
    run = Run(points, data, "data_quality", reference=TRAIN, config=config)
    assert symptom(run).startswith(words)


def test_a_real_change_of_scale_is_no_fault_in_a_model_that_gives_points():
    def points(X):
        return 600 - 40 * linear(X)

    doubled = borrowers(4000, seed=2).assign(a=lambda X: 2 * X.a)
    config = {"data": {"score_kind": "higher_is_safer"}, "model": {"features": FEATURES}}
    data = relabel(doubled, linear)
    run = Run(points, data, "data_quality", reference=borrowers(4000, seed=1), config=config)
    assert "times" not in (symptom(run) or "")
