"""A model file, recognised by its content."""

from __future__ import annotations

import io
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from validator import limits
from validator.errors import InputError, NotInstalled, brief
from validator.extras import require
from validator.host import parts, pickles
from validator.host.guarded import pickles as guarded_pickles
from validator.host.guarded import skops as guarded_skops
from validator.host.guarded.refusals import Refused
from validator.host.libraries import registry
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.versions import MODULES, Mismatch, remedy
from validator.usercode import filewatch, importing


@dataclass(frozen=True)
class Loaded:
    thing: Any
    mismatches: tuple[Mismatch, ...] = ()

    def adapt(self, stated: Stated) -> Model:
        if stated.parts or parts.is_bundle(self.thing):
            return parts.chained(self.thing, stated)
        return registry.adapt(self.thing, stated)


def load(
    file: str | Path,
    trusted: bool,
    code: list[str],
    before_parsing: Callable[[bytes], None] = lambda _: None,
) -> Loaded:
    path = Path(file)
    if trusted:  # the pickle may import the user's modules
        filewatch.switch_on()
    own_code = _own_code(code, trusted)
    raw = b""
    try:
        raw = pickles.read_bytes(path)
        before_parsing(raw)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            thing = _parse(raw, path, trusted, own_code)
    except InputError:
        raise
    except Refused as cause:
        raise _refusal(cause, raw, path) from None
    except Exception as error:  # a damaged pickle can raise anything
        raise _failure(error, raw, path) from error
    notices = [warning.message for warning in caught]
    return Loaded(thing, tuple(registry.mismatches(raw, notices)))


def _own_code(files: list[str], trusted: bool) -> dict[str, Any]:
    """All that the developer's files define, by name."""
    if files and not trusted:
        raise InputError(
            "--code and model.code run the developer's Python, so they need --trust-model too."
        )
    defined: dict[str, Any] = {}
    for file in files:
        defined.update(vars(importing.import_file(file)))
    return defined


def _refusal(cause: Refused, raw: bytes, path: Path) -> InputError:
    """A name that is not on the list may be one that another version of its library used."""
    sentences = [str(cause.as_input_error(path.name))]
    for library in registry.LIBRARIES:
        if f"refers to {library.package}." in str(cause):
            for mismatch in library.mismatches(raw, []):
                sentences.append(f"{mismatch}, so try this first.\n{remedy(path)}")
    return InputError(" ".join(sentences))


def _failure(error: Exception, raw: bytes, path: Path) -> InputError:
    library = str(getattr(error, "name", ""))
    if isinstance(error, ModuleNotFoundError) and library in MODULES.values():
        return NotInstalled(f"{path.name} needs {library}, which is not installed.", library)
    if mismatches := registry.mismatches(raw, []):
        first = mismatches[0]
        return InputError(f"{first}, and {path.name} does not load.\n{remedy(path)}")
    return InputError(
        f"Cannot load {path.name}; it may be truncated, or not a model. {brief(error)}"
    )


def _parse(raw: bytes, path: Path, trusted: bool, own_code: dict[str, Any]) -> Any:
    if raw.startswith(b"PK"):
        return _skops(raw, path, trusted)
    for library in registry.LIBRARIES:
        if library.is_own_file(raw, path):
            return library.load(raw)
    if trusted:
        return pickles.load_trusted(raw, path.name, own_code)
    return guarded_pickles.load(raw)


def _skops(raw: bytes, path: Path, trusted: bool) -> Any:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MODEL_BYTES:
            raise pickles.too_large(path)
        if "schema.json" not in archive.namelist():
            raise InputError(
                f"{path.name} is not a skops file. Score other models with scoring.py:function."
            )
        if not trusted:
            return guarded_skops.load(archive)
    skops = require("skops.io")
    return skops.loads(raw, trusted=skops.get_untrusted_types(data=raw))
