import math

import numpy as np

from validator.analysis import maturity
from validator.analysis.groups import Part
from validator.analysis.level import LEAST_WINDOWS, USUAL_CORRELATION, level_of, windows_of
from validator.analysis.rows import default_evidence, mask_of, too_few
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import column_against
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    EVIDENCE,
    ROWS,
    between,
    estimated,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.calendar import Calendar, counts_periods
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import count, percent, plural, ratio
from validator.methods import cycle
from validator.methods.arrays import mean
from validator.methods.rates import Rate
from validator.results import WITHHELD, Chart, Panel, Row, Series

LEAST_RANKED = 10  # defaults, and others, for a period's AR
MOST_TICKS = 6
MOST_VINTAGES = 6
SO_FAR = (
    info("observed_so_far", "Observed, weighted", "count", printed=False),
    info("expected_so_far", "Expected by now", "real"),
)


@check(
    "Back-test by period",
    "calibration",
    expected_for="classification",
    depends_on=["data.date", "data.horizon", "model.philosophy", "model.exposure_class"],
    calendar=table(
        "The calendar",
        info("as_of", "As of"),
        metric("mature_rows", "Mature rows", "count"),
        info("immature_rows", "Others", "count"),
        metric("needs_as_of", "Outcomes look unfinished", "flag", printed=False),
        info("sign", "Sign", printed=False),
    ),
    periods=table(
        "Mature cohorts",
        key("period", "Period"),
        ROWS,
        DEFAULTS,
        metric("period_mean_pd", "Mean PD", "percent"),
        metric("period_default_rate", "Default rate", "percent", interval=True),
        metric("period_ar", "Accuracy ratio", "index", interval=True),
        printed_rows=12,
    ),
    long_run=table(
        "Over the periods",
        info("windows", "Periods of one horizon", "count"),
        info("mean_gap", "Default rate less PD, on average", "points"),
        metric("long_run_p", "Normal test p", "p"),
        info("lights", "Traffic lights, oldest first"),
        metric("lights_p", "Traffic lights p", "p"),
    ),
    recent=table(
        "The latest horizon of mature cohorts",
        info("cohorts", "Cohorts"),
        EVIDENCE,
        info("recent_pd", "Mean PD", "percent"),
        info("recent_rate", "Default rate", "percent"),
        metric("recent_ratio", "Observed / expected", "ratio", interval=True),
        info("recent_p", "Two-sided p", "p"),
    ),
    early=table(
        "Immature cohorts so far",
        info("cohorts", "Cohorts"),
        ROWS,
        DEFAULTS,
        *SO_FAR,
        metric("early_ratio", "Observed / expected", "ratio", interval=True),
        info("early_p", "p that PDs are low", "p"),
        DOUBT,
    ),
    immature=table(
        "Immature cohorts, one by one",
        key("period", "Period"),
        ROWS,
        DEFAULTS,
        *SO_FAR,
        printed_rows=0,
    ),
)
def backtest(ctx: Context, params: Parameters) -> Measurement:
    """PD, default rate and accuracy ratio of each cohort, in order of time.

    A cohort is a month, a quarter or a year of rows, whichever gives no more than 60. It is mature
    once the horizon has passed by the as-of date. Its intervals take borrowers to be independent;
    an AR needs ten defaults. The normal test is that of BCBS Working Paper 14, referred to
    Student's t, over five or more stretches of one horizon; a small p means that PDs are too low.
    Its traffic lights are of the last nine at most, and take borrowers to be independent.
    The latest such stretch is also tested alone. An immature row is expected to have defaulted with
    the chance 1 - (1 - PD)^s, where s is the share of the cumulative hazard that mature rows had
    met at its age or, without thirty dated defaults, the share of its window that has passed.
    Without an as-of date, outcomes look unfinished if they are empty only lately, if the latest
    cohorts have under 60% of the defaults that earlier ones imply, or if the horizon reaches past
    today.
    """
    ctx.need_classifier()
    calendar = ctx.data.calendar
    if calendar is None:
        raise NotApplicable("This needs each row's date: set data.date in the config.")
    if not ctx.inputs.target:
        raise NotApplicable("This needs outcomes: name the column with --target.")
    known = ctx.data.known_outcomes
    periods = [_period(ctx, part) for part in maturity.cohorts_of(calendar, known)]
    windows = windows_of(ctx, known) if ctx.inputs.score_is_pd and len(known) else []
    early = maturity.early_reading(ctx, calendar)
    tables = {
        "calendar": [_calendar(ctx, calendar)],
        "periods": periods,
        "long_run": [_long_run(windows)] if len(windows) >= LEAST_WINDOWS else [],
        "recent": [_recent(ctx, calendar, windows[-1])] if len(windows) > 1 else [],
        "early": [_early(ctx, calendar, early)] if early else [],
        "immature": _immature(ctx, calendar, early) if early else [],
    }
    shown = [row for row in periods if not row[WITHHELD]]
    charts = [_period_chart(shown)] if len(shown) > 1 else []
    if calendar.default_age is not None:
        charts += _vintage_charts(ctx, calendar)
    return Measurement(_summary(shown, tables), tables, charts=charts)


def _calendar(ctx: Context, calendar: Calendar) -> Row:
    unfinished = maturity.unfinished(ctx)
    return {
        "as_of": calendar.as_of or "not given",
        "mature_rows": calendar.is_mature.sum(),
        "immature_rows": (~calendar.is_mature).sum(),
        "needs_as_of": unfinished is not None,
        "sign": unfinished and unfinished.sign,
    }


