"""The one command that installs anything."""

from pathlib import Path

import click

from validator.cli.streams import say
from validator.cli.terminal import printable, progress


@click.command()
@click.argument("model", type=Path)
@click.option("--out", metavar="DIR", type=Path, required=True, help="A new or empty folder.")
@click.option("--python", metavar="PATH", help="The Python to build on; by default one that suits.")
@click.option(
    "--pin",
    "pins",
    metavar="LIBRARY==VERSION",
    multiple=True,
    help="A version that the file does not record.",
)
@click.option(
    "--installer", type=click.Choice(["uv", "pip"]), help="By default uv, if it is on PATH."
)
def env(
    model: Path, out: Path, python: str | None, pins: tuple[str, ...], installer: str | None
) -> None:
    """Build an environment with the model's library versions, and print its interpreter."""
    from validator.tasks.environment.building import build
    from validator.tasks.environment.requirements import choose

    choice = choose(model, pins)
    _remark(choice.explanation())
    with progress(quiet=False) as step:
        built = build(choice, out, python, installer, step)
    _remark(f"Installed on {built.base}: {', '.join(built.installed)}.")
    _remark("Give this interpreter to: validate MODEL DATA --python PATH")
    say(built.interpreter)


def _remark(text: str) -> None:
    """Stdout holds the interpreter alone, for scripts."""
    click.echo(printable(text), err=True)
