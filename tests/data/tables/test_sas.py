"""SAS data sets give the rows that SAS exports."""

import numpy as np
import pandas as pd
import pytest
from helpers import shared

from validator.config import DataSettings
from validator.data.tables.files import open_table


def read(path):
    table = open_table(path, [], DataSettings())
    return pd.concat(table.batches(table.columns)).reset_index(drop=True)


@pytest.mark.parametrize("name", ["all_rand_normal_with_deleted", "comp_deleted"])
def test_deleted_sas_rows(name):
    exported = pd.read_csv(shared(f"cases/wrong/sas/{name}.csv"))
    np.testing.assert_allclose(read(shared(f"cases/wrong/sas/{name}.sas7bdat")), exported)
