"""From a model's output, or a column, to a PD or at least a score that rises with risk."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from validator.config import Calibration, PointsScale, Settings
from validator.formats import real
from validator.methods.arrays import Array

POINTS = ("higher_is_safer", "higher_is_riskier")  # among the kinds of score


@dataclass(frozen=True)
class Conversion:
    flipped: bool = False  # what is given falls with risk
    in_points: bool = False
    scale: PointsScale | None = None  # of the points
    calibration: Calibration | None = None

    @property
    def gives_pd(self) -> bool:
        return not self.in_points or self.scale is not None

    @property
    def slope(self) -> float:
        """Of the result against what is given, each in log-odds or in points."""
        per_point = np.log(2) / self.scale.double if self.scale else 1
        calibrated = self.calibration.slope if self.calibration else 1
        return float((-1 if self.flipped else 1) * per_point * calibrated)

    @property
    def intercept(self) -> float:
        step = self.calibration or Calibration()
        if self.scale is None:
            return step.intercept
        # At `at` points, the log-odds of default are -ln(odds).
        return step.intercept - step.slope * np.log(self.scale.odds) - self.slope * self.scale.at

    def apply(self, given: Array) -> Array:
        if not self.gives_pd:
            return self.slope * given
        if self.in_points:
            return expit(self.intercept + self.slope * given)
        if self.calibration:
            return expit(self.intercept + self.slope * logit(given))
        return 1 - given if self.flipped else given

    def as_points(self, score: Array) -> Array:
        """The inverse of `apply`, for points."""
        return (logit(score) - self.intercept if self.scale else score) / self.slope

    def in_words(self) -> list[str]:
        sentences = []
        if scale := self.scale:
            more = "more" if self.flipped else "fewer"
            sentences.append(
                f"Points are turned into PDs: odds of {real(scale.odds)} to 1 against default at "
                f"{real(scale.at)}, which double with every {real(scale.double)} {more}."
            )
        if step := self.calibration:
            sentences.append(
                f"Every PD is calibrated: its log-odds are multiplied by {real(step.slope)}, "
                f"and {real(step.intercept)} is added."
            )
        return sentences


def of_points(kind: str | None, settings: Settings) -> Conversion:
    flipped = kind != "higher_is_riskier"
    return Conversion(flipped, True, settings.data.points, settings.model.calibration)


def could_be_pds(scores: Array) -> bool:
    return bool(np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1)
