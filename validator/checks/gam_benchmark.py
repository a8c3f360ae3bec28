import numpy as np

from validator.analysis.challengers import MOST_FEATURES, Gams, gams
from validator.analysis.curves import curves, feature_panel
from validator.analysis.held_out import held_out, lead, quality, standing_word
from validator.analysis.in_sample import contender, ordered_clones
from validator.analysis.optional import optional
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
from validator.methods.arrays import share
from validator.results import Challenge, Chart, Panel, Row, Series, Untested, plain

RUNGS = {
    "loess": "1. GLM on LOESS transforms",
    "splines": "2. Spline GAM",
    "pairs": "3. Splines and pairs",
}
DISAGREEMENT = 0.5  # correlation of two curves below which their shapes are marked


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

    Three rungs are fitted: a probit GLM on LOESS-smoothed transforms with missing values imputed; a GAM on pygam's
    penalised splines, in which missing values and special codes have terms of their own and tails are drawn in; and
    that GAM with the pairs that H ranks first (H reads the model, never an outcome). For a regression each rung is
    linear in the outcome, and R² replaces AR. Smoothing and the best rung (by AIC) are chosen on training rows alone.
    Challengers are fitted on the development data, or else cross-fitted, as is a refit of the model. Where the model
    outscores that refit by over half of the refit's own advantage on its training rows, the data look in-sample and the
    refit stands in for it. A smaller but clear lead may come from more training data, and then the comparison cannot
    pass; nor can it where the rows may be in-sample and there is no refit, or where a rung that was not chosen beats
    the model. Intervals are paired (DeLong). The gap closed is the share of the model's lead over the first rung that a
    later rung makes up.
    """
    ground, ladder = held_out(ctx), gams(ctx)
    rows, model = ground.rows, contender(ctx)
    score = model.scores
    unit, name, per_lead = ("ar", "AR", 2) if ctx.classification else ("r2", "R²", 1)
    own = quality(ctx, rows, score)
    lines: list[Row] = []
    for rung, fits in ladder.rungs.items():
        theirs = ground.scores([fit.output for fit in fits])
        gap, train = lead(ctx, rows, score, theirs).scaled(per_lead), ground.splits[0][0]
        lines.append(
            {
                "rung": RUNGS[rung],
                f"train_{unit}": quality(ctx, train, fits[0].training_margin).value,
                **estimated(f"test_{unit}", quality(ctx, rows, theirs)),
                **estimated("rung_gap", gap),
                "gap_closed": 1 - gap.value / lines[0]["rung_gap"]
                if lines and lines[0]["rung_gap_low"] > 0
                else None,
            }
        )
    in_training = (
        None if ground.cross_fitted or model.stands_in else quality(ctx, train, train.score).value
    )
    lines.append(
        {
            "rung": "The model, refitted" if model.stands_in else "The model",
            f"train_{unit}": in_training,
            **estimated(f"test_{unit}", own),
        }
    )
    chosen = ladder.best()
    best = ground.scores([ladder.rungs[rung][split].output for split, rung in enumerate(chosen)])
    gain = lead(ctx, rows, score, best)
    sentence = (
        f"{model.name} {standing_word(gain)} "
        f"the best GAM: {name} {index(own.value)} against "
        f"{index(quality(ctx, rows, best).value)} (difference "
        f"{index(gain.low * per_lead)} to {index(gain.high * per_lead)})."
    )
    # Choosing on these rows would favour the challenger, but a rung that wins on them cannot be passed over either.
    rival = min(lines[:-1], key=lambda line: line["rung_gap"])
    upset = ""
    if rival["rung_gap"] < 0 < gain.value:
        reached = index(rival[f"test_{unit}"])
        upset = (
            f"Rung {rival['rung'][0]}, which the training rows did not prefer, reaches {reached}."
        )
        sentence += f" {upset}"
    total = {
        "rows": len(rows),
        "defaults": rows.defaults if ctx.classification else None,
        "best": RUNGS[max(chosen, key=chosen.count)],
        **estimated("auc_gain" if ctx.classification else "r2_gain", gain),
        "p_value": gain.p_value,
        "additive": ladder.additive,
        "sentence": sentence,
        "doubt": model.doubt or upset or ladder.doubt,
    }
    sample = {"refit_stands_in": model.stands_in, "doubt": model.doubt}
    pairs = (
        listing((f"{label_of(ctx, j)} with {label_of(ctx, k)}" for j, k in ladder.pairs), 3)
        or "none"
    )
    notes = [f"{ground.description} {model.note}", f"Pairs in the third rung: {pairs}."]
    untested: list[Untested] = []
    shapes, charts = optional(
        ctx, "the comparison of shapes", lambda: _shapes(ctx, ladder), untested
    ) or ([], [])
    if len(ctx.features) > MOST_FEATURES:
        notes.append(f"Challengers use the model's {MOST_FEATURES} most important features.")
    rungs = listing(index(line[f"test_{unit}"]) for line in lines[:3])
    return Measurement(
        model.qualified(sentence if upset else f"{sentence} The three rungs reach {rungs}.", gain),
        {"total": [total], "rungs": lines, "sample": [sample], "shapes": shapes},
        charts,
        notes,
        untested=untested,
        challenge=Challenge(sentence=model.qualified(sentence, gain), lead=plain(gain.value)),
    )


def _shapes(ctx: Context, ladder: Gams) -> tuple[list[Row], list[Chart]]:
    rows: list[Row] = []
    panels: list[Panel] = []
    link = ladder.rungs["splines"][0].link
    for j, effect in curves(ctx).effects.items():
        gam = np.mean([fit.term(j, effect.grid) for fit in ladder.rungs["splines"]], axis=0)
        as_predicted = (
            effect.pdp_output.clip(1e-4, 1 - 1e-4) if ctx.classification else effect.pdp_output
        )
        own = effect.pdp if scorer_of(ctx).link.scale == link.scale else link.margin(as_predicted)
        agreement = share(effect.covariance(gam, own), effect.size(gam) * effect.size(own))
        disagree = bool(effect.size(own) > 0 and not agreement >= DISAGREEMENT)
        rows.append({**about(ctx, j), "shape_agreement": agreement, "disagree": disagree})
        if len(panels) == 6:
            continue
        lines = [
            Series(name="Model (PDP)", y=effect.centred(own)),
            Series(name="Spline GAM", y=effect.centred(gam)),
        ]
        panels.append(
            feature_panel(ctx, j, effect, lines, link.scale if ctx.classification else "effect")
        )
        panels[-1].x_label = "shapes disagree" if disagree else ""
    chart = Chart(
        kind="curves", title="The main features in the model and in the GAM", panels=panels
    )
    return rows, [chart] if panels else []
