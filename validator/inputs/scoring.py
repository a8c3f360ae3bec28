"""The user's model, scoring rows of the matrix. Whatever else scores is compared with this."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.data.features import Feature
from validator.data.privacy import MANY_LEVELS
from validator.data.schema import Schema
from validator.errors import InputError, brief
from validator.formats import listing
from validator.host.model import Model
from validator.inputs.conversion import Conversion
from validator.inputs.probing import scores_of
from validator.methods.arrays import Array
from validator.methods.members import Member
from validator.results import Task


@dataclass(frozen=True)
class Scoring:
    model: Model
    schema: Schema
    conversion: Conversion = Conversion()

    @property
    def flipped(self) -> bool:
        """The model's own output falls with risk, as when its second class is the good one."""
        return self.conversion.flipped

    def for_task(self, task: Task) -> Scoring:
        """A scoring function does not say what it is for: the outcome shows that."""
        scale = "identity" if task == "regression" else self.model.description.scale
        return replace(self, model=self.model.described_as(task=task, scale=scale))

    def converted(self, conversion: Conversion) -> Scoring:
        own = self.model.description
        changes: dict[str, Any] = {}
        if conversion.in_points:
            changes["scale"] = "log-odds" if conversion.gives_pd else "points"
        elif conversion.calibration:
            changes = {"scale": "log-odds", "weighting": None}  # that is what it corrects
            if own.scale != "log-odds":
                changes["uncalibrated_scale"] = own.scale
        return replace(self, model=self.model.described_as(**changes), conversion=conversion)

    def members(self) -> list[tuple[Member, Scoring]]:
        """The models whose PDs are averaged, each after a monotone step, before the conversion."""
        description = self.model.description
        if scale := description.uncalibrated_scale:
            own = self.model.described_as(scale=scale, uncalibrated_scale=None)
            return [(Member(), Scoring(own, self.schema))]
        return [
            (member, Scoring(self.model.member(place), self.schema))
            for place, member in enumerate(description.members)
        ]

    def output(self, rows: Array) -> Array:
        """The PD, or a regression's value."""
        with warnings.catch_warnings(action="ignore"):
            frame = self.schema.frame(rows)
        return self.conversion.apply(scores_of(self.model, frame))

    def checked_output(self, rows: Array, source: str) -> Array:
        """For the user's real rows, where a failure is the input's fault."""
        try:
            output = self.output(rows)
        except InputError:
            raise
        except Exception as error:
            causes = " ".join([*self._suspects(rows), brief(error)])
            raise InputError(f"The model cannot score {source}. {causes}") from error
        broken = ~np.isfinite(output)
        if broken.any():
            fault = f"The model gives no finite score for {broken.sum():,} rows of {source}."
            raise InputError(" ".join([fault, *self._suspects(rows[broken])]))
        return output

    def _suspects(self, rows: Array) -> list[str]:
        """A sentence for each thing in these rows that a model may stumble on."""
        unseen: list[str] = []
        empty: list[str] = []
        infinite: list[str] = []
        for feature, values in zip(self.schema.features, rows.T, strict=True):
            if feature.known_levels is not None and (values >= feature.known_levels).any():
                unseen.append(f"{_unseen_level(feature, values)} in '{feature.name}'")
            if np.isnan(values).any():
                empty.append(f"'{feature.name}'")
            if np.isinf(values).any():
                infinite.append(f"'{feature.name}'")
        openings = {
            "It never saw": unseen,
            "There are missing values in": empty,
            "There are infinite values in": infinite,
        }
        return [f"{opening} {listing(names)}." for opening, names in openings.items() if names]

    def refit(
        self, rows: Array, y: Array, weight: Array, monotone: list[int] | None = None
    ) -> Scoring:
        """This can run in a thread, so it leaves the warning filters alone: they are shared."""
        description = self.model.description
        if description.task == "classification":
            y = np.array(description.classes)[(y != self.flipped).astype(int)]
        frame = self.schema.training_frame(rows)
        model = self.model.refit(frame, y, weight if np.ptp(weight) else None, monotone)
        model = model.described_as(
            task=description.task,
            scale=description.scale,
            uncalibrated_scale=description.uncalibrated_scale,
        )
        return replace(self, model=model)


def _unseen_level(feature: Feature, values: Array) -> str:
    may_be_a_name = len(feature.levels) > min(MANY_LEVELS, len(values) / 2)
    return "some levels" if may_be_a_name else f"'{feature.describe(np.nanmax(values))}'"
