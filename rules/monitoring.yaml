name: monitoring
description: A quick periodic run of performance and stability.
extends: default
only: [model_description, data_quality, leakage, parity, discrimination, regression_fit, overfit, segments, calibration, backtest, rating_scale, drift, cutoff]
rules:
  - id: score-drift
    required: true
