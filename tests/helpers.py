"""Data with a planted truth, and short ways to measure and judge it."""

import io
import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from validator.checks import BUILT_IN
from validator.cli import exit_code
from validator.config import DataSettings
from validator.data.tables.files import open_table
from validator.host.serving import Server
from validator.host.wire import messages
from validator.measuring.measure import measure, open_context
from validator.plan.fresh import Work, make_plan
from validator.plan.request import Request
from validator.policy.findings import JudgedRun
from validator.policy.judge import judge
from validator.provenance.ledger import Ledger

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FEATURES = ["a", "b", "c", "d"]
TABLES = {name: check.tables for name, check in BUILT_IN.items()}


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}")
    return SHARED / path


def reference(name):
    entry = json.loads(shared("reference/expected.json").read_text())[name]
    if str(entry["input"]).endswith(".csv"):
        entry["data"] = pd.read_csv(shared(f"reference/{entry['input']}"))
    return entry


def linear(X):
    return -1.5 + 1.2 * X.a - 0.8 * X.b + 0.4 * X.c


def true_pd(X):
    return expit(linear(X))


def borrowers(rows=3000, truth=linear, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 4)), columns=FEATURES)
    return relabel(data, truth, seed)


def relabel(data, truth, seed=0):
    return data.assign(
        default=(np.random.default_rng([seed, 1]).random(len(data)) < expit(truth(data))).astype(
            int
        )
    )


def mixed(rows=1200, seed=0):
    """Numbers, an integer, text and missing values."""
    data, rng = borrowers(rows, seed=seed), np.random.default_rng([seed, 2])
    data["d"] = rng.integers(0, 6, rows)
    data["job"] = rng.choice(["clerk", "manager", "sales", "other"], rows)
    data = relabel(
        data,
        lambda X: linear(X) + 0.2 * X.d + 1.2 * (X.job == "sales") - 0.7 * (X.job == "clerk") - 0.6,
        seed,
    )
    data["b"] = data["b"].mask(rng.random(rows) < 0.1)
    return data


def fit(model, data, features=FEATURES, **options):
    return model.fit(data[features], data["default"], **options)


@cache
def logistic():
    return fit(LogisticRegression(), borrowers(seed=100))


def booster(data, features=FEATURES, **settings):
    return fit(
        XGBClassifier(**{"n_estimators": 30, "max_depth": 3, "learning_rate": 0.2} | settings),
        data,
        features,
    )


def over_the_wire(message):
    stream = io.BytesIO()
    messages.send(stream, message)
    stream.seek(0)
    return messages.receive(stream)


class InnerHost:
    """Stands in for a host's process. All else is real, and messages still pass as bytes."""

    def __init__(self, python, likely_file=None):
        assert python is None, "mark this test with real_hosts"
        self.server = Server()

    def exchange(self, request, doing, seconds):
        return over_the_wire(self.server.answer(*over_the_wire(request)))

    def close(self):
        pass


def context(model, data=None, **options):
    request = Request(model, data, **options)
    return open_context(Work(request, request.settings()[0]))


class Run:
    """A validation without its files."""

    def __init__(self, model, data=None, only=(), baseline=None, **options):
        ledger = Ledger()
        plan = make_plan(Request(model, data, only=only or None, format=[], **options), ledger)
        baseline = baseline and JudgedRun(results=baseline.results, findings=baseline.findings)
        self.results = measure(replace(plan.work, baseline=baseline), ledger)
        self.findings = judge(self.results, replace(plan.policy, baseline=baseline))
        self.verdict, self.checks = self.findings.verdict, self.results.checks
        self.errors = {
            name: check.reason for name, check in self.checks.items() if check.status == "error"
        }

    def rows(self, path):
        check, table = path.split(".")
        assert self.checks[check].status == "measured", self.checks[check].reason
        return self.checks[check].tables[table].rows

    def row(self, path, **keys):
        return next(row for row in self.rows(path) if keys.items() <= row.items())

    def status(self, finding):
        return next(f.status for f in self.findings.findings if f.id == finding)

    @property
    def raised(self):
        assert not self.errors
        return {f.id for f in self.findings.findings if f.open}


def cli(*args):
    return exit_code([str(arg) for arg in args])


def stored(folder, name="findings"):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((Path(folder) / f"{name}.json").read_text(), parse_constant=refuse)


def read_whole(path):
    table = open_table(path, [], DataSettings())
    return pd.concat(table.batches(table.columns)).reset_index(drop=True)


def write_parts(parts, folder="t"):
    shutil.rmtree(folder, ignore_errors=True)
    for name, part in parts.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        part.to_parquet(Path(folder, name), index=False)
