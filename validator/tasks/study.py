"""The explainer study over many simulated data sets. Each finished one is kept, so that it can resume."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from validator.errors import InputError
from validator.methods.simulation import simulate
from validator.report.study import study_files
from validator.results import Row, plain
from validator.store.folder import ensure_free, publish, replace_file
from validator.studies.explainers import EXPLAINERS, MODELS, recover

CORRELATIONS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9)


class Design(BaseModel):
    rows: int
    features: int
    default_rate: float | None
    correlation: float | None
    top_correlation: float | None
    seed: int


def _trial(design: Design, number: int) -> list[Row]:
    rng = np.random.default_rng([design.seed, number])
    rate = rng.uniform(0.03, 0.07) if design.default_rate is None else design.default_rate
    correlation = (
        CORRELATIONS[number % len(CORRELATIONS)]
        if design.correlation is None
        else design.correlation
    )
    seed = int(rng.integers(2**31))
    data = simulate(design.rows, design.features, rate, correlation, design.top_correlation, seed)
    return [
        row
        | {
            "dataset": number + 1,
            "default_rate": rate,
            "correlation": correlation,
            "model": MODELS[kind],
            "explainer": EXPLAINERS[row["explainer"]],
        }
        for kind in ("xgboost", "network")
        for row in recover(data, kind, seed)
    ]


def run_study(
    design: Design, datasets: int, out: Path, progress: Callable[[str], None]
) -> list[str]:
    """Returns the lines of the summary."""
    if design.top_correlation is not None and design.correlation is None:
        raise InputError("--top-correlation needs --correlation too.")
    simulate(
        100,
        design.features,
        0.05 if design.default_rate is None else design.default_rate,
        design.correlation or 0,
        design.top_correlation,
    )
    record = out / "design.json"
    if not record.exists():
        ensure_free(out)
        publish({record.name: design.model_dump_json(indent=1).encode()}, out)
    elif record.read_text("utf-8") != design.model_dump_json(indent=1):
        raise InputError(
            f"{out} holds a study with other options (see {record}). Use those to resume it, or a new --out."
        )
    progress(f"To resume if it is stopped, add --out {out}")
    rows = []
    for number in range(datasets):
        kept = out / f"dataset-{number + 1:04}.json"
        if not kept.exists():
            progress(f"Data set {number + 1} of {datasets}")
            replace_file(kept, json.dumps(plain(_trial(design, number))).encode())
        rows += json.loads(kept.read_bytes())
    files, summary = study_files(
        rows,
        f"{datasets} simulated data sets of {design.rows:,} rows and {design.features} features",
    )
    for name, content in files.items():
        replace_file(out / name, content)
    return [*summary, *(str(out / name) for name in files)]
