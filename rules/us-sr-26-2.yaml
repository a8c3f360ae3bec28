name: us-sr-26-2
description: The default rules, with an appendix for US supervisory guidance on model risk.
extends: default
regime:
  title: US SR 26-2
  note: The expectations are summarised from secondary sources as of January 2027; read the guidance itself. It sets no numeric pass mark.
  chapters: [Conceptual soundness, Data and its lineage, Outcomes analysis, Ongoing monitoring, Implementation and use, Effective challenge and governance]
  expectations:
    - expects: Conceptual soundness, including interpretability
      evidence: [monotonicity, pdp_ale, interactions, missing_values, shap, shap_stability]
      person: Whether the design, theory and assumptions suit the intended use.
    - expects: Data that suit the model
      evidence: [data_quality, leakage]
      person: Lineage, the definition of default, and how representative the data are.
    - expects: Benchmarking against alternatives
      evidence: [gam_benchmark, scorecard_benchmark]
      person: Whether the model's lead is worth its complexity.
    - expects: Outcomes analysis
      evidence: [discrimination, calibration, overfit, segments]
      person: The causes of any deviation, and the response to it.
    - expects: Ongoing monitoring
      evidence: [drift, robustness, parity]
      person: The monitoring plan, overrides, and changes in products or markets.
    - expects: Effective challenge and governance
      person: The validator's independence, the model's materiality, and the decision on its use.
