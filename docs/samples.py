"""Writes the simulated files that the manual's pages use, from the demo's portfolio.

python docs/samples.py demo
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

SCALE = {"AAA": 0.0003, "AA": 0.001, "A": 0.003, "BBB": 0.01, "BB": 0.03, "B": 0.09, "CCC": 0.25}


def champion(data):
    """An older model, with three of the demo's features."""
    past = data[data["statement_date"] < "2024-01-01"]
    features = ["debt_to_assets", "cash_ratio", "return_on_assets"]
    return LogisticRegression(C=100).fit(past[features], past["default"])


def ratings(data, model, rng):
    """The model's PDs as grades, of which one in ten is overridden by a notch."""
    data = data[data["statement_date"] >= "2024-01-01"]
    names, scale = np.array(list(SCALE)), np.array(list(SCALE.values()))
    grade = np.searchsorted(np.sqrt(scale[1:] * scale[:-1]), model.predict_proba(data)[:, 1])
    notches = rng.choice([-1, 0, 1], len(data), p=[0.03, 0.9, 0.07])
    return pd.DataFrame(
        {
            "customer": data["firm_id"],
            "rated_on": data["statement_date"],
            "model_rating": names[grade],
            "rating": names[(grade + notches).clip(0, len(names) - 1)],
            "ead": (0.05 * data["total_assets"]).round(),
            "default": data["default"],
        }
    )


def facilities(rng, rows=1500):
    """Defaulted facilities, whose estimates hold a small margin of conservatism."""
    table = {"year": rng.integers(2021, 2026, rows)}
    for parameter in ("lgd", "ccf"):
        estimate = rng.choice([0.15, 0.3, 0.45, 0.6, 0.8], rows)
        mean = 0.95 * estimate
        table[f"estimated_{parameter}"] = estimate
        table[f"realised_{parameter}"] = rng.beta(2 * mean, 2 * (1 - mean)).round(3)
    return pd.DataFrame(table)


def write(demo):
    data = pd.read_parquet(demo / "data.parquet")
    model = pickle.loads((demo / "model.pkl").read_bytes())
    rng = np.random.default_rng(0)
    Path("champion.pkl").write_bytes(pickle.dumps(champion(data)))
    ratings(data, model, rng).to_csv("ratings.csv", index=False)
    facilities(rng).to_csv("facilities.csv", index=False)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
