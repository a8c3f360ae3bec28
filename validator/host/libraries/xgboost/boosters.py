"""What is stored in a booster, from XGBoost 1.3 on."""

from __future__ import annotations

import inspect
import json
from typing import Any

import numpy as np

from validator.expectation import Expectation, GarbledLevels
from validator.host.libraries.common import all_numeric
from validator.host.trees import Trees, Unsupported
from validator.methods.trees.tree import Tree


def learner_of(booster: Any) -> dict[str, Any]:
    """Its settings."""
    return json.loads(booster.save_config())["learner"]


def width_of(booster: Any) -> int:
    return int(learner_of(booster)["learner_model_param"]["num_feature"])


def names_of(booster: Any) -> list[str] | None:
    names = booster.feature_names
    if hasattr(booster, "num_features"):
        return names
    # Before 1.4 it named an array's columns itself.
    made_up = [f"f{position}" for position in range(width_of(booster))]
    return None if names == made_up else names


def scored_classes(booster: Any) -> int:
    """How many have a score of their own: all under a softmax, and otherwise one."""
    return max(1, int(learner_of(booster)["learner_model_param"]["num_class"]))


def all_rounds(booster: Any) -> int:
    if hasattr(booster, "num_boosted_rounds"):
        return booster.num_boosted_rounds()
    return len(booster.get_dump()) // _trees_in_a_round(booster)


def best_rounds(booster: Any) -> int | None:
    """How many rounds early stopping found best."""
    best = booster.attr("best_iteration")
    return None if best is None else int(best) + 1


def tree_settings(booster: Any) -> dict[str, Any]:
    """Versions keep them in different groups."""
    settings = learner_of(booster)["gradient_booster"]
    settings = settings.get("gbtree", settings)
    found = {}
    updaters = settings.get("updater")
    for updater in updaters.values() if isinstance(updaters, dict) else []:
        found.update(updater.get("train_param", {}))
    for group in ("gbtree_train_param", "gbtree_model_param", "tree_train_param"):
        found.update(settings.get(group, {}))
    return found


def _trees_in_a_round(booster: Any) -> int:
    return int(tree_settings(booster).get("num_parallel_tree", 1)) * scored_classes(booster)


def _stored_booster(booster: Any) -> dict[str, Any]:
    if "raw_format" in inspect.signature(booster.save_raw).parameters:
        model = json.loads(booster.save_raw("json"))
    else:  # before 1.6, only its pickled state gives JSON without a file
        model = json.loads(booster.__getstate__()["handle"])["Model"]
    return model["learner"]["gradient_booster"]


def expects_of(booster: Any) -> dict[int, Expectation]:
    expects = all_numeric(width_of(booster))
    kinds = getattr(booster, "feature_types", None) or []
    categorical = [position for position, kind in enumerate(kinds) if kind == "c"]
    if categorical:
        stored = _stored_booster(booster)
        encodings = stored.get("gbtree", stored)["model"].get("cats", {}).get("enc")
        for position in categorical:
            expects[position] = _category(encodings[position] if encodings else None)
    return expects


def _category(stored: dict[str, Any] | None) -> Expectation:
    values = stored and stored.get("utf8_bytes", stored.get("values"))
    if stored is None or not values:
        return Expectation(categorical=True, as_category=True)
    if "offsets" not in stored:  # the levels are numbers
        return Expectation(levels=values, categorical=True, as_category=True)
    text = bytes(value % 256 for value in values)
    offsets = stored["offsets"]
    if text.isascii() or "utf8_bytes" in stored:
        levels = [text[start:stop].decode() for start, stop in zip(offsets, offsets[1:])]
        return Expectation(levels=levels, categorical=True, as_category=True)
    # Some versions count characters where they store bytes, which garbles accented levels.
    garbled = GarbledLevels(text, offsets)
    return Expectation(categorical=True, as_category=True, garbled_levels=garbled)


def read_trees(booster: Any, missing: float | None, rounds: int | None) -> Trees:
    stored = _stored_booster(booster)
    if stored["name"] == "gblinear":
        raise Unsupported("the booster is linear")
    model = stored.get("gbtree", stored)["model"]
    count = rounds * _trees_in_a_round(booster) if rounds else len(model["trees"])
    weights = stored.get("weight_drop") or model.get("weight_drop") or [1.0] * count
    if scored_classes(booster) > 1:  # the log-odds are the second class's score less the first's
        weights = [weight if of else -weight for weight, of in zip(weights, model["tree_info"])]
    width = width_of(booster)
    weighted = zip(model["trees"][:count], weights)
    return Trees(
        [_read_tree(tree, weight, width) for tree, weight in weighted],
        single_precision=True,
        absent_is_missing=True,
        missing_code=np.nan if missing is None else float(missing),
    )


def _read_tree(tree: dict[str, Any], weight: float, width: int) -> Tree:
    left = np.array(tree["left_children"])
    right = np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    # XGBoost tests x < t, which is x <= the number before t.
    thresholds = np.nextafter(conditions, np.float32(-np.inf))
    sets = _category_sets(tree)
    swapped = np.isin(np.arange(len(left)), list(sets))  # XGBoost sends the set to the right
    return Tree(
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        column=np.array(tree["split_indices"]).clip(0, width - 1),
        threshold=thresholds.astype(float),
        missing_left=np.array(tree["default_left"]).astype(bool) ^ swapped,
        value=conditions.astype(float) * weight,
        left_sets=sets,
    )


def _category_sets(tree: dict[str, Any]) -> dict[int, list[int]]:
    nodes = tree.get("categories_nodes")
    if not nodes:
        return {}
    places = zip(nodes, tree["categories_segments"], tree["categories_sizes"])
    return {node: tree["categories"][start : start + size] for node, start, size in places}
