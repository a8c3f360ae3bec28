"""Every row's PD, grade and reasons, as CSV."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

from validator.analysis.attribution import explain
from validator.analysis.decision import cutoff, scale
from validator.analysis.groups import unused_name
from validator.analysis.reasons import BASELINES, MOST_REASONS, baseline, wording
from validator.analysis.scorer import structure_of
from validator.analysis.wording import output_unit
from validator.config import Against
from validator.context import Context
from validator.data.ids import id_keys
from validator.data.outcomes import NoOutcome
from validator.measuring.measure import open_context
from validator.methods.arrays import blocks
from validator.plan.fresh import Work
from validator.plan.request import Request


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula; an apostrophe keeps it text."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula or cell.startswith(("\t", "\r", "\n")) else cell


def write_reasons(request: Request, path: Path, progress: Callable[[str], None]) -> list[str]:
    """Returns what was assumed."""
    progress("Reading and scoring the data")
    ctx = _open(request)
    ctx.need_classifier()
    ids = id_keys(ctx.data.shown_ids()) if ctx.data.shown_ids else None
    score = "points" if ctx.in_points else "pd"
    ours = [score, "grade", "declined", *(f"reason_{n + 1}" for n in range(MOST_REASONS))]
    id_column = []
    if ids is not None:
        id_column = [unused_name(as_text(str(ctx.settings.data.id)), ["row", *ours])]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["row", *id_column, *ours])
        for row, cells in enumerate(_decisions(ctx, progress)):
            identity = [] if ids is None else [as_text(ids[row])]
            writer.writerow([row + 1, *identity, *cells])
    return _disclosures(ctx)


def _open(request: Request) -> Context:
    settings, _ = request.settings()
    settings = settings.replace(against=Against())
    # Every row gets its reasons, and new applicants have none of what only a validation reads.
    data = settings.data.replace(split=None, reference=None, lgd=None, reasons=[])
    if data.as_of or data.default_date:
        data = data.replace(as_of=None, default_date=None, target="none")
    try:
        return open_context(Work(request, settings.replace(data=data)))
    except NoOutcome:  # applicants have none yet
        return open_context(Work(request, settings.replace(data=data.replace(target="none"))))


def _decisions(ctx: Context, progress: Callable[[str], None]) -> Iterator[list[object]]:
    grades = scale(ctx)
    words = wording(ctx)
    others = baseline(ctx, ctx.settings.decision.reason_baseline)
    limit = cutoff(ctx)
    scorer = structure_of(ctx)
    texts = [*map(as_text, words.texts), ""]  # the last is for a place without a reason
    names = list(map(as_text, grades.names))
    sign = output_unit(ctx).sign
    done = 0
    for batch in ctx.data.batches():
        for part in blocks(len(batch), scorer.shapley_sizes()[0]):
            progress(f"Explaining row {done + 1:,} of {len(ctx.data.score):,}")
            rows = batch[part]
            score = ctx.data.score[done : done + len(rows)]
            done += len(rows)
            reasons = words.reasons(rows, explain(scorer, rows, others, ctx.settings.seed)[0])
            for risk, grade, own in zip(score.tolist(), grades.grade(score), reasons, strict=True):
                declined = "yes" if risk > limit else "no"
                yield [sign * risk, names[grade], declined, *(texts[place] for place in own)]


def _disclosures(ctx: Context) -> list[str]:
    compared_with = BASELINES[ctx.settings.decision.reason_baseline]
    assumed = [*ctx.assumptions, f"Reasons are measured against {compared_with}."]
    cautions = list(ctx.cautions)
    if unscored := sum(call.rows for call in set(ctx.unscored)):
        cautions.append(
            f"The reasons leave out {unscored:,} altered rows that got no finite score."
        )
    return [f"Assumed: {note}" for note in assumed] + [f"Caution: {note}" for note in cautions]
