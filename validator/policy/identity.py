"""Whether two runs are of the same version of a model."""

from dataclasses import dataclass
from typing import Self

from validator.config import Settings
from validator.formats import listing
from validator.policy.comparability import changed
from validator.results import IN_MEMORY, InputFile, Run, output_settings

FILE_KINDS = ("model", "code", "model part")
MOSTLY = 0.7  # share of a sketch
EMPTY_LOT = 255
PAIRED = (
    "The baseline is of another model on the same rows, which needs a paired test: "
    "compare the two with --against."
)


@dataclass(frozen=True)
class Identity:
    files: list[InputFile]  # the model's own first; none for scores alone
    settings: Settings
    scores: str | None  # the digest of the scores that it gave
    all_files_known: bool = True

    @classmethod
    def of(cls, run: Run) -> Self:
        scores = run.digests.get("scores")
        files = run.model_files if run.has_model else []
        return cls(files, run.settings, scores, run.all_inputs_recorded)


def model_change(now: Run, before: Run) -> str | None:
    return difference(Identity.of(now), Identity.of(before))


def is_paired(now: Run, before: Run) -> bool:
    """Whether two models have scored the same rows, so that their errors are not independent."""
    scores = now.digests.get("scores")
    if scores and scores == before.digests.get("scores"):
        return False
    has_changed = bool(model_change(now, before))
    if now.has_model and before.has_model and not has_changed:
        return False
    if _share_a_digest(now, before):
        return True
    # One model's borrowers can be much the same from quarter to quarter.
    is_another = has_changed or now.settings.data.score != before.settings.data.score
    return is_another and (_is_same_file(now, before) or _are_nearly_the_same(now, before))


def _share_a_digest(now: Run, before: Run) -> bool:
    of_rows = now.digests.items() & before.digests.items()
    of_outcomes = set(now.outcome_digests) & set(before.outcome_digests)
    return bool(of_rows or of_outcomes)


def _is_same_file(now: Run, before: Run) -> bool:
    own, theirs = ({file.sha256 for file in run.files("data")} - {None} for run in (now, before))
    facts = [
        (sample.rows, sample.defaults, sample.period)
        for sample in (now.samples["validation"], before.samples["validation"])
    ]
    return bool(own & theirs) and facts[0] == facts[1]


def _are_nearly_the_same(now: Run, before: Run) -> bool:
    for name in now.sketches.keys() & before.sketches.keys():
        own, theirs = (bytes.fromhex(run.sketches[name]) for run in (now, before))
        filled = [pair for pair in zip(own, theirs, strict=True) if pair != (EMPTY_LOT, EMPTY_LOT)]
        if sum(one == other for one, other in filled) > MOSTLY * len(filled):
            return True
    return False


def difference(now: Identity, before: Identity) -> str | None:
    """What shows that the model is another, as a clause. None if nothing does."""
    version = now.settings.model.version
    earlier_version = before.settings.model.version
    if version and earlier_version and version != earlier_version:
        return f"version {earlier_version} is now {version}"
    if now.scores and now.scores == before.scores:
        return None  # it was saved again, or edited to no effect
    if _files_differ(now, before):
        return "its files are not the same"
    if names := changed(output_settings(now.settings), output_settings(before.settings)):
        return f"{listing(names)} is not the same"
    return None


def _files_differ(now: Identity, before: Identity) -> bool:
    if not now.files or not before.files:
        return False
    if now.files[0].name.endswith(IN_MEMORY) != before.files[0].name.endswith(IN_MEMORY):
        return False  # an object's hash is not its file's
    own, theirs = now.files, before.files
    all_hashed = all(file.sha256 for file in own + theirs)
    if not (all_hashed and now.all_files_known and before.all_files_known):
        own, theirs = own[:1], theirs[:1]
    hashes = {file.sha256 for file in own}
    earlier_hashes = {file.sha256 for file in theirs}
    return None not in hashes | earlier_hashes and hashes != earlier_hashes
