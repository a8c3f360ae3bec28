"""The `validate` command. Libraries are imported inside commands, so that --help is instant."""

import gc
import os
import signal
import sys
import traceback
from typing import Any

import click

from validator import __version__
from validator.cli import (
    environment,
    periodic,
    reference,
    running,
    signing_off,
    simulating,
    streams,
)
from validator.cli.terminal import printable
from validator.errors import InputError, NotApplicable, brief

INTERRUPTED = 130


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Anything but a command's name starts the main job."""
        if args and args[0] not in (*self.commands, "--help", "-h", "--version"):
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        running.run.format_options(ctx, formatter)
        self.format_commands(ctx, formatter)


@click.group(
    cls=_Commands,
    options_metavar="",
    subcommand_metavar="MODEL DATA [OPTIONS] | COMMAND ...",
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=(
        "Exit codes: 0 pass or warn; 1 a rule failed; 2 bad input; "
        "3 incomplete or internal error; 130 interrupted."
    ),
)
@click.version_option(__version__, prog_name="credit-model-validator")
def commands() -> None:
    """Validate a credit-risk model, judge it by rules and write a report.

    \b
      validate model.pkl data.parquet
      validate scores.csv --score pd
    """


for _command in (
    running.run,
    running.demo,
    reference.init,
    environment.env,
    reference.checks,
    running.report,
    signing_off.review,
    signing_off.sign,
    running.reasons,
    simulating.simulate,
    simulating.study,
    periodic.verify,
    periodic.history,
    periodic.batch,
    reference.schema,
):
    commands.add_command(_command)


def exit_code(args: list[str] | None = None) -> int:
    """Click's own exit codes are replaced: a crash must never read as a failed model."""
    try:
        return commands.main(args, "validate", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except (InputError, NotApplicable) as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        return 2
    except click.Abort, KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    except (Exception, SystemExit) as error:
        if os.environ.get("VALIDATOR_DEBUG"):
            traceback.print_exc()
        click.echo(f"Internal error: {brief(error)}. Set VALIDATOR_DEBUG=1 to see where.", err=True)
        return 3


def main() -> None:
    def interrupt(*_: Any) -> None:
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)  # a scheduler's stop cleans up as Ctrl-C does
    streams.protect()
    # Idle BLAS threads would otherwise spin on a core for a tenth of a second after every product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Imports and page layout make millions of objects, and little garbage.
    gc.set_threshold(100_000)
    code = exit_code()
    if code == INTERRUPTED:
        # A refit may still be running in native code, which an orderly exit could crash.
        sys.stdout.flush()
        os._exit(code)
    gc.freeze()  # spares the exit a last search of all those objects
    sys.exit(code)
