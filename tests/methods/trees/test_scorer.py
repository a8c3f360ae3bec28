"""The engine against the generic route, which only ever calls the model."""

import numpy as np
from helpers import Run, booster, borrowers, context, fit, linear
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from validator.analysis.scorer import route_of
from validator.host.libraries.xgboost import boosters as xgboost_library
from validator.methods.interactions import h_statistics
from validator.methods.links import Link
from validator.methods.reversals import reversals
from validator.methods.scorers import Encoding, Scorer
from validator.methods.trees.scorer import TreeScorer
from validator.methods.trees.tree import Tree

VALUES = np.array([-1, 0, 1, 2, 3, np.nan])  # thresholds are among them
LINK = Link("log-odds")
# Feature 0 is rescaled, 1 and 2 are as they are, and 3 is one-hot encoded.
ENCODING = Encoding(
    lambda X: np.column_stack([2 - X[:, 0], X[:, 1], X[:, 2], X[:, 3] == 0, X[:, 3] == 1]),
    np.array([0, 1, 2, 3, 3]),
)


def random_tree(rng, depth):
    nodes, sets = [], {}

    def grow(depth):
        n = len(nodes)
        column = rng.integers(5)
        threshold = rng.choice([-1, 0, 0.5, 1, 2, np.inf])
        missing_left = rng.random() < 0.5
        nodes.append([-1, -1, column, threshold, missing_left, rng.normal()])
        if depth and rng.random() < 0.85:
            if nodes[n][2] == 2:
                sets[n] = np.flatnonzero(rng.random(3) < 0.5).tolist()
            nodes[n][:2] = grow(depth - 1), grow(depth - 1)
        return n

    grow(depth)
    return Tree(*map(np.array, zip(*nodes, strict=True)), sets)


def walk(tree, encoded):
    """The rule in Tree's docstring, written plainly."""
    at = np.zeros(len(encoded), int)
    for n in np.flatnonzero(tree.left >= 0):
        x = encoded[:, tree.column[n]]
        left = np.where(
            np.isnan(x),
            tree.missing_left[n],
            np.isin(x, tree.left_sets[n]) if n in tree.left_sets else x <= tree.threshold[n],
        )
        at = np.where(at == n, np.where(left, tree.left[n], tree.right[n]), at)
    return tree.value[at]


