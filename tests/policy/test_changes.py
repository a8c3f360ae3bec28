import pytest
from helpers import Run, borrowers, logistic, true_pd
from scipy.special import expit

DATA = borrowers()


def table(run, title):
    return next(table for table in run.findings.changes.tables if table.title.startswith(title))


def test_tracked_metrics_stand_beside_the_baselines_without_a_rule():
    rules = {"rules": [{"id": "r", "metric": "calibration.slope", "warn": {"above": 9}}]}
    first = Run(true_pd, DATA, "calibration", rules=rules)
    second = Run(lambda X: true_pd(X) / 2, DATA, "calibration", first, rules=rules)
    lines = {row["Metric"]: row for row in table(second, "Metrics").rows}
    mean_pd = 100 * true_pd(DATA).mean()
    assert lines["Calibration: Mean PD"]["Previous"] == f"{mean_pd:.1f}%"
    assert lines["Calibration: Mean PD"]["Change"] == f"{-mean_pd / 2:.0f} pp"
    assert lines["Calibration: Default rate"]["Beyond sampling error"].startswith("no (")
    assert lines["Calibration: Calibration slope"]["Beyond sampling error"].startswith("yes")


def test_ranks_and_curves_are_set_beside_the_baselines():
    only = "importance,shap,pdp_ale"
    first = Run(lambda X: expit(2 * X.a - X.b), DATA, only)
    second = Run(lambda X: expit(X.a + 2 * X.c), DATA, only, first)
    ranks = [list(row.values()) for row in table(second, "Ranking by SHAP").rows]
    assert ranks == [["c", "not used", "1"], ["a", "1", "2"], ["b", "2", "not used"]]
    (panel,) = second.findings.changes.charts[0].panels
    now, before = panel.series
    assert panel.title == "a"
    assert now.y[-1] - now.y[0] < before.y[-1] - before.y[0]


@pytest.mark.parametrize(
    ("config", "apart"),
    [
        ({"decision": {"cutoff": 0.4}}, {"fairness", "reason_codes", "calibration"}),
        ({"decision": {"reason_floor": 0.4}}, {"reason_codes"}),
        ({"decision": {"reason_baseline": "just_approved"}}, {"reason_codes"}),
        (
            {"decision": {"grades": {"A": 0.2, "B": 1}}},
            {"calibration", "rating_scale", "what_if", "robustness", "overfit"},
        ),
        ({"model": {"initial_auc": 0.7}}, {"overfit"}),
        ({"seed": 5}, set()),
    ],
)
def test_a_setting_keeps_apart_the_checks_that_depend_on_it(config, apart):
    only = "fairness,reason_codes,calibration,rating_scale,what_if,robustness,overfit"
    data = DATA.assign(group=DATA.index % 2)
    base = {"data": {"protected": ["group"]}, "model": {"initial_auc": 0.8}}
    first = Run(logistic(), data, only, config=base)
    second = Run(logistic(), data, only, first, config=base | config)
    assert set(second.findings.changes.not_comparable) == apart
    assert any("Mean PD" in row["Metric"] for row in table(second, "Metrics").rows)
    assert any(line.startswith("Setting ") for line in second.findings.changes.inputs)


def test_codes_and_weights_keep_checks_apart():
    coded = {"monotonicity", "pdp_ale", "missing_values", "data_quality", "drift", "what_if"}
    only = ",".join([*coded, "discrimination"])
    data = DATA.assign(w=2.0, d=DATA.d.mask(DATA.index < 50))

    def run(baseline=None, **settings):
        model = lambda X: true_pd(X) * (1 - X.d.isna() / 2)  # noqa: E731
        return Run(model, data, only, baseline, reference=data, config={"data": settings})

    first = run()
    assert set(run(first, special_values=[-9]).findings.changes.not_comparable) == coded
    weighted = run(first, weight="w")
    assert set(weighted.findings.changes.not_comparable) == {*coded, "discrimination"}
    assert not table(weighted, "Metrics").rows


def test_a_dropped_check_is_called_out():
    first = Run(logistic(), DATA, "calibration,discrimination")
    second = Run(logistic(), DATA, "discrimination", first)
    assert second.findings.changes.loosened == ["The check 'Calibration' is no longer run."]


def test_the_fall_of_a_p_value_is_shown_as_a_difference():
    rules = {"rules": [{"id": "r", "metric": "calibration.jeffreys_p", "warn": {"below": 0.05}}]}
    first = Run(lambda X: true_pd(X) ** 0.5, DATA, "calibration", rules=rules)  # far too high
    second = Run(lambda X: true_pd(X) / 2, DATA, "calibration", first, rules=rules)
    (line,) = [row for row in table(second, "Metrics").rows if "Jeffreys" in row["Metric"]]
    assert (line["Previous"], line["Now"], line["Change"]) == ("1.000", "<0.001", "-1.000")
