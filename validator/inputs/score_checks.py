"""What must hold of the scores before any check may use them."""

import numpy as np

from validator.config import DataSettings, Settings
from validator.data.samples import Sample
from validator.data.score_column import holds_labels, refuse_labels
from validator.errors import InputError
from validator.formats import real
from validator.inputs.conversion import POINTS, could_be_pds, of_points
from validator.inputs.probing import try_scores
from validator.inputs.reading import RawSample
from validator.inputs.run_inputs import Notes, is_pd
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.methods.backtests import mean_estimate
from validator.results import Task

_PLAIN_CODES = (-999, -9999, -99999, -999999)
_AMBIGUOUS_CODES = (-1, -9, -99, 0)  # often ordinary values, so suspect only if outcomes say so
HIGHEST_FRACTION = 1.5  # that an LGD or a CCF averages
UNITS_APART = 20
SMALL_BATCHES = 40  # of each kind

Suspect = tuple[int, float]  # a feature, and a code in it


def check_scores(sample: RawSample, is_pd: bool) -> None:
    """`is_pd` says that a model gave them as probabilities."""
    if np.ptp(sample.score) == 0:
        raise InputError(
            f"Every row of {sample.name} has the same score, {real(sample.score[0])}: "
            "there is nothing to validate."
        )
    if is_pd:
        check_is_probability(sample.score, "The model's output", sample.name)


def check_units(sample: Sample) -> None:
    """Estimates in percent would pass for very cautious ones."""
    if sample.y is None:
        return
    estimate = float(np.abs(sample.score).mean())
    outcome = float(np.nanmean(np.abs(sample.y)))
    smaller, larger = sorted([estimate, outcome])
    if larger > HIGHEST_FRACTION and larger > UNITS_APART * smaller > 0:
        raise InputError(
            f"In {sample.name}, the estimates average {real(estimate)} and the outcomes "
            f"{real(outcome)}, so their units differ. Give both as fractions, or both as amounts "
            "in one unit."
        )


def check_is_probability(score: Array, what: str, source: str) -> None:
    if score.min() < 0 or score.max() > 1:
        raise InputError(
            f"{what} runs from {real(score.min())} to {real(score.max())} on {source}, "
            "which is outside a probability's range. For a regression set model.task: regression; "
            "for points, set data.points or data.score_kind."
        )


