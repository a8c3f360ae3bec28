"""Progress on stderr, and the summary on stdout."""

import datetime
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from validator.cli.streams import prints_to_stderr, say
from validator.formats import one_line

if TYPE_CHECKING:
    from validator.policy.findings import Status
    from validator.validation import Validation

MOST_FINDINGS = 5
COLOURS = {
    "pass": "green",
    "warn": "yellow",
    "fail": "red",
    "incomplete": "magenta",
    "waived": "blue",
    "note": "cyan",
}


def printable(text: str) -> str:
    """Users' text cannot steer the terminal."""
    return "\n".join(map(one_line, text.split("\n")))


@contextmanager
def progress(quiet: bool) -> Iterator[Callable[[str], None]]:
    """While a command works, whatever prints is not the command's output."""
    with prints_to_stderr(), _steps(quiet) as step:
        yield step


@contextmanager
def _steps(quiet: bool) -> Iterator[Callable[[str], None]]:
    if quiet:
        yield lambda step: None
    elif not sys.stderr.isatty():
        yield _log_step
    else:
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("Starting") as status:
            yield lambda step: status.update(Text(printable(step)))


def _log_step(step: str) -> None:
    click.echo(f"{datetime.datetime.now():%H:%M:%S} {printable(step)}", err=True)


def summarise(validation: Validation, quiet: bool, as_json: bool) -> int:
    """Prints what a run found, and returns its exit code."""
    for notice in validation.notices:
        click.echo(notice, err=True)
    if as_json:
        say(json.dumps(_as_data(validation)))
    elif not quiet:
        _say_reservations(validation)
        _say_findings(validation)
        _say_files(validation)
    return validation.exit_code


def _cautions(validation: Validation) -> list[str]:
    from validator.report.digest import cautions_of

    run = validation.results.run
    cautions = cautions_of(validation.findings) + run.cautions
    if run.sample_status == "in_sample":
        return [run.sample_note, *cautions]
    return cautions


def _as_data(validation: Validation) -> dict[str, Any]:
    run, judged = validation.results.run, validation.findings
    statuses: tuple[Status, ...] = ("fail", "warn", "waived", "note", "pass", "not_assessed")
    fields = {"id", "status", "value", "message", "trend", "cause", "voids_evidence"}
    fields |= {"size", "tried", "cleared_by"}
    raised = [finding for finding in judged.findings if finding.open]
    noted = [finding for finding in judged.findings if finding.status == "note"]
    return {
        "verdict": validation.verdict,
        "exit_code": validation.exit_code,
        "model": run.model_name,
        "folder": str(validation.folder),
        "files": [str(path) for path in validation.files],
        "evidence_id": validation.evidence_id,
        "incomplete_because": judged.incomplete_because,
        "counts": {status: judged.count(status) for status in statuses},
        "findings": [finding.model_dump(include=fields) for finding in raised],
        "notes": [finding.model_dump(include=fields) for finding in noted],
        "decision": judged.decision.outcome,
        "own_findings": [own.model_dump(mode="json") for own in judged.own],
        "overdue": judged.overdue,
        "assumptions": run.assumptions,
        "cautions": _cautions(validation),
    }


def _say_reservations(validation: Validation) -> None:
    reservations = {
        "Assumed": validation.results.run.assumptions,
        "Caution": _cautions(validation) + validation.findings.waiver_notes,
        "Incomplete": validation.findings.incomplete_because,
        "Not assessed": _not_assessed(validation),
    }
    for label, texts in reservations.items():
        for text in texts:
            say(printable(f"{label}: {text}"))


def _not_assessed(validation: Validation) -> list[str]:
    """Each reason says what to give the next run."""
    titles: dict[str, list[str]] = {}
    for check in validation.results.checks.values():
        if check.status == "not_applicable" and check.expected and not check.needs_model:
            titles.setdefault(check.reason or "", []).append(check.title)
    return [f"{', '.join(own)}. {reason}" for reason, own in titles.items()]


def _say_findings(validation: Validation) -> None:
    from validator.report.digest import issues, what_goes_with
    from validator.report.outline.review import DECISIONS, own_tally

    verdict = validation.verdict
    say(click.style(f"\nVerdict: {verdict.upper()}", fg=COLOURS[verdict], bold=True))
    judged = validation.findings
    if judged.review or judged.own or judged.overdue:
        line = f"Decision: {DECISIONS[judged.decision.outcome]}. {judged.decision_note}"
        say(f"{line.strip()} {own_tally(judged)}".strip())
    found = issues(judged)
    for issue in found[:MOST_FINDINGS]:
        status = click.style(f"{issue.gravest.level:>6}", fg=COLOURS[issue.gravest.level])
        finding = f"{issue.title}. {issue.worst.message}"
        if issue.symptoms:
            finding += f" {what_goes_with(issue)}"
        say(f"{status}  {printable(finding)}")
    if len(found) > MOST_FINDINGS:
        say(f"        and {len(found) - MOST_FINDINGS} more in the report")


def _say_files(validation: Validation) -> None:
    say("")
    for path in validation.files:
        if path.name != "baseline.json":
            say(path)
    say(f"Evidence id, to record elsewhere: {validation.evidence_id}")
