import html
import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import borrowers, cli, linear, true_pd

from validator.report import portfolio
from validator.report.chronicle import chronicle
from validator.report.history import brief_history
from validator.report.trends import breaks, trend_charts
from validator.store import evidence, runs
from validator.tasks.resuming import last_run

WAIVER = {"finding": "pd-level", "reason": "Known.", "approver": "Board", "expires": "2999-01-01"}


def quarter(name, day, *options, bias=0, version="1", waivers=(), **settings):
    data = borrowers(1500, lambda X: linear(X) + bias, seed=int(day[5:7]))
    data.assign(pd=true_pd(data), day=pd.Timestamp(day), w=2).to_parquet("data.parquet")
    config = {
        "model": {"id": "M", "version": version},
        "data": {"score": "pd", "date": "day", **settings},
        "waivers": list(waivers),
    }
    Path("config.yaml").write_text(str(config))
    given = ("--config", "config.yaml", "--only", "data_quality,calibration", "--format", "junit")
    cli("data.parquet", *given, *options, "--out", f"runs/{name}")


def entries():
    found = {path: runs.read_run(path) for path in runs.run_folders(Path("runs"))}
    return chronicle(found)


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


@pytest.fixture(autouse=True)
def _no_pdf(monkeypatch):
    monkeypatch.setattr("validator.report.pdf.available", lambda: False)


def test_a_history_tells_each_findings_life_by_the_datas_dates():
    quarter("q1", "2026-03-31", bias=1)
    quarter("q2", "2026-06-30", "--baseline", "runs/q1", bias=1, waivers=[WAIVER])
    quarter("q3", "2026-09-30", "--baseline", "runs/q2", version="2")
    assert cli("history", "runs", "--out", "history") == 0
    page = Path("history/history.html").read_text()
    rows = [words(row) for row in re.findall("<tr.*?</tr>", page, re.DOTALL)]
    (life,) = [row for row in rows if row.startswith("pd-level")]
    assert life.endswith(
        "2026-03-31 2026-06-30 by Board, until 2999-01-01 2026-09-30 retired with the old model"
    )
    (latest,) = [row for row in rows if row.startswith("2026-09-30 q3")]
    assert "Version 2, new" in latest
    baseline_id, _ = evidence.inspect(Path("runs/q2"))
    assert latest.endswith(baseline_id[:8])
    assert runs.read_run(Path("runs/q3")).findings.changes.baseline_evidence_id == baseline_id
    links = set(re.findall('<a href="([^"#]+)"', page))
    assert len(links) == 3
    assert all(Path("history", link).is_file() for link in links)
    assert "could not be drawn" not in page


def test_runs_stand_in_the_datas_order_and_a_setting_breaks_a_line_without_losing_it():
    quarter("late", "2026-09-30", weight="w")
    quarter("early", "2026-03-31")
    quarter("middle", "2026-06-30")
    history = entries()
    assert [entry.path.name for entry in history] == ["early", "middle", "late"]
    panel = trend_charts(history)[0].panels[0]
    assert [value is None for value in panel.series[0].y] == [False, False, True, False]
    assert [date for _, date in panel.x_ticks] == ["2026-03-31", "2026-06-30", "2026-09-30"]
    assert breaks(history)[0].startswith("At 2026-09-30, data.weight changed")


def test_a_stale_extract_stands_on_page_one_and_in_the_portfolio_beside_graver_findings():
    quarter("q1", "2026-03-31", bias=1)
    quarter("q2", "2026-03-31", "--baseline", "runs/q1", "--format", "html", bias=1)
    caution = "The extract has not changed since the last review."
    line = portfolio.line_of_run("m", Path("runs/q2"), Path("runs"))
    assert line.cautions == [caution]
    assert caution in portfolio.portfolio_page("All", "q2", [line], "").decode()
    page = words(Path("runs/q2/report.html").read_text())
    assert page.index(caution) < page.index("Findings that matter most")


def test_a_batchs_history_of_undated_data_goes_by_when_its_runs_were_made():
    data = borrowers(1500)
    for name, bias in (("march", 0.4), ("april", 1)):
        data.assign(pd=bias * true_pd(data)).to_parquet("data.parquet")
        options = ("--only", "calibration", "--format", "junit", "--out", f"runs/{name}")
        cli("data.parquet", "--score", "pd", *options)
    page = words(brief_history(Path("runs"), Path("history")).decode())
    assert page.index("march made") < page.index("april made")


@pytest.mark.parametrize("name", ["approved", "reviewed"])
def test_a_reviewed_copy_comes_after_its_source_whatever_its_name(name):
    quarter("q1", "2026-03-31")
    Path("review.yaml").write_text("findings: [{id: ours, title: Ours}]")
    cli(
        "report", "runs/q1", "--review", "review.yaml", "--format", "junit", "--out", f"runs/{name}"
    )
    assert [entry.path.name for entry in entries()] == ["q1", name]
    assert last_run([Path("runs")]).name == name
