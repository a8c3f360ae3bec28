from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import logit

from validator.analysis.decision import GRADE_SETTINGS, scale
from validator.analysis.level import (
    USUAL_CORRELATION,
    Level,
    asset_correlation,
    level_of,
    pooled_correlation,
    with_common_factor,
)
from validator.analysis.maturity import unfinished
from validator.analysis.rows import too_few
from validator.analysis.sampling import undersampling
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
from validator.formats import count, listing, percent, ratio
from validator.methods.arrays import mean, members, quantiles, share
from validator.methods.backtests import (
    LEAST_PD,
    Backtest,
    calibration_line,
    decile_codes,
    hosmer_lemeshow,
    mean_estimate,
)
from validator.methods.cycle import prudent_pd
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Column, Panel, Row, Series

HIGH_PD = 0.25  # from here on, a ratio of rates understates a gap, so the odds are quoted too
LEAST_GAP = 0.2  # in log-odds, of an error in level for which a cause is sought
LOW_PD = 0.02  # on average, of a low-default portfolio
LEAST_LOW_DEFAULT_ROWS = 50
FEW_DEFAULTS = 20
PRUDENCE = 0.9
NEAR = 0.05  # share of the borrowers on each side of the cut-off
SIGNIFICANCE = 0.05  # of a difference that the summary puts into words


class CalibrationParameters(Parameters):
    asset_correlation: float = Field(
        USUAL_CORRELATION,
        gt=0,
        lt=1,
        description="Of the one-factor model, without model.exposure_class.",
    )


def _band(name: str) -> list[Column]:
    return [
        ROWS,
        DEFAULTS,
        EVIDENCE,
        info("band_pd", "Mean PD", "percent"),
        info("band_rate", "Default rate", "percent", interval=True),
        metric(f"{name}_odds", "Odds, observed / expected", "ratio", interval=True),
        info("band_p", "Two-sided p", "p"),
    ]


@check(
    "Calibration",
    "calibration",
    revision=3,
    expected_for="classification",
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
        info("periods_p", "The same, where periods are the evidence", "p", printed=False),
        metric("odds_ratio", "Odds, observed / expected", "ratio", interval=True, printed=False),
        info("pattern", "Pattern", printed=False),
        info("from_sampling", "Undersampling explains the gap", "flag", printed=False),
        info("from_class_weights", "Class weights explain the gap", "flag", printed=False),
        info("cause", "Likely cause", printed=False),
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
        metric("prudent_pd", "Upper bound (90%)", "percent"),
        info("prudent_correlated_pd", "The same, correlated", "percent", printed=False),
        info("declared", "The scale is declared", "flag", printed=False),
        info("excess_share", "Its excess, as a share of all defaults", "percent", printed=False),
        info("grade_exact_p", "Binomial p (Holm)", "p", printed=False),
        printed_rows=25,
        depends_on=GRADE_SETTINGS,
    ),
    few=table(
        "What few defaults can show",
        info("is_low_default", "Few defaults are expected", "flag", printed=False),
        ROWS,
        metric("defaults_seen", "Defaults", "count"),
        info("promised_pd", "Mean PD", "percent"),
        info("upper_pd", "Upper bound (90%)", "percent"),
        info("upper_ratio", "Times the mean PD", "ratio"),
        printed_rows=0,
    ),
    deciles=table(
        "By tenth of PD, safest first", key("decile", "Tenth"), *_band("decile"), printed_rows=0
    ),
    cutoff=table(
        "Near the cut-off",
        info("declared", "A cut-off is declared", "flag", printed=False),
        *_band("cutoff"),
        depends_on=["decision.cutoff"],
    ),
)
def calibration(ctx: Context, params: CalibrationParameters) -> Measurement:
    """Whether PDs match observed default rates, in total and by grade.

    The Jeffreys p-value is BetaCDF(PD; D + 0.5, N - D + 0.5). It and the binomial tests are
    one-sided: a small value means that the PD is too low. The correlated binomial uses the
    one-factor model of BCBS Working Paper 14. So that inflated PDs are caught too, observed over
    expected defaults has a two-sided test, Holm-corrected across grades. The same test, with
    the gap as a ratio of odds, is made in each tenth of PD and on the 5% of borrowers on either
    side of a declared cut-off. Hosmer-Lemeshow uses deciles of PD, with one degree of freedom for
    each, as suits held-out data. Slope and intercept come from a logistic regression of the outcome
    on the PD's log-odds; 1 and 0 are ideal. With weights or repeated borrowers, N is the number of
    independent rows that would be as precise.

    Borrowers share good and bad years. With five or more stretches of one horizon, those are the
    evidence: the two-sided tests are t-tests of each stretch's gap, on the probit scale, and leave
    out a stretch with under a tenth of the usual rows. With fewer, they allow for a common factor
    only if the PDs are through the cycle. Intervals take borrowers to be independent. A grade's
    upper bound is Pluto and Tasche's: the PD of it and all worse grades at which no more defaults
    than occurred would have a chance of one in ten.
    """
    ctx.need_pd()
    rows = ctx.known_outcomes
    whole = rows.backtest()
    usual = params.asset_correlation
    level = _level(ctx, rows, whole, usual)
    correlation = pooled_correlation(ctx, rows, usual)
    grades = _grades(ctx, rows, usual)
    deciles = [rows.take(at) for at in members(decile_codes(rows.score), 10) if len(at)]
    by_decile = [decile.backtest() for decile in deciles]
    total = _total(ctx, rows, whole, level)
    tests = _tests(rows, whole, by_decile, correlation)

    total |= _likely_cause(ctx, whole)
    total["pattern"] = _pattern(grades, whole.ratio)
    if max(whole.pd, whole.rate) > HIGH_PD:
        odds = f"The odds of default are {ratio(total['odds_ratio'])} times those predicted."
        total["pattern"] = f"{odds} {total['pattern']}"
    if remark := _on_the_cycle(ctx, whole, level, correlation):
        total["pattern"] += f" {remark}"
    summary = (
        f"The model expected {count(total['expected_defaults'])} defaults; "
        f"{count(total['observed_defaults'])} occurred "
        f"(mean PD {percent(whole.pd)}, default rate {percent(whole.rate)}). {total['pattern']}"
    )
    if cause := total.get("cause"):
        summary += f" A likely cause: {cause}."
    tenths = [
        {"decile": str(number), **_in_band(ctx, "decile", decile, usual)}
        for number, decile in enumerate(deciles, 1)
    ]
    correct_for_many(tenths, "band_p")
    shown_deciles = [
        test for test, decile in zip(by_decile, deciles, strict=True) if not too_few(ctx, decile)
    ]
    shown_grades = [row for row in grades if not row[WITHHELD]]
    return Measurement(
        summary,
        {
            "total": [total],
            "tests": [tests],
            "grades": grades,
            "deciles": tenths,
            "cutoff": _near_cutoff(ctx, rows, usual),
            "few": [_few_defaults(rows, whole)],
        },
        charts=_charts(shown_deciles, shown_grades),
        notes=[_note(ctx, rows, level, usual)],
    )


