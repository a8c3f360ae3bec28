"""A column of scores: which rows have one, and what it holds."""

import numpy as np

from validator.config import DataSettings
from validator.errors import InputError
from validator.formats import count, level, real
from validator.inputs.outcomes import ranks
from validator.inputs.samples import Sample
from validator.inputs.tables.table import Table
from validator.inputs.tables.values import to_numbers
from validator.methods.arrays import Array
from validator.methods.columns import USUAL_CODES


def read_scores(table: Table, settings: DataSettings) -> Array:
    """NaN where a row has no score: the cell is empty, or holds a declared code such as a bureau's for no hit."""
    score = to_numbers(table.column(table.names.require(str(settings.score), "--score")), table)
    coded = np.isin(score, settings.special_values)
    others = score[~coded & ~np.isnan(score)]
    if not len(others):
        raise InputError(f"{table.name}: the column '{settings.score}' holds no scores.")
    if others.min() >= 0 and others.max() <= 1:  # a feature's code of 0 is an ordinary PD
        coded &= (score < 0) | (score > 1)
    return np.where(coded, np.nan, score)


def split_unscored(table: Table, settings: DataSettings) -> tuple[Table, Table | None]:
    """The rows that have a score, and any that have none."""
    scored = ~np.isnan(read_scores(table, settings))
    if scored.all():
        return table, None
    return _part(table, scored), _part(table, ~scored)


def _part(table: Table, kept: Array) -> Table:
    if table.chosen is None:
        return table.subset(kept, table.name)
    chosen = table.chosen.copy()
    chosen[table.chosen] = kept
    return table.subset(chosen, table.name)


def holds_labels(score: Array) -> bool:
    """Whether these are predicted classes, such as 0 and 1."""
    low, high = np.nanmin(score), np.nanmax(score)
    return bool(low < high and low % 1 == high % 1 == 0 and np.isin(score[~np.isnan(score)], (low, high)).all())


def refuse_labels(score: Array, what: str) -> None:
    if holds_labels(score):
        raise InputError(
            f"{what} holds only {level(float(np.nanmin(score)))} and {level(float(np.nanmax(score)))}: those are class "
            "labels, not PDs or points. Give the probabilities that they came from, such as those of predict_proba."
        )


def refuse_undeclared_code(sample: Sample, column: str) -> None:
    """A code for 'no hit' would be ranked as the best or the worst score."""
    distinct = np.unique(sample.score)
    codes = np.isin(distinct, (*USUAL_CODES, -1, 0))
    ordinary = distinct[~codes]
    if len(ordinary) < 10:
        return
    reach = (ordinary[-1] - ordinary[0]) / 2
    if ordinary[0] >= 0 and ordinary[-1] <= 1:
        far = (distinct < 0) | (distinct > 1)
    else:
        far = (distinct < ordinary[0] - reach) | (distinct > ordinary[-1] + reach)
    for code in distinct[codes & far]:
        if (rows := (sample.score == code).sum()) >= 3:
            raise InputError(
                f"{sample.name}: '{column}' is {level(float(code))} in {count(rows)} rows, far from its other values "
                f"({real(ordinary[0])} to {real(ordinary[-1])}). If that means no score, set "
                f"data.special_values: [{level(float(code))}] in the config."
            )


def settle_score_kind(samples: list[Sample], settings: DataSettings, earlier_kind: str | None, notes: list[str]) -> str:
    """Earlier evidence shows which way points run, so that a score that has since turned round is not excused."""
    if settings.score_kind:
        return settings.score_kind
    found = (ranks(sample.y, sample.score) for sample in reversed(samples) if sample.y is not None)
    direction = next(filter(None, found), 0)
    low, high = samples[0].score.min(), samples[0].score.max()
    could_be_pd = low >= 0 and high <= 1
    could_be_percent = low >= 0 and high <= 100 and direction > 0
    if could_be_pd and direction >= 0:
        kind, reading = "pd", "a PD"
    elif earlier_kind in ("higher_is_safer", "higher_is_riskier") and not could_be_pd:
        kind, reading = earlier_kind, f"points, where {earlier_kind.replace('_', ' ')} (as in the baseline)"
    elif direction and not could_be_percent and not could_be_pd:
        kind = "higher_is_safer" if direction < 0 else "higher_is_riskier"
        reading = f"points, where {kind.replace('_', ' ')} (from the outcomes)"
    else:
        raise InputError(
            f"Cannot tell what '{settings.score}' holds: it runs from {real(low)} to {real(high)}"
            f"{', and is lower for defaults' if direction < 0 else ''}. Set data.score_kind in the config to pd, "
            "percent, higher_is_safer or higher_is_riskier."
        )
    notes.append(f"The column '{settings.score}' is read as {reading}.")
    return kind
