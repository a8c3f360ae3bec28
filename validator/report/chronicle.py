"""One model's stored runs in order of time, each with its date and its version of the model."""

import datetime
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from validator.policy.findings import JudgedRun
from validator.policy.identity import model_change
from validator.results import Run
from validator.store.lineage import oldest_first
from validator.timeline import elapsed, moment


@dataclass(frozen=True)
class Entry:
    path: Path
    run: JudgedRun
    model: str  # the name of its version
    new_model: bool

    @property
    def date(self) -> str:
        """That of the data or, where they have none, the day on which the run was made."""
        run = self.run.results.run
        return data_date(run) or run.created[:10]


def data_date(run: Run) -> str | None:
    return run.settings.data.as_of or run.samples["validation"].latest_date


def days_between(start: Entry, end: Entry) -> int | None:
    """None for numbered periods, and where only one run has dated data."""
    dated = {data_date(entry.run.results.run) is None for entry in (start, end)}
    first = moment(start.date)
    last = moment(end.date)
    if len(dated) == 1 and isinstance(first, datetime.date) and isinstance(last, datetime.date):
        return (last - first).days
    return None


def chronicle(found: dict[Path, JudgedRun]) -> list[Entry]:
    entries: list[Entry] = []
    versions = 1
    for path in _in_order(found):
        run = found[path].results.run
        is_new = bool(entries and model_change(run, entries[-1].run.results.run))
        versions += is_new
        entries.append(Entry(path, found[path], _name(run, versions, entries, is_new), is_new))
    return entries


def _name(run: Run, number: int, earlier: list[Entry], is_new: bool) -> str:
    """A model can change while its stated version does not."""
    version = run.settings.model.version
    if earlier and not is_new and version in (None, _stated(earlier[-1])):
        return earlier[-1].model
    if version is None:
        return f"Model {number}"
    if version in map(_stated, earlier):
        return f"Version {version} (model {number})"
    return f"Version {version}"


def _stated(entry: Entry) -> str | None:
    return entry.run.results.run.settings.model.version


def _in_order(found: dict[Path, JudgedRun]) -> list[Path]:
    """By the data's dates, unless some have none or that would put a run before its baseline."""
    as_made = oldest_first(found)
    dates = [data_date(found[path].results.run) for path in as_made]
    if any(elapsed(*pair) is None for pair in pairwise(dates)):
        return as_made
    offsets = {
        path: elapsed(dates[0], date) or 0 for path, date in zip(as_made, dates, strict=True)
    }
    by_date = sorted(as_made, key=offsets.__getitem__)
    made = [found[path].results.run.created for path in by_date]
    for place, path in enumerate(by_date):
        changes = found[path].findings.changes
        if changes and changes.baseline_created in made[place + 1 :]:
            return as_made
    return by_date
