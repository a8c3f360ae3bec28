"""Measures a stored run again, and compares the numbers."""

from collections.abc import Callable
from pathlib import Path

from validator import measuring, provenance, runner
from validator.errors import InputError
from validator.formats import listing
from validator.request import Request
from validator.store import evidence, runs


def confirm(folder: Path, request: Request, progress: Callable[[str], None]) -> tuple[list[str], list[str]]:
    """What was confirmed, and what differs."""
    stored, baseline = runs.read_results(folder), runs.read_baseline(folder)
    given, _ = request.settings()
    # Stored settings are data: code runs only where this command or its --config names it.
    settings = stored.run.config.model_copy(deep=True, update={"custom_checks": given.custom_checks})
    settings.model.code, settings.data.reference = given.model.code, given.data.reference
    if "reference" in stored.run.inputs and settings.data.reference is None:
        raise InputError(
            f"The run used development data ({stored.run.inputs['reference'].name}): give it with --reference."
        )
    checks = runner.catalogue(settings)
    planned = [
        runner.Planned(checks[name], checks[name].parameters(**check.parameters))
        for name, check in stored.checks.items()
        if name in checks
    ]
    again = measuring.measure(request, settings, planned, baseline.results if baseline else None, progress)
    compared, problems = evidence.compare_numbers(stored, again)
    lines = [] if problems else [f"Run again, it gives the same {compared:,} metric values (to one part in 10,000)."]
    for role in ("model", "data", "reference"):
        before, now = stored.run.inputs.get(role), again.run.inputs.get(role)
        if before and before.name.endswith(provenance.IN_MEMORY):
            lines.append(f"The run's {role} was an object in memory, so its hash cannot be compared with a file's.")
        elif (before and before.sha256) != (now and now.sha256):
            problems.insert(0, f"The {role} file is not the one that the run used.")
    if skipped := [name for name in stored.checks if name not in checks]:
        problems.append(
            f"Not confirmed: {listing(skipped)}. Name the config that defines your own checks with --config."
        )
    changed = [f"{name} {old}" for name, old in stored.run.versions.items() if again.run.versions.get(name, old) != old]
    return lines + [f"The run was made with other versions: {listing(changed, 20)}."] * bool(changed), problems
