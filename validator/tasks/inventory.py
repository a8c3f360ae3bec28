"""An inventory of models, resolved into one job each."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from validator import yamlfile
from validator.config import Names, Text, Value, is_rule_file, locate_interpreter
from validator.errors import InputError
from validator.plan.request import names_a_model
from validator.yamlfile import Strict

PATHS = ("model", "data", "reference", "config", "waivers")


class Options(Strict):
    model: Text | None = Field(
        None, description="Model file, or scoring.py:function; none for scores alone."
    )
    data: Text | None = Field(None, description="Validation data.")
    reference: Text | None = Field(None, description="Development data.")
    config: Text | None = Field(None, description="The model's validation.yaml.")
    against: Text | None = Field(None, description="Another model file, or a column of its scores.")
    rules: Text | None = Field(None, description="Rule pack or file.")
    waivers: Text | None = Field(None, description="Waiver file.")
    review: Text | None = Field(None, description="The validator's review.")
    target: Text | None = None
    event: Value | None = None
    score: Text | None = None
    as_of: Text | None = Field(None, description="Last day on which outcomes are known.")
    only: Names = []
    skip: Names = []
    format: Names | None = None
    seed: int | None = None
    code: Names = []
    python: Text | None = Field(None, description="Interpreter of the model's environment.")
    trust_model: bool = False
    allow_version_mismatch: bool = False
    timeout: float = Field(
        3600, gt=0, description="Seconds after which the model's run is stopped."
    )
    memory_mb: float | None = Field(
        None,
        gt=0,
        description="Memory past which it is stopped; by default its share of the machine's.",
    )


class Entry(Options):
    name: Text = Field(description="Unique; it names the model's folder.")


class Inventory(Strict):
    name: Text = Field("Model inventory", description="Title of the portfolio page.")
    defaults: Options = Options()
    models: list[Entry] = Field(min_length=1)


class Job(BaseModel):
    name: str
    folder: str
    options: dict[str, Any]
    timeout: float
    memory_mb: float | None


def read_inventory(
    path: Path, as_of: str | None = None, review: Path | None = None
) -> tuple[str, list[Job]]:
    if review and not review.exists():
        raise InputError(f"--review: there is no file or folder {review}.")
    document = yamlfile.read(path, "inventory")
    inventory = document.parse(Inventory)
    jobs: dict[str, Job] = {}
    for place, entry in enumerate(inventory.models):
        options = inventory.defaults.model_dump() | entry.model_dump(exclude_unset=True)
        folder = re.sub(r"[^\w.-]+", "-", entry.name).strip(".-")[:80]
        if not folder or folder.casefold() in (*jobs, "batches"):
            raise document.error(
                ("models", place, "name"),
                f"'{entry.name}' is empty or reserved, or shares a folder with another name.",
            )
        if not options["data"]:
            raise document.error(("models", place), f"'{entry.name}' has no data.")
        own = {key: options.pop(key) for key in ("name", "timeout", "memory_mb")}
        options |= _paths_from(document.folder, options)
        options["as_of"] = as_of or options["as_of"]
        options["review"] = options["review"] or _review_of(folder, review)
        for key in ("python", "as_of", "against", "review"):
            if not options[key]:  # or the fingerprints in earlier stores would all change
                del options[key]
        jobs[folder.casefold()] = Job(folder=folder, options=options, **own)
    return inventory.name, list(jobs.values())


def _review_of(name: str, given: Path | None) -> str | None:
    if given is None:
        return None
    file = given / f"{name}.yaml" if given.is_dir() else given
    return str(file.resolve()) if file.exists() else None


def _paths_from(folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    """The options that name files, which are relative to the inventory."""
    keys = [key for key in (*PATHS, "review") if options[key]]
    if is_rule_file(options["rules"] or ""):
        keys.append("rules")
    if options["against"] and names_a_model(options["against"], folder):
        keys.append("against")
    paths: dict[str, Any] = {key: str(folder / options[key]) for key in keys}
    paths["code"] = [str(folder / file) for file in options["code"]]
    if options["python"]:
        paths["python"] = locate_interpreter(options["python"], lambda path: str(folder / path))
    return paths
