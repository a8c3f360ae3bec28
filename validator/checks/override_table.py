"""The rating scale's table of overrides."""

import numpy as np

from validator.analysis.decision import scale
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    ROWS,
    estimated,
    info,
    metric,
    proportion,
    table,
)
from validator.context import Context
from validator.data.grades import NO_GRADE
from validator.formats import index, percent
from validator.methods.arrays import Array, mean
from validator.results import Row

OVERRIDES = table(
    "Overrides",
    info("recorded", "Overrides are recorded", "flag", printed=False),
    ROWS,
    DEFAULTS,
    metric("override_share", "Overridden", "percent", interval=True),
    info("to_better", "To a better grade", "percent"),
    info("to_worse", "To a worse grade", "percent"),
    info("auc_before", "AUC before", "index"),
    info("auc_after", "AUC after", "index"),
    metric("override_gain", "Gain in AUC", "index", interval=True),
    info("gain_p", "p", "p"),
    DOUBT,
    depends_on=["data.grade_before_override"],
)
NOT_RECORDED = "It needs the earlier grades, from data.grade_before_override in the config."


def overrides(ctx: Context) -> Row:
    before = ctx.data.ratings.before_override
    if before is None:
        return {"recorded": False, "doubt": NOT_RECORDED}
    if not scale(ctx).declared:
        return {"recorded": True, "doubt": "It needs the final grades, from data.grade."}
    rows = ctx.data.everyone
    final = scale(ctx).of(rows)
    before = np.where(before == NO_GRADE, final, before)
    return {
        "recorded": True,
        "rows": len(rows),
        **proportion("override_share", final != before, rows.weight, rows.cluster),
        "to_better": mean(final < before, rows.weight),
        "to_worse": mean(final > before, rows.weight),
        **_effect_on_ranking(ctx, before, final),
    }


def _effect_on_ranking(ctx: Context, before: Array, final: Array) -> Row:
    rows = ctx.data.outcomes
    if not rows.both_classes:
        return {}
    earlier = rows.ranking(before[rows.index])
    later = rows.ranking(final[rows.index])
    gain = later.auc_over(earlier)
    return {
        "defaults": rows.defaults,
        "auc_before": earlier.auc.value,
        "auc_after": later.auc.value,
        **estimated("override_gain", gain),
        "gain_p": gain.p_value,
    }


def override_sentence(row: Row) -> str:
    if "override_share" not in row:
        return ""
    sentence = (
        f"{percent(row['override_share'])} of grades are overridden: "
        f"{percent(row['to_better'])} to a better one and {percent(row['to_worse'])} to a worse."
    )
    if "override_gain" in row:
        sentence += f" AUC goes from {index(row['auc_before'])} to {index(row['auc_after'])}."
    return sentence
