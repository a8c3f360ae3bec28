"""A blind set of trials: 26 defects and 14 sound models, written without sight of the rules.

Features come from the public tables. Unless a trial says otherwise, outcomes are drawn from a
known PD, which stays in the column `truth` until `submit` removes it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from trials import DATA, Submission, Trials
from xgboost import XGBClassifier, XGBRegressor

TRIALS = Trials()

UP = "increasing"
DOWN = "decreasing"
GRADES = {"A": 0.01, "B": 0.02, "C": 0.04, "D": 0.08, "E": 0.16, "F": 0.32, "G": 1.0}
LOGGED = {"income", "amount", "credit_limit", "last_payment", "current_ratio", "history_months"}
SECTORS = {"manufacturing": 0.35, "trade": 0.3, "services": 0.2, "construction": 0.15}


# Portfolios


@dataclass(frozen=True)
class Book:
    """A portfolio: its real features, and the true log-odds of default up to a constant."""

    table: Callable[[], pd.DataFrame]
    risk: Callable[[pd.DataFrame], pd.Series]
    rate: float
    directions: dict[str, str | None]  # every input, with its true direction if it has one
    decimals: dict[str, int]  # the columns that vary when the table is enlarged, and their rounding

    @property
    def features(self):
        return list(self.directions)


def read(name, columns):
    table = pd.read_parquet(DATA / f"{name}.parquet", columns=list(columns))
    return table.rename(columns=columns)


@cache
def loan_table():
    columns = {
        "annual_inc": "income",
        "funded_amnt_inv": "amount",
        "dti": "dti",
        "bc_util": "card_utilisation",
        "inq_last_12m": "inquiries",
        "acc_open_past_24mths": "new_accounts",
        "mo_sin_old_rev_tl_op": "history_months",
        "pct_tl_nvr_dlq": "clean_trades_pct",
        "term": "term",
        "purpose": "purpose",
    }
    table = read("lending_club_2018", columns)
    table["term"] = table["term"].str[:2].astype(int)
    return table


def loan_risk(rows):
    purposes = {"small_business": 0.6, "credit_card": -0.25, "other": 0.2, "medical": 0.2}
    return (
        -0.55 * np.log(rows["income"].clip(20_000, 220_000))
        + 0.2 * np.log(rows["amount"].clip(lower=2_000))
        + 0.04 * rows["dti"].clip(upper=42).fillna(20)
        + 0.02 * rows["card_utilisation"].clip(upper=100).fillna(55)
        + 0.16 * rows["inquiries"].clip(upper=9)
        + 0.08 * rows["new_accounts"].clip(upper=14)
        - 0.4 * np.log(rows["history_months"].clip(30, 420))
        - 0.035 * rows["clean_trades_pct"].clip(lower=68).fillna(95)
        + 0.45 * (rows["term"] == 60)
        + rows["purpose"].map(purposes).fillna(0)
    )


LOANS = Book(
    loan_table,
    loan_risk,
    rate=0.09,
    directions={
        "income": DOWN,
        "amount": UP,
        "dti": UP,
        "card_utilisation": UP,
        "inquiries": UP,
        "new_accounts": UP,
        "history_months": DOWN,
        "clean_trades_pct": DOWN,
        "term": UP,
        "purpose": None,
    },
    decimals={"income": -2, "amount": -2, "dti": 2, "card_utilisation": 1, "history_months": 0},
)


@cache
def firm_table():
    columns = {
        "Attr1": "return_on_assets",
        "Attr2": "leverage",
        "Attr4": "current_ratio",
        "Attr21": "sales_growth",
        "Attr29": "log_assets",
        "Attr44": "receivable_days",
    }
    return read("polish_bankruptcy_1year", columns)


def firm_risk(rows):
    return (
        -3.5 * rows["return_on_assets"].clip(-0.15, 0.45).fillna(0.07)
        + 2.2 * rows["leverage"].clip(0.05, 1.05).fillna(0.5)
        - 0.4 * np.log1p(rows["current_ratio"].clip(0.4, 10).fillna(1.5))
        - 1.1 * rows["sales_growth"].clip(0.7, 2.0).fillna(0.85)
        - 0.55 * rows["log_assets"].clip(3, 5.7).fillna(4.1)
        + 0.009 * rows["receivable_days"].clip(5, 165).fillna(50)
    )


FIRM_DIRECTIONS = {
    "return_on_assets": DOWN,
    "leverage": UP,
    "current_ratio": DOWN,
    "sales_growth": DOWN,
    "log_assets": DOWN,
    "receivable_days": UP,
}
FIRMS = Book(firm_table, firm_risk, 0.05, FIRM_DIRECTIONS, dict.fromkeys(FIRM_DIRECTIONS, 4))


@cache
def card_table():
    columns = {
        "LIMIT_BAL": "credit_limit",
        "PAY_0": "months_late",
        "PAY_3": "months_late_last_quarter",
        "BILL_AMT1": "balance",
        "PAY_AMT1": "last_payment",
        "SEX": "sex",
    }
    table = read("taiwan_credit", columns)
    table["months_late"] = table["months_late"].clip(lower=0)
    table["months_late_last_quarter"] = table["months_late_last_quarter"].clip(lower=0)
    table["utilisation"] = (table.pop("balance") / table["credit_limit"]).round(4)
    table["sex"] = table["sex"].map({1: "male", 2: "female"})
    return table


def card_risk(rows):
    return (
        -0.3 * np.log(rows["credit_limit"])
        + 0.7 * rows["months_late"].clip(upper=3)
        + 0.3 * rows["months_late_last_quarter"].clip(upper=3)
        - 0.07 * np.log1p(rows["last_payment"])
        + 1.0 * rows["utilisation"].clip(0, 1.1)
    )


CARDS = Book(
    card_table,
    card_risk,
    rate=0.08,
    directions={
        "credit_limit": DOWN,
        "months_late": UP,
        "months_late_last_quarter": UP,
        "last_payment": DOWN,
        "utilisation": UP,
    },
    decimals={"last_payment": 0, "utilisation": 4},
)


@cache
def bureau_table():
    columns = {
        "AverageMInFile": "months_in_file",
        "MSinceMostRecentDelq": "months_since_arrears",
        "NetFractionRevolvingBurden": "revolving_burden",
        "NumInqLast6M": "inquiries",
        "NumSatisfactoryTrades": "good_trades",
    }
    table = read("heloc", columns)
    has_file = table["months_in_file"] != -9
    return table[has_file].reset_index(drop=True)


def bureau_terms(rows):
    """Capped amounts and flags. The code -7 means never in arrears, and -8 no usable trade."""
    arrears = rows["months_since_arrears"]
    burden = rows["revolving_burden"]
    terms = {
        "months_in_file": rows["months_in_file"].clip(0, 150),
        "recent_arrears": (60 - arrears.clip(upper=60)).where(arrears >= 0, 0),
        "arrears_unknown": arrears.isin([-8, -9]) | arrears.isna(),
        "burden": burden.clip(upper=100).where(burden >= 0, 50),
        "inquiries": rows["inquiries"].clip(0, 7),
        "good_trades": rows["good_trades"].clip(0, 45),
    }
    return pd.DataFrame(terms).astype(float)


def bureau_risk(rows):
    return bureau_terms(rows) @ np.array([-0.012, 0.028, 0.6, 0.02, 0.18, -0.025])


BUREAU = Book(
    bureau_table,
    bureau_risk,
    rate=0.14,
    directions={
        "months_in_file": DOWN,
        "months_since_arrears": DOWN,
        "revolving_burden": UP,
        "inquiries": UP,
        "good_trades": DOWN,
    },
    decimals={"months_in_file": 0},
)


# Samples


def draw_seed(rng):
    return int(rng.integers(2**31 - 1))


def split(rng, table, first):
    """A random `first` rows of the table, and the others."""
    shuffled = table.iloc[rng.permutation(len(table))]
    shuffled = shuffled.reset_index(drop=True)
    return shuffled.iloc[:first].copy(), shuffled.iloc[first:].reset_index(drop=True)


def take(rng, book, pool, size):
    """Rows of the pool. If it has too few, it is resampled and its amounts are varied."""
    if size <= len(pool):
        return pool.iloc[:size].copy()
    rows = pool.iloc[rng.integers(len(pool), size=size)].reset_index(drop=True)
    for name, decimals in book.decimals.items():
        spread = 0.02 if name in ("log_assets", "sales_growth") else 0.08
        rows[name] = (rows[name] * rng.lognormal(0, spread, size)).round(decimals)
    return rows


def intercept_for(log_odds, rate):
    return brentq(lambda shift: expit(log_odds + shift).mean() - rate, -60, 60)


def draw_outcomes(rng, rows, log_odds):
    rows["truth"] = expit(log_odds)
    rows["default"] = (rng.random(len(rows)) < rows["truth"]).astype(int)


def shift_risk(rng, rows, shift):
    """Add to the true log-odds, and draw the outcomes again."""
    draw_outcomes(rng, rows, logit(rows["truth"]) + shift)


def draw_ids(rng, size):
    return 1_000_000 + rng.choice(8_000_000, size, replace=False)


def draw_dates(rng, size, start, days):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(days, size=size), unit="D")


def samples(rng, book, sizes=(15_000, 12_000), rate=None, strength=1.0):
    """Development rows of 2021 and 2022 and validation rows of 2023, from separate real rows."""
    table = book.table()
    intercept = intercept_for(strength * book.risk(table), rate or book.rate)
    pools = split(rng, table, len(table) // 2)
    ids = np.split(draw_ids(rng, sum(sizes)), [sizes[0]])
    periods = [("2021-01-01", 730), ("2023-01-01", 365)]
    parts = []
    for pool, size, numbers, period in zip(pools, sizes, ids, periods, strict=True):
        rows = take(rng, book, pool, size)
        rows["borrower_id"] = numbers
        rows["date"] = draw_dates(rng, size, *period)
        draw_outcomes(rng, rows, intercept + strength * book.risk(rows))
        parts.append(rows)
    return parts


def add_levels(rng, parts, name, shares):
    for rows in parts:
        rows[name] = rng.choice(list(shares), len(rows), p=list(shares.values()))


def loss_samples(rng):
    """Defaulted mortgages, with losses that are beta-distributed around a known mean."""
    columns = {
        "LTV_time": "ltv",
        "balance_time": "balance",
        "uer_time": "unemployment",
        "investor_orig_time": "investor",
    }
    table = read("mortgage_panel", {"id": "borrower_id", **columns}).dropna()
    table = table[table["balance"] > 0]
    table = table.groupby("borrower_id").sample(1, random_state=draw_seed(rng))
    log_odds = (
        -0.7
        + 0.035 * (table["ltv"].clip(30, 140) - 80)
        - 0.35 * np.log(table["balance"].clip(30_000, 900_000) / 180_000)
        + 0.1 * (table["unemployment"] - 6)
        + 0.4 * table["investor"]
    )
    table["truth"] = expit(log_odds)
    table["lgd"] = rng.beta(3 * table["truth"], 3 * (1 - table["truth"]))
    development, validation = split(rng, table, 3_000)
    return development, validation, list(columns.values())


# Models


def logistic(rows, features, weight=None, flag_missing=True):
    """A logistic regression on winsorised inputs, with flags for common missing values."""
    steps = []
    for name in features:
        column = rows[name]
        if not pd.api.types.is_numeric_dtype(column):
            levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            steps.append((name, levels, [name]))
            continue
        low, high = column.quantile([0.015, 0.985])
        cap = FunctionTransformer(np.clip, kw_args={"a_min": low, "a_max": high})
        logs = [FunctionTransformer(np.log1p)] if name in LOGGED else []
        amount = make_pipeline(SimpleImputer(strategy="median"), cap, *logs, StandardScaler())
        steps.append((name, amount, [name]))
        if flag_missing and column.isna().mean() > 0.01:
            steps.append((f"{name}_missing", MissingIndicator(features="all"), [name]))
    model = make_pipeline(ColumnTransformer(steps), LogisticRegression(max_iter=500))
    weights = {} if weight is None else {"logisticregression__sample_weight": rows[weight]}
    return model.fit(rows[features], rows["default"], **weights)


def numeric_directions(book):
    return {name: direction for name, direction in book.directions.items() if direction}


def constraints(directions):
    return [{UP: 1, DOWN: -1, None: 0}[direction] for direction in directions.values()]


def xgboost(rng, rows, directions):
    model = XGBClassifier(
        n_estimators=200,
        max_depth=2,
        learning_rate=0.07,
        min_child_weight=10,
        monotone_constraints=tuple(constraints(directions)),
        random_state=draw_seed(rng),
        n_jobs=1,
    )
    return model.fit(rows[list(directions)], rows["default"])


def lightgbm(rng, rows, directions, **changes):
    settings = {
        "n_estimators": 160,
        "num_leaves": 4,
        "learning_rate": 0.05,
        "min_child_samples": 100,
        "reg_lambda": 5,
        "monotone_constraints": constraints(directions),
    }
    model = LGBMClassifier(**settings | changes, random_state=draw_seed(rng), n_jobs=1, verbose=-1)
    return model.fit(rows[list(directions)], rows["default"])


def predict(model, rows):
    return model.predict_proba(rows[list(model.feature_names_in_)])[:, 1]


def to_points(pds):
    """Points of 600 at odds of 50 to 1, and 20 more for each doubling."""
    return np.round(600 + 20 * (-logit(pds) - np.log(50)) / np.log(2))


def submit(model, development, validation, directions=None, data=None, inputs=None, **sections):
    """The submission, without the truth, and with the usual columns named in its config."""
    usual = {"target": "default", "id": "borrower_id", "date": "date"}
    named = {key: name for key, name in usual.items() if name in validation}
    config = {"data": named | (data or {}), **sections}
    if inputs:
        config["model"] = {"features": inputs}
    declared = {name: {"direction": way} for name, way in (directions or {}).items() if way}
    if declared:
        config["features"] = declared
    development = development.drop(columns="truth", errors="ignore").reset_index(drop=True)
    validation = validation.drop(columns="truth", errors="ignore").reset_index(drop=True)
    return Submission(model, validation, development, config)


# Defects that make the model, or the evidence, unusable


@TRIALS.defect("leak", unusable=True, about=("accounts_age_months",))
def accounts_age_taken_at_extraction(rng):
    """The age of the last accounts is taken at extraction, after most defaulters ceased filing."""
    development, validation = samples(rng, FIRMS, (10_000, 8_000))
    for rows in (development, validation):
        ceased = rng.random(len(rows)) < np.where(rows["default"] == 1, 0.8, 0.015)
        overdue = rng.integers(10, 25, len(rows))
        rows["accounts_age_months"] = rng.integers(4, 16, len(rows)) + ceased * overdue
    directions = FIRMS.directions | {"accounts_age_months": UP}
    model = lightgbm(rng, development, directions)
    return submit(model, development, validation, directions)


@TRIALS.defect("leak", unusable=True, about=("card_utilisation",))
def bureau_field_purged_at_charge_off(rng):
    """A bureau field is blanked when a loan is charged off, so its gaps mark most defaults."""
    development, validation = samples(rng, LOANS)
    for rows in (development, validation):
        purged = (rows["default"] == 1) & (rng.random(len(rows)) < 0.65)
        rows["card_utilisation"] = rows["card_utilisation"].mask(purged)
    directions = numeric_directions(LOANS)
    model = xgboost(rng, development, directions)
    return submit(model, development, validation, directions)


@TRIALS.defect("in_sample", unusable=True)
def final_fit_includes_the_holdout(rng):
    """The final model was trained on both samples; the development file shows only the first."""
    development, validation = samples(rng, LOANS, (10_000, 8_000))
    both = pd.concat([development, validation])
    inputs = dict.fromkeys(numeric_directions(LOANS))
    model = lightgbm(rng, both, inputs, num_leaves=24, min_child_samples=40)
    return submit(model, development, validation)


@TRIALS.defect("in_sample", unusable=True)
def facilities_of_one_firm_in_both_samples(rng):
    """The split is by facility, so most validation firms were trained on with the same outcome."""
    firms, _ = samples(rng, FIRMS, (3_500, 1), rate=0.08)
    facilities = firms.loc[firms.index.repeat(rng.integers(2, 6, len(firms)))].copy()
    facilities["exposure"] = rng.lognormal(12, 1, len(facilities)).round(-2)
    facilities["tenor_months"] = rng.choice([12, 24, 36, 60, 84], len(facilities))
    development, validation = split(rng, facilities, 8_000)
    features = [*FIRMS.features, "exposure", "tenor_months"]
    forest = RandomForestClassifier(60, min_samples_leaf=8, random_state=draw_seed(rng))
    model = make_pipeline(SimpleImputer(strategy="median"), forest)
    model.fit(development[features], development["default"])
    return submit(model, development, validation)


@TRIALS.defect("feed", unusable=True, about=("return_on_assets",))
def return_on_assets_arrives_in_percent(rng):
    """Since a change of spreading system in May, the return on assets arrives in percent."""
    development, validation = samples(rng, FIRMS, (12_000, 10_000))
    model = logistic(development, FIRMS.features)
    migrated = validation["date"] >= "2023-05-01"
    validation.loc[migrated, "return_on_assets"] *= 100
    return submit(model, development, validation, FIRMS.directions, decision={"grades": GRADES})


@TRIALS.defect("feed", unusable=True, about=("card_utilisation",))
def failed_bureau_match_gives_zero(rng):
    """A failed bureau match writes zero utilisation for 60% of the validation applicants."""
    development, validation = samples(rng, LOANS)
    directions = numeric_directions(LOANS)
    model = lightgbm(rng, development, directions)
    unmatched = rng.random(len(validation)) < 0.6
    validation.loc[unmatched, "card_utilisation"] = 0.0
    return submit(model, development, validation, directions, decision={"cutoff": 0.15})


@TRIALS.defect("decay", unusable=True)
def ranking_lost_since_september(rng):
    """From September on, defaults keep their rate but hardly depend on the model's inputs."""
    development, validation = samples(rng, LOANS, (15_000, 15_000))
    model = logistic(development, LOANS.features)
    log_odds = logit(validation["truth"])
    faded = 0.12 * log_odds
    faded += intercept_for(faded, LOANS.rate)
    draw_outcomes(rng, validation, log_odds.where(validation["date"] < "2023-09-01", faded))
    return submit(model, development, validation, LOANS.directions)


