"""From a request to results: opens the inputs, runs the checks and records what was done."""

import datetime
from collections.abc import Callable

from validator.analysis.in_sample import novelty
from validator.config import Settings
from validator.context import Context
from validator.data.features import WITHHELD
from validator.errors import InputError
from validator.inputs.assemble import assemble
from validator.plan import sources
from validator.plan.request import Request, split
from validator.provenance import describe
from validator.provenance.ledger import Ledger
from validator.results import CheckResult, Results, Run
from validator.runner import Planned, Progress, run_checks
from validator.usercode import filewatch


def open_context(
    request: Request,
    settings: Settings,
    selected: frozenset[str] = frozenset(),
    baseline: Results | None = None,
) -> Context:
    reference = settings.data.reference or request.reference
    if request.trust_model:  # the pickle may import the user's modules
        filewatch.switch_on()
    earlier_kind = baseline.run.score_kind if baseline else None
    trusted, mismatch_allowed = request.trust_model, request.allow_version_mismatch
    inputs = assemble(
        request.model, request.data, reference, settings, trusted, mismatch_allowed, earlier_kind
    )
    if baseline and baseline.run.task != inputs.task:
        raise InputError(
            f"The baseline is of a {baseline.run.task} model, and this is a {inputs.task} model."
        )
    return Context(inputs, settings, selected, baseline)


def measure(
    request: Request,
    settings: Settings,
    planned: list[Planned],
    baseline: Results | None,
    progress: Progress,
    finished: Callable[[str, CheckResult], None] = lambda *_: None,
    ledger: Ledger | None = None,
) -> Results:
    """`ledger` holds the request's files, if the caller noted them before it read some."""
    if ledger is None:
        ledger = Ledger()
        ledger.note_all(sources.of_measuring(request, settings))
    created = datetime.datetime.now(datetime.UTC).isoformat()
    progress("Reading and scoring the data")
    ctx = open_context(request, settings, frozenset(item.check.name for item in planned), baseline)
    inputs = ctx.inputs
    checks = run_checks(ctx, planned, progress, finished)
    resolved = settings.model_copy(deep=True)
    if not settings.report.show_borrowers:
        resolved.cases = [WITHHELD] * len(settings.cases)
    resolved.data.target = inputs.target or "none"
    resolved.data.event = settings.data.event if inputs.event is None else inputs.event
    samples = {
        name: sample.facts(ctx.classification)
        for name, sample in (("validation", inputs.data), ("development", inputs.reference))
        if sample
    }
    kind = (
        inputs.scoring.model.description.kind
        if inputs.scoring
        else f"scores in the column '{settings.data.score}'"
    )
    unnamed = inputs.model_path.stem if inputs.model_path else kind[0].upper() + kind[1:]
    fresh = novelty(ctx)
    results = Results(
        checks=checks,
        run=Run(
            created=created,
            command=request.command(),
            seed=settings.seed,
            task=inputs.task,
            model_kind=kind,
            score_kind=inputs.score_kind,
            model_name=settings.model.name or unnamed,
            route=ctx.route.description if "route" in vars(ctx) else None,
            inputs={},
            all_inputs_recorded=True,
            versions=describe.versions(),
            config=resolved.model_dump(mode="json"),
            labels=ctx.labels,
            samples=samples,
            sample_status=fresh.status,
            sample_note=fresh.note,
            assumptions=ctx.assumptions,
            cautions=ctx.cautions,
            only=split(request.only),
            skip=split(request.skip),
        ),
    )
    for role, files in ledger.record().items():
        results.run.set_files(role, files)
    return results
