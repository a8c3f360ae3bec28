"""Inputs and populations that have changed since development."""

import numpy as np
from portfolios import MAIN, SECOND, THIRD, TRUTH, pick, portfolio, usual_model
from scipy.special import expit, logit
from trials import Trials

TRIALS = Trials()


def every_row(rows):
    return np.full(len(rows), True)


def last_quarter(rows):
    return (rows["month"] >= "2024-10-01").to_numpy()


def with_broken_feed(rng, broken_columns, affected=every_row):
    """The outcomes follow the real values; the validation file holds the broken ones."""
    book = portfolio(rng)
    model = usual_model(book)
    rows = book.validation
    for name, broken in broken_columns(book, rows.copy()).items():
        rows[name] = np.where(affected(rows), broken, rows[name])
    return book.submit(model)


def zeroed(book, rows):
    return {book.main: 0}


def emptied(book, rows):
    return {book.main: np.nan}


def rescaled(book, rows):
    values = rows[book.main]
    factor = pick(book.rng, (0.01, 100))
    return {book.main: values.where(values.isin(book.table.codes), values * factor)}


def swapped(book, rows):
    return {book.main: rows[book.second], book.second: rows[book.main]}


@TRIALS.defect("feed", unusable=True, about=MAIN)
def feed_of_zeros(rng):
    """The main driver is zero in every validation row."""
    return with_broken_feed(rng, zeroed)


@TRIALS.defect("feed", unusable=True, about=MAIN)
def feed_empty(rng):
    """The main driver is missing in every validation row."""
    return with_broken_feed(rng, emptied)


@TRIALS.defect("feed", unusable=True, about=MAIN)
def feed_rescaled(rng):
    """The main driver comes in units 100 times larger or smaller."""
    return with_broken_feed(rng, rescaled)


@TRIALS.defect("feed", unusable=True, about=MAIN + SECOND)
def feeds_swapped(rng):
    """The two main drivers have changed places."""
    return with_broken_feed(rng, swapped)


@TRIALS.defect("feed", unusable=True, about=MAIN)
def feed_dead_lately(rng):
    """The main driver is zero, or missing, in the last three months of twelve."""
    return with_broken_feed(rng, pick(rng, (zeroed, emptied)), last_quarter)


@TRIALS.defect("feed", unusable=True, about=MAIN)
def feed_rescaled_lately(rng):
    """The main driver's units change by a factor of 100 in the last three months of twelve."""
    return with_broken_feed(rng, rescaled, last_quarter)


@TRIALS.defect("feed", unusable=True, about=MAIN + SECOND)
def feeds_swapped_lately(rng):
    """The two main drivers change places in the last three months of twelve."""
    return with_broken_feed(rng, swapped, last_quarter)


@TRIALS.defect("decay", unusable=True)
def no_ranking_lately(rng):
    """In the last three months of twelve, defaults strike at random, at the usual rate."""
    book = portfolio(rng)
    flat = logit(expit(book.validation[TRUTH]).mean())
    book.redraw(lambda X: last_quarter(X) * (flat - X[TRUTH]), only=book.validation)
    return book.submit(usual_model(book))


def with_tilted_population(rng, driver):
    book = portfolio(rng, rows=24_000)
    rows = book.validation
    rank = book.risk_rank(rows, getattr(book, driver))
    book.validation = rows[book.chance(rows, np.exp(3.5 * (rank - rank.max())))]
    return book.submit(usual_model(book))


@TRIALS.defect("drift", about=THIRD)
def shifted_input(rng):
    """Borrowers at the third driver's risky end are up to 30 times as common; the PDs hold."""
    return with_tilted_population(rng, "third")


@TRIALS.defect("drift")
def shifted_scores(rng):
    """Borrowers at the main driver's risky end are up to 30 times as common; the PDs hold."""
    return with_tilted_population(rng, "main")
