"""How often the default rules miss a defect, let an unusable model through, or stop a sound one.

    python benchmarks/error_rates.py sound defects [--seed 2] [--repeats 5]
    python benchmarks/error_rates.py blind_first --seed 1 --repeats 1

Each name is a module of trials. The rules were set on seeds 0 and 1.
"""

import argparse
import os
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context

import numpy as np
from fitting_rules import FITTING
from workloads import print_head, print_row

from validator.checks import BUILT_IN
from validator.measuring.measure import measure
from validator.plan.fresh import make_plan
from validator.plan.request import Request
from validator.policy.judge import judge
from validator.policy.packs import load_pack
from validator.provenance.ledger import Ledger
from validator.report.digest import issues

JUDGED = load_pack("default", {name: check.tables for name, check in BUILT_IN.items()}).checks


@dataclass(frozen=True)
class Outcome:
    verdict: str
    raised: bool  # by a fitting rule, about the right feature
    cause_first: bool
    alarms: list[str]  # the rules that warned or failed
    crashed: bool
    lines: list[str]  # the findings, as page one orders them

    @property
    def stopped(self):
        return self.verdict in ("fail", "incomplete")


def findings(submission):
    # No rule reads the price of monotonicity, or the checks that are left out.
    checks = {"scorecard_benchmark": {"price_of_monotonicity": False}}
    config = submission.config | {"checks": checks | submission.config.get("checks", {})}
    given = [part for part in (submission.model, submission.validation) if part is not None]
    request = Request(
        *given, reference=submission.development, config=config, only=JUDGED, format=[]
    )
    ledger = Ledger()
    plan = make_plan(request, ledger)
    results = measure(plan.work, ledger)
    return judge(results, plan.policy)


def fits(trial, finding):
    if trial.kind is None or finding.rule not in FITTING[trial.kind]:
        return False
    return not (trial.about and finding.features) or bool(set(trial.about) & set(finding.features))


def run(module, name, seed):
    trial = next(trial for trial in import_module(module).TRIALS if trial.name == name)
    judged = findings(trial.build(np.random.default_rng([*seed, zlib.crc32(name.encode())])))
    shown = [issue for issue in issues(judged) if issue.gravest.open]
    lines = [f"{issue.gravest.level} {issue.worst.id}: {issue.worst.message}" for issue in shown]
    return Outcome(
        verdict=judged.verdict,
        raised=any(finding.open and fits(trial, finding) for finding in judged.findings),
        cause_first=bool(shown) and any(fits(trial, finding) for finding in shown[0].findings),
        alarms=sorted({finding.rule for finding in judged.findings if finding.open}),
        crashed=any(" crashed: " in gap for gap in judged.incomplete_because),
        lines=lines + judged.incomplete_because,
    )


def tally(outcomes, test):
    return f"{sum(map(test, outcomes))} of {len(outcomes)}"


def stopped_rightly(outcome):
    return outcome.stopped and outcome.cause_first


def print_defects(results):
    print_head("Defect", "Raised", "Stopped", "Stopped, cause first")
    for trial, outcomes in results.items():
        stops = [tally(outcomes, lambda o: o.stopped), tally(outcomes, stopped_rightly)]
        raised = tally(outcomes, lambda o: o.raised)
        print_row(trial.name.replace("_", " "), raised, *(stops if trial.unusable else ["", ""]))
    everything = [outcome for outcomes in results.values() for outcome in outcomes]
    unusable = [o for trial, outcomes in results.items() if trial.unusable for o in outcomes]
    stops = [tally(unusable, lambda o: o.stopped), tally(unusable, stopped_rightly)]
    print_row("**All**", tally(everything, lambda o: o.raised), *stops)


def print_sound(results):
    print_head("Sound model", "Stopped", "No warning", "Rules that spoke")
    rows = {trial.name.replace("_", " "): outcomes for trial, outcomes in results.items()}
    rows["**All**"] = [outcome for outcomes in results.values() for outcome in outcomes]
    for name, outcomes in rows.items():
        alarms = Counter(rule for outcome in outcomes for rule in outcome.alarms)
        spoke = ", ".join(f"`{rule}` {count}" for rule, count in alarms.most_common())
        clean = tally(outcomes, lambda o: o.verdict == "pass")
        print_row(name, tally(outcomes, lambda o: o.stopped), clean, spoke)


def print_surprises(results):
    for trial, outcomes in results.items():
        for outcome in outcomes:
            right = outcome.raised and (stopped_rightly(outcome) or not trial.unusable)
            if outcome.crashed or not (right if trial.kind else outcome.verdict == "pass"):
                print(f"{trial.name}: {outcome.verdict}", *outcome.lines[:8], sep="\n    ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5, help="of each trial")
    parser.add_argument("--only", nargs="+", help="trials by name")
    parser.add_argument("--explain", action="store_true", help="print the findings of each miss")
    parser.add_argument("--processes", type=int)
    chosen = parser.parse_args()
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
    os.environ.update(dict.fromkeys(threads, "1"))
    seeds = [(chosen.seed, repeat) for repeat in range(chosen.repeats)]
    with ProcessPoolExecutor(chosen.processes, get_context("spawn")) as pool:
        pending = {
            trial: [pool.submit(run, module, trial.name, seed) for seed in seeds]
            for module in chosen.modules
            for trial in import_module(module).TRIALS
            if not chosen.only or trial.name in chosen.only
        }
        results = {trial: [job.result() for job in jobs] for trial, jobs in pending.items()}
    print_defects({trial: outcomes for trial, outcomes in results.items() if trial.kind})
    print()
    print_sound({trial: outcomes for trial, outcomes in results.items() if not trial.kind})
    everything = [outcome for outcomes in results.values() for outcome in outcomes]
    print(f"\nRuns in which a check crashed: {tally(everything, lambda o: o.crashed)}.")
    if chosen.explain:
        print_surprises(results)


if __name__ == "__main__":
    main()
