name: default
description: Rules for a general review of a PD model or a regression.
# Rules stand in the order in which page one shows findings of equal severity.
rules:
  - id: leaking-feature
    metric: leakage.single_auc
    applies_to: classification
    warn: [{above: 0.93}]
    fail: [{above: 0.97}, {bound: low, above: 0.95}]
    min_evidence: {defaults: 10}
    title: A feature predicts the outcome too well
    says: "{feature} alone has an AUC of {single_auc}."
    why: A feature recorded after the outcome makes every other result here meaningless.
    action: Confirm that it is known when the score is used; if not, rebuild without it.
    source: &measured Detection and false alarms are measured in docs/error-rates.md.
  - id: settled-outcome
    metric: leakage.settled_rows
    applies_to: classification
    warn: {above: 0}
    title: A feature gives some outcomes away
    says: "One value of {feature}, or its being missing, settles the outcome of {settled_rows} rows."
    why: Honest risk drivers shift the odds; one that settles the outcome is usually recorded after it.
    action: Check when the feature is recorded.
    source: &judged A judgement, whose false alarms are measured in docs/error-rates.md.
  - id: leaking-amount
    metric: leakage.outcome_correlation
    applies_to: regression
    warn: {above: 0.85, below: -0.85}
    title: A feature follows the outcome too closely
    says: "{feature} has a rank correlation of {outcome_correlation} with the outcome."
    why: A feature recorded after the outcome makes every other result here meaningless.
    action: Confirm that it is known when the model is used.
    source: &unmeasured A judgement, which the simulations of docs/error-rates.md do not cover.
  - id: score-parity
    metric: parity.mismatch_share
    fail: {above: 0}
    title: The model does not reproduce the developer's scores
    says: "{mismatch_share} of rows differ, by up to {largest_gap}."
    why: The model, data or library validated here is then not the one in use.
    action: Find the difference before relying on any other result.
    source: *unmeasured
  - id: score-coverage
    metric: data_quality.unscored_share
    where: {from_column: true}
    warn: {above: 0.05}
    fail: {above: 0.5}
    title: Many borrowers have no score
    says: "{unscored_rows} rows ({unscored_share}) have no score, and are left out of every check."
    why: The results then describe only a part of the portfolio.
    action: Document how these borrowers are decided, and validate that too.
    source: *unmeasured
  - id: unscored-defaults
    metric: data_quality.unscored_default_share
    applies_to: classification
    where: {from_column: true}
    warn: [{above: 0.05}, {metric: unscored_risk, above: 2}]
    title: Defaults gather among the unscored
    says: "The {unscored_share} of rows that have no score hold {unscored_default_share} of the defaults."
    why: Leaving them out flatters every other result.
    action: Find out why they have no score.
    source: *unmeasured
  - id: group-coverage
    metric: data_quality.group_unscored_share
    where: {has_gap: true}
    warn: {above: 0.25}
    title: Much of a group has no score
    says: "For {by} {group}, {group_unscored_share} of rows have no score."
    why: The results for that group describe only a part of it, or nothing.
    action: Document how these borrowers are decided, and validate that too.
    source: *unmeasured
  - id: pd-level
    metric: calibration.observed_to_expected
    applies_to: classification
    required: true
    warn: {above: 1.2, below: 0.8}
    fail: [{above: 1.4, below: 0.67}, {metric: two_sided_p, below: 0.002}]
    min_evidence: {evidence: 10}
    title: PDs do not match the default rate
    says: "The model expected {expected_defaults} defaults; {observed_defaults} occurred. {pattern}"
    why: Capital, provisions and prices rest on the level of PD.
    action: Recalibrate to recent default experience, or explain why this period is unusual.
    source: *measured
  - id: ranking-power
    metric: discrimination.auc
    applies_to: classification
    required: true
    warn: {below: 0.70}
    fail: [{below: 0.60}, {bound: high, below: 0.70}]
    min_evidence: {defaults: 10, non_defaults: 10}
    title: The model ranks borrowers poorly
    says: "AUC is {auc} ({auc_low} to {auc_high}) on {defaults} defaults."
    why: A score that hardly separates defaults from others cannot support decisions.
    action: Review the features, or restrict the model's use.
    source: *judged
  - id: amount-bias
    metric: regression_fit.relative_bias
    applies_to: regression
    required: true
    warn: {above: 0.1, below: -0.1}
    fail: [{above: 0.25, below: -0.25}, {metric: p_value, below: 0.002}]
    min_evidence: {rows: 30}
    title: Predictions are biased
    says: "On average, predictions are off by {relative_bias} of the mean outcome."
    why: Expected loss is proportional to the level of the prediction.
    action: Recalibrate the level.
    source: *unmeasured
  - id: amount-ranking
    metric: regression_fit.spearman
    applies_to: regression
    required: true
    warn: {below: 0.25}
    fail: [{below: 0.1}, {bound: high, below: 0.25}]
    min_evidence: {rows: 30}
    title: The model ranks outcomes poorly
    says: "The rank correlation with the outcomes is {spearman}."
    why: A model that cannot order outcomes adds nothing to their average.
    action: Review the features, or use the average.
    source: *unmeasured
  - id: expected-direction
    metric: monotonicity.relative_reversal
    where: {source: [declared, constraint]}
    warn: {above: 0.02}
    fail: [{above: 0.35}, {bound: low, above: 0.25}]
    title: Scores move against the expected direction
    needs: &directions It needs expected directions, from features.NAME.direction in the config.
    says: "The score should be {direction} in {feature}, but {violation_share} of borrowers meet a reversal, of {mean_reversal} on average."
    why: A borrower can be scored worse for improving, which cannot be defended to them or to a supervisor.
    action: Refit with monotone constraints, or justify the shape.
    source: *measured
  - id: in-sample-rows
    metric: leakage.row_overlap
    warn: {above: 0.05}
    title: Validation rows are development rows
    needs: It needs the development data, from --reference.
    says: "{row_overlap} of the validation rows are also in the development data."
    why: A model looks better on rows that it has seen.
    action: Validate on rows held out from development.
    source: *judged
  - id: looks-in-sample
    metric: gam_benchmark.refit_stands_in
    warn: {above: 0}
    title: The validation rows look like training rows
    says: The model scores far better on these rows than the same estimator does on rows that it has not seen.
    why: Ranking power and calibration are then overstated.
    action: Validate on rows held out from development.
    source: *judged
  - id: ranking-decline
    metric: discrimination.ar
    applies_to: classification
    warn: {bound: change, below: -0.05}
    min_evidence: {defaults: 30}
    title: Ranking power has fallen since the last review
    why: A falling accuracy ratio is the usual sign that a model is ageing.
    action: See which segments and features have changed.
    source: *unmeasured
  - id: initial-auc
    metric: overfit.auc_decline
    applies_to: classification
    warn: [{above: 0.025}, {metric: decline_p, below: 0.01}]
    min_evidence: {defaults: 10}
    title: AUC is below its initial value
    needs: It needs that value, from model.initial_auc in the config.
    says: "AUC is {current_auc}, against {initial_auc} at the initial validation."
    why: The model was accepted on the strength of its initial ranking power.
    action: See which segments and features have changed.
    source: *unmeasured
  - id: pd-slope
    metric: calibration.slope
    applies_to: classification
    warn: [{above: 1.25, below: 0.8}, {metric: slope_p, below: 0.01}]
    fail: [{above: 2, below: 0.5}, {metric: slope_p, below: 0.001}]
    min_evidence: {defaults: 20}
    title: The spread of PDs is wrong
    says: "The calibration slope is {slope} ({slope_low} to {slope_high}), where 1 is right: PDs are {spread}."
    why: The total can be right while the best and worst grades are mispriced.
    action: Recalibrate the slope on held-out data.
    source: *measured
  - id: grade-calibration
    metric: calibration.grade_ratio
    applies_to: classification
    warn: [{above: 1.5, below: 0.67}, {metric: grade_holm_p, below: 0.01}]
    min_evidence: {evidence: 5}
    title: A grade's PD is off
    says: "Grade {grade} has a PD of {grade_pd} and a default rate of {grade_default_rate}."
    why: Limits and prices are set by grade.
    action: Recalibrate the grade, or move its bounds.
    source: *judged
  - id: overfitting
    metric: overfit.ar_gap
    applies_to: classification
    warn: [{above: 0.15}, {metric: p_value, below: 0.01}]
    min_evidence: {defaults: 20}
    title: The model does much better on its own data
    says: "AR is {development} on the development rows and {validation} on the validation rows."
    why: Much of what it learnt is noise, or the population has changed.
    action: Regularise more, and quote only out-of-sample performance.
    source: *measured
  - id: overfitted-amount
    metric: overfit.r2_gap
    applies_to: regression
    warn: [{above: 0.2}, {metric: p_value, below: 0.01}]
    title: The model does much better on its own data
    says: "R² is {development} on the development rows and {validation} on the validation rows."
    why: Much of what it learnt is noise, or the population has changed.
    action: Regularise more, and quote only out-of-sample performance.
    source: *unmeasured
  - id: score-drift
    metric: drift.score_psi
    warn: [{above: 0.10}, {metric: p_value, below: 0.01}]
    fail: [{above: 0.25}, {metric: p_value, below: 0.001}, {metric: inputs_shifted, above: 0}]
    min_evidence: {rows: 100}
    title: The population's scores have shifted
    says: "The score's PSI is {score_psi}, where chance gives up to {chance_level}; its mean went from {mean_before} to {mean_now}."
    why: The model is used on borrowers unlike those that it was built on.
    action: Find the features behind the shift, and check calibration on the new population.
    basis: convention
    source: PSI of 0.10 and 0.25 are the trade's usual limits.
  - id: feature-drift
    metric: drift.psi
    warn: [{above: 0.25}, {metric: p_value, below: 0.01}]
    title: An input has shifted
    says: "{feature} has a PSI of {psi}."
    why: A shift can be a real change, or a broken feed or definition.
    action: Confirm that the feature is still sourced and defined as it was.
    basis: convention
    source: A PSI of 0.25 is the trade's usual mark of a large shift.
  - id: gam-comparison
    metric: gam_benchmark.auc_gain
    applies_to: classification
    where: {additive: false}
    warn: [{bound: low, below: 0.005}, {below: 0.005}]  # a lead that may be chance is not assessed
    fail: [{below: -0.04}, {bound: high, below: -0.025}]
    min_evidence: {defaults: 30}
    title: A simpler model does as well
    says: "{sentence}"
    why: Complexity that buys no ranking power costs transparency for nothing.
    action: Justify the complexity, or adopt the simpler model.
    source: *measured
  - id: missed-signal
    metric: gam_benchmark.auc_gain
    applies_to: classification
    where: {additive: true}
    warn: [{below: -0.01}, {bound: high, below: 0}]
    fail: [{below: -0.04}, {bound: high, below: -0.025}]
    min_evidence: {defaults: 30}
    title: An equally readable model does better
    says: "{sentence}"
    why: The model misses shapes that a GAM finds in the same features.
    action: Bin or transform the features whose shapes differ.
    source: *judged
  - id: gam-comparison-amount
    metric: gam_benchmark.r2_gain
    applies_to: regression
    where: {additive: false}
    warn: [{bound: low, below: 0.005}, {below: 0.005}]  # a lead that may be chance is not assessed
    fail: [{below: -0.1}, {bound: high, below: -0.05}]
    title: A simpler model does as well
    says: "{sentence}"
    why: Complexity that buys no accuracy costs transparency for nothing.
    action: Justify the complexity, or adopt the simpler model.
    source: *unmeasured
  - id: missed-signal-amount
    metric: gam_benchmark.r2_gain
    applies_to: regression
    where: {additive: true}
    warn: [{below: -0.02}, {bound: high, below: 0}]
    fail: [{below: -0.1}, {bound: high, below: -0.05}]
    title: An equally readable model does better
    says: "{sentence}"
    why: The model misses shapes that a GAM finds in the same features.
    action: Bin or transform the features whose shapes differ.
    source: *unmeasured
  - id: scorecard-comparison
    metric: scorecard_benchmark.ar_gain
    applies_to: classification
    warn: [{below: -0.03}, {bound: high, below: 0}]
    min_evidence: {defaults: 30}
    title: A classic scorecard does better
    says: "The model's AR is {model_ar}, and a scorecard's {scorecard_ar}."
    why: The plainest alternative ranks borrowers better.
    action: Retune the model, or adopt the scorecard.
    source: *judged
  - id: segment-calibration
    metric: segments.segment_ratio
    applies_to: classification
    warn: [{above: 1.3, below: 0.7}, {metric: ratio_p, below: 0.01}]
    min_evidence: {evidence: 10}
    title: PDs are off in a segment
    needs: &segments It needs segments or periods, from data.segments or data.date in the config.
    says: "For {by} {segment}, the mean PD is {mean_pd} and the default rate {default_rate}. Allowing for the portfolio's own error, defaults are {segment_ratio} times those expected."
    why: Errors that cancel in total still misprice the segment.
    action: Add the segment to the model, or adjust its PDs.
    source: *measured
  - id: segment-ranking
    metric: segments.segment_shortfall
    applies_to: classification
    warn: [{above: 0.15}, {metric: shortfall_p, below: 0.01}]
    title: The model ranks a segment poorly
    needs: *segments
    says: "For {by} {segment}, AR is {segment_ar}: {segment_shortfall} less than its PDs promise."
    why: Within the segment, grades say less about risk than they claim.
    action: Restrict the model's use there, or model the segment apart.
    source: *measured
  - id: hidden-segment-calibration
    metric: segments.found_ratio
    applies_to: classification
    warn: [{above: 1.3, below: 0.7}, {metric: ratio_p, below: 0.01}]
    min_evidence: {evidence: 10}
    title: The search found a segment whose PDs are off
    needs: &search The search needs features and 40 defaults.
    says: "Where {definition}, the mean PD is {mean_pd} and the default rate {default_rate}. Allowing for the portfolio's own error, defaults are {found_ratio} times those expected."
    why: Errors that cancel in total still misprice the segment.
    action: Review how the model treats these features.
    source: *measured
  - id: hidden-segment-ranking
    metric: segments.found_shortfall
    applies_to: classification
    warn: [{above: 0.15}, {metric: shortfall_p, below: 0.01}]
    title: The search found a segment that is ranked poorly
    needs: *search
    says: "Where {definition}, AR is {found_ar}: {found_shortfall} less than its PDs promise."
    why: Within the segment, grades say less about risk than they claim.
    action: Review how the model treats these features.
    source: *measured
  - id: missing-treatment
    metric: missing_values.misplacement
    applies_to: classification
    warn: [{above: 0.4, below: -0.4}, {metric: p_value, below: 0.01}]
    min_evidence: {evidence: 10}
    title: Missing values are scored against the evidence
    says: "Where {feature} is {value}, the mean PD is {mean_pd} and the default rate {default_rate}."
    why: Borrowers can gain, or lose, from information that is merely absent.
    action: Give the model a separate missing-value indicator.
    source: *measured
  - id: protected-input
    metric: fairness.used_as_input
    applies_to: classification
    warn: {above: 0}
    title: A protected column is an input
    says: "The model takes {protected} as an input."
    why: Many jurisdictions forbid or restrict scoring on it.
    action: Obtain a legal view, or remove it.
    source: *judged
  - id: protected-proxy
    metric: fairness.proxy_auc
    applies_to: classification
    warn: [{above: 0.75}, {bound: low, above: 0.7}]
    title: A feature stands in for a protected group
    says: "{feature} tells {protected} {group} from others with an AUC of {proxy_auc}."
    why: Leaving a protected column out achieves little if another feature reveals it.
    action: Show that the feature is needed, and test the model without it.
    source: *measured
  - id: approval-ratio
    metric: fairness.approval_ratio
    applies_to: classification
    warn: [{below: 0.8}, {metric: p_value, below: 0.05}]
    min_evidence: {rows: 10}
    title: A group is approved much less often
    says: "{protected} {group} is approved {approval_ratio} times as often as the most approved group."
    why: A large gap calls for a business reason, whatever the local law makes of it.
    action: Record the reason, and look for an alternative with a smaller gap.
    basis: convention
    source: The four-fifths ratio comes from US employment rules.
  - id: identifier-input
    metric: leakage.identifier
    warn: {above: 0}
    title: An id or a date is used as a feature
    says: "{feature} looks like an id or a date."
    why: New borrowers lie outside its range, and it can carry the order in which the data were collected.
    action: Remove it, or replace it with a duration.
    source: *judged
  - id: inferred-direction
    metric: monotonicity.relative_reversal
    where: {source: inferred}
    warn: {above: 0.5}
    title: Borrowers' curves run against the average trend
    needs: No direction was inferred. Each feature has a declared one, or no clear trend.
    says: "On average the score is {direction} in {feature}, but {violation_share} of borrowers meet a reversal, of {mean_reversal} on average."
    why: Large reversals are either noise or an effect that needs explaining. The direction is inferred, so this cannot fail.
    action: Declare the expected directions, and consider monotone constraints.
    source: *judged
  - id: strong-interaction
    metric: interactions.pair_share
    warn: [{above: 0.2}, {bound: low, above: 0.1}]
    title: Two features interact strongly
    says: "{feature} and {other} together move the score by {pair_share} of its spread, beyond their own effects."
    why: One-feature curves and reason codes then mislead for some borrowers.
    action: Document the interaction and its business sense.
    source: *measured
  - id: distorted-effect
    metric: pdp_ale.divergence
    warn: {above: 0.2}
    title: An effect curve cannot be trusted
    says: "For {feature}, PDP and ALE differ by {divergence} of the score's spread. Correlated with: {correlated}."
    why: The average curve rests on combinations of values that do not occur.
    action: Read the ALE curve, and consider dropping one of the correlated features.
    source: *measured
  - id: reasons-under-noise
    metric: shap_stability.noise_overlap
    warn: [{below: 0.88}, {bound: high, below: 0.92}]
    min_evidence: {rows: 20}
    title: Reasons change with tiny changes in the inputs
    says: "Risky borrowers keep {noise_overlap} of their top reasons when inputs move slightly."
    why: Two nearly identical borrowers would be told different things.
    action: Smooth the model with constraints or stronger regularisation.
    source: *measured
  - id: reasons-after-refit
    metric: shap_stability.refit_overlap
    warn: [{below: 0.6}, {bound: high, below: 0.65}]
    min_evidence: {rows: 20}
    title: Reasons depend on the training sample
    says: "Risky borrowers keep {refit_overlap} of their top reasons after a refit on a resample."
    why: Reasons that a retraining would change describe the sample more than the borrower.
    action: Regularise more, or group correlated features under one reason.
    source: *measured
  - id: grade-order
    metric: rating_scale.rate_fall
    applies_to: classification
    where: {follows: true}
    warn: [{above: 0}, {metric: p_value, below: 0.05}]
    min_evidence: {rows: 20}
    title: Default rates do not rise with grade
    says: "Grade {grade} defaults {rate_fall} less often than the better grade before it."
    why: A worse grade must mean a higher risk.
    action: Merge the grades, or review the model in that range.
    basis: convention
    source: Any significant inversion, at the usual 5% level.
  - id: grade-concentration
    metric: rating_scale.largest_share
    applies_to: classification
    where: {declared: true}
    warn: {above: 0.5}
    title: Borrowers crowd into one grade
    says: "One grade holds {largest_share} of borrowers."
    why: The scale then tells most borrowers nothing apart.
    action: Split the grade.
    source: *unmeasured
  - id: declines-without-reason
    metric: reason_codes.no_reason_share
    applies_to: classification
    warn: {above: 0.05}
    min_evidence: {declines: 20}
    title: Some declines have no reason
    says: "{no_reason_share} of declined applicants have no contribution above the floor."
    why: An applicant who is declined is owed a reason.
    action: Compare with those just approved (decision.reason_baseline), or lower the floor.
    source: *judged
  - id: what-if-direction
    metric: what_if.against_share
    where: {source: [declared, constraint]}
    warn: {above: 0.1}
    title: Grades move the wrong way
    needs: *directions
    says: "Moving {feature} to its {percentile} percentile moves {against_share} of borrowers to a grade on the wrong side."
    why: The reversal is large enough to change decisions.
    action: Refit with monotone constraints.
    source: *judged
  - id: noise-sensitivity
    metric: robustness.grade_jump_share
    where: {kind: noise}
    warn: {above: 0.1}
    title: Small input errors move grades far
    says: "{shock} moves {grade_jump_share} of borrowers by two or more grades."
    why: Ordinary errors in the data would change decisions.
    action: Smooth the model, or tighten controls on its inputs.
    source: *judged
  - id: outside-range
    metric: data_quality.outside_share
    warn: {above: 0.1}
    title: Inputs lie outside the development range
    needs: &features It needs features, from the model or from model.features in the config.
    says: "{outside_share} of rows have a value of {feature} outside anything in the development data."
    why: There the model extrapolates, with no evidence behind it.
    action: Set operating limits, or redevelop on current data.
    source: *judged
  - id: unseen-levels
    metric: data_quality.unseen_share
    where: {categorical: true}
    warn: {above: 0.01}
    title: The data hold levels that the model never saw
    needs: *features
    says: "{unseen_share} of rows have a level of {feature} that is new to the model."
    why: Those borrowers are scored by a fallback that nobody has validated.
    action: Map the new levels, or refit.
    source: *unmeasured
  - id: more-missing
    metric: data_quality.missing_rise
    warn: {above: 0.1}
    title: An input is missing more often
    needs: *features
    says: "{feature} is missing for {missing_share} of rows, {missing_rise} more than in development."
    why: A feed may have broken.
    action: Check the feature's source.
    source: *judged
  - id: constant-input
    metric: data_quality.constant
    warn: {above: 0}
    title: An input is constant
    needs: *features
    says: "{feature} has one value in every row."
    why: Either its feed has broken or these data cannot test it.
    action: Check the feature's source.
    source: *judged
