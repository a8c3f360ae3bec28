"""What the outline selects, and that templates only lay it out. The runs here are made up."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest
from helpers import ROOT

from validator.checks import BUILT_IN
from validator.config import ReportSettings, Waiver
from validator.policy.findings import Changes, Finding, Findings, JudgedRun
from validator.policy.rules import Pack
from validator.report import document, pdf
from validator.report.digest import digest_of
from validator.report.outline.assemble import outline_of
from validator.report.outline.blocks import Page, paragraph, walk
from validator.report.outline.spans import shorten, shorten_name, words_of
from validator.report.pages import plain_template
from validator.results import (
    Challenge,
    Chart,
    CheckResult,
    Column,
    Panel,
    Results,
    Run,
    Series,
    Table,
    Untested,
)
from validator.review import Response

TEMPLATES = [path for path in (ROOT / "templates").iterdir() if path.is_file()]


def finding(rule, subject, status, **more):
    return Finding(
        id=f"{rule}:{subject}",
        rule=rule,
        metric="sizes.size",
        subject=subject,
        subject_label=subject,
        status=status,
        value=2,
        message=f"{subject} is large.",
        **more,
    )


def chart(title, printed):
    panel = Panel(series=[Series(x=[0, 1], y=[0, 1])])
    return Chart(kind="curves", title=title, panels=[panel], printed=printed)


def sizes():
    columns = [
        Column(name="feature", label="Feature", role="key", kind="feature"),
        Column(name="size", label="Size", role="metric", format="count"),
        Column(name="why", label="Doubt", purpose="doubt"),
        Column(name="means", label="Definition", purpose="definition"),
        Column(name="detail", label="Detail", printed=False),
        Column(name="unfilled", label="Unfilled"),
    ]
    rows = [
        {"feature": f"f{n}", "size": n, "why": "few", "means": "f0", "detail": "more"}
        for n in range(200)
    ]
    return CheckResult(
        title="Sizes",
        area="data",
        method="Counts.",
        status="measured",
        summary="Counted.",
        tables={"sizes": Table(title="By feature", columns=columns, rows=rows, printed_rows=3)},
        charts=[chart("Everywhere", True), chart("Screen only", False)],
    )


@pytest.fixture
def run():
    """Seven rules: r0 to r5 warn, and r6 fails for ten subjects."""
    facts = Run(
        created="2027-01-02T03:04:05+00:00",
        command="validate",
        seed=0,
        task="classification",
        model_name="Planted",
        model_kind="Scores",
        inputs={},
        versions={},
        config={"model": {"owner": "Retail risk"}},
        labels={"f0": "First"},
        samples={"validation": {"rows": 100}},
    )
    skipped = CheckResult(
        title="Skipped", area="other", method="", status="not_applicable", reason="No data."
    )
    rules = [{"id": f"r{n}", "metric": "sizes.size", "warn": {"above": 1}} for n in range(7)]
    findings = [finding(f"r{n}", "x", "warn") for n in range(6)]
    findings += [finding("r6", f"s{n}", "fail") for n in range(10)]
    return JudgedRun(
        results=Results(run=facts, checks={"sizes": sizes(), "skipped": skipped}),
        findings=Findings(
            verdict="fail",
            judged_on="2027-01-02",
            findings=findings,
            changes=Changes(baseline_created="2026-01-01", baseline_verdict="pass"),
            pack=Pack.model_validate({"rules": rules}),
        ),
    )


def blocks(run, kind, medium="screen"):
    outline = outline_of(digest_of(run), medium)
    return [block for block in walk(outline.blocks()) if block.kind == kind]


def paragraphs(run):
    return [words_of(block.spans) for block in blocks(run, "paragraph")]


def table(run, title, medium="screen"):
    return next(block for block in blocks(run, "table", medium) if block.title == title)


def texts(cells):
    return [cell.text for cell in cells]


def rendered(run, kind="html", templates=None):
    look = ReportSettings(templates=templates)
    (content,) = document.render(run, look, [kind], "fail").values()
    return content.decode()


def test_a_warning_that_a_note_explains_is_not_taken_for_ended(run):
    run.findings.findings = [
        finding("r0", "x", "note"),
        finding("r1", "x", "warn", cause="r0:x"),
        finding("r2", "x", "warn"),
    ]
    assert [issue.is_ended for issue in digest_of(run).issues] == [False, False]
    run.findings.findings[1].response = Response(dismissed="By design.")
    assert [issue.is_ended for issue in digest_of(run).issues] == [True, False]


def test_page_one_has_the_five_worst_findings(run):
    (page,) = blocks(run, "page_one")
    titles = [line.spans[0].text for line in page.findings]
    assert titles == ["1. R6.", "2. R0.", "3. R1.", "4. R2.", "5. R3."]
    assert words_of(page.findings_heading.spans).endswith("(5 of the rules' 7)")
    assert words_of(page.findings[0].spans).endswith("Also s1, s2 and 7 more.")


@pytest.mark.parametrize(("count", "last"), [(6, "Caution 5"), (8, "2 more under Scope.")])
def test_page_one_counts_the_cautions_that_it_leaves_out(run, count, last):
    run.results.run.cautions = [f"Caution {number}" for number in range(count)]
    (caution,) = blocks(run, "caution")
    assert words_of(caution.lines[-1]) == last
    scope = blocks(run, "facts")[0]
    assert [label for label, _ in scope.rows].count("Caution") == count


def test_a_caution_left_off_page_one_stands_where_it_says(run):
    run.results.run.cautions = [f"Caution {number}" for number in range(6)]
    run.findings.changes.loosened = ["The rule 'r0' is looser."]
    pointer = blocks(run, "caution")[0].lines[-1]
    assert words_of(pointer) == "1 more under Changes since the last review."
    assert [span.link for span in pointer if span.link] == ["changes"]


@pytest.mark.parametrize("medium", ["screen", "paper"])
def test_findings_are_numbered_alike_wherever_they_appear(run, medium):
    for number, block in enumerate(blocks(run, "finding", medium), 1):
        assert (block.number, block.anchor) == (number, f"finding-{number}")
        assert words_of(block.blocks[0].spans).startswith(f"{number}. ")
    (page,) = blocks(run, "page_one", medium)
    assert page.findings[1].spans[0].link == "finding-2"
    assert any("R0 (finding 2)." in words for words in paragraphs(run))


def test_tables_and_figures_are_numbered_in_reading_order(run):
    figures = [(figure.number, figure.chart.title) for figure in blocks(run, "figure")]
    assert figures == [(1, "Everywhere"), (2, "Screen only")]
    tables = [(table.number, table.style) for table in blocks(run, "table")]
    assert tables == [(1, "areas"), (2, "plain"), (3, "measured"), (4, "rules")]


def test_paper_has_less_and_says_so(run):
    printed = table(run, "By feature", "paper")
    assert len(printed.rows) == 3
    assert printed.remark.startswith("(3 of 200;")
    assert "Detail" not in texts(printed.head)
    assert [figure.chart.title for figure in blocks(run, "figure", "paper")] == ["Everywhere"]
    subjects = blocks(run, "table", "paper")[1]
    assert len(subjects.rows) == 8
    assert subjects.note.startswith("10 in all")


@pytest.mark.parametrize("medium", ["screen", "paper"])
def test_a_row_that_raised_a_finding_is_marked_and_never_cut_or_folded(run, medium):
    run.findings.findings.append(finding("r6", "f190", "fail"))
    shown = table(run, "By feature", medium)
    assert not shown.folded
    assert (shown.rows[-1].cells[0].text, shown.rows[-1].cells[-1].status) == ("f190", "fail")
    assert not any(row.cells[-1].status for row in shown.rows[:-1])


def test_captions_have_the_same_numbers_on_paper_and_on_screen(run):
    labels = {
        medium: {one.title: one.label for one in blocks(run, "figure", medium)}
        for medium in ("screen", "paper")
    }
    assert labels["screen"] == labels["paper"] | {"Screen only": "Figure 1a"}


def test_a_long_table_is_folded_on_screen(run):
    shown = table(run, "By feature")
    assert shown.folded
    assert len(shown.rows) == 150
    assert shown.note.startswith("50 more rows")


def test_doubts_and_definitions_show_and_only_features_get_labels(run):
    shown = table(run, "By feature")
    assert texts(shown.head) == ["Feature", "Size", "Doubt", "Definition", "Detail"]
    assert texts(shown.rows[0].cells) == ["First", "0", "few", "f0", "more"]


@pytest.mark.parametrize(("notes", "start"), [([], ""), (["A note."], "A note. ")])
def test_what_was_not_tested_follows_the_notes(run, notes, start):
    check = run.results.checks["sizes"]
    check.notes = notes
    check.untested = [Untested(what="text", why="No order."), Untested(what="dates", why="None.")]
    assert f"{start}Not tested: text. No order. Not tested: dates. None." in paragraphs(run)


def test_page_one_names_the_closest_challenger(run):
    run.results.checks["sizes"].challenge = Challenge(sentence="Far ahead.", lead=0.2)
    run.results.checks["skipped"].challenge = Challenge(sentence="Just behind.", lead=-0.01)
    assert "Against a simple challenger. Just behind." in paragraphs(run)


def test_a_check_that_nobody_would_miss_is_not_mentioned(run):
    assert "Skipped" in rendered(run)
    run.results.checks["skipped"].expected = False
    assert "Skipped" not in rendered(run)


def test_an_earlier_finding_says_why_it_stays_open(run):
    run.findings.earlier = [
        finding("r0", "a", "warn", trend="closed"),
        finding("r0", "b", "warn", trend="not_reassessed"),
        finding("r0", "c", "warn", trend="not_reassessed", kept_open="The cut-off moved."),
    ]
    earlier = table(run, "Earlier findings that this run does not raise")
    assert [row.cells[-1].text for row in earlier.rows] == [
        "closed",
        "still open: not reassessed",
        "still open: not reassessed. The cut-off moved.",
    ]


def test_waivers_of_subjects_that_differ_only_in_case_both_show(run):
    for subject in ("Age", "age"):
        waiver = Waiver(
            finding=f"r0:{subject}", reason=subject, approver="Board", expires="2999-01-01"
        )
        run.findings.findings.append(finding("r0", subject, "waived", waiver=waiver))
    (page,) = blocks(run, "page_one")
    assert len(page.waived) == 2
    assert sum(words.startswith("Waived by Board") for words in paragraphs(run)) == 2


def test_long_text_is_cut_between_words_and_a_name_anywhere():
    assert shorten("one two three four five six", 12) == "one two..."
    assert shorten("one two three", 12) == "one two three"
    assert shorten_name("abcdefgh", 5) == "abcd…"


@pytest.mark.parametrize("medium", ["screen", "paper"])
def test_the_outline_holds_no_html(run, medium):
    assert not re.search(r"<\w|&\w+;|Markup", str(asdict(outline_of(digest_of(run), medium))))


def test_users_text_is_left_as_it_is_until_a_writer_escapes_it(run):
    text = "<u>A & B</u>"
    run.results.run.model_name = text
    run.results.run.labels["f0"] = text
    run.results.run.cautions = [text]
    run.results.checks["sizes"].title = text
    run.results.checks["sizes"].tables["sizes"].title = text
    run.findings.findings[0].id = text
    run.findings.pack.rules[0].title = text
    run.findings.pack.rules[0].action = text
    assert blocks(run, "page_one")[0].title == text
    assert "<u>" not in rendered(run)


def test_templates_select_nothing():
    selection = r"selectattr|rejectattr|groupby|truncate|unique|\| *length|\[\d*:\d*\]"
    for path in TEMPLATES:
        if path.suffix == ".html":
            assert not re.search(selection, path.read_text()), path.name


def test_the_report_knows_no_check_by_name():
    names = re.compile(rf"(?<![a-z])({'|'.join(BUILT_IN)})(?![a-z])", re.IGNORECASE)
    for path in [*TEMPLATES, *(ROOT / "validator/report").rglob("*.py")]:
        assert not names.findall(path.read_text()), path.name


# What each template writes, in the order of the page.
LANDMARKS = {
    "style.css": ".verdict.pass",
    "screen.css": "nav + main",
    "contents.html": 'id="contents"',
    "page_one.html": 'id="summary"',
    "findings.html": 'id="finding-1"',
    "changes.html": 'id="changes"',
    "scope.html": 'id="scope"',
    "area.html": 'id="area-data"',
    "check.html": 'id="check-sizes"',
    "not_assessed.html": 'id="not-assessed"',
    "appendices.html": 'id="provenance"',
    "report.js": "function sortBy",
}
OURS = "Ours: {{ run.model_name }}, {{ judged.verdict }}, {{ config.model.owner }}"
WITHIN = {
    "area.html": {"check.html"},
    "report.html": set(LANDMARKS),
    "base.html": set(LANDMARKS),
}


def own_template(name, content):
    Path("ours").mkdir()
    Path("ours", name).write_text(content)
    return "ours"


@pytest.mark.parametrize("name", [*LANDMARKS, "report.html", "base.html"])
def test_a_template_replaces_its_own_part_and_no_other(run, name):
    html = rendered(run, templates=own_template(name, OURS))
    assert "Ours: Planted, fail, Retail risk" in html
    gone = {template for template, landmark in LANDMARKS.items() if landmark not in html}
    assert gone == {name, *WITHIN.get(name, ())} & set(LANDMARKS)


@pytest.mark.parametrize("name", ["print.css", "page_one.html", "contents.html"])
def test_a_template_replaces_its_part_on_paper_too(run, name, monkeypatch):
    monkeypatch.setattr(pdf, "fitting_size", lambda page_one: 8)
    monkeypatch.setattr(pdf, "to_pdf", lambda html, archival: html.encode())
    landmark = LANDMARKS.get(name, "@bottom-left")
    assert landmark in rendered(run, "pdf")
    printed = rendered(run, "pdf", own_template(name, OURS))
    assert "Ours: Planted" in printed
    assert landmark not in printed


def test_own_macros_replace_badges_tables_and_charts(run):
    macros = """
        {% macro badge(status) %}Our {{ status }}{% endmacro %}
        {% macro data_table(table, printing) %}Our {{ table.title }}{% endmacro %}
        {% macro chart_figure(figure, printing) %}Our {{ figure.chart.title }}{% endmacro %}
    """
    html = rendered(run, templates=own_template("macros.html", macros))
    for ours in ("Our fail", "Our By feature", "Our Everywhere"):
        assert ours in html
    for built_in in ('class="badge fail"', "<details>", "<figure>"):
        assert built_in not in html


def test_own_blocks_replace_the_layout_of_paragraphs(run):
    built_in = (ROOT / "templates/blocks.html").read_text()
    folder = own_template("blocks.html", built_in.replace("}}</p>", "}}¶</p>"))
    assert "Counted.¶" in rendered(run, templates=folder)


@pytest.mark.parametrize("name", ["standalone.html", "portfolio.html"])
def test_the_other_pages_lay_out_their_blocks(name):
    html = plain_template(name).render(page=Page("Title", [paragraph("Words")]))
    assert "<title>Title</title>" in html
    assert "<p>Words</p>" in html
