"""The command as a user or a scheduler meets it."""

import errno
import json
import os
import signal
import socket
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, cli, logistic, stored
from pytest import approx

import validator
from validator.report import pdf
from validator.store import folder
from validator.tasks.manual import json_schema

QUICK = ("--only", "discrimination,calibration", "--format", "html")
OWN_CHECKS = '''
import os, signal
from validator.checks import Measurement, Parameters, check, metric, table

@check("Row count", total=table("Rows", metric("count", "Rows", "count")))
def row_count(ctx, params: Parameters):
    """Counts the rows."""
    return Measurement("Counted.", {"total": [{"count": len(ctx.data.score)}]})

@check("Broken")
def broken(ctx, params):
    raise RuntimeError("planted")
'''


def test_two_arguments_give_everything_and_touch_no_network(files, capsys, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was touched"))
    assert cli(*files) == 0
    (out,) = Path().glob("validation-*")
    assert {"report.html", "report.pdf", "results.json", "findings.json"} <= {
        path.name for path in out.iterdir()
    }
    printed = capsys.readouterr()
    assert "The outcome is the column 'default'" in printed.out
    assert "Verdict: PASS" in printed.out
    assert "Calibration" in printed.err
    for name in ("results", "findings"):
        jsonschema.validate(stored(out, name), json_schema(name))
    assert stored(out, "results")["run"]["command"] == "validate model.pkl data.parquet"


def test_each_run_gets_a_new_folder_and_none_is_overwritten(files):
    assert cli(*files, *QUICK) == cli(*files, *QUICK) == 0
    first, second = Path().glob("validation-*")
    before = (first / "results.json").read_bytes()
    assert cli(*files, *QUICK, "--out", first) == 2
    assert (first / "results.json").read_bytes() == before


def test_exit_codes(files):
    Path("reversed.yaml").write_text("features: {a: {direction: decreasing}}")
    options = ("--only", "monotonicity", "--config", "reversed.yaml", "--format", "junit")
    assert cli(*files, *options, "--out", "failed") == 1
    assert (
        ElementTree.parse("failed/junit.xml").find(".//failure/..").get("name")
        == "expected-direction:a"
    )
    assert cli(*files, *QUICK, "--target", "none") == 3
    Path("strict.yaml").write_text(
        "rules: [{id: r, metric: discrimination.auc, warn: {below: 0.99}}]"
    )
    assert [
        cli(*files, *QUICK, "--rules", "strict.yaml", "--fail-on", level)
        for level in ("fail", "warn")
    ] == [0, 1]


@pytest.mark.parametrize(("level", "failures"), [("fail", 0), ("warn", 1)])
def test_junit_agrees_with_the_exit_code(files, level, failures):
    Path("strict.yaml").write_text(
        "rules: [{id: r, metric: discrimination.auc, warn: {below: 0.99}}]"
    )
    options = ("--only", "discrimination", "--rules", "strict.yaml", "--format", "junit")
    assert cli(*files, *options, "--fail-on", level, "--out", "run") == failures
    assert len(ElementTree.parse("run/junit.xml").findall(".//failure")) == failures


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("data.parquet", "model.pkl"), "validate MODEL DATA"),
        (("model.pkl", "absent.csv"), "absent.csv"),
        (("data.parquet",), "--score"),
        (("model.pkl", "data.parquet", "--only", "calibratoin"), "'calibration'"),
        (("model.pkl", "data.parquet", "--target", "defualt"), "'default'"),
        (("model.pkl", "data.parquet", "--nonsense"), "--nonsense"),
        (("model.pkl", "data.parquet", "--format", "doc"), "--format"),
        (("demoo",), "'demo'"),
        (("checks", "limes"), "'lime'"),
        (("report", "."), "not the folder of a run"),
        (("cut.pkl", "data.parquet"), "truncated"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(files, capsys, args, message):
    Path("cut.pkl").write_bytes(Path("model.pkl").read_bytes()[:200])
    assert cli(*args) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert "Traceback" not in printed
    assert not list(Path().glob("validation-*"))


def test_own_checks_and_a_crash_that_stops_nothing(files):
    Path("mine.py").write_text(OWN_CHECKS)
    Path("config.yaml").write_text("custom_checks: [mine.py:broken, mine.py:row_count]")
    args = (
        *files,
        "--config",
        "config.yaml",
        "--only",
        "broken,row_count,discrimination",
        "--format",
        "html",
    )
    assert cli(*args, "--out", "crashed") == 3
    checks = stored("crashed", "results")["checks"]
    assert (checks["broken"]["status"], checks["row_count"]["tables"]["total"]["rows"]) == (
        "error",
        [{"count": 3000}],
    )
    Path("rules.yaml").write_text(
        "rules: [{id: enough, metric: row_count.count, fail: {below: 5000}}]"
    )
    assert cli(*args, "--rules", "rules.yaml") == 1
    Path("mine.py").write_text("raise SystemExit('stored results must not run code')")
    assert cli("report", "crashed", "--rules", "rules.yaml", "--format", "html") == 1


def test_report_judges_again_without_model_or_data(files):
    cli(*files, *QUICK, "--out", "first")
    for name in files:
        Path(name).unlink()
    Path("words.yaml").write_text("narrative: {opinion: '**Fit** for use'}")
    assert (
        cli("report", "first", "--out", "second", "--config", "words.yaml", "--format", "html") == 0
    )
    first, second = stored("first"), stored("second")
    assert first == second | {"decision": second["decision"] | {"opinion": None}}
    assert "<strong>Fit</strong>" in Path("second/report.html").read_text()


def test_without_pango(files, monkeypatch, capsys):
    monkeypatch.setattr(pdf, "available", lambda: False)
    assert cli(*files, "--only", "discrimination", "--out", "out") == 0
    assert Path("out/report.html").exists()
    assert "apt install libpango" in capsys.readouterr().err
    assert cli(*files, "--format", "pdf") == 2
    assert "scoring" not in capsys.readouterr().err


def test_json_summary(files, capsys):
    cli(*files, *QUICK, "--json", "--out", "out")
    summary = json.loads(capsys.readouterr().out)
    assert (summary["verdict"], summary["folder"], len(summary["evidence_id"])) == (
        "pass",
        "out",
        64,
    )


def test_python_api():
    data = borrowers()
    found = validator.validate(logistic(), data, only=["calibration"], format="html", quiet=True)
    assert found.table("calibration").default_rate[0] == approx(data["default"].mean())
    assert found.exit_code == 0
    assert found._repr_html_().startswith("<iframe")
    assert (found.folder / "report.html").exists()


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from validator.cli import exit_code; exit_code(['--help']); "
        "print({'numpy', 'pydantic', 'yaml'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("set()\n")


STAGES = {
    "reading": "validator.inputs.reading.read_sample",
    "checks": "validator.measuring.runner.run_check",
    "drawing": "validator.publishing.render",
    "writing": "os.fsync",
}


@pytest.mark.parametrize(
    ("stage", "sent", "code"),
    [
        *((stage, "SIGKILL", -signal.SIGKILL) for stage in STAGES),
        ("checks", "SIGINT", 130),
        ("writing", "SIGTERM", 130),
    ],
)
@pytest.mark.slow
def test_a_kill_at_any_stage_leaves_no_output(files, stage, sent, code):
    script = (
        "import os, signal, time, unittest.mock as mock; from validator.cli import "
        "main; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"mock.patch({STAGES[stage]!r}, lambda *_: (os.kill(os.getpid(), "
        f"signal.{sent}), time.sleep(30))).start(); main()"
    )
    options = ("--only", "discrimination", "--format", "junit", "--out", "out")
    done = subprocess.run([sys.executable, "-c", script, *files, *options], capture_output=True)
    assert done.returncode == code
    assert b"Traceback" not in done.stderr
    left = set(os.listdir())
    if sent == "SIGKILL":  # it leaves no time to remove a hidden, half-written folder
        left = {name for name in left if not name.startswith(".")}
    assert left == set(files)


def test_a_full_disk_leaves_nothing(files, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert cli(*files, *QUICK, "--out", "out") == 2
    assert "No space left" in capsys.readouterr().err
    assert set(os.listdir()) == set(files)


def test_two_runs_writing_to_one_place_lose_nothing():
    folder.publish({"a": b"first"}, Path("out"))
    with pytest.raises(validator.InputError, match="is untouched"):
        folder.publish({"a": b"second"}, Path("out"))
    assert sorted(path.read_bytes() for path in Path().glob("out*/a")) == [b"first", b"second"]
    assert Path("out/a").read_bytes() == b"first"


def test_an_empty_working_directory_can_be_the_output():
    folder.publish({"a": b"x"}, Path("."))
    assert os.listdir() == ["a"]


def test_reasons_for_every_row_stay_text(files):
    data = borrowers(200).assign(loan=["=1+1", *range(199)]).astype({"loan": str})
    data.to_parquet("data.parquet")
    Path("config.yaml").write_text(
        "data: {id: loan}\nfeatures: {a: {reason: '@debt'}}\ndecision: {grades: {A: 0.1, B: 1}}"
    )
    assert cli("reasons", *files, "--config", "config.yaml", "--out", "reasons.csv") == 0
    written = pd.read_csv("reasons.csv")
    pds = logistic().predict_proba(data[FEATURES])[:, 1]
    assert written.pd.to_numpy() == approx(pds)
    assert (written.grade == "B").tolist() == (pds > 0.1).tolist()
    pushes = logistic().coef_[0] * (data[FEATURES] - data[FEATURES].mean())
    clear = pushes.a > 0.2
    given_first = written.reason_1 == "'@debt"
    pushes_most = pushes.idxmax(axis=1) == "a"
    assert given_first[clear].tolist() == pushes_most[clear].tolist()
    assert written.loan[0] == "'=1+1"
    assert cli("reasons", *files, "--out", "reasons.csv") == 2


@pytest.mark.slow
def test_simulate_and_a_study_that_resumes():
    assert cli("simulate", "--rows", 500, "--features", 6, "--sparsity", 0, 0, "--out", "made") == 0
    assert pd.read_parquet("made/data.parquet").dropna().shape == (500, 7)
    assert sorted(pd.read_csv("made/truth.csv")["rank"]) == [1, 2, 3, 4, 5, 6]
    design = ("--rows", 4000, "--features", 5, "--default-rate", 0.2, "--correlation", 0)
    study = ("study", *design, "--out", "study")
    assert cli(*study, "--datasets", 1) == 0
    made = Path("study/dataset-0001.json").stat().st_mtime_ns
    assert cli(*study, "--datasets", 2) == 0
    assert Path("study/dataset-0001.json").stat().st_mtime_ns == made
    page = Path("study/report.html").read_text()
    assert "2 simulated data sets of 4,000 rows and 5 features" in page
    assert page.count("<figure>") == 3
    trials = pd.read_csv("study/trials.csv")
    assert len(trials) == 8
    assert trials.magnitude.min() > 0.5
    assert cli(*study, "--seed", 1) == 2


def test_an_interrupted_call_drops_waiting_refits_and_leaves_warnings_on(monkeypatch):
    data = borrowers()
    contexts = []
    model = booster(data, n_estimators=300)

    def interrupt(ctx, _):
        contexts.append(ctx)
        raise KeyboardInterrupt

    monkeypatch.setattr("validator.analysis.refits.CORES", 2)
    monkeypatch.setattr("validator.measuring.runner.run_check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Run(model, data)
    filters = list(warnings.filters)
    jobs = contexts[0].side_jobs.jobs
    for thread, _ in jobs:
        thread.join()
    assert jobs[-1][1].cancelled()
    assert warnings.filters == filters


def test_a_template_that_fails_is_the_users_mistake(files, capsys):
    Path("own").mkdir()
    Path("own/scope.html").write_text("{{ issues }}")
    Path("own.yaml").write_text("report: {templates: own}")
    assert cli(*files, "--config", "own.yaml", "--only", "discrimination", "--format", "html") == 2
    assert "report.templates" in capsys.readouterr().err
