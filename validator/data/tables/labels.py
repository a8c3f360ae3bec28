"""The words that mark a row as a summary or a remark."""

import re
from collections.abc import Iterable

_WORDS = (
    "(grand|sub)?[ -]?totals?|sums?|averages?|avg|means?|median|count|min|minimum|max|maximum"
    "|std|stdev|overall|all|(running|cumulative|page) (sub)?totals?"
    "|(balance |total )?(carried|brought) (forward|over)|[bc]/f|übertrag"
    "|totale|totaal|totaux|totalt|somme|suma|soma|summa|moyenne|promedio|media|gemiddelde"
    "|(gesamt|zwischen)?(summe|ergebnis)|gesamt|insgesamt|mittelwert|durchschnitt|anzahl"
    "|razem|итого|合计|合計"
)
WHOLE_LABEL = rf"^[\s*(]*({_WORDS})[\s*:.)]*$"
WITHIN_LABEL = rf"(^|[\s*(])({_WORDS})($|[\s*:.)])"


def shape(cell: object) -> str:
    """The same for L17 and L2048, or for Ann Lee and Bo Li."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", str(cell).strip()))


def is_remark(text: str, column: Iterable[object]) -> bool:
    """Whether a cell is a line such as "Source: ledger", and not a lone id or name."""
    if re.match(WHOLE_LABEL, text.lower()):
        return True
    prose = re.search(r"[^\W\d]{3}", text) or re.fullmatch(r"[-=*_]{3,}", text)
    return bool(prose) and not any(_begins(text, cell) for cell in column)


def _begins(text: str, cell: object) -> bool:
    """A row that is cut off holds only the beginning of a value, or of one like it."""
    return str(cell).startswith(text) or f"{shape(cell)} ".startswith(f"{shape(text)} ")
