"""What the rules made of the results: the stored format of findings.json."""

from typing import Any, Literal

from pydantic import BaseModel

from validator.config import Waiver
from validator.formats import Format
from validator.policy.rules import Pack, Rule
from validator.results import Chart, Results, Size, Table, Yardstick, key_of
from validator.review import FullReview, OwnFinding, Response, ReviewDecision

Status = Literal["pass", "note", "warn", "fail", "not_assessed", "waived"]
Verdict = Literal["pass", "warn", "fail", "incomplete"]
# retired: with the model that it was about. past: the data have moved on from its period.
# reviewed: no run could assess it, and the validator ended it.
Ending = Literal["retired", "past", "reviewed"]
CLEAR = ("pass", "note")  # assessed, and not held against the model
_GRAVEST_FIRST = ("fail", "incomplete", "warn", "waived", "note", "pass", "not_assessed")
SEVERITY = {level: place for place, level in enumerate(_GRAVEST_FIRST)}


class Terms(BaseModel):
    """Under which a finding was last raised. Only a pass on the same terms closes it."""

    settings: dict[str, Any]  # the check's parameters, and the settings on which it depends
    rule: Rule | None = None
    yardstick: Yardstick | None = None
    model_hashes: list[str] | None = None
    area: str | None = None  # of its check
    latest_date: str | None = None  # in the data, if the finding is about a period


class Finding(BaseModel):
    id: str  # the rule and the subject: the same from run to run
    rule: str
    metric: str
    subject: str | None = None
    features: list[str] = []  # the inputs of the model that it is about
    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    previous: float | None = None
    origin: dict[str, float] = {}  # by column: the values from which its rule measures a change
    label: str = ""
    format: Format = "real"
    subject_label: str = ""
    limit: str = ""
    excess: float = 0  # distance past the first limit, relative to it; orders one rule's findings
    side: Literal["above", "below"] | None = None  # on which its value is past the limit
    message: str = ""
    inconclusive: bool = False  # not assessed, although measured and maybe past the limit
    voids_evidence: bool = False  # it met its rule's `incomplete`
    cause: str | None = None  # the id of the finding of which it is a symptom, or a part
    withheld: bool = False  # its group is too small for its values to be shown
    unwaived: Status | None = None
    waiver: Waiver | None = None
    granted_side: Literal["above", "below"] | None = None  # its side when a waiver first named it
    outside_waiver: bool = False  # a waiver names it, and does not cover it
    trend: Literal["new", "repeated", "worse", "closed", "not_reassessed"] | None = None
    since: str | None = None  # when the run that first raised it was made
    terms: Terms | None = None  # of an open finding
    kept_open: str = ""  # why an earlier finding is not closed
    ending: Ending | None = None  # how an earlier finding closed, if not by passing
    size: Size | None = None
    tried: list[str] = []  # a sentence for each remedy, the best first
    cleared_by: list[str] = []  # the names of those that clear it
    response: Response | None = None  # of the review; it changes nothing above
    overdue: bool = False
    later_id: str | None = None  # set by a migration, where its subject has another name now

    @property
    def open(self) -> bool:
        return self.status in ("warn", "fail", "waived")

    @property
    def raised(self) -> bool:
        return self.open or self.status == "note"

    @property
    def level(self) -> str:
        """Its status, with a warning that makes the run incomplete told apart."""
        return "incomplete" if self.status == "warn" and self.voids_evidence else self.status

    @property
    def unwaived_level(self) -> str:
        status = self.unwaived or self.status
        return "incomplete" if status == "warn" and self.voids_evidence else status

    @property
    def severity(self) -> int:
        return SEVERITY[self.level]

    @property
    def names(self) -> list[str]:
        """By which users can refer to it, the most particular last."""
        return list(dict.fromkeys([self.rule, f"{self.rule}:{self.subject_label}", self.id]))

    @property
    def key(self) -> str:
        """By which results know it. Rules on one metric share it."""
        return key_of(self.metric, self.subject)

    @property
    def check(self) -> str:
        return self.metric.partition(".")[0]

    @property
    def column(self) -> str:
        return self.metric.partition(".")[2]


class Own(BaseModel):
    """A finding of the validator's."""

    finding: OwnFinding
    number: int
    since: str  # when the run was made whose review first had it
    carried: bool = False  # from the baseline
    overdue: bool = False

    @property
    def open(self) -> bool:
        return self.finding.ending is None

    @property
    def label(self) -> str:
        return f"V{self.number}"


class Changes(BaseModel):
    baseline_created: str
    baseline_verdict: Verdict
    baseline_evidence_id: str | None = None
    baseline_decision: ReviewDecision = ReviewDecision()
    new_model: str | None = None  # the sentence that announces it
    inputs: list[str] = []
    loosened: list[str] = []
    not_comparable: dict[str, str] = {}  # by check
    tables: list[Table] = []
    charts: list[Chart] = []


class Findings(BaseModel):
    schema_version: Literal[2] = 2
    verdict: Verdict
    judged_on: str
    incomplete_because: list[str] = []
    findings: list[Finding]
    earlier: list[Finding] = []  # open in the baseline, and closed or not reassessed here
    waiver_notes: list[str] = []
    changes: Changes | None = None
    numbers: dict[str, int] = {}  # by rule, as the report cites its findings
    review: FullReview | None = None  # as it was given
    decision: ReviewDecision = ReviewDecision()  # as far as it applies to this run
    decision_note: str = ""  # why the review's does not
    own: list[Own] = []
    own_numbers: int = 0  # given out so far, to findings that have since ended too
    unmatched: dict[str, Response] = {}  # responses to what this run does not raise
    pack: Pack

    @property
    def unresolved(self) -> list[Finding]:
        raised = [finding for finding in self.findings if finding.open]
        carried = [finding for finding in self.earlier if finding.trend == "not_reassessed"]
        return raised + carried

    @property
    def overdue(self) -> int:
        """A rule's findings count once, as the report numbers them."""
        rules = {finding.rule for finding in self.findings + self.earlier if finding.overdue}
        return len(rules) + sum(own.overdue for own in self.own)

    def count(self, status: Status) -> int:
        return sum(finding.status == status for finding in self.findings)


class JudgedRun(BaseModel):
    results: Results
    findings: Findings
