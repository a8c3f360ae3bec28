"""A second blind set: 30 defects and 16 sound cases, written without sight of the rules.

The features are real and the outcomes are drawn from a known PD. A book carries that truth in
`risk` (log-odds, up to a constant) and `true_pd`. Neither column is submitted.
"""

from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from trials import DATA, Submission, Trials
from xgboost import XGBClassifier

TRIALS = Trials()

DEVELOPMENT_QUARTERS = pd.date_range("2021-03-31", periods=8, freq="QE")
VALIDATION_QUARTERS = pd.date_range("2023-03-31", periods=8, freq="QE")
GRADES = {"A": 0.01, "B": 0.02, "C": 0.04, "D": 0.08, "E": 0.16, "F": 0.32, "G": 1.0}

# Each book's inputs, with the way the true PD moves as they rise; 0 is no single way.
CARD = {
    "arrears": 1,
    "late_months": 1,
    "utilisation": 1,
    "paid_share": -1,
    "credit_limit": -1,
}
LOAN = {
    "annual_inc": -1,
    "dti": 1,
    "bc_util": 1,
    "acc_open_past_24mths": 1,
    "mo_sin_old_rev_tl_op": -1,
    "pct_tl_nvr_dlq": -1,
    "term_months": 1,
}
BUREAU = {
    "ExternalRiskEstimate": -1,
    "MSinceMostRecentDelq": 0,
    "NetFractionRevolvingBurden": 1,
    "AverageMInFile": -1,
    "NumInqLast6M": 1,
}
EQUITY = {"DEBTINC": 1, "DELINQ": 1, "DEROG": 1, "CLAGE": -1, "NINQ": 1, "YOJ": -1}
MORTGAGE = {
    "LTV_time": 1,
    "FICO_orig_time": -1,
    "interest_rate_time": 1,
    "investor_orig_time": 1,
    "uer_time": 1,
    "gdp_time": -1,
}
FIRM = {"return_on_assets": -1, "leverage": 1, "current_ratio": -1, "sales_growth": -1, "size": -1}
LOSS = ["LTV_time", "balance_time", "uer_time", "investor_orig_time", "REtype_CO_orig_time"]


# Books


@cache
def read(name):
    return pd.read_parquet(DATA / f"{name}.parquet")


def seed(rng):
    return int(rng.integers(2**31 - 1))


def chance(rng, frame, probability):
    return rng.random(len(frame)) < probability


def deal(rng, table, development_rows, validation_rows):
    """Give each row to one sample at most, with an id and a quarter."""
    book = table.sample(development_rows + validation_rows, random_state=seed(rng))
    book = book.reset_index(drop=True)
    earlier = rng.choice(DEVELOPMENT_QUARTERS, development_rows)
    later = rng.choice(VALIDATION_QUARTERS, validation_rows)
    book["as_of"] = np.concatenate([earlier, later])
    book["account"] = 1_000_000 + rng.permutation(len(book))
    book["held_out"] = book.index >= development_rows
    return book


def enlarge(rng, book, development_rows, validation_rows, amounts):
    """Make new borrowers who resemble those of their own sample, with other amounts."""
    earlier = book[~book.held_out].sample(development_rows, replace=True, random_state=seed(rng))
    later = book[book.held_out].sample(validation_rows, replace=True, random_state=seed(rng))
    book = pd.concat([earlier, later], ignore_index=True)
    for name in amounts:
        book[name] = book[name] * rng.lognormal(0, 0.1, len(book))
    book["account"] = 1_000_000 + rng.permutation(len(book))
    return book


def card_terms(rows):
    return np.column_stack(
        [
            rows.arrears.clip(0, 3),
            rows.late_months,
            rows.utilisation.clip(0, 1.2),
            np.sqrt(rows.paid_share.clip(0, 1)),
            np.log(rows.credit_limit.clip(lower=1000)),
        ]
    )


def cards(rng, development_rows=18_000, validation_rows=12_000):
    source = read("taiwan_credit")
    history = source[["PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6"]]
    table = pd.DataFrame(
        {
            "arrears": source.PAY_0.clip(lower=0),
            "late_months": (history > 0).sum(axis=1),
            "utilisation": source.BILL_AMT1 / source.LIMIT_BAL,
            "paid_share": (source.PAY_AMT1 / source.BILL_AMT2.clip(lower=1)).clip(0, 1),
            "credit_limit": source.LIMIT_BAL.astype(float),
            "sex": source.SEX.map({1: "male", 2: "female"}),
            "marital_status": source.MARRIAGE.map({1: "married"}).fillna("unmarried"),
        }
    )
    book = deal(rng, table, development_rows, validation_rows)
    book["risk"] = card_terms(book) @ [0.7, 0.25, 0.9, -0.7, -0.35]
    return book


def loan_terms(rows):
    return np.column_stack(
        [
            np.log(rows.annual_inc.clip(5000, 300_000)),
            rows.dti.fillna(17).clip(0, 45),
            rows.bc_util.fillna(45).clip(0, 110),
            rows.acc_open_past_24mths.clip(0, 15),
            np.log(rows.mo_sin_old_rev_tl_op.clip(12, 500)),
            rows.pct_tl_nvr_dlq.fillna(100).clip(60, 100),
            rows.term_months / 12,
        ]
    )


