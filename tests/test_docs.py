"""The manual's commands and the examples run as written."""

import datetime
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from helpers import ROOT, TABLES, cli, shared, stored

from validator.config import load_settings, load_waivers
from validator.policy.packs import load_pack
from validator.tasks.inventory import read_inventory

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TASKS = [
    "first-validation.md",
    "review.md",
    "monitoring.md",
    "compare.md",
    "ratings.md",
    "inventory.md",
]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )


def test_generated_pages_are_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    for page in generator["PARTS"]:
        assert (ROOT / "docs" / page).read_text() == generator["current"](page), "run make docs"


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [ROOT / "CHANGELOG.md", *PAGES]:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert listed[: len(TASKS)] == TASKS
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def make_keys(*signers):
    """A key for each signer, without a password, and the certificate of the bank that issued it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import pkcs12

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    keys = {who: ec.generate_private_key(ec.SECP256R1()) for who in ("bank-ca", *signers)}
    names = {who: x509.Name.from_rfc4514_string(f"CN={who}") for who in keys}
    for serial, (who, key) in enumerate(keys.items(), start=1):
        unsigned = x509.CertificateBuilder(
            names["bank-ca"], names[who], key.public_key(), serial, now - day, now + day
        ).add_extension(x509.BasicConstraints(who == "bank-ca", None), critical=True)
        certificate = unsigned.sign(keys["bank-ca"], hashes.SHA256())
        lock = serialization.NoEncryption()
        bundle = pkcs12.serialize_key_and_certificates(None, key, certificate, None, lock)
        Path(f"{who}.p12").write_bytes(bundle)
        Path(f"{who}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))


def run_line(line):
    program, *args = shlex.split(line, comments=True)
    if program == "python":
        with patch("sys.argv", args):
            runpy.run_path(str(ROOT / args[0]), run_name="__main__")
    else:
        assert (program, cli(*args)) == ("validate", 0), line


def with_status(folder, status):
    return {finding["id"] for finding in stored(folder)["findings"] if finding["status"] == status}


@pytest.mark.slow
def test_the_manual_from_start_to_end():
    for page in PAGES[1:]:
        for block in blocks(page.name, "(?:yaml|python)"):
            if name := re.match(r"# (\S+\.(?:yaml|py))\n", block):
                Path(name[1]).write_text(block)
    assert load_settings("full.yaml")[0].data.segments
    assert load_pack("policy.yaml", TABLES).name == "our-policy"
    assert load_waivers("waivers.yaml")
    assert read_inventory(Path("inventory.yaml"))[1]
    make_keys("validator", "committee")
    for page in [*TASKS, *(page.name for page in PAGES[1:] if page.name not in TASKS)]:
        lines = "".join(blocks(page, "sh")).splitlines()
        assert lines or page not in TASKS, page
        for line in lines:
            run_line(line)
    exec(blocks("first-validation.md", "python")[0], {})
    planted = {"segment-calibration:sector / Construction", "feature-drift:interest_cover"}
    assert planted <= with_status("demo", "warn")
    assert Path("reviewed/report.signed.pdf").exists()
    trends = {finding["id"]: finding["trend"] for finding in stored("runs/q3")["findings"]}
    assert trends["feature-drift:interest_cover"] == "repeated"
    assert "worse-than-other" in with_status("compared", "pass")
    assert "harmful-overrides" in with_status("rated", "warn")
    assert "underestimation" in with_status("losses", "pass")


def example(script, *args):
    subprocess.run([sys.executable, ROOT / "examples" / script, *args], check=True)


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_review_example_ends_in_a_signed_report():
    pytest.importorskip("pyhanko")
    example("review/run.py", shared("data/heloc.parquet"), "work")
    judged = stored("work/reviewed")
    assert (judged["decision"]["outcome"], judged["unmatched"]) == ("approved_with_conditions", {})
    assert Path("work/reviewed/report.signed.pdf").exists()


@pytest.mark.parametrize("name", ["corporate", "taiwan"])
@pytest.mark.slow
def test_examples(name):
    files = {"taiwan": "data/as-published/taiwan_credit.csv"}
    if name in files:
        example("public_data.py", name, shared(files[name]))
    else:
        example("corporate.py")
    (out,) = Path().glob("validation-*")
    assert stored(out)["verdict"] in ("pass", "warn")
    assert not stored(out)["incomplete_because"]
