from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import importance_shares
from validator.analysis.coverage import group_coverage
from validator.analysis.decision import cutoff
from validator.analysis.groups import Part, recalibrated
from validator.analysis.optional import optional
from validator.analysis.protected import Division, divisions
from validator.analysis.rows import too_few
from validator.analysis.wording import column_label
from validator.checks import proxy_tables
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    EVIDENCE,
    RANGE,
    ROWS,
    between,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import listing, show
from validator.methods.arrays import Array, mean, quantiles, share
from validator.methods.group_levels import group_levels
from validator.methods.rates import Rate, Ratio, rate_ratio
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested

LEAST_ROWS = 30  # of a benchmark
LARGE_SHARE = 0.05  # of rows, in a group that competes for benchmark with its own rate
MOST_UNSCORED = 0.25  # share of a group
OUTCOME_COLUMNS = [
    "defaults",
    "evidence",
    "group_auc",
    "group_ratio",
    "mean_pd",
    "default_rate",
    "group_odds",
    "odds_p",
]


@check(
    "Fairness",
    "fairness",
    revision=3,
    groups=table(
        "By group",
        proxy_tables.PROTECTED,
        key("group", "Group", worded_by=RANGE),
        RANGE,
        ROWS,
        DEFAULTS,
        info("approval_rate", "Approved", "percent", interval=True, printed=False),
        metric("approval_ratio", "Approval ratio", "ratio", interval=True),
        info("benchmark", "Benchmark", printed=False),
        info("p_value", "p (Holm)", "p", printed=False),
        metric("group_auc", "AUC", "index", interval=True),
        metric("group_ratio", "Observed / expected", "ratio", interval=True, printed=False),
        EVIDENCE,
        info("mean_pd", "Mean PD", "percent"),
        info("default_rate", "Default rate", "percent", interval=True, printed=False),
        metric("group_odds", "Odds of default, relative", "ratio", interval=True),
        info("odds_p", "Odds p (Holm)", "p", printed=False),
        DOUBT,
        printed_rows=12,
        depends_on=["decision.cutoff"],
    ),
    proxies=proxy_tables.PROXIES,
    joint_proxies=proxy_tables.JOINT_PROXIES,
    inputs=proxy_tables.INPUTS,
)
def fairness(ctx: Context, params: Parameters) -> Measurement:
    """How decisions and accuracy differ between the groups of each protected column.

    The approval ratio is a group's approval rate at the cut-off over that of the most approved
    group; its test allows for the benchmark being the best of several. The benchmark has at least
    30 rows, and is never the rows with no recorded value; a group with under 5% of rows competes
    with the lower end of its interval. The ratio depends on the cut-off, so it is also drawn across
    cut-offs. A numeric column with over 30 values is cut into fifths, and groups of fewer than ten
    borrowers are measured together. An age in years is also divided as in US Regulation B: 62 and
    over, with under 62 as the benchmark.

    The relative odds are a group's observed odds of default over those of its mean PD, after the
    error in level and slope that the groups share. Where groups differ, the shared level is their
    median, drawn towards no error, so that a large group cannot pass its own error off as the
    portfolio's. The p-value is the larger of two: against that level, and against all other rows.

    An input counts as the protected column if some division of the borrowers can be read off both,
    but for a few cells; if it orders them as an age does; or if only one group has a value other
    than zero. A proxy is a feature from which membership of any group of 30 rows can be told, by
    its cross-validated AUC. A joint proxy is a linear discriminant on a few features and their
    products, chosen and fitted on each half of the borrowers and scored on the other. It leaves out
    features that reveal a group alone, with an AUC above 0.75. These are measurements of
    difference: whether one is lawful is not a statistical question.
    """
    ctx.need_classifier()
    if not ctx.settings.data.protected:
        raise NotApplicable(
            "This needs protected columns: name them in data.protected in the config."
        )
    untested: list[Untested] = []
    importance = optional(ctx, "each proxy's importance", lambda: importance_shares(ctx), untested)
    found = Measurement("", doubt=_doubt_of_unscored(ctx), untested=untested)
    found.tables = {"groups": [], "proxies": [], "joint_proxies": [], "inputs": []}
    for column in ctx.data.protected:
        own = divisions(ctx, column)
        for division in own:
            _add_groups(ctx, found, column, division)
        proxy_tables.add_to(found, ctx, column, own, importance)

    groups = found.tables["groups"]
    correct_for_many(groups, "p_value")
    correct_for_many(groups, "odds_p")
    groups.sort(key=_least_approved_first)
    found.tables["proxies"].sort(key=lambda row: -row["proxy_auc"])
    found.tables["joint_proxies"].sort(key=lambda row: -row["joint_proxy_auc"])
    sentences = [_lowest_ratio_sentence(ctx, groups), *proxy_tables.in_words(ctx, found.tables)]
    found.summary = " ".join(sentences)
    return found


