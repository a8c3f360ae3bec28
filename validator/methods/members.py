"""One of the models whose PDs a calibration or a vote averages, and the step that follows it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Member:
    """The step is a line through `knots`, level beyond them; or else a `sigmoid`; or else none."""

    weight: float = 1.0  # the weights of all members add up to one
    reads_log_odds: bool = False  # the step is given the member's log-odds, and not its PD
    sigmoid: tuple[float, float] | None = None  # slope and intercept
    knots: tuple[np.ndarray, np.ndarray] | None = None  # x and y
    floor: float = 1e-12  # a PD is held this far from 0 and 1 before its log-odds are taken

    @property
    def direction(self) -> int:
        if self.knots is not None:
            return -1 if self.knots[1][-1] < self.knots[1][0] else 1
        return -1 if self.sigmoid is not None and self.sigmoid[0] < 0 else 1

    def step(self, given: np.ndarray) -> np.ndarray:
        if self.knots is not None:
            return np.interp(given, *self.knots)
        if self.sigmoid is None:
            return given
        slope, intercept = self.sigmoid
        return 1 / (1 + np.exp(np.minimum(-slope * given - intercept, 700)))
