"""Chooses the adapter for a loaded model."""

from validator.config import ModelSettings
from validator.errors import InputError
from validator.model import boosters, others, scikit
from validator.model.files import Loaded
from validator.model.model import Model, library_of


def adapt(loaded: Loaded, settings: ModelSettings) -> Model:
    thing, libraries = loaded.thing, library_of(loaded.thing)
    if "catboost" in libraries:
        model = boosters.catboost_model(thing)
    elif type(thing).__name__ == "Booster" and "xgboost" in libraries:
        model = boosters.xgboost_booster(thing, settings)
    elif type(thing).__name__ == "Booster" and "lightgbm" in libraries:
        model = boosters.lightgbm_booster(thing, settings)
    elif "statsmodels" in libraries:
        model = others.statsmodels_result(thing)
    elif "pygam" in libraries:
        model = others.pygam_model(thing)
    elif "optbinning" in libraries and hasattr(thing, "binning_process_"):
        model = others.optbinning_scorecard(thing)
    elif "onnxruntime" in libraries:
        model = others.onnx_session(thing)
    elif hasattr(thing, "predict") and "sklearn" in libraries:
        if loaded.native and settings.missing is not None:
            thing.set_params(missing=float(settings.missing))
        model = scikit.estimator(thing)
    elif callable(
        method := getattr(thing, "predict_proba", None) or getattr(thing, "predict", thing)
    ):
        model = others.function(method, thing)
    else:
        raise InputError(
            f"The model is a {type(thing).__name__}, which cannot predict. Save the fitted model on its own, "
            "or score it with scoring.py:function."
        )
    if loaded.native:
        model.refit = None
    model.missing_unknown = (
        "xgboost" in libraries and model.refit is None and settings.missing is None
    )
    if settings.task == "classification" and model.task == "regression":  # a PD fitted as a number
        model.task, model.has_classes, model.scale = settings.task, False, "log-odds"
    if settings.task and model.task not in (None, settings.task):
        raise InputError(
            f"model.task is {settings.task}, but this {model.kind} is a {model.task} model."
        )
    model.task = model.task or settings.task
    return model
