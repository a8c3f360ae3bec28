import numpy as np
from helpers import (
    Run,
    booster,
    borrowers,
    linear,
    logistic,
    relabel,
    true_pd,
)

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def test_an_overfitted_booster_has_unstable_reasons():
    rng = np.random.default_rng(0)
    train, data = (
        relabel(
            part.assign(**{f"n{i}": rng.normal(size=len(part)) for i in range(8)}),
            lambda X: 0.1 * linear(X) - 2,
        )
        for part in (TRAIN[:2500], DATA)
    )
    features = [name for name in train if name != "default"]
    wild = Run(
        booster(train, features, n_estimators=150, max_depth=6, learning_rate=0.3),
        data,
        "shap_stability",
        reference=train,
    )
    assert {"reasons-under-noise", "reasons-after-refit"} <= wild.raised
    assert not Run(logistic(), DATA, "shap_stability").raised
    assert Run(true_pd, DATA, "shap_stability").status("reasons-after-refit") == "not_assessed"
