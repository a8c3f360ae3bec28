"""What a run measured: the stored format, and the only types that measuring and judging share."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, StringConstraints

from validator.config import Settings
from validator.formats import Format
from validator.timeline import end_of
from validator.yamlfile import recall

SCHEMA_VERSION = 2
Task = Literal["classification", "regression"]
Row = dict[str, Any]
# In the row of a small group: the columns that are judged, and then neither shown nor stored.
WITHHELD = "withheld"
IN_MEMORY = " in memory"  # ends the name of an input that was no file
Limits = list[tuple[str, float]]  # lines on a chart: a name and a value

AREAS = {
    "model": "The model",
    "data": "Data",
    "discrimination": "Discrimination",
    "calibration": "Calibration",
    "segments": "Segments",
    "stability": "Stability",
    "comparison": "Against the other model",
    "challengers": "Challengers",
    "soundness": "Soundness",
    "explanations": "Explanations",
    "decisions": "Decisions and reasons",
    "fairness": "Fairness",
    "robustness": "Robustness",
    "other": "Other checks",
    "remedies": "Remedies",
    "features": "Features",
}
UNJUDGED_AREAS = ("model", "remedies", "features")


def plain(value: Any) -> Any:
    """Python values for strict JSON: NaN and infinity become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _drawable(values: Any) -> list[Any]:
    return [float(f"{value:.6g}") if isinstance(value, float) else value for value in plain(values)]


# Checks pass arrays; the stored form is lists.
Points = Annotated[Any, BeforeValidator(_drawable)]


# key: names a row's subject. metric: rules can judge it. bound: an end of an interval.
Role = Literal["key", "metric", "info", "bound"]
# doubt: text here keeps the row from passing. definition: text here stands for all the row's keys.
# The others are for a trial's row, and are filled in when it is judged.
Purpose = Literal["doubt", "definition", "cleared", "cleared_findings", "new_findings"]
# feature: an input of the model. column: any column of the data, which need not be an input.
SubjectKind = Literal["feature", "column", "group", "period", "grade", "case", "other"]


class Column(BaseModel):
    name: str
    label: str
    role: Role = "info"
    kind: SubjectKind | None = None  # of what a key names
    worded_by: str | None = None  # a column whose text, if any, stands for this key in sentences
    purpose: Purpose | None = None
    tracked: bool = False  # set beside the baseline's value even if no rule judges it
    format: Format = "text"
    interval: bool = False  # the bound columns NAME_low and NAME_high hold its 95% interval
    printed: bool = True  # false keeps a column out of the PDF
    area: str | None = None  # in which a metric's findings count, if not in its check's

    def for_readers(self, value: Any, labels: dict[str, str]) -> Any:
        """Rows hold the data's column names, so that ids are stable. Readers see the labels."""
        return labels.get(value, value) if self.kind in ("feature", "column") else value


class Table(BaseModel):
    title: str
    columns: list[Column]
    rows: list[Row] = []
    depends_on: list[str] = []  # those of the check's settings that not all its tables depend on
    optional: bool = False  # with no rows, it is not called for, and its rules are passed over
    printed_rows: int = 8  # the HTML and the workbook hold the rest

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    @property
    def keys(self) -> list[Column]:
        return [column for column in self.columns if column.role == "key"]

    @property
    def is_judged_later(self) -> bool:
        return any(column.purpose == "cleared" for column in self.columns)

    def subject(self, row: Row) -> dict[str, str]:
        return {column.name: str(row[column.name]) for column in self.keys}

    def name_of(self, row: Row) -> str | None:
        """Its subject, as a finding's id holds it."""
        return " / ".join(self.subject(row).values()) or None

    def features(self, row: Row) -> list[str]:
        """The inputs of the model that the row is about."""
        return [str(row[column.name]) for column in self.keys if column.kind == "feature"]

    def text_for(self, purpose: Purpose, row: Row) -> str | None:
        texts = (row.get(column.name) for column in self.columns if column.purpose == purpose)
        return next(filter(None, texts), None)


class Series(BaseModel):
    name: str = ""
    x: Points = []
    y: Points = []
    low: Points = []
    high: Points = []
    style: Literal["line", "points", "faint", "guide"] = "line"
    joined: int | None = None  # a line joins only this many points, from the first


class Panel(BaseModel):
    title: str = ""
    series: list[Series] = []
    x_label: str = ""
    y_label: str = ""
    x_format: Format = "real"
    y_format: Format = "real"
    x_ticks: list[tuple[float, str]] = []  # positions and their words, where x is not in real units
    from_zero: bool = False  # the y axis starts at zero
    marked: tuple[float, float, str] | None = None  # a stretch of x, and its name
    density: Series | None = None  # share of rows at each x
    categories: list[str] = []  # down the side of bars, shares, swarms, waterfalls and heat maps


