from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from validator.analysis.decision import GRADE_SETTINGS, Scale, scale
from validator.analysis.moves import observed_moves
from validator.analysis.rows import default_evidence, too_few
from validator.checks import migration_tables
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.override_table import OVERRIDES, override_sentence, overrides
from validator.checks.plots import bars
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
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods.arrays import Array, members, share
from validator.methods.backtests import Backtest, concentration
from validator.methods.migration import concentration_p
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Row, Untested

BESIDE = info("beside_score", "Final grades are given beside the score", "flag", printed=False)


class ScaleParameters(Parameters):
    initial_variation: float | None = Field(
        None, ge=0, description="The grades' coefficient of variation at the initial validation."
    )


@check(
    "Rating scale",
    "calibration",
    revision=3,
    depends_on=GRADE_SETTINGS,
    expected_for="classification",
    total=table(
        "Concentration at the start of the period",
        info("grades", "Grades", "count"),
        info("declared", "The bank's own scale", "flag"),
        metric("largest_share", "Largest grade, all dates", "percent"),
        metric("variation", "Coefficient of variation", "ratio"),
        metric("herfindahl", "Herfindahl index", "index"),
        metric("exposure_herfindahl", "The same by exposure", "index"),
        info("initial_variation", "Initial coefficient", "ratio"),
        info("has_initial", "An initial coefficient is given", "flag", printed=False),
        metric("concentration_p", "p of a rise in concentration", "p"),
    ),
    grades=table(
        "Default rates by grade",
        key("grade", "Grade"),
        ROWS,
        DEFAULTS,
        info("share", "Share at the start", "percent"),
        info("exposure_share", "Share of exposure", "percent"),
        info("rate", "Default rate", "percent", interval=True),
        info("follows", "Follows a better grade", "flag", printed=False),
        metric("rate_fall", "Fall from the grade before", "points", interval=True),
        info("p_value", "p (Holm)", "p"),
        BESIDE,
        EVIDENCE,
        info("scale_pd", "PD on the master scale", "percent"),
        metric("final_grade_p", "Jeffreys p of the final grade", "p"),
        printed_rows=0,
    ),
    final=table(
        "Final grades against the master scale",
        BESIDE,
        DEFAULTS,
        info("scale_pd", "Mean PD on the master scale", "percent"),
        info("rate", "Default rate", "percent"),
        metric("final_p", "Jeffreys p of the final grades", "p"),
    ),
    migration=migration_tables.MIGRATION,
    matrix=migration_tables.MATRIX,
    overrides=OVERRIDES,
)
def rating_scale(ctx: Context, params: ScaleParameters) -> Measurement:
    """Whether the grades order risk, spread borrowers out and hold still.

    Each grade's default rate is tested against that of the grade before it, one-sided and
    Holm-corrected. Concentration follows the ECB: for K grades with shares R, CV = sqrt(K sum (R -
    1/K)²) and HI = 1 + ln((CV² + 1) / K) / ln K, on the dates up to the last with an outcome; it
    says nothing of stand-in bands, which are equal by construction. In the migration matrix a
    borrower whose outcome is a default ends in Default, and one with no later grade in Exit; of
    several rows on one date, the worst counts. The ECB's bandwidths and z-tests leave out Default
    and Exit. Whether a longer move is commoner than the next shorter one is also tested exactly,
    since z is undefined where a whole grade moves as one. Overrides are compared with the earlier
    grades by DeLong's paired test.
    """
    ctx.need_classifier()
    ratings = scale(ctx)
    moves = observed_moves(ctx)
    everyone = ctx.data.everyone
    start = _at_the_start(ctx, has_moves=moves is not None)
    overall = _shares(ratings, everyone)
    grades = _grades(ctx, ratings, start)
    overridden = overrides(ctx)
    tables = {
        "total": [{"largest_share": overall.max(), **_concentration(ctx, ratings, start, params)}],
        "grades": grades,
        "final": [_final(ctx, ratings)],
        "overrides": [overridden],
    }

    largest = ratings.names[overall.argmax()]
    summary = _order_sentence(grades)
    summary += f"The largest grade, {largest}, holds {percent(overall.max())} of borrowers."
    summary = f"{summary} {override_sentence(overridden)}".strip()
    found = Measurement(summary, tables, [_shares_chart(ratings.names, grades)], area=_area(ctx))
    if moves is None:
        reason = "it needs the same borrowers' grades at two dates: set data.id and data.date"
        found.untested = [Untested.because("observed migration", reason, *migration_tables.METRICS)]
        return found

    migration = migration_tables.migration_of(ctx, ratings.names, moves)
    found.tables |= {"migration": [migration.total], "matrix": migration.cells}
    found.summary += f" {migration.sentence}"
    found.notes.append(moves.how)
    found.charts += migration.charts
    return found


def _area(ctx: Context) -> str | None:
    """Bands of points show their ranking, and must not make calibration look passed."""
    return "discrimination" if ctx.in_points else None


def _at_the_start(ctx: Context, has_moves: bool) -> Rows:
    """Without the latest rows, where those only show how the period ended."""
    everyone = ctx.data.everyone
    dates = ctx.data.dates
    if dates is None:
        return everyone
    if len(ctx.data.outcomes):
        is_later = dates > dates.iloc[ctx.data.outcomes.index].max()
    else:
        is_later = (dates == dates.max()) & (dates > dates.min()) & has_moves
    return everyone.take(~is_later.to_numpy())


