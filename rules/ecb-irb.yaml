name: ecb-irb
description: The default rules, the tests of the ECB's validation reporting, and a study of the explainers.
extends: default
enable: [explainer_accuracy]
rules:
  - id: jeffreys-portfolio
    metric: calibration.jeffreys_p
    applies_to: classification
    required: true
    warn: {below: 0.05}
    min_evidence: {defaults: 1}
    title: The portfolio's PD is too low by the Jeffreys test
    why: The test is reported to the supervisor, for the portfolio and for each grade.
    action: Explain the result in the validation report, or recalibrate.
    basis: convention
    source: &level The usual 5% level; the ECB sets no pass mark. On a large portfolio a small gap is enough to reach it.
  - id: jeffreys-grade
    metric: calibration.grade_jeffreys_p
    applies_to: classification
    warn: {below: 0.01}
    min_evidence: {evidence: 1}
    title: A grade's PD is too low by the Jeffreys test
    says: "Grade {grade} has a PD of {grade_pd} and a default rate of {grade_default_rate} (p {grade_jeffreys_p})."
    why: The test is reported to the supervisor for each grade.
    action: Explain the result in the validation report, or recalibrate.
    basis: convention
    source: The usual 1% level, as there is one test a grade; the ECB sets no pass mark.
  - id: initial-auc
    required: true
    warn: {metric: decline_p, below: 0.05}
    basis: convention
    source: *level
  - id: gam-comparison
    warn: &tie [{bound: low, below: 0.005}, {below: 0.005}]  # a lead that may be chance is not assessed
    note: null
    source: &justified A judgement; the regime asks that complexity be justified.
  - id: gam-comparison-amount
    warn: *tie
    note: null
    source: *justified
  - id: reasons-after-refit
    required: true
  - id: explainer-accuracy
    metric: explainer_accuracy.rank_overlap
    warn: {below: 0.6}
    title: An explanation technique recovers known rankings poorly
    says: "On simulated data like these, {explainer} reaches a rank-biased overlap of {rank_overlap} with the truth."
    why: The report's rankings of features are then only a rough guide. This is a limit of the technique, not of the model.
    action: Rely on the features on which several techniques agree.
    source: A judgement; docs/explainer-study.md shows the values that the techniques usually reach.
regime:
  title: ECB internal models
  note: The expectations are summarised from secondary sources on the ECB's validation reporting and its guide's section on machine learning, as of January 2027; read the originals. They set no numeric pass mark.
  expectations:
    - expects: Predictive ability, by the Jeffreys test
      evidence: [calibration]
      person: That the PDs tested are the final ones, margins of conservatism included.
    - expects: Discriminatory power against the initial validation
      evidence: [discrimination, overfit]
      person: The initial AUC (model.initial_auc), measured out of sample.
    - expects: Concentration and migration
      evidence: [rating_scale, drift]
      person: The rating philosophy, overrides, and the reporting templates themselves.
    - expects: Complexity justified by performance
      evidence: [gam_benchmark, scorecard_benchmark, interactions]
      person: Whether the gain is worth the complexity.
    - expects: Stability under retraining
      evidence: [shap_stability, robustness]
      person: The policy on retraining, and on what counts as a material change.
    - expects: Several explanation techniques, themselves validated
      evidence: [shap, importance, pdp_ale, lime, explainer_accuracy]
      person: That the explanations make economic sense and suit each audience.
