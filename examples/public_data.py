"""Fits XGBoost to a public credit set and validates it on held-out rows.

    python examples/public_data.py taiwan taiwan_credit.parquet
    python examples/public_data.py heloc heloc.csv

Taiwan is I-Cheng Yeh's "Default of Credit Card Clients" (UCI Machine Learning Repository, 350).
HELOC is FICO's Explainable Machine Learning Challenge data. Get each from its publisher.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import validator

OUTCOMES = {"taiwan": ("default payment next month", 1), "heloc": ("RiskPerformance", "Bad")}

name, path = sys.argv[1:]
target, bad = OUTCOMES[name]
if path.endswith(".parquet"):
    data = pd.read_parquet(path)
else:
    # The Taiwan CSV has a row of X1, X2, ... above its real header.
    data = pd.read_csv(path, header=1 if name == "taiwan" else 0)
development, held_out = train_test_split(data, test_size=0.4, random_state=0, stratify=data[target])

X = development.drop(columns=[target, "ID"], errors="ignore")
y = (development[target] == bad).astype(int)
model = XGBClassifier(n_estimators=200, max_depth=3, learning_rate=0.04, min_child_weight=10)
model.fit(X, y)

config = Path(__file__).with_name(f"{name}.yaml")
print(validator.validate(model, held_out, reference=development, config=config))
