"""The scale on which a model adds up, and the way from there to its output."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from validator.methods.arrays import Array

Scale = Literal["log-odds", "probit", "probability", "identity", "log", "points"]


@dataclass(frozen=True)
class Link:
    scale: Scale
    floor: float = 1e-12  # outputs are held this far from 0 and 1 before they are transformed

    @property
    def unit(self) -> str:
        """The scale as a reader would name it."""
        return {"identity": "as predicted", "points": "points toward risk"}.get(
            self.scale, self.scale
        )

    def margin(self, output: Array) -> Array:
        """ln(p / (1 - p)), the normal quantile of p, ln p, or p itself."""
        if self.scale in ("probability", "identity", "points"):
            return output
        if self.scale == "log":
            return np.log(output)
        clipped = np.clip(output, self.floor, 1 - self.floor)
        return special.logit(clipped) if self.scale == "log-odds" else special.ndtri(clipped)

    def output(self, margin: Array) -> Array:
        """The inverse of `margin`."""
        if self.scale == "log-odds":
            return 1 / (1 + np.exp(-np.maximum(margin, -700)))  # several times faster than expit
        if self.scale == "log":
            return np.exp(margin)
        return special.ndtr(margin) if self.scale == "probit" else margin
