"""CatBoost: its estimators, alone or in a pipeline, and its .cbm files."""
