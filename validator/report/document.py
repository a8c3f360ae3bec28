"""The validation report, and the other views of one run."""

from collections.abc import Collection
from typing import Any

from validator.config import ReportSettings
from validator.policy.findings import JudgedRun
from validator.report import digest, exports, pdf
from validator.report.drawing import Painter, limits_for
from validator.report.pages import environment
from validator.report.rulebook import rule_lines
from validator.store.evidence import LIMITS_OF_PROOF

FORMATS = {"html": "report.html", "pdf": "report.pdf", "xlsx": "tables.xlsx", "junit": "junit.xml"}


def render(
    run: JudgedRun, look: ReportSettings, formats: Collection[str], painter: Painter, fail_on: str
) -> dict[str, bytes]:
    env, judged, sections = environment(look, painter), run.findings, digest.sections(run)
    view: dict[str, Any] = {
        "run": run.results.run,
        "config": run.results.run.settings,
        "checks": run.results.checks,
        "judged": judged,
        "issues": digest.issues(run),
        "areas": digest.areas(run, sections),
        "sections": sections,
        "tally": digest.tally(judged.findings),
        "challenger": digest.challenger_sentence(run),
        "not_applicable": digest.not_applicable(sections),
        "set_aside": digest.required_but_set_aside(run),
        "rules": rule_lines(run),
        "limits_of_proof": LIMITS_OF_PROOF,
        "limits_for": lambda chart, check: limits_for(chart, check, judged.pack),
        "page_one_size": 8.2,
        "page_one_only": False,
    }
    files = {}
    if "xlsx" in formats:
        files["xlsx"] = exports.workbook(run)
    if "junit" in formats:
        files["junit"] = exports.junit(run, fail_on)
    if "pdf" in formats:
        printed, template = view | {"printing": True}, env.get_template("report.html")
        size = pdf.fitting_size(
            lambda size: template.render(printed, page_one_only=True, page_one_size=size)
        )
        files["pdf"] = pdf.to_pdf(template.render(printed, page_one_size=size), look.archival)
    if "html" in formats:
        files["html"] = env.get_template("report.html").render(view).encode()
    return {name: files[kind] for kind, name in FORMATS.items() if kind in files}
