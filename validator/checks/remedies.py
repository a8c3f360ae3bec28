from collections.abc import Callable
from functools import partial

import numpy as np
from pydantic import Field

from validator.analysis.decision import cutoff, scale
from validator.analysis.held_out import held_out
from validator.analysis.losses import loss_at_default
from validator.analysis.refits import NoRefit
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import estimated, info, key, metric, table
from validator.context import Context
from validator.errors import ModelLost, NotApplicable, NotCalledFor, brief
from validator.formats import index, percent, plural, real
from validator.methods.arrays import mean
from validator.methods.decisions import Swap
from validator.remedies import kinds, recalibrating, refitting, simpler
from validator.remedies.fixes import Attempt, Fix, NotTried, control, retests
from validator.remedies.points_file import text_of
from validator.results import Row, Trial, Untested

EVIDENCE_ONLY = (
    "This is evidence for the developer, who owns the fix. It has no effect on the verdict, and a "
    "changed model needs a validation of its own."
)
SAME_PERIOD = (
    "A fix that is fitted in folds of the validation rows is tested on other borrowers of the same "
    "period. That cannot show that it will hold in the next."
)
REMEDY = (key("remedy", "Name", printed=False), info("action", "Remedy"))


class RemedyParameters(Parameters):
    most_refits: int = Field(
        6, ge=0, description="Remedies for which the model's own estimator is trained again."
    )


@check(
    "Remedies",
    "remedies",
    advisory=True,
    expected_for="classification",
    tried=table(
        "What was tried",
        *REMEDY,
        info("fitted_on", "Fitted on"),
        metric("cleared", "Findings cleared", "count"),
        metric("remedy_ar_change", "Change in AR", "index", interval=True),
        info("remedy_ar", "AR", "index", printed=False),
        metric("decisions_changed", "Decisions that change", "percent"),
        info("grades_changed", "Grades that change", "percent"),
        info("loss_change", "Change in expected loss", "count"),
        printed_rows=12,
    ),
    outcomes=table(
        "What each clears, and what it raises",
        *REMEDY,
        info("cleared_findings", "Clears"),
        info("new_findings", "Raises"),
        info("retested", "Checks run again"),
        printed_rows=12,
    ),
    files=table(
        "Files for the developer",
        key("file", "File"),
        info("holds", "Holds"),
        metric("file_ar", "Its AR on the validation rows", "index"),
    ),
)
def remedies(ctx: Context, params: RemedyParameters) -> Measurement:
    """Whether the usual fix for each open finding works, on rows that the fix has not seen.

    A recalibration, with or without an offset for each segment that is off, is cross-fitted on the
    validation rows; it moves the slope only if that is significantly off. Refits of the model's own
    estimator, the GAM and the scorecard are trained as the challengers are, on the development data
    or else in folds. A refit is set against the same estimator trained on the same rows without the
    fix, and its change in AR has a paired (DeLong) interval. A dropped feature holds one value in
    every row. For a gap in approvals, the three features whose SHAP values differ most between the
    group and the rest are dropped in turn, and as many are approved as before.

    The checks that a fix can move are then run again on its scores, and judged by the same rules. A
    finding is cleared if its rule now passes, or if its feature is gone. Findings of other checks
    may also change, and are not counted. Nothing is tried for the symptoms of a leak or a broken
    feed.
    """
    ctx.need_classifier()
    found = Measurement("")
    attempts = _attempts(ctx, found)
    simple_will_do = any(one.metric in simpler.METRICS for one in ctx.raised.complaints)
    if not attempts and not simple_will_do and not found.untested:
        raise NotCalledFor("No open finding has a remedy that can be tried.")
    found.tables = {"tried": [], "outcomes": [], "files": []}
    refits = 0
    for attempt in attempts:
        refits += attempt.refits
        if attempt.refits and refits > params.most_refits:
            reason = f"the limit of {plural(params.most_refits, 'refit')} is reached"
            found.untested.append(Untested.because(attempt.what, reason))
        else:
            _guarded(found, attempt.what, partial(_try, ctx, found, attempt))
    if recalibrating.RECALIBRATION in found.trials:
        _add_calibration(ctx, found)
    if simple_will_do:
        _guarded(found, "the scorecard as a file", partial(_add_scorecard, ctx, found))

    found.summary = f"{_tried(len(found.trials))} {EVIDENCE_ONLY}"
    if any("folds" in row["fitted_on"] for row in found.tables["tried"]):
        found.notes.append(SAME_PERIOD)
    return found


def _tried(remedies: int) -> str:
    if remedies == 1:
        return "One remedy was tried."
    return f"{remedies} remedies were tried." if remedies else "No remedy was tried."


def _attempts(ctx: Context, found: Measurement) -> list[Attempt]:
    complaints = [one for one in ctx.raised.complaints if one.is_open and not one.from_the_data]
    attempts: list[Attempt] = []
    for source, what in (
        (recalibrating, "recalibration"),
        (refitting, "refits"),
        (simpler, "simpler models"),
    ):
        attempts += _guarded(found, what, partial(source.attempts, ctx, complaints)) or []
    return attempts


