"""Progress on stderr, and the summary on stdout."""

import datetime
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from validator.cli.streams import prints_to_stderr, say

if TYPE_CHECKING:
    from validator.validation import Validation

COLOURS = {
    "pass": "green",
    "warn": "yellow",
    "fail": "red",
    "incomplete": "magenta",
    "waived": "blue",
}


def printable(text: str) -> str:
    """Users' text cannot steer the terminal."""
    return "".join(
        character if character.isprintable() or character == "\n" else " " for character in text
    )


@contextmanager
def progress(quiet: bool) -> Iterator[Callable[[str], None]]:
    """For the time in which a command works. Whatever prints meanwhile is not the command's output."""
    with prints_to_stderr(), _steps(quiet) as step:
        yield step


@contextmanager
def _steps(quiet: bool) -> Iterator[Callable[[str], None]]:
    if quiet:
        yield lambda step: None
    elif not sys.stderr.isatty():
        yield lambda step: click.echo(
            f"{datetime.datetime.now():%H:%M:%S} {printable(step)}", err=True
        )
    else:
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("Starting") as status:
            yield lambda step: status.update(Text(printable(step)))


def summarise(validation: "Validation", quiet: bool, as_json: bool) -> int:
    from validator.policy.findings import JudgedRun
    from validator.report.digest import issues

    run, judged = validation.results.run, validation.findings
    cautions = [run.sample_note] * (run.sample_status == "in_sample") + run.cautions
    for notice in validation.notices:
        click.echo(notice, err=True)
    if as_json:
        say(
            json.dumps(
                {
                    "verdict": validation.verdict,
                    "exit_code": validation.exit_code,
                    "model": run.model_name,
                    "folder": str(validation.folder),
                    "files": list(map(str, validation.files)),
                    "evidence_id": validation.evidence_id,
                    "incomplete_because": judged.incomplete_because,
                    "counts": {
                        status: judged.count(status)
                        for status in ("fail", "warn", "waived", "pass", "not_assessed")
                    },
                    "findings": [
                        f.model_dump(include={"id", "status", "value", "message", "trend"})
                        for f in judged.findings
                        if f.open
                    ],
                    "assumptions": run.assumptions,
                    "cautions": cautions,
                }
            )
        )
    elif not quiet:
        for word, texts in (
            ("Assumed", run.assumptions),
            ("Caution", cautions + judged.waiver_notes),
            ("Incomplete", judged.incomplete_because),
        ):
            for text in texts:
                say(printable(f"{word}: {text}"))
        found = issues(JudgedRun(results=validation.results, findings=judged))
        say(
            click.style(
                f"\nVerdict: {validation.verdict.upper()}",
                fg=COLOURS[validation.verdict],
                bold=True,
            )
        )
        for issue in found[:5]:
            status = click.style(f"{issue.worst.status:>6}", fg=COLOURS[issue.worst.status])
            say(f"{status}  {printable(f'{issue.title}. {issue.worst.message}')}")
        if found[5:]:
            say(f"        and {len(found) - 5} more in the report")
        say(
            "\n" + "\n".join(str(path) for path in validation.files if path.name != "baseline.json")
        )
        say(f"Evidence id, to record elsewhere: {validation.evidence_id}")
    return validation.exit_code
