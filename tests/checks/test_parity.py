from helpers import Run, borrowers, true_pd
from pytest import approx

DATA = borrowers(6000)


def test_parity_allows_rounding_and_nothing_more():
    theirs = true_pd(DATA).round(4)
    assert Run(true_pd, DATA.assign(s=theirs), "parity", score="s").verdict == "pass"
    run = Run(true_pd, DATA.assign(s=theirs + 0.001 * (DATA.index == 9)), "parity", score="s")
    assert run.verdict == "fail"
    assert run.row("parity.total")["mismatch_share"] == 1 / len(DATA)


def test_rows_that_the_developer_left_unscored_prevent_a_pass():
    theirs = true_pd(DATA).mask(DATA.index < 7)
    run = Run(true_pd, DATA.assign(s=theirs), "parity", score="s")
    assert run.row("parity.total")["rows"] == len(DATA) - 7
    assert "no score for 7 more rows" in run.checks["parity"].summary
    assert not run.findings.count("pass")


def test_the_largest_and_the_mean_gap():
    theirs = true_pd(DATA) + 0.01 * (DATA.index == 9)
    total = Run(true_pd, DATA.assign(s=theirs), "parity", score="s").row("parity.total")
    assert total["largest_gap"] == approx(0.01)
    assert total["mean_gap"] == approx(0.01 / len(DATA))
