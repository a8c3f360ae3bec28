"""The two ways in which work stops on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The user must change a file or an option; the message says which and how."""


class NotApplicable(Exception):
    """A check cannot run on these inputs; the message says what would enable it."""


def did_you_mean(name: object, valid: Iterable[str]) -> str:
    nearest = get_close_matches(str(name), list(valid), n=1, cutoff=0)
    return f" The nearest valid name is '{nearest[0]}'." if nearest else ""


def brief(error: BaseException) -> str:
    """One line from another library's error, without its stack trace."""
    first_line = next((line for line in str(error).splitlines() if line.strip()), "")
    return f"{type(error).__name__}: {first_line[:300]}"