def _guarded[T](found: Measurement, what: str, work: Callable[[], T]) -> T | None:
    """Whatever stops one remedy stops only that."""
    try:
        return work()
    except (NotTried, NoRefit) as reason:
        found.untested.append(Untested.because(what, reason))
    except NotApplicable as reason:
        found.untested.append(Untested(what=what, why=str(reason)))
    except (Exception, ModelLost) as error:
        found.untested.append(Untested(what=what, why=f"It failed ({brief(error)})."))
    return None


def _try(ctx: Context, found: Measurement, attempt: Attempt) -> None:
    fix = attempt.apply()
    keys = [one.key for one in attempt.complaints]
    if fix.name in found.trials:  # a feature can be both a leak and a proxy
        found.trials[fix.name].tried_for += keys
        return
    row = _effect(ctx, fix)
    again = retests(ctx, fix)
    found.trials[fix.name] = Trial(
        action=fix.action,
        effect=_in_words(row),
        merit=np.nan_to_num(row["remedy_ar_change_low"]),
        tried_for=keys,
        moot=_moot(ctx, fix),
        retests=again,
        control=control(ctx) if attempt.refits else {},
    )
    named = {"remedy": fix.name, "action": fix.action.rstrip(",")}
    titles = [ctx.raised.results[name].title for name in again]
    found.tables["tried"].append(named | row)
    found.tables["outcomes"].append(named | {"retested": ", ".join(titles) or "none"})


def _moot(ctx: Context, fix: Fix) -> list[str]:
    """Findings about dropped features. A segment that one draws outlasts it, and may stay wrong."""
    dropped = {ctx.features[j].name for j in fix.dropped}
    of_segments = kinds.SEGMENT_LEVEL | kinds.SEGMENT_OTHER
    about_features = [one for one in ctx.raised.complaints if one.subject and one.features]
    return [
        one.key
        for one in about_features
        if dropped.issuperset(one.features) and one.metric not in of_segments
    ]


def _effect(ctx: Context, fix: Fix) -> Row:
    rows = fix.before
    known = ~np.isnan(rows.y)
    labelled = rows.without_features().take(known)
    after = labelled.ranking(fix.after[known])
    approved = rows.score <= cutoff(ctx)
    if fix.at_equal_approval:
        changed = Swap.of(approved, fix.after, rows.weight).changed
    else:
        changed = approved != (fix.after <= cutoff(ctx))
    row = {
        "fitted_on": fix.fitted_on,
        **estimated("remedy_ar_change", after.auc_over(labelled.ranking()).scaled(2)),
        "remedy_ar": after.ar.value,
        "decisions_changed": mean(changed, rows.weight),
    }
    if ctx.in_points:
        return row
    grade = scale(ctx).grade
    row["grades_changed"] = mean(grade(rows.score) != grade(fix.after), rows.weight)
    at_stake, all_at_stake = loss_at_default(ctx, rows), loss_at_default(ctx, ctx.data.everyone)
    if at_stake is not None and all_at_stake is not None:
        row["loss_change"] = mean(fix.after - rows.score, at_stake) * all_at_stake.sum()
    return row


def _in_words(row: Row) -> str:
    change, low, high = (row[f"remedy_ar_change{end}"] for end in ("", "_low", "_high"))
    decisions = f"{percent(row['decisions_changed'])} of decisions change"
    if max(abs(low), abs(high)) < 1e-5:
        return f"no change in AR; {decisions}"
    sign = "+" if round(change, 3) > 0 else ""
    return f"a change in AR of {sign}{index(change)} ({index(low)} to {index(high)}); {decisions}"


def _add_calibration(ctx: Context, found: Measurement) -> None:
    text, step = recalibrating.calibration_file(ctx)
    holds = (
        "The recalibration, fitted to all the rows: log-odds are multiplied by "
        f"{real(step.slope)}, and {real(step.intercept)} is added."
    )
    if ctx.settings.model.calibration:
        holds += " It replaces the model's present calibration."
    found.files[recalibrating.CALIBRATION_FILE] = text
    found.tables["files"].append({"file": recalibrating.CALIBRATION_FILE, "holds": holds})


def _add_scorecard(ctx: Context, found: Measurement) -> None:
    card = simpler.final_scorecard(ctx)
    found.files[simpler.SCORECARD_FILE] = text_of(ctx, card)
    scores = np.concatenate([card.output(rows) for rows in ctx.data.batches()])
    source = "the development data"
    if held_out(ctx).cross_fitted:
        source = "the validation rows, which flatters its AR there"
    holds = (
        f"The scorecard as a points table, fitted to {source}. 600 points mean odds of 50 to 1, "
        "and 20 more double them."
    )
    reached = ctx.outcomes.ranking(scores[ctx.outcomes.index]).ar.value
    found.tables["files"].append(
        {"file": simpler.SCORECARD_FILE, "holds": holds, "file_ar": reached}
    )
