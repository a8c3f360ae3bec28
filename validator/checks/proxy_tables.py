"""The part of the fairness check that asks which features stand for a protected column."""

from validator.analysis.protected import Division
from validator.analysis.proxies import Proxy, joint_proxies, single_proxies, thinly_sampled
from validator.analysis.recodings import recoding_features
from validator.analysis.wording import about, column_label, labels_of
from validator.checks.declare import Measurement
from validator.checks.plots import labels
from validator.checks.tables import DOUBT, FEATURE, estimated, info, key, metric, table
from validator.context import Context
from validator.data.names import loose
from validator.formats import index, listing
from validator.methods.arrays import Array
from validator.results import Row

# A feature with this AUC, and this lower end, reveals a group alone.
ALONE_AUC = 0.75
ALONE_LOW = 0.7
TOGETHER = "several features"  # a key that outlasts the choice of features

PROTECTED = key("protected", "Protected column", "column")
PROXIES = table(
    "Features that reveal the group",
    PROTECTED,
    FEATURE,
    info("group", "Group revealed"),
    metric("proxy_auc", "AUC for the group", "index", interval=True),
    info("importance", "Share of the model's importance", "percent"),
    DOUBT,
    printed_rows=4,
)
JOINT_PROXIES = table(
    "Features that reveal the group only together",
    PROTECTED,
    key("proxy", "Proxy", printed=False),
    info("group", "Group revealed"),
    info("features", "Features"),
    info("feature_count", "Number of features", "count", printed=False),
    metric("joint_proxy_auc", "AUC for the group", "index", interval=True),
    DOUBT,
    printed_rows=4,
)
INPUTS = table(
    "Protected columns as inputs",
    PROTECTED,
    metric("used_as_input", "An input of the model", "flag"),
    info("inputs", "Through"),
    info("through", "In words", printed=False),
    printed_rows=0,
)


def add_to(
    found: Measurement, ctx: Context, column: str, own: list[Division], importance: Array | None
) -> None:
    """The features that are the column, that reveal it alone, and that reveal it together."""
    recodings = recoding_features(ctx, column)
    found.tables["inputs"].append(_input(ctx, column, recodings))

    shared = {"protected": column, "doubt": _doubt_of_thin_groups(ctx, own)}
    others = [j for j, feature in enumerate(ctx.features) if loose(feature.name) != loose(column)]
    singles = single_proxies(ctx, own, others)
    found.tables["proxies"] += [shared | _single(ctx, proxy, importance) for proxy in singles]

    alone = [proxy.features[0] for proxy in singles if _reveals(proxy)]
    joint = joint_proxies(ctx, own, [j for j in others if j not in recodings + alone])
    found.tables["joint_proxies"] += [shared | _joint(ctx, proxy) for proxy in joint]

    subjects = {column: recodings}
    subjects |= {f"{column} / {TOGETHER}": proxy.features for proxy in joint}
    for subject, features in subjects.items():
        if features:
            found.features_of[subject] = [ctx.features[j].name for j in features]


def _reveals(proxy: Proxy) -> bool:
    return proxy.auc.value > ALONE_AUC and proxy.auc.low > ALONE_LOW


def _input(ctx: Context, column: str, recodings: list[int]) -> Row:
    """Without the model, a list of its inputs can show that a column is used, and no more."""
    unknown = not recodings and not ctx.inputs.scoring
    inputs = listing(labels_of(ctx, recodings), most=12) or None
    is_indirect = inputs not in (None, column_label(ctx, column))
    return {
        "through": f"It does so through {inputs}." if is_indirect else None,
        "protected": column,
        "used_as_input": None if unknown else bool(recodings),
        "inputs": inputs,
    }


def _single(ctx: Context, proxy: Proxy, importance: Array | None) -> Row:
    feature = proxy.features[0]
    return {
        **about(ctx, feature),
        "group": proxy.group.words,
        **estimated("proxy_auc", proxy.auc, least=0, most=1),
        "importance": None if importance is None else importance[feature],
    }


def _joint(ctx: Context, proxy: Proxy) -> Row:
    return {
        "proxy": TOGETHER,
        "group": proxy.group.words,
        "features": listing(labels_of(ctx, proxy.features), most=6) or None,
        "feature_count": len(proxy.features),
        **estimated("joint_proxy_auc", proxy.auc, least=0, most=1),
    }


def _doubt_of_thin_groups(ctx: Context, own: list[Division]) -> str | None:
    missed = [part.words for part in thinly_sampled(ctx, own)]
    if not missed:
        return None
    return f"The sample holds too few rows of {listing(missed)} to seek their proxies."


def in_words(ctx: Context, tables: dict[str, list[Row]]) -> list[str]:
    sentences = []
    strongest_auc = 0.5
    for row in tables["proxies"][:1]:
        strongest_auc = row["proxy_auc"]
        sentences.append(
            f"The strongest single proxy is {labels(ctx, [row])[0]}, for "
            f"{column_label(ctx, row['protected'])} (AUC {index(strongest_auc)})."
        )
    for row in tables["joint_proxies"][:1]:
        if row["feature_count"] > 1 and row["joint_proxy_auc_low"] > strongest_auc:
            sentences.append(
                f"Together, {row['features']} reach {index(row['joint_proxy_auc'])} "
                f"for {column_label(ctx, row['protected'])}."
            )
    for row in tables["inputs"]:
        if row["used_as_input"]:
            label = column_label(ctx, row["protected"])
            through = "" if row["inputs"] == label else f", through {row['inputs']}"
            sentences.append(f"The model takes {label} as input{through}.")
    return sentences
