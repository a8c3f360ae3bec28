"""The ways in which work stops on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The user must change a file or an option; the message says which and how."""


class _WithFacts(InputError):
    """Its arguments are the message, and what a caller needs in order to help."""

    def __str__(self) -> str:
        return str(self.args[0])


class PartsUnnamed(_WithFacts):
    """The file holds several objects; with a likely model.parts."""


class FeaturesLacking(_WithFacts):
    """With the model's inputs that the data lack."""


class NotInstalled(_WithFacts):
    """With the library."""


class ModelFailed(Exception):
    """What the model raised in its host, already put briefly."""


class ModelLost(BaseException):
    """The model's host has crashed or hangs.

    It is no Exception: much code takes one of those for the model's answer, and goes on.
    """


class NotApplicable(Exception):
    """A check cannot run on these inputs; the message says what would enable it."""


class NeedsModel(NotApplicable):
    """The check is about the model itself, and only scores were given."""


class NotCalledFor(NotApplicable):
    """The run has no use for the check, and no reader would miss it."""


def did_you_mean(name: object, valid: Iterable[str]) -> str:
    nearest = get_close_matches(str(name), list(valid), n=1, cutoff=0)
    return f" The nearest valid name is '{nearest[0]}'." if nearest else ""


def brief(error: BaseException) -> str:
    """One line from another library's error, without its stack trace."""
    if isinstance(error, ModelFailed):
        return str(error)
    first_line = next((line for line in str(error).splitlines() if line.strip()), "")
    return f"{type(error).__name__}: {first_line[:300]}"