@st.composite
def ensembles(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    trees = [random_tree(rng, draw(st.integers(0, 6))) for _ in range(draw(st.integers(1, 5)))]
    plain = Scorer(
        lambda encoded: 0.3 + sum(walk(tree, encoded) for tree in trees), ENCODING, LINK, 4
    )
    return (
        TreeScorer(trees, 0.3, ENCODING, LINK, 4),
        plain,
        rng.choice(VALUES, (draw(st.integers(2, 70)), 4)),
        rng,
    )


@given(ensembles(), st.integers(1, 130))
def test_mixtures_of_two_rows(case, subsets):
    engine, plain, rows, rng = case
    encoded, present = ENCODING.apply(rows), rng.random((subsets, 4)) < 0.5
    given_rows = encoded[0], encoded[1:], present
    np.testing.assert_allclose(
        engine.mixtures(*given_rows), plain.mixtures(*given_rows), atol=1e-10
    )


@given(ensembles())
def test_scores_curves_and_swaps(case):
    engine, plain, rows, rng = case
    assert engine.margin(rows) == approx(plain.margin(rows))
    grids = {0: VALUES[:5], 1: VALUES, 2: rng.permutation(VALUES), 3: VALUES[1:4]}
    grids.pop(rng.integers(5), None)
    for ours, theirs in zip(
        engine.curves(rows, grids).values(), plain.curves(rows, grids).values(), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-10)
    donors = [rng.choice(VALUES, rows.shape) for _ in range(3)]
    np.testing.assert_allclose(
        engine.swapped(rows, donors), plain.swapped(rows, donors), atol=1e-10
    )


@given(ensembles(), st.booleans())
def test_shap_values(case, walked_in_pairs):
    engine, plain, rows, _ = case
    engine.deep[::2] = walked_in_pairs
    ours, base = engine.shapley(rows[:3], rows)
    theirs, their_base = plain.shapley(rows[:3], rows)
    np.testing.assert_allclose(ours, theirs, atol=1e-7)
    assert base == approx(their_base)


@given(ensembles())
def test_h_statistics(case):
    engine, plain, rows, _ = case
    ours, theirs = h_statistics(engine, rows), h_statistics(plain, rows)
    assert ours.overall_strength == approx(theirs.overall_strength, abs=1e-8)
    assert dict(zip(ours.pairs, ours.pair_strength, strict=True)) == approx(
        dict(zip(theirs.pairs, theirs.pair_strength, strict=True)), abs=1e-8
    )


def ladder(depth, rng):
    leaves = np.full(depth + 1, -1)
    left = np.append(np.arange(1, depth + 1), leaves)
    right = np.append(np.arange(depth) + depth + 1, leaves)
    size = len(left)
    return Tree(
        left,
        right,
        np.arange(size) % depth,
        np.full(size, 1.5),
        np.ones(size, bool),
        rng.normal(size=size),
    )


def test_one_long_path_costs_no_rows_and_keeps_shap_exact():
    depth, rng = 26, np.random.default_rng(1)
    engine = TreeScorer([ladder(depth, rng)], 0, Encoding.identity(depth), LINK, depth)
    assert engine.shapley_sizes() == (20_000, 20_000)
    rows, background = rng.normal(size=(2, 200, depth))
    by_patterns, _ = engine.shapley(rows, background)
    engine.deep[:] = True
    assert by_patterns == approx(engine.shapley(rows, background)[0], abs=1e-12)


def test_h_is_exact_for_a_path_of_many_features():
    depth, rng = 24, np.random.default_rng(0)
    tree = ladder(depth, rng)
    same, rows = Encoding.identity(depth), rng.normal(size=(60, depth))
    ours = h_statistics(TreeScorer([tree], 0, same, LINK, depth), rows)
    theirs = h_statistics(Scorer(lambda encoded: walk(tree, encoded), same, LINK, depth), rows)
    assert len(ours.pairs) == 276
    assert ours.overall_strength == approx(theirs.overall_strength, abs=1e-8)
    strength = dict(zip(ours.pairs, ours.pair_strength, strict=True))
    assert [strength[pair] for pair in theirs.pairs] == approx(theirs.pair_strength, abs=1e-8)


@given(ensembles())
def test_a_proof_is_never_false_and_test_points_miss_nothing(case):
    engine, plain, rows, rng = case
    fine, ends = np.arange(-2, 4.01, 0.25), np.array([-2.0, 4.0])
    everywhere = np.stack(np.meshgrid(*[VALUES] * 4), axis=-1).reshape(-1, 4)[::5]
    points = engine.test_points(rows[0], {0: ends, 1: ends}, set())
    for direction in (1, -1):
        found = reversals(plain, everywhere, {0: fine, 1: fine}, {0: direction, 1: direction})
        exact = reversals(engine, everywhere, points, {0: direction, 1: direction})
        for j, proved in engine.proved_directions(rows[0], {0: fine, 1: fine}).items():
            assert exact[j][:, 0] == approx(found[j][:, 0], abs=1e-9)
            assert direction not in proved or not found[j][:, 0].any()


def test_a_reversal_that_no_borrower_sits_in_is_found():
    def truth(X):
        return linear(X) - 9 * X.a.between(0.5, 0.55)

    model = booster(borrowers(30_000, truth), max_depth=5, max_bin=1024)
    data = borrowers(500, seed=1).query("not 0.45 < a < 0.6")
    run = Run(model, data, "monotonicity", config={"features": {"a": {"direction": "increasing"}}})
    assert run.row("monotonicity.features", feature="a")["mean_reversal"] > 0.1


def test_a_misread_model_takes_the_generic_route_and_says_so(monkeypatch):
    read_trees = xgboost_library.read_trees

    def misread(*arguments):
        read = read_trees(*arguments)
        read.trees[-1].value[:] *= 1.05
        return read

    monkeypatch.setattr(xgboost_library, "read_trees", misread)
    data = borrowers(500)
    route = Run(booster(data), data, "pdp_ale").results.run.route
    assert (
        route.startswith("batched calls") and "differed from the model's own predictions" in route
    )


def test_preprocessing_that_combines_features_takes_the_generic_route():
    data = borrowers(500)
    model = fit(make_pipeline(PCA(), XGBClassifier(n_estimators=5)), data)
    assert "combines features" in route_of(context(model, data)).description
