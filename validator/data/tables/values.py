"""Cells to numbers, however they were typed. Ambiguous spellings are refused, never guessed."""

import numbers
import re
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validator.data.tables.table import Table
from validator.errors import InputError
from validator.methods.arrays import Array

BLANKS = ["", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "nat", ".", "?", "-"]
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+"
_OTHER_MARK = {".": ",", ",": "."}
_REAL = numbers.Real | Decimal | np.bool_
MONTH_AND_YEAR = r"(0?[1-9]|1[0-2])[./-](19|20)\d\d"
_PADDED = r"[-+]?(0\d+(\.\d+)?|\d+\.\d*[1-9]\d*0|\d{16,})"  # a number would not keep these digits
_PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^({pattern})$")


def _tidy(text: pa.Array) -> pa.Array:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    text = pc.if_else(pc.is_in(text, pa.array(BLANKS)), None, text)
    for pattern, replacement in (
        ("[$€£¥]\\s*|\\s*[$€£¥]$", ""),
        ("−", "-"),
        ("∞", "inf"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
        ("^true$", "1"),
        ("^false$", "0"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    spaced = _matches(text, "[-+]?\\d{1,3}([ '’\u00a0\u202f]\\d{3})+([.,]\\d*)?")
    return pc.if_else(spaced, pc.replace_substring_regex(text, "[ '’\u00a0\u202f]", ""), text)


def _as_text(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(str, na_action="ignore")
    text = pa.array(cells, pa.string(), from_pandas=True)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def settle_decimal_mark(table: Table, columns: list[str], surely_numbers: bool = True) -> None:
    """One clear number, such as 0,5 or 1.234,5, settles the file's mark. Each column has one vote.

    A column that the run may not use can hold codes such as 47.11 or 1,2. Alone, it cannot
    overrule the file's habit.
    """
    if table.decimal or not columns:
        return
    votes = {".": 0, ",": 0}
    habit = "," if table.separator == ";" else "."
    proved = {mark: surely_numbers or mark == habit for mark in votes}
    for batch in table.batches(columns):
        for _, cells in batch.items():
            if not pd.api.types.is_string_dtype(cells.dtype) or max(votes.values()) >= 5:
                continue
            if cells.dtype == object:
                cells = cells[[isinstance(cell, str) for cell in cells]]
            text = _tidy(_as_text(cells))
            for mark in votes:
                votes[mark] += _votes_for(mark, text)
                unlike_a_code = _matches(text, rf"(0|-\d+)\{mark}\d+")
                proved[mark] |= bool(pc.any(unlike_a_code).as_py())
        if any(votes.values()) or table.typed:
            break
    leader = max(votes, key=lambda mark: votes[mark])
    if votes["."] != votes[","] and (proved[leader] or votes[leader] > 1):
        table.decimal = leader


def _votes_for(mark: str, text: pa.Array) -> bool:
    """Whether some cell is a number only if this is the decimal mark."""
    other = _OTHER_MARK[mark]
    decimal = _matches(text, rf"([-+]?\d*|{_GROUPED.format(other)})\{mark}\d+(e[-+]?\d+)?")
    clear = pc.and_not(decimal, _matches(text, _GROUPED.format(mark)))
    twice_grouped = _matches(text, _GROUPED.format(other) + rf"\{other}\d{{3}}")
    months = pc.all(_matches(text, MONTH_AND_YEAR)).as_py()
    return bool(pc.any(pc.or_(clear, twice_grouped)).as_py() and not months)


def _usual_mark(text: pa.Array, separator: str | None) -> str | None:
    """The decimal mark of a file that does not settle it; None if points may divide thousands."""
    if separator == ";":
        return None
    if separator in ("\t", "|"):  # every locale writes these
        grouped = _matches(text, _GROUPED.format("."))
        small = _matches(text, r"([-+]?\d{1,3})?")
        if pc.any(grouped).as_py() and pc.all(pc.or_(grouped, small)).as_py():
            return None
    return "."


def parse_numbers(cells: pd.Series, table: Table) -> tuple[Array, Array]:
    """Numbers, and which cells hold something else."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        real = np.array([isinstance(cell, _REAL) for cell in cells], bool)
        if real.any():
            values = np.empty(len(cells))
            bad = np.zeros(len(cells), bool)
            values[real] = cells[real].to_numpy(float)
            values[~real], bad[~real] = parse_numbers(cells[~real], table)
            return values, bad
    return _parse_text(_as_text(cells), table)


def _parse_text(text: pa.Array, table: Table) -> tuple[Array, Array]:
    mark = table.decimal or _usual_mark(text, table.separator)
    if mark == ".":
        try:  # clean files take this short way
            plain = pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
            return plain.to_numpy(zero_copy_only=False), np.zeros(len(text), bool)
        except pa.ArrowInvalid:
            pass
    text = _tidy(text)
    if table.decimal:
        other = _OTHER_MARK[table.decimal]
        grouped = _matches(text, _GROUPED.format(other) + rf"(\{mark}\d*)?")
        text = pc.if_else(grouped, pc.replace_substring(text, other, ""), text)
    stray_point = pc.and_(pc.match_substring(text, "."), mark != ".")
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    good = pc.and_not(_matches(text, _PLAIN), stray_point)
    values = pc.if_else(good, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values, ~pc.fill_null(good, True).to_numpy(zero_copy_only=False)


def holds_numbers(cells: pd.Series, table: Table) -> bool:
    """Whether a column of unknown type is numeric. A few typing errors do not make it text."""
    values, bad = parse_numbers(cells, table)
    ambiguous = cells[bad].head(100).astype(str).str.fullmatch(r"[-+]?\d[\d.,]*%?")
    few_errors = bad.sum() <= 0.05 * np.isfinite(values).sum()
    return bool(few_errors or (ambiguous.all() and not table.typed))


def holds_codes(cells: pd.Series) -> bool:
    """Whether reading these as numbers would drop a leading zero, or merge 1.1 and 1.10."""
    spellings = {cell.strip() for cell in cells.dropna().unique() if isinstance(cell, str)}
    padded = {spelling for spelling in spellings if is_padded(spelling)}
    plain = spellings - padded
    return any(re.match(r"0\d", text) or text.rstrip("0") in plain for text in padded)


def is_padded(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(_PADDED, value.strip()) is not None


def to_numbers(cells: pd.Series, table: Table, allow_infinite: bool = False) -> Array:
    values, bad = parse_numbers(cells, table)
    if bad.any():
        cell = str(cells[bad].iloc[0])
        problem = "which is not a number."
        if re.fullmatch(r"\s*[-+]?[\d.,]+\s*", cell) and not table.decimal:
            problem = (
                "which could have a decimal or a thousands mark. "
                "Set data.decimal to '.' or ',' in the config."
            )
        elif cell.strip().endswith("%"):
            problem = (
                "which could mean a fraction or a percentage. Save the column as plain numbers."
            )
        raise cell_error(table, cells, bad, problem)
    if not allow_infinite and np.isinf(values).any():
        problem = "and only a model's input may be infinite."
        raise cell_error(table, cells, np.isinf(values), problem)
    return values


def cell_error(table: Table, cells: pd.Series, wrong: Array, problem: str) -> InputError:
    first = cells[wrong].head(1)
    return InputError(
        f"{table.name}: column '{cells.name}' holds '{str(first.iloc[0])[:60]}' in data row "
        f"{first.index[0]}, {problem}"
    )


def comparable(value: Any) -> Any:
    """One key for a label's spellings: 1, 1.0, '1' and True; 'Bad' and ' bad'. None for a blank.

    Codes such as '01' and '1.10' stay text: they are not 1 and 1.1.
    """
    if pd.isna(value):
        return None
    if isinstance(value, _REAL):
        return float(value)
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
    if re.fullmatch(r"[-+]?\d+([.,]0{1,2}|\.\d+)?", text) and not is_padded(text):
        return float(text.replace(",", "."))
    if text in BLANKS:
        return None
    return {"true": 1.0, "false": 0.0}.get(text, text)


def to_labels(cells: pd.Series, blank_words: bool = True) -> tuple[Array, list[Any], list[Any]]:
    """Codes (-1 for blank), and each code's key and first spelling."""
    codes, spellings = pd.factorize(cells)
    keys = []
    first: dict[Any, Any] = {}
    for spelling in spellings:
        key = comparable(spelling)
        if key is None and not blank_words:  # NA may be North America
            key = str(spelling).strip() or None
        keys.append(key)
        if key is not None:
            first.setdefault(key, spelling)
    ordered = sorted(first, key=lambda key: (isinstance(key, str), key))
    place = {key: code for code, key in enumerate(ordered)}
    recode = np.array([*(place.get(key, -1) for key in keys), -1], np.int32)
    return recode[codes], ordered, [first[key] for key in ordered]
