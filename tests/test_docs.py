"""The manual's commands and the examples run as written."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, TABLES, cli, shared, stored

from validator.config import load_settings, load_waivers
from validator.policy.packs import load_pack
from validator.tasks.inventory import read_inventory

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )


def test_generated_pages_are_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    for page in generator["PARTS"]:
        assert (ROOT / "docs" / page).read_text() == generator["current"](page), "run make docs"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_manual_from_start_to_end(monkeypatch):
    for page in PAGES[1:]:
        for block in blocks(page.name, "(?:yaml|python)"):
            if name := re.match(r"# (\S+\.(?:yaml|py))\n", block):
                Path(name[1]).write_text(block)
    assert load_settings("full.yaml")[0].data.segments
    assert load_pack("policy.yaml", TABLES).name == "our-policy"
    assert load_waivers("waivers.yaml")
    assert read_inventory(Path("inventory.yaml"))[1]
    for page in (
        "first-validation.md",
        "rules.md",
        "revalidation.md",
        "decisions.md",
        "review.md",
        "architecture.md",
    ):
        for line in "".join(blocks(page, "sh")).splitlines():
            assert cli(*shlex.split(line, comments=True)[1:]) == 0, line
    exec(blocks("first-validation.md", "python")[0], {})
    raised = {
        finding["id"] for finding in stored("demo")["findings"] if finding["status"] == "warn"
    }
    planted = {"segment-calibration:sector / Construction", "feature-drift:interest_cover"}
    assert planted <= raised


def example(script, *args):
    subprocess.run([sys.executable, ROOT / "examples" / script, *args], check=True)


def test_the_quarterly_example():
    example("quarterly/run.py", "work")
    dates = ("2023-12-31", "2024-03-31", "2024-12-31")
    quarters = [stored(f"work/store/corporate-pd/{date}")["findings"] for date in dates]
    statuses = [{finding["id"]: finding["status"] for finding in one} for one in quarters]
    assert [one["early-defaults"] for one in statuses] == ["warn", "waived", "not_assessed"]
    assert [one["recent-level"] for one in statuses] == ["pass", "pass", "warn"]
    history = Path("work/history/history.html").read_text()
    assert "2024-12-31" in history
    assert "Limit" in history
    assert "altered" not in history


def test_the_review_example_ends_in_a_signed_report():
    pytest.importorskip("pyhanko")
    example("review/run.py", shared("data/heloc.parquet"), "work")
    judged = stored("work/reviewed")
    assert (judged["decision"]["outcome"], judged["unmatched"]) == ("approved_with_conditions", {})
    assert Path("work/reviewed/report.signed.pdf").exists()


@pytest.mark.parametrize("name", ["corporate", "taiwan"])
def test_examples(name):
    files = {"taiwan": "data/as-published/taiwan_credit.csv"}
    if name in files:
        example("public_data.py", name, shared(files[name]))
    else:
        example("corporate.py")
    (out,) = Path().glob("validation-*")
    assert stored(out)["verdict"] in ("pass", "warn")
    assert not stored(out)["incomplete_because"]
