"""Wiring: inputs to results, results to findings, findings to files."""

import datetime
import html
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator import provenance
from validator.config import ReportSettings, Settings
from validator.errors import InputError, did_you_mean
from validator.policy.findings import Findings, JudgedRun
from validator.policy.judge import judge
from validator.policy.rules import Pack, load_pack
from validator.report import pages, pdf
from validator.report.document import FORMATS, render
from validator.report.painting import Painter, limits_for
from validator.request import Listing, Request, split
from validator.results import CheckResult, Results, Run
from validator.store import evidence, folder, runs

if TYPE_CHECKING:
    from validator.context import Context
    from validator.runner import Planned, Progress


@dataclass(repr=False)
class Validation:
    """A finished run. In a notebook it displays as its report."""

    results: Results
    findings: Findings
    folder: Path
    files: list[Path]
    evidence_id: str
    fail_on: str = "fail"
    notices: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return self.findings.verdict

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "warn": int(self.fail_on == "warn"), "fail": 1, "incomplete": 3}[self.verdict]

    def table(self, check: str, name: str | None = None) -> Any:
        """One of a check's tables, by default its first, as a pandas DataFrame."""
        import pandas as pd

        result = self.results.checks[check]
        if result.status != "measured":
            raise KeyError(f"{check} was not measured. {result.reason}")
        return pd.DataFrame(result.tables[name or next(iter(result.tables))].rows)

    def __repr__(self) -> str:
        return (
            f"<Validation {self.verdict}: {self.findings.count('fail')} failed, "
            f"{self.findings.count('warn')} warned, in {self.folder}>"
        )

    def _repr_html_(self) -> str | None:
        page = self.folder / FORMATS["html"]
        if not page.exists():
            return None
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:800px;border:0" '
            f'srcdoc="{html.escape(page.read_text("utf-8"))}"></iframe>'
        )


def validate(model: Any, data: Any = None, *, quiet: bool = False, **options: Any) -> Validation:
    """Run the checklist on a fitted model and its data, judge it and write the report.

    `model` is an object, a callable or a path; `data` and `reference` are DataFrames or paths; `config` and `rules` are
    paths or dictionaries. The options are the command's: target, event, reference, score, config, rules, only, skip,
    out, format, baseline, waivers, seed, code, trust_model, allow_version_mismatch and fail_on. For scores alone, call
    `validate(data, score="pd")`. Bad input raises `validator.InputError`.
    """
    return run(
        Request(model, data, **options), (lambda _: None) if quiet else lambda step: print(step, file=sys.stderr)
    )


def run(
    request: Request, progress: "Progress", extra_files: dict[str, bytes] | None = None, name: str | None = None
) -> Validation:
    settings, config = request.settings()
    settings.model.name = settings.model.name or name
    if request.out:
        folder.ensure_free(Path(request.out))
    drawing = request.format is None or bool({"html", "pdf"} & set(split(request.format)))
    with Painter(settings.report.colour, background=drawing) as painter:
        progress("Reading the settings")
        formats, notices = _formats(request.format)
        pages.environment(settings.report, painter)  # a bad logo or template folder is refused now
        from validator import runner

        checks = runner.catalogue(settings)
        tables = {name: check.tables for name, check in checks.items()}
        pack = load_pack(request.rules or settings.rules, tables)
        planned = runner.plan(
            checks, settings, config, pack.selection(tables), split(request.only), split(request.skip)
        )
        baseline = runs.read_run(Path(request.baseline)) if request.baseline else None

        def finished(name: str, result: CheckResult) -> None:
            for chart in result.charts:
                painter.order(chart, limits_for(chart, name, pack))

        results = measure(request, settings, planned, baseline.results if baseline else None, progress, finished)
        results.run.out_of_scope = [
            check.title
            for name, check in checks.items()
            if name not in results.checks and (check.by_default or pack.selection(tables).get(name))
        ]
        progress("Writing the report")
        validation = _conclude(results, pack, baseline, request, formats, settings.report, painter, extra_files or {})
    validation.notices = notices
    return validation


def open_context(
    request: Request, settings: Settings, selected: frozenset[str] = frozenset(), baseline: Results | None = None
) -> "Context":
    from validator.context import Context
    from validator.inputs.assemble import assemble

    reference = settings.data.reference or request.reference
    inputs = assemble(
        request.model, request.data, reference, settings, request.trust_model, request.allow_version_mismatch
    )
    if baseline and baseline.run.task != inputs.task:
        raise InputError(f"The baseline is of a {baseline.run.task} model, and this is a {inputs.task} model.")
    return Context(inputs, settings, selected, baseline)


