"""Validation rows that are not new, and rows that are there twice."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, linear, logistic, relabel
from pytest import approx

TRAIN = borrowers(4000, seed=1).assign(firm=np.arange(4000), year=2023)
FRESH = borrowers(4000, seed=2).assign(firm=np.arange(4000, 8000), year=2023)
BY_ID = {"data": {"id": "firm"}}
BY_ID_AND_DATE = {"data": {"id": "firm", "date": "year"}}


def changed(data, noise):
    factors = 1 + noise * np.random.default_rng(3).normal(size=(len(data), 4))
    return data.assign(**(data[FEATURES] * factors))


def checked(data, config=None, reference=TRAIN):
    return Run(logistic(), data, "leakage", reference=reference, config=config)


@pytest.mark.parametrize(
    ("data", "config"),
    [
        (changed(TRAIN, 0.01), None),
        (changed(TRAIN, 0.3), BY_ID),
        (changed(TRAIN, 0.3), BY_ID_AND_DATE),
        (changed(TRAIN, 0.01).assign(firm=FRESH.firm), BY_ID),
        (TRAIN.round(2), None),
    ],
)
def test_the_same_borrowers_and_outcomes_are_in_sample_though_their_values_changed(data, config):
    run = checked(data, config)
    assert (run.verdict, run.results.run.sample_status) == ("incomplete", "in_sample")
    assert run.row("leakage.samples")["changed_overlap"] == approx(1, abs=0.1)


def test_the_share_of_changed_copies_is_estimated():
    run = checked(pd.concat([changed(TRAIN[:2000], 0.005), FRESH[:2000]]))
    assert run.row("leakage.samples")["changed_overlap"] == approx(0.5, abs=0.1)


NEXT_YEAR = relabel(changed(TRAIN, 0.02), linear, seed=9).assign(year=2024)


@pytest.mark.parametrize(
    ("data", "config", "note"),
    [
        (FRESH, None, "Out of sample"),
        (NEXT_YEAR, BY_ID_AND_DATE, "Out of time: 100% of the ids"),
        (NEXT_YEAR, BY_ID, "The rows and outcomes are new, but 100% of the ids"),
        (FRESH.assign(firm=TRAIN.firm), BY_ID, "The rows and outcomes are new"),
        (relabel(TRAIN, linear, seed=9), None, "Out of sample"),
    ],
)
def test_later_dates_and_new_outcomes_are_not_in_sample(data, config, note):
    run = checked(data, config)
    assert run.verdict == "pass"
    assert run.results.run.sample_note.startswith(note)


def test_an_outcome_that_few_features_settle_is_not_taken_for_copies():
    before, now = (relabel(data, lambda X: 30 * X.a * X.b) for data in (TRAIN, FRESH))
    assert checked(now, reference=before).row("leakage.samples")["changed_overlap"] < 0.05


@pytest.mark.parametrize("only", ["discrimination", "leakage,discrimination,calibration"])
@pytest.mark.parametrize("reference", [None, TRAIN])
def test_a_model_that_has_memorised_its_rows_is_incomplete_and_is_not_called_a_leak(
    only, reference
):
    model = booster(TRAIN, n_estimators=200, max_depth=8)
    assert Run(model, TRAIN, only, reference=reference).verdict == "incomplete"


@pytest.mark.parametrize("times", [2, 10, 40])
def test_copies_are_raised_and_add_no_precision(times):
    once = Run(logistic(), FRESH[:200], "data_quality,discrimination")
    run = Run(logistic(), pd.concat([FRESH[:200]] * times), "data_quality,discrimination")
    assert run.row("data_quality.repeats")["repeated_share"] == approx(1 - 1 / times)
    assert "repeated-rows" in run.raised - once.raised
    low = once.row("discrimination.total")["auc_low"]
    assert run.row("discrimination.total")["auc_low"] == approx(low, abs=0.002)


@pytest.mark.parametrize(
    "data",
    [
        FRESH.round(),
        relabel(pd.concat([FRESH[:500]] * 6, ignore_index=True), linear),
        FRESH.assign(**FRESH[FEATURES].mask(FRESH.firm % 10 == 0, -9)),
    ],
    ids=["coarse features", "outcomes of their own", "a heap with no record"],
)
def test_borrowers_who_only_look_alike_are_not_copies(data):
    assert "repeated-rows" not in Run(logistic(), data, "data_quality").raised


def test_rows_that_return_under_new_ids_and_dates_are_development_rows():
    migrated = TRAIN[:1600].assign(firm=np.arange(9000, 10_600))
    run = checked(pd.concat([migrated, FRESH[:2400]]).assign(year=2024), BY_ID_AND_DATE)
    assert run.row("leakage.samples")["row_overlap"] == approx(0.4)


@pytest.mark.parametrize("copied", [0, 300, 900])
def test_copies_are_counted_beyond_the_matches_that_chance_gives(copied):
    before, now = (data.assign(**(data[FEATURES] * 6).round() / 6) for data in (TRAIN, FRESH))
    run = checked(pd.concat([before[:copied], now]), reference=before)
    assert run.row("leakage.samples")["row_overlap"] == approx(copied / (4000 + copied), abs=0.012)


def test_the_very_same_rows_are_in_sample_whatever_their_date_and_with_scores_alone():
    assert checked(TRAIN.assign(year=2024), BY_ID_AND_DATE).verdict == "incomplete"
    scored = TRAIN.assign(pd=logistic().predict_proba(TRAIN[FEATURES])[:, 1])
    run = Run(scored[:2000], None, "leakage,discrimination", score="pd", reference=scored)
    assert (run.verdict, run.status("ranking-power")) == ("incomplete", "not_assessed")
