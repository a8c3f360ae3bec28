"""The earlier run that a request names."""

from pathlib import Path

from validator.plan.request import Request
from validator.policy.findings import JudgedRun
from validator.results import InputFile
from validator.store import runs


def read_baseline(request: Request) -> tuple[JudgedRun | None, tuple[InputFile, ...]]:
    if not request.baseline:
        return None, ()
    sealed = runs.read_sealed(Path(request.baseline))
    return sealed.run, (sealed.as_input,)