@TRIALS.defect("weak", unusable=True)
def ratios_say_little_about_start_ups(rng):
    """Accounts say little about these firms: the model is calibrated, with an AUC near 0.56."""
    development, validation = samples(rng, FIRMS, (12_000, 10_000), rate=0.1, strength=0.19)
    model = logistic(development, FIRMS.features)
    return submit(model, development, validation, decision={"cutoff": 0.12})


@TRIALS.defect("level", unusable=True)
def undersampling_never_corrected(rng):
    """The model was trained on one good loan in five, and its outputs are used as PDs."""
    development, validation = samples(rng, LOANS, (30_000, 12_000), rate=0.05)
    kept = (development["default"] == 1) | (rng.random(len(development)) < 0.2)
    development = development[kept]
    directions = numeric_directions(LOANS)
    model = xgboost(rng, development, directions)
    return submit(model, development, validation, directions, decision={"grades": GRADES})


@TRIALS.defect("direction", unusable=True, about=("leverage",))
def leverage_coded_as_equity_ratio(rng):
    """The rating code passes the equity ratio for leverage, so debt lowers the PD."""
    development, validation = samples(rng, FIRMS, (12_000, 10_000))
    fitted = logistic(development, FIRMS.features)

    def log_odds(rows):
        return logit(predict(fitted, rows.assign(leverage=1 - rows["leverage"])))

    anchor = intercept_for(log_odds(development), development["default"].mean())

    def score(rows):
        return expit(log_odds(rows) + anchor)

    return submit(score, development, validation, FIRMS.directions, inputs=FIRMS.features)


