"""A column of scores: which rows have one, and what it holds."""

import numpy as np
import pandas as pd

from validator.config import DataSettings, Decision
from validator.data import grades
from validator.data.outcomes import ranks
from validator.data.tables.table import Table
from validator.data.tables.values import parse_numbers, to_numbers
from validator.errors import InputError
from validator.formats import count, level, listing, real
from validator.methods.arrays import Array
from validator.methods.columns import USUAL_CODES

MOST_CODES = 9  # at one end of the scale
LEAST_VALUES = 10  # fewer scores lie far apart by design
MOST_RATINGS = 50
RATING = r"[^\W\d].*|\d{1,2}[A-Za-z+]"  # BBB-, Baa2, Low risk, 3a, 4+


def read_scores(table: Table, settings: DataSettings, decision: Decision) -> Array:
    """NaN where the cell is empty or holds a declared code, such as a bureau's for no hit."""
    cells = table.required(str(settings.score), "--score")
    if grades.holds_grades(cells, table, settings, decision):
        pds = np.array([*decision.master_scale.values(), np.nan])  # the last is for no grade
        return pds[grades.read_grades(cells, table, list(decision.master_scale))]
    try:
        score = to_numbers(cells, table)
    except InputError:
        _refuse_ratings(cells, table)
        raise
    coded = np.isin(score, settings.special_values)
    others = score[~coded & ~np.isnan(score)]
    if not len(others):
        raise InputError(f"{table.name}: the column '{settings.score}' holds no scores.")
    if others.min() >= 0 and others.max() <= 1:  # a feature's code of 0 is an ordinary PD
        coded &= (score < 0) | (score > 1)
    return np.where(coded, np.nan, score)


def _refuse_ratings(cells: pd.Series, table: Table) -> None:
    """A few words among numbers are typing errors or codes, which have their own message."""
    numbers, is_text = parse_numbers(cells, table)
    words = cells[is_text].astype(str).str.strip()
    ratings = words[words.str.fullmatch(RATING)]
    distinct = sorted(ratings.unique())
    if len(ratings) > np.isfinite(numbers).sum() and 1 < len(distinct) <= MOST_RATINGS:
        raise InputError(
            f"{table.name}: the column '{cells.name}' holds ratings ({listing(distinct)}), which "
            "must be mapped to PDs or numbers first. Give each rating's PD, best first, under "
            "decision.master_scale in the config. Beside a model, name the column as data.grade, "
            "and not as --score."
        )


def scored_rows(table: Table, settings: DataSettings, decision: Decision) -> tuple[Table, Array]:
    """The rows that have a score, and which of the table's those are."""
    scored = ~np.isnan(read_scores(table, settings, decision))
    return table if scored.all() else table.part(scored), scored


def holds_labels(score: Array) -> bool:
    """Whether these are predicted classes, such as 0 and 1."""
    low = np.nanmin(score)
    high = np.nanmax(score)
    are_two_whole_numbers = low < high and low % 1 == high % 1 == 0
    return bool(are_two_whole_numbers and np.isin(score[~np.isnan(score)], (low, high)).all())


def refuse_labels(score: Array, what: str) -> None:
    if holds_labels(score):
        low = level(float(np.nanmin(score)))
        high = level(float(np.nanmax(score)))
        raise InputError(
            f"{what} holds only {low} and {high}: those are class labels, not PDs or points. "
            "Give the probabilities that they came from, such as those of predict_proba."
        )


def refuse_undeclared_code(
    score: Array, source: str, settings: DataSettings, is_amount: bool = False
) -> None:
    """A code for 'no hit' would be ranked as the best or the worst score."""
    declared_none = "special_values" in settings.model_fields_set and not settings.special_values
    if declared_none:
        return
    distinct, counts = np.unique(score, return_counts=True)
    codes = _codes(distinct, counts, is_amount)
    if not codes.any():
        return
    ordinary = distinct[~codes]
    listed = ", ".join(level(float(code)) for code in distinct[codes])
    raise InputError(
        f"{source}: '{settings.score}' is {listed} in {count(counts[codes].sum())} rows, "
        f"far from its other values ({real(ordinary[0])} to {real(ordinary[-1])}). "
        f"In the config, set data.special_values to [{listed}] if that means no score, "
        "or to [] if it is a score."
    )


def _codes(distinct: Array, counts: Array, is_amount: bool) -> Array:
    """Which values are heaps of whole numbers that lie apart from all others, at either end."""
    usual = np.isin(distinct, USUAL_CODES)
    heaps = (distinct % 1 == 0) & (counts >= max(3, counts.sum() / 2000))
    possible = heaps & usual if is_amount else heaps
    places = np.arange(len(distinct))
    codes = np.zeros(len(distinct), bool)
    for from_the_end in (places, places[::-1]):
        for size in range(min(MOST_CODES, len(distinct) - LEAST_VALUES), 0, -1):
            if not possible[from_the_end[:size]].all():
                continue
            outer = np.isin(places, from_the_end[:size])
            rest = distinct[~(outer | codes | (usual & heaps))]
            if len(rest) >= LEAST_VALUES and _lie_apart(distinct[outer], rest):
                codes |= outer
                break
    return codes


def _lie_apart(outer: Array, rest: Array) -> bool:
    """Both are sorted. A usual code need not lie as far, and a PD of 0 or 1 is no code."""
    are_certainties = np.isin(outer, (0, 1, 100)).all() and rest[0] >= 0 and rest[-1] <= 100
    gap = max(rest[0] - outer[-1], outer[0] - rest[-1])
    least_share = 0.1 if np.isin(outer, USUAL_CODES).all() else 0.5
    return bool(gap > np.ptp(rest) * least_share and not are_certainties)


def settle_score_kind(
    scores: list[Array],
    outcomes: list[Array | None],
    settings: DataSettings,
    earlier_kind: str | None,
    assumptions: list[str],
) -> str:
    """`scores` and `outcomes` have an entry for each sample, the validation data's first.

    Earlier evidence shows which way points run, so a score that has turned round is not excused.
    """
    if settings.score_kind:
        return settings.score_kind
    direction = direction_of(scores, outcomes)
    low = scores[0].min()
    high = scores[0].max()
    could_be_pd = low >= 0 and high <= 1
    could_be_percent = low >= 0 and high <= 100 and direction > 0
    if could_be_pd and direction >= 0:
        kind = "pd"
        reading = "a PD"
    elif earlier_kind in ("higher_is_safer", "higher_is_riskier") and not could_be_pd:
        kind = earlier_kind
        reading = f"points, where {kind.replace('_', ' ')} (as in the baseline)"
    elif direction and not could_be_percent and not could_be_pd:
        kind = "higher_is_safer" if direction < 0 else "higher_is_riskier"
        reading = f"points, where {kind.replace('_', ' ')} (from the outcomes)"
    else:
        falls = ", and is lower for defaults" if direction < 0 else ""
        raise InputError(
            f"Cannot tell what '{settings.score}' holds: it runs from {real(low)} to {real(high)}"
            f"{falls}. Set data.score_kind in the config to pd, percent, higher_is_safer or "
            "higher_is_riskier."
        )
    assumptions.append(f"The column '{settings.score}' is read as {reading}.")
    return kind


def direction_of(scores: list[Array], outcomes: list[Array | None]) -> int:
    """1 if scores rise with risk, -1 if they fall, 0 if unclear. The earliest sample decides."""
    for score, y in zip(reversed(scores), reversed(outcomes), strict=True):
        if y is not None and (direction := ranks(y, score)):
            return direction
    return 0