class Chart(BaseModel):
    """`curves` draws y over x. In every other kind a series' x holds one value for each category.

    The exceptions are `swarm` (one series a category; y is the feature's percentile) and `heatmap`
    (one series a column).
    """

    kind: Literal["curves", "bars", "shares", "swarm", "waterfall", "heatmap"]
    title: str
    caption: str = ""
    panels: list[Panel]
    limits_of: str | None = None  # a metric whose rule limits are drawn
    printed: bool = True
    small: bool = False
    legend_each: bool = False  # its panels show different things
    feature: str | None = None  # on whose page it stands
    sheet: str | None = None  # under this name the workbook holds a heat map's numbers


class Untested(BaseModel):
    """A part of a check's usual work that it left out."""

    what: str
    why: str
    metrics: list[str] = []  # those that have no value as a result

    @classmethod
    def because(cls, what: str, clause: object, *metrics: str) -> Self:
        text = str(clause)
        return cls(what=what, why=f"{text[:1].upper()}{text[1:]}.", metrics=list(metrics))

    def __str__(self) -> str:
        return f"Not tested: {self.what}. {self.why}"


class Challenge(BaseModel):
    """How the model stands against a simple challenger."""

    sentence: str
    lead: float | None  # in AUC, or in R² for a regression


class Headline(BaseModel):
    """What page one says of a check, whatever the rules make of it."""

    label: str
    sentence: str


class Size(BaseModel):
    """Whom a finding touches, and what would change if it alone were put right."""

    borrowers: float  # with their weights
    share: float
    exposure: float | None = None
    exposure_share: float | None = None
    decisions: float | None = None  # this and the next are shares of all borrowers
    grades: float | None = None
    loss_change: float | None = None  # in expected loss, net
    loss_moved: float | None = None  # its rises and its falls, added up

    @property
    def order(self) -> tuple[float, ...]:
        return self.loss_moved or 0, self.decisions or 0, self.grades or 0, self.share


class Complaint(BaseModel):
    """A raised finding, as far as measuring needs to know it."""

    metric: str
    subject: str | None = None
    features: list[str] = []
    is_open: bool = True
    from_the_data: bool = False  # it is a symptom of a fault in the data, which comes first

    @property
    def key(self) -> str:
        return key_of(self.metric, self.subject)


def key_of(metric: str, subject: str | None) -> str:
    return f"{metric}:{subject}" if subject else metric


class Retest(BaseModel):
    """What a check measures once a remedy is applied. The columns are those of its own result."""

    rows: dict[str, list[Row]]  # by table
    doubt: str | None = None


class Trial(BaseModel):
    """A remedy that was tried. Only the rules can say what it clears."""

    action: str  # the subject of a sentence, such as "A refit without income"
    effect: str  # its end: "a change in AR of ...; 2% of decisions change"
    merit: float = 0  # of two that do as well, the one with more is named first
    tried_for: list[str]  # complaints' keys
    moot: list[str] = []  # the same, of those whose subject it removes
    retests: dict[str, Retest]  # by check
    control: dict[
        str, Retest
    ] = {}  # the same for a refit without the fix, where that is another model


# Stored results name these files, so a name must not lead out of the folder or replace another.
RemedyFile = Annotated[str, StringConstraints(pattern=r"^remedy-[a-z]+\.(csv|yaml)$")]


class Yardstick(BaseModel):
    """The earlier sample against which these metrics are measured, by its size and mean score."""

    metrics: list[str]
    rows: float
    mean_score: float

    def is_same(self, other: Self) -> bool:
        pairs = ((self.rows, other.rows), (self.mean_score, other.mean_score))
        return all(math.isclose(own, theirs, rel_tol=1e-5) for own, theirs in pairs)


class Curve(BaseModel):
    x: Points
    y: Points


class CheckResult(BaseModel):
    title: str
    area: str
    method: str
    status: Literal["measured", "not_applicable", "error"]
    reason: str | None = None
    seconds: float = 0
    revision: int = 1  # of the method; it rises when the same inputs would give other numbers
    expected: bool = True  # false: it is for another kind of model, and no reader would miss it
    needs_model: bool = False  # it does not apply because only scores were given
    parameters: dict[str, Any] = {}
    settings: dict[str, Any] = {}  # those of the config on which its numbers' meaning depends
    feature_settings: dict[str, dict[str, Any]] = {}  # the same, for the rows about one feature
    summary: str = ""
    notes: list[str] = []
    doubt: str | None = None  # why its numbers can warn or fail, but not pass
    tables: dict[str, Table] = {}
    charts: list[Chart] = []
    untested: list[Untested] = []
    yardstick: Yardstick | None = None
    features_of: dict[str, list[str]] = {}  # by subject, where no key names its features
    periods: list[str] = []  # the subjects that are periods, in order, where no key says so
    challenge: Challenge | None = None
    headline: Headline | None = None
    gist: str = ""  # a sentence for the opening of page one
    picture: Panel | None = None  # for page one
    explainer: bool = False  # it shows how the model works, and needs reading only with a finding
    advisory: bool = False  # nothing in it bears on the verdict, not even a crash
    sizes: dict[str, Size] = {}  # by the key of a complaint
    complaints: list[Complaint] = []  # that it was run for
    trials: dict[str, Trial] = {}  # by the subject of a row
    files: dict[RemedyFile, str] = {}  # written beside the report
    ranking: list[str] = []  # features, most important first
    effects: dict[str, Curve] = {}  # by feature: the average output over its values
    memory: dict[str, Any] = {}  # what the next run needs in order to compare itself with this one


