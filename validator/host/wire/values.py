"""Values as JSON. Any but JSON's own scalars is a list of a tag and the parts that make it again.

The two sides may have different versions of pandas, and neither trusts the other's classes.
"""

from __future__ import annotations

import dataclasses
import datetime
from decimal import Decimal
from typing import Any, Callable

import numpy as np
import pandas as pd

from validator.expectation import Expectation, GarbledLevels
from validator.host.description import Description
from validator.host.stated import Stated
from validator.host.trees import Trees, is_sparse
from validator.host.versions import Mismatch
from validator.host.wire import tables
from validator.methods.members import Member
from validator.methods.trees.tree import Tree

_AS_THEY_ARE = (str, int, float, bool, type(None))
_RECORDS = (Description, Expectation, GarbledLevels, Member, Mismatch, Stated, Tree, Trees)


def pack(value: Any, arrays: list[np.ndarray]) -> Any:
    """Arrays of numbers are added to `arrays`, and stand in the result by their place."""
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return ["array", len(arrays) - 1]
    tag, *parts = _take_apart(value)
    return [tag, *(pack(part, arrays) for part in parts)]


def unpack(content: Any, arrays: list[np.ndarray]) -> Any:
    if not isinstance(content, list):
        return content
    tag, *parts = content
    if tag == "array":
        return arrays[parts[0]]
    return _MAKERS[tag](*(unpack(part, arrays) for part in parts))


def _take_apart(value: Any) -> tuple[Any, ...]:
    if isinstance(value, _RECORDS):
        fields = dataclasses.fields(value)
        return (type(value).__name__, *(getattr(value, field.name) for field in fields))
    if is_sparse(value):
        rows = value.tocsr()
        return "sparse", rows.data, rows.indices, rows.indptr, rows.shape
    for kind, take_apart in _KINDS:
        if isinstance(value, kind):
            return take_apart(value)
    return "text", str(value)


def _timestamp(instant: np.datetime64, zone: str | None) -> pd.Timestamp:
    moment = pd.Timestamp(instant)
    return moment.tz_localize("UTC").tz_convert(zone) if zone else moment


def _sparse(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, shape: Any) -> Any:
    from scipy.sparse import csr_matrix

    matrix = csr_matrix((values, columns, starts), shape)
    matrix.check_format()  # its compiled methods take the indices on trust
    return matrix


# A subclass comes before its base.
_KINDS: list[tuple[Any, Callable[[Any], tuple[Any, ...]]]] = [
    (np.generic, lambda number: ("number", np.array(number))),
    (np.ndarray, tables.objects_apart),
    (list, lambda items: ("list", *items)),
    (tuple, lambda items: ("tuple", *items)),
    ((set, frozenset), lambda items: ("set", *items)),
    (dict, lambda mapping: ("dict", list(mapping), list(mapping.values()))),
    (bytes, lambda raw: ("bytes", raw.hex())),
    (Decimal, lambda number: ("decimal", str(number))),
    (type(pd.NA), lambda _: ("NA",)),
    (type(pd.NaT), lambda _: ("NaT",)),
    (pd.Timestamp, lambda at: ("timestamp", at.to_datetime64(), tables.zone_name(at.tz))),
    (pd.Timedelta, lambda span: ("span", span.to_timedelta64())),
    (pd.Period, lambda period: ("period", period.ordinal, period.freqstr)),
    (pd.Interval, lambda interval: ("interval", interval.left, interval.right, interval.closed)),
    (datetime.datetime, lambda at: ("datetime", at.isoformat())),
    (datetime.date, lambda day: ("date", day.isoformat())),
    (datetime.time, lambda time: ("time", time.isoformat())),
    (datetime.timedelta, lambda span: ("timedelta", span.days, span.seconds, span.microseconds)),
    (pd.DataFrame, tables.frame_apart),
    (pd.Index, tables.index_apart),
    (pd.api.extensions.ExtensionArray, tables.column_apart),
]

_MAKERS: dict[str, Callable[..., Any]] = {
    "text": str,
    "number": lambda array: array[()],
    "list": lambda *items: list(items),
    "tuple": lambda *items: items,
    "set": lambda *items: set(items),
    "dict": lambda keys, values: dict(zip(keys, values)),
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "NA": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "timestamp": _timestamp,
    "span": pd.Timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "interval": pd.Interval,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": datetime.timedelta,
    "sparse": _sparse,
    **tables.MAKERS,
    **{record.__name__: record for record in _RECORDS},
}
