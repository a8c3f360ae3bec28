"""Everything that was given, once it has been read and understood."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from validator.data.samples import Sample
from validator.data.schema import Schema
from validator.inputs.scoring import Scoring
from validator.results import Task


@dataclass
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
    assumptions: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    @property
    def score_is_pd(self) -> bool:
        return self.score_kind in ("pd", "percent")
