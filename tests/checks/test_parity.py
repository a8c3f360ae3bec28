from helpers import (
    Run,
    borrowers,
    true_pd,
)

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_parity_allows_rounding_and_nothing_more():
    theirs = true_pd(DATA).round(4)
    assert Run(true_pd, DATA.assign(s=theirs), "parity", score="s").verdict == "pass"
    run = Run(true_pd, DATA.assign(s=theirs + 0.001 * (DATA.index == 9)), "parity", score="s")
    assert run.verdict == "fail" and run.row("parity.total")["mismatch_share"] == 1 / len(DATA)
