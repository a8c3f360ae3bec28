"""The validation report, and the other views of one run."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from jinja2 import TemplateError

from validator.config import ReportSettings
from validator.errors import InputError, brief
from validator.policy.findings import JudgedRun
from validator.report import exports, pdf
from validator.report.charts.painter import Painter
from validator.report.digest import Digest, digest_of
from validator.report.outline.assemble import outline_of
from validator.report.outline.blocks import Outline
from validator.report.pages import environment

FORMATS = {
    "html": "report.html",
    "pdf": "report.pdf",
    "docx": "report.docx",
    "xlsx": "tables.xlsx",
    "junit": "junit.xml",
}


def render(
    run: JudgedRun, look: ReportSettings, formats: Collection[str], fail_on: str
) -> dict[str, bytes]:
    """The files of these formats, by name."""
    digest = digest_of(run)
    pages = _Pages(digest, look)
    writers: dict[str, Callable[[], bytes]] = {
        "xlsx": partial(exports.workbook, run),
        "junit": partial(exports.junit, run, fail_on),
        "pdf": pages.as_pdf,
        "html": pages.as_html,
        "docx": pages.as_word,
    }
    return {name: writers[kind]() for kind, name in FORMATS.items() if kind in formats}


class _Pages:
    """The outline, laid out by the templates."""

    def __init__(self, digest: Digest, look: ReportSettings) -> None:
        self.digest = digest
        self.look = look
        self.painter = Painter(look.colour)
        self.environment = environment(look, self.painter)

    def as_html(self) -> bytes:
        return self._lay_out(outline_of(self.digest, "screen")).encode()

    def as_word(self) -> bytes:
        from validator.report.word.writer import to_word

        return to_word(outline_of(self.digest, "paper"), self.look, self.painter)

    def as_pdf(self) -> bytes:
        outline = outline_of(self.digest, "paper")
        page_one = replace(outline, parts=outline.parts[:1])
        size = pdf.fitting_size(partial(self._for_print, page_one))
        return pdf.to_pdf(self._for_print(outline, size), self.look.archival)

    def _for_print(self, outline: Outline, page_one_size: float) -> str:
        fits = page_one_size in pdf.PAGE_ONE_SIZES
        return self._lay_out(
            outline, printing=True, page_one_size=page_one_size, page_one_fits=fits
        )

    def _lay_out(self, outline: Outline, **layout: object) -> str:
        try:
            # The built-in templates read only the outline. The rest is for users' own.
            return self.environment.get_template("report.html").render(
                outline=outline,
                run=self.digest.run,
                judged=self.digest.judged,
                config=self.digest.config,
                **layout,
            )
        except (TemplateError, TypeError) as error:  # a macro refuses wrong arguments
            if not self.look.templates:
                raise
            raise InputError(
                f"report.templates: a template in {self.look.templates} failed ({brief(error)}). "
                "If it is a copy from an earlier release, make it again from today's template."
            ) from error
