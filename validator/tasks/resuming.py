"""Which of a store's runs is a model's last, and whether one is still of its inputs."""

import contextlib
import datetime
import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from validator.errors import InputError
from validator.plan import sources
from validator.plan.request import Request
from validator.plan.reviews import read_review
from validator.policy.findings import JudgedRun
from validator.store import evidence, runs
from validator.tasks.inventory import PATHS, Job

_UNDATED = "~"  # sorts after every date


def _made(folder: Path) -> tuple[str, bool]:
    """When, and whether it was judged again: a reviewed copy comes after its source."""
    try:
        run = runs.read_results(folder).run
    except InputError:
        # It counts as the latest, so that the damage is reported and no finding is forgotten.
        return _UNDATED, False
    return run.created, bool(run.files("source run"))


def last_run(stores: list[Path]) -> Path | None:
    found = [folder for store in stores for folder in runs.run_folders(store)]
    return max(found, key=_made).resolve() if found else None


def _files(job: Job) -> list[Path]:
    found: list[tuple[str, Any]] = []

    def announce(kind: str, source: Any) -> None:
        found.append((kind, source))

    with contextlib.suppress(InputError):  # the model's own run reports it
        request = Request(**job.options)
        settings, _ = request.settings(announce)
        found.extend(sources.of_request(request, settings))
        read_review(request.review, announce)
    return [Path(source) for _, source in found if source]


def _digest(job: Job, facts: list[Any]) -> str:
    return hashlib.sha256(json.dumps([job.options, facts], sort_keys=True).encode()).hexdigest()


def _by_size_and_time(job: Job) -> str:
    """The fingerprint in stores of release 0.1.0."""
    files = [
        Path(re.sub(r"\.py:\w+$", ".py", str(job.options.get(key)))) for key in (*PATHS, "rules")
    ]
    parts = [part for file in files if file.exists() for part in (file, *sorted(file.rglob("*")))]
    return _digest(job, [(part.stat().st_size, part.stat().st_mtime_ns) for part in parts])


class Fingerprints:
    def __init__(self) -> None:
        self._hash = cache(evidence.hash_if_stored)  # models often share their data

    def of(self, job: Job) -> str:
        """Changes when the options do, or the content of a file that they lead to."""
        return _digest(job, [self._hash(file) for file in _files(job)])

    def is_current(
        self, job: Job, fingerprint: str | None, folder: Path, stores: list[Path]
    ) -> bool:
        """Whether the run in `folder`, made under `fingerprint`, is what the job would give now."""
        by_content = fingerprint == self.of(job)
        if not by_content and fingerprint != _by_size_and_time(job):
            return False
        try:
            stored = runs.read_sealed(folder).run
        except InputError:  # the portfolio page reports the damage
            return True
        run = stored.results.run
        # The run also knows the files that only running the model's code revealed.
        hashes = {
            Path(file.name): file.sha256 for role, file in run.inputs.items() if role != "baseline"
        }
        if any(digest and self._hash(file) != digest for file, digest in hashes.items()):
            return False
        if not by_content:
            made = datetime.datetime.fromisoformat(run.created).timestamp()
            unhashed = [file for file in _files(job) if file not in hashes]
            if any(not os.path.exists(file) or file.stat().st_mtime > made for file in unhashed):
                return False
        return _has_its_baseline(stored, stores)


def _has_its_baseline(stored: JudgedRun, stores: list[Path]) -> bool:
    """False if the stores now offer a later baseline than it had. Earlier runs may be archived."""
    changes = stored.findings.changes
    since = changes.baseline_created if changes else ""
    dates = (_made(folder)[0] for store in stores for folder in runs.run_folders(store))
    if any(since < date < stored.results.run.created for date in dates):
        return False
    for baseline in stored.results.run.files("baseline"):
        evidence_id = evidence.hash_if_stored(Path(baseline.name, evidence.MANIFEST))
        if evidence_id not in (None, baseline.sha256):
            return False
    return True
