"""What a finished run hands back to its caller."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from validator.policy.findings import Findings
from validator.report.document import FORMATS
from validator.results import Results


@dataclass(repr=False)
class Validation:
    """A finished run. In a notebook it displays as its report."""

    results: Results
    findings: Findings
    folder: Path
    files: list[Path]
    evidence_id: str
    fail_on: str = "fail"
    notices: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return self.findings.verdict

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "warn": int(self.fail_on == "warn"), "fail": 1, "incomplete": 3}[
            self.verdict
        ]

    def table(self, check: str, name: str | None = None) -> Any:
        """One of a check's tables, by default its first, as a pandas DataFrame."""
        import pandas as pd

        result = self.results.checks[check]
        if result.status != "measured":
            raise KeyError(f"{check} was not measured. {result.reason}")
        return pd.DataFrame(result.tables[name or next(iter(result.tables))].rows)

    def __repr__(self) -> str:
        return (
            f"<Validation {self.verdict}: {self.findings.count('fail')} failed, "
            f"{self.findings.count('warn')} warned, in {self.folder}>"
        )

    def _repr_html_(self) -> str | None:
        page = self.folder / FORMATS["html"]
        if not page.exists():
            return None
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:800px;border:0" '
            f'srcdoc="{html.escape(page.read_text("utf-8"))}"></iframe>'
        )
