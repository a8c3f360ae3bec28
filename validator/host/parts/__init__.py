"""A pickled dictionary or list of a model's parts, which model.parts puts in order."""

from __future__ import annotations

import json
from typing import Any

from validator.errors import InputError, PartsUnnamed, did_you_mean
from validator.host.libraries import registry
from validator.host.model import Model
from validator.host.parts.chain import Chain
from validator.host.parts.stages import Selection, Stage, as_stage
from validator.host.stated import Stated


def is_bundle(thing: Any) -> bool:
    return any(hasattr(part, "predict") for part in _by_key(thing).values())


def _by_key(thing: Any) -> dict[str, Any]:
    if isinstance(thing, dict):
        return {str(key): part for key, part in thing.items()}
    if isinstance(thing, (list, tuple)):
        return {str(place): part for place, part in enumerate(thing)}
    return {}


def chained(bundle: Any, stated: Stated) -> Model:
    held = _by_key(bundle)
    if not held:
        raise InputError(
            f"model.parts is for a pickled dictionary, and this is a {type(bundle).__name__}."
        )
    if not stated.parts:
        raise _unnamed(held)
    for key in stated.parts:
        if key not in held:
            raise InputError(f"model.parts: the file holds no '{key}'." + did_you_mean(key, held))
    *before, last = stated.parts
    if not hasattr(held[last], "predict"):
        raise InputError(f"model.parts must end with the model, and '{last}' cannot predict.")
    found: list[Stage] = []
    if stated.features and before:
        found.append(Selection("model.features", stated.features))
    for key in before:
        stage = as_stage(key, held[key])
        if stage is None:
            raise InputError(
                f"model.parts: '{key}' is a {type(held[key]).__name__}, which cannot transform. "
                "Leave it out, or apply it in the function that model.prepare names."
            )
        found.append(stage)
    model = registry.adapt(held[last], stated)
    chain = Chain(found, model) if found else model
    return chain.described_as(notes=(*chain.description.notes, _note(held, stated.parts)))


def _note(held: dict[str, Any], used: tuple[str, ...]) -> str:
    usable = [key for key, one in held.items() if as_stage(key, one) or hasattr(one, "predict")]
    left = [key for key in usable if key not in used]
    unused = f" Not applied: {', '.join(left)}." if left else ""
    return f"The model is these parts of its file, in turn: {', '.join(used)}.{unused}"


def _unnamed(held: dict[str, Any]) -> PartsUnnamed:
    """The order is not guessed at: a wrong one gives wrong scores, and no error."""
    stages = list(filter(None, (as_stage(key, part) for key, part in held.items())))
    # Of several lists of names, the shorter ones are the columns of a scaler or an encoder.
    lists = [stage for stage in stages if isinstance(stage, Selection)]
    longest = sorted(lists, key=lambda stage: stage.width or 0)[-1:]
    others = sorted((one for one in stages if one not in lists), key=lambda one: one.usual_place)
    models = [key for key, part in held.items() if hasattr(part, "predict")]
    likely = [stage.key for stage in (*longest, *others)]
    likely += models if len(models) == 1 else [" or ".join(models)]
    contents = [f"{key} ({type(part).__name__})" for key, part in list(held.items())[:20]]
    message = (
        f"The file holds a collection: {', '.join(contents)}. In the config, list those that "
        f"apply under model.parts, in order, such as {json.dumps(likely, ensure_ascii=False)}. "
        "`validate init` writes that for you."
    )
    return PartsUnnamed(message, likely)
