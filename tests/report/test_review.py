"""A validator's review, from the starter to the next quarter."""

import datetime
import hashlib
import io
import json
import re
from pathlib import Path

import docx
import pypdfium2
import pytest
import yaml
from helpers import borrowers, cli, linear, stored
from PIL import Image
from scipy.special import expit

import validator

ONLY = ("--score", "pd", "--only", "discrimination,calibration")
HTML = ("--format", "html")
OWN = {"id": "no-rejects", "title": "Declines were ignored", "severity": "High", "owner": "Retail"}
APPROVED = {"outcome": "Approved with conditions", "conditions": ["Recalibrate **soon**."]}


def quarter(name, seed, *options, shift=-0.8):
    data = borrowers(2500, seed=seed)
    data.assign(pd=expit(linear(data) + shift)).to_parquet(f"{name}.parquet")
    return cli(f"{name}.parquet", *ONLY, *HTML, "--out", name, *options)


def reviewed(review, run="q1", out="reviewed", *options):
    Path("review.yaml").write_text(review if isinstance(review, str) else json.dumps(review))
    return cli("report", run, "--review", "review.yaml", "--out", out, *(options or HTML))


def words(folder):
    html = Path(folder, "report.html").read_text()
    text = re.sub(r"<(style|script|svg).*?</\1>|<[^>]*>", "", html, flags=re.DOTALL)
    return " ".join(text.split())


@pytest.fixture(autouse=True)
def _first_run():
    assert quarter("q1", 1) == 1


def test_the_starter_lists_the_open_findings_and_changes_nothing_as_it_is():
    assert cli("review", "q1", "--out", "starter.yaml") == 0
    starter = Path("starter.yaml").read_text()
    raised = {one["id"] for one in stored("q1")["findings"] if one["status"] in ("warn", "fail")}
    assert set(yaml.safe_load(starter)["responses"]) == raised
    assert reviewed(starter) == 1
    assert "Not yet reviewed" in words("reviewed")
    assert stored("reviewed")["findings"] == stored("q1")["findings"]
    assert cli("review", "q1", "--out", "starter.yaml") == 2


def test_a_decision_stands_beside_the_verdict_and_never_changes_it(capsys):
    cli("verify", "q1")
    evidence_id = re.search("[0-9a-f]{64}", capsys.readouterr().out)[0]
    responses = {"pd-level": {"dismissed": "A bad year.", "response": "Mine", "reply": "Ours"}}
    assert reviewed({"decision": APPROVED, "findings": [OWN], "responses": responses}) == 1
    page = words("reviewed")
    assert page.index("Approved with conditions") < page.index("Outcome of the rules")
    for said in (evidence_id, "V1. Declines were ignored", "1 open finding", "A bad year.", "Ours"):
        assert said in page
    assert stored("reviewed")["verdict"] == "fail"


def test_signed_text_is_never_cut():
    opinion = "\n\n".join(f"Paragraph {n}. " + "It ranks well. " * 20 for n in range(40))
    decision = APPROVED | {"opinion": f"{opinion}VOID above 50,000."}
    reviewed({"decision": decision}, "q1", "reviewed", "--format", "pdf,docx")
    pages = pypdfium2.PdfDocument("reviewed/report.pdf")
    printed = " ".join(" ".join(page.get_textpage().get_text_bounded().split()) for page in pages)
    typed = " ".join(one.text for one in docx.Document("reviewed/report.docx").paragraphs)
    for text in (printed, typed):
        assert text.count("It ranks well.") == 800
    assert printed.index("VOID") < printed.index("Recalibrate soon") < printed.index("Signature")


def test_findings_and_deadlines_are_carried_and_the_decision_is_not():
    due = str(datetime.date.today() - datetime.timedelta(days=1))
    responses = {"pd-level": {"owner": "Modelling", "due": due}}
    reviewed({"decision": APPROVED, "findings": [OWN | {"due": due}], "responses": responses})
    quarter("q2", 2, "--baseline", "reviewed")
    quarter("q3", 3, "--baseline", "q2")
    page = words("q3")
    assert "Overdue: 2 findings" in page
    assert "Not yet reviewed" in page
    assert "The last decision: Approved with conditions" in words("q2")

    reviewed({"responses": {"no-rejects": {"closed": "Parcelled."}}}, "q3", "closed")
    assert "Overdue: 1 finding" in words("closed")
    quarter("q4", 4, "--baseline", "closed")
    assert stored("q4")["own"] == []


def test_a_dismissal_does_not_cover_a_finding_that_has_grown():
    reviewed({"responses": {"pd-level": {"dismissed": "A bad year."}}})
    quarter("same", 1, "--baseline", "reviewed")
    quarter("worse", 2, "--baseline", "reviewed", shift=-2)
    assert "A bad year." in words("same")
    assert "A bad year." not in words("worse")


