"""What a model file tells of the libraries that wrote it. Its bytes are searched, never loaded."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from validator import limits
from validator.errors import InputError, brief
from validator.host import pickles
from validator.host.libraries.xgboost.versions import binary_version, is_binary, stored_version
from validator.host.versions import MODULES
from validator.tasks.environment.releases import Version, next_minor, parse


@dataclass
class Traces:
    libraries: set[str] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)
    # Where the file shows only a range of versions.
    at_least: dict[str, Version] = field(default_factory=dict)
    below: dict[str, Version] = field(default_factory=dict)

    def note_minor(self, library: str, version: Version) -> None:
        self.at_least[library] = (version[0], version[1], 0)
        self.below[library] = next_minor(version)


_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|\(|[\]}]q")
_NUMBER = rb"(\d{1,4}(?:\.\d{1,4}){1,2}(?:\.post\d)?)(\.?(?:dev|rc|a|b)\d)?"
_VERSIONS = [
    ("scikit-learn", rb'_sklearn_version": \{[^}]{0,200}"content": "\\"' + _NUMBER),
    ("scikit-learn", rb"_sklearn_version.{0,12}?" + _NUMBER),
    ("skops", rb'"_skops_version": "' + _NUMBER),
    ("catboost", rb"Branch: tags/v" + _NUMBER),
]
_PANDAS_1_3 = rb"pandas\.core\.internals\.blocks.{1,3}new_block"
# Names that came or went with a version. A library's later lines overrule its earlier ones.
_SINCE = [
    ("numpy", "1.24", rb"__bit_generator_ctor"),
    ("numpy", "2.0", rb"numpy\._core\."),
    ("scipy", "1.8", rb"scipy\.sparse\._cs[rc]"),
    ("pandas", "1.3", _PANDAS_1_3),
    ("pandas", "1.4", rb"_unpickle_block"),
    ("pandas", "3.0", rb"pandas(\x94\x8c.|\n)(DataFrame|Series|Index|RangeIndex|StringDtype)"),
    ("joblib", "1.2", rb"numpy_array_alignment_bytes"),
    ("lightgbm", "4.0", rb"tree\r?\nversion=v4"),
]
_UNTIL = [
    ("numpy", "2.0", rb"numpy\.core\."),
    ("pandas", "3.0", rb"pandas\.core\.(frame|series)\b"),
    ("pandas", "2.0", rb"pandas\.core\.indexes\.numeric"),
    ("pandas", "1.4", _PANDAS_1_3),
    ("lightgbm", "4.0", rb"tree\r?\nversion=v[23]"),
]


def read_traces(file: Path) -> Traces:
    raw = _content(file)
    traces = Traces(_libraries(raw, file))
    if not traces.libraries:
        raise InputError(
            f"{file.name} refers to no library that this command installs, or is not a model file. "
            "If it needs an environment, build one yourself and name its interpreter with --python."
        )
    _note_stated_versions(raw, traces)
    _note_clues(raw, traces)
    if "xgboost" in traces.libraries:
        _note_xgboost(raw, traces)
    return traces


def _content(file: Path) -> bytes:
    try:
        raw = pickles.read_bytes(file)
        return _unzipped(raw, file) if raw.startswith(b"PK") else raw
    except InputError:
        raise
    except Exception as error:  # each kind of compression has errors of its own
        raise InputError(f"Cannot read {file.name}; it may be truncated. {brief(error)}") from error


def _unzipped(raw: bytes, file: Path) -> bytes:
    """A skops file's description, then the arrays and boosters that it points to."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MODEL_BYTES:
            raise pickles.too_large(file)
        if "schema.json" not in archive.namelist():
            return b""
        names = sorted(archive.namelist(), key=lambda name: name != "schema.json")
        return b"\n".join(archive.read(name) for name in names)


def _libraries(raw: bytes, file: Path) -> set[str]:
    is_json = raw.lstrip().startswith(b"{")
    if file.suffix.lower() == ".onnx":
        return {"onnxruntime"}
    if raw.startswith(b"CBM1"):
        return {"catboost"}
    if raw.startswith((b"tree\n", b"tree\r\n")):
        return {"lightgbm"}
    if is_json and b'"_skops_version"' in raw:
        return {"skops", *_named_modules(raw)}
    if (is_json and b"learner" in raw) or is_binary(raw):
        return {"xgboost"}
    return _named_modules(raw) if _PICKLE.match(raw) else set()


def _named_modules(raw: bytes) -> set[str]:
    return {library for library, module in MODULES.items() if f"{module}.".encode() in raw}


def _note_stated_versions(raw: bytes, traces: Traces) -> None:
    for library, pattern in _VERSIONS:
        stated = re.search(pattern, raw, re.DOTALL)
        if stated is None:
            continue
        number, is_prerelease = stated.groups()
        if is_prerelease:
            traces.note_minor(library, parse(number.decode()))
        else:
            traces.versions[library] = number.decode()


def _note_clues(raw: bytes, traces: Traces) -> None:
    for clues, bounds in ((_SINCE, traces.at_least), (_UNTIL, traces.below)):
        for library, version, pattern in clues:
            if re.search(pattern, raw, re.DOTALL):
                bounds[library] = parse(version)


def _note_xgboost(raw: bytes, traces: Traces) -> None:
    if stored := stored_version(raw):
        traces.versions["xgboost"] = ".".join(map(str, stored))
        return
    binary = binary_version(raw)
    major, minor = binary or (0, 0)
    if major:
        traces.note_minor("xgboost", (major, minor))
    elif binary or b"\0\0\0gbtree" in raw:  # versions were first stored in 1.0
        traces.below["xgboost"] = parse("1.0")
