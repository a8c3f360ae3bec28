"""Commands that take a run to a reviewed and signed report."""

import os
import sys
from pathlib import Path

import click

from validator.cli.options import options
from validator.cli.streams import say
from validator.cli.terminal import printable

PASSWORD = "VALIDATOR_KEY_PASSWORD"


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--out", metavar="FILE", type=Path, default="review.yaml", help="A new file.")
@options("quiet")
def review(folder: Path, out: Path, quiet: bool) -> None:
    """Write a starter review, with a place for each open finding of a run."""
    from validator.store.folder import new_file
    from validator.tasks.review_starter import review_starter

    with new_file(out) as staging:
        staging.write_text(review_starter(folder), "utf-8")
    if not quiet:
        say(printable(str(out)))


@click.command(epilog=f"The key's password is taken from {PASSWORD}, a prompt or standard input.")
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--key", metavar="FILE.p12", type=Path, required=True, help="A PKCS#12 key.")
@click.option("--reason", metavar="TEXT", help="What the signature means, such as 'Approved'.")
@options("quiet")
def sign(folder: Path, key: Path, reason: str | None, quiet: bool) -> None:
    """Write report.signed.pdf, or add a signature to it."""
    from validator.store import evidence, runs, signatures

    signer = signatures.sign(folder, key, _password, reason)
    if not runs.read_run(folder).findings.decision.outcome:
        click.echo("The report holds no decision, and says that it is not yet reviewed.", err=True)
    if not quiet:
        say(printable(f"Signed by {signer}: {folder / evidence.SIGNED}"))


def _password() -> str:
    if PASSWORD in os.environ:
        return os.environ[PASSWORD]
    if sys.stdin.isatty():
        return click.prompt("The key's password", hide_input=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
