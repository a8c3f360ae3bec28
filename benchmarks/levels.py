"""How often each test rejects a true hypothesis, and each 95% interval holds the truth.

python benchmarks/levels.py [statistics] [overlaps] [--runs N] [--refit-runs N]
"""

import argparse
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from trials import DATA
from workloads import print_head, print_row, samples
from xgboost import XGBClassifier

from validator.analysis import refits
from validator.analysis.held_out import quality
from validator.checks import BUILT_IN, missing_values, regression_fit
from validator.data.samples import Rows
from validator.measuring.measure import open_context
from validator.methods import backtests
from validator.methods.arrays import members
from validator.methods.rates import Rate, rate_ratio
from validator.methods.stability import Bins, kish_rows, psi
from validator.plan.fresh import Work
from validator.plan.request import Request


@dataclass(frozen=True)
class Condition:
    """Borrowers have a standard normal risk x, and a true PD of expit(intercept + x)."""

    borrowers: int = 3000
    intercept: float = -3.4  # 5% default
    weight_spread: float = 0  # of the log weight
    goods_kept: float = 1  # the share that is sampled, and weighted up
    most_rows: int = 1  # of one borrower
    redrawn: float = 0  # the chance that a borrower's row has an outcome of its own


CONDITIONS = {
    "Plain": Condition(),
    "Few defaults": Condition(intercept=-6.2),
    "Unequal weights": Condition(weight_spread=1),
    "Few, unequal": Condition(intercept=-6.2, weight_spread=1),
    "Goods 1 in 10": Condition(goods_kept=0.1),
    "Copies": Condition(borrowers=1500, most_rows=7),
    "Panel": Condition(borrowers=1500, most_rows=7, redrawn=0.5),
}
DECLINED_FROM = stats.norm.ppf(0.8)
VIOLATED_FROM = stats.norm.ppf(0.97)
RIVAL_NOISE = 0.6
AMOUNT_NOISE = 1.5


def draw(condition, rng):
    """X holds the risk, a rival's score, an unrelated uniform number and the error of an amount."""
    size = condition.borrowers
    borrower = np.repeat(np.arange(size), rng.integers(1, condition.most_rows + 1, size))
    risk = rng.normal(size=size)
    rival = risk + RIVAL_NOISE * rng.normal(size=size)
    X = np.column_stack([risk, rival, rng.random(size)])[borrower]
    own_outcome = rng.random((len(X), 1)) < condition.redrawn
    luck = np.where(own_outcome, rng.random((len(X), 2)), rng.random((size, 2))[borrower])
    pds = special.expit(condition.intercept + X[:, 0])
    y = (luck[:, 0] < pds).astype(float)
    X = np.column_stack([X, amount_error(luck[:, 1])])
    weight = rng.lognormal(0, condition.weight_spread, size)[borrower]
    weight = np.where(y == 1, weight, weight / condition.goods_kept)
    cluster = borrower if condition.most_rows > 1 else None
    rows = Rows(np.arange(len(y)), pds, y, weight, cluster, X)
    return rows.take((y == 1) | (rng.random(len(y)) < condition.goods_kept))


def amount_error(uniform):
    """Skewed, as losses are, with a mean of zero."""
    return AMOUNT_NOISE * (-np.log1p(-uniform) - 1)


@cache
def truths(intercept):
    """From other libraries, on a fine grid of borrowers who each count as a bad and as a good."""
    grid = stats.qmc.Sobol(3, seed=0).random(2**19).clip(1e-12)
    risk, noise = stats.norm.ppf(grid[:, :2].T)
    pds = special.expit(intercept + risk)
    y = np.repeat([1, 0], len(pds))
    weight = np.append(pds, 1 - pds)
    auc = roc_auc_score(y, np.tile(risk, 2), sample_weight=weight)
    rival = np.tile(risk + RIVAL_NOISE * noise, 2)
    goods, bads, _ = roc_curve(y, np.tile(risk, 2), sample_weight=weight)
    rival_goods, rival_bads, _ = roc_curve(y, rival, sample_weight=weight)
    return SimpleNamespace(
        rate=pds.mean(),
        brier=(pds * (1 - pds)).mean(),
        auc=auc,
        auc_lead=auc - roc_auc_score(y, rival, sample_weight=weight),
        ks=(bads - goods).max(),
        ks_lead=(bads - goods).max() - (rival_bads - rival_goods).max(),
        spearman=stats.spearmanr(risk, risk + amount_error(grid[:, 2])).statistic,
    )


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def within(ends, truth):
    return ends[0] <= truth <= ends[1]