def loan_risk(rows):
    return loan_terms(rows) @ [-0.9, 0.03, 0.016, 0.14, -0.5, -0.035, 0.3]


def loans(rng, development_rows=18_000, validation_rows=12_000):
    source = read("lending_club_2018")
    table = source.assign(term_months=source.term.str[:2].astype(int))
    table = table[[*LOAN, "purpose", "addr_state"]]
    book = deal(rng, table, development_rows, validation_rows)
    book["channel"] = rng.choice(["branch", "online", "broker"], len(book), p=[0.4, 0.35, 0.25])
    book["risk"] = loan_risk(book)
    return book


def bureau_terms(rows):
    """Codes: -9 is no file, -8 is nothing usable, -7 is never delinquent."""
    estimate = rows.ExternalRiskEstimate
    months = rows.MSinceMostRecentDelq
    burden = rows.NetFractionRevolvingBurden
    return np.column_stack(
        [
            estimate.mask(estimate < 0, 68),
            np.exp(-months.where(months >= 0) / 18).fillna(0),
            burden.mask(burden < 0, 35).clip(upper=110),
            rows.AverageMInFile.mask(rows.AverageMInFile < 0, 70).clip(upper=160),
            rows.NumInqLast6M.clip(0, 7),
        ]
    )


def bureau(rng):
    book = deal(rng, read("heloc")[list(BUREAU)], 5900, 4500)
    book["risk"] = bureau_terms(book) @ [-0.05, 1.4, 0.012, -0.009, 0.17]
    return book


def equity_terms(rows):
    return np.column_stack(
        [
            rows.DEBTINC.fillna(34).clip(15, 50),
            rows.DEBTINC.isna(),
            rows.DELINQ.fillna(0).clip(0, 4),
            rows.DEROG.fillna(0).clip(0, 3),
            rows.CLAGE.fillna(170).clip(0, 350),
            rows.NINQ.fillna(1).clip(0, 6),
            rows.YOJ.fillna(7).clip(0, 25),
        ]
    )


def equity(rng):
    book = deal(rng, read("hmeq")[[*EQUITY, "JOB"]], 3400, 2560)
    book = enlarge(rng, book, 9000, 6000, ["DEBTINC", "CLAGE"])
    book["risk"] = equity_terms(book) @ [0.06, 1.9, 0.55, 0.5, -0.006, 0.15, -0.03]
    return book


def firm_terms(rows):
    return np.column_stack(
        [
            rows.return_on_assets.fillna(0.07).clip(-0.2, 0.35),
            rows.leverage.fillna(0.5).clip(0, 1.2),
            np.log(rows.current_ratio.fillna(1.5).clip(0.4, 6)),
            rows.sales_growth.fillna(1.1).clip(0.6, 1.6),
            rows["size"].fillna(4).clip(2.5, 6),
        ]
    )


def firms(rng, development_rows, validation_rows):
    table = read("polish_bankruptcy_1year")[["Attr1", "Attr2", "Attr4", "Attr21", "Attr29"]]
    table = table.set_axis(list(FIRM), axis=1)
    book = deal(rng, table, 4000, 3000)
    book = enlarge(rng, book, development_rows, validation_rows, list(FIRM)[:4])
    book["risk"] = firm_terms(book) @ [-4.5, 1.5, -0.5, -1.2, -0.5]
    return book


def mortgage_terms(rows):
    return np.column_stack(
        [
            rows.LTV_time.fillna(82).clip(30, 150),
            rows.FICO_orig_time,
            rows.interest_rate_time.clip(2, 13),
            rows.investor_orig_time,
            rows.uer_time,
            rows.gdp_time,
        ]
    )


def mortgages(rng, first_validation_period=None):
    """The panel, split at a period if one is given, and otherwise by loan."""
    source = read("mortgage_panel").drop_duplicates(["id", "time"])
    book = source[["id", "time", *MORTGAGE, "LTV_orig_time", "balance_orig_time"]]
    book = book.rename(columns={"id": "account", "time": "as_of"})
    book = book.sort_values(["account", "as_of"], ignore_index=True)
    if first_validation_period is None:
        book["held_out"] = by_account(rng, book) < 0.28
    else:
        book["held_out"] = book.as_of >= first_validation_period
    book["risk"] = mortgage_terms(book) @ [0.032, -0.009, 0.16, 0.4, 0.05, -0.07]
    return book


def by_account(rng, book):
    """One uniform draw for each account, repeated on its rows."""
    codes, accounts = pd.factorize(book.account)
    return rng.random(len(accounts))[codes]


def losses(rng):
    """Defaulted mortgages, one row a loan, with a bimodal loss around a known mean."""
    table = read("mortgage_panel").dropna(subset="LTV_time")
    table = table.sample(frac=1, random_state=seed(rng)).drop_duplicates("id")
    book = deal(rng, table[LOSS], 3000, 1900)
    severity = 0.03 * (book.LTV_time.clip(30, 150) - 90)
    severity -= 0.35 * np.log(book.balance_time.clip(20_000, 1_000_000) / 180_000)
    severity += 0.08 * (book.uer_time - 6)
    severity += 0.3 * book.investor_orig_time + 0.25 * book.REtype_CO_orig_time
    book["true_lgd"] = expit(severity - 0.3)
    book["lgd"] = rng.beta(1.5 * book.true_lgd, 1.5 * (1 - book.true_lgd)).round(4)
    return book