def measure(
    request: Request,
    settings: Settings,
    planned: "list[Planned]",
    baseline: Results | None,
    progress: "Progress",
    finished: Any = lambda *_: None,
) -> Results:
    from validator.context.novelty import novelty
    from validator.runner import run_checks

    created = datetime.datetime.now(datetime.UTC).isoformat()
    progress("Reading and scoring the data")
    ctx = open_context(request, settings, frozenset(item.check.name for item in planned), baseline)
    inputs = ctx.inputs
    reference = settings.data.reference or request.reference
    sources = {
        "model": inputs.model_path or request.model,
        "data": request.data,
        "reference": reference,
        "config": request.config,
    }
    files = {role: provenance.describe_input(source) for role, source in sources.items() if source is not None}
    checks = run_checks(ctx, planned, progress, finished)
    resolved = settings.model_copy(deep=True)
    resolved.data.target, resolved.data.event = (
        inputs.target or "none",
        settings.data.event if inputs.event is None else inputs.event,
    )
    samples = {
        name: sample.facts(ctx.classification)
        for name, sample in (("validation", inputs.data), ("development", inputs.reference))
        if sample
    }
    kind = inputs.scoring.model.kind if inputs.scoring else f"scores in the column '{settings.data.score}'"
    fresh = novelty(ctx)
    return Results(
        checks=checks,
        run=Run(
            created=created,
            command=request.command(),
            seed=settings.seed,
            task=inputs.task,
            model_kind=kind,
            model_name=settings.model.name
            or (inputs.model_path.stem if inputs.model_path else kind[0].upper() + kind[1:]),
            route=ctx.route.description if "route" in vars(ctx) else None,
            inputs=files,
            versions=provenance.versions(),
            config=resolved,
            labels=ctx.labels,
            samples=samples,
            sample_status=fresh.status,
            sample_note=fresh.note,
            assumptions=inputs.assumptions,
            cautions=inputs.cautions,
        ),
    )


def rejudge(source: Path, request: Request) -> Validation:
    """Judge and render stored results. They cannot name code or files to load: only `request` can."""
    from validator.checks import BUILT_IN

    results, (settings, config) = runs.read_results(source), request.settings()
    stored = results.run.config
    if request.out:
        folder.ensure_free(Path(request.out))
    formats, notices = _formats(request.format)
    if request.rules or "rules" in config.content or not (source / "findings.json").exists():
        tables = {name: check.tables for name, check in BUILT_IN.items()}
        pack = load_pack(
            request.rules or settings.rules,
            tables | {name: check.tables for name, check in results.checks.items() if name not in tables},
        )
    else:
        pack = runs.read_run(source).findings.pack
    stored.narrative = settings.narrative if "narrative" in config.content else stored.narrative
    stored.waivers = settings.waivers if request.waivers or "waivers" in config.content else stored.waivers
    look = (
        settings.report
        if "report" in config.content
        else stored.report.model_copy(update={"logo": None, "templates": None})
    )
    look.show_borrowers = stored.report.show_borrowers
    baseline = runs.read_run(Path(request.baseline)) if request.baseline else runs.read_baseline(source)
    with Painter(look.colour) as painter:
        validation = _conclude(results, pack, baseline, request, formats, look, painter, {})
    validation.notices = notices
    return validation


def _formats(asked: Listing) -> tuple[list[str], list[str]]:
    formats = ["html", "pdf", "xlsx"] if asked is None else [name.lower() for name in split(asked)]
    for name in formats:
        if name not in FORMATS:
            raise InputError(f"--format: there is no format '{name}'." + did_you_mean(name, FORMATS))
    if "pdf" not in formats or pdf.available():
        return formats, []
    if asked is not None:
        raise InputError(pdf.PANGO_HELP)
    return [name for name in formats if name != "pdf"], [f"No PDF was written. {pdf.PANGO_HELP}"]


def _conclude(
    results: Results,
    pack: Pack,
    baseline: JudgedRun | None,
    request: Request,
    formats: list[str],
    look: ReportSettings,
    painter: Painter,
    extra_files: dict[str, bytes],
) -> Validation:
    judged = JudgedRun(results=results, findings=judge(results, pack, results.run.config.waivers, baseline))
    files, evidence_id = evidence.seal(
        render(judged, look, formats, painter, request.fail_on) | runs.to_files(judged, baseline) | extra_files
    )
    out = Path(request.out) if request.out else folder.fresh_name(f"validation-{results.run.model_name}")
    folder.publish(files, out)
    return Validation(results, judged.findings, out, [out / name for name in files], evidence_id, request.fail_on)
