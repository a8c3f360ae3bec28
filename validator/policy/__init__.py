"""Rules and results in, findings out."""
