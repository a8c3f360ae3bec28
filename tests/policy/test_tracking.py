import pytest
from helpers import Run, borrowers, linear, logistic, relabel

from validator.policy.findings import JudgedRun

DATA = borrowers()


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def after(earlier, data, only="calibration", **options):
    return Run(
        logistic(),
        data,
        only,
        baseline=earlier and JudgedRun(results=earlier.results, findings=earlier.findings),
        **options,
    )


def level(run):
    return next(f for f in (*run.findings.earlier, *run.findings.findings) if f.id == "pd-level")


def test_a_finding_is_new_repeated_worse_forgotten_by_no_skip_and_closed():
    history = [after(None, DATA)]
    for data, only in (
        (shifted(0.45), "calibration"),
        (shifted(0.45), "calibration"),
        (shifted(1.5), "calibration"),
        (DATA, "discrimination"),
        (DATA, "calibration"),
    ):
        history.append(after(history[-1], data, only))
    assert [level(run).trend for run in history[1:]] == [
        "new",
        "repeated",
        "worse",
        "not_reassessed",
        "closed",
    ]
    assert (
        level(history[4]).since == history[1].results.run.created
        and level(history[3]).previous == level(history[2]).value
    )


def test_a_rule_can_bound_a_change():
    first = after(None, DATA, "discrimination")
    assert (
        "ranking-decline"
        in after(first, relabel(DATA, lambda X: 0.6 * linear(X)), "discrimination").raised
    )
    assert after(first, DATA, "discrimination").status("ranking-decline") == "pass"


@pytest.mark.parametrize(
    ("change", "loosened"),
    [
        ({"warn": {"below": 0.65}}, True),
        ({"warn": {"below": 0.75}}, False),
        ({"enabled": False}, True),
        ({"required": False}, True),
        ({"fail": None}, True),
        ({"min_evidence": {"defaults": 500}}, True),
        ({"why": "Reworded."}, False),
    ],
)
def test_a_loosened_rule_is_called_out(change, loosened):
    rules = {"extends": "default", "rules": [{"id": "ranking-power"} | change]}
    assert (
        bool(
            after(
                after(None, DATA, "discrimination"), DATA, "discrimination", rules=rules
            ).findings.changes.loosened
        )
        == loosened
    )


def test_other_parameters_are_not_compared_silently():
    second = after(
        after(None, DATA), DATA, config={"checks": {"calibration": {"asset_correlation": 0.2}}}
    )
    assert (
        "asset_correlation" in second.findings.changes.not_comparable["calibration"]
        and level(second).previous is None
    )
