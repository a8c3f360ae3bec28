"""Whole commands, timed from outside: python benchmarks/whole_run.py PART...

release  against another release, whose interpreter --release names
deployed calibrated XGBoost, CatBoost and LightGBM against XGBoost, on the large workload
small    5,000 rows by 9 features; to compare, give --deepchecks, --evidently or --dalex an
         interpreter that has it
scaling  100,000, 1 million and 10 million rows by 40 features
growth   ten times the features, the trees and the periods
kinds    each kind of model on the Taiwan data; give --taiwan FILE.parquet
commands the other commands and kinds of input, small and large, and the Python API
host     a model in its host, against the same command with the model in its own process
start    --help, and compiling the kernels on first use
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir, suppress
from functools import partial
from itertools import count, product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from workloads import DEPLOYED, SIZES, fit, print_head, print_row, samples, timed
from xgboost import XGBClassifier

import validator
from validator.inputs.scoring import Scoring

VALIDATE = [sys.executable, "-m", "validator"]
RUN = [*VALIDATE, "model.pkl", "data.parquet", "--reference", "reference.parquet", "--quiet"]
PEER_START = """
import pandas as pd, xgboost
model = xgboost.XGBClassifier()
model.load_model("model.json")
train, test = map(pd.read_parquet, ("reference.parquet", "data.parquet"))
"""
PEERS = {
    "deepchecks": """
from deepchecks.tabular import Dataset
from deepchecks.tabular.suites import full_suite
train, test = (Dataset(frame, label="default", cat_features=[]) for frame in (train, test))
full_suite().run(train, test, model).save_as_html("peer.html")
""",
    "evidently": """
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset, DataDriftPreset, DataSummaryPreset
outcome = BinaryClassification(target="default", prediction_probas="pd")
roles = DataDefinition(classification=[outcome])
def scored(frame):
    pds = model.predict_proba(frame.drop(columns="default"))[:, 1]
    return Dataset.from_pandas(frame.assign(pd=pds), roles)
report = Report([ClassificationPreset(), DataDriftPreset(), DataSummaryPreset()])
report.run(scored(test), scored(train)).save_html("peer.html")
""",
    "dalex": """
