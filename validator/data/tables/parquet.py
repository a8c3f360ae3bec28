"""A Parquet or Feather file, or a folder of them whose parts agree on each column in use."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from validator.data.names import loose
from validator.data.tables import folders
from validator.data.tables.frames import frames
from validator.data.tables.parts import Part
from validator.data.tables.table import (
    Table,
    duplicates,
    is_saved_index,
    refuse_too_wide,
    unreadable,
)
from validator.formats import listing


@dataclass
class _Column:
    type: pa.DataType
    sources: dict[Part, str]  # its name in each part that has values for it
    flaw: str | None = None


def read_parts(path: Path, batch_cells: int) -> Table:
    parts, notes = _open_folder(path) if path.is_dir() else ([Part(path, path.name, {})], [])
    refuse_too_wide(len(parts[0].types), path.name)
    columns = {name: _unite(name, sources, parts) for name, sources in _match_names(parts).items()}
    flaws = {name: column.flaw for name, column in columns.items() if column.flaw}
    for part in parts:
        flaws |= duplicates(part.schema.names, part.name)

    def scan(names: list[str]) -> Iterator[pd.DataFrame]:
        rows = batch_cells // max(4, len(names))
        asked = {name: columns[name] for name in names}
        schema = _schema(asked, parts)
        pieces = (piece for part in parts for piece in _pieces(part, asked, schema, rows))
        return frames(pieces, rows)

    index = [name for name in parts[0].index_names if name in columns and not is_saved_index(name)]
    return Table(path.name, list(columns), scan, notes=notes, flaws=flaws, index=index)


def _open_folder(folder: Path) -> tuple[list[Part], list[str]]:
    files, documents = folders.list_parts(folder)
    parts = []
    for file, partition in zip(files, folders.partition_values(files, folder), strict=True):
        name = f"{folder.name}/{file.relative_to(folder).as_posix()}"
        try:
            parts.append(Part(file, name, partition))
        except (OSError, pa.ArrowException) as error:
            raise unreadable(name, error) from error
    filled = [part for part in parts if part.rows]
    folders.refuse_copies([part.path for part in filled], folder)
    notes = []
    if documents:
        notes.append(
            f"In {folder.name}, only Parquet files are read, and not {listing(documents)}."
        )
    return filled or parts[:1], notes


def _match_names(parts: list[Part]) -> dict[str, dict[Part, str]]:
    """Each column's name in each part. Case and spaces may differ from part to part."""
    sources: dict[str, dict[Part, str]] = {}
    for part in parts:
        absent = {loose(name): name for name in sources if name not in part.types}
        for own in part.types:
            name = own if own in sources else absent.pop(loose(own), own)
            sources.setdefault(name, {})[part] = own
    return sources


def _unite(name: str, sources: dict[Part, str], parts: list[Part]) -> _Column:
    if len(sources) < len(parts):
        lacking = next(part for part in parts if part not in sources)
        column = _unite(name, sources, list(sources))
        having = next(iter(sources))
        column.flaw = f"{lacking.name} lacks the column '{name}', which {having.name} has."
        return column
    untyped = [part for part, own in sources.items() if part.types[own] == pa.null()]
    types = {part.types[own] for part, own in sources.items()}
    if len(types) > 1:  # the type of a blank column means nothing
        sources = {part: own for part, own in sources.items() if not part.is_blank(own)}
    common = pa.null()
    for part, own in sources.items():
        wider = _wider(common, part.types[own])
        if wider is None:
            first = next(iter(sources))
            flaw = (
                f"The column '{name}' is stored as {part.types[own]} in {part.name}, but as "
                f"{first.types[sources[first]]} in {first.name}. "
                "Save every part with the same types."
            )
            return _Column(first.types[sources[first]], {first: sources[first]}, flaw)
        common = wider
    # Blank numbers keep their type, so such a part was written without them.
    if untyped and _is_number(common):
        flaw = (
            f"{untyped[0].name} has neither values nor a type for the column '{name}', which is "
            "numeric elsewhere. Restore its values or, if they are missing, save it as a number."
        )
        return _Column(common, sources, flaw)
    return _Column(common, sources)


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _wider(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """A type that holds the values of both, if there is one."""
    if one in (other, pa.null()):
        return other
    if pa.types.is_dictionary(one) != pa.types.is_dictionary(other):
        one, other = (getattr(kind, "value_type", kind) for kind in (one, other))
    both = (one, other)
    if all(map(_is_number, both)) and not all(map(pa.types.is_integer, both)):
        return pa.float64()
    schemas = [pa.schema({"": kind}) for kind in both]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except pa.ArrowException:
        return None


def _schema(columns: dict[str, _Column], parts: list[Part]) -> pa.Schema:
    """Keeps pandas' record of its own types, such as nullable integers.

    Its record of the index and of Arrow-backed types is dropped.
    """
    first = parts[0]
    recorded = []
    for entry in first.pandas.get("columns", []):
        name = entry.get("field_name")
        same_type = name in columns and columns[name].type == first.types[name]
        if same_type and not entry["numpy_type"].endswith("[pyarrow]"):
            recorded.append(entry | {"name": name})
    record = {"index_columns": [], "column_indexes": [], "columns": recorded}
    types = {name: column.type for name, column in columns.items()}
    return pa.schema(types, {"pandas": json.dumps(record)})


def _pieces(
    part: Part, columns: dict[str, _Column], schema: pa.Schema, most_rows: int
) -> Iterator[pa.Table]:
    own = {name: column.sources[part] for name, column in columns.items() if part in column.sources}
    try:
        for rows, cells in part.pieces(list(own.values()), most_rows):
            arrays = [
                cells[own[name]] if name in own else pa.nulls(rows, columns[name].type)
                for name in columns
            ]
            # This casts, and fails rather than change a value.
            yield pa.Table.from_arrays(arrays, schema=schema)
    except (OSError, pa.ArrowException) as error:
        raise unreadable(part.name, error) from error
