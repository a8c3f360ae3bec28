"""Portfolios of real features with outcomes from a known PD, and the usual models of them.

A table's own outcome is never read. The known PD adds up the features' ranks in log-odds, so the
features keep their skew, ties, levels and missing values while the truth stays known.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)
from trials import DATA, Submission
from xgboost import XGBClassifier, XGBRegressor

TRUTH = "true_log_odds"  # a column of both samples that no submission carries


# The tables


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    effects: dict  # log-odds per standard deviation of rank, before scaling; strongest first
    levels: tuple = ()  # features with no order
    codes: tuple = ()  # special values


CARDS = Table(
    "taiwan_credit",
    {"LIMIT_BAL": -1, "PAY_AMT1": -0.6, "PAY_0": 0.6, "PAY_4": 0.35, "PAY_AMT5": -0.3},
    levels=("EDUCATION",),
)
LOANS = Table(
    "lending_club_2018",
    {
        "annual_inc": -1,
        "dti": 0.65,
        "acc_open_past_24mths": 0.55,
        "bc_util": 0.45,
        "inq_last_12m": 0.4,
        "mo_sin_old_rev_tl_op": -0.35,
        "mo_sin_old_il_acct": -0.3,
        "mort_acc": -0.3,
    },
    levels=("purpose", "term"),
)
CREDIT_LINES = Table(
    "heloc",
    {
        "ExternalRiskEstimate": -1,
        "NetFractionRevolvingBurden": 0.6,
        "AverageMInFile": -0.5,
        "NumInqLast6M": 0.4,
        "NumSatisfactoryTrades": -0.35,
        "PercentTradesNeverDelq": -0.35,
        "MSinceMostRecentInqexcl7days": -0.3,
        "NetFractionInstallBurden": 0.3,
    },
    codes=(-7, -8, -9),
)
HOME_EQUITY = Table(
    "hmeq",
    {
        "DEBTINC": 1,
        "CLAGE": -0.65,
        "LOAN": -0.45,
        "DELINQ": 0.45,
        "NINQ": 0.35,
        "DEROG": 0.3,
        "YOJ": -0.3,
    },
    levels=("JOB", "REASON"),
)
COMPANIES = Table(
    "polish_bankruptcy_1year",
    {
        "Attr1": -1,
        "Attr2": 0.6,
        "Attr29": -0.55,
        "Attr40": -0.35,
        "Attr21": -0.35,
        "Attr6": -0.3,
        "Attr20": 0.3,
    },
)
MORTGAGES = Table(
    "mortgage_panel",
    {"FICO_orig_time": -1, "LTV_time": 0.8, "interest_rate_time": 0.5, "LTV_orig_time": 0.3},
    levels=("investor_orig_time",),
)
LOSSES = Table(
    "mortgage_lgd",
    {"LTV_time": 1, "balance_time": -0.6, "interest_rate_time": 0.4, "FICO_orig_time": -0.3},
    levels=("investor_orig_time",),
)
TABLES = (CARDS, LOANS, CREDIT_LINES, HOME_EQUITY, COMPANIES)

# No two tables share a name, so these single out one feature of whichever table is drawn.
MAIN, SECOND, THIRD = zip(*(list(table.effects)[:3] for table in TABLES), strict=True)


def pick(rng, options):
    return options[rng.integers(len(options))]


@cache
def real_rows(table, extra=()):
    """The table's distinct rows."""
    columns = [*table.effects, *table.levels, *extra]
    rows = pd.read_parquet(DATA / f"{table.file}.parquet", columns=columns)
    for name in table.levels:
        is_text = not pd.api.types.is_numeric_dtype(rows[name])
        rows[name] = rows[name].replace("", "unknown") if is_text else "c" + rows[name].astype(str)
    return rows.drop_duplicates(ignore_index=True)


