"""A commented validation.yaml for one model."""

import json

from pydantic import BaseModel

from validator.analysis.values import suspected_codes
from validator.checks import BUILT_IN
from validator.config import DataSettings, Decision, ModelSettings, Narrative, ReportSettings
from validator.measuring.measure import open_context
from validator.plan.fresh import Work
from validator.plan.request import Request

_EXAMPLES = {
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


def starter(request: Request) -> str:
    settings, _ = request.settings()
    ctx = open_context(Work(request, settings))
    inputs, codes = ctx.inputs, suspected_codes(ctx)
    lines = [
        "# Everything is optional, and paths are relative to this file.",
        "# `validate checks NAME` explains a check.",
        "",
    ]
    lines += _section(
        "model", ModelSettings, {"name": inputs.model_path and inputs.model_path.stem}
    )
    lines += _section(
        "data",
        DataSettings,
        {"target": inputs.target, "event": inputs.event, "score": settings.data.score},
    )
    lines += _section("decision", Decision, {})
    lines += [
        "# direction: "
        "increasing, decreasing or none, as the PD should move when the feature rises.",
        "# Only a declared direction can fail the model.",
        "# Also: reason, special_values, categorical and levels.",
        "features:",
    ]
    for j, feature in enumerate(ctx.features):
        hint = (
            f"  # special_values: {_yaml([int(code) for code in codes[j]])}?" if j in codes else ""
        )
        lines.append(f"  {_yaml(feature.name)}: {{label: {_yaml(feature.name)}}}{hint}")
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
