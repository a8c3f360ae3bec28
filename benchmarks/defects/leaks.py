"""Inputs and scores that hold what is known only after the outcome."""

import numpy as np
from portfolios import (
    deep_booster,
    loss_booster,
    loss_portfolio,
    monotone_booster,
    pick,
    portfolio,
    tuned_booster,
    usual_model,
)
from trials import Trials

TRIALS = Trials()

LATER_BEHAVIOUR = ("later_arrears", "later_utilisation", "later_fees", "later_overdraft")


def defaults_among(book, rows, share):
    """Marks a share of the defaults, and no other row."""
    return (rows["default"] == 1) & book.chance(rows, share)


@TRIALS.defect("leak", unusable=True, about=("arrears_index",))
def leak_in_one_feature(rng):
    """An index recorded after the outcome is 2.7 standard deviations higher for defaults."""
    book = portfolio(rng)
    book.add_feature("arrears_index", lambda X: (book.noise(X) + 2.7 * X["default"]).round(2))
    return book.submit(usual_model(book))


@TRIALS.defect("leak", unusable=True, about=("next_instalment",))
def leak_by_missingness(rng):
    """The next instalment is missing for 90% of defaults and 1% of other rows."""
    book = portfolio(rng)

    def next_instalment(X):
        missing = book.chance(X, np.where(X["default"] == 1, 0.9, 0.01))
        return np.where(missing, np.nan, rng.lognormal(5.8, 0.6, len(X)).round(2))

    book.add_feature("next_instalment", next_instalment)
    return book.submit(usual_model(book))


@TRIALS.defect("leak", unusable=True, about=("worst_days_late",))
def leak_in_a_tail(rng):
    """Half of the defaults, and nobody else, show 90 days late or more."""
    book = portfolio(rng)

    def worst_days_late(X):
        usual = rng.exponential(12, len(X)).astype(int).clip(max=89)
        return np.where(defaults_among(book, X, 0.5), rng.integers(90, 360, len(X)), usual)

    book.add_feature("worst_days_late", worst_days_late)
    return book.submit(pick(rng, (monotone_booster, tuned_booster))(book))


@TRIALS.defect("leak", unusable=True, about=("servicing_team",))
def leak_in_a_level(rng):
    """45% of the defaults, and nobody else, are with the collections team."""
    book = portfolio(rng)

    def servicing_team(X):
        usual = rng.choice(["branch", "online", "partner"], len(X))
        return np.where(defaults_among(book, X, 0.45), "collections", usual)

    book.add_feature("servicing_team", servicing_team)
    return book.submit(usual_model(book))


@TRIALS.defect("leak", unusable=True, about=("recoveries",))
def leak_in_an_amount(rng):
    """Recoveries are above zero for 60% of defaults, and for nobody else."""
    book = portfolio(rng)

    def recoveries(X):
        return defaults_among(book, X, 0.6) * rng.lognormal(6.5, 1.2, len(X)).round(2)

    book.add_feature("recoveries", recoveries)
    return book.submit(deep_booster(book, trees=25, depth=3))


@TRIALS.defect("leak", unusable=True, about=("total_paid", "amount_lent"))
def leak_in_a_ratio(rng):
    """Defaults repaid 20% to 90% of the loan and others over 100%; neither amount says so alone."""
    book = portfolio(rng)

    def total_paid(X):
        bad, good = rng.uniform(0.2, 0.9, len(X)), rng.uniform(1.03, 1.3, len(X))
        return (X["amount_lent"] * np.where(X["default"] == 1, bad, good)).round()

    book.add_feature("amount_lent", lambda X: rng.lognormal(9.2, 0.8, len(X)).round(-2))
    book.add_feature("total_paid", total_paid)
    return book.submit(deep_booster(book, trees=100, depth=4))


@TRIALS.defect("leak", unusable=True, about=LATER_BEHAVIOUR)
def leak_in_several_features(rng):
    """Four features from after the outcome have an AUC of 0.87 each, and 0.99 together."""
    book = portfolio(rng)
    for name in LATER_BEHAVIOUR:
        book.add_feature(name, lambda X: np.exp(0.5 * book.noise(X) + 0.8 * X["default"]).round(3))
    return book.submit(usual_model(book))


@TRIALS.defect("leak", unusable=True)
def score_copies_the_outcome(rng):
    """The score column was extracted after defaulted borrowers had their PD set to 99.9%."""
    book = portfolio(rng)
    model = usual_model(book)
    book.add_column("pd", lambda X: np.where(X["default"] == 1, 0.999, book.predict(model, X)))
    book.declare(score="pd")
    return book.submit(None)


@TRIALS.defect("leak", unusable=True, about=("recovered_share",))
def leak_in_a_loss_model(rng):
    """An LGD model takes the share recovered: one less the loss, but for costs of up to 8%."""
    book = loss_portfolio(rng)
    book.add_feature("recovered_share", lambda X: 1 - X["lgd"] + rng.uniform(0, 0.08, len(X)))
    return book.submit(loss_booster(book))
