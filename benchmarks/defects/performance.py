"""Models that rank badly, or whose predictions are off in all or a part of the portfolio."""

import numpy as np
import pandas as pd
from portfolios import (
    THIRD,
    TRUTH,
    deep_booster,
    loss_booster,
    loss_portfolio,
    portfolio,
    rank_logistic,
    shift_to_rate,
    undersampled,
    usual_model,
)
from scipy.special import expit, logit
from trials import Trials

TRIALS = Trials()


def score_ranks(book, model):
    return pd.Series(book.predict(model, book.validation)).rank(pct=True)


def flatten(book, inside):
    """Gives the validation rows inside a segment one PD, their mean."""
    rows = book.validation
    flat = logit(expit(rows[TRUTH][inside]).mean())
    book.redraw(lambda X: inside * (flat - X[TRUTH]), only=rows)


@TRIALS.defect("weak", unusable=True)
def hardly_ranks(rng):
    """The features say next to nothing: the best possible AUC is 0.54."""
    book = portfolio(rng, auc=0.54)
    return book.submit(rank_logistic(book))


@TRIALS.defect("overfit")
def overfitted(rng):
    """150 trees of depth 6, without regularisation, on 8,000 rows."""
    book = portfolio(rng, development_rows=8_000)
    return book.submit(deep_booster(book))


@TRIALS.defect("outclassed")
def linear_in_skewed_amounts(rng):
    """The two main drivers enter raw, and 0.3% of wild values flatten their slopes to nothing."""
    book = portfolio(rng, auc=0.83)
    drivers = [book.main, book.second]
    for name in drivers:
        usual_size = book.development[name].abs().quantile(0.9)
        for rows in book.samples:
            wild = usual_size * rng.lognormal(7, 1, len(rows))
            rows[name] = np.where(book.chance(rows, 0.003), wild, rows[name])
    return book.submit(rank_logistic(book, linear=drivers))


@TRIALS.defect("level")
def pds_too_low(rng):
    """The odds of default are 1.6 times what the model says."""
    book = portfolio(rng)
    book.redraw(lambda X: np.log(1.6), only=book.validation)
    return book.submit(usual_model(book))


@TRIALS.defect("level")
def odds_off_at_a_high_pd(rng):
    """At a mean PD of 55% the odds are 1.7 times too low, while the rate is off by a sixth."""
    book = portfolio(rng, rate=0.55)
    book.redraw(lambda X: np.log(1.7), only=book.validation)
    return book.submit(usual_model(book))


@TRIALS.defect("level", unusable=True)
def undersampling_not_corrected(rng):
    """Trained on a file that is half defaults, the model gives a 5% portfolio PDs of about 37%."""
    book = portfolio(rng, development_rows=40_000, rate=0.05)
    book.development = undersampled(book, book.development, 0.05 / 0.95)
    return book.submit(rank_logistic(book))


def add_defaults(book, count, weights):
    rows = book.validation
    chosen = rows.sample(count, weights=weights, replace=False, random_state=book.rng)
    rows.loc[chosen.index, "default"] = 1


@TRIALS.defect("level", unusable=True)
def few_defaults_far_too_many(rng):
    """14 defaults in 4,000 rows, where the model expects 2."""
    book = portfolio(rng, rows=4_000, rate=0.03, auc=0.77)
    model = rank_logistic(book)
    model[-1].intercept_ += shift_to_rate(logit(book.predict(model, book.validation)), 0.0005)
    book.validation["default"] = 0
    add_defaults(book, 14, expit(book.validation[TRUTH]))
    book.shares_development = False  # its default rate would be a second sign of the defect
    return book.submit(model)


@TRIALS.defect("shape", unusable=True)
def few_defaults_in_the_best_grade(rng):
    """Of 18 defaults, as expected in total, 6 are in the best grade, which expects under 1."""
    book = portfolio(rng, rows=4_500, development_rows=80_000, rate=0.004, auc=0.82)
    model = rank_logistic(book)
    scores = book.predict(model, book.validation)
    best, middle = np.quantile(scores, [0.25, 0.75]).round(6).tolist()
    book.config["decision"] = {"grades": {"A": best, "B": middle, "C": 1.0}}
    book.validation["default"] = 0
    add_defaults(book, 6, 1.0 * (scores < best))
    add_defaults(book, 12, scores * (scores > best))
    return book.submit(model)


@TRIALS.defect("shape")
def slope_off(rng):
    """The model's log-odds are 1.6 times too spread out, around the right mean PD."""
    book = portfolio(rng, auc=0.85)
    truth = book.validation[TRUTH]
    flatter = truth / 1.6 + shift_to_rate(truth / 1.6, expit(truth).mean())
    book.redraw(lambda X: flatter - truth, only=book.validation)
    return book.submit(usual_model(book))


@TRIALS.defect("shape")
def one_decile_off(rng):
    """The odds are 2.3 times too low in one decile of the score, the fifth, sixth or seventh."""
    book = portfolio(rng, rows=10_000, rate=0.1)
    model = usual_model(book)
    inside = np.ceil(10 * score_ranks(book, model)) == rng.integers(5, 8)
    book.redraw(lambda X: np.log(2.3) * inside, only=book.validation)
    return book.submit(model)


@TRIALS.defect("shape")
def off_near_the_cutoff(rng):
    """The odds are twice too low for the 8% of borrowers who only just pass the cut-off."""
    book = portfolio(rng, rows=10_000)
    model = usual_model(book)
    cutoff = np.quantile(book.predict(model, book.validation), 0.84)
    book.config["decision"] = {"cutoff": round(float(cutoff), 4)}
    inside = score_ranks(book, model).between(0.76, 0.84)
    book.redraw(lambda X: np.log(2) * inside, only=book.validation)
    return book.submit(model)


@TRIALS.defect("segment", about=("region",))
def weak_declared_segment(rng):
    """The model does not rank in one declared region of four."""
    book = portfolio(rng)
    flatten(book, book.validation["region"] == "north")
    book.declare(segments=["region"])
    return book.submit(usual_model(book))


@TRIALS.defect("segment", about=("months_as_customer",))
def weak_hidden_segment(rng):
    """The model does not rank the newest quarter of customers, and no segment is declared."""
    book = portfolio(rng)
    book.add_feature("months_as_customer", lambda X: rng.integers(0, 120, len(X)))
    flatten(book, book.validation["months_as_customer"] < 30)
    return book.submit(usual_model(book))


@TRIALS.defect("segment", about=THIRD)
def hidden_segment_off(rng):
    """The odds are 2.5 times too low in the safest fifth of the third driver."""
    book = portfolio(rng, rows=10_000, rate=0.1)
    rank = book.risk_rank(book.validation, book.third)
    book.redraw(lambda X: np.log(2.5) * (rank <= np.quantile(rank, 0.2)), only=book.validation)
    return book.submit(usual_model(book))


@TRIALS.defect("segment", about=("region",))
def losses_off_in_a_segment(rng):
    """Losses are about 15 points higher than predicted in one region; the total is right."""
    book = loss_portfolio(rng)
    book.redraw(lambda X: np.where(X["region"] == "north", 0.75, -0.25))
    book.declare(segments=["region"])
    return book.submit(loss_booster(book))
