"""The settings of a run, as written in validation.yaml."""

import datetime
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from validator import yamlfile
from validator.yamlfile import Document, Strict


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _one_or_more(*kinds: str) -> WithJsonSchema:
    return WithJsonSchema(
        {"anyOf": [{"type": [*kinds, "null"]}, {"type": "array", "items": {"type": list(kinds)}}]}
    )


Text = Annotated[
    str, BeforeValidator(yamlfile.as_typed), WithJsonSchema({"type": ["string", "number"]})
]
Value = bool | int | float | str
ScoreKind = Literal["pd", "percent", "higher_is_safer", "higher_is_riskier"]
Names = Annotated[list[Text], BeforeValidator(_listed), _one_or_more("string", "number")]
Numbers = Annotated[list[float], BeforeValidator(_listed), _one_or_more("number")]
Values = Annotated[
    list[Value], BeforeValidator(_listed), _one_or_more("string", "number", "boolean")
]


class Section(Strict):
    """Settings do not change once they are read."""

    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Calibration(Section):
    intercept: float = Field(0, allow_inf_nan=False, description="Added to the log-odds.")
    slope: float = Field(
        1, gt=0, allow_inf_nan=False, description="Multiplies the model's log-odds first."
    )


class PointsScale(Section):
    at: float = Field(allow_inf_nan=False, description="A number of points.")
    odds: float = Field(
        gt=0, allow_inf_nan=False, description="Borrowers who repay for each who defaults, there."
    )
    double: float = Field(gt=0, allow_inf_nan=False, description="Points that double those odds.")


class ModelSettings(Section):
    name: Text | None = Field(
        None, description="Name on page one; by default the model file's name."
    )
    id: Text | None = Field(None, description="Identifier in the model inventory.")
    version: Text | None = Field(None, description="Version of the model.")
    owner: Text | None = Field(None, description="Who owns the model.")
    developer: Text | None = Field(None, description="Who built it.")
    tier: Text | None = Field(None, description="Risk tier or rating.")
    use: Text | None = Field(None, description="What it is approved for.")
    last_review: Text | None = Field(None, description="Date of the last review.")
    next_review: Text | None = Field(None, description="Date of the next review.")
    initial_auc: float | None = Field(
        None, gt=0, le=1, description="Out-of-sample AUC at the initial validation."
    )
    features: Names = Field(
        [], description="Input columns in the model's order, for a model that stores no names."
    )
    task: Literal["classification", "regression"] | None = Field(
        None,
        description="For scoring functions and score columns, which do not say; "
        "by default classification.",
    )
    event_class: Value | None = Field(
        None, description="The model's own class that means default, if not the data's."
    )
    missing: float | Literal["nan"] | None = Field(
        None,
        description="The missing= that a bare XGBoost booster or native file was trained with: "
        "a code, or nan.",
    )
    code: Names = Field(
        [], description="Python files that define a pickle's own classes; needs --trust-model."
    )
    python: Text | None = Field(
        None, description="Interpreter in which the model is loaded and called; by default ours."
    )
    timeout: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="Seconds after which one call to the model counts as hanging; by default 60, "
        "more for many rows, and an hour for a refit.",
    )
    prepare: Text | None = Field(
        None, description="Function from the extract's columns to the model's inputs: file.py:name."
    )
    parts: Names = Field(
        [], description="Keys of a pickled dictionary, in the order in which they apply."
    )
    calibration: Calibration | None = Field(
        None, description="The step that is applied to the model's PDs, on their log-odds."
    )
    philosophy: Literal["point_in_time", "through_the_cycle"] = Field(
        "point_in_time",
        description="Whether a PD is meant for its own year, or as an average over the cycle.",
    )
    exposure_class: Literal["corporate", "mortgage", "revolving", "other_retail"] | None = Field(
        None, description="Chooses the Basel asset correlation."
    )
    parameter: Literal["pd", "lgd", "ccf", "ead"] | None = Field(
        None, description="The risk parameter that is estimated."
    )


class Split(Section):
    column: Text | None = Field(None, description="Column that names each row's sample.")
    reference: Values = Field([], description="Its values for development rows.")
    validation: Values = Field(
        [], description="Its values for validation rows; by default all others."
    )
    date: Value | None = Field(
        None, description="Or: the first validation date or period; earlier rows are development."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.date is None) == (self.column is None) or bool(self.column) != bool(
            self.reference
        ):
            raise ValueError("give either 'column' with 'reference', or 'date'")
        return self


