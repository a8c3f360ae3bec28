from itertools import groupby

import numpy as np

from validator.analysis.curves import grid
from validator.analysis.directions import SIGNS
from validator.analysis.gaps import gaps_in_data
from validator.analysis.optional import optional
from validator.analysis.scorer import route_of, scorer_of, structure_of
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.tables import FEATURE, info, key, table
from validator.context import Context
from validator.errors import NotCalledFor
from validator.formats import count, listing, plural, real
from validator.methods.arrays import Array, spread
from validator.methods.averages import AverageScorer
from validator.methods.scorers import Scorer
from validator.methods.trees.scorer import TreeScorer
from validator.methods.trees.tree import Tree
from validator.results import Row, Untested

MOST_BINS = 30  # of a feature whose effect is listed
MOST_TRIED = 5_000  # values, in the search for a feature's steps
WORDS = {1: "increasing", -1: "decreasing", 0: "both ways"}


@check(
    "The model",
    "model",
    uses_outcomes=False,
    steps=table(
        "Its steps, with the settings that are not the library's defaults",
        key("number", "No."),
        info("step", "Step"),
        info("settings", "Settings"),
        printed_rows=45,
    ),
    size=table(
        "Its size",
        info("features", "Features", "count"),
        info("columns", "Columns after preprocessing", "count"),
        info("coefficients", "Coefficients", "count"),
        info("trees", "Trees", "count"),
        info("leaves", "Leaves", "count"),
        info("depth", "Greatest depth", "count"),
        info("constrained", "Monotone constraints", "count"),
    ),
    signs=table(
        "Coefficients and signs",
        FEATURE,
        info("coefficient", "As fitted", "coefficient"),
        info("per_unit", "Risk per unit", "coefficient"),
        info("weight", "Spread of its term", "real"),
        info("direction", "Risk is"),
        info("expected", "Expected"),
        info("agrees", "As expected", "flag"),
        printed_rows=60,
    ),
    bins=table(
        "Terms by bin or level",
        FEATURE,
        key("bin", "Bin or level"),
        info("points", "Points", "real"),
        info("term", "Term", "real"),
        printed_rows=150,
    ),
)
def model_description(ctx: Context, params: Parameters) -> Measurement:
    """What the model is, as far as its file shows.

    Where the model is a sum of one term for each feature, the terms are read from its own scores.
    Risk per unit is the slope of a straight term in the feature's own units, after any scaling; a
    positive one raises the risk. A term of up to 30 steps is listed by bin, with the lowest and
    highest values that the validation rows have there. Terms are on the scale on which the model
    adds up, and a points table shows its own points. They include a stated calibration of the
    log-odds, and are taken before any other.
    """
    if ctx.inputs.scoring is None:
        raise NotCalledFor("This needs the model itself, and only scores were given.")
    description = ctx.scoring.model.description
    steps = [*description.steps, *_outer_steps(ctx)]
    if ctx.settings.model.prepare:
        steps.insert(0, ("The developer's function", "builds the inputs from the extract"))
    size = _size(ctx)
    untested: list[Untested] = []
    signs, bins = optional(ctx, "its terms", lambda: _terms(ctx, untested), untested) or ([], [])
    features = plural(len(ctx.features), "feature")
    summary = f"The model: {description.kind}, with {features}."
    if description.is_function:
        summary += " Nothing can be read of how it works, so the checks rest on its scores."
    if "trees" in size:
        summary += (
            f" It is made of {plural(size['trees'], 'tree')}, with {count(size['leaves'])} leaves."
        )
    if against := [row for row in signs if row["agrees"] is False]:
        labels = {feature.name: feature.label for feature in ctx.features}
        summary += (
            f" Against the expected sign: {listing(labels[row['feature']] for row in against)}."
        )
    numbered = [
        {"number": str(number), "step": name, "settings": settings}
        for number, (name, settings) in enumerate(steps, 1)
    ]
    notes = _how_terms_add_up(ctx) if signs else []
    tables = {"steps": numbered, "size": [size], "signs": signs, "bins": bins}
    return Measurement(summary, tables, notes=notes, untested=untested)


