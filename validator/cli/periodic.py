"""Commands for audits and periodic runs."""

from pathlib import Path
from typing import Any

import click

from validator.cli.options import LOADING, options
from validator.cli.streams import say
from validator.cli.terminal import printable, progress


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.argument("model", required=False)
@click.argument("data", required=False)
@click.option(
    "--id", "expected", metavar="ID", help="The evidence id recorded when the run was made."
)
@options("reference", "config", "rules", "waivers", "baseline", *LOADING, "quiet")
def verify(
    folder: Path,
    model: str | None,
    data: str | None,
    expected: str | None,
    quiet: bool,
    **given: Any,
) -> int:
    """Check a run's files; given MODEL and DATA, run it again and confirm the numbers."""
    from validator.plan.request import Request
    from validator.store import evidence

    found, problems = evidence.inspect(folder)
    lines = [] if problems else [f"Every file matches the manifest. Evidence id: {found}"]
    if expected is not None:
        matches = expected.strip().lower() == found
        (lines if matches else problems).append(
            f"The evidence id {'is' if matches else 'is not'} the one given."
        )
    if model and not problems:
        from validator.tasks.rerun import confirm

        with progress(quiet) as step:
            lines_of_rerun, problems = confirm(folder, Request(model, data, **given), step)
        lines += lines_of_rerun
    for line in [f"Problem: {problem}" for problem in problems] + (
        [] if quiet else [*lines, evidence.LIMITS_OF_PROOF]
    ):
        say(printable(line))
    return int(bool(problems))


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@options("out", "quiet")
def history(folder: Path, out: str | None, quiet: bool) -> None:
    """Write a trend report over a folder of runs."""
    from validator.report.history import history_files
    from validator.store.folder import ensure_free, fresh_name, publish

    target = Path(out) if out else fresh_name("validation-history")
    ensure_free(target)
    files = history_files(folder)
    publish(files, target)
    for name in [] if quiet else files:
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
    "--workers", type=click.IntRange(1), help="Models at once; by default one for every two cores."
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, whose workers see the same files.",
)
@options("fail_on", "json", "quiet")
def batch(
    inventory: Path, out: Path, fail_on: str, as_json: bool, quiet: bool, **given: Any
) -> int:
    """Validate every model of an inventory, and write a portfolio page."""
    import json

    from validator.tasks.batch import run_batch

    with progress(quiet) as step:
        lines, page, refusals = run_batch(inventory, out, step, **given)
    for refusal in refusals:
        click.echo(f"Error: {printable(refusal)}", err=True)
    if as_json:
        say(json.dumps({"page": str(page), "models": [line.model_dump() for line in lines]}))
    elif not quiet:
        for line in lines:
            say(printable(f"{line.verdict:>10}  {line.name}  {line.problem}".rstrip()))
        say(printable(str(page)))
    verdicts = {line.verdict for line in lines}
    if "fail" in verdicts:
        return 1
    if refusals:
        return 2
    if verdicts & {"incomplete", "error"}:
        return 3
    return int(fail_on == "warn" and "warn" in verdicts)
