import numpy as np
from pydantic import Field

from validator.analysis.curves import curves, curves_before_step, feature_panel
from validator.analysis.scorer import structure_of
from validator.analysis.values import correlation, ordinary_values
from validator.analysis.wording import about, label_of, output_unit, rows_used, scale_note
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import labels
from validator.checks.tables import DOUBT, FEATURE, info, metric, table
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import listing, percent, ratio
from validator.methods.arrays import Array, mean, share
from validator.methods.effects import Effect
from validator.results import Chart, Curve, Panel, Row, Series

UNRELATED = "none strongly"
MOST_LEFT_OUT = 0.25  # share of rows
LEAST_CORRELATION = 0.3  # that is named
LEAST_DIVERGENCE = 0.005  # that is named


class PdpAleParameters(Parameters):
    panels: int = Field(9, ge=1, le=60, description="Number of main drivers drawn.")


@check(
    "Partial dependence against ALE",
    "soundness",
    explainer=True,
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

    Partial dependence (PDP) gives every borrower every value, even in combinations that never
    occur. Accumulated local effects (ALE, after Apley and Zhu) move each borrower only within their
    own interval; a category's twenty commonest levels are ordered by how alike their borrowers are.
    The two part ways where correlated features interact. Divergence is the data-weighted root mean
    square gap between the centred curves, over the standard deviation of the model's score, on the
    scale on which the model adds up. The size of effect is the PDP's spread in the same unit.
    """
    found = curves_before_step(ctx)
    if not found.effects:
        raise NotApplicable("No feature takes two or more ordinary values.")
    rows: list[Row] = []
    for rank, (j, effect) in enumerate(found.effects.items(), 1):
        divergence = share(effect.size(effect.pdp - effect.ale), found.spread)
        rows.append(
            {
                **about(ctx, j),
                "rank": rank,
                "effect": share(effect.size(effect.pdp), found.spread),
                "divergence": round(divergence, 12),
                "correlated": _correlated(ctx, j),
                "doubt": _rare_levels(ctx, j, effect.grid),
            }
        )
    return Measurement(
        summary=_summary(ctx, rows),
        tables={"features": rows},
        charts=[_chart(ctx, found.effects, params.panels)],
        notes=[f"On {rows_used(ctx, found.rows)}. {scale_note(ctx)}"],
        effects=_stored_curves(ctx, curves(ctx).effects),
    )


def _stored_curves(ctx: Context, effects: dict[int, Effect]) -> dict[str, Curve]:
    stored = {}
    for j, effect in effects.items():
        feature = ctx.features[j]
        if not ctx.kinds[j].categorical and not feature.secret:
            shown = output_unit(ctx).sign * effect.pdp_output
            stored[feature.name] = Curve(x=feature.rounded(effect.grid), y=shown)
    return stored


def _correlated(ctx: Context, j: int) -> str:
    related = correlation(ctx)[j]
    closest = np.argsort(-np.abs(related), kind="stable")[:4]
    partners = [k for k in closest if k != j and abs(related[k]) >= LEAST_CORRELATION]
    names = [f"{label_of(ctx, k)} ({ratio(related[k])})" for k in partners[:2]]
    return listing(names) or UNRELATED


def _rare_levels(ctx: Context, j: int, grid: Array) -> str | None:
    if not ctx.kinds[j].categorical:
        return None
    left_out = 1 - np.isin(ordinary_values(ctx, j), grid).mean()
    if left_out <= MOST_LEFT_OUT:
        return None
    return (
        f"The curves cover its {len(grid)} commonest levels, "
        f"which leaves out {percent(left_out)} of rows."
    )


def _summary(ctx: Context, rows: list[Row]) -> str:
    widest = max(rows, key=lambda row: row["divergence"])
    if not widest["divergence"] >= LEAST_DIVERGENCE:  # NaN where the score is constant
        return (
            "PDP and ALE agree for every feature, so the effect curves can be read as they stand."
        )
    gap = (
        f"PDP and ALE differ most for {labels(ctx, [widest])[0]}, "
        f"by {percent(widest['divergence'])} of the score's spread"
    )
    if widest["correlated"] != UNRELATED:
        gap += f"; it is correlated with {widest['correlated']}"
    return f"{gap}. Where the two differ, prefer ALE."


def _chart(ctx: Context, effects: dict[int, Effect], most: int) -> Chart:
    return Chart(
        kind="curves",
        title="Effect of the main drivers",
        caption=(
            f"Both curves are shown as the {output_unit(ctx).name} of a borrower with "
            "an average score. They describe the model, not causes."
        ),
        panels=[_panel(ctx, j, effects[j]) for j in list(effects)[:most]],
    )


def _panel(ctx: Context, j: int, effect: Effect) -> Panel:
    link = structure_of(ctx).link
    unit = output_unit(ctx)
    average = mean(effect.pdp, effect.mass)
    lines = [
        Series(name="PDP", y=unit.sign * link.output(effect.centred(effect.pdp) + average)),
        Series(name="ALE", y=unit.sign * link.output(effect.centred(effect.ale) + average)),
    ]
    panel = feature_panel(ctx, j, effect, lines, y_label=unit.name)
    panel.y_format = unit.format
    return panel