def test_a_decision_does_not_pass_to_other_data_or_other_findings():
    cli("review", "q1", "--out", "starter.yaml")
    review = yaml.safe_load(Path("starter.yaml").read_text()) | {"decision": APPROVED}
    reviewed(review)
    quarter("q2", 2, "--review", "review.yaml")
    cli("report", "reviewed", "--out", "again", *HTML)
    Path("lenient.yaml").write_text("extends: default\nrules: [{id: pd-level, enabled: false}]")
    cli("report", "reviewed", "--rules", "lenient.yaml", "--out", "rejudged", *HTML)
    cli("report", "rejudged", "--out", "once-more", *HTML)
    folders = ("again", "q2", "rejudged", "once-more")
    outcomes = [stored(folder)["decision"]["outcome"] for folder in folders]
    assert outcomes == ["approved_with_conditions", None, None, None]


def test_a_decision_on_a_short_checklist_does_not_pass_to_a_longer_one():
    cli("q1.parquet", "--score", "pd", "--only", "discrimination", *HTML, "--out", "short")
    cli("review", "short", "--out", "starter.yaml")
    review = yaml.safe_load(Path("starter.yaml").read_text()) | {"decision": APPROVED}
    reviewed(review, "short", "own")
    reviewed(review)
    outcomes = [stored(folder)["decision"]["outcome"] for folder in ("own", "reviewed")]
    assert outcomes == ["approved_with_conditions", None]


def test_last_quarters_review_neither_decides_nor_closes():
    reviewed({"decision": APPROVED, "responses": {"pd-level": {"closed": "Recalibrated."}}})
    quarter("q2", 2, "--baseline", "reviewed", "--review", "review.yaml")
    quarter("q3", 3, "--baseline", "q2", "--review", "review.yaml")
    for folder in ("q2", "q3"):
        assert stored(folder)["decision"]["outcome"] is None
        assert "Recalibrated." not in words(folder)
        assert "Recalibrate soon" in words(folder)


def test_an_own_finding_keeps_its_deadline_and_its_number_until_it_is_ended():
    reviewed(
        {"findings": [OWN | {"due": "2020-01-01"}, {"id": "done", "title": "T", "closed": "Ok"}]}
    )
    reviewed({"decision": APPROVED}, "reviewed", "second")
    assert "V1. Declines were ignored" in words("second")
    quarter("q2", 2, "--baseline", "second")
    findings = [{"id": "no-rejects", "title": "Still ignored"}, {"id": "new", "title": "New"}]
    reviewed({"findings": findings}, "q2", "restated")
    old, new = stored("restated")["own"]
    assert (old["overdue"], old["finding"]["owner"], new["number"]) == (True, "Retail", 3)


def test_the_starter_of_a_reviewed_run_holds_its_review():
    chapters = [{"title": "Use", "text": 'A "b"\n\nc: #1'}]
    reviewed({"decision": APPROVED, "people": {"approved_by": "MRC"}, "chapters": chapters})
    cli("review", "reviewed", "--out", "starter.yaml")
    reviewed(Path("starter.yaml").read_text(), "reviewed", "again")
    for part in ("decision", "people", "chapters"):
        assert stored("again")["review"][part] == stored("reviewed")["review"][part]


def test_arithmetic_and_numbers_are_no_markup():
    lines = ["2027. Review early", "> 20% are escalated", "EL = PD*LGD*EAD", "[Source]: Bureau"]
    decision = APPROVED | {"conditions": lines, "opinion": "As before:\n\n7. seventh\n8. eighth"}
    reviewed({"decision": decision}, "q1", "reviewed", "--format", "pdf")
    page = pypdfium2.PdfDocument("reviewed/report.pdf")[0].get_textpage().get_text_bounded()
    assert all(line in page for line in lines)
    assert re.search(r"(?m)^8\.", page)


def test_a_findings_number_does_not_move():
    rules = [
        {"id": name, "metric": "discrimination.auc", "warn": {"below": 0.99}} for name in "abc"
    ]
    Path("first.yaml").write_text(json.dumps({"rules": rules[1:]}))
    Path("later.yaml").write_text(json.dumps({"rules": rules[::2]}))
    quarter("q2", 2, "--rules", "first.yaml")
    cli("report", "q2", "--rules", "later.yaml", "--out", "again", *HTML)
    assert stored("again")["numbers"] == {"b": 1, "c": 2, "a": 3}
    assert re.findall(r"(\d)\. ([ABC])\.", words("again")) == [("3", "A"), ("2", "C")]


