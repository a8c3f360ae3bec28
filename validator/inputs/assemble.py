"""From the user's arguments to a model and samples that can be trusted, with every inference noted.

Each step takes what earlier steps returned and returns something new. Lists of what they return
for each sample begin with the validation data.
"""

from dataclasses import replace
from typing import Any

from validator.config import Settings
from validator.data import privacy
from validator.data.copies import with_copies_marked
from validator.data.reasons import read_reasons
from validator.data.samples import Sample
from validator.errors import InputError
from validator.inputs import groups, opening, ratings, score_checks, targets, timing, versions
from validator.inputs.disclosure import disclose
from validator.inputs.opening import Tables
from validator.inputs.orientation import gives_points, orient
from validator.inputs.other import Source, with_other
from validator.inputs.passes import Pass, read_tables
from validator.inputs.run_inputs import Inputs, Notes, is_pd
from validator.results import Task

POINTS_ONLY = (
    "The scores are points, and not PDs: the verdict is on their ranking, "
    "and says nothing of the level of risk. A PD that is shown is the default rate "
    "that those points have across the portfolio."
)


def assemble(
    model: Any,
    data: Any,
    reference: Any,
    settings: Settings,
    trust_model: bool = False,
    allow_mismatch: bool = False,
    earlier_kind: str | None = None,
    other_model: Any = None,
) -> Inputs:
    """`earlier_kind` is what the score column held in the baseline run."""
    _refuse_conflicts(model, reference, settings)
    loaded = None if model is None else opening.load_model(model, data, trust_model, settings)
    notes = Notes()
    with versions.gate(loaded, settings, allow_mismatch):
        adapted = loaded.adapt() if loaded else None
        if adapted:
            notes.assumptions.extend(adapted.description.notes)
            notes.cautions.extend(adapted.description.cautions)
        tables = opening.open_tables(adapted, data, reference, settings, notes)
        read = read_tables(adapted, tables, settings, notes)
        all_rows = read.validation.table if adapted else tables.all_rows
        grouped = groups.read_all_rows(all_rows, read.schema, settings.data, notes)
        target = targets.settle_target(read, settings, notes)
        task = targets.settle_task(read, target, settings, notes)
        gives_pds = bool(adapted) and task != "regression" and not gives_points(read, settings)
        is_risk_parameter = task == "regression" and settings.model.parameter is not None
        if not is_risk_parameter:  # one LGD or CCF for all can still be too low
            score_checks.check_scores(read.validation, gives_pds)
        outcomes = targets.read_outcomes(read, target, task, settings, notes)
        oriented = orient(read, task, outcomes, settings, earlier_kind, notes)

        own_groups, unscored = groups.set_unscored_apart(grouped, tables, outcomes, settings.data)
        samples = [read.validation.finish(oriented.scores[0], outcomes.y[0], own_groups, unscored)]
        if read.development:
            samples.append(read.development.finish(oriented.scores[1], outcomes.y[1]))
        samples = _timed(samples, read, tables, task, settings, notes)
        samples = [with_copies_marked(sample) for sample in samples]
        sources = [sample.table for sample in read.samples]
        samples = ratings.with_ratings(
            samples, sources, tables.defaulted, settings, bool(adapted), notes
        )

        if settings.data.reasons:
            given = read_reasons(tables.validation, settings.data.reasons)
            samples[0] = replace(samples[0], reasons=given)

        if oriented.scoring:
            score_checks.check_missing_code(oriented.scoring, samples, notes)
        if is_risk_parameter:
            score_checks.check_units(samples[0])
        score_checks.check_given_score(task, samples[0], settings.data, oriented.score_kind)
        privacy.conceal_all(read.schema.features, samples, settings)
        disclose(samples[0], read.schema, settings, notes)
        if task == "classification" and not is_pd(oriented.score_kind):
            notes.cautions.append(POINTS_ONLY)
    versions.confirm(loaded, samples[0], settings, allow_mismatch, notes)
    inputs = Inputs(
        task=task,
        schema=read.schema,
        scoring=oriented.scoring,
        data=samples[0],
        reference=samples[1] if read.development else None,
        target=target,
        event=outcomes.event_as_written,
        score_kind=oriented.score_kind,
        model_path=loaded.path if loaded else None,
        confinement=loaded.confinement if loaded else (),
        assumptions=tuple(notes.assumptions),
        cautions=tuple(notes.cautions),
        held_as_dummies=read.held_as_dummies,
    )
    if other_model is None and not settings.against.score:
        return inputs
    source = Source(other_model, data, trust_model, allow_mismatch)
    return with_other(inputs, source, tables.validation, outcomes, settings)


def _timed(
    samples: list[Sample], read: Pass, tables: Tables, task: Task, settings: Settings, notes: Notes
) -> list[Sample]:
    """An amount, such as a loss, has no window unless the config gives it one."""
    data = settings.data
    if task == "classification" or data.horizon:
        samples = [
            timing.with_calendar(sample, raw.table, data, tables.is_from_later)
            for sample, raw in zip(samples, read.samples, strict=True)
        ]
        if tables.scored is not None:
            samples[0] = timing.with_unscored_timed(
                samples[0], tables.all_rows, tables.scored, data
            )
    if cohorts := timing.in_words(samples[0], data):
        notes.cautions.insert(0, cohorts)
    return [timing.with_usable_outcomes(sample, task == "classification") for sample in samples]


def _refuse_conflicts(model: Any, reference: Any, settings: Settings) -> None:
    timing.refuse_incomplete(settings.data)
    if model is None and not settings.data.score:
        raise InputError(
            "Give a model (validate MODEL DATA), "
            "or a column of scores (validate DATA --score COLUMN)."
        )
    if reference is not None and settings.data.split:
        raise InputError("Give either --reference or data.split, not both.")
    if settings.cases and not settings.data.id:
        raise InputError("The config's cases are ids, so it needs data.id too.")
