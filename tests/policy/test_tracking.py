import numpy as np
import pytest
from helpers import Run, booster, borrowers, fit, linear, logistic, relabel, true_pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from validator.policy.findings import JudgedRun
from validator.policy.lives import lives

DATA = borrowers()


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def after(earlier, data, only="calibration", **options):
    return Run(
        logistic(),
        data,
        only,
        baseline=earlier and JudgedRun(results=earlier.results, findings=earlier.findings),
        **options,
    )


def level(run):
    return next(f for f in (*run.findings.earlier, *run.findings.findings) if f.id == "pd-level")


def test_a_finding_is_new_repeated_worse_forgotten_by_no_skip_and_closed():
    history = [after(None, DATA)]
    for data, only in (
        (shifted(0.45), "calibration"),
        (shifted(0.45), "calibration"),
        (shifted(1.5), "calibration"),
        (DATA, "discrimination"),
        (DATA, "calibration"),
    ):
        history.append(after(history[-1], data, only))
    assert [level(run).trend for run in history[1:]] == [
        "new",
        "repeated",
        "worse",
        "not_reassessed",
        "closed",
    ]
    assert (
        level(history[4]).since == history[1].results.run.created
        and level(history[3]).previous == level(history[2]).value
    )


def test_a_rule_can_bound_a_change():
    first = after(None, DATA, "discrimination")
    assert (
        "ranking-decline"
        in after(first, relabel(DATA, lambda X: 0.6 * linear(X)), "discrimination").raised
    )
    assert after(first, DATA, "discrimination").status("ranking-decline") == "pass"


@pytest.mark.parametrize(
    ("change", "loosened"),
    [
        ({"warn": {"below": 0.65}}, True),
        ({"warn": {"below": 0.75}}, False),
        ({"enabled": False}, True),
        ({"required": False}, True),
        ({"fail": None}, True),
        ({"min_evidence": {"defaults": 500}}, True),
        ({"why": "Reworded."}, False),
    ],
)
def test_a_loosened_rule_is_called_out(change, loosened):
    rules = {"extends": "default", "rules": [{"id": "ranking-power"} | change]}
    assert (
        bool(
            after(
                after(None, DATA, "discrimination"), DATA, "discrimination", rules=rules
            ).findings.changes.loosened
        )
        == loosened
    )


def test_other_parameters_are_not_compared_silently():
    second = after(
        after(None, DATA), DATA, config={"checks": {"calibration": {"asset_correlation": 0.2}}}
    )
    assert (
        "asset_correlation" in second.findings.changes.not_comparable["calibration"]
        and level(second).previous is None
    )


def earlier(run, name):
    return next(finding for finding in run.findings.earlier if finding.id == name)


def biased(seed=0):
    data = borrowers(seed=seed)
    return data.assign(sex=(data.d > 0) * 1.0)


def uses_sex(X):
    return expit(linear(X) + 2 * X.sex)


def fairness(model, cutoff, only="fairness", baseline=None):
    config = {"data": {"protected": ["sex"]}, "decision": {"cutoff": cutoff}}
    return Run(model, biased(), only, baseline, config=config)


UNFAIR = "approval-ratio:sex / 1"


def test_dropping_a_protected_input_closes_nothing_that_was_not_measured():
    first = fairness(uses_sex, 0.3)
    assert {UNFAIR, "protected-input:sex"} <= first.raised
    skipped = fairness(true_pd, 0.3, "discrimination", first)
    assert earlier(skipped, UNFAIR).trend == "not_reassessed"
    assert earlier(skipped, UNFAIR).kept_open == "Its check was not run."
    measured = fairness(true_pd, 0.3, baseline=skipped)
    assert earlier(measured, UNFAIR).trend == "closed"
    assert earlier(skipped, "protected-input:sex").trend == "closed"


def test_a_moved_cutoff_closes_nothing_however_often_it_is_run():
    history = [fairness(uses_sex, 0.3)]
    for _ in range(2):
        history.append(fairness(uses_sex, 0.99, baseline=history[-1]))
        assert history[-1].status(UNFAIR) == "pass"
        assert earlier(history[-1], UNFAIR).trend == "not_reassessed"
        assert "decision.cutoff" in earlier(history[-1], UNFAIR).kept_open
    assert UNFAIR in still_open(history)
    history.append(fairness(true_pd, 0.3, baseline=history[-1]))
    assert earlier(history[-1], UNFAIR).trend == "closed"
    assert UNFAIR not in still_open(history)


