"""The table of `data_quality` that says whether the extract is a fresh one."""

from validator.analysis.digests import digests
from validator.checks.tables import info, metric, table
from validator.context import Context
from validator.data.calendar import horizon_of
from validator.results import Row
from validator.timeline import elapsed, end_of

EXTRACT = table(
    "The age of the extract",
    info("follows_a_run", "There is a baseline", "flag", printed=False),
    metric("same_rows", "The same rows as the baseline's", "flag"),
    info("latest_date", "Latest date"),
    info("latest_before", "That of the baseline"),
    info("both_dated", "Both runs have dates", "flag", printed=False),
    metric("not_advanced", "It has not advanced", "flag"),
    info("as_of", "As of"),
    info("has_as_of", "There is an as-of date", "flag", printed=False),
    metric("overdue", "Months or periods behind, less the horizon", "real"),
    printed_rows=0,
    depends_on=["data.date"],
)


def measure_extract(ctx: Context) -> Row:
    latest = end_of(ctx.data.period)
    return {"latest_date": latest, **_against_baseline(ctx, latest), **_against_as_of(ctx, latest)}


def _against_baseline(ctx: Context, latest: str | None) -> Row:
    before = ctx.earlier.run
    if before is None:
        return {"follows_a_run": False, "both_dated": False}
    latest_before = before.samples["validation"].latest_date
    row: Row = {"follows_a_run": True, "both_dated": False, "latest_before": latest_before}
    if before.digests:
        row["same_rows"] = bool(digests(ctx).items() & before.digests.items())
    advance = elapsed(latest_before, latest)
    if advance is not None:
        row["both_dated"] = True
        row["not_advanced"] = advance <= 0
    return row


def _against_as_of(ctx: Context, latest: str | None) -> Row:
    """An extract of mature rows alone rightly ends one horizon before the as-of date."""
    settings = ctx.settings.data
    behind = elapsed(latest, settings.as_of)
    if behind is None or ctx.data.dates is None:
        return {"has_as_of": False}
    return {
        "has_as_of": True,
        "as_of": settings.as_of,
        "overdue": max(0, round(behind - horizon_of(ctx.data.dates, settings), 1)),
    }
