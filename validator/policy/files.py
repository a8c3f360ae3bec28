"""Which input files differ between two runs."""

from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Literal

from validator.formats import listing
from validator.results import InputFile, Run

WORDS = {
    "model": "The model file",
    "code": "The model's code",
    "model part": "What the model's code reads",
    "other model": "The other model",
    "data": "The data file",
    "reference": "The reference file",
    "custom checks": "The code of the custom checks",
    "config": "The config file",
    "report config": "The config file given to `validate report`",
    "rules": "The rule file",
    "waivers": "The waiver file",
    "review": "The review",
    "logo": "The logo",
    "template": "The set of templates",
}
ALWAYS_RECORDED = ("model", "data", "reference", "config")


@dataclass(frozen=True)
class Difference:
    kind: str
    state: Literal[
        "is the same", "has changed", "cannot be compared", "is new", "is no longer used"
    ]
    names: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        return self.state not in ("is the same", "cannot be compared")

    def __str__(self) -> str:
        sentence = f"{WORDS[self.kind]} {self.state}"
        if self.names and self.kind not in ALWAYS_RECORDED:
            sentence += f" ({listing(self.names, 8)})"
        return f"{sentence}."


def file_name(file: InputFile) -> str:
    return PureWindowsPath(file.name).name  # it splits the paths of every system


def differences(now: Run, before: Run) -> list[Difference]:
    """One for each kind of input that either run has."""
    found = []
    for kind in WORDS:
        own, theirs = _files(now, kind), _files(before, kind)
        if not own and not theirs:
            continue
        if _records(now, kind) and _records(before, kind):
            found.append(_compare(kind, own, theirs))
        else:
            found.append(_with_older_run(kind, now, before))
    return found


def _records(run: Run, kind: str) -> bool:
    return kind in ALWAYS_RECORDED or run.all_inputs_recorded or bool(run.files(kind))


def _scoring_file(run: Run) -> list[InputFile]:
    return [file for file in run.files("model") if file.name.endswith(".py")]


def _files(run: Run, kind: str) -> list[InputFile]:
    return (_scoring_file(run) if kind == "code" else []) + run.files(kind)


def _with_older_run(kind: str, now: Run, before: Run) -> Difference:
    """Of all its code, such a run has hashed only a scoring function's own file."""
    if kind == "code" and _scoring_file(now) and _scoring_file(before):
        difference = _compare(kind, _scoring_file(now), _scoring_file(before))
        if difference.differs:
            return difference
    return Difference(kind, "cannot be compared")


def _compare(kind: str, own: list[InputFile], theirs: list[InputFile]) -> Difference:
    if not theirs:
        return Difference(kind, "is new", tuple(map(file_name, own)))
    if not own:
        return Difference(kind, "is no longer used", tuple(map(file_name, theirs)))
    unhashed = {file_name(file) for file in (*own, *theirs) if not file.sha256}
    if unhashed and len(own) == len(theirs) == 1:
        return Difference(kind, "cannot be compared")
    only_renamed = [file.sha256 for file in own] == [file.sha256 for file in theirs]
    mine, others = ({(file_name(file), file.sha256) for file in files} for files in (own, theirs))
    changed = {name for name, _ in mine ^ others} - unhashed
    if changed and not only_renamed:
        return Difference(kind, "has changed", tuple(sorted(changed)))
    return Difference(kind, "cannot be compared" if unhashed else "is the same")
