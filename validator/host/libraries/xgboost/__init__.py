"""XGBoost: bare boosters, its own files, and its scikit-learn wrappers."""
