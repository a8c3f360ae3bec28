"""Chooses the fastest scorer that reproduces the model's predictions on real and altered rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse

from validator.formats import real
from validator.host.trees import Unsupported, dense, why_unsupported
from validator.inputs.encoding import find_encoding, transformed
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.methods.averages import AverageScorer
from validator.methods.links import Link
from validator.methods.lookup import TableScorer
from validator.methods.network import NetworkScorer
from validator.methods.scorers import AdditiveScorer, Encoding, Scorer
from validator.methods.trees.scorer import TreeScorer

FLOOR = 1e-4  # for an opaque model whose output reaches 0 or 1

type Builder = Callable[[Scoring, Link, Array, Array, Array], Scorer | None]


@dataclass
class Route:
    scorer: Scorer
    description: str
    columns: Encoding | None = None  # of the last step, where preprocessing acts column by column


def generic_scorer(scoring: Scoring, output: Array) -> Scorer:
    width = len(scoring.schema.features)
    reaches_certainty = output.min() <= 0 or output.max() >= 1
    link = Link(scoring.model.description.scale, FLOOR if reaches_certainty else 1e-12)

    def margin(rows: Array) -> Array:
        return _margin(link, scoring.output(rows))

    return Scorer(margin, Encoding.identity(width), link, width)


def _margin(link: Link, output: Array) -> Array:
    """An infinite output is no score, though the link would clip it to a certainty."""
    return link.margin(np.where(np.isinf(output), np.nan, output))


def choose_route(scoring: Scoring, rows: Array, output: Array, population: Array) -> Route:
    """`output` is the model's own on `rows`; `population` holds every value that checks put in."""
    generic = generic_scorer(scoring, output)
    builders = [*_exact_builders(scoring, generic.link, output), (_encoded_scorer, generic.link)]
    scorer, gap, refusal = _first_confirmed(builders, scoring, rows, output, population)
    if scorer is None:
        columns = None if scoring.model.description.may_preprocess else generic.encoding
        return Route(generic, generic.route + _because(refusal), columns)
    description = scorer.route + _agreement(gap)
    if isinstance(scorer, AverageScorer):
        return Route(scorer, description, scorer.members[0].encoding)
    because = "" if scorer.exact_shapley else _because(refusal)
    return Route(scorer, description + because, scorer.encoding)


def _exact_builders(scoring: Scoring, link: Link, output: Array) -> list[tuple[Builder, Link]]:
    description = scoring.model.description
    if description.members or description.uncalibrated_scale:
        return [(_average_scorer, link)]
    builders = _tree_scorer, _additive_scorer, _table_scorer, _network_scorer
    return list(product(builders, _links(link, output)))


def _first_confirmed(
    builders: list[tuple[Builder, Link]],
    scoring: Scoring,
    rows: Array,
    output: Array,
    population: Array,
) -> tuple[Scorer | None, float, str]:
    """With its largest gap from the model, and the reason why the first to be refused was."""
    refusal = ""
    for build, link in builders:
        try:
            if scorer := build(scoring, link, rows, output, population):
                return scorer, _confirm(scorer, scoring, rows, output), refusal
        except Exception as error:  # libraries change; the generic route does not depend on them
            refusal = refusal or why_unsupported(error)
    return None, 0.0, refusal


def _links(stated: Link, output: Array) -> list[Link]:
    """A regression may add up on another scale, as a gamma or a fractional one does."""
    links = [stated]
    if stated.scale == "identity" and output.min() > 0:
        links.append(Link("log"))
        if output.max() < 1:
            links.append(Link("log-odds"))
    return links


def _agreement(gap: float) -> str:
    bound = real(10 ** np.ceil(np.log10(max(gap, 1e-6))))
    return f", which matched the model's own predictions to within {bound} on real and altered rows"


def _because(refusal: str) -> str:
    return f"; no exact route is used because {refusal}" if refusal else ""


