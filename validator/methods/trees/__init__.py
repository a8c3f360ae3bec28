"""Exact what-if scores, SHAP values and partial dependence for tree ensembles."""
