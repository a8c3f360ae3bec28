"""Every file that decides a result is hashed and compared, and a stored run is trusted only if it
is intact."""

import hashlib
import importlib
import json
import os
import pickle
import py_compile
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, booster, borrowers, cli, logistic, stored

from validator.store import evidence
from validator.tasks import resuming
from validator.tasks.inventory import read_inventory

QUICK = ("--only", "discrimination", "--format", "junit")
PROJECT = {
    "scoring.py": (
        "import importlib, pathlib\nfrom parts import slope\n"
        "late = importlib.import_module('late')\n"
        "LEVEL = float(pathlib.Path(__file__).with_name('level.cfg').read_text())\n"
        "def score(X): return 1 / (1 + 2.7 ** (LEVEL - slope.A * X.a + late.B * X.b))  # 1\n"
    ),
    "parts/__init__.py": "# 1",
    "parts/slope.py": "from .deep import A  # 1",
    "parts/deep.py": "A = 1",
    "late.py": "B = 1",
    "level.cfg": "1.5",
    "checks/own.py": (
        "import late_too\nfrom validator.checks import Measurement, check\n"
        "@check('Own')\ndef own(ctx, params): return Measurement('1', {})"
    ),
    "checks/late_too.py": "# 1",
    "policy.yaml": "extends: house/base.yaml  # 1",
    "house/base.yaml": "extends: default  # 1",
    "standing.yaml": "waivers: []  # 1",
    "extra.yaml": "waivers: []  # 1",
    "logo.svg": "<svg xmlns='http://www.w3.org/2000/svg' id='1'/>",
    "look/scope.html": "{% include 'ours.html' %} 1",
    "look/ours.html": "1",
    "config.yaml": (
        "custom_checks: checks/own.py:own\nrules: policy.yaml\nwaivers: standing.yaml\n"
        "report: {logo: logo.svg, templates: look}  # 1"
    ),
}
GIVEN = ("scoring.py:score", "data.parquet", "--config", "config.yaml", "--waivers", "extra.yaml")
BATCH = ("batch", "inventory.yaml", "--out", "store", "--label")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text)


def edit(name, old="1", new="2"):
    """Keeps the file's size and time."""
    path, before = Path(name), os.stat(name)
    head, _, tail = path.read_text().rpartition(old)
    path.write_text(head + new + tail)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def sha256(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def inputs(folder):
    return stored(folder, "results")["run"]["inputs"]


def changes(folder):
    return " ".join(stored(folder)["changes"]["inputs"])


def auc(folder):
    return stored(folder, "results")["checks"]["discrimination"]["tables"]["total"]["rows"][0][
        "auc"
    ]


@pytest.fixture
def project(files):
    write(PROJECT)
    model = (
        "model: 'scoring.py:score', data: data.parquet, config: config.yaml, waivers: extra.yaml"
    )
    write(
        {"inventory.yaml": f"models: [{{name: m, {model}, only: discrimination, format: junit}}]"}
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *(
            (name, "The model's code")
            for name in ("scoring.py", "parts/__init__.py", "parts/deep.py", "late.py")
        ),
        ("level.cfg", "What the model's code reads"),
        ("checks/late_too.py", "The code of the custom checks"),
        ("house/base.yaml", "The rule file"),
        ("standing.yaml", "The waiver file"),
        ("extra.yaml", "The waiver file"),
        ("logo.svg", "The logo"),
        ("look/ours.html", "The set of templates"),
        ("config.yaml", "The config file"),
    ],
)
@pytest.mark.slow
def test_a_changed_file_is_seen_by_verify_and_by_the_next_run(project, name, words):
    cli(*GIVEN, *QUICK, "--out", "first")
    assert {file["sha256"] for file in inputs("first").values()} == set(
        map(sha256, [*PROJECT, "data.parquet"])
    )
    assert cli("verify", "first", *GIVEN) == 0
    edit(name)
    assert cli("verify", "first", *GIVEN) == 1
    cli(*GIVEN, *QUICK, "--baseline", "first", "--out", "second")
    assert f"{words} has changed" in changes("second")
    assert changes("second").count("has changed") == 1 + (name == "scoring.py")
    assert inputs("second")["baseline"]["sha256"] == sha256("first/manifest.json")


def test_verify_finds_rules_in_place_or_takes_a_copy(files):
    write({"rules.yaml": "extends: default  # 1"})
    cli(*files, *QUICK, "--rules", "rules.yaml", "--out", "run")
    shutil.copy("rules.yaml", "copy.yaml")
    edit("rules.yaml")
    assert [cli("verify", "run", *files, *more) for more in ((), ("--rules", "copy.yaml"))] == [
        1,
        0,
    ]


