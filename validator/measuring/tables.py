"""A check's rows in their stored form, held to the tables that it declared."""

from validator import formats
from validator.analysis.wording import output_unit
from validator.checks import Check, Measurement
from validator.context import Context
from validator.results import WITHHELD, Column, Row, Table, plain

GROUP_SIZES = ("rows", "share")  # shown even for a group whose other figures are withheld


def stored_tables(ctx: Context, check: Check, found: Measurement) -> dict[str, Table]:
    if unknown := set(found.tables) - set(check.tables):
        raise KeyError(f"undeclared table {sorted(unknown)}")
    units = formats.PD_UNITS if output_unit(ctx).format == "percent" else formats.OTHER_UNITS
    tables = {}
    for name, declared in check.tables.items():
        rows = [_stored_row(row, declared.columns, name) for row in found.tables.get(name, [])]
        columns = [
            column.model_copy(update={"format": units.get(column.format, column.format)})
            for column in declared.columns
        ]
        tables[name] = declared.model_copy(update={"columns": columns, "rows": rows})
    return tables


def _stored_row(row: Row, columns: list[Column], table: str) -> Row:
    stored = {column.name: plain(row.get(column.name)) for column in columns}
    if unknown := row.keys() - stored.keys() - {WITHHELD}:
        raise KeyError(f"undeclared columns {sorted(unknown)} in table '{table}'")
    if any(column.role == "metric" and isinstance(stored[column.name], str) for column in columns):
        raise TypeError(f"a metric in table '{table}' is text")
    withheld = row.get(WITHHELD)
    if withheld is True:
        withheld = [column.name for column in columns if _tells_of_borrowers(column)]
    if withheld:
        ends = [f"{name}_{end}" for name in withheld for end in ("low", "high")]
        stored[WITHHELD] = [name for name in stored if name in withheld or name in ends]
    return stored


def _tells_of_borrowers(column: Column) -> bool:
    if column.format == "flag":
        return column.role == "metric"
    return column.format != "text" and column.name not in GROUP_SIZES
