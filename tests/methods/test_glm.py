"""The GLM solver, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import FEATURES, borrowers
from pytest import approx

from validator.methods import glm
from validator.methods.links import Link


@pytest.mark.parametrize(
    ("scale", "family"), [("log-odds", sm.Logit), ("probit", sm.Probit), ("identity", sm.OLS)]
)
def test_glm_agrees_with_statsmodels(scale, family):
    data = borrowers()
    design = sm.add_constant(data[FEATURES].to_numpy())
    y = data["default"].to_numpy(float)
    ours = glm.fit(design, y, np.ones(len(y)), Link(scale), np.zeros(5))
    assert ours.coefficients == approx(family(y, design).fit(disp=0).params, abs=1e-4)