def _level(ctx: Context, rows: Rows, test: Backtest, usual: float) -> Level:
    """Too few defaults prove nothing where some may still be to come."""
    found = level_of(ctx, rows, test, usual)
    doubt = unfinished(ctx)
    if doubt and doubt.understates and test.rate < test.pd:
        return replace(found, two_sided=1.0)
    return found


def _on_the_cycle(ctx: Context, whole: Backtest, level: Level, correlation: float) -> str | None:
    if abs(np.log(max(whole.ratio, 1e-9))) < LEAST_GAP or whole.two_sided > SIGNIFICANCE:
        return None
    doubt = unfinished(ctx)
    if doubt and doubt.understates and whole.ratio < 1:
        return "Defaults may be lacking only because the outcomes are unfinished."
    if level.windows:
        verdict = "is too steady to be" if level.two_sided < SIGNIFICANCE else "could be"
        return f"Over {level.windows} periods, the gap {verdict} the luck of good and bad years."
    if with_common_factor(whole, correlation).two_sided < 0.01:
        return None
    year = "bad" if whole.ratio > 1 else "good"
    if ctx.settings.model.philosophy == "through_the_cycle":
        return f"A {year} year could explain the gap."
    return f"A {year} year could explain the gap, if the PDs are meant as long-run averages."


def _note(ctx: Context, rows: Rows, level: Level, usual: float) -> str:
    own = asset_correlation(ctx, rows, usual)
    note = f"The correlated binomial test assumes an asset correlation of {own:.2g}."
    if level.windows:
        return f"{note} The two-sided tests take {level.windows} periods as their evidence."
    if ctx.settings.model.philosophy == "through_the_cycle":
        return f"{note} So do the two-sided tests, since the PDs are through the cycle."
    return note


def _few_defaults(rows: Rows, whole: Backtest) -> Row:
    upper = prudent_pd(whole.rows, whole.defaults, PRUDENCE)
    return {
        "is_low_default": whole.pd < LOW_PD and len(rows) >= LEAST_LOW_DEFAULT_ROWS,
        "rows": len(rows),
        "defaults_seen": rows.defaults,
        "promised_pd": whole.pd,
        "upper_pd": upper,
        "upper_ratio": upper / max(whole.pd, LEAST_PD),
    }


def _total(ctx: Context, rows: Rows, whole: Backtest, level: Level) -> Row:
    size = rows.weight.sum()
    return {
        "rows": len(rows),
        "defaults": rows.defaults,
        "non_defaults": len(rows) - rows.defaults,
        "evidence": _evidence(ctx, rows),
        "observed_defaults": whole.rate * size,
        "expected_defaults": whole.pd * size,
        "mean_pd": whole.pd,
        **between("default_rate", whole.rate, *whole.interval),
        **observed_to_expected("observed_to_expected", whole),
        "two_sided_p": level.two_sided,
        "periods_p": level.two_sided if level.windows else 1.0,
        **_odds("odds_ratio", whole),
    }


