"""Opens the inputs, runs the checks and records what was done."""

import datetime
from dataclasses import replace

from validator.analysis.digests import digests, outcome_digests, sketches
from validator.analysis.in_sample import sample_status
from validator.analysis.scorer import route_of
from validator.analysis.wording import labels_by_name
from validator.config import Settings
from validator.context import OTHER_MODEL, Context, Earlier
from validator.data.features import WITHHELD
from validator.errors import InputError
from validator.inputs.assemble import assemble
from validator.measuring.follow_up import follow_up
from validator.measuring.runner import Progress, calculating, run_checks
from validator.plan.fresh import Work
from validator.plan.request import split
from validator.policy import identity
from validator.policy.findings import JudgedRun
from validator.provenance import describe
from validator.provenance.ledger import Ledger
from validator.results import Results, Run


def measure(
    work: Work,
    ledger: Ledger,
    progress: Progress = lambda _: None,
) -> Results:
    created = datetime.datetime.now(datetime.UTC).isoformat()
    progress("Reading and scoring the data")
    ctx = open_context(work)
    with calculating(ctx):
        if work.baseline and _is_another_model(ctx, ledger, work.baseline):
            ctx.earlier = _of_another_model(ctx.earlier)
        judged = [item for item in work.checks if not item.check.advisory]
        checks = run_checks(ctx, judged, progress)
        run = _record(ctx, work, created)
        complaints = work.complaints(Results(run=run, checks=checks))
        follow_up(ctx, work.checks, checks, complaints, progress)
        run.assumptions = ctx.assumptions
    for kind, files in ledger.record().items():
        run.set_files(kind, files)
    run.set_files("baseline", list(work.baseline_files))
    renewed = {name for name, check in checks.items() if check.memory}
    memories = ctx.earlier.memories
    passed_on = {name: memory for name, memory in memories.items() if name not in renewed}
    return Results(run=run, checks=checks, passed_on=passed_on)


def open_context(work: Work) -> Context:
    request = work.request
    before = work.baseline.results.run if work.baseline else None
    inputs = assemble(
        request.model,
        request.data,
        work.settings.data.reference or request.reference,
        work.settings,
        request.trust_model,
        request.allow_version_mismatch,
        before.score_kind if before else None,
        request.other_model(work.settings),
    )
    if before and before.task != inputs.task:
        raise InputError(
            f"The baseline is of a {before.task} model, and this is a {inputs.task} model."
        )
    event = work.settings.data.event if inputs.event is None else inputs.event
    data = work.settings.data.replace(target=inputs.target or "none", event=event)
    selected = frozenset(item.check.name for item in work.checks)
    return Context(inputs, work.settings.replace(data=data), selected, _handed_on(work.baseline))


def _handed_on(baseline: JudgedRun | None) -> Earlier | None:
    if baseline is None:
        return None
    own = {name: check.memory for name, check in baseline.results.checks.items() if check.memory}
    memories = baseline.results.passed_on | own
    subjects = (finding.subject for finding in baseline.findings.unresolved)
    return Earlier(memories, frozenset(filter(None, subjects)), baseline.results.run)


def _is_another_model(ctx: Context, ledger: Ledger, baseline: JudgedRun) -> bool:
    kinds = identity.FILE_KINDS if ctx.inputs.scoring else ()
    files = [file for kind in kinds for file in ledger.peek(kind)]
    now = identity.Identity(files, ctx.settings, digests(ctx)["scores"])
    return bool(identity.difference(now, identity.Identity.of(baseline.results.run)))


def _of_another_model(earlier: Earlier) -> Earlier:
    """The mark stays with each memory until its check renews it, however many runs later."""
    marked = {name: memory | {OTHER_MODEL: True} for name, memory in earlier.memories.items()}
    return replace(earlier, memories=marked)


def _record(ctx: Context, work: Work, created: str) -> Run:
    inputs = ctx.inputs
    settings = ctx.settings
    samples = {"validation": inputs.data.facts(ctx.classification)}
    if inputs.reference:
        samples["development"] = inputs.reference.facts(ctx.classification)
    kind = f"scores in the column '{settings.data.score}'"
    if inputs.scoring:
        kind = inputs.scoring.model.description.kind
    default_name = inputs.model_path.stem if inputs.model_path else kind[0].upper() + kind[1:]
    status = sample_status(ctx)
    route = route_of(ctx).description if ctx.has_computed(route_of) else None
    return Run(
        created=created,
        command=work.request.command(),
        seed=settings.seed,
        task=inputs.task,
        model_kind=kind,
        has_model=inputs.scoring is not None,
        score_kind=inputs.score_kind,
        model_name=settings.model.name or default_name,
        route=route,
        inputs={},
        all_inputs_recorded=True,
        versions=describe.versions(inputs.scoring.model.versions() if inputs.scoring else {}),
        confinement=list(inputs.confinement),
        config=_without_borrowers(settings).model_dump(mode="json"),
        labels=labels_by_name(ctx),
        samples=samples,
        digests=digests(ctx),
        outcome_digests=outcome_digests(ctx),
        sketches=sketches(ctx),
        sample_status=status.status,
        sample_note=status.note,
        assumptions=ctx.assumptions,
        cautions=ctx.cautions,
        out_of_scope=list(work.out_of_scope),
        only=split(work.request.only),
        skip=split(work.request.skip),
    )


def _without_borrowers(settings: Settings) -> Settings:
    if settings.report.show_borrowers:
        return settings
    return settings.replace(cases=[WITHHELD] * len(settings.cases))
