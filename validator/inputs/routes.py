"""Chooses the fastest scorer that reproduces the model's own predictions on real and on altered rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from validator.errors import brief
from validator.formats import real
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, quantiles
from validator.methods.links import Link
from validator.methods.scorers import AdditiveScorer, Encoding, Scorer
from validator.methods.trees.scorer import TreeScorer
from validator.model.scikit import predictor
from validator.model.trees import Unsupported, dense, read_trees

MOST_ENCODED_COLUMNS = 3_000
FLOOR = 1e-4  # for an opaque model whose output reaches 0 or 1


@dataclass
class Route:
    scorer: Scorer
    description: str
    columns: Encoding | None = (
        None  # of the last step's input, where preprocessing acts column by column
    )


def generic_scorer(scoring: Scoring, output: Array) -> Scorer:
    width = len(scoring.schema.features)
    link = Link(scoring.model.scale, FLOOR if output.min() <= 0 or output.max() >= 1 else 1e-12)
    return Scorer(
        lambda rows: _margin(link, scoring.output(rows)), Encoding.identity(width), link, width
    )


def _margin(link: Link, output: Array) -> Array:
    return link.margin(
        np.where(np.isinf(output), np.nan, output)
    )  # the link would clip it to a certainty


def choose_route(scoring: Scoring, rows: Array, output: Array, population: Array) -> Route:
    """`output` is the model's own on `rows`; `population` holds every value that checks may put in."""
    generic = generic_scorer(scoring, output)
    refusal = ""
    exact = product((_tree_scorer, _additive_scorer), _links(generic.link, output))
    for build, link in (*exact, (_encoded_scorer, generic.link)):
        try:
            scorer = build(scoring, link, rows, output, population)
            if scorer is None:
                continue
            gap = _confirm(scorer, scoring, rows, output)
        except (
            Exception
        ) as error:  # libraries change their insides; the generic route does not depend on them
            refusal = refusal or (
                str(error)
                if isinstance(error, Unsupported)
                else f"reading it failed ({brief(error)})"
            )
            continue
        bound = real(10 ** np.ceil(np.log10(max(gap, 1e-6))))
        agreement = f", which matched the model's own predictions to within {bound} on real and altered rows"
        return Route(
            scorer,
            scorer.route + agreement + _because("" if scorer.exact_shapley else refusal),
            scorer.encoding,
        )
    plain = scoring.model.transform is None or scoring.model.final is None
    return Route(generic, generic.route + _because(refusal), generic.encoding if plain else None)


def _links(stated: Link, output: Array) -> list[Link]:
    """A regression may add up on another scale, as a gamma or a fractional one does. Its predictions show which."""
    if stated.scale != "identity" or output.min() <= 0:
        return [stated]
    return [stated, Link("log"), *[Link("log-odds")] * bool(output.max() < 1)]


def _because(refusal: str) -> str:
    return f"; no exact route is used because {refusal}" if refusal else ""