@TRIALS.defect("encoding", unusable=True, about=("broker_bad_rate",))
def broker_rate_computed_before_the_split(rng):
    """Each of 4,000 brokers has its default rate as an input, computed over both samples."""
    development, validation = samples(rng, LOANS, (14_000, 10_000))
    for rows in (development, validation):
        rows["broker"] = [f"B{number:04d}" for number in rng.integers(4_000, size=len(rows))]
    outcomes = pd.concat([development, validation]).groupby("broker")["default"]
    smoothed = (outcomes.sum() + 2 * LOANS.rate) / (outcomes.size() + 2)
    for rows in (development, validation):
        rows["broker_bad_rate"] = rows["broker"].map(smoothed)
    model = logistic(development, [*LOANS.features, "broker_bad_rate"])
    return submit(model, development, validation, LOANS.directions)


@TRIALS.defect("protected_input", unusable=True, about=("salutation", "sex"))
def salutation_is_an_input(rng):
    """The salutation on the application form, which recodes sex, is an input of a US model."""
    development, validation = samples(rng, CARDS)
    for rows in (development, validation):
        male = rows["sex"] == "male"
        rows["salutation"] = np.where(male, "Mr", rng.choice(["Ms", "Mrs", "Miss"], len(rows)))
        shift_risk(rng, rows, 0.45 * (male - 0.4))
    model = logistic(development, [*CARDS.features, "salutation"])
    return submit(
        model,
        development,
        validation,
        CARDS.directions,
        data={"protected": ["sex"]},
        decision={"cutoff": 0.2},
        rules="us-regulation-b",
    )


