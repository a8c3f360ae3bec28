import re

import numpy as np

from validator.analysis.attribution import importance_shares
from validator.analysis.coverage import group_coverage
from validator.analysis.decision import cutoff
from validator.analysis.groups import Part, parts
from validator.analysis.optional import optional
from validator.analysis.rows import too_few
from validator.analysis.wording import about, column_label
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import labels
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    FEATURE,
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
from validator.data.names import loose
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.errors import NotApplicable
from validator.formats import index, listing, show
from validator.methods.arrays import Array, mean, quantiles, share
from validator.methods.backtests import effective_rows, rate_interval
from validator.methods.ranking import Estimate
from validator.methods.screening import best_revealed, binned, single_feature_auc
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested

PROTECTED = key("protected", "Protected column", "column")
LEAST_ROWS = 30  # of a benchmark, or of a group whose proxies are sought
LARGE_SHARE = 0.05  # of rows, in a group that competes for benchmark with its own rate
MOST_UNSCORED = 0.25  # share of a group
UNRECORDED = re.compile(
    r"n/?a|nan|null|xna|unk|[-?.]|\(?(missing|blank)\)?"
    r"|un(known|disclosed|specified|reported)|declined|refused"
    r"|(information )?(not|no) "
    r"(provided|available|applicable|stated|disclosed|specified|reported|known|recorded).*"
    r"|(prefer|decline|wish)\w* (not )?to (say|answer|state|disclose)"
    r"|[a-z]+ not available|no answer",
    re.IGNORECASE,
)


@check(
    "Fairness",
    "fairness",
    revision=2,
    groups=table(
        "By group",
        PROTECTED,
        key("group", "Group", worded_by=RANGE),
        RANGE,
        ROWS,
        DEFAULTS,
        info("approval_rate", "Approved", "percent", interval=True, printed=False),
        metric("approval_ratio", "Approval ratio", "ratio", interval=True),
        info("p_value", "p (Holm)", "p", printed=False),
        metric("group_auc", "AUC", "index", interval=True),
        metric("group_ratio", "Observed / expected", "ratio", interval=True),
        DOUBT,
        printed_rows=12,
        depends_on=["decision.cutoff"],
    ),
    proxies=table(
        "Features that reveal the group",
        PROTECTED,
        FEATURE,
        info("group", "Group revealed"),
        metric("proxy_auc", "AUC for the group", "index", interval=True),
        info("importance", "Share of the model's importance", "percent"),
        DOUBT,
        printed_rows=4,
    ),
    inputs=table(
        "Protected columns as inputs",
        PROTECTED,
        metric("used_as_input", "An input of the model", "flag"),
        printed_rows=0,
    ),
)
def fairness(ctx: Context, params: Parameters) -> Measurement:
    """How decisions and accuracy differ between the groups of each protected column.

    The approval ratio is a group's approval rate at the cut-off over that of the most approved
    group; its interval is Katz's, on the log scale. The benchmark has at least 30 rows, and is
    never the rows with no recorded value; a group with under 5% of rows competes with the lower end
    of its interval. The ratio depends on the cut-off, so it is also drawn across cut-offs. A
    numeric column with over 30 values is cut into fifths, and groups of fewer than ten borrowers
    are measured together. A proxy is a feature from which membership of any group of 30 rows can be
    told, by its cross-validated AUC. These are measurements of difference: whether one is lawful is
    not a statistical question.
    """
    ctx.need_classifier()
    if not ctx.settings.data.protected:
        raise NotApplicable(
            "This needs protected columns: name them in data.protected in the config."
        )
    untested: list[Untested] = []
    importance = optional(ctx, "each proxy's importance", lambda: importance_shares(ctx), untested)
    groups: list[Row] = []
    proxies: list[Row] = []
    charts = []
    notes = []
    for column, membership in ctx.data.protected.items():
        found = parts(ctx, column, membership, ctx.data.everyone)
        recorded = _recorded(ctx, found)
        benchmark = _benchmark(ctx, recorded)
        groups += [_group(ctx, column, part, benchmark) for part in found]
        proxies += _proxies(ctx, column, recorded, importance)
        if benchmark:
            label = column_label(ctx, column)
            notes.append(f"For {label}, the benchmark is '{benchmark.words}'.")
            charts += _across_cutoffs(ctx, label, recorded, benchmark)
    correct_for_many(groups, "p_value")
    proxies.sort(key=lambda row: -row["proxy_auc"])
    inputs = _inputs(ctx)

    return Measurement(
        _summary(ctx, groups, proxies, inputs),
        {"groups": sorted(groups, key=_least_approved_first), "proxies": proxies, "inputs": inputs},
        charts=charts,
        notes=notes,
        doubt=_doubt_of_unscored(ctx),
        untested=untested,
    )


