"""A model file, recognised by its content."""

import io
import json
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from validator import limits
from validator.data.tables.files import DATA_SUFFIXES
from validator.errors import InputError, brief
from validator.extras import require
from validator.model import guarded_pickles, guarded_skops, pickles, versions
from validator.model.refusals import Refused
from validator.model.versions import Mismatch
from validator.usercode import importing


@dataclass
class Loaded:
    thing: Any
    path: Path | None = None
    mismatches: list[Mismatch] = field(default_factory=list)
    native: bool = False  # a library's own format, which keeps no training settings


def load(source: Any, trusted: bool, code: list[str]) -> Loaded:
    if not isinstance(source, str | Path):
        return Loaded(source)
    if ".py:" in str(source):
        return Loaded(importing.import_name(str(source)), Path(str(source).rpartition(":")[0]))
    path = Path(source)
    if path.suffix == ".py":
        raise InputError(f"Name the scoring function too: {path}:function.")
    if path.is_dir() or DATA_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
        raise InputError(
            f"{path.name} looks like data, not a model. The order is: validate MODEL DATA."
        )
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    if code and not trusted:
        raise InputError(
            "--code and model.code run the developer's Python, so they need --trust-model too."
        )
    own_code = {
        name: value for file in code for name, value in vars(importing.import_file(file)).items()
    }
    raw = b""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            raw = pickles.read_bytes(path)
            loaded = _parse(raw, path, trusted, own_code)
        except InputError:
            raise
        except Refused as cause:
            refusal = cause.as_input_error(path.name)
            older = versions.scikit_learn(raw, {}) if " refers to sklearn." in str(refusal) else []
            raise InputError(
                " ".join([str(refusal), *(f"{m}; first try: {m.remedy}" for m in older)])
            ) from None
        except Exception as error:  # a damaged pickle can raise anything
            for mismatch in versions.scikit_learn(raw, {}) + versions.xgboost(raw):
                raise InputError(
                    f"{mismatch}, and {path.name} does not load. Run: {mismatch.remedy}"
                ) from error
            raise InputError(
                f"Cannot load {path.name}; it may be truncated, or not a model. {brief(error)}"
            ) from error
    notices: list[Any] = [
        w.message for w in caught if hasattr(w.message, "original_sklearn_version")
    ]
    written_by = {notice.estimator_name: notice.original_sklearn_version for notice in notices}
    loaded.mismatches = versions.scikit_learn(raw, written_by) + versions.xgboost(raw)
    return loaded


def _parse(raw: bytes, path: Path, trusted: bool, own_code: dict[str, Any]) -> Loaded:
    if raw.startswith(b"PK"):
        return Loaded(_skops(raw, path, trusted), path)
    if path.suffix.lower() == ".onnx":
        runtime = require("onnxruntime")
        runtime.set_default_logger_severity(4)
        return Loaded(
            runtime.InferenceSession(raw, providers=["CPUExecutionProvider"]), path, native=True
        )
    if raw.startswith(b"CBM1"):
        return Loaded(require("catboost").CatBoost().load_model(blob=raw), path, native=True)
    if raw.startswith((b"tree\n", b"tree\r\n")):
        if b"end of trees" not in raw:  # LightGBM would abort the process
            raise EOFError("the LightGBM file ends before its last tree")
        return Loaded(
            require("lightgbm").Booster(model_str=raw.decode().replace("\r\n", "\n")),
            path,
            native=True,
        )
    if raw.lstrip()[:1] == b"{":
        return Loaded(_xgboost(raw), path, native=True)
    if trusted:
        return Loaded(pickles.load_trusted(raw, path.name, own_code), path)
    return Loaded(guarded_pickles.load(raw), path)


def _xgboost(raw: bytes) -> Any:
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(raw))
    saved_by = booster.attr("scikit_learn")
    if saved_by is None:
        return booster
    # A file that the scikit-learn wrapper saved is scored as the wrapper would score it: cut at the best round.
    regressor = json.loads(saved_by).get("_estimator_type") == "regressor"
    wrapper = xgboost.XGBRegressor() if regressor else xgboost.XGBClassifier()
    wrapper.load_model(bytearray(raw))
    return wrapper.set_params(enable_categorical=True)


def _skops(raw: bytes, path: Path, trusted: bool) -> Any:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MODEL_BYTES:
            raise pickles.too_large(path)
        if "schema.json" not in archive.namelist():
            raise InputError(
                f"{path.name} is not a skops file. Score other models with scoring.py:function."
            )
        if not trusted:
            return guarded_skops.load(archive)
    skops = require("skops.io")
    return skops.loads(raw, trusted=skops.get_untrusted_types(data=raw))
