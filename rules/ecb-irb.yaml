name: ecb-irb
description: The default rules, the tests of the ECB's validation reporting, and a study of the explainers.
extends: default
enable: [explainer_accuracy]
rules:
  - id: jeffreys-portfolio
    metric: calibration.jeffreys_p
    measure: Chance of so many defaults if the PD is right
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
    measure: Chance of so many defaults if a grade's PD is right
    applies_to: classification
    warn: {below: 0.01}
    min_evidence: {evidence: 1}
    title: A grade's PD is too low by the Jeffreys test
    says: "Grade {grade} has a PD of {grade_pd} and a default rate of {grade_default_rate} (p {grade_jeffreys_p})."
    why: The test is reported to the supervisor for each grade.
    action: Explain the result in the validation report, or recalibrate.
    basis: convention
    source: &each The usual 1% level, as there is one test a grade; the ECB sets no pass mark.
  - id: jeffreys-final
    metric: rating_scale.final_p
    measure: Chance of so many defaults if the final grades are right
    applies_to: classification
    where: {beside_score: true}
    warn: {below: 0.05}
    min_evidence: {defaults: 1}
    title: The final grades' PD is too low by the Jeffreys test
    says: "The final grades have a mean PD of {scale_pd} and a default rate of {rate} (p {final_p})."
    why: &final Capital rests on the PD of the final grade, and not on the score behind it.
    action: Review the overrides and the mapping to grades, or recalibrate.
    basis: convention
    source: *level
  - id: jeffreys-final-grade
    metric: rating_scale.final_grade_p
    measure: Chance of so many defaults if a final grade is right
    applies_to: classification
    where: {beside_score: true}
    warn: {below: 0.01}
    min_evidence: {evidence: 1}
    title: A final grade's PD is too low by the Jeffreys test
    says: "Grade {grade} has a PD of {scale_pd} and a default rate of {rate} (p {final_grade_p})."
    why: *final
    action: Review the overrides and the mapping to grades, or recalibrate.
    basis: convention
    source: *each
  - id: no-mature-outcomes
    stands_in_for: &need-defaults [pd-level, ranking-power, initial-auc, jeffreys-portfolio]
  - id: few-defaults
    stands_in_for: *need-defaults
  - id: initial-auc
    required: true
    warn: {metric: decline_p, below: 0.05}
    basis: convention
    source: *level
  - id: initial-auc-grades
    metric: overfit.grade_auc_decline
    measure: Fall in the grades' ranking power since approval (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: {metric: grade_decline_p, below: 0.05}
    min_evidence: {defaults: 10}
    includes: [initial-auc]
    title: The grades' ranking power is below its initial value
    needs: It needs model.initial_auc, and a rating scale from decision.master_scale or decision.grades.
    says: "AR on grades is {current_auc:ar}, against {initial_auc:ar} at the initial validation."
    why: The supervisor is told how well the grades rank, and coarse grades rank less well than their score.
    action: See which segments have changed, and whether the scale has enough grades.
    basis: convention
    source: *level
  - id: one-way-migration
    metric: rating_scale.net_downgraded
    measure: Downgrades less upgrades
    applies_to: classification
    warn: [{above: 0.25, below: -0.25}, {metric: direction_p, below: 0.01}]
    min_evidence: {moves: 20}
    includes: [migration-order]
    title: Ratings have moved one way
    needs: &twice It needs the same borrowers at two dates, from data.id and data.date in the config.
    says: "Of {moves} borrowers who are rated again, {downgraded} get a worse grade and {upgraded} a better one."
    why: Either the book has changed as a whole, or the way in which it is rated has.
    action: Find what moved the ratings, and compare that with the rating philosophy.
    source: &judged A judgement; the ECB sets no pass mark.
  - id: migration-order
    metric: rating_scale.order_p
    measure: Chance that long rating moves are no commoner than short ones
    applies_to: classification
    warn: [{below: 0.01}, {metric: odd_excess, above: 0.05}]
    min_evidence: {moves: 20}
    title: A longer move between grades is commoner than a shorter one
    needs: *twice
    says: "The move {odd_move} is commoner than the next shorter one, by {odd_excess} of the grade (p {order_p})."
    why: In a stable rating system, moves get rarer as they get longer.
    action: Read the z-tests of the migration matrix, and look for a rule or an input that makes ratings jump.
    source: *judged
  - id: concentration-rise
    metric: rating_scale.concentration_p
    measure: Chance that the grades are no more crowded than before
    applies_to: classification
    where: {has_initial: true}
    warn: {below: 0.05}
    title: The grades are more concentrated than they were
    says: "The coefficient of variation is {variation}, against {initial_variation} at the initial validation."
    why: The scale then tells borrowers apart less well than when it was approved.
    action: Review the bounds of the crowded grades.
    basis: convention
    source: The usual 5% level. The ECB's test is weak, and on a short scale it cannot reject.
  - id: frequent-overrides
    where: {}  # the ECB asks for overrides, so the report says when they are not given
  - id: underestimation
    metric: regression_fit.underestimation_p
    measure: Chance of such outcomes if the estimates are high enough
    applies_to: regression
    required: true
    warn: {below: 0.05}
    min_evidence: {rows: 30}
    includes: [pool-underestimation]
    title: Estimates are too low by the t-test
    says: "The mean estimate is {mean_estimate} and the mean outcome {mean_outcome} (p {underestimation_p})."
    why: Estimates that are too low understate capital.
    action: Explain the result in the validation report, or recalibrate.
    basis: convention
    source: *level
  - id: pool-underestimation
    metric: regression_fit.pool_holm_p
    measure: Chance of such outcomes if a pool's estimate is high enough
    applies_to: regression
    warn: {below: 0.05}
    min_evidence: {rows: 10}
    title: A pool's estimate is too low by the t-test
    says: "Pool {pool} has a mean estimate of {mean_estimate} and a mean outcome of {mean_outcome} (p {pool_holm_p})."
    why: A margin in other pools can hide it in the total.
    action: Explain the result in the validation report, or recalibrate the pool.
    basis: convention
    source: The usual 5% level, for all pools together; the ECB sets no pass mark.
  - id: amount-bias
    warn: {below: -0.1}
    fail: [{below: -0.25}, {metric: p_value, below: 0.002}, {metric: rows, above: 14}]
    includes: [underestimation, pool-underestimation]
    title: Estimates are far too low
    source: &prudent A judgement. Estimates for capital are meant to be conservative, so only a shortfall counts.
  - id: conservative-estimates
    metric: regression_fit.relative_bias
    measure: Average error, as a share of the outcome
    applies_to: regression
    note: [{above: 0.1}, {metric: p_value, below: 0.05}]
    min_evidence: {rows: 30}
    title: Estimates are conservative
    says: "On average, estimates exceed outcomes by {relative_bias} of the mean outcome."
    why: A downturn estimate or a margin should lie above ordinary outcomes, but is no best estimate for provisions or prices.
    action: Confirm that the margin is the intended one.
    source: *prudent
  - id: initial-gauc
    metric: regression_fit.gauc_decline_p
    measure: Chance that ranking power has not fallen since approval
    applies_to: regression
    warn: {below: 0.05}
    min_evidence: {rows: 30}
    title: The generalised AUC is below its initial value
    needs: It needs the AUC at the initial validation, from model.initial_auc in the config.
    says: "The generalised AUC is {current_gauc}, against {initial_gauc} at the initial validation."
    why: The model was accepted on the strength of its initial ranking power.
    action: See which pools have changed.
    basis: convention
    source: *level
  - id: pool-drift
    metric: regression_fit.pool_psi
    measure: Shift between pools (PSI)
    applies_to: regression
    warn: [{above: 0.1}, {metric: psi_p, below: 0.01}]
    min_evidence: {rows: 30}
    title: Facilities have shifted between pools
    needs: It needs two periods, from data.date in the config, or development data, from --reference.
    says: "From {start} to {end}, the pools' PSI is {pool_psi}, where chance gives up to {chance_level}."
    why: The estimates are then applied to a book unlike the one that bore them out.
    action: Find what moved the facilities.
    basis: convention
    source: A PSI of 0.10 is the trade's usual limit.
  - id: gam-comparison
    warn: &tie [{bound: low, below: 0.005}, {below: 0.005}]  # a lead that may be chance is not assessed
    note: null
    source: &justified A judgement; the regime asks that complexity be justified.
  - id: gam-comparison-amount
    warn: *tie
    note: null
    fail: null
    why: Complexity that buys no accuracy costs transparency for nothing. A margin of conservatism lowers R² too, so this cannot fail.
    source: *justified
  - id: missed-signal-amount
    fail: null
    why: The model misses shapes that a GAM finds in the same features, or its margin of conservatism lowers its R². So this cannot fail.
    source: *prudent
  - id: explainer-accuracy
    metric: explainer_accuracy.rank_overlap
    measure: How well an explanation method finds known drivers
    warn: {below: 0.6}
    title: An explanation technique recovers known rankings poorly
    says: "On simulated data like these, {explainer} reaches a rank-biased overlap of {rank_overlap} with the truth."
    why: The report's rankings of features are then only a rough guide. This is a limit of the technique, not of the model.
    action: Rely on the features on which several techniques agree.
    source: A judgement, set below what the techniques usually reach on simulated data with a known truth.
