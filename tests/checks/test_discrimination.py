import re

import pandas as pd
from helpers import Run, borrowers, logistic, true_pd
from pytest import approx
from scipy import stats
from scipy.special import expit

DATA = borrowers(6000)


def test_a_model_of_noise_fails_and_too_few_defaults_are_no_pass():
    assert Run(lambda X: expit(X.d - 1), DATA, "discrimination").status("ranking-power") == "fail"
    few = Run(logistic(), DATA[:15], "discrimination,calibration")
    assert few.verdict == "incomplete"
    assert not few.findings.count("pass")


def test_repeated_rows_of_a_borrower_do_not_narrow_the_interval():
    def lower_end(data):
        run = Run(true_pd, data, "discrimination", config={"data": {"id": "firm"}})
        return run.row("discrimination.total")["auc_low"]

    once = DATA[:1000].assign(firm=range(1000))
    assert lower_end(pd.concat([once] * 4)) == approx(lower_end(once), abs=1e-4)


def test_ks_and_the_riskiest_fifth():
    run = Run(true_pd, DATA, "discrimination")
    pds = true_pd(DATA)
    bad = DATA["default"] == 1
    caught = bad[pds > pds.quantile(0.8)].sum() / bad.sum()
    assert run.row("discrimination.total")["ks"] == approx(
        stats.ks_2samp(pds[bad], pds[~bad]).statistic
    )
    told = re.search(r"holds (.+)% of the defaults", run.checks["discrimination"].summary)
    assert float(told[1]) == approx(100 * caught, abs=0.05)