import dalex
explainer = dalex.Explainer(model, test.drop(columns="default"), test["default"], verbose=False)
parts = [explainer.model_performance(), explainer.model_parts()]
parts += [explainer.model_profile(type=kind, verbose=False) for kind in ("partial", "accumulated")]
parts.append(explainer.predict_parts(explainer.data.iloc[[0]], type="shap"))
charts = [part.plot(show=False).to_html(include_plotlyjs=False) for part in parts]
open("peer.html", "w").write("".join(charts))
""",
}
MATCHING_CHECKS = {
    "deepchecks": [],
    "evidently": ["--only", "discrimination,drift,data_quality"],
    "dalex": ["--only", "discrimination,importance,pdp_ale,local_shap"],
}
NO_TELEMETRY = dict.fromkeys(
    ("DISABLE_LATEST_VERSION_CHECK", "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY", "DO_NOT_TRACK"),
    "True",
)


def measured(command, codes=(0, 1), **environment):
    """Seconds, and peak GB of the process and its children together."""
    start = time.perf_counter()
    peak = 0
    process = psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = (process, *process.children(recursive=True))
            peak = max(peak, sum(part.memory_info().rss for part in family))
        time.sleep(0.05)
    assert process.returncode in codes, (command, process.returncode)
    return time.perf_counter() - start, peak / 1e9


def save(model, development, validation):
    Path("model.pkl").write_bytes(pickle.dumps(model))
    development.to_parquet("reference.parquet")
    validation.to_parquet("data.parquet")


def small(options):
    development, validation = samples(5_000, 9)
    model = fit("xgboost", development)
    save(model, development, validation)
    model.save_model("model.json")
    print_head("5,000 rows by 9 features, HTML", "Ours, s", "Peer, s", "Times as fast")
    os.environ.update(NO_TELEMETRY)
    for name, script in PEERS.items():
        if python := getattr(options, name):
            ours = [*RUN, "--format", "html", *MATCHING_CHECKS[name]]
            theirs = [python, "-c", PEER_START + script]
            measured(theirs, codes=(0,))
            (own, _), (other, _) = in_turn(ours.copy, theirs.copy)
            print_row(name, own, other, other / own)


def in_turn(*commands, rounds=3):
    """The median seconds of each, and its peak GB."""
    timings = [[measured(command()) for command in commands] for _ in range(rounds)]
    return [
        (median(seconds for seconds, _ in own), max(peak for _, peak in own))
        for own in zip(*timings, strict=True)
    ]


def release(options):
    pythons = {"ours": sys.executable, "theirs": options.release}
    folders = (f"out{number}" for number in count())

    def compare(work, line, rounds=3, **further):
        def command(side):
            words = [*line.format(side=side).split(), *further.get(side, "").split()]
            return [pythons[side], "-m", "validator", *words, "--quiet", "--out", next(folders)]

        commands = (partial(command, side) for side in pythons)
        (ours, peak), (theirs, _) = in_turn(*commands, rounds=rounds)
        print_row(work, ours, theirs, theirs / ours, peak)

    files = "model.pkl data.parquet --reference reference.parquet"
    development, validation = samples(*SIZES["small"])
    save(fit("xgboost", development), development, validation)
    for side, python in pythons.items():  # which also compiles their kernels
        measured([python, "-m", "validator", *files.split(), "--format", "html", "--out", side])
    Path("review.yaml").write_text("decision: {outcome: approved, opinion: Fit for use.}")
    print_head("Work", "Ours, s", "The release, s", "Times as fast", "Our peak, GB")
    compare("Small, HTML", f"{files} --format html")
    compare("`report`, HTML", "report {side} --format html", ours="--review review.yaml")
    model = {"model": "model.pkl", "data": "data.parquet", "reference": "reference.parquet"}
    models = [model | {"name": f"m{n}", "format": ["html"]} for n in range(options.batch)]
    Path("inventory.yaml").write_text(json.dumps({"models": models}))
    compare(f"A batch of {options.batch}, HTML", "batch inventory.yaml", rounds=1)
    development, validation = samples(*SIZES["large"])
    save(fit("xgboost", development), development, validation)
    compare("Large, HTML and PDF", files)


def deployed(options):
    development, validation = samples(*SIZES["large"])
    for kind in DEPLOYED:
        save(fit(kind, development), development, validation)
        Path("model.pkl").rename(f"{kind}.pkl")
    only = ["--only", "monotonicity,pdp_ale,interactions,importance,shap", "--format", "html"]
    lines = ([*VALIDATE, f"{kind}.pkl", "data.parquet", "--quiet", *only] for kind in DEPLOYED)
    timings = in_turn(*(line.copy for line in lines))
    print_head("Five explainers, HTML", "Seconds", "Over XGBoost's")
    for kind, (seconds, _) in zip(DEPLOYED, timings, strict=True):
        print_row(kind, seconds, seconds / timings[0][0])


IN_ONE_PROCESS = """
import pickle
from validator.cli import main
from validator.model import opening, process
from contextlib import nullcontext
process.started_ahead = lambda *_: nullcontext()
opening._open = lambda path, _, settings: opening._live_object(
    pickle.load(open(path, "rb")), settings
)
main()
"""


def host(options):
    print_head("HTML and PDF, median of three", "Hosted, s", "In one process, s", "Ratio")
    commands = RUN, [sys.executable, "-c", IN_ONE_PROCESS, *RUN[len(VALIDATE) :]]
    for (size, shape), kind in product(SIZES.items(), ("xgboost", "network")):
        development, validation = samples(*shape)
        save(fit(kind, development), development, validation)
        rounds = [[measured(command)[0] for command in commands] for _ in range(3)]
        hosted, alone = map(median, zip(*rounds, strict=True))
        print_row(f"{size}, {kind}", hosted, alone, hosted / alone)


def write_copies(path, frame, copies):
    """Each copy is slightly moved, so that no row repeats."""
    schema = pa.Table.from_pandas(frame, preserve_index=False).schema
    with pq.ParquetWriter(path, schema) as writer:
        for copy in range(copies):
            x01 = frame.x01.mask(frame.x01 % 1 > 0, frame.x01 + copy * 1e-4)
            writer.write_table(pa.Table.from_pandas(frame.assign(x01=x01), preserve_index=False))


def scaling(options):
    development, validation = samples(1_000_000, 40)
    model = fit("xgboost", development[:80_000])
    print_head("Rows by 40 features", "Seconds", "Peak GB")
    for rows in (100_000, 1_000_000, 10_000_000):
        save(model, development[: rows * 4 // 5], validation[: rows // 5])
        if rows > 1_000_000:
            write_copies("reference.parquet", development, rows // 1_000_000)
            write_copies("data.parquet", validation, rows // 1_000_000)
        print_row(f"{rows:,}", *measured(RUN))


def growth(options):
    def run(features=20, trees=100, periods=6):
        development, validation = samples(50_000, features, seed=3)
        X, y = development.drop(columns="default"), development["default"]
        model = XGBClassifier(n_estimators=trees, max_depth=4, learning_rate=10 / trees).fit(X, y)
        months = pd.date_range(end="2025-12-31", periods=periods, freq="ME")
        dated = validation.assign(month=months[np.arange(len(validation)) % periods])
        save(model, development, dated)
        Path("dated.yaml").write_text("data: {date: month, as_of: 2026-12-31}")
        return measured([*RUN, "--config", "dated.yaml"])

    print_head("50,000 rows, HTML and PDF", "Seconds", "Times as long", "Peak GB")
    first, peak = run()
    print_row("20 features, 100 trees, 6 periods", first, 1.0, peak)
    for name, size in {"features": 200, "trees": 1_000, "periods": 60}.items():
        seconds, peak = run(**{name: size})
        print_row(f"{size:,} {name}", seconds, seconds / first, peak)


def taiwan_models(X, y, wanted):
    import catboost
    import lightgbm
    import optbinning
    import pygam
    import skl2onnx
    import skops.io
    import statsmodels.api as sm
    import xgboost
    from sklearn import calibration, ensemble, linear_model, neural_network, pipeline, preprocessing

    def scaled(last):
        return pipeline.make_pipeline(preprocessing.StandardScaler(), last)

    logistic = scaled(linear_model.LogisticRegression())
    booster = xgboost.XGBClassifier(n_estimators=50, max_depth=3)
    estimators = {
        "XGBoost": xgboost.XGBClassifier(),
        "LightGBM": lightgbm.LGBMClassifier(verbose=-1),
        "CatBoost": catboost.CatBoostClassifier(300, verbose=0, allow_writing_files=False),
        "Logistic pipeline": logistic,
        "Random forest": ensemble.RandomForestClassifier(n_jobs=-1),
        "Gradient boosting": ensemble.GradientBoostingClassifier(),
        "Histogram boosting": ensemble.HistGradientBoostingClassifier(),
        "Neural network": scaled(neural_network.MLPClassifier(early_stopping=True)),
        "Calibrated XGBoost": calibration.CalibratedClassifierCV(booster, cv=3),
        "Stack": ensemble.StackingClassifier([("x", booster), ("l", logistic)], cv=3),
        "optbinning scorecard": optbinning.Scorecard(
            optbinning.BinningProcess(list(X)), linear_model.LogisticRegression()
        ),
    }
    fits = {name: partial(estimator.fit, X, y) for name, estimator in estimators.items()}
    fits["statsmodels Logit"] = lambda: sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    fits["pygam"] = lambda: pygam.LogisticGAM(n_splines=8).fit(X.to_numpy(), y)

    def as_onnx():
        fitted = estimators["Gradient boosting"].fit(X.to_numpy(), y)
        graph = skl2onnx.to_onnx(fitted, X[:1].to_numpy("f4"))
        Path("model.onnx").write_bytes(graph.SerializeToString())
        return "model.onnx"

    def as_skops():
        skops.io.dump(logistic.fit(X, y), "model.skops")
        return "model.skops"

    def as_function():
        fitted = estimators["XGBoost"].fit(X, y)
        return lambda frame: fitted.predict_proba(frame[list(X)])[:, 1]

    fits |= {"ONNX": as_onnx, "skops": as_skops, "Function": as_function}
    for name, make in fits.items():
        if not wanted or name in ("XGBoost", *wanted):
            yield name, make()


def kinds(options):
    """In one process, so that the time spent inside the model can be told apart."""
    data = pd.read_parquet(options.taiwan).drop(columns="ID").sample(frac=1, random_state=0)
    development, validation = data[:18_000], data[18_000:]
    predicting = []
    output = Scoring.output

    def clocked(*args):
        seconds, result = timed(lambda: output(*args))
        predicting.append(seconds)
        return result

    Scoring.output = clocked
    print_head(
        "Model on Taiwan", "Seconds", "Of which predicting", "Ratio to XGBoost, without predicting"
    )
    given = {
        "reference": development,
        "config": {"model": {"features": list(data.columns[:-1])}},
        "quiet": True,
    }
    first = None
    X, y = development.iloc[:, :-1], development.iloc[:, -1]
    for name, model in taiwan_models(X, y, options.models):
        for _ in range(1 if first else 2):  # the first run also imports the libraries
            predicting.clear()
            seconds, _ = timed(partial(validator.validate, model, validation, **given))
        own = seconds - sum(predicting)
        first = first or own
        print_row(name, seconds, sum(predicting), own / first)


FILES = "model.pkl data.parquet"
QUICKLY = "--format junit --quiet"
COMMANDS = (
    f"init {FILES}",
    f"reasons {FILES} --out reasons.csv",
    "review runs/first --out review.yaml",
    "report runs/first --out runs/second",
    "report runs/first --format docx --out word",
    "history runs",
    "verify runs/first",
    f"{FILES} --only discrimination {QUICKLY}",
    f"model.pkl data.csv --only discrimination {QUICKLY}",
    f"model.pkl data.xlsx --only discrimination {QUICKLY}",
    f"{FILES} --against other.pkl --only comparison {QUICKLY}",
    f"{FILES} --baseline runs/first --rules monitoring {QUICKLY}",
    f"scores.parquet --score pd {QUICKLY}",
    f"{FILES} {QUICKLY}",
)


def commands(options):
    columns = []
    for rows, features in ((8_000, 14), (150_000, 30)):
        Path(str(rows)).mkdir()
        with chdir(str(rows)):
            columns.append(time_commands(*samples(rows, features, seed=5)))
    print_head("Seconds", "8,000 rows by 14", "150,000 by 30")
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))


def time_commands(development, validation):
    model = fit("xgboost", development)
    save(model, development, validation)
    Path("other.pkl").write_bytes(pickle.dumps(fit("lightgbm", development)))
    validation.to_csv("data.csv", index=False)
    validation.to_excel("data.xlsx", index=False)
    pds = model.predict_proba(validation.drop(columns="default"))[:, 1]
    validation.assign(pd=pds).to_parquet("scores.parquet")
    seconds = {"The whole run": measured([*RUN, "--out", "runs/first"])[0]}
    api = partial(validator.validate, model, validation, reference=development, quiet=True)
    seconds["The same, through the Python API"], run = timed(api)
    for name, check in run.results.checks.items():
        seconds[f"Its check `{name}`"] = check.seconds
    for line in COMMANDS:
        seconds[f"`{line}`"] = measured([*VALIDATE, *line.split()], (0, 1, 3))[0]
    return seconds


def start(options):
    development, validation = samples(5_000, 9)
    save(fit("xgboost", development), development, validation)
    run = [*RUN, "--format", "junit"]
    cache = str(Path("cache").resolve())
    cold, _ = measured(run, NUMBA_CACHE_DIR=cache)
    warm, _ = measured(run, NUMBA_CACHE_DIR=cache)
    show_help = partial(subprocess.run, [*VALIDATE, "--help"], capture_output=True)
    print_head("Start-up", "Seconds")
    print_row("validate --help", min(timed(show_help)[0] for _ in range(5)))
    print_row("Compiling on first use", cold - warm)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (release, deployed, small, host, scaling, growth, kinds, commands, start)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--batch", type=int, default=50, help="for 'release': models in the batch")
    for peer in ("release", *PEERS):
        parser.add_argument(f"--{peer}", type=os.path.abspath, metavar="PYTHON")
    parser.add_argument("--taiwan", type=os.path.abspath)
    parser.add_argument("--models", nargs="+", help="for 'kinds': only these, beside XGBoost")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in chosen.parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            parts[name](chosen)
        print()
