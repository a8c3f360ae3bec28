import pytest
from hypothesis import given
from hypothesis import strategies as st

from validator.policy.loosening import how_loosened
from validator.policy.rules import Rule

LIMITS = st.none() | st.integers(0, 5)


def rule(warn=None, fail=None, **more):
    levels = {"warn": warn, "fail": fail}
    limits = {name: {"above": limit} for name, limit in levels.items() if limit is not None}
    return Rule(id="r", metric="drift.psi", **limits, **more)


def severity(warn, fail, value):
    if fail is not None and value > fail:
        return 2
    return int(warn is not None and value > warn)


@given(old=st.tuples(LIMITS, LIMITS), new=st.tuples(LIMITS, LIMITS))
def test_a_rule_is_loosened_exactly_if_some_value_fares_better(old, new):
    values = [step / 2 for step in range(-1, 13)]
    fares_better = any(severity(*new, value) < severity(*old, value) for value in values)
    assert bool(how_loosened(rule(*old), rule(*new))) == fares_better


def test_a_warning_that_becomes_a_failure_is_not_loosened():
    assert how_loosened(rule(warn=1), rule(fail=1)) is None


@pytest.mark.parametrize(("features", "loosened"), [("a", True), ("ab", False), ("abc", False)])
def test_a_rule_for_fewer_subjects_is_loosened(features, loosened):
    old, new = (rule(1, where={"feature": list(names)}) for names in ("ab", features))
    assert bool(how_loosened(old, new)) == loosened
