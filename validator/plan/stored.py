"""The plan for judging stored results again. Only the request can name code or files to load."""

from dataclasses import dataclass
from pathlib import Path

from validator.config import ReportSettings, Settings
from validator.plan import sources
from validator.plan.baselines import read_baseline
from validator.plan.output import Output, plan_output
from validator.plan.request import Request
from validator.plan.reviews import checked_review
from validator.policy.judge import Policy
from validator.policy.packs import load_pack
from validator.policy.rules import Pack
from validator.provenance.ledger import Ledger
from validator.results import Results
from validator.store import runs


@dataclass(frozen=True)
class StoredPlan:
    results: Results  # whose record names what this judgement uses
    policy: Policy
    output: Output


def plan_again(source: Path, request: Request, ledger: Ledger) -> StoredPlan:
    original = runs.read_sealed(source)
    results = original.run.results
    run = results.run
    given, config = request.settings(ledger.note)
    replaced = config.content.keys() & {"rules", "waivers", "narrative"}
    replaced |= {part for part in ("rules", "waivers") if getattr(request, part)}
    run.config |= given.model_dump(mode="json", include=replaced)

    look = _look(run.settings.report, given.report if "report" in config.content else None)
    ledger.note_all(sources.of_look(look))
    output = plan_output(request, look)

    pack = original.run.findings.pack
    if "rules" in replaced:
        ledger.note_all(sources.of_rules(request, given))
        pack = _new_pack(request, given, results)

    baseline, baseline_files = read_baseline(request)
    if baseline:
        run.set_files("baseline", list(baseline_files))
    baseline = baseline or original.baseline
    review = checked_review(request.review, ledger.note, pack, baseline)

    files = ledger.record()
    for kind in ("logo", "template", "rules", "waivers", "review"):
        if kind in sources.LOOK or kind in replaced or (kind == "review" and review):
            run.set_files(kind, files.get(kind, []))
    # The config of the numbers stays on record, as do earlier ones whose words may still stand.
    run.set_files("report config", run.files("report config") + files.get("config", []))
    run.set_files("source run", [original.as_input])
    policy = Policy(pack, run.settings.waivers, baseline, original.run.findings, review)
    return StoredPlan(results, policy, output)


def _look(stored: ReportSettings, given: ReportSettings | None) -> ReportSettings:
    if given is None:
        return stored.replace(logo=None, templates=None, word_template=None)
    return given.replace(show_borrowers=stored.show_borrowers)


def _new_pack(request: Request, given: Settings, results: Results) -> Pack:
    from validator.checks import BUILT_IN

    tables = {name: check.tables for name, check in BUILT_IN.items()}
    for name, check in results.checks.items():
        tables.setdefault(name, check.tables)
    return load_pack(request.rules or given.rules, tables)
