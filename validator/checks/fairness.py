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
LARGE_SHARE = 0.05
MOST_UNSCORED = 0.25  # share of a group
UNRECORDED = re.compile(
    r"n/?a|nan|null|xna|unk|[-?.]|\(?(missing|blank)\)?|un(known|disclosed|specified|reported)|declined|refused"
    r"|(information )?(not|no) (provided|available|applicable|stated|disclosed|specified|reported|known|recorded).*"
    r"|(prefer|decline|wish)\w* (not )?to (say|answer|state|disclose)|[a-z]+ not available|no answer",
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

    The approval ratio is a group's approval rate at the cut-off over that of the most approved group; its interval is
    Katz's, on the log scale. The benchmark has at least 30 rows, and is never the rows with no recorded value; a group
    with under 5% of rows competes with the lower end of its interval. The ratio depends on the cut-off, so it is also
    drawn across cut-offs. A numeric column with over 30 values is cut into fifths, and groups of fewer than ten
    borrowers are measured together. A proxy is a feature from which membership of any group of 30 rows can be told, by
    its cross-validated AUC. These are measurements of difference: whether one is lawful is not a statistical question.
    """
    ctx.need_classifier()
    if not ctx.settings.data.protected:
        raise NotApplicable(
            "This needs protected columns: name them in data.protected in the config."
        )
    inputs = {loose(feature.name) for feature in ctx.features}
    lines: list[Row] = []
    proxies: list[Row] = []
    charts = []
    notes: list[str] = []
    untested: list[Untested] = []
    importance = optional(ctx, "each proxy's importance", lambda: importance_shares(ctx), untested)
    for column, groups in ctx.data.protected.items():
        found = parts(ctx, column, groups, ctx.data.everyone)
        recorded = _recorded(ctx, found)
        favoured = _benchmark(ctx, recorded)
        lines += [
            {
                "protected": column,
                "group": part.name,
                "range": part.range,
                **_group(ctx, part, favoured),
            }
            for part in found
        ]
        proxies += _proxies(ctx, column, recorded, importance)
        if favoured:
            notes.append(f"For {column_label(ctx, column)}, the benchmark is '{favoured.words}'.")
            charts += _across_cutoffs(ctx, column_label(ctx, column), recorded, favoured)
    correct_for_many(lines, "p_value")
    proxies.sort(key=lambda row: -row["proxy_auc"])
    used: list[Row] = [
        {
            "protected": column,
            "used_as_input": loose(column) in inputs if ctx.inputs.scoring else None,
        }
        for column in ctx.settings.data.protected
    ]
    compared = [
        line for line in lines if np.isfinite(line["approval_ratio"]) and line[WITHHELD] is not True
    ]
    summary = "No two groups can be compared."
    if compared:
        large = [line for line in compared if line["rows"] >= LEAST_ROWS or line["p_value"] < 0.05]
        lowest = min(large or compared, key=lambda line: line["approval_ratio"])
        among = " of a sizeable group" if 0 < len(large) < len(compared) else ""
        summary = (
            f"The lowest approval ratio{among} is {show(lowest['approval_ratio'], 'ratio')}, "
            f"for {column_label(ctx, lowest['protected'])} {lowest['range'] or lowest['group']}."
        )
    if proxies:
        summary += (
            f" The strongest proxy is {labels(ctx, proxies)[0]}, for "
            f"{column_label(ctx, proxies[0]['protected'])} (AUC {index(proxies[0]['proxy_auc'])})."
        )
    if direct := [column_label(ctx, row["protected"]) for row in used if row["used_as_input"]]:
        summary += f" The model takes {listing(direct)} as input."
    lines.sort(
        key=lambda line: (
            line["rows"] < LEAST_ROWS,
            np.nan_to_num(line["approval_ratio"], nan=np.inf),
        )
    )
    return Measurement(
        summary,
        {"groups": lines, "proxies": proxies, "inputs": used},
        charts,
        notes,
        doubt=_unscored(ctx),
        untested=untested,
    )


def _unscored(ctx: Context) -> str | None:
    gaps = [
        gap
        for gap in group_coverage(ctx)
        if gap.column in ctx.data.protected and gap.share > MOST_UNSCORED
    ]
    names = listing(f"{column_label(ctx, gap.column)} {gap.group}" for gap in gaps)
    return f"Much of {names} has no score, and is left out." if gaps else None


def _recorded(ctx: Context, found: list[Part]) -> list[Part]:
    """Without the groups that say 'not known'. Beside a single other group, as in a column of flags, they say 'no'."""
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
    return _approved(rows, cutoff(ctx)), effective_rows(
        rows.score <= cutoff(ctx), rows.weight, rows.cluster
    )


def _benchmark(ctx: Context, recorded: list[Part]) -> Part | None:
    def claim(part: Part) -> float:
        """Among many small groups, one always leads by chance."""
        rate, size = _approval(ctx, part.rows)
        return (
            rate
            if len(part.rows) >= LARGE_SHARE * len(ctx.data.score)
            else rate_interval(rate, size)[0]
        )

    return max((part for part in recorded if len(part.rows) >= LEAST_ROWS), key=claim, default=None)


def _across_cutoffs(ctx: Context, label: str, recorded: list[Part], favoured: Part) -> list[Chart]:
    others = [part for part in recorded if part is not favoured and len(part.rows) >= LEAST_ROWS]
    others.sort(key=lambda part: _approved(part.rows, cutoff(ctx)))
    declined, everyone = np.linspace(0.05, 0.7, 14), ctx.data.everyone
    cuts = quantiles(everyone.score, 1 - declined, everyone.weight)
    base = np.array([_approved(favoured.rows, cut) for cut in cuts])
    series = [
        Series(
            name=part.words,
            x=declined,
            y=share(np.array([_approved(part.rows, cut) for cut in cuts]), base),
        )
        for part in others[:5]
    ]
    panel = Panel(
        series=series,
        x_label="Share of all borrowers declined",
        y_label="Approval ratio",
        x_format="percent",
    )
    drawn = "The five least approved groups" if others[5:] else "Each group"
    chart = Chart(
        kind="curves",
        title=f"Approval ratio across cut-offs, by {label}",
        caption=f"{drawn} against the most approved one, '{favoured.words}'.",
        panels=[panel],
        limits_of="approval_ratio",
    )
    return [chart] if series else []


def _group(ctx: Context, part: Part, favoured: Part | None) -> Row:
    rows, known = part.rows, part.rows.labelled
    rate, size = _approval(ctx, rows)
    line = {
        "rows": len(rows),
        **between("approval_rate", rate, *rate_interval(rate, size)),
        **_approval_ratio(ctx, part, favoured),
        WITHHELD: too_few(ctx, rows),
    }
    if not len(known):
        return line
    line["defaults"] = known.defaults
    if min(known.defaults, len(known) - known.defaults) >= 5:
        line |= estimated("group_auc", known.ranking().auc, 0, 1)
    if ctx.inputs.score_is_pd:
        test = known.backtest()
        line |= observed_to_expected("group_ratio", test)
    if too_few(ctx, known) and not too_few(ctx, rows):
        line[WITHHELD] = ["defaults", "group_auc", "group_ratio"]
    return line


def _approval_ratio(ctx: Context, part: Part, favoured: Part | None) -> Row:
    if favoured is None:
        doubt = f"No recorded group has the {LEAST_ROWS} rows that a benchmark needs."
        return {"approval_ratio": np.nan, "p_value": np.nan, "doubt": doubt}
    rates, sizes = np.array([_approval(ctx, one.rows) for one in (part, favoured)]).T
    held = np.maximum(rates, 0.5 / sizes)  # half an approval keeps the logarithm finite
    error = 0 if part is favoured else np.sqrt(((1 - np.minimum(held, 1)) / (held * sizes)).sum())
    gap, value = Estimate(np.log(held[0] / held[1]), error), share(rates[0], rates[1])
    return {
        **between("approval_ratio", value, min(value, np.exp(gap.low)), np.exp(gap.high)),
        "p_value": np.nan if part is favoured else gap.p_value,
        "doubt": part.doubt
        or (f"It has fewer than {LEAST_ROWS} rows." if len(part.rows) < LEAST_ROWS else None),
    }


def _proxies(
    ctx: Context, column: str, recorded: list[Part], importance: Array | None
) -> list[Row]:
    """For each feature, the group that it most surely reveals."""
    rows, everyones_group = ctx.data.rows, np.full(len(ctx.data.score), len(recorded))
    for number, part in enumerate(recorded):
        everyones_group[part.rows.index] = number
    group = everyones_group[rows.index]
    sizes = np.bincount(group, minlength=len(recorded) + 1)[:-1]
    candidates = np.flatnonzero((sizes >= LEAST_ROWS) & (sizes <= len(rows) - LEAST_ROWS))
    if len(candidates) == 2 and sizes[candidates].sum() == len(
        rows
    ):  # each is the other's mirror image
        candidates = candidates[np.argsort(sizes[candidates], kind="stable")[:1]]
    missed = [
        part.words
        for part, size in zip(recorded, sizes, strict=True)
        if size < LEAST_ROWS <= len(part.rows)
    ]
    doubt = (
        f"The sample holds too few rows of {listing(missed)} to seek their proxies."
        if missed
        else None
    )
    half = ctx.rng("proxies").permutation(len(rows)) % 2 == 0
    lines = []
    for j, feature in enumerate(ctx.features if len(candidates) else []):
        if loose(feature.name) == loose(column):
            continue
        codes = binned(rows.X[:, j], feature.kind)
        revealed = best_revealed(codes, group, candidates, rows.weight, half)
        lines.append(
            {
                "protected": column,
                **about(ctx, j),
                "group": recorded[revealed].words,
                **estimated(
                    "proxy_auc",
                    single_feature_auc(codes, (group == revealed) * 1.0, rows.weight, half),
                    0,
                    1,
                ),
                "importance": None if importance is None else importance[j],
                "doubt": doubt,
            }
        )
    return lines
