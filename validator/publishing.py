"""From results and findings to a sealed folder."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

from validator.plan.output import Output
from validator.plan.sources import LOOK
from validator.policy.findings import Findings, JudgedRun
from validator.policy.judge import Policy
from validator.provenance.ledger import Ledger
from validator.report.digest import numbers_for
from validator.report.document import render
from validator.report.drawing import Painter, limits_for
from validator.report.outline.features import MOST_CHARTED
from validator.results import CheckResult, Results, withhold
from validator.store import evidence, folder, runs
from validator.validation import Validation


class Publisher(ExitStack):
    """With `draw_ahead`, a second process draws each check's charts while the others run."""

    def __init__(
        self,
        output: Output,
        policy: Policy,
        ledger: Ledger,
        draw_ahead: bool = False,
        stored_report: Path | None = None,
    ) -> None:
        super().__init__()
        self._output = output
        self._policy = policy
        self._ledger = ledger
        self._painter = Painter(output.look.colour, draw_ahead and output.has_charts, stored_report)

    def __enter__(self) -> Self:
        self.enter_context(self._painter)
        return self

    def order_charts(self, check: str, result: CheckResult) -> None:
        formats = set(self._output.formats)
        for chart in result.charts[:MOST_CHARTED]:
            limits = limits_for(chart, check, self._policy.pack)
            if formats & {"html", "pdf"}:
                self._painter.order(chart, limits)
            if "docx" in formats and chart.printed:
                self._painter.order(chart, limits, as_png=True)

    def publish(
        self, results: Results, findings: Findings, extra_files: dict[str, bytes] | None = None
    ) -> Validation:
        output = self._output
        withhold(results)
        findings.numbers = numbers_for(findings, self._policy.first_judged)
        judged = JudgedRun(results=results, findings=findings)
        files = render(judged, output.look, output.formats, self._painter, output.fail_on)
        files |= runs.to_files(judged, self._policy.baseline)
        files |= extra_files or {}
        files, evidence_id = evidence.seal(files)
        self._ledger.confirm(LOOK)
        out = output.folder or folder.fresh_name(f"validation-{results.run.model_name}")
        folder.publish(files, out)
        paths = [out / name for name in files]
        notices = list(output.notices)
        return Validation(results, findings, out, paths, evidence_id, output.fail_on, notices)
