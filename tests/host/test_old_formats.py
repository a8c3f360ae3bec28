"""Files of earlier XGBoost versions, met by a library that can no longer read them."""

import pickle
import struct
from pathlib import Path

import pytest
import xgboost

from validator.errors import InputError
from validator.host.files import load
from validator.host.versions import minor_version

without_old_formats = pytest.mark.skipif(
    minor_version(xgboost.__version__) < [3, 1], reason="this XGBoost still reads them"
)


def binary_start(prefix, major, minor):
    """The old binary format, as far as the names of its objective and its booster."""
    numbers = struct.pack("<fIiiiII", 0.5, 4, 0, 1, 0, major, minor).ljust(136, b"\0")
    names = [struct.pack("<Q", len(name)) + name for name in (b"binary:logistic", b"gbtree")]
    return prefix + numbers + b"".join(names)


@without_old_formats
@pytest.mark.parametrize(
    ("start", "version"), [(binary_start(b"binf", 1, 7), "1.7"), (binary_start(b"", 0, 0), "0.90")]
)
def test_the_binary_format_names_the_version_that_wrote_it(start, version):
    Path("model.bst").write_bytes(start)
    with pytest.raises(InputError, match=f"saved with xgboost {version} "):
        load("model.bst", False, [])


@without_old_formats
def test_a_booster_pickled_as_json_names_the_version_that_wrote_it(monkeypatch):
    state = {"handle": bytearray(b'{"Config":{"learner":{},"version":[1,3,3]}}')}
    monkeypatch.setattr(xgboost.Booster, "__getstate__", lambda booster: state)
    Path("model.pkl").write_bytes(pickle.dumps(xgboost.Booster()))
    with pytest.raises(InputError, match=r"saved with xgboost 1\.3\.3 "):
        load("model.pkl", False, [])


def test_a_classifier_with_a_label_encoder_names_the_version_that_wrote_it():
    booster = b'{"learner":{},"version":[1,5,2]}'
    Path("model.pkl").write_bytes(b"V" + booster + b"\ncxgboost.compat\nXGBoostLabelEncoder\n.")
    with pytest.raises(InputError, match=r"saved with xgboost 1\.5\.2 "):
        load("model.pkl", False, [])
