"""Runs the checks. One that crashes does not stop the others."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

import numpy as np
from numba.core import event

from validator import formats
from validator.analysis.cases import named_rows
from validator.analysis.rows import smallest_group
from validator.analysis.values import suspected_codes
from validator.analysis.wording import labels_of
from validator.checks import Check, Measurement
from validator.context import Context
from validator.data.privacy import scrubbed
from validator.errors import NeedsModel, NotApplicable, NotCalledFor, brief
from validator.measuring.tables import stored_tables
from validator.methods.arrays import one_blas_thread
from validator.plan.checklist import Planned
from validator.results import WITHHELD, CheckResult, plain

Progress = Callable[[str], None]
WORTH_PREPARING = 10  # checks; fewer leave too little to do while a refit runs on half the cores
UNSCORED_CAUTION = (
    "The model gives no score for some mixtures of observed values, "
    "so checks that alter rows cannot pass."
)


class _Compiling(event.Listener):
    """Explains the wait when numba finds nothing in its cache."""

    def __init__(self, progress: Progress, step: str) -> None:
        self.progress = progress
        self.step = step
        self.said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            self.progress(f"{self.step}: compiling, on first use only")

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def calculating(ctx: Context) -> Iterator[None]:
    """An undefined number becomes null, which no rule passes, so it needs no warning."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            yield
            ctx.side_jobs.finish()
        finally:
            ctx.side_jobs.cancel()


def run_checks(
    ctx: Context, planned: Sequence[Planned], progress: Progress
) -> dict[str, CheckResult]:
    named_rows(ctx)  # refuses an unknown id
    for item in planned:
        item.parameters.verify(ctx)
    _note_suspected_codes(ctx)
    if len(planned) >= WORTH_PREPARING:
        _prepare(ctx, planned, progress)
    results = {}
    with ExitStack() as stack:
        if ctx.side_jobs.jobs:
            stack.enter_context(one_blas_thread())
        # Those that order refits go last, so that none waits while other work could be done.
        in_turn = sorted(planned, key=lambda item: item.parameters.orders_slow_work())
        for number, item in enumerate(in_turn, 1):
            with _step(progress, f"[{number}/{len(planned)}] {item.check.title}"):
                results[item.check.name] = run_check(ctx, item)
    return {item.check.name: results[item.check.name] for item in planned}


def _note_suspected_codes(ctx: Context) -> None:
    if codes := suspected_codes(ctx):
        distinct = sorted({code for found in codes.values() for code in found})
        values = formats.listing(map(formats.real, distinct))
        features = formats.listing(labels_of(ctx, codes), 2)
        ctx.assume(
            f"Values that look like codes ({values}) in {features} are read "
            "as numbers: declare them in data.special_values."
        )


def _step(progress: Progress, step: str) -> AbstractContextManager[None]:
    progress(step)
    return event.install_listener("numba:compile", _Compiling(progress, step))


def _prepare(ctx: Context, planned: Sequence[Planned], progress: Progress) -> None:
    with ctx.side_jobs.taking_orders(), _step(progress, "Preparing the checks"):
        for item in planned:
            with suppress(Exception, SystemExit):  # the check will meet the failure, and report it
                item.parameters.prepare(ctx)


def run_check(ctx: Context, item: Planned) -> CheckResult:
    start = time.perf_counter()
    result = _declared(ctx, item)
    ctx.unscored.clear()
    try:
        measured = _filled(ctx, item.check, result, item.check.measure(ctx, item.parameters))
        measured.model_dump_json()  # what cannot be stored must fail this check, not the run
        result = measured
    except NotApplicable as reason:
        result.status = "not_applicable"
        result.reason = str(reason)
        result.needs_model = isinstance(reason, NeedsModel)
        is_all_that_runs = ctx.selected == {item.check.name}
        result.expected = is_all_that_runs or not isinstance(reason, NotCalledFor)
    except (Exception, SystemExit) as error:
        result.status = "error"
        result.reason = brief(error)
    if result.status == "not_applicable":
        result.expected &= item.check.expected_for in (None, ctx.inputs.task)
    _scrub(ctx, result)
    result.seconds = round(time.perf_counter() - start, 3)
    return result


def _declared(ctx: Context, item: Planned) -> CheckResult:
    check = item.check
    return CheckResult(
        title=check.title,
        area=check.area,
        method=check.method,
        status="measured",
        revision=check.revision,
        advisory=check.advisory,
        explainer=check.explainer,
        parameters=item.parameters.model_dump(),
        settings=check.settings_used(ctx),
        feature_settings=check.feature_settings_used(ctx),
    )


def _filled(ctx: Context, check: Check, declared: CheckResult, found: Measurement) -> CheckResult:
    result = declared.model_copy()
    result.memory = plain(found.memory)
    if not found.applicable:
        result.status = "not_applicable"
        result.reason = found.summary
        return result
    result.tables = stored_tables(ctx, check, found)
    result.area = found.area or check.area
    result.summary = found.summary
    result.notes = list(found.notes)
    result.charts = found.charts
    result.doubt = found.doubt
    result.untested = found.untested
    result.yardstick = found.yardstick
    result.features_of = found.features_of
    result.periods = found.periods
    result.challenge = found.challenge
    result.headline = found.headline
    result.gist = found.gist
    result.picture = found.picture
    result.trials = found.trials
    result.files = found.files
    result.ranking = found.ranking
    result.effects = found.effects
    _disclose(ctx, result)
    return result


def _disclose(ctx: Context, result: CheckResult) -> None:
    if unscored := sum(call.rows for call in set(ctx.unscored)):
        altered = formats.plural(unscored, "altered row")
        result.doubt = f"The model gave no finite score for {altered}."
        consequence = "The numbers rest on the others, and cannot pass a rule."
        result.notes.insert(0, f"{result.doubt} {consequence}")
        if UNSCORED_CAUTION not in ctx.cautions:
            ctx.cautions.append(UNSCORED_CAUTION)
    if any(WITHHELD in row for table in result.tables.values() for row in table.rows):
        note = f"Groups of fewer than {smallest_group(ctx)} borrowers are judged, but not shown."
        result.notes.insert(0, note)


def _scrub(ctx: Context, result: CheckResult) -> None:
    """A library's error can quote a borrower's values."""
    result.reason = result.reason and scrubbed(result.reason, ctx.features)
    result.notes = [scrubbed(note, ctx.features) for note in result.notes]
    for part in result.untested:
        part.why = scrubbed(part.why, ctx.features)