def _recorded(ctx: Context, found: list[Part]) -> list[Part]:
    """Without the groups that say 'not known'.

    Beside a single other group, as in a column of flags, they say 'no'.
    """
    named = [part for part in found if not part.pooled]
    codes = ctx.settings.data.special_values
    recorded = [
        part
        for part in named
        if not UNRECORDED.fullmatch(part.name) and comparable(part.name) not in codes
    ]
    return recorded if len(recorded) > 1 else named


def _approved(rows: Rows, cut: float) -> float:
    return mean(rows.score <= cut, rows.weight)


def _approval(ctx: Context, rows: Rows) -> tuple[float, float]:
    """The rate, and the number of independent rows behind it."""
    approved = rows.score <= cutoff(ctx)
    return mean(approved, rows.weight), effective_rows(approved, rows.weight, rows.cluster)


def _benchmark(ctx: Context, recorded: list[Part]) -> Part | None:
    def claim(part: Part) -> float:
        rate, size = _approval(ctx, part.rows)
        if len(part.rows) >= LARGE_SHARE * len(ctx.data.score):
            return rate
        return rate_interval(rate, size)[0]  # among many small groups, one always leads by chance

    eligible = [part for part in recorded if len(part.rows) >= LEAST_ROWS]
    return max(eligible, key=claim, default=None)


def _group(ctx: Context, column: str, part: Part, benchmark: Part | None) -> Row:
    rate, size = _approval(ctx, part.rows)
    row = {
        "protected": column,
        "group": part.name,
        "range": part.range,
        "rows": len(part.rows),
        **between("approval_rate", rate, *rate_interval(rate, size)),
        **_approval_ratio(ctx, part, benchmark),
        WITHHELD: too_few(ctx, part.rows),
    }
    known = part.rows.labelled
    if len(known):
        row |= _accuracy(ctx, known)
        if too_few(ctx, known) and not row[WITHHELD]:
            row[WITHHELD] = ["defaults", "group_auc", "group_ratio"]
    return row


def _accuracy(ctx: Context, known: Rows) -> Row:
    row: Row = {"defaults": known.defaults}
    if min(known.defaults, len(known) - known.defaults) >= 5:
        row |= estimated("group_auc", known.ranking().auc, least=0, most=1)
    if ctx.inputs.score_is_pd:
        row |= observed_to_expected("group_ratio", known.backtest())
    return row


def _approval_ratio(ctx: Context, part: Part, benchmark: Part | None) -> Row:
    if benchmark is None:
        reason = f"No recorded group has the {LEAST_ROWS} rows that a benchmark needs."
        return {"approval_ratio": np.nan, "p_value": np.nan, "doubt": reason}
    rate, size = _approval(ctx, part.rows)
    best_rate, best_size = _approval(ctx, benchmark.rows)
    ratio = share(rate, best_rate)
    if part is benchmark:
        log_ratio = Estimate(0, 0)
        p_value = np.nan
    else:
        log_ratio = _log_rate(rate, size).minus(_log_rate(best_rate, best_size))
        p_value = log_ratio.p_value
    low = min(ratio, np.exp(log_ratio.low))

    doubt = part.doubt
    if doubt is None and len(part.rows) < LEAST_ROWS:
        doubt = f"It has fewer than {LEAST_ROWS} rows."
    return {
        **between("approval_ratio", ratio, low, np.exp(log_ratio.high)),
        "p_value": p_value,
        "doubt": doubt,
    }


def _log_rate(rate: float, size: float) -> Estimate:
    held = max(rate, 0.5 / size)  # half an approval keeps the logarithm finite
    variance = (1 - min(held, 1)) / (held * size)
    return Estimate(np.log(held), np.sqrt(variance))


