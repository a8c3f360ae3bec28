"""What the rest of the program knows of a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.methods.arrays import Array
from validator.methods.links import Scale
from validator.results import Task


@dataclass
class Expectation:
    """What a model was fitted on in one input column."""

    numeric: bool = False
    levels: list[Any] | None = None  # None: not stored
    categorical: bool = False
    text: bool = False  # it reads every level as text, so a file's spelling must reach it unchanged
    as_category: bool = False  # it takes pandas' category type, whose codes it reads
    guessed: bool = (
        False  # the model does not say, so it gets the column as the user's file holds it
    )
    lenient: bool = False  # it takes a cell that is not a number as missing
    missing_as: Any = np.nan
    fits_levels: Callable[[list[Any]], bool] | None = (
        None  # recognises levels that are stored but not readable
    )


@dataclass
class Model:
    kind: str
    task: Task | None  # None: it does not say
    predict: Callable[
        [pd.DataFrame], Any
    ]  # the user's own object: the probability of classes[1], or the value
    names: list[str] | None = None
    width: int | None = None  # None: it picks its columns from a table
    classes: tuple[Any, Any] = (0, 1)
    has_classes: bool = True  # false where the one output is meant to be the PD itself
    scale: Scale = "log-odds"
    expects: dict[int, Expectation] = field(default_factory=dict)  # by input position
    missing_unknown: bool = (
        False  # it may have been trained with a code for missing values that it does not store
    )
    unused: set[int] = field(default_factory=set)
    unplaced_levels: list[list[Any]] = field(
        default_factory=list
    )  # stored in order, without their columns
    # The model as preprocessing and a last step, for routes that are checked against `predict` before use.
    transform: Callable[[pd.DataFrame], Any] | None = None
    final: Any = None
    coefficients: Array | None = None
    constraints: dict[int, int] = field(default_factory=dict)  # by the last step's input position
    weighting: str | None = None  # a training setting that distorts probabilities
    refit: Callable[[pd.DataFrame, Array, Array | None, list[int] | None], "Model"] | None = None
    notes: list[str] = field(default_factory=list)


def two_classes(classes: Any, kind: str) -> tuple[Any, Any]:
    if isinstance(classes, list) and np.ndim(classes[0]):
        raise InputError(
            f"This {kind} predicts several outcomes at once. Only models with one output are supported."
        )
    if len(classes) != 2:
        raise multi_class(kind, len(classes))
    first, second = np.asarray(classes).tolist()
    return first, second


def multi_class(kind: str, classes: int) -> InputError:
    return InputError(
        f"This {kind} has {classes} classes, and multi-class models are not supported: a PD needs two. "
        "To validate one class against the rest, wrap the model in a scoring function (scoring.py:function)."
    )


def library_of(thing: Any) -> set[str]:
    """Top-level packages of the object's class and its bases; asking this imports nothing."""
    return {base.__module__.partition(".")[0] for base in type(thing).__mro__}
