"""Turns scores the same way as the outcomes: each becomes a PD, or at least rises with risk."""

from dataclasses import dataclass, replace
from typing import Any

from validator.config import Settings
from validator.data import score_column
from validator.data.outcomes import meaning, ranks, settle_output
from validator.data.tables.values import comparable
from validator.host.description import Description
from validator.inputs import score_checks
from validator.inputs.passes import Pass
from validator.inputs.run_inputs import Notes, is_pd
from validator.inputs.scoring import Scoring
from validator.inputs.targets import Outcomes
from validator.methods.arrays import Array
from validator.results import Task

_FACTORS = {"percent": 0.01, "higher_is_safer": -1}  # by the kind of a score column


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
        if scoring is None:
            name = read.validation.name
            score_column.refuse_undeclared_code(scores[0], name, settings.data, is_amount=True)
        return Oriented(scoring, scores)
    if scoring:
        return _orient_model(scoring, scores, outcomes, settings, notes)
    return _orient_column(read, outcomes, settings, earlier_kind, notes)


def _orient_model(
    scoring: Scoring, scores: list[Array], outcomes: Outcomes, settings: Settings, notes: Notes
) -> Oriented:
    description = scoring.model.description
    if description.is_function:
        score_column.refuse_labels(scores[0], "The scoring function's output")
    elif score_column.holds_labels(scores[0]):
        notes.cautions.append("The model's PDs are all 0 or 1, as class labels are.")
    flipped = _is_flipped(description, scores[0], outcomes, settings, notes)
    if flipped:
        scores = [1 - score for score in scores]
    y = outcomes.y[0]
    if y is not None and ranks(y, scores[0]) < 0:
        notes.cautions.append(
            "The PD is lower for defaults than for other borrowers. "
            "If the model was trained on recoded labels, "
            "name its class that means default with model.event_class and run again."
        )
    return Oriented(replace(scoring, flipped=flipped), scores)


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


def _orient_column(
    read: Pass, outcomes: Outcomes, settings: Settings, earlier_kind: str | None, notes: Notes
) -> Oriented:
    what = f"The column '{settings.data.score}'"
    for sample in read.samples:
        if settings.data.score_kind not in ("higher_is_safer", "higher_is_riskier"):
            score_column.refuse_labels(sample.score, what)
        score_column.refuse_undeclared_code(sample.score, sample.name, settings.data)
    given = [sample.score for sample in read.samples]
    kind = score_column.settle_score_kind(
        given, outcomes.y, settings.data, earlier_kind, notes.assumptions
    )
    scores = [score * _FACTORS.get(kind, 1) for score in given]
    if is_pd(kind):
        for sample, score in zip(read.samples, scores, strict=True):
            score_checks.check_is_probability(score, what, sample.name)
    return Oriented(None, scores, kind)
