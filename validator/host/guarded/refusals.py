"""Why a model file does not load without --trust-model."""

from __future__ import annotations

from validator.errors import InputError


class Refused(Exception):
    """A cause, worded to follow the file's name: "stores a formula"."""

    def as_input_error(self, file: str) -> InputError:
        return InputError(
            f"{file} {self}, and using it could run code or reach other files. "
            "If you trust the file, add --trust-model "
            "(and --code FILE.py if it uses the developer's own classes)."
        )


def unknown_name(name: str) -> Refused:
    return Refused(f"refers to {name}, which is not on the list of known model parts")
