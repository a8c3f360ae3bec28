"""Page one: all that a committee needs if it reads no further."""

from validator.formats import listing, plural
from validator.policy.findings import Finding, Findings, Own
from validator.report import sizes
from validator.report.digest import (
    Digest,
    Issue,
    cautions_of,
    one_for_each_waiver,
    waiver_terms,
    what_goes_with,
)
from validator.report.outline import anchors, changes, review
from validator.report.outline.blocks import (
    Block,
    Caution,
    Heading,
    Highlight,
    PageOne,
    Paragraph,
    Part,
    heading,
    paragraph,
)
from validator.report.outline.hints import SENTENCE_END
from validator.report.outline.measures import measures_note, measures_table
from validator.report.outline.opening import opening, pictures
from validator.report.outline.spans import (
    LINE_BREAK,
    STATUS_WORDS,
    Span,
    Text,
    badge,
    bold,
    code,
    italic,
    quiet,
    said,
    shorten,
    shorten_name,
    text,
)
from validator.report.sections import tally
from validator.review import People

MOST_CAUTIONS = 6
MOST_FINDINGS = 5
MOST_LOOSENED = 3
LONGEST_MESSAGE = 170  # letters


def page_one(digest: Digest) -> Part:
    run, judged = digest.run, digest.judged
    version = digest.config.model.version
    decision = judged.decision
    with_waivers = ", with waivers" if judged.count("waived") else ""
    active = [issue for issue in digest.issues if issue.gravest.status in ("fail", "warn")]
    active.sort(key=lambda issue: issue.is_ended and issue.gravest.level == "warn")
    block = PageOne(
        kicker=f"Model validation report · {run.created[:10]}",
        title=f"{run.model_name}, version {version}" if version else run.model_name,
        model=_model(digest),
        data=_data(digest),
        decision_label="The validator's decision",
        decision_words=review.DECISIONS[decision.outcome],
        decision_note=_about_the_decision(digest),
        verdict=judged.verdict,
        verdict_label=f"Outcome of the rules ({judged.pack.name})",
        verdict_words=STATUS_WORDS[judged.verdict] + with_waivers,
        verdict_note=tally(judged.findings),
        opening=[opening(digest)],
        opinion_label="Validator's opinion and sign-off",
        # Runs that were judged before there were reviews hold their opinion only in the config.
        opinion=decision.opinion or digest.config.narrative.opinion or "",
        conditions=decision.conditions,
        signers=_signers(judged),
        cautions=_cautions(digest),
        findings_heading=_findings_heading(len(active)),
        findings=[_highlight(issue) for issue in active[:MOST_FINDINGS]],
        no_findings="" if active else _no_findings(digest),
        own_findings=[_own_highlight(own) for own in review.own_findings(judged) if own.open],
        waived=_waived(judged.findings),
        pictures=pictures(digest),
        measures=_measures(digest),
        small_print=[_assumed(digest), _not_assessed(digest)],
    )
    return Part("page_one", "summary", "Summary", [block])


def _about_the_decision(digest: Digest) -> Text:
    judged = digest.judged
    if judged.decision.outcome is None:
        sentences = [judged.decision_note or "The decision on the model is a person's."]
    else:
        people = judged.review.people if judged.review else People()
        who = people.approved_by or people.reviewed_by or people.prepared_by
        facts = [
            f"by {who}" if who else "",
            f"on {judged.decision.date}" if judged.decision.date else "",
        ]
        sentences = [f"Decided {' '.join(filter(None, facts))}."] if any(facts) else []
    line = [said(" ".join([*sentences, review.own_tally(judged)]).strip())]
    sources = digest.run.files("source run")
    if judged.review and sources:
        line += text(
            LINE_BREAK, quiet("Reviews the run with evidence id "), code(str(sources[0].sha256))
        )
    return line


def _signers(judged: Findings) -> list[tuple[str, str]]:
    """Nobody is named under a decision that is not shown."""
    people = judged.review.people if judged.review and not judged.decision_note else People()
    named = [(role.replace("_", " ").capitalize(), name) for role, name in people if name]
    return named or [("Validator", "")]


def _model(digest: Digest) -> Text:
    run, model = digest.run, digest.config.model
    line = text(bold("Model"), f" {run.model_kind}")
    if run.labels:
        line += text(f", {plural(len(run.labels), 'feature')}")
    use = shorten(model.use or "not stated", 200)
    for label, fact in (("Owner", model.owner), ("Tier", model.tier), ("Use", use)):
        if fact:
            line += text(" · ", bold(label), said(f" {fact}"))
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
        title.spans += text(" ", quiet(f"({MOST_FINDINGS} of the rules' {count})"))
    return title


def _no_findings(digest: Digest) -> str:
    restriction = " that is not waived" if digest.judged.count("waived") else ""
    return f"No rule that could be assessed raised a warning or a failure{restriction}."


def _highlight(issue: Issue) -> Highlight:
    title = Span(f"{issue.number}. {issue.title}.", "bold", link=anchors.of_finding(issue.number))
    line = text(title, f" {_in_brief(issue.worst.message)}")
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
    line += _treated(issue)
    return Highlight(badge(issue.gravest.level), line)


def _in_brief(message: str) -> str:
    """Whole sentences. The finding itself has the rest."""
    sentences = SENTENCE_END.split(message)
    while len(sentences) > 2 and len(" ".join(sentences)) > LONGEST_MESSAGE:
        sentences.pop()
    return " ".join(sentences)


def _treated(issue: Issue) -> Text:
    first = next((finding for finding in issue.findings if finding.overdue), issue.worst)
    if first.response is None:
        return []
    line = text(" ", *review.who_and_when(first.response, first.overdue))
    if ending := first.response.ending:
        extent = "" if issue.is_ended else " in part"
        line.append(bold(f"{ending.capitalize()}{extent} by the validator."))
    return line


def _own_highlight(own: Own) -> Highlight:
    words = f"{own.label}. {own.finding.title.rstrip('.')}."
    title = Span(words, "bold", link=anchors.of_finding(own.label), is_users=True)
    who = review.who_and_when(own.finding.replace(severity=None), own.overdue)
    return Highlight(review.own_badge(own), text(title, " ", *who))


def _waived(findings: list[Finding]) -> list[Highlight]:
    lines = []
    for finding, waiver in one_for_each_waiver(findings):
        terms = f"{waiver.approver}, {waiver_terms(waiver)}: {waiver.reason}"
        lines.append(Highlight(badge("waived"), text(f"{finding.message} ", said(terms, "quiet"))))
    return lines


def _measures(digest: Digest) -> list[Block]:
    challenger = digest.challenger or "No challenger was fitted."
    headlines = [check.headline for check in digest.checks.values() if check.headline]
    return [
        *map(paragraph, digest.judged.waiver_notes),
        *_notes(digest),
        measures_table(digest),
        measures_note(digest),
        *(paragraph(bold(one.label), f" {one.sentence}") for one in headlines),
        paragraph(bold("Against a simple challenger."), f" {challenger}"),
    ]


def _notes(digest: Digest) -> list[Block]:
    line = text(bold("Worth knowing."))
    noted = [issue for issue in digest.issues if issue.gravest.status == "note"]
    for issue in noted:
        line += text(" ", Span(f"{issue.title}.", link=anchors.of_finding(issue.number)))
    return [Paragraph(line)] if noted else []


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
        lines.append(
            paragraph(
                bold("Newer than these results:"),
                f" the checks {listing((name.replace('_', ' ') for name in newer), 9)}.",
            )
        )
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