class DataSettings(Section):
    target: Text | None = Field(None, description="Outcome column; 'none' says that there is none.")
    event: Value | None = Field(None, description="The outcome's value that means default.")
    score: Text | None = Field(None, description="Column of the developer's own scores.")
    score_kind: ScoreKind | None = Field(
        None,
        description="What the score column holds: a PD, a PD in percent, or points.",
    )
    points: PointsScale | None = Field(None, description="The scale that turns points into PDs.")
    reference: Text | None = Field(None, description="File of development data.")
    split: Split | None = Field(None, description="Or: how one table holds both samples.")
    id: Text | None = Field(None, description="Borrower identifier.")
    date: Text | None = Field(None, description="Date, or number of the period.")
    as_of: Text | None = Field(
        None,
        description="Last day on which outcomes are known, as YYYY-MM-DD; or a period's number.",
    )
    horizon: int | None = Field(
        None,
        ge=1,
        le=600,
        description="Months in which a default counts, by default 12; or numbered periods, by "
        "default 1.",
    )
    default_date: Text | None = Field(
        None, description="Column with the date of default, in place of a 0/1 outcome."
    )
    grade: Text | None = Field(None, description="Column of the final grade, beside a model.")
    grade_before_override: Text | None = Field(
        None, description="Column of the grade before any override."
    )
    exposure: Text | None = Field(None, description="Column of each row's exposure.")
    lgd: float | str | None = Field(
        None, description="Estimated loss given default, as a fraction: one number, or a column."
    )
    reasons: Names = Field(
        [], description="Columns of the reasons that production gave, the first reason first."
    )
    weight: Text | None = Field(None, description="Sampling weight.")
    segments: Names = Field([], description="Columns to report performance by.")
    protected: Names = Field([], description="Columns to test fairness on.")
    special_values: Numbers = Field(
        [], description="Codes such as -9 that stand outside every feature's order."
    )
    date_format: Text | None = Field(
        None, description="Such as %d/%m/%Y, where dates are ambiguous."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="Decimal mark, where numbers are ambiguous."
    )
    encoding: Text | None = Field(
        None, description="Encoding of a text or SAS file, such as cp1250; else detected."
    )
    sheet: Text | None = Field(None, description="Sheet of a workbook, where several would fit.")

    @field_validator("lgd", mode="before")
    @classmethod
    def _a_fraction(cls, lgd: Any) -> Any:
        if isinstance(lgd, str) and (typed := re.fullmatch(r"(\d*[.,]?\d+) ?(%?)", lgd.strip())):
            lgd = float(typed[1].replace(",", ".")) / (100 if typed[2] else 1)
        if isinstance(lgd, bool) or (isinstance(lgd, int | float) and not 0 < lgd <= 1):
            raise ValueError("give a column, or a fraction above 0 and up to 1: 45% is 0.45")
        return lgd


class Against(Section):
    """The other model. Nothing under `model` applies to it."""

    model: Text | None = Field(None, description="Its file, or scoring.py:function.")
    score: Text | None = Field(None, description="Or: the column of its scores.")
    name: Text | None = Field(None, description="Its name; by default the file's or the column's.")
    score_kind: ScoreKind | None = Field(None, description="As data.score_kind.")
    points: PointsScale | None = Field(None, description="As data.points.")
    python: Text | None = Field(None, description="Its interpreter; by default ours.")
    code: Names = Field([], description="As model.code.")
    prepare: Text | None = Field(None, description="As model.prepare.")
    parts: Names = Field([], description="As model.parts.")
    features: Names = Field([], description="As model.features.")
    event_class: Value | None = Field(None, description="As model.event_class.")
    missing: float | Literal["nan"] | None = Field(None, description="As model.missing.")
    calibration: Calibration | None = Field(None, description="As model.calibration.")

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if self.model and self.score:
            raise ValueError("give either 'model' or 'score'")
        return self


