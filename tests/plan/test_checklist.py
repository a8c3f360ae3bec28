from helpers import Run, borrowers, logistic


def test_packs_choose_checks_and_the_config_overrules_them():
    run = Run(
        logistic(),
        borrowers(500),
        rules="monitoring",
        config={"checks": {"shap": True, "segments": False}},
    )
    assert {"shap", "drift"} <= set(run.checks) and not {"segments", "gam_benchmark"} & set(
        run.checks
    )


def test_a_rule_added_to_a_short_pack_brings_its_check():
    rule = {"id": "r", "metric": "leakage.single_auc", "required": True, "fail": {"above": 0.5}}
    assert (
        Run(logistic(), borrowers(500), rules={"extends": "monitoring", "rules": [rule]}).status(
            "r:a"
        )
        == "fail"
    )
