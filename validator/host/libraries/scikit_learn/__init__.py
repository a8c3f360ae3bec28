"""scikit-learn: its own estimators, and the pipelines in which any library's can be a step."""