class Decision(Section):
    cutoff: float | None = Field(
        None, gt=0, lt=1, description="PD above which an applicant is declined."
    )
    grades: dict[Text, float] = Field(
        {}, description="Each grade's upper PD, best grade first; the last is 1."
    )
    master_scale: dict[Text, float] = Field(
        {}, description="Each grade's PD, best grade first, for ratings that are given as text."
    )
    reason_baseline: Literal["all", "just_approved"] = Field(
        "all", description="Whom reason codes compare a declined applicant with."
    )
    reason_floor: float = Field(
        0.1,
        ge=0,
        description="Smallest contribution that counts as a reason, in standard deviations of "
        "the score.",
    )

    @field_validator("master_scale")
    @classmethod
    def _rising_pds(cls, scale: dict[str, float]) -> dict[str, float]:
        pds = list(scale.values())
        if scale and (len(pds) < 2 or pds != sorted(pds) or pds[0] <= 0 or pds[-1] > 1):
            raise ValueError("give two or more PDs, above 0 and up to 1, best grade first")
        return scale

    @field_validator("grades")
    @classmethod
    def _rising(cls, grades: dict[str, float]) -> dict[str, float]:
        bounds = list(grades.values())
        if grades and (
            len(bounds) < 2 or bounds != sorted(set(bounds)) or bounds[0] <= 0 or bounds[-1] != 1
        ):
            raise ValueError(
                "give two or more upper PDs that rise from grade to grade and end at 1.0"
            )
        return grades


class FeatureSettings(Section):
    label: Text | None = Field(None, description="Name in the report.")
    direction: Literal["increasing", "decreasing", "none"] | None = Field(
        None, description="How the PD should move as the feature rises."
    )
    reason: Text | None = Field(None, description="Adverse-action wording; features may share one.")
    special_values: Numbers | None = Field(
        None, description="This feature's codes, in place of data.special_values."
    )
    categorical: bool = Field(False, description="Its numbers are codes with no order.")
    levels: Values = Field(
        [], description="Its categories in training order, or in rising order with a direction."
    )

    def says_more_than_a_label(self) -> bool:
        return bool(self.model_dump(exclude={"label"}, exclude_defaults=True))


class Narrative(Section):
    purpose: Text | None = Field(
        None, description="What the model is for (Markdown, like the keys below)."
    )
    default_definition: Text | None = Field(None, description="What counts as a default.")
    limitations: Text | None = Field(None, description="Known limitations.")
    opinion: Text | None = Field(None, description="The validator's opinion, for page one.")
    responses: dict[Text, Text] = Field({}, description="Responses by finding id or rule id.")


class ReportSettings(Section):
    paper: Literal["A4", "Letter"] = Field("A4", description="Page size.")
    archival: bool = Field(False, description="Write the PDF as PDF/A-3b.")
    show_borrowers: bool = Field(
        False, description="Show ids and exact values of single borrowers."
    )
    logo: Text | None = Field(None, description="PNG, JPEG or SVG file for page one.")
    colour: str = Field(
        "#1f3a5f", pattern=r"^#[0-9a-fA-F]{6}$", description="Colour of headings and main curves."
    )
    templates: Text | None = Field(
        None, description="Folder whose templates replace the built-in ones by name."
    )
    word_template: Text | None = Field(
        None, description="Word document or template whose styles, header and footer are used."
    )


class Waiver(Section):
    finding: Text = Field(description="A finding's id, or a rule's id for all its findings.")
    reason: Text = Field(min_length=1, description="Why it is accepted.")
    approver: Text = Field(min_length=1, description="Who accepted it.")
    expires: datetime.date = Field(description="Last day on which it applies, as YYYY-MM-DD.")
    severity: Literal["warn", "incomplete", "fail"] | None = Field(
        None,
        description="The gravest level that it covers; by default the one that its approver "
        "saw in the baseline, or else warn.",
    )
    ceiling: float | None = Field(
        None, allow_inf_nan=False, description="Highest value that it covers; 5% is 0.05."
    )
    floor: float | None = Field(
        None, allow_inf_nan=False, description="Lowest value that it covers."
    )

    @field_validator("expires", mode="before")
    @classmethod
    def _not_a_timestamp(cls, value: Any) -> Any:
        return str(value)


class WaiverFile(Section):
    waivers: list[Waiver] = []


