"""Scores that move the wrong way with a feature, or whose explanations mislead."""

import numpy as np
from portfolios import (
    CARDS,
    COMPANIES,
    HOME_EQUITY,
    LOANS,
    MAIN,
    SECOND,
    adjusted,
    deep_booster,
    portfolio,
    rank_among,
    rank_logistic,
    shift_to_rate,
)
from scipy.special import logit
from trials import Trials

TRIALS = Trials()


def with_reversal(book, bend):
    """Declares the directions, and takes `bend(main driver's risk rank, rows)` off the log-odds."""
    book.declare_directions()
    model = rank_logistic(book)
    return book.submit(adjusted(book, model, lambda X: -bend(book.risk_rank(X, book.main), X)))


def main_slope(book):
    """The log-odds between the main driver's safest and riskiest values."""
    return abs(rank_logistic(book)[-1].coef_[0, 0])


def with_flipped_coefficient(book, name):
    """The sound regression with one sign turned round, at the same mean PD."""
    model = rank_logistic(book)
    amounts = list(book.development[book.features].select_dtypes("number"))
    rate = book.predict(model, book.development).mean()
    model[-1].coef_[0, amounts.index(name)] *= -1
    model[-1].intercept_ += shift_to_rate(logit(book.predict(model, book.development)), rate)
    return book.submit(model)


@TRIALS.defect("direction", unusable=True, about=SECOND)
def trend_against_direction(rng):
    """The second driver's coefficient has the opposite sign to the declared and true one."""
    book = portfolio(rng)
    book.declare_directions()
    return with_flipped_coefficient(book, book.second)


@TRIALS.defect("direction", unusable=True, about=("earlier_default",))
def flag_against_direction(rng):
    """An earlier default, which 15% have, doubles the true odds and halves the model's."""
    book = portfolio(rng)
    book.add_feature("earlier_default", lambda X: book.chance(X, 0.15).astype(int), direction=1)
    book.redraw(lambda X: np.log(2) * X["earlier_default"])
    book.declare_directions()
    return with_flipped_coefficient(book, "earlier_default")


@TRIALS.defect("direction", about=MAIN)
def wide_reversal(rng):
    """The odds fall by half over the main driver's riskiest 30%, where they should rise."""
    book = portfolio(rng)
    slope = main_slope(book) + np.log(2) / 0.3
    return with_reversal(book, lambda rank, X: slope * (rank - 0.7).clip(0))


@TRIALS.defect("direction", about=MAIN)
def narrow_reversal(rng):
    """The odds are halved between the main driver's 68th and 72nd percentiles of risk."""
    book = portfolio(rng, [LOANS, HOME_EQUITY, COMPANIES])  # their main drivers have few ties
    return with_reversal(book, lambda rank, X: np.log(2) * (abs(rank - 0.7) < 0.02))


@TRIALS.defect("direction", about=MAIN)
def reversal_in_a_segment(rng):
    """For the newest tenth of customers, the main driver runs backwards at half its strength."""
    book = portfolio(rng)
    book.add_feature("months_as_customer", lambda X: rng.integers(0, 120, len(X)))
    slope = 1.5 * main_slope(book)
    return with_reversal(
        book, lambda rank, X: slope * (rank - 0.5) * (X["months_as_customer"] < 12)
    )


@TRIALS.defect("sign", about=SECOND)
def sign_against_default_rates(rng):
    """The second driver's coefficient has the wrong sign, and no direction is declared."""
    book = portfolio(rng)
    return with_flipped_coefficient(book, book.second)


@TRIALS.defect("cliff", about=SECOND)
def cliff_without_support(rng):
    """The model's odds, but not the true ones, triple at the second driver's 60th percentile."""
    book = portfolio(rng, rows=10_000)

    def jump(X):
        return np.log(3) * (book.risk_rank(X, book.second) > 0.6)

    return book.submit(adjusted(book, rank_logistic(book), jump))


@TRIALS.defect("explanations", about=MAIN + SECOND)
def hidden_interaction(rng):
    """The model multiplies its two main drivers: 0.5 in log-odds per standard deviation of each."""
    book = portfolio(rng)

    def product(X):
        main, second = (book.risk_rank(X, name) - 0.5 for name in (book.main, book.second))
        return 0.5 * 12 * main * second  # a rank's variance is 1/12

    return book.submit(adjusted(book, rank_logistic(book), product))


@TRIALS.defect("explanations", about=(*MAIN, "three_month_average"))
def effect_distorted_by_correlation(rng):
    """The score soars where two features with a correlation of 0.97 part, as no real row does."""
    book = portfolio(rng, [CARDS, LOANS, COMPANIES])
    ordered = np.sort(book.development[book.main].dropna())

    def average(X):
        rank = rank_among(ordered, X[book.main]) + 0.07 * book.noise(X)
        return np.quantile(ordered, rank.clip(0.001, 0.999))

    def gap(X):
        ranks = [rank_among(ordered, X[name]) for name in (book.main, "three_month_average")]
        return 8 * (ranks[0] - ranks[1]) ** 2

    book.add_feature("three_month_average", average)
    return book.submit(adjusted(book, rank_logistic(book), gap))


@TRIALS.defect("explanations")
def unstable_reasons(rng):
    """Reasons for declines come from 150 trees of depth 6 on 4,000 rows, and so from noise."""
    book = portfolio(rng, [LOANS, HOME_EQUITY, COMPANIES], development_rows=4_000)
    book.config["decision"] = {"cutoff": 0.1}
    return book.submit(deep_booster(book))
