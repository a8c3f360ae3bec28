"""Page one: all that a committee needs if it reads no further."""

from validator.formats import BLANK, listing, plural
from validator.policy.findings import Finding
from validator.report import sizes
from validator.report.digest import (
    Area,
    Digest,
    Issue,
    cautions_of,
    one_for_each_waiver,
    tally,
    waiver_terms,
    what_goes_with,
)
from validator.report.outline import anchors, changes
from validator.report.outline.blocks import (
    Block,
    Caution,
    Cell,
    Heading,
    Highlight,
    PageOne,
    Paragraph,
    Part,
    Row,
    Table,
    cell,
    heading,
    note,
    number_cell,
    paragraph,
)
from validator.report.outline.spans import (
    STATUS_WORDS,
    Span,
    Text,
    badge,
    bold,
    italic,
    quiet,
    shorten,
    shorten_name,
    text,
)
from validator.report.outline.tables import interval_cell, previous_cell, subject_cell, value_cell

MOST_CAUTIONS = 6
MOST_FINDINGS = 5
MOST_LOOSENED = 3


def page_one(digest: Digest) -> Part:
    run, judged = digest.run, digest.judged
    version = digest.config.model.version
    opinion = digest.config.narrative.opinion or ""
    with_waivers = ", with waivers" if judged.count("waived") else ""
    active = [issue for issue in digest.issues if issue.gravest.status in ("fail", "warn")]
    block = PageOne(
        kicker=f"Model validation report · {run.created[:10]}",
        title=f"{run.model_name}, version {version}" if version else run.model_name,
        model=_model(digest),
        data=_data(digest),
        verdict=judged.verdict,
        verdict_label=f"Outcome of the rules ({judged.pack.name})",
        verdict_words=STATUS_WORDS[judged.verdict] + with_waivers,
        verdict_note=f"{tally(judged.findings)} The decision on the model is a person's.",
        opinion_label="Validator's opinion and sign-off",
        opinion=shorten(opinion, 420, " … (in full under Scope)"),
        sign_off=["Validator", "Signature", "Date"],
        cautions=_cautions(digest),
        findings_heading=_findings_heading(len(active)),
        findings=[_highlight(issue) for issue in active[:MOST_FINDINGS]],
        no_findings="" if active else _no_findings(digest),
        waived=_waived(judged.findings),
        measures=_measures(digest),
        small_print=[_assumed(digest), _not_assessed(digest)],
    )
    return Part("page_one", "summary", "Summary", [block])


def _model(digest: Digest) -> Text:
    run, model = digest.run, digest.config.model
    line = text(bold("Model"), f" {run.model_kind}")
    if run.labels:
        line += text(f", {plural(len(run.labels), 'feature')}")
    use = shorten(model.use or "not stated", 200)
    for label, fact in (("Owner", model.owner), ("Tier", model.tier), ("Use", use)):
        if fact:
            line += text(" · ", bold(label), f" {fact}")
    return line


def _data(digest: Digest) -> Text:
    run = digest.run
    sample = run.samples["validation"]
    facts = [plural(sample.rows, "row")]
    if sample.defaults is not None:
        facts.append(plural(sample.defaults, "default"))
    facts.append(f"period {sample.period or 'not stated'}")
    line = text(bold("Data"), f" {', '.join(facts)}.")
    if run.sample_status != "in_sample":  # or else it is the first caution
        line += text(f" {run.sample_note}")
    return line


def _cautions(digest: Digest) -> list[Block]:
    run, judged = digest.run, digest.judged
    is_a_finding = any(finding.level == "incomplete" for finding in judged.findings)
    cautions = [run.sample_note] if run.sample_status == "in_sample" and not is_a_finding else []
    cautions += cautions_of(judged) + judged.incomplete_because + run.cautions
    loosened = judged.changes.loosened if judged.changes else []
    if len(loosened) > MOST_LOOSENED:
        looser = f"{len(loosened)} rules or checks are looser than in the baseline"
        loosened = [f"{looser}: see “{changes.TITLE}”."]
    lines = [text(caution) for caution in (cautions + loosened)[:MOST_CAUTIONS]]
    if more := len(cautions) + len(loosened) - len(lines):
        where = _where_the_rest_stand(len(cautions) > MOST_CAUTIONS, bool(loosened))
        lines.append(text(f"{more} more under ", *where, "."))
    return [Caution(lines)] if lines else []


def _where_the_rest_stand(in_scope: bool, in_changes: bool) -> Text:
    scope = Span("Scope", link=anchors.SCOPE)
    since_baseline = Span(changes.TITLE, link=anchors.CHANGES)
    if in_scope and in_changes:
        return text(scope, " and ", since_baseline)
    return [scope if in_scope else since_baseline]


def _findings_heading(count: int) -> Heading:
    title = heading(4, "Findings that matter most")
    if count > MOST_FINDINGS:
        title.spans += text(" ", quiet(f"({MOST_FINDINGS} of {count})"))
    return title


def _no_findings(digest: Digest) -> str:
    restriction = " that is not waived" if digest.judged.count("waived") else ""
    return f"No rule that could be assessed raised a warning or a failure{restriction}."