def _add_groups(ctx: Context, found: Measurement, column: str, division: Division) -> None:
    benchmark = _benchmark(ctx, [division.benchmark] if division.benchmark else division.recorded)
    for part, level in zip(division.parts, _levels(ctx, division.parts), strict=True):
        found.tables["groups"].append(_group(ctx, column, part, benchmark) | level)
    if benchmark is None:
        return
    label = column_label(ctx, column)
    if division.benchmark:
        label += f" {division.parts[0].words}"
    found.notes.append(f"For {label}, the benchmark is '{benchmark.part.words}'.")
    found.charts += _across_cutoffs(ctx, label, division.recorded, benchmark.part)


def _approved(rows: Rows, cut: float) -> float:
    return mean(rows.score <= cut, rows.weight)


def _approval(ctx: Context, rows: Rows) -> Rate:
    return Rate.of(rows.score <= cutoff(ctx), rows.weight, rows.cluster)


@dataclass(frozen=True)
class Benchmark:
    part: Part
    approval: Rate
    candidates: int  # that it was the best of


def _benchmark(ctx: Context, recorded: list[Part]) -> Benchmark | None:
    def claim(benchmark: Benchmark) -> float:
        if len(benchmark.part.rows) >= LARGE_SHARE * len(ctx.data.score):
            return benchmark.approval.value
        return benchmark.approval.interval[0]  # among many small groups, one always leads by chance

    eligible = [part for part in recorded if len(part.rows) >= LEAST_ROWS]
    rivals = [Benchmark(part, _approval(ctx, part.rows), len(eligible)) for part in eligible]
    return max(rivals, key=claim, default=None)


def _group(ctx: Context, column: str, part: Part, benchmark: Benchmark | None) -> Row:
    approval = _approval(ctx, part.rows)
    row = {
        "protected": column,
        "group": part.name,
        "range": part.range,
        "rows": len(part.rows),
        **between("approval_rate", approval.value, *approval.interval),
        **_approval_ratio(part, approval, benchmark),
        "benchmark": benchmark.part.words if benchmark else None,
        WITHHELD: too_few(ctx, part.rows),
    }
    known = part.rows.labelled
    if len(known):
        row |= _accuracy(ctx, known)
        if too_few(ctx, known) and not row[WITHHELD]:
            row[WITHHELD] = OUTCOME_COLUMNS
    return row


def _accuracy(ctx: Context, known: Rows) -> Row:
    row: Row = {"defaults": known.defaults}
    if min(known.defaults, len(known) - known.defaults) >= 5:
        row |= estimated("group_auc", known.ranking().auc, least=0, most=1)
    test = known.backtest()
    row |= between("default_rate", test.rate, *test.interval)
    if ctx.inputs.score_is_pd:
        row |= observed_to_expected("group_ratio", test)
    return row


