"""The gate against models that another library version would score wrongly without an error."""

from collections.abc import Iterator
from contextlib import contextmanager

from validator.config import Settings
from validator.data.samples import Sample
from validator.errors import InputError, brief
from validator.formats import real
from validator.host.versions import Mismatch, remedy
from validator.inputs.run_inputs import Notes
from validator.inputs.score_checks import parity_gaps
from validator.model.opening import Opened


@contextmanager
def gate(opened: Opened | None, settings: Settings, allowed: bool) -> Iterator[None]:
    """Stops unless a mismatch is allowed or can be tested; names it if the model then breaks."""
    risky = _risky(opened)
    if risky and not allowed and not settings.data.score:
        raise InputError(
            f"{_warning(opened)}\n"
            "Or confirm the scores against the developer's own with --score COLUMN, "
            "or go on unconfirmed with --allow-version-mismatch."
        )
    try:
        yield
    except Exception as error:
        if not risky:
            raise
        fault = error if isinstance(error, InputError) else brief(error)
        raise InputError(f"{fault}\n{_warning(opened)}") from error


def confirm(
    opened: Opened | None, sample: Sample, settings: Settings, allowed: bool, notes: Notes
) -> None:
    """Tests each mismatch against the developer's scores, or cautions that it is untested."""
    for mismatch in opened.mismatches if opened else ():
        if mismatch.harmless:
            notes.assumptions.append(f"{mismatch}; its parts are known to score the same in both.")
    risky = _risky(opened)
    if not risky:
        return
    confirmed = False
    if sample.given_score is not None:
        gaps, tolerance = parity_gaps(sample, settings)
        confirmed = gaps.max() <= tolerance
        if not confirmed and not allowed:
            raise InputError(
                f"The scores differ from '{settings.data.score}' by up to {real(gaps.max())}. "
                f"{_warning(opened)}"
            )
    for mismatch in risky:
        if confirmed:
            notes.assumptions.append(
                f"{mismatch}; it reproduces every score that the developer gave."
            )
        else:
            notes.cautions.append(
                f"The scores are unconfirmed. {mismatch}, which can change them without any error."
            )


def _risky(opened: Opened | None) -> list[Mismatch]:
    return [mismatch for mismatch in opened.mismatches if not mismatch.harmless] if opened else []


def _warning(opened: Opened | None) -> str:
    assert opened is not None
    danger = f"{_risky(opened)[0]}, which can change its scores without any error."
    return f"{danger}\n{remedy(opened.path)}"
