"""Strict YAML: every mistake is reported with its file and line."""

import copy
import re
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from validator import limits
from validator.errors import InputError, did_you_mean

Place = tuple[str | int, ...]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times faster, where it is built


class Strict(BaseModel):
    """A part of a user's file: unknown keys are errors."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=()
    )


def recall[T: BaseModel](kind: type[T], stored: dict[str, Any]) -> T:
    """Reads what another release stored. Entries that this one cannot read are passed over."""
    content = copy.deepcopy(stored)
    while True:
        try:
            return kind.model_validate(content)
        except ValidationError as invalid:
            if not _remove(content, invalid.errors()[0]["loc"]):
                raise


def _remove(holder: Any, place: Place) -> bool:
    """Deletes the deepest entry on the way to this place."""
    keys = range(len(holder)) if isinstance(holder, list) else holder
    if not place or not isinstance(holder, dict | list) or place[0] not in keys:
        return False
    key: Any = place[0]
    if not _remove(holder[key], place[1:]):
        del holder[key]
    return True


@dataclass
class Document:
    name: str
    content: dict[str, Any]
    folder: Path = field(default_factory=Path.cwd)
    lines: dict[Place, int] = field(default_factory=dict)

    def error(self, place: Place, problem: str) -> InputError:
        outwards = [place[:length] for length in range(len(place), 0, -1)]
        lines = [self.lines[outer] for outer in outwards if outer in self.lines]
        where = f"{self.name}, line {lines[0]}" if lines else self.name
        if place:
            where += f": {'.'.join(map(str, place))}"
        return InputError(f"{where}: {problem}")

    def parse[T: BaseModel](self, kind: type[T], content: Any = None, at: Place = ()) -> T:
        try:
            return kind.model_validate(self.content if content is None else content)
        except ValidationError as invalid:
            # A misspelt key also makes the right one look missing; the misspelling is the cause.
            first = min(invalid.errors(), key=lambda e: e["type"] != "extra_forbidden")
            place = tuple(part for part in first["loc"] if not _names_union_member(part))
            problem = first["msg"].removeprefix("Value error, ").rstrip(".") + "."
            if first["type"] == "extra_forbidden":
                problem = "unknown key." + did_you_mean(place[-1], _keys_at(kind, place[:-1]))
                if first["input"] is None:
                    problem += " If it is the rest of a text with a comma, put that in quotes."
            elif first["type"] == "string_type" and isinstance(first["input"], dict):
                problem += " If it is a text with a colon, put it in quotes."
            elif first["type"] == "literal_error":
                problem += did_you_mean(first["input"], re.findall(r"'(.+?)'", first["msg"]))
            raise self.error(at + place, problem) from None


def read(source: str | Path | Mapping[str, Any], what: str, prose: Sequence[str] = ()) -> Document:
    """Under the keys in `prose`, text that YAML may have cut short is refused."""
    if isinstance(source, Mapping):
        return Document(what, dict(source))
    path = Path(source)
    try:
        with path.open("rb") as file:
            raw = file.read(limits.YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if len(raw) > limits.YAML_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {limits.YAML_BYTES:,} bytes for a {what}."
        )
    document = Document(str(path), {}, path.resolve().parent)
    try:
        _refuse_deep_nesting(raw, document)
        root = yaml.compose(raw, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where}: not valid YAML: {problem}.") from None
    content = _Builder(document, raw, prose).build(root, ()) if root else None
    if not isinstance(content, dict | None):
        raise document.error((), f"a {what} holds 'key: value' lines.")
    document.content = content or {}
    return document


def _refuse_deep_nesting(raw: bytes, document: Document) -> None:
    depth = 0
    for event in yaml.parse(raw, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > limits.YAML_DEPTH:
            raise document.error((), f"nested deeper than the limit of {limits.YAML_DEPTH} levels.")


class _Builder:
    """Builds values from nodes.

    PyYAML would read `NO` as false and `1e-3` as text, and drop duplicate keys.
    """

    def __init__(self, document: Document, raw: bytes, prose: Sequence[str]) -> None:
        self.document = document
        self.prose = prose
        self.typed = raw.decode("utf-8-sig", "replace").splitlines() if prose else []
        self.values = 0

    def build(self, node: yaml.Node, place: Place) -> Any:
        self.values += 1
        if self.values > limits.YAML_VALUES or len(place) > limits.YAML_DEPTH:
            raise self.document.error((), "its aliases expand past the limits on size and nesting.")
        if isinstance(node, yaml.ScalarNode):
            self._refuse_cut_text(node, place)
            return node.value if node.style else _plain_value(node.value)
        if isinstance(node, yaml.SequenceNode):
            for i, item in enumerate(node.value):
                self.document.lines[*place, i] = item.start_mark.line + 1
            return [self.build(item, (*place, i)) for i, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.document.error(place, "a key must be a plain name.")
            here = (*place, key.value)
            self.document.lines[here] = key.start_mark.line + 1
            if key.value in mapping:
                raise self.document.error(here, "duplicate key.")
            built = self.build(value, here)
            if key.value == "<<" and isinstance(built, dict):
                merged |= built
            else:
                mapping[key.value] = built
        return merged | mapping

    def _refuse_cut_text(self, node: yaml.ScalarNode, place: Place) -> None:
        end = node.end_mark
        is_prose = any(key in self.prose for key in place[-2:])
        if node.style or not node.value or not is_prose or end.line >= len(self.typed):
            return
        after = self.typed[end.line][end.column :]
        is_in_a_number = node.value[-1].isdigit() and re.match(r",\d", after)
        if is_in_a_number or re.match(r"\s#|\s+#\S", after):
            problem = f"YAML ends this text before '{after.strip()[:20]}'. Put it in quotes."
            raise self.document.error(place, problem)


def _plain_value(text: str) -> Any:
    words = {"": None, "~": None, "null": None, "true": True, "false": False}
    if text.lower() in words:
        return words[text.lower()]
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,17})", text):
        return int(text)
    if re.fullmatch(r"[-+]?([0-9]*\.[0-9]+|[0-9]+\.|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?", text):
        return _Spelt(text)
    return text


class _Spelt(float):
    """A number that remembers its spelling, so that `version: 3.10` does not become 3.1."""

    text: str

    def __init__(self, text: str) -> None:
        self.text = text


def as_typed(value: Any) -> Any:
    return value.text if isinstance(value, _Spelt) else value


def _names_union_member(part: str | int) -> bool:
    return bool(re.match(r"(list|dict|literal|function-\w+|constrained-\w+)\[", str(part)))


def _keys_at(kind: Any, place: Sequence[str | int]) -> list[str]:
    for part in place:
        if part in kind.model_fields:
            kind = _model_within(kind.model_fields[part].annotation) or kind
    return list(kind.model_fields)


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if typing.get_origin(annotation) is None:
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return annotation if is_model else None
    return next(filter(None, map(_model_within, typing.get_args(annotation))), None)
