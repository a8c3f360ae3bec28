"""A points table in Excel or CSV, as a model. It is only data, so it needs no host."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validator.config import FeatureSettings, Settings
from validator.data.tables.files import open_table
from validator.data.tables.table import Table
from validator.data.tables.values import holds_numbers, parse_numbers, settle_decimal_mark
from validator.errors import InputError
from validator.host.description import Description
from validator.host.model import Model
from validator.inputs import matching
from validator.inputs.points import levels, ranges
from validator.inputs.points.bins import Characteristic
from validator.inputs.points.numbers import Numbers
from validator.inputs.points.sheet import Line, Sheet, read_sheet
from validator.methods.arrays import Array
from validator.methods.columns import codes_apart

_ROUNDED = (
    "The bins are bounded as the points table prints them. optbinning rounds bounds for its "
    "export, so a value next to one may have had another bin in the fitted scorecard."
)


class PointsTable(Model):
    def __init__(self, characteristics: dict[str, Characteristic], base: float) -> None:
        self._characteristics = list(characteristics.values())
        self._base = base
        self.description = Description(
            kind="points table",
            task="classification",
            scale="points",
            has_classes=False,
            gives_points=True,
            names=list(characteristics),
            width=len(characteristics),
            expects={place: one.expectation() for place, one in enumerate(self._characteristics)},
            transforms=True,
            intercept=base,
            coefficients=np.ones(len(characteristics)),
            cautions=tuple(filter(None, (one.caution for one in self._characteristics))),
        )

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Array:
        columns = zip(self._characteristics, frame.items(), strict=True)
        return np.column_stack([one.points(cells) for one, (_, cells) in columns])

    def predict(self, frame: pd.DataFrame) -> Array:
        return self._base + self.transform(frame).sum(axis=1)


def read_points_table(path: Path, data: Any, settings: Settings) -> Model | None:
    """None if the file is none. The data show whether '18-25' is a range or a level's name."""
    sheet = read_sheet(path, settings.data.encoding)
    if sheet is None:
        return None
    names = list(sheet.lines)
    matching.refuse_too_many(len(names))
    table = open_table(data, [*names, *matching.role_columns(settings)], settings.data)
    columns = {name: column for name in names if (column := table.names.find(name))}
    if not settings.model.prepare:
        matching.feature_columns(table, names)
    settle_decimal_mark(table, list(columns.values()))
    head = table.head(list(columns.values())) if columns else pd.DataFrame()
    numbers = Numbers.of(sheet, settings.data.decimal)
    characteristics = {}
    for name, lines in sheet.lines.items():
        codes = _declared_codes(name, lines, settings)
        cells = head[columns[name]] if name in columns else None
        if cells is None:  # model.prepare makes it, so only the bins can tell what it holds
            read = ranges.read if ranges.has_ranges(name, lines) else levels.read
            characteristics[name] = read(name, lines, numbers, codes or [])
        elif holds_numbers(cells, table) and ranges.has_ranges(name, lines):
            characteristics[name] = _of_numbers(name, lines, numbers, codes, cells, table)
        else:
            observed = table.column(columns[name]).dropna().unique().tolist()
            listed = _settings_of(name, settings).levels
            characteristics[name] = levels.read(name, lines, numbers, codes or [], observed, listed)
    base = numbers.points(sheet.base) if sheet.base else 0.0
    model = PointsTable(characteristics, base)
    points = tuple(
        (place, line.bin.text, numbers.points(line.points))
        for place, lines in enumerate(sheet.lines.values())
        for line in lines
    )
    return model.described_as(points=points, notes=(_ROUNDED,) if _is_optbinnings(sheet) else ())


def _of_numbers(
    name: str,
    lines: list[Line],
    numbers: Numbers,
    codes: list[float] | None,
    cells: pd.Series,
    table: Table,
) -> Characteristic:
    """`cells` are the first of its column."""
    values = parse_numbers(cells, table)[0]
    values = values[np.isfinite(values)]
    suspects = codes_apart(values) if len(values) else []
    special = next(filter(Line.is_special, lines), None)
    if special and suspects and codes is None:
        raise _unknown_codes(name, special, suspects)
    ordinary = values[~np.isin(values, [*suspects, *(codes or [])])]
    return ranges.read(name, lines, numbers.for_variable(lines, ordinary, cells.dtype), codes or [])


def _settings_of(name: str, settings: Settings) -> FeatureSettings:
    return matching.feature_settings(name, settings) or FeatureSettings()


def _declared_codes(name: str, lines: list[Line], settings: Settings) -> list[float] | None:
    own = _settings_of(name, settings).special_values
    codes = (settings.data.special_values or None) if own is None else own
    for line in lines:
        if codes is None and line.is_special() and line.has_borrowers:
            raise _unknown_codes(name, line, [-9])
    return codes


def _unknown_codes(name: str, special: Line, suspects: list[float]) -> InputError:
    """optbinning's export has a row for special codes, and does not say which those are."""
    return InputError(
        f"{special.bin}: the table does not say which values of '{name}' are special. "
        f"List them in the config under features.{name}.special_values or data.special_values, "
        f"such as {list(map(int, suspects))}; or give the first as [] if none is."
    )


def _is_optbinnings(sheet: Sheet) -> bool:
    return all(any(map(Line.is_special, lines)) for lines in sheet.lines.values())