def check_repeatable(scoring: Scoring, sample: RawSample) -> None:
    """Other company and another order expose randomness, and scores that depend on the batch."""
    chosen = np.arange(0, len(sample.kept), max(2, len(sample.kept) // 500))[::-1]
    first = sample.score[sample.kept[chosen]]
    second = scoring.checked_output(sample.X[chosen], sample.name)
    if not np.allclose(second, first, rtol=1e-5, atol=1e-5 * first.std()):
        raise InputError(
            "The model's scores are not repeatable: the same rows scored again gave other values. "
            "Switch off dropout and sampling, keep the rows in order, "
            "and use no statistic of the batch."
        )
    if scoring.schema.offered:
        _check_small_batches(scoring, sample.X, sample.score[sample.kept])


def _check_small_batches(scoring: Scoring, rows: Array, scores: Array) -> None:
    """Checks hand over batches unlike the data, and the user's code may mind."""
    for batch in _telling_batches(rows):
        answer = try_scores(scoring.model, scoring.schema.frame(rows[batch]))
        if answer is None or not np.isfinite(answer).all():
            continue
        if not np.allclose(answer, scores[batch], rtol=1e-4, atol=1e-4 * scores.std()):
            raise InputError(
                "A row that is scored alone, or with few others, gets another score than among "
                "all. Fill empty cells with fixed values, use no statistic of the batch, and give "
                "a column fixed categories with pandas.Categorical before get_dummies or cat.codes."
            )


def _telling_batches(rows: Array) -> list[list[int]]:
    """A row alone, with a column's last level; and one with an empty cell, after an extreme."""
    alone = [[0], [len(rows) - 1]]
    pairs = []
    for column in rows.T:
        is_empty = np.isnan(column)
        if is_empty.all():
            continue
        ends = int(np.nanargmin(column)), int(np.nanargmax(column))
        if len(np.unique(column[:1000])) <= 50:
            alone.append([ends[1]])
        if is_empty.any():
            pairs += [[end, int(is_empty.argmax())] for end in ends]
    return alone[:SMALL_BATCHES] + pairs[:SMALL_BATCHES]


def check_missing_code(scoring: Scoring, samples: list[Sample], notes: Notes) -> None:
    """A code that was missing in training and is a number now gives wrong scores, and no error."""
    if not scoring.model.description.missing_unknown:
        return
    if samples[0].given_score is None:  # else the developer's scores would show it
        for sample in samples:
            _refuse_missing_code(scoring, sample)
    notes.assumptions.append(
        "The model does not store its missing= setting: "
        "only empty cells count as missing (see model.missing)."
    )


def _refuse_missing_code(scoring: Scoring, sample: Sample) -> None:
    features = scoring.schema.features
    is_numeric = np.array([not feature.categorical for feature in features])
    suspect = _plain_code(sample, is_numeric) or _code_by_outcomes(scoring, sample, is_numeric)
    if suspect:
        column, code = suspect
        raise InputError(
            f"'{features[column].name}' holds {code:.0f}, and an XGBoost model in this form does "
            "not store whether that meant missing in training. "
            f"Set model.missing in the config: {code:.0f} if it did, nan if not."
        )


def _plain_code(sample: Sample, is_numeric: Array) -> Suspect | None:
    for column in np.flatnonzero(is_numeric).tolist():
        values = sample.X[:, column]
        codes = values[np.isin(values, _PLAIN_CODES)]
        if len(codes) and (len(codes) > 0.005 * len(values) or codes.min() == np.nanmin(values)):
            return column, codes[0]
    return None


def _code_by_outcomes(scoring: Scoring, sample: Sample, is_numeric: Array) -> Suspect | None:
    """A value whose rows are predicted clearly better when it is taken as missing."""
    rows = sample.rows.labelled
    for code in _AMBIGUOUS_CODES:
        coded = (code == rows.X) & is_numeric
        with_code = rows.take(np.flatnonzero(coded.any(axis=1)))
        some = with_code.draw(20_000, np.random.default_rng(0))
        if len(some) < 20:
            continue
        as_missing = scoring.output(np.where((code == some.X) & is_numeric, np.nan, some.X))
        gain = mean_estimate((some.y - some.score) ** 2 - (some.y - as_missing) ** 2, some.weight)
        if gain.value > 3 * gain.error:
            return int(coded.sum(axis=0).argmax()), code
    return None


def check_given_score(task: Task, sample: Sample, settings: DataSettings, kind: str) -> None:
    """`kind` is that of the model's scores."""
    given = sample.given_score
    if given is None or task != "classification" or settings.score_kind:
        return
    if settings.points or kind in POINTS:
        return
    if not holds_labels(sample.score):  # an unpruned tree's PDs are 0 and 1
        refuse_labels(given, f"The column '{settings.score}'")
    if not could_be_pds(given):
        raise InputError(
            f"'{settings.score}' runs up to {real(np.nanmax(given))}, so it is not a PD. "
            "Set data.score_kind in the config."
        )


def given_in_points(sample: Sample, settings: DataSettings) -> bool:
    """Of the developer's scores beside a PD model."""
    assert sample.given_score is not None
    return not is_pd(settings.score_kind or "") and not could_be_pds(sample.given_score)


def parity_gaps(sample: Sample, settings: Settings, kind: str = "pd") -> tuple[Array, float]:
    """The distance from each of the developer's scores, and the distance that rounding explains.

    `kind` is that of the model's scores. Points are compared as points.
    """
    assert sample.given_score is not None
    data = settings.data
    scored = ~np.isnan(sample.given_score)
    given = sample.given_score[scored]
    if given_in_points(sample, data) and (data.points or kind in POINTS):
        way = kind if kind in POINTS else data.score_kind
        own = of_points(way, settings).as_points(sample.score[scored])
        rounding = 0.5 if (given % 1 == 0).all() else _half_step(given, from_decimals=1)
        return np.abs(own - given), rounding + 1e-5 * float(np.abs(given).max())
    factor = 0.01 if data.score_kind == "percent" else 1
    gaps = np.abs(sample.score[scored] - given * factor)
    # Scores rounded to two decimals are too coarse to confirm a PD.
    rounding = min(_half_step(given) * factor, 5e-4 * max(1, sample.score.std()))
    arithmetic = 1e-5 * max(1, float(np.abs(sample.score).max()))
    return gaps, rounding + arithmetic


def _half_step(values: Array, from_decimals: int = 2) -> float:
    """Half of the last decimal place to which all are rounded; 0 if they are not."""
    for decimals in range(from_decimals, 8):
        if np.abs(values - values.round(decimals)).max() < 1e-12:
            return 0.5 * 10.0**-decimals
    return 0
