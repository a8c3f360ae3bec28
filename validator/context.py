"""What every check is given: the inputs, random streams, and results that are computed once."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import numpy as np

from validator.config import Settings
from validator.data.samples import Rows, Sample
from validator.errors import NeedsModel, NotApplicable
from validator.inputs.run_inputs import Inputs
from validator.inputs.scoring import Scoring
from validator.methods.scorers import Unscored
from validator.results import CheckResult, Complaint, Run
from validator.threads import SideJobs

OTHER_MODEL = "of_another_model"  # marks a memory that was made before the model changed


@dataclass(frozen=True)
class Earlier:
    """What the baseline run hands on."""

    memories: dict[str, dict[str, Any]] = field(default_factory=dict)  # by check
    open_subjects: frozenset[str] = frozenset()  # of its unresolved findings
    run: Run | None = None  # its record


@dataclass(frozen=True)
class Raised:
    """What the rules made of the checks, for the measuring that follows them."""

    complaints: list[Complaint]
    results: dict[str, CheckResult]
    run_again: Callable[[Context, str], CheckResult]  # a check of this run, on other inputs


@dataclass(frozen=True)
class _Computed:
    value: Any = None
    failure: Exception | None = None
    unscored: tuple[Unscored, ...] = ()


class Context:
    raised: Raised  # once the checks have run

    def __init__(
        self,
        inputs: Inputs,
        settings: Settings,
        selected: frozenset[str] = frozenset(),
        earlier: Earlier | None = None,
    ) -> None:
        self.inputs = inputs
        self.settings = settings
        self.selected = selected  # the checks of this run
        self.earlier = earlier or Earlier()
        self.data = inputs.data
        self.features = inputs.schema.features
        self.kinds = [feature.kind for feature in self.features]
        self.classification = inputs.task == "classification"
        self.in_points = self.classification and not inputs.score_is_pd
        self.assumptions = list(inputs.assumptions)
        self.cautions = list(inputs.cautions)
        self.unscored: list[Unscored] = []  # met by the check that is running
        self.cache: dict[Callable[..., Any], _Computed] = {}
        self.side_jobs = SideJobs()

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that enabling one check moves no other's numbers."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def has_computed(self, work: Callable[..., Any]) -> bool:
        """For the record of what a run did. No number may depend on it."""
        return work in self.cache and self.cache[work].failure is None

    def take_as_computed(self, work: Callable[..., Any], value: Any) -> None:
        self.cache[work] = _Computed(value)

    # Each of these says why a check does not apply when what it asks for is absent.

    @property
    def scoring(self) -> Scoring:
        self.need_model()
        assert self.inputs.scoring is not None
        return self.inputs.scoring

    @property
    def reference(self) -> Sample:
        if self.inputs.reference is None:
            raise NotApplicable(
                "This needs the development data: give --reference, or data.split in the config."
            )
        return self.inputs.reference

    @property
    def outcomes(self) -> Rows:
        if self.data.without_defaults is not None:
            raise NotApplicable("This needs defaults, and there has been none.")
        return self.known_outcomes

    @property
    def known_outcomes(self) -> Rows:
        """For what can be measured even if nobody has defaulted."""
        if len(self.data.known_outcomes):
            return self.data.known_outcomes
        if self.inputs.target:
            raise NotApplicable("This needs outcomes, and none is complete yet.")
        raise NotApplicable("This needs outcomes: name the column with --target.")

    def need_model(self) -> None:
        if self.inputs.scoring is None:
            raise NeedsModel("This needs the model itself, and only scores were given.")

    def need_classifier(self) -> None:
        if not self.classification:
            raise NotApplicable("This applies to PD models, and the model is a regression.")

    def need_pd(self) -> None:
        self.need_classifier()
        if not self.inputs.score_is_pd:
            other_way = "" if self.inputs.scoring else ", or a column of PDs with --score"
            raise NotApplicable(
                "This needs PDs, and the scores are points. "
                f"Give their scale with data.points{other_way}."
            )

    def need_features(self) -> None:
        if not self.features:
            raise NotApplicable(
                "This needs features: give the model, or list its inputs under model.features."
            )


def shared[T](compute: Callable[[Context], T]) -> Callable[[Context], T]:
    """Compute once a run, whichever check asks first.

    Later checks meet the same failure, or the same unscored rows.
    """

    @wraps(compute)
    def once(ctx: Context) -> T:
        if once in ctx.cache:
            ctx.unscored += ctx.cache[once].unscored
        else:
            ctx.cache[once] = _attempt(compute, ctx)
        computed = ctx.cache[once]
        if computed.failure:
            raise computed.failure
        return computed.value

    return once


def _attempt(compute: Callable[[Context], Any], ctx: Context) -> _Computed:
    before = len(ctx.unscored)
    try:
        value = compute(ctx)
    except Exception as error:
        return _Computed(failure=error)
    return _Computed(value, unscored=tuple(dict.fromkeys(ctx.unscored[before:])))
