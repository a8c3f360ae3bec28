"""One validation as the user asked for it, from the command line or from Python."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from validator.config import Settings, load_settings, load_waivers
from validator.errors import InputError
from validator.yamlfile import Document

Listing = str | Sequence[str] | None
Source = str | Path | Mapping[str, Any] | None


def split(names: Listing) -> list[str]:
    parts = [names] if isinstance(names, str) else names or []
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


@dataclass
class Request:
    model: Any = None
    data: Any = None
    target: str | None = None
    event: Any = None
    reference: Any = None
    score: str | None = None
    config: Source = None
    rules: Source = None
    only: Listing = None
    skip: Listing = None
    out: str | Path | None = None
    format: Listing = None
    baseline: str | Path | None = None
    waivers: str | Path | None = None
    seed: int | None = None
    code: Sequence[str | Path] = ()
    trust_model: bool = False
    allow_version_mismatch: bool = False
    fail_on: str = "fail"

    def __post_init__(self) -> None:
        if self.data is None:  # validate DATA --score COLUMN
            self.model, self.data = None, self.model
        self.code = [self.code] if isinstance(self.code, str | Path) else self.code
        if self.fail_on not in ("warn", "fail"):
            raise InputError(f"--fail-on is 'warn' or 'fail', not '{self.fail_on}'.")
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise InputError("--seed must be a whole number from 0 to 4294967295.")

    def settings(
        self, announce: Callable[[str, Any], None] = lambda *_: None
    ) -> tuple[Settings, Document]:
        """The config, overruled by the options. `announce` is told of each file before it is read."""
        settings, document = load_settings(self.config, announce)
        for name in ("target", "event", "score"):
            if (value := getattr(self, name)) is not None:
                setattr(settings.data, name, value.item() if hasattr(value, "item") else value)
        if self.reference is not None:
            settings.data.reference = (
                str(self.reference) if isinstance(self.reference, str | Path) else None
            )
        if isinstance(self.rules, str | Path):
            settings.rules = str(self.rules)
        settings.seed = settings.seed if self.seed is None else self.seed
        settings.model.code += map(str, self.code)
        if self.waivers:
            announce("waivers", self.waivers)
            settings.waivers += load_waivers(self.waivers)
        return settings, document

    def command(self) -> str:
        """The command that makes this run again. Objects in memory are shown as placeholders."""

        def word(name: str, value: Any) -> str:
            if name in ("only", "skip", "format"):
                return ",".join(split(value))
            return (
                str(value)
                if isinstance(value, str | Path | int | float) or name == "event"
                else name.upper()
            )

        words = ["validate"]
        for field in fields(self):
            value, option = getattr(self, field.name), "--" + field.name.replace("_", "-")
            if (
                value is None
                or value is field.default
                or field.name == "out"
                or (isinstance(value, str | list | tuple) and value in (field.default, [], ()))
            ):
                continue
            if field.name in ("model", "data"):
                words.append(word(field.name, value))
            elif field.default is False:
                words.append(option)
            else:
                words += [
                    part
                    for item in (value if field.name == "code" else [value])
                    for part in (option, word(field.name, item))
                ]
        return shlex.join(words)
