"""Packed text files give the rows that were packed, or a refusal."""

import tarfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from validator import InputError
from validator.config import DataSettings
from validator.data.tables.files import open_table

LOANS = pd.DataFrame({"id": [f"Köln {i}" for i in range(3000)], "pd": "0.25"})
ENDINGS = ["gz", "GZ", "bz2", "xz", "zst", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]


def packed(ending):
    path = Path(f"d.csv.{ending}")
    if ending == "zst":  # pandas would need another package for it
        with pa.output_stream(path, compression="zstd") as stream:
            stream.write(LOANS.to_csv(index=False).encode())
    else:
        LOANS.to_csv(path, index=False)
    return path


def ids(path):
    return open_table(path, ["id", "pd"], DataSettings()).column("id").tolist()


@pytest.mark.parametrize("ending", ENDINGS)
def test_packed_files(ending):
    assert ids(packed(ending)) == LOANS["id"].tolist()


@pytest.mark.parametrize("ending", ENDINGS)
def test_half_of_a_packed_file_is_refused(ending):
    path = packed(ending)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="truncated"):
        ids(path)


def test_a_tar_archive_must_hold_one_file():
    with tarfile.open("d.tar", "w") as archive:
        for name in ("one.csv", "two.csv"):
            LOANS.to_csv(name)
            archive.add(name)
    with pytest.raises(InputError, match="one.csv and two.csv"):
        ids("d.tar")
