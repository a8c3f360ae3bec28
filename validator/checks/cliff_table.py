"""The part of the robustness check that sets the score's steps beside the outcomes."""

from validator.analysis.cliffs import cliffs
from validator.analysis.risk_scale import unit_of_risk
from validator.analysis.wording import about, move_in_words
from validator.checks.tables import FEATURE, correct_for_many, estimated, info, metric, table
from validator.context import Context
from validator.results import Row

CLIFFS = table(
    "Steps in the score",
    FEATURE,
    info("place", "Where"),
    info("step", "The model's step", "ratio"),
    info("observed_step", "The outcomes' step", "ratio"),
    info("unit", "Unit", printed=False),
    metric("unsupported_step", "Step that the outcomes do not make", "ratio", interval=True),
    info("unsupported_share", "As a share of the step", "percent", printed=False),
    info("p_value", "p (Holm)", "p"),
    printed_rows=0,
)


def cliff_rows(ctx: Context) -> list[Row]:
    """One for each numeric feature: its least supported step, if it has any."""
    if ctx.data.y is None:
        return []
    rows = []
    for j, found in cliffs(ctx).items():
        if not found:
            rows.append({**about(ctx, j), "unsupported_step": 0.0})
            continue
        cliff = max(found, key=lambda cliff: cliff.unsupported.low)
        chance = cliff.unsupported.p_above_zero
        row = {
            **about(ctx, j),
            "place": move_in_words(ctx, j, cliff.between),
            "step": cliff.step,
            "observed_step": cliff.observed,
            "unit": unit_of_risk(ctx),
            **estimated("unsupported_step", cliff.unsupported),
            "unsupported_share": cliff.unsupported.value / abs(cliff.step),
            "p_value": min(1, len(found) * chance),
        }
        rows.append(row)
    correct_for_many(rows, "p_value")
    return sorted(rows, key=lambda row: -row["unsupported_step"])