def _how_terms_add_up(ctx: Context) -> list[str]:
    description = ctx.scoring.model.description
    link = structure_of(ctx).link
    unit = "the units of the prediction" if link.scale == "identity" else link.unit
    notes = [f"Risk per unit, terms and their spread are in {unit}."]
    if description.intercept is None or structure_of(ctx) is not scorer_of(ctx):
        return notes
    if description.gives_points:
        return [*notes, f"The base is {real(description.intercept)} points."]
    notes.append(f"The intercept is {real(description.intercept)} as fitted.")
    if (slope := ctx.scoring.conversion.slope) != 1 or ctx.scoring.conversion.calibration:
        why = "is calibrated" if slope > 0 else "was fitted to the good outcome"
        intercept = slope * description.intercept + ctx.scoring.conversion.intercept
        notes.append(f"The model {why}, so the one that goes with the terms is {real(intercept)}.")
    return notes


def _outer_steps(ctx: Context) -> list[tuple[str, str]]:
    return [("After the model", words) for words in ctx.scoring.conversion.in_words()]


def _size(ctx: Context) -> Row:
    description = ctx.scoring.model.description
    row: Row = {"features": len(ctx.features), "constrained": len(description.constraints) or None}
    encoding = route_of(ctx).columns
    if encoding is not None and len(encoding.owner) != len(ctx.features):
        row["columns"] = len(encoding.owner)
    if description.coefficients is not None and not description.gives_points:
        row["coefficients"] = len(description.coefficients)
    scorer = scorer_of(ctx)
    parts = scorer.members if isinstance(scorer, AverageScorer) else []
    trees = [tree for part in parts if isinstance(part, TreeScorer) for tree in part.trees]
    if description.trees:
        trees = description.trees.trees
    return row | (_of_trees(trees) if trees else {})


def _of_trees(trees: list[Tree]) -> Row:
    deepest = 0
    for tree in trees:
        nodes, depth = np.array([0]), 0
        while len(nodes := nodes[tree.left[nodes] >= 0]):
            nodes = np.concatenate([tree.left[nodes], tree.right[nodes]])
            depth += 1
        deepest = max(deepest, depth)
    leaves = sum(int((tree.left < 0).sum()) for tree in trees)
    return {"trees": len(trees), "leaves": leaves, "depth": deepest}


def _terms(ctx: Context, untested: list[Untested]) -> tuple[list[Row], list[Row]]:
    scorer = structure_of(ctx)
    if not scorer.is_additive:
        return [], []
    rows = ctx.data.rows.draw(20_000, ctx.rng("terms"))
    own_terms = scorer.terms(rows.X)
    signs, bins, curved = [], [], []
    for j, feature in enumerate(ctx.features):
        values = np.unique(ordinary_values(ctx, j))
        if len(values) > MOST_TRIED:
            values = grid(ctx, j, MOST_TRIED)
        terms = _term_at(ctx, scorer, j, values)
        slope = None if feature.categorical else _slope(values, terms)
        sign = None if feature.categorical else _sign(terms)
        expected = SIGNS.get(feature.settings.direction or "")
        signs.append(
            {
                **about(ctx, j),
                "coefficient": _coefficient(ctx, j, values),
                "per_unit": slope,
                "weight": spread(own_terms[:, j], rows.weight),
                "direction": None if sign is None else WORDS[sign],
                "expected": WORDS[expected] if expected else None,
                "agrees": sign == expected if expected and sign is not None else None,
            }
        )
        if lines := _own_lines(ctx, j):
            bins += lines
            continue
        is_straight = slope is not None and not ctx.scoring.model.description.gives_points
        steps = [] if is_straight else _steps(ctx, j, values, terms)
        if len(steps) > MOST_BINS and not feature.categorical:
            curved.append(feature.label)
            steps = []
        bins += _bins(ctx, scorer, j, values, steps)
    if curved:
        reason = f"beyond {MOST_BINS} steps a term is a curve, which the feature's own page draws"
        untested.append(Untested.because(f"the terms of {listing(curved, 6)}, by bin", reason))
    return sorted(signs, key=lambda row: -row["weight"]), bins


