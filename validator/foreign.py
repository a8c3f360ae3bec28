"""Files that other systems hold. They are never read, but named, with a route that works."""

import bz2
import gzip
import lzma
import re
import shlex
import zlib
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

from validator.errors import InputError


class Kind(Enum):
    LFS_POINTER = "a Git LFS pointer"
    SQLITE = "a SQLite database"
    DUCKDB = "a DuckDB database"
    ACCESS = "an Access database"
    R_OBJECT = "a saved R object"
    R_WORKSPACE = "a saved R workspace"
    R_CODE = "R code"
    SAS_TABLE = "a SAS table"
    SAS_STORE = "a SAS store"
    SAS_CODE = "SAS code"
    PMML = "a PMML model"
    SQL = "SQL"


_OPENING_BYTES = 64 * 1024
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SIGNATURES = {
    Kind.LFS_POINTER: rb"version https://git-lfs\.github\.com/spec/",
    Kind.SQLITE: rb"SQLite format 3\x00",
    Kind.DUCKDB: rb".{8}DUCK..\x00{6}",
    Kind.ACCESS: rb"\x00\x01\x00\x00Standard (Jet|ACE) DB",
    Kind.R_OBJECT: rb"X\n\x00{3}[\x02\x03]|B\n[\x02\x03]\x00{3}|A\n[23]\n\d{6}\n(131840|197888)\n",
    Kind.R_WORKSPACE: rb"RD[XAB][23]\n[XAB]\n",
    Kind.SAS_TABLE: rb"\x00{12}\xc2\xea\x81\x60",
    Kind.SAS_STORE: rb"\x00{12}\xc2\xea\x81",
}
# How each language's text begins, once its comments are passed over.
_COMMENTS = re.compile(r"(\s|--[^\n]*|/\*.*?\*/|\*[^;]*;|<\?.*?\?>|<!--.*?-->|<!\w[^>]*>)*+", re.S)
_FIRST_WORDS = {
    Kind.PMML: r"<(\w+:)?PMML\b",
    Kind.SAS_CODE: (
        r"data\s+[\w.]+\s*;\s*set\s|proc\s+\w+\s[^;]*=|length\s+\w+\s+\$|label\s+\w+\s*="
        r"|libname\s+\w+\s+['\"]|%(let|macro)\s"
    ),
    Kind.SQL: (
        r"select\s.*\sfrom\s|with\s+\w+\s+as\s*\(|case\s+when\s|insert\s+into\s"
        r"|update\s+\S+\s+set\s|create\s+(\w+\s+){0,3}(table|view|function|procedure)\s"
    ),
}
# For forms that have no published signature, and for dialects that the patterns miss.
_SUFFIXES = {
    ".pmml": Kind.PMML,
    ".sql": Kind.SQL,
    ".r": Kind.R_CODE,
    ".rds": Kind.R_OBJECT,
    ".rda": Kind.R_WORKSPACE,
    ".rdata": Kind.R_WORKSPACE,
    ".sas": Kind.SAS_CODE,
    ".sas7bdat": Kind.SAS_TABLE,
    ".sas7bitm": Kind.SAS_STORE,
    ".sasast": Kind.SAS_STORE,
    ".astore": Kind.SAS_STORE,
}

_BY_SCORES = (
    "Score the data where the model runs, export it with the scores and the outcome, "
    "and run: validate DATA --score COLUMN"
)
_BY_POINTS = (
    "If it is a scorecard, type its points into a table with the columns Variable, Bin and "
    "Points, and run: validate points.csv DATA"
)
_BY_FUNCTION = (
    "To have it explained too, call it from a Python function that takes a DataFrame and returns "
    "PDs, and run: validate scoring.py:function DATA"
)
_BY_SQLITE = (
    "To have it explained too, copy examples/sql_scorecard.py from this tool's folder, "
    "name your query in it, and run: validate sql_scorecard.py:score DATA"
)
_BY_SAS = (
    "Score the data in SAS (%INCLUDE for score code, PROC PLM for an item store, PROC ASTORE for "
    "an analytic store), keep the outcome, and run: validate scored.sas7bdat --score COLUMN"
)


def refuse_as_model(path: Path) -> None:
    kind = recognise(path)
    if kind is None:
        return
    if kind is Kind.LFS_POINTER:
        raise _not_fetched(path)
    if kind is Kind.SAS_TABLE:
        opening = (
            f"{path.name} looks like data, not a model. The order is: validate MODEL DATA. "
            "If it holds a SAS model's estimates, take one of these routes."
        )
    else:
        opening = f"{path.name} is {kind.value}, which this tool cannot run as a model."
    raise InputError("\n- ".join([opening, *_model_routes(kind, path)]))