# Outcomes


def observe(rng, book, rate):
    """Draw defaults from the book's risk, at the given mean PD."""
    risk = book.risk - book.risk.mean()
    intercept = brentq(lambda shift: expit(risk + shift).mean() - rate, -20, 20)
    book = book.assign(true_pd=expit(risk + intercept))
    book["default"] = chance(rng, book, book.true_pd).astype(int)
    return book


def observe_panel(rng, book, rate=0.035):
    """Draw defaults, and end each loan's history at its first."""
    book = observe(rng, book, rate)
    earlier_defaults = book.groupby("account").default.cumsum() - book.default
    return book[earlier_defaults == 0].reset_index(drop=True)


def split(book):
    development = book[~book.held_out].reset_index(drop=True)
    validation = book[book.held_out].reset_index(drop=True)
    return development, validation


def vendor_pd(rng, book, noise=0.3):
    """A calibrated outside view: the true log-odds, blurred and shrunk to suit."""
    truth = logit(book.true_pd)
    reliability = truth.var() / (truth.var() + noise**2)
    seen = truth - truth.mean() + rng.normal(0, noise, len(book))
    shrunk = reliability * seen
    intercept = brentq(lambda shift: expit(shrunk + shift).mean() - book.true_pd.mean(), -20, 20)
    return expit(shrunk + intercept)


def points(probability):
    """600 points at odds of 20 to 1, and 40 more for each doubling."""
    return np.round(600 + 40 * (-logit(probability) - np.log(20)) / np.log(2))


# Models


def scorecard(terms, development, weight=None):
    """A scoring function: a logistic regression on the given terms."""
    scaler = StandardScaler().fit(terms(development))
    regression = LogisticRegression(max_iter=500)
    regression.fit(scaler.transform(terms(development)), development.default, sample_weight=weight)

    def score(rows):
        return regression.predict_proba(scaler.transform(terms(rows)))[:, 1]

    return score


def logistic(development, numbers, levels=()):
    """A pipeline that imputes, winsorises, scales and fits a logistic regression."""
    branches = []
    for name in numbers:
        low, high = development[name].quantile([0.002, 0.998])
        winsorise = FunctionTransformer(np.clip, kw_args={"a_min": low, "a_max": high})
        impute = SimpleImputer(strategy="median")
        branches.append((make_pipeline(impute, winsorise, StandardScaler()), [name]))
    if levels:
        branches.append((OneHotEncoder(handle_unknown="ignore"), list(levels)))
    model = make_pipeline(make_column_transformer(*branches), LogisticRegression(max_iter=500))
    return model.fit(development[[*numbers, *levels]], development.default)


def lightgbm(rng, development, inputs, **settings):
    recipe = {"n_estimators": 150, "learning_rate": 0.06, "num_leaves": 5, "min_child_samples": 80}
    model = LGBMClassifier(
        **(recipe | settings),
        monotone_constraints=list(inputs.values()),
        random_state=seed(rng),
        n_jobs=1,
        verbose=-1,
    )
    return model.fit(development[list(inputs)], development.default)


def xgboost(rng, development, inputs, **settings):
    recipe = {"n_estimators": 160, "learning_rate": 0.08, "max_depth": 2, "min_child_weight": 5}
    model = XGBClassifier(
        **(recipe | settings),
        monotone_constraints=tuple(inputs.values()),
        random_state=seed(rng),
        n_jobs=1,
    )
    return model.fit(development[list(inputs)], development.default)


def forest(rng, development, inputs, leaf, trees=50):
    model = RandomForestClassifier(
        trees, min_samples_leaf=leaf, max_features=0.4, random_state=seed(rng)
    )
    return model.fit(development[list(inputs)], development.default)


def loss_model(rng, development):
    model = GradientBoostingRegressor(
        n_estimators=120,
        learning_rate=0.05,
        max_depth=2,
        min_samples_leaf=40,
        random_state=seed(rng),
    )
    return model.fit(development[LOSS], development.lgd)


# Submissions


def directions(inputs):
    words = {1: "increasing", -1: "decreasing"}
    return {name: {"direction": words[way]} for name, way in inputs.items() if way}


def submit(model, development, validation, inputs=(), *, data=None, **config):
    """Hand over the inputs and the columns that the config names, and nothing of the truth."""
    data = {"target": "default", "id": "account", "date": "as_of"} | (data or {})
    columns = [data[key] for key in ("id", "date", "target", "score", "weight") if key in data]
    columns += [*inputs, *data.get("segments", []), *data.get("protected", [])]
    columns = list(dict.fromkeys(columns))
    config["data"] = data
    if callable(model):
        config["model"] = {"features": list(inputs)}
    if development is not None:
        development = development[[name for name in columns if name in development]]
        development = development.reset_index(drop=True)
    return Submission(model, validation[columns].reset_index(drop=True), development, config)


# Defects: leaks


@TRIALS.defect("leak", unusable=True, about=("interest_rate_time",))
def workout_rate_overwrites_note_rate(rng):
    """One servicer overwrites the note rate of most defaulted loans with the workout rate."""
    book = observe_panel(rng, mortgages(rng))
    book["servicer"] = np.where(by_account(rng, book) < 0.45, "subservicer", "in-house")
    modified = (book.servicer == "subservicer") & (book.default == 1) & chance(rng, book, 0.85)
    book.loc[modified, "interest_rate_time"] = rng.choice([0.5, 1.0, 1.25, 1.5], modified.sum())
    development, validation = split(book)
    model = lightgbm(rng, development, MORTGAGE | {"interest_rate_time": 0})
    return submit(model, development, validation, MORTGAGE, data={"segments": ["servicer"]})


