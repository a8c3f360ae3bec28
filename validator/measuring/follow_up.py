"""Measuring that only raised findings call for: their sizes, and their remedies."""

from collections.abc import Sequence
from functools import partial

from validator.analysis.optional import optional
from validator.context import Context, Raised
from validator.measuring.runner import Progress, run_check
from validator.plan.checklist import Planned
from validator.remedies.sizes import size_of
from validator.results import CheckResult, Complaint

MOST_SIZED = 20  # findings of one metric, the gravest first


def follow_up(
    ctx: Context,
    planned: Sequence[Planned],
    results: dict[str, CheckResult],
    complaints: list[Complaint],
    progress: Progress,
) -> None:
    """Adds to the results."""
    by_name = {item.check.name: item for item in planned}
    ctx.raised = Raised(complaints, results, lambda trial, name: run_check(trial, by_name[name]))
    _add_sizes(ctx, results, [one for one in complaints if one.is_open])
    for name, item in by_name.items():
        if item.check.advisory:
            progress(item.check.title)
            results[name] = run_check(ctx, item)
            results[name].complaints = complaints


def _add_sizes(ctx: Context, results: dict[str, CheckResult], complaints: list[Complaint]) -> None:
    for metric in dict.fromkeys(one.metric for one in complaints):
        sizes = results[metric.partition(".")[0]].sizes
        for complaint in [one for one in complaints if one.metric == metric][:MOST_SIZED]:
            if size := optional(ctx, "a size", partial(size_of, ctx, complaint), []):
                sizes[complaint.key] = size