regime:
  title: ECB internal models
  note: The expectations are summarised from secondary sources on the ECB's validation reporting and its guide's section on machine learning, as of January 2027; read the originals. They set no numeric pass mark.
  chapters: [Model design and scope, Data preparation and representativeness, Definition of default, The rating process and overrides, Margins of conservatism, Implementation, Follow-up of earlier findings]
  expectations:
    - expects: "PD: predictive ability, by the Jeffreys test"
      evidence: [calibration]
      person: That the PDs tested are the final ones, margins of conservatism included.
    - expects: "PD: discriminatory power against the initial validation"
      evidence: [discrimination, overfit]
      person: The initial AUC (model.initial_auc), measured out of sample and on grades.
    - expects: Concentration and migration of PD grades, and overrides
      evidence: [rating_scale]
      person: The rating philosophy, and the reasons for overrides.
    - expects: "LGD, CCF and EAD: t-tests, generalised AUC and PSI"
      evidence: [regression_fit]
      person: That the estimates are the final ones, and the outcomes those of closed recoveries or of the year's defaults.
    - expects: A stable population
      evidence: [drift]
      person: The reasons for any shift.
    - expects: Complexity justified by performance
      evidence: [gam_benchmark, scorecard_benchmark, interactions]
      person: Whether the gain is worth the complexity.
    - expects: Stability under retraining
      evidence: [shap_stability, robustness]
      person: The policy on retraining, and on what counts as a material change.
    - expects: Several explanation techniques, themselves validated
      evidence: [shap, importance, pdp_ale, lime, explainer_accuracy]
      person: That the explanations make economic sense and suit each audience.
    - expects: "Not covered, for PD: statistics of the rating process (outdated ratings and statements, transferred ratings, excluded customers), technical defaults, three years pooled for the AUC, and moves to another model, which count as exits"
      person: All of these.
    - expects: "Not covered, for LGD, CCF and EAD: shares of missing, forced and floored estimates, open and closed recoveries, and the distribution of realised CCFs"
      person: All of these.
    - expects: "Not covered: the tools for expected loss best estimates, LGD in default and slotting; the overall opinion; the reporting templates"
      person: All of these.
