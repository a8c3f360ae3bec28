"""What a reader must know about how the rows were counted and read."""

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.formats import count, listing, percent, plural
from validator.inputs.run_inputs import Inputs


def disclose(inputs: Inputs, settings: Settings) -> None:
    sample = inputs.data
    if sample.y is not None and (unknown := int(np.isnan(sample.y).sum())):
        inputs.assumptions.append(
            f"{plural(unknown, 'row')} without an outcome: left out of outcome checks only."
        )
    if sample.unscored is not None and (unscored := len(sample.unscored.y)):
        part = percent(unscored / (unscored + len(sample.score)))
        inputs.cautions.append(
            f"{plural(unscored, 'row')} ({part}) without a score: left out of every check."
        )
    if sample.weight is not None:
        inputs.assumptions.append(
            f"Estimates are weighted by '{settings.data.weight}'; intervals treat it as a sampling weight."
        )
    if sample.everyone.cluster is not None:
        borrowers = count(len(pd.unique(sample.everyone.cluster)))
        inputs.assumptions.append(
            f"The rows belong to {borrowers} borrowers; tests of ranking and calibration allow for that."
        )
    for feature in inputs.schema.features:
        if feature.respelt:
            spellings = listing(
                f"'{typed}' is read as '{known}'" for typed, known in feature.respelt.items()
            )
            if feature.secret or feature.hidden_levels:
                spellings = f"{plural(len(feature.respelt), 'spelling')} matched to the model's own"
            inputs.assumptions.append(f"In '{feature.name}', {spellings}.")
    for j, feature in enumerate(inputs.schema.features):
        known = feature.known_levels
        if known is None or len(feature.levels) <= known:
            continue
        if rows := sum(int((X[:, j] >= known).sum()) for X in sample.batches()):
            treated = (
                "scored as missing"
                if feature.expects.as_category
                else "left to the model's rule for unknown levels"
            )
            shown = [code for code in range(known, len(feature.levels)) if feature.shows(code)]
            levels = listing((f"'{feature.describe(code)}'" for code in shown), most=3)
            inputs.cautions.append(
                f"{plural(rows, 'row')} with levels of '{feature.name}' that the model never saw "
                f"({levels or 'not shown'}): {treated}."
            )
