from dataclasses import dataclass

import numpy as np

from validator.analysis.challengers import MOST_FEATURES, Gams, gams
from validator.analysis.curves import curves, feature_panel
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import contender, ordered_clones
from validator.analysis.optional import optional
from validator.analysis.quality import lead, quality, quality_name, quality_per_lead, standing_word
from validator.analysis.risk_scale import as_level
from validator.analysis.scorer import scorer_of
from validator.analysis.wording import about, label_of
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    FEATURE,
    ROWS,
    estimated,
    info,
    key,
    metric,
    table,
)
from validator.context import Context
from validator.formats import index, listing
from validator.methods.arrays import Array, share
from validator.methods.effects import Effect
from validator.methods.links import Link
from validator.methods.ranking import Estimate
from validator.results import Challenge, Chart, Panel, Row, Series, Untested, plain

RUNGS = {
    "loess": "1. GLM on LOESS transforms",
    "splines": "2. Spline GAM",
    "pairs": "3. Splines and pairs",
}
DISAGREEMENT = 0.5  # correlation of two curves below which their shapes are marked
MOST_PANELS = 6


@dataclass(frozen=True)
class QualityColumns:
    """The columns that hold what the contenders are compared by."""

    train: str
    test: str
    gain: str


AR = QualityColumns(train="train_ar", test="test_ar", gain="auc_gain")
R2 = QualityColumns(train="train_r2", test="test_r2", gain="r2_gain")


class GamParameters(Parameters):
    def prepare(self, ctx: Context) -> None:
        ordered_clones(ctx)


@check(
    "GAM benchmark",
    "challengers",
    revision=2,
    total=table(
        "The model against the best GAM",
        ROWS,
        DEFAULTS,
        info("best", "Best rung"),
        metric("auc_gain", "Model's lead in AUC", "index", interval=True),
        metric("r2_gain", "Model's lead in R²", "index", interval=True),
        info("p_value", "p", "p"),
        info("additive", "Model is additive", "flag", printed=False),
        info("sentence", "In words", printed=False),
        DOUBT,
    ),
    rungs=table(
        "The ladder",
        key("rung", "Model"),
        info("train_ar", "Training AR", "index"),
        metric("test_ar", "Test AR", "index", interval=True),
        info("train_r2", "Training R²", "index"),
        metric("test_r2", "Test R²", "index", interval=True),
        metric("rung_gap", "Model's lead", "index", interval=True),
        metric("gap_closed", "Gap closed", "percent"),
    ),
    sample=table(
        "The rows compared",
        metric("refit_stands_in", "Data look in-sample", "flag"),
        DOUBT,
        printed_rows=0,
    ),
    shapes=table(
        "Shapes in the GAM and in the model",
        FEATURE,
        metric("shape_agreement", "Correlation of the curves", "ratio"),
        info("disagree", "Disagree", "flag"),
        printed_rows=0,
    ),
)
def gam_benchmark(ctx: Context, params: GamParameters) -> Measurement:
    """Whether a model that can be read as a set of curves does as well.

    Three rungs are fitted: a probit GLM on LOESS-smoothed transforms with missing values imputed; a
    GAM on pygam's penalised splines, in which missing values and special codes have terms of their
    own and tails are drawn in; and that GAM with the pairs that H ranks first (H reads the model,
    never an outcome). For a regression each rung is linear in the outcome, and R² replaces AR.
    Smoothing and the best rung (by AIC) are chosen on training rows alone. Challengers are fitted
    on the development data, or else cross-fitted, as is a refit of the model. Where the model
    outscores that refit by over half of the refit's own advantage on its training rows, the data
    look in-sample and the refit stands in for it. A smaller but clear lead may come from more
    training data, and then the comparison cannot pass; nor can it where the rows may be in-sample
    and there is no refit, or where a rung that was not chosen beats the model. Intervals are paired
    (DeLong). The gap closed is the share of the model's lead over the first rung that a later rung
    makes up.
    """
    ground = held_out(ctx)
    ladder = gams(ctx)
    model = contender(ctx)
    rungs = _rung_rows(ctx, ladder)
    own = _model_row(ctx)
    chosen = ladder.best()
    best = ground.scores(ladder.best_outputs())
    gain = lead(ctx, ground.rows, model.scores, best)
    untested: list[Untested] = []
    compared = optional(ctx, "the comparison of shapes", lambda: _shapes(ctx, ladder), untested)
    shapes, charts = compared or ([], [])

    standing = _standing(ctx, own, best, gain)
    upset = _upset(ctx, rungs, gain)
    sentence = f"{standing} {upset}" if upset else standing
    summary = sentence if upset else f"{sentence} {_reach(ctx, rungs)}"
    total = {
        "rows": len(ground.rows),
        "defaults": ground.rows.defaults if ctx.classification else None,
        "best": RUNGS[max(chosen, key=chosen.count)],
        **estimated(_columns(ctx).gain, gain),
        "p_value": gain.p_value,
        "additive": ladder.additive,
        "sentence": sentence,
        "doubt": model.doubt or upset or ladder.doubt,
    }
    sample = {"refit_stands_in": model.stands_in, "doubt": model.doubt}
    return Measurement(
        summary=model.qualified(summary, gain),
        tables={"total": [total], "rungs": [*rungs, own], "sample": [sample], "shapes": shapes},
        charts=charts,
        notes=_notes(ctx, ladder),
        untested=untested,
        challenge=Challenge(sentence=model.qualified(sentence, gain), lead=plain(gain.value)),
    )