def still_open(history):
    judged = [JudgedRun(results=run.results, findings=run.findings) for run in history]
    return {life.finding.id: life for life in lives(judged) if life.closed is None}


def test_runs_without_baselines_close_findings_on_the_same_terms():
    first = fairness(uses_sex, 0.3)
    held = still_open([first, fairness(uses_sex, 0.3), fairness(uses_sex, 0.99)])[UNFAIR]
    assert (held.runs, held.since) == (3, first.results.run.created)
    assert held.finding.trend == "not_reassessed"
    assert UNFAIR not in still_open([first, fairness(true_pd, 0.3)])


def test_a_loosened_rule_closes_only_what_the_old_one_passes():
    lax = {"extends": "default", "rules": [{"id": "pd-level", "warn": {"above": 9}, "fail": None}]}
    first = after(None, shifted(0.45))
    same = after(first, shifted(0.45), rules=lax)
    assert same.status("pd-level") == "pass"
    assert "loosened" in level(same).kept_open
    assert level(after(same, shifted(0.45), rules=lax)).trend == "not_reassessed"
    assert level(after(same, DATA, rules=lax)).trend == "closed"


def directed(baseline=None, model=true_pd, **directions):
    config = {"features": {name: {"direction": way} for name, way in directions.items()}}
    return Run(model, DATA, "monotonicity", baseline, config=config)


def test_a_reversed_declaration_closes_nothing_and_spares_other_features():
    first = directed(a="decreasing", b="increasing")
    second = directed(first, lambda X: expit(X.a + X.b), a="increasing", b="increasing")
    assert "features.a" in earlier(second, "expected-direction:a").kept_open
    assert earlier(second, "expected-direction:b").trend == "closed"
    previous = {f.subject: f.previous for f in second.findings.findings if f.subject}
    assert previous["a"] is None and previous["b"] > 0


def test_a_features_removal_closes_its_findings_and_a_score_column_does_not():
    first = directed(a="decreasing", b="increasing")
    without_a = Run(lambda X: expit(-X.b), DATA, "discrimination", first)
    assert earlier(without_a, "expected-direction:a").trend == "closed"
    assert earlier(without_a, "expected-direction:b").trend == "not_reassessed"
    scores = Run(DATA.assign(pd=true_pd(DATA)), None, "discrimination", first, score="pd")
    assert earlier(scores, "expected-direction:a").trend == "not_reassessed"


def aged(seed, penalty=2.0):
    data = borrowers(seed=seed)
    data["age"] = np.random.default_rng(seed).uniform(20, 70, len(data))
    return data.assign(pd=expit(linear(data) + penalty * (data.age < 30)))


def test_a_band_of_a_number_keeps_its_id_and_its_waiver_from_sample_to_sample():
    young = "approval-ratio:age / band 1 of 5"
    waiver = {"finding": young, "reason": "Lawful.", "approver": "Board", "expires": "2999-01-01"}
    config = {"data": {"protected": ["age"]}, "decision": {"cutoff": 0.3}}
    first = Run(aged(1), None, "fairness", score="pd", config=config)
    second = Run(
        aged(2), None, "fairness", first, score="pd", config=config | {"waivers": [waiver]}
    )
    (finding,) = [f for f in second.findings.unresolved if f.rule == "approval-ratio"]
    assert (finding.id, finding.status, finding.trend) == (young, "waived", "repeated")
    bound = float(finding.subject_label.removeprefix("age / up to "))
    assert bound == pytest.approx(aged(2).age.quantile(0.2), abs=0.05)
    assert finding.message.startswith("age up to ")
    third = Run(aged(3, penalty=0), None, "fairness", second, score="pd", config=config)
    assert earlier(third, young).trend == "closed"


