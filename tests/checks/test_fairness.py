import numpy as np
import pandas as pd
import pytest
from helpers import Run, borrowers, linear, logistic, relabel, true_pd
from pytest import approx
from scipy import stats
from scipy.special import expit
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests

DATA = borrowers(6000)


def fairness(groups, pds, model=None, **columns):
    data = DATA.assign(group=groups, pd=pds, **columns)
    config = {"data": {"protected": ["group"]}, "decision": {"cutoff": 0.3}, "model": model or {}}
    return Run(data, None, "fairness", score="pd", config=config)


def approved(share):
    """PDs under the cut-off for just this share of any run of a hundred rows."""
    return np.where(DATA.index % 100 < 100 * share, 0.1, 0.5)


RNG = np.random.default_rng(0)


def test_fairness():
    group = np.where(DATA.a + 0.5 * np.random.default_rng(5).normal(size=len(DATA)) > 0.3, "f", "m")
    run = Run(
        true_pd,
        DATA.assign(sex=group),
        "fairness",
        config={"data": {"protected": ["sex", "c"]}, "decision": {"cutoff": 0.3}},
    )
    approved = (true_pd(DATA) <= 0.3).groupby(group).mean()
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(
        approved.f / approved.m
    )
    assert {"approval-ratio:sex / f", "protected-proxy:sex / a", "protected-input:c"} <= run.raised
    assert "protected-input:sex" not in run.raised