@pytest.mark.parametrize(
    ("review", "message"),
    [
        ("responses:\n  pd-levle: {owner: X}", "line 2.*'pd-level'"),
        ("decision: {outcome: approved_with_conditions}", "needs its 'conditions'"),
        ("decision: {outcome: aproved}", "'approved'"),
        ("responses: {pd-level: {dismissed: ' '}}", "dismissed"),
        ("responses: {pd-level: {due: 31/12/2027}}", "due"),
        ("responses: {pd-level: {dismissed: no}}", "give the reason"),
        ("decision:\n  opinion: See ticket #4711 today", "line 2.*before '#4711"),
        ("responses:\n  pd-level: Ticket # 4711", "before '# 4711"),
        ("responses: {pd-level: {response: We agree, and will refit}}", "with a comma"),
        ("decision: {outcome: rejected, conditions: [Cap at 1,000,000]}", "before ',000"),
        ("decision:\n  conditions:\n    - First: refit", "with a colon"),
        ('chapters: [{title: A, text: "|a|b|\\n|-|-|\\n|1|2|3|"}]', "more cells"),
        ("findings: [{id: pd-level, title: Mine}]", "is taken"),
        ("chapters: [{title: A, file: absent.md}]", "no file"),
        ("chapters: [{title: A, text: '![x](https://example.org/x.png)'}]", "not a local file"),
        ("chapters: [{title: A, text: '![x](review.yaml)'}]", "must be a PNG"),
    ],
)
def test_mistakes_are_named(review, message, capsys):
    assert reviewed(review) == 2
    assert re.search(message, capsys.readouterr().err)


def test_a_chapter_keeps_its_table_and_image_in_every_format_and_after_its_files_are_gone():
    Path("text").mkdir()
    Image.new("RGB", (40, 20), "red").save("text/my plot.png")
    Path("text/shape.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
        '<rect width="9" height="9"/></svg>'
    )
    Path("text/a.md").write_text(
        "# Soundness\n\n## Codes\n\n| Code | Use |\n|---|---|\n| -9 | *none* |\n\n"
        "![Plot](<my plot.png>) ![Shape](shape.svg)\n\n<script>alert(1)</script> Set --reference.",
        "utf-8-sig",
    )
    reviewed({"chapters": [{"title": "Soundness", "file": "text/a.md"}]})
    Path("text/my plot.png").unlink()
    assert cli("report", "reviewed", "--format", "html,docx", "--out", "again") == 1
    html = Path("again/report.html").read_text()
    assert html.count('<img src="data:image/') == 2
    assert "&lt;script&gt;alert(1)&lt;/script&gt; Set --reference." in html
    document = docx.Document("again/report.docx")
    assert ["-9", "none"] in [[c.text for c in t.rows[-1].cells] for t in document.tables]
    headings = [(one.style.name, one.text) for one in document.paragraphs]
    assert headings.index(("Heading 1", "3  Soundness")) + 1 == headings.index(
        ("Heading 3", "Codes")
    )


def test_word_has_real_headings_contents_captions_and_sharp_charts():
    cli("report", "q1", "--format", "html,docx", "--out", "word")
    document = docx.Document("word/report.docx")
    assert 'TOC \\o "1-1"' in document.element.xml
    styled = {name: [] for name in ("Heading 1", "Caption")}
    for paragraph in document.paragraphs:
        styled.get(paragraph.style.name, []).append(paragraph.text)
    assert styled["Heading 1"][:2] == ["1  Findings", "2  Scope"]
    page = words("word")
    for caption in styled["Caption"]:
        assert re.match(r"(Table|Figure) \d+\. \S+", caption)[0] in page
    for shape in document.inline_shapes:
        relation = shape._inline.graphic.graphicData.pic.blipFill.blip.embed
        picture = Image.open(io.BytesIO(document.part.related_parts[relation].blob))
        assert picture.width / shape.width.inches >= 200


def test_word_in_a_template_that_lacks_the_styles():
    template = docx.Document()
    template.sections[0].header.paragraphs[0].text = "Our bank"
    template.styles["Heading 1"].font.name = "Garamond"
    template.add_paragraph("Cover")
    for name in ("Heading 2", "Caption", "Title"):
        template.styles[name].delete()
    template.save("house.docx")
    Path("look.yaml").write_text("report: {word_template: house.docx}")
    assert cli("report", "q1", "--config", "look.yaml", "--format", "docx", "--out", "word") == 1
    document = docx.Document("word/report.docx")
    assert document.sections[0].header.paragraphs[0].text == "Our bank"
    assert document.styles["Heading 1"].font.name == "Garamond"
    assert document.paragraphs[0].text == "Cover"
    Path("house.docx").write_text("not Word")
    assert cli("report", "q1", "--config", "look.yaml", "--format", "docx") == 2


