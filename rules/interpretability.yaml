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
