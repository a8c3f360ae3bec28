"""Measures a stored run again, and compares the numbers."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from validator.config import Settings
from validator.data.features import WITHHELD
from validator.errors import InputError
from validator.formats import listing
from validator.measuring.measure import measure
from validator.methods.scorers import Scorer
from validator.plan import sources
from validator.plan.baselines import read_baseline
from validator.plan.checklist import Planned, catalogue
from validator.plan.fresh import Work
from validator.plan.request import Request
from validator.plan.reviews import read_review
from validator.policy import files
from validator.provenance.ledger import Ledger
from validator.results import IN_MEMORY, Complaint, InputFile, Results, Run
from validator.store import evidence, runs
from validator.usercode import importing
from validator.yamlfile import recall

Outcome = tuple[list[str], list[str]]  # what was confirmed or could not be, and what differs
_MEASURED_WITH = (
    "model",
    "code",
    "model part",
    "other model",
    "data",
    "reference",
    "custom checks",
)
_JUDGED_WITH = (
    "config",
    "report config",
    "rules",
    "waivers",
    "review",
    "baseline",
    "logo",
    "template",
)


def confirm(folder: Path, request: Request, progress: Callable[[str], None]) -> Outcome:
    sealed = runs.read_sealed(folder)
    stored = sealed.run.results
    ledger = Ledger()
    given, _ = request.settings(ledger.note)
    ledger.note_all(sources.of_request(request, given))
    read_review(request.review, ledger.note)
    _, baseline_files = read_baseline(request)
    settings = _settings(stored.run, given)
    with importing.session(ledger):
        checks = _same_checks(stored, settings)
        # The same remedies are tried, whichever rules have judged the run since.
        raised = [one for check in stored.checks.values() for one in check.complaints]
        work = Work(request, settings, checks, sealed.baseline, baseline_files)
        work = replace(work, complaints=lambda again: _still_measured(raised, again))
        again = measure(work, ledger, progress)

    _revise_for_new_route(stored.run, again)
    lines: list[str] = []
    problems: list[str] = []
    compared, other_numbers = evidence.compare_numbers(stored, again)
    if compared and not other_numbers:
        lines.append(
            f"Run again, it gives the same {compared:,} metric values (to one part in 10,000)."
        )
    for more_lines, more_problems in (
        _compare_measured(stored.run, again.run),
        _compare_judged(stored.run, again.run, request),
        ([], other_numbers),
        _compare_software(stored, again),
    ):
        lines += more_lines
        problems += more_problems
    return lines, problems


def _revise_for_new_route(stored: Run, again: Results) -> None:
    """A model that was then called, and is now read, is explained on other rows and scales."""
    was_called, is_called = (
        (run.route or "").startswith(Scorer.route) for run in (stored, again.run)
    )
    if was_called and not is_called:
        for check in again.checks.values():
            check.revision += check.explainer


def _still_measured(raised: list[Complaint], again: Results) -> list[Complaint]:
    return [one for one in raised if one.metric.partition(".")[0] in again.checks]


def _settings(run: Run, given: Settings) -> Settings:
    """Stored settings are data: code runs only where this command or its --config names it."""
    stored = run.settings
    cases = stored.cases
    if WITHHELD in cases:
        cases = given.cases
        if not cases:
            raise InputError(
                "The run explains borrowers whose ids it does not store: "
                "give its config with --config."
            )
    if "reference" in run.inputs and given.data.reference is None:
        name = run.inputs["reference"].name
        raise InputError(f"The run used development data ({name}): give it with --reference.")
    if stored.model.prepare and not given.model.prepare:
        raise InputError("The run used model.prepare: give its config with --config.")
    if run.files("other model") and not given.against.model:
        name = run.files("other model")[0].name
        raise InputError(f"The run was compared with another model ({name}): give --against.")
    naming_code = ("code", "prepare", "python")
    named_now = {name: getattr(given.model, name) for name in naming_code}
    other_now = {name: getattr(given.against, name) for name in ("model", *naming_code)}
    return stored.replace(
        model=stored.model.replace(
            **named_now, timeout=given.model.timeout or stored.model.timeout
        ),
        data=stored.data.replace(reference=given.data.reference),
        against=stored.against.replace(**other_now),
        custom_checks=given.custom_checks,
        cases=cases,
    )


def _same_checks(stored: Results, settings: Settings) -> tuple[Planned, ...]:
    known = catalogue(settings)
    return tuple(
        Planned(known[name], recall(known[name].parameters, check.parameters))
        for name, check in stored.checks.items()
        if name in known
    )


def _compare_software(stored: Results, again: Results) -> Outcome:
    lines = []
    problems = []
    revised = [
        name
        for name, check in again.checks.items()
        if check.revision != stored.checks[name].revision
    ]
    if revised:
        reason = "their methods have been revised since the run"
        lines.append(f"Not compared, since {reason}: {listing(revised, 30)}.")
    if skipped := [name for name in stored.checks if name not in again.checks]:
        advice = "Name the config that defines your own checks with --config."
        problems.append(f"Not confirmed: {listing(skipped)}. {advice}")
    now = again.run.versions
    changed = [
        f"{name} {old}" for name, old in stored.run.versions.items() if now.get(name, old) != old
    ]
    if changed:
        lines.append(f"The run was made with other versions: {listing(changed, 20)}.")
    return lines, problems


def _in_memory(file: InputFile) -> bool:
    return file.name.endswith(IN_MEMORY)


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
                f"The run's {kind} was an object in memory, so its hash cannot be compared with "
                f"a file's."
            )
        elif difference.differs and kind in files.ALWAYS_RECORDED:
            problems.append(f"The {kind} file is not the one that the run used.")
        elif difference.differs:
            problems.append(str(difference))
        elif difference.state == "cannot be compared":
            lines.append(str(difference))
    return lines, problems


def _compare_judged(stored: Run, again: Run, request: Request) -> Outcome:
    """Files whose content is stored with the run.

    Each is sought among those given, then where the run found it.
    """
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
