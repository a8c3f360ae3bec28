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
from validator.methods.arrays import Z95, mean
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate
from validator.methods.scorers import AdditiveScorer
from validator.methods.simulation import simulate
from validator.methods.trees.scorer import TreeScorer
from validator.results import Row
from validator.studies.explainers import EXPLAINERS, MODELS, recover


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
    """How far this report's rankings of features can be trusted. It tests the explainers, not the model.

    Data sets with a known ranking are simulated to match this case in rows, features (up to 60), default rate and mean
    absolute correlation. A model of the same family (boosted trees, logistic regression, or a neural network for any
    other) is fitted to each and explained by the code that made this report. Rank-biased overlap (persistence 0.9)
    compares the recovered order with the true one, and agreement in magnitude is the correlation of the importances
    with the true strengths. The intervals are over data sets. Real data may be harder than these.
    """
    ctx.need_classifier()
    outcomes, features = ctx.outcomes, int(np.clip(len(ctx.features), 2, 60))
    kind = (
        "xgboost"
        if isinstance(scorer_of(ctx), TreeScorer)
        or "CatBoost" in ctx.scoring.model.description.kind
        else "logistic"
        if isinstance(scorer_of(ctx), AdditiveScorer)
        else "network"
    )
    rate = float(np.clip(mean(outcomes.y, outcomes.weight), 0.01, 0.5))
    known = len(outcomes) + (len(ctx.reference.score) if ctx.inputs.reference else 0)
    rows = int(max(min(known, params.most_rows), 100 / rate))
    pairs = np.abs(correlation(ctx))[np.triu_indices(len(ctx.features), 1)]
    related = float(min(0.95, pairs.mean())) if len(pairs) else 0.0
    seeds = ctx.rng("explainer study").integers(2**31, size=params.datasets).tolist()
    trials = pd.DataFrame(
        [
            row
            for seed in seeds
            for row in recover(simulate(rows, features, rate, related, seed=seed), kind, seed)
        ]
    )
    lines: list[Row] = []
    for name, own in trials.groupby("explainer", sort=False):
        line = {
            "explainer": EXPLAINERS[str(name)],
            "datasets": len(own),
            "auc": own["auc"].mean(),
            "top_five": np.mean(
                [sum(rank <= 5 for rank in ranks[:5]) for ranks in own["recovered_ranks"]]
            ),
        }
        for column in ("rank_overlap", "magnitude"):
            average = mean_estimate(own[column].to_numpy(), np.ones(len(own)))
            line |= estimated(
                column,
                Estimate(average.value, average.error * stdtrit(len(own) - 1, 0.975) / Z95),
                -1,
                1,
            )
        lines.append(line)
    return Measurement(
        "On simulated data like these, SHAP recovers the true ranking with an "
        f"overlap of {ratio(lines[0]['rank_overlap'])} and permutation "
        f"importance with {ratio(lines[1]['rank_overlap'])}, where 1 is "
        "perfect. This tests the explainers, not the model.",
        {"explainers": lines},
        [
            bars(
                "Overlap with the true ranking",
                [line["explainer"] for line in lines],
                lines,
                {"rank_overlap": ""},
                "Rank-biased overlap",
                "real",
            )
        ],
        [
            f"{MODELS[kind]} on {rows:,} rows, {features} features, {percent(rate)} "
            f"defaults and a mean correlation of {ratio(related)}."
        ],
    )
