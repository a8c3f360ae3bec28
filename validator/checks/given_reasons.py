"""The part of the reason check that is about what applicants were really told."""

import numpy as np

from validator.analysis.decision import cutoff
from validator.analysis.reasons import BASELINES, contradicted, measured_reasons, wording
from validator.analysis.rows import smallest_group, too_few
from validator.analysis.scorer import structure_of
from validator.analysis.wording import output_unit
from validator.checks.declare import Measurement
from validator.checks.tables import DOUBT, ROWS, estimated, info, key, metric, proportion, table
from validator.context import Context
from validator.data.features import WITHHELD as HIDDEN
from validator.data.names import loose
from validator.data.privacy import borrowers_by_code
from validator.data.samples import GivenReasons, Rows
from validator.formats import level, listing, percent
from validator.methods.arrays import Array, members, quantiles
from validator.methods.backtests import mean_estimate
from validator.results import WITHHELD, Row

UNKNOWN = -2  # a reason that names nothing that the model scores; -1 is no reason
THIRDS = ("Nearest third", "Middle third", "Farthest third")
SETTINGS = ["data.reasons"]

GIVEN = table(
    "The reasons that production gave",
    info("with_reasons", "Applicants with reasons", "count"),
    info("compared", "Compared", "count"),
    metric("given_agreement", "Agree with those measured", "percent", interval=True),
    metric("same_first_reason", "Same first reason", "percent", interval=True),
    metric("unknown_reason_share", "Given a reason that is no input", "percent", interval=True),
    info("unknown_reasons", "Such as", printed=False),
    metric("untold_share", "Declined and given none", "percent", interval=True),
    info("has_declines", "A declared cut-off declines some", "flag", printed=False),
    info("above_cutoff", "Declined at the declared cut-off", "count", printed=False),
    DOUBT,
    depends_on=SETTINGS,
    optional=True,
)
DISTANCES = table(
    "The same, by distance from the cut-off",
    key("distance", "Applicants"),
    info("riskiest", "Up to", "score"),
    ROWS,
    metric("band_agreement", "Agree with those measured", "percent", interval=True),
    metric("band_same_first", "Same first reason", "percent", interval=True),
    depends_on=SETTINGS,
    optional=True,
)
CONTRADICTED = table(
    "Given reasons against the applicants' own values",
    key("reason", "Reason"),
    info("told", "Given to", "count"),
    metric("contradicted_applicants", "Own value contradicts it", "count"),
    metric("contradicted_share", "Share", "percent", interval=True),
    printed_rows=5,
    depends_on=SETTINGS,
    optional=True,
)