def refuse_as_data(path: Path) -> None:
    kind = recognise(path)
    if kind in (None, Kind.SAS_TABLE):
        return
    if kind is Kind.LFS_POINTER:
        raise _not_fetched(path)
    route = _export(kind, path)
    if route is None:
        raise InputError(
            f"{path.name} looks like a model, not data. The order is: validate MODEL DATA."
        )
    raise InputError(f"{path.name} is {kind.value}, which this tool does not read. {route}")


def recognise(path: Path) -> Kind | None:
    if not path.is_file():  # a pipe can be read only once
        return None
    opening = _opening(path)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, opening, re.DOTALL):
            return kind
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    if ".csv" in suffixes or ".tsv" in suffixes:  # a heading can be any words
        return None
    return _SUFFIXES.get(path.suffix.lower()) or _language(opening)


def _opening(path: Path) -> bytes:
    """Empty for a damaged file, of which its own reader says more."""
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        for signature, decompress in _DECOMPRESSORS.items():
            if opening.startswith(signature):
                with decompress(path) as file:
                    return file.read(_OPENING_BYTES)
    except OSError, EOFError, lzma.LZMAError, zlib.error:
        return b""
    return opening


def _language(opening: bytes) -> Kind | None:
    is_wide = opening.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = opening.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    comments = _COMMENTS.match(text)
    code = text[comments.end() :] if comments else text
    for kind, first_words in _FIRST_WORDS.items():
        if re.match(first_words, code, re.DOTALL | re.IGNORECASE):
            return kind
    return None


def _not_fetched(path: Path) -> InputError:
    return InputError(
        f"{path.name} is a Git LFS pointer: its content has not been fetched. "
        "In a clone of its repository, run: git lfs install && git lfs pull"
    )


def _model_routes(kind: Kind, path: Path) -> list[str]:
    if kind is Kind.PMML:
        return [_BY_SCORES, _BY_FUNCTION, _BY_POINTS]
    if kind is Kind.SQL:
        return [_BY_SCORES, _BY_SQLITE, _BY_POINTS]
    if kind in (Kind.SAS_TABLE, Kind.SAS_STORE, Kind.SAS_CODE):
        return [_BY_SAS, _BY_POINTS]
    if kind in (Kind.R_OBJECT, Kind.R_WORKSPACE, Kind.R_CODE):
        return [_by_r(kind, path), _BY_POINTS]
    by_export = f"{_export(kind, path)}\n  If that holds scores, run: validate DATA --score COLUMN"
    return [by_export, _BY_POINTS]


def _by_r(kind: Kind, path: Path) -> str:
    loading = {
        Kind.R_OBJECT: f"model <- readRDS({path.as_posix()!r})",
        Kind.R_WORKSPACE: f"load({path.as_posix()!r})",
        Kind.R_CODE: f"source({path.as_posix()!r})",
    }
    return (
        "Score the data in R, then run: validate scores.csv --score pd\n"
        f"    {loading[kind]}\n"
        "    data$pd <- predict(model, data, type = 'response')\n"
        "    write.csv(data, 'scores.csv', row.names = FALSE)"
    )


def _export(kind: Kind, path: Path) -> str | None:
    """How to get a table out of it, if it can hold one."""
    in_shell = shlex.quote(str(path))
    in_r = repr(path.as_posix())
    routes = {
        Kind.SQLITE: (
            "Export the table NAME, and give data.csv as the data:\n"
            f'    sqlite3 -header -csv {in_shell} "SELECT * FROM NAME" > data.csv'
        ),
        Kind.DUCKDB: (
            "Export the table NAME, and give data.parquet as the data:\n"
            f"    duckdb -readonly {in_shell} \"COPY NAME TO 'data.parquet'\""
        ),
        Kind.ACCESS: (
            "Export the table in Access (External Data, Export, Excel), "
            "and give data.xlsx as the data."
        ),
        Kind.R_OBJECT: (
            "Export it in R, and give data.csv as the data:\n"
            f"    write.csv(readRDS({in_r}), 'data.csv', row.names = FALSE)"
        ),
        Kind.R_WORKSPACE: (
            "Export the data frame NAME in R, and give data.csv as the data:\n"
            f"    load({in_r}); write.csv(NAME, 'data.csv', row.names = FALSE)"
        ),
        Kind.SQL: "Run it in your database, export the rows, and give data.csv as the data.",
    }
    return routes.get(kind)
