import pandas as pd
from helpers import borrowers, cli


def test_an_id_named_like_a_column_of_the_reasons(files, tmp_path):
    borrowers().assign(grade=lambda X: X.index + 5).to_parquet("data.parquet")
    (tmp_path / "config.yaml").write_text("data: {id: grade}")
    assert cli("reasons", *files, "--config", "config.yaml", "--out", "reasons.csv") == 0
    written = pd.read_csv("reasons.csv")
    assert written["grade*"][0] == 5 and set(written["grade"]) == set("ABCDEF")
