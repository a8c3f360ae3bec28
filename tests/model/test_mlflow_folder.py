"""Folders as MLflow writes them, written here without it."""

import json
import pickle
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
import yaml
from helpers import FEATURES, booster, borrowers, cli, fit, logistic

from validator.errors import InputError
from validator.model.locating import locate

QUICK = ("--only", "discrimination", "--format", "junit", "--out", "out")
COLUMNS = [{"type": "double", "name": name, "required": True} for name in FEATURES]


def write_folder(flavour="sklearn", entries=None, inputs=COLUMNS, folder="model"):
    folder = Path(folder)
    folder.mkdir(parents=True)
    (folder / "model.pkl").write_bytes(pickle.dumps(logistic()))
    flavours = {"python_function": {"loader_module": "planted", "code": "code"}}
    flavours[flavour] = entries or {"pickled_model": "model.pkl"}
    manifest = {"flavors": flavours, "signature": {"inputs": json.dumps(inputs)}}
    (folder / "MLmodel").write_text(yaml.safe_dump(manifest))
    return folder


def save_skops(file):
    pytest.importorskip("skops.io").dump(logistic(), file)


def save_xgboost(file):
    booster(borrowers()).save_model(file)


def save_lightgbm(file):
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1)
    fit(model, borrowers()).booster_.save_model(file)


def save_catboost(file):
    model = pytest.importorskip("catboost").CatBoostClassifier(5, allow_writing_files=False)
    fit(model, borrowers(), verbose=0).save_model(file)


def save_statsmodels(file):
    api = pytest.importorskip("statsmodels.api")
    data = borrowers()
    api.Logit(data["default"], api.add_constant(data[FEATURES])).fit(disp=0).save(file)


def save_onnx(file):
    example = borrowers()[FEATURES].to_numpy("float32")[:1]
    model = pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(logistic(), example)
    Path(file).write_bytes(model.SerializeToString())


@pytest.mark.parametrize(
    ("flavour", "key", "file", "save"),
    [
        ("sklearn", "pickled_model", "model.skops", save_skops),
        ("xgboost", "data", "model.ubj", save_xgboost),
        ("lightgbm", "data", "model.lgb", save_lightgbm),
        ("catboost", "data", "model.cb", save_catboost),
        ("statsmodels", "data", "model.statsmodels", save_statsmodels),
        ("onnx", "data", "model.onnx", save_onnx),
    ],
)
def test_each_flavour_leads_to_a_report(files, flavour, key, file, save):
    write_folder(flavour, {key: file})
    save(f"model/{file}")
    assert locate(Path("model")).file == Path("model", file)
    assert cli("model", "data.parquet", *QUICK) == 0


def test_a_signature_of_columns_names_the_inputs():
    assert locate(write_folder()).names == FEATURES


@pytest.mark.parametrize(
    "inputs",
    [
        [{"type": "tensor", "name": "x", "tensor-spec": {"shape": [-1, 4]}}],
        [{"type": "double"}],
        [{"type": "double", "name": 0}],
        "text",
        None,
    ],
)
def test_other_signatures_name_none(inputs):
    assert locate(write_folder(inputs=inputs)).names is None


def test_only_plain_pins_of_known_libraries_are_read():
    folder = write_folder(entries={"pickled_model": "model.pkl", "sklearn_version": "1.2.2"})
    (folder / "conda.yaml").write_text("dependencies:\n- scipy=1.10.1\n- pip:\n  - numpy==1.0\n")
    (folder / "requirements.txt").write_text(
        "--index-url file:///elsewhere\n-r other.txt\nmlflow==2.3.0\nscikit-learn==1.1.0\n"
        "NumPy==1.23.5  # pinned\ncategory_encoders==2.6.0 --hash=sha256:00\npandas>=1\n"
        "joblib @ file:///joblib.whl\nxgboost==1.7.6 --no-binary :all:\nlightgbm==3.3.5+local\n"
    )
    assert locate(folder).versions == {
        "scikit-learn": "1.2.2",
        "numpy": "1.23.5",
        "scipy": "1.10.1",
        "category-encoders": "2.6.0",
    }


