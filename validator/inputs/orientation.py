"""Turns scores the same way as the outcomes: each becomes a PD, or at least rises with risk."""

from dataclasses import dataclass
from typing import Any

from validator.config import Settings
from validator.data import grades, score_column
from validator.data.outcomes import meaning, ranks, settle_output
from validator.data.tables.values import comparable
from validator.errors import InputError
from validator.host.description import Description
from validator.inputs import score_checks
from validator.inputs.conversion import POINTS, Conversion, could_be_pds, of_points
from validator.inputs.passes import Pass
from validator.inputs.run_inputs import Notes, is_pd
from validator.inputs.scoring import Scoring
from validator.inputs.targets import Outcomes
from validator.methods.arrays import Array
from validator.results import Task


@dataclass(frozen=True)
class Oriented:
    scoring: Scoring | None
    scores: list[Array]  # for each sample
    score_kind: str = "pd"


def orient(
    read: Pass,
    task: Task,
    outcomes: Outcomes,
    settings: Settings,
    earlier_kind: str | None,
    notes: Notes,
) -> Oriented:
    scores = [sample.score for sample in read.samples]
    scoring = read.scoring.for_task(task) if read.scoring else None
    if task == "regression":
        _refuse_for_regression(settings)
        if scoring is None:
            name = read.validation.name
            score_column.refuse_undeclared_code(scores[0], name, settings.data, is_amount=True)
        return Oriented(scoring, scores)
    if scoring is None:
        conversion, kind, scores = _of_column(read, outcomes, settings, earlier_kind, notes)
    elif gives_points(read, settings):
        kind = _way_of_points(scores, outcomes, settings, earlier_kind, notes)
        conversion = _of_points(kind, settings)
    else:
        conversion = _of_probabilities(scoring, scores[0], outcomes, settings, notes)
        kind = "pd"
    scores = [conversion.apply(score) for score in scores]
    notes.assumptions.extend(conversion.in_words())
    if scoring or conversion.scale:
        _doubt_direction(conversion, scores[0], outcomes, notes)
    if scoring:
        scoring = scoring.converted(conversion)
    return Oriented(scoring, scores, "pd" if conversion.scale else kind)


def gives_points(read: Pass, settings: Settings) -> bool:
    """Of the model. A scoring function does if the config speaks of points and it gives no PDs."""
    if read.scoring is None:
        return False
    description = read.scoring.model.description
    data = settings.data
    is_said = data.points is not None or data.score_kind in POINTS
    could_be = description.is_function and not could_be_pds(read.validation.score)
    return description.gives_points or (is_said and could_be)


def _refuse_for_regression(settings: Settings) -> None:
    if settings.model.calibration or settings.data.points:
        raise InputError(
            "model.calibration and data.points are for PDs, and this is a regression. Remove them."
        )


def _way_of_points(
    scores: list[Array],
    outcomes: Outcomes,
    settings: Settings,
    earlier_kind: str | None,
    notes: Notes,
) -> str:
    """A model's points are higher for the safer, unless the config or the evidence says not."""
    if settings.data.score_kind in POINTS:
        return str(settings.data.score_kind)
    if settings.data.points:
        return "higher_is_safer"
    if earlier_kind in POINTS:
        kind = earlier_kind
        source = "as in the baseline"
    elif direction := score_column.direction_of(scores, outcomes.y):
        kind = "higher_is_riskier" if direction > 0 else "higher_is_safer"
        source = "from the outcomes"
    else:
        kind = "higher_is_safer"
        source = "as is usual; see data.score_kind"
    if kind == "higher_is_riskier" and earlier_kind not in POINTS:
        notes.cautions.append(
            "Defaults have more points than other borrowers, so higher is taken to be riskier. If "
            "it is meant to be safer, the model is the wrong way round: set data.score_kind."
        )
    notes.assumptions.append(f"The model gives points, where {kind.replace('_', ' ')} ({source}).")
    return kind


def _of_points(kind: str, settings: Settings) -> Conversion:
    if settings.model.calibration and not settings.data.points:
        raise InputError(
            "model.calibration acts on PDs, and these are points. Set data.points too."
        )
    return of_points(kind, settings)