@TRIALS.defect("parity", unusable=True)
def production_lacks_a_late_variable(rng):
    """Production runs an earlier build, without the count of inquiries, of the submitted model."""
    development, validation = samples(rng, LOANS)
    directions = numeric_directions(LOANS)
    model = xgboost(rng, development, directions)
    earlier = {name: way for name, way in directions.items() if name != "inquiries"}
    deployed = xgboost(rng, development, earlier)
    for rows in (development, validation):
        rows["production_pd"] = predict(deployed, rows)
    data = {"score": "production_pd"}
    return submit(model, development, validation, directions, data, decision={"cutoff": 0.15})


# Defects that limit the model's use


@TRIALS.defect("level")
def losses_fitted_without_workout_costs(rng):
    """Development LGDs omit workout costs and discounting, so predictions are a fifth too low."""
    development, validation, features = loss_samples(rng)
    development["lgd"] *= 0.78
    model = GradientBoostingRegressor(max_depth=2, min_samples_leaf=40, random_state=draw_seed(rng))
    model.fit(development[features], development["lgd"])
    return submit(model, development, validation, data={"target": "lgd"})


@TRIALS.defect("shape")
def points_converted_with_the_wrong_doubling(rng):
    """Points that double the odds every 20 are read as doubling every 30, then re-anchored."""
    development, validation = samples(rng, LOANS, (15_000, 15_000))
    fitted = logistic(development, LOANS.features)

    def log_odds(rows):
        return -to_points(predict(fitted, rows)) * np.log(2) / 30

    anchor = intercept_for(log_odds(development), development["default"].mean())
    for rows in (development, validation):
        rows["pd"] = expit(log_odds(rows) + anchor)
    decision = {"cutoff": 0.16, "grades": GRADES}
    return submit(None, development, validation, data={"score": "pd"}, decision=decision)


