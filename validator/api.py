"""The four steps of a validation: plan, measure, judge, publish."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from validator.plan.request import Request
from validator.plan.stored import plan_again
from validator.policy.judge import judge
from validator.provenance.ledger import Ledger
from validator.publishing import publish
from validator.usercode import importing
from validator.validation import Validation


def validate(model: Any, data: Any = None, *, quiet: bool = False, **options: Any) -> Validation:
    """Run the checklist on a fitted model and its data, judge it and write the report.

    `model` is an object, a callable or a path; `data` and `reference` are DataFrames or paths;
    `config` and `rules` are paths or dictionaries. The options are the command's: target, event,
    reference, score, config, rules, only, skip, out, format, baseline, waivers, seed, code,
    as_of, python, against, against_python, review, trust_model, allow_version_mismatch and
    fail_on. For scores alone, call `validate(data, score="pd")`. Bad input raises
    `validator.InputError`.
    """

    def progress(step: str) -> None:
        if not quiet:
            print(step, file=sys.stderr)

    return run(Request(model, data, **options), progress)


def run(
    request: Request,
    progress: Callable[[str], None],
    extra_files: dict[str, bytes] | None = None,
    name: str | None = None,
) -> Validation:
    # These load the numerical libraries, for which `rejudge` need not wait.
    from validator.measuring.measure import measure
    from validator.plan.fresh import make_plan

    ledger = Ledger()
    with importing.session(ledger):
        progress("Reading the settings")
        plan = make_plan(request, ledger, name)
        results = measure(plan.work, ledger, progress)
        findings = judge(results, plan.policy)
        progress("Writing the report")
        return publish(results, findings, plan.output, plan.policy, ledger, extra_files)


def rejudge(source: Path, request: Request) -> Validation:
    """Judge and publish stored results."""
    ledger = Ledger()
    plan = plan_again(source, request, ledger)
    findings = judge(plan.results, plan.policy)
    return publish(plan.results, findings, plan.output, plan.policy, ledger)
