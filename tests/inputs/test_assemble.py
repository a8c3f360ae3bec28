"""Inputs are built whole, and what they are built from is left as it was."""

from dataclasses import FrozenInstanceError

import pytest
from helpers import borrowers, logistic, true_pd

from validator.config import Settings
from validator.inputs.assemble import assemble


def test_inputs_cannot_be_altered():
    inputs = assemble(logistic(), borrowers(300), borrowers(300, seed=1), Settings())
    assert isinstance(inputs.assumptions, tuple)
    assert isinstance(inputs.cautions, tuple)
    parts = [
        (inputs, "task"),
        (inputs.data, "y"),
        (inputs.reference, "score"),
        (inputs.scoring, "flipped"),
        (inputs.scoring.model.description, "scale"),
    ]
    for part, name in parts:
        with pytest.raises(FrozenInstanceError):
            setattr(part, name, None)


@pytest.mark.parametrize("model", [None, true_pd], ids=["score column", "function"])
def test_the_settings_are_left_as_they_were(model):
    data = borrowers(300).assign(pd=true_pd, weight=2.0)
    development = borrowers(300, seed=1).assign(pd=true_pd)  # it is read without a weight
    settings = Settings.model_validate({"data": {"score": "pd", "weight": "weight"}})
    before = settings.model_copy(deep=True)
    assert assemble(model, data, development, settings).target == "default"
    assert settings == before
