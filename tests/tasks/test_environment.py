"""`validate env`. Only the last test installs anything, and only with VALIDATOR_INSTALLS=1."""

import json
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
import sklearn
import xgboost
from helpers import booster, borrowers, cli, logistic

from validator.errors import InputError
from validator.host.versions import MODULES
from validator.tasks.environment import programs, pythons, releases
from validator.tasks.environment.pythons import Python
from validator.tasks.environment.requirements import choose

NUMPY_1 = "numpy.core.multiarray"
NUMPY_2 = "numpy._core.multiarray"
XGBOOST_1_7 = b"version[#L" + bytes(7) + b"\x03i\x01i\x07i\x06"


def written(content, name="model.bin"):
    Path(name).write_bytes(content)
    return Path(name)


def pickle_with(*words, protocol=4):
    """Holds the words by which an old library's file is known."""
    return written(pickle.dumps(words, protocol))


def scikit_learn(version, *words, protocol=4):
    return pickle_with("sklearn.tree", "_sklearn_version", version, *words, protocol=protocol)


def chosen(path, *pins):
    return set(str(choose(path, pins)).split())


def suited(path):
    return [releases.spell(python) for python in releases.PYTHONS if choose(path).suits(python)]


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "xz"])
def test_a_joblib_file_gives_its_version(compress):
    joblib.dump(logistic(), "model.bin", compress=compress)
    assert f"scikit-learn=={sklearn.__version__}" in chosen(Path("model.bin"))


def test_a_skops_file_gives_its_versions():
    pytest.importorskip("skops.io").dump(logistic(), "model.bin")
    versions = {
        f"scikit-learn=={sklearn.__version__}",
        f"skops=={sys.modules['skops'].__version__}",
    }
    assert versions <= chosen(Path("model.bin"))


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "model.pkl"])
def test_an_xgboost_file_gives_its_version(name):
    model = booster(borrowers(200))
    if name == "model.pkl":
        joblib.dump(model, name)
    else:
        model.save_model(name)
    assert f"xgboost=={xgboost.__version__}" in chosen(Path(name))


@pytest.mark.parametrize(
    ("start", "version", "expected"),
    [(b"binf", (1, 5), "xgboost>=1.5,<1.6"), (b"", (0, 0), "xgboost<0.91")],
)
def test_an_old_xgboost_binary_gives_its_minor_version(start, version, expected):
    settings = struct.pack("<20xII108x", *version)
    names = struct.pack("<Q15sQ6s", 15, b"binary:logistic", 6, b"gbtree")
    assert expected in chosen(written(start + settings + names))


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_other_libraries_are_of_the_models_time(protocol):
    assert chosen(scikit_learn("1.2.2", NUMPY_1, protocol=protocol)) == {
        "scikit-learn==1.2.2",
        "numpy<1.25",
        "pandas<1.6",
        "scipy<1.11",
        "joblib<1.3",
    }


@pytest.mark.parametrize(
    ("version", "clue", "expected"),
    [
        ("1.4.2", NUMPY_2, {"numpy>=2.0,<2.1", "pandas<2.3", "scipy<1.15"}),
        ("1.6.1", NUMPY_1, {"numpy<2.0"}),
        ("1.3.2", "pandas.core.indexes.numeric", {"pandas<2.0"}),
        ("0.24.2", "numpy_array_alignment_bytes", {"joblib>=1.2,<1.3", "numpy<1.21"}),
        ("1.0.2", "__bit_generator_ctor", {"numpy>=1.24,<1.25"}),
        ("1.0.2", "scipy.sparse._csr", {"scipy>=1.8,<1.9"}),
        ("0.24.2", "pandas.core.internals.blocks\nnew_block", {"pandas>=1.3,<1.4"}),
        ("1.3.2", "imblearn.pipeline", {"imbalanced-learn<0.12"}),
        ("1.3.2", "pyarrow.lib", {"pyarrow<13.1"}),
        ("1.4.dev0", NUMPY_1, {"scikit-learn>=1.4,<1.5", "pandas<2.3"}),
        ("1.4.1.post1", NUMPY_1, {"scikit-learn==1.4.1.post1"}),
        ("9.0.0", NUMPY_2, {"numpy>=2.0", "pandas"}),
    ],
)
def test_clues_in_the_file_count(version, clue, expected):
    assert expected <= chosen(scikit_learn(version, clue))


def test_an_xgboost_wrapper_gets_a_scikit_learn_of_its_time():
    model = pickle_with("xgboost.sklearn", XGBOOST_1_7)
    assert {"xgboost==1.7.6", "scikit-learn<1.3"} <= chosen(model)