def _period(ctx: Context, part: Part) -> Row:
    rows = part.rows
    has_pds = ctx.inputs.score_is_pd
    observed = Rate.of(rows.y == 1, rows.weight, rows.cluster)
    row = {
        "period": part.name,
        "rows": len(rows),
        "defaults": rows.defaults,
        "period_mean_pd": mean(rows.score, rows.weight) if has_pds else None,
        **between("period_default_rate", observed.value, *observed.interval),
        WITHHELD: too_few(ctx, rows),
    }
    if rows.rarer_class >= LEAST_RANKED:
        row |= estimated("period_ar", rows.ranking().ar, least=-1, most=1)
    return row


def _long_run(windows: list[Rows]) -> Row:
    gaps = np.array([mean(rows.y - rows.score, rows.weight) for rows in windows])
    _, p_value = cycle.normal_test(gaps)
    lights = [cycle.light(rows.backtest()) for rows in windows[-cycle.MOST_LIGHTS :]]
    return {
        "windows": len(windows),
        "mean_gap": gaps.mean(),
        "long_run_p": p_value,
        "lights": ", ".join(cycle.LIGHTS[colour] for colour in lights),
        "lights_p": cycle.lights_test(lights),
    }


def _recent(ctx: Context, calendar: Calendar, rows: Rows) -> Row:
    test = rows.backtest()
    return {
        "cohorts": calendar.span(mask_of(ctx, rows)),
        "evidence": default_evidence(rows),
        "recent_pd": test.pd,
        "recent_rate": test.rate,
        **observed_to_expected("recent_ratio", test),
        "recent_p": level_of(ctx, rows, test, USUAL_CORRELATION).two_sided,
        WITHHELD: too_few(ctx, rows),
    }


def _so_far(ctx: Context, rows: Rows) -> Row:
    return {
        "rows": len(rows),
        "defaults": rows.defaults,
        "observed_so_far": rows.weight @ rows.y,
        "expected_so_far": rows.weight @ rows.score,
        WITHHELD: too_few(ctx, rows),
    }


def _early(ctx: Context, calendar: Calendar, rows: Rows) -> Row:
    test = rows.backtest()
    return {
        "cohorts": calendar.span(mask_of(ctx, rows)),
        **_so_far(ctx, rows),
        **observed_to_expected("early_ratio", test),
        "early_p": level_of(ctx, rows, test, USUAL_CORRELATION).too_low,
        "doubt": "These outcomes are not complete, so they can warn, but not pass.",
    }


def _immature(ctx: Context, calendar: Calendar, rows: Rows) -> list[Row]:
    parts = maturity.cohorts_of(calendar, rows)
    return [{"period": part.name, **_so_far(ctx, part.rows)} for part in parts]


def _summary(periods: list[Row], tables: dict[str, list[Row]]) -> str:
    rates = [row["period_default_rate"] for row in periods]
    sentences = []
    if not tables["periods"]:
        sentences.append("No cohort is mature yet.")
    elif len(rates) == 1:
        sentences.append(f"There is one mature cohort, with a default rate of {percent(rates[0])}.")
    elif rates:
        sentences.append(
            f"Over {plural(len(rates), 'cohort')}, the default rate runs from "
            f"{percent(min(rates))} to {percent(max(rates))}."
        )
    for row in tables["recent"]:
        if not row[WITHHELD]:
            times = ratio(row["recent_ratio"])
            sentences.append(f"In {row['cohorts']}, defaults are {times} times those expected.")
    for row in tables["early"]:
        if not row[WITHHELD]:
            observed = plural(round(row["observed_so_far"]), "default")
            sentences.append(
                f"The immature cohorts have had {observed} so far, "
                f"against {count(row['expected_so_far'])} expected at their age."
            )
    return " ".join(sentences)


def _period_chart(periods: list[Row]) -> Chart:
    places = np.arange(len(periods))
    step = math.ceil(len(periods) / MOST_TICKS)  # counted back, so that the latest has a tick
    ticks = [(place, row["period"]) for place, row in enumerate(periods)][::-step][::-1]
    level = [column_against(places, periods, "period_default_rate", "Default rate")]
    if periods[0]["period_mean_pd"] is not None:
        level.append(column_against(places, periods, "period_mean_pd", "Mean PD", "line"))
    panels = [Panel(title="Level", series=level, x_ticks=ticks, y_format="percent", from_zero=True)]
    if any("period_ar" in row for row in periods):
        ranking = [column_against(places, periods, "period_ar")]
        panels.append(Panel(title="Accuracy ratio", series=ranking, x_ticks=ticks))
    caption = "Whiskers are 95% intervals."
    return Chart(kind="curves", title="Cohort by cohort", caption=caption, panels=panels)


def _vintage_charts(ctx: Context, calendar: Calendar) -> list[Chart]:
    parts = maturity.cohorts_of(calendar, ctx.data.everyone)
    series = []
    for part in parts:
        ages, shares = maturity.vintage(calendar, part.rows)
        if len(ages) > 1 and not too_few(ctx, part.rows):
            series.append(Series(name=part.name, x=ages, y=shares))
    if not series:
        return []
    for earlier in series[:-MOST_VINTAGES]:
        earlier.name = "Earlier cohorts"
        earlier.style = "faint"
    assert ctx.data.dates is not None
    axis = "Periods" if counts_periods(ctx.data.dates) else "Months"
    panel = Panel(
        series=series, x_label=f"{axis} since the row's date", y_format="percent", from_zero=True
    )
    caption = "Each line ends at the age that its cohort has reached."
    return [
        Chart(kind="curves", title="Share defaulted, by cohort", caption=caption, panels=[panel])
    ]
