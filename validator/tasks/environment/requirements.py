"""Chooses each library's version: the one that is recorded, or else one of the model's time."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.formats import listing
from validator.model import mlflow_folder, packages
from validator.model.locating import Located, locate
from validator.tasks.environment import releases
from validator.tasks.environment.releases import Month, Version
from validator.tasks.environment.traces import Traces, read_traces

ANY: Version = (0, 0, 0)
MONTHS_TO_ADOPT = 3  # from a library's release to a typical model that it wrote

_ALWAYS = {"numpy", "pandas"}
# Named here so that they too are of the model's time; an installer would take the newest.
_SCIKIT_LEARN = {"scikit-learn", "scipy", "joblib"}
_NEEDS = {
    "scikit-learn": _SCIKIT_LEARN,
    "xgboost": _SCIKIT_LEARN,
    "lightgbm": _SCIKIT_LEARN,
    "catboost": _SCIKIT_LEARN,
    "skops": _SCIKIT_LEARN,
    "optbinning": _SCIKIT_LEARN,
    "imbalanced-learn": _SCIKIT_LEARN,
    "interpret-core": _SCIKIT_LEARN,
    "category-encoders": {*_SCIKIT_LEARN, "statsmodels"},
    "feature-engine": {*_SCIKIT_LEARN, "statsmodels"},
    "statsmodels": {"scipy"},
    "pygam": {"scipy"},
}


@dataclass(frozen=True)
class Requirement:
    library: str
    exact: str | None = None
    at_least: Version = ANY
    below: Version | None = None

    def __str__(self) -> str:
        if self.exact:
            return f"{self.library}=={self.exact}"
        bounds = []
        if self.at_least != ANY:
            bounds.append(f">={releases.spell(self.at_least)}")
        if self.below:
            bounds.append(f"<{releases.spell(self.below)}")
        return self.library + ",".join(bounds)

    def bounds(self) -> tuple[Version, Version | None]:
        if not self.exact:
            return self.at_least, self.below
        major, minor, patch = releases.parse(self.exact)
        return (major, minor, patch), (major, minor, patch + 1)

    def suits(self, python: Version) -> bool:
        return releases.has_wheel(self.library, python, *self.bounds())


@dataclass(frozen=True)
class Choice:
    requirements: list[Requirement]
    month: Month | None  # the model's time; None if nothing dates it

    def __str__(self) -> str:
        return " ".join(map(str, self.requirements))

    def suits(self, python: Version) -> bool:
        return all(requirement.suits(python) for requirement in self.requirements)

    def undeclared(self) -> list[str]:
        """What these libraries need of their dependencies, but do not tell an installer."""
        below = {each.library: each.bounds()[1] for each in self.requirements}
        needs = []
        if "optbinning" in below:
            needs.append("ortools<10")  # for pywraplp
        if (xgboost := below.get("xgboost")) and xgboost <= releases.parse("1.7"):
            needs.append("setuptools<81")  # for pkg_resources
        return needs

    def explanation(self) -> str:
        known = [f"{each.library} {each.exact}" for each in self.requirements if each.exact]
        others = [each.library for each in self.requirements if not each.exact]
        sentences = ["No exact library version is recorded."]
        if known:
            sentences = [f"Recorded or pinned: {listing(known, most=len(known))}."]
        if others:
            guess = "the newest that fit"
            if self.month is not None:
                guess = f"those of about {releases.spell_month(self.month)}"
            sentences.append(f"For {listing(others, most=len(others))}, {guess} are taken.")
            sentences.append("If you know the developer's, add --pin LIBRARY==VERSION.")
        return " ".join(sentences)


def choose(model: Path, pins: Iterable[str] = ()) -> Choice:
    pinned = dict(map(_read_pin, pins))
    located = _locate(model)
    traces = read_traces(located.file)
    # The file is the better witness: a folder's requirements can be typed by hand.
    traces.versions = located.versions | traces.versions | pinned
    libraries = traces.libraries | set(pinned) | _ALWAYS
    for library in list(libraries):
        libraries |= _NEEDS.get(library, set())
    month = _time_of(traces, libraries)
    ordered = [library for library in packages.MODULES if library in libraries]
    return Choice([_requirement(library, traces, month) for library in ordered], month)


def _read_pin(text: str) -> tuple[str, str]:
    pin = packages.read_pin(text)
    if pin is None:
        raise InputError(
            f"--pin takes LIBRARY==VERSION, such as scikit-learn==1.3.2, and not '{text}'. "
            f"The libraries are {listing(packages.MODULES, most=len(packages.MODULES))}."
        )
    return pin


def _locate(model: Path) -> Located:
    if model.suffix == ".py" or ".py:" in str(model):
        raise InputError(
            "A scoring function records no versions. Give the model file that it loads, or name "
            "the interpreter of the developer's environment: validate MODEL DATA --python PATH"
        )
    located = locate(model)
    if model.is_file() and model.with_name(mlflow_folder.MANIFEST).is_file():
        return _with_its_folder(located)
    return located


def _with_its_folder(located: Located) -> Located:
    """The folder's versions count for its own model only."""
    try:
        whole = locate(located.file.parent)
    except InputError:
        return located
    return whole if whole.file == located.file else located


def _time_of(traces: Traces, libraries: set[str]) -> Month | None:
    """A little after its newest recorded library; failing that, as late as the clues allow."""
    exact = {library: releases.parse(text) for library, text in traces.versions.items()}
    # A range with both ends is as good as a record.
    ranged = {name: low for name, low in traces.at_least.items() if _is_one_minor(name, traces)}
    recorded = _months(ranged | exact, libraries)
    # joblib is brought up to date by itself, and so says little of the rest.
    not_before = _months(traces.at_least, libraries - {"joblib"})
    before = _months(traces.below, libraries - set(exact))
    if recorded:
        month = max([max(recorded) + MONTHS_TO_ADOPT, *not_before])
    elif before:
        month = max([min(before) - 1, *not_before])
    else:
        return None
    return month if month <= releases.to_month(releases.KNOWN_UNTIL) else None


def _is_one_minor(library: str, traces: Traces) -> bool:
    return traces.below.get(library) == releases.next_minor(traces.at_least[library])


def _months(versions: dict[str, Version], libraries: set[str]) -> list[Month]:
    months = [releases.released(name, versions[name]) for name in libraries & set(versions)]
    return [month for month in months if month is not None]


def _requirement(library: str, traces: Traces, month: Month | None) -> Requirement:
    if library in traces.versions:
        return Requirement(library, exact=traces.versions[library])
    at_least = traces.at_least.get(library, ANY)
    ceilings = []
    if library in traces.below and traces.below[library] > at_least:
        ceilings.append(traces.below[library])
    if month is not None and (newest := releases.newest_in(library, month)):
        ceilings.append(releases.next_minor(max(newest, at_least)))
    return Requirement(library, at_least=at_least, below=min(ceilings, default=None))
