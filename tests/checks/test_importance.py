from helpers import (
    Run,
    borrowers,
    linear,
    relabel,
)
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_importance_names_what_only_the_black_box_uses_and_groups_twins():
    def truth(X):
        return linear(X) + 1.5 * X.c * X.d - 0.4 * X.c

    run = Run(function(truth), borrowers(4000, truth), "importance,gam_benchmark")
    assert {row["feature"] for row in run.rows("importance.features") if row["black_box_only"]} == {
        "c",
        "d",
    }
    twins = relabel(DATA.assign(d=DATA.a + 0.1 * DATA.d), linear)
    group = Run(function(lambda X: linear(X) + 0.6 * (X.d - X.a)), twins, "importance").rows(
        "importance.groups"
    )[0]
    assert group["group"] == "a and d" and group["group_drop"] > group["sum_of_drops"]