def _of_probabilities(
    scoring: Scoring, score: Array, outcomes: Outcomes, settings: Settings, notes: Notes
) -> Conversion:
    description = scoring.model.description
    if description.is_function:
        score_column.refuse_labels(score, "The scoring function's output")
    elif score_column.holds_labels(score):
        notes.cautions.append("The model's PDs are all 0 or 1, as class labels are.")
    if settings.data.points and not settings.data.score:
        raise InputError(
            "data.points is set, but the model gives PDs and no --score names a column of points. "
            "Remove it."
        )
    flipped = _is_flipped(description, score, outcomes, settings, notes)
    return Conversion(flipped, calibration=settings.model.calibration)


def _doubt_direction(
    conversion: Conversion, score: Array, outcomes: Outcomes, notes: Notes
) -> None:
    y = outcomes.y[0]
    if y is None or not conversion.gives_pd or ranks(y, score) >= 0:
        return
    advice = (
        "If the model was trained on recoded labels, "
        "name its class that means default with model.event_class and run again."
    )
    if conversion.in_points:
        advice = "If the points run the other way, say so with data.score_kind and run again."
    notes.cautions.append(f"The PD is lower for defaults than for other borrowers. {advice}")


def _is_flipped(
    description: Description, score: Array, outcomes: Outcomes, settings: Settings, notes: Notes
) -> bool:
    """Whether the model's output is the probability of not defaulting."""
    declared = _declared_class(description, outcomes, settings)
    if declared is None and not description.has_classes:
        notes.assumptions.append("The model's output is taken to be the PD.")
        return False
    classes = description.classes
    flipped, note = settle_output(classes, declared, outcomes.labels, outcomes.event, score)
    if note:
        notes.assumptions.append(note)
    return flipped


def _declared_class(description: Description, outcomes: Outcomes, settings: Settings) -> Any:
    """The model's class that the config calls default. Without outcomes, data.event can name it."""
    if settings.model.event_class is not None:
        return settings.model.event_class
    if outcomes.labels is not None or not description.has_classes:
        return None
    event = settings.data.event
    if meaning(event) and comparable(event) not in map(comparable, description.classes):
        return None  # the data call it 'Bad', say, and the model was trained on 0 and 1
    return event


def _of_column(
    read: Pass, outcomes: Outcomes, settings: Settings, earlier_kind: str | None, notes: Notes
) -> tuple[Conversion, str, list[Array]]:
    """With what the column holds, and each sample's scores, percentages as fractions."""
    data = settings.data
    what = f"The column '{data.score}'"
    if _holds_grades(read, settings):
        notes.assumptions.append(f"{what} holds grades; their PDs are those of the master scale.")
        conversion = Conversion(calibration=settings.model.calibration)
        return conversion, "pd", [sample.score for sample in read.samples]
    for sample in read.samples:
        if data.score_kind not in POINTS:
            score_column.refuse_labels(sample.score, what)
        score_column.refuse_undeclared_code(sample.score, sample.name, data)
    scores = [sample.score for sample in read.samples]
    if data.points:
        if is_pd(data.score_kind or "") or could_be_pds(scores[0]):
            raise InputError(f"{what} holds PDs, so data.points does not apply. Remove it.")
        kind: str = data.score_kind or "higher_is_safer"
    else:
        kind = score_column.settle_score_kind(
            scores, outcomes.y, data, earlier_kind, notes.assumptions
        )
    if kind in POINTS:
        return _of_points(kind, settings), kind, scores
    scores = [score * (0.01 if kind == "percent" else 1) for score in scores]
    for sample, score in zip(read.samples, scores, strict=True):
        score_checks.check_is_probability(score, what, sample.name)
    return Conversion(calibration=settings.model.calibration), kind, scores


def _holds_grades(read: Pass, settings: Settings) -> bool:
    if not settings.decision.master_scale:
        return False
    table = read.validation.table
    cells = table.required(str(settings.data.score), "--score")
    return grades.holds_grades(cells, table, settings.data, settings.decision)
