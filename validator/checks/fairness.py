import numpy as np

from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import labels
from validator.checks.tables import DEFAULTS, FEATURE, ROWS, between, estimated, info, key, metric, table
from validator.context import Context
from validator.context.attribution import attribution, drivers
from validator.context.decision import cutoff
from validator.errors import NotApplicable
from validator.formats import index, listing, show
from validator.inputs.names import loose
from validator.inputs.samples import Rows
from validator.methods.arrays import holm, mean, members, quantiles, share
from validator.methods.backtests import effective_rows, rate_interval
from validator.methods.ranking import Estimate
from validator.methods.screening import binned, single_feature_auc
from validator.results import Chart, Panel, Row, Series

PROTECTED = key("protected", "Protected column")
SMALLEST_GROUP = 30


@check(
    "Fairness",
    "fairness",
    groups=table(
        "By group",
        PROTECTED,
        key("group", "Group"),
        ROWS,
        DEFAULTS,
        info("approval_rate", "Approved", "percent", interval=True, printed=False),
        metric("approval_ratio", "Approval ratio", "ratio", interval=True),
        info("p_value", "p (Holm)", "p", printed=False),
        metric("group_auc", "AUC", "index", interval=True),
        metric("group_ratio", "Observed / expected", "ratio", interval=True),
        printed_rows=12,
    ),
    proxies=table(
        "Features that reveal the group",
        PROTECTED,
        FEATURE,
        info("group", "Group revealed"),
        metric("proxy_auc", "AUC for the group", "index", interval=True),
        info("importance", "Share of the model's importance", "percent"),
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

    The approval ratio is a group's approval rate at the cut-off over that of the most approved group with at least 5%
    of rows; its interval is Katz's, on the log scale. It depends on the cut-off, so it is also drawn across cut-offs. A
    numeric column with many values is cut into fifths. A proxy is a feature from which group membership can be told, by
    its cross-validated AUC. These are measurements of difference: whether one is lawful is not a statistical question.
    """
    ctx.need_classifier()
    if not ctx.settings.data.protected:
        raise NotApplicable("It needs protected columns: name them in data.protected in the config.")
    everyone, inputs = ctx.data.everyone, {loose(feature.name) for feature in ctx.features}
    lines, proxies, charts = [], [], []
    for column in ctx.settings.data.protected:
        groups = ctx.data.groups[column]
        parts = zip(groups.categories, members(groups.codes, len(groups.categories)), strict=True)
        rows = {name: everyone.take(at) for name, at in sorted(parts, key=lambda part: -len(part[1]))[:30] if len(at)}
        least = max(SMALLEST_GROUP, len(everyone) / 20)
        large = [name for name, part in rows.items() if len(part) >= least] or list(rows)[:1]
        favoured = max(large, key=lambda name: _approved(rows[name], cutoff(ctx)))
        lines += [
            {"protected": column, "group": name, **_group(ctx, rows[name], rows[favoured])}
            for name in groups.categories
            if name in rows
        ]
        proxies += _proxies(ctx, column, large)
        if others := {name: rows[name] for name in large[:5] if name != favoured}:
            charts.append(_across_cutoffs(ctx, ctx.column_label(column), others, favoured, rows[favoured]))
    for line, adjusted in zip(lines, holm([line["p_value"] for line in lines]), strict=True):
        line["p_value"] = adjusted
    proxies.sort(key=lambda row: -row["proxy_auc"])
    used: list[Row] = [
        {"protected": column, "used_as_input": loose(column) in inputs if ctx.inputs.scoring else None}
        for column in ctx.settings.data.protected
    ]
    lowest = min(
        [line for line in lines if line["rows"] >= SMALLEST_GROUP] or lines, key=lambda line: line["approval_ratio"]
    )
    summary = (
        f"The lowest approval ratio is {show(lowest['approval_ratio'], 'ratio')}, "
        f"for {ctx.column_label(lowest['protected'])} {lowest['group']}."
    )
    if proxies:
        summary += (
            f" The strongest proxy is {labels(ctx, proxies)[0]}, for "
            f"{ctx.column_label(proxies[0]['protected'])} (AUC {index(proxies[0]['proxy_auc'])})."
        )
    if direct := [ctx.column_label(row["protected"]) for row in used if row["used_as_input"]]:
        summary += f" The model takes {listing(direct)} as input."
    return Measurement(summary, {"groups": lines, "proxies": proxies[:50], "inputs": used}, charts)


def _across_cutoffs(ctx: Context, label: str, groups: dict[str, Rows], favoured: str, base: Rows) -> Chart:
    declined, everyone = np.linspace(0.05, 0.7, 14), ctx.data.everyone
    cuts = quantiles(everyone.score, 1 - declined, everyone.weight)
    series = [
        Series(name=name, x=declined, y=[share(_approved(rows, cut), _approved(base, cut)) for cut in cuts])
        for name, rows in groups.items()
    ]
    panel = Panel(
        series=series, x_label="Share of all borrowers declined", y_label="Approval ratio", x_format="percent"
    )
    return Chart(
        kind="curves",
        title=f"Approval ratio across cut-offs, by {label}",
        caption=f"Each group against the most approved one, '{favoured}'.",
        panels=[panel],
        limits_of="approval_ratio",
    )


def _approved(rows: Rows, cut: float) -> float:
    return mean(rows.score <= cut, rows.weight)


def _group(ctx: Context, rows: Rows, favoured: Rows) -> Row:
    rates = [_approved(part, cutoff(ctx)) for part in (rows, favoured)]
    sizes = [effective_rows(part.score <= cutoff(ctx), part.weight, part.cluster) for part in (rows, favoured)]
    held = [max(rate, 0.5 / size) for rate, size in zip(rates, sizes, strict=True)]
    error = (
        0
        if rows is favoured
        else np.sqrt(sum((1 - min(rate, 1)) / (rate * size) for rate, size in zip(held, sizes, strict=True)))
    )
    gap, value = Estimate(np.log(held[0] / held[1]), error), share(rates[0], rates[1])
    line = {
        "rows": len(rows),
        **between("approval_rate", rates[0], *rate_interval(rates[0], sizes[0])),
        **between("approval_ratio", value, min(value, np.exp(gap.low)), np.exp(gap.high)),
        "p_value": np.nan if rows is favoured else gap.p_value,
    }
    if len(known := rows.labelled):
        line["defaults"] = known.defaults
        if min(known.defaults, len(known) - known.defaults) >= 5:
            line |= estimated("group_auc", known.ranking().auc, 0, 1)
        if ctx.inputs.score_is_pd:
            test = known.backtest()
            line |= between("group_ratio", test.ratio, *np.divide(test.interval, max(test.pd, 1e-9)))
    return line


def _proxies(ctx: Context, column: str, large: list[str]) -> list[Row]:
    rows = ctx.data.rows.draw(30_000, ctx.rng("proxies"))
    group, half = np.asarray(ctx.data.groups[column][rows.index]), ctx.rng("proxies").permutation(len(rows)) % 2 == 0
    memberships = {
        name: (group == name) * 1.0
        for name in (large[1:] if len(large) == 2 else large)
        if (group != name).sum() >= SMALLEST_GROUP
    }
    importance = share(attribution(ctx).importance, attribution(ctx).importance.sum()) if ctx.inputs.scoring else None
    lines = []
    for j in drivers(ctx)[:100] if memberships else []:
        if loose(ctx.features[j].name) != loose(column):
            codes = binned(rows.X[:, j], ctx.kinds[j])
            found = {name: single_feature_auc(codes, member, rows.weight, half) for name, member in memberships.items()}
            name = max(found, key=lambda name: found[name].value)
            lines.append(
                {
                    "protected": column,
                    **ctx.subject(j),
                    "group": name,
                    **estimated("proxy_auc", found[name], 0, 1),
                    "importance": None if importance is None else importance[j],
                }
            )
    return lines
