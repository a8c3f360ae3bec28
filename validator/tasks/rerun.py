"""Measures a stored run again, and compares the numbers."""

import os
from collections.abc import Callable
from pathlib import Path

from validator import measuring, runner
from validator.data.features import WITHHELD
from validator.errors import InputError
from validator.formats import listing
from validator.plan import sources
from validator.plan.request import Request
from validator.policy import files
from validator.provenance import describe
from validator.provenance.ledger import Ledger
from validator.results import InputFile, Run
from validator.store import evidence, runs
from validator.usercode import importing

Outcome = tuple[list[str], list[str]]  # what was confirmed or could not be, and what differs
_MEASURED_WITH = ("model", "code", "model part", "data", "reference", "custom checks")
_JUDGED_WITH = ("config", "report config", "rules", "waivers", "baseline", "logo", "template")


def confirm(folder: Path, request: Request, progress: Callable[[str], None]) -> Outcome:
    sealed, ledger = runs.read_sealed(folder), Ledger()
    stored, baseline = sealed.run.results, sealed.baseline
    given, _ = request.settings(ledger.note)
    ledger.note_all(sources.of_request(request, given))
    earlier = runs.read_sealed(Path(request.baseline)) if request.baseline else None
    # Stored settings are data: code runs only where this command or its --config names it.
    settings = stored.run.settings.model_copy(
        deep=True, update={"custom_checks": given.custom_checks}
    )
    settings.model.code, settings.data.reference = given.model.code, given.data.reference
    if WITHHELD in settings.cases:
        if not given.cases:
            raise InputError(
                "The run explains borrowers whose ids it does not store: give its config with --config."
            )
        settings.cases = given.cases
    if "reference" in stored.run.inputs and settings.data.reference is None:
        raise InputError(
            f"The run used development data ({stored.run.inputs['reference'].name}): give it with --reference."
        )
    with importing.session(ledger):
        checks = runner.catalogue(settings)
        planned = [
            runner.Planned(checks[name], checks[name].parameters(**check.parameters))
            for name, check in stored.checks.items()
            if name in checks
        ]
        before = baseline.results if baseline else None
        again = measuring.measure(request, settings, planned, before, progress, ledger=ledger)
    again.run.set_files("baseline", [earlier.as_input] if earlier else [])
    compared, other_numbers = evidence.compare_numbers(stored, again)
    lines, problems = _compare_measured(stored.run, again.run)
    more_lines, more_problems = _compare_judged(stored.run, again.run, request)
    lines += more_lines
    problems += more_problems + other_numbers
    if not other_numbers:
        lines.insert(
            0, f"Run again, it gives the same {compared:,} metric values (to one part in 10,000)."
        )
    if revised := [
        name
        for name, check in again.checks.items()
        if check.revision != stored.checks[name].revision
    ]:
        lines.append(
            f"Not compared, since their methods have been revised since the run: {listing(revised, 30)}."
        )
    if skipped := [name for name in stored.checks if name not in checks]:
        problems.append(
            f"Not confirmed: {listing(skipped)}. Name the config that defines your own checks with --config."
        )
    changed = [
        f"{name} {old}"
        for name, old in stored.run.versions.items()
        if again.run.versions.get(name, old) != old
    ]
    return lines + [f"The run was made with other versions: {listing(changed, 20)}."] * bool(
        changed
    ), problems


def _in_memory(file: InputFile) -> bool:
    return file.name.endswith(describe.IN_MEMORY)


def _compare_measured(stored: Run, again: Run) -> Outcome:
    """The files that the second run has just used."""
    lines, problems = [], []
    model_in_memory = any(map(_in_memory, stored.files("model")))
    for difference in files.differences(again, stored):
        kind = difference.kind
        if kind not in _MEASURED_WITH or (model_in_memory and kind in ("code", "model part")):
            continue
        if any(map(_in_memory, stored.files(kind))):
            lines.append(
                f"The run's {kind} was an object in memory, so its hash cannot be compared with a file's."
            )
        elif difference.differs and kind in files.ALWAYS_RECORDED:
            problems.append(f"The {kind} file is not the one that the run used.")
        elif difference.differs:
            problems.append(str(difference))
        elif difference.state == "cannot be compared":
            lines.append(str(difference))
    return lines, problems


def _compare_judged(stored: Run, again: Run, request: Request) -> Outcome:
    """Files whose content is stored with the run. Each is sought among those given, then where the run found it."""
    lines, problems = [], []
    recorded_hashes = {file.sha256 for kind in _JUDGED_WITH for file in stored.files(kind)}
    recorded_names = {file.name for kind in _JUDGED_WITH for file in stored.files(kind)}
    copies = {
        file.sha256
        for kind in _JUDGED_WITH
        for file in again.files(kind)
        if file.name not in recorded_names
    }
    for kind in _JUDGED_WITH:
        recorded = stored.files(kind)
        if not all(file.sha256 and not _in_memory(file) for file in recorded):
            lines.append(f"The run's {kind} did not come from a file, so it cannot be compared.")
            continue
        option = getattr(request, kind, None)
        named = [file for file in again.files(kind) if option and Path(file.name) == Path(option)]
        if named and named[0].sha256 not in recorded_hashes:
            if recorded or (stored.all_inputs_recorded and kind != "config"):
                problems.append(f"{option} is not the {kind} file that the run used.")
            else:
                lines.append(f"The run holds no hash to compare {option} with.")
            continue
        for file in recorded if stored.all_inputs_recorded else []:
            if file.sha256 in copies or file in again.files(kind):
                continue
            in_place = _hash_in_place(kind, file)
            has_namesake = files.file_name(file) in map(files.file_name, again.files(kind))
            if in_place is None and not has_namesake:
                lines.append(f"Not compared: {file.name} ({kind}) is not there, and was not given.")
            elif in_place != file.sha256:
                problems.append(f"{file.name} ({kind}) has changed since the run.")
    return lines, problems


def _hash_in_place(kind: str, file: InputFile) -> str | None:
    path = Path(file.name)
    if kind == "baseline" and os.path.isdir(path):
        seal = evidence.read_seal(path)
        return "damaged" if seal.damage else seal.evidence_id
    return evidence.hash_if_stored(path) if os.path.isfile(path) else None
