"""The user's model, scoring rows of the matrix. Whatever else scores is compared with this."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from validator.data.privacy import MANY_LEVELS
from validator.data.schema import Schema
from validator.errors import InputError, brief
from validator.formats import listing
from validator.methods.arrays import Array
from validator.model.model import Model


@dataclass
class Scoring:
    model: Model
    schema: Schema
    flipped: bool = False  # the model's second class is the good one

    def output(self, rows: Array) -> Array:
        """The PD, or a regression's value."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            output = np.asarray(self.model.predict(self.schema.frame(rows)), float)
        if output.size != len(rows):
            raise InputError(f"The model returned {output.size:,} scores for {len(rows):,} rows.")
        return 1 - output.ravel() if self.flipped else output.ravel()

    def checked_output(self, rows: Array, source: str) -> Array:
        """For the user's real rows, where a failure is the input's fault."""
        try:
            output = self.output(rows)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The model cannot score {source}. {self._suspects(rows)}{brief(error)}"
            ) from error
        broken = ~np.isfinite(output)
        if broken.any():
            suspects = self._suspects(rows[broken])
            raise InputError(
                f"The model gives no finite score for {broken.sum():,} rows of {source}. {suspects}".strip()
            )
        return output

    def _suspects(self, rows: Array) -> str:
        empty, infinite, unseen = [], [], []
        for feature, values in zip(self.schema.features, rows.T, strict=True):
            if np.isnan(values).any():
                empty.append(f"'{feature.name}'")
            if np.isinf(values).any():
                infinite.append(f"'{feature.name}'")
            if feature.known_levels is not None and (values >= feature.known_levels).any():
                may_be_a_name = len(feature.levels) > min(MANY_LEVELS, len(rows) / 2)
                level = (
                    "some levels" if may_be_a_name else f"'{feature.describe(np.nanmax(values))}'"
                )
                unseen.append(f"{level} in '{feature.name}'")
        openings = {
            "It never saw": unseen,
            "There are missing values in": empty,
            "There are infinite values in": infinite,
        }
        return "".join(
            f"{opening} {listing(names)}. " for opening, names in openings.items() if names
        )

    def refit(
        self, rows: Array, y: Array, weight: Array, monotone: list[int] | None = None
    ) -> "Scoring":
        assert self.model.refit is not None
        if self.model.task == "classification":
            y = np.array(self.model.classes)[(y != self.flipped).astype(int)]
        # This can run in a thread, where changing the warning filters would change them for the caller too.
        model = self.model.refit(
            self.schema.training_frame(rows), y, weight if np.ptp(weight) else None, monotone
        )
        return replace(self, model=replace(model, task=self.model.task, scale=self.model.scale))
