"""A column of scores: which rows have one, and what it holds."""

import numpy as np

from validator.config import DataSettings
from validator.data.outcomes import ranks
from validator.data.samples import Sample
from validator.data.tables.table import Table
from validator.data.tables.values import to_numbers
from validator.errors import InputError
from validator.formats import count, level, real
from validator.methods.arrays import Array
from validator.methods.columns import USUAL_CODES

MOST_CODES = 9  # at one end of the scale
LEAST_VALUES = 10  # fewer scores lie far apart by design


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


def scored_rows(table: Table, settings: DataSettings) -> tuple[Table, Array]:
    """The rows that have a score, and which of the table's those are."""
    scored = ~np.isnan(read_scores(table, settings))
    return table if scored.all() else _part(table, scored), scored


def _part(table: Table, kept: Array) -> Table:
    if table.chosen is None:
        return table.subset(kept, table.name)
    chosen = table.chosen.copy()
    chosen[table.chosen] = kept
    return table.subset(chosen, table.name)


def holds_labels(score: Array) -> bool:
    """Whether these are predicted classes, such as 0 and 1."""
    low, high = np.nanmin(score), np.nanmax(score)
    return bool(
        low < high
        and low % 1 == high % 1 == 0
        and np.isin(score[~np.isnan(score)], (low, high)).all()
    )


def refuse_labels(score: Array, what: str) -> None:
    if holds_labels(score):
        raise InputError(
            f"{what} holds only {level(float(np.nanmin(score)))} and {level(float(np.nanmax(score)))}: those are class "
            "labels, not PDs or points. Give the probabilities that they came from, such as those of predict_proba."
        )


def refuse_undeclared_code(sample: Sample, settings: DataSettings, is_amount: bool = False) -> None:
    """A code for 'no hit' would be ranked as the best or the worst score. An empty list of codes says there is none."""
    if "special_values" in settings.model_fields_set and not settings.special_values:
        return
    distinct, counts = np.unique(sample.score, return_counts=True)
    codes = _codes(distinct, counts, is_amount)
    if codes.any():
        ordinary, listed = (
            distinct[~codes],
            ", ".join(level(float(code)) for code in distinct[codes]),
        )
        raise InputError(
            f"{sample.name}: '{settings.score}' is {listed} in {count(counts[codes].sum())} rows, far from its other "
            f"values ({real(ordinary[0])} to {real(ordinary[-1])}). In the config, set data.special_values to "
            f"[{listed}] if that means no score, or to [] if it is a score."
        )


def _codes(distinct: Array, counts: Array, is_amount: bool) -> Array:
    """Heaps of whole numbers that lie apart from all other values. A usual code need not lie as far."""
    usual = np.isin(distinct, USUAL_CODES)
    heaps = (distinct % 1 == 0) & (counts >= max(3, counts.sum() / 2000))
    codes = np.zeros(len(distinct), bool)
    for side in (-1, 1):
        for ends in range(min(MOST_CODES, len(distinct) - LEAST_VALUES), 0, -1):
            outer = np.arange(ends) if side < 0 else np.arange(len(distinct) - ends, len(distinct))
            rest = np.delete(distinct, np.union1d(outer, np.flatnonzero(codes | usual & heaps)))
            if (
                len(rest) < LEAST_VALUES
                or not heaps[outer].all()
                or (is_amount and not usual[outer].all())
            ):
                continue
            gap = rest[0] - distinct[outer[-1]] if side < 0 else distinct[outer[0]] - rest[-1]
            is_certainty = (
                np.isin(distinct[outer], (0, 1, 100)).all() and 0 <= rest[0] <= rest[-1] <= 100
            )  # as a PD
            if gap > np.ptp(rest) * (0.1 if usual[outer].all() else 0.5) and not is_certainty:
                codes[outer] = True
                break
    return codes


def settle_score_kind(
    samples: list[Sample], settings: DataSettings, earlier_kind: str | None, notes: list[str]
) -> str:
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
        kind, reading = (
            earlier_kind,
            f"points, where {earlier_kind.replace('_', ' ')} (as in the baseline)",
        )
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
