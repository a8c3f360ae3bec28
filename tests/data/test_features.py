"""Cells are read as the model's author would have read them."""

import io

import pandas as pd
import pytest

from validator.data.features import STR_NA_VALUES, reads_as_missing


@pytest.mark.parametrize("word", [*sorted(STR_NA_VALUES), "none", "na", "Null", "NaT", "-", "?"])
def test_the_words_for_a_blank_are_those_of_pandas(word):
    theirs = pd.read_csv(io.StringIO(f"id,word\n1,{word}\n"))["word"].isna().item()
    assert reads_as_missing(word) == theirs
