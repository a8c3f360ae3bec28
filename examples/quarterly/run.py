"""Three quarters of one model. A calibration finding opens, is waived, and closes.

    python examples/quarterly/run.py FOLDER

Each quarter runs what a scheduler would: validate batch inventory.yaml --out store --label QUARTER
"""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from validator.studies.portfolio import FEATURES, fit_model, portfolio

here, work = Path(__file__).parent, Path(sys.argv[1])
work.mkdir(parents=True)
for name in ("inventory.yaml", "validation.yaml"):
    shutil.copy(here / name, work)
data = portfolio(years=range(2017, 2024))
development = data[data.statement_date < "2021"]
model = fit_model(development)
(work / "model.pkl").write_bytes(pickle.dumps(model))
development.to_parquet(work / "development.parquet")
(work / "waivers.yaml").write_text("waivers: []\n")


def validate(*args):
    return subprocess.run([sys.executable, "-m", "validator", *args], cwd=work).returncode


for quarter, year, downturn in (
    ("2027-Q1", 2021, 1.7),
    ("2027-Q2", 2022, 1.7),
    ("2027-Q3", 2023, 1.0),
):
    extract = data[data.statement_date.dt.year == year]
    pd = downturn * model.predict_proba(extract[list(FEATURES)])[:, 1]
    extract.assign(
        default=(np.random.default_rng(year).random(len(pd)) < pd).astype(int)
    ).to_parquet(work / "extract.parquet")
    if quarter == "2027-Q2":
        shutil.copy(here / "waivers.yaml", work)
    print(
        quarter,
        "exit code",
        validate("batch", "inventory.yaml", "--out", "store", "--label", quarter),
    )
validate("history", "store", "--out", "history")
