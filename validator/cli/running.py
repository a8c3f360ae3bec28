"""Commands that validate a model, or use its validation."""

import contextlib
import tempfile
from pathlib import Path
from typing import Any

import click

from validator.cli.options import LOADING, options
from validator.cli.streams import prints_to_stderr, say
from validator.cli.terminal import printable, progress, summarise


@click.command(hidden=True)
@click.argument("model")
@click.argument("data", required=False)
@options()
def run(model: str, data: str | None, quiet: bool, as_json: bool, **given: Any) -> int:
    """Run the checklist, judge it and write the report."""
    from validator.errors import InputError, did_you_mean
    from validator.model.process import started_ahead

    if data is None and not Path(model).exists() and not Path(model).suffix:
        group: Any = click.get_current_context().find_root().command
        raise InputError(
            f"'{model}' is neither a file nor a command." + did_you_mean(model, group.commands)
        )
    host = started_ahead(model, given["python"]) if data else contextlib.nullcontext()
    with host, progress(quiet) as step:
        from validator import api
        from validator.plan.request import Request

        validation = api.run(Request(model, data, **given), step)
    return summarise(validation, quiet, as_json)


@click.command()
@options("out", "format", "json", "quiet")
def demo(out: str | None, format: str | None, quiet: bool, as_json: bool) -> int:
    """Make a corporate portfolio and a model, then validate them."""
    from validator import api
    from validator.plan.request import Request
    from validator.store import folder
    from validator.studies.portfolio import demo_files

    target = folder.destination(out, "demo")
    request = Request(
        "model.pkl", "data.parquet", config="validation.yaml", out=target.resolve(), format=format
    )
    with progress(quiet) as step, tempfile.TemporaryDirectory() as scratch:
        step("Simulating the portfolio and fitting XGBoost")
        files = demo_files()
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
        with contextlib.chdir(scratch):  # so that the recorded command works in the output folder
            validation = api.run(request, step, files)
    return summarise(validation, quiet, as_json)


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@options(
    "out", "rules", "config", "waivers", "review", "baseline", "format", "fail_on", "json", "quiet"
)
def report(folder: Path, quiet: bool, as_json: bool, **given: Any) -> int:
    """Judge and render saved results again; needs no model or data."""
    from validator import api
    from validator.plan.request import Request

    with prints_to_stderr():
        validation = api.rejudge(folder, Request(**given))
    return summarise(validation, quiet, as_json)


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--out", metavar="FILE.csv", type=Path, required=True, help="A new file.")
@options("config", "target", "event", "score", "seed", *LOADING, "quiet")
def reasons(model: str, data: str, out: Path, quiet: bool, **given: Any) -> None:
    """Write every row's PD, grade and reasons to a CSV file."""
    from validator.plan.request import Request
    from validator.store.folder import new_file
    from validator.tasks.reasons import write_reasons
    from validator.usercode import importing

    with progress(quiet) as step, new_file(out) as staging, importing.session():
        notes = write_reasons(Request(model, data, **given), staging, step)
    if not quiet:
        for line in [*notes, str(out)]:
            say(printable(line))
