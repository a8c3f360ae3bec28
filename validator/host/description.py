"""What is known of a model. It is plain data: no estimator, and nothing that can be called."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from validator.expectation import Expectation
from validator.host.trees import Trees
from validator.methods.members import Member

if TYPE_CHECKING:
    from validator.methods.links import Scale
    from validator.results import Task


@dataclass(frozen=True)
class Description:
    kind: str
    is_function: bool = False  # the user's own code, of which nothing can be read

    # Its output.
    task: Task | None = None  # None: it does not say
    scale: Scale = "log-odds"  # on which it adds up
    classes: tuple[Any, Any] = (0, 1)
    has_classes: bool = True  # false where the one output is meant to be the PD itself
    gives_points: bool = False

    # Its inputs, by position.
    is_wrapped: bool = False  # they are not the estimator's own, which model.features names
    names: list[str] | None = None
    width: int | None = None  # None: it picks its columns from a table
    expects: dict[int, Expectation] = field(default_factory=dict)
    unused: set[int] = field(default_factory=set)
    unplaced_levels: list[list[Any]] = field(default_factory=list)  # in order, without columns
    missing_unknown: bool = False  # training may have had a missing-value code that is not stored

    # Its last step, by position in the output of `Model.transform`. Nothing is computed from these
    # until it has been checked against `Model.predict`.
    transforms: bool = False  # `Model.transform` gives other values than it is given
    may_preprocess: bool = False  # the last step's columns need not be the model's inputs
    is_pipeline: bool = False  # the last step can be called alone: `Model.predict_transformed`
    is_tree_ensemble: bool = False  # whether or not its trees can be read
    trees: Trees | None = None
    why_trees_unread: str | None = None  # completes "because ..."
    coefficients: np.ndarray | None = None
    intercept: float | None = None
    points: tuple[tuple[int, str, float], ...] = ()  # a points table's lines: input, bin, points
    # A sum of tables, each with its columns in the recoded input, which hold numbers of bins.
    tables: list[tuple[tuple[int, ...], np.ndarray]] | None = None
    network: tuple[list[tuple[np.ndarray, np.ndarray]], str] | None = None  # layers, activation
    members: tuple[Member, ...] = ()  # whose PDs it averages: see `Model.member`
    uncalibrated_scale: Scale | None = None  # where model.calibration bends another one

    # Its training settings.
    steps: tuple[tuple[str, str], ...] = ()  # for a reader: each one's name, and its settings
    constraints: dict[int, int] = field(default_factory=dict)  # by the last step's column
    weighting: str | None = None  # a setting that distorts probabilities
    weight_ratio: float | None = None  # of the two classes under it; None if it balances them
    can_refit: bool = False
    why_no_refit: str | None = None  # where it is not that the settings are lost
    takes_constraints: bool = False  # its library can train it with monotone constraints
    shares_thread_count: bool = False  # its library keeps one thread count for the whole process

    notes: tuple[str, ...] = ()  # for the reader of the report
    cautions: tuple[str, ...] = ()  # for its first page

    @property
    def picks_columns(self) -> bool:
        """It takes a whole table and finds its own inputs there, as a scoring function does."""
        return self.width is None and not self.names
