"""Commands for audits and periodic runs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from validator.cli.options import LOADING, options
from validator.cli.streams import say
from validator.cli.terminal import printable, progress

if TYPE_CHECKING:
    from validator.tasks.batch import Batch


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.argument("model", required=False)
@click.argument("data", required=False)
@click.option(
    "--id", "expected", metavar="ID", help="The evidence id recorded when the run was made."
)
@click.option(
    "--trust",
    metavar="CERT.pem",
    type=Path,
    multiple=True,
    help="A signer's certificate, or its issuer's. Every signature must then be trusted.",
)
@options(
    "reference",
    "against",
    "against_python",
    "config",
    "rules",
    "waivers",
    "review",
    "baseline",
    *LOADING,
    "quiet",
)
def verify(
    folder: Path,
    model: str | None,
    data: str | None,
    expected: str | None,
    trust: tuple[Path, ...],
    quiet: bool,
    **given: Any,
) -> int:
    """Check a run's files and signatures; given MODEL and DATA, confirm its numbers too."""
    from validator.plan.request import Request
    from validator.store import evidence, signatures

    found, problems = evidence.inspect(folder)
    confirmed = []
    if not problems:
        confirmed.append(f"Every file matches the manifest. Evidence id: {found}")
    if expected is not None:
        if expected.strip().lower() == found:
            confirmed.append("The evidence id is the one given.")
        else:
            problems.append("The evidence id is not the one given.")
    signed = signatures.verify(folder, trust)
    confirmed += signed.confirmed
    problems += signed.problems
    if model and not problems:
        from validator.tasks.rerun import confirm

        with progress(quiet) as step:
            confirmed_by_rerun, problems = confirm(folder, Request(model, data, **given), step)
        confirmed += confirmed_by_rerun
    for problem in problems:
        say(printable(f"Problem: {problem}"))
    if not quiet:
        for line in confirmed if trust else [*confirmed, evidence.LIMITS_OF_PROOF]:
            say(printable(line))
    return 1 if problems else 0


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@options("out", "quiet")
def history(folder: Path, out: str | None, quiet: bool) -> None:
    """Write a trend report over a folder of runs."""
    from validator.report.history import history_files
    from validator.store.folder import destination, publish

    target = destination(out, "validation-history")
    files = history_files(folder, target)
    publish(files, target)
    if not quiet:
        for name in files:
            say(target / name)


@click.command()
@click.argument("inventory", type=Path)
@click.option(
    "--out",
    metavar="DIR",
    type=Path,
    required=True,
    help="The store: one folder a model, one run a batch.",
)
@click.option(
    "--label",
    metavar="NAME",
    help="Name of this batch's runs, such as 2027-Q1; by default the time.",
)
@click.option(
    "--baseline", metavar="DIR", type=Path, help="Another store to find each model's last run in."
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="Models at once; by default one a core, if memory allows.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, whose workers see the same files.",
)
@click.option(
    "--review",
    metavar="PATH",
    type=Path,
    help="A review for the models that name none; or a folder with a NAME.yaml for each.",
)
@options("as_of", "fail_on", "json", "quiet")
def batch(
    inventory: Path, out: Path, fail_on: str, as_json: bool, quiet: bool, **given: Any
) -> int:
    """Validate every model of an inventory, and write a portfolio page."""
    from validator.tasks.batch import run_batch

    with progress(quiet) as step:
        done = run_batch(inventory, out, step, **given)
    for refusal in done.refusals:
        click.echo(f"Error: {printable(refusal)}", err=True)
    if as_json:
        models = [line.model_dump() for line in done.lines]
        say(json.dumps({"page": str(done.page), "models": models}))
    elif not quiet:
        for line in done.lines:
            say(printable(f"{line.verdict:>10}  {line.name}  {line.problem}".rstrip()))
        say(printable(str(done.page)))
    return _exit_code(done, fail_on)


def _exit_code(done: Batch, fail_on: str) -> int:
    verdicts = {line.verdict for line in done.lines}
    if "fail" in verdicts:
        return 1
    if done.refusals:
        return 2
    if verdicts & {"incomplete", "error"}:
        return 3
    return 1 if fail_on in verdicts else 0
