"""Sound models, as a competent team would build them, some under hard conditions."""

import numpy as np
from portfolios import (
    CARDS,
    COMPANIES,
    CREDIT_LINES,
    HOME_EQUITY,
    LOANS,
    fitted,
    loss_booster,
    loss_portfolio,
    monotone_booster,
    monotone_model,
    mortgage_panel,
    portfolio,
    rank_logistic,
    spline_logistic,
    tree_preparation,
    tuned_booster,
    undersampled,
    usual_model,
    woe_logistic,
)
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from soundness import verified
from trials import Trials

TRIALS = Trials()

GRADES = {"A": 0.01, "B": 0.02, "C": 0.04, "D": 0.08, "E": 0.16, "F": 1.0}
# The card table has so many ties that, in very large samples, new rows would often coincide.
VARIED = (LOANS, CREDIT_LINES, HOME_EQUITY, COMPANIES)


@TRIALS.sound
@verified
def logistic_on_ranks(rng):
    """A logistic regression with declared directions, segments and a protected column."""
    book = portfolio(rng)
    book.declare_directions()
    book.declare(segments=["region"], protected=["sex"])
    return book, rank_logistic(book)


@TRIALS.sound
@verified
def scorecard(rng):
    """A weight-of-evidence scorecard with declared directions, a cut-off and grades."""
    book = portfolio(rng, curved=True)
    book.declare_directions()
    book.config["decision"] = {"cutoff": 0.16, "grades": GRADES}
    return book, woe_logistic(book)


@TRIALS.sound
@verified
def logistic_on_splines(rng):
    """An additive model of curved effects, with real levels as segments where there are some."""
    book = portfolio(rng, curved=True)
    book.declare(segments=[*book.table.levels, "region"])
    return book, spline_logistic(book)


@TRIALS.sound
@verified
def booster_with_directions(rng):
    """A monotone booster of curved effects and a mild interaction, with a cut-off."""
    book = portfolio(rng, curved=True)
    book.redraw(lambda X: book.risk_rank(X, book.main) * book.risk_rank(X, book.second) - 0.4)
    book.declare_directions()
    book.declare(segments=["region"], protected=["sex"])
    book.config["decision"] = {"cutoff": 0.15}
    return book, monotone_booster(book)


@TRIALS.sound
@verified
def booster_without_constraints(rng):
    """A tuned booster, with nothing declared but the outcome and any special values."""
    book = portfolio(rng, curved=True)
    book.withhold("id", "date")
    return book, tuned_booster(book)


@TRIALS.sound
@verified
def calibrated_forest(rng):
    """A random forest, with its log-odds recalibrated on out-of-bag predictions."""
    book = portfolio(rng, curved=True)
    trees = RandomForestClassifier(
        n_estimators=60,
        min_samples_leaf=40,
        max_features=0.35,
        max_samples=0.35,
        oob_score=True,
        random_state=rng.integers(2**31),
    )
    forest = fitted(book, tree_preparation(book), trees)

    def log_odds(votes):
        return logit(0.003 + 0.994 * votes)  # pure leaves give votes of zero

    out_of_bag = log_odds(trees.oob_decision_function_[:, [1]])
    line = LogisticRegression(C=100).fit(out_of_bag, book.development["default"])
    slope, intercept = line.coef_.item(), line.intercept_.item()
    return book, lambda X: expit(intercept + slope * log_odds(book.predict(forest, X)))


@TRIALS.sound
@verified
def score_column(rng):
    """PDs from production to five decimals, without the model."""
    book = portfolio(rng)
    model = usual_model(book)
    book.add_column("pd", lambda X: book.predict(model, X).round(5))
    book.declare(score="pd", segments=["region"])
    return book, None


@TRIALS.sound
@verified
def loss_given_default(rng):
    """A monotone booster of mortgage losses."""
    book = loss_portfolio(rng)
    book.declare_directions()
    book.declare(segments=["region"])
    return book, loss_booster(book)


