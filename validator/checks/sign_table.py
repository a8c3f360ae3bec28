"""The part of the monotonicity check that sets each trend beside the outcomes."""

import numpy as np

from validator.analysis import signs
from validator.analysis.directions import clear_trend
from validator.analysis.risk_scale import risk_of_outcome
from validator.analysis.values import numeric_features
from validator.analysis.wording import about
from validator.checks.tables import FEATURE, correct_for_many, estimated, info, metric, table
from validator.context import Context
from validator.results import Row

REMARKS = {
    True: "With other inputs held equal, though, the outcomes bear the model out.",
    False: "Nor do they bear the model out with other inputs held equal.",
}
SIGNS = table(
    "The model's trends against the outcomes",
    FEATURE,
    info("trend", "As it rises, the score"),
    info("effect", "By (log-odds)", "ratio"),
    info("outcome_low", "Outcome at lower values", "score"),
    info("outcome_high", "At higher values", "score"),
    metric("opposing_ar", "Outcomes against the score's trend (AR)", "index", interval=True),
    info("opposing_gap", "The same in log-odds", "ratio", printed=False),
    info("remark", "In words", printed=False),
    info("p_value", "p (Holm)", "p"),
    info("borne_out", "The sign holds with other inputs equal", "flag"),
    printed_rows=0,
    depends_on=["data.target", "data.event"],
)


def sign_rows(ctx: Context) -> list[Row]:
    """The most contradicted first."""
    if ctx.data.y is None:
        return []
    outcomes = signs.outcome_rows(ctx, ctx.data.rows)
    rows = []
    for j in numeric_features(ctx):
        sign = clear_trend(ctx, j)
        if not sign:
            continue
        found = signs.evidence(ctx, outcomes, j, sign)
        if found is None:
            continue
        risk_low, risk_high = risk_of_outcome(ctx, np.array([found.low, found.high]))
        chance = found.against.p_above_zero
        row = {
            **about(ctx, j),
            "trend": "rises" if sign > 0 else "falls",
            "effect": found.effect,
            "outcome_low": found.low,
            "outcome_high": found.high,
            **estimated("opposing_ar", found.against, least=-1, most=1),
            "opposing_gap": sign * (risk_low - risk_high),
            "p_value": chance,
        }
        if chance < 0.05:
            row["borne_out"] = signs.holds_with_others_equal(ctx, j, sign)
            row["remark"] = REMARKS[row["borne_out"]]
        rows.append(row)
    correct_for_many(rows, "p_value")
    return sorted(rows, key=lambda row: -row["opposing_ar"])