def ranking_trials(rows, truth):
    own = rows.ranking()
    rival = rows.ranking(rows.X[:, 1])
    yield "AUC and AR", 95, holds(own.auc, truth.auc)
    yield "KS", 95, holds(own.ks, truth.ks)
    yield "Paired lead in AUC", 95, holds(own.auc_over(rival), truth.auc_lead)
    yield "Paired lead in KS", 95, holds(own.ks_over(rival), truth.ks_lead)


def calibration_trials(rows, truth):
    whole = rows.backtest()
    grade = rows.take(np.abs(rows.X[:, 0]) < 0.4).backtest()
    positions = members(backtests.decile_codes(rows.score), 10)
    _, fit_p = backtests.hosmer_lemeshow([rows.take(at).backtest() for at in positions])
    intercept, slope = backtests.calibration_line(rows.y, rows.score, rows.weight, rows.cluster)
    brier = backtests.mean_estimate((rows.y - rows.score) ** 2, rows.weight, rows.cluster)
    yield "Default rate", 95, within(whole.interval, truth.rate)
    yield "Observed / expected in a grade", 95, within(grade.ratio_interval, 1)
    yield "Slope", 95, holds(slope, 1)
    yield "Intercept", 95, holds(intercept, 0)
    yield "Brier score", 95, holds(brier, truth.brier)
    yield "Two-sided test in total", 1, whole.two_sided < 0.01
    yield "Two-sided test of a grade", 1, grade.two_sided < 0.01
    yield "Jeffreys test of a grade", 5, grade.jeffreys < 0.05
    yield "Binomial test of a grade", 5, grade.binomial() < 0.05
    yield "Hosmer-Lemeshow", 5, fit_p < 0.05
    yield "Slope test", 1, slope.scaled(1, shift=-1).p_value < 0.01


def missing_value_trials(rows):
    missing = rows.X[:, 2] < 0.1
    found = missing_values._misplacement(
        rows.take(missing).backtest(), rows.take(~missing).backtest()
    )
    yield "Misplacement", 95, holds(found, 0)
    yield "Misplacement test", 1, found.p_value < 0.01


def share_trials(rows):
    def approval(low, high):
        group = rows.take((low <= rows.X[:, 2]) & (rows.X[:, 2] < high))
        return Rate.of(group.X[:, 0] < DECLINED_FROM, group.weight, group.cluster)

    ratio = rate_ratio(approval(0, 0.05), approval(0.05, 1))
    yield "Approval ratio", 95, holds(ratio, 1)
    yield "Approval test", 1, ratio.p_value < 0.01
    fifths = sorted((approval(k / 5, (k + 1) / 5) for k in range(5)), key=lambda rate: rate.value)
    least_p = min(rate_ratio(rate, fifths[-1], candidates=5).p_value for rate in fifths[:2])
    yield "Approval test, best of five, Holm", 5, 4 * least_p < 0.05

    # As the checks call it: on a sample of rows, with no regard to borrowers.
    some = rows.take(rows.X[:, 2] < 0.3)
    violated = some.X[:, 0] > VIOLATED_FROM
    ends = Rate.of(violated, some.weight, some.cluster).interval
    yield "Violation share", 95, within(ends, 0.03)


def drift_trials(rows, earlier):
    bins = Bins.of(earlier.score, np.empty(0), earlier.weight)
    totals = [bins.totals(part.score, part.weight) for part in (earlier, rows)]
    sizes = [kish_rows(part.weight, part.cluster) for part in (earlier, rows)]
    yield "PSI test", 5, psi(*totals, *sizes).p_value < 0.05


def regression_trials(rows, truth):
    rows = replace(rows, score=rows.X[:, 0], y=rows.X[:, 0] + rows.X[:, 3])
    bias = backtests.mean_estimate(rows.score - rows.y, rows.weight, rows.cluster)
    squared = backtests.mean_estimate((rows.score - rows.y) ** 2, rows.weight, rows.cluster)
    r2 = quality(SimpleNamespace(classification=False), rows, rows.score)
    yield "Regression bias", 95, holds(bias, 0)
    yield "RMSE", 95, holds(squared, AMOUNT_NOISE**2)
    yield "R²", 95, holds(r2, 1 / (1 + AMOUNT_NOISE**2))
    yield "Spearman", 95, within(regression_fit._spearman(rows)[1:], truth.spearman)