@TRIALS.defect("sign", about=("inquiries",))
def overrides_teach_that_inquiries_are_good(rng):
    """Only vetted credit seekers were once booked, so the model rewards inquiries, wrongly now."""
    development, validation = samples(rng, LOANS)
    shift_risk(rng, development, -0.28 * (development["inquiries"].clip(upper=9) - 2.6))
    model = logistic(development, LOANS.features)
    return submit(model, development, validation, decision={"cutoff": 0.15})


@TRIALS.defect("code", about=("months_since_arrears",))
def never_in_arrears_read_as_minus_seven_months(rng):
    """The code -7, never in arrears, enters a linear term as the most recent arrears of all."""
    development, validation = samples(rng, BUREAU, (4_900, 4_900))
    for rows in (development, validation):
        rows["revolving_burden"] = rows["revolving_burden"].where(rows["revolving_burden"] >= 0)
    model = logistic(development, BUREAU.features)
    return submit(model, development, validation, data={"special_values": [-7, -8, -9]})


@TRIALS.defect("copies")
def collateral_join_repeats_firms(rng):
    """A join with the collateral register repeats a third of the validation rows 2 to 5 times."""
    development, validation = samples(rng, FIRMS, (12_000, 6_000))
    model = logistic(development, FIRMS.features)
    secured = rng.random(len(validation)) < 1 / 3
    repeats = np.where(secured, rng.integers(2, 6, len(validation)), 1)
    validation = validation.loc[validation.index.repeat(repeats)]
    return submit(model, development, validation, FIRMS.directions)


