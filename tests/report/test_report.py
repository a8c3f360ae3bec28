"""The document: what it shows, what it hides, and how it behaves in a browser."""

import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pypdfium2
import pytest
from helpers import booster, borrowers, logistic, mixed
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from validator import formats, validate
from validator.report import pdf
from validator.report.charts.labels import wrap

HOSTILE = "$x^2$ <script>alert(1)</script> 负债率 é"
HOSTILE_MARKDOWN = (
    "*Lending* <img src=x onerror=alert(1)> "
    "![x](https://example.org/x.png) [y](javascript:alert(1))"
)
FORMULA = "=HYPERLINK(1)"


def page(validation):
    return (validation.folder / "report.html").read_text()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    names = {"a": "a_" * 30, "b": FORMULA}
    train, data = (
        mixed(2000, seed).astype({"job": "category"}).rename(columns=names) for seed in (1, 2)
    )
    data = data.assign(
        surname="Unusedsurname",
        loan=[f"LOAN{i}" for i in range(len(data))],
        region=np.where(data.index % 2, "<i>north", "_south"),
    )
    config = {
        "model": {"name": HOSTILE},
        "data": {"id": "loan", "segments": ["region"], "protected": ["region"]},
        "features": {
            "c": {"label": HOSTILE, "direction": "decreasing"},
            "d": {"direction": "decreasing"},
        },
        "narrative": {"purpose": HOSTILE_MARKDOWN},
        "waivers": [
            {
                "finding": "gam-comparison",
                "reason": "Kept for now",
                "approver": "Committee",
                "expires": "2999-01-01",
            }
        ],
    }
    model = booster(train, [*names.values(), "c", "d"])
    return validate(
        model,
        data,
        reference=train,
        config=config,
        rules={"extends": "us-sr-26-2", "rules": [{"id": "gam-comparison", "warn": {"below": 1}}]},
        out=tmp_path_factory.mktemp("run") / "out",
        quiet=True,
    )


def test_page_one_stands_alone(report):
    document = PdfReader(report.folder / "report.pdf")
    # pypdf cannot read the text of a document that has a character which no installed font holds.
    pages = pypdfium2.PdfDocument(report.folder / "report.pdf")
    first, second = (
        " ".join(pages[number].get_textpage().get_text_bounded().split()) for number in (0, 1)
    )
    for words in (
        "2,000 rows",
        "Out of sample",
        "Fail",
        "Signature",
        "Not yet reviewed",
        "Ranking power (AR)",
        "simple challenger",
        "Kept for now",
        "by its name",
        "Not assessed",
        "Page 1 of",
    ):
        assert words in first
    assert second.startswith("Contents")
    assert len(document.pages) <= 45
    assert {"Findings", "Calibration", "Appendix: US SR 26-2"} <= {
        entry.title.partition(" ")[2] for entry in document.outline if not isinstance(entry, list)
    }


def test_an_area_opens_with_its_conclusion_and_names_its_gaps(report):
    html = page(report)
    opening = re.search(r"Soundness</h2>(.*?)<article", html, re.DOTALL)[1]
    assert "Fail" in opening
    assert "1 failed" in opening
    assert 'href="#finding-1"' in opening
    question = "whether ranking power has fallen since the last review."
    assert f"{question} There is no comparable earlier value" in html


def test_an_undecided_rule_is_not_hidden_by_a_pass_beside_it():
    rules = [
        {"id": "easy", "metric": "discrimination.auc", "warn": {"below": 0.5}},
        {
            "id": "close",
            "metric": "discrimination.ar",
            "warn": [{"below": 0.99}, {"bound": "high", "below": 0.1}],
        },
    ]
    found = validate(
        logistic(), borrowers(300), only="discrimination", rules={"rules": rules}, format="html"
    )
    line = re.search(
        r'href="#area-discrimination">Discrimination</a></td>.*?</tr>', page(found), re.DOTALL
    )[0]
    assert "Accuracy ratio" in line
    assert "Inconclusive" in line
    assert "Pass" not in line


def test_every_link_has_its_target(report):
    html = page(report)
    assert set(re.findall(r'<a [^>]*href="#([^"]+)"', html)) <= set(
        re.findall(r' id="([^"]+)"', html)
    )


@pytest.mark.parametrize(
    ("share", "spelt"),
    [(0.9996, ">99.9%"), (1, "100%"), (0.9994, "99.9%"), (1e-7, "<0.001%"), (0, "0%")],
)
def test_a_share_is_never_rounded_to_all_or_nothing(share, spelt):
    assert formats.percent(share) == spelt