def _confirm(scorer: Scorer, scoring: Scoring, rows: Array, output: Array) -> float:
    """The largest gap from the model on real rows, on mixtures of them, and along curves."""
    rng = np.random.default_rng(0)
    mixed = rng.permuted(rows[rng.integers(len(rows), size=500)], axis=0)
    few = rows[rng.integers(len(rows), size=max(2, min(20, 1000 // rows.shape[1])))]
    grids = dict(enumerate(mixed[:3].T))
    curves = [curve.ravel() for curve in scorer.curves(few, grids).values()]
    margins = scorer.margin(np.vstack([rows, mixed]))
    ours = scorer.link.output(np.concatenate([margins, *curves]))
    altered = np.vstack([mixed, _rows_along(few, grids)])
    own = np.append(output, scoring.output(altered))
    if scoring.model.description.task == "regression" or not scoring.conversion.gives_pd:
        allowed = 1e-4 * output.std() + 1e-5 * np.abs(own)
    else:  # boosters add their leaves in single precision
        clipping = 0 if scorer.exact_shapley else scorer.link.floor
        allowed = 1e-4 * np.minimum(own, 1 - own) + 3e-7 + clipping
        allowed += scorer.rounding(np.vstack([rows, altered]))
    gap = np.abs(ours - own)
    if not (gap <= allowed).all():
        raise Unsupported(f"it differed from the model's own predictions by {np.nanmax(gap):.2g}")
    return float(gap.max())


def _rows_along(rows: Array, grids: dict[int, Array]) -> Array:
    """The rows that `Scorer.curves` stands for, in its order: by feature, row and grid value."""
    parts = []
    for feature, grid in grids.items():
        part = np.repeat(rows, len(grid), axis=0)
        part[:, feature] = np.tile(grid, len(rows))
        parts.append(part)
    return np.vstack(parts)


def _intercept(link: Link, sums: Array, output: Array) -> float:
    """What leaves or terms leave of the model's margin, read where its output is most precise."""
    most_precise = {"identity": 0, "log": 1}.get(link.scale, 0.5)
    row = np.argmin(np.abs(output - most_precise))
    return float(link.margin(output[row]) - sums[row])


def _dense_encoding(scoring: Scoring, population: Array) -> Encoding:
    return find_encoding(scoring, lambda rows: dense(transformed(scoring, rows)), population)


def _tree_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    description = scoring.model.description
    if description.why_trees_unread:
        raise Unsupported(description.why_trees_unread)
    ensemble = description.trees
    if ensemble is None:
        return None
    trees = ensemble.trees
    if not all(tree.is_sound() for tree in trees):
        raise Unsupported("its trees are damaged")
    if (slope := scoring.conversion.slope) != 1:
        trees = [replace(tree, value=slope * tree.value) for tree in trees]

    def split_values(rows: Array) -> Array:
        return ensemble.split_values(transformed(scoring, rows, for_trees=True))

    encoding = find_encoding(scoring, split_values, population)
    zero_is_missing = ensemble.zero_is_missing(transformed(scoring, population[:1]))
    scorer = TreeScorer(trees, 0.0, encoding, Link(link.scale), rows.shape[1], zero_is_missing)
    scorer.base = _intercept(scorer.link, scorer.margin(rows), output)
    return scorer


def _additive_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    coefficients = scoring.model.description.coefficients
    if coefficients is None:
        return None
    encoding = _dense_encoding(scoring, population)
    slopes = scoring.conversion.slope * coefficients
    places = (encoding.owner, np.arange(len(slopes)))
    by_feature = sparse.csr_array((slopes, places), (rows.shape[1], len(slopes)))

    def terms(encoded: Array) -> Array:
        return (by_feature @ encoded.T).T

    if np.isinf(population).any() and not np.isfinite(encoding.apply(population)).all():
        raise Unsupported("some of its terms are infinite")
    link = Link(link.scale)
    intercept = _intercept(link, terms(encoding.apply(rows)).sum(axis=1), output)
    return AdditiveScorer(terms, intercept, encoding, link, rows.shape[1])


def _table_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    tables = scoring.model.description.tables
    if tables is None:
        return None

    def bins(rows: Array) -> Array:
        return dense(transformed(scoring, rows, for_trees=True))

    encoding = find_encoding(scoring, bins, population)
    if any(len(set(encoding.owner[list(columns)])) < len(columns) for columns, _ in tables):
        raise Unsupported("one of its pairs is of two columns of one feature")
    terms = [(columns, scoring.conversion.slope * table) for columns, table in tables]
    scorer = TableScorer(terms, encoding, Link(link.scale), rows.shape[1])
    scorer.base = _intercept(scorer.link, scorer.margin(rows), output)
    return scorer


def _network_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    if scoring.model.description.network is None:
        return None
    (*hidden, (weights, biases)), activation = scoring.model.description.network
    conversion = scoring.conversion
    last = conversion.slope * weights, conversion.slope * biases + conversion.intercept
    layers = [(np.array(one, float), np.array(other, float)) for one, other in (*hidden, last)]
    encoding = _dense_encoding(scoring, population)
    return NetworkScorer(layers, activation, encoding, link, rows.shape[1])


def _average_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    steps, scorings = zip(*scoring.members(), strict=True)
    members = []
    for member in scorings:
        own = member.output(rows)
        builders = _exact_builders(member, Link(member.model.description.scale), own)
        scorer, _, refusal = _first_confirmed(builders, member, rows, own, population)
        if refusal and scorer is None:
            raise Unsupported(refusal)
        if scorer is None or isinstance(scorer, AverageScorer):
            return None
        members.append(scorer)
    return AverageScorer(members, steps, scoring.conversion.apply, link)


def _encoded_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    """Batched calls to the last step alone, with the preprocessing done once."""
    if not scoring.model.description.is_pipeline:
        return None

    def margin(encoded: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):
            value = np.asarray(scoring.model.predict_transformed(encoded), float).ravel()
        return _margin(link, scoring.conversion.apply(value))

    return Scorer(margin, _dense_encoding(scoring, population), link, rows.shape[1])
