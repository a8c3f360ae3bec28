from dataclasses import replace

import numpy as np
from pydantic import Field

from validator.analysis.decision import GRADE_SETTINGS, near_cutoff, scale
from validator.analysis.level import (
    USUAL_CORRELATION,
    Level,
    asset_correlation,
    level_of,
    pooled_correlation,
    windows_of,
)
from validator.analysis.maturity import unfinished
from validator.analysis.rows import default_evidence, too_few
from validator.checks.calibration_charts import calibration_charts
from validator.checks.calibration_words import correlation_note, likely_cause, on_the_cycle, pattern
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import picture_of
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
from validator.formats import count, percent, plural, ratio
from validator.methods.arrays import members, share
from validator.methods.backtests import (
    LEAST_PD,
    Backtest,
    calibration_line,
    decile_codes,
    hosmer_lemeshow,
    mean_estimate,
)
from validator.methods.cycle import prudent_pd, prudent_pd_over_years
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Column, Row

HIGH_PD = 0.25  # from here on, a ratio of rates understates a gap, so the odds are quoted too
LOW_PD = 0.02  # on average, of a low-default portfolio
LEAST_LOW_DEFAULT_ROWS = 50
MOST_EXPECTED = 30  # defaults, in such a portfolio
FEW_DEFAULTS = 20
PRUDENCE = 0.9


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
        metric("impossible_defaults", "Defaults at a PD of 0", "count", printed=False),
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
        "By tenth of PD, safest first",
        key("decile", "Tenth"),
        info("definition", "In words", printed=False),
        *_band("decile"),
        printed_rows=0,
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
    expected defaults has a two-sided test, Holm-corrected across grades. The same test, with the
    gap as a ratio of odds, is made in each tenth of PD and on the 5% of borrowers on either side of
    a declared cut-off. Hosmer-Lemeshow uses tenths of the rows by PD, with one degree of freedom
    for each, as suits held-out data. Slope and intercept come from a logistic regression of the
    outcome on the PD's log-odds, with PDs held a millionth from 0 and 1; 1 and 0 are ideal. With
    weights or repeated borrowers, N is the number of independent rows that would be as precise.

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

    total |= likely_cause(ctx, whole)
    remarks = [
        _odds_in_words(whole, total),
        pattern(grades, whole.ratio),
        on_the_cycle(ctx, whole, level, correlation),
    ]
    total["pattern"] = " ".join(filter(None, remarks))
    expected = plural(round(total["expected_defaults"]), "default")
    summary = (
        f"The model expected {expected}; "
        f"{count(total['observed_defaults'])} occurred "
        f"(mean PD {percent(whole.pd)}, default rate {percent(whole.rate)}). {total['pattern']}"
    )
    if cause := total.get("cause"):
        summary += f" A likely cause: {cause}."
    shown_deciles = [
        test for test, decile in zip(by_decile, deciles, strict=True) if not too_few(ctx, decile)
    ]
    shown_grades = [row for row in grades if not row[WITHHELD]]
    charts = calibration_charts(shown_deciles, shown_grades)
    return Measurement(
        summary,
        {
            "total": [total],
            "tests": [tests],
            "grades": grades,
            "deciles": _deciles(ctx, deciles, usual),
            "cutoff": _near_cutoff(ctx, rows, usual),
            "few": [_few_defaults(rows, whole)],
        },
        charts=charts,
        gist=f"It expected {expected}, and {count(total['observed_defaults'])} occurred.",
        picture=picture_of(charts, panel=1, title="Default rate against PD"),
        notes=[correlation_note(ctx, rows, level, usual)],
    )


def _level(ctx: Context, rows: Rows, test: Backtest, usual: float) -> Level:
    """Too few defaults prove nothing where some may still be to come."""
    found = level_of(ctx, rows, test, usual)
    doubt = unfinished(ctx)
    if doubt and doubt.understates and test.rate < test.pd:
        return replace(found, two_sided=1.0)
    return found


def _few_defaults(rows: Rows, whole: Backtest) -> Row:
    upper = prudent_pd(whole.rows, whole.defaults, PRUDENCE)
    expects_few = whole.pd < LOW_PD and rows.score.sum() < MOST_EXPECTED
    return {
        "is_low_default": expects_few and len(rows) >= LEAST_LOW_DEFAULT_ROWS,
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


def _odds_in_words(whole: Backtest, total: Row) -> str | None:
    if max(whole.pd, whole.rate) <= HIGH_PD:
        return None
    return f"The odds of default are {ratio(total['odds_ratio'])} times those predicted."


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


def _deciles(ctx: Context, deciles: list[Rows], usual: float) -> list[Row]:
    tenths = []
    for number, rows in enumerate(deciles, 1):
        subject = {"decile": str(number), "definition": f"tenth {number} of PD"}
        tenths.append(subject | _in_band(ctx, "decile", rows, usual))
    correct_for_many(tenths, "band_p")
    return tenths


def _near_cutoff(ctx: Context, rows: Rows, usual: float) -> list[Row]:
    """The borrowers whose decision a small error in PD would change."""
    if ctx.settings.decision.cutoff is None:
        return [{"declared": False}]
    low, high = near_cutoff(ctx, rows)
    near = rows.take((low <= rows.score) & (rows.score <= high))
    return [{"declared": True, **_in_band(ctx, "cutoff", near, usual)}]


def _evidence(ctx: Context, rows: Rows) -> float:
    """A row that is there twice counts once."""
    return default_evidence(rows) * (1 - (ctx.data.repeated_share or 0))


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
        "impossible_defaults": int(rows.y[rows.score <= 0].sum()),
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
        row["prudent_correlated_pd"] = _prudent_correlated(ctx, pooled, test, usual)
    return row


def _prudent_correlated(ctx: Context, pooled: Rows, test: Backtest, usual: float) -> float:
    years = [
        part.weight.sum() / pooled.weight.sum() * test.rows for part in windows_of(ctx, pooled)
    ]
    if len(years) > 1:
        correlation = asset_correlation(ctx, pooled, usual)
        return prudent_pd_over_years(years, round(test.defaults), PRUDENCE, correlation)
    return prudent_pd(test.rows, test.defaults, PRUDENCE, pooled_correlation(ctx, pooled, usual))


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
