"""Everything that was given, once it has been read and understood."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from validator.config import Settings
from validator.data.samples import Sample
from validator.data.schema import Schema
from validator.inputs.scoring import Scoring
from validator.model.dummies import DummySet
from validator.results import Task


@dataclass(frozen=True)
class Inputs:
    task: Task
    schema: Schema
    scoring: Scoring | None
    data: Sample
    reference: Sample | None
    target: str | None
    event: Any = None
    score_kind: str = "pd"  # what the user gave; here, every score rises with risk
    model_path: Path | None = None
    confinement: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    other: Other | None = None
    held_as_dummies: tuple[DummySet, ...] = ()  # features with no column of their own

    @property
    def score_is_pd(self) -> bool:
        return is_pd(self.score_kind)


@dataclass(frozen=True)
class Other:
    """The model that this one is compared with. Its rows are the same; NaN marks no score."""

    name: str
    inputs: Inputs
    settings: Settings


def is_pd(score_kind: str) -> bool:
    return score_kind in ("pd", "percent")


@dataclass(frozen=True)
class Notes:
    """What the reader is to be told, gathered while the inputs are read."""

    assumptions: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # these go on page one
