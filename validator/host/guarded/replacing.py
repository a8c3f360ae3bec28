"""The parts of a state that are never taken from a file: they are dropped, or are our own."""

from __future__ import annotations

from typing import Any

from validator.extras import require
from validator.host.guarded.contents import Maker, package_of
from validator.host.guarded.refusals import Refused

_CATBOOST_OUTPUT = ("train_dir", "snapshot_file", "save_snapshot", "name")
_REPEATED_SPLITTERS = {"RepeatedKFold": "KFold", "RepeatedStratifiedKFold": "StratifiedKFold"}
_DISTRIBUTIONS = {"norm_gen": "norm", "cauchy_gen": "cauchy"}  # of statsmodels' links


def split_state(instance: Any, state: Any) -> tuple[Any, dict[str, Any]]:
    """What the file's state may give once it is checked, and what we give in place of the rest."""
    if not isinstance(state, dict):
        return state, {}
    name = type(instance).__name__
    if name in _DISTRIBUTIONS:  # scipy would execute text from the state
        return {}, getattr(require("scipy.stats"), _DISTRIBUTIONS[name]).__getstate__()
    if name in _REPEATED_SPLITTERS:
        return _without(state, "cv"), {"cv": _repeated_class(name, state.get("cv"))}
    return _without_traces_of_training(instance, state), {}


def _repeated_class(splitter: str, held: Any) -> type:
    """A repeated splitter calls the class that it holds."""
    if not isinstance(held, Maker) or held.name != _REPEATED_SPLITTERS[splitter]:
        raise Refused(f"gives a {splitter} something else to repeat")
    return held.target


def _without_traces_of_training(instance: Any, state: dict[Any, Any]) -> dict[Any, Any]:
    """Its cache, its log and its optimiser are no part of a model: dropped, and not refused."""
    if package_of(instance) == "pandas":
        return _without(state, "_cache")
    if package_of(instance) == "catboost":
        return _without(state, *_CATBOOST_OUTPUT)
    if type(instance).__name__ == "Pipeline" and isinstance(state.get("memory"), str):
        return {**state, "memory": None}
    if package_of(instance) == "statsmodels" and isinstance(state.get("mle_settings"), dict):
        return {**state, "mle_settings": _without(state["mle_settings"], "extra_fit_funcs")}
    return state


def _without(state: dict[Any, Any], *dropped: str) -> dict[Any, Any]:
    return {name: value for name, value in state.items() if name not in dropped}