def _levels(ctx: Context, parts: list[Part]) -> list[Row]:
    """For each part, how its PDs meet its outcomes; empty where it has none."""
    known = ctx.data.outcomes
    rows: list[Row] = [{} for _ in parts]
    if not known.both_classes:
        return rows
    pds = known.score if ctx.inputs.score_is_pd else recalibrated(ctx, known).score
    tested = [number for number, part in enumerate(parts) if len(part.rows.labelled)]
    places = [np.searchsorted(known.index, parts[number].rows.labelled.index) for number in tested]
    levels = group_levels(known.y, pds, known.weight, known.cluster, places)
    for number, at, level in zip(tested, places, levels, strict=True):
        rows[number] = {
            "mean_pd": mean(pds[at], known.weight[at]),
            "evidence": level.evidence,
            **between("group_odds", *level.odds),
            "odds_p": level.p_value,
        }
    return rows


def _approval_ratio(part: Part, approval: Rate, benchmark: Benchmark | None) -> Row:
    if benchmark is None:
        reason = f"No recorded group has the {LEAST_ROWS} rows that a benchmark needs."
        return {"approval_ratio": np.nan, "p_value": np.nan, "doubt": reason}
    ratio = Ratio(1, 1, 1, np.nan)
    if part is not benchmark.part or not approval.value:
        ratio = rate_ratio(approval, benchmark.approval, benchmark.candidates)

    doubt = part.doubt
    if doubt is None and len(part.rows) < LEAST_ROWS:
        doubt = f"It has fewer than {LEAST_ROWS} rows."
    return {
        **between("approval_ratio", ratio.value, ratio.low, ratio.high),
        "p_value": ratio.p_value,
        "doubt": doubt,
    }


def _least_approved_first(row: Row) -> tuple[bool, float]:
    """Small groups come after the rest."""
    return row["rows"] < LEAST_ROWS, np.nan_to_num(row["approval_ratio"], nan=np.inf)


def _doubt_of_unscored(ctx: Context) -> str | None:
    names = [
        f"{column_label(ctx, gap.column)} {gap.range or gap.group}"
        for gap in group_coverage(ctx)
        if gap.column in ctx.data.protected and gap.share > MOST_UNSCORED
    ]
    if not names:
        return None
    return f"Much of {listing(names)} has no score, and is left out."


def _lowest_ratio_sentence(ctx: Context, groups: list[Row]) -> str:
    shown = [row for row in groups if row[WITHHELD] is not True]
    compared = [row for row in shown if np.isfinite(row["approval_ratio"])]
    if not compared:
        return "No two groups can be compared."
    sizeable = [row for row in compared if row["rows"] >= LEAST_ROWS or row["p_value"] < 0.05]
    lowest = min(sizeable or compared, key=lambda row: row["approval_ratio"])
    among = " of a sizeable group" if 0 < len(sizeable) < len(compared) else ""
    return (
        f"The lowest approval ratio{among} is {show(lowest['approval_ratio'], 'ratio')}, "
        f"for {column_label(ctx, lowest['protected'])} {lowest['range'] or lowest['group']}."
    )


def _across_cutoffs(ctx: Context, label: str, recorded: list[Part], benchmark: Part) -> list[Chart]:
    others = [part for part in recorded if part is not benchmark and len(part.rows) >= LEAST_ROWS]
    if not others:
        return []
    others.sort(key=lambda part: _approved(part.rows, cutoff(ctx)))
    everyone = ctx.data.everyone
    declined = np.linspace(0.05, 0.7, 14)
    cuts = quantiles(everyone.score, 1 - declined, everyone.weight)

    def approval_rates(part: Part) -> Array:
        return np.array([_approved(part.rows, cut) for cut in cuts])

    best_rates = approval_rates(benchmark)
    series = [
        Series(name=part.words, x=declined, y=share(approval_rates(part), best_rates))
        for part in others[:5]
    ]
    panel = Panel(
        series=series,
        x_label="Share of all borrowers declined",
        y_label="Approval ratio",
        x_format="percent",
    )
    drawn = "The five least approved groups" if len(others) > 5 else "Each group of 30 rows or more"
    chart = Chart(
        kind="curves",
        title=f"Approval ratio across cut-offs, by {label}",
        caption=f"{drawn} against the benchmark, '{benchmark.words}'.",
        panels=[panel],
        limits_of="approval_ratio",
    )
    return [chart]