@TRIALS.sound
@verified
def special_values(rng):
    """Bureau data with declared codes -7, -8 and -9, and production scores that match."""
    book = portfolio(rng, [CREDIT_LINES])
    model = monotone_model(book)
    book.add_column("pd", lambda X: book.predict(model, X))
    book.declare(score="pd", protected=["sex"])
    return book, model


@TRIALS.sound
@verified
def strong_behavioural(rng):
    """An honest AUC of 0.90 to 0.95, led by the days past due before the outcome's window."""
    book = portfolio(rng, [CARDS, LOANS, CREDIT_LINES], rate=0.015, auc=rng.uniform(0.78, 0.83))

    def days_past_due(X):
        late = book.chance(X, 0.05 + 0.16 * book.risk_rank(X, book.main))
        return late * np.ceil(89 * rng.random(len(X)) ** 2).astype(int)

    book.add_feature("days_past_due", days_past_due, direction=1)
    book.redraw(lambda X: 2.6 * (X["days_past_due"] > 0) + 0.03 * X["days_past_due"])
    book.declare_directions()
    return book, monotone_booster(book)


@TRIALS.sound
@verified
def unequal_weights(rng):
    """Sampling weights that differ tenfold between the 5th and 95th percentiles, with grades."""
    book = portfolio(rng, rows=10_000, development_rows=28_000)
    book.add_column("weight", lambda X: np.exp(0.7 * book.noise(X)))
    book.declare(weight="weight", segments=["region"], protected=["sex"])
    book.config["decision"] = {"cutoff": 0.16, "grades": GRADES}
    return book, monotone_model(book)


@TRIALS.sound
@verified
def goods_weighted_up(rng):
    """Both samples keep every default and one good in five, which has a weight of five."""
    book = portfolio(rng, rows=30_000, development_rows=60_000, rate=0.025)
    book.development = undersampled(book, book.development, 0.2)
    book.validation = undersampled(book, book.validation, 0.2)
    book.add_column("weight", lambda X: np.where(X["default"] == 1, 1.0, 5.0))
    book.declare(weight="weight")
    book.declare_directions()
    return book, rank_logistic(book)


@TRIALS.sound
@verified
def repeated_borrowers(rng):
    """A quarterly mortgage panel, validated on later dates of the same loans."""
    book = mortgage_panel(rng)
    return book, monotone_model(book)


@TRIALS.sound
@verified
def tightened_policy(rng):
    """The riskiest 15% are no longer booked. The scores drift, and calibration holds."""
    book = portfolio(rng, rows=10_000, rate=0.11, auc=rng.uniform(0.82, 0.85))
    model = monotone_model(book)
    scores = book.predict(model, book.validation)
    book.validation = book.validation[scores < np.quantile(scores, 0.85)]
    return book, model


@TRIALS.sound
@verified
def rare_defaults(rng):
    """A default rate of 0.3%: about 120 defaults in 40,000 rows."""
    book = portfolio(rng, VARIED, rows=40_000, development_rows=160_000, rate=0.003)
    book.declare_directions()
    return book, rank_logistic(book)


@TRIALS.sound
@verified
def large_sample(rng):
    """200,000 validation rows, in which gaps too small to matter are significant."""
    book = portfolio(rng, VARIED, rows=200_000, development_rows=60_000)
    book.declare(segments=["region"], protected=["sex"])
    return book, monotone_model(book)


@TRIALS.sound
@verified
def undersampled_development(rng):
    """The development file is half defaults, and the intercept is corrected for that."""
    book = portfolio(rng, development_rows=50_000, rate=0.05)
    share_of_goods = 0.05 / 0.95
    book.development = undersampled(book, book.development, share_of_goods)
    model = spline_logistic(book)
    model[-1].intercept_ += np.log(share_of_goods)
    return book, model


@TRIALS.sound
@verified
def no_development_data(rng):
    """A vendor's model, which comes without its development data."""
    book = portfolio(rng, rows=5_000)
    book.shares_development = False
    return book, usual_model(book)
