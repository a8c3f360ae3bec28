"""Models that use, reveal or misjudge a protected group."""

import numpy as np
from portfolios import CARDS, CREDIT_LINES, HOME_EQUITY, LOANS, portfolio, usual_model
from trials import Trials

TRIALS = Trials()

SPENDING = ("spend_clothing", "spend_fuel", "spend_pharmacy", "spend_sport", "spend_hardware")


def consumers(rng, protected):
    book = portfolio(rng, [CARDS, LOANS, CREDIT_LINES, HOME_EQUITY], rows=10_000)
    book.declare(protected=[protected])
    return book


def add_spending(book, name, gap):
    """An amount that raises the true PD, and is `gap` standard deviations higher for women."""

    def amount(X):
        return np.exp(4 + 0.5 * (book.noise(X) + gap * (X["sex"] == "female"))).round(2)

    book.add_feature(name, amount)
    book.redraw(lambda X: 0.25 * (np.log(X[name]) - 4 - gap / 4))


@TRIALS.defect("protected_input", unusable=True, about=("race", "applicant_flag"))
def race_as_a_dummy(rng):
    """Under Regulation B, a 0/1 input recodes race and moves the odds by a factor of 1.6."""
    book = consumers(rng, "race")
    races = ["White", "Black", "Hispanic"]
    book.add_column("race", lambda X: rng.choice(races, len(X), p=[0.7, 0.2, 0.1]))
    book.add_feature("applicant_flag", lambda X: (X["race"] == "White").astype(int))
    book.redraw(lambda X: np.log(1.6) * (0.7 - X["applicant_flag"]))
    book.config["rules"] = "us-regulation-b"
    return book.submit(usual_model(book))


@TRIALS.defect("protected_input", unusable=True, about=("sex", "salutation"))
def sex_as_a_salutation(rng):
    """Under Regulation B, an input of Mr, Mrs and Ms recodes sex and moves the odds by half."""
    book = consumers(rng, "sex")

    def salutation(X):
        return np.where(X["sex"] == "male", "Mr", rng.choice(["Mrs", "Ms"], len(X)))

    book.add_feature("salutation", salutation)
    book.redraw(lambda X: np.log(1.5) * ((X["sex"] == "male") - 0.5))
    book.config["rules"] = "us-regulation-b"
    return book.submit(usual_model(book))


@TRIALS.defect("proxy", about=SPENDING[:1])
def proxy_in_one_feature(rng):
    """One input tells women from men with an AUC of 0.90."""
    book = consumers(rng, "sex")
    add_spending(book, SPENDING[0], gap=1.8)
    return book.submit(usual_model(book))


@TRIALS.defect("proxy", about=("sex", *SPENDING))
def proxy_in_several_features(rng):
    """Five inputs tell women from men with an AUC of 0.71 each, and 0.90 together."""
    book = consumers(rng, "sex")
    for name in SPENDING:
        add_spending(book, name, gap=0.8)
    return book.submit(usual_model(book))


@TRIALS.defect("group", about=("sex",))
def pds_off_for_a_group(rng):
    """Women have half the odds of men with the same score."""
    book = consumers(rng, "sex")
    book.redraw(lambda X: np.log(2) * ((X["sex"] == "male") - 0.5))
    return book.submit(usual_model(book))


@TRIALS.defect("group", about=("age",))
def older_applicants_declined(rng):
    """Under Regulation B, those aged 62 and over are approved about 0.6 times as often."""
    book = consumers(rng, "age")
    model = usual_model(book)
    cutoff = float(np.quantile(book.predict(model, book.development), 0.7))

    def age(X):
        older = book.chance(X, np.where(book.predict(model, X) > cutoff, 0.24, 0.08))
        return np.where(older, rng.integers(62, 81, len(X)), rng.integers(21, 62, len(X)))

    book.add_column("age", age)
    book.config["decision"] = {"cutoff": round(cutoff, 4)}
    book.config["rules"] = "us-regulation-b"
    return book.submit(model)