def blended_rows(real, count, rng):
    """New rows, each from the normal scores of two real ones.

    Every column keeps its real values and their shares, and roughly its rank correlations.
    """
    first, second = rng.integers(len(real), size=(2, count))
    second = np.where(first == second, second - 1, second)
    columns = {}
    for name in real:
        ordered = real[name].sample(frac=1, random_state=rng).sort_values(kind="stable")
        scores = np.empty(len(real))
        scores[ordered.index] = ndtri((np.arange(len(real)) + 0.5) / len(real))
        places = (scores[first] + scores[second]).argsort().argsort()
        columns[name] = ordered.array[places * len(real) // count]
    return pd.DataFrame(columns)


def draw_rows(table, count, rng):
    """Real rows in random order, each at most once, and new ones where these run out."""
    rows = real_rows(table)
    if count > len(rows):
        rows = pd.concat([rows, blended_rows(rows, count - len(rows), rng)])
    return rows.sample(count, random_state=rng).reset_index(drop=True)


# The known PD


def without_codes(values, codes):
    return values.mask(values.isin(codes))


def rank_among(ordered, values):
    """Mid-ranks from 0 to 1; a missing value takes the middle."""
    below = np.searchsorted(ordered, values, side="left")
    up_to = np.searchsorted(ordered, values, side="right")
    return np.where(pd.isna(values), 0.5, (below + up_to) / (2 * len(ordered)))


def risk_rank(table, rows, name):
    """Each row's rank in a feature of the real table, from 0 (safest) to 1 (riskiest)."""
    ordered = np.sort(without_codes(real_rows(table)[name], table.codes).dropna())
    rank = rank_among(ordered, without_codes(rows[name], table.codes).to_numpy(float))
    return rank if table.effects[name] > 0 else 1 - rank


def expected_auc(scores, true_pd, weights=1):
    """The AUC of scores under the known PD, free of the noise in drawn outcomes."""
    order = np.argsort(scores)
    bad = (weights * true_pd)[order]
    good = (weights * (1 - true_pd))[order]
    return bad @ (good.cumsum() - good / 2) / (bad.sum() * good.sum())


def shift_to_rate(log_odds, rate):
    return brentq(lambda shift: expit(log_odds + shift).mean() - rate, -40, 40, xtol=1e-4)


def true_log_odds(table, rows, rng, rate, auc, curved):
    """Draws a truth that is monotone in each feature, with the given default rate and AUC."""
    score = np.zeros(len(rows))
    for name, effect in table.effects.items():
        strength = abs(effect) * rng.uniform(0.85, 1.15)
        power = rng.uniform(0.7, 2.5) if curved else rng.uniform(0.9, 1.2)
        shape = risk_rank(table, rows, name) ** power
        missing = without_codes(rows[name], table.codes).isna().to_numpy()
        score += strength * ((shape - shape.mean()) / shape.std() + 0.6 * missing)
    for name in table.levels:
        level_numbers, levels = pd.factorize(rows[name], sort=True)
        score += rng.normal(0, 0.25, len(levels))[level_numbers]

    def at_scale(scale):
        return scale * score + shift_to_rate(scale * score[:20_000], rate)

    def auc_gap(scale):
        true_pd = expit(at_scale(scale)[:20_000])
        return expected_auc(true_pd, true_pd) - auc

    return at_scale(brentq(auc_gap, 0.01, 3, xtol=1e-3))


# The samples


@dataclass
class Portfolio:
    """Two samples with a known PD, the features that a model takes and the config so far."""

    table: Table
    rng: np.random.Generator
    development: pd.DataFrame
    validation: pd.DataFrame
    target: str = "default"
    shares_development: bool = True
    features: list = field(init=False)
    directions: dict = field(init=False)
    config: dict = field(init=False)

    def __post_init__(self):
        self.features = [*self.table.effects, *self.table.levels]
        self.directions = {name: int(np.sign(size)) for name, size in self.table.effects.items()}
        self.main, self.second, self.third = self.features[:3]
        self.config = {"data": {"target": self.target, "id": "borrower", "date": "month"}}
        if self.table.codes:
            self.declare(special_values=list(self.table.codes))
        self.redraw(lambda rows: 0)

    @property
    def samples(self):
        return self.development, self.validation

    def risk_rank(self, rows, name):
        return risk_rank(self.table, rows, name)

    def add_column(self, name, make):
        for rows in self.samples:
            rows[name] = make(rows)

    def add_feature(self, name, make, direction=0):
        self.add_column(name, make)
        self.features.append(name)
        if direction:
            self.directions[name] = direction

    def chance(self, rows, probability):
        return self.rng.random(len(rows)) < probability

    def noise(self, rows):
        return self.rng.normal(size=len(rows))

    def redraw(self, change, only=None):
        """Adds `change(rows)` to the true log-odds of both samples, or one, and draws outcomes."""
        for rows in self.samples if only is None else [only]:
            rows[TRUTH] += change(rows)
            mean = expit(rows[TRUTH].to_numpy())
            if self.target == "lgd":
                rows["lgd"] = self.rng.beta(2 * mean, 2 * (1 - mean)).round(4)
            else:
                rows["default"] = self.chance(rows, mean).astype(int)

    def declare(self, **roles):
        self.config["data"].update(roles)

    def declare_directions(self):
        words = {1: "increasing", -1: "decreasing"}
        self.config["features"] = {
            name: {"direction": words[sign]} for name, sign in self.directions.items()
        }

    def withhold(self, *roles):
        """Removes the id or the date from both samples and from the config."""
        for role in roles:
            column = self.config["data"].pop(role)
            for rows in self.samples:
                del rows[column]

    def predict(self, model, rows):
        if model is None:
            return rows[self.config["data"]["score"]].to_numpy()
        if callable(model):
            return model(rows)
        if self.target == "lgd":
            return model.predict(rows[self.features]).astype(float)
        return model.predict_proba(rows[self.features])[:, 1].astype(float)

    def submit(self, model):
        if callable(model):
            self.config["model"] = {"features": self.features}
        development, validation = (
            rows.drop(columns=TRUTH).reset_index(drop=True) for rows in self.samples
        )
        reference = development if self.shares_development else None
        return Submission(model, validation, reference, self.config)


def portfolio(
    rng,
    tables=TABLES,
    *,
    rows=8_000,
    development_rows=22_000,
    rate=None,
    auc=None,
    curved=False,
    target="default",
):
    """Two years of development and a later year of validation, from one population."""
    table = pick(rng, tables)
    rate = rate or rng.uniform(0.06, 0.11)
    auc = auc or rng.uniform(0.76, 0.83)
    count = development_rows + rows
    drawn = draw_rows(table, count, rng)
    drawn[TRUTH] = true_log_odds(table, drawn, rng, rate, auc, curved)
    drawn["borrower"] = 1_000_000 + rng.permutation(count)
    months = np.r_[rng.integers(0, 24, development_rows), rng.integers(24, 36, rows)]
    drawn["month"] = pd.date_range("2022-01-01", periods=36, freq="MS")[months]
    drawn["region"] = rng.choice(["north", "east", "south", "west"], count)
    drawn["sex"] = rng.choice(["female", "male"], count)
    development = drawn[:development_rows].copy()
    validation = drawn[development_rows:].reset_index(drop=True)
    return Portfolio(table, rng, development, validation, target)


def loss_portfolio(rng):
    """Defaulted mortgages, whose losses scatter widely around a known mean."""
    rate = rng.uniform(0.3, 0.5)
    return portfolio(
        rng, [LOSSES], rows=4_000, development_rows=8_000, rate=rate, auc=0.74, target="lgd"
    )


def mortgage_panel(rng):
    """Real loans by quarter. Validation is the next six quarters of mostly the same loans."""
    rows = real_rows(MORTGAGES, extra=("id", "time"))
    rows = rows.drop_duplicates(["id", "time"]).sort_values(["id", "time"], ignore_index=True)
    # House prices crash in these years. Taking out the market's move leaves the repeated
    # borrowers as the one hard condition.
    for name in ("LTV_time", "interest_rate_time"):
        market = rows.groupby("time")[name].transform("median")
        rows[name] *= rows[name].median() / market
    rows[TRUTH] = true_log_odds(MORTGAGES, rows, rng, 0.03, rng.uniform(0.77, 0.82), curved=False)
    rows = rows.rename(columns={"id": "borrower", "time": "quarter"})
    start = rng.integers(31, 35)
    development = rows[rows["quarter"] < start].copy()
    validation = rows[rows["quarter"].between(start, start + 5)].copy()
    book = Portfolio(MORTGAGES, rng, development, validation)
    book.declare(date="quarter")

    # A loan leaves the book when it defaults.
    history = pd.concat(book.samples)
    earlier_defaults = history.groupby("borrower")["default"].cumsum() - history["default"]
    living = history[earlier_defaults == 0]
    book.development = living[living["quarter"] < start]
    book.validation = living[living["quarter"] >= start]
    return book


def undersampled(book, rows, share_of_goods):
    return rows[(rows["default"] == 1) | book.chance(rows, share_of_goods)].copy()


# The models


class WeightOfEvidence(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Up to twelve bins a feature, pooled until monotone. Missing values are neutral."""

    def fit(self, X, y):
        self.n_features_in_ = X.shape[1]
        y = np.asarray(y)
        self.bins_ = [self._fit_column(values, y) for values in np.asarray(X, float).T]
        return self

    @staticmethod
    def _fit_column(values, y):
        known = ~np.isnan(values)
        edges = np.unique(np.quantile(values[known], np.arange(1, 12) / 12, method="lower"))
        edges = edges[edges < values[known].max()]
        bins = np.searchsorted(edges, values[known])
        counts = np.bincount(bins)
        rates = (np.bincount(bins, y[known]) + 0.5) / (counts + 1)
        pooling = IsotonicRegression(increasing=bool(np.corrcoef(bins, y[known])[0, 1] > 0))
        pooled = pooling.fit_transform(np.arange(len(counts)), rates, sample_weight=counts)
        return edges, logit(pooled) - logit(y.mean())

    def transform(self, X):
        columns = [
            np.where(np.isnan(values), 0, evidence[np.searchsorted(edges, values)])
            for values, (edges, evidence) in zip(np.asarray(X, float).T, self.bins_, strict=True)
        ]
        return np.column_stack(columns)


def preparation(book, *steps, linear=()):
    """Puts amounts through `steps`, flags often missing ones and gives levels dummies.

    The amounts come first in the output. Those named in `linear` are only standardised.
    """
    rows = book.development[book.features]
    numbers = rows.select_dtypes("number")
    amounts = [name for name in numbers if name not in linear]
    levels = [name for name in rows if name not in numbers]
    missing_shares = without_codes(numbers, book.table.codes).isna().mean()
    often_missing = list(numbers.columns[missing_shares > 0.01])

    def after_codes(*later_steps):
        if not book.table.codes:
            return make_pipeline(*later_steps)
        blank = FunctionTransformer(
            without_codes, kw_args={"codes": book.table.codes}, feature_names_out="one-to-one"
        )
        return make_pipeline(blank, *later_steps)

    dummies = OneHotEncoder(
        handle_unknown="infrequent_if_exist", min_frequency=0.02, sparse_output=False
    )
    parts = [
        ("amounts", after_codes(*steps), amounts),
        ("linear", make_pipeline(SimpleImputer(), StandardScaler()), list(linear)),
        ("missing", after_codes(MissingIndicator(features="all")), often_missing),
        ("levels", dummies, levels),
    ]
    return ColumnTransformer([part for part in parts if part[2]])


def fitted(book, prepare, estimator):
    rows = book.development
    pipeline = make_pipeline(prepare, estimator)
    options = {}
    if weight := book.config["data"].get("weight"):
        options[f"{pipeline.steps[-1][0]}__sample_weight"] = rows[weight] / rows[weight].mean()
    return pipeline.fit(rows[book.features], rows[book.target], **options)


def ranks():
    return QuantileTransformer(n_quantiles=200, subsample=None), SimpleImputer()


def regression():
    return LogisticRegression(C=3, max_iter=500)


def rank_logistic(book, linear=()):
    return fitted(book, preparation(book, *ranks(), linear=linear), regression())


def woe_logistic(book):
    return fitted(book, preparation(book, WeightOfEvidence()), regression())


def spline_logistic(book):
    splines = SplineTransformer(n_knots=3, degree=2, extrapolation="constant")
    return fitted(book, preparation(book, *ranks(), splines), regression())


def tree_preparation(book):
    return preparation(book, SimpleImputer(strategy="median"))


def constraints(book):
    amounts = book.development[book.features].select_dtypes("number")
    return tuple(book.directions.get(name, 0) for name in amounts)


def monotone_booster(book):
    booster = XGBClassifier(
        n_estimators=130,
        max_depth=2,
        learning_rate=0.1,
        min_child_weight=10,
        monotone_constraints=constraints(book),
        n_jobs=1,
    )
    return fitted(book, tree_preparation(book), booster)


def tuned_booster(book):
    """Shallow trees with large leaves: the settings that a search finds on samples of this size."""
    booster = LGBMClassifier(
        n_estimators=140,
        num_leaves=4,
        learning_rate=0.085,
        min_child_samples=150,
        reg_lambda=10,
        n_jobs=1,
        verbose=-1,
    )
    return fitted(book, tree_preparation(book), booster)


def deep_booster(book, trees=150, depth=6):
    booster = XGBClassifier(n_estimators=trees, max_depth=depth, learning_rate=0.3, n_jobs=1)
    return fitted(book, tree_preparation(book), booster)


def loss_booster(book):
    booster = XGBRegressor(
        objective="reg:logistic",
        n_estimators=120,
        max_depth=2,
        learning_rate=0.1,
        min_child_weight=10,
        monotone_constraints=constraints(book),
        n_jobs=1,
    )
    return fitted(book, tree_preparation(book), booster)


def usual_model(book):
    """A sound model of a kind drawn at random."""
    kinds = (rank_logistic, woe_logistic, spline_logistic, monotone_booster, tuned_booster)
    return pick(book.rng, kinds)(book)


def monotone_model(book):
    """A sound model that keeps to its directions, which it declares."""
    book.declare_directions()
    return pick(book.rng, (rank_logistic, woe_logistic, monotone_booster))(book)


def adjusted(book, model, change):
    """A scoring function: the model with `change(rows)` added to its log-odds, at the same mean."""

    def log_odds(rows):
        return logit(book.predict(model, rows)) + np.asarray(change(rows), float)

    rate = book.predict(model, book.development).mean()
    shift = shift_to_rate(log_odds(book.development), rate)
    return lambda rows: expit(log_odds(rows) + shift)
