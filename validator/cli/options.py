"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = {
    "target": click.option("--target", metavar="COL", help="Outcome column, or 'none'."),
    "event": click.option(
        "--event", metavar="VALUE", help="The outcome's value that means default."
    ),
    "reference": click.option("--reference", metavar="FILE", help="The development data."),
    "score": click.option("--score", metavar="COL", help="Column of the developer's own scores."),
    "as_of": click.option(
        "--as-of", metavar="DATE", help="The last day on which outcomes are known."
    ),
    "config": click.option(
        "--config", metavar="FILE", help="Settings in YAML; `validate init` writes a starter."
    ),
    "rules": click.option(
        "--rules",
        metavar="PACK_OR_FILE",
        help="Rule pack; `validate checks` lists the built-in ones.",
    ),
    "only": click.option("--only", metavar="A,B", multiple=True, help="Run just these checks."),
    "skip": click.option("--skip", metavar="A,B", multiple=True, help="Leave these checks out."),
    "out": click.option(
        "--out", metavar="DIR", help="A new or empty folder; by default a new one here."
    ),
    "format": click.option(
        "--format",
        metavar="A,B",
        help="Any of html, pdf, xlsx, docx, junit; by default the first three.",
    ),
    "baseline": click.option("--baseline", metavar="DIR", help="An earlier run to compare with."),
    "against": click.option(
        "--against", metavar="OTHER", help="Another model file, or a column of its scores."
    ),
    "against_python": click.option(
        "--against-python", metavar="PATH", help="The interpreter of that other model."
    ),
    "waivers": click.option("--waivers", metavar="FILE", help="Accepted findings, in YAML."),
    "review": click.option(
        "--review", metavar="FILE", help="The validator's own findings and decision, in YAML."
    ),
    "seed": click.option("--seed", type=int, help="Seed of every random stream (default 0)."),
    "python": click.option(
        "--python", metavar="PATH", help="The interpreter in which the model is loaded and called."
    ),
    "trust_model": click.option(
        "--trust-model", is_flag=True, help="Load a pickle that may run code."
    ),
    "code": click.option(
        "--code", metavar="FILE.py", multiple=True, help="Defines a pickle's own classes."
    ),
    "allow_version_mismatch": click.option(
        "--allow-version-mismatch",
        is_flag=True,
        help="Go on with scores that another library version may change.",
    ),
    "fail_on": click.option(
        "--fail-on",
        type=click.Choice(["warn", "fail"]),
        default="fail",
        help="Least severity that exits with 1.",
    ),
    "json": click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
    "quiet": click.option("--quiet", is_flag=True, help="Print no progress and no summary."),
}
LOADING = ("python", "trust_model", "code", "allow_version_mismatch")


def options(*names: str) -> Callable[[Any], Any]:
    """The named options; all of them if none is named."""

    def add(command: Any) -> Any:
        for name in reversed(names or list(_OPTIONS)):
            command = _OPTIONS[name](command)
        return command

    return add
