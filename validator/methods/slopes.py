"""Small regressions whose coefficients are the point, and so come with their errors."""

import numpy as np

from validator.methods import glm
from validator.methods.arrays import Array, by_cluster
from validator.methods.links import Link
from validator.methods.ranking import Estimate

RIDGE = 0.01  # keeps a column that separates the outcomes finite


def slopes(
    columns: list[Array], y: Array, weight: Array, cluster: Array | None, logistic: bool
) -> list[Estimate]:
    """Of a logistic or a linear regression with an intercept, one for each column.

    The errors are the sandwich's, with a cluster's terms added before squaring. For a logistic
    regression none is less than the model's own, since the sandwich shrinks with few defaults.
    """
    design = np.column_stack([np.ones(len(y)), *columns])
    link = Link("log-odds" if logistic else "identity")
    penalties = np.append(0, np.full(len(columns), RIDGE))
    weight = weight / weight.mean()
    beta = glm.fit(design, y, weight, link, penalties).coefficients
    fitted = link.output(design @ beta)
    variance = fitted * (1 - fitted) if logistic else np.ones(len(y))
    inverse = np.linalg.pinv((design.T * (weight * variance)) @ design + np.diag(penalties))
    scores = np.array([by_cluster(weight * (y - fitted) * column, cluster) for column in design.T])
    squared_errors = np.diag(inverse @ (scores @ scores.T) @ inverse)
    if logistic:
        expected = (design.T * (weight**2 * variance)) @ design
        squared_errors = np.maximum(squared_errors, np.diag(inverse @ expected @ inverse))
    return list(map(Estimate, beta[1:].tolist(), np.sqrt(squared_errors[1:]).tolist(), strict=True))
