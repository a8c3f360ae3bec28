"""Whether two runs are of the same version of a model."""

from dataclasses import dataclass
from typing import Self

from validator.config import Settings
from validator.formats import listing
from validator.policy.comparability import changed
from validator.results import IN_MEMORY, InputFile, Run, output_settings

FILE_KINDS = ("model", "code", "model part")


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
