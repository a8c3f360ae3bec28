"""Whether the validation rows are new to the model, and which scores may stand for it."""

from dataclasses import dataclass
from typing import Literal

from validator.analysis.held_out import held_out
from validator.analysis.quality import lead, quality, quality_name, quality_per_lead
from validator.analysis.refits import NoRefit, Refit, cannot_score
from validator.analysis.seen import IN_SAMPLE_SHARE, borrower_overlap, later, overlap, seen
from validator.context import Context, shared
from validator.formats import index, percent
from validator.methods.arrays import Array
from validator.methods.ranking import Estimate

CLEAR_LEAD = 0.03  # AUC (or R²) by which the model outscores its own out-of-sample refit
STRAY_COPIES = 0.01  # share of development rows among the validation rows that gives no such lead
PARTLY = 0.05  # share of rows from which page one no longer says 'out of sample'
MEMORISED = 0.5  # share of the refit's advantage on its own training rows that the lead must reach


@dataclass(frozen=True)
class Clone:
    """The same estimator, fitted to the challengers' training rows."""

    scores: Array  # of the held-out rows
    outscored: bool = False  # the model has seen these rows, or more data than the challengers
    memorised: bool = False  # by too much for more data to explain it


@shared
def ordered_clones(ctx: Context) -> list[Refit]:
    """One for each split; none if the model scores these rows far worse than its own."""
    ground = held_out(ctx)
    found = seen(ctx)
    if not ground.cross_fitted and (found is None or found.share < STRAY_COPIES):
        development = ground.splits[0][0]
        before = quality(ctx, development, development.score)
        now = quality(ctx, ground.rows, ground.rows.score)
        if before.minus(now).low > quality_per_lead(ctx) * CLEAR_LEAD:
            return []
    return [Refit(ctx, train) for train, _ in ground.splits]


@shared
def clone(ctx: Context) -> Clone:
    """Raises NoRefit if there is none."""
    ground = held_out(ctx)
    rows = ground.rows
    if not ordered_clones(ctx):
        return Clone(rows.score)  # the model is its own refit
    outputs = [refit.confirmed().output for refit in ordered_clones(ctx)]
    try:
        scores = ground.scores(outputs)
    except Exception as error:
        raise cannot_score(error) from error
    gain = lead(ctx, rows, rows.score, scores)
    if not (gain.value > CLEAR_LEAD and gain.low > CLEAR_LEAD / 3):
        return Clone(scores)
    train = ground.splits[0][0]
    on_own_rows = quality(ctx, train, outputs[0](train.X))
    advantage = on_own_rows.value - quality(ctx, rows, scores).value
    memorised = quality_per_lead(ctx) * gain.value > MEMORISED * advantage
    return Clone(scores, outscored=True, memorised=memorised)


def _memorised(ctx: Context) -> bool:
    """One refit clears most models, which spares a short checklist the others."""
    if ctx.inputs.scoring is None:
        return False
    try:
        if not ordered_clones(ctx):
            return False
        ground = held_out(ctx)
        rows = ground.rows.take(ground.splits[0][1])
        refitted = ordered_clones(ctx)[0].unconfirmed().output(rows.X)
        if lead(ctx, rows, rows.score, refitted).high < CLEAR_LEAD:
            return False
        return clone(ctx).memorised
    except Exception:  # with no outcomes or no refit, only the development rows can tell
        return False


@dataclass(frozen=True)
class SampleStatus:
    status: Literal["in_sample", "out_of_sample", "unknown"]
    note: str
    by_refit: bool = False  # only the model's lead over its own refit shows it


@shared
def sample_status(ctx: Context) -> SampleStatus:
    """For page one. It is the same whichever checks run."""
    found = seen(ctx)
    if found and found.in_sample:
        fact = f"{percent(found.share)} of the validation {found.how}"
        return SampleStatus("in_sample", f"The results are in-sample: {fact}.")
    if _memorised(ctx):
        return SampleStatus("in_sample", _memorised_note(ctx), by_refit=True)
    if found and found.share >= PARTLY:
        fact = f"{percent(found.share)} of the validation {found.how}"
        return SampleStatus("out_of_sample", f"Partly in-sample: {fact}.")
    if found and (borrower_overlap(ctx) or 0) >= IN_SAMPLE_SHARE:
        return SampleStatus("out_of_sample", _same_borrowers_note(ctx))
    if found:
        copies = overlap(ctx)
        if copies is None:
            fact = "no validation borrower has its id and outcome in the development data"
        else:
            fact = f"{_how_many(copies)} validation rows are among the development rows given"
        return SampleStatus("out_of_sample", f"Out of sample: {fact}.")
    hint = "" if ctx.inputs.reference else " Give --reference to settle it."
    return SampleStatus("unknown", f"Whether these rows are in or out of sample is unknown.{hint}")


def _same_borrowers_note(ctx: Context) -> str:
    known = f"{percent(borrower_overlap(ctx) or 0)} of the ids are in the development data"
    if later(ctx.data, ctx.reference).mean() > 0.95:
        return f"Out of time: {known}, at earlier dates."
    return f"The rows and outcomes are new, but {known}."


def doubt_if_in_sample(ctx: Context) -> str | None:
    """For a measure of fit, in a run that leaves out the check whose rules judge this."""
    status = sample_status(ctx)
    if "leakage" in ctx.selected or status.status != "in_sample":
        return None
    return "In-sample rows cannot show how well the model does on new ones."


def _how_many(share: float) -> str:
    if share >= 0.005:
        return f"{percent(share)} of the"
    return "next to no" if share else "no"


def _memorised_note(ctx: Context) -> str:
    rows = held_out(ctx).rows
    name = quality_name(ctx)
    own = index(quality(ctx, rows, rows.score).value)
    fair = index(quality(ctx, rows, clone(ctx).scores).value)
    return (
        f"The data look in-sample, which flatters the results: the model's {name} is {own}, "
        f"but the same estimator reaches {fair} on rows that it has not seen."
    )


@dataclass(frozen=True)
class Contender:
    """The scores that stand for the model against challengers."""

    scores: Array
    note: str
    stands_in: bool | None = False  # they are a refit's; None if it is unknown whether they should
    doubt: str | None = None  # why the comparison may flatter the model

    @property
    def name(self) -> str:
        return "The model, refitted out of sample," if self.stands_in else "The model"

    def qualified(self, sentence: str, gain: Estimate) -> str:
        return f"{sentence} {self.doubt}" if self.doubt and gain.high >= 0 else sentence


@shared
def contender(ctx: Context) -> Contender:
    own = held_out(ctx).rows.score
    status = sample_status(ctx).status
    try:
        refitted = clone(ctx)
    except NoRefit as reason:
        note = f"The model could not be refitted to test whether the data are in-sample: {reason}."
        doubt = (
            "The model may have seen these rows and the challenger has not, "
            "so this cannot count in its favour."
        )
        return Contender(own, note, None, None if status == "out_of_sample" else doubt)
    if status == "in_sample":
        note = (
            "The data look in-sample, so a refit of the model on the challengers' own rows "
            "stands in for it."
        )
        return Contender(refitted.scores, note, stands_in=True)
    if refitted.outscored:
        note = "The model clearly outscores its own refit on the challengers' rows."
        doubt = (
            "The model has seen some of these rows, or more data than the challenger, so this "
            "cannot count in its favour. Give all the development data with --reference."
        )
        return Contender(own, note, None, doubt)
    return Contender(own, "The model's own scores are compared.")
