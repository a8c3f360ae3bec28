"""Which files of a folder are the table's parts, and the columns that their folders' names hold."""

import filecmp
import os
import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from validator.data.names import word_set
from validator.errors import InputError

PARQUET, FEATHER = b"PAR1", b"ARRO"  # how such files begin
SUMMARIES = {"_metadata", "_common_metadata"}  # Parquet files without rows
DOCUMENTS = word_set(".md .txt .json .yaml .yml .log .crc .html .pdf .ini .db .py .sql")
NULL = "__HIVE_DEFAULT_PARTITION__"


def signature(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(4)


def list_parts(folder: Path) -> tuple[list[Path], list[Path]]:
    """The parts, and the visible files that are passed over."""
    parts, documents = [], []
    for file in _files(folder):
        place = file.relative_to(folder)
        hidden = any(step.startswith((".", "_")) and "=" not in step for step in place.parts)
        holds_rows = file.name not in SUMMARIES and signature(file) in (PARQUET, FEATHER)
        if holds_rows and hidden:
            raise InputError(
                f"{folder.name} holds {place}, whose name marks it as hidden or unfinished. "
                "Rename it if its rows belong to the table, and remove it if not."
            )
        if holds_rows:
            parts.append(file)
        elif hidden or file.name.endswith("_$folder$"):
            continue
        elif file.suffix.lower() in DOCUMENTS or file.stem.upper() == "README":
            documents.append(place)
        else:
            raise InputError(
                f"{folder.name} holds {place}, which is not a Parquet file. "
                "Remove it or convert it."
            )
    if not parts:
        raise InputError(f"The folder {folder} holds no Parquet files.")
    return parts, documents


def _files(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:  # by default, a folder that cannot be listed counts as empty
        raise error

    walk = os.walk(folder, onerror=fail, followlinks=True)
    files = [Path(parent, name) for parent, _, names in walk for name in names]
    return sorted(files, key=Path.as_posix)


def refuse_copies(parts: list[Path], folder: Path) -> None:
    alike: dict[tuple[Path, int], list[Path]] = {}
    for part in parts:
        earlier = alike.setdefault((part.parent, part.stat().st_size), [])
        for other in earlier[-10:]:  # uncompressed parts may all have one size
            if filecmp.cmp(part, other, shallow=False):
                raise InputError(
                    f"In {folder.name}, {part.relative_to(folder)} and {other.name} are copies of "
                    "one file, so its rows would count twice. Remove one."
                )
        earlier.append(part)


def partition_values(parts: list[Path], folder: Path) -> list[dict[str, pa.Scalar]]:
    """Each part's values, from the folders named column=value within the table's folder."""
    spelt = []
    for part in parts:
        pairs = [step.split("=", 1) for step in part.relative_to(folder).parts[:-1] if "=" in step]
        spelt.append({unquote(column): unquote(value) for column, value in pairs})
    spellings: dict[str, set[str]] = {}
    for values in spelt:
        for column, value in values.items():
            spellings.setdefault(column, set()).add(value)
    typed = {column: _typed(texts) for column, texts in spellings.items()}
    return [{column: typed[column][value] for column, value in values.items()} for values in spelt]


def _typed(spellings: set[str]) -> dict[str, pa.Scalar]:
    """Numbers only where they would be written the same way again: 01 and 1.10 are codes."""
    filled = spellings - {NULL}
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in filled):
        kind = pa.int64()
    elif all(map(_is_plain_number, filled)) and len(set(map(float, filled))) == len(filled):
        kind = pa.float64()
    else:
        kind = pa.string()
    typed = {text: pa.scalar(text, pa.string()).cast(kind) for text in filled}
    return typed | {NULL: pa.scalar(None, kind)}


def _is_plain_number(text: str) -> bool:
    try:
        return repr(float(text)) in (text, f"{text}.0")
    except ValueError:
        return False
