"""The form of a trial: a model and its data, with the truth about them. It names no rule."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DATA = Path(__file__).parents[2] / "shared" / "data"

KINDS = {
    "leak": "An input or the score holds what is known only after the outcome.",
    "in_sample": "The validation rows, or their borrowers and outcomes, were used in training.",
    "feed": "An input no longer holds what it held in development.",
    "decay": "The model has stopped ranking lately.",
    "weak": "The model hardly ranks at all.",
    "level": "PDs, or predicted amounts, are too high or too low over all.",
    "shape": "PDs are off in a part of their range: slope, a grade, a decile, near the cut-off.",
    "direction": "The score moves against a declared direction.",
    "sign": "An effect contradicts the observed default rates; no direction is declared.",
    "code": "A code is read as an amount.",
    "identifier": "An id or a date is an input.",
    "encoding": "An input was computed from outcomes that include the validation rows'.",
    "copies": "Rows are repeated.",
    "lenient": "Withholding an input lowers the PD far.",
    "cliff": "The score jumps where the outcomes do not.",
    "segment": "The model is wrong in a part of the portfolio.",
    "missing": "Missing values are scored against the evidence.",
    "protected_input": "A protected column, or a recoding of it, is an input.",
    "proxy": "Inputs reveal a protected group.",
    "group": "A protected group's PDs are off, or it is approved far less often.",
    "drift": "The population has moved far from the development data.",
    "overfit": "The model has learnt noise.",
    "outclassed": "A simple model does clearly better.",
    "explanations": "Interactions, correlations or instability make its explanations mislead.",
    "parity": "The model does not give the scores that production gave.",
}


@dataclass
class Submission:
    """The arguments of `validator.validate`."""

    model: Any  # a fitted estimator or a scoring function; None if config names a score column
    validation: pd.DataFrame
    development: pd.DataFrame | None = None
    config: dict[str, Any] = field(default_factory=dict)


Build = Callable[[np.random.Generator], Submission]


@dataclass(frozen=True)
class Trial:
    name: str
    build: Build
    kind: str | None = None  # None for a sound model
    unusable: bool = False  # nobody should rely on the model, or on this evidence
    about: tuple[str, ...] = ()  # a finding about a feature must name one of these


class Trials(list[Trial]):
    """A set of trials. Its methods decorate the functions that build them."""

    def sound(self, build: Build) -> Build:
        self.append(Trial(build.__name__, build))
        return build

    def defect(
        self, kind: str, *, unusable: bool = False, about: tuple[str, ...] = ()
    ) -> Callable[[Build], Build]:
        if kind not in KINDS:
            raise ValueError(f"'{kind}' is no kind of defect")

        def add(build: Build) -> Build:
            self.append(Trial(build.__name__, build, kind, unusable, about))
            return build

        return add