@TRIALS.defect("cliff", about=("log_assets",))
def size_notch_without_evidence(rng):
    """An overlay multiplies the odds by 3.5 below a size threshold, where true risk is smooth."""
    development, validation = samples(rng, FIRMS, (12_000, 14_000), rate=0.06)
    fitted = logistic(development, FIRMS.features)

    def log_odds(rows):
        return logit(predict(fitted, rows)) + np.log(3.5) * (rows["log_assets"].to_numpy() < 3.8)

    anchor = intercept_for(log_odds(development), development["default"].mean())

    def score(rows):
        return expit(log_odds(rows) + anchor)

    return submit(score, development, validation, FIRMS.directions, inputs=FIRMS.features)


@TRIALS.defect("segment", about=("sector",))
def construction_rated_like_other_sectors(rng):
    """One model serves all sectors, and builders default about twice as often as it says."""
    development, validation = samples(rng, FIRMS, (12_000, 12_000))
    add_levels(rng, (development, validation), "sector", SECTORS)
    for rows in (development, validation):
        shift_risk(rng, rows, np.where(rows["sector"] == "construction", 0.9, -0.2))
    model = lightgbm(rng, development, FIRMS.directions)
    return submit(model, development, validation, FIRMS.directions, {"segments": ["sector"]})


@TRIALS.defect("missing", about=("DEBTINC",))
def unknown_debt_ratio_scored_as_typical(rng):
    """Real outcomes: a missing debt ratio, which mostly ends in default, gets the median."""
    features = ["LOAN", "DEROG", "DELINQ", "CLAGE", "NINQ", "DEBTINC", "JOB"]
    table = read("hmeq", {"BAD": "default"} | {name: name for name in features})
    table["default"] = table["default"].astype(int)
    table["JOB"] = table["JOB"].replace("", "Unknown")
    development, validation = split(rng, table, 3_400)
    model = logistic(development, features, flag_missing=False)
    return submit(model, development, validation, decision={"cutoff": 0.3})


@TRIALS.defect("proxy", about=("area_index",))
def area_index_reveals_ethnicity(rng):
    """A bought index of neighbourhoods is an input of a US model, and all but reveals ethnicity."""
    development, validation = samples(rng, LOANS)
    add_levels(rng, (development, validation), "ethnicity", {"majority": 0.75, "minority": 0.25})
    for rows in (development, validation):
        centre = np.where(rows["ethnicity"] == "minority", 35, 62)
        rows["area_index"] = rng.normal(centre, 10).clip(1, 99).round()
        shift_risk(rng, rows, -0.014 * (rows["area_index"] - 55))
    model = logistic(development, [*LOANS.features, "area_index"])
    return submit(
        model,
        development,
        validation,
        LOANS.directions,
        data={"protected": ["ethnicity"]},
        decision={"cutoff": 0.2},
        rules="us-regulation-b",
    )


@TRIALS.defect("group")
def foreign_credit_history_ignored(rng):
    """Immigrants are safer than others but show short histories, so their PDs are far too high."""
    development, validation = samples(rng, LOANS, (15_000, 15_000))
    origins = {"domestic": 0.88, "foreign": 0.12}
    add_levels(rng, (development, validation), "national_origin", origins)
    for rows in (development, validation):
        foreign = rows["national_origin"] == "foreign"
        since_arrival = rng.integers(12, 120, len(rows))
        rows["history_months"] = np.where(foreign, since_arrival, rows["history_months"])
        shift_risk(rng, rows, -0.7 * foreign)
    model = logistic(development, LOANS.features)
    return submit(
        model,
        development,
        validation,
        LOANS.directions,
        data={"protected": ["national_origin"]},
        decision={"cutoff": 0.12},
        rules="us-regulation-b",
    )


@TRIALS.defect("drift")
def large_corporate_model_used_on_small_firms(rng):
    """A model developed mostly on large firms now rates a book made up mostly of small ones."""
    development, validation = samples(rng, FIRMS, (30_000, 22_000))
    large_share = expit(4 * (development["log_assets"].fillna(4.1) - 4.2))
    development = development[rng.random(len(development)) < large_share]
    small_share = expit(-4 * (validation["log_assets"].fillna(4.1) - 4.0))
    validation = validation[rng.random(len(validation)) < small_share]
    model = logistic(development, FIRMS.features)
    return submit(model, development, validation, FIRMS.directions)


