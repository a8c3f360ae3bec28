"""What must hold of the scores before any check may use them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from validator.config import DataSettings, Settings
from validator.errors import InputError, brief
from validator.formats import real
from validator.inputs.models.files import Loaded
from validator.inputs.outcomes import ranks
from validator.inputs.samples import Sample
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.results import Task


def check_scores(scoring: Scoring | None, sample: Sample, task: Task) -> None:
    if np.ptp(sample.score) == 0:
        raise InputError(
            f"Every row of {sample.name} has the same score, {real(sample.score[0])}: there is nothing to validate."
        )
    if scoring is None:
        return
    check_range(sample, "The model's output", task == "classification")
    # Other company and another order expose both randomness and scores that depend on the batch.
    again = np.arange(0, len(sample.kept), max(2, len(sample.kept) // 500))[::-1]
    first = sample.score[sample.kept[again]]
    if not np.allclose(scoring.checked_output(sample.X[again], sample.name), first, rtol=1e-5, atol=1e-5 * first.std()):
        raise InputError(
            "The model's scores are not repeatable: the same rows scored again gave other values. "
            "Switch off dropout and sampling, and use no statistic of the batch."
        )


def check_missing_code(scoring: Scoring, sample: Sample, notes: list[str]) -> None:
    """A code that was missing in training and is a number now would give wrong scores, and nothing would show it."""
    if not scoring.model.missing_unknown:
        return
    for feature, values in zip(scoring.schema.features, sample.X.T, strict=True):
        codes = values[np.isin(values, (-999, -9999, -99999, -999999))]
        if len(codes) > 0.005 * len(values) and sample.given_score is None:
            raise InputError(
                f"'{feature.name}' holds {codes[0]:.0f}, and an XGBoost model "
                "in this form does not store whether that meant "
                f"missing in training. Set model.missing in the config: {codes[0]:.0f} if it did, nan if not."
            )
    notes.append(
        "The model does not store its missing= setting: only empty cells count as missing (see model.missing)."
    )


def check_range(sample: Sample, what: str, is_pd: bool) -> None:
    low, high = sample.score.min(), sample.score.max()
    if is_pd and (low < 0 or high > 1):
        raise InputError(
            f"{what} runs from {real(low)} to {real(high)} on {sample.name}, which is outside a probability's range. "
            "For a regression set model.task: regression; for points, use --score with data.score_kind."
        )


def settle_score_kind(sample: Sample, settings: DataSettings, notes: list[str]) -> tuple[float, bool]:
    """The factor that makes a score column rise with risk, and whether it is then a PD."""
    kind = settings.score_kind
    if kind is None:
        direction = 0 if sample.y is None else ranks(sample.y, sample.score)
        low, high = sample.score.min(), sample.score.max()
        could_be_percent = low >= 0 and high <= 100 and direction > 0
        if low >= 0 and high <= 1 and direction >= 0:
            kind, reading = "pd", "a PD"
        elif direction and not could_be_percent and not (low >= 0 and high <= 1):
            kind = "higher_is_safer" if direction < 0 else "higher_is_riskier"
            reading = f"points, where {kind.replace('_', ' ')} (from the outcomes)"
        else:
            raise InputError(
                f"Cannot tell what '{settings.score}' holds: it runs from {real(low)} to {real(high)}"
                f"{', and is lower for defaults' if direction < 0 else ''}. Set data.score_kind in the config to pd, "
                "percent, higher_is_safer or higher_is_riskier."
            )
        notes.append(f"The column '{settings.score}' is read as {reading}.")
    return {"percent": 0.01, "higher_is_safer": -1}.get(kind, 1), kind in ("pd", "percent")


def check_given_score(task: Task, sample: Sample, settings: DataSettings) -> None:
    given = sample.given_score
    if (
        given is not None
        and task == "classification"
        and not settings.score_kind
        and (given.min() < 0 or given.max() > 1)
    ):
        raise InputError(
            f"'{settings.score}' runs up to {real(given.max())}, so it is not a PD. Set data.score_kind in the config."
        )


def parity_gaps(sample: Sample, settings: DataSettings) -> tuple[Array, float]:
    """Each row's distance from the developer's score, and the distance that rounding explains."""
    assert sample.given_score is not None
    factor = 0.01 if settings.score_kind == "percent" else 1
    given = sample.given_score
    decimals = next((d for d in range(2, 8) if np.abs(given - given.round(d)).max() < 1e-12), None)
    # Scores rounded to two decimals are too coarse to confirm a PD.
    rounding = min(0.5 * 10.0**-decimals * factor, 5e-4 * max(1, sample.score.std())) if decimals else 0
    return np.abs(sample.score - given * factor), rounding + 1e-5 * max(1, float(np.abs(sample.score).max()))


def _blocking(loaded: Loaded | None) -> str | None:
    for mismatch in loaded.mismatches if loaded else []:
        if not mismatch.harmless:
            return f"{mismatch}, which can change its scores without any error. Run: {mismatch.remedy}"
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
        raise InputError(f"{error if isinstance(error, InputError) else brief(error)}\n{blocking}") from error


def confirm_versions(loaded: Loaded, sample: Sample, settings: Settings, allowed: bool, notes: list[str]) -> list[str]:
    """Cautions for page one."""
    notes += [f"{m}; its parts are known to score the same in both." for m in loaded.mismatches if m.harmless]
    risky = [mismatch for mismatch in loaded.mismatches if not mismatch.harmless]
    if not risky:
        return []
    if sample.given_score is not None:
        gaps, tolerance = parity_gaps(sample, settings.data)
        if gaps.max() <= tolerance:
            notes += [f"{mismatch}; it reproduces the developer's scores on every row." for mismatch in risky]
            return []
        if not allowed:
            raise InputError(
                f"The scores differ from '{settings.data.score}' by up to {real(gaps.max())}. {_blocking(loaded)}"
            )
    return [f"The scores are unconfirmed. {mismatch}, which can change them without any error." for mismatch in risky]
