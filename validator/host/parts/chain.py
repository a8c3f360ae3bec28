"""Stages and a model, joined as their developer's script would: by name, or else by position."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.host.model import Model
from validator.host.parts.stages import Selection, Stage
from validator.host.trees import dense, is_sparse


@dataclass(frozen=True)
class _Joint:
    """The columns that a stage takes, and those that it gives in their place."""

    reads: list[str]
    gives: list[str]


class Chain(Model):
    def __init__(self, stages: list[Stage], last: Model) -> None:
        inner = last.description
        self._stages = stages
        self._last = last
        # The model's own inputs are the last stage.
        self._end = Selection("the model", inner.names or None, inner.width)
        self._inputs, has_names = _inputs_of([*stages, self._end])
        self._joints = _join([*stages, self._end], self._inputs)
        self.description = replace(
            inner,
            kind=f"{inner.kind}, after {', '.join(stage.key for stage in stages)}",
            steps=(*((f"The part '{stage.key}'", "") for stage in stages), *inner.steps),
            names=self._inputs if has_names else None,
            width=len(self._inputs),
            expects=self._expects(),
            unused=set(),
            transforms=True,
            may_preprocess=True,
        )

    def _expects(self) -> dict[int, Expectation]:
        """Of each input, by the first stage that changes it."""
        stated = [*(stage.expects() for stage in self._stages), self._last.description.expects]
        untouched = {name: position for position, name in enumerate(self._inputs)}
        found = {}
        for stage, joint, expects in zip([*self._stages, None], self._joints, stated):
            for place, name in enumerate(joint.reads):
                if name in untouched and not isinstance(stage, Selection):
                    position = untouched.pop(name)
                    found[position] = expects.get(place, Expectation())
        return found

    def _through(self, frame: pd.DataFrame, y: np.ndarray | None = None) -> tuple[list[Stage], Any]:
        """The model's input. Given outcomes, the stages are fitted anew on the way."""
        frame = frame.set_axis(self._inputs, axis=1)
        fitted = []
        for stage, joint in zip(self._stages, self._joints):
            given = _taken(frame, stage, joint)
            if y is None:
                output = stage.apply(given)
            else:
                stage, output = stage.refit(given, y)
            fitted.append(stage)
            if is_sparse(output) and self._takes_sparse(len(fitted), joint):
                return fitted, output
            if y is not None and output.shape[1] != len(joint.gives):
                raise ValueError(f"'{stage.key}' gives other columns for these rows")
            frame = _put_back(frame, stage, joint, output)
        return fitted, _taken(frame, self._end, self._joints[-1])

    def _takes_sparse(self, stages_done: int, joint: _Joint) -> bool:
        """To XGBoost, what a sparse matrix leaves out is missing, so it must stay sparse."""
        trees = self._last.description.trees
        comes_last = stages_done == len(self._stages) and joint.gives == self._joints[-1].reads
        return comes_last and trees is not None and trees.absent_is_missing

    def predict(self, frame: pd.DataFrame) -> Any:
        return self._last.predict(self._through(frame)[1])

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        return self._last.transform(self._through(frame)[1], for_trees)

    def predict_transformed(self, matrix: np.ndarray) -> Any:
        return self._last.predict_transformed(matrix)

    def member(self, place: int) -> Model:
        return Chain(self._stages, self._last.member(place))

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        stages, given = self._through(frame, y)
        return Chain(stages, self._last.refit(given, y, weight, monotone))


def _inputs_of(stages: list[Stage]) -> tuple[list[str], bool]:
    """The columns that no stage makes, and whether those are real names."""
    inputs = _first_inputs(stages)
    if inputs is None:
        return [f"x{place}" for place in range(stages[0].width or 0)], False
    columns = list(inputs)
    for stage in stages:
        reads = _reads(stage, columns)
        further = [name for name in reads if name not in columns]
        inputs += further
        columns = _after(columns + further, stage, _Joint(reads, stage.names_out(reads)))
        if not stage.keeps_others:
            break
    return inputs, True


def _first_inputs(stages: list[Stage]) -> list[str] | None:
    """A first stage without names has those of a later one, if each between keeps its columns."""
    numbered = [f"x{place}" for place in range(stages[0].width or 0)]
    for stage in stages:
        if stage.names is not None:
            return list(stage.names) if not numbered or stage.width == len(numbered) else None
        if stage.names_out(numbered) != numbered:
            break
    return None


def _reads(stage: Stage, columns: list[str]) -> list[str]:
    """All that there are, if it has no names, or as many of which none is theirs."""
    is_renamed = stage.width == len(columns) and set(columns).isdisjoint(stage.names or ())
    if stage.names is None or (is_renamed and not stage.keeps_others):
        return list(columns)
    return stage.names


def _after(columns: list[str], stage: Stage, joint: _Joint) -> list[str]:
    if not stage.keeps_others:
        return joint.gives
    if joint.gives == joint.reads:
        return columns
    return [name for name in columns if name not in joint.reads] + joint.gives


def _join(stages: list[Stage], inputs: list[str]) -> list[_Joint]:
    joints = []
    columns = inputs
    is_in_order = True  # they stand as the developer's script had them
    is_listed = False  # a list of names has stated that order
    for stage in stages:
        reads = _reads(stage, columns)
        by_position = reads != stage.names
        fits = set(reads) <= set(columns) and stage.width in (None, len(reads)) and reads
        if not fits or (by_position and not is_in_order):
            or_list = "" if is_listed else ", or list them in order under model.features"
            raise InputError(
                f"model.parts: it is not clear which columns {stage.key} takes. Name only the "
                "model there, and build its inputs in the function that model.prepare names"
                f"{or_list}."
            )
        joint = _Joint(reads, stage.names_out(reads))
        if not stage.keeps_others:
            is_in_order = is_listed = True
        elif joint.gives == reads:  # the script wrote them back in their places
            is_in_order = is_in_order and (is_listed or reads == columns)
        else:
            is_in_order = len(reads) == len(columns)
        columns = _after(columns, stage, joint)
        joints.append(joint)
    return joints


def _taken(frame: pd.DataFrame, stage: Stage, joint: _Joint) -> pd.DataFrame:
    return frame[joint.reads].set_axis(stage.names or joint.reads, axis=1)


def _put_back(frame: pd.DataFrame, stage: Stage, joint: _Joint, output: Any) -> pd.DataFrame:
    made = pd.DataFrame(dense(output) if is_sparse(output) else output).infer_objects()
    if made.shape[1] != len(joint.gives):
        raise InputError(
            f"model.parts: '{stage.key}' does not say which columns it gives. "
            "Apply it in the function that model.prepare names."
        )
    made = made.set_axis(joint.gives, axis=1).set_axis(frame.index, axis=0)
    return pd.concat([frame.drop(columns=joint.reads), made], axis=1)