def _highlight(issue: Issue) -> Highlight:
    title = Span(f"{issue.title}.", "bold", link=anchors.of_finding(issue.number))
    line = text(title, f" {issue.worst.message}")
    as_serious = [finding for finding in issue.findings[1:] if finding.open == issue.worst.open]
    if others := [shorten_name(finding.subject_label, 40) for finding in as_serious]:
        line += text(f" Also {listing(others, 2)}.")
    if issue.symptoms:
        line += text(f" {what_goes_with(issue)}")
    if issue.trend:
        line += text(" ", italic(f"{issue.trend.capitalize()}."))
    if issue.size:
        line += text(f" {sizes.in_brief(issue.size)}")
    if issue.next_step:
        line += text(" ", quiet(f"Next: {issue.next_step}"))
    return Highlight(issue.gravest.level, line)


def _waived(findings: list[Finding]) -> list[Highlight]:
    lines = []
    for finding, waiver in one_for_each_waiver(findings):
        terms = f"{waiver.approver}, {waiver_terms(waiver)}: {shorten(waiver.reason, 160)}"
        lines.append(Highlight("waived", text(f"{finding.message} ", quiet(terms))))
    return lines


def _measures(digest: Digest) -> list[Block]:
    challenger = digest.challenger or "No challenger was fitted."
    headlines = [check.headline for check in digest.checks.values() if check.headline]
    return [
        *map(paragraph, digest.judged.waiver_notes),
        *_notes(digest),
        _areas_table(digest),
        _areas_note(digest),
        *(paragraph(bold(one.label), f" {one.sentence}") for one in headlines),
        paragraph(bold("Against a simple challenger."), f" {challenger}"),
    ]


def _notes(digest: Digest) -> list[Block]:
    line = text(bold("Worth knowing."))
    noted = [issue for issue in digest.issues if issue.gravest.status == "note"]
    for issue in noted:
        line += text(" ", Span(f"{issue.title}.", link=anchors.of_finding(issue.number)))
    return [Paragraph(line)] if noted else []


def _areas_table(digest: Digest) -> Table:
    compared = digest.judged.changes is not None
    numbers = ["Value", "95% interval", "Limit"]
    if compared:
        numbers.append("Previous")
    head = [cell("Area"), cell("Measure"), *map(number_cell, numbers), cell("Status")]
    rows = []
    for area in (area for area in digest.areas if not area.is_advice):
        lines = [_measure(finding, compared) for finding in area.headlines]
        blank = [Cell(text(BLANK), width=1 + len(numbers))]
        rows += _area_rows(area, lines or [blank])
    return Table(head, rows, style="areas")


def _area_rows(area: Area, lines: list[list[Cell]]) -> list[Row]:
    """The area's name stands in its first row, and its own status in the last."""
    names = [cell(Span(area.title, link=_anchor(area)))] + [cell() for _ in lines[1:]]
    statuses = [cell(badge(finding.level)) for finding in area.headlines[:-1]]
    statuses.append(cell(badge(area.status), "*" if area.partial else ""))
    return [
        Row([name, *line, status])
        for name, line, status in zip(names, lines, statuses, strict=True)
    ]


def _anchor(area: Area) -> str:
    if area.sections:
        return anchors.of_area(area.name)
    if area.headlines:  # measured by a check of another area
        return anchors.of_check(area.headlines[0].check)
    return anchors.NOT_ASSESSED


def _measure(finding: Finding, compared: bool) -> list[Cell]:
    label = text(finding.label)
    if finding.subject:
        label += text(" ", quiet(f"({shorten_name(finding.subject_label, 34)})"))
    cells = [
        subject_cell(label, finding.subject_label),
        value_cell(finding),
        interval_cell(finding),
        number_cell(finding.limit),
    ]
    if compared:
        cells.append(previous_cell(finding))
    return cells


def _areas_note(digest: Digest) -> Paragraph:
    sentences = []
    if any(area.partial for area in digest.areas):
        sentences.append("* In part not assessed: the area's section says what and why.")
    if not digest.judged.changes:
        sentences.append("No earlier run was given, so there are no previous values.")
    return note(" ".join(sentences))


def _assumed(digest: Digest) -> list[Block]:
    assumptions = digest.run.assumptions or ["Nothing was inferred."]
    return [heading(4, "Assumed"), *map(paragraph, assumptions)]


def _not_assessed(digest: Digest) -> list[Block]:
    lines = []
    for reason, skipped in digest.not_applicable.items():
        titles = listing((section.check.title for section in skipped), 4)
        lines.append(paragraph(bold(f"{titles}."), f" {reason}"))
    if digest.need_model:
        titles = listing((check.title for check in digest.need_model.values()), 30)
        lines.append(
            paragraph(bold("Not applicable to scores without their model:"), f" {titles}.")
        )
    if digest.need_features:
        rules = plural(len(digest.need_features), "rule")
        advice = "such as those on leaks. For them, list the model's inputs under model.features."
        lines.append(paragraph(bold("Not applicable without features:"), f" {rules}, {advice}"))
    if newer := [name for name in digest.judged.pack.checks if name in digest.run.predates]:
        lines.append(paragraph(bold("Newer than these results:"), f" the checks {listing(newer)}."))
    if digest.run.out_of_scope:
        lines.append(_out_of_scope(digest))
    if not lines:
        how_far = "started" if digest.judged.incomplete_because else "run"
        lines.append(paragraph(f"Every check was {how_far}."))
    return [heading(4, "Not assessed"), *lines]


def _out_of_scope(digest: Digest) -> Paragraph:
    titles = listing(digest.run.out_of_scope, 6)
    required = digest.required_but_set_aside
    although = f", although the pack requires {required} of them" if required else ""
    return paragraph(
        bold("Out of scope by choice:"), f" {titles}. Their rules do not count{although}."
    )