@pytest.mark.parametrize("name", [lambda number: f"n{number}", lambda number: number % 20])
def test_no_group_is_dropped_or_merged(name):
    groups = [name(number) for number in DATA.index // 100]
    run = fairness(groups, np.where(np.array(groups) == groups[-1], 0.5, approved(0.8)))
    assert run.raised == {f"approval-ratio:group / {groups[-1]}"}
    assert len(run.rows("fairness.groups")) == len(set(groups))


@pytest.mark.parametrize("blank", [None, "", "Unknown", "Prefer not to say", "N/A"])
def test_the_unrecorded_are_no_benchmark(blank):
    groups = np.array(["f", "m", blank], object)[DATA.index // 2000]
    run = fairness(groups, approved(np.array([0.57, 0.6, 1])[DATA.index // 2000]))
    assert not run.raised
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(0.95)


def test_a_small_group_is_the_benchmark_if_it_is_clearly_the_most_approved():
    run = fairness(
        np.where(DATA.index < 200, "few", "many"), approved(np.where(DATA.index < 200, 0.95, 0.6))
    )
    assert run.row("fairness.groups", group="many")["approval_ratio"] == approx(0.6 / 0.95)


@pytest.mark.parametrize("share", [0.04, 0.01])
@pytest.mark.parametrize("kind", ["number", "postcode"])
def test_the_proxy_of_a_small_minority(share, kind):
    minority = DATA.index < share * len(DATA)
    groups = np.where(minority, "few", np.where(DATA.index % 2, "x", "y"))
    postcodes = (
        np.where(minority, 1000 + DATA.index % 8, DATA.index % 151).astype(str).astype(object)
        + "AB"
    )
    proxy = DATA.d + 3 * minority if kind == "number" else postcodes
    run = fairness(groups, RNG.random(len(DATA)) / 3, {"features": ["a", "proxy"]}, proxy=proxy)
    is_exact = kind == "postcode"
    assert run.raised - {"protected-input:group"} == {"protected-proxy:group / proxy"}
    assert ("protected-input:group" in run.raised) == is_exact
    assert run.row("fairness.proxies", feature="proxy")["group"] == "few"


def test_a_column_is_both_a_segment_and_protected():
    config = {"data": {"segments": ["age"], "protected": ["age"]}}
    run = Run(logistic(), DATA.assign(age=20 + DATA.index % 35), "segments,fairness", config=config)
    assert (len(run.rows("segments.declared")), len(run.rows("fairness.groups"))) == (35, 5)


@pytest.mark.parametrize("majority", ["None", "No known disability", None])
def test_a_majority_whose_name_sounds_like_a_blank(majority):
    disabled = DATA.index < 600
    run = fairness(np.where(disabled, "Disabled", majority), approved(np.where(disabled, 0.4, 0.8)))
    assert run.row("fairness.groups", group="Disabled")["approval_ratio"] == approx(0.5)


def test_a_group_of_twenty_that_nobody_approves():
    few = DATA.index < 20
    assert fairness(np.where(few, "few", "many"), np.where(few, 0.5, 0.1)).raised == {
        "approval-ratio:group / few"
    }


def test_approval_tests_are_holm_corrected_across_the_protected_columns():
    row = np.arange(900)
    shares = np.array([0.8, 0.72, 0.75])[row // 300]
    data = pd.DataFrame({"pd": np.where(row % 100 < 100 * shares - 0.5, 0.1, 0.5)})
    data["region"] = np.array(["n", "s", "w"])[row // 300]
    data["sex"] = np.where(row < 400, "m", "f")
    config = {"data": {"protected": ["region", "sex"]}, "decision": {"cutoff": 0.3}}
    run = Run(data, None, "fairness", score="pd", config=config)

    def against(column, group, benchmark):
        counts = pd.crosstab(data[column], data.pd > 0.3)
        return Table2x2(counts.loc[[group, benchmark]].to_numpy())

    tables = [against("region", "s", "n"), against("region", "w", "n"), against("sex", "f", "m")]
    # Of three regions any could have been the benchmark: three one-sided tests in place of two.
    pairs = zip(tables, [1.5, 1.5, 1], strict=True)
    raw = [choices * table.test_nominal_association().pvalue for table, choices in pairs]
    for group, p_value in zip("swf", multipletests(raw, method="holm")[1], strict=True):
        assert run.row("fairness.groups", group=group)["p_value"] == approx(p_value, rel=0.02)
    women = run.row("fairness.groups", group="f")
    interval = (women["approval_ratio_low"], women["approval_ratio_high"])
    assert interval == approx(tables[2].riskratio_confint(), abs=0.003)


def test_approval_rates_are_weighted():
    data = DATA.assign(group=np.where(DATA.index < 3000, "f", "m"), pd=approved(0.5))
    data["w"] = np.where((data.group == "f") & (data.pd > 0.3), 3, 1)
    config = {"data": {"protected": ["group"], "weight": "w"}, "decision": {"cutoff": 0.3}}
    run = Run(data, None, "fairness", score="pd", config=config)
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(0.25 / 0.5)


def test_a_group_of_twenty_cannot_pass():
    run = fairness(np.where(DATA.index < 20, "few", "many"), np.where(DATA.index < 5900, 0.1, 0.5))
    assert run.status("approval-ratio:group / few") == "not_assessed"


def test_a_small_group_that_leads_by_chance_is_no_benchmark():
    few = DATA.index < 100
    run = fairness(np.where(few, "few", "many"), approved(np.where(few, 0.75, 0.7)))
    assert run.row("fairness.groups", group="many")["approval_ratio"] == 1


def test_a_band_that_is_largely_unscored_is_named_by_its_range_and_nothing_passes():
    ages = 20 + DATA.index // 120
    run = fairness(ages, np.where((ages < 25) & (DATA.index % 4 > 0), np.nan, approved(0.8)))
    youngest = run.row("fairness.groups", group="band 1 of 5")["range"]
    assert f"Much of group {youngest} has no score" in run.checks["fairness"].doubt
    assert not run.findings.count("pass")


def people(rows=6000):
    rng = np.random.default_rng(7)
    shares = [0.69, 0.2, 0.1, 0.008, 0.002]
    return borrowers(rows).assign(
        race=rng.choice(list("wbhan"), rows, p=shares),
        sex=rng.choice(["f", "m"], rows),
        age=(18 + rng.gamma(4, 6, rows)).clip(max=90).astype(int),
        u=rng.random(rows),
        z=rng.normal(size=rows),
    )


PEOPLE = people()
EVIDENCE = dict(zip("wbhan", [0.1, -0.3, -0.2, 0.4, 0.0], strict=True))


def with_inputs(protected, data=PEOPLE, rules=None, settings=None, **inputs):
    """A model of the usual features and these."""
    config = {
        "data": {"protected": [protected], **(settings or {})},
        "model": {"features": ["a", "b", "c", *inputs]},
    }
    return Run(true_pd, data.assign(**inputs), "fairness", config=config, rules=rules)


RECODINGS = {
    "dummy": ("race", lambda X: (X.race == "w") * 1),
    "rare dummy": ("race", lambda X: (X.race == "n") * 1),
    "codes": ("race", lambda X: pd.factorize(X.race)[0]),
    "merged": ("race", lambda X: X.race.isin(["b", "h"]) * 1),
    "renamed": ("race", lambda X: X.race.str.upper()),
    "evidence": ("race", lambda X: X.race.map(EVIDENCE)),
    "by fold": ("race", lambda X: X.race.map(EVIDENCE) + 0.002 * (X.index % 5)),
    "jittered": ("race", lambda X: X.race.map(EVIDENCE) + 0.002 * X.z),
    "gaps": ("sex", lambda X: ((X.sex == "f") * 1).mask(X.u < 0.2)),
    "imputed": ("sex", lambda X: np.where(X.u < 0.08, 0.5, X.sex == "f")),
    "slips": ("sex", lambda X: ((X.sex == "f") ^ (X.u < 0.02)) * 1),
    "slips in a minority": ("race", lambda X: ((X.race == "h") ^ (X.u < 0.01)) * 1),
    "with marital status": ("sex", lambda X: X.sex + (X.index % 3).astype(str)),
    "amount": ("sex", lambda X: (X.sex == "f") * np.exp(X.z)),
    "signed amount": ("sex", lambda X: (X.sex == "f") * X.z),
    "amount of some": ("sex", lambda X: ((X.sex == "f") & (X.u < 0.2)) * np.exp(X.z)),
    "blank for one": ("sex", lambda X: X.z.where(X.sex == "f")),
    "bands": ("age", lambda X: np.digitize(X.age, [25, 35, 50])),
    "bands as text": ("age", lambda X: pd.cut(X.age, [0, 27, 44, 99]).astype(str)),
    "old": ("age", lambda X: (X.age >= 75) * 1),
    "young": ("age", lambda X: ((X.age < 25) ^ (X.u < 0.003)) * 1),
    "birth year": ("age", lambda X: 2024 - X.age - (X.u < 0.5)),
    "days": ("age", lambda X: np.where(X.index % 100, -365.25 * (X.age + X.u), 0)),
    "bands with slips": ("age", lambda X: np.where(X.u < 0.02, 0, X.age // 15)),
    "parabola": ("age", lambda X: (X.age - 40) ** 2),
    "pension": ("age", lambda X: ((X.age >= 62) & (X.u < 0.7)) * np.exp(X.z)),
}
OTHERS = {
    "constant": ("sex", lambda X: 1),
    "blank": ("sex", lambda X: np.nan),
    "noisy flag": ("sex", lambda X: ((X.sex == "f") ^ (X.u < 0.06)) * 1),
    "noisy amount": ("sex", lambda X: 4 * (X.sex == "f") + X.z),
    "noisy minority": ("race", lambda X: 4 * (X.race == "h") + X.z),
    "rare flag in the majority": ("race", lambda X: ((X.race == "w") & (X.u < 0.03)) * 1),
    "single row": ("race", lambda X: (X.index == (X.race == "n").idxmax()) * 1),
    "unique number": ("race", lambda X: X.index * 7 % 6001),
    "unique text": ("sex", lambda X: "k" + (X.index % 5500).astype(str)),
    "experience": ("age", lambda X: (X.age - 20 + 4 * X.z).round().clip(0)),
    "retired": ("age", lambda X: (X.age + 4 * X.z > 65) * 1),
}


@pytest.mark.parametrize("case", [*RECODINGS, *OTHERS])
def test_an_input_that_recodes_a_protected_column(case):
    protected, recode = (RECODINGS | OTHERS)[case]
    row = with_inputs(protected, x=recode).row("fairness.inputs")
    expected = (True, "x") if case in RECODINGS else (False, None)
    assert (row["used_as_input"], row["inputs"]) == expected


def test_dummies_fail_regulation_b_by_name():
    dummies = {f"is_{race}": (PEOPLE.race == race) * 1 for race in "bh"}
    run = with_inputs("race", rules="us-regulation-b", **dummies)
    finding = next(found for found in run.findings.findings if found.id == "protected-input:race")
    assert (finding.status, finding.features) == ("fail", ["is_b", "is_h"])
    assert "is_b and is_h" in finding.message


def test_a_borrowers_lasting_value_is_no_recoding():
    panel = PEOPLE.loc[PEOPLE.index % 150].reset_index(names="firm")
    run = with_inputs("sex", panel, settings={"id": "firm"}, size=panel.z)
    assert run.row("fairness.inputs")["used_as_input"] is False


def test_the_joint_proxy_of_five_weak_features_has_the_auc_of_their_sum():
    noise = np.random.default_rng(2).normal(size=(5, len(PEOPLE)))
    inputs = {f"x{j}": noise[j] + 0.6 * (PEOPLE.sex == "f") for j in range(5)}
    run = with_inputs("sex", **inputs)
    row = run.row("fairness.joint_proxies")
    assert row["joint_proxy_auc"] == approx(stats.norm.cdf(0.6 * np.sqrt(5 / 2)), abs=0.015)
    assert set(run.checks["fairness"].features_of["sex / several features"]) == set(inputs)
    assert not run.raised & {f"protected-proxy:sex / {name}" for name in inputs}


@pytest.mark.parametrize(
    "second",
    [
        lambda X: X.z + 0.3 * (X.sex == "f") + 0.1 * X.d,
        lambda X: np.exp(X.z + 0.3 * (X.sex == "f") + 0.1 * X.d),
        lambda X: np.where(X.sex == "f", 1, -1) * np.sign(X.z) * X.u,
    ],
    ids=["difference", "ratio", "signs"],
)
def test_two_features_that_tell_only_together(second):
    row = with_inputs("sex", x=PEOPLE.z, y=second).row("fairness.joint_proxies")
    assert row["joint_proxy_auc"] > 0.95 and row["features"] in ("x and y", "y and x")


def test_many_features_of_noise_are_no_joint_proxy():
    noise = np.random.default_rng(2).normal(size=(60, 600))
    run = with_inputs("race", PEOPLE[:600], **{f"x{j}": noise[j] for j in range(60)})
    assert run.row("fairness.joint_proxies")["joint_proxy_auc"] < 0.6


@pytest.mark.parametrize(
    ("errors", "off"),
    [
        ({"w": 0.7, "b": 0.7, "h": 0.7}, ""),
        ({"w": 0, "b": 0.7, "h": 0}, "b"),
        ({"w": 0.7, "b": 0, "h": 0}, "w"),
        ({"w": 0, "b": -0.7, "h": -0.7}, "bh"),
        ({"w": 0.7, "b": 0.7, "h": 1.4}, "h"),
    ],
)
def test_only_the_groups_whose_pds_are_off_have_odds_far_from_one(errors, off):
    data = people(30_000).query("race in ['w', 'b', 'h']")
    data = relabel(data, lambda X: -1.5 + 0.1 * X.a + X.race.map(errors))
    data["pd"] = expit(-1.5 + 0.1 * data.a)
    run = Run(data, None, "fairness", score="pd", config={"data": {"protected": ["race"]}})
    shared = min(errors.values(), key=abs)
    for race, error in errors.items():
        row = run.row("fairness.groups", group=race)
        assert row["group_odds"] == approx(np.exp(error - shared), rel=0.15)
        assert (row["odds_p"] < 0.01) == (race in off)
        assert row["default_rate"] == approx(data["default"][data.race == race].mean())


def test_too_flat_a_slope_is_not_blamed_on_a_riskier_group():
    data = relabel(people(30_000), lambda X: 0.6 * linear(X))
    run = with_inputs("group", data.assign(group=np.where(data.a + data.z > 1, "x", "y")))
    assert run.row("fairness.groups", group="x")["group_odds"] == approx(1, abs=0.06)


@pytest.mark.parametrize("name", ["age", "APPLICANT_AGE", "years"])
def test_those_of_62_and_over_are_set_against_the_rest(name):
    ages = PEOPLE.age.where(PEOPLE.index > 50, 999 if name != "years" else np.nan)
    pds = np.where(PEOPLE.u < np.where(PEOPLE.age >= 62, 0.5, 0.8), 0.1, 0.5)
    config = {"data": {"protected": [name]}, "decision": {"cutoff": 0.3}}
    data = DATA.assign(pd=pds, **{name: ages})
    run = Run(data, None, "fairness", score="pd", config=config, rules="us-regulation-b")
    older = run.row("fairness.groups", group="62 and over")
    rates = (data.pd < 0.3)[ages < 100].groupby(ages >= 62).mean()
    assert older["rows"] == ages.between(62, 100).sum()
    assert older["approval_ratio"] == approx(rates[True] / rates[False])
    assert f"approval-ratio:{name} / 62 and over" in run.raised
    assert run.row("fairness.groups", group="band 5 of 5")


def test_a_proxy_for_those_of_62_and_over():
    run = with_inputs("age", x=PEOPLE.z + 2 * (PEOPLE.age >= 62))
    row = run.row("fairness.proxies", feature="x")
    assert row["group"] == "62 and over"
    assert row["proxy_auc"] == approx(stats.norm.cdf(np.sqrt(2)), abs=0.025)


def test_a_share_in_per_cent_is_no_age():
    run = with_inputs("minority_percentage", PEOPLE.assign(minority_percentage=100 * PEOPLE.u))
    assert len(run.rows("fairness.groups")) == 5


def test_a_borrowers_other_rows_do_not_make_a_proxy():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"id": range(600), "sex": rng.choice(["f", "m"], 600)})
    people["branch"] = [f"branch {number}" for number in rng.integers(300, size=600)]
    data = people.loc[people.index.repeat(10)].reset_index(drop=True)
    data = data.assign(pd=true_pd(DATA), default=DATA.default, a=DATA.a)
    config = {"data": {"protected": ["sex"], "id": "id"}, "model": {"features": ["a", "branch"]}}
    run = Run(data, None, "fairness", score="pd", config=config)
    assert run.row("fairness.proxies", feature="branch")["proxy_auc"] == approx(0.5, abs=0.08)
