"""What the rules made of the results: the stored format of findings.json."""

from typing import Literal

from pydantic import BaseModel

from validator.config import Waiver
from validator.formats import Format
from validator.policy.rules import Pack
from validator.results import Chart, Results, Table

Status = Literal["pass", "warn", "fail", "not_assessed", "waived"]
Verdict = Literal["pass", "warn", "fail", "incomplete"]
SEVERITY: dict[str, int] = {"fail": 0, "warn": 1, "waived": 2, "pass": 3, "not_assessed": 4}


class Finding(BaseModel):
    id: str  # the rule and the subject: the same from run to run
    rule: str
    metric: str
    subject: str | None = None
    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    previous: float | None = None
    label: str = ""
    format: Format = "real"
    subject_label: str = ""
    limit: str = ""
    excess: float = 0  # distance past the first limit, relative to it; orders one rule's findings
    message: str = ""
    inconclusive: bool = (
        False  # not assessed, although it was measured and may well be past the limit
    )
    unwaived: Status | None = None
    waiver: Waiver | None = None
    trend: Literal["new", "repeated", "worse", "closed", "not_reassessed"] | None = None
    since: str | None = None  # when the run that first raised it was made
    kept_open: str = ""  # of an earlier finding that is not closed: why, as a sentence

    @property
    def open(self) -> bool:
        return self.status in ("warn", "fail", "waived")

    @property
    def check(self) -> str:
        return self.metric.partition(".")[0]


class Changes(BaseModel):
    baseline_created: str
    baseline_verdict: Verdict
    inputs: list[str] = []
    loosened: list[str] = []
    not_comparable: dict[str, str] = {}  # by check
    tables: list[Table] = []
    charts: list[Chart] = []


class Findings(BaseModel):
    schema_version: Literal[1] = 1
    verdict: Verdict
    judged_on: str
    incomplete_because: list[str] = []
    findings: list[Finding]
    earlier: list[Finding] = []  # open in the baseline and not open here: closed, or not reassessed
    waiver_notes: list[str] = []
    changes: Changes | None = None
    pack: Pack

    @property
    def unresolved(self) -> list[Finding]:
        return [f for f in self.findings if f.open] + [
            f for f in self.earlier if f.trend == "not_reassessed"
        ]

    def count(self, status: Status) -> int:
        return sum(finding.status == status for finding in self.findings)


class JudgedRun(BaseModel):
    results: Results
    findings: Findings
