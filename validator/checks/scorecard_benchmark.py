import numpy as np
from pydantic import Field

from validator.analysis.challengers import challenger_kinds, handicap, scorecards
from validator.analysis.constrained import Constrained, constrained, need_constraints
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import clone, contender
from validator.analysis.optional import optional
from validator.analysis.quality import standing_word
from validator.analysis.refits import NoRefit
from validator.analysis.rows import smallest_group
from validator.analysis.wording import about
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import DEFAULTS, DOUBT, FEATURE, estimated, info, key, metric, table
from validator.context import Context
from validator.data.privacy import borrowers_by_code
from validator.formats import index, listing, plural
from validator.methods.ranking import Estimate
from validator.methods.scorecard import Binning, Scorecard, bin_feature
from validator.results import WITHHELD, Challenge, Chart, Row, Untested, plain

PRICE = "the price of monotonicity"


class ScorecardParameters(Parameters):
    price_of_monotonicity: bool = Field(
        True, description="Refit a booster under monotone constraints; needs --reference."
    )

    def prepare(self, ctx: Context) -> None:
        if self.price_of_monotonicity and ctx.classification:
            _constrained(ctx)


@check(
    "Scorecard benchmark",
    "challengers",
    revision=2,
    total=table(
        "The model against a scorecard",
        info("rows", "Rows", "count", printed=False),
        DEFAULTS,
        info("model_ar", "Model AR", "index"),
        metric("scorecard_ar", "Scorecard AR", "index", interval=True),
        metric("ar_gain", "Lead in AR", "index", interval=True),
        info("model_ks", "Model KS", "index"),
        info("scorecard_ks", "Scorecard KS", "index"),
        metric("ks_gain", "Lead in KS", "index", interval=True),
        info("p_value", "p", "p", printed=False),
        DOUBT,
    ),
    monotone=table(
        "The price of monotonicity",
        info("constrained", "Features constrained", "count"),
        metric("monotone_ar_change", "Change in AR", "index", interval=True),
        metric("monotone_ks_change", "Change in KS", "index", interval=True),
    ),
    information=table(
        "Information values",
        FEATURE,
        metric("information_value", "Information value", "index"),
        info("used", "In the scorecard", "flag"),
        printed_rows=0,
    ),
    points=table(
        "Scorecard points",
        FEATURE,
        key("bin", "Bin"),
        info("share", "Share of rows", "percent"),
        info("rate", "Default rate", "percent"),
        info("woe", "Weight of evidence", "ratio"),
        info("points", "Points", "count"),
        printed_rows=0,
    ),
)
def scorecard_benchmark(ctx: Context, params: ScorecardParameters) -> Measurement:
    """Whether a classic scorecard does as well, and what monotone constraints would cost.

    Each number is cut into monotone bins of at least 5% of rows; a smaller bin of 30 rows or more
    stands if its default rate is clearly unlike its neighbours'. Categories are grouped by default
    rate, and missing values and special codes have bins of their own. A logistic regression on the
    weights of evidence, ln(share of non-defaults / share of defaults), keeps features with an
    information value of 0.02 or more and the expected sign. 600 points mean odds of 50 to 1, and 20
    points double them. It is fitted and compared on the same rows as the GAM. With development
    data, a booster is also refitted with constraints in the expected directions.
    """
    ctx.need_classifier()
    ctx.need_features()
    total, gain = _comparison(ctx)
    card = scorecards(ctx)[0]
    values = _information_values(ctx, card)
    order = sorted(values, key=lambda j: -values[j])
    information = [
        {**about(ctx, j), "information_value": values[j], "used": j in card.slopes} for j in order
    ]
    untested: list[Untested] = []
    price = optional(ctx, PRICE, lambda: _price_if_any(ctx, params, untested), untested)
    points = [row for j in order if j in card.slopes for row in _points(ctx, card, j)]

    standing = _standing(ctx, card, total, gain)
    return Measurement(
        summary=f"{standing} {_price_in_words(price)}" if price else standing,
        tables={
            "total": [total],
            "monotone": [price] if price else [],
            "information": information,
            "points": points,
        },
        charts=[_chart(ctx, information)],
        notes=[_note(ctx)],
        untested=untested,
        challenge=Challenge(sentence=standing, lead=plain(gain.value / 2)),  # in AUC
    )


def _comparison(ctx: Context) -> tuple[Row, Estimate]:
    """The row of totals, and the model's lead in AR."""
    ground = held_out(ctx)
    model = contender(ctx)
    card_scores = ground.scores([card.output for card in scorecards(ctx)])
    own = ground.rows.ranking(model.scores)
    theirs = ground.rows.ranking(card_scores)
    gain = own.auc_over(theirs).scaled(2)
    total = {
        "rows": len(ground.rows),
        "defaults": ground.rows.defaults,
        "model_ar": own.ar.value,
        **estimated("scorecard_ar", theirs.ar),
        **estimated("ar_gain", gain),
        "model_ks": own.ks.value,
        "scorecard_ks": theirs.ks.value,
        **estimated("ks_gain", own.ks_over(theirs)),
        "p_value": gain.p_value,
        "doubt": model.doubt or handicap(ctx),
    }
    return total, gain