def test_word_stands_in_where_no_pdf_can_be_made(monkeypatch):
    monkeypatch.setattr("validator.report.pdf.available", lambda: False)
    run = validator.validate("q1.parquet", score="pd", only="discrimination")
    assert {"report.docx", "report.html"} <= {file.name for file in run.files}


def test_the_word_template_is_hashed_into_the_evidence():
    docx.Document().save("house.docx")
    Path("look.yaml").write_text("report: {word_template: house.docx}")
    quarter("q2", 2, "--config", "look.yaml", "--format", "docx")
    cli("report", "q1", "--config", "look.yaml", "--format", "docx", "--out", "word")
    digest = hashlib.sha256(Path("house.docx").read_bytes()).hexdigest()
    for folder in ("q2", "word"):
        assert stored(folder, "results")["run"]["inputs"]["template"]["sha256"] == digest


def test_word_takes_a_jpeg_that_was_made_for_print():
    Image.new("CMYK", (40, 20)).save("plot.jpg")
    chapters = [{"title": "Use", "text": "![Plot](plot.jpg)"}]
    assert reviewed({"chapters": chapters}, "q1", "word", "--format", "docx") == 1
    shapes = docx.Document("word/report.docx").inline_shapes
    (plot,) = [shape for shape in shapes if shape._inline.docPr.get("descr") == "Plot"]
    assert plot.width == 2 * plot.height


def test_a_decision_is_not_dated_after_today_in_any_time_zone(capsys):
    today = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=14))).date()
    assert reviewed({"decision": APPROVED | {"date": str(today)}}) == 1
    later = today + datetime.timedelta(days=2)
    assert reviewed({"decision": APPROVED | {"date": str(later)}}, "q1", "later") == 2
    assert f"decision.date: {later} is in the future" in capsys.readouterr().err


def test_a_run_that_is_rendered_again_keeps_the_last_decisions_conditions():
    reviewed({"decision": APPROVED})
    quarter("q2", 2, "--baseline", "reviewed")
    quarter("q3", 3, "--baseline", "q2")
    cli("report", "q3", "--out", "again", *HTML)
    assert "Recalibrate soon" in words("again")


@pytest.mark.parametrize("decision", [APPROVED, {}])
def test_last_quarters_closure_does_not_return_when_a_run_is_rendered_again(decision):
    reviewed({"decision": decision, "responses": {"pd-level": {"closed": "Recalibrated."}}})
    quarter("q2", 2, "--baseline", "reviewed", "--review", "review.yaml")
    cli("report", "q2", "--out", "again", *HTML)
    assert "Recalibrated." not in words("again")


def test_the_starter_gives_back_letters_of_any_plane():
    said = "The slope \N{MATHEMATICAL ITALIC SMALL BETA} holds.\n\nSo\u2028do\u00a0we."
    review = {"decision": APPROVED | {"opinion": said}, "findings": [OWN | {"text": said}]}
    reviewed(yaml.safe_dump(review))
    cli("review", "reviewed", "--out", "starter.yaml")
    assert reviewed(Path("starter.yaml").read_text("utf-8"), "reviewed", "again") == 1
    assert stored("again")["decision"]["opinion"] == said
    assert stored("again")["own"][0]["finding"]["text"] == said


def test_a_chapters_tables_and_images_are_numbered_with_the_reports():
    Image.new("RGB", (40, 20)).save("plot.png")
    text = "|a|b|\n|-|-|\n|1|2|\n\nAn icon ![i](plot.png) in a line.\n\n![Our plot](plot.png)"
    chapters = [{"title": "Use", "text": text}]
    reviewed({"chapters": chapters}, "q1", "reviewed", "--format", "html,docx")
    cli("report", "q1", "--format", "docx", "--out", "plain")

    def captions(folder, kind):
        paragraphs = docx.Document(f"{folder}/report.docx").paragraphs
        return [p.text for p in paragraphs if p.style.name == "Caption" and p.text.startswith(kind)]

    for kind in ("Table", "Figure"):
        numbers = [int(re.search(r"\d+", caption)[0]) for caption in captions("reviewed", kind)]
        assert numbers == list(range(1, len(captions("plain", kind)) + 2))
    (table,) = [caption for caption in captions("reviewed", "Table") if "." not in caption]
    assert f"{table} a b 1 2" in words("reviewed")
    assert captions("reviewed", "Figure")[0] == "Figure 1. Our plot"
    assert "Figure 1. Our plot" in words("reviewed")