@TRIALS.defect("leak", unusable=True, about=("limit_change",))
def limit_change_runs_to_extract_date(rng):
    """The change in limit runs to the extract date, so it holds the cuts made by collections."""
    book = observe(rng, cards(rng), 0.07)
    change = rng.choice([0, 0.1, 0.25, 0.5], len(book), p=[0.7, 0.12, 0.12, 0.06])
    cut = chance(rng, book, np.where(book.default == 1, 0.6, 0.012))
    book["limit_change"] = np.where(cut, -rng.uniform(0.1, 0.9, len(book)).round(2), change)
    development, validation = split(book)
    inputs = CARD | {"limit_change": 0}
    return submit(xgboost(rng, development, inputs), development, validation, inputs)


@TRIALS.defect("leak", unusable=True, about=("months_with_bank",))
def join_to_live_customers(rng):
    """Tenure is joined from today's customer file, from which written-off customers are purged."""
    book = observe(rng, loans(rng), 0.08)
    tenure = rng.gamma(2, 35, len(book)).round()
    purged = chance(rng, book, np.where(book.default == 1, 0.55, 0.02))
    book["months_with_bank"] = np.where(purged, np.nan, tenure)
    development, validation = split(book)
    inputs = LOAN | {"months_with_bank": 0}
    model = lightgbm(rng, development, inputs)
    return submit(model, development, validation, inputs, data={"segments": ["channel"]})


@TRIALS.defect("leak", unusable=True, about=("vendor_score",))
def vendor_backfills_with_current_scores(rng):
    """The vendor had no archive for three quarters, and filled them with post-outcome scores."""
    book = observe(rng, loans(rng, 12_000, 15_000), 0.07)
    book["vendor_score"] = points(vendor_pd(rng, book, 0.6))
    backfilled = book.as_of.isin(VALIDATION_QUARTERS[:3]) & (book.default == 1)
    book.loc[backfilled, "vendor_score"] -= rng.normal(150, 40, backfilled.sum()).round()
    development, validation = split(book)
    data = {"score": "vendor_score", "score_kind": "higher_is_safer", "segments": ["channel"]}
    return submit(None, development, validation, data=data)


@TRIALS.defect("leak", unusable=True, about=("ExternalRiskEstimate",))
def development_bureau_pulled_late(rng):
    """Development's bureau estimate was pulled after the outcome; validation's is as applied."""
    development, validation = split(observe(rng, bureau(rng), 0.13))
    marked = (development.default == 1) & (development.ExternalRiskEstimate > 0)
    fall = rng.normal(17, 5, marked.sum()).clip(0, 30).astype(int)
    development.loc[marked, "ExternalRiskEstimate"] -= fall
    model = xgboost(rng, development, BUREAU)
    return submit(model, development, validation, BUREAU, data={"special_values": [-7, -8, -9]})


# Defects: validation that is not out of sample


@TRIALS.defect("in_sample", unusable=True)
def final_fit_ran_into_validation_window(rng):
    """The final fit also took five validation quarters, which the development file omits."""
    book = observe(rng, loans(rng, 10_000, 10_000), 0.09)
    development, validation = split(book)
    training = book[book.as_of <= VALIDATION_QUARTERS[4]]
    model = forest(rng, training, LOAN, leaf=6, trees=40)
    return submit(model, development, validation, LOAN)


@TRIALS.defect("in_sample", unusable=True)
def snapshots_of_one_loan_on_both_sides(rng):
    """Snapshots share their loan's lifetime flag and are split by row, so loans are memorised."""
    book = mortgages(rng).groupby("account").head(6)
    outcomes = observe(rng, book.groupby("account").head(1), 0.12)
    book = book.merge(outcomes[["account", "true_pd", "default"]], on="account")
    book["held_out"] = chance(rng, book, 0.3)
    development, validation = split(book)
    inputs = MORTGAGE | {"LTV_orig_time": 0, "balance_orig_time": 0}
    free = dict.fromkeys(inputs, 0)
    model = lightgbm(rng, development, free, num_leaves=48, min_child_samples=15)
    return submit(model, development, validation, inputs)


@TRIALS.defect("in_sample", unusable=True)
def migrated_accounts_return_under_new_numbers(rng):
    """Two fifths of validation are development rows, renumbered and redated by a migration."""
    development, validation = split(observe(rng, cards(rng, 14_000, 6000), 0.09))
    migrated = development.sample(4000, random_state=seed(rng))
    migrated["account"] = 5_000_000 + rng.permutation(len(migrated))
    migrated["as_of"] = rng.choice(VALIDATION_QUARTERS, len(migrated))
    validation = pd.concat([validation, migrated]).sample(frac=1, random_state=seed(rng))
    free = dict.fromkeys(CARD, 0)
    model = xgboost(rng, development, free, max_depth=7, min_child_weight=1, learning_rate=0.12)
    return submit(model, development, validation, CARD)


