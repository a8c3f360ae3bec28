"""Views for other programs: a workbook of every table, and JUnit XML."""

import io
import re
from typing import Any
from xml.etree import ElementTree

from validator.policy.findings import JudgedRun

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
    "message",
]


def workbook(run: JudgedRun) -> bytes:
    import xlsxwriter

    sheets: list[tuple[str, str, list[str], list[dict[str, Any]]]] = [
        (
            "findings",
            "Every rule's outcome",
            _FINDING_FIELDS,
            [finding.model_dump() for finding in run.findings.findings],
        )
    ]
    sheets += [
        (
            f"{name}.{key}",
            f"{check.title}: {table.title}",
            [column.name for column in table.columns],
            table.rows,
        )
        for name, check in run.results.checks.items()
        for key, table in check.tables.items()
        if table.rows
    ]
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold, contents = book.add_format({"bold": True}), book.add_worksheet("contents")
        contents.set_column(0, 1, 45)
        for number, (name, title, columns, rows) in enumerate(sheets):
            short = re.sub(r"[^\w.]", "_", name if len(name) <= 31 else f"{name[:27]}_{number}")
            sheet = book.add_worksheet(short)
            contents.write_string(number, 0, short)
            contents.write_string(number, 1, title)
            sheet.write_row(0, 0, columns, bold)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns), 18)
            for r, row in enumerate(rows, 1):
                for c, value in enumerate(row[column] for column in columns):
                    # write() would read text such as =A1 or {=A1} as a formula
                    (sheet.write_string if isinstance(value, str) else sheet.write)(r, c, value)
    return buffer.getvalue()


def junit(run: JudgedRun, fail_on: str) -> bytes:
    suite = ElementTree.Element(
        "testsuite", name=_legal(run.results.run.model_name), timestamp=run.results.run.created[:19]
    )

    def case(group: str, name: str, outcome: str | None, message: str) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=group, name=_legal(name))
        if outcome:
            ElementTree.SubElement(element, outcome, message=_legal(message))
        else:
            ElementTree.SubElement(element, "system-out").text = _legal(message)

    for finding in run.findings.findings:
        outcome = {
            "fail": "failure",
            fail_on: "failure",
            "not_assessed": "skipped",
            "waived": "skipped",
        }.get(finding.status)
        case(
            finding.check,
            finding.id,
            outcome,
            f"{finding.status.replace('_', ' ')}: {finding.message}",
        )
    for number, reason in enumerate(run.findings.incomplete_because, 1):
        case("run", f"complete-{number}", "error", reason)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _legal(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