def test_a_version_keeps_its_last_zero():
    folder = write_folder()
    (folder / "MLmodel").write_text(
        "flavors: {sklearn: {pickled_model: model.pkl, sklearn_version: 1.10}}"
    )
    assert locate(folder).versions == {"scikit-learn": "1.10"}


@pytest.mark.parametrize("name", ["../model.pkl", "{here}/model.pkl", "link.pkl", "up/model.pkl"])
def test_the_file_must_lie_in_the_folder(files, name):
    folder = write_folder(entries={"pickled_model": name.format(here=Path.cwd())})
    (folder / "link.pkl").symlink_to("../model.pkl")
    (folder / "up").symlink_to("..")
    with pytest.raises(InputError, match="leads out of its folder"):
        locate(folder)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("run_id: 1", "lists no flavors"),
        ("flavors: [", "not valid YAML"),
        ("flavors: {sklearn: {code: null}}", "does not name the model's file"),
        ("flavors: {sklearn: {pickled_model: gone.pkl}}", "which is not there"),
        ("flavors: {catboost: {data: model.pkl, save_format: json}}", "only mlflow can run"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_folder_is_explained(manifest, message):
    folder = write_folder()
    (folder / "MLmodel").write_text(manifest)
    with pytest.raises(InputError, match=message):
        locate(folder)


class Planted:
    pass


def test_the_folders_code_and_trusted_types_count_for_nothing(files, capsys):
    claimed = [f"{Planted.__module__}.Planted"]
    folder = write_folder(entries={"pickled_model": "m.skops", "skops_trusted_types": claimed})
    (folder / "code").mkdir()
    (folder / "code/planted.py").write_text("open('ran', 'w')")
    pytest.importorskip("skops.io").dump(Planted(), folder / "m.skops")
    assert cli("model/MLmodel", "data.parquet", *QUICK) == 2
    assert "--trust-model" in capsys.readouterr().err
    assert not Path("ran").exists()


def test_one_model_below_a_folder_is_taken_and_several_are_listed():
    first = write_folder(folder="run/artifacts/champion")
    (first / "metadata").mkdir()
    shutil.copy(first / "MLmodel", first / "metadata")
    assert locate(Path("run")).file == first / "model.pkl"
    second = write_folder(folder="run/artifacts/rival")
    with pytest.raises(InputError, match=re.escape(f"{first} or {second}")):
        locate(Path("run"))


def test_any_other_folder_looks_like_data():
    Path("parts").mkdir()
    with pytest.raises(InputError, match="^parts looks like data, not a model. The order is"):
        locate(Path("parts"))


STAND_IN_FOR_MLFLOW = """
import pickle, types

def load_model(folder):
    with open(folder + "/model.pkl", "rb") as file:
        model = pickle.load(file)
    return types.SimpleNamespace(predict=lambda X: model.predict_proba(X[list("abcd")])[:, 1])
"""


@pytest.mark.real_hosts
def test_the_advice_for_a_python_function_leads_to_a_report(files, capsys):
    write_folder("python_function", {"loader_module": "mlflow.pyfunc.model"})
    assert cli("model/MLmodel", "data.parquet") == 2
    message = capsys.readouterr().err
    lines = re.findall(r"^    .*\n", message, re.MULTILINE)
    Path("scoring.py").write_text(textwrap.dedent("".join(lines)))
    Path("mlflow").mkdir()
    Path("mlflow/__init__.py").touch()
    Path("mlflow/pyfunc.py").write_text(STAND_IN_FOR_MLFLOW)
    assert "validate scoring.py:score DATA --python PATH" in message
    assert cli("scoring.py:score", "data.parquet", "--python", sys.executable, *QUICK) == 0