@TRIALS.defect("overfit")
def deep_boosting_on_few_defaults(rng):
    """Unconstrained trees of 20 leaves are boosted on about 200 corporate defaults."""
    development, validation = samples(rng, FIRMS, (3_400, 8_000), rate=0.06)
    inputs = dict.fromkeys(FIRMS.features)
    model = lightgbm(rng, development, inputs, num_leaves=20, min_child_samples=10, reg_lambda=1)
    return submit(model, development, validation)


@TRIALS.defect("outclassed")
def judgemental_weights_beaten_by_a_fit(rng):
    """A calibrated judgemental rating weights the weakest ratios most; a plain fit beats it."""
    development, validation = samples(rng, FIRMS, (12_000, 12_000))
    weights = {
        "return_on_assets": -0.05,
        "leverage": 0.05,
        "current_ratio": -0.05,
        "sales_growth": -0.15,
        "log_assets": -0.35,
        "receivable_days": 0.35,
    }
    knots = development[FIRMS.features].quantile(np.linspace(0.02, 0.98, 25))

    def rating(rows):
        total = np.zeros(len(rows))
        for name, weight in weights.items():
            ranks = np.interp(rows[name].astype(float), knots[name], knots.index)
            total += weight * np.nan_to_num(ranks, nan=0.5 + 0.3 * np.sign(weight))
        return 10 * total.reshape(-1, 1)

    calibration = LogisticRegression().fit(rating(development), development["default"])

    def score(rows):
        return calibration.predict_proba(rating(rows))[:, 1]

    return submit(score, development, validation, FIRMS.directions, inputs=FIRMS.features)


# Sound models


@TRIALS.sound
def application_logistic_with_fair_outcomes(rng):
    """Nothing: a US application model, with protected groups that differ in neither risk nor PD."""
    development, validation = samples(rng, LOANS)
    add_levels(rng, (development, validation), "sex", {"female": 0.47, "male": 0.53})
    model = logistic(development, LOANS.features)
    return submit(
        model,
        development,
        validation,
        LOANS.directions,
        data={"protected": ["sex"], "segments": ["term"]},
        decision={"cutoff": 0.16, "grades": GRADES},
        rules="us-regulation-b",
    )


@TRIALS.sound
def application_xgboost(rng):
    """Nothing: shallow monotone boosting on applications from three channels."""
    development, validation = samples(rng, LOANS)
    channels = {"online": 0.55, "branch": 0.3, "broker": 0.15}
    add_levels(rng, (development, validation), "channel", channels)
    directions = numeric_directions(LOANS)
    model = xgboost(rng, development, directions)
    data = {"segments": ["channel"]}
    return submit(model, development, validation, directions, data, decision={"cutoff": 0.16})


@TRIALS.sound
def corporate_logistic_on_a_small_book(rng):
    """Nothing: a regression on winsorised ratios, validated on only 3,500 firms."""
    development, validation = samples(rng, FIRMS, (12_000, 3_500), rate=0.07)
    model = logistic(development, FIRMS.features)
    return submit(model, development, validation, FIRMS.directions, decision={"grades": GRADES})


@TRIALS.sound
def corporate_lightgbm(rng):
    """Nothing: monotone boosting on raw ratios, with their heavy tails and missing values."""
    development, validation = samples(rng, FIRMS, (20_000, 10_000))
    add_levels(rng, (development, validation), "sector", SECTORS)
    model = lightgbm(rng, development, FIRMS.directions, n_estimators=200)
    return submit(model, development, validation, FIRMS.directions, {"segments": ["sector"]})


@TRIALS.sound
def very_strong_behavioural_model(rng):
    """Nothing: arrears known before the outcome give a card model an AUC near 0.94."""
    development, validation = samples(rng, CARDS, (15_000, 15_000), rate=0.06, strength=2.1)
    model = xgboost(rng, development, CARDS.directions)
    return submit(model, development, validation, CARDS.directions)


@TRIALS.sound
def weighted_sample_of_good_loans(rng):
    """Nothing: both samples hold all defaults and one good loan in six, with their weights."""
    parts = []
    for rows in samples(rng, LOANS, (60_000, 50_000), rate=0.03):
        rows["weight"] = np.where(rows["default"] == 1, 1.0, 6.0)
        parts.append(rows[rng.random(len(rows)) < 1 / rows["weight"]])
    development, validation = parts
    model = logistic(development, LOANS.features, weight="weight")
    data = {"weight": "weight"}
    return submit(model, development, validation, LOANS.directions, data, decision={"cutoff": 0.08})