def _information_values(ctx: Context, card: Scorecard) -> dict[int, float]:
    """On the development rows, or else on all validation rows rather than on one fold's."""
    ground = held_out(ctx)
    if not ground.cross_fitted:
        return {j: binning.information for j, binning in card.binnings.items()}
    rows = ground.rows
    return {
        j: bin_feature(rows.X[:, j], rows.y, rows.weight, kind).information
        for j, kind in challenger_kinds(ctx).items()
    }


def _points(ctx: Context, card: Scorecard, j: int) -> list[Row]:
    binning = card.binnings[j]
    mass = binning.good + binning.bad
    train, _ = held_out(ctx).splits[0]
    group_of_row = binning.group[binning.fine.codes(train.X[:, j])]
    borrowers = borrowers_by_code(group_of_row, train.cluster, len(mass))
    points = card.points(j)
    return [
        {
            **about(ctx, j),
            "bin": _bin_name(ctx, j, binning, group),
            "share": mass[group] / mass.sum(),
            "rate": binning.bad[group] / mass[group],
            "woe": binning.woe[group],
            "points": points[group],
            WITHHELD: bool(borrowers[group] < smallest_group(ctx)),
        }
        for group in dict.fromkeys(binning.group.tolist())
        if mass[group] > 0
    ]


def _price_if_any(
    ctx: Context, params: ScorecardParameters, untested: list[Untested]
) -> Row | None:
    try:
        if not params.price_of_monotonicity:
            raise NoRefit("it is switched off")
        return _price_of_monotonicity(ctx)
    except NoRefit as reason:
        untested.append(Untested.because(PRICE, reason, "monotone_ar_change", "monotone_ks_change"))
        return None


def _price_of_monotonicity(ctx: Context) -> Row:
    found = _constrained(ctx)
    rows = held_out(ctx).rows
    before = rows.ranking(clone(ctx).scores)
    after = rows.ranking(found.refits[0].confirmed().output(rows.X))
    return {
        "constrained": found.features,
        **estimated("monotone_ar_change", after.auc_over(before).scaled(2)),
        **estimated("monotone_ks_change", after.ks_over(before)),
    }


def _constrained(ctx: Context) -> Constrained:
    need_constraints(ctx)
    if held_out(ctx).cross_fitted:
        raise NoRefit("it needs separate development data (--reference)")
    return constrained(ctx)


def _bin_name(ctx: Context, j: int, binning: Binning, group: int) -> str:
    """Fine bins run: the bands of numbers, then single levels or codes, then missing values."""
    feature = ctx.features[j]
    bounds = feature.rounded(binning.fine.bounds)
    fine = np.flatnonzero(binning.group == group)
    first, last = fine[0], fine[-1]
    if first == binning.fine.size - 1:
        return "missing"
    if ctx.kinds[j].categorical or first > len(bounds):
        points = binning.fine.points
        bands = len(bounds) + 1
        return listing(feature.describe(points[i - bands]) if i else "rare levels" for i in fine)
    if feature.secret:
        return f"band {first + 1}"
    ends = []
    if first > 0:
        ends.append(f"over {bounds[first - 1]:.6g}")
    if last < len(bounds):
        ends.append(f"up to {bounds[last]:.6g}")
    return ", ".join(ends) or "any value"


def _standing(ctx: Context, card: Scorecard, total: Row, gain: Estimate) -> str:
    model = contender(ctx)
    sentence = (
        f"{model.name} {standing_word(gain)} a scorecard of {plural(len(card.slopes), 'feature')}: "
        f"AR {index(total['model_ar'])} against {index(total['scorecard_ar'])} "
        f"(difference {index(gain.low)} to {index(gain.high)})."
    )
    return model.qualified(sentence, gain)


def _price_in_words(price: Row) -> str:
    return (
        f"Monotone constraints on {plural(price['constrained'], 'feature')} would "
        f"change the model's AR by {index(price['monotone_ar_change'])}."
    )


def _note(ctx: Context) -> str:
    ground = held_out(ctx)
    note = f"{ground.description} {contender(ctx).note}"
    if ground.cross_fitted:
        note += " The points shown are the first fold's."
    return note


def _chart(ctx: Context, information: list[Row]) -> Chart:
    return bars(
        "Information value of single features",
        labels(ctx, information),
        information,
        columns={"information_value": ""},
        axis="Information value",
        form="real",
        most=8,
    )
