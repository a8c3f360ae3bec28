"""Columns of grades, read against the rating scale in the config."""

import numpy as np
import pandas as pd

from validator.config import DataSettings, Decision
from validator.data.tables.table import Table
from validator.data.tables.values import cell_error, comparable, parse_numbers
from validator.errors import InputError
from validator.formats import listing
from validator.methods.arrays import Array

NO_GRADE = -1


def grade_names(decision: Decision) -> list[str]:
    """Best first, with any default grades last."""
    return list(decision.master_scale or decision.grades)


def performing_grades(decision: Decision) -> list[str]:
    """Without the default grades, whose PD is 1."""
    return [name for name in grade_names(decision) if decision.master_scale.get(name) != 1]


def read_grades(cells: pd.Series, table: Table, names: list[str]) -> Array:
    """Each row's place among the names; NO_GRADE where its cell is blank."""
    places = _places(names)
    codes, spellings = pd.factorize(cells)
    unknown = len(names)
    found = [places.get(_key(spelling), unknown) for spelling in spellings]
    for i, spelling in enumerate(spellings):
        if found[i] == unknown and comparable(spelling) is None:
            found[i] = NO_GRADE
    grades = np.array([*found, NO_GRADE])[codes]
    if (grades == unknown).any():
        problem = (
            f"which is not a grade of the scale in the config ({listing(names, 25)}). "
            "Add it there, or mend the data."
        )
        raise cell_error(table, cells, grades == unknown, problem)
    return grades


def holds_grades(
    cells: pd.Series, table: Table, settings: DataSettings, decision: Decision
) -> bool:
    """Whether a score column is to be read through the master scale."""
    if not decision.master_scale:
        return False
    numbers, is_text = parse_numbers(cells, table)
    numbers = numbers[np.isfinite(numbers)]
    places = _places(grade_names(decision))
    is_said_otherwise = bool(settings.points) or settings.score_kind not in (None, "pd")
    if is_text.sum() > len(numbers):
        if is_said_otherwise:
            raise InputError(
                f"'{cells.name}' holds grades, whose PDs come from decision.master_scale. "
                "Remove data.score_kind and data.points."
            )
        return True
    # Grades may be numbers too. A PD of 1 is no sign of that, even if a grade is called 1.
    names_a_grade = any(number in places for number in np.unique(numbers[numbers > 1])[:1000])
    return names_a_grade and not is_said_otherwise


def _places(names: list[str]) -> dict[object, int]:
    places: dict[object, int] = {}
    for place, name in enumerate(names):
        if _key(name) in places:
            raise InputError(
                f"The grades '{names[places[_key(name)]]}' and '{name}' in the config cannot be "
                "told apart: letter case and spaces do not count."
            )
        places[_key(name)] = place
    return places


def _key(grade: object) -> object:
    """The same for 'BBB-' and 'bbb −', and for 3, 3.0 and '03'."""
    text = "".join(str(grade).split()).casefold().replace("−", "-").replace("–", "-")
    whole = text.removesuffix(".0")
    return int(whole) if whole.isdecimal() else text
