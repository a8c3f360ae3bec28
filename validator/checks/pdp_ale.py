import numpy as np
from pydantic import Field

from validator.analysis.curves import curves, feature_panel
from validator.analysis.scorer import scorer_of
from validator.analysis.values import correlation, ordinary_values
from validator.analysis.wording import about, label_of, output_unit, rows_used, scale_note
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import labels
from validator.checks.tables import DOUBT, FEATURE, info, metric, table
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import listing, percent, ratio
from validator.methods.arrays import Array, mean, share
from validator.results import Chart, Curve, Row, Series

UNRELATED = "none strongly"
MOST_LEFT_OUT = 0.25  # share of rows


class PdpAleParameters(Parameters):
    panels: int = Field(9, ge=1, le=60, description="Number of main drivers drawn.")


@check(
    "Partial dependence against ALE",
    "soundness",
    depends_on=[*SPECIAL_VALUES],
    uses_outcomes=False,
    features=table(
        "Gap between the two curves",
        FEATURE,
        info("rank", "Rank by effect", "count"),
        info("effect", "Size of effect", "ratio"),
        metric("divergence", "PDP-ALE divergence", "index"),
        info("correlated", "Correlated with"),
        DOUBT,
        printed_rows=9,
    ),
)
def pdp_ale(ctx: Context, params: PdpAleParameters) -> Measurement:
    """Whether a feature's average effect curve can be trusted.

    Partial dependence (PDP) gives every borrower every value, even in combinations that never occur. Accumulated local
    effects (ALE, after Apley and Zhu) move each borrower only within their own interval; a category's twenty commonest
    levels are ordered by how alike their borrowers are. The two part ways where correlated features interact.
    Divergence is the data-weighted root mean square gap between the centred curves, over the standard deviation of the
    model's score, on the scale on which the model adds up. The size of effect is the PDP's spread in the same unit.
    """
    found = curves(ctx)
    if not found.effects:
        raise NotApplicable("No feature takes two or more ordinary values.")
    rows: list[Row] = []
    for rank, (j, effect) in enumerate(found.effects.items(), 1):
        related = correlation(ctx)[j]
        closest = [
            k
            for k in np.argsort(-np.abs(related), kind="stable")[:4]
            if k != j and abs(related[k]) >= 0.3
        ]
        rows.append(
            {
                **about(ctx, j),
                "rank": rank,
                "effect": share(effect.size(effect.pdp), found.spread),
                "divergence": round(share(effect.size(effect.pdp - effect.ale), found.spread), 12),
                "correlated": listing(
                    f"{label_of(ctx, k)} ({ratio(related[k])})" for k in closest[:2]
                )
                or UNRELATED,
                "doubt": _rare_levels(ctx, j, effect.grid),
            }
        )
    widest = max(rows, key=lambda row: row["divergence"])
    summary = "PDP and ALE agree for every feature, so the effect curves can be read as they stand."
    if widest["divergence"] >= 0.005:
        partners = (
            ""
            if widest["correlated"] == UNRELATED
            else f"; it is correlated with {widest['correlated']}"
        )
        summary = (
            f"PDP and ALE differ most for {labels(ctx, [widest])[0]}, by "
            f"{percent(widest['divergence'])} of the score's "
            f"spread{partners}. Where the two differ, prefer ALE."
        )
    panels = []
    for j, effect in list(found.effects.items())[: params.panels]:
        anchor = mean(effect.pdp, effect.mass)
        lines = [
            Series(name=name, y=scorer_of(ctx).link.output(effect.centred(curve) + anchor))
            for name, curve in (("PDP", effect.pdp), ("ALE", effect.ale))
        ]
        panels.append(feature_panel(ctx, j, effect, lines, output_unit(ctx).name))
        panels[-1].y_format = output_unit(ctx).format
    caption = (
        f"Both curves are shown as the {output_unit(ctx).name} of a borrower with "
        "an average score. They describe the model, not causes."
    )
    remembered = {
        ctx.features[j].name: Curve(x=ctx.features[j].rounded(effect.grid), y=effect.pdp_output)
        for j, effect in found.effects.items()
        if not ctx.kinds[j].categorical and not ctx.features[j].secret
    }
    return Measurement(
        summary,
        {"features": rows},
        [Chart(kind="curves", title="Effect of the main drivers", caption=caption, panels=panels)],
        [f"On {rows_used(ctx, found.rows)}. {scale_note(ctx)}"],
        effects=remembered,
    )


def _rare_levels(ctx: Context, j: int, grid: Array) -> str | None:
    left_out = 1 - np.isin(ordinary_values(ctx, j), grid).mean() if ctx.kinds[j].categorical else 0
    if left_out <= MOST_LEFT_OUT:
        return None
    return f"The curves cover its {len(grid)} commonest levels, which leaves out {percent(left_out)} of rows."
