"""Versioned tables give their current rows, or a refusal."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import FEATURES, borrowers, read_whole, write_parts

from validator import InputError

DATA = borrowers(120).round(3).assign(d=np.arange(120) % 7)


@pytest.fixture
def delta():
    deltalake = pytest.importorskip("deltalake")
    towns = DATA.assign(town=np.where(DATA.index < 60, "Köln 1", "a/b"))
    deltalake.write_deltalake("lake/t", towns[:30].assign(a=9.0), partition_by=["town"])
    deltalake.write_deltalake("lake/t", towns, partition_by=["town"], mode="overwrite")
    deltalake.DeltaTable("lake/t").delete("d = 3")
    return towns[towns["d"] != 3]


def test_a_delta_table_gives_its_current_rows(delta):
    found = read_whole("lake/t").sort_values(FEATURES)
    assert found.to_dict("records") == delta.sort_values(FEATURES).to_dict("records")


def test_a_delta_table_is_never_read_as_plain_files(delta, monkeypatch):
    part = next(Path("lake/t").glob("town=*/*.parquet"))
    for path in ("lake", part.parent, part):
        with pytest.raises(InputError, match="Delta table t"):
            read_whole(path)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(InputError, match="_delta_log.*'delta' extra"):
        read_whole("lake/t")


@pytest.mark.parametrize("feature", ["deletionVectors", "columnMapping"])
def test_delta_features_that_change_rows_or_names_are_refused(delta, feature):
    protocol = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": [feature],
        "writerFeatures": [feature],
    }
    Path(f"lake/t/_delta_log/{3:020}.json").write_text(json.dumps({"protocol": protocol}))
    with pytest.raises(InputError, match=feature):
        read_whole("lake/t")


@pytest.mark.parametrize(
    ("mark", "kind"), [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Ice")]
)
@pytest.mark.parametrize("path", ["t", "t/data"])
def test_other_versioned_tables_are_refused(mark, kind, path):
    write_parts({"data/0.parquet": DATA})
    Path("t", mark).parent.mkdir()
    Path("t", mark).write_text("{}")
    with pytest.raises(InputError, match=kind):
        read_whole(path)