def test_the_outcomes_name_matters_to_checks_that_use_it_but_its_letter_case_does_not():
    first = after(None, shifted(0.45), "calibration,pdp_ale")
    shouted = after(first, DATA.rename(columns={"default": "DEFAULT"}), "calibration,pdp_ale")
    assert level(shouted).trend == "closed"
    other = after(first, DATA.assign(late=DATA.default), "calibration,pdp_ale", target="late")
    assert other.findings.changes.not_comparable == {"calibration": "data.target changed"}
    assert level(other).trend == "not_reassessed"


@pytest.mark.parametrize(("rows", "trend"), [(300, "repeated"), (30_000, "worse")])
def test_worse_means_beyond_sampling_error(rows, trend):
    rules = {"extends": "default", "rules": [{"id": "pd-level", "fail": None}]}
    first, second = (borrowers(rows, lambda X, by=by: linear(X) + by) for by in (1.0, 1.2))
    run = after(after(None, first, rules=rules), second, rules=rules)
    assert level(run).value > level(run).previous
    assert level(run).trend == trend
    assert level(after(run, first, rules=rules)).trend == "repeated"


def test_a_searched_segment_is_measured_again_until_it_closes():
    weak = borrowers(8000, lambda X: linear(X) + 1.5 * (X.d > 1.3))
    first = after(None, weak, "segments")
    name = "hidden-segment-calibration:d high"
    assert name in first.raised
    second = after(first, borrowers(8000, seed=5), "segments")
    assert earlier(second, name).trend == "closed"
    subjects = [row["segment"] for row in after(second, DATA, "segments").rows("segments.found")]
    assert subjects == [
        row["segment"] for row in after(None, DATA, "segments").rows("segments.found")
    ]


def test_new_grades_keep_a_grades_finding_open_and_let_the_level_close():
    old, new = ({"decision": {"grades": {"A": bound, "B": 1}}} for bound in (0.2, 0.3))
    second = after(after(None, shifted(1), config=old), DATA, config=new)
    assert level(second).trend == "closed"
    assert earlier(second, "grade-calibration:A").trend == "not_reassessed"
    assert "only “By grade”" in second.findings.changes.not_comparable["calibration"]


def test_too_little_evidence_closes_nothing():
    second = after(after(None, shifted(1)), DATA.head(14))
    assert second.status("pd-level") == "not_assessed"
    assert level(second).kept_open == "This run could not assess it."


def test_a_waived_finding_that_stays_the_same_is_not_worse():
    waiver = {
        "finding": "pd-level",
        "reason": "Known.",
        "approver": "Board",
        "expires": "2999-01-01",
    }
    first = after(None, shifted(1), config={"waivers": [waiver]})
    assert level(after(first, shifted(1))).trend == "repeated"


@pytest.mark.parametrize(("factor", "trend"), [(1.05, "repeated"), (1.15, "worse")])
def test_without_an_interval_worse_means_by_a_tenth(factor, trend):
    rules = {"rules": [{"id": "pd-level", "metric": "calibration.mean_pd", "warn": {"above": 0}}]}
    first = Run(lambda X: true_pd(X) / 2, DATA, "calibration", rules=rules)
    second = Run(lambda X: factor * true_pd(X) / 2, DATA, "calibration", first, rules=rules)
    assert level(second).trend == trend


def test_a_history_respects_what_a_run_recorded_as_closed():
    first = after(None, shifted(1))
    second = after(first, DATA, "discrimination")
    assert "pd-level" in still_open([first, second])
    level(second).trend = "closed"
    assert "pd-level" not in still_open([first, second])


DRIFTED = borrowers(seed=3).assign(a=lambda X: X.a + 1)


def test_other_development_data_close_drift_only_for_another_model():
    first = after(None, DRIFTED, "drift", reference=DATA)
    alike = borrowers(seed=4).assign(a=lambda X: X.a + 1)
    swapped = after(first, DRIFTED, "drift", reference=alike)
    assert swapped.status("feature-drift:a") == "pass"
    assert "other earlier data" in earlier(swapped, "feature-drift:a").kept_open
    redeveloped = Run(fit(LogisticRegression(), alike), DRIFTED, "drift", first, reference=alike)
    assert earlier(redeveloped, "feature-drift:a").trend == "closed"