def _least_approved_first(row: Row) -> tuple[bool, float]:
    """Small groups come after the rest."""
    return row["rows"] < LEAST_ROWS, np.nan_to_num(row["approval_ratio"], nan=np.inf)


def _proxies(
    ctx: Context, column: str, recorded: list[Part], importance: Array | None
) -> list[Row]:
    """For each feature, the group that it most surely reveals."""
    rows = ctx.data.rows
    group = _group_numbers(ctx, recorded)[rows.index]
    sizes = np.bincount(group, minlength=len(recorded) + 1)[:-1]
    candidates = _groups_to_reveal(sizes, len(rows))
    if not len(candidates):
        return []
    doubt = _doubt_of_thin_groups(recorded, sizes)
    half = ctx.rng("proxies").permutation(len(rows)) % 2 == 0
    proxies = []
    for j, feature in enumerate(ctx.features):
        if loose(feature.name) == loose(column):
            continue
        codes = binned(rows.X[:, j], feature.kind)
        revealed = best_revealed(codes, group, candidates, rows.weight, half)
        is_member = (group == revealed).astype(float)
        auc = single_feature_auc(codes, is_member, rows.weight, half)
        row = {
            "protected": column,
            **about(ctx, j),
            "group": recorded[revealed].words,
            **estimated("proxy_auc", auc, least=0, most=1),
            "importance": None if importance is None else importance[j],
            "doubt": doubt,
        }
        proxies.append(row)
    return proxies


def _group_numbers(ctx: Context, recorded: list[Part]) -> Array:
    """Of every row. Those in no recorded group share the last number."""
    numbers = np.full(len(ctx.data.score), len(recorded))
    for number, part in enumerate(recorded):
        numbers[part.rows.index] = number
    return numbers


def _groups_to_reveal(sizes: Array, rows: int) -> Array:
    candidates = np.flatnonzero((sizes >= LEAST_ROWS) & (sizes <= rows - LEAST_ROWS))
    mirror_images = len(candidates) == 2 and sizes[candidates].sum() == rows
    if mirror_images:  # what reveals one reveals the other, so the smaller is named
        return candidates[[sizes[candidates].argmin()]]
    return candidates


def _inputs(ctx: Context) -> list[Row]:
    names = {loose(feature.name) for feature in ctx.features}
    inputs = []
    for column in ctx.settings.data.protected:
        used = loose(column) in names if ctx.inputs.scoring else None
        inputs.append({"protected": column, "used_as_input": used})
    return inputs


def _doubt_of_thin_groups(recorded: list[Part], sampled_sizes: Array) -> str | None:
    missed = [
        part.words
        for part, size in zip(recorded, sampled_sizes, strict=True)
        if size < LEAST_ROWS <= len(part.rows)
    ]
    if not missed:
        return None
    return f"The sample holds too few rows of {listing(missed)} to seek their proxies."


def _doubt_of_unscored(ctx: Context) -> str | None:
    names = [
        f"{column_label(ctx, gap.column)} {gap.range or gap.group}"
        for gap in group_coverage(ctx)
        if gap.column in ctx.data.protected and gap.share > MOST_UNSCORED
    ]
    if not names:
        return None
    return f"Much of {listing(names)} has no score, and is left out."


def _summary(ctx: Context, groups: list[Row], proxies: list[Row], inputs: list[Row]) -> str:
    summary = _lowest_ratio_sentence(ctx, groups)
    if proxies:
        strongest = proxies[0]
        summary += (
            f" The strongest proxy is {labels(ctx, [strongest])[0]}, for "
            f"{column_label(ctx, strongest['protected'])} (AUC {index(strongest['proxy_auc'])})."
        )
    if direct := [column_label(ctx, row["protected"]) for row in inputs if row["used_as_input"]]:
        summary += f" The model takes {listing(direct)} as input."
    return summary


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
    drawn = "The five least approved groups" if len(others) > 5 else "Each group"
    chart = Chart(
        kind="curves",
        title=f"Approval ratio across cut-offs, by {label}",
        caption=f"{drawn} against the most approved one, '{benchmark.words}'.",
        panels=[panel],
        limits_of="approval_ratio",
    )
    return [chart]
