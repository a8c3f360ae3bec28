"""A scorecard in SQL, as a scoring function: validate sql_scorecard.py:score DATA

Name your own query and its table below. The query must be one that SQLite can run, and return
`row_id` and `pd`. Other databases round and divide differently, so add --score COLUMN to have the
result compared with production's scores.
"""

import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

QUERY = Path(__file__).with_name("sql_scorecard.sql").read_text(encoding="utf-8")
TABLE = "applicants"

# Some builds of SQLite lack these.
FUNCTIONS = {"EXP": math.exp, "LN": math.log, "POWER": math.pow}


def score(frame: pd.DataFrame) -> pd.Series:
    # SQL promises no order, so each row carries its place.
    places = range(len(frame))
    with closing(sqlite3.connect(":memory:")) as database:
        for name, function in FUNCTIONS.items():
            database.create_function(name, -1, passing_null(function))
        frame.assign(row_id=places).to_sql(TABLE, database, index=False)
        answer = pd.read_sql(QUERY, database, index_col="row_id")
    # A row that the query drops gets no PD, and one that it repeats is an error.
    return answer["pd"].reindex(places).astype(float).set_axis(frame.index)


def passing_null(function):
    return lambda *values: None if None in values else function(*values)
