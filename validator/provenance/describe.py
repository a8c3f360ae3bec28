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
    digest = None
    if not hasattr(source, "__code__"):  # a function's pickle holds only its name
        with contextlib.suppress(Exception):  # not every object pickles, or every column hashes
            digest = hashlib.sha256(_content(source)).hexdigest()
    return InputFile(name=type(source).__name__ + IN_MEMORY, sha256=digest)


def _content(source: Any) -> bytes:
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        return pickle.dumps(source)
    rows = pd.util.hash_pandas_object(source, index=False).to_numpy()
    return repr(list(source.columns)).encode() + rows.tobytes()
