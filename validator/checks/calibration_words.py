"""What a gap between PDs and default rates looks like, and what may have caused it."""

import numpy as np
from scipy.special import logit

from validator.analysis.level import Level, asset_correlation, with_common_factor
from validator.analysis.maturity import unfinished
from validator.analysis.sampling import undersampling
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods.backtests import Backtest
from validator.results import Row

LEAST_GAP = 0.2  # in log-odds, of an error in level for which a cause is sought
SIGNIFICANCE = 0.05  # of a difference that the summary puts into words


def pattern(grades: list[Row], overall_ratio: float) -> str:
    sentences = []
    for word, sign in (("optimistic", 1), ("cautious", -1)):
        off = [row for row in grades if sign * (row["grade_ratio"] - 1) > 0]
        clear = [row["grade"] for row in off if row["grade_holm_p"] < SIGNIFICANCE]
        if not clear:
            continue
        if len(off) == len(grades) and sign * (overall_ratio - 1) > 0.1:
            return f"Every grade is too {word}."
        if len(clear) == 1:
            sentences.append(f"Grade {clear[0]} is too {word}.")
        else:
            sentences.append(f"Grades {listing(clear, most=6)} are too {word}.")
    return " ".join(sentences) or "No single grade differs significantly from its PD."


def likely_cause(ctx: Context, whole: Backtest) -> Row:
    """Both causes push PDs toward a half, so they explain only an error in that direction."""
    flags = {"from_sampling": False, "from_class_weights": False}
    toward_half = (whole.pd > whole.rate) == (whole.rate < 0.5)
    gap = abs(logit(whole.pd) - logit(whole.rate))
    if ctx.settings.model.calibration:  # it is there to correct both
        return flags
    if not (toward_half and whole.two_sided < SIGNIFICANCE and gap > LEAST_GAP):
        return flags
    if (sampled := undersampling(ctx)) and gap > sampled.shift / 2:
        rate = percent(sampled.development_rate)
        cause = f"the development data are {rate} defaults, so they look undersampled"
        return flags | {"from_sampling": True, "cause": cause}
    model = ctx.scoring.model.description if ctx.inputs.scoring else None
    if model is None or not model.weighting:
        return flags
    # Weights that balance the classes take the odds to even.
    shift = abs(np.log(model.weight_ratio) if model.weight_ratio else logit(whole.rate))
    if not gap / 2 < shift < 3 * gap:
        return flags
    cause = f"the model was trained with {model.weighting}, which shifts every PD"
    return flags | {"from_class_weights": True, "cause": cause}


def on_the_cycle(ctx: Context, whole: Backtest, level: Level, correlation: float) -> str | None:
    if abs(np.log(max(whole.ratio, 1e-9))) < LEAST_GAP or whole.two_sided > SIGNIFICANCE:
        return None
    doubt = unfinished(ctx)
    if doubt and doubt.understates and whole.ratio < 1:
        return "Defaults may be lacking only because the outcomes are unfinished."
    if level.windows:
        verdict = "is too steady to be" if level.two_sided < SIGNIFICANCE else "could be"
        return f"Over {level.windows} periods, the gap {verdict} the luck of good and bad years."
    if with_common_factor(whole, correlation).two_sided < 0.01:
        return None
    year = "bad" if whole.ratio > 1 else "good"
    if ctx.settings.model.philosophy == "through_the_cycle":
        return f"A {year} year could explain the gap."
    return f"A {year} year could explain the gap, if the PDs are meant as long-run averages."


def correlation_note(ctx: Context, rows: Rows, level: Level, usual: float) -> str:
    own = asset_correlation(ctx, rows, usual)
    note = f"The correlated binomial test assumes an asset correlation of {own:.2g}."
    if level.windows:
        return f"{note} The two-sided tests take {level.windows} periods as their evidence."
    if ctx.settings.model.philosophy == "through_the_cycle":
        return f"{note} So do the two-sided tests, since the PDs are through the cycle."
    return note
