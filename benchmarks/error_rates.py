"""How often the default rules miss a planted defect, and how often they flag a sound model.

    python benchmarks/error_rates.py [--seed 1] [--repeats 20] [--sound-repeats 5]

The thresholds were set on seed 0; the documented figures use seed 1.
"""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from scenarios import DEFECTS, SOUND, Scenario
from workloads import print_head, print_row

from validator import InputError
from validator.checks import BUILT_IN
from validator.measuring.measure import measure
from validator.plan.fresh import make_plan
from validator.plan.request import Request
from validator.policy.judge import judge
from validator.policy.packs import load_pack
from validator.provenance.ledger import Ledger

JUDGED = load_pack("default", {name: check.tables for name, check in BUILT_IN.items()}).checks
SIZES, RATES = (1_000, 5_000, 20_000, 200_000), (0.01, 0.05, 0.25)
DEFECT_SIZES = ((1_000, 0.05), (4_000, 0.05), (20_000, 0.05))


def findings(scenario, build, only=None):
    # No rule reads the price of monotonicity, or the checks that are left out.
    checks = {"scorecard_benchmark": {"price_of_monotonicity": False}}
    request = Request(
        build(scenario),
        scenario.validation,
        reference=scenario.development,
        config=(scenario.config or {}) | {"checks": checks},
        only=only or JUDGED,
        format=[],
    )
    ledger = Ledger()
    plan = make_plan(request, ledger)
    results = measure(plan.work, ledger)
    crashed = [
        f"{name}: {check.reason}"
        for name, check in results.checks.items()
        if check.status == "error"
    ]
    assert not crashed, crashed
    return judge(results, plan.policy)


def detected(name, rows, rate, seed):
    build, check, rules, subject = DEFECTS[name]
    judged = findings(Scenario(rows, rate, seed), build, [check])
    return any(f.open and f.rule in rules and subject in (f.subject or "") for f in judged.findings)


def alarms(name, rows, rate, seed):
    scenario = Scenario(rows, rate, seed)
    try:
        judged = findings(scenario, SOUND[name])
    except InputError:
        if scenario.validation["default"].any():
            raise
        return "incomplete", set()
    return judged.verdict, {(f.rule, f.status) for f in judged.findings if f.open}


def detection_table(pool, seed, repeats):
    print_head(
        "Defect", *(f"{rows:,} rows, {rows * rate:.0f} defaults" for rows, rate in DEFECT_SIZES)
    )
    for number, name in enumerate(DEFECTS):
        runs = [
            [
                pool.submit(detected, name, rows, rate, [seed, number, rows, i])
                for i in range(repeats)
            ]
            for rows, rate in DEFECT_SIZES
        ]
        print_row(name, *(f"{sum(run.result() for run in size)} of {repeats}" for size in runs))


def false_alarm_tables(pool, seed, repeats, sizes):
    print_head("Rows", "Sound models", "Failed", "Incomplete", "Median warnings", "Most warnings")
    by_rule = {}
    for rows in sizes:
        cases = list(product(SOUND, RATES, range(repeats)))
        runs = [
            pool.submit(alarms, name, rows, rate, [seed, 99, rows, i])
            for i, (name, rate, _) in enumerate(cases)
        ]
        verdicts, raised = zip(*(run.result() for run in runs), strict=True)
        warnings = [len({rule for rule, _ in found}) for found in raised]
        print_row(
            f"{rows:,}",
            len(runs),
            verdicts.count("fail"),
            verdicts.count("incomplete"),
            f"{np.median(warnings):g}",
            max(warnings),
        )
        by_rule[rows] = Counter(alarm for found in raised for alarm in found)
    print()
    print_head("Rule", "Status", *(f"{rows:,} rows" for rows in sizes))
    for alarm in sorted(set().union(*by_rule.values())):
        print_row(f"`{alarm[0]}`", alarm[1], *(by_rule[rows][alarm] for rows in sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=20, help="of each defect at each size")
    parser.add_argument(
        "--sound-repeats",
        type=int,
        default=5,
        help="of each kind of sound model at each size and default rate",
    )
    parser.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        default=SIZES,
        help="of the sound models' validation samples",
    )
    parser.add_argument("--processes", type=int)
    chosen = parser.parse_args()
    os.environ.update(
        dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    )
    with ProcessPoolExecutor(chosen.processes, get_context("spawn")) as pool:
        if chosen.repeats:
            detection_table(pool, chosen.seed, chosen.repeats)
            print()
        if chosen.sound_repeats:
            false_alarm_tables(pool, chosen.seed, chosen.sound_repeats, chosen.sizes)
