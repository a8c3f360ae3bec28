"""Inputs that the model misreads: codes, ids, dates and missing values."""

import numpy as np
from portfolios import (
    CARDS,
    COMPANIES,
    CREDIT_LINES,
    LOANS,
    MAIN,
    adjusted,
    portfolio,
    rank_logistic,
    usual_model,
)
from trials import Trials

TRIALS = Trials()

LATE_COUNTS = {"late_30_days": 0.5, "late_60_days": 0.12, "late_90_days": 0.16}  # their means


def add_late_counts(book, names, coded_share):
    """Counts that raise the true PD. A few rows hold 96 or 98 in all of them instead."""
    book.add_column("strain", lambda X: book.rng.gamma(0.5, 1, len(X)))
    for name in names:
        book.add_feature(name, lambda X, n=name: book.rng.poisson(LATE_COUNTS[n] * X["strain"]))
    book.redraw(lambda X: 0.6 * X[names].sum(axis=1) - 0.3)
    for rows in book.samples:
        del rows["strain"]
        coded = book.chance(rows, coded_share)
        codes = book.rng.choice([96, 98], len(rows), p=[0.2, 0.8])
        for name in names:
            rows[name] = np.where(coded, codes, rows[name])


@TRIALS.defect("code", about=("late_30_days",))
def codes_read_as_counts(rng):
    """1% of a count of late payments is coded 96 or 98, which flattens its real effect."""
    book = portfolio(rng)
    add_late_counts(book, ["late_30_days"], 0.01)
    return book.submit(rank_logistic(book, linear=["late_30_days"]))


@TRIALS.defect("code", about=tuple(LATE_COUNTS))
def collinear_through_codes(rng):
    """Three counts share codes 96 and 98 in 0.5% of rows, so the model sees VIFs of 100 to 500."""
    book = portfolio(rng)
    add_late_counts(book, list(LATE_COUNTS), 0.005)
    return book.submit(rank_logistic(book, linear=list(LATE_COUNTS)))


@TRIALS.defect("identifier", about=("account_number",))
def account_number_as_input(rng):
    """The account number is an input. The newest accounts have twice the odds of the oldest."""
    book = portfolio(rng)
    book.add_feature("account_number", lambda X: 40_000_000 + 7 * X["borrower"])
    book.redraw(lambda X: np.log(2) * (X["account_number"].rank(pct=True) - 0.5))
    book.withhold("id")
    return book.submit(usual_model(book))


@TRIALS.defect("identifier", about=("opened",))
def date_as_input(rng):
    """The month of opening is an input, as 202103. Over six years it doubles the odds."""
    book = portfolio(rng)

    def opened(X):
        return 100 * rng.integers(2016, 2022, len(X)) + rng.integers(1, 13, len(X))

    book.add_feature("opened", opened)
    book.redraw(lambda X: np.log(2) * (X["opened"].rank(pct=True) - 0.5))
    return book.submit(usual_model(book))


@TRIALS.defect("lenient", about=MAIN)
def lenient_when_withheld(rng):
    """A missing main driver is scored like the safest 2%, which cuts the mean PD by over half."""
    book = portfolio(rng, [CARDS, LOANS, CREDIT_LINES, COMPANIES])  # hardly ever missing in these
    model = usual_model(book)
    safe_end = 0.02 if book.directions[book.main] > 0 else 0.98
    safest = {book.main: book.development[book.main].quantile(safe_end)}
    return book.submit(lambda X: book.predict(model, X.fillna(safest)))


@TRIALS.defect("missing", about=("months_at_address",))
def missing_scored_as_safe(rng):
    """The 15% who give no time at their address have twice the odds; the model gives them 0.6."""
    book = portfolio(rng)

    def months_at_address(X):
        return np.where(book.chance(X, 0.15), np.nan, rng.exponential(60, len(X)).round())

    def missing(X):
        return X["months_at_address"].isna()

    book.add_feature("months_at_address", months_at_address)
    book.redraw(lambda X: np.log(2) * missing(X) - 0.003 * X["months_at_address"].fillna(60))
    return book.submit(adjusted(book, rank_logistic(book), lambda X: np.log(0.3) * missing(X)))
