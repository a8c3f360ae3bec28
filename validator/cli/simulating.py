"""Commands for data whose truth is known."""

from pathlib import Path
from typing import Any

import click

from validator.cli.options import options
from validator.cli.streams import say
from validator.cli.terminal import progress


@click.command()
@click.option("--rows", default=10_000, show_default=True)
@click.option("--features", default=20, show_default=True)
@click.option("--default-rate", default=0.05, show_default=True)
@click.option("--correlation", default=0.1, show_default=True, help="Mean over all pairs.")
@click.option(
    "--top-correlation",
    type=float,
    help="Among the ten most important features; by default the same.",
)
@click.option(
    "--overlap",
    type=(float, float),
    metavar="LOW HIGH",
    help="Of the defaults' and non-defaults' distributions.",
)
@click.option(
    "--noise", type=(float, float), metavar="LOW HIGH", help="Share of values given noise."
)
@click.option(
    "--corruption", type=(float, float), metavar="LOW HIGH", help="Share of values shuffled."
)
@click.option(
    "--sparsity", type=(float, float), metavar="LOW HIGH", help="Share of values left empty."
)
@click.option("--seed", type=click.IntRange(0), default=0)
@options("out")
def simulate(out: str | None, **given: Any) -> None:
    """Write data with known importances: data.parquet and truth.csv."""
    from validator.methods import simulation
    from validator.store.folder import destination, publish

    target = destination(out, "simulation")
    chosen = {name: value for name, value in given.items() if value is not None}
    made = simulation.simulate(**chosen)
    files = {
        "data.parquet": made.data.to_parquet(index=False),
        "truth.csv": made.truth.to_csv(index=False).encode(),
    }
    publish(files, target)
    say("\n".join(str(target / name) for name in files))


@click.command()
@click.option("--datasets", type=click.IntRange(1), default=30, show_default=True)
@click.option("--rows", type=click.IntRange(2000), default=20_000, show_default=True)
@click.option("--features", type=click.IntRange(2), default=20, show_default=True)
@click.option("--default-rate", type=float, help="By default drawn between 3% and 7%.")
@click.option(
    "--correlation", type=float, help="Mean over all pairs; by default several, from 0 to 0.9."
)
@click.option("--top-correlation", type=float, help="Among the ten most important features.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--out", metavar="DIR", type=Path, help="A new folder, or that of a study to resume.")
@options("quiet")
def study(out: Path | None, quiet: bool, datasets: int, **design: Any) -> None:
    """Measure how well SHAP and permutation importance recover known importances."""
    from validator.store.folder import fresh_name
    from validator.tasks.study import Design, run_study

    with progress(quiet) as step:
        lines = run_study(Design(**design), datasets, out or fresh_name("study"), step)
    if not quiet:
        for line in lines:
            say(line)
