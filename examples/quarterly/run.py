"""Three quarters of one model, from one panel. Only the as-of date changes.

    python examples/quarterly/run.py FOLDER

The cohorts of 2023 default more than their PDs allow. That shows first among those that are not
mature, where it is waived, and then in the back-test. Each quarter runs what a scheduler would:

    validate batch inventory.yaml --out store --as-of DATE --label DATE
"""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from validator.studies.portfolio import FEATURES, fit_model, portfolio

here, work = Path(__file__).parent, Path(sys.argv[1])
work.mkdir(parents=True)
for name in ("inventory.yaml", "validation.yaml"):
    shutil.copy(here / name, work)
data = portfolio(years=range(2017, 2025))
development = data[data.statement_date < "2021"]
model = fit_model(development)
(work / "model.pkl").write_bytes(pickle.dumps(model))
development.to_parquet(work / "development.parquet")
(work / "waivers.yaml").write_text("waivers: []\n")

# Each firm is rated at the end of one quarter of the year, and may default in the next 12 months.
rng = np.random.default_rng(0)
panel = data[data.statement_date >= "2021"].drop(columns="default").reset_index(drop=True)
year = panel.statement_date.dt.year
quarter = 1 + pd.factorize(panel.firm_id)[0] % 4
rated_on = pd.PeriodIndex.from_fields(year=year, quarter=quarter, freq="Q").end_time.normalize()
chance = np.where(year == 2023, 2.2, 1) * model.predict_proba(panel[list(FEATURES)])[:, 1]
defaulted_on = rated_on + pd.to_timedelta(rng.integers(1, 365, len(panel)), "D")
panel["statement_date"] = rated_on
panel["defaulted_on"] = defaulted_on.where(rng.random(len(panel)) < chance)
panel.to_parquet(work / "panel.parquet")


def validate(*args):
    return subprocess.run([sys.executable, "-m", "validator", *args], cwd=work).returncode


for as_of in ("2023-12-31", "2024-03-31", "2024-12-31"):
    code = validate("batch", "inventory.yaml", "--out", "store", "--as-of", as_of, "--label", as_of)
    print(as_of, "exit code", code)
    shutil.copy(here / "waivers.yaml", work)  # the committee has met
validate("history", "store", "--out", "history")
