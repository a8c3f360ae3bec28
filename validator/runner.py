"""Chooses the checks and runs them. One that crashes does not stop the others."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass

import numpy as np
from numba.core import event

from validator import formats
from validator.analysis.cases import named_rows
from validator.analysis.structure import suspected_codes
from validator.checks import BUILT_IN, Check, Measurement, Parameters
from validator.config import Settings
from validator.context import Context
from validator.data.privacy import scrubbed
from validator.errors import InputError, NotApplicable, brief, did_you_mean
from validator.methods.arrays import one_blas_thread
from validator.results import WITHHELD, CheckResult, Column, Row, Table, plain
from validator.usercode import importing
from validator.yamlfile import Document

Progress = Callable[[str], None]
WORTH_PREPARING = 10  # checks; fewer leave too little to do while a refit runs on half the cores


@dataclass(frozen=True)
class Planned:
    check: Check
    parameters: Parameters


class _Compiling(event.Listener):
    """Explains the wait when numba finds nothing in its cache."""

    def __init__(self, progress: Progress, step: str) -> None:
        self.progress, self.step, self.said = progress, step, False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            self.progress(f"{self.step}: compiling, on first use only")

    def on_end(self, _: object) -> None:
        pass


def catalogue(settings: Settings) -> dict[str, Check]:
    checks = dict(BUILT_IN)
    for reference in settings.custom_checks:
        found = importing.import_name(reference)
        if not isinstance(found, Check):
            raise InputError(
                f"{reference} is not a check. Decorate the function with validator.checks.check."
            )
        if found.name in checks:
            raise InputError(f"{reference}: there is already a check named '{found.name}'.")
        checks[found.name] = found
    return checks


def plan(
    checks: dict[str, Check],
    settings: Settings,
    config: Document,
    by_pack: dict[str, bool],
    only: Sequence[str],
    skip: Sequence[str],
) -> list[Planned]:
    """The command line overrules the config, which overrules the rule pack."""
    for option, names in (("--only", only), ("--skip", skip)):
        for name in names:
            if name not in checks:
                raise InputError(
                    f"{option}: there is no check '{name}'." + did_you_mean(name, checks)
                )
    wanted = {name: by_pack.get(name, check.by_default) for name, check in checks.items()}
    parameters = {
        name: check.parameters()
        for name, check in checks.items()
        if not isinstance(settings.checks.get(name), dict)
    }
    for name, entry in settings.checks.items():
        if name not in checks:
            raise config.error(("checks", name), "unknown check." + did_you_mean(name, checks))
        wanted[name] = entry is not False
        if isinstance(entry, dict):
            parameters[name] = config.parse(checks[name].parameters, entry, ("checks", name))
    chosen = [
        name for name in checks if (name in only if only else wanted[name]) and name not in skip
    ]
    return [Planned(checks[name], parameters[name]) for name in chosen]


def run_checks(
    ctx: Context,
    planned: list[Planned],
    progress: Progress,
    finished: Callable[[str, CheckResult], None],
) -> dict[str, CheckResult]:
    named_rows(ctx)
    for item in planned:
        item.parameters.verify(ctx)
    if codes := suspected_codes(ctx):
        values = formats.listing(
            map(formats.real, sorted({code for found in codes.values() for code in found}))
        )
        features = formats.listing(map(ctx.label, codes), 2)
        ctx.assume(
            f"Values that look like codes ({values}) in {features} are read "
            "as numbers: declare them in data.special_values."
        )
    results = {}
    # An undefined number becomes null, which no rule passes; a warning would only clutter the terminal.
    with warnings.catch_warnings(), np.errstate(all="ignore"), ExitStack() as stack:
        warnings.simplefilter("ignore")
        stack.callback(ctx.background.cancel)
        if len(planned) >= WORTH_PREPARING:
            _prepare(ctx, planned, progress)
        if ctx.background.jobs:
            stack.enter_context(one_blas_thread())
        for number, item in enumerate(planned, 1):
            with _step(progress, f"[{number}/{len(planned)}] {item.check.title}"):
                results[item.check.name] = run_check(ctx, item)
            finished(item.check.name, results[item.check.name])
        ctx.background.finish()
    return results


def _step(progress: Progress, step: str) -> AbstractContextManager[None]:
    progress(step)
    return event.install_listener("numba:compile", _Compiling(progress, step))


def _prepare(ctx: Context, planned: list[Planned], progress: Progress) -> None:
    ctx.background.accepting = True
    with _step(progress, "Preparing the checks"):
        for item in planned:
            with suppress(
                Exception, SystemExit
            ):  # the check will meet the same failure, and report it
                item.parameters.prepare(ctx)
    ctx.background.accepting = False


def run_check(ctx: Context, item: Planned) -> CheckResult:
    check, start = item.check, time.perf_counter()
    result = CheckResult(
        title=check.title,
        area=check.area,
        method=check.method,
        status="measured",
        revision=check.revision,
        parameters=item.parameters.model_dump(),
    )
    ctx.unscored.clear()
    try:
        found = check.measure(ctx, item.parameters)
        result.memory = plain(found.memory)
        if not found.applicable:
            raise NotApplicable(found.summary)
        result.tables = _tables(ctx, check, found)
        result.summary, result.notes, result.charts = found.summary, found.notes, found.charts
        result.doubt = found.doubt
        _disclose(ctx, result)
        result.model_dump_json()  # what cannot be stored must fail this check, not the run
    except NotApplicable as reason:
        result.status, result.reason = "not_applicable", str(reason)
    except (Exception, SystemExit) as error:
        result = result.model_copy(
            update={
                "status": "error",
                "reason": brief(error),
                "tables": {},
                "charts": [],
                "memory": {},
                "summary": "",
            }
        )
    result.reason = result.reason and scrubbed(result.reason, ctx.features)
    result.notes = [scrubbed(note, ctx.features) for note in result.notes]
    result.seconds = round(time.perf_counter() - start, 3)
    return result


def _disclose(ctx: Context, result: CheckResult) -> None:
    if unscored := sum(call.rows for call in set(ctx.unscored)):
        result.doubt = (
            f"The model gave no finite score for {formats.plural(unscored, 'altered row')}."
        )
        result.notes.insert(
            0, f"{result.doubt} The numbers rest on the others, and cannot pass a rule."
        )
        caution = "The model gives no score for some mixtures of observed values, so checks that alter rows cannot pass."
        if caution not in ctx.cautions:
            ctx.cautions.append(caution)
    if any(WITHHELD in row for table in result.tables.values() for row in table.rows):
        result.notes.insert(
            0, f"Groups of fewer than {ctx.smallest_group} borrowers are judged, but not shown."
        )


def _tables(ctx: Context, check: Check, found: Measurement) -> dict[str, Table]:
    units = formats.PD_UNITS if ctx.output_format == "percent" else formats.OTHER_UNITS
    tables = {}
    if unknown := set(found.tables) - set(check.tables):
        raise KeyError(f"undeclared table {sorted(unknown)}")
    for name, declared in check.tables.items():
        rows = found.tables.get(name, [])
        if unknown := {column for row in rows for column in row} - {
            WITHHELD,
            *(c.name for c in declared.columns),
        }:
            raise KeyError(f"undeclared columns {sorted(unknown)} in table '{name}'")
        columns = [
            column.model_copy(update={"format": units.get(column.format, column.format)})
            for column in declared.columns
        ]
        stored = [_stored_row(row, declared.columns) for row in rows]
        if any(
            isinstance(row[c.name], str) for c in columns if c.role == "metric" for row in stored
        ):
            raise TypeError(f"a metric in table '{name}' is text")
        tables[name] = declared.model_copy(update={"columns": columns, "rows": stored})
    return tables


def _stored_row(row: Row, columns: list[Column]) -> Row:
    stored = {column.name: plain(row.get(column.name)) for column in columns}
    withheld = row.get(WITHHELD)
    if withheld is True:  # every figure but the group's size
        figures = [
            c.name
            for c in columns
            if c.format != "text" and (c.format != "flag" or c.role == "metric")
        ]
        withheld = [name for name in figures if name not in ("rows", "share")]
    if withheld:
        ends = [f"{name}_{end}" for name in withheld for end in ("low", "high")]
        stored[WITHHELD] = [name for name in stored if name in withheld or name in ends]
    return stored
