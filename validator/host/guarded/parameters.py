"""Checks the free-form parameters that a refit hands on: a booster's, and a search's candidates.

A path or an address is text, so text is accepted only under the names listed here.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from validator.host.guarded.contents import CONTAINERS, SCALARS, everything_in
from validator.host.guarded.refusals import Refused

_TAKE_TEXT = """
    application app auto_class_weights boost booster boosting boosting_type bootstrap_type
    cat_column cat_feature cat_features categorical_column categorical_feature categorical_features
    class_names class_weight class_weights combinations_ctr counter_calc_method ctr_description
    ctr_history_unit custom_loss custom_metric data_partition data_sample_strategy default_direction
    device device_type devices eval_metric feature_border_type feature_name feature_selector
    feature_types feature_weights final_ctr_computation_mode first_feature_use_penalties
    gpu_cat_features_storage grow_policy ignored_features importance_type interaction_constraints
    leaf_estimation_backtracking leaf_estimation_method logging_level loss loss_function mc_method
    metadata metric metric_types metrics model_shrink_mode monotone_constraints
    monotone_constraints_method multi_strategy nan_mode normalize_type objective objective_type
    od_type per_feature_ctr per_float_feature_quantization per_object_feature_penalties
    pinned_memory_size predictor process_type random_score_type sample_type sampling_frequency
    sampling_method sampling_unit score_function silent simple_ctr task task_type tree_learner
    tree_method updater used_ram_limit

    activation algorithm criterion cv divergence drop early_stopping encode ensemble extrapolation
    fill_value gamma handle_unknown init k kernel knots learning_rate max_features method
    monotonic_trend multi_class n_components norm output_distribution penalty prebinning_method
    quantile_method remainder response_method scoring selection shrinkage smooth solver splitter
    stack_method strategy svd_solver threshold voting weights
"""
_TEXT_PARAMETERS = frozenset(_TAKE_TEXT.split())
_HARMLESS_TEXT = re.compile(r"[-+\d.,e ]*|true|false|none|passthrough|drop", re.IGNORECASE)

# These are refused whatever they hold: LightGBM would take the number 5 for the name of a file.
_FILE_OR_NETWORK = re.compile(
    r".*(file|filename|_dir|_path|_log|put_borders|_port)"
    r"|save_snapshot|(is_)?save_binary|config|fs|forced_splits"
    r"|machines|machine_list|mlist|workers|nodes|port"
)
_NAME = re.compile(r"[A-Za-z][\w-]*")
# LightGBM joins its parameters into a line of name=value pairs, where a value could begin another.
_ANOTHER_PAIR = re.compile(r"""(^|[\s'"])\w+['"]*=""")


def check_parameter(name: Any, value: Any) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise Refused(f"has a parameter with the name {name!r}")
    is_unset = value is None or (value is False and name.startswith("save_"))
    if _FILE_OR_NETWORK.fullmatch(name) and not is_unset:
        raise Refused(f"sets {name}, which names a file or a machine")
    for item in everything_in(value):
        if isinstance(item, str):
            _check_text(name, item)
        elif _hides_text(item, is_whole_value=item is value):
            raise Refused(f"holds a {type(item).__name__} inside the parameter {name}")


def candidates(grids: Any) -> list[tuple[str, Any]]:
    """Each value that a search would try, under the name that the innermost estimator uses."""
    found = []
    for grid in grids if isinstance(grids, (list, tuple)) else [grids]:
        if not isinstance(grid, dict):
            raise Refused("has a search whose candidates are not in a dictionary")
        for path, values in grid.items():
            if not isinstance(values, (list, tuple, range, np.ndarray)):
                raise Refused(f"has a search whose candidates for {path} are not in a list")
            name = str(path).rpartition("__")[2]
            if isinstance(values, range):
                values = values[:1]  # one whole number speaks for all
            found += [(name, value) for value in values]
    return found


def _hides_text(item: Any, is_whole_value: bool) -> bool:
    """LightGBM passes on the members of a list, and a Series of one number, as they print."""
    if isinstance(item, np.ndarray):
        return item.dtype.kind == "V"
    if isinstance(item, (bytes, bytearray, pd.Series, pd.DataFrame)):
        return True
    return not is_whole_value and not isinstance(item, SCALARS + CONTAINERS)


def _check_text(name: str, text: str) -> None:
    if _ANOTHER_PAIR.search(text):
        raise Refused(f"hides another parameter inside {name}")
    if name not in _TEXT_PARAMETERS and not _HARMLESS_TEXT.fullmatch(text):
        raise Refused(f"gives text to the parameter {name}, which may name a file or a machine")