@pytest.mark.parametrize("name", ["parts/deep.py", "late.py"])
def test_stale_bytecode_is_not_run(project, name):
    py_compile.compile(name)
    cli(*GIVEN, *QUICK, "--out", "first")
    edit(name, new="9")
    cli(*GIVEN, *QUICK, "--out", "second")
    assert auc("first") != auc("second")


def test_a_module_that_the_caller_imported_earlier_is_not_run_and_is_put_back(files, monkeypatch):
    write(
        {
            "own_model.py": "class Model:\n"
            "    def predict(self, X): return 1 / (1 + 2 ** (2 - X.a - 0 * X.b))"
        }
    )
    monkeypatch.syspath_prepend(Path.cwd())
    module = importlib.import_module("own_model")
    Path("model.pkl").write_bytes(pickle.dumps(module.Model()))
    trusted = (*files, *QUICK, "--trust-model")
    cli(*trusted, "--code", "own_model.py", "--out", "first")
    edit("own_model.py", "0", "9")
    cli(*trusted, "--code", "own_model.py", "--baseline", "first", "--out", "second")
    assert auc("first") != auc("second") and "The model's code has changed" in changes("second")
    assert sys.modules.pop("own_model") is module
    cli(*trusted, "--out", "third")  # the pickle imports it
    assert inputs("third")["code"]["sha256"] == sha256("own_model.py")


def test_two_folders_each_get_their_own_helper(project):
    write({"checks/late.py": "OWN = 1", "checks/late_too.py": "from late import OWN"})
    write(
        {
            "scoring.py": "from late import B\n"
            "def score(X): return 1 / (1 + 2.7 ** (2 - X.a + B * X.b))"
        }
    )
    assert cli(*GIVEN, *QUICK) == 0


def test_a_native_model_file_is_hashed_and_scratch_files_are_not(files):
    booster(borrowers()).save_model("trees.json")
    code = (
        "import xgboost\nmodel = xgboost.XGBClassifier()\nmodel.load_model('trees.json')\n"
        "def score(X):\n    with open('log.txt', 'a+') as log: log.write('.')\n"
        "    return model.predict_proba(X[list('abcd')])"
    )
    write({"scoring.py": code, "log.txt": ""})
    cli("scoring.py:score", "data.parquet", *QUICK, "--out", "run")
    assert set(inputs("run")) == {"model", "data", "model part"}
    assert inputs("run")["model part"]["sha256"] == sha256("trees.json")


@pytest.mark.parametrize(
    ("name", "code"), [("data.parquet", 2), ("scoring.py", 2), ("standing.yaml", 0)]
)
def test_a_file_that_changes_during_the_run_never_gets_the_new_hash(project, name, code):
    meddling = (
        f"import pathlib\nfile = pathlib.Path({name!r})\n"
        f"file.write_bytes(file.read_bytes() + b' ' * {code == 0})"
    )
    write({"late.py": f"B = 1\n{meddling}"})
    before = sha256(name)
    assert cli(*GIVEN, *QUICK, "--out", "run") == code
    assert not Path("run").exists() if code else inputs("run")["waivers"]["sha256"] == before


def test_report_records_what_it_was_given(project):
    cli(*GIVEN, *QUICK, "--out", "first")
    write({"new.yaml": "extends: default", "words.yaml": "narrative: {opinion: Fit}"})
    given = (
        "--rules",
        "new.yaml",
        "--waivers",
        "extra.yaml",
        "--config",
        "words.yaml",
        "--baseline",
        "first",
    )
    cli("report", "first", *given, "--format", "html", "--out", "second")
    expected = {
        "rules": "new.yaml",
        "waivers": "extra.yaml",
        "config": "config.yaml",
        "report config": "words.yaml",
        "baseline": "first/manifest.json",
        "source run": "first/manifest.json",
    }
    for role, name in expected.items():
        assert inputs("second")[role]["sha256"] == sha256(name)
        assert sha256(name) in Path("second/report.html").read_text()
    assert not {"rules 2", "waivers 2", "logo"} & set(inputs("second"))
    assert cli("verify", "second", *GIVEN) == 0


def test_an_older_baseline_is_not_said_to_lack_code(project):
    cli(*GIVEN, *QUICK, "--baseline", ROOT / "tests/stored/format-1", "--out", "run")
    assert "The model's code cannot be compared" in changes("run") and "code is new" not in changes(
        "run"
    )


@pytest.mark.parametrize("name", ["results.json", "findings.json", "junit.xml", "manifest.json"])
@pytest.mark.parametrize("harm", [os.remove, lambda path: path.write_text(path.read_text()[:-1])])
def test_a_damaged_run_is_refused(files, capsys, name, harm):
    cli(*files, *QUICK, "--out", "run")
    harm(Path("run", name))
    for args in ((*files, *QUICK, "--baseline", "run"), ("report", "run")):
        capsys.readouterr()
        assert (
            cli(*args, "--out", "out") == 2
            and name in capsys.readouterr().err
            and not Path("out").exists()
        )


