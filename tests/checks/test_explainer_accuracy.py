from helpers import (
    Run,
    borrowers,
    logistic,
)

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def test_explainers_recover_a_known_ranking_better_than_chance():
    run = Run(
        logistic(),
        DATA,
        "explainer_accuracy",
        config={"checks": {"explainer_accuracy": {"datasets": 3}}},
    )
    assert min(row["magnitude"] for row in run.rows("explainer_accuracy.explainers")) > 0.6
    assert "not the model" in run.checks["explainer_accuracy"].summary
