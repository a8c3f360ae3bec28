"""The plan of a new validation. Mistakes in options, config and rules are found here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from validator.config import Settings
from validator.plan import checklist, sources
from validator.plan.baselines import read_baseline
from validator.plan.checklist import Planned
from validator.plan.output import Output, plan_output
from validator.plan.request import Request, split
from validator.plan.reviews import checked_review
from validator.policy.findings import JudgedRun
from validator.policy.judge import Policy, complaints
from validator.policy.packs import load_pack
from validator.provenance.ledger import Ledger
from validator.results import Complaint, InputFile, Results


@dataclass(frozen=True)
class Work:
    """What to measure."""

    request: Request
    settings: Settings
    checks: tuple[Planned, ...] = ()
    baseline: JudgedRun | None = None
    baseline_files: tuple[InputFile, ...] = ()
    out_of_scope: tuple[str, ...] = ()  # titles of checks that would run, but for a choice
    complaints: Callable[[Results], list[Complaint]] = lambda _: []  # what the rules raise


@dataclass(frozen=True)
class Plan:
    work: Work
    policy: Policy
    output: Output


def make_plan(request: Request, ledger: Ledger, default_name: str | None = None) -> Plan:
    settings, config = request.settings(ledger.note)
    settings = settings.replace(
        model=settings.model.replace(name=settings.model.name or default_name)
    )
    ledger.note_all(sources.of_request(request, settings))
    output = plan_output(request, settings.report)

    catalogue = checklist.catalogue(settings)
    tables = {name: check.tables for name, check in catalogue.items()}
    pack = load_pack(request.rules or settings.rules, tables)
    baseline, baseline_files = read_baseline(request)
    review = checked_review(request.review, ledger.note, pack, baseline)
    # These are read in full, and free to change from now on.
    ledger.record(("config", "rules", "waivers", "review"))

    by_pack = pack.selection(tables)
    only = split(request.only)
    is_compared = bool(settings.against.score) or request.other_model(settings) is not None
    if is_compared:
        by_pack["comparison"] = True
        only = only and [*only, "comparison"]
    checks = checklist.choose(catalogue, settings, config, by_pack, only, split(request.skip))
    chosen = {item.check.name for item in checks}
    out_of_scope = tuple(
        check.title
        for name, check in catalogue.items()
        if name not in chosen
        and (is_compared or name != "comparison")
        and (check.by_default or by_pack.get(name))
    )
    policy = Policy(pack, settings.waivers, baseline, review=review)
    raising = partial(complaints, policy=policy)
    work = Work(request, settings, checks, baseline, baseline_files, out_of_scope, raising)
    return Plan(work, policy, output)
