import numpy as np
from pydantic import Field

from validator.analysis.decision import scale
from validator.analysis.rows import too_few
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import column_series
from validator.checks.tables import (
    DEFAULTS,
    EVIDENCE,
    ROWS,
    between,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import count, listing, percent
from validator.methods.arrays import members
from validator.methods.backtests import (
    Backtest,
    calibration_line,
    decile_codes,
    hosmer_lemeshow,
    mean_estimate,
)
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Panel, Row, Series

SIGNIFICANCE = 0.05  # of a difference that the summary puts into words


class CalibrationParameters(Parameters):
    asset_correlation: float = Field(
        0.12, gt=0, lt=1, description="Of the one-factor model in the correlated binomial test."
    )


@check(
    "Calibration",
    "calibration",
    total=table(
        "Predicted against observed",
        ROWS,
        DEFAULTS,
        info("non_defaults", "Non-defaults", "count", printed=False),
        EVIDENCE,
        info("observed_defaults", "Observed, weighted", "count", printed=False),
        metric("expected_defaults", "Expected", "count"),
        metric("mean_pd", "Mean PD", "percent", tracked=True),
        metric("default_rate", "Default rate", "percent", interval=True, tracked=True),
        metric("observed_to_expected", "Defaults, observed / expected", "ratio", interval=True),
        metric("two_sided_p", "Two-sided p", "p"),
        info("pattern", "Pattern", printed=False),
    ),
    tests=table(
        "Tests in total",
        info("defaults", "Defaults", "count", printed=False),
        metric("jeffreys_p", "Jeffreys p", "p"),
        metric("binomial_p", "Binomial p", "p"),
        metric("correlated_p", "Correlated binomial p", "p"),
        info("hosmer_lemeshow", "Hosmer-Lemeshow", "real", printed=False),
        metric("hosmer_lemeshow_p", "Hosmer-Lemeshow p", "p"),
        metric("slope", "Calibration slope", "ratio", interval=True),
        metric("slope_p", "Slope p", "p", printed=False),
        info("spread", "PDs are", printed=False),
        metric("intercept", "Intercept", "ratio", interval=True),
        metric("brier", "Brier score", "real", interval=True),
    ),
    grades=table(
        "By grade",
        key("grade", "Grade"),
        ROWS,
        DEFAULTS,
        EVIDENCE,
        info("grade_expected", "Expected", "real"),
        metric("grade_pd", "Mean PD", "percent"),
        metric("grade_default_rate", "Default rate", "percent", interval=True),
        metric("grade_ratio", "Observed / expected", "ratio", interval=True, printed=False),
        metric("grade_jeffreys_p", "Jeffreys p", "p"),
        metric("grade_binomial_p", "Binomial p", "p", printed=False),
        metric("grade_correlated_p", "Correlated p", "p"),
        metric("grade_holm_p", "Two-sided p (Holm)", "p"),
        printed_rows=25,
        depends_on=["decision.grades"],
    ),
)
def calibration(ctx: Context, params: CalibrationParameters) -> Measurement:
    """Whether PDs match observed default rates, in total and by grade.

    The Jeffreys p-value is BetaCDF(PD; D + 0.5, N - D + 0.5). It and the binomial tests are
    one-sided: a small value means that the PD is too low. The correlated binomial uses the
    one-factor model of BCBS Working Paper 14. So that inflated PDs are caught too, observed over
    expected defaults has a two-sided test, Holm-corrected across grades. Hosmer-Lemeshow uses
    deciles of PD, with one degree of freedom for each, as suits held-out data. Slope and intercept
    come from a logistic regression of the outcome on the PD's log-odds; 1 and 0 are ideal. With
    weights or repeated borrowers, N is the number of independent rows that would be as precise.
    """
    ctx.need_pd()
    rows = ctx.outcomes
    whole = rows.backtest()
    grades = _grades(ctx, rows, params.asset_correlation)
    deciles = [rows.take(at) for at in members(decile_codes(rows.score), 10) if len(at)]
    by_decile = [decile.backtest() for decile in deciles]
    total = _total(rows, whole)
    tests = _tests(rows, whole, by_decile, params.asset_correlation)

    total["pattern"] = _pattern(grades, whole.ratio) + _likely_cause(ctx, whole)
    summary = (
        f"The model expected {count(total['expected_defaults'])} defaults; "
        f"{count(total['observed_defaults'])} occurred "
        f"(mean PD {percent(whole.pd)}, default rate {percent(whole.rate)}). {total['pattern']}"
    )
    shown_deciles = [
        test for test, decile in zip(by_decile, deciles, strict=True) if not too_few(ctx, decile)
    ]
    shown_grades = [row for row in grades if not row[WITHHELD]]
    assumed = f"an asset correlation of {params.asset_correlation:g}"
    return Measurement(
        summary,
        {"total": [total], "tests": [tests], "grades": grades},
        charts=_charts(shown_deciles, shown_grades),
        notes=[f"The correlated binomial test assumes {assumed}."],
    )


def _total(rows: Rows, whole: Backtest) -> Row:
    size = rows.weight.sum()
    return {
        "rows": len(rows),
        "defaults": rows.defaults,
        "non_defaults": len(rows) - rows.defaults,
        "evidence": max(rows.defaults, rows.score.sum()),
        "observed_defaults": whole.rate * size,
        "expected_defaults": whole.pd * size,
        "mean_pd": whole.pd,
        **between("default_rate", whole.rate, *whole.interval),
        **observed_to_expected("observed_to_expected", whole),
        "two_sided_p": whole.two_sided,
    }


def _tests(rows: Rows, whole: Backtest, by_decile: list[Backtest], correlation: float) -> Row:
    statistic, fit_p = hosmer_lemeshow(by_decile)
    intercept, slope = calibration_line(rows.y, rows.score, rows.weight, rows.cluster)
    brier = mean_estimate((rows.y - rows.score) ** 2, rows.weight, rows.cluster)
    return {
        "defaults": rows.defaults,
        "jeffreys_p": whole.jeffreys,
        "binomial_p": whole.binomial(),
        "correlated_p": whole.binomial(correlation),
        "hosmer_lemeshow": statistic,
        "hosmer_lemeshow_p": fit_p,
        **estimated("slope", slope),
        "spread": _spread(slope),
        "slope_p": slope.scaled(1, shift=-1).p_value,
        **estimated("intercept", intercept),
        **estimated("brier", brier, least=0),
    }


def _grades(ctx: Context, rows: Rows, correlation: float) -> list[Row]:
    """Those that hold a row."""
    ratings = scale(ctx)
    positions = members(ratings.grade(rows.score), len(ratings.names))
    grades = [
        _grade(ctx, name, rows.take(at), correlation)
        for name, at in zip(ratings.names, positions, strict=True)
        if len(at)
    ]
    correct_for_many(grades, "grade_holm_p")
    return grades


def _grade(ctx: Context, name: str, rows: Rows, correlation: float) -> Row:
    test = rows.backtest()
    return {
        "grade": name,
        "rows": len(rows),
        "defaults": rows.defaults,
        "evidence": max(rows.defaults, rows.score.sum()),
        "grade_expected": test.pd * rows.weight.sum(),
        "grade_pd": test.pd,
        **between("grade_default_rate", test.rate, *test.interval),
        **observed_to_expected("grade_ratio", test),
        "grade_jeffreys_p": test.jeffreys,
        "grade_binomial_p": test.binomial(),
        "grade_correlated_p": test.binomial(correlation),
        "grade_holm_p": test.two_sided,
        WITHHELD: too_few(ctx, rows),
    }


def _spread(slope: Estimate) -> str | None:
    if slope.high < 1:
        return "too extreme"
    if slope.low > 1:
        return "too close to the average"
    return None


def _pattern(grades: list[Row], overall_ratio: float) -> str:
    sentences = []
    for word, sign in (("optimistic", 1), ("cautious", -1)):
        off = [row for row in grades if sign * (row["grade_ratio"] - 1) > 0]
        clear = [row["grade"] for row in off if row["grade_holm_p"] < SIGNIFICANCE]
        if not clear:
            continue
        if len(off) == len(grades) and sign * (overall_ratio - 1) > 0.1:
            return f"Every grade is too {word}."
        if len(clear) == 1:
            sentences.append(f"Grade {clear[0]} is too {word}.")
        else:
            sentences.append(f"Grades {listing(clear, most=6)} are too {word}.")
    return " ".join(sentences) or "No single grade differs significantly from its PD."


def _likely_cause(ctx: Context, whole: Backtest) -> str:
    """Class weights push PDs toward a half, so they explain only an error in that direction."""
    weighting = ctx.scoring.model.description.weighting if ctx.inputs.scoring else None
    toward_half = (whole.pd > whole.rate) == (whole.rate < 0.5)
    if weighting and toward_half and whole.two_sided < SIGNIFICANCE:
        return f" A likely cause: the model was trained with {weighting}, which shifts every PD."
    return ""


def _charts(deciles: list[Backtest], grades: list[Row]) -> list[Chart]:
    if not deciles or not grades:
        return []
    chart = Chart(
        kind="curves",
        title="Default rates against PD",
        caption="Whiskers are 95% intervals; grey bars show where the rows are.",
        panels=[_reliability_panel(deciles), _grade_panel(grades)],
    )
    return [chart]


def _reliability_panel(deciles: list[Backtest]) -> Panel:
    pds = [decile.pd for decile in deciles]
    rates = [decile.rate for decile in deciles]
    low, high = zip(*(decile.interval for decile in deciles), strict=True)
    top = max(pds[-1], *high)
    observed = Series(name="Observed", x=pds, y=rates, low=low, high=high, style="points")
    predicted = Series(name="Predicted", x=[0, top], y=[0, top], style="guide")
    return Panel(
        title="Reliability, by decile of PD",
        series=[observed, predicted],
        x_label="Mean PD",
        y_label="Default rate",
        x_format="percent",
        y_format="percent",
    )


def _grade_panel(grades: list[Row]) -> Panel:
    places = np.arange(len(grades))
    rates = column_series(grades, "grade_default_rate")
    pds = [row["grade_pd"] for row in grades]
    series = [
        Series(
            name="Observed", x=places, y=rates.x, low=rates.low, high=rates.high, style="points"
        ),
        Series(name="Predicted", x=places, y=pds, style="guide"),
    ]
    return Panel(
        title="By grade",
        series=series,
        x_label="Grade",
        y_format="percent",
        x_ticks=[(place, row["grade"]) for place, row in enumerate(grades)],
        density=Series(x=places, y=[row["rows"] for row in grades]),
    )
