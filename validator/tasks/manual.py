"""Reference text and JSON Schemas, derived from the declarations so that they cannot drift."""

import json
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from validator import config
from validator.checks import BUILT_IN, Check
from validator.policy.findings import Findings
from validator.policy.rules import Pack
from validator.results import Results, Table
from validator.review import Review
from validator.tasks.inventory import Inventory

_SCHEMAS: dict[str, type[BaseModel]] = {
    "config": config.Settings,
    "rules": Pack,
    "waivers": config.WaiverFile,
    "review": Review,
    "inventory": Inventory,
    "results": Results,
    "findings": Findings,
}


def json_schema(kind: str) -> dict[str, Any]:
    schema = _SCHEMAS[kind].model_json_schema()
    if kind == "config":
        checks = {
            name: {"anyOf": [{"type": ["boolean", "null"]}, check.parameters.model_json_schema()]}
            for name, check in BUILT_IN.items()
        }
        for entry in checks.values():
            schema["$defs"] |= entry["anyOf"][1].pop("$defs", {})
        schema["properties"]["checks"]["properties"] = checks
        schema["properties"]["waivers"] = {
            "anyOf": [schema["properties"]["waivers"], {"type": "string"}]
        }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def describe_fields(kind: type[BaseModel]) -> list[str]:
    lines = []
    for name, field in kind.model_fields.items():
        unset = field.is_required() or field.default in (None, "", [], {})
        if field.description:
            default = "" if unset else f" (default {json.dumps(field.default)})"
            lines.append(f"- `{name}`{default}: {field.description}{_choices(field.annotation)}")
    return lines


def _choices(annotation: Any) -> str:
    kinds = (annotation, *get_args(annotation))
    values = [value for kind in kinds if get_origin(kind) is Literal for value in get_args(kind)]
    return f" One of {', '.join(f'`{value}`' for value in values)}." if len(values) > 1 else ""


def describe_check(check: Check) -> str:
    lines = [
        f"## {check.name}",
        "",
        f"**{check.title}.**{'' if check.by_default else ' Off by default.'}",
        check.method,
    ]
    if parameters := describe_fields(check.parameters):
        lines += ["", "Parameters:", "", *parameters]
    lines += ["", f"Depends on: {', '.join(f'`{name}`' for name in check.depends_on)}."]
    for name, table in check.tables.items():
        lines += _describe_table(check.name, name, table)
    return "\n".join(lines)


def _describe_table(check: str, name: str, table: Table) -> list[str]:
    keys = ", ".join(f"`{column.name}`" for column in table.keys)
    by = f" by {keys}" if keys else ""
    lines = ["", f"Table `{name}`{by}. {table.title}:", ""]
    for column in table.columns:
        if column.role == "metric":
            interval = ", with an interval" if column.interval else ""
            lines.append(f"- `{check}.{column.name}`: {column.label}{interval}")
    if others := [f"`{column.name}`" for column in table.columns if column.role == "info"]:
        lines.append(f"- other columns: {', '.join(others)}")
    return lines