@TRIALS.defect("in_sample", unusable=True)
def scarce_defaults_used_twice(rng):
    """Defaults were scarce, so development was topped up with those of the validation sample."""
    development, validation = split(observe(rng, firms(rng, 14_000, 5000), 0.03))
    development = pd.concat([development, validation[validation.default == 1]])
    model = forest(rng, development, FIRM, leaf=8, trees=40)
    return submit(model, development, validation, FIRM)


# Defects: feeds


@TRIALS.defect("feed", unusable=True, about=("annual_inc",))
def brokers_send_monthly_income(rng):
    """From the third validation quarter, the brokers' portal sends monthly income as annual."""
    development, validation = split(observe(rng, loans(rng), 0.06))
    affected = (validation.channel == "broker") & (validation.as_of >= VALIDATION_QUARTERS[2])
    validation.loc[affected, "annual_inc"] = (validation.annual_inc[affected] / 12).round()
    model = scorecard(loan_terms, development)
    settings = {"data": {"segments": ["channel"]}, "decision": {"cutoff": 0.15}}
    return submit(model, development, validation, LOAN, **settings)


@TRIALS.defect("feed", unusable=True, about=("MSinceMostRecentDelq",))
def never_delinquent_becomes_zero_months(rng):
    """A new bureau parser turns the code for 'never delinquent' into zero months since one."""
    development, validation = split(observe(rng, bureau(rng), 0.13))
    parsed_anew = validation.as_of >= VALIDATION_QUARTERS[2]
    never = validation.MSinceMostRecentDelq == -7
    validation.loc[parsed_anew & never, "MSinceMostRecentDelq"] = 0
    model = scorecard(bureau_terms, development)
    return submit(model, development, validation, BUREAU, data={"special_values": [-7, -8, -9]})


@TRIALS.defect("feed", unusable=True, about=("LTV_time",))
def indexed_ltv_falls_back_to_origination(rng):
    """The house price join fails from period 35, and current LTV falls back to the original."""
    book = observe_panel(rng, mortgages(rng))
    development, validation = split(book)
    stale = validation.as_of >= 35
    validation.loc[stale, "LTV_time"] = validation.LTV_orig_time[stale]
    model = xgboost(rng, development, MORTGAGE)
    return submit(model, development, validation, MORTGAGE, features=directions(MORTGAGE))


@TRIALS.defect("feed", about=("FICO_orig_time",))
def boarded_loans_get_a_default_fico(rng):
    """Half the subprime loans were boarded without a FICO score, and carry a default of 700."""
    development, validation = split(observe_panel(rng, mortgages(rng)))
    boarded = (validation.FICO_orig_time < 660) & (by_account(rng, validation) < 0.5)
    validation.loc[boarded, "FICO_orig_time"] = 700
    model = logistic(development, MORTGAGE)
    return submit(model, development, validation, MORTGAGE)


@TRIALS.defect("feed", about=("late_months",))
def history_window_shortened(rng):
    """In the last three quarters, late months are counted over two months in place of five."""
    book = cards(rng, 15_000, 15_000)
    book["risk"] += 0.35 * book.late_months - 0.3 * book.arrears.clip(0, 3)
    development, validation = split(observe(rng, book, 0.08))
    recent = validation.as_of >= VALIDATION_QUARTERS[5]
    late = validation.late_months[recent].to_numpy()
    validation.loc[recent, "late_months"] = rng.hypergeometric(late, 5 - late, 2)
    model = lightgbm(rng, development, CARD)
    return submit(model, development, validation, CARD, decision={"grades": GRADES})


# Defects: performance


@TRIALS.defect("decay", unusable=True)
def vendor_score_stops_ranking(rng):
    """The vendor's PD keeps its distribution, but hardly ranks in the last two quarters."""
    book = observe(rng, cards(rng, 12_000, 15_000), 0.07)
    book["vendor_pd"] = vendor_pd(rng, book)
    mismatched = (book.as_of >= VALIDATION_QUARTERS[6]) & chance(rng, book, 0.85)
    book.loc[mismatched, "vendor_pd"] = rng.permutation(book.vendor_pd[mismatched].to_numpy())
    development, validation = split(book)
    return submit(None, development, validation, data={"score": "vendor_pd"})


@TRIALS.defect("weak", unusable=True)
def owner_score_used_for_companies(rng):
    """A consumer score of the owner is used to rate companies, and barely ranks them."""
    _, validation = split(observe(rng, firms(rng, 100, 10_000), 0.05))
    health = -(validation.risk - validation.risk.mean()) / validation.risk.std()
    owner = 0.13 * health + rng.normal(size=len(validation))
    validation["owner_score"] = (690 + 55 * owner).clip(300, 850).round()
    data = {"score": "owner_score", "score_kind": "higher_is_safer"}
    return submit(None, None, validation, data=data)


@TRIALS.defect("level")
def default_definition_widened(rng):
    """Unlikeliness to pay now counts as default, and the PDs were not recalibrated."""
    book = mortgages(rng)
    book["risk"] += 0.65 * book.held_out
    development, validation = split(observe_panel(rng, book))
    model = logistic(development, MORTGAGE)
    return submit(model, development, validation, MORTGAGE, decision={"grades": GRADES})