def _columns(ctx: Context) -> QualityColumns:
    return AR if ctx.classification else R2


def _rung_rows(ctx: Context, ladder: Gams) -> list[Row]:
    ground = held_out(ctx)
    columns = _columns(ctx)
    train, _ = ground.splits[0]
    rows: list[Row] = []
    for rung, fits in ladder.rungs.items():
        scores = ground.scores([fit.output for fit in fits])
        gap = lead(ctx, ground.rows, contender(ctx).scores, scores).scaled(quality_per_lead(ctx))
        rows.append(
            {
                "rung": RUNGS[rung],
                columns.train: quality(ctx, train, fits[0].training_margin).value,
                **estimated(columns.test, quality(ctx, ground.rows, scores)),
                **estimated("rung_gap", gap),
                "gap_closed": None,
            }
        )
    first, *later = rows
    if first["rung_gap_low"] > 0:  # only a clear gap can be closed
        for row in later:
            row["gap_closed"] = 1 - row["rung_gap"] / first["rung_gap"]
    return rows


def _model_row(ctx: Context) -> Row:
    ground = held_out(ctx)
    model = contender(ctx)
    columns = _columns(ctx)
    in_training = None
    if not ground.cross_fitted and not model.stands_in:
        train, _ = ground.splits[0]
        in_training = quality(ctx, train, train.score).value
    return {
        "rung": "The model, refitted" if model.stands_in else "The model",
        columns.train: in_training,
        **estimated(columns.test, quality(ctx, ground.rows, model.scores)),
    }


def _shapes(ctx: Context, ladder: Gams) -> tuple[list[Row], list[Chart]]:
    fits = ladder.rungs["splines"]
    link = fits[0].link
    axis = link.scale if ctx.classification else "effect"
    rows: list[Row] = []
    panels: list[Panel] = []
    for j, effect in curves(ctx).effects.items():
        gam = np.mean([fit.term(j, effect.grid) for fit in fits], axis=0)
        own = _pdp_on_scale(ctx, effect, link)
        agreement = share(effect.covariance(gam, own), effect.size(gam) * effect.size(own))
        # Against a flat GAM the agreement is NaN, which counts as disagreement.
        disagree = bool(effect.size(own) > 0 and not agreement >= DISAGREEMENT)
        rows.append({**about(ctx, j), "shape_agreement": agreement, "disagree": disagree})
        if len(panels) < MOST_PANELS:
            lines = [
                Series(name="Model (PDP)", y=effect.centred(own)),
                Series(name="Spline GAM", y=effect.centred(gam)),
            ]
            panel = feature_panel(ctx, j, effect, lines, y_label=axis)
            panel.x_label = "shapes disagree" if disagree else ""
            panels.append(panel)
    if not panels:
        return rows, []
    title = "The main features in the model and in the GAM"
    return rows, [Chart(kind="curves", title=title, panels=panels)]


def _pdp_on_scale(ctx: Context, effect: Effect, link: Link) -> Array:
    if scorer_of(ctx).link.scale == link.scale:
        return effect.pdp
    if ctx.in_points:
        return link.margin(as_level(ctx, effect.pdp))
    if ctx.classification:
        return link.margin(effect.pdp_output.clip(1e-4, 1 - 1e-4))
    return link.margin(effect.pdp_output)


def _standing(ctx: Context, own: Row, best: Array, gain: Estimate) -> str:
    columns = _columns(ctx)
    theirs = quality(ctx, held_out(ctx).rows, best).value
    difference = gain.scaled(quality_per_lead(ctx))
    return (
        f"{contender(ctx).name} {standing_word(gain)} the best GAM: "
        f"{quality_name(ctx)} {index(own[columns.test])} against {index(theirs)} "
        f"(difference {index(difference.low)} to {index(difference.high)})."
    )


def _upset(ctx: Context, rungs: list[Row], gain: Estimate) -> str | None:
    """Choosing on these rows would favour the GAM, but a rung that wins here cannot be ignored."""
    rival = min(rungs, key=lambda row: row["rung_gap"])
    if not rival["rung_gap"] < 0 < gain.value:
        return None
    number = rival["rung"][0]
    reached = index(rival[_columns(ctx).test])
    return f"Rung {number}, which the training rows did not prefer, reaches {reached}."


def _reach(ctx: Context, rungs: list[Row]) -> str:
    column = _columns(ctx).test
    return f"The three rungs reach {listing(index(row[column]) for row in rungs)}."


def _notes(ctx: Context, ladder: Gams) -> list[str]:
    pairs = [f"{label_of(ctx, j)} with {label_of(ctx, k)}" for j, k in ladder.pairs]
    notes = [
        f"{held_out(ctx).description} {contender(ctx).note}",
        f"Pairs in the third rung: {listing(pairs, 3) or 'none'}.",
    ]
    if len(ctx.features) > MOST_FEATURES:
        notes.append(f"Challengers use the model's {MOST_FEATURES} most important features.")
    return notes
