"""What the config says of a model that its file does not."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from validator.results import Task


@dataclass(frozen=True)
class Stated:
    task: Task | None = None
    missing: float | None = None  # the code that XGBoost was trained with
    parts: tuple[str, ...] = ()  # keys of a pickled dictionary, in the order in which they apply
    features: tuple[str, ...] = ()  # the inputs, in order
