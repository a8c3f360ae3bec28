"""How often long-run PDs fail when defaults share a common factor: python benchmarks/cycles.py"""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import norm
from workloads import print_head, print_row

from validator.measuring.measure import measure
from validator.plan.fresh import make_plan
from validator.plan.request import Request
from validator.policy.judge import judge
from validator.provenance.ledger import Ledger

PDS = np.array([0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16])
SHARES = [0.15, 0.2, 0.25, 0.2, 0.1, 0.07, 0.03]
CYCLE = {"philosophy": "through_the_cycle"}
# Years, the truth over the PD, the asset correlation, that of one year's factor with the next's.
CASES = {
    "Right, 1 year, through the cycle": (1, 1, 0.12, 0, CYCLE),
    "Right, 3 years, through the cycle": (3, 1, 0.12, 0, CYCLE),
    "Right, 5 years": (5, 1, 0.12, 0, {}),
    "Right, 12 years": (12, 1, 0.12, 0, {}),
    "Right, 12 years, asset correlation 0.2": (12, 1, 0.2, 0, {}),
    "Right, 12 years, each correlated 0.3 with the next": (12, 1, 0.12, 0.3, {}),
    "A third of the truth, 12 years": (12, 3, 0.12, 0, {}),
    "A third of the truth, 12 years, asset correlation 0.2": (12, 3, 0.2, 0, {}),
    "Half of the truth, 12 years": (12, 2, 0.12, 0, {}),
    "Right, 1 year, taken as point in time": (1, 1, 0.12, 0, {}),
}


def history(rng, years, times, correlation, persistence, rows=3000):
    parts = []
    factor = rng.normal()
    for year in range(years):
        factor = persistence * factor + np.sqrt(1 - persistence**2) * rng.normal()
        pds = rng.choice(PDS, rows, p=SHARES)
        threshold = norm.ppf(times * pds) + np.sqrt(correlation) * factor
        default = rng.normal(size=rows) < threshold / np.sqrt(1 - correlation)
        date = pd.Timestamp(2010 + year, 12, 31)
        parts.append(pd.DataFrame({"date": date, "pd": pds, "default": default.astype(int)}))
    return pd.concat(parts, ignore_index=True)


def fails(data, model):
    config = {"model": model, "data": {"date": "date", "score_kind": "pd"}}
    only = "calibration,backtest"
    request = Request(data, score="pd", config=config, as_of="2025-12-31", only=only, format=[])
    ledger = Ledger()
    plan = make_plan(request, ledger)
    return judge(measure(plan.work, ledger), plan.policy).verdict == "fail"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print_head("PDs", "Fail")
    for number, (name, (*shape, model)) in enumerate(CASES.items()):
        rng = np.random.default_rng([options.seed, number])
        failed = sum(fails(history(rng, *shape), model) for _ in range(options.repeats))
        print_row(name, f"{failed} of {options.repeats}")
