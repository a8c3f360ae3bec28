name: us-regulation-b
description: The default rules, stricter on adverse-action reasons and protected inputs.
extends: default
rules:
  - id: declines-without-reason
    required: true
    warn: {above: 0}
    fail: {above: 0.05}
    source: A judgement; every decline needs a reason, and a few without one can be handled by a person.
  - id: reasons-under-noise
    required: true
  - id: contradicted-reason
    fail: [{above: 0.1}, {metric: contradicted_applicants, above: 19}]
    source: &accurate A judgement; the reasons on a notice must be accurate.
  - id: given-reasons
    fail: [{below: 0.4}, {bound: high, below: 0.5}]
    source: *accurate
  - id: reason-wording
    metric: reason_codes.unworded_features
    measure: Inputs with no wording for notices
    applies_to: classification
    warn: {above: 0}
    title: Some features have no wording for notices
    says: "{unworded_features} features have no reason in the config, so their labels stand in."
    why: A reason must be specific enough for the applicant to understand it.
    action: Set features.NAME.reason for each.
    source: A judgement; any feature can become a reason.
  - id: protected-input
    required: true
    fail: {above: 0}
    action: Remove it, or record the legal ground for it in a waiver; age has exceptions.
    source: A judgement; only a person can tell whether an exception applies.
regime:
  title: US Regulation B
  note: The expectations are summarised from secondary sources as of January 2027; read the regulation itself. Its effects test was reportedly removed in July 2026, so the approval ratio is shown as house policy; other laws may still apply.
  chapters: [Conceptual soundness, Adverse-action notices, Prohibited bases and proxies, Treatment of age, Implementation]
  expectations:
    - expects: Specific principal reasons for adverse action, from factors really scored
      evidence: [reason_codes, local_shap]
      person: The wording of notices, and that those sent match the reasons here.
    - expects: No more than four reasons as a rule, and accurate ones
      evidence: [reason_codes, shap_stability]
      person: The choice of baseline, and how a decline with no reason is handled.
    - expects: No scoring on a prohibited basis
      evidence: [fairness]
      person: Which columns are protected, any exception for age, and the legal view on proxies.
    - expects: Age does not count against applicants of 62 and over
      evidence: [fairness]
      person: That age in years is among the protected columns, and the reason for any gap.
