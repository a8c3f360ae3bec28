"""What an auditor needs in order to make a run again."""

import contextlib
import hashlib
import pickle
from pathlib import Path
from typing import Any

from validator import __version__
from validator.host.versions import in_use
from validator.results import IN_MEMORY, InputFile
from validator.store.evidence import hash_if_stored


def versions(of_model: dict[str, str]) -> dict[str, str]:
    """A plain name stands for what the model ran on. Ours is added where it is another."""
    own = in_use()
    others = {name: own[name] for name in own if of_model.get(name, own[name]) != own[name]}
    labelled = {f"{name} (for the checks)": version for name, version in others.items()}
    return {"credit-model-validator": __version__} | own | of_model | labelled


def describe_input(source: Any) -> InputFile:
    """A file by its bytes; an object by its content, where that can be read."""
    if isinstance(source, str | Path):
        return InputFile(name=str(source), sha256=hash_if_stored(Path(source)))
    import pandas as pd

    digest = None
    with contextlib.suppress(Exception):  # lambdas do not pickle, and columns of lists do not hash
        if isinstance(source, pd.DataFrame):
            content = (
                repr(list(source.columns)).encode()
                + pd.util.hash_pandas_object(source, index=False).to_numpy().tobytes()
            )
        else:
            content = pickle.dumps(source)
        digest = None if hasattr(source, "__code__") else hashlib.sha256(content).hexdigest()
    return InputFile(name=type(source).__name__ + IN_MEMORY, sha256=digest)