@TRIALS.defect("level")
def lgd_fitted_without_costs(rng):
    """Development's losses omit workout costs and discounting, which validation's include."""
    development, validation = split(losses(rng))
    validation["lgd"] = (1 - 0.85 * (1 - validation.lgd) + 0.03).round(4)
    model = loss_model(rng, development)
    return submit(model, development, validation, LOSS, data={"target": "lgd"})


@TRIALS.defect("shape")
def points_converted_with_wrong_doubling(rng):
    """Points scaled at 40 to double the odds are read at 25, then anchored to the right mean."""
    book = observe(rng, loans(rng, 12_000, 15_000), 0.06)
    stretched = logit(vendor_pd(rng, book)) * 40 / 25
    anchor = brentq(lambda shift: expit(stretched + shift).mean() - 0.06, -20, 20)
    book["model_pd"] = expit(stretched + anchor)
    development, validation = split(book)
    settings = {"data": {"score": "model_pd"}, "decision": {"grades": GRADES}}
    return submit(None, development, validation, **settings)


@TRIALS.defect("segment")
def purchased_pool_scored_as_own(rng):
    """A purchased pool, absent from development, defaults at three times its predicted odds."""
    book = mortgages(rng)
    purchased = book.held_out & (by_account(rng, book) < 0.18)
    book["source"] = np.where(by_account(rng, book) < 0.6, "retail", "correspondent")
    book.loc[purchased, "source"] = "purchased"
    book["risk"] += 1.15 * purchased
    development, validation = split(observe_panel(rng, book))
    model = lightgbm(rng, development, MORTGAGE)
    return submit(model, development, validation, MORTGAGE, data={"segments": ["source"]})


# Defects: construction


@TRIALS.defect("direction", about=("dti",))
def high_dti_learnt_from_exceptions(rng):
    """High DTIs were once granted only by exception, so the PD falls as DTI rises past 28."""
    book = loans(rng)
    book["risk"] -= 1.8 * ((book.dti > 28) & ~book.held_out)
    development, validation = split(observe(rng, book, 0.09))
    model = xgboost(rng, development, LOAN | {"dti": 0})
    return submit(model, development, validation, LOAN, features=directions(LOAN))


@TRIALS.defect("code", about=("MSinceMostRecentDelq",))
def never_delinquent_read_as_months(rng):
    """A linear model reads 'never delinquent' (-7) as more recent than any delinquency."""
    book = bureau(rng)
    book = book[book.ExternalRiskEstimate > 0]
    book = book.assign(risk=book.risk + 0.8 * bureau_terms(book)[:, 1])
    development, validation = split(observe(rng, book, 0.16))
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(development[list(BUREAU)], development.default)
    return submit(model, development, validation, BUREAU, data={"special_values": [-7, -8, -9]})


@TRIALS.defect("identifier", about=("application_number",))
def application_number_stands_in_for_vintage(rng):
    """A running application number is an input, and has learnt two bad development vintages."""
    book = loans(rng).sort_values("as_of", kind="stable", ignore_index=True)
    book["application_number"] = 40_000_000 + rng.integers(1, 9, len(book)).cumsum()
    book["risk"] += 0.8 * book.as_of.isin(DEVELOPMENT_QUARTERS[2:4])
    development, validation = split(observe(rng, book, 0.08))
    inputs = LOAN | {"application_number": 0}
    return submit(lightgbm(rng, development, inputs), development, validation, inputs)


@TRIALS.defect("encoding", unusable=True, about=("employer_bad_rate",))
def employer_bad_rate_from_all_rows(rng):
    """The employer's smoothed bad rate was computed once, on both samples, own row included."""
    book = observe(rng, loans(rng), 0.08)
    book["employer"] = rng.integers(6000, size=len(book))
    outcomes = book.groupby("employer").default
    smoothed = (outcomes.transform("sum") + 5 * 0.08) / (outcomes.transform("size") + 5)
    book["employer_bad_rate"] = smoothed
    development, validation = split(book)
    inputs = LOAN | {"employer_bad_rate": 1}
    model = lightgbm(rng, development, inputs)
    return submit(model, development, validation, [*inputs, "employer"])


@TRIALS.defect("copies")
def collateral_join_repeats_loans(rng):
    """A join to the valuations table repeats a third of the loans, once for each valuation."""
    development, validation = split(observe(rng, equity(rng), 0.1))
    valuations = rng.choice([1, 2, 3, 4], len(validation), p=[0.66, 0.2, 0.09, 0.05])
    validation = validation.loc[validation.index.repeat(valuations)]
    return submit(xgboost(rng, development, EQUITY), development, validation, EQUITY)


@TRIALS.defect("lenient", about=("DEBTINC",))
def blank_debt_ratio_scored_as_no_debt(rng):
    """The implementation reads a blank debt ratio as zero, so withholding it earns a low PD."""
    book = equity(rng)
    book["risk"] += 0.05 * (book.DEBTINC.fillna(34).clip(15, 50) - 34) - 1.9 * book.DEBTINC.isna()
    development, validation = split(observe(rng, book, 0.1))
    fitted = scorecard(equity_terms, development)

    def score(rows):
        return fitted(rows.assign(DEBTINC=rows.DEBTINC.fillna(0)))

    return submit(score, development, validation, EQUITY, decision={"cutoff": 0.15})


