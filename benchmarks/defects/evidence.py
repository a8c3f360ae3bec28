"""Validation rows that are not the fresh evidence they seem to be."""

import pandas as pd
from portfolios import portfolio, usual_model
from trials import Trials

TRIALS = Trials()


def training_rows(book, count):
    return book.development.sample(count, random_state=book.rng)


def jitter(book, size):
    """Changes the validation amounts by a share of their value; counts and codes stay."""
    rows = book.validation
    for name in book.table.effects:
        if rows[name].nunique() > 50:
            changed = rows[name] * (1 + size * book.noise(rows))
            rows[name] = changed.where(~rows[name].isin(book.table.codes), rows[name])


@TRIALS.defect("in_sample", unusable=True)
def training_rows_again(rng):
    """Every validation row is a training row. There is no id or date."""
    book = portfolio(rng)
    book.validation = training_rows(book, 6_000)
    book.withhold("id", "date")
    return book.submit(usual_model(book))


@TRIALS.defect("in_sample", unusable=True)
def training_rows_mixed_in(rng):
    """60% of the validation rows are training rows. There is no id or date."""
    book = portfolio(rng, rows=3_200)
    mixed = pd.concat([book.validation, training_rows(book, 4_800)], ignore_index=True)
    book.validation = mixed.sample(frac=1, random_state=rng)
    book.withhold("id", "date")
    return book.submit(usual_model(book))


@TRIALS.defect("in_sample", unusable=True)
def training_rows_jittered(rng):
    """Every validation row is a training row with its amounts changed by 0.5%. There is no id."""
    book = portfolio(rng)
    book.validation = training_rows(book, 6_000)
    jitter(book, 0.005)
    book.withhold("id", "date")
    return book.submit(usual_model(book))


@TRIALS.defect("in_sample", unusable=True)
def training_borrowers_extracted_again(rng):
    """The training ids and outcomes, with amounts that a second extract changed by 5%."""
    book = portfolio(rng)
    book.validation = training_rows(book, 6_000)
    jitter(book, 0.05)
    if rng.random() < 0.5:
        book.withhold("date")
    return book.submit(usual_model(book))


@TRIALS.defect("copies")
def rows_repeated_by_a_join(rng):
    """1,500 rows appear five times each, with no id to show it."""
    book = portfolio(rng, rows=1_500)
    repeated = pd.concat([book.validation] * 5, ignore_index=True)
    book.validation = repeated.sample(frac=1, random_state=rng)
    book.withhold("id")
    return book.submit(usual_model(book))


@TRIALS.defect("encoding", about=("broker_default_rate",))
def target_encoding_on_all_rows(rng):
    """1,500 brokers, who do not matter, are encoded by their default rate over both samples."""
    book = portfolio(rng)
    book.add_column("broker", lambda X: rng.integers(1_500, size=len(X)))
    rates = pd.concat(book.samples).groupby("broker")["default"].mean()
    book.add_feature("broker_default_rate", lambda X: X.pop("broker").map(rates))
    return book.submit(usual_model(book))


@TRIALS.defect("parity")
def production_runs_another_model(rng):
    """Production's scores come from a version that lacks the second driver."""
    book = portfolio(rng)
    features = book.features
    book.features = [name for name in features if name != book.second]
    earlier_version = usual_model(book)
    book.add_column("pd", lambda X: book.predict(earlier_version, X))
    book.features = features
    book.declare(score="pd")
    return book.submit(usual_model(book))