def all_trials(condition, rng):
    rows = draw(condition, rng)
    truth = truths(condition.intercept)
    if rows.defaults >= 2:
        yield from ranking_trials(rows, truth)
        yield from calibration_trials(rows, truth)
    yield from missing_value_trials(rows)
    yield from share_trials(rows)
    yield from drift_trials(rows, draw(condition, rng))
    yield from regression_trials(rows, truth)


def statistics(runs):
    outcomes = defaultdict(lambda: defaultdict(list))
    for name, condition in CONDITIONS.items():
        rng = np.random.default_rng(0)
        for _ in range(runs):
            for statistic, nominal, happened in all_trials(condition, rng):
                outcomes[statistic, nominal][name].append(happened)
    print_head("Statistic", "Nominal", *CONDITIONS)
    for (statistic, nominal), found in sorted(outcomes.items(), key=lambda item: -item[0][1]):
        print_row(statistic, nominal, *(f"{100 * np.mean(found[name]):.1f}" for name in CONDITIONS))


def real_table(name, target, bad, dropped=()):
    table = pd.read_parquet(DATA / f"{name}.parquet").sample(frac=1, random_state=0)[:8000]
    features = table.drop(columns=[target, *dropped]).select_dtypes("number").astype(float)
    table = features.fillna(features.median()).assign(default=(table[target] == bad).astype(int))
    return table[: len(table) // 2], table[len(table) // 2 :]


def overlap_cases():
    """A name, an estimator, its development rows, and a population to validate on."""
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    booster = XGBClassifier(n_estimators=40, max_depth=3, learning_rate=0.2)
    forest = RandomForestClassifier(20, max_depth=6, random_state=0)
    network = make_pipeline(StandardScaler(), MLPClassifier((8,), max_iter=30, random_state=0))
    yield "Logistic, simulated", logistic, *samples(10_000, 9)
    yield "XGBoost, simulated", booster, *samples(10_000, 20)
    if not DATA.exists():
        return
    taiwan = real_table("taiwan_credit", "default payment next month", 1, ["ID"])
    hmeq = real_table("hmeq", "BAD", 1)
    yield "Logistic, Taiwan", logistic, *taiwan
    yield "XGBoost, Taiwan", booster, *taiwan
    yield "XGBoost, German", booster, *real_table("german_credit", "CLASSIFICATION", 0)
    yield "Forest, HMEQ", forest, *hmeq
    yield "Network, HMEQ", network, *(part.iloc[:, -7:] for part in hmeq)


def stability_runs(model, development, population, runs):
    """Each has its own seed and its own validation rows."""
    check = BUILT_IN["shap_stability"]
    totals = []
    for seed in range(runs):
        data = population.sample(2000, replace=True, random_state=seed, ignore_index=True)
        request = Request(model, data, reference=development, seed=seed)
        ctx = open_context(Work(request, request.settings()[0]))
        totals.append(check.measure(ctx, check.parameters()).tables["total"][0])
    return pd.DataFrame(totals)


def coverage(totals, name):
    """Of the mean over all runs, which is what one run estimates."""
    found = totals.reindex(columns=[f"{name}_overlap{end}" for end in ("", "_low", "_high")])
    value, low, high = found.dropna().to_numpy().T
    covered = ((low <= value.mean()) & (value.mean() <= high)).sum()
    return f"{covered}/{len(value)} ({value.mean():.2f} ± {np.mean(high - low) / 2:.3f})"


def overlaps(runs):
    names = ("noise", "background", "explainer", "refit")
    print_head("Model", *(name.capitalize() for name in names), "Refit, one only")
    budget = refits.REFIT_BUDGET
    for name, model, development, population in overlap_cases():
        model.fit(development.drop(columns="default"), development["default"])
        totals = stability_runs(model, development, population, runs)
        refits.REFIT_BUDGET = 0  # as for a model that is slow to train
        single = stability_runs(model, development, population, runs)
        refits.REFIT_BUDGET = budget
        print_row(name, *(coverage(totals, name) for name in names), coverage(single, "refit"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["statistics", "overlaps"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--refit-runs", type=int, default=24)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if "statistics" in arguments.parts:
        statistics(arguments.runs)
    if "overlaps" in arguments.parts:
        overlaps(arguments.refit_runs)
