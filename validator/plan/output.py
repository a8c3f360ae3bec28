"""Where the report goes, in which formats, and how it looks."""

from dataclasses import dataclass
from pathlib import Path

from validator.config import ReportSettings
from validator.errors import InputError, did_you_mean
from validator.plan.request import Request, split
from validator.report import pages, pdf
from validator.report.charts.painter import Painter
from validator.report.document import FORMATS
from validator.store import folder


@dataclass(frozen=True)
class Output:
    folder: Path | None  # None for a fresh name
    formats: tuple[str, ...]
    look: ReportSettings
    fail_on: str
    notices: tuple[str, ...] = ()


def plan_output(request: Request, look: ReportSettings) -> Output:
    out = Path(request.out) if request.out else None
    if out:
        folder.ensure_free(out)
    formats = _formats(request)
    pages.environment(look, Painter(look.colour))  # refuses a bad logo or template folder
    if look.word_template:
        from validator.report.word.template import open_template

        open_template(look)  # refuses a bad one
    if "pdf" not in formats or pdf.available():
        return Output(out, formats, look, request.fail_on)
    if request.format is not None:
        raise InputError(pdf.PANGO_HELP)
    others = tuple("docx" if name == "pdf" else name for name in formats)
    notice = f"No PDF was written, and a Word document stands in for it. {pdf.PANGO_HELP}"
    return Output(out, others, look, request.fail_on, (notice,))


def _formats(request: Request) -> tuple[str, ...]:
    if request.format is None:
        return ("html", "pdf", "xlsx")
    formats = tuple(name.lower() for name in split(request.format))
    for name in formats:
        if name not in FORMATS:
            problem = f"--format: there is no format '{name}'."
            raise InputError(problem + did_you_mean(name, FORMATS))
    return formats
