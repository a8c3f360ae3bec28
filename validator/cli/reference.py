"""Commands that explain the tool and help to set it up."""

import json
from pathlib import Path
from typing import Any

import click

from validator.cli.options import LOADING, options
from validator.cli.streams import prints_to_stderr, say
from validator.cli.terminal import printable
from validator.errors import InputError, did_you_mean


@click.command()
@click.argument("model")
@click.argument("data", required=False)
@click.option(
    "--out",
    metavar="FILE",
    type=Path,
    default="validation.yaml",
    show_default=True,
    help="A new file.",
)
@options("target", "event", "score", *LOADING)
def init(model: str, data: str | None, out: Path, **given: Any) -> None:
    """Write a commented validation.yaml for this model."""
    from validator.plan.request import Request
    from validator.store.folder import new_file
    from validator.tasks.starter import STUB, starter
    from validator.usercode import importing

    with prints_to_stderr(), new_file(out) as staging, importing.session():
        written = starter(Request(model, data, **given), out.parent)
        staging.write_text(written.config, "utf-8")
        if written.stub:
            with new_file(out.with_name(STUB)) as stub:
                stub.write_text(written.stub, "utf-8")
    if written.doubt:
        say(printable(written.doubt))
    if written.stub:
        say(f"Wrote {out.with_name(STUB)}. Fill in the inputs that the data lack.")
    say(f"Wrote {out}. Edit it, then add --config {out} to the command.")


@click.command()
@click.argument("name", required=False)
def checks(name: str | None) -> None:
    """List the checks, or explain one: method, parameters, metrics."""
    from validator.checks import BUILT_IN
    from validator.policy.packs import built_in_packs
    from validator.tasks.manual import describe_check

    if name is None:
        for check in BUILT_IN.values():
            purpose = " ".join(check.method.split("\n\n")[0].split())
            remark = "" if check.by_default else " (Off by default.)"
            say(f"{check.name:<20} {purpose}{remark}")
        say(f"\nRule packs: {', '.join(built_in_packs())}")
    elif name in BUILT_IN:
        say(describe_check(BUILT_IN[name]))
    else:
        raise InputError(f"There is no check '{name}'." + did_you_mean(name, BUILT_IN))


@click.command()
@click.argument(
    "kind",
    type=click.Choice(["config", "rules", "waivers", "review", "inventory", "results", "findings"]),
)
def schema(kind: str) -> None:
    """Print the JSON Schema of a file that the tool reads or writes."""
    from validator.tasks.manual import json_schema

    say(json.dumps(json_schema(kind), indent=1))
