name: default
description: Rules for a general review of a PD model or a regression.
# Rules stand in the order in which page one shows findings of equal severity: causes come first.
rules:
  - id: outcome-given-away
    metric: leakage.given_share
    measure: Defaults that one input gives away
    applies_to: classification
    warn: [{above: 0.08}, {metric: given_rate, above: 0.8, or_else: {above: 0.3}}]
    fail: [{above: 0.08}, {bound: low, above: 0.06}, {metric: given_rate, above: 0.97, or_else: {metric: given_rate, bound: low, above: 0.92}}]
    min_evidence: {defaults: 10}
    explains: [leaking-feature, outcome-ruled-out, score-gives-away, score-rules-out, too-good, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, grade-order, strong-interaction, distorted-effect, unsupported-cliff, lenient-when-withheld, noise-sensitivity, reasons-under-noise, reasons-after-refit, inferred-direction, wrong-sign, gam-comparison, missed-signal, scorecard-comparison, hidden-segment-calibration, hidden-segment-ranking, declines-without-reason]
    includes: [settled-outcome, missing-marks-defaults, leaking-feature, too-good]
    title: A feature gives defaults away
    says: "Where {feature} {given_where}, {given_rate} of borrowers default, against {rate_beside} just outside. That is {given_share} of all defaults. {without}"
    why: &leak A feature recorded after the outcome makes every other result here meaningless.
    action: &rebuild Confirm that it is known when the score is used; if not, rebuild without it.
    source: &measured Set by trials on real credit features with planted defects, and checked for false alarms on sound models.
  - id: leaking-feature
    metric: leakage.single_auc
    measure: Ranking power of one input alone (AR)
    as_ar: auc
    applies_to: classification
    warn: [{above: 0.93}]
    fail: [{above: 0.97}, {metric: honest_p, below: 0.01}]
    min_evidence: {defaults: 10}
    explains: [outcome-ruled-out, score-gives-away, score-rules-out, too-good, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, grade-order, strong-interaction, distorted-effect, unsupported-cliff, lenient-when-withheld, noise-sensitivity, reasons-under-noise, reasons-after-refit, inferred-direction, wrong-sign, gam-comparison, missed-signal, scorecard-comparison, hidden-segment-calibration, hidden-segment-ranking, declines-without-reason]
    includes: [settled-outcome, too-good]
    title: A feature predicts the outcome too well
    says: "{feature} alone has an AR of {single_auc:ar}. {without}"
    why: *leak
    action: *rebuild
    source: *measured
  - id: target-encoding
    metric: leakage.encoding_p
    measure: Chance that an input was built without the outcomes
    applies_to: classification
    where: {encoding_tested: true}
    warn: {below: 0.0001}
    explains: [score-rules-out, score-gives-away, pd-slope, grade-calibration, decile-calibration, cutoff-calibration]
    includes: [outcome-given-away, outcome-ruled-out, settled-outcome, leaking-feature, too-good, hidden-segment-calibration, lenient-when-withheld]
    title: A feature was computed from these outcomes
    says: "Value by value, {feature} follows the chance variation of the validation outcomes, as an encoding fitted on all the data does."
    why: The validation rows have then helped to make their own scores, which flatters every result.
    action: Fit the encoding on the development rows alone, and validate again.
    source: *measured
  - id: missing-marks-defaults
    metric: leakage.missing_odds
    measure: Odds of default where an input is missing
    applies_to: classification
    where: {has_missing: true}
    warn: [{above: 20}, {bound: low, above: 10}, {metric: defaults_missing, above: 0.2}]
    fail: [{above: 40}, {bound: low, above: 25}, {metric: defaults_missing, above: 0.3}]
    explains: [too-good, score-gives-away, score-rules-out, strong-interaction, distorted-effect]
    includes: [outcome-given-away, settled-outcome, leaking-feature, too-good]
    title: Being missing marks the defaults
    says: "{feature} is missing for {defaults_missing} of the defaults, and for {others_missing} of the others. {without}"
    why: A field that is emptied when an account defaults tells the model the outcome.
    action: *rebuild
    source: *measured
  - id: outcome-ruled-out
    metric: leakage.ruled_out
    measure: Defaults that one input rules out
    applies_to: classification
    warn: {above: 50}
    fail: {above: 100}
    explains: [score-gives-away, score-rules-out, too-good]
    includes: [settled-outcome]
    title: A feature rules defaults out
    says: "Where {feature} {ruled_out_where}, nobody defaults; {ruled_out} defaults would be expected. {without}"
    why: *leak
    action: *rebuild
    source: *measured
  - id: too-good
    metric: leakage.model_auc
    measure: Ranking power, as a sign of a leak (AR)
    as_ar: auc
    applies_to: classification
    warn: {above: 0.9}
    fail: [{above: 0.975}, {metric: honest_p, below: 0.01}]
    min_evidence: {defaults: 10}
    explains: [score-gives-away, score-rules-out, too-good-in-part, settled-outcome, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, grade-order, strong-interaction, distorted-effect, unsupported-cliff, lenient-when-withheld, noise-sensitivity, reasons-under-noise, reasons-after-refit, inferred-direction, wrong-sign, gam-comparison, missed-signal, scorecard-comparison, hidden-segment-calibration, hidden-segment-ranking, declines-without-reason]
    title: The model ranks so well that a leak must be ruled out
    says: "{whose} has an AR of {model_auc:ar}; honest behavioural models reach 0.80 to 0.90. {without}"
    why: *leak
    action: &timing Confirm that the score and its inputs date from before the outcome; if not, rebuild without them.
    source: *measured
  - id: score-gives-away
    metric: leakage.score_given_share
    measure: Defaults that the score knows for certain
    applies_to: classification
    warn: [{above: 0.03}, {metric: given_rate, bound: low, above: 0.92}]
    fail: [{above: 0.08}, {metric: given_rate, bound: low, above: 0.92}]
    min_evidence: {defaults: 10}
    explains: [too-good, strong-interaction, distorted-effect, pd-slope, grade-calibration, decile-calibration]
    title: The score knows some outcomes
    says: "In one part of the score's range {given_rate} of borrowers default, against {rate_beside} just beside it. That is {score_given_share} of all defaults. {without}"
    why: Honest risk rises gradually. A block of certain defaults has been told the outcome.
    action: *timing
    source: *measured
  - id: score-rules-out
    metric: leakage.score_ruled_out
    measure: Defaults that the score rules out
    applies_to: classification
    fail: {above: 100}
    explains: [too-good, pd-slope, grade-calibration, decile-calibration, cutoff-calibration]
    title: The score knows who will not default
    says: "Among {ruled_out_rows} rows that the score sets apart nobody defaults, where the rows beside them lead one to expect {score_ruled_out}. {without}"
    why: Honest risk falls gradually. A block of certain survivors has been told the outcome.
    action: *timing
    source: *measured
  - id: settled-outcome
    metric: leakage.settled_rows
    measure: Borrowers whose outcome one input settles
    applies_to: classification
    warn: {above: 0}
    title: A feature settles some outcomes
    says: "{feature} alone tells the outcome of {settled_rows} rows. {without}"
    why: Honest risk drivers shift the odds; one that settles the outcome is usually recorded after it.
    action: Check when the feature is recorded.
    source: &judged A judgement, checked for false alarms in trials on sound models.
  - id: leaking-amount
    metric: leakage.outcome_correlation
    measure: Closeness of one input to the outcome
    applies_to: regression
    warn: {above: 0.85, below: -0.85}
    fail: [{above: 0.93, below: -0.93}, {metric: is_rate, above: 0}]
    explains: [too-good-amount]
    includes: [too-good-amount]
    title: A feature follows the outcome too closely
    says: "{feature} has a rank correlation of {outcome_correlation} with the outcome. {without}"
    why: *leak
    action: *rebuild
    source: *measured
  - id: too-good-amount
    metric: leakage.model_r2
    measure: Share of the outcomes explained, as a sign of a leak
    applies_to: regression
    where: {is_rate: true}
    warn: {above: 0.75}
    fail: {above: 0.85}
    explains: [strong-interaction, distorted-effect, gam-comparison-amount, missed-signal-amount, wrong-sign, inferred-direction]
    title: The model fits so well that a leak must be ruled out
    says: "{whose} has an R² of {model_r2}, far above what models of a loss rate reach. {without}"
    why: *leak
    action: *timing
    source: *measured
  - id: in-sample-rows
    metric: leakage.row_overlap
    measure: Test rows that were also used in development
    warn: {above: 0.05}
    incomplete: {above: 0.2}
    explains: &of-training-rows [looks-in-sample, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, target-encoding, hidden-segment-calibration, hidden-segment-ranking]
    includes: [in-sample-borrowers]
    title: Validation rows are development rows
    needs: It needs the development data, from --reference.
    says: "{row_overlap} of the validation rows are also in the development data."
    why: &flatters A model looks better on rows that it has seen.
    action: &hold-out Validate on rows held out from development.
    source: *measured
  - id: in-sample-borrowers
    metric: leakage.changed_overlap
    measure: Test borrowers that the model has seen
    note: {above: 0.05}
    warn: {above: 0.15}
    incomplete: {above: 0.35}
    explains: *of-training-rows
    title: The model has seen these borrowers and their outcomes
    needs: It needs the development data, from --reference.
    says: "{changed_overlap} of the validation {seen_how}."
    why: *flatters
    action: Split the samples by borrower or by date, and before any oversampling.
    source: *measured
  - id: memorised-rows
    metric: leakage.memorised
    measure: The test rows look like training rows
    incomplete: {above: 0}
    explains: *of-training-rows
    title: The validation rows look like training rows
    needs: Nothing shows that they are. The development data (--reference) would settle it.
    says: "{sentence}"
    why: *flatters
    action: *hold-out
    source: *measured
  - id: looks-in-sample
    metric: gam_benchmark.refit_stands_in
    measure: The test rows look like training rows
    warn: {above: 0}
    title: A refit stands in for the model against its challengers
    says: The validation rows look like training rows, so the model's own scores would flatter it.
    why: *flatters
    action: *hold-out
    source: *judged
  - id: broken-feed
    metric: data_quality.feed_loss
    measure: Information lost from an input's feed
    note: {above: 0.15}
    warn: [{above: 0.15, or_else: {metric: harmed_share, above: 0}}, {metric: vouched, below: 1}]
    incomplete: [{above: 0.5}, {metric: unweighed, above: 0}]
    fail: [{above: 0.5, or_else: {metric: harmed_share, above: 0.25}}, {metric: main_driver, above: 0}, {metric: vouched, below: 1}]
    explains: [leak-in-development, too-good-in-part, pd-level, exposure-calibration, ranking-power, ranking-lost, ranking-decline, initial-auc, amount-bias, amount-ranking, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, overfitting, overfitted-amount, score-drift, segment-calibration, segment-ranking, hidden-segment-calibration, hidden-segment-ranking, gam-comparison, missed-signal, scorecard-comparison, grade-order, grade-concentration, declines-without-reason, strong-interaction, distorted-effect, reasons-under-noise, reasons-after-refit, noise-sensitivity]
    includes: [feature-drift, more-missing, constant-input, outside-range, unseen-levels, suspected-code, missing-treatment, reversed-driver, wrong-sign, lenient-when-withheld, hidden-segment-calibration]
    title: An input is not what it was
    needs: &features It needs the model, or a list of its features (model.features in the config).
    says: "{where} {feature} {symptom}."
    why: The model is then not given what it was built on, and its other faults may all follow from that.
    action: Check its feed. If that is broken, mend it and validate again; do not recalibrate around it.
    source: *measured
  - id: leak-in-development
    metric: leakage.development_auc
    measure: Ranking power of one input in development (AR)
    as_ar: auc
    applies_to: classification
    where: {in_both_samples: true}
    fail: [{above: 0.87}, {metric: shortfall, above: 0.1}, {metric: shortfall_p, below: 0.0001}]
    explains: [pd-level, pd-slope, overfitting, score-drift, ranking-power, wrong-sign, strong-interaction, lenient-when-withheld, hidden-segment-calibration, hidden-segment-ranking, gam-comparison, missed-signal, scorecard-comparison]
    includes: [feature-drift]
    title: A feature knew the development outcomes
    says: "{feature} alone has an AR of {development_auc:ar} in the development data, and of {auc_today:ar} here."
    why: The model has learnt a strength that the feature has only after the outcome.
    action: Check when its development values were recorded, and rebuild on values from before the outcome.
    source: *measured
  - id: too-good-in-part
    metric: leakage.part_auc
    measure: Ranking power in the best part of the data (AR)
    as_ar: auc
    applies_to: classification
    warn: [{above: 0.93}, {metric: part_excess, above: 0.12}, {metric: excess_p, below: 0.001}]
    incomplete: [{above: 0.95}, {metric: part_excess, above: 0.12}, {metric: excess_p, below: 0.001}, {metric: is_period, above: 0, or_else: {metric: honest_p, below: 0.001}}]
    explains: [too-good, ranking-lost, overfitting, segment-ranking, segment-calibration, pd-slope, grade-calibration, decile-calibration, cutoff-calibration]
    title: A part of the data is ranked too well
    needs: It needs periods or segments with 20 defaults, from data.date or data.segments in the config.
    says: "AR is {part_auc:ar} {part}, and {rest_auc:ar} elsewhere."
    why: Those rows were probably used in training, or scored after their outcome, and they flatter the whole.
    action: Find out how those rows were scored, and validate without them.
    source: *measured
  - id: repeated-rows
    metric: data_quality.repeated_share
    measure: Rows that are copies of others
    warn: {above: 0.05}
    title: Rows are repeated
    needs: *features
    says: "{repeated_share} of the validation rows repeat another's features and outcome, which leaves {distinct_rows}. Tests and intervals count a copy once; counts and averages do not."
    why: Copies are no fresh evidence, and tilt every average toward the rows that are repeated.
    action: Find the join that repeats them, and extract the data again.
    source: *measured
  - id: uncorrected-sampling
    metric: calibration.observed_to_expected
    measure: Actual defaults over expected
    applies_to: classification
    where: {from_sampling: true}
    note: &any-gap {above: 1, below: 1}
    explains: [pd-level, grade-calibration, decile-calibration, cutoff-calibration, exposure-calibration]
    title: PDs still carry the development sample's default rate
    says: "The mean PD is {mean_pd} and the default rate {default_rate}: {cause}."
    why: Sampling by outcome shifts every PD's log-odds by the same amount.
    action: Correct the intercept for the sampling rate.
    source: &cause It names a cause; the limits are those of the rules that it explains.
  - id: class-weights
    metric: calibration.observed_to_expected
    measure: Actual defaults over expected
    applies_to: classification
    where: {from_class_weights: true}
    note: *any-gap
    explains: [pd-level, grade-calibration, decile-calibration, cutoff-calibration, exposure-calibration]
    title: Class weights have shifted the PDs
    says: "The mean PD is {mean_pd} and the default rate {default_rate}: {cause}."
    why: A model trained with class weights gives scores, and not probabilities.
    action: Train without the weights, or calibrate the output on held-out data.
    source: *cause
  - id: score-parity
    metric: parity.mismatch_share
    measure: Scores that differ from the developer's
    fail: {above: 0}
    title: The model does not reproduce the developer's scores
    says: "{mismatch_share} of rows differ, by up to {largest_gap}."
    why: The model, data or library validated here is then not the one in use.
    action: Find the difference before relying on any other result.
    source: &unmeasured A judgement, which no trial has checked.
  - id: score-coverage
    metric: data_quality.unscored_share
    measure: Borrowers with no score
    where: {from_column: true}
    warn: {above: 0.05}
    fail: {above: 0.5}
    title: Many borrowers have no score
    says: "{unscored_share} of the portfolio has no score, and is left out of every check: {unscored_rows} rows."
    why: The results then describe only a part of the portfolio.
    action: Document how these borrowers are decided, and validate that too.
    source: *unmeasured
  - id: unscored-defaults
    metric: data_quality.unscored_default_share
    measure: Defaults among those with no score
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
    measure: Borrowers with no score, in one group
    where: {has_gap: true}
    warn: {above: 0.25}
    title: Much of a group has no score
    says: "For {by} {group}, {group_unscored_share} of rows have no score."
    why: The results for that group describe only a part of it, or nothing.
    action: Document how these borrowers are decided, and validate that too.
    source: *unmeasured
  - id: as-of-needed
    metric: backtest.needs_as_of
    measure: The latest outcomes look unfinished
    applies_to: classification
    warn: {above: 0}
    title: The latest outcomes look unfinished
    says: "{sign}"
    why: Defaults that are still to come make PDs look too cautious, or hide that they are too low.
    action: Refresh the outcomes, or give the last day on which they are known (--as-of), and the horizon if it is not 12 months.
    source: *unmeasured
  - id: no-mature-outcomes
    metric: backtest.mature_rows
    measure: Rows with a complete outcome
    applies_to: classification
    warn: {below: 1}
    stands_in_for: &need-defaults [pd-level, ranking-power, initial-auc]
    title: No outcome is complete yet
    says: "None of the {immature_rows} rows has a complete outcome, so ranking power and the level of PD are not judged."
    why: This run shows that the inputs and scores are stable, or not, and nothing about how well the model predicts.
    action: Back-test when the first cohort has matured.
    source: *unmeasured
  - id: few-defaults
    metric: calibration.defaults_seen
    measure: Defaults to test on
    applies_to: pd
    where: {is_low_default: true}
    warn: {below: 10}
    stands_in_for: *need-defaults
    title: There are too few defaults to confirm the model
    says: "With {defaults_seen} defaults in {rows} rows, the data can show that the average PD is below {upper_pd} (90% confidence), which is {upper_ratio} times the model's {promised_pd}. They cannot confirm the model's level, or that it ranks borrowers."
    why: In a low-default portfolio a back-test can reveal PDs that are far too low, and little else.
    action: Compare with external ratings or pooled data, and set each grade's PD against its upper bound.
    source: *unmeasured
  - id: pd-level
    metric: calibration.observed_to_expected
    measure: Actual defaults over expected
    applies_to: pd
    required: true
    # Where defaults are common, a ratio of rates near 1 can hide a large error in the odds.
    warn: {above: 1.2, below: 0.8, or_else: {metric: odds_ratio, above: 1.3, below: 0.75}}
    fail: [{above: 1.4, below: 0.67, or_else: {metric: odds_ratio, above: 1.65, below: 0.6}}, {metric: two_sided_p, below: 0.002, or_else: {metric: periods_p, below: 0.005}}]
    min_evidence: {evidence: 10}
    includes: [grade-calibration, decile-calibration, cutoff-calibration, exposure-calibration]
    title: PDs do not match the default rate
    says: "The model expected {expected_defaults} defaults; {observed_defaults} occurred. {pattern}"
    why: Capital, provisions and prices rest on the level of PD.
    action: Recalibrate to recent default experience, or explain why this period is unusual.
    source: *measured
  - id: recent-level
    metric: backtest.recent_ratio
    measure: Actual defaults over expected, lately
    applies_to: pd
    warn: [{above: 1.4, below: 0.67}, {metric: recent_p, below: 0.002}]
    min_evidence: {evidence: 10}
    title: PDs do not match the latest default rate
    needs: It needs mature cohorts from more than one horizon.
    says: "In {cohorts}, the mean PD is {recent_pd} and the default rate {recent_rate}."
    why: An average over many years can hide that the level is wrong now.
    action: Recalibrate to recent default experience, or explain why this period is unusual.
    source: *unmeasured
  - id: early-defaults
    metric: backtest.early_ratio
    measure: Early defaults over expected
    applies_to: pd
    warn: [{above: 1.3}, {metric: early_p, below: 0.002}]
    title: Immature cohorts are defaulting faster than their PDs allow
    needs: It needs an as-of date, and defaults so far in cohorts that are not mature.
    says: "The rows of {cohorts} have had {defaults} defaults so far, where {expected_so_far} are expected at their age."
    why: The back-test of these cohorts is likely to fail when they mature.
    action: Look into the cause now, and do not wait for the horizon.
    source: *unmeasured
  - id: ranking-lost
    metric: discrimination.latest_fall
    measure: Fall in ranking power, lately (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: [{above: 0.07}, {metric: fall_p, below: 0.01}]
    fail: [{above: 0.1}, {metric: latest_auc, below: 0.6}, {metric: fall_p, below: 0.002}]
    explains: [ranking-power, ranking-decline, initial-auc, overfitting, pd-slope, segment-ranking, grade-calibration, decile-calibration, cutoff-calibration]
    title: Ranking power has fallen in the latest periods
    needs: It needs dates, from data.date in the config, and ten defaults both early and late.
    says: "From {since} on, AR is {latest_auc:ar} ({latest_auc_low:ar} to {latest_auc_high:ar}) on {defaults} defaults, against {earlier_auc:ar} before."
    why: The latest periods are the best guide to how the model ranks today.
    action: Find what changed then, in the inputs or in the borrowers, before the model is used again.
    source: *measured
  - id: ranking-power
    metric: discrimination.auc
    measure: Ranking power (AR)
    as_ar: auc
    applies_to: classification
    required: true
    warn: {below: 0.70}
    fail: [{below: 0.60}, {metric: auc_ceiling, below: 0.70}]
    min_evidence: {defaults: 10, non_defaults: 10}
    explains: [ranking-decline, initial-auc, pd-slope, grade-calibration, decile-calibration, cutoff-calibration, grade-order, missed-signal, gam-comparison, scorecard-comparison]
    title: The model ranks borrowers poorly
    says: "AR is {auc:ar} ({auc_low:ar} to {auc_high:ar}) on {defaults} defaults."
    why: A score that hardly separates defaults from others cannot support decisions.
    action: Review the features, or restrict the model's use.
    source: *judged
  - id: worse-than-other
    metric: comparison.auc_difference
    measure: Lead over the other model (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: [{below: -0.005}, {bound: high, below: 0}]
    fail: [{below: -0.01}, {bound: high, below: 0}, {metric: flatters_other, below: 1}]
    min_evidence: {defaults: 10}
    includes: [less-accurate-than-other, worse-in-a-segment, worse-in-a-period]
    title: The model ranks worse than the other model
    says: "{sentence}"
    why: To adopt it would let more defaults through at the same approval rate.
    action: Keep the other model, or show what else makes up for the loss.
    source: &material A judgement; 0.01 in AUC is two points of Gini. The test is paired, at the usual 5% level.
  - id: worse-than-other-amount
    metric: comparison.r2_difference
    measure: Lead over the other model (R²)
    applies_to: regression
    warn: [{below: -0.01}, {bound: high, below: 0}]
    fail: [{below: -0.03}, {bound: high, below: 0}, {metric: flatters_other, below: 1}]
    min_evidence: {rows: 30}
    title: The model fits worse than the other model
    says: "{sentence}"
    why: Its estimates lie further from the outcomes.
    action: Keep the other model, or show what else makes up for the loss.
    source: *unmeasured
  - id: less-accurate-than-other
    metric: comparison.brier_excess
    measure: Error of the PDs, above the other model's
    applies_to: pd
    where: {both_give_pds: true}
    warn: [{above: 0.02}, {bound: low, above: 0}]
    min_evidence: {defaults: 10}
    title: The other model's PDs are more accurate
    says: "The Brier score is {brier_excess} higher than the other model's ({brier_excess_low} to {brier_excess_high})."
    why: Prices and provisions rest on the PDs, and not only on their order.
    action: Recalibrate the model before it replaces the other.
    source: *unmeasured
  - id: worse-in-a-segment
    metric: comparison.segment_auc_difference
    measure: Lead over the other model in one segment (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: [{below: -0.02}, {metric: p_value, below: 0.01}]
    title: The other model ranks a segment better
    says: "For {by} {segment}, AR is {own_auc:ar}, against the other model's {other_auc:ar}."
    why: A gain in total can hide a loss for one kind of borrower.
    action: Keep the other model for the segment, or find what this one lacks there.
    source: *unmeasured
  - id: worse-in-a-period
    metric: comparison.period_auc_difference
    measure: Lead over the other model in one period (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: [{below: -0.02}, {metric: p_value, below: 0.01}]
    ends_after: 2
    title: The other model ranks a period better
    says: "In {period}, AR is {own_auc:ar}, against the other model's {other_auc:ar}."
    why: A gain in total can hide a model that ages faster, or fails in bad times.
    action: Find what set that period apart.
    source: *unmeasured
  - id: amount-bias
    metric: regression_fit.relative_bias
    measure: Average error, as a share of the outcome
    applies_to: regression
    required: true
    warn: {above: 0.1, below: -0.1}
    fail: [{above: 0.25, below: -0.25}, {metric: p_value, below: 0.002}, {metric: rows, above: 14}]
    min_evidence: {rows: 30}
    title: Predictions are biased
    says: "On average, predictions are off by {relative_bias} of the mean outcome."
    why: Expected loss is proportional to the level of the prediction.
    action: Recalibrate the level.
    source: *unmeasured
  - id: amount-ranking
    metric: regression_fit.spearman
    measure: Rank correlation with the outcomes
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
    metric: monotonicity.reversal_size
    measure: Size of score moves the wrong way
    former_metric: monotonicity.relative_reversal
    where: {source: [declared, constraint]}
    warn: {above: 0.03}
    fail: {above: 1, or_else: {metric: average_reversal, above: 0.6, or_else: {metric: opposed_trend, above: 0.2}}}
    explains: [missed-signal, gam-comparison, scorecard-comparison, pd-slope]
    includes: [tail-reversal, what-if-direction, reversed-driver, wrong-sign, unsupported-cliff, hidden-segment-calibration, untrue-reason]
    title: Scores move against the expected direction
    needs: &directions It needs expected directions, from features.NAME.direction in the config.
    says: "Predicted risk should be {direction} in {feature}. {extent}"
    why: A borrower can be scored worse for improving, which cannot be defended to them or to a supervisor.
    action: Refit with monotone constraints, or justify the shape.
    source: *measured
  - id: suspected-code
    metric: data_quality.code_share
    measure: Rows with a code among an input's amounts
    note: {above: 0}
    warn: [{above: 0.001}, {metric: code_unlearnt, above: 0}]
    includes: [wrong-sign, untrue-reason, collinear-inputs, missing-treatment, expected-direction, tail-reversal, hidden-segment-calibration]
    title: Codes stand among an input's amounts
    needs: *features
    says: "{feature} is {suspected_codes} in {code_share} of rows, which looks like a code. {code_treatment}"
    why: A few such rows can set a coefficient's size and sign, and they get scores that mean nothing.
    action: Find what the codes mean, treat them apart in the model, and declare them in data.special_values.
    source: *measured
  - id: reversed-driver
    metric: monotonicity.opposing_ar
    measure: Strength of outcomes against an input's effect
    warn: [{above: 0.25}, {metric: p_value, below: 0.0001}, {metric: effect, above: 1.5}, {metric: borne_out, below: 1}]
    explains: [ranking-power, pd-level, pd-slope, overfitting, missed-signal, gam-comparison, scorecard-comparison, grade-calibration, decile-calibration, cutoff-calibration, grade-order]
    includes: [wrong-sign, untrue-reason]
    title: A strong driver runs against the outcomes
    needs: &trend It needs outcomes, and a feature with a clear trend.
    says: &contradicted "As {feature} rises, predicted risk {trend}, but the outcomes go from {outcome_low} at its lower values to {outcome_high} at its higher ones. {remark}"
    why: An effect this large with the wrong sign spoils the ranking and the PDs.
    action: Check the feature's coding, and the sign of its coefficient.
    source: *judged
  - id: wrong-sign
    metric: monotonicity.opposing_ar
    measure: Strength of outcomes against an input's effect
    note: [&against {above: 0.05, or_else: {metric: opposing_gap, above: 0.5}}, {metric: p_value, below: 0.01}, {metric: effect, above: 0.1}]
    warn: [*against, {metric: p_value, below: 0.01}, {metric: effect, above: 0.3}, {metric: borne_out, below: 1}]
    includes: [collinear-inputs, hidden-segment-calibration, untrue-reason]
    title: An effect contradicts the observed outcomes
    needs: *trend
    says: *contradicted
    why: A sign that the data contradict usually comes from correlated inputs, codes or a coding error, and gives wrong reasons.
    action: Look for the cause, and refit without it or under a constraint.
    source: *measured
  - id: ranking-decline
    metric: discrimination.ar
    measure: Ranking power against the last review (AR)
    applies_to: classification
    warn: {bound: change, below: -0.05}
    min_evidence: {defaults: 30}
    title: Ranking power has fallen since the last review
    why: A falling accuracy ratio is the usual sign that a model is ageing.
    action: See which segments and features have changed.
    source: *unmeasured
  - id: initial-auc
    metric: overfit.auc_decline
    measure: Fall in ranking power since approval (AR)
    as_ar: auc_difference
    applies_to: classification
    warn: [{above: 0.025}, {metric: decline_p, below: 0.01}]
    min_evidence: {defaults: 10}
    title: Ranking power is below its initial value
    needs: It needs the AUC at the initial validation, from model.initial_auc in the config.
    says: "AR is {current_auc:ar}, against {initial_auc:ar} at the initial validation."
    why: The model was accepted on the strength of its initial ranking power.
    action: See which segments and features have changed.
    source: *unmeasured
  - id: pd-slope
    metric: calibration.slope
    measure: Spread of actual risk over that of the PDs
    applies_to: classification
    warn: [{above: 1.25, below: 0.8}, {metric: slope_p, below: 0.01}]
    fail: [{above: 2, below: 0.5}, {metric: slope_p, below: 0.001}, {metric: defaults, above: 19}]
    min_evidence: {defaults: 20}
    includes: [grade-calibration, decile-calibration, cutoff-calibration]
    title: The spread of PDs is wrong
    says: "The calibration slope is {slope} ({slope_low} to {slope_high}), where 1 is right: PDs are {spread}."
    why: The total can be right while the best and worst grades are mispriced.
    action: Recalibrate the slope on held-out data.
    source: *measured
  - id: default-at-zero-pd
    metric: calibration.impossible_defaults
    applies_to: classification
    note: {above: 0}
    min_evidence: {defaults: 20}
    title: Borrowers with a PD of 0 have defaulted
    says: "Defaults at a PD of exactly 0: {impossible_defaults}."
    why: One default refutes a PD of 0, and each such default pulls the calibration slope down.
    action: Give the PDs a floor.
    source: One default is impossible under a PD of 0.
  - id: grade-calibration
    metric: calibration.grade_ratio
    measure: Actual defaults over expected, in one grade
    applies_to: classification
    warn: [{above: 1.5, below: 0.67}, {metric: grade_holm_p, below: 0.01}]
    fail: [{above: 3}, {bound: low, above: 2}, {metric: grade_exact_p, below: 0.001}, {metric: declared, above: 0, or_else: {metric: excess_share, above: 0.02}}]
    min_evidence: {evidence: 5}
    title: A grade's PD is off
    says: "Grade {grade} has a PD of {grade_pd} and a default rate of {grade_default_rate}."
    why: Limits and prices are set by grade.
    action: Recalibrate the grade, or move its bounds.
    source: *judged
  - id: cutoff-calibration
    metric: calibration.cutoff_odds
    measure: Actual over expected odds of default, near the cut-off
    applies_to: classification
    where: {declared: true}
    warn: [{above: 1.35, below: 0.74}, {metric: band_p, below: 0.005}]
    min_evidence: {evidence: 5}
    title: PDs are off near the cut-off
    says: "The {rows} rows nearest the cut-off have a mean PD of {band_pd} and a default rate of {band_rate}."
    why: These are the borrowers whose decision an error changes.
    action: Recalibrate in this range, or move the cut-off.
    source: *measured
  - id: exposure-calibration
    metric: cutoff.exposure_ratio
    measure: Exposure that defaulted, over expected
    applies_to: pd
    warn: [{above: 1.3, below: 0.67}, {metric: ratio_p, below: 0.01}]
    min_evidence: {evidence: 10}
    title: PDs do not match the exposure that defaults
    says: "Weighted by exposure, the PD is {weighted_pd} and the default rate {weighted_rate}."
    why: PDs can be right by count and wrong for the large loans, which make the loss.
    action: Compare large and small exposures, and recalibrate or add their size to the model.
    source: *unmeasured
  - id: extreme-cutoff
    metric: cutoff.declined_share
    measure: Borrowers declined
    applies_to: pd
    where: {declared: true}
    note: {above: 0.9, below: 0.001}
    title: The cut-off decides next to nothing
    says: "A cut-off of {cutoff} declines {declined_share} of borrowers."
    why: Either the data hold only booked loans, or the cut-off is not on the scale of these PDs.
    action: Confirm the cut-off. The results on decisions and reasons rest on it.
    source: *unmeasured
  - id: decile-calibration
    metric: calibration.decile_odds
    measure: Actual over expected odds of default
    applies_to: classification
    warn: [{above: 1.5, below: 0.67}, {metric: band_p, below: 0.01}]
    min_evidence: {evidence: 5}
    title: PDs are off in a part of their range
    says: "In decile {decile} of PD, where 1 is the safest, the mean PD is {band_pd} and the default rate {band_rate}."
    why: The total and the grades can be right while these borrowers are mispriced.
    action: Recalibrate with a curve that can bend there.
    source: *measured
  - id: overfitting
    metric: overfit.ar_gap
    measure: Fall in ranking power from development (AR)
    applies_to: classification
    warn: [{above: 0.15}, {metric: p_value, below: 0.01}, {metric: narrower_book, below: 1}]
    min_evidence: {defaults: 20}
    explains: [pd-slope, grade-calibration, decile-calibration, cutoff-calibration, reasons-under-noise, reasons-after-refit, noise-sensitivity, inferred-direction, distorted-effect, unsupported-cliff, gam-comparison, scorecard-comparison]
    title: The model does much better on its own data
    says: "AR is {development} on the development rows and {validation} on the validation rows."
    why: Much of what it learnt is noise, or the population has changed.
    action: Regularise more, and quote only out-of-sample performance.
    source: *measured
  - id: overfitted-amount
    metric: overfit.r2_gap
    measure: Fall in fit from development (R²)
    applies_to: regression
    warn: [{above: 0.2}, {metric: p_value, below: 0.01}]
    title: The model does much better on its own data
    says: "R² is {development} on the development rows and {validation} on the validation rows."
    why: Much of what it learnt is noise, or the population has changed.
    action: Regularise more, and quote only out-of-sample performance.
    source: *unmeasured
  - id: unchanged-extract
    metric: data_quality.same_rows
    measure: The data are those of the last review
    where: {follows_a_run: true}
    warn: {above: 0}
    includes: [outdated-extract, lagging-extract]
    caution: true
    title: The extract has not changed since the last review
    says: The data hold the same rows as the baseline's.
    why: &old-news The run then says nothing of how the model works today.
    action: &refresh Refresh the extract, and validate again.
    source: Two reviews of a living portfolio never see the same rows.
  - id: outdated-extract
    metric: data_quality.not_advanced
    measure: The data are no newer than last time
    where: {both_dated: true}
    warn: {above: 0}
    includes: [lagging-extract]
    caution: true
    title: The extract is no newer than at the last review
    says: "Its latest date is {latest_date}, and the baseline's was {latest_before}."
    why: *old-news
    action: *refresh
    source: A later review needs later data.
  - id: lagging-extract
    metric: data_quality.overdue
    measure: Months by which the data lag
    where: {has_as_of: true}
    warn: {above: 3}
    caution: true
    title: The extract ends long before the as-of date
    says: "Its latest date is {latest_date}, and the as-of date is {as_of}."
    why: *old-news
    action: *refresh
    source: An extract of mature rows ends one horizon back; a quarter more allows for reporting.
  - id: score-drift
    metric: drift.score_psi
    measure: Shift in the borrowers' scores (PSI)
    warn: [{above: 0.10}, {metric: p_value, below: 0.01}]
    fail: [{above: 0.25}, {metric: p_value, below: 0.001}, {metric: inputs_shifted, above: 0}, {metric: level_holds, below: 1}, {metric: rows, above: 99}]
    min_evidence: {rows: 100}
    title: The population's scores have shifted
    says: "The score's PSI is {score_psi}, where chance gives up to {chance_level}; its mean went from {mean_before} to {mean_now}."
    why: The model is used on borrowers unlike those that it was built on.
    action: Find the features behind the shift, and check calibration on the new population.
    basis: convention
    source: PSI of 0.10 and 0.25 are the trade's usual limits.
  - id: feature-drift
    metric: drift.psi
    measure: Shift in one input (PSI)
    warn: [{above: 0.25}, {metric: p_value, below: 0.01}]
    includes: [outside-range, more-missing, constant-input]
    about: data
    title: An input has shifted
    says: "{feature} has a PSI of {psi}."
    why: A shift can be a real change, or a broken feed or definition.
    action: Confirm that the feature is still sourced and defined as it was.
    basis: convention
    source: A PSI of 0.25 is the trade's usual mark of a large shift.
  - id: gam-comparison
    metric: gam_benchmark.auc_gain
    measure: Lead over a simple model (AR)
    as_ar: auc_difference
    applies_to: classification
    where: {additive: false}
    note: {bound: low, below: 0.005}
    warn: [{below: -0.02}, {bound: high, below: 0}]
    fail: [{below: -0.04}, {bound: high, below: -0.025}, {metric: defaults, above: 29}]
    min_evidence: {defaults: 30}
    includes: [scorecard-comparison]
    title: A simpler model does about as well, or better
    says: "{sentence}"
    why: Complexity that buys no ranking power costs transparency for nothing.
    action: Justify the complexity, or adopt the simpler model.
    source: *measured
  - id: missed-signal
    metric: gam_benchmark.auc_gain
    measure: Lead over an equally simple model (AR)
    as_ar: auc_difference
    applies_to: classification
    where: {additive: true}
    note: [{below: -0.01}, {bound: high, below: 0}]
    warn: [{below: -0.02}, {bound: high, below: 0}]
    fail: [{below: -0.04}, {bound: high, below: -0.025}, {metric: defaults, above: 29}]
    min_evidence: {defaults: 30}
    includes: [scorecard-comparison]
    title: An equally readable model does better
    says: "{sentence}"
    why: The model misses shapes that a GAM finds in the same features.
    action: Bin or transform the features whose shapes differ.
    source: *judged
  - id: gam-comparison-amount
    metric: gam_benchmark.r2_gain
    measure: Lead over a simple model (R²)
    applies_to: regression
    where: {additive: false}
    note: {bound: low, below: 0.005}
    warn: [{below: -0.03}, {bound: high, below: 0}]
    fail: [{below: -0.1}, {bound: high, below: -0.05}]
    title: A simpler model does about as well, or better
    says: "{sentence}"
    why: Complexity that buys no accuracy costs transparency for nothing.
    action: Justify the complexity, or adopt the simpler model.
    source: *unmeasured
  - id: missed-signal-amount
    metric: gam_benchmark.r2_gain
    measure: Lead over an equally simple model (R²)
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
    measure: Lead over a classic scorecard (AR)
    applies_to: classification
    warn: [{below: -0.03}, {bound: high, below: 0}]
    min_evidence: {defaults: 30}
    title: A classic scorecard does better
    says: "The model's AR is {model_ar}, and a scorecard's {scorecard_ar}."
    why: The plainest alternative ranks borrowers better.
    action: Retune the model, or adopt the scorecard.
    source: *judged
  - id: segment-calibration
    metric: segments.segment_odds
    measure: Actual over expected odds of default, in one segment
    former_metric: segments.segment_ratio
    applies_to: classification
    warn: [{above: 1.3, below: 0.7}, {metric: ratio_p, below: 0.01}, {metric: plainly_off, above: 0}]
    min_evidence: {evidence: 10}
    includes: [segment-ranking]
    ends_after: 2
    title: PDs are off in a segment
    needs: &segments It needs segments or periods, from data.segments or data.date in the config.
    says: "For {by} {segment}, the mean PD is {mean_pd} and the default rate {default_rate}. Allowing for the portfolio's own error in level and slope, the odds of default are {segment_odds} times those expected."
    why: Errors that cancel in total still misprice the segment.
    action: Add the segment to the model, or adjust its PDs.
    source: *measured
  - id: segment-bias
    metric: segments.segment_bias
    measure: Average error in one segment
    applies_to: regression
    warn: [{above: 0.1, below: -0.1}, {metric: bias_p, below: 0.01}, {metric: plainly_off, above: 0}]
    min_evidence: {rows: 30}
    title: Predictions are biased in a segment
    needs: *segments
    says: "For {by} {segment}, the mean prediction is {mean_prediction} and the mean outcome {mean_outcome}. Allowing for the portfolio's own error in level and slope, predictions are off by {segment_bias} of that outcome."
    why: Errors that cancel in total still misstate the segment's losses.
    action: Add the segment to the model, or adjust its predictions.
    source: *measured
  - id: segment-ranking
    metric: segments.segment_shortfall
    measure: Shortfall of ranking power in one segment (AR)
    applies_to: classification
    warn: [{above: 0.15}, {metric: shortfall_p, below: 0.01}]
    title: The model ranks a segment poorly
    needs: *segments
    says: "For {by} {segment}, AR is {segment_ar}: {segment_shortfall} less than its PDs promise."
    why: Within the segment, grades say less about risk than they claim.
    action: Restrict the model's use there, or model the segment apart.
    source: *measured
  - id: hidden-segment-calibration
    metric: segments.found_odds
    measure: Actual over expected odds of default, in one segment
    former_metric: segments.found_ratio
    applies_to: classification
    warn: [{above: 1.3, below: 0.7}, {metric: ratio_p, below: 0.01}, {metric: plainly_off, above: 0}]
    min_evidence: {evidence: 10}
    includes: [hidden-segment-ranking]
    title: The search found a segment whose PDs are off
    needs: &search The search needs features and 40 defaults.
    says: "Where {definition} ({rows} rows), the mean PD is {mean_pd} and the default rate {default_rate}. On the {tested_rows} rows that the search did not see, the odds of default are {found_odds} times those expected, allowing for errors found elsewhere."
    why: Errors that cancel in total still misprice the segment.
    action: Review how the model treats these features.
    source: *measured
  - id: hidden-segment-ranking
    metric: segments.found_shortfall
    measure: Shortfall of ranking power in one segment (AR)
    applies_to: classification
    warn: [{above: 0.15}, {metric: shortfall_p, below: 0.01}]
    title: The search found a segment that is ranked poorly
    needs: *search
    says: "Where {definition} ({rows} rows), AR is {found_ar} on the {tested_rows} rows that the search did not see: {found_shortfall} less than their PDs promise."
    why: Within the segment, grades say less about risk than they claim.
    action: Review how the model treats these features.
    source: *measured
  - id: hidden-segment-bias
    metric: segments.found_bias
    measure: Average error in one segment
    applies_to: regression
    warn: [{above: 0.1, below: -0.1}, {metric: bias_p, below: 0.01}, {metric: plainly_off, above: 0}]
    min_evidence: {tested_rows: 15}
    title: The search found a segment whose predictions are biased
    needs: The search needs features and 200 outcomes.
    says: "Where {definition} ({rows} rows), the mean prediction is {mean_prediction} and the mean outcome {mean_outcome}. On the {tested_rows} rows that the search did not see, predictions are off by {found_bias} of their mean outcome, allowing for errors found elsewhere."
    why: Errors that cancel in total still misstate the segment's losses.
    action: Review how the model treats these features.
    source: *measured
  - id: missing-treatment
    metric: missing_values.misplacement
    measure: Error in the risk given to missing values
    applies_to: classification
    warn: [{above: 0.4, below: -0.4}, {metric: p_value, below: 0.01}]
    min_evidence: {evidence: 10}
    includes: [hidden-segment-calibration, hidden-segment-ranking, lenient-when-withheld]
    title: Missing values are scored against the evidence
    says: "Where {feature} is {value}, the mean PD is {mean_pd} and the default rate {default_rate}."
    why: Borrowers can gain, or lose, from information that is merely absent.
    action: Give the model a separate missing-value indicator.
    source: *measured
  - id: protected-input
    metric: fairness.used_as_input
    measure: A protected trait is an input
    applies_to: classification
    warn: {above: 0}
    includes: [protected-proxy, joint-proxy]
    title: A protected column is an input
    says: "The model takes {protected} as an input. {through}"
    why: Many jurisdictions forbid or restrict scoring on it, under any name or coding.
    action: Obtain a legal view, or remove it.
    source: *measured
  - id: group-calibration
    metric: fairness.group_odds
    measure: Actual over expected odds of default, in one group
    applies_to: classification
    warn: [{above: 1.3, below: 0.77}, {metric: odds_p, below: 0.01}]
    min_evidence: {evidence: 10}
    title: PDs are off for a protected group
    says: "For {protected} {group}, the mean PD is {mean_pd} and the default rate {default_rate}. Allowing for the error that the groups share, the odds of default are {group_odds} times those expected."
    why: The same PD then means a different risk in this group, which is priced or declined wrongly.
    action: Find the features behind the gap, and take legal advice before adjusting PDs by group.
    source: *measured
  - id: protected-proxy
    metric: fairness.proxy_auc
    measure: How well one input reveals a protected group (AR)
    as_ar: auc
    applies_to: classification
    warn: [{above: 0.75}, {bound: low, above: 0.7}]
    title: A feature stands in for a protected group
    says: "{feature} tells {protected} {group} from others with an AR of {proxy_auc:ar}."
    why: Leaving a protected column out achieves little if another feature reveals it.
    action: Show that the feature is needed, and test the model without it.
    source: *measured
  - id: joint-proxy
    metric: fairness.joint_proxy_auc
    measure: How well inputs together reveal a protected group (AR)
    as_ar: auc
    applies_to: classification
    warn: [{above: 0.75}, {bound: low, above: 0.7}, {metric: feature_count, above: 1}]
    title: Several features together stand in for a protected group
    needs: It needs a group of 30 rows, and two features that do not reveal it alone.
    says: "Together, {features} tell {protected} {group} from others with an AR of {joint_proxy_auc:ar}."
    why: A model can rebuild a group from features that each look harmless.
    action: Show that these features are needed, and test the model without them.
    source: *measured
  - id: approval-ratio
    metric: fairness.approval_ratio
    measure: A group's approval rate over the highest
    applies_to: classification
    warn: [{below: 0.8}, {metric: p_value, below: 0.05}]
    min_evidence: {rows: 10}
    title: A group is approved much less often
    says: "{protected} {group} is approved {approval_ratio} times as often as {benchmark}, the benchmark."
    why: A large gap calls for a business reason, whatever the local law makes of it.
    action: Record the reason, and look for an alternative with a smaller gap.
    basis: convention
    source: The four-fifths ratio comes from US employment rules.
  - id: identifier-input
    metric: leakage.identifier
    measure: An id or a date is an input
    warn: {above: 0}
    includes: [feature-drift, outside-range, broken-feed, inferred-direction, wrong-sign, unsupported-cliff]
    title: An id or a date is used as a feature
    says: "{feature} looks like an id or a date."
    why: New borrowers lie outside its range, and it can carry the order in which the data were collected.
    action: Remove it, or replace it with a duration.
    source: *judged
  - id: inferred-direction
    metric: monotonicity.reversal_size
    measure: Size of score moves against an input's own trend
    former_metric: monotonicity.relative_reversal
    where: {source: inferred}
    note: {above: 0.3}
    warn: {above: 0.6}
    title: Borrowers' curves run against the average trend
    needs: No direction was inferred. Each feature has a declared one, or no clear trend.
    says: "On average, predicted risk is {direction} in {feature}. {extent}"
    why: Large reversals are either noise or an effect that needs explaining. The direction is inferred, so this cannot fail.
    action: Declare the expected directions, and consider monotone constraints.
    source: *judged
  - id: tail-reversal
    metric: monotonicity.tail_share
    measure: Borrowers scored the wrong way at extreme values
    where: {source: [declared, constraint]}
    note: {above: 0}
    warn: [{above: 0.001}, {metric: tail_reversal, above: 0.5}, {metric: tail_rows, above: 9}]
    title: An effect turns round in a tail
    needs: *directions
    says: "Predicted risk should be {direction} in {feature}, but turns the other way among its {tail_side} values, which {tail_share} of rows reach, by {tail_reversal} {unit}."
    why: Few borrowers are there, but they are scored against the expected direction.
    action: Cap the feature, or refit with a monotone constraint.
    source: *judged
  - id: unsupported-cliff
    metric: robustness.unsupported_step
    measure: Jump in the score that outcomes do not bear out
    warn: [{above: 0.4}, {metric: step, above: 0.6, below: -0.6}, {metric: unsupported_share, above: 0.5}, {metric: p_value, below: 0.005}]
    includes: [hidden-segment-calibration]
    title: The score has a cliff that the outcomes do not
    needs: It needs outcomes, and a numeric feature.
    says: "As {feature} goes {place}, predicted risk steps by {step} {unit}, and the outcomes by {observed_step}."
    why: Borrowers on the two sides are treated far apart for no reason, and can game the step.
    action: Smooth the step, or record the policy that it stands for.
    source: *measured
  - id: lenient-when-withheld
    metric: robustness.leniency
    measure: Fall in risk when an input is withheld
    applies_to: classification
    note: [{above: 0.25}, {metric: typical_fall, above: 0.25}]
    warn: [{above: 0.5}, {metric: typical_fall, above: 0.35}, {metric: absence_is_safe, below: 1}]
    title: Withholding an input earns a better score
    needs: The model gives no score when an input is missing.
    says: "Without {feature}, the mean {output} goes from {mean_before} to {mean_withheld}."
    why: A failed feed, or an applicant who leaves a field blank, is then approved too easily.
    action: Refuse to score without it, or give a missing value a cautious score.
    source: *measured
  - id: strong-interaction
    metric: interactions.pair_share
    measure: Share of the score from two inputs acting together
    warn: [{above: 0.2}, {bound: low, above: 0.1}]
    title: Two features interact strongly
    says: "{feature} and {other} together move the score by {pair_share} of its spread, beyond their own effects."
    why: One-feature curves and reason codes then mislead for some borrowers.
    action: Document the interaction and its business sense.
    source: *measured
  - id: distorted-effect
    metric: pdp_ale.divergence
    measure: Doubt in an input's effect curve
    warn: {above: 0.2}
    title: An effect curve cannot be trusted
    says: "For {feature}, PDP and ALE differ by {divergence} of the score's spread. Correlated with: {correlated}."
    why: The average curve rests on combinations of values that do not occur.
    action: Read the ALE curve, and consider dropping one of the correlated features.
    source: *measured
  - id: reasons-under-noise
    metric: shap_stability.noise_overlap
    measure: Reasons that survive small input errors
    warn: [{below: 0.88}, {bound: high, below: 0.92}]
    min_evidence: {rows: 20}
    includes: [reasons-after-refit]
    title: Reasons change with tiny changes in the inputs
    says: "Risky borrowers keep {noise_overlap} of their top reasons when inputs move slightly."
    why: Two nearly identical borrowers would be told different things.
    action: Smooth the model with constraints or stronger regularisation.
    source: *measured
  - id: reasons-after-refit
    metric: shap_stability.refit_overlap
    measure: Reasons that survive retraining
    warn: [{below: 0.6}, {bound: high, below: 0.68}]
    min_evidence: {rows: 20}
    title: Reasons depend on the training sample
    says: "Risky borrowers keep {refit_overlap} of their top reasons after a refit on a resample."
    why: Reasons that a retraining would change describe the sample more than the borrower.
    action: Regularise more, or group correlated features under one reason.
    source: *measured
  - id: grade-order
    metric: rating_scale.rate_fall
    measure: Fall in default rate from the better grade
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
    measure: Borrowers in the largest grade
    applies_to: classification
    where: {declared: true}
    warn: {above: 0.5}
    title: Borrowers crowd into one grade
    says: "One grade holds {largest_share} of borrowers."
    why: The scale then tells most borrowers nothing apart.
    action: Split the grade.
    source: *unmeasured
  - id: harmful-overrides
    metric: rating_scale.override_gain
    measure: Gain in ranking power from overrides (AR)
    as_ar: auc_difference
    applies_to: classification
    where: {recorded: true}
    warn: [{below: -0.005}, {metric: gain_p, below: 0.05}]
    min_evidence: {defaults: 10}
    title: Overrides make the ranking worse
    says: "AR is {auc_before:ar} before overrides and {auc_after:ar} after them (p {gain_p})."
    why: An override is meant to add what the model cannot know.
    action: Review the overrides of the borrowers who defaulted, by reason and by approver.
    source: *unmeasured
  - id: frequent-overrides
    metric: rating_scale.override_share
    measure: Grades that are overridden
    applies_to: classification
    where: {recorded: true}
    warn: {above: 0.2}
    min_evidence: {rows: 20}
    title: Grades are often overridden
    says: "{override_share} of grades are overridden: {to_better} to a better one and {to_worse} to a worse."
    why: The model then lacks something that its users know, or they do not trust it.
    action: Find the commonest reasons, and build them into the model.
    source: *unmeasured
  - id: declines-without-reason
    metric: reason_codes.no_reason_share
    measure: Declines for which the model finds no reason
    applies_to: classification
    warn: {above: 0.05}
    min_evidence: {declines: 20}
    title: Some declines have no reason
    says: "{no_reason_share} of declined applicants have no contribution above the floor."
    why: An applicant who is declined is owed a reason.
    action: Compare with those just approved (decision.reason_baseline), or lower the floor.
    source: *judged
  - id: contradicted-reason
    metric: reason_codes.contradicted_share
    measure: Applicants given a reason that is untrue of them
    applies_to: classification
    warn: [{above: 0.02}, {metric: contradicted_applicants, above: 4}]
    includes: [untrue-reason]
    title: Applicants were given a reason that their own data contradict
    says: "'{reason}' was given to {told} applicants, of whom {contradicted_applicants} have a value that cannot be held against them."
    why: &untrue A reason must be true of the applicant who is told it.
    action: Check the feature's sign in the model, and the table that turns features into reasons.
    source: *unmeasured
  - id: untrue-reason
    metric: reason_codes.untrue_share
    measure: Declines with a reason that is untrue of them
    applies_to: classification
    warn: [{above: 0.1}, {bound: low, above: 0.05}]
    title: The model gives a reason that applicants' own data contradict
    says: "'{reason}' would be given to about {untrue_declines} applicants whose value is among the safest: {untrue_share} of declines."
    why: *untrue
    action: Check the feature's sign and shape in the model.
    source: *unmeasured
  - id: given-reasons
    metric: reason_codes.given_agreement
    measure: Reasons given that are the model's own
    applies_to: classification
    warn: [{below: 0.6}, {bound: high, below: 0.7}]
    min_evidence: {compared: 20}
    includes: [given-reasons-by-distance, first-reason]
    title: The reasons given are not the model's
    says: "{given_agreement} of the reasons given are among those measured, and the first is the same for {same_first_reason} of applicants."
    why: &principal An applicant is owed the factors that really drove the decision.
    action: &derived Find how production derives its reasons, and from which version of the model.
    source: &methods A judgement, which leaves room for honest methods to differ.
  - id: first-reason
    metric: reason_codes.same_first_reason
    measure: Applicants given the model's own first reason
    applies_to: classification
    warn: [{below: 0.3}, {bound: high, below: 0.4}]
    min_evidence: {compared: 20}
    title: The first reason given is seldom the model's first
    says: "It is the same for {same_first_reason} of applicants."
    why: A notice lists its reasons by their weight, and a short one gives only the first.
    action: Check the order in which production lists its reasons.
    source: *methods
  - id: untold-declines
    metric: reason_codes.untold_share
    measure: Declines that production gave no reason
    applies_to: classification
    where: {has_declines: true}
    warn: {above: 0.05}
    title: Declined applicants were given no reason
    says: "{untold_share} of the {above_cutoff} applicants above the cut-off have no reason on record."
    why: An applicant who is declined is owed a reason.
    action: Find whether they were approved by an override, or declined without a notice.
    source: *unmeasured
  - id: given-reasons-by-distance
    metric: reason_codes.band_agreement
    measure: Reasons given that are the model's own
    applies_to: classification
    warn: [{below: 0.5}, {bound: high, below: 0.6}]
    min_evidence: {rows: 20}
    title: The reasons given are not the model's at some distance from the cut-off
    says: "{distance}: {band_agreement} of the reasons given are among those measured."
    why: *principal
    action: *derived
    source: *methods
  - id: unknown-reasons
    metric: reason_codes.unknown_reason_share
    measure: Applicants given a reason that is no input
    applies_to: classification
    warn: {above: 0.05}
    title: Reasons are given that name no input of the model
    says: "{unknown_reason_share} of the applicants with reasons were given one such as {unknown_reasons}."
    why: They come from rules outside the model, or from a wording that the validation was not told of. Neither is tested here.
    action: Give each feature's reason as production words or codes it, and document the others.
    source: *unmeasured
  - id: what-if-direction
    metric: what_if.against_share
    measure: Borrowers whose grade moves the wrong way when an input changes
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
    measure: Borrowers moved two grades by small input errors
    where: {kind: noise}
    warn: {above: 0.1}
    title: Small input errors move grades far
    says: "{shock} moves {grade_jump_share} of borrowers by two or more grades."
    why: Ordinary errors in the data would change decisions.
    action: Smooth the model, or tighten controls on its inputs.
    source: *judged
  - id: outside-range
    metric: data_quality.outside_share
    measure: Values outside the development range
    warn: {above: 0.1}
    title: Inputs lie outside the development range
    needs: *features
    says: "{outside_share} of rows have a value of {feature} outside anything in the development data."
    why: There the model extrapolates, with no evidence behind it.
    action: Set operating limits, or redevelop on current data.
    source: *judged
  - id: unseen-levels
    metric: data_quality.unseen_share
    measure: Values that the model never saw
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
    measure: Rise in missing values
    warn: {above: 0.1}
    title: An input is missing more often
    needs: *features
    says: "{feature} is missing for {missing_share} of rows, {missing_rise} more than in development."
    why: A feed may have broken.
    action: Check the feature's source.
    source: *judged
  - id: constant-input
    metric: data_quality.constant
    measure: An input never varies
    warn: {above: 0}
    title: An input is constant
    needs: *features
    says: "{feature} has one value in every row."
    why: Either its feed has broken or these data cannot test it.
    action: Check the feature's source.
    source: *judged
  - id: collinear-inputs
    metric: data_quality.vif
    measure: Overlap of one input with the others (VIF)
    where: {has_vif: true}
    note: {above: 10}
    title: Some inputs nearly repeat others
    says: "{feature} has a variance inflation factor of {vif}."
    why: Their separate effects, and the reasons drawn from them, are then unreliable.
    action: Drop or combine them if their separate effects matter.
    basis: convention
    source: A factor of 10 is the usual mark.
  - id: undersampled-reference
    metric: drift.development_rate
    measure: Default rate of the development data
    applies_to: classification
    where: {undersampled: true}
    note: {above: 0}
    title: The development data look undersampled
    says: "The development data are {development_rate} defaults, against {population_rate} here, so they look undersampled. They are weighted back before drift is measured."
    why: As they stand they would show a drift that is not there.
    action: Give the sampling weights in data.weight, or the data from before the sampling.
    source: *judged
