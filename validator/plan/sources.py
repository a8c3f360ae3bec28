"""The files that a request names, directly or through other files.

Listing them runs none of the user's code.
"""

import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from validator.config import Against, ReportSettings, Settings
from validator.model.mlflow_folder import MANIFEST
from validator.plan.request import Request
from validator.policy.packs import rule_files
from validator.provenance.ledger import Sources
from validator.usercode.localimports import local_imports

LOOK = ("logo", "template")  # kinds of input that are read while the report is drawn


def of_request(request: Request, settings: Settings) -> Sources:
    """All but the config and the waiver files, which `Request.settings` announces as it reads
    them."""
    yield from of_measuring(request, settings)
    yield from of_rules(request, settings)
    yield from of_look(settings.report)


def of_measuring(request: Request, settings: Settings) -> Sources:
    in_file = isinstance(request.model, str | Path)
    code = list(settings.model.code) if in_file else []
    if in_file and ".py:" in str(request.model):
        scoring_file = _file_of(str(request.model))
        yield "model", Path(scoring_file)
        code.insert(0, scoring_file)
    else:
        yield "model", _whole_model(request.model) if in_file else request.model
    if settings.model.prepare:
        code.append(_file_of(settings.model.prepare))
    yield "data", request.data
    yield "reference", settings.data.reference or request.reference
    yield from _with_imports("code", code)
    yield from _with_imports("custom checks", map(_file_of, settings.custom_checks))
    yield from _of_other_model(request.other_model(settings), settings.against)


def _of_other_model(source: Any, other: Against) -> Sources:
    code = [*other.code, *([_file_of(other.prepare)] if other.prepare else [])]
    if not isinstance(source, str | Path):
        yield "other model", source
    elif ".py:" in str(source):
        code.insert(0, _file_of(str(source)))
    else:
        yield "other model", _whole_model(source)
    yield from _with_imports("other model", code)


def _with_imports(kind: str, entries: Iterable[str]) -> Sources:
    for entry in entries:
        yield kind, entry
        for module in local_imports(Path(entry)).values():
            yield kind, module


def of_rules(request: Request, settings: Settings) -> Sources:
    for source in rule_files(request.rules or settings.rules):
        yield "rules", source


def of_look(look: ReportSettings) -> Sources:
    yield "logo", look.logo
    yield "template", look.word_template
    if look.templates:
        for template in _templates(Path(look.templates)):
            yield "template", template


def _whole_model(path: str | Path) -> str | Path:
    """An MLflow manifest stands for its folder."""
    return Path(path).parent if Path(path).name == MANIFEST else path


def _file_of(reference: str) -> str:
    return reference.rpartition(":")[0]


def _templates(folder: Path) -> list[Path]:
    """Those that replace a built-in template, and what they include.

    The folder may hold much else.
    """
    names = sorted(entry.name for entry in files("validator.templates").iterdir())
    waiting = [name for name in names if name.endswith((".html", ".css", ".js"))]
    found: list[Path] = []
    while waiting:
        path = folder / waiting.pop(0)
        try:
            if path in found or not path.is_file():
                continue
            text = path.read_text("utf-8", errors="replace")
        except OSError:
            continue
        found.append(path)
        for tag in re.findall(r"\{%.*?%\}", text, re.DOTALL):
            waiting += re.findall(r"""["']([^"'\n]+)["']""", tag)
    return found