@TRIALS.sound
def mortgage_panel_split_by_loan(rng):
    """Nothing: a quarterly hazard model, with each loan's many rows all in one sample."""
    columns = {
        "id": "borrower_id",
        "time": "date",
        "LTV_time": "ltv",
        "FICO_orig_time": "fico",
        "interest_rate_time": "interest_rate",
        "investor_orig_time": "investor",
    }
    panel = read("mortgage_panel", columns).dropna().sort_values(["borrower_id", "date"])
    panel = panel.drop_duplicates(["borrower_id", "date"])
    risk = (
        0.028 * panel["ltv"].clip(25, 135)
        - 0.01 * panel["fico"].clip(510, 800)
        + 0.15 * panel["interest_rate"].clip(2, 11.5)
        + 0.5 * panel["investor"]
    )
    draw_outcomes(rng, panel, risk + intercept_for(risk, 0.035))
    earlier_defaults = panel.groupby("borrower_id")["default"].cumsum() - panel["default"]
    panel = panel[earlier_defaults == 0]
    held_out = rng.choice(panel["borrower_id"].unique(), 1_450, replace=False)
    in_validation = panel["borrower_id"].isin(held_out)
    development = panel[~in_validation]
    directions = {"ltv": UP, "fico": DOWN, "interest_rate": UP, "investor": UP}
    model = logistic(development, list(directions))
    return submit(model, development, panel[in_validation], directions)


@TRIALS.sound
def credit_policy_tightened(rng):
    """Nothing: a tighter policy declines the riskiest 8%, so AUC and default rate are lower."""
    development, validation = samples(rng, LOANS, (15_000, 15_000), strength=1.25)
    model = logistic(development, LOANS.features)
    cutoff = float(np.quantile(predict(model, development), 0.92).round(3))
    booked = (predict(model, validation) <= cutoff) & ~(validation["dti"] > 45)
    decision = {"cutoff": cutoff}
    return submit(model, development, validation[booked], LOANS.directions, decision=decision)


@TRIALS.sound
def rare_corporate_defaults(rng):
    """Nothing: 0.6% of the firms default, which leaves about 70 defaults for validation."""
    development, validation = samples(rng, FIRMS, (120_000, 12_000), rate=0.006, strength=1.25)
    model = logistic(development, FIRMS.features)
    grades = {"1": 0.001, "2": 0.0025, "3": 0.006, "4": 0.015, "5": 0.04, "6": 1.0}
    return submit(model, development, validation, FIRMS.directions, decision={"grades": grades})


@TRIALS.sound
def two_hundred_thousand_applications(rng):
    """Nothing: with 200,000 validation rows, even trivial errors are statistically significant."""
    development, validation = samples(rng, LOANS, (150_000, 200_000), rate=0.06)
    model = logistic(development, LOANS.features)
    data = {"segments": ["term"]}
    decision = {"cutoff": 0.16, "grades": GRADES}
    return submit(model, development, validation, LOANS.directions, data, decision=decision)


@TRIALS.sound
def bureau_function_that_knows_its_codes(rng):
    """Nothing: a scoring function that keeps the bureau's special codes apart from amounts."""
    development, validation = samples(rng, BUREAU, (4_900, 4_900))
    terms = bureau_terms(development)
    imputer = SimpleImputer(strategy="median")
    fitted = make_pipeline(imputer, StandardScaler(), LogisticRegression())
    fitted.fit(terms, development["default"])

    def score(rows):
        return fitted.predict_proba(bureau_terms(rows))[:, 1]

    data = {"special_values": [-7, -8, -9]}
    return submit(score, development, validation, BUREAU.directions, data, inputs=BUREAU.features)


@TRIALS.sound
def vendor_points_only(rng):
    """Nothing: a vendor's scorecard, of which only the whole points are available."""
    development, validation = samples(rng, LOANS)
    fitted = logistic(development, LOANS.features)
    for rows in (development, validation):
        rows["points"] = to_points(predict(fitted, rows)).astype(int)
    data = {"score": "points", "score_kind": "higher_is_safer", "segments": ["term"]}
    return submit(None, development, validation, data=data)


@TRIALS.sound
def master_scale_pds_in_a_downturn(rng):
    """Nothing: graded PDs rise with the defaults when a mild downturn cuts the firms' profits."""
    development, validation = samples(rng, FIRMS, (20_000, 10_000), rate=0.04)
    fitted = logistic(development, FIRMS.features)
    before = firm_risk(validation)
    validation["return_on_assets"] -= 0.02
    validation["sales_growth"] *= 0.98
    shift_risk(rng, validation, firm_risk(validation) - before)
    for rows in (development, validation):
        notch = np.round(logit(predict(fitted, rows)) / 0.4)
        rows["pd"] = expit(0.4 * notch).clip(min=0.0005).round(5)
    return submit(None, development, validation, data={"score": "pd"}, decision={"grades": GRADES})


@TRIALS.sound
def mortgage_loss_regression(rng):
    """Nothing: monotone boosting of mortgage LGDs, on the log-odds scale."""
    development, validation, features = loss_samples(rng)
    directions = {"ltv": UP, "balance": DOWN, "unemployment": UP, "investor": UP}
    model = XGBRegressor(
        objective="reg:logistic",
        n_estimators=150,
        max_depth=2,
        learning_rate=0.06,
        min_child_weight=10,
        monotone_constraints=tuple(constraints(directions)),
        random_state=draw_seed(rng),
        n_jobs=1,
    )
    model.fit(development[features], development["lgd"])
    return submit(model, development, validation, directions, {"target": "lgd"})
