"""Views for other programs: a workbook of every table, and JUnit XML."""

import io
import re
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from validator.formats import one_line
from validator.policy.findings import Finding, JudgedRun
from validator.results import Panel, Row, Size
from validator.review import Response

LONGEST_SHEET_NAME = 31  # Excel's limit
_FINDING_FIELDS = [
    "id",
    "status",
    "metric",
    "subject",
    "value",
    "low",
    "high",
    "limit",
    "previous",
    "trend",
    "cause",
    "voids_evidence",
    "message",
]


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    columns: list[str]
    rows: list[Row]


def workbook(run: JudgedRun) -> bytes:
    return workbook_of(_sheets(run))


def workbook_of(sheets: list[Sheet]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        names = [_legal_sheet_name(sheet.name, number) for number, sheet in enumerate(sheets)]
        if len(sheets) > 1:
            contents = book.add_worksheet("contents")
            contents.set_column(0, 1, 45)
            for number, (name, sheet) in enumerate(zip(names, sheets, strict=True)):
                contents.write_string(number, 0, name)
                contents.write_string(number, 1, sheet.title)
        for name, sheet in zip(names, sheets, strict=True):
            _fill(book.add_worksheet(name), sheet, bold)
    return buffer.getvalue()


def _sheets(run: JudgedRun) -> list[Sheet]:
    findings = [_flat(finding) for finding in run.findings.findings]
    fields = [*_FINDING_FIELDS, *Size.model_fields, "tried", *Response.model_fields, "overdue"]
    sheets = [Sheet("findings", "Every rule's outcome", fields, findings)]
    own = [
        {"number": one.label, **one.finding.model_dump(mode="json"), "overdue": one.overdue}
        for one in run.findings.own
    ]
    if own:
        sheets.append(Sheet("own_findings", "The validator's findings", list(own[0]), own))
    for name, check in run.results.checks.items():
        for key, table in check.tables.items():
            if table.rows:
                title = f"{check.title}: {table.title}"
                columns = [column.name for column in table.columns]
                sheets.append(Sheet(f"{name}.{key}", title, columns, table.rows))
        for chart in check.charts:
            if chart.sheet:
                title = f"{check.title}: {chart.title}"
                sheets.append(_grid(f"{name}.{chart.sheet}", title, chart.panels[0]))
    return sheets


def _flat(finding: Finding) -> Row:
    size = finding.size.model_dump() if finding.size else dict.fromkeys(Size.model_fields)
    response = (finding.response or Response()).model_dump(mode="json")
    return finding.model_dump() | size | response | {"tried": " ".join(finding.tried) or None}


def _grid(name: str, title: str, panel: Panel) -> Sheet:
    """A heat map's numbers, laid out as it is drawn."""
    corner = f"{panel.y_label} \\ {panel.x_label}"
    rows = [
        {corner: category} | {series.name: series.x[place] for series in panel.series}
        for place, category in enumerate(panel.categories)
    ]
    return Sheet(name, title, [corner, *(series.name for series in panel.series)], rows)


def _legal_sheet_name(name: str, number: int) -> str:
    if len(name) > LONGEST_SHEET_NAME:
        name = f"{name[:27]}_{number}"
    return re.sub(r"[^\w.]", "_", name)


def _fill(worksheet: Any, sheet: Sheet, bold: Any) -> None:
    worksheet.write_row(0, 0, sheet.columns, bold)
    worksheet.freeze_panes(1, 0)
    worksheet.set_column(0, len(sheet.columns), 18)
    for line, row in enumerate(sheet.rows, 1):
        for place, column in enumerate(sheet.columns):
            value = row[column]
            if isinstance(value, str):  # write() would read =A1 or {=A1} as a formula
                worksheet.write_string(line, place, value)
            else:
                worksheet.write(line, place, value)


def junit(run: JudgedRun, fail_on: str) -> bytes:
    facts = run.results.run
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=one_line(facts.model_name), timestamp=facts.created[:19]
    )
    for finding in run.findings.findings:
        message = f"{finding.status.replace('_', ' ')}: {finding.message}"
        _add_case(suite, finding.check, finding.id, _outcome(finding, fail_on), message)
    for number, reason in enumerate(run.findings.incomplete_because, 1):
        _add_case(suite, "run", f"complete-{number}", "error", reason)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _outcome(finding: Finding, fail_on: str) -> str | None:
    """JUnit's tag for it; a success has none."""
    if finding.status in ("fail", fail_on):
        return "failure"
    if finding.level == "incomplete":
        return "error"
    if finding.status in ("not_assessed", "waived"):
        return "skipped"
    return None


def _add_case(
    suite: ElementTree.Element, group: str, name: str, outcome: str | None, message: str
) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=group, name=one_line(name))
    if outcome:
        ElementTree.SubElement(case, outcome, message=one_line(message))
    else:
        ElementTree.SubElement(case, "system-out").text = one_line(message)
