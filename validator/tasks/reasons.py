"""Every row's PD, grade and reasons, as CSV."""

import csv
from collections.abc import Callable
from pathlib import Path

from validator.analysis.attribution import explain
from validator.analysis.decision import cutoff, scale
from validator.analysis.groups import unused_name
from validator.analysis.reasons import BASELINES, MOST_REASONS, baseline, wording
from validator.data.outcomes import NoOutcome
from validator.inputs.reading import id_keys
from validator.measuring import open_context
from validator.methods.arrays import blocks
from validator.plan.request import Request


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula; an apostrophe keeps it text."""
    return (
        f"'{cell}"
        if cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r", "\n")
        else cell
    )


def write_reasons(request: Request, path: Path, progress: Callable[[str], None]) -> list[str]:
    """Returns what was assumed."""
    settings, _ = request.settings()
    settings.data.split = settings.data.reference = None  # every row of the file gets its reasons
    progress("Reading and scoring the data")
    try:
        ctx = open_context(request, settings)
    except NoOutcome:  # applicants have none yet
        settings.data.target = "none"
        ctx = open_context(request, settings)
    ctx.need_pd()
    grades, words, data = scale(ctx), wording(ctx), ctx.data
    others, limit = baseline(ctx, settings.decision.reason_baseline), cutoff(ctx)
    ids = id_keys(data.shown_ids()) if data.shown_ids else None
    texts, names = [*map(as_text, words.texts), ""], list(map(as_text, grades.names))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer, done = csv.writer(file), 0
        reason_columns = [f"reason_{n + 1}" for n in range(MOST_REASONS)]
        ours = ["pd", "grade", "declined", *reason_columns]
        id_column = (
            [] if ids is None else [unused_name(as_text(str(settings.data.id)), ["row", *ours])]
        )
        writer.writerow(["row", *id_column, *ours])
        for batch in data.batches():
            for part in blocks(len(batch), ctx.scorer.shapley_sizes()[0]):
                progress(f"Explaining row {done + 1:,} of {len(data.score):,}")
                rows = batch[part]
                score = data.score[done : done + len(rows)]
                reasons = words.reasons(rows, explain(ctx.scorer, rows, others, settings.seed)[0])
                for pd, grade, own in zip(
                    score.tolist(), grades.grade(score), reasons, strict=True
                ):
                    identity = [] if ids is None else [as_text(ids[done])]
                    done += 1
                    writer.writerow(
                        [
                            done,
                            *identity,
                            pd,
                            names[grade],
                            "yes" if pd > limit else "no",
                            *(texts[i] for i in own),
                        ]
                    )
    notes = [
        *ctx.assumptions,
        f"Reasons are measured against {BASELINES[settings.decision.reason_baseline]}.",
    ]
    if unscored := sum(call.rows for call in set(ctx.unscored)):
        ctx.cautions.append(
            f"The reasons leave out {unscored:,} altered rows that got no finite score."
        )
    return [f"Assumed: {note}" for note in notes] + [f"Caution: {note}" for note in ctx.cautions]
