"""Joins a model to its data, and confirms that the scores are the model's own."""
