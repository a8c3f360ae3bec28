name: interpretability
description: The five core checks of how the model works. It says nothing of ranking power or calibration.
extends: default
only: [monotonicity, pdp_ale, interactions, shap_stability, gam_benchmark]