def _odds(name: str, test: Backtest) -> Row:
    """Half a row is added to a side with none, so that the ratio is a number to judge."""
    most = 1 - 0.5 / max(test.rows, 1)
    rates = np.array([test.rate, *test.interval]).clip(max=most)
    pd = np.clip(test.pd, LEAST_PD, most)
    return between(name, *(rates / (1 - rates) * (1 - pd) / pd))


def _in_band(ctx: Context, name: str, rows: Rows, usual: float) -> Row:
    test = rows.backtest()
    return {
        "rows": len(rows),
        "defaults": rows.defaults,
        "evidence": _evidence(ctx, rows),
        "band_pd": test.pd,
        **between("band_rate", test.rate, *test.interval),
        **_odds(f"{name}_odds", test),
        "band_p": _level(ctx, rows, test, usual).two_sided,
        WITHHELD: too_few(ctx, rows),
    }


def _near_cutoff(ctx: Context, rows: Rows, usual: float) -> list[Row]:
    """The borrowers whose decision a small error in PD would change."""
    cut = ctx.settings.decision.cutoff
    if cut is None:
        return [{"declared": False}]
    approved = mean(rows.score <= cut, rows.weight)
    low, high = quantiles(
        rows.score, np.clip([approved - NEAR, approved + NEAR], 0, 1), rows.weight
    )
    near = rows.take((low <= rows.score) & (rows.score <= high))
    return [{"declared": True, **_in_band(ctx, "cutoff", near, usual)}]


def _evidence(ctx: Context, rows: Rows) -> float:
    """Defaults, or those expected if more. A row that is there twice counts once."""
    return max(rows.defaults, rows.score.sum()) * (1 - (ctx.data.repeated_share or 0))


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


def _grades(ctx: Context, rows: Rows, usual: float) -> list[Row]:
    """Those that hold a row."""
    ratings = scale(ctx)
    positions = members(ratings.of(rows), len(ratings.names))
    grades = [
        _grade(ctx, name, rows.take(at), usual)
        for name, at in zip(ratings.names, positions, strict=True)
        if len(at)
    ]
    filled = [at for at in positions if len(at)]
    for place, row in enumerate(grades):
        row |= _prudent(ctx, rows.take(np.concatenate(filled[place:])), usual)
    correct_for_many(grades, "grade_holm_p")
    correct_for_many(grades, "grade_exact_p")
    return grades


def _prudent(ctx: Context, pooled: Rows, usual: float) -> Row:
    """`pooled` holds a grade and all worse ones. The correlated bound matters with few defaults."""
    test = pooled.backtest()
    row = {"prudent_pd": prudent_pd(test.rows, test.defaults, PRUDENCE)}
    if pooled.defaults < FEW_DEFAULTS:
        correlation = pooled_correlation(ctx, pooled, usual)
        row["prudent_correlated_pd"] = prudent_pd(test.rows, test.defaults, PRUDENCE, correlation)
    return row


def _grade(ctx: Context, name: str, rows: Rows, usual: float) -> Row:
    test = rows.backtest()
    level = _level(ctx, rows, test, usual)
    everyone = ctx.known_outcomes
    return {
        "grade": name,
        "rows": len(rows),
        "defaults": rows.defaults,
        "evidence": _evidence(ctx, rows),
        "grade_expected": test.pd * rows.weight.sum(),
        "grade_pd": test.pd,
        **between("grade_default_rate", test.rate, *test.interval),
        **observed_to_expected("grade_ratio", test),
        "grade_jeffreys_p": test.jeffreys,
        "grade_binomial_p": test.binomial(),
        "grade_correlated_p": test.binomial(pooled_correlation(ctx, rows, usual)),
        "grade_holm_p": level.two_sided,
        "grade_exact_p": level.too_low,
        "declared": scale(ctx).declared,
        "excess_share": share(rows.weight @ (rows.y - rows.score), everyone.weight @ everyone.y),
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


def _likely_cause(ctx: Context, whole: Backtest) -> Row:
    """Both causes push PDs toward a half, so they explain only an error in that direction."""
    flags = {"from_sampling": False, "from_class_weights": False}
    toward_half = (whole.pd > whole.rate) == (whole.rate < 0.5)
    gap = abs(logit(whole.pd) - logit(whole.rate))
    if ctx.settings.model.calibration:  # it is there to correct both
        return flags
    if not (toward_half and whole.two_sided < SIGNIFICANCE and gap > LEAST_GAP):
        return flags
    if (sampled := undersampling(ctx)) and gap > sampled.shift / 2:
        rate = percent(sampled.development_rate)
        cause = f"the development data are {rate} defaults, so they look undersampled"
        return flags | {"from_sampling": True, "cause": cause}
    model = ctx.scoring.model.description if ctx.inputs.scoring else None
    if model is None or not model.weighting:
        return flags
    # Weights that balance the classes take the odds to even.
    shift = abs(np.log(model.weight_ratio) if model.weight_ratio else logit(whole.rate))
    if not gap / 2 < shift < 3 * gap:
        return flags
    cause = f"the model was trained with {model.weighting}, which shifts every PD"
    return flags | {"from_class_weights": True, "cause": cause}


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
