"""The rules that count as having found each kind of defect. A symptom of it does not."""

_RULES = {
    "leak": "outcome-given-away leaking-feature outcome-ruled-out too-good score-gives-away "
    "missing-marks-defaults settled-outcome leaking-amount too-good-amount "
    "score-rules-out leak-in-development too-good-in-part",
    "in_sample": "in-sample-rows in-sample-borrowers memorised-rows looks-in-sample "
    "too-good-in-part",
    "feed": "broken-feed unseen-levels more-missing constant-input",
    "decay": "ranking-lost",
    "weak": "ranking-power amount-ranking",
    "level": "pd-level amount-bias uncorrected-sampling class-weights",
    "shape": "pd-slope grade-calibration decile-calibration cutoff-calibration grade-order",
    "direction": "expected-direction tail-reversal",
    "sign": "wrong-sign reversed-driver",
    "code": "suspected-code",
    "identifier": "identifier-input",
    "encoding": "target-encoding",
    "copies": "repeated-rows",
    "lenient": "lenient-when-withheld",
    "cliff": "unsupported-cliff",
    "segment": "segment-calibration segment-ranking segment-bias hidden-segment-calibration "
    "hidden-segment-ranking hidden-segment-bias",
    "missing": "missing-treatment",
    "protected_input": "protected-input",
    "proxy": "protected-proxy joint-proxy",
    "group": "group-calibration approval-ratio",
    "drift": "score-drift feature-drift outside-range unseen-levels",
    "overfit": "overfitting overfitted-amount",
    "outclassed": "gam-comparison missed-signal scorecard-comparison gam-comparison-amount "
    "missed-signal-amount",
    "explanations": "strong-interaction distorted-effect reasons-under-noise reasons-after-refit",
    "parity": "score-parity",
}
FITTING = {kind: set(rules.split()) for kind, rules in _RULES.items()}
