"""Columns of the reasons that applicants were really given."""

import numpy as np

from validator.data.samples import GivenReasons
from validator.data.tables.table import Table
from validator.data.tables.values import to_labels
from validator.formats import level

NO_REASON = ("-", "–", "none", "no reason", "not applicable", 0)  # fillers of an unused place


def read_reasons(table: Table, names: list[str]) -> GivenReasons:
    place_of: dict[object, int] = {}
    texts: list[str] = []
    columns = []
    for name in names:
        codes, keys, spellings = to_labels(table.required(name, "data.reasons"))
        for key, spelling in zip(keys, spellings, strict=True):
            if key not in place_of and key not in NO_REASON:
                place_of[key] = len(texts)
                texts.append(level(spelling).strip())
        places = [place_of.get(key, -1) for key in keys]
        columns.append(np.array([*places, -1], np.int32)[codes])
    given = np.column_stack(columns)
    blanks_last = np.argsort(given < 0, axis=1, kind="stable")
    return GivenReasons(texts, np.take_along_axis(given, blanks_last, axis=1))