@pytest.mark.parametrize(
    ("pin", "expected"),
    [
        ("xgboost==1.6.2", ["setuptools<81"]),
        ("xgboost==1.7.0", []),
        ("optbinning==0.19.0", ["ortools<10"]),
    ],
)
def test_needs_that_a_library_does_not_declare_are_added(pin, expected):
    assert choose(scikit_learn("1.1.3"), [pin]).undeclared() == expected


def test_a_file_without_versions_says_so_and_takes_pins():
    model = written(b"tree\nversion=v3\nnum_class=1\n")
    assert {"lightgbm<3.4", "numpy<1.26"} <= chosen(model)
    assert "No exact library version is recorded" in choose(model).explanation()
    assert {"lightgbm==3.1.1", "numpy<1.21"} <= chosen(model, "lightgbm==3.1.1")
    assert chosen(written(b"\x08", "model.onnx")) == {"numpy", "pandas", "onnxruntime"}


@pytest.mark.parametrize("given", ["model", "model/MLmodel", "model/model.bin"])
def test_a_folder_lends_versions_but_no_requirement_of_its_own(given):
    Path("model").mkdir()
    pickle_with("statsmodels.discrete").rename("model/model.bin")
    written(
        b"flavors: {statsmodels: {data: model.bin, statsmodels_version: 0.13.5}}", "model/MLmodel"
    )
    lines = (
        b"-i file:///elsewhere\nplanted==1.0\ncatboost==1.2\nnumpy==1.21.6\npandas @ file:///p\n"
    )
    written(lines, "model/requirements.txt")
    expected = {"statsmodels==0.13.5", "numpy==1.21.6", "pandas<1.5", "scipy<1.8"}
    assert chosen(Path(given)) == expected


def test_the_file_is_never_loaded_and_lends_only_numbers():
    class Planted:
        def __reduce__(self):
            return open, ("ran", "w")

    model = scikit_learn("1.2.2 --no-binary :all:", Planted(), "planted.module")
    assert chosen(model) == chosen(scikit_learn("1.2.2"))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"a,b\nsklearn.tree,2\n", ["model.bin"], "is not a model file"),
        (b"\x1f\x8b\x08 cut short", ["model.bin"], "may be truncated"),
        (b"<PMML>", ["model.bin"], "is a PMML model"),
        (b"", ["scoring.py:score"], "records no versions"),
        (b"CBM1", ["model.bin", "--pin", "planted==1.0"], "--pin takes LIBRARY==VERSION"),
        (b"CBM1", ["model.bin", "--pin", "numpy>=1"], "--pin takes LIBRARY==VERSION"),
        (b"CBM1", ["model.bin", "--pin", "scikit-learn==0.20.4"], "validate DATA --score COLUMN"),
        (b"CBM1", ["model.bin", "--python", "absent"], "is not a Python that runs"),
    ],
)
def test_what_cannot_be_built_is_explained(capsys, content, arguments, message):
    written(content)
    assert cli("env", *arguments, "--out", "env") == 2
    assert message in capsys.readouterr().err
    assert not Path("env").exists()


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("0.22.1", ["3.8"]),
        ("0.24.2", ["3.8", "3.9"]),
        ("1.3.0", ["3.8", "3.9", "3.10", "3.11"]),
        ("1.3.2", ["3.8", "3.9", "3.10", "3.11", "3.12"]),
        ("1.5.1", ["3.9", "3.10", "3.11", "3.12"]),
    ],
)
def test_pythons_with_wheels(version, expected):
    assert suited(scikit_learn(version)) == expected


def test_a_python_that_is_lacking_is_named(monkeypatch):
    monkeypatch.setattr(pythons, "installed", lambda: [Python((3, 12, 0), "new")])
    choice = choose(scikit_learn("0.24.2"))
    with pytest.raises(InputError, match=r"need Python 3.8 or 3.9, and none.*python install 3.9"):
        pythons.suitable(choice, None)
    with pytest.raises(InputError, match="need Python 3.8 or 3.9, and --python names Python 3.1"):
        pythons.suitable(choice, sys.executable)


def test_every_dated_library_is_one_that_we_install():
    assert set(releases._RELEASED) == set(MODULES) - {"skops", "onnxruntime"}


# Stands for uv and for each Python. It notes its calls, and fails at those that hold $FAIL_AT.
STAND_IN = """\
import json, os, shutil, sys
from pathlib import Path

arguments = sys.argv[1:]
seen = {file.name: file.read_text() for file in Path().iterdir()}
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps({"arguments": arguments, "seen": seen}), file=calls)
if os.environ["FAIL_AT"] in " ".join(arguments):
    sys.exit("the planted cause")
if "venv" in arguments:
    Path(arguments[-1], "bin").mkdir(parents=True)
    shutil.copy(sys.argv[0], Path(arguments[-1], "bin/python"))
elif "version_info" in arguments[-1]:
    print(Path(sys.argv[0]).parents[1].name, sys.argv[0], sep="\\n")
"""