def test_a_limit_is_shown_as_it_was_set():
    assert [formats.exact(*limit) for limit in ((0.7005, "index"), (0.07, "percent"))] == [
        "0.7005",
        "7%",
    ]


@given(st.text("abXY_1", min_size=1, max_size=30), st.integers(20, 40))
def test_a_wrapped_name_fits_and_loses_nothing(name, width):
    lines = wrap(name, width, lines=3).split("\n")
    assert "".join(lines) == name
    assert len(lines) <= 3
    assert max(map(len, lines)) <= width


def test_a_name_breaks_at_its_joints():
    assert wrap("NumBankTradesWithHighUtilization", 30) == "NumBankTradesWithHigh\nUtilization"


def test_users_text_stays_text(report):
    html = page(report)
    assert html.count("<script>") == 1
    assert "<img" not in html
    assert "<i>north" not in html
    assert 'href="javascript' not in html
    assert re.search(r"<text[^>]*>\$x\^2\$ &lt;script", html)
    assert "<em>Lending</em>" in html
    cells = [
        cell
        for sheet in openpyxl.load_workbook(report.folder / "tables.xlsx")
        for row in sheet.iter_rows()
        for cell in row
        if cell.value == FORMULA
    ]
    assert cells
    assert {cell.data_type for cell in cells} == {"s"}


def test_unused_columns_and_ids_reach_no_output(report):
    for name in ("report.html", "results.json", "findings.json"):
        assert not re.search("surname|LOAN[0-9]", (report.folder / name).read_text())


def test_the_words_are_fit_for_a_committee(report):
    html = page(report)
    text = re.sub(r"<style.*?</style>|<script.*?</script>|<[^>]*>", " ", html, flags=re.DOTALL)
    assert not re.findall(r"\b(nan|NaN|inf|None(?!\.)|compliant)\b", text)
    assert len(html) < 3_000_000
    assert "&lt;span" not in text
    assert "--score" in text


def test_the_pdf_fetches_nothing():
    Path("secret.css").write_text("p::after { content: 'SECRET' }")
    made = pdf.to_pdf(
        f'<link rel="stylesheet" href="{Path("secret.css").resolve().as_uri()}"><p>text</p>', False
    )
    assert PdfReader(io.BytesIO(made)).pages[0].extract_text() == "text"


def test_own_look_paper_and_archival_format():
    Path("mine").mkdir()
    Path("mine/scope.html").write_text(
        "<section id='scope'>Our own scope for {{ run.model_name }}</section>"
    )
    Path("logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
        '<rect width="9" height="9"/></svg>'
    )
    look = {
        "paper": "Letter",
        "archival": True,
        "logo": "logo.svg",
        "colour": "#123abc",
        "templates": "mine",
    }
    found = validate(
        booster(borrowers(200)),
        borrowers(200, seed=1),
        only="discrimination",
        config={"report": look},
        quiet=True,
    )
    html = (found.folder / "report.html").read_text()
    document = PdfReader(found.folder / "report.pdf")
    assert "Our own scope" in html
    assert 'stroke="#123abc"' in html
    assert 'class="logo"' in html
    assert document.pages[0].mediabox[2:] == [612, 792]
    assert b"pdfaid" in document.xmp_metadata.stream.get_data()


def test_options_and_settings_stand_only_in_the_last_appendices(report):
    before, _, rest = page(report).partition('<section id="methods">')
    text = re.sub(r"<style.*?</style>|<svg.*?</svg>|<[^>]*>", "", before, flags=re.DOTALL)
    assert not re.findall(
        r"--[a-z]+|\b(?:data|model|decision|features)\.[a-zN]\w+|docs/|config", text
    )
    assert "set data.date" in rest.partition('id="operator"')[2]


def test_page_one_speaks_of_ar_alone_and_opens_in_plain_sentences(report):
    summary = page(report).partition('id="summary"')[2].partition('id="findings"')[0]
    assert "AUC" not in summary
    assert "<svg" in summary
    assert re.search(r'class="lead">([^<]*)', summary)[1].count(". ") == 3
    ar = report.table("discrimination").ar[0]
    assert re.search(
        rf"Ranking power \(AR\)</td><td[^>]*>{ar:.3f}.*?&lt;\s0.4.*?&lt;\s0.2", summary
    )


def test_the_pdf_uses_only_the_fonts_that_come_with_it():
    made = pdf.to_pdf("<p style=\"font-family: 'Report Sans', 'DejaVu Sans'\">Pass ✕</p>", False)
    fonts = PdfReader(io.BytesIO(made)).pages[0]["/Resources"]["/Font"].values()
    names = {font.get_object()["/BaseFont"].partition("+")[2].replace("-", " ") for font in fonts}
    assert names == {"Report Sans", "DejaVu Sans"}