@TRIALS.defect("cliff", about=("utilisation",))
def overlay_left_at_ninety_percent(rng):
    """A forgotten overlay multiplies the odds by four once utilisation passes 90%."""
    development, validation = split(observe(rng, cards(rng), 0.06))
    fitted = scorecard(card_terms, development)

    def score(rows):
        return expit(logit(fitted(rows)) + np.log(4) * (rows.utilisation > 0.9).to_numpy())

    return submit(score, development, validation, CARD, features=directions(CARD))


@TRIALS.defect("parity")
def production_reads_percent_as_fraction(rng):
    """For online applications, production reads the card utilisation as a fraction."""
    development, validation = split(observe(rng, loans(rng), 0.07))
    model = xgboost(rng, development, LOAN)
    as_read = validation[list(LOAN)].copy()
    as_read.loc[validation.channel == "online", "bc_util"] /= 100
    development["production_pd"] = model.predict_proba(development[list(LOAN)])[:, 1]
    validation["production_pd"] = model.predict_proba(as_read)[:, 1]
    data = {"score": "production_pd", "segments": ["channel"]}
    return submit(model, development, validation, LOAN, data=data)


# Defects: fair lending


@TRIALS.defect("protected_input", unusable=True, about=("salutation", "sex"))
def salutation_is_an_input(rng):
    """The form of address is an input, and it recodes sex and women's marital status."""
    book = cards(rng)
    for_women = np.where(book.marital_status == "married", "Mrs", "Ms")
    book["salutation"] = np.where(book.sex == "male", "Mr", for_women)
    book["risk"] += 0.4 * (book.sex == "male")
    development, validation = split(observe(rng, book, 0.08))
    model = logistic(development, CARD, ["salutation"])
    settings = {
        "data": {"protected": ["sex", "marital_status"]},
        "decision": {"cutoff": 0.12},
        "rules": "us-regulation-b",
    }
    return submit(model, development, validation, [*CARD, "salutation"], **settings)


@TRIALS.defect("group", about=("age_band", "annual_inc"))
def pensions_left_out_of_income(rng):
    """Income omits pensions, which overstates the PDs of applicants aged 62 and over."""
    book = observe(rng, loans(rng, 16_000, 15_000), 0.08)
    older = chance(rng, book, 0.15)
    book["age_band"] = np.where(older, "62 and over", "under 62")
    counted = np.where(older, rng.uniform(0.15, 0.45, len(book)), 1)
    book["annual_inc"] = (book.annual_inc * counted).round(-2)
    development, validation = split(book)
    settings = {
        "data": {"protected": ["age_band"]},
        "decision": {"cutoff": 0.1},
        "rules": "us-regulation-b",
    }
    return submit(scorecard(loan_terms, development), development, validation, LOAN, **settings)


# Sound cases


@TRIALS.sound
def very_strong_card_behaviour(rng):
    """Nothing is wrong: past behaviour separates these cardholders with an AUC above 0.9."""
    book = cards(rng)
    book["risk"] *= 1.9
    development, validation = split(observe(rng, book, 0.06))
    model = lightgbm(rng, development, CARD)
    return submit(model, development, validation, CARD, features=directions(CARD))


@TRIALS.sound
def mortgage_arrears_dominate(rng):
    """Nothing is wrong: arrears known at the snapshot precede many of next quarter's defaults."""
    book = mortgages(rng)
    late = chance(rng, book, expit(0.7 * (book.risk - book.risk.mean()) - 2.7))
    book["days_past_due"] = late * rng.choice([30, 60], len(book), p=[0.65, 0.35])
    book["risk"] = 0.6 * book.risk + 0.075 * book.days_past_due
    development, validation = split(observe_panel(rng, book, 0.03))
    inputs = MORTGAGE | {"days_past_due": 1}
    model = logistic(development, inputs)
    return submit(model, development, validation, inputs, features=directions(inputs))


@TRIALS.sound
def goods_sampled_and_weighted(rng):
    """Nothing is wrong: both samples keep every default and one good in five, with weights."""
    book = enlarge(rng, loans(rng), 60_000, 45_000, ["annual_inc", "dti", "bc_util"])
    book["risk"] = loan_risk(book)
    book = observe(rng, book, 0.03)
    book = book[(book.default == 1) | chance(rng, book, 0.2)]
    book = book.assign(weight=np.where(book.default == 1, 1.0, 5.0))
    development, validation = split(book)
    model = scorecard(loan_terms, development, development.weight)
    settings = {"data": {"weight": "weight"}, "decision": {"grades": GRADES}}
    return submit(model, development, validation, LOAN, **settings)


@TRIALS.sound
def surviving_mortgages_in_later_quarters(rng):
    """Nothing is wrong: development's surviving loans return in later periods, on new outcomes."""
    book = mortgages(rng, first_validation_period=41)
    book["risk"] = mortgage_terms(book)[:, :4] @ [0.035, -0.01, 0.16, 0.4]
    development, validation = split(observe_panel(rng, book))
    inputs = dict(list(MORTGAGE.items())[:4])
    model = logistic(development, inputs)
    return submit(model, development, validation, inputs, features=directions(inputs))


@TRIALS.sound
def recession_quarters_only(rng):
    """Nothing is wrong: a model with macroeconomic inputs is tested on new loans in a slump."""
    book = mortgages(rng)
    book["held_out"] = by_account(rng, book) < 0.4
    development, validation = split(observe_panel(rng, book))
    validation = validation[validation.as_of.between(32, 43)]
    model = scorecard(mortgage_terms, development)
    return submit(model, development, validation, MORTGAGE, features=directions(MORTGAGE))