class Settings(Section):
    model: ModelSettings = ModelSettings()
    data: DataSettings = DataSettings()
    against: Against = Against()
    decision: Decision = Decision()
    features: dict[Text, FeatureSettings] = {}
    cases: Names = Field(
        [], description="Ids of borrowers to explain, in place of the automatic choice."
    )
    checks: dict[str, bool | dict[str, Any] | None] = Field(
        {}, description="By check: true, false, or its parameters."
    )
    custom_checks: Names = Field([], description="Checks of your own, each as file.py:name.")
    rules: Text = Field("default", description="A built-in rule pack or a file.")
    waivers: list[Waiver] = Field(
        [], description="Accepted findings: a list, or a file with a 'waivers' list."
    )
    narrative: Narrative = Narrative()
    report: ReportSettings = ReportSettings()
    seed: int = Field(0, ge=0, description="Seed of every random stream.")

    @field_validator("features", mode="before")
    @classmethod
    def _bare_names(cls, features: Any) -> Any:
        if isinstance(features, dict):
            return {name: {} if entry is None else entry for name, entry in features.items()}
        return features


# Options and settings for a reader of the report, where the last word of the name will not do.
IN_WORDS = {
    "--reference": "the development data",
    "--baseline": "an earlier run",
    "--target": "the outcome",
    "--score": "the developer's scores",
    "--as-of": "the as-of date",
    "--against": "another model",
    "data.date": "dates",
    "data.id": "borrowers' ids",
    "data.weight": "the sampling weight",
    "data.target": "the outcome",
    "data.event": "the value that means default",
    "data.segments": "segments",
    "data.protected": "protected columns",
    "decision.cutoff": "the cut-off",
    "decision.grades": "the grade bounds",
    "model.initial_auc": "the initial AUC",
}


def setting_names() -> set[str]:
    """Such as seed, decision.cutoff and features.*.direction."""
    names = set(Settings.model_fields)
    for section, field in Settings.model_fields.items():
        if isinstance(field.default, Strict):
            names |= {f"{section}.{key}" for key in type(field.default).model_fields}
    return names | {f"features.*.{key}" for key in FeatureSettings.model_fields}


def load_settings(
    source: str | Path | Mapping[str, Any] | None,
    announce: Callable[[str, Any], None] = lambda *_: None,
) -> tuple[Settings, Document]:
    """The settings with their paths made absolute, and the document for errors that name a line.

    `announce` is told the kind and the path of each file before it is read.
    """
    announce("config", source)
    document = yamlfile.read({} if source is None else source, "config")
    content = {key: value for key, value in document.content.items() if value is not None}

    def beside(path: str) -> str:
        return str(document.folder / Path(path).expanduser())

    if isinstance(content.get("waivers"), str):
        announce("waivers", beside(content["waivers"]))
        content["waivers"] = load_waivers(beside(content["waivers"]))
    return _with_paths(document.parse(Settings, content), beside), document


def _with_paths(settings: Settings, beside: Callable[[str], str]) -> Settings:
    def if_given(path: str | None) -> str | None:
        return path and beside(path)

    def code_of(model: ModelSettings | Against) -> dict[str, Any]:
        return {
            "code": list(map(beside, model.code)),
            "prepare": if_given(model.prepare),
            "python": model.python and locate_interpreter(model.python, beside),
        }

    look = settings.report
    other = settings.against
    return settings.replace(
        model=settings.model.replace(**code_of(settings.model)),
        against=other.replace(model=if_given(other.model), **code_of(other)),
        data=settings.data.replace(reference=if_given(settings.data.reference)),
        custom_checks=list(map(beside, settings.custom_checks)),
        report=look.replace(
            logo=if_given(look.logo),
            templates=if_given(look.templates),
            word_template=if_given(look.word_template),
        ),
        rules=beside(settings.rules) if is_rule_file(settings.rules) else settings.rules,
    )


def load_waivers(path: str | Path) -> list[Waiver]:
    return yamlfile.read(path, "waiver file").parse(WaiverFile).waivers


def is_rule_file(name: str) -> bool:
    """Built-in packs have bare names."""
    return bool(Path(name).suffix) or Path(name).name != name


def locate_interpreter(name: str, beside: Callable[[str], str]) -> str:
    """A bare name is sought on the PATH, unless it is a folder beside the file that gives it."""
    is_bare = Path(name).name == name
    return name if is_bare and not Path(beside(name)).is_dir() else beside(name)
