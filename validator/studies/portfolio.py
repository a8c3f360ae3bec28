"""The demo: a simulated corporate portfolio, and a model with the faults that real ones have."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

SECTORS = [
    "Agriculture",
    "Automotive",
    "Chemicals",
    "Construction",
    "Energy",
    "Food",
    "Health care",
    "Hospitality",
    "Machinery",
    "Real estate",
    "Retail",
    "Services",
    "Technology",
    "Transport",
]
FEATURES = {
    "asset_turnover": ("Sales to assets", "decreasing", "Weak sales"),
    "inventory_days": ("Inventory days", "increasing", "Slow-moving inventory"),
    "interest_cover": ("Interest cover", "decreasing", "Earnings do not cover debt service"),
    "cash_flow_to_debt": ("Cash flow to debt", "decreasing", "Earnings do not cover debt service"),
    "sales_growth": ("Sales growth", "none", "Unstable sales"),
    "debt_to_assets": ("Debt to assets", "increasing", "High leverage"),
    "cash_ratio": ("Cash to assets", "decreasing", "Low liquidity"),
    "current_ratio": ("Current ratio", "decreasing", "Low liquidity"),
    "return_on_assets": ("Return on assets", "decreasing", "Low profitability"),
    "total_assets": ("Total assets (thousands)", "decreasing", "Small firm"),
    "sector": ("Sector", "none", "Risk of the sector"),
}


def portfolio(firms: int = 6000, years: range = range(2019, 2026), seed: int = 0) -> pd.DataFrame:
    """One statement a firm and year. From 2024, debt costs more and construction is in trouble."""
    rng = np.random.default_rng(seed)
    firm = np.tile(np.arange(firms), len(years))
    year = np.repeat(years, firms)
    sector = rng.integers(len(SECTORS), size=firms)[firm]
    late = year >= 2024
    health = 0.85 * rng.normal(size=firms)[firm] + 0.53 * rng.normal(size=len(firm))

    def trait(loading: float) -> Any:
        """A standard normal that follows the firm's health, and mostly lasts over the years."""
        lasting = rng.normal(size=firms)[firm]
        passing = rng.normal(size=len(firm))
        return loading * health + np.sqrt(1 - loading**2) * (0.8 * lasting + 0.6 * passing)

    activity = trait(0.2)
    stock = trait(-0.2)
    growth = trait(0.2)
    debt = trait(-0.5)
    cash = trait(0.4)
    profit = trait(0.6)
    size = trait(0.1)
    cover = 0.6 * profit - 0.5 * debt + 0.4 * rng.normal(size=len(firm)) - 0.6 * late
    unreported = rng.random(len(firm)) < expit(-2.6 - 0.5 * health)
    risk = (
        -4.3
        + 0.5 * debt
        - 0.45 * np.tanh(1.5 * profit)
        - 0.4 * cover
        - 0.45 * cash
        - 0.25 * size
        - 0.15 * activity
        + 0.1 * stock
        + 0.18 * growth**2
        + 0.35 * debt.clip(0) * (-cash).clip(0)
        + 0.5 * unreported
        + rng.normal(0, 0.25, len(SECTORS))[sector]
        + 1.1 * (late & (sector == SECTORS.index("Construction")))
    )
    month = 3 * rng.integers(1, 5, firms)[firm]
    no_inventory = rng.random(len(firm)) < 0.12
    return pd.DataFrame(
        {
            "firm_id": firm + 10_001,
            "statement_date": pd.to_datetime({"year": year, "month": month, "day": 28}),
            "asset_turnover": np.exp(0.1 + 0.5 * activity).round(3),
            "inventory_days": np.where(no_inventory, np.nan, np.exp(3.7 + 0.6 * stock).round()),
            "interest_cover": np.where(unreported, np.nan, (3 + 2.5 * np.sinh(cover)).round(2)),
            "cash_flow_to_debt": (0.2 + 0.12 * cover + 0.06 * rng.normal(size=len(firm))).round(3),
            "sales_growth": (0.04 + 0.14 * growth).round(3),
            "debt_to_assets": expit(0.3 + 0.8 * debt).round(3),
            "cash_ratio": expit(-2.4 + 0.9 * cash).round(3),
            "current_ratio": np.exp(0.35 + 0.3 * cash + 0.2 * rng.normal(size=len(firm))).round(2),
            "return_on_assets": (0.04 + 0.06 * profit).round(4),
            "total_assets": np.exp(9 + 1.3 * size).round(),
            "sector": pd.Categorical.from_codes(sector, SECTORS),
            "default": (rng.random(len(firm)) < expit(risk)).astype(int),
        }
    )


def fit_model(data: pd.DataFrame) -> Any:
    """Without monotone constraints. The sector is one-hot encoded, for any XGBoost to read."""
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from xgboost import XGBClassifier

    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["sector"]),
        remainder="passthrough",
    )
    booster = XGBClassifier(
        n_estimators=150, max_depth=3, learning_rate=0.05, min_child_weight=10, random_state=0
    )
    return make_pipeline(encode, booster).fit(data[list(FEATURES)], data["default"])


def demo_files() -> dict[str, bytes]:
    import pickle

    import yaml

    data = portfolio()
    model = fit_model(data[data["statement_date"] < "2024-01-01"])
    config = yaml.safe_dump(_config(), sort_keys=False, default_flow_style=None)
    return {
        "model.pkl": pickle.dumps(model),
        "data.parquet": data.to_parquet(index=False),
        "validation.yaml": config.encode(),
    }


def _config() -> dict[str, Any]:
    recession = {"return_on_assets": {"add": -0.03}, "cash_ratio": {"multiply": 0.7}}
    return {
        "model": {
            "name": "Corporate PD (demo)",
            "version": "1.0",
            "owner": "Wholesale credit risk",
            "tier": 1,
            "use": "One-year PD of corporate borrowers; simulated data",
        },
        "data": {
            "target": "default",
            "id": "firm_id",
            "date": "statement_date",
            "split": {"date": "2024-01-01"},
            "segments": ["sector"],
        },
        "decision": {
            "cutoff": 0.1,
            "grades": {"A": 0.005, "B": 0.01, "C": 0.02, "D": 0.05, "E": 0.1, "F": 1.0},
        },
        "features": {
            name: {"label": label, "direction": direction, "reason": reason}
            for name, (label, direction, reason) in FEATURES.items()
        },
        "checks": {"robustness": {"scenarios": {"Recession": recession}}},
    }
