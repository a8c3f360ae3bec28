"""What several libraries' files need."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation


def packages_of(thing: Any) -> set[str]:
    """Top-level packages of the object's class and its bases; asking this imports nothing."""
    return {base.__module__.partition(".")[0] for base in type(thing).__mro__}


def two_classes(classes: Any, kind: str) -> tuple[Any, Any]:
    if isinstance(classes, list) and np.ndim(classes[0]):
        raise InputError(
            f"This {kind} predicts several outcomes at once. "
            "Only models with one output are supported."
        )
    if len(classes) != 2:
        raise multi_class(kind, len(classes))
    first, second = np.asarray(classes).tolist()
    return first, second


def multi_class(kind: str, classes: int) -> InputError:
    return InputError(
        f"This {kind} has {classes} classes, and multi-class models are not supported: "
        "a PD needs two. To validate one class against the rest, "
        "wrap the model in a scoring function (scoring.py:function)."
    )


def all_numeric(width: int) -> dict[int, Expectation]:
    return {position: Expectation(numeric=True) for position in range(width)}


def with_levels(levels: Iterable[Any]) -> Expectation:
    """Of a column that an encoder was fitted on. One of its levels may be a missing value."""
    known = []
    missing_as = np.nan
    for level in levels:
        if pd.isna(level):
            missing_as = level
        else:
            known.append(level.item() if isinstance(level, np.generic) else level)
    return Expectation(levels=known, categorical=True, missing_as=missing_as)


def passed_by_name(inputs: list[Any], outputs: Iterable[Any], altered: Any) -> list[int | None]:
    """`Step.passed_on`, for a step that takes a table and alters some of its columns."""
    kept = {name: position for position, name in enumerate(inputs) if name not in altered}
    return [kept.get(name) for name in outputs]


def constraint_signs(constraints: Any, names: Any = None) -> dict[int, int]:
    """Monotone constraints by position, from text, a sequence, or a dictionary."""
    if constraints is None:
        return {}
    if isinstance(constraints, str):
        constraints = re.findall(r"-?\d", constraints)
    if not isinstance(constraints, dict):
        return {position: int(sign) for position, sign in enumerate(constraints) if int(sign)}
    order = [] if names is None else list(names)
    signs = {}
    for key, sign in constraints.items():
        if sign:
            position = order.index(key) if key in order else int(key)
            signs[position] = int(sign)
    return signs


def settings_in_words(settings: dict[str, Any]) -> str:
    """Plain values only: a long list or text can hold borrowers' data, or a path."""
    words = []
    for name, value in settings.items():
        if _is_plain(name, value):
            shown = f"{value:.6g}" if isinstance(value, float) else value
            words.append(f"{name} = {shown}")
    return "; ".join(words)


def _is_plain(name: str, value: Any) -> bool:
    if isinstance(value, (int, float, np.number)):
        return not pd.isna(value)
    if isinstance(value, str):
        return re.fullmatch(r"[\w:(), -]{1,40}", value) is not None
    if name in ("categories", "steps", "transformers"):
        return False
    return isinstance(value, (tuple, list, dict)) and len(value) > 0 and len(str(value)) <= 60