@pytest.fixture
def calls(monkeypatch, tmp_path):
    """A machine with uv, and with pyenv's Python 3.8, 3.9 and 3.13."""
    versions = [f"pyenv/versions/{version}/bin/python3" for version in ("3.8", "3.9", "3.13")]
    for program in map(Path, ["path/uv", *versions]):
        program.parent.mkdir(parents=True)
        program.write_text(f"#!{sys.executable} -S\n{STAND_IN}")
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    monkeypatch.setenv("FAIL_AT", "no such call")
    scikit_learn("0.24.2")
    return lambda: [json.loads(line) for line in Path("calls").read_text().splitlines()]


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_the_installers_command_line(calls, capsys, tmp_path, installer):
    Path("uv.toml").write_text("offline = true")
    if installer == "pip":
        Path("path/uv").unlink()
    assert cli("env", "model.bin", "--out", "env") == 0
    interpreter = str(tmp_path / "env/bin/python")
    printed = capsys.readouterr()
    assert printed.out == f"{interpreter}\n"
    assert "Installed on Python 3.9" in printed.err
    start = {
        "uv": ["pip", "install", "--python", interpreter, "--compile-bytecode"],
        "pip": ["-I", "-m", "pip", "install", "--no-input", "--compile"],
    }
    wanted = ["numpy<1.21", "pandas<1.3", "scipy<1.7", "joblib<1.1", "scikit-learn==0.24.2"]
    *_, install, check = calls()
    assert install["arguments"] == [*start[installer], "--only-binary", ":all:", *wanted]
    assert "scikit-learn:sklearn" in check["arguments"]
    assert all(call["seen"] == {"uv.toml": ""} for call in calls())


@pytest.mark.parametrize(
    ("fail_at", "out"), [("--only-binary", "new/env"), ("import_module", "empty")]
)
def test_a_failure_leaves_nothing_behind(calls, capsys, monkeypatch, fail_at, out):
    Path("empty").mkdir()
    monkeypatch.setenv("FAIL_AT", fail_at)
    assert cli("env", "model.bin", "--out", out) == 2
    printed = capsys.readouterr()
    assert "the planted cause" in printed.err
    assert not printed.out
    assert not Path("new").exists()
    assert not list(Path("empty").iterdir())


def test_an_interruption_leaves_nothing_behind(calls, monkeypatch):
    run = programs.run

    def interrupt_the_install(*command, **options):
        if "install" in command:
            raise KeyboardInterrupt
        return run(*command, **options)

    monkeypatch.setattr(programs, "run", interrupt_the_install)
    assert cli("env", "model.bin", "--out", "env") == 130
    assert not Path("env").exists()


def test_the_next_python_is_tried_after_a_failure(calls, capsys, monkeypatch):
    monkeypatch.setenv("FAIL_AT", "3.9/bin/python3")
    assert cli("env", "model.bin", "--out", "env") == 0
    assert "Installed on Python 3.8" in capsys.readouterr().err


def test_a_folder_in_use_is_left_alone(calls, capsys):
    assert cli("env", "model.bin", "--out", "path") == 2
    assert "is not empty" in capsys.readouterr().err
    assert Path("path/uv").exists()


TRAIN = """
import joblib, pandas, sklearn.pipeline, sklearn.preprocessing, xgboost
data = pandas.read_csv("data.csv")
steps = sklearn.preprocessing.StandardScaler(), xgboost.XGBClassifier(n_estimators=20, max_depth=2)
model = sklearn.pipeline.make_pipeline(*steps).fit(data[list("abcd")], data["default"])
joblib.dump(model, "old.joblib", compress=3)
"""


@pytest.mark.real_hosts
@pytest.mark.skipif(os.environ.get("VALIDATOR_INSTALLS") != "1", reason="set VALIDATOR_INSTALLS=1")
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_an_old_model_reaches_a_report_in_a_real_environment(capsys, installer):
    if installer == "uv" and not programs.find("uv"):
        pytest.skip("needs uv")
    stand_in = scikit_learn("1.2.2", "xgboost.sklearn", XGBOOST_1_7)
    assert cli("env", stand_in, "--out", "env", "--installer", installer) == 0
    interpreter = capsys.readouterr().out.strip()
    assert list(Path("env").rglob("sklearn/tree/__pycache__/_export.*.pyc"))
    borrowers().to_csv("data.csv", index=False)
    subprocess.run([interpreter, "-c", TRAIN], check=True)
    assert {"scikit-learn==1.2.2", "xgboost==1.7.6"} <= chosen(Path("old.joblib"))
    quick = ("--only", "discrimination", "--format", "junit")
    assert cli("old.joblib", "data.csv", "--python", interpreter, *quick) == 0