def test_what_a_check_remembers_outlasts_a_run_without_it():
    first = after(None, DRIFTED, "drift", reference=DATA)
    skipped = after(after(first, DRIFTED), DRIFTED)
    assert "feature-drift:a" in after(skipped, DRIFTED, "drift").raised
    assert earlier(after(skipped, shifted(0), "drift"), "feature-drift:a").trend == "closed"


def test_a_renamed_column_has_not_left_the_model():
    model = LogisticRegression().fit(DATA[["a", "b"]].to_numpy(), DATA.default)

    def run(name, only, baseline=None):
        config = {"model": {"features": [name, "b"]}}
        return Run(model, DATA.assign(**{name: 1.0}), only, baseline, config=config)

    renamed = run("debt", "discrimination", run("a", "data_quality"))
    assert earlier(renamed, "constant-input:a").trend == "not_reassessed"
    assert "The model no longer uses a." in renamed.findings.changes.inputs


def test_another_score_column_does_not_mend_parity():
    data = DATA.assign(theirs=true_pd(DATA) / 2, ours=true_pd(DATA))
    first = Run(true_pd, data, "parity", score="theirs")
    assert (
        "data.score"
        in earlier(Run(true_pd, data, "parity", first, score="ours"), "score-parity").kept_open
    )


def unhashed(run):
    """Nothing then shows that the next run's model is another, which would retire the findings."""
    run.results.run.inputs["model"].sha256 = None
    return run


def test_adopting_the_simpler_model_closes_the_finding_that_advised_it():
    train = borrowers(seed=100)
    first = Run(booster(train), DATA, "gam_benchmark", reference=train, rules="interpretability")
    unhashed(first)
    assert "gam-comparison" in first.raised
    simpler = Run(
        logistic(), DATA, "gam_benchmark", first, reference=train, rules="interpretability"
    )
    assert earlier(simpler, "gam-comparison").trend == "closed"
    weak = fit(LogisticRegression(), train, ["b", "c"])
    worse = Run(weak, DATA, "gam_benchmark", first, rules={"extends": "default", "rules": [NEVER]})
    assert earlier(worse, "gam-comparison").trend == "not_reassessed"


NEVER = {"id": "missed-signal", "warn": {"below": 1}}


def test_a_subject_that_moves_to_a_laxer_rule_must_still_pass_its_own():
    def rule(name, source, limit):
        metric = "monotonicity.relative_reversal"
        return {"id": name, "metric": metric, "where": {"source": source}, "warn": {"above": limit}}

    rules = {"rules": [rule("strict", "inferred", -1), rule("lax", "constraint", 9)]}
    constrained = booster(DATA, monotone_constraints={"a": 1})
    first = unhashed(Run(booster(DATA), DATA, "monotonicity", rules=rules))
    second = Run(constrained, DATA, "monotonicity", first, rules=rules)
    assert earlier(second, "strict:a").trend == "not_reassessed"
    rules["rules"][0]["warn"]["above"] = 0
    first = unhashed(Run(booster(DATA, max_depth=6), DATA, "monotonicity", rules=rules))
    second = Run(constrained, DATA, "monotonicity", first, rules=rules)
    assert earlier(second, "strict:a").trend == "closed"


def test_a_searched_segment_closes_when_its_feature_leaves():
    first = after(None, borrowers(8000, lambda X: linear(X) + 1.5 * (X.d > 1.3)), "segments")
    second = Run(
        fit(LogisticRegression(), DATA, ["a", "b"]), DATA, "discrimination", unhashed(first)
    )
    assert earlier(second, "hidden-segment-calibration:d high").trend == "closed"


@pytest.mark.parametrize(("zeros", "places"), [(0, "12345"), (0.59, "1345"), (0.61, "145")])
def test_bands_that_ties_join_leave_the_others_their_names(zeros, places):
    late = np.maximum(0, np.arange(len(DATA)) / len(DATA) - zeros)
    config = {"data": {"segments": ["late"]}, "checks": {"segments": {"search": False}}}
    rows = after(None, DATA.assign(late=late), "segments", config=config).rows("segments.declared")
    assert {row["segment"] for row in rows} == {f"band {place} of 5" for place in places}