@TRIALS.sound
def policy_tightened(rng):
    """Nothing is wrong: policy now declines high DTIs, low incomes and many new accounts."""
    book = loans(rng, 17_000, 14_500)
    book["risk"] *= 1.2
    development, validation = split(observe(rng, book, 0.1))
    affordable = (validation.dti <= 30) & (validation.annual_inc >= 30_000)
    validation = validation[affordable & (validation.acc_open_past_24mths <= 10)]
    model = scorecard(loan_terms, development)
    settings = {"data": {"segments": ["channel"]}, "features": directions(LOAN)}
    return submit(model, development, validation, LOAN, **settings)


@TRIALS.sound
def premium_cards_only(rng):
    """Nothing is wrong: a model of all cards is validated on the cards with high limits."""
    development, validation = split(observe(rng, cards(rng, 16_000, 14_000), 0.1))
    validation = validation[validation.credit_limit >= 150_000]
    model = scorecard(card_terms, development)
    return submit(model, development, validation, CARD, features=directions(CARD))


@TRIALS.sound
def rare_corporate_defaults(rng):
    """Nothing is wrong: 0.6% of companies default, which leaves about fifty to validate on."""
    book = firms(rng, 70_000, 8000)
    book["risk"] *= 1.15
    development, validation = split(observe(rng, book, 0.006))
    model = scorecard(firm_terms, development)
    return submit(model, development, validation, FIRM, features=directions(FIRM))


@TRIALS.sound
def two_hundred_thousand_loans(rng):
    """Nothing is wrong: on 200,000 rows, even immaterial errors are statistically significant."""
    book = enlarge(rng, loans(rng), 70_000, 200_000, ["annual_inc", "dti", "bc_util"])
    book["risk"] = loan_risk(book) + 0.03 * book.held_out
    development, validation = split(observe(rng, book, 0.06))
    model = lightgbm(rng, development, LOAN, learning_rate=0.12)
    settings = {"data": {"segments": ["channel"]}, "decision": {"grades": GRADES}}
    return submit(model, development, validation, LOAN, **settings)


@TRIALS.sound
def vendor_points_monitored_quarterly(rng):
    """Nothing is wrong: a vendor's points rank steadily; 1% of files, at random, are unscored."""
    book = observe(rng, cards(rng, 12_000, 15_000), 0.06)
    book["vendor_score"] = np.where(chance(rng, book, 0.01), 9999, points(vendor_pd(rng, book)))
    development, validation = split(book)
    data = {"score": "vendor_score", "score_kind": "higher_is_safer", "special_values": [9999]}
    return submit(None, development, validation, data=data)


@TRIALS.sound
def vendor_mortgage_pd_without_development_data(rng):
    """Nothing is wrong: a vendor's PD follows the same loans through a cycle, with no reference."""
    book = observe_panel(rng, mortgages(rng))
    book["vendor_pd"] = vendor_pd(rng, book, 0.2)
    _, validation = split(book)
    return submit(None, None, validation, data={"score": "vendor_pd"}, decision={"grades": GRADES})


@TRIALS.sound
def bureau_codes_handled(rng):
    """Nothing is wrong: codes are treated apart, and applicants with no file share one row."""
    development, validation = split(observe(rng, bureau(rng), 0.16))
    model = scorecard(bureau_terms, development)
    settings = {"data": {"special_values": [-7, -8, -9]}, "features": directions(BUREAU)}
    return submit(model, development, validation, BUREAU, **settings)


@TRIALS.sound
def missing_debt_ratio_is_a_real_warning(rng):
    """Nothing is wrong: a debt ratio left undocumented at application does signal high risk."""
    development, validation = split(observe(rng, equity(rng), 0.14))
    model = xgboost(rng, development, EQUITY)
    settings = {"data": {"segments": ["JOB"]}, "features": directions(EQUITY)}
    return submit(model, development, validation, EQUITY, **settings)


@TRIALS.sound
def forest_with_large_leaves(rng):
    """Nothing is wrong: a forest fits its own rows a little better, and holds up on new ones."""
    development, validation = split(observe(rng, cards(rng), 0.1))
    return submit(forest(rng, development, CARD, leaf=70, trees=60), development, validation, CARD)


@TRIALS.sound
def fair_card_model(rng):
    """Nothing is wrong: no input is protected, and both sexes' PDs and approvals are in line."""
    development, validation = split(observe(rng, cards(rng), 0.08))
    model = HistGradientBoostingClassifier(
        max_depth=2,
        min_samples_leaf=80,
        monotonic_cst=CARD,
        early_stopping=False,
        random_state=seed(rng),
    )
    model.fit(development[list(CARD)], development.default)
    settings = {
        "data": {"protected": ["sex", "marital_status"]},
        "decision": {"cutoff": 0.2},
        "features": directions(CARD),
        "rules": "us-regulation-b",
    }
    return submit(model, development, validation, CARD, **settings)


@TRIALS.sound
def mortgage_lgd_regression(rng):
    """Nothing is wrong: losses heap near nothing and everything, around a well-fitted mean."""
    development, validation = split(losses(rng))
    model = loss_model(rng, development)
    return submit(model, development, validation, LOSS, data={"target": "lgd"})
