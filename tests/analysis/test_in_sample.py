import pytest
from helpers import (
    Run,
    booster,
    borrowers,
    relabel,
)

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


@pytest.mark.parametrize("given_as_reference", [False, True])
def test_training_rows_are_called_in_sample_and_no_challenger_sees_its_test_rows(
    given_as_reference,
):
    noise = relabel(DATA[:1500], lambda X: 0 * X.a)
    twice = noise.loc[
        noise.index.repeat(2)
    ]  # a fold that held a copy of a test row would learn its outcome
    model = booster(twice, n_estimators=100, max_depth=6)
    run = Run(
        model,
        twice,
        "gam_benchmark,scorecard_benchmark",
        reference=twice if given_as_reference else None,
    )
    assert run.results.run.sample_status == "in_sample" and "looks-in-sample" in run.raised
    assert (
        max(row["test_ar"] for row in run.rows("gam_benchmark.rungs")) < 0.12
    )  # four standard errors
    assert run.row("scorecard_benchmark.total")["scorecard_ar"] < 0.12


def test_held_out_rows_are_unknown_without_a_reference_and_out_of_sample_with_one():
    model = booster(TRAIN)
    assert [
        Run(model, DATA, "gam_benchmark", reference=given).results.run.sample_status
        for given in (None, TRAIN)
    ] == ["unknown", "out_of_sample"]


def test_a_model_fitted_on_more_data_is_not_called_in_sample_or_failed():
    model = booster(borrowers(30_000, seed=7), n_estimators=150, max_depth=4)
    run = Run(model, borrowers(600, seed=3), "gam_benchmark")
    assert "more data" in run.checks["gam_benchmark"].summary
    assert run.results.run.sample_status == "unknown" and run.status("gam-comparison") in (
        "note",
        "not_assessed",
    )


@pytest.mark.parametrize("seen", [True, False])
def test_page_one_says_the_same_whichever_checks_run(seen):
    train = borrowers(1500, seed=7)
    model = booster(train, n_estimators=100, max_depth=6)
    data = train if seen else borrowers(1500, seed=8)
    runs = [Run(model, data, only).results.run for only in ("discrimination", "gam_benchmark")]
    assert runs[0].sample_status == ("in_sample" if seen else "unknown")
    assert runs[0].sample_note == runs[1].sample_note
