"""What must hold of the scores before any check may use them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from validator.config import DataSettings, Settings
from validator.data.samples import Sample
from validator.data.score_column import holds_labels, refuse_labels
from validator.errors import InputError, brief
from validator.formats import real
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.methods.backtests import mean_estimate
from validator.model.files import Loaded
from validator.results import Task


def check_scores(scoring: Scoring | None, sample: Sample, task: Task) -> None:
    if np.ptp(sample.score) == 0:
        raise InputError(
            f"Every row of {sample.name} has the same score, {real(sample.score[0])}: there is nothing to validate."
        )
    if scoring is None:
        return
    check_range(sample, "The model's output", task == "classification")


def check_repeatable(scoring: Scoring, sample: Sample) -> None:
    """Other company and another order expose both randomness and scores that depend on the batch."""
    again = np.arange(0, len(sample.kept), max(2, len(sample.kept) // 500))[::-1]
    first = sample.score[sample.kept[again]]
    if not np.allclose(
        scoring.checked_output(sample.X[again], sample.name),
        first,
        rtol=1e-5,
        atol=1e-5 * first.std(),
    ):
        raise InputError(
            "The model's scores are not repeatable: the same rows scored again gave other values. "
            "Switch off dropout and sampling, and use no statistic of the batch."
        )


def check_missing_code(scoring: Scoring, samples: list[Sample], notes: list[str]) -> None:
    """A code that was missing in training and is a number now would give wrong scores, and nothing would show it."""
    if not scoring.model.missing_unknown:
        return
    for sample in samples if samples[0].given_score is None else []:
        if suspect := _missing_code(scoring, sample):
            name, code = suspect
            raise InputError(
                f"'{name}' holds {code:.0f}, and an XGBoost model in this form does not store whether that meant "
                f"missing in training. Set model.missing in the config: {code:.0f} if it did, nan if not."
            )
    notes.append(
        "The model does not store its missing= setting: only empty cells count as missing (see model.missing)."
    )


def _missing_code(scoring: Scoring, sample: Sample) -> tuple[str, float] | None:
    """A feature and its suspect code."""
    numeric = {
        j: feature.name
        for j, feature in enumerate(scoring.schema.features)
        if not feature.categorical
    }
    for j, name in numeric.items():
        values = sample.X[:, j]
        codes = values[np.isin(values, (-999, -9999, -99999, -999999))]
        if len(codes) and (len(codes) > 0.005 * len(values) or codes.min() == np.nanmin(values)):
            return name, codes[0]
    rows = sample.rows.labelled
    is_numeric = np.isin(np.arange(rows.X.shape[1]), list(numeric))
    for code in (
        -1,
        -9,
        -99,
        0,
    ):  # often ordinary values, so they are suspect only if the outcomes say so
        coded = (code == rows.X) & is_numeric
        some = rows.take(np.flatnonzero(coded.any(axis=1))).draw(20_000, np.random.default_rng(0))
        if len(some) < 20:
            continue
        as_missing = scoring.output(np.where((code == some.X) & is_numeric, np.nan, some.X))
        gain = mean_estimate((some.y - some.score) ** 2 - (some.y - as_missing) ** 2, some.weight)
        if gain.value > 3 * gain.error:
            return numeric[int(coded.sum(axis=0).argmax())], code
    return None


def check_range(sample: Sample, what: str, is_pd: bool) -> None:
    low, high = sample.score.min(), sample.score.max()
    if is_pd and (low < 0 or high > 1):
        raise InputError(
            f"{what} runs from {real(low)} to {real(high)} on {sample.name}, which is outside a probability's range. "
            "For a regression set model.task: regression; for points, use --score with data.score_kind."
        )


def check_given_score(task: Task, sample: Sample, settings: DataSettings) -> None:
    given = sample.given_score
    if given is None or task != "classification" or settings.score_kind:
        return
    if not holds_labels(sample.score):  # an unpruned tree's PDs are 0 and 1
        refuse_labels(given, f"The column '{settings.score}'")
    if np.nanmin(given) < 0 or np.nanmax(given) > 1:
        raise InputError(
            f"'{settings.score}' runs up to {real(np.nanmax(given))}, so it is not a PD. "
            "Set data.score_kind in the config."
        )


def parity_gaps(sample: Sample, settings: DataSettings) -> tuple[Array, float]:
    """The distance from each score that the developer gave, and the distance that rounding explains."""
    assert sample.given_score is not None
    factor = 0.01 if settings.score_kind == "percent" else 1
    scored = ~np.isnan(sample.given_score)
    given = sample.given_score[scored]
    decimals = next((d for d in range(2, 8) if np.abs(given - given.round(d)).max() < 1e-12), None)
    # Scores rounded to two decimals are too coarse to confirm a PD.
    rounding = (
        min(0.5 * 10.0**-decimals * factor, 5e-4 * max(1, sample.score.std())) if decimals else 0
    )
    return np.abs(sample.score[scored] - given * factor), rounding + 1e-5 * max(
        1, float(np.abs(sample.score).max())
    )


def _blocking(loaded: Loaded | None) -> str | None:
    for mismatch in loaded.mismatches if loaded else []:
        if not mismatch.harmless:
            return (
                f"{mismatch}, which can change its scores without any error. Run: {mismatch.remedy}"
            )
    return None


@contextmanager
def version_gate(loaded: Loaded | None, settings: Settings, allowed: bool) -> Iterator[None]:
    """Stops at once unless the mismatch is allowed or can be tested; names it if the model then breaks."""
    blocking = _blocking(loaded)
    if blocking and not allowed and not settings.data.score:
        raise InputError(
            f"{blocking}\nOr confirm the scores against the developer's own with --score COLUMN, "
            "or go on unconfirmed with --allow-version-mismatch."
        )
    try:
        yield
    except Exception as error:
        if not blocking:
            raise
        raise InputError(
            f"{error if isinstance(error, InputError) else brief(error)}\n{blocking}"
        ) from error


def confirm_versions(
    loaded: Loaded, sample: Sample, settings: Settings, allowed: bool, notes: list[str]
) -> list[str]:
    """Cautions for page one."""
    notes += [
        f"{m}; its parts are known to score the same in both."
        for m in loaded.mismatches
        if m.harmless
    ]
    risky = [mismatch for mismatch in loaded.mismatches if not mismatch.harmless]
    if not risky:
        return []
    if sample.given_score is not None:
        gaps, tolerance = parity_gaps(sample, settings.data)
        if gaps.max() <= tolerance:
            notes += [
                f"{mismatch}; it reproduces every score that the developer gave."
                for mismatch in risky
            ]
            return []
        if not allowed:
            raise InputError(
                f"The scores differ from '{settings.data.score}' by up to {real(gaps.max())}. {_blocking(loaded)}"
            )
    return [
        f"The scores are unconfirmed. {mismatch}, which can change them without any error."
        for mismatch in risky
    ]
