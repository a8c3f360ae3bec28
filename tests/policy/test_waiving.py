from functools import cache
from pathlib import Path

import pytest
from helpers import Run, borrowers, cli, stored

from validator.policy.lives import lives

RULE = {
    "id": "level",
    "metric": "calibration.mean_pd",
    "warn": {"above": 0.1, "below": 0.05},
    "fail": {"above": 0.3},
}
LOW, WARNING, LARGER_WARNING, FAILURE = 0.02, 0.15, 0.25, 0.4
AS_IN_0_1 = {"finding": "level", "reason": "Known.", "approver": "Board", "expires": "2999-01-01"}


@cache
def book(mean_pd):
    data = borrowers(200)
    return data.assign(pd=mean_pd * (1 + (data.a - data.a.mean()) / 100))


def run(mean_pd, baseline=None, waived=True, version=None, **terms):
    config = {"waivers": [AS_IN_0_1 | terms] if waived else [], "model": {"version": version}}
    rules = {"rules": [RULE]}
    return Run(book(mean_pd), None, "calibration", baseline, score="pd", config=config, rules=rules)


@pytest.mark.parametrize(
    ("mean_pd", "terms", "status"),
    [
        (WARNING, {}, "waived"),
        (FAILURE, {}, "fail"),
        (FAILURE, {"severity": "warn"}, "fail"),
        (FAILURE, {"severity": "fail"}, "waived"),
        (WARNING, {"severity": "fail"}, "waived"),
        (WARNING, {"ceiling": 0.2}, "waived"),
        (LARGER_WARNING, {"ceiling": 0.2}, "warn"),
        (FAILURE, {"severity": "fail", "ceiling": 0.35}, "fail"),
        (LOW, {"ceiling": 0.2}, "warn"),
        (LOW, {"floor": 0.01}, "waived"),
        (LOW, {"floor": 0.03}, "warn"),
        (WARNING, {"floor": 0.01}, "warn"),
    ],
)
def test_a_waiver_covers_its_severity_and_its_bounds(mean_pd, terms, status):
    judged = run(mean_pd, **terms)
    assert judged.status("level") == status
    assert bool(judged.findings.waiver_notes) == (status != "waived")


def test_a_waiver_of_a_warning_never_comes_to_cover_a_failure():
    history = [run(WARNING)]
    for _ in range(3):
        history.append(run(FAILURE, history[-1]))
    assert [judged.verdict for judged in history] == ["pass", "fail", "fail", "fail"]
    assert "severity: fail" in history[-1].findings.waiver_notes[0]


def test_a_waiver_granted_after_a_failure_covers_it_and_says_so():
    history = [run(FAILURE, waived=False)]
    for _ in range(2):
        history.append(run(FAILURE, history[-1]))
        assert history[-1].status("level") == "waived"
        assert "states no severity" in history[-1].findings.waiver_notes[0]
    (life,) = lives(history)
    assert [(place, waiver.approver) for place, waiver in life.waivers] == [(1, "Board")]


def test_a_waiver_does_not_follow_an_error_to_the_other_side():
    history = [run(LOW)]
    for _ in range(2):
        history.append(run(WARNING, history[-1]))
    assert [judged.status("level") for judged in history] == ["waived", "warn", "warn"]
    assert history[1].findings.findings[0].trend == "worse"
    assert run(WARNING, history[-1], ceiling=0.2).status("level") == "waived"


def test_the_old_models_failure_grants_nothing_to_the_new_one():
    first = run(FAILURE, waived=False, version="1")
    assert run(FAILURE, first, version="2").verdict == "fail"
    second = run(WARNING, run(WARNING, version="1"), version="2")
    assert "granted for the old model" in second.findings.waiver_notes[0]


def test_a_stored_failure_can_be_waived_by_a_file_of_release_0_1():
    book(FAILURE).to_parquet("data.parquet")
    Path("rules.yaml").write_text(str({"rules": [RULE]}))
    Path("waivers.yaml").write_text(str({"waivers": [AS_IN_0_1]}))
    options = ("--score", "pd", "--only", "calibration", "--rules", "rules.yaml")
    assert cli("data.parquet", *options, "--format", "junit", "--out", "run") == 1
    assert cli("report", "run", "--waivers", "waivers.yaml", "--format", "junit", "--out", "b") == 0
    assert stored("b")["findings"][0]["unwaived"] == "fail"
