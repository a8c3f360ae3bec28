name: interpretability
description: The five core checks of how the model works. It says nothing of ranking power or calibration.
extends: default
only: [monotonicity, pdp_ale, interactions, shap_stability, gam_benchmark]
rules:
  - id: gam-comparison
    warn: &tie [{bound: low, below: 0.005}, {below: 0.005}]  # a lead that may be chance is not assessed
    note: null
    source: &justified A judgement; this pack demands that complexity be justified.
  - id: gam-comparison-amount
    warn: *tie
    note: null
    source: *justified
  - id: looks-in-sample
    metric: gam_benchmark.refit_stands_in
    warn: {above: 0}
    title: The validation rows look like training rows
    says: The model scores far better on these rows than the same estimator does on rows that it has not seen.
    why: A refit then has to stand in for the model against the GAM.
    action: Validate on rows held out from development.
    source: A judgement; how the model works can be judged on any rows.
