"""Wiring: inputs to results, results to findings, findings to files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator.config import ReportSettings
from validator.errors import InputError, did_you_mean
from validator.plan import sources
from validator.plan.request import Listing, Request, split
from validator.policy.findings import Findings, JudgedRun
from validator.policy.judge import judge
from validator.policy.rules import Pack, load_pack
from validator.provenance.ledger import Ledger
from validator.report import pages, pdf
from validator.report.document import FORMATS, render
from validator.report.drawing import Painter, limits_for
from validator.results import CheckResult, Results, withhold
from validator.store import evidence, folder, runs
from validator.usercode import importing
from validator.validation import Validation

if TYPE_CHECKING:
    from validator.runner import Progress

_LOOK = ("logo", "template")  # inputs that are read while the report is drawn


def validate(model: Any, data: Any = None, *, quiet: bool = False, **options: Any) -> Validation:
    """Run the checklist on a fitted model and its data, judge it and write the report.

    `model` is an object, a callable or a path; `data` and `reference` are DataFrames or paths; `config` and `rules` are
    paths or dictionaries. The options are the command's: target, event, reference, score, config, rules, only, skip,
    out, format, baseline, waivers, seed, code, trust_model, allow_version_mismatch and fail_on. For scores alone, call
    `validate(data, score="pd")`. Bad input raises `validator.InputError`.
    """
    return run(
        Request(model, data, **options),
        (lambda _: None) if quiet else lambda step: print(step, file=sys.stderr),
    )


def run(
    request: Request,
    progress: "Progress",
    extra_files: dict[str, bytes] | None = None,
    name: str | None = None,
) -> Validation:
    ledger = Ledger()
    settings, config = request.settings(ledger.note)
    ledger.note_all(sources.of_request(request, settings))
    settings.model.name = settings.model.name or name
    if request.out:
        folder.ensure_free(Path(request.out))
    drawing = request.format is None or bool({"html", "pdf"} & set(split(request.format)))
    with Painter(settings.report.colour, background=drawing) as painter, importing.session(ledger):
        progress("Reading the settings")
        formats, notices = _formats(request.format)
        pages.environment(settings.report, painter)  # a bad logo or template folder is refused now
        from validator import (
            runner,
        )  # after the painter has started, so that both load their libraries at once
        from validator.measuring import measure

        checks = runner.catalogue(settings)
        tables = {name: check.tables for name, check in checks.items()}
        pack = load_pack(request.rules or settings.rules, tables)
        ledger.record(
            ("config", "rules", "waivers")
        )  # read in full, and free to change during a long run
        planned = runner.plan(
            checks,
            settings,
            config,
            pack.selection(tables),
            split(request.only),
            split(request.skip),
        )
        earlier = runs.read_sealed(Path(request.baseline)) if request.baseline else None
        baseline = earlier.run if earlier else None

        def finished(name: str, result: CheckResult) -> None:
            for chart in result.charts:
                painter.order(chart, limits_for(chart, name, pack))

        before = baseline.results if baseline else None
        results = measure(request, settings, planned, before, progress, finished, ledger)
        results.run.set_files("baseline", [earlier.as_input] if earlier else [])
        results.run.out_of_scope = [
            check.title
            for name, check in checks.items()
            if name not in results.checks and (check.by_default or pack.selection(tables).get(name))
        ]
        progress("Writing the report")
        validation = _conclude(
            results,
            pack,
            baseline,
            request,
            formats,
            settings.report,
            painter,
            ledger,
            extra_files or {},
        )
    validation.notices = notices
    return validation


def rejudge(source: Path, request: Request) -> Validation:
    """Judge and render stored results. They cannot name code or files to load: only `request` can."""
    from validator.checks import BUILT_IN

    original, ledger = runs.read_sealed(source), Ledger()
    settings, config = request.settings(ledger.note)
    results = original.run.results
    stored = results.run.settings
    if request.out:
        folder.ensure_free(Path(request.out))
    formats, notices = _formats(request.format)
    replaced = list(_LOOK)  # kinds of input in which the stored run's files no longer count
    pack = original.run.findings.pack
    if request.rules or "rules" in config.content:
        ledger.note_all(sources.of_rules(request, settings))
        tables = {name: check.tables for name, check in BUILT_IN.items()}
        pack = load_pack(
            request.rules or settings.rules,
            tables
            | {name: check.tables for name, check in results.checks.items() if name not in tables},
        )
        stored.rules = settings.rules
        replaced.append("rules")
    if request.waivers or "waivers" in config.content:
        stored.waivers = settings.waivers
        replaced.append("waivers")
    stored.narrative = settings.narrative if "narrative" in config.content else stored.narrative
    look = (
        settings.report
        if "report" in config.content
        else stored.report.model_copy(update={"logo": None, "templates": None})
    )
    look.show_borrowers = stored.report.show_borrowers
    results.run.config = stored.model_dump(mode="json")
    ledger.note_all(sources.of_look(look))
    given = ledger.record()
    for kind in replaced:
        results.run.set_files(kind, given.get(kind, []))
    # The config that the numbers were measured with stays on record, as do earlier ones whose words may still stand.
    results.run.set_files(
        "report config", results.run.files("report config") + given.get("config", [])
    )
    results.run.set_files("source run", [original.as_input])
    baseline = original.baseline
    if request.baseline:
        earlier = runs.read_sealed(Path(request.baseline))
        baseline = earlier.run
        results.run.set_files("baseline", [earlier.as_input])
    with Painter(look.colour) as painter:
        validation = _conclude(
            results,
            pack,
            baseline,
            request,
            formats,
            look,
            painter,
            ledger,
            {},
            original.run.findings,
        )
    validation.notices = notices
    return validation


def _formats(asked: Listing) -> tuple[list[str], list[str]]:
    formats = ["html", "pdf", "xlsx"] if asked is None else [name.lower() for name in split(asked)]
    for name in formats:
        if name not in FORMATS:
            raise InputError(
                f"--format: there is no format '{name}'." + did_you_mean(name, FORMATS)
            )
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
    ledger: Ledger,
    extra_files: dict[str, bytes],
    first_judged: Findings | None = None,
) -> Validation:
    findings = judge(
        results, pack, results.run.settings.waivers, baseline, first_judged=first_judged
    )
    withhold(results)
    judged = JudgedRun(results=results, findings=findings)
    files, evidence_id = evidence.seal(
        render(judged, look, formats, painter, request.fail_on)
        | runs.to_files(judged, baseline)
        | extra_files
    )
    ledger.confirm(_LOOK)
    out = (
        Path(request.out)
        if request.out
        else folder.fresh_name(f"validation-{results.run.model_name}")
    )
    folder.publish(files, out)
    return Validation(
        results, judged.findings, out, [out / name for name in files], evidence_id, request.fail_on
    )