def _own_lines(ctx: Context, j: int) -> list[Row]:
    """A points table's, as it words them."""
    description = ctx.scoring.model.description
    if description.is_wrapped or ctx.features[j].secret:
        return []
    own = [(name, points) for place, name, points in description.points if place == j]
    return [about(ctx, j) | {"bin": name, "points": points} for name, points in own]


def _term_at(ctx: Context, scorer: Scorer, j: int, values: Array) -> Array:
    if not len(values):
        return values
    lines = np.tile(ctx.data.X[0], (len(values), 1))
    lines[:, j] = values
    return scorer.terms(lines)[:, j]


def _slope(values: Array, terms: Array) -> float | None:
    if len(values) < 2:
        return None
    slope = (terms[-1] - terms[0]) / (values[-1] - values[0])
    off_the_line = np.abs(terms - terms[0] - slope * (values - values[0])).max()
    return float(slope) if off_the_line <= 1e-5 * np.ptp(terms) else None


def _sign(terms: Array) -> int | None:
    """0 if it goes both ways, and None if it is flat."""
    steps = np.diff(terms).round(10)
    if not steps.any():
        return None
    return int((steps > 0).any()) - int((steps < 0).any())


def _coefficient(ctx: Context, j: int, values: Array) -> float | None:
    """Where one column of the last step stands for the feature's ordinary values."""
    description = ctx.scoring.model.description
    encoding = route_of(ctx).columns
    if encoding is None or description.coefficients is None or description.gives_points:
        return None
    columns = np.flatnonzero(encoding.owner == j)
    if len(columns) > 1 and len(values):  # the others may be flags for missing values
        columns = columns[np.ptp(encoding.of_grids(ctx.data.X[0], {j: values})[:, columns], 0) > 0]
    is_aligned = len(encoding.owner) == len(description.coefficients)
    return description.coefficients[columns[0]] if is_aligned and len(columns) == 1 else None


def _steps(ctx: Context, j: int, values: Array, terms: Array) -> list[tuple[str, float]]:
    feature = ctx.features[j]
    if not feature.categorical:
        return _runs(ctx, j, values, terms)
    levels = zip(values, terms, strict=True)
    return [(feature.describe(code), term) for code, term in levels if feature.shows(code)]


def _bins(
    ctx: Context, scorer: Scorer, j: int, values: Array, steps: list[tuple[str, float]]
) -> list[Row]:
    """The steps, and then missing values and special codes."""
    feature = ctx.features[j]
    if feature.secret:
        return []
    apart = np.array(
        [gap.value for gap in gaps_in_data(ctx) if gap.feature == j and gap.value not in values]
    )
    of_gaps = zip(map(feature.describe, apart), _term_at(ctx, scorer, j, apart), strict=True)
    gives_points = ctx.scoring.model.description.gives_points
    return [
        about(ctx, j)
        | {"bin": name}
        | ({"points": _as_points(ctx, term)} if gives_points else {"term": term})
        for name, term in dict([*steps, *of_gaps]).items()
    ]


def _runs(ctx: Context, j: int, values: Array, terms: Array) -> list[tuple[str, float]]:
    """The outer ends are left open, since each is one borrower's value."""
    describe = ctx.features[j].describe
    runs = [
        list(places)
        for _, places in groupby(range(len(values)), key=lambda at: round(float(terms[at]), 9))
    ]
    found = []
    for run in runs:
        low, high = describe(values[run[0]]), describe(values[run[-1]])
        if len(runs) == 1:
            name = "any value"
        elif low == high:
            name = low
        elif run is runs[0]:
            name = f"up to {high}"
        else:
            name = f"from {low}" if run is runs[-1] else f"{low} to {high}"
        found.append((name, terms[run[0]]))
    return found


def _as_points(ctx: Context, term: float) -> float:
    return term / ctx.scoring.conversion.slope
