"""Which metrics speak of which fault. A rule of any pack on one of them is treated alike."""


def _of(check: str, columns: str) -> frozenset[str]:
    return frozenset(f"{check}.{column}" for column in columns.split())


LEVEL = _of(
    "calibration",
    "observed_to_expected odds_ratio two_sided_p jeffreys_p binomial_p correlated_p intercept",
)
SLOPE = _of("calibration", "slope slope_p hosmer_lemeshow_p")
GRADE = _of(
    "calibration", "grade_ratio grade_jeffreys_p grade_binomial_p grade_correlated_p grade_holm_p"
)
TENTH = _of("calibration", "decile_odds")
AT_THE_CUTOFF = _of("calibration", "cutoff_odds")
BY_EXPOSURE = _of("cutoff", "exposure_ratio")
SEGMENT_LEVEL = _of("segments", "segment_odds segment_ratio found_odds found_ratio")
SEGMENT_OTHER = _of(
    "segments", "segment_ar segment_shortfall found_ar found_shortfall segment_bias found_bias"
)
MISSING = _of("missing_values", "misplacement contradicted")
REVERSAL = _of(
    "monotonicity",
    "reversal_size violation_share relative_reversal mean_reversal affected_reversal "
    "average_reversal opposed_trend pdp_reversal tail_reversal tail_share",
) | _of("what_if", "against_share")
WRONG_SIGN = _of("monotonicity", "opposing_ar opposing_gap")
LEAK = _of(
    "leakage",
    "given_share single_auc encoding_p missing_odds missing_auc ruled_out settled_rows model_auc "
    "score_given_share score_ruled_out development_auc identifier",
)
PROTECTED_INPUT = _of("fairness", "used_as_input")
PROXY = _of("fairness", "proxy_auc joint_proxy_auc")
GROUP_LEVEL = _of("fairness", "group_odds group_ratio")
APPROVALS = _of("fairness", "approval_ratio")
GAM = _of("gam_benchmark", "auc_gain")
SCORECARD = _of("scorecard_benchmark", "ar_gain ks_gain")
# These are themselves the share of rows that is touched.
SHARE_OF_ROWS = _of("data_quality", "outside_share unseen_share code_share repeated_share")
SHARE_OF_ROWS |= _of("parity", "mismatch_share")

MISCALIBRATED = LEVEL | SLOPE | GRADE | TENTH | AT_THE_CUTOFF | BY_EXPOSURE | SEGMENT_LEVEL
