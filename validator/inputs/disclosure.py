"""What a reader must know about how the rows were counted and read."""

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data.features import Feature
from validator.data.samples import Sample
from validator.data.schema import Schema
from validator.formats import count, listing, percent, plural
from validator.inputs.run_inputs import Notes


def disclose(sample: Sample, schema: Schema, settings: Settings, notes: Notes) -> None:
    _rows_left_out(sample, notes)
    _how_rows_count(sample, settings, notes)
    for j, feature in enumerate(schema.features):
        _respellings(feature, notes)
        _unseen_levels(feature, j, sample, notes)


def _rows_left_out(sample: Sample, notes: Notes) -> None:
    if sample.y is not None and (unknown := int(np.isnan(sample.y).sum())):
        what = "a complete" if sample.calendar and sample.calendar.as_of else "an"
        notes.assumptions.append(
            f"{plural(unknown, 'row')} without {what} outcome: left out of outcome checks only."
        )
    if sample.unscored is not None and (unscored := len(sample.unscored.y)):
        part = percent(unscored / (unscored + len(sample.score)))
        notes.cautions.append(
            f"{plural(unscored, 'row')} ({part}) without a score: left out of every check."
        )


def _how_rows_count(sample: Sample, settings: Settings, notes: Notes) -> None:
    if sample.weight is not None:
        notes.assumptions.append(
            f"Estimates are weighted by '{settings.data.weight}'; "
            "intervals treat it as a sampling weight."
        )
    if sample.everyone.cluster is not None:
        borrowers = count(len(pd.unique(sample.everyone.cluster)))
        notes.assumptions.append(
            f"The rows belong to {borrowers} borrowers; "
            "tests of ranking and calibration allow for that."
        )


def _respellings(feature: Feature, notes: Notes) -> None:
    if not feature.respelt:
        return
    if feature.secret or feature.hidden_levels:
        spellings = f"{plural(len(feature.respelt), 'spelling')} matched to the model's own"
    else:
        pairs = feature.respelt.items()
        spellings = listing(f"'{typed}' is read as '{known}'" for typed, known in pairs)
    notes.assumptions.append(f"In '{feature.name}', {spellings}.")


def _unseen_levels(feature: Feature, column: int, sample: Sample, notes: Notes) -> None:
    known = feature.known_levels
    if known is None or len(feature.levels) <= known:
        return
    rows = sum(int((X[:, column] >= known).sum()) for X in sample.batches())
    if not rows:
        return
    treated = "left to the model's rule for unknown levels"
    if feature.expects.as_category:
        treated = "scored as missing"
    shown = [code for code in range(known, len(feature.levels)) if feature.shows(code)]
    levels = listing((f"'{feature.describe(code)}'" for code in shown), most=3)
    notes.cautions.append(
        f"{plural(rows, 'row')} with levels of '{feature.name}' that the model never saw "
        f"({levels or 'not shown'}): {treated}."
    )