class SampleFacts(BaseModel):
    rows: int
    defaults: int | None = None
    without_outcome: int = 0
    period: str | None = None
    exposure: float | None = None  # at the latest date

    @property
    def latest_date(self) -> str | None:
        return end_of(self.period)


class InputFile(BaseModel):
    name: str
    sha256: str | None


class Run(BaseModel):
    created: str
    command: str
    seed: int
    task: Task
    model_name: str
    model_kind: str
    has_model: bool = True  # false where only scores were given
    score_kind: str | None = None  # as data.score_kind, whether that was given or inferred
    route: str | None = None
    inputs: dict[
        str, InputFile
    ]  # by kind; further files of a kind are numbered: code, code 2, code 3
    all_inputs_recorded: bool = False  # if not, only the model, data, reference and config are
    versions: dict[str, str]
    confinement: list[str] = []  # what held the process of a model file that was not trusted
    config: dict[str, Any]  # a record, which no later change of the settings can invalidate
    labels: dict[str, str] = {}  # by feature
    samples: dict[str, SampleFacts]
    digests: dict[str, str] = {}  # of the validation rows; one in common shows the same rows
    outcome_digests: list[str] = []  # the same, of rows that are scored from other inputs
    sketches: dict[str, str] = {}  # of which most bytes agree where most rows do
    sample_status: Literal["in_sample", "out_of_sample", "unknown"] = "unknown"
    sample_note: str = ""
    assumptions: list[str] = []
    cautions: list[str] = []
    out_of_scope: list[str] = []  # titles
    predates: list[str] = []  # checks that the release which made it did not have
    only: list[str] = []  # as --only and --skip gave them
    skip: list[str] = []

    @property
    def settings(self) -> Settings:
        """The recorded config, as far as this release knows its keys."""
        return recall(Settings, self.config)

    @property
    def has_points(self) -> bool:
        return self.score_kind in ("higher_is_safer", "higher_is_riskier")

    def files(self, kind: str) -> list[InputFile]:
        return [file for role, file in self.inputs.items() if _kind_of(role) == kind]

    def set_files(self, kind: str, files: list[InputFile]) -> None:
        self.inputs = {role: file for role, file in self.inputs.items() if _kind_of(role) != kind}
        for number, file in enumerate(files, 1):
            self.inputs[kind if number == 1 else f"{kind} {number}"] = file

    @property
    def model_files(self) -> list[InputFile]:
        """All that make up the model, its own first."""
        return [*self.files("model"), *self.files("code"), *self.files("model part")]

    @property
    def model_hashes(self) -> list[str] | None:
        """None if the model's files cannot tell it from another."""
        files = self.model_files
        hashes = [file.sha256 for file in files if file.sha256]
        return sorted(hashes) if files and len(hashes) == len(files) else None

    @property
    def baseline_evidence_id(self) -> str | None:
        return next((file.sha256 for file in self.files("baseline")), None)

    def switched_off(self, check: str) -> bool:
        """By the user's own choice, and not by a rule pack's."""
        if check in self.skip:
            return True
        if self.only:
            return check not in self.only
        return self.settings.checks.get(check) is False


def output_settings(settings: Settings) -> dict[str, Any]:
    """Those that alter what the model gives, and so are a part of it."""
    return {"model.calibration": settings.model.calibration}


def _kind_of(role: str) -> str:
    return role.rstrip("0123456789 ")


class Results(BaseModel):
    schema_version: Literal[2] = 2
    run: Run
    checks: dict[str, CheckResult]
    passed_on: dict[str, dict[str, Any]] = {}  # the baseline's memories, of checks that left none


def withhold(results: Results) -> None:
    """Empties the cells that would tell of single borrowers. Rules must have seen them first."""
    for check in results.checks.values():
        retests = [
            one
            for trial in check.trials.values()
            for one in (*trial.retests.values(), *trial.control.values())
        ]
        retested = [rows for retest in retests for rows in retest.rows.values()]
        for rows in [*(table.rows for table in check.tables.values()), *retested]:
            for row in rows:
                row |= dict.fromkeys(row.get(WITHHELD, []))


def find_metric(tables: dict[str, Table], name: str) -> tuple[Table, Column] | None:
    for table in tables.values():
        column = table.column(name)
        if column and column.role == "metric":
            return table, column
    return None