def test_added_files_neither_block_a_run_nor_are_read(files):
    cli(*files, *QUICK, "--out", "run")
    write({"run/notes.txt": "", "run/baseline.json": "{}"})
    assert (
        cli(*files, *QUICK, "--baseline", "run") == cli("report", "run", "--format", "junit") == 0
    )


@pytest.mark.slow
def test_a_batch_goes_by_content_and_refuses_a_damaged_last_run(project, capsys):
    assert cli(*BATCH, "q1") == 0
    for name in PROJECT:
        edit(name)
        assert cli(*BATCH, "q1") == 2, name
        write({name: PROJECT[name]})
        assert cli(*BATCH, "q1") == 0, name
    os.remove("store/m/q1/findings.json")
    capsys.readouterr()
    assert cli(*BATCH, "q2") == 2 and "findings.json is missing" in capsys.readouterr().err
    assert "findings.json is missing" in Path("store/portfolio.html").read_text()


def test_a_store_with_fingerprints_by_size_and_time_resumes(project):
    cli(*BATCH, "q1")
    run = Path("store/m/q1")
    results = stored(run, "results")
    del results["run"]["all_inputs_recorded"]
    results["run"]["inputs"] = {role: inputs(run)[role] for role in ("model", "data", "config")}
    kept = {
        "results.json": json.dumps(results),
        "findings.json": (run / "findings.json").read_text(),
    }
    for name, content in evidence.seal({name: text.encode() for name, text in kept.items()})[
        0
    ].items():
        (run / name).write_bytes(content)
    (job,) = read_inventory(Path("inventory.yaml"))[1]
    state = json.dumps({"label": "q1", "fingerprints": {"m": resuming._by_size_and_time(job)}})
    write({"store/batches/q1.json": state})
    assert cli(*BATCH, "q1") == 0
    write({"store/batches/q1.json": state, "parts/deep.py": "A = 2"})
    assert cli(*BATCH, "q1") == 2


def test_history_goes_by_model_and_not_by_name(monkeypatch):
    monkeypatch.setattr("validator.report.pdf.available", lambda: False)
    borrowers().to_parquet("data.parquet")

    def run(out, version, *more, model_id=None):
        model = pickle.loads(pickle.dumps(logistic()))
        model.intercept_ += version / 100
        Path("model.pkl").write_bytes(pickle.dumps(model))
        write({"config.yaml": json.dumps({"model": {"id": model_id}})})
        cli(
            "model.pkl",
            "data.parquet",
            *QUICK,
            "--config",
            "config.yaml",
            *more,
            "--out",
            f"runs/{out}",
        )

    run("same-1", 1)
    run("same-2", 1)
    run("chain-1", 2)
    run("chain-2", 3, "--baseline", "runs/chain-1")
    run("x-1", 4, model_id="X")
    run("x-2", 5, model_id="X")
    run("y-1", 5, "--baseline", "runs/x-2", model_id="Y")
    write({"runs/batches/q.json": "{}"})
    run("folder/b-1", 6)
    run("folder/b-2", 7)
    for number in (1, 2):
        borrowers(seed=number).assign(pd=lambda X: 1 / (1 + 2 ** (2 - X.a))).to_parquet(
            "scores.parquet"
        )
        cli("scores.parquet", "--score", "pd", *QUICK, "--out", f"runs/scores{number}-1")
    assert cli("history", "runs", "--out", "history") == 0
    sections = Path("history/history.html").read_text().split("<h2>")[1:]
    assert sorted(re.findall(r">([a-z][\w/]*-\d)</a>", section) for section in sections) == [
        ["chain-1", "chain-2"],
        ["folder/b-1", "folder/b-2"],
        ["same-1", "same-2"],
        ["scores1-1"],
        ["scores2-1"],
        ["x-1", "x-2"],
        ["y-1"],
    ]


@pytest.mark.parametrize("name", ["'slope.parquet'", "f'{\"slope\"}_2027.parquet'"])
def test_a_table_that_the_code_reads_natively_is_hashed(files, name):
    pd.DataFrame({"k": [1.2]}).to_parquet(eval(name))
    Path("scoring.py").write_text(
        f"import numpy as np, pandas as pd\nK = pd.read_parquet({name}).k[0]\n"
        "def f(X): return 1 / (1 + np.exp(1.5 - K * X.a))\n"
    )
    cli(
        "scoring.py:f",
        "data.parquet",
        "--only",
        "discrimination",
        "--format",
        "junit",
        "--out",
        "run",
    )
    assert Path(stored("run", "results")["run"]["inputs"]["model part"]["name"]).name == eval(name)