def add_to(found: Measurement, ctx: Context) -> None:
    recorded = ctx.data.reasons
    if recorded is None:
        return
    given = _in_our_words(ctx, recorded)
    told = ctx.data.everyone.take(given[:, 0] != -1)
    total: Row = {"with_reasons": len(told), **_untold(ctx, given)}
    found.tables["given"] = [total]
    if not len(told):
        total["doubt"] = "The columns of reasons are empty."
        found.summary += f" {total['doubt']}"
        return
    is_unknown = (given[told.index] == UNKNOWN).any(axis=1)
    total |= proportion("unknown_reason_share", is_unknown, told.weight, told.cluster)
    total["unknown_reasons"] = _unknown_texts(ctx, recorded, given)
    found.tables["contradicted"] = _contradictions(ctx, given)

    # What names no input is counted above, and the others are compared in the order given.
    known_first = np.argsort(given < 0, axis=1, kind="stable")
    known = np.take_along_axis(given, known_first, axis=1).clip(min=-1)
    rows = ctx.data.rows.take(known[ctx.data.kept, 0] >= 0)
    if not len(rows):
        total["doubt"] = "No given reason is a feature's name, label or reason in the config."
        found.summary += f" {total['doubt']}"
        return
    affordable, _ = structure_of(ctx).shapley_sizes()
    rows = rows.draw(max(60, affordable // 2), ctx.rng("given reasons"))
    agreement, same_first = _against_measured(ctx, rows, known[rows.index])
    total |= {"compared": len(rows), **_agreement("given_agreement", rows, agreement)}
    total |= proportion("same_first_reason", same_first, rows.weight, rows.cluster)
    found.tables["distances"] = _by_distance(ctx, rows, agreement, same_first)
    found.summary += (
        f" Of the reasons that production gave, {percent(total['given_agreement'])} "
        "agree with those measured."
    )


def _in_our_words(ctx: Context, recorded: GivenReasons) -> Array:
    """By row and rank, the place among the measured reasons' texts."""
    words = wording(ctx)
    place_of = {}
    for j, feature in enumerate(ctx.features):
        for name in (feature.name, feature.label):
            place_of[_plain(name)] = words.usual[j]
    place_of |= {_plain(text): place for place, text in enumerate(words.texts)}
    places = [place_of.get(_plain(text), UNKNOWN) for text in recorded.texts]
    return np.array([*places, -1], np.int32)[recorded.places]


def _plain(text: str) -> str:
    """Without what a letter or a spreadsheet adds: a full stop, a guard, or zeros before a code."""
    bare = loose(level(text)).lstrip("'").rstrip(".")
    return bare.lstrip("0") if bare.isdigit() else bare


def _untold(ctx: Context, given: Array) -> Row:
    if ctx.settings.decision.cutoff is None or ctx.in_points:
        return {"has_declines": False}
    declined = ctx.data.everyone.take(ctx.data.score > cutoff(ctx))
    untold = given[declined.index, 0] == -1
    row = proportion("untold_share", untold, declined.weight, declined.cluster)
    return row | {"has_declines": len(declined) > 0, "above_cutoff": len(declined)}


def _unknown_texts(ctx: Context, recorded: GivenReasons, given: Array) -> str | None:
    """The commonest. A text that few were given may be a remark about one of them."""
    rows, ranks = np.nonzero(given == UNKNOWN)
    if not len(rows):
        return None
    cluster = ctx.data.everyone.cluster
    holders = borrowers_by_code(
        recorded.places[rows, ranks],
        rows if cluster is None else cluster[rows],
        len(recorded.texts),
    )
    common = [
        at for at in np.argsort(-holders, kind="stable") if holders[at] >= smallest_group(ctx)
    ]
    return listing((f"'{recorded.texts[at]}'" for at in common), 3) or HIDDEN


def _against_measured(ctx: Context, rows: Rows, given: Array) -> tuple[Array, Array]:
    """By row, under whichever baseline suits it better: production may use either."""
    given = _as_usual(ctx, given)
    agreement = np.zeros(len(rows))
    same_first = np.zeros(len(rows), bool)
    for name in BASELINES:
        measured = _as_usual(ctx, measured_reasons(ctx, rows, name))
        agreement = np.maximum(agreement, _share_in_both(given, measured))
        same_first |= (given[:, 0] == measured[:, 0]) & (measured[:, 0] >= 0)
    return agreement, same_first


def _share_in_both(given: Array, measured: Array) -> Array:
    """As far as the shorter list goes, since notices differ in how many reasons they give."""
    depth = np.minimum((given >= 0).sum(axis=1), (measured >= 0).sum(axis=1))
    counts_given = np.arange(given.shape[1]) < depth[:, None]
    counts_measured = np.arange(measured.shape[1]) < depth[:, None]
    matches = measured[:, :, None] == given[:, None, :]  # [row, measured rank, given rank]
    is_given = (matches & counts_given[:, None, :]).any(axis=2)
    return (is_given & counts_measured).sum(axis=1) / depth.clip(min=1)


def _as_usual(ctx: Context, places: Array) -> Array:
    """Production need not word a missing value apart from its feature."""
    words = wording(ctx)
    usual = np.append(np.arange(len(words.texts)), -1)
    usual[words.when_missing] = words.usual
    merged = usual[places]
    is_repeat = np.tril(merged[:, :, None] == merged[:, None, :], -1).any(axis=2)
    merged[is_repeat] = -1
    return np.take_along_axis(merged, np.argsort(merged < 0, axis=1, kind="stable"), axis=1)


def _agreement(name: str, rows: Rows, agreement: Array) -> Row:
    return estimated(name, mean_estimate(agreement, rows.weight, rows.cluster), least=0, most=1)


def _by_distance(ctx: Context, rows: Rows, agreement: Array, same_first: Array) -> list[Row]:
    above = rows.score > cutoff(ctx)
    band = np.zeros(len(rows), int)
    if above.any():
        bounds = quantiles(rows.score[above], [1 / 3, 2 / 3], rows.weight[above])
        band[above] = 1 + np.searchsorted(bounds, rows.score[above])
    lines = []
    for name, at in zip(("Inside the cut-off", *THIRDS), members(band, 4), strict=True):
        part = rows.take(at)
        if len(part):
            is_last = name == THIRDS[-1]
            lines.append(
                {
                    "distance": name,
                    "riskiest": None if is_last else output_unit(ctx).sign * part.score.max(),
                    "rows": len(part),
                    **_agreement("band_agreement", part, agreement[at]),
                    **proportion("band_same_first", same_first[at], part.weight, part.cluster),
                    WITHHELD: too_few(ctx, part),
                }
            )
    return lines


def _contradictions(ctx: Context, given: Array) -> list[Row]:
    everyone = ctx.data.rows
    scaled_up = len(ctx.data.score) / len(everyone)
    own = given[everyone.index]
    lines = []
    for place in np.unique(own[own >= 0]):
        rows = everyone.take((own == place).any(axis=1))
        wrong = contradicted(ctx, place, rows.X)
        lines.append(
            {
                "reason": wording(ctx).texts[place],
                "told": int((given == place).any(axis=1).sum()),
                "contradicted_applicants": round(wrong.sum() * scaled_up),
                **proportion("contradicted_share", wrong, rows.weight, rows.cluster),
            }
        )
    return sorted(lines, key=lambda row: (-row["contradicted_applicants"], -row["told"]))
