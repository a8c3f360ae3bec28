"""Whether the validation rows are new to the model, and so which scores may stand for it against challengers."""

from dataclasses import dataclass
from typing import Literal

from validator.analysis.held_out import IN_SAMPLE_SHARE, lead, overlap, quality, trial
from validator.analysis.refits import Pending, order_refit
from validator.context import Context, shared
from validator.errors import brief
from validator.formats import index, percent
from validator.methods.arrays import Array
from validator.methods.ranking import Estimate

CLEAR_LEAD = 0.03  # AUC (or R²) by which the model outscores its own out-of-sample refit
STRAY_COPIES = (
    0.01  # share of development rows among the validation rows that cannot give such a lead
)
MEMORISED = (
    0.5  # share of the refit's advantage on its own training rows that such a lead must reach
)


@dataclass(frozen=True)
class Clone:
    """The same estimator, fitted to the challengers' training rows."""

    scores: Array  # of the trial's rows
    outscored: bool = False  # the model has seen these rows, or more data than the challengers
    memorised: bool = False  # by too much for more data to explain it


@shared
def ordered_clones(ctx: Context) -> list[Pending]:
    """One for each split. None if the rows are plainly new: the model scores them far worse than its own."""
    ground, per_lead = trial(ctx), 2 if ctx.classification else 1
    rows, first = ground.rows, ground.splits[0][0]
    if not ground.cross_fitted and (overlap(ctx) or 0) < STRAY_COPIES:
        gap = quality(ctx, first, first.score).minus(quality(ctx, rows, rows.score))
        if gap.low > per_lead * CLEAR_LEAD:
            return []
    return [order_refit(ctx, train) for train, _ in ground.splits]


@shared
def clone(ctx: Context) -> Clone | str:
    ground, per_lead = trial(ctx), 2 if ctx.classification else 1
    rows, first = ground.rows, ground.splits[0][0]
    if not ordered_clones(ctx):
        return Clone(rows.score)  # the model is its own refit
    outputs = []
    for pending in ordered_clones(ctx):
        fitted = pending()
        if isinstance(fitted, str):
            return fitted
        outputs.append(fitted.output)
    try:
        scores = ground.scores(outputs)
    except Exception as error:  # a fold can lack a level that the model refuses to meet unseen
        return f"its refit cannot score every row ({brief(error)})"
    gain = lead(ctx, rows, rows.score, scores)
    if not (gain.value > CLEAR_LEAD and gain.low > CLEAR_LEAD / 3):
        return Clone(scores)
    advantage = quality(ctx, first, outputs[0](first.X)).value - quality(ctx, rows, scores).value
    return Clone(scores, True, per_lead * gain.value > MEMORISED * advantage)


@dataclass(frozen=True)
class Novelty:
    status: Literal["in_sample", "out_of_sample", "unknown"]
    note: str


def novelty(ctx: Context) -> Novelty:
    """Uses the refit only if a check has made it."""
    shared_rows, refitted = overlap(ctx), ctx.computed.get(clone)
    if shared_rows is not None and shared_rows >= IN_SAMPLE_SHARE:
        note = f"The results are in-sample: {percent(shared_rows)} of the validation rows are development rows."
        return Novelty("in_sample", note)
    if isinstance(refitted, Clone) and refitted.memorised:
        rows, name = trial(ctx).rows, "AR" if ctx.classification else "R²"
        own, fair = (
            index(quality(ctx, rows, score).value) for score in (rows.score, refitted.scores)
        )
        note = (
            f"The data look in-sample, which flatters the results: the model's {name} is {own}, "
            f"but the same estimator reaches {fair} on rows that it has not seen."
        )
        return Novelty("in_sample", note)
    if shared_rows is not None:
        found = (
            f"{percent(shared_rows)} of the"
            if shared_rows >= 0.005
            else "next to no"
            if shared_rows
            else "no"
        )
        return Novelty(
            "out_of_sample",
            f"Out of sample: {found} validation rows are among the development rows given.",
        )
    hint = "" if ctx.inputs.reference else " Give --reference to settle it."
    return Novelty("unknown", f"Whether these rows are in or out of sample is unknown.{hint}")


@dataclass(frozen=True)
class Contender:
    scores: Array
    note: str
    stands_in: bool | None = (
        False  # a refit does, for the model; None where it is not known whether one should
    )
    doubt: str | None = None  # why the comparison may flatter the model

    @property
    def name(self) -> str:
        return "The model, refitted out of sample," if self.stands_in else "The model"

    def qualified(self, sentence: str, gain: Estimate) -> str:
        return f"{sentence} {self.doubt}" if self.doubt and gain.high >= 0 else sentence


@shared
def contender(ctx: Context) -> Contender:
    own, refitted, status = trial(ctx).rows.score, clone(ctx), novelty(ctx).status
    if isinstance(refitted, str):
        doubt = "The model may have seen these rows and the challenger has not, so this cannot count in its favour."
        note = (
            f"The model could not be refitted to test whether the data are in-sample: {refitted}."
        )
        return Contender(own, note, None, None if status == "out_of_sample" else doubt)
    if status == "in_sample":
        note = "The data look in-sample, so a refit of the model on the challengers' own rows stands in for it."
        return Contender(refitted.scores, note, True)
    if refitted.outscored:
        doubt = (
            "The model has seen some of these rows, or more data than the challenger, "
            "so this cannot count in its favour. Give all the development data with --reference."
        )
        return Contender(
            own, "The model clearly outscores its own refit on the challengers' rows.", None, doubt
        )
    return Contender(own, "The model's own scores are compared.")
