"""A commented validation.yaml for one model."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from validator.analysis.values import suspected_codes
from validator.checks import BUILT_IN
from validator.config import (
    DataSettings,
    Decision,
    ModelSettings,
    Narrative,
    ReportSettings,
    Settings,
)
from validator.context import Context
from validator.errors import FeaturesLacking, InputError, PartsUnnamed
from validator.measuring.measure import open_context
from validator.plan.fresh import Work
from validator.plan.request import Request

STUB = "features.py"
_EXAMPLES = {
    "calibration": "{intercept: -2.6, slope: 1}",
    "points": "{at: 600, odds: 50, double: 20}",
    "grades": "{A: 0.005, B: 0.01, C: 0.02, D: 0.05, E: 0.1, F: 1.0}",
    "cutoff": "0.05",
    "split": "{column: sample, reference: train}",
}


def _yaml(value: object) -> str:
    """JSON is YAML, and quotes whatever needs it."""
    return json.dumps(value, ensure_ascii=False)


def _section(name: str, kind: type[BaseModel], known: dict[str, object]) -> list[str]:
    lines = [f"{name}:"]
    for key, field in kind.model_fields.items():
        if known.get(key):
            lines.append(f"  {key}: {_yaml(known[key])}  # {field.description}")
        else:
            example = _EXAMPLES.get(key, "..." if field.default is None else _yaml(field.default))
            lines.append(f"  # {key}: {example}  # {field.description}")
    return [*lines, ""]


@dataclass(frozen=True)
class Starter:
    config: str
    stub: str | None = None  # of STUB, where the model's inputs must be built
    doubt: str | None = None


@dataclass(frozen=True)
class _Known:
    """What opening the model and the data has shown."""

    model: dict[str, object]
    data: dict[str, object]
    features: dict[str, list[float]]  # each with its values that look like codes


def starter(request: Request, folder: Path) -> Starter:
    """`folder` is where the config will lie."""
    settings, _ = request.settings()
    python = settings.model.python
    if python and os.path.exists(python) and not os.path.isabs(python):
        python = os.path.join(os.curdir, os.path.relpath(python, folder))
    model: dict[str, object] = {"python": python}
    try:
        ctx = _opened(request, settings, model)
    except FeaturesLacking as lack:
        if request.model is None:
            raise
        _, missing = lack.args
        model["prepare"] = f"{STUB}:build"
        data: dict[str, object] = {
            "target": settings.data.target,
            "event": settings.data.event,
            "score": settings.data.score,
        }
        return Starter(_config(_Known(model, data, {})), _stub(missing))
    except InputError as error:
        if "parts" not in model:
            raise
        doubt = f"The order under model.parts is a guess, and does not work yet. {error}"
        return Starter(_config(_Known(model, {}, {})), doubt=doubt)
    inputs, codes = ctx.inputs, suspected_codes(ctx)
    model["name"] = inputs.model_path and inputs.model_path.stem
    data = {"target": inputs.target, "event": inputs.event, "score": settings.data.score}
    features = {feature.name: codes.get(j, []) for j, feature in enumerate(ctx.features)}
    doubt = "The order under model.parts is a guess. Check it against the developer's code."
    return Starter(
        _config(_Known(model, data, features)), doubt=doubt if "parts" in model else None
    )


def _opened(request: Request, settings: Settings, model: dict[str, object]) -> Context:
    """A bundle is opened with its likely parts, which are added to `model`."""
    try:
        return open_context(Work(request, settings))
    except PartsUnnamed as bundle:
        _, model["parts"] = bundle.args
    guessed = settings.model.replace(parts=model["parts"])
    return open_context(Work(request, settings.replace(model=guessed)))


def _stub(missing: list[str]) -> str:
    lines = [
        '"""From the extract to the model\'s inputs. Replace each ... with its formula."""',
        "",
        "",
        "def build(extract):",
        '    """Takes and returns a DataFrame. A row\'s inputs may depend on that row alone."""',
        "    inputs = extract.copy()",
        *(f"    inputs[{name!r}] = ..." for name in missing),
        "    return inputs",
        "",
    ]
    return "\n".join(lines)


def _config(known: _Known) -> str:
    lines = [
        "# Everything is optional, and paths are relative to this file.",
        "# `validate checks NAME` explains a check.",
        "",
    ]
    lines += _section("model", ModelSettings, known.model)
    lines += _section("data", DataSettings, known.data)
    lines += _section("decision", Decision, {})
    lines += [
        "# direction: "
        "increasing, decreasing or none, as the PD should move when the feature rises.",
        "# Only a declared direction can fail the model.",
        "# Also: reason, special_values, categorical and levels.",
        "features:",
    ]
    for name, codes in known.features.items():
        hint = f"  # special_values: {_yaml([int(code) for code in codes])}?" if codes else ""
        lines.append(f"  {_yaml(name)}: {{label: {_yaml(name)}}}{hint}")
    lines += ["", "# true, false, or parameters.", "checks:"]
    for name, check in BUILT_IN.items():
        defaults = check.parameters().model_dump()
        lines.append(f"  # {name}: {_yaml(defaults) if defaults and check.by_default else 'true'}")
    lines += [
        "",
        "rules: default",
        "",
        *_section("narrative", Narrative, {}),
        *_section("report", ReportSettings, {}),
    ]
    return "\n".join(lines)