def _confirm(scorer: Scorer, scoring: Scoring, rows: Array, output: Array) -> float:
    rng = np.random.default_rng(0)
    mixed = rng.permuted(rows[rng.integers(len(rows), size=500)], axis=0)
    few = rows[rng.integers(len(rows), size=max(2, min(20, 1000 // rows.shape[1])))]
    grids = dict(enumerate(mixed[:3].T))
    one_changed = np.tile(few[None, :, None, :], (len(grids), 1, 3, 1))
    for j, grid in grids.items():
        one_changed[j, :, :, j] = grid
    swept = np.concatenate([curve.ravel() for curve in scorer.curves(few, grids).values()])
    ours = scorer.link.output(np.concatenate([scorer.margin(np.vstack([rows, mixed])), swept]))
    own = np.append(
        output, scoring.output(np.vstack([mixed, one_changed.reshape(-1, rows.shape[1])]))
    )
    if scoring.model.task == "regression":
        allowed = 1e-4 * output.std() + 1e-5 * np.abs(own)
    else:  # boosters add their leaves in single precision
        allowed = (
            1e-4 * np.minimum(own, 1 - own)
            + 3e-7
            + (0 if scorer.exact_shapley else scorer.link.floor)
        )
    gap = np.abs(ours - own)
    if not (gap <= allowed).all():
        raise Unsupported(f"it differed from the model's own predictions by {np.nanmax(gap):.2g}")
    return float(gap.max())


def _encoding(scoring: Scoring, prepare: Callable[[Any], Array], population: Array) -> Encoding:
    transform = scoring.model.transform or (lambda frame: frame)

    def apply(rows: Array) -> Array:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return prepare(transform(scoring.schema.frame(rows)))

    base = population[:1]
    start = apply(base)
    if start.shape[1] > MOST_ENCODED_COLUMNS:
        raise Unsupported(f"its preprocessing makes more than {MOST_ENCODED_COLUMNS:,} columns")
    probes = []
    for feature, column in zip(scoring.schema.features, population.T, strict=True):
        values = np.unique(column)
        if not feature.categorical and len(values) > 64:
            present = column[np.isfinite(column)]
            across = values[
                np.searchsorted(values, np.linspace(present.min(), present.max(), 32)[1:-1])
            ]
            values = np.concatenate(
                [quantiles(present, np.linspace(0, 1, 32)), across, values[:4], values[-2:]]
            )
        probes.append(values[: 2 * MOST_ENCODED_COLUMNS])
    altered = np.repeat(base, sum(map(len, probes)), axis=0)
    feature_of = np.repeat(np.arange(len(probes)), list(map(len, probes)))
    altered[np.arange(len(altered)), feature_of] = np.concatenate(probes)
    moved = np.zeros((len(probes), start.shape[1]), bool)
    np.logical_or.at(moved, feature_of, _differs(apply(altered), start))
    encoding = Encoding(apply, moved.argmax(axis=0))
    if (moved.sum(axis=0) > 1).any() or not _separable(encoding, population, probes):
        raise Unsupported("its preprocessing combines features")
    return encoding


def _separable(encoding: Encoding, population: Array, probes: list[Array]) -> bool:
    """Whether mixing encoded rows equals encoding mixed rows. One row cannot show it: a product with zero is zero."""
    rng = np.random.default_rng(0)
    real = population[rng.integers(len(population), size=(2, 1000))]
    rare = np.stack(
        [rng.choice(values, (2, 1000)) for values in probes], axis=2
    )  # each value equally often
    first, second = np.concatenate([real, rare], axis=1)
    taken = rng.random(first.shape) < 0.5
    encoded = np.split(
        encoding.apply(np.vstack([first, second, np.where(taken, first, second)])), 3
    )
    return not _differs(
        np.where(taken[:, encoding.owner], encoded[0], encoded[1]), encoded[2]
    ).any()


def _differs(encoded: Array, start: Array) -> Array:
    return (encoded != start) & ~(np.isnan(encoded) & np.isnan(start))


def _intercept(link: Link, sums: Array, output: Array) -> float:
    """What the leaves or terms leave of the model's margin, read where its output is most precise."""
    row = np.argmin(np.abs(output - {"identity": 0, "log": 1}.get(link.scale, 0.5)))
    return float(link.margin(output[row]) - sums[row])


def _tree_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    read = read_trees(scoring.model.final)
    if read is None:
        return None
    trees = (
        [replace(tree, value=-tree.value) for tree in read.trees] if scoring.flipped else read.trees
    )
    encoding = _encoding(scoring, read.prepare, population)
    scorer = TreeScorer(trees, 0.0, encoding, Link(link.scale), rows.shape[1], read.zero_is_missing)
    scorer.base = _intercept(scorer.link, scorer.margin(rows), output)
    return scorer


def _additive_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    if scoring.model.coefficients is None:
        return None
    encoding = _encoding(scoring, dense, population)
    slopes = scoring.model.coefficients * (-1 if scoring.flipped else 1)
    by_feature = sparse.csr_array(
        (slopes, (encoding.owner, np.arange(len(slopes)))), (rows.shape[1], len(slopes))
    )

    def terms(encoded: Array) -> Array:
        return (by_feature @ encoded.T).T

    link = Link(link.scale)
    if np.isinf(population).any() and not np.isfinite(encoding.apply(population)).all():
        raise Unsupported("some of its terms are infinite")
    intercept = _intercept(link, terms(encoding.apply(rows)).sum(axis=1), output)
    return AdditiveScorer(terms, intercept, encoding, link, rows.shape[1])


def _encoded_scorer(
    scoring: Scoring, link: Link, rows: Array, output: Array, population: Array
) -> Scorer | None:
    """Batched calls to the last step alone, with the preprocessing done once."""
    model = scoring.model
    if "pipeline" not in model.kind:
        return None
    predict = predictor(model.final, model.task == "classification")

    def head(encoded: Array) -> Array:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = np.asarray(predict(encoded), float).ravel()
        return _margin(link, 1 - value if scoring.flipped else value)

    return Scorer(head, _encoding(scoring, dense, population), link, rows.shape[1])
