"""One tree as plain arrays. A model's host makes these, so nothing here needs numba."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Tree:
    """Node 0 is the root. A row goes left when x <= threshold, or x is in the node's set."""

    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray
    left_sets: dict[int, list[int]] = field(default_factory=dict)

    def is_sound(self) -> bool:
        """Whether no path leads out of it or round in a circle. The kernels check neither."""
        splits = self.left >= 0
        reached = np.concatenate([[0], self.left[splits], self.right[splits]])
        is_inside = reached.min() >= 0 and reached.max() < len(self.left)
        has_levels = all(min(levels, default=0) >= 0 for levels in self.left_sets.values())
        return bool(is_inside and np.bincount(reached).max() == 1 and has_levels)
