"""A library is added by one class and one entry in the registry."""

import numpy as np
from helpers import Run, borrowers, context, true_pd
from scipy.special import expit

from validator.host.description import Description
from validator.host.libraries import registry
from validator.host.libraries.base import Library
from validator.host.model import Model


class Linear(Model):
    def __init__(self, weights):
        self.intercept, *slopes = weights
        self.description = Description(
            kind="toy model",
            task="classification",
            names=["a", "b", "c"],
            width=3,
            coefficients=np.array(slopes),
        )

    def predict(self, frame):
        return expit(self.intercept + frame.to_numpy() @ self.description.coefficients)


class Toy(Library):
    package = "toy"

    def is_own_file(self, raw, path):
        return raw.startswith(b"TOY ")

    def load(self, raw):
        return [float(word) for word in raw.split()[1:]]

    def recognises(self, thing):
        return isinstance(thing, list)

    def adapt(self, thing, settings):
        return Linear(thing)


def test_a_new_library_is_loaded_scored_and_given_its_exact_route(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "LIBRARIES", [Toy(), *registry.LIBRARIES])
    (tmp_path / "model.toy").write_text("TOY -1.5 1.2 -0.8 0.4")
    data = borrowers(500)
    np.testing.assert_allclose(context("model.toy", data).data.score, true_pd(data))
    run = Run("model.toy", data, "pdp_ale").results.run
    assert run.model_kind == "toy model"
    assert run.route.startswith("closed forms")