def _shares(ratings: Scale, rows: Rows, amounts: Array | float = 1) -> Array:
    totals = np.bincount(ratings.of(rows), rows.weight * amounts, len(ratings.names))
    return share(totals, totals.sum())


def _exposure_shares(ctx: Context, ratings: Scale, rows: Rows) -> Array:
    exposure = ctx.data.ratings.exposure
    if exposure is None:
        return np.full(len(ratings.names), np.nan)
    return _shares(ratings, rows, exposure[rows.index])


def _concentration(ctx: Context, ratings: Scale, start: Rows, params: ScaleParameters) -> Row:
    grades = len(ratings.names)
    variation, herfindahl = concentration(_shares(ratings, start))
    initial = params.initial_variation
    row = {
        "grades": grades,
        "declared": ratings.declared,
        "variation": variation,
        "herfindahl": herfindahl,
        "exposure_herfindahl": concentration(_exposure_shares(ctx, ratings, start))[1],
        "initial_variation": initial,
        "has_initial": initial is not None,
    }
    if initial is not None and ratings.declared:
        row["concentration_p"] = concentration_p(variation, initial, grades)
    return row


def _has_grades_beside_score(ctx: Context) -> bool:
    """The calibration check then tests the score, and the final PDs are other ones."""
    return bool(ctx.settings.data.grade and ctx.settings.decision.master_scale)


def _with_scale_pds(ctx: Context, ratings: Scale, rows: Rows) -> Rows:
    pds = np.array(list(ctx.settings.decision.master_scale.values()))
    return replace(rows, score=pds[ratings.of(rows)])


def _final(ctx: Context, ratings: Scale) -> Row:
    row: Row = {"beside_score": _has_grades_beside_score(ctx)}
    rows = ctx.data.outcomes
    if row["beside_score"] and len(rows):
        test = _with_scale_pds(ctx, ratings, rows).backtest()
        row |= {"defaults": rows.defaults, "scale_pd": test.pd, "rate": test.rate}
        row["final_p"] = test.jeffreys
    return row


def _grades(ctx: Context, ratings: Scale, start: Rows) -> list[Row]:
    """Rows are those with an outcome, if any has one."""
    counted = ctx.data.outcomes if len(ctx.data.outcomes) else start
    shares = _shares(ratings, start)
    exposure_shares = _exposure_shares(ctx, ratings, start)
    grades: list[Row] = []
    better = None  # the last grade that had outcomes
    for place, at in enumerate(members(ratings.of(counted), len(ratings.names))):
        rows = counted.take(at)
        row: Row = {
            "grade": ratings.names[place],
            "rows": len(rows),
            "share": shares[place],
            "exposure_share": exposure_shares[place],
            "follows": bool(grades),
            "beside_score": _has_grades_beside_score(ctx) and len(rows) > 0,
        }
        if len(rows.labelled):
            row |= _outcomes(ctx, rows, better)
            if row["beside_score"]:
                row |= _against_the_scale(_with_scale_pds(ctx, ratings, rows))
            better = rows
        elif ctx.data.ratings.exposure is not None and shares[place] and too_few(ctx, rows):
            row[WITHHELD] = ["exposure_share"]
        grades.append(row)
    correct_for_many(grades, "p_value")
    return grades


def _against_the_scale(rows: Rows) -> Row:
    test = rows.backtest()
    return {
        "evidence": default_evidence(rows),
        "scale_pd": test.pd,
        "final_grade_p": test.jeffreys,
    }


def _outcomes(ctx: Context, rows: Rows, better: Rows | None) -> Row:
    test = rows.backtest()
    row = {"defaults": rows.defaults, **between("rate", test.rate, *test.interval)}
    given_away = []
    if better is not None:
        fall = _default_rate(better.backtest()).minus(_default_rate(test))
        row |= estimated("rate_fall", fall)
        row["p_value"] = ndtr(-fall.value / fall.error)
        if too_few(ctx, better):  # the fall from a small grade would give its rate away
            given_away = ["rate_fall", "p_value"]
    row[WITHHELD] = too_few(ctx, rows) or given_away
    return row


def _default_rate(test: Backtest) -> Estimate:
    """Half a default each way gives a grade without defaults an error above zero."""
    smoothed = (test.defaults + 0.5) / (test.rows + 1)
    return Estimate(test.rate, np.sqrt(smoothed * (1 - smoothed) / test.rows))


def _order_sentence(grades: list[Row]) -> str:
    """With a space after it, or empty where there are no outcomes."""
    falls = [row["grade"] for row in grades if row.get("rate_fall", 0) > 0 and not row[WITHHELD]]
    if falls:
        return f"The default rate falls at grade {listing(falls)}. "
    if any(row.get(WITHHELD) and "rate" in row for row in grades):
        return "Among the grades shown, none defaults less than a better one. "
    if any("rate" in row for row in grades):
        return "No grade defaults less than a better one. "
    return ""


def _shares_chart(names: list[str], grades: list[Row]) -> Chart:
    return bars(
        "Borrowers by grade",
        names,
        grades,
        columns={"share": ""},
        axis="Share of borrowers",
        form="percent",
        most=30,
        printed=False,
    )
