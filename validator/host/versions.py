"""Another version of a library can score a model wrongly, without any error."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Mismatch:
    library: str
    written: str
    installed: str
    harmless: bool = False

    def __str__(self) -> str:
        return (
            f"The model was saved with {self.library} {self.written} "
            f"and is read with {self.installed}"
        )

    @property
    def remedy(self) -> str:
        return f"pip install {self.library}=={self.written}"


def minor_version(version: str) -> list[int]:
    """[1, 4] for 1.4.2."""
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
