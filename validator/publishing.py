"""From results and findings to a sealed folder."""

from validator.plan.output import Output
from validator.plan.sources import LOOK
from validator.policy.findings import Findings, JudgedRun
from validator.policy.judge import Policy
from validator.provenance.ledger import Ledger
from validator.report.digest import numbers_for
from validator.report.document import render
from validator.results import Results, withhold
from validator.store import evidence, folder, runs
from validator.validation import Validation


def publish(
    results: Results,
    findings: Findings,
    output: Output,
    policy: Policy,
    ledger: Ledger,
    extra_files: dict[str, bytes] | None = None,
) -> Validation:
    withhold(results)
    findings.numbers = numbers_for(findings, policy.first_judged)
    judged = JudgedRun(results=results, findings=findings)
    files = render(judged, output.look, output.formats, output.fail_on)
    files |= runs.to_files(judged, policy.baseline)
    files |= extra_files or {}
    files, evidence_id = evidence.seal(files)
    ledger.confirm(LOOK)
    out = output.folder or folder.fresh_name(f"validation-{results.run.model_name}")
    folder.publish(files, out)
    paths = [out / name for name in files]
    notices = list(output.notices)
    return Validation(results, findings, out, paths, evidence_id, output.fail_on, notices)
