"""Dummy columns are explained as the column that they stand for. pandas gives the truth."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, context
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from validator.analysis.scorer import route_of
from validator.errors import InputError


def extract(rows=2000, seed=0, homes=("family", "own", "rent")):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.normal(size=rows), "home": rng.choice(homes, rows)})
    data["home_type"] = rng.choice(["flat", "town house"], rows)
    data["term"] = rng.choice([12, 36, 60], rows)
    risk = -1.5 + 0.6 * data.x - 1.5 * (data.home == "own") + 0.4 * (data.home == "rent")
    return data.assign(default=(rng.random(rows) < expit(risk)).astype(int))


def dummies(data, **options):
    columns = ["home", "home_type", "term"]
    return pd.get_dummies(data.drop(columns="default"), columns=columns, **options)


def fitted(data, model=None, **options):
    X = dummies(data, **options)
    model = (model or LogisticRegression()).fit(X, data.default)
    return model, model.predict_proba(X)[:, 1]


def names(ctx):
    return [feature.name for feature in ctx.features]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("holds", ["raw", "dummies", "both"])
@pytest.mark.parametrize(
    "options", [{}, {"drop_first": True, "dtype": int}, {"dummy_na": True}, {"prefix_sep": "="}]
)
def test_scores_are_the_models_own_and_each_column_is_one_feature(options, holds, suffix):
    data = extract()
    if options.get("dummy_na"):
        data["home"] = data.home.mask(data.x > 1.5)
    model, expected = fitted(data, **options)
    X = dummies(data, **options)
    both = data.join(X.drop(columns="x"))
    given = {"raw": data, "dummies": X.assign(default=data.default), "both": both}[holds]
    getattr(given, f"to_{suffix[1:]}")(f"d{suffix}", index=False)
    ctx = context(model, f"d{suffix}")
    np.testing.assert_allclose(ctx.data.score, expected)
    is_lone_flag = options.get("drop_first") and holds != "raw"
    assert names(ctx) == [
        "x",
        "home",
        "home_type_town house" if is_lone_flag else "home_type",
        "term",
    ]
    assert not ctx.cautions
    assert route_of(ctx).scorer.exact_shapley


@pytest.mark.parametrize("form", ["named", "nameless", "function"])
def test_nobody_is_declined_for_a_level_that_they_lack(form):
    data = extract()
    X = dummies(data)
    model = LogisticRegression().fit(X.to_numpy(float) if form == "nameless" else X, data.default)
    given = (lambda frame: model.predict_proba(frame[X.columns])) if form == "function" else model
    config = {"features": {"home": {"reason": "Housing"}}}
    run = Run(given, X.assign(default=data.default), "reason_codes", config=config)
    assert {row["reason"] for row in run.rows("reason_codes.reasons")} <= {
        "x",
        "Housing",
        "term",
        "home_type",
    }
    assert run.row("reason_codes.reasons", reason="Housing")["any_share"] > 0.9


def test_a_boosters_trees_and_refit_work_on_the_raw_columns():
    data = extract()
    model, expected = fitted(data, lightgbm.LGBMClassifier(n_estimators=5, verbose=-1))
    assert "home_type_town_house" in model.booster_.feature_name()
    ctx = context(model, data)
    assert "tree" in route_of(ctx).scorer.route
    refit = ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(len(data)))
    np.testing.assert_allclose(refit.output(ctx.data.X), expected)


def test_one_sample_may_hold_the_column_and_the_other_its_dummies():
    data = extract()
    model, _ = fitted(data)
    ctx = context(model, data, reference=dummies(data).assign(default=data.default))
    np.testing.assert_array_equal(ctx.data.X, ctx.reference.X)
    ctx = context(model, dummies(data).assign(default=data.default), reference=data)
    np.testing.assert_array_equal(ctx.data.X, ctx.reference.X)


def test_a_level_that_is_absent_or_new_is_disclosed():
    model, _ = fitted(extract(), drop_first=True)
    fewer = context(model, extract(homes=("family", "own")))
    assert "No row of 'home' holds the level of 'home_rent'" in fewer.cautions[0]
    more = context(model, extract(homes=("family", "own", "rent", "tent")))
    assert "that the model never saw ('tent')" in more.cautions[0]


def test_a_level_that_may_have_been_renamed_is_asked_about():
    model, _ = fitted(extract())
    renamed = extract(homes=("family", "own", "tenant"))
    with pytest.raises(InputError, match="'home_rent'.*features.home.levels"):
        context(model, renamed)
    config = {"features": {"home": {"levels": ["family", "own", "rent"]}}}
    expected = model.predict_proba(
        dummies(renamed).rename(columns={"home_tenant": "home_rent"}).assign(home_rent=0)
    )
    np.testing.assert_allclose(context(model, renamed, config=config).data.score, expected[:, 1])


@pytest.mark.parametrize("derived", ["home_woe", "x_squared", "x_1"])
def test_a_derived_feature_is_never_taken_for_a_dummy(derived):
    data = extract().assign(x=lambda data: (10 * data.x).round())
    X = dummies(data).assign(**{derived: data.x**2})
    model = booster(X.assign(default=data.default), list(X.drop(columns="x")), n_estimators=2)
    with pytest.raises(InputError, match="model.prepare"):
        context(model, data)


def test_flags_that_only_share_a_prefix_stay_apart():
    data = extract()
    rng = np.random.default_rng(1)
    X = dummies(data).assign(home_phone=rng.random(len(data)) < 0.5)
    X["doc_a"] = data.index < 20  # too rare for their exclusion to show anything
    X["doc_b"] = data.index >= len(data) - 20
    ctx = context(LogisticRegression().fit(X, data.default), X.assign(default=data.default))
    assert {"home_phone", "doc_a", "doc_b", "home", "home_type"} <= set(names(ctx))


def test_a_dummy_that_the_config_describes_stays_a_feature():
    data = extract()
    model, _ = fitted(data)
    features = {"home_own": {"direction": "decreasing"}, "term_12": {"label": "Short"}}
    ctx = context(model, dummies(data).assign(default=data.default), config={"features": features})
    assert {"home_own", "term"} <= set(names(ctx))


@pytest.mark.parametrize(
    ("trained", "given", "cleaning"),
    [
        (["A", "A-", "B"], ["A", "B"], None),
        (["A+", "B", "C"], ["A+", "B", "C"], r"(?!)"),
        (["", "own", "rent"], ["", "own", "rent"], "keep all"),
        (["2 years", "10+ years", "< 1 year"], ["2 years", "10+ years", "< 1 year"], r"\W"),
        (["1 year", "10+ years", "< 1 year"], ["1 year", "10+ years", "< 1 year"], r"[<\[\]]"),
    ],
)
def test_levels_that_differ_only_in_punctuation(trained, given, cleaning):
    def inputs(data):
        cells = pd.Categorical(data.home, trained)
        X = pd.get_dummies(data[["x"]].assign(home=cells), drop_first=cleaning != "keep all")
        return X.rename(columns=lambda name: re.sub(cleaning or "(?!)", "", name))

    data = extract(homes=trained)
    model = LogisticRegression().fit(inputs(data), data.default)
    now = extract(homes=given)
    np.testing.assert_allclose(
        context(model, now).data.score, model.predict_proba(inputs(now))[:, 1]
    )


def test_dummies_of_a_column_that_was_changed_first_are_not_guessed():
    data = extract()
    data["home"] = data.home.mask(data.x > 1)
    model, _ = fitted(data.fillna({"home": "unknown"}), drop_first=True)
    with pytest.raises(InputError, match="'home_unknown', with which its empty cells may"):
        context(model, data)
    flags = data[["x"]].assign(term_12=data.term >= 12, term_60=data.term >= 60)
    with pytest.raises(InputError, match="thresholds"):
        context(LogisticRegression().fit(flags, data.default), data)


def test_none_in_a_text_file_may_be_the_base_level():
    data = extract(homes=("None", "Own", "Rent"))
    data["home"] = data.home.mask(data.x > 1)
    model, expected = fitted(data, drop_first=True, dummy_na=True)
    data.to_csv("d.csv", index=False)
    with pytest.raises(InputError, match="'None' could be a missing value"):
        context(model, "d.csv")
    config = {"features": {"home": {"levels": ["None", "Own", "Rent"]}}}
    np.testing.assert_allclose(context(model, "d.csv", config=config).data.score, expected)


def test_a_direction_for_a_dummy_that_is_built_is_not_dropped():
    data = extract()
    config = {"features": {"home_rent": {"direction": "decreasing"}}}
    with pytest.raises(InputError, match="Describe features.home instead"):
        context(fitted(data)[0], data, config=config)


def test_samples_and_runs_agree_whichever_form_the_extract_has():
    data = extract(800, homes=["family"] * 17 + ["own"] * 2 + ["rent"])
    model, _ = fitted(data, drop_first=True)
    held = dummies(data, drop_first=True).assign(default=data.default)
    for first, second in ((data, held), (held, data)):
        ctx = context(model, first, reference=second)
        np.testing.assert_array_equal(ctx.data.X, ctx.reference.X)
        twice = pd.concat([second, second])  # the same shares, in another sample
        run = Run(model, twice, "drift", baseline=Run(model, first, "drift"))
        assert run.row("drift.features", feature="home")["psi"] == pytest.approx(0, abs=1e-9)
