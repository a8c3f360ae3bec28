"""One validation as the user asked for it, from the command line or from Python."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from validator.config import (
    Against,
    DataSettings,
    ModelSettings,
    Settings,
    load_settings,
    load_waivers,
)
from validator.errors import InputError
from validator.results import Task
from validator.yamlfile import Document

Listing = str | Sequence[str] | None
Source = str | Path | Mapping[str, Any] | None


def split(names: Listing) -> list[str]:
    parts = [names] if isinstance(names, str) else names or []
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


@dataclass(frozen=True)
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
    python: str | Path | None = None
    as_of: Any = None
    review: Source = None
    against: Any = None
    against_python: str | Path | None = None

    def __post_init__(self) -> None:
        if self.data is None:  # validate DATA --score COLUMN
            object.__setattr__(self, "data", self.model)
            object.__setattr__(self, "model", None)
        if isinstance(self.code, str | Path):
            object.__setattr__(self, "code", [self.code])
        if self.fail_on not in ("warn", "fail"):
            raise InputError(f"--fail-on is 'warn' or 'fail', not '{self.fail_on}'.")
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise InputError("--seed must be a whole number from 0 to 4294967295.")

    def settings(
        self, announce: Callable[[str, Any], None] = lambda *_: None
    ) -> tuple[Settings, Document]:
        """The config, overruled by the options. `announce` hears of each file before it is read."""
        settings, document = load_settings(self.config, announce)
        waivers = settings.waivers
        if self.waivers:
            announce("waivers", self.waivers)
            waivers = waivers + load_waivers(self.waivers)
        overruled = settings.replace(
            model=settings.model.replace(
                task=_task(settings.model),
                code=[*settings.model.code, *map(str, self.code)],
                python=str(self.python) if self.python else settings.model.python,
            ),
            data=self._data_settings(settings.data),
            against=self._other_model(settings.against),
            rules=str(self.rules) if isinstance(self.rules, str | Path) else settings.rules,
            seed=settings.seed if self.seed is None else self.seed,
            waivers=waivers,
        )
        return overruled, document

    def _data_settings(self, configured: DataSettings) -> DataSettings:
        changes = {}
        for name in ("target", "event", "score"):
            value = getattr(self, name)
            if value is not None:
                changes[name] = value.item() if hasattr(value, "item") else value
        if self.as_of is not None:
            changes["as_of"] = str(self.as_of)
        if self.reference is not None:
            in_file = isinstance(self.reference, str | Path)
            changes["reference"] = str(self.reference) if in_file else None
        return configured.replace(**changes)

    def _other_model(self, configured: Against) -> Against:
        other = configured.replace(python=str(self.against_python or "") or configured.python)
        if self.against is None:
            if other.python and not other.model:
                raise InputError("The other model's interpreter is named, but no --against file.")
            return other
        if not isinstance(self.against, str | Path):  # an object in memory
            return other.replace(model=None, score=None)
        if not str(self.against).strip():
            raise InputError("--against is empty. Give a model file, or a column of scores.")
        if isinstance(self.against, Path) or names_a_model(self.against):
            return other.replace(model=str(self.against), score=None)
        return other.replace(model=None, score=self.against)

    def other_model(self, settings: Settings) -> Any:
        """Its file or the object itself. None where there is none, or only a column of scores."""
        return None if settings.against.score else settings.against.model or self.against

    def command(self) -> str:
        """The command that makes this run again. Objects in memory are shown as placeholders."""
        words = ["validate"]
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name != "out" and _is_given(value, field.default):
                words += _words(field.name, value, is_flag=field.default is False)
        return shlex.join(words)


def names_a_model(against: str, folder: Path = Path()) -> bool:
    """Or else it names a column of scores."""
    return ".py:" in against or os.path.exists(folder / against)


def _task(model: ModelSettings) -> Task | None:
    """The risk parameter implies it."""
    if model.parameter is None:
        return model.task
    implied: Task = "classification" if model.parameter == "pd" else "regression"
    if model.task not in (None, implied):
        raise InputError(
            f"model.parameter is {model.parameter}, which is a {implied}. Remove model.task."
        )
    return implied


def _is_given(value: Any, default: Any) -> bool:
    if isinstance(value, str | list | tuple):
        return value not in (default, [], ())
    return value is not None and value is not default


def _words(name: str, value: Any, is_flag: bool) -> list[str]:
    option = "--" + name.replace("_", "-")
    if is_flag:
        return [option]
    if name in ("model", "data"):
        return [_word(name, value)]
    if name == "code":
        return [word for file in value for word in (option, str(file))]
    return [option, _word(name, value)]


def _word(name: str, value: Any) -> str:
    if name in ("only", "skip", "format"):
        return ",".join(split(value))
    if isinstance(value, str | Path | int | float) or name in ("event", "as_of"):
        return str(value)
    return name.upper()
