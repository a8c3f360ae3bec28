from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtrit

from validator.analysis.scorer import scorer_of
from validator.analysis.values import correlation
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import estimated, info, key, metric, table
from validator.context import Context
from validator.formats import percent, ratio
from validator.methods.arrays import Z95, Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate
from validator.methods.scorers import AdditiveScorer
from validator.methods.simulation import simulate
from validator.results import Chart, Row
from validator.studies.explainers import EXPLAINERS, MODELS, recover


@dataclass(frozen=True)
class Design:
    """What the simulated data sets and their models share with this case."""

    family: str  # a key of MODELS
    rows: int
    features: int
    default_rate: float
    correlation: float


class AccuracyParameters(Parameters):
    datasets: int = Field(5, ge=2, le=250, description="Simulated data sets.")
    most_rows: int = Field(
        30_000, ge=2000, le=1_000_000, description="Upper limit on the rows of each."
    )


@check(
    "Accuracy of the explainers",
    "explanations",
    by_default=False,
    explainers=table(
        "Recovery of a known ranking",
        key("explainer", "Explainer"),
        info("datasets", "Data sets", "count"),
        metric("rank_overlap", "Rank-biased overlap", "ratio", interval=True),
        metric("magnitude", "Agreement in magnitude", "ratio", interval=True),
        info("top_five", "Of the true top five, found", "ratio"),
        info("auc", "Simulated models' AUC", "index"),
    ),
)
def explainer_accuracy(ctx: Context, params: AccuracyParameters) -> Measurement:
    """How far this report's rankings of features can be trusted. It tests the explainers, not the
    model.

    Data sets with a known ranking are simulated to match this case in rows, features (up to 60),
    default rate and mean absolute correlation. A model of the same family (boosted trees, logistic
    regression, or a neural network for any other) is fitted to each and explained by the code that
    made this report. Rank-biased overlap (persistence 0.9) compares the recovered order with the
    true one, and agreement in magnitude is the correlation of the importances with the true
    strengths. The intervals are over data sets. Real data may be harder than these.
    """
    ctx.need_classifier()
    design = _design(ctx, params.most_rows)
    seeds = ctx.rng("explainer study").integers(2**31, size=params.datasets).tolist()
    by_explainer = _trials(design, seeds).groupby("explainer", sort=False)
    lines = [_explainer_row(str(name), trials) for name, trials in by_explainer]
    return Measurement(
        summary=_summary(lines),
        tables={"explainers": lines},
        charts=[_chart(lines)],
        notes=[_note(design)],
    )


def _design(ctx: Context, most_rows: int) -> Design:
    outcomes = ctx.outcomes
    family = _family(ctx)
    default_rate = float(np.clip(mean(outcomes.y, outcomes.weight), 0.01, 0.5))
    known = len(outcomes)
    if ctx.inputs.reference:
        known += len(ctx.reference.score)
    fewest_rows = 100 / default_rate  # a hundred defaults
    return Design(
        family=family,
        rows=int(max(min(known, most_rows), fewest_rows)),
        features=int(np.clip(len(ctx.features), 2, 60)),
        default_rate=default_rate,
        correlation=_mean_correlation(ctx),
    )


def _family(ctx: Context) -> str:
    scorer = scorer_of(ctx)
    if ctx.scoring.model.description.is_tree_ensemble:
        return "xgboost"
    if isinstance(scorer, AdditiveScorer):
        return "logistic"
    return "network"


def _mean_correlation(ctx: Context) -> float:
    pairs = np.abs(correlation(ctx))[np.triu_indices(len(ctx.features), 1)]
    if not len(pairs):
        return 0.0
    return float(min(0.95, pairs.mean()))


def _trials(design: Design, seeds: list[int]) -> pd.DataFrame:
    """One row for each data set and explainer."""
    trials = []
    for seed in seeds:
        data = simulate(
            design.rows, design.features, design.default_rate, design.correlation, seed=seed
        )
        trials += recover(data, design.family, seed)
    return pd.DataFrame(trials)


def _explainer_row(name: str, trials: pd.DataFrame) -> Row:
    found = [sum(rank <= 5 for rank in ranks[:5]) for ranks in trials["recovered_ranks"]]
    row = {
        "explainer": EXPLAINERS[name],
        "datasets": len(trials),
        "auc": trials["auc"].mean(),
        "top_five": np.mean(found),
    }
    for column in ("rank_overlap", "magnitude"):
        row |= estimated(column, _mean_of_few(trials[column].to_numpy()), least=-1, most=1)
    return row


def _mean_of_few(values: Array) -> Estimate:
    """The error is widened so that the usual interval is Student's."""
    average = mean_estimate(values, np.ones(len(values)))
    return Estimate(average.value, average.error * stdtrit(len(values) - 1, 0.975) / Z95)


def _summary(lines: list[Row]) -> str:
    by_shap = ratio(lines[0]["rank_overlap"])
    by_permutation = ratio(lines[1]["rank_overlap"])
    return (
        "On simulated data like these, SHAP recovers the true ranking with an "
        f"overlap of {by_shap} and permutation importance with {by_permutation}, "
        "where 1 is perfect. This tests the explainers, not the model."
    )


def _note(design: Design) -> str:
    return (
        f"{MODELS[design.family]} on {design.rows:,} rows, {design.features} features, "
        f"{percent(design.default_rate)} defaults and a mean correlation of "
        f"{ratio(design.correlation)}."
    )


def _chart(lines: list[Row]) -> Chart:
    return bars(
        "Overlap with the true ranking",
        [line["explainer"] for line in lines],
        lines,
        columns={"rank_overlap": ""},
        axis="Rank-biased overlap",
        form="real",
    )
