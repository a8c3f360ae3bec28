"""The explainer study over many simulated data sets. Each finished one is kept, for resuming."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from validator.errors import InputError
from validator.methods.simulation import simulate
from validator.results import Row, plain
from validator.store.folder import ensure_free, publish, replace_file
from validator.studies.explainers import EXPLAINERS, MODELS, recover
from validator.tasks.study_report import study_report

CORRELATIONS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9)


class Design(BaseModel):
    rows: int
    features: int
    default_rate: float | None
    correlation: float | None
    top_correlation: float | None
    seed: int


def run_study(
    design: Design, datasets: int, out: Path, progress: Callable[[str], None]
) -> list[str]:
    """Returns the lines of the summary."""
    _refuse_if_impossible(design)
    _begin_or_resume(design, out)
    progress(f"To resume if it is stopped, add --out {out}")
    rows = []
    for number in range(datasets):
        kept = out / f"dataset-{number + 1:04}.json"
        if not kept.exists():
            progress(f"Data set {number + 1} of {datasets}")
            replace_file(kept, json.dumps(plain(_trial(design, number))).encode())
        rows += json.loads(kept.read_bytes())
    size = f"{design.rows:,} rows and {design.features} features"
    report = study_report(rows, f"{datasets} simulated data sets of {size}")
    for name, content in report.files.items():
        replace_file(out / name, content)
    return report.summary + [str(out / name) for name in report.files]


def _refuse_if_impossible(design: Design) -> None:
    """A small simulation meets the same objections, before any folder is made."""
    if design.top_correlation is not None and design.correlation is None:
        raise InputError("--top-correlation needs --correlation too.")
    rate = 0.05 if design.default_rate is None else design.default_rate
    simulate(100, design.features, rate, design.correlation or 0, design.top_correlation)


def _begin_or_resume(design: Design, out: Path) -> None:
    record = out / "design.json"
    described = design.model_dump_json(indent=1)
    if not record.exists():
        ensure_free(out)
        publish({record.name: described.encode()}, out)
    elif record.read_text("utf-8") != described:
        raise InputError(
            f"{out} holds a study with other options (see {record}). "
            "Use those to resume it, or a new --out."
        )


def _trial(design: Design, number: int) -> list[Row]:
    rng = np.random.default_rng([design.seed, number])
    rate = rng.uniform(0.03, 0.07) if design.default_rate is None else design.default_rate
    correlation = design.correlation
    if correlation is None:
        correlation = CORRELATIONS[number % len(CORRELATIONS)]
    seed = int(rng.integers(2**31))
    data = simulate(design.rows, design.features, rate, correlation, design.top_correlation, seed)
    setting = {"dataset": number + 1, "default_rate": rate, "correlation": correlation}
    rows = []
    for kind in ("xgboost", "network"):
        for row in recover(data, kind, seed):
            names = {"model": MODELS[kind], "explainer": EXPLAINERS[row["explainer"]]}
            rows.append(row | setting | names)
    return rows
