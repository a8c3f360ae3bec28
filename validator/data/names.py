"""Column names as people retype them."""

import re
import unicodedata
from collections.abc import Iterable

from validator.errors import InputError, did_you_mean


def word_set(text: str) -> set[str]:
    return set(text.split())


ID_WORDS = word_set("id identifier uuid guid rownum unnamed")


def loose(name: object) -> str:
    """A name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFC", str(name))).casefold()


def words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


class Names:
    def __init__(self, names: Iterable[str], holder: str) -> None:
        self.names = list(names)
        self.holder = holder
        self._by_loose: dict[str, list[str]] = {}
        for name in self.names:
            self._by_loose.setdefault(loose(name), []).append(name)

    def find(self, name: str) -> str | None:
        alike = self._by_loose.get(loose(name), [])
        if name in alike:
            return name
        if len(alike) > 1:
            raise InputError(
                f"In {self.holder}, '{name}' could mean '{alike[0]}' or '{alike[1]}'. "
                "Rename one of them."
            )
        return alike[0] if alike else None

    def require(self, name: str, setting: str) -> str:
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{setting}: '{name}' is not in {self.holder}." + did_you_mean(name, self.names)
            )
        return found
