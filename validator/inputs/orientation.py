"""Gives each sample its outcomes, and turns scores the same way as those."""

import numpy as np

from validator.config import Settings
from validator.data import outcomes, score_column
from validator.data.outcomes import Labels
from validator.data.samples import Sample
from validator.data.tables.table import Table
from validator.data.tables.values import comparable, to_numbers
from validator.errors import InputError
from validator.formats import level
from validator.inputs import score_checks as soundness
from validator.inputs.run_inputs import Inputs


def read_outcomes(
    inputs: Inputs, settings: Settings, samples: list[tuple[Table, Sample]]
) -> tuple[Labels | None, int]:
    labels, event = None, 1
    for table, sample in samples if inputs.target else []:
        column = table.names.find(str(inputs.target))
        if column is None:
            inputs.assumptions.append(
                f"{table.name} has no outcome '{inputs.target}', so it serves for drift only."
            )
        elif inputs.task == "regression":
            sample.y = to_numbers(table.column(column), table)
            if len(np.unique(sample.y[~np.isnan(sample.y)])) < 2:
                raise InputError(f"{table.name}: the outcome '{column}' is constant or empty.")
            if len(np.unique(sample.y[~np.isnan(sample.y)])) == 2 and settings.model.task is None:
                raise InputError(
                    f"The model is a regressor, but '{column}' has two values. Set model.task in the config: "
                    "classification if it predicts a PD, else regression."
                )
        elif labels is None:
            labels = Labels.read(table, column)
            event, note = outcomes.settle_event(labels, settings.data.event)
            sample.y, inputs.event = labels.indicator(event), level(labels.spellings[event])
            inputs.assumptions += [note] if note else []
        else:
            theirs = Labels.read(table, column)
            sample.y = theirs.indicator(outcomes.same_event(labels, event, theirs))
    return labels, event


def orient(
    inputs: Inputs,
    settings: Settings,
    samples: list[Sample],
    labels: Labels | None,
    event: int,
    earlier_kind: str | None,
) -> None:
    """Make every score a PD, or at least rise with risk."""
    if inputs.scoring is None:
        _orient_column(inputs, settings, samples, earlier_kind)
        return
    model = inputs.scoring.model
    if model.kind == "scoring function":
        score_column.refuse_labels(inputs.data.score, "The scoring function's output")
    elif score_column.holds_labels(inputs.data.score):
        inputs.cautions.append("The model's PDs are all 0 or 1, as class labels are.")
    declared = settings.model.event_class
    declared = (
        settings.data.event
        if declared is None and labels is None and model.has_classes
        else declared
    )
    if (
        settings.model.event_class is None
        and outcomes.meaning(declared)
        and comparable(declared) not in map(comparable, model.classes)
    ):
        declared = None  # the data call it 'Bad', say, and the model was trained on 0 and 1
    if declared is None and not model.has_classes:
        flipped = False
        inputs.assumptions.append("The model's output is taken to be the PD.")
    else:
        flipped, note = outcomes.settle_output(
            model.classes, declared, labels, event, inputs.data.score
        )
        inputs.assumptions += [note] if note else []
    inputs.scoring.flipped = flipped
    for sample in samples if flipped else []:
        sample.score = 1 - sample.score
    if inputs.data.y is not None and outcomes.ranks(inputs.data.y, inputs.data.score) < 0:
        inputs.cautions.append(
            "The PD is lower for defaults than for other borrowers. If the model was trained on recoded labels, "
            "name its class that means default with model.event_class and run again."
        )


def _orient_column(
    inputs: Inputs, settings: Settings, samples: list[Sample], earlier_kind: str | None
) -> None:
    what = f"The column '{settings.data.score}'"
    for sample in samples:
        if settings.data.score_kind not in ("higher_is_safer", "higher_is_riskier"):
            score_column.refuse_labels(sample.score, what)
        score_column.refuse_undeclared_code(sample, settings.data)
    inputs.score_kind = score_column.settle_score_kind(
        samples, settings.data, earlier_kind, inputs.assumptions
    )
    for sample in samples:
        sample.score = sample.score * {"percent": 0.01, "higher_is_safer": -1}.get(
            inputs.score_kind, 1
        )
        soundness.check_range(sample, what, inputs.score_is_pd)
